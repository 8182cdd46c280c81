// The host's functions: binding, errors, re-entry and the end of their data.

#include "../suite.h"

CALLBACK(forward) { return rvm_call(vm, data, args, count, out); }
CALLBACK(first) { return *out = args[0], RVM_OK; }
CALLBACK(refuse) { return rvm_raise(vm, data, "no: 100%s"); }
CALLBACK(fail_silently) { return 77; }
CALLBACK(free_own_instance) { return rvm_free(vm); }
CALLBACK(run_in_other) { return *out = eval(data, "back()"), RVM_OK; }
CALLBACK(run_in_first) { return *out = eval(data, "secret"), RVM_OK; }

CASE(arguments_are_bound_in_the_signatures_order) {
    static rvm_value gather;
    gather = eval(vm, "lambda *values: values");
    define(vm, "move", "move(x, y=0)", forward, &gather);
    define(vm, "every", "every(a, /, b=2, *rest, c=3, **named)", forward, &gather);
    CHECK(is_true(eval(vm, "[move(1), move(1, 2), move(y=4, x='a')] == [(1, 0), (1, 2), ('a', 4)]")));
    CHECK(is_true(eval(vm, "every(*range(10), d=5) == (*range(10), 3, {'d': 5})")));
    CHECK_FAILS(vm, run(vm, "move()"), RVM_EXCEPTION, "move() missing 1 required positional argument: 'x'");
    CHECK(is_text(vm, eval(vm, "import inspect; move.__name__ + str(inspect.signature(move))"), "move(x, y=0)"));
    define(vm, "first", "first(value)", first, NULL);
    CHECK(is_true(eval(vm, "first(print) is print")));
}

CASE(errors_pass_through_the_host) {
    static rvm_value divide;
    divide = eval(vm, "lambda: 1 / 0");
    define(vm, "f", "f()", forward, &divide);
    CHECK_OK(vm, run(vm, "try: f()\nexcept ZeroDivisionError: pass\nelse: assert False"));
    define(vm, "f", "f()", refuse, "KeyError");
    CHECK_FAILS(vm, run(vm, "f()"), RVM_EXCEPTION, "KeyError: 'no: 100%s'");
    define(vm, "f", "f()", refuse, "print");
    CHECK_FAILS(vm, run(vm, "f()"), RVM_EXCEPTION, "'print' is not a built-in exception");
    define(vm, "f", "f()", fail_silently, NULL);
    CHECK_FAILS(vm, run(vm, "f()"), RVM_EXCEPTION, "status 77 without an error");
    define(vm, "f", "f()", free_own_instance, NULL);
    CHECK_FAILS(vm, run(vm, "f()"), RVM_EXCEPTION, "cannot be freed");
}

CASE(endless_re_entry_is_a_recursion_error) {
    static rvm_value self;
    CHECK_OK(vm, rvm_function_new(vm, "again()", forward, &self, NULL, &self));
    CHECK_FAILS(vm, rvm_call(vm, &self, NULL, 0, NULL), RVM_EXCEPTION, "RecursionError");
}

CASE(instances_can_call_each_other) {
    rvm_vm *other = start();
    define(vm, "across", "across()", run_in_other, other);
    define(other, "back", "back()", run_in_first, vm);
    CHECK(is_int(eval(vm, "secret = 5\nacross()"), 5));
    CHECK(rvm_free(other) == RVM_OK);
}

BARE_CASE(data_is_freed_exactly_once) {
    rvm_vm *vm = start();
    rvm_value function;
    int calls = 0;
    CHECK_FAILS(vm, rvm_function_new(vm, "f(", first, &calls, count_call, NULL), RVM_EXCEPTION, "SyntaxError");
    CHECK_FAILS(vm, rvm_function_new(vm, "f(): pass\ndef g()", first, &calls, count_call, NULL), RVM_EXCEPTION, "signature");
    CHECK_FAILS(vm, rvm_function_new(vm, "f()", NULL, &calls, count_call, NULL), RVM_MISUSE, "NULL");
    CHECK(rvm_function_new(NULL, "f()", first, &calls, count_call, NULL) == RVM_MISUSE && calls == 4);
    CHECK_OK(vm, rvm_function_new(vm, "f(x)", first, &calls, count_call, &function));
    CHECK(calls == 4);
    rvm_release(vm, &function);
    CHECK(calls == 5);
    CHECK_OK(vm, rvm_function_new(vm, "f(x)", first, &calls, count_call, &function));
    CHECK_OK(vm, rvm_set_global(vm, "f", &function));
    CHECK_OK(vm, run(vm, "cycle = [f]; cycle.append(cycle)"));
    CHECK(rvm_free(vm) == RVM_OK && calls == 6);
}

// Its result is how often its data had been freed by its end.
CALLBACK(revoke_argument) {
    rvm_status status = rvm_revoke(vm, &args[0]);
    *out = rvm_int(*(int *)data);
    return status;
}

CASE(a_function_that_revokes_itself_keeps_its_data_until_it_returns) {
    static int calls;
    rvm_value function, result;
    CHECK_OK(vm, rvm_function_new(vm, "f(x)", revoke_argument, &calls, count_call, &function));
    CHECK_OK(vm, rvm_call(vm, &function, &function, 1, &result));
    CHECK(is_int(result, 0) && calls == 1);
}

CASE(a_script_cannot_change_what_the_host_raises) {
    CHECK_OK(vm, run(vm, "import builtins; builtins.ValueError = KeyError"));
    CHECK_FAILS(vm, rvm_raise(vm, "ValueError", "plain"), RVM_EXCEPTION, "ValueError: plain");
}
