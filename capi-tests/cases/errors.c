// Raising any exception, and taking an error apart.

#include "../suite.h"

CALLBACK(raise_argument) { return rvm_raise_value(vm, &args[0]); }

static rvm_error describe(rvm_vm *vm) {
    rvm_error error = {.struct_size = sizeof error};
    CHECK(rvm_error_info(vm, &error) == RVM_OK);
    return error;
}

CASE(any_exception_can_be_raised) {
    define(vm, "throw", "throw(it)", raise_argument, NULL);
    CHECK_PYTHON(vm, "class Mine(Exception): pass\nmine = Mine(1, 2)\n"
                     "try: throw(mine)\nexcept Mine as error: caught = error\ncaught is mine");
    CHECK_FAILS(vm, run(vm, "throw(Mine)"), RVM_EXCEPTION, "\nMine\n");
    CHECK_FAILS(vm, run(vm, "throw(SystemExit(4))"), RVM_EXIT, "SystemExit: 4");
    CHECK_FAILS(vm, run(vm, "throw(int)"), RVM_EXCEPTION, "must derive from BaseException");
}

CASE(an_error_has_parts) {
    rvm_eval_options options = {.struct_size = sizeof options, .filename = "rules.py"};
    const char *source = "class Odd(Exception): __module__ = 'game'\ndef fail():\n    raise Odd('no')\n";
    rvm_frame frame = {.struct_size = sizeof frame};
    CHECK_OK(vm, rvm_eval(vm, source, RVM_NUL_TERMINATED, &options, NULL));
    CHECK(run(vm, "x = 1 + fail()") == RVM_EXCEPTION);
    const char *text = rvm_error_text(vm);
    rvm_error error = describe(vm);
    CHECK(rvm_error_frame(vm, 0, &frame) == RVM_OK && !strcmp(frame.function, "fail") && frame.line == 3);
    CHECK(rvm_error_frame(vm, 1, &frame) == RVM_OK && !strcmp(frame.filename, "<string>"));
    CHECK(frame.line == 1 && frame.column == 8 && frame.end_column == 14);
    CHECK(describe(vm).message == error.message && rvm_error_text(vm) == text);
    CHECK(!strcmp(error.type_name, "game.Odd") && !strcmp(error.message, "no") && !strcmp(error.filename, "rules.py"));
    CHECK(error.line == 3 && error.exit_code == 1 && error.frame_count == 2);
    CHECK_FAILS(vm, rvm_error_frame(vm, 2, &frame), RVM_MISUSE, "the traceback has 2");
}

CASE(a_syntax_error_has_its_place_and_line) {
    CHECK_FAILS(vm, run(vm, "pass\nx = = 1"), RVM_EXCEPTION, "line 2\n    x = = 1\n        ^\n");
    rvm_error error = describe(vm);
    CHECK(!strcmp(error.type_name, "SyntaxError") && !strcmp(error.message, "invalid syntax"));
    CHECK(!strcmp(error.filename, "<string>") && error.line == 2 && error.frame_count == 0);
    CHECK_FAILS(vm, run(vm, "pass\nbreak"), RVM_EXCEPTION, "line 2\n    break\n    ^^^^^\n");
}

CASE(an_exit_has_its_code) {
    CHECK(run(vm, "raise SystemExit(3)") == RVM_EXIT && describe(vm).exit_code == 3);
    CHECK(run(vm, "raise SystemExit") == RVM_EXIT && describe(vm).exit_code == 0);
    CHECK(run(vm, "raise SystemExit('bye')") == RVM_EXIT && describe(vm).exit_code == 1);
    CHECK(!strcmp(describe(vm).message, "bye"));
}

CASE(misuse_and_success_have_no_exception) {
    rvm_value exception = rvm_int(1);
    rvm_error error = describe(vm);
    CHECK(!*error.type_name && !*error.message && !*error.filename && error.exit_code == 0);
    CHECK(run(vm, NULL) == RVM_MISUSE);
    error = describe(vm);
    CHECK(!*error.type_name && strstr(error.message, "NULL") && error.line == -1 && error.exit_code == 1);
    CHECK(rvm_error_take(vm, &exception) == RVM_OK && exception.kind == RVM_NONE && !*rvm_error_text(vm));
}

CASE(an_exception_is_taken_and_put_back) {
    rvm_value exception, arguments;
    CHECK(run(vm, "{}[5]") == RVM_EXCEPTION);
    CHECK(rvm_error_take(vm, &exception) == RVM_OK && !*rvm_error_text(vm));
    CHECK(rvm_get_attr(vm, &exception, "args", &arguments) == RVM_OK && has_repr(vm, arguments, "(5,)"));
    CHECK_FAILS(vm, rvm_raise_value(vm, &exception), RVM_EXCEPTION, "in <module>\n    {}[5]\nKeyError: 5");
    CHECK(describe(vm).frame_count == 1);
}

CASE(an_errors_text_can_be_passed_to_the_next_call) {
    rvm_value text;
    CHECK(run(vm, "1 / 0") == RVM_EXCEPTION);
    CHECK_FAILS(vm, rvm_raise(vm, "OSError", rvm_error_text(vm)), RVM_EXCEPTION, "OSError: Traceback (most recent");
    CHECK(run(vm, "raise ValueError('no')") == RVM_EXCEPTION);
    rvm_error error = describe(vm);
    CHECK_FAILS(vm, rvm_raise(vm, error.type_name, error.message), RVM_EXCEPTION, "ValueError: no");
    CHECK_OK(vm, rvm_str_new(vm, rvm_error_text(vm), RVM_NUL_TERMINATED, &text));
    CHECK(is_text(vm, text, "ValueError: no\n"));
}

CASE(a_message_that_fails_is_said_to) {
    CHECK(run(vm, "class Mute(Exception):\n    def __str__(self): 1 / 0\nraise Mute") == RVM_EXCEPTION);
    CHECK(!strcmp(describe(vm).message, "<exception str() failed>"));
}

CASE(errors_are_readable_at_the_memory_limit) {
    rvm_value exception;
    rvm_frame frame = {.struct_size = sizeof frame};
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 1 << 20));
    CHECK_FAILS(vm, run(vm, "chain = None\nwhile True: chain = (chain,)"), RVM_LIMIT, "while True: chain = (chain,)");
    rvm_error error = describe(vm);
    CHECK(!strcmp(error.type_name, "MemoryError") && error.line == 2);
    CHECK(rvm_error_frame(vm, 0, &frame) == RVM_OK && !strcmp(frame.function, "<module>"));
    CHECK(rvm_error_take(vm, &exception) == RVM_OK && exception.kind == RVM_OBJECT);
}
