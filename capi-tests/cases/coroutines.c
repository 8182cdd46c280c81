// Coroutines that the host's own loop drives.

#include "../suite.h"

CALLBACK(fetch) { return rvm_future_new(vm, data, count_call, out); }

// Steps a coroutine that has to wait, and gives what on.
static rvm_value wait_of(rvm_vm *vm, rvm_value coroutine) {
    rvm_value awaited;
    int32_t finished;
    CHECK_OK(vm, rvm_coroutine_step(vm, &coroutine, NULL, &awaited, &finished));
    CHECK(!finished);
    return awaited;
}

CASE(the_host_resolves_what_is_awaited) {
    static int frees;
    define(vm, "fetch", "fetch()", fetch, &frees);
    rvm_value task = eval(vm, "async def twice(): return await fetch() * 2\n"
                              "async def main():\n"
                              "    first = await twice()\n"
                              "    try: await fetch()\n"
                              "    except OSError as error: return first, error\n"
                              "main()");
    rvm_value future = wait_of(vm, task), again = wait_of(vm, task), pair = eval(vm, "(1, 2)"), result;
    uint32_t traits;
    int32_t is_so;
    void *data;
    CHECK(rvm_traits(vm, &future, &traits) == RVM_OK && traits & RVM_IS_FUTURE);
    CHECK(rvm_future_data(vm, &future, &data) == RVM_OK && data == &frees);
    CHECK(rvm_compare(vm, &future, RVM_COMPARE_IDENTICAL, &again, &is_so) == RVM_OK && is_so);
    CHECK_OK(vm, rvm_future_resolve(vm, &future, &pair));
    CHECK_FAILS(vm, rvm_future_resolve(vm, &future, &pair), RVM_MISUSE, "already");
    rvm_release(vm, &future);
    rvm_release(vm, &again);
    future = wait_of(vm, task);
    CHECK(frees == 1);
    rvm_value error = eval(vm, "OSError('down')"), stop = eval(vm, "StopIteration");
    CHECK_FAILS(vm, rvm_future_reject(vm, &future, &stop), RVM_EXCEPTION, "cannot be raised into a future");
    CHECK_FAILS(vm, rvm_future_reject(vm, &future, &pair), RVM_EXCEPTION, "must derive from BaseException");
    CHECK_OK(vm, rvm_future_reject(vm, &future, &error));
    CHECK(rvm_coroutine_step(vm, &task, &pair, &result, &is_so) == RVM_OK && is_so);
    CHECK(has_repr(vm, result, "((1, 2, 1, 2), OSError('down'))"));
    CHECK_FAILS(vm, rvm_coroutine_step(vm, &task, NULL, NULL, NULL), RVM_EXCEPTION, "already awaited");
}

static rvm_value shared_task;

static void finish(void *vm) {
    rvm_value result;
    int32_t finished;
    CHECK(rvm_coroutine_step(vm, &shared_task, NULL, &result, &finished) == RVM_OK && finished && is_int(result, 3));
}

CASE(many_await_one_future_on_any_thread) {
    rvm_value future, three = rvm_int(3);
    CHECK(rvm_future_new(vm, NULL, NULL, &future) == RVM_OK && rvm_set_global(vm, "future", &future) == RVM_OK);
    shared_task = eval(vm, "async def wait(): return await future\nwait()");
    wait_of(vm, shared_task);
    CHECK(is_true(eval(vm, "not future.done()")) && rvm_future_resolve(vm, &future, &three) == RVM_OK);
    thread_join(thread_start(finish, vm));
    shared_task = eval(vm, "wait()");
    finish(vm);
}

CASE(a_coroutine_is_cancelled) {
    static int frees;
    define(vm, "fetch", "fetch()", fetch, &frees);
    rvm_value task = eval(vm, "async def main():\n"
                              "    try: await fetch()\n"
                              "    except TimeoutError: return 'gave up'\n"
                              "main()");
    rvm_value timeout = eval(vm, "TimeoutError"), other = eval(vm, "KeyError(1)"), result;
    int32_t finished;
    wait_of(vm, task);
    CHECK(rvm_coroutine_throw(vm, &task, &timeout, &result, &finished) == RVM_OK && finished);
    CHECK(is_text(vm, result, "gave up"));
    wait_of(vm, task = eval(vm, "main()"));
    CHECK_FAILS(vm, rvm_coroutine_throw(vm, &task, &other, &result, &finished), RVM_EXCEPTION, "await fetch()");
    CHECK(!finished);
}

CASE(a_generator_is_sent_values) {
    rvm_value generator = eval(vm, "def echo(): return (yield 1) + 1\necho()");
    rvm_value value = rvm_int(5), list = eval(vm, "[]");
    int32_t finished;
    CHECK(is_int(wait_of(vm, generator), 1));
    CHECK(rvm_coroutine_step(vm, &generator, &value, &value, &finished) == RVM_OK && finished && is_int(value, 6));
    CHECK_FAILS(vm, rvm_coroutine_step(vm, &list, NULL, NULL, NULL), RVM_EXCEPTION, "a coroutine or a generator");
    CHECK_FAILS(vm, rvm_future_data(vm, &list, NULL), RVM_EXCEPTION, "TypeError");
}
