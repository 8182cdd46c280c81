// rvm_eval, rvm_call and rvm_set_global, and the errors that they give.

#include "../suite.h"

CASE(results_are_the_last_expression) {
    CHECK(is_int(eval(vm, "x = 20\nx * 2 + 2"), 42));
    CHECK(eval(vm, "y = 1").kind == RVM_NONE);
    CHECK(eval(vm, "").kind == RVM_NONE);
    CHECK(is_text(vm, eval(vm, "'not a docstring'"), "not a docstring"));
    rvm_value value;
    CHECK_OK(vm, rvm_eval(vm, "12345", 2, NULL, &value));
    CHECK(is_int(value, 12));
}

CASE(source_is_read_as_a_file_is) {
    CHECK(is_text(vm, eval(vm, "\xef\xbb\xbfif True:\r\n    s = 'caf\xc3\xa9'\r\ns"), "caf\xc3\xa9"));
    CHECK(is_text(vm, eval(vm, "# coding: latin-1\n'\xe9'"), "\xc3\xa9"));
    CHECK_FAILS(vm, run(vm, "'\xff'"), RVM_EXCEPTION, "SyntaxError");
    CHECK_FAILS(vm, rvm_eval(vm, "1\0002", 3, NULL, NULL), RVM_EXCEPTION, "null bytes");
}

CASE(errors_show_source_lines) {
    rvm_eval_options options = {.struct_size = sizeof options, .filename = "r\xc3\xa8gles.py"};
    CHECK_OK(vm, rvm_eval(vm, "def f(n):\n    return 1 // n\n", RVM_NUL_TERMINATED, &options, NULL));
    CHECK_FAILS(vm, run(vm, "f(0)"), RVM_EXCEPTION, "File \"r\xc3\xa8gles.py\", line 2, in f\n    return 1 // n\n");
    CHECK(strstr(rvm_error_text(vm), "ZeroDivisionError: division by zero"));
    CHECK_FAILS(vm, run(vm, "touched = 1\nreturn"), RVM_EXCEPTION, "'return' outside function");
    CHECK_FAILS(vm, run(vm, "touched"), RVM_EXCEPTION, "NameError");
    CHECK_FAILS(vm, run(vm, "raise ValueError('a\\0b')"), RVM_EXCEPTION, "a\\x00b");
    CHECK_FAILS(vm, run(vm, "import sys; sys.exit(3)"), RVM_EXIT, "SystemExit: 3");
    CHECK(run(vm, "pass") == RVM_OK && !*rvm_error_text(vm));
}

CASE(deep_input_is_an_exception) {
    static char source[200001];
    memset(source, '-', sizeof source - 2);
    source[sizeof source - 2] = '1';
    CHECK_FAILS(vm, run(vm, source), RVM_EXCEPTION, "Error");
    CHECK_FAILS(vm, run(vm, "e = KeyError()\nfor _ in range(10): e = ExceptionGroup('', [e] * 15)\nraise e"),
                RVM_EXCEPTION, "KeyError");
    CHECK_FAILS(vm, run(vm, "def forever(): forever()\nforever()"), RVM_EXCEPTION, "RecursionError");
}

CASE(options_are_checked) {
    rvm_value globals = eval(vm, "{'x': 7}"), number = rvm_int(1), value;
    struct {
        rvm_eval_options known;
        size_t later;
    } options = {{.struct_size = sizeof options, .globals = &globals}, 0};
    CHECK_OK(vm, rvm_eval(vm, "x", 1, &options.known, &value));
    CHECK(is_int(value, 7));
    options.known.globals = &number;
    CHECK_FAILS(vm, rvm_eval(vm, "x", 1, &options.known, NULL), RVM_EXCEPTION, "globals must be a dict");
    options.later = 1;
    CHECK_FAILS(vm, rvm_eval(vm, "x", 1, &options.known, NULL), RVM_MISUSE, "does not have");
    options.known.struct_size = 0;
    CHECK_FAILS(vm, rvm_eval(vm, "x", 1, &options.known, NULL), RVM_MISUSE, "struct_size");
}

CASE(calls_take_any_number_of_arguments) {
    rvm_value total = eval(vm, "lambda *numbers: sum(numbers)"), args[100], value;
    for (int count = 0; count < 100; count++) {
        CHECK_OK(vm, rvm_call(vm, &total, count ? args : NULL, count, &value));
        CHECK(is_int(value, count * (count - 1) / 2));
        args[count] = rvm_int(count);
    }
    CHECK_OK(vm, rvm_call(vm, &total, args + 3, 2, args + 3));
    CHECK(is_int(args[3], 7));
    CHECK_FAILS(vm, rvm_call(vm, args, NULL, 0, &value), RVM_EXCEPTION, "'int' object is not callable");
    CHECK(value.kind == RVM_NONE);
    CHECK_FAILS(vm, rvm_call(vm, &total, NULL, 1, NULL), RVM_MISUSE, "args is NULL");
    CHECK_FAILS(vm, rvm_call(vm, &total, args, SIZE_MAX / 2, NULL), RVM_MISUSE, "too large");
}

CASE(null_arguments_are_misuse) {
    rvm_value none = rvm_none();
    CHECK_FAILS(NULL, rvm_eval(NULL, "1", 1, NULL, NULL), RVM_MISUSE, "instance is NULL");
    CHECK_FAILS(vm, run(vm, NULL), RVM_MISUSE, "source is NULL");
    CHECK_FAILS(vm, rvm_call(vm, NULL, NULL, 0, NULL), RVM_MISUSE, "callable is NULL");
    CHECK_FAILS(vm, rvm_set_global(vm, NULL, &none), RVM_MISUSE, "name is NULL");
    CHECK_FAILS(vm, rvm_set_global(vm, "\xff", &none), RVM_MISUSE, "not UTF-8");
    CHECK_FAILS(vm, rvm_set_global(vm, "x", NULL), RVM_MISUSE, "value is NULL");
}

CASE(calls_take_keywords) {
    rvm_value show = eval(vm, "lambda *a, **k: (a, k)"), args[] = {rvm_int(1), rvm_int(2), rvm_int(3)}, value;
    const char *const names[] = {"x", "y", "x", NULL};
    CHECK_OK(vm, rvm_call_keywords(vm, &show, args, 3, names, 2, &value));
    CHECK(has_repr(vm, value, "((1,), {'x': 2, 'y': 3})"));
    CHECK(rvm_call_keywords(vm, &show, NULL, 0, NULL, 0, &value) == RVM_OK && has_repr(vm, value, "((), {})"));
    CHECK_FAILS(vm, rvm_call_keywords(vm, &show, args, 3, names, 3, NULL), RVM_MISUSE, "'x' is given twice");
    CHECK_FAILS(vm, rvm_call_keywords(vm, &show, args, 1, names, 2, NULL), RVM_MISUSE, "2 names for 1");
    CHECK_FAILS(vm, rvm_call_keywords(vm, &show, args, 1, NULL, 1, NULL), RVM_MISUSE, "names is NULL");
}

CASE(methods_are_called_by_name) {
    rvm_value text = new_text(vm, "a-b"), dash = new_text(vm, "-"), value;
    CHECK(rvm_call_method(vm, &text, "split", &dash, 1, &value) == RVM_OK && has_repr(vm, value, "['a', 'b']"));
    CHECK_FAILS(vm, rvm_call_method(vm, &text, "fly", NULL, 0, NULL), RVM_EXCEPTION, "no attribute 'fly'");
}

CASE(globals_are_read_as_a_script_would) {
    rvm_value value;
    CHECK(rvm_get_global(vm, "len", &value) == RVM_OK && has_repr(vm, value, "<built-in function len>"));
    CHECK_OK(vm, run(vm, "len = 3"));
    CHECK(rvm_get_global(vm, "len", &value) == RVM_OK && is_int(value, 3));
    CHECK_FAILS(vm, rvm_get_global(vm, "absent", &value), RVM_EXCEPTION, "name 'absent' is not defined");
}

CASE(locals_take_the_assignments) {
    rvm_value locals = eval(vm, "x = 1\n{'y': 2}"), number = rvm_int(0);
    rvm_eval_options options = {.struct_size = sizeof options, .locals = &locals};
    CHECK_OK(vm, rvm_eval(vm, "x = x + y", RVM_NUL_TERMINATED, &options, NULL));
    CHECK(has_repr(vm, locals, "{'y': 2, 'x': 3}") && is_int(eval(vm, "x"), 1));
    options.locals = &number;
    CHECK_FAILS(vm, rvm_eval(vm, "x", 1, &options, NULL), RVM_EXCEPTION, "locals must be a mapping");
}
