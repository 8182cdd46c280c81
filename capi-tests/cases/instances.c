// Instances: their configuration, their isolation, and calls from several threads.

#include "../suite.h"

BARE_CASE(configuration_reaches_sys) {
    rvm_config *config;
    rvm_vm *vm;
    CHECK_OK(NULL, rvm_config_new(&config));
    CHECK_OK(NULL, rvm_config_set(config, "path", "/plugins/caf\xc3\xa9"));
    CHECK_OK(NULL, rvm_config_set(config, "argv", "host"));
    CHECK_OK(NULL, rvm_config_set(config, "optimize", "1"));
    CHECK_FAILS(NULL, rvm_config_set(config, "optimize", "yes"), RVM_MISUSE, "from 0 to 2");
    CHECK_FAILS(NULL, rvm_config_set(config, "colour", "red"), RVM_MISUSE, "no option 'colour'");
    CHECK_FAILS(NULL, rvm_config_set(config, "stdlib", "nowhere"), RVM_MISUSE, "nowhere is not a folder");
    CHECK_FAILS(NULL, rvm_config_set(config, "path", NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(NULL, rvm_new(config, NULL), RVM_MISUSE, "NULL");
    CHECK_OK(NULL, rvm_new(config, &vm));
    rvm_config_free(config);
    rvm_config_free(NULL);
    CHECK(is_text(vm, eval(vm, "import sys; sys.path[0]"), "/plugins/caf\xc3\xa9"));
    CHECK(is_true(eval(vm, "assert False\nsys.argv == ['host'] and '' not in sys.path")));
    CHECK(rvm_free(vm) == RVM_OK && rvm_free(NULL) == RVM_OK);
}

BARE_CASE(instances_share_nothing_that_can_change) {
    rvm_vm *first = start(), *second = start();
    CHECK_OK(first, run(first, "import builtins, json, sys\n"
                               "builtins.len = json.mark = None\n"
                               "sys.setrecursionlimit(50)\n"
                               "class Mine(int): pass"));
    CHECK(is_true(eval(second, "import gc; gc.get_referents(int.__dict__) == []")));
    CHECK_FAILS(first, run(first, "int.mark = 1"), RVM_EXCEPTION, "immutable type");
    CHECK(is_true(eval(second, "import json, sys\n"
                               "len('ab') == 2 and not hasattr(json, 'mark') and sys.getrecursionlimit() == 1000")));
    CHECK(is_true(eval(second, "all(it.__name__ != 'Mine' for it in int.__subclasses__())")));
    CHECK(rvm_free(first) == RVM_OK);
    CHECK(is_text(second, eval(second, "json.dumps([1])"), "[1]"));
    CHECK(rvm_free(second) == RVM_OK);
}

static void use_shared_instance(void *vm) {
    for (int round = 0; round < 200; round++) {
        CHECK_FAILS(vm, run(vm, "calls.append(sum(range(1000))); 1 / 0"), RVM_EXCEPTION, "ZeroDivisionError");
    }
}

static void use_own_instance(void *unused) {
    (void)unused;
    rvm_vm *vm = start();
    CHECK(is_int(eval(vm, "import collections; len(collections.Counter(str(3 ** 1000)))"), 10));
    CHECK(rvm_free(vm) == RVM_OK);
}

CASE(any_thread_may_call) {
    thread *threads[6];
    CHECK_FAILS(vm, run(vm, "calls = []; mine"), RVM_EXCEPTION, "NameError");
    for (int at = 0; at < 6; at++) {
        threads[at] = thread_start(at % 2 ? use_own_instance : use_shared_instance, vm);
    }
    for (int at = 0; at < 6; at++) {
        thread_join(threads[at]);
    }
    CHECK(strstr(rvm_error_text(vm), "NameError"));
    CHECK(is_int(eval(vm, "len(calls)"), 600));
}

static void print_nothing(void *vm) {
    CHECK_OK(vm, run(vm, "print(end='')"));
}

CASE(threads_wait_for_start_up) {
    thread *threads[4];
    CHECK_OK(vm, run(vm, "del __builtins__.open"));
    for (int at = 0; at < 4; at++) {
        threads[at] = thread_start(print_nothing, vm);
    }
    for (int at = 0; at < 4; at++) {
        thread_join(threads[at]);
    }
}

static rvm_vm *lasting;

// By now the thread's thread-local destructors have run.
static void use_at_exit(void) {
    CHECK(is_text(lasting, eval(lasting, "import array, os; open(os.devnull).encoding"), "utf-8"));
    CHECK(rvm_free(lasting) == RVM_OK);
}

BARE_CASE(an_instance_works_at_exit) {
    lasting = start();
    atexit(use_at_exit);
}
