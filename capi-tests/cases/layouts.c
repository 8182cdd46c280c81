// The numbers that hosts have compiled into themselves, for 64-bit systems. Lines are added here, and never changed.

#include "../suite.h"

BARE_CASE(constants_keep_their_values) {
    CHECK(RVM_NONE == 0);
    CHECK(RVM_BOOL == 1);
    CHECK(RVM_INT == 2);
    CHECK(RVM_FLOAT == 3);
    CHECK(RVM_OBJECT == 4);
    CHECK(RVM_OK == 0);
    CHECK(RVM_EXCEPTION == 1);
    CHECK(RVM_EXIT == 2);
    CHECK(RVM_INTERRUPTED == 3);
    CHECK(RVM_LIMIT == 4);
    CHECK(RVM_BUSY == 5);
    CHECK(RVM_CLOSED == 6);
    CHECK(RVM_MISUSE == 7);
    CHECK(RVM_PANIC == 8);
    CHECK(RVM_STDOUT == 1);
    CHECK(RVM_STDERR == 2);
    CHECK(RVM_IMPORT_PACKAGE == 1);
    CHECK(RVM_INT_SIGNED == 1);
    CHECK(RVM_INT_BIG_ENDIAN == 2);
    CHECK(RVM_IS_INT == 1);
    CHECK(RVM_IS_FLOAT == 2);
    CHECK(RVM_IS_STR == 4);
    CHECK(RVM_IS_BYTES == 8);
    CHECK(RVM_IS_LIST == 16);
    CHECK(RVM_IS_TUPLE == 32);
    CHECK(RVM_IS_DICT == 64);
    CHECK(RVM_IS_SET == 128);
    CHECK(RVM_IS_MODULE == 256);
    CHECK(RVM_IS_CLASS == 512);
    CHECK(RVM_IS_CODE == 1024);
    CHECK(RVM_IS_EXCEPTION == 2048);
    CHECK(RVM_IS_CALLABLE == 4096);
    CHECK(RVM_IS_ITERABLE == 8192);
    CHECK(RVM_IS_BUFFER == 16384);
    CHECK(RVM_IS_COROUTINE == 32768);
    CHECK(RVM_IS_FUTURE == 65536);
    CHECK(RVM_COMPARE_LESS == 0);
    CHECK(RVM_COMPARE_LESS_OR_EQUAL == 1);
    CHECK(RVM_COMPARE_EQUAL == 2);
    CHECK(RVM_COMPARE_NOT_EQUAL == 3);
    CHECK(RVM_COMPARE_GREATER == 4);
    CHECK(RVM_COMPARE_GREATER_OR_EQUAL == 5);
    CHECK(RVM_COMPARE_IDENTICAL == 6);
    CHECK(RVM_BUFFER_WRITABLE == 1);
    CHECK(RVM_BUFFER_STRIDED == 2);
    CHECK(RVM_DEFINE_FUNCTION == 0);
    CHECK(RVM_DEFINE_METHOD == 1);
    CHECK(RVM_DEFINE_CLASS_METHOD == 2);
    CHECK(RVM_DEFINE_GETTER == 3);
    CHECK(RVM_DEFINE_SETTER == 4);
    CHECK(RVM_CLASS_FINAL == 1);
    CHECK(RVM_CLASS_DICT == 2);
    CHECK(RVM_MAGIC_NUMBER == 3627);
    CHECK(RVM_MODE_MODULE == 0);
    CHECK(RVM_MODE_EXPRESSION == 1);
    CHECK(RVM_MODE_INTERACTIVE == 2);
    CHECK(RVM_COMPILE_TOP_LEVEL_AWAIT == 1);
    CHECK(RVM_MARSHAL_ALLOW_CODE == 1);
    CHECK(RVM_EVENT_CALL == 1);
    CHECK(RVM_EVENT_RETURN == 2);
    CHECK(RVM_EVENT_LINE == 4);
    CHECK(RVM_EVENT_EXCEPTION == 8);
    CHECK(RVM_LIMIT_MEMORY_BYTES == 1);
    CHECK(RVM_LIMIT_CALL_MILLISECONDS == 2);
    CHECK(RVM_LIMIT_RECURSION_DEPTH == 3);
    CHECK(RVM_NUL_TERMINATED == SIZE_MAX && RVM_API_VERSION >= 1);
}

#define FIELD(type, field, offset, size) CHECK(offsetof(type, field) == offset && sizeof(((type *)0)->field) == size)

BARE_CASE(fields_keep_their_places) {
    CHECK(sizeof(rvm_status) == 4 && sizeof(rvm_value) == 16 && alignof(rvm_value) == 8 && sizeof(rvm_code_unit) == 2);
    FIELD(rvm_code_unit, bytes, 0, 2);
    FIELD(rvm_code_unit, cache, 0, 2);
    FIELD(rvm_value, kind, 0, 4);
    FIELD(rvm_value, reserved, 4, 4);
    FIELD(rvm_value, as.i, 8, 8);
    FIELD(rvm_value, as.f, 8, 8);
    FIELD(rvm_value, as.handle, 8, 8);
    FIELD(rvm_api, rvm_config_new, 8, 8);

    FIELD(rvm_import_result, struct_size, 0, 8);
    FIELD(rvm_import_result, content, 8, 16);
    FIELD(rvm_import_result, filename, 24, 16);
    FIELD(rvm_import_result, flags, 40, 4);
    FIELD(rvm_import_result, reserved, 44, 4);

    FIELD(rvm_buffer, struct_size, 0, 8);
    FIELD(rvm_buffer, data, 8, 8);
    FIELD(rvm_buffer, size, 16, 8);
    FIELD(rvm_buffer, flags, 24, 4);
    FIELD(rvm_buffer, dimensions, 28, 4);
    FIELD(rvm_buffer, format, 32, 8);
    FIELD(rvm_buffer, item_size, 40, 8);
    FIELD(rvm_buffer, shape, 48, 8);
    FIELD(rvm_buffer, strides, 56, 8);

    FIELD(rvm_eval_options, struct_size, 0, 8);
    FIELD(rvm_eval_options, filename, 8, 8);
    FIELD(rvm_eval_options, globals, 16, 8);
    FIELD(rvm_eval_options, locals, 24, 8);

    FIELD(rvm_class, struct_size, 0, 8);
    FIELD(rvm_class, name, 8, 8);
    FIELD(rvm_class, doc, 16, 8);
    FIELD(rvm_class, base, 24, 8);
    FIELD(rvm_class, to_base, 32, 8);
    FIELD(rvm_class, flags, 40, 4);
    FIELD(rvm_class, reserved, 44, 4);
    FIELD(rvm_class, identity, 48, 8);

    FIELD(rvm_compile_options, struct_size, 0, 8);
    FIELD(rvm_compile_options, filename, 8, 8);
    FIELD(rvm_compile_options, mode, 16, 4);
    FIELD(rvm_compile_options, flags, 20, 4);

    FIELD(rvm_frame, struct_size, 0, 8);
    FIELD(rvm_frame, function, 8, 8);
    FIELD(rvm_frame, filename, 16, 8);
    FIELD(rvm_frame, line, 24, 4);
    FIELD(rvm_frame, first_line, 28, 4);
    FIELD(rvm_frame, qualified_name, 32, 8);
    FIELD(rvm_frame, column, 40, 4);
    FIELD(rvm_frame, end_line, 44, 4);
    FIELD(rvm_frame, end_column, 48, 4);
    FIELD(rvm_frame, offset, 52, 4);

    FIELD(rvm_error, struct_size, 0, 8);
    FIELD(rvm_error, type_name, 8, 8);
    FIELD(rvm_error, message, 16, 8);
    FIELD(rvm_error, filename, 24, 8);
    FIELD(rvm_error, line, 32, 4);
    FIELD(rvm_error, exit_code, 36, 4);
    FIELD(rvm_error, frame_count, 40, 8);
}

// A struct as a later header would have it. What the library does not know, it must leave alone.
#define LATER(type, name) \
    struct {              \
        type known;       \
        uint64_t later;   \
    } name = {.known.struct_size = sizeof name}

#define IS_INTACT(name) (name.known.struct_size == sizeof name && name.later == 0)

CASE(results_stay_within_the_known_fields) {
    LATER(rvm_error, error);
    LATER(rvm_frame, frame);
    LATER(rvm_buffer, buffer);
    rvm_value bytes = eval(vm, "b'abc'"), pin;
    CHECK(rvm_buffer_get(vm, &bytes, 0, &buffer.known, &pin) == RVM_OK && *buffer.known.strides == 1);
    CHECK(run(vm, "1 / 0") == RVM_EXCEPTION);
    CHECK(rvm_error_info(vm, &error.known) == RVM_OK && error.known.frame_count == 1);
    CHECK(rvm_error_frame(vm, 0, &frame.known) == RVM_OK && frame.known.offset > 0);
    CHECK(IS_INTACT(error) && IS_INTACT(frame) && IS_INTACT(buffer));
}

CASE(later_fields_are_accepted_only_as_zeroes) {
    LATER(rvm_compile_options, options);
    LATER(rvm_buffer, buffer);
    LATER(rvm_class, class);
    class.known.name = "Later";
    options.later = buffer.later = class.later = 1;
    CHECK_FAILS(vm, rvm_compile(vm, "", 0, &options.known, NULL), RVM_MISUSE, "does not have");
    CHECK_FAILS(vm, rvm_buffer_new(vm, &buffer.known, NULL, NULL, NULL), RVM_MISUSE, "does not have");
    CHECK_FAILS(vm, rvm_class_new(vm, &class.known, NULL), RVM_MISUSE, "does not have");
    options.later = buffer.later = class.later = 0;
    CHECK_OK(vm, rvm_compile(vm, "", 0, &options.known, NULL));
    CHECK_OK(vm, rvm_buffer_new(vm, &buffer.known, NULL, NULL, NULL));
    CHECK_OK(vm, rvm_class_new(vm, &class.known, NULL));
}
