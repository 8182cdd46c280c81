// Compiling, storing code, and reading bytecode.

#include "../suite.h"

static rvm_status compile(rvm_vm *vm, const char *source, uint32_t mode, uint32_t flags, rvm_value *out) {
    rvm_compile_options options = {sizeof options, "stored.py", mode, flags};
    return rvm_compile(vm, source, RVM_NUL_TERMINATED, &options, out);
}

CASE(compiled_code_runs_many_times) {
    rvm_value code, value;
    CHECK_OK(vm, rvm_compile(vm, "n = 1\nn", 7, NULL, &code));
    CHECK(rvm_run_code(vm, &code, NULL, &value) == RVM_OK && value.kind == RVM_NONE);
    CHECK_OK(vm, compile(vm, "6 // (n := n - 1)", RVM_MODE_EXPRESSION, 0, &code));
    CHECK(run(vm, "n = 2") == RVM_OK && rvm_run_code(vm, &code, NULL, &value) == RVM_OK && is_int(value, 6));
    CHECK_FAILS(vm, rvm_run_code(vm, &code, NULL, NULL), RVM_EXCEPTION, "py\", line 1, in <module>\n    6 // (n");
    CHECK_FAILS(vm, compile(vm, "n = 1", RVM_MODE_EXPRESSION, 0, &code), RVM_EXCEPTION, "SyntaxError");
    CHECK_FAILS(vm, compile(vm, "1", 3, 0, &code), RVM_MISUSE, "no mode number 3");
}

CASE(a_prompts_entry_shows_its_value) {
    rvm_value code;
    CHECK_OK(vm, run(vm, "import sys; shown = []; sys.displayhook = shown.append"));
    CHECK_OK(vm, compile(vm, "1; 2\n", RVM_MODE_INTERACTIVE, 0, &code));
    CHECK(rvm_run_code(vm, &code, NULL, NULL) == RVM_OK && is_true(eval(vm, "shown == [1, 2]")));
}

CASE(a_module_may_await) {
    const char *source = "async def f(): return 5\nx = await f()";
    rvm_value code, coroutine;
    int32_t finished;
    CHECK_FAILS(vm, compile(vm, source, RVM_MODE_MODULE, 0, &code), RVM_EXCEPTION, "'await' outside function");
    CHECK_OK(vm, compile(vm, source, RVM_MODE_MODULE, RVM_COMPILE_TOP_LEVEL_AWAIT, &code));
    CHECK_OK(vm, rvm_run_code(vm, &code, NULL, &coroutine));
    CHECK(rvm_coroutine_step(vm, &coroutine, NULL, NULL, &finished) == RVM_OK && finished && is_int(eval(vm, "x"), 5));
}

CASE(marshal_data_travels_between_instances) {
    rvm_vm *other = start();
    rvm_value value = eval(vm, "{'a': [1, 2**70, None]}"), bytes, code = eval(vm, "(lambda: 42).__code__");
    const void *data;
    size_t size;
    CHECK(rvm_marshal_dumps(vm, &value, 0, &bytes) == RVM_OK && rvm_to_bytes(vm, &bytes, &data, &size) == RVM_OK);
    CHECK_OK(other, rvm_marshal_loads(other, data, size, 0, &value));
    CHECK(has_repr(other, value, "{'a': [1, 1180591620717411303424, None]}") && rvm_free(other) == RVM_OK);
    CHECK_FAILS(vm, rvm_marshal_dumps(vm, &code, 0, &bytes), RVM_EXCEPTION, "code objects is disallowed");
    CHECK_OK(vm, rvm_marshal_dumps(vm, &code, RVM_MARSHAL_ALLOW_CODE, &bytes));
    value = eval(vm, "object()");
    CHECK_FAILS(vm, rvm_marshal_dumps(vm, &value, 0, &bytes), RVM_EXCEPTION, "unmarshallable");
}

CASE(pyc_data_has_cpythons_header) {
    rvm_value code, bytes, value;
    unsigned char content[512];
    const void *data;
    size_t size;
    CHECK_OK(vm, compile(vm, "6 * 7", RVM_MODE_EXPRESSION, 0, &code));
    CHECK(rvm_pyc_dumps(vm, &code, &bytes) == RVM_OK && rvm_to_bytes(vm, &bytes, &data, &size) == RVM_OK);
    CHECK(size < sizeof content && !memcmp(memcpy(content, data, size), "\x2b\x0e\r\n\0\0\0", 8));
    CHECK_OK(vm, rvm_pyc_loads(vm, content, size, &code));
    CHECK(rvm_run_code(vm, &code, NULL, &value) == RVM_OK && is_int(value, 42));
    for (size_t part = 0; part < size; part++) {
        CHECK_FAILS(vm, rvm_pyc_loads(vm, content, part, NULL), RVM_EXCEPTION, "EOFError");
    }
    content[16] = 'N';
    CHECK_FAILS(vm, rvm_pyc_loads(vm, content, size, NULL), RVM_EXCEPTION, "holds NoneType, not code");
    content[0]++;
    CHECK_FAILS(vm, rvm_pyc_loads(vm, content, size, NULL), RVM_EXCEPTION, "bad magic number in .pyc data: 3628");
    CHECK_FAILS(vm, rvm_pyc_dumps(vm, &bytes, NULL), RVM_EXCEPTION, "must be code, not bytes");
}

CASE(code_units_are_cpythons_however_often_they_run) {
    enum { RESUME = 128, LOAD_FAST_BORROW = 86, LOAD_SMALL_INT = 94, BINARY_OP = 44, RETURN_VALUE = 35 };
    rvm_value code = eval(vm, "f = lambda n: n + 3\nfor n in range(1000): f(n)\nf.__code__");
    const rvm_code_unit *units;
    size_t count;
    CHECK(rvm_magic_number() == RVM_MAGIC_NUMBER);
    CHECK_OK(vm, rvm_code_units(vm, &code, RVM_MAGIC_NUMBER, &units, &count));
    CHECK(count == 10 && units[0].bytes[0] == RESUME && units[1].bytes[0] == LOAD_FAST_BORROW);
    CHECK(units[2].bytes[0] == LOAD_SMALL_INT && units[2].bytes[1] == 3 && units[3].bytes[0] == BINARY_OP);
    CHECK(units[4].cache == 0 && units[9].bytes[0] == RETURN_VALUE);
    CHECK_FAILS(vm, rvm_code_units(vm, &code, 3571, &units, &count), RVM_MISUSE, "3627, not 3571");
    CHECK(!units && !count);
}
