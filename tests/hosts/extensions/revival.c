// The extension instance: what other instances may import, and how it is parked and revived.

#define _POSIX_C_SOURCE 200809L
#include <time.h>

#include "check.h"

static const char *folder;

static rvm_status start_with(const char *extensions, rvm_vm **out) {
    rvm_config *config;
    CHECK_OK(NULL, rvm_config_new(&config));
    CHECK_OK(NULL, rvm_config_set(config, "path", folder));
    CHECK_OK(NULL, rvm_config_set(config, "extensions", extensions));
    rvm_status status = rvm_new(config, out);
    rvm_config_free(config);
    return status;
}

static void another_instance_gets_only_isolated_modules(const char *reason) {
    rvm_vm *vm;
    CHECK_OK(NULL, start_with("0", &vm));
    CHECK_FAILS(vm, run(vm, "import loading"), RVM_EXCEPTION, reason);
    CHECK_FAILS(vm, run(vm, "import probe"), RVM_EXCEPTION, reason);
    CHECK(is_true(eval(vm, "not hasattr([], 'added') and 'added' not in vars(list)")));
    CHECK_OK(vm, run(vm, "import importlib.util as util, sys\n"
                         "spec = util.spec_from_file_location('isolated', util.find_spec('loading').origin)\n"
                         "isolated = util.module_from_spec(spec)\n"
                         "spec.loader.exec_module(isolated)\n"
                         "isolated.keep([isolated])\n"
                         "assert isolated.call_after_letting_go(lambda: __import__('sys')) is sys"));
    CHECK_OK(NULL, rvm_free(vm));
}

CALLBACK(count_call) {
    ++*(int *)data;
    return RVM_OK;
}

static void pause_briefly(void *data) {
    *(volatile int *)data = 1;
    nanosleep(&(struct timespec){0, 200000000}, NULL);
    *(volatile int *)data = 2;
}

CALLBACK(linger) { return rvm_without_lock(vm, pause_briefly, data); }

// Only in the first round does the script that stays import the host's module.
static void a_kept_script_sees_the_new_host(rvm_vm *vm, int round) {
    rvm_value game, number = rvm_int(round);
    CHECK_OK(vm, rvm_module_new(vm, "game", &game));
    CHECK_OK(vm, rvm_set_attr(vm, &game, "round", &number));
    if (round == 0) CHECK_OK(vm, run(vm, "import game; loading.game = game"));
    CHECK(eval(vm, "loading.game.round").as.i == round);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    folder = arguments[1];
    int endings = 0;
    for (int round = 0; round < 3; round++) {
        rvm_vm *vm, *second;
        CHECK_OK(NULL, start_with(round == 0 ? "0" : "1", &vm));
        CHECK(is_true(eval(vm, "import sys; 'marker' not in globals() and sys.getrecursionlimit() == 1000")));
        CHECK(is_true(eval(vm, "'loading' in sys.modules")) == (round > 0));
        CHECK_OK(vm, run(vm, "import loading; assert loading.counts()[0] == 1; bytes(50_000_000)"));
        CHECK(is_true(eval(vm, "hasattr([], 'added')")) == (round > 0));
        CHECK_OK(vm, run(vm, "import keeping; keeping.store_in_type(list, 'added', [1]); assert [].added == [1]"));
        CHECK_OK(vm, run(vm, "import concurrent.futures, threading\n"
                             "assert concurrent.futures.ThreadPoolExecutor().submit(abs, -1).result() == 1\n"
                             "assert threading.current_thread() is threading.main_thread()\n"
                             "assert threading.main_thread().is_alive()"));
        CHECK_FAILS(NULL, start_with("1", &second), RVM_BUSY, "a process has only one");
        another_instance_gets_only_isolated_modules("another instance has loaded extensions");

        define(vm, "ended", "ended()", count_call, &endings);
        CHECK_OK(vm, run(vm, "import atexit; atexit.register(ended); sys.setrecursionlimit(77)\n"
                             "class Marker:\n"
                             "    def __del__(self): ended()\n"
                             "marker = Marker()"));
        a_kept_script_sees_the_new_host(vm, round);
        volatile int stage = 0;
        define(vm, "linger", "linger()", linger, (void *)&stage);
        CHECK_OK(vm, run(vm, "threading.Thread(target=linger, daemon=True).start()"));
        while (stage == 0) CHECK_OK(vm, run(vm, "pass"));
        CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 40000000));
        CHECK_OK(NULL, rvm_free(vm));
        CHECK(stage == 2);
        CHECK(endings == 2 * (round + 1));
        another_instance_gets_only_isolated_modules("set the option 'extensions'");
    }
}
