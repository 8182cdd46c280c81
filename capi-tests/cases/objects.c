// What any value can be asked, and containers.

#include "../suite.h"

CASE(traits_tell_values_apart) {
    const struct {
        const char *source;
        uint32_t traits;
    } samples[] = {
        {"None", 0},
        {"True", RVM_IS_INT},
        {"2**100", RVM_IS_INT},
        {"type('Sub', (float,), {})()", RVM_IS_FLOAT},
        {"''", RVM_IS_STR | RVM_IS_ITERABLE},
        {"b''", RVM_IS_BYTES | RVM_IS_ITERABLE | RVM_IS_BUFFER},
        {"[]", RVM_IS_LIST | RVM_IS_ITERABLE},
        {"()", RVM_IS_TUPLE | RVM_IS_ITERABLE},
        {"{}", RVM_IS_DICT | RVM_IS_ITERABLE},
        {"frozenset()", RVM_IS_SET | RVM_IS_ITERABLE},
        {"__builtins__", RVM_IS_MODULE},
        {"KeyError", RVM_IS_CLASS | RVM_IS_CALLABLE},
        {"KeyError()", RVM_IS_EXCEPTION},
        {"(lambda: 0).__code__", RVM_IS_CODE},
        {"async def f(): pass\nc = f(); c.close(); c", RVM_IS_COROUTINE},
    };
    for (size_t at = 0; at < COUNT(samples); at++) {
        rvm_value value = eval(vm, samples[at].source);
        uint32_t traits, known = 2 * RVM_IS_FUTURE - 1;
        CHECK_OK(vm, rvm_traits(vm, &value, &traits));
        check((traits & known) == samples[at].traits, "other traits of", samples[at].source, __FILE__, __LINE__);
    }
}

CASE(values_have_classes) {
    rvm_value truth = rvm_bool(1), class, integer = eval(vm, "(str, int)"), text = eval(vm, "str");
    const char *name;
    int32_t is;
    CHECK(rvm_type_of(vm, &truth, &class) == RVM_OK && has_repr(vm, class, "<class 'bool'>"));
    CHECK(rvm_type_name(vm, &truth, &name) == RVM_OK && !strcmp(name, "bool"));
    CHECK(rvm_is_instance(vm, &truth, &integer, &is) == RVM_OK && is == 1);
    CHECK(rvm_is_instance(vm, &truth, &text, &is) == RVM_OK && is == 0);
    CHECK_FAILS(vm, rvm_is_instance(vm, &truth, &truth, &is), RVM_EXCEPTION, "TypeError");
}

CASE(values_have_two_texts_and_a_hash) {
    rvm_value word = new_text(vm, "word"), text, pair = eval(vm, "(1, 2)"), list = eval(vm, "[]");
    int64_t hash;
    CHECK(rvm_repr(vm, &word, &text) == RVM_OK && is_text(vm, text, "'word'"));
    CHECK(rvm_str(vm, &word, &text) == RVM_OK && is_text(vm, text, "word"));
    CHECK(rvm_hash(vm, &pair, &hash) == RVM_OK && is_int(eval(vm, "hash((1, 2))"), hash));
    CHECK_FAILS(vm, rvm_hash(vm, &list, &hash), RVM_EXCEPTION, "unhashable");
}

CASE(comparisons_are_pythons) {
    rvm_value one = rvm_int(1), numbers[] = {rvm_float(0.5), rvm_float(1), rvm_int(2)};
    const char *const expected[] = {
        [RVM_COMPARE_LESS] = "001",      [RVM_COMPARE_LESS_OR_EQUAL] = "011", [RVM_COMPARE_EQUAL] = "010",
        [RVM_COMPARE_NOT_EQUAL] = "101", [RVM_COMPARE_GREATER] = "100",       [RVM_COMPARE_GREATER_OR_EQUAL] = "110",
    };
    int32_t holds;
    for (uint32_t relation = 0; relation < COUNT(expected); relation++) {
        for (int at = 0; at < 3; at++) {
            CHECK(rvm_compare(vm, &one, relation, &numbers[at], &holds) == RVM_OK);
            CHECK(holds == expected[relation][at] - '0');
        }
    }
    rvm_value list = eval(vm, "a = []; a"), same = eval(vm, "a"), other = eval(vm, "[]");
    CHECK(rvm_compare(vm, &list, RVM_COMPARE_IDENTICAL, &same, &holds) == RVM_OK && holds);
    CHECK(rvm_compare(vm, &list, RVM_COMPARE_IDENTICAL, &other, &holds) == RVM_OK && !holds);
    CHECK_FAILS(vm, rvm_compare(vm, &list, RVM_COMPARE_LESS, &one, &holds), RVM_EXCEPTION, "'<' not supported");
    CHECK_FAILS(vm, rvm_compare(vm, &one, 7, &one, &holds), RVM_MISUSE, "no relation number 7");
}

CASE(attributes_come_and_go) {
    rvm_value object = eval(vm, "type('Bag', (), {'broken': property(lambda self: 1 / 0)})()"), value = rvm_int(5);
    int32_t has;
    CHECK_OK(vm, rvm_set_attr(vm, &object, "caf\xc3\xa9", &value));
    CHECK(rvm_has_attr(vm, &object, "caf\xc3\xa9", &has) == RVM_OK && has);
    CHECK(rvm_get_attr(vm, &object, "caf\xc3\xa9", &value) == RVM_OK && is_int(value, 5));
    CHECK_OK(vm, rvm_del_attr(vm, &object, "caf\xc3\xa9"));
    CHECK(rvm_has_attr(vm, &object, "caf\xc3\xa9", &has) == RVM_OK && !has);
    CHECK_FAILS(vm, rvm_get_attr(vm, &object, "gone", &value), RVM_EXCEPTION, "no attribute 'gone'");
    CHECK_FAILS(vm, rvm_del_attr(vm, &object, "gone"), RVM_EXCEPTION, "AttributeError");
    CHECK_FAILS(vm, rvm_has_attr(vm, &object, "broken", &has), RVM_EXCEPTION, "ZeroDivisionError");
}

CASE(containers_are_made_of_arrays) {
    rvm_value items[] = {rvm_int(1), new_text(vm, "two"), rvm_int(1)}, made;
    CHECK(rvm_list_new(vm, items, 3, &made) == RVM_OK && rvm_list_append(vm, &made, &made) == RVM_OK);
    CHECK(has_repr(vm, made, "[1, 'two', 1, [...]]"));
    CHECK(rvm_tuple_new(vm, items, 2, &made) == RVM_OK && has_repr(vm, made, "(1, 'two')"));
    CHECK_FAILS(vm, rvm_list_append(vm, &made, items), RVM_EXCEPTION, "must be list, not tuple");
    CHECK(rvm_dict_new(vm, items, items + 1, 2, &made) == RVM_OK && has_repr(vm, made, "{1: 'two', 'two': 1}"));
    CHECK(rvm_set_new(vm, items, 1, &made) == RVM_OK && has_repr(vm, made, "{1}"));
    CHECK_FAILS(vm, rvm_dict_new(vm, &made, items, 1, NULL), RVM_EXCEPTION, "unhashable");
    CHECK(rvm_list_new(vm, NULL, 0, &made) == RVM_OK && has_repr(vm, made, "[]"));
    CHECK(rvm_tuple_new(vm, NULL, 0, &made) == RVM_OK && has_repr(vm, made, "()"));
    CHECK(rvm_dict_new(vm, NULL, NULL, 0, &made) == RVM_OK && has_repr(vm, made, "{}"));
    CHECK_FAILS(vm, rvm_list_new(vm, items, SIZE_MAX, &made), RVM_MISUSE, "too large");
}

CASE(items_come_and_go) {
    rvm_value list = eval(vm, "[10, 20, 30]"), last = rvm_int(-1), value;
    size_t length;
    int32_t has;
    CHECK(rvm_get_item(vm, &list, &last, &value) == RVM_OK && is_int(value, 30));
    CHECK(rvm_contains(vm, &list, &value, &has) == RVM_OK && has);
    CHECK_OK(vm, rvm_del_item(vm, &list, &last));
    CHECK(rvm_contains(vm, &list, &value, &has) == RVM_OK && !has);
    CHECK(rvm_set_item(vm, &list, &last, &value) == RVM_OK && has_repr(vm, list, "[10, 30]"));
    CHECK(rvm_length(vm, &list, &length) == RVM_OK && length == 2);
    CHECK_FAILS(vm, rvm_get_item(vm, &list, &value, NULL), RVM_EXCEPTION, "IndexError");
    CHECK_FAILS(vm, rvm_length(vm, &last, &length), RVM_EXCEPTION, "has no len()");
}

CASE(iteration_ends_without_an_error) {
    rvm_value list = eval(vm, "[1, None]"), iterator, item;
    int32_t found;
    CHECK_OK(vm, rvm_iter(vm, &list, &iterator));
    CHECK(rvm_next(vm, &iterator, &item, &found) == RVM_OK && found && is_int(item, 1));
    CHECK(rvm_next(vm, &iterator, &item, &found) == RVM_OK && found && item.kind == RVM_NONE);
    CHECK(rvm_next(vm, &iterator, &item, &found) == RVM_OK && !found);
    CHECK_FAILS(vm, rvm_next(vm, &list, &item, &found), RVM_EXCEPTION, "not an iterator");
    CHECK_FAILS(vm, rvm_iter(vm, &item, &iterator), RVM_EXCEPTION, "not iterable");
    iterator = eval(vm, "(1 / n for n in [0])");
    CHECK_FAILS(vm, rvm_next(vm, &iterator, &item, &found), RVM_EXCEPTION, "ZeroDivisionError");
}

CASE(a_dict_is_walked_in_order) {
    rvm_value dict = eval(vm, "d = dict(a=[1], b=2, c=3); del d['b']; d"), key, value;
    size_t position = 0;
    int32_t found;
    CHECK(rvm_dict_next(vm, &dict, &position, &key, &value, &found) == RVM_OK && found);
    CHECK(is_text(vm, key, "a") && has_repr(vm, value, "[1]"));
    CHECK(rvm_dict_next(vm, &dict, &position, NULL, &value, &found) == RVM_OK && found && is_int(value, 3));
    CHECK(rvm_dict_next(vm, &dict, &position, &key, &value, &found) == RVM_OK && !found);
    position = SIZE_MAX;
    CHECK(rvm_dict_next(vm, &dict, &position, &key, &value, &found) == RVM_OK && !found);
    CHECK_FAILS(vm, rvm_dict_next(vm, &dict, NULL, &key, &value, &found), RVM_MISUSE, "position is NULL");
    CHECK_FAILS(vm, rvm_dict_next(vm, &key, &position, NULL, NULL, NULL), RVM_EXCEPTION, "must be dict");
}
