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
