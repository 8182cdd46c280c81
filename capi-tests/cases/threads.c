// The instance's lock in the host's hands, and the limit on recursion.

#include <stdatomic.h>

#include "../suite.h"

static void count_under_lock(void *vm) {
    for (int round = 0; round < 100; round++) {
        CHECK_OK(vm, rvm_lock(vm));
        rvm_value next = rvm_int(eval(vm, "total").as.i + 1);
        CHECK_OK(vm, rvm_set_global(vm, "total", &next));
        CHECK_OK(vm, rvm_unlock(vm));
    }
}

static atomic_bool has_called;

static void call_once(void *vm) {
    CHECK_OK(vm, run(vm, "visits += 1"));
    has_called = true;
}

CASE(no_thread_gets_between_calls_under_the_lock) {
    CHECK_OK(vm, run(vm, "visits = 0"));
    CHECK(rvm_lock(vm) == RVM_OK && rvm_lock(vm) == RVM_OK && rvm_unlock(vm) == RVM_OK);
    thread *other = thread_start(call_once, vm);
    sleep_milliseconds(50);
    CHECK(!has_called);
    CHECK_OK(vm, rvm_unlock(vm));
    thread_join(other);
    CHECK_PYTHON(vm, "visits == 1");
}

CASE(threads_take_turns_with_the_lock) {
    CHECK_OK(vm, run(vm, "total = 0\nimport sys; sys.setswitchinterval(1000)"));
    thread *threads[] = {thread_start(count_under_lock, vm), thread_start(count_under_lock, vm)};
    for (size_t at = 0; at < COUNT(threads); at++) thread_join(threads[at]);
    CHECK_PYTHON(vm, "total == 200");
}

CASE(each_call_under_the_lock_has_its_own_time_limit) {
    CHECK_OK(vm, rvm_lock(vm));
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 10));
    CHECK_FAILS(vm, run(vm, "while True: pass"), RVM_LIMIT, "time limit");
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 0));
    CHECK(is_int(eval(vm, "sum(n for n in range(100))"), 4950));
    CHECK_OK(vm, rvm_unlock(vm));
}

static void wait_for_a_visitor(void *vm) {
    thread_join(thread_start(call_once, vm));
    CHECK_PYTHON(vm, "visits == 1");
    CHECK_FAILS(vm, rvm_lock(vm), RVM_MISUSE, "rvm_without_lock");
    CHECK_FAILS(vm, rvm_free(vm), RVM_MISUSE, "cannot be freed");
}

CALLBACK(block) { return rvm_without_lock(vm, wait_for_a_visitor, vm); }

CASE(others_run_while_a_callback_blocks) {
    define(vm, "block", "block()", block, NULL);
    CHECK_PYTHON(vm, "visits = 0\nblock()\nvisits == 1");
}

static void interrupt(void *remote) { CHECK_OK(NULL, rvm_remote_interrupt(remote)); }

CASE(a_stop_is_noticed_after_blocking_work) {
    rvm_remote *remote;
    CHECK_OK(vm, rvm_remote_new(vm, &remote));
    CHECK_FAILS(vm, rvm_without_lock(vm, interrupt, remote), RVM_INTERRUPTED, "interrupted");
    rvm_remote_free(remote);
}

CALLBACK(fumble) {
    CHECK(rvm_lock(vm) == RVM_OK && rvm_unlock(vm) == RVM_OK);
    CHECK_FAILS(vm, rvm_unlock(vm), RVM_MISUSE, data);
    return RVM_OK;
}

CASE(misuse_of_the_lock_is_refused) {
    CHECK_FAILS(NULL, rvm_lock(NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(NULL, rvm_unlock(NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(NULL, rvm_without_lock(NULL, interrupt, NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(vm, rvm_without_lock(vm, NULL, NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(vm, rvm_unlock(vm), RVM_MISUSE, "does not hold the lock");
    define(vm, "unheld", "unheld()", fumble, "does not hold the lock");
    define(vm, "held", "held()", fumble, "cannot give up the lock");
    CHECK_OK(vm, run(vm, "unheld()"));

    rvm_vm *other = start();
    CHECK_OK(vm, rvm_lock(vm));
    CHECK_OK(vm, run(vm, "held()"));
    CHECK_FAILS(vm, rvm_free(vm), RVM_MISUSE, "rvm_lock");
    CHECK_FAILS(other, rvm_lock(other), RVM_MISUSE, "another instance");
    CHECK(is_int(eval(other, "1 + 2"), 3) && rvm_free(other) == RVM_OK);
    CHECK_OK(vm, rvm_unlock(vm));
}

BARE_CASE(misuse_of_stacks_is_refused) {
    static char room[4096];
    CHECK_FAILS(NULL, rvm_stack_declare(NULL, 4096), RVM_MISUSE, "no stack has");
    CHECK_FAILS(NULL, rvm_stack_declare(room, 0), RVM_MISUSE, "no stack has");
    CHECK_FAILS(NULL, rvm_stack_declare(room, SIZE_MAX), RVM_MISUSE, "no stack has");
    CHECK_OK(NULL, rvm_stack_declare(room, 2048));
    CHECK_FAILS(NULL, rvm_stack_declare(room + 2047, 100), RVM_MISUSE, "overlaps");
    CHECK_OK(NULL, rvm_stack_declare(room + 2048, 100));
    CHECK_OK(NULL, rvm_stack_forget(room));
    CHECK_FAILS(NULL, rvm_stack_forget(room), RVM_MISUSE, "no stack has been declared");
}

static void recurse(void *vm) { CHECK_FAILS(vm, run(vm, "depth(60)"), RVM_LIMIT, "RecursionError"); }

CASE(the_recursion_limit_holds_on_every_thread) {
    rvm_vm *other = start();
    CHECK_OK(vm, run(vm, "import sys\ndef depth(n): return n and depth(n - 1) + 1"));
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_RECURSION_DEPTH, 50));
    CHECK_PYTHON(vm, "sys.setrecursionlimit(5000)\nsys.getrecursionlimit() == 50 and depth(40) == 40");
    recurse(vm);
    thread_join(thread_start(recurse, vm));
    CHECK_PYTHON(other, "import sys\nsys.getrecursionlimit() == 1000");
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_RECURSION_DEPTH, UINT64_MAX));
    CHECK_PYTHON(vm, "depth(5000) == 5000");
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_RECURSION_DEPTH, 0));
    CHECK_FAILS(vm, run(vm, "depth(5000)"), RVM_EXCEPTION, "RecursionError");
    CHECK(rvm_free(other) == RVM_OK);
}
