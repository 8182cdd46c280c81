// Marshal data from CPython, whole and damaged.

#include "../suite.h"
#include "squares.h"

CASE(code_runs_in_the_globals_given) {
    rvm_value code, value, globals = eval(vm, "limit = 4\n{'limit': 10}");
    CHECK_FAILS(vm, rvm_marshal_loads(vm, squares, sizeof squares, 0, &code), RVM_EXCEPTION, "code objects is disallowed");
    CHECK_OK(vm, rvm_marshal_loads(vm, squares, sizeof squares, RVM_MARSHAL_ALLOW_CODE, &code));
    CHECK(rvm_run_code(vm, &code, NULL, &value) == RVM_OK && is_int(value, 14));
    CHECK(rvm_run_code(vm, &code, &globals, &value) == RVM_OK && is_int(value, 285));
    CHECK_FAILS(vm, rvm_run_code(vm, &globals, NULL, NULL), RVM_EXCEPTION, "TypeError");
    CHECK_FAILS(vm, rvm_run_code(vm, NULL, NULL, NULL), RVM_MISUSE, "NULL");
}

CASE(bad_arguments_are_misuse) {
    CHECK_FAILS(vm, rvm_marshal_loads(vm, "N", 1, 2, NULL), RVM_MISUSE, "unknown flags");
    CHECK_FAILS(vm, rvm_marshal_loads(vm, NULL, 1, 0, NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(vm, rvm_marshal_loads(vm, "N", SIZE_MAX, 0, NULL), RVM_MISUSE, "too large");
}

CASE(truncated_data_is_an_exception) {
    for (size_t size = 0; size < sizeof squares; size++) {
        CHECK_FAILS(vm, rvm_marshal_loads(vm, squares, size, RVM_MARSHAL_ALLOW_CODE, NULL), RVM_EXCEPTION, "Error");
    }
    CHECK_FAILS(vm, rvm_marshal_loads(vm, "[\xff\xff\xff\x7f", 5, 0, NULL), RVM_EXCEPTION, "EOFError");
}

CASE(damaged_bytecode_is_refused_at_once) {
    enum { FIRST_OPCODE = 26, NO_OPCODE = 255 };
    unsigned char damaged[sizeof squares];
    memcpy(damaged, squares, sizeof squares);
    damaged[FIRST_OPCODE] = NO_OPCODE;
    CHECK_FAILS(vm, rvm_marshal_loads(vm, damaged, sizeof damaged, RVM_MARSHAL_ALLOW_CODE, NULL), RVM_EXCEPTION, "opcode");
    for (size_t at = 0; at < sizeof squares; at++) {
        for (int bit = 0; bit < 8; bit++) {
            memcpy(damaged, squares, sizeof squares);
            damaged[at] ^= 1 << bit;
            rvm_status status = rvm_marshal_loads(vm, damaged, sizeof damaged, RVM_MARSHAL_ALLOW_CODE, NULL);
            CHECK(status == RVM_OK || status == RVM_EXCEPTION);
        }
    }
}
