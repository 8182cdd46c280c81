// Scenarios that between them call each function of rvm.h that can allocate.

#include <string.h>

#include "sweep.h"

#define CALLBACK(name) \
    static rvm_status name(rvm_vm *vm, void *data, const rvm_value *args, size_t count, rvm_value *out)
#define IGNORE(...) (void)sizeof((const void *[]){__VA_ARGS__})

static rvm_status eval(rvm_vm *vm, const char *source, rvm_value *out) {
    return rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, out);
}

static rvm_status expect_text(rvm_vm *vm, const rvm_value *value, const char *expected) {
    const char *text;
    TRY(rvm_to_utf8(vm, value, &text, NULL));
    EXPECT(strcmp(text, expected) == 0);
    return RVM_OK;
}

static rvm_status expect_repr(rvm_vm *vm, const rvm_value *value, const char *expected) {
    rvm_value *text = fresh();
    TRY(rvm_repr(vm, value, text));
    return expect_text(vm, text, expected);
}

static const rvm_class BOX = {.struct_size = sizeof BOX, .name = "host.Box", .doc = "A box.", .flags = RVM_CLASS_DICT};
static int content = 1000;

CALLBACK(box_init) {
    IGNORE(data, &count, out);
    return rvm_object_init(vm, args, &BOX, &content, owed());
}

CALLBACK(box_content) {
    IGNORE(&count);
    TRY(rvm_object_data(vm, args, &BOX, &data));
    *out = rvm_int(*(int *)data);
    return RVM_OK;
}

CALLBACK(gather) {
    IGNORE(data);
    return rvm_tuple_new(vm, args, count, out);
}

CALLBACK(refuse) {
    IGNORE(data, args, &count, out);
    return rvm_raise(vm, "LookupError", "refused");
}

static rvm_status take_sample(rvm_vm *vm, void *frames, uint64_t thread, size_t depth, const rvm_frame *frame) {
    IGNORE(vm, &thread, &depth, frame);
    ++*(size_t *)frames;
    return RVM_OK;
}

static void do_nothing(void *data) { IGNORE(data); }

CALLBACK(inspect) {
    IGNORE(data, args, out);
    rvm_frame frame = {.struct_size = sizeof frame};
    size_t sampled = 0;
    uint64_t thread;
    rvm_value *number = fresh(), other = rvm_int(2000);
    TRY(rvm_frame_count(vm, &count));
    TRY(rvm_frame_info(vm, 0, &frame));
    EXPECT(strcmp(frame.function, "watched") == 0);
    TRY(rvm_frame_locals(vm, 0, fresh()));
    TRY(rvm_frame_get_local(vm, 0, "number", number));
    EXPECT(number->as.i == 1001);
    TRY(rvm_frame_set_local(vm, 0, "number", &other));
    TRY(rvm_frame_globals(vm, 0, fresh()));
    TRY(rvm_frame_code(vm, 0, fresh()));
    TRY(rvm_thread_id(vm, &thread));
    TRY(rvm_sample(vm, thread, take_sample, &sampled));
    EXPECT(sampled == count);
    TRY(rvm_without_lock(vm, do_nothing, NULL));
    return rvm_poll(vm);
}

rvm_status define_everything(rvm_vm *vm, const char *unused) {
    IGNORE(unused);
    rvm_value *module = fresh(), *box = fresh();
    TRY(rvm_module_new(vm, "host", module));
    TRY(rvm_class_new(vm, &BOX, box));
    TRY(rvm_define(vm, box, RVM_DEFINE_METHOD, "__init__(self)", box_init, NULL, owed()));
    TRY(rvm_define(vm, box, RVM_DEFINE_GETTER, "content(self)", box_content, NULL, owed()));
    TRY(rvm_define(vm, module, RVM_DEFINE_FUNCTION, "refuse()", refuse, NULL, owed()));
    TRY(rvm_define(vm, module, RVM_DEFINE_FUNCTION, "inspect()", inspect, NULL, owed()));
    TRY(rvm_set_attr(vm, module, "Box", box));
    return rvm_set_global(vm, "host", module);
}

void Py_DecRef(rvm_pyobject *);

CALLBACK(pass_through_pointer) {
    IGNORE(data, &count);
    rvm_pyobject *object;
    TRY(rvm_to_pyobject(vm, args, &object));
    rvm_status status = rvm_from_pyobject(vm, object, out);
    Py_DecRef(object);
    return status;
}

rvm_status use_values(rvm_vm *vm, const char *unused) {
    IGNORE(unused);
    rvm_value *text = fresh(), *bytes = fresh(), *large = fresh(), *same = fresh(), *class = fresh(), *shown = fresh();
    rvm_value small = rvm_int(1000), real = rvm_float(0.5);
    unsigned char digits[16];
    const void *data;
    const char *name;
    int32_t truth;
    int64_t number;
    uint64_t natural;
    uint32_t traits;
    double half;
    TRY(rvm_str_new(vm, "d\xc3\xa9j\xc3\xa0", RVM_NUL_TERMINATED, text));
    TRY(expect_text(vm, text, "d\xc3\xa9j\xc3\xa0"));
    TRY(rvm_retain(vm, text, fresh()));
    TRY(rvm_bytes_new(vm, "abc", 3, bytes));
    TRY(rvm_to_bytes(vm, bytes, &data, NULL));
    TRY(rvm_uint_new(vm, UINT64_MAX, large));
    TRY(rvm_to_uint(vm, large, &natural));
    TRY(rvm_int_to_bytes(vm, large, 0, digits, sizeof digits));
    TRY(rvm_int_from_bytes(vm, digits, sizeof digits, 0, same));
    TRY(rvm_compare(vm, large, RVM_COMPARE_EQUAL, same, &truth));
    EXPECT(truth && natural == UINT64_MAX);
    TRY(rvm_int_parse(vm, "123456789012345678901234567890", RVM_NUL_TERMINATED, 10, fresh()));
    TRY(rvm_to_bool(vm, &real, &truth));
    TRY(rvm_to_int(vm, &small, &number));
    TRY(rvm_to_float(vm, &real, &half));
    TRY(rvm_hash(vm, &small, &number));
    TRY(rvm_traits(vm, &small, &traits));
    TRY(rvm_type_of(vm, &real, class));
    TRY(rvm_type_name(vm, &real, &name));
    TRY(rvm_is_instance(vm, &real, class, &truth));
    EXPECT(truth && half == 0.5 && number == 1000 && strcmp(name, "float") == 0);
    rvm_value *function = fresh();
    TRY(rvm_function_new(vm, "same(value)", pass_through_pointer, NULL, NULL, function));
    TRY(rvm_call(vm, function, &real, 1, fresh()));
    TRY(rvm_str(vm, &real, shown));
    return expect_text(vm, shown, "0.5");
}

rvm_status use_containers(rvm_vm *vm, const char *unused) {
    IGNORE(unused);
    rvm_value items[] = {rvm_int(1000), rvm_float(2.5), rvm_int(3000)};
    rvm_value *list = fresh(), *dict = fresh(), *set = fresh(), *iterator = fresh(), *item = fresh(), *array = fresh();
    rvm_buffer buffer = {.struct_size = sizeof buffer};
    size_t length, position = 0;
    int32_t found;
    TRY(rvm_list_new(vm, items, 2, list));
    TRY(rvm_list_append(vm, list, &items[2]));
    TRY(rvm_tuple_new(vm, items, 3, fresh()));
    TRY(rvm_set_new(vm, items, 3, set));
    TRY(rvm_contains(vm, set, &items[1], &found));
    TRY(rvm_dict_new(vm, items, items, 2, dict));
    TRY(rvm_set_item(vm, dict, &items[2], list));
    TRY(rvm_del_item(vm, dict, &items[0]));
    TRY(rvm_get_item(vm, dict, &items[2], fresh()));
    TRY(rvm_dict_next(vm, dict, &position, fresh(), fresh(), &found));
    TRY(rvm_length(vm, dict, &length));
    TRY(rvm_iter(vm, list, iterator));
    TRY(rvm_next(vm, iterator, item, &found));
    EXPECT(length == 2 && found && item->as.i == 1000);
    TRY(eval(vm, "bytearray(40)", array));
    TRY(rvm_buffer_get(vm, array, RVM_BUFFER_WRITABLE, &buffer, fresh()));
    EXPECT(buffer.size == 40);
    return expect_repr(vm, dict, "{2.5: 2.5, 3000: [1000, 2.5, 3000]}");
}

rvm_status use_host_objects(rvm_vm *vm, const char *unused) {
    IGNORE(unused);
    rvm_value *box = fresh(), *function = fresh(), *view = fresh(), *result = fresh(), *number = fresh();
    rvm_value arguments[] = {rvm_int(1000), rvm_float(2.5)};
    rvm_buffer buffer = {.struct_size = sizeof buffer, .data = &content, .size = sizeof content};
    int32_t has;
    TRY(rvm_object_new(vm, &BOX, &content, owed(), box));
    TRY(rvm_object_hold(vm, box, box, NULL));
    TRY(rvm_set_attr(vm, box, "label", arguments));
    TRY(rvm_has_attr(vm, box, "label", &has));
    TRY(rvm_del_attr(vm, box, "label"));
    TRY(rvm_get_attr(vm, box, "content", number));
    EXPECT(has && number->as.i == content);
    TRY(rvm_function_new(vm, "gather(a, b=[7], *, c, **more)", gather, NULL, owed(), function));
    TRY(rvm_call_keywords(vm, function, arguments, 2, (const char *[]){"c"}, 1, result));
    TRY(expect_repr(vm, result, "(1000, [7], 2.5, {})"));
    TRY(rvm_call_method(vm, result, "count", arguments, 1, fresh()));
    TRY(rvm_buffer_new(vm, &buffer, NULL, owed(), view));
    TRY(rvm_revoke(vm, view));
    TRY(eval(vm, "class Own(host.Box): pass\nassert Own().content == 1000", NULL));
    return rvm_collect(vm);
}

rvm_status use_code(rvm_vm *vm, const char *unused) {
    IGNORE(unused);
    rvm_value *code = fresh(), *marshalled = fresh(), *loaded = fresh(), *pyc = fresh(), *again = fresh();
    rvm_value *twice = fresh(), *result = fresh(), half = rvm_float(1.25);
    rvm_compile_options options = {.struct_size = sizeof options, .mode = RVM_MODE_EXPRESSION};
    const rvm_code_unit *units;
    const void *data;
    size_t size;
    TRY(rvm_compile(vm, "lambda x: [x * 2, 'x', b'y', (1.5, 10**30)]", RVM_NUL_TERMINATED, &options, code));
    TRY(rvm_code_units(vm, code, RVM_MAGIC_NUMBER, &units, &size));
    TRY(rvm_marshal_dumps(vm, code, RVM_MARSHAL_ALLOW_CODE, marshalled));
    TRY(rvm_to_bytes(vm, marshalled, &data, &size));
    TRY(rvm_marshal_loads(vm, data, size, RVM_MARSHAL_ALLOW_CODE, loaded));
    TRY(rvm_pyc_dumps(vm, loaded, pyc));
    TRY(rvm_to_bytes(vm, pyc, &data, &size));
    TRY(rvm_pyc_loads(vm, data, size, again));
    TRY(rvm_run_code(vm, again, NULL, twice));
    TRY(rvm_call(vm, twice, &half, 1, result));
    TRY(rvm_import(vm, "host", fresh()));
    TRY(rvm_get_global(vm, "len", fresh()));
    return expect_repr(vm, result, "[2.5, 'x', b'y', (1.5, 1000000000000000000000000000000)]");
}

static rvm_status on_event(rvm_vm *vm, void *data, uint32_t event, const rvm_value *value) {
    IGNORE(data, &event, value);
    rvm_frame frame = {.struct_size = sizeof frame};
    return rvm_frame_info(vm, 0, &frame);
}

rvm_status use_frames(rvm_vm *vm, const char *unused) {
    IGNORE(unused);
    rvm_value *result = fresh();
    uint32_t events = RVM_EVENT_CALL | RVM_EVENT_RETURN | RVM_EVENT_LINE | RVM_EVENT_EXCEPTION;
    TRY(rvm_set_hook(vm, events, on_event, NULL, owed()));
    TRY(eval(vm, "def watched(start):\n number = start + 1\n host.inspect()\n return number\nwatched(1000)", result));
    EXPECT(result->as.i == 2000);
    return rvm_set_hook(vm, 0, NULL, NULL, NULL);
}

rvm_status use_errors(rvm_vm *vm, const char *unused) {
    IGNORE(unused);
    rvm_error error = {.struct_size = sizeof error};
    rvm_frame frame = {.struct_size = sizeof frame};
    rvm_value *exception = fresh();
    rvm_status status = eval(vm, "def inner(): host.refuse()\ninner()", NULL);
    if (status != RVM_EXCEPTION) return status;
    TRY(rvm_error_info(vm, &error));
    if (strcmp(error.type_name, "LookupError") != 0) return status;
    if (error.frame_count > 0) TRY(rvm_error_frame(vm, 0, &frame));
    EXPECT(strstr(rvm_error_text(vm), "LookupError"));
    TRY(rvm_error_take(vm, exception));
    status = rvm_raise_value(vm, exception);
    if (status != RVM_EXCEPTION) return status;
    status = eval(vm, "def broken(:", NULL);
    return status == RVM_EXCEPTION ? RVM_OK : status;
}

rvm_status use_coroutines(rvm_vm *vm, const char *unused) {
    IGNORE(unused);
    rvm_value *futures[] = {fresh(), fresh()}, *function = fresh(), *coroutine = fresh(), *class = fresh();
    rvm_value *result = fresh(), answer = rvm_int(1000);
    int32_t finished;
    void *data;
    TRY(rvm_future_new(vm, &content, owed(), futures[0]));
    TRY(rvm_future_new(vm, NULL, owed(), futures[1]));
    TRY(rvm_future_data(vm, futures[0], &data));
    TRY(rvm_get_global(vm, "KeyError", class));
    TRY(eval(vm, "async def wait(a, b):\n try: await b\n except KeyError: pass\n"
                 " try: await b\n except KeyError: return await a + 1\nwait", function));
    TRY(rvm_call(vm, function, (rvm_value[]){*futures[0], *futures[1]}, 2, coroutine));
    TRY(rvm_coroutine_step(vm, coroutine, NULL, fresh(), &finished));
    TRY(rvm_coroutine_throw(vm, coroutine, class, fresh(), &finished));
    TRY(rvm_future_reject(vm, futures[1], class));
    TRY(rvm_future_resolve(vm, futures[0], &answer));
    TRY(rvm_coroutine_step(vm, coroutine, NULL, result, &finished));
    EXPECT(finished && result->as.i == 1001);
    return RVM_OK;
}

static rvm_status swallow(rvm_vm *vm, void *data, uint32_t stream, const char *text, size_t size) {
    IGNORE(vm, data, &stream, text, &size);
    return RVM_OK;
}

static rvm_status read_line(rvm_vm *vm, void *data, char *buffer, size_t capacity, size_t *size) {
    IGNORE(vm, data);
    EXPECT(capacity >= 3);
    memcpy(buffer, "hi\n", *size = 3);
    return RVM_OK;
}

static rvm_status find_module(rvm_vm *vm, void *data, const char *name, rvm_import_result *result) {
    IGNORE(data);
    return strcmp(name, "provided") ? RVM_OK : rvm_str_new(vm, "answer = 42", RVM_NUL_TERMINATED, &result->content);
}

void provide_services(rvm_config *config) {
    EXPECT(rvm_config_set_output(config, swallow, NULL, owed()) == RVM_OK);
    EXPECT(rvm_config_set_input(config, read_line, NULL, owed()) == RVM_OK);
    EXPECT(rvm_config_set_importer(config, find_module, NULL, owed()) == RVM_OK);
}

rvm_status use_services(rvm_vm *vm, const char *unused) {
    IGNORE(unused);
    rvm_remote *remote;
    rvm_vm *pinned;
    static char stack[1 << 17];
    uint64_t used;
    TRY(rvm_remote_new(vm, &remote));
    EXPECT(rvm_remote_pin(remote, &pinned) == RVM_OK && pinned == vm && rvm_remote_unpin(remote) == RVM_OK);
    EXPECT(rvm_remote_interrupt(remote) == RVM_OK);
    rvm_remote_free(remote);
    EXPECT(rvm_stack_declare(stack, sizeof stack) == RVM_OK && rvm_stack_forget(stack) == RVM_OK);
    TRY(rvm_lock(vm));
    EXPECT(rvm_unlock(vm) == RVM_OK);
    TRY(rvm_memory_used(vm, &used));
    return eval(vm, "import atexit, keyword, math, provided\natexit.register(print, 'end')\n"
                    "print(input('?'), 'x'.encode('utf-16'))\nassert provided.answer == 42", NULL);
}

rvm_status import_module(rvm_vm *vm, const char *name) { return rvm_import(vm, name, fresh()); }
