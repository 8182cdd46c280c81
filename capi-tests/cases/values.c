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
