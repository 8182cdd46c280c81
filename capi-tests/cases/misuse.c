// Each kind of bad argument, given to every function that can be given it.

#include "../suite.h"

CALLBACK(nothing) { return RVM_OK; }

static const rvm_class class = {.struct_size = sizeof class, .name = "Thing"};

#define REFUSED(call) CHECK_FAILS(vm, call, RVM_MISUSE, complaint)

// Puts `bad` in each place that needs a value. Those where NULL has a meaning come last.
static void give_value(rvm_vm *vm, const rvm_value *bad, const char *complaint) {
    rvm_value list, dict, object, future, generator, error, code, pin;
    const rvm_value *good = &list;
    rvm_buffer buffer = {.struct_size = sizeof buffer};
    rvm_pyobject *pointer;
    size_t position = 0;
    if (vm) {
        list = eval(vm, "[]"), dict = eval(vm, "{}"), generator = eval(vm, "(n for n in ())");
        error = eval(vm, "KeyError"), code = eval(vm, "(lambda: 0).__code__");
        CHECK(rvm_object_new(vm, &class, NULL, NULL, &object) == RVM_OK);
        CHECK(rvm_future_new(vm, NULL, NULL, &future) == RVM_OK);
    }
    REFUSED(rvm_retain(vm, bad, NULL));
    REFUSED(rvm_to_utf8(vm, bad, NULL, NULL));
    REFUSED(rvm_to_bytes(vm, bad, NULL, NULL));
    REFUSED(rvm_to_bool(vm, bad, NULL));
    REFUSED(rvm_to_int(vm, bad, NULL));
    REFUSED(rvm_to_uint(vm, bad, NULL));
    REFUSED(rvm_to_float(vm, bad, NULL));
    REFUSED(rvm_int_to_bytes(vm, bad, 0, NULL, 0));
    REFUSED(rvm_to_pyobject(vm, bad, &pointer));
    REFUSED(rvm_traits(vm, bad, NULL));
    REFUSED(rvm_type_of(vm, bad, NULL));
    REFUSED(rvm_type_name(vm, bad, NULL));
    REFUSED(rvm_is_instance(vm, bad, good, NULL));
    REFUSED(rvm_is_instance(vm, good, bad, NULL));
    REFUSED(rvm_repr(vm, bad, NULL));
    REFUSED(rvm_str(vm, bad, NULL));
    REFUSED(rvm_compare(vm, bad, RVM_COMPARE_EQUAL, good, NULL));
    REFUSED(rvm_compare(vm, good, RVM_COMPARE_EQUAL, bad, NULL));
    REFUSED(rvm_hash(vm, bad, NULL));
    REFUSED(rvm_get_attr(vm, bad, "x", NULL));
    REFUSED(rvm_set_attr(vm, bad, "x", good));
    REFUSED(rvm_set_attr(vm, good, "x", bad));
    REFUSED(rvm_del_attr(vm, bad, "x"));
    REFUSED(rvm_has_attr(vm, bad, "x", NULL));
    REFUSED(rvm_list_new(vm, bad, 1, NULL));
    REFUSED(rvm_list_append(vm, bad, good));
    REFUSED(rvm_list_append(vm, &list, bad));
    REFUSED(rvm_tuple_new(vm, bad, 1, NULL));
    REFUSED(rvm_set_new(vm, bad, 1, NULL));
    REFUSED(rvm_dict_new(vm, bad, good, 1, NULL));
    REFUSED(rvm_dict_new(vm, good, bad, 1, NULL));
    REFUSED(rvm_dict_next(vm, bad, &position, NULL, NULL, NULL));
    REFUSED(rvm_length(vm, bad, NULL));
    REFUSED(rvm_get_item(vm, bad, good, NULL));
    REFUSED(rvm_get_item(vm, &dict, bad, NULL));
    REFUSED(rvm_set_item(vm, bad, good, good));
    REFUSED(rvm_set_item(vm, &dict, bad, good));
    REFUSED(rvm_set_item(vm, &dict, good, bad));
    REFUSED(rvm_del_item(vm, bad, good));
    REFUSED(rvm_del_item(vm, &dict, bad));
    REFUSED(rvm_contains(vm, bad, good, NULL));
    REFUSED(rvm_contains(vm, good, bad, NULL));
    REFUSED(rvm_iter(vm, bad, NULL));
    REFUSED(rvm_next(vm, bad, NULL, NULL));
    REFUSED(rvm_buffer_get(vm, bad, 0, &buffer, &pin));
    REFUSED(rvm_run_code(vm, bad, NULL, NULL));
    REFUSED(rvm_call(vm, bad, NULL, 0, NULL));
    REFUSED(rvm_call(vm, &error, bad, 1, NULL));
    REFUSED(rvm_call_keywords(vm, bad, NULL, 0, NULL, 0, NULL));
    REFUSED(rvm_call_keywords(vm, &error, bad, 1, NULL, 0, NULL));
    REFUSED(rvm_call_method(vm, bad, "x", NULL, 0, NULL));
    REFUSED(rvm_call_method(vm, &list, "append", bad, 1, NULL));
    REFUSED(rvm_set_global(vm, "x", bad));
    REFUSED(rvm_object_init(vm, bad, &class, NULL, NULL));
    REFUSED(rvm_object_data(vm, bad, &class, NULL));
    REFUSED(rvm_object_hold(vm, bad, good, NULL));
    REFUSED(rvm_object_hold(vm, &object, bad, NULL));
    REFUSED(rvm_revoke(vm, bad));
    REFUSED(rvm_raise_value(vm, bad));
    REFUSED(rvm_marshal_dumps(vm, bad, 0, NULL));
    REFUSED(rvm_pyc_dumps(vm, bad, NULL));
    REFUSED(rvm_code_units(vm, bad, RVM_MAGIC_NUMBER, NULL, NULL));
    REFUSED(rvm_coroutine_step(vm, bad, NULL, NULL, NULL));
    REFUSED(rvm_coroutine_throw(vm, bad, &error, NULL, NULL));
    REFUSED(rvm_coroutine_throw(vm, &generator, bad, NULL, NULL));
    REFUSED(rvm_future_data(vm, bad, NULL));
    REFUSED(rvm_future_resolve(vm, bad, good));
    REFUSED(rvm_future_resolve(vm, &future, bad));
    REFUSED(rvm_future_reject(vm, bad, &error));
    REFUSED(rvm_future_reject(vm, &future, bad));
    if (!bad) return;
    REFUSED(rvm_eval(vm, "", 0, &(rvm_eval_options){.struct_size = sizeof(rvm_eval_options), .globals = bad}, NULL));
    REFUSED(rvm_eval(vm, "", 0, &(rvm_eval_options){.struct_size = sizeof(rvm_eval_options), .locals = bad}, NULL));
    REFUSED(rvm_run_code(vm, &code, bad, NULL));
    REFUSED(rvm_define(vm, bad, RVM_DEFINE_FUNCTION, "f()", nothing, NULL, NULL));
    REFUSED(rvm_coroutine_step(vm, &generator, bad, NULL, NULL));
}

static void give_name(rvm_vm *vm, const char *bad, const char *complaint) {
    rvm_value good = rvm_none();
    REFUSED(rvm_get_attr(vm, &good, bad, NULL));
    REFUSED(rvm_set_attr(vm, &good, bad, &good));
    REFUSED(rvm_del_attr(vm, &good, bad));
    REFUSED(rvm_has_attr(vm, &good, bad, NULL));
    REFUSED(rvm_call_keywords(vm, &good, &good, 1, &bad, 1, NULL));
    REFUSED(rvm_call_method(vm, &good, bad, NULL, 0, NULL));
    REFUSED(rvm_function_new(vm, bad, nothing, NULL, NULL, NULL));
    REFUSED(rvm_import(vm, bad, NULL));
    REFUSED(rvm_module_new(vm, bad, NULL));
    REFUSED(rvm_define(vm, NULL, RVM_DEFINE_FUNCTION, bad, nothing, NULL, NULL));
    REFUSED(rvm_set_global(vm, bad, &good));
    REFUSED(rvm_get_global(vm, bad, NULL));
    REFUSED(rvm_class_new(vm, &(rvm_class){.struct_size = sizeof(rvm_class), .name = bad}, NULL));
    REFUSED(rvm_raise(vm, bad, "message"));
    REFUSED(rvm_frame_get_local(vm, 0, bad, NULL));
    REFUSED(rvm_frame_set_local(vm, 0, bad, &good));
}

CASE(a_null_value) {
    CHECK_OK(vm, rvm_class_new(vm, &class, NULL));
    give_value(vm, NULL, "is NULL");
}

CASE(a_stale_or_foreign_handle) {
    rvm_vm *other = start();
    rvm_value list = eval(vm, "[]"), stale = list, foreign = eval(other, "[]"), forged = {RVM_OBJECT, 0, {-1}};
    rvm_release(vm, &list);
    CHECK_OK(vm, rvm_class_new(vm, &class, NULL));
    give_value(vm, &stale, "has been released");
    give_value(vm, &foreign, "another instance");
    give_value(vm, &forged, "has been released");
    CHECK(rvm_free(other) == RVM_OK);
}

CASE(an_unknown_kind_or_a_reserved_field) {
    CHECK_OK(vm, rvm_class_new(vm, &class, NULL));
    give_value(vm, &(rvm_value){5, 0, {0}}, "unknown kind: 5");
    give_value(vm, &(rvm_value){RVM_INT, 1, {0}}, "reserved field");
}

CALLBACK(give_names) {
    give_name(vm, NULL, "is NULL");
    give_name(vm, "caf\xe9", "is not UTF-8");
    return RVM_OK;
}

CASE(a_name_that_is_null_or_not_utf8) {
    define(vm, "give_names", "give_names()", give_names, NULL);
    CHECK_OK(vm, run(vm, "give_names()"));
}

BARE_CASE(a_null_instance) {
    rvm_vm *vm = NULL;
    const char *complaint = "the instance is NULL";
    give_value(vm, &(rvm_value){RVM_NONE, 0, {0}}, complaint);
    give_name(vm, "name", complaint);
    REFUSED(rvm_collect(vm));
    REFUSED(rvm_str_new(vm, "", 0, NULL));
    REFUSED(rvm_bytes_new(vm, "", 0, NULL));
    REFUSED(rvm_uint_new(vm, 0, NULL));
    REFUSED(rvm_int_parse(vm, "0", 1, 0, NULL));
    REFUSED(rvm_int_from_bytes(vm, "", 0, 0, NULL));
    REFUSED(rvm_from_pyobject(vm, NULL, NULL));
    REFUSED(rvm_buffer_new(vm, NULL, NULL, NULL, NULL));
    REFUSED(rvm_object_new(vm, &class, NULL, NULL, NULL));
    REFUSED(rvm_error_take(vm, NULL));
    REFUSED(rvm_error_info(vm, NULL));
    REFUSED(rvm_error_frame(vm, 0, NULL));
    REFUSED(rvm_compile(vm, "", 0, NULL, NULL));
    REFUSED(rvm_marshal_loads(vm, "N", 1, 0, NULL));
    REFUSED(rvm_pyc_loads(vm, "", 0, NULL));
    REFUSED(rvm_frame_count(vm, NULL));
    REFUSED(rvm_frame_info(vm, 0, NULL));
    REFUSED(rvm_frame_locals(vm, 0, NULL));
    REFUSED(rvm_frame_globals(vm, 0, NULL));
    REFUSED(rvm_frame_code(vm, 0, NULL));
    REFUSED(rvm_set_hook(vm, 0, NULL, NULL, NULL));
    REFUSED(rvm_thread_id(vm, NULL));
    REFUSED(rvm_sample(vm, 0, NULL, NULL));
    REFUSED(rvm_future_new(vm, NULL, NULL, NULL));
}

CASE(an_unknown_flag) {
    const char *complaint = "unknown flags: 0x80000000";
    const uint32_t flag = 0x80000000;
    rvm_value one = rvm_int(1), pin;
    rvm_buffer buffer = {.struct_size = sizeof buffer, .flags = flag};
    REFUSED(rvm_int_from_bytes(vm, "", 0, flag, NULL));
    REFUSED(rvm_int_to_bytes(vm, &one, flag, NULL, 0));
    REFUSED(rvm_buffer_new(vm, &buffer, NULL, NULL, NULL));
    REFUSED(rvm_buffer_get(vm, &one, flag, &buffer, &pin));
    REFUSED(rvm_class_new(vm, &(rvm_class){.struct_size = sizeof(rvm_class), .name = "A", .flags = flag}, NULL));
    REFUSED(rvm_compile(vm, "", 0, &(rvm_compile_options){sizeof(rvm_compile_options), NULL, 0, flag}, NULL));
    REFUSED(rvm_marshal_dumps(vm, &one, flag, NULL));
    REFUSED(rvm_marshal_loads(vm, "N", 1, flag, NULL));
    REFUSED(rvm_set_hook(vm, flag, NULL, NULL, NULL));
}

CASE(a_short_struct) {
    const char *complaint = "struct_size";
    rvm_value bytes = eval(vm, "b''"), pin;
#define SHORT(type) (&(type){.struct_size = sizeof(type) - 1})
    REFUSED(rvm_eval(vm, "", 0, SHORT(rvm_eval_options), NULL));
    REFUSED(rvm_compile(vm, "", 0, SHORT(rvm_compile_options), NULL));
    REFUSED(rvm_buffer_new(vm, SHORT(rvm_buffer), NULL, NULL, NULL));
    REFUSED(rvm_buffer_get(vm, &bytes, 0, SHORT(rvm_buffer), &pin));
    REFUSED(rvm_class_new(vm, SHORT(rvm_class), NULL));
    REFUSED(rvm_error_info(vm, SHORT(rvm_error)));
    CHECK(run(vm, "1 / 0") == RVM_EXCEPTION);
    REFUSED(rvm_error_frame(vm, 0, SHORT(rvm_frame)));
}

CALLBACK(give_back) { return *out = *(rvm_value *)data, RVM_OK; }

CASE(a_callbacks_bad_result) {
    static rvm_value stale;
    rvm_value list = stale = eval(vm, "[]");
    rvm_release(vm, &list);
    define(vm, "f", "f()", give_back, &stale);
    CHECK_FAILS(vm, run(vm, "f()"), RVM_EXCEPTION, "function f() failed: its result has been released");
}
