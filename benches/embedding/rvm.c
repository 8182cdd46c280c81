// rvm, as a host starts it by default. Each call takes the lock itself.

#include <rvm.h>

#include "harness.h"

static rvm_value evaluate(rvm_vm *vm, const char *source) {
    rvm_value value;
    CHECK(rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, &value) == RVM_OK);
    return value;
}

static instance *start(void) {
    rvm_vm *vm;
    CHECK(rvm_new(NULL, &vm) == RVM_OK && evaluate(vm, "1 + 2").as.i == 3);
    return (instance *)vm;
}

static void finish(instance *subject) { CHECK(rvm_free((rvm_vm *)subject) == RVM_OK); }

static void call_script(instance *subject, long count) {
    rvm_vm *vm = (rvm_vm *)subject;
    rvm_value add = evaluate(vm, "lambda a, b: a + b"), sum;
    for (long i = 0; i < count; i++) {
        rvm_value args[] = {rvm_int(i), rvm_int(1000)};
        CHECK(rvm_call(vm, &add, args, 2, &sum) == RVM_OK && sum.as.i == i + 1000);
    }
}

static rvm_status add(rvm_vm *vm, void *data, const rvm_value *args, size_t count, rvm_value *out) {
    (void)data, (void)count;
    if (args[0].kind != RVM_INT || args[1].kind != RVM_INT) return rvm_raise(vm, "TypeError", "add() takes ints");
    *out = rvm_int(args[0].as.i + args[1].as.i);
    return RVM_OK;
}

static void call_host(instance *subject, long count) {
    rvm_vm *vm = (rvm_vm *)subject;
    rvm_value args[] = {rvm_none(), rvm_int(count)}, sum;
    rvm_value loop = evaluate(vm, "def loop(add, n):\n"
                                  "    s = 0\n"
                                  "    for i in range(n): s = add(i, 1000)\n"
                                  "    return s\n"
                                  "loop");
    CHECK(rvm_function_new(vm, "add(a, b)", add, NULL, NULL, &args[0]) == RVM_OK);
    CHECK(rvm_call(vm, &loop, args, 2, &sum) == RVM_OK && sum.as.i == count + 999);
}
