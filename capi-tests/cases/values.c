// Inline values, handles and text.

#include "../suite.h"

CASE(only_exact_small_values_are_inline) {
    CHECK(is_int(eval(vm, "-2**63"), INT64_MIN));
    CHECK(eval(vm, "2**63").kind == RVM_OBJECT);
    CHECK(eval(vm, "type('Sub', (int,), {})(1)").kind == RVM_OBJECT);
    rvm_value half = eval(vm, "1 / 2");
    CHECK(half.kind == RVM_FLOAT && half.as.f == 0.5);
    rvm_value show = eval(vm, "lambda *values: repr(values)"), text;
    rvm_value values[] = {rvm_none(), rvm_bool(7), rvm_int(INT64_MAX), rvm_float(-0.25)};
    CHECK_OK(vm, rvm_call(vm, &show, values, 4, &text));
    CHECK(is_text(vm, text, "(None, True, 9223372036854775807, -0.25)"));
}

CASE(text_goes_both_ways) {
    rvm_value text, number = rvm_int(1), surrogate = eval(vm, "'\\ud800'");
    const char *data;
    size_t size;
    CHECK_OK(vm, rvm_str_new(vm, "a\0\xe2\x82\xac", 5, &text));
    CHECK_OK(vm, rvm_to_utf8(vm, &text, &data, &size));
    CHECK(size == 5 && memcmp(data, "a\0\xe2\x82\xac", 6) == 0);
    CHECK_OK(vm, rvm_str_new(vm, NULL, 0, &text));
    CHECK(is_text(vm, text, ""));
    CHECK_FAILS(vm, rvm_str_new(vm, "\xc3(", RVM_NUL_TERMINATED, &text), RVM_EXCEPTION, "UnicodeDecodeError");
    CHECK_FAILS(vm, rvm_str_new(vm, "a", SIZE_MAX - 1, &text), RVM_MISUSE, "too large");
    CHECK_FAILS(vm, rvm_to_utf8(vm, &number, &data, &size), RVM_EXCEPTION, "TypeError");
    CHECK_FAILS(vm, rvm_to_utf8(vm, &surrogate, &data, &size), RVM_EXCEPTION, "UnicodeEncodeError");
}

CASE(the_last_release_frees_the_object) {
    CHECK_OK(vm, run(vm, "freed = []\nclass Watched:\n    def __del__(self): freed.append(1)"));
    rvm_value object = eval(vm, "Watched()"), copy;
    CHECK_OK(vm, rvm_retain(vm, &object, &copy));
    rvm_release(vm, &object);
    CHECK(object.kind == RVM_NONE && is_int(eval(vm, "len(freed)"), 0));
    rvm_release(vm, &copy);
    CHECK(is_int(eval(vm, "len(freed)"), 1));
    rvm_release(vm, NULL);
    rvm_release(NULL, &copy);
}

CASE(bad_values_are_misuse) {
    rvm_value list = eval(vm, "[]"), stale = list;
    rvm_release(vm, &list);
    rvm_value successor = eval(vm, "[]");
    CHECK_FAILS(vm, rvm_set_global(vm, "x", &stale), RVM_MISUSE, "released");
    rvm_release(vm, &stale);
    CHECK_OK(vm, rvm_set_global(vm, "x", &successor));

    rvm_vm *first = start(), *second = start();
    rvm_value own = eval(first, "[]"), foreign = eval(second, "[]");
    CHECK_FAILS(first, rvm_set_global(first, "x", &foreign), RVM_MISUSE, "another instance");
    own.reserved = 1;
    CHECK_FAILS(first, rvm_set_global(first, "x", &own), RVM_MISUSE, "reserved");
    rvm_value unknown = {99, 0, {0}};
    CHECK_FAILS(first, rvm_set_global(first, "x", &unknown), RVM_MISUSE, "unknown kind");
    CHECK(rvm_free(first) == RVM_OK && rvm_free(second) == RVM_OK);
}

CASE(bytes_go_both_ways) {
    rvm_value bytes, array = eval(vm, "bytearray(1)");
    const void *data;
    size_t size;
    CHECK_OK(vm, rvm_bytes_new(vm, "a\0\xff", 3, &bytes));
    CHECK(has_repr(vm, bytes, "b'a\\x00\\xff'"));
    CHECK_OK(vm, rvm_to_bytes(vm, &bytes, &data, &size));
    CHECK(size == 3 && memcmp(data, "a\0\xff", 4) == 0);
    CHECK(rvm_bytes_new(vm, NULL, 0, &bytes) == RVM_OK && has_repr(vm, bytes, "b''"));
    CHECK_FAILS(vm, rvm_bytes_new(vm, NULL, 1, &bytes), RVM_MISUSE, "data is NULL");
    CHECK_FAILS(vm, rvm_to_bytes(vm, &array, &data, &size), RVM_EXCEPTION, "must be bytes, not bytearray");
    CHECK(!data && !size);
}

CASE(numbers_convert_as_in_python) {
    rvm_value index = eval(vm, "type('Index', (), {'__index__': lambda self: -7})()"), half = rvm_float(0.5), big;
    int64_t number;
    uint64_t natural;
    double real;
    CHECK(rvm_to_int(vm, &index, &number) == RVM_OK && number == -7);
    CHECK(rvm_to_float(vm, &index, &real) == RVM_OK && real == -7);
    CHECK(rvm_to_float(vm, &half, &real) == RVM_OK && real == 0.5);
    CHECK_FAILS(vm, rvm_to_int(vm, &half, &number), RVM_EXCEPTION, "TypeError");
    CHECK(number == 0);
    CHECK_FAILS(vm, rvm_to_uint(vm, &index, &natural), RVM_EXCEPTION, "OverflowError");
    CHECK(rvm_uint_new(vm, INT64_MAX, &big) == RVM_OK && is_int(big, INT64_MAX));
    CHECK(rvm_uint_new(vm, UINT64_MAX, &big) == RVM_OK && has_repr(vm, big, "18446744073709551615"));
    CHECK(rvm_to_uint(vm, &big, &natural) == RVM_OK && natural == UINT64_MAX);
    CHECK_FAILS(vm, rvm_to_int(vm, &big, &number), RVM_EXCEPTION, "OverflowError");
    rvm_value digits = new_text(vm, "1.5");
    CHECK_FAILS(vm, rvm_to_float(vm, &digits, &real), RVM_EXCEPTION, "TypeError");
}

CASE(truth_is_pythons) {
    rvm_value empty = eval(vm, "[]"), full = eval(vm, "[0]");
    rvm_value unsure = eval(vm, "type('Unsure', (), {'__bool__': lambda self: 1 / 0})()");
    int32_t truth;
    CHECK(rvm_to_bool(vm, &empty, &truth) == RVM_OK && truth == 0);
    CHECK(rvm_to_bool(vm, &full, &truth) == RVM_OK && truth == 1);
    CHECK_FAILS(vm, rvm_to_bool(vm, &unsure, &truth), RVM_EXCEPTION, "ZeroDivisionError");
}

CASE(big_integers_go_by_text) {
    rvm_value big;
    CHECK_OK(vm, rvm_int_parse(vm, "-0x1_0000_0000_0000_0000", RVM_NUL_TERMINATED, 0, &big));
    CHECK(has_repr(vm, big, "-18446744073709551616"));
    CHECK(rvm_int_parse(vm, "zz!", 2, 36, &big) == RVM_OK && is_int(big, 1295));
    CHECK_FAILS(vm, rvm_int_parse(vm, "12\xff", 3, 10, &big), RVM_EXCEPTION, "invalid literal");
    CHECK_FAILS(vm, rvm_int_parse(vm, "1", 1, 37, &big), RVM_MISUSE, "not 37");
    CHECK_FAILS(vm, rvm_int_parse(vm, "1", 1, 1, &big), RVM_MISUSE, "not 1");
}

CASE(big_integers_go_by_bytes) {
    const unsigned char given[9] = {1, [8] = 0xff};
    unsigned char taken[9];
    rvm_value big, zero = rvm_int(0);
    CHECK_OK(vm, rvm_int_from_bytes(vm, given, 9, RVM_INT_BIG_ENDIAN, &big));
    CHECK(has_repr(vm, big, "18446744073709551871"));
    CHECK_FAILS(vm, rvm_int_to_bytes(vm, &big, 0, taken, 8), RVM_EXCEPTION, "OverflowError");
    CHECK(rvm_int_to_bytes(vm, &big, 0, taken, 9) == RVM_OK && taken[0] == 0xff && taken[8] == 1);
    CHECK_OK(vm, rvm_int_from_bytes(vm, given, 9, RVM_INT_SIGNED, &big));
    CHECK(has_repr(vm, big, "-18446744073709551615"));
    CHECK(rvm_int_to_bytes(vm, &big, RVM_INT_SIGNED, taken, 9) == RVM_OK && !memcmp(given, taken, 9));
    CHECK_FAILS(vm, rvm_int_to_bytes(vm, &big, 0, taken, 9), RVM_EXCEPTION, "negative");
    CHECK_OK(vm, rvm_int_to_bytes(vm, &zero, 0, NULL, 0));
    CHECK_FAILS(vm, rvm_int_to_bytes(vm, &zero, 0, NULL, 1), RVM_MISUSE, "data is NULL");
}

CASE(a_value_is_a_pyobject) {
    ptrdiff_t (*list_size)(rvm_pyobject *) = (ptrdiff_t(*)(rvm_pyobject *))library_find(library, "PyList_Size");
    void (*release)(rvm_pyobject *) = (void (*)(rvm_pyobject *))library_find(library, "Py_DecRef");
    rvm_value list = eval(vm, "items = [1, 2, 3]\nitems"), back;
    rvm_pyobject *object;
    CHECK_FAILS(vm, rvm_to_pyobject(vm, &list, NULL), RVM_MISUSE, "out is NULL");
    CHECK_OK(vm, rvm_to_pyobject(vm, &list, &object));
    CHECK_OK(vm, rvm_from_pyobject(vm, object, &back));
    CHECK_FAILS(vm, rvm_from_pyobject(vm, NULL, NULL), RVM_MISUSE, "object is NULL");
    CHECK_OK(vm, rvm_set_global(vm, "back", &back));
    CHECK_PYTHON(vm, "import sys\nback is items and sys.getrefcount(items) == 6");
    if (!list_size) skip("this build does not export CPython's functions");
    CHECK_OK(vm, rvm_lock(vm));
    CHECK(list_size(object) == 3);
    release(object);
    CHECK_OK(vm, rvm_unlock(vm));
    CHECK_PYTHON(vm, "sys.getrefcount(items) == 5");
}
