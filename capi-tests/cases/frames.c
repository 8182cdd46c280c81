// The Python stack, seen from a callback.

#include "../suite.h"

static const char script[] = "limit = 9\n"
                             "class Counter:\n"
                             "    def count(self, n):\n"
                             "        captured = 'kept'\n"
                             "        for total in range(n, n + 100): pass\n"
                             "        inspect()\n"
                             "        later = lambda: captured\n"
                             "Counter().count(1000)\n";

CALLBACK(inspect) {
    size_t depth;
    rvm_frame frame = {.struct_size = sizeof frame};
    rvm_value value;
    CHECK(rvm_frame_count(vm, &depth) == RVM_OK && depth == 2);

    CHECK_OK(vm, rvm_frame_info(vm, 0, &frame));
    CHECK(!strcmp(frame.function, "count") && !strcmp(frame.qualified_name, "Counter.count"));
    CHECK(!strcmp(frame.filename, "<string>") && frame.line == 6 && frame.first_line == 3);
    CHECK(rvm_frame_get_local(vm, 0, "total", &value) == RVM_OK && is_int(value, 1099));
    CHECK(rvm_frame_get_local(vm, 0, "captured", &value) == RVM_OK && is_text(vm, value, "kept"));
    CHECK_FAILS(vm, rvm_frame_get_local(vm, 0, "later", &value), RVM_EXCEPTION, "NameError");
    CHECK_FAILS(vm, rvm_frame_get_local(vm, 0, "limit", &value), RVM_EXCEPTION, "NameError");

    CHECK_OK(vm, rvm_frame_info(vm, 1, &frame));
    CHECK(!strcmp(frame.function, "<module>") && frame.line == 8);
    CHECK(rvm_frame_get_local(vm, 1, "limit", &value) == RVM_OK && is_int(value, 9));

    CHECK_FAILS(vm, rvm_frame_info(vm, 2, &frame), RVM_MISUSE, "no frame at depth 2");
    CHECK_FAILS(vm, rvm_frame_get_local(vm, 0, NULL, &value), RVM_MISUSE, "NULL");
    frame.struct_size = 8;
    CHECK_FAILS(vm, rvm_frame_info(vm, 0, &frame), RVM_MISUSE, "struct_size");
    ++*(int *)data;
    return RVM_OK;
}

CASE(a_callback_sees_the_stack) {
    int visits = 0;
    size_t depth;
    define(vm, "inspect", "inspect()", inspect, &visits);
    CHECK_OK(vm, run(vm, script));
    CHECK(visits == 1);
    CHECK(run(vm, "(lambda: 1 / 0)()") == RVM_EXCEPTION);
    CHECK(rvm_frame_count(vm, &depth) == RVM_OK && depth == 0);
}

CALLBACK(edit) {
    rvm_value locals, globals, code, value = rvm_int(1000);
    rvm_frame frame = {.struct_size = sizeof frame};
    const rvm_code_unit *units;
    enum { CALL = 52 };
    CHECK(rvm_frame_locals(vm, 0, &locals) == RVM_OK && has_repr(vm, locals, "{'n': 1, 'captured': 2}"));
    CHECK_OK(vm, rvm_frame_globals(vm, 0, &globals));
    rvm_eval_options options = {.struct_size = sizeof options, .globals = &globals, .locals = &locals};
    CHECK(rvm_eval(vm, "n + base", 8, &options, out) == RVM_OK && is_int(*out, 11));

    CHECK_OK(vm, rvm_frame_info(vm, 0, &frame));
    CHECK(frame.line == 4 && frame.column == 12 && frame.end_line == 5 && frame.end_column == 5);
    CHECK_OK(vm, rvm_frame_code(vm, 0, &code));
    CHECK_OK(vm, rvm_code_units(vm, &code, RVM_MAGIC_NUMBER, &units, NULL));
    CHECK(units[frame.offset].bytes[0] == CALL);

    const char *const names[] = {"n", "captured", "unbound"};
    for (size_t at = 0; at < COUNT(names); at++) CHECK_OK(vm, rvm_frame_set_local(vm, 0, names[at], &value));
    CHECK_FAILS(vm, rvm_frame_set_local(vm, 0, "base", &value), RVM_EXCEPTION, "f has no local variable 'base'");
    return rvm_frame_set_local(vm, 1, "fresh", &value);
}

CASE(a_callback_changes_variables) {
    define(vm, "edit", "edit()", edit, NULL);
    CHECK_PYTHON(vm, "base = 10\n"
                     "def f(n):\n"
                     "    captured = 2\n"
                     "    given = edit(\n"
                     "    )\n"
                     "    if not given: unbound = 0\n"
                     "    return n, (lambda: captured)(), unbound\n"
                     "(*f(1), fresh) == (1000,) * 4");
}

CALLBACK(read_all) {
    CHECK_OK(vm, rvm_frame_info(vm, 0, NULL));
    CHECK_FAILS(vm, rvm_frame_get_local(vm, 0, "absent", NULL), RVM_EXCEPTION, "NameError");
    CHECK_OK(vm, rvm_frame_get_local(vm, 0, "x", NULL));
    return rvm_frame_locals(vm, 0, NULL);
}

CASE(reading_runs_no_script_code) {
    define(vm, "read_all", "read_all()", read_all, NULL);
    CHECK_PYTHON(vm, "asked = []\n"
                     "class Spy(dict):\n"
                     "    def __getitem__(self, name): asked.append(name); raise KeyError\n"
                     "    def __iter__(self): asked.append('iter')\n"
                     "    def keys(self): asked.append('keys')\n"
                     "exec('x = 1; read_all()', globals(), Spy())\n"
                     "asked == ['read_all']");
}

CASE(outside_a_callback_there_are_no_frames) {
    rvm_value none = rvm_none();
    CHECK_FAILS(vm, rvm_frame_locals(vm, 0, NULL), RVM_MISUSE, "the stack has 0");
    CHECK_FAILS(vm, rvm_frame_globals(vm, 0, NULL), RVM_MISUSE, "the stack has 0");
    CHECK_FAILS(vm, rvm_frame_code(vm, SIZE_MAX, NULL), RVM_MISUSE, "the stack has 0");
    CHECK_FAILS(vm, rvm_frame_set_local(vm, 0, "x", &none), RVM_MISUSE, "the stack has 0");
}

CALLBACK(rename_caller) {
    rvm_frame frame = {.struct_size = sizeof frame};
    CHECK_OK(vm, rvm_frame_info(vm, 0, &frame));
    CHECK_OK(vm, run(vm, "_imp._fix_co_filename(code, 'other.py'); others = [f'{n:40}' for n in range(999)]"));
    CHECK(strspn(frame.filename, "a") == 40);
    return RVM_OK;
}

CASE(a_file_name_lasts_as_long_as_its_frame) {
    define(vm, "rename", "rename()", rename_caller, NULL);
    CHECK_OK(vm, run(vm, "import _imp\ncode = compile('rename()', 'a'.ljust(40, 'a'), 'exec')\nexec(code)"));
}
