// Stops: at the time limit, and through a remote handle.

#include <stdatomic.h>

#include "../suite.h"
#include "endless.h"

static const char spin[] = "while True: pass";

// The last error's finalizers run in this call, and on a slow machine they may reach the old limit.
static void limit_time(rvm_vm *vm, uint64_t milliseconds) {
    rvm_status status = rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, milliseconds);
    if (status != RVM_LIMIT) CHECK_OK(vm, status);
}

// Nothing is timed. Work that finishes before it notices is run again with less time, so work that never notices is a
// hang.
static void stop_each_of(const char *group) {
    for (const endless_script *script = endless_scripts; script < endless_scripts + COUNT(endless_scripts); script++) {
        if (strncmp(script->name, group, strlen(group)) != 0) continue;
        rvm_vm *vm = start();
        if (has_modules(vm, script->modules)) {
            fprintf(stderr, "%s\n", script->name);
            CHECK_OK(vm, run(vm, script->setup));
            rvm_status status = RVM_OK;
            for (uint64_t limit = 30; status == RVM_OK; limit = (limit + 1) / 2) {
                limit_time(vm, limit);
                status = run(vm, script->work);
            }
            CHECK_FAILS(vm, status, RVM_LIMIT, "time limit");
            // What the script has left may be as endless as it was, so there is still a limit, which may be reached.
            limit_time(vm, 30);
            while ((status = run(vm, "assert sum(range(5)) == 10")) == RVM_LIMIT) continue;
            CHECK_OK(vm, status);
        }
        CHECK_OK(NULL, rvm_free(vm));
    }
}

BARE_CASE(python_code_is_stopped) { stop_each_of("python."); }
BARE_CASE(iterators_are_stopped) { stop_each_of("iterators."); }
BARE_CASE(containers_are_stopped) { stop_each_of("containers."); }
BARE_CASE(arithmetic_is_stopped) { stop_each_of("numbers."); }
BARE_CASE(work_on_text_is_stopped) { stop_each_of("text."); }
BARE_CASE(libraries_are_stopped) { stop_each_of("libraries."); }
BARE_CASE(waits_are_stopped) { stop_each_of("waits."); }

CASE(a_compressor_that_was_stopped_starts_a_new_frame) {
    require_modules(vm, "_zstd");
    CHECK_OK(vm, run(vm, "import random\nfrom compression import zstd\n"
                         "noise = random.randbytes(300_000).translate(b'abcdefghijklmnop' * 16)\n"
                         "compressor = zstd.ZstdCompressor(12)\n"
                         "def frame(): return compressor.compress(noise, compressor.FLUSH_FRAME)\n"
                         "first = frame()"));
    limit_time(vm, 30);
    CHECK_FAILS(vm, run(vm, "while True: frame()"), RVM_LIMIT, "time limit");
    limit_time(vm, 0);
    CHECK_PYTHON(vm, "frame() == first and zstd.decompress(first) == noise");
}

CALLBACK(interrupt) { return rvm_remote_interrupt(data); }

// Gives scripts `interrupt()`, so that they are stopped at a known place.
static rvm_remote *let_scripts_interrupt(rvm_vm *vm) {
    rvm_remote *remote;
    CHECK_OK(vm, rvm_remote_new(vm, &remote));
    define(vm, "interrupt", "interrupt()", interrupt, remote);
    return remote;
}

CASE(the_report_shows_where_the_script_was) {
    rvm_remote *remote = let_scripts_interrupt(vm);
    rvm_value value;
    const char *source = "def busy():\n"
                         "    interrupt()\n"
                         "    while 'at work': pass\n"
                         "try: busy()\n"
                         "except BaseException: pass\n"
                         "['a result']";
    CHECK_FAILS(vm, rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, &value), RVM_INTERRUPTED, "while 'at work'");
    CHECK(strstr(rvm_error_text(vm), "rvm.Stopped: the host interrupted the call") && value.kind == RVM_NONE);
    CHECK_FAILS(vm, run(vm, "raise KeyboardInterrupt"), RVM_EXCEPTION, "KeyboardInterrupt");
    rvm_remote_free(remote);
}

CASE(a_stopped_script_releases_its_locks) {
    rvm_remote *remote = let_scripts_interrupt(vm);
    CHECK_OK(vm, run(vm, "import threading\nlock, steps = threading.Condition(threading.Lock()), []"));
    CHECK_FAILS(vm,
                run(vm, "try:\n"
                        "    with lock:\n"
                        "        interrupt()\n"
                        "        while True: pass\n"
                        "except Exception: steps.append('caught')\n"
                        "finally: (lambda: steps.append('finally'))()"),
                RVM_INTERRUPTED, "");
    CHECK_PYTHON(vm, "steps == ['finally'] and lock.acquire(blocking=False)");
    rvm_remote_free(remote);
}

// A `map` polls before it asks its source and not after, so only the work itself can notice the interrupt in time.
CASE(a_long_copy_is_stopped) {
    static const char *const works[] = {
        "list, items", "list, fixed", "tuple, items", "sorted, items", "set, keys", "frozenset, keys", "dict, table",
        "dict.fromkeys, table", "dict.fromkeys, keys", "add, items, items", "add, fixed, fixed", "mul, [0], 50_000",
        "mul, (0, 1), 50_000", "getitem, items, slice(1, None)", "getitem, items, slice(0, None, 2)",
        "getitem, fixed, slice(1, None)", "getitem, fixed, slice(0, None, 2)", "into_list.extend, items",
        "into_list.extend, fixed", "into_set.update, keys", "into_dict.update, table", "into_dict.update, gapped",
        "{-1: 0}.update, table"};
    rvm_remote *remote = let_scripts_interrupt(vm);
    CHECK_OK(vm, run(vm, "from functools import partial\nfrom operator import add, call, getitem, mul\n"
                         "items = list(range(50_000))\n"
                         "fixed, keys, table = tuple(items), set(items), dict.fromkeys(items)\n"
                         "gapped = table.copy()\ndel gapped[0]"));
    for (size_t index = 0; index < COUNT(works); index++) {
        char source[256];
        snprintf(source, sizeof source,
                 "into_list, into_set, into_dict, done = [], set(), {}, []\n"
                 "done.extend(map(call, map({None: partial(%s)}.get, map(call, [interrupt]))))",
                 works[index]);
        fprintf(stderr, "%s\n", works[index]);
        CHECK_FAILS(vm, run(vm, source), RVM_INTERRUPTED, "");
        CHECK_PYTHON(vm, "not done and into_list == items[:len(into_list)]");
        CHECK_PYTHON(vm, "all(sum(key in it for key in items) == len(it) for it in (into_set, into_dict) if it)");
    }
    rvm_remote_free(remote);
}

CASE(a_table_grows_even_if_that_takes_longer_than_a_call_may) {
    CHECK_OK(vm, run(vm, "a_dict, a_set = dict.fromkeys(range(699_000)), set(range(629_000))"));
    limit_time(vm, 30);
    const char *growth = "while len(a_dict) < 699_100: a_dict[len(a_dict)] = 0\n"
                         "while len(a_set) < 629_200: a_set.add(len(a_set))";
    rvm_status status;
    while ((status = run(vm, growth)) == RVM_LIMIT) continue;
    CHECK_OK(vm, status);
}

CASE(a_stopped_import_can_be_made_again) {
    // The limit grows until the imports fit, so they are cut short at many places.
    rvm_status status = RVM_LIMIT;
    for (uint64_t limit = 1; status == RVM_LIMIT; limit += 1 + limit / 16) {
        limit_time(vm, limit);
        status = run(vm, "import dataclasses, json, string");
    }
    CHECK_OK(vm, status);
    limit_time(vm, 0);
    CHECK_PYTHON(vm, "json.dumps(dataclasses.astuple(dataclasses.make_dataclass('A', 'xy')(1, 2))) == '[1, 2]'");
}

CASE(each_call_has_the_whole_limit_until_it_is_lifted) {
    CHECK_OK(vm, run(vm, "import time"));
    limit_time(vm, 20);
    for (int round = 0; round < 3; round++) {
        int64_t before = now_milliseconds();
        CHECK_FAILS(vm, run(vm, "time.sleep(1e6)"), RVM_LIMIT, "the call reached its time limit");
        // Some systems' clocks step by 16 ms.
        CHECK(now_milliseconds() - before >= 4);
        // Long enough, once, for the timekeeper to lose interest.
        sleep_milliseconds(round == 1 ? 1200 : 30);
    }
    limit_time(vm, 0);
    CHECK_OK(vm, run(vm, "time.sleep(0.1)"));
    limit_time(vm, UINT64_MAX);
    CHECK_OK(vm, run(vm, "time.sleep(0.1)"));
}

CASE(a_limit_is_changed_by_a_call_that_reaches_the_old_one) {
    CHECK_OK(vm, run(vm, SPIN "import time\n"
                              "class Slow: __del__ = spin\n"
                              "def hold():\n"
                              "    slow = Slow()\n"
                              "    spin()"));
    // On a busy machine, the limit may come before the object does. This one grows until it does not.
    for (uint64_t limit = 20;; limit *= 2) {
        CHECK(limit < 60000);
        limit_time(vm, limit);
        CHECK_FAILS(vm, run(vm, "hold()"), RVM_LIMIT, "time limit");
        rvm_status status = rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 0);
        if (status == RVM_OK) continue;
        CHECK_FAILS(vm, status, RVM_LIMIT, "time limit");
        char source[64];
        snprintf(source, sizeof source, "time.sleep(%d / 1000)", (int)(3 * limit));
        CHECK_OK(vm, run(vm, source));
        return;
    }
}

BARE_CASE(a_limit_binds_only_its_own_instance) {
    rvm_vm *hurried = start(), *free_one = start();
    limit_time(hurried, 1);
    CHECK_OK(free_one, run(free_one, "import time; time.sleep(0.05)"));
    CHECK_FAILS(hurried, run(hurried, spin), RVM_LIMIT, "time limit");
    CHECK(rvm_free(hurried) == RVM_OK);
    limit_time(free_one, 1);
    CHECK_FAILS(free_one, run(free_one, spin), RVM_LIMIT, "time limit");
    CHECK(rvm_free(free_one) == RVM_OK);
}

CALLBACK(poll_for_ever) {
    while ((*(rvm_status *)data = rvm_poll(vm)) == RVM_OK) sleep_milliseconds(1);
    return *(rvm_status *)data;
}

CALLBACK(ignore_the_stop) {
    *(rvm_status *)data = run(vm, spin);
    return RVM_OK;
}

CALLBACK(drain) {
    rvm_status status;
    while ((status = rvm_next(vm, args, NULL, NULL)) == RVM_OK) continue;
    return status;
}

CASE(a_callback_that_iterates_is_stopped) {
    define(vm, "drain", "drain(iterator)", drain, NULL);
    CHECK_OK(vm, run(vm, "from itertools import repeat"));
    limit_time(vm, 20);
    CHECK_FAILS(vm, run(vm, "drain(repeat(1))"), RVM_LIMIT, "time limit");
}

CASE(callbacks_are_part_of_the_call) {
    rvm_status seen;
    CHECK_OK(vm, rvm_poll(vm));
    define(vm, "wait", "wait()", poll_for_ever, &seen);
    define(vm, "ignore", "ignore()", ignore_the_stop, &seen);
    limit_time(vm, 20);
    // On a busy machine, the limit may come before the callback does.
    for (seen = RVM_OK; seen == RVM_OK;) CHECK_FAILS(vm, run(vm, "wait()"), RVM_LIMIT, "time limit");
    CHECK(seen == RVM_LIMIT);
    for (seen = RVM_OK; seen == RVM_OK;) CHECK_FAILS(vm, run(vm, "ignore()"), RVM_LIMIT, "time limit");
    CHECK(seen == RVM_LIMIT);
}

CASE(a_stop_ends_the_threads_of_scripts) {
    rvm_remote *remote = let_scripts_interrupt(vm);
    CHECK_OK(vm, run(vm, SPIN "import threading, time\n"
                              "def stubborn():\n"
                              "    try: time.sleep(1e6)\n"
                              "    finally: threading.Thread(target=spin).start()\n"
                              "threads = [threading.Thread(target=it) for it in (spin, stubborn)]\n"
                              "for it in threads: it.start()"));
    CHECK_OK(NULL, rvm_remote_interrupt(remote));
    CHECK_PYTHON(vm, "for it in threads: it.join()\n"
                     "import _thread\n"
                     "_thread._count() == 0");
    rvm_remote_free(remote);
}

BARE_CASE(the_limit_binds_freeing) {
    rvm_vm *vm = start();
    CHECK_OK(vm, run(vm, SPIN "import atexit, threading\n"
                              "class Slow: __del__ = spin\n"
                              "slow = [Slow() for _ in range(100)]\n"
                              "atexit.register(spin)\n"
                              "threading.Thread(target=spin).start()"));
    limit_time(vm, 20);
    CHECK_OK(NULL, rvm_free(vm));
}

typedef struct interrupter {
    rvm_remote *remote;
    atomic_bool is_done;
} interrupter;

static void keep_interrupting(void *data) {
    interrupter *self = data;
    while (!self->is_done && rvm_remote_interrupt(self->remote) == RVM_OK) sleep_milliseconds(2);
}

CASE(another_thread_interrupts) {
    interrupter other = {0};
    CHECK_OK(vm, rvm_remote_new(vm, &other.remote));
    thread *running = thread_start(keep_interrupting, &other);
    for (int round = 0; round < 20; round++) CHECK(run(vm, spin) == RVM_INTERRUPTED);
    other.is_done = true;
    thread_join(running);
    // An interrupt between calls is not kept for the next.
    CHECK_OK(NULL, rvm_remote_interrupt(other.remote));
    CHECK(is_int(eval(vm, "sum(n for n in range(100))"), 4950));
    rvm_remote_free(other.remote);
}

BARE_CASE(a_remote_handle_outlives_its_instance) {
    rvm_vm *vm = start(), *pinned = vm;
    interrupter other = {0};
    CHECK_OK(vm, run(vm, SPIN "import atexit; atexit.register(spin)"));
    CHECK_OK(vm, rvm_remote_new(vm, &other.remote));
    thread *running = thread_start(keep_interrupting, &other);
    CHECK_OK(NULL, rvm_free(vm));
    thread_join(running);
    CHECK_FAILS(NULL, rvm_remote_interrupt(other.remote), RVM_CLOSED, "has been freed");
    CHECK_FAILS(NULL, rvm_remote_pin(other.remote, &pinned), RVM_CLOSED, "has been freed");
    CHECK(pinned == NULL);
    rvm_remote_free(other.remote);
}

static atomic_int pinned_calls;

static void call_until_closed(void *remote) {
    for (rvm_vm *vm; rvm_remote_pin(remote, &vm) == RVM_OK; pinned_calls++) {
        sleep_milliseconds(1);
        CHECK(is_int(eval(vm, "len(kept)"), 3));
        CHECK_OK(NULL, rvm_remote_unpin(remote));
    }
}

BARE_CASE(freeing_waits_for_pins) {
    rvm_vm *vm = start();
    rvm_remote *remote;
    CHECK_OK(vm, run(vm, "kept = [1, 2, 3]"));
    CHECK_OK(vm, rvm_remote_new(vm, &remote));
    thread *threads[] = {thread_start(call_until_closed, remote), thread_start(call_until_closed, remote)};
    while (pinned_calls < 10) sleep_milliseconds(1);
    CHECK_OK(NULL, rvm_free(vm));
    for (size_t at = 0; at < COUNT(threads); at++) thread_join(threads[at]);
    rvm_remote_free(remote);
}

CASE(misuse_is_refused) {
    rvm_remote *remote;
    rvm_vm *pinned;
    CHECK_FAILS(NULL, rvm_set_limit(NULL, RVM_LIMIT_CALL_MILLISECONDS, 1), RVM_MISUSE, "NULL");
    CHECK_FAILS(NULL, rvm_poll(NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(NULL, rvm_remote_new(NULL, &remote), RVM_MISUSE, "NULL");
    CHECK(remote == NULL);
    CHECK_FAILS(vm, rvm_remote_new(vm, NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(NULL, rvm_remote_interrupt(NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(NULL, rvm_remote_pin(NULL, &pinned), RVM_MISUSE, "NULL");
    CHECK_FAILS(NULL, rvm_remote_unpin(NULL), RVM_MISUSE, "NULL");
    rvm_remote_free(NULL);

    CHECK_OK(vm, rvm_remote_new(vm, &remote));
    CHECK_FAILS(NULL, rvm_remote_unpin(remote), RVM_MISUSE, "has not pinned");
    CHECK(rvm_remote_pin(remote, &pinned) == RVM_OK && pinned == vm && rvm_remote_pin(remote, NULL) == RVM_OK);
    CHECK_OK(NULL, rvm_remote_unpin(remote));
    CHECK_FAILS(vm, rvm_free(vm), RVM_MISUSE, "has pinned it");
    CHECK_OK(NULL, rvm_remote_unpin(remote));
    rvm_remote_free(remote);
}
