// A host as it was built for version 1 of the ABI, from the copy of the header beside it. It links to the library in
// the ordinary way, uses each struct and each kind of callback, and must run with every later build.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rvm.h"

static rvm_vm *instance;

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == RVM_OK)

static void check(int holds, const char *claim, int line) {
    if (holds) return;
    fprintf(stderr, "host.c:%d: expected %s\n%s\n", line, claim, rvm_error_text(instance));
    exit(1);
}

static const rvm_class gauge = {.struct_size = sizeof gauge, .name = "Gauge", .flags = RVM_CLASS_FINAL};
static char printed[64];
static int frees, lines, samples;

static void count_free(void *data) { (void)data, frees++; }

static rvm_status output(rvm_vm *vm, void *data, uint32_t stream, const char *text, size_t size) {
    CHECK(vm == instance && stream == RVM_STDOUT && strlen(data) + size < sizeof printed);
    strncat(data, text, size);
    return RVM_OK;
}

static rvm_status input(rvm_vm *vm, void *data, char *buffer, size_t capacity, size_t *size) {
    CHECK(vm == instance && capacity >= strlen(data));
    memcpy(buffer, data, *size = strlen(data));
    return RVM_OK;
}

static rvm_status importer(rvm_vm *vm, void *data, const char *name, rvm_import_result *result) {
    if (strcmp(name, "plugin")) return RVM_OK;
    result->flags = RVM_IMPORT_PACKAGE;
    OK(rvm_str_new(vm, "plugin.py", RVM_NUL_TERMINATED, &result->filename));
    return rvm_str_new(vm, data, RVM_NUL_TERMINATED, &result->content);
}

static rvm_status sampler(rvm_vm *vm, void *data, uint64_t thread, size_t depth, const rvm_frame *frame) {
    CHECK(vm == instance && !data && thread && depth == 0 && !strcmp(frame->qualified_name, "main"));
    return samples++, RVM_OK;
}

static rvm_status hook(rvm_vm *vm, void *data, uint32_t event, const rvm_value *value) {
    CHECK(vm == instance && event == RVM_EVENT_LINE && value->kind == RVM_NONE);
    return ++*(int *)data, RVM_OK;
}

static rvm_status read_gauge(rvm_vm *vm, void *data, const rvm_value *args, size_t count, rvm_value *out) {
    rvm_frame frame = {.struct_size = sizeof frame};
    OK(rvm_frame_info(vm, 0, &frame));
    CHECK(frame.line == 2 && frame.column == 18 && frame.end_column == 30 && !strcmp(frame.filename, "plugin.py"));
    OK(rvm_sample(vm, 0, sampler, NULL));
    CHECK(count == 1 && rvm_object_data(vm, &args[0], &gauge, &data) == RVM_OK);
    return rvm_future_new(vm, data, count_free, out);
}

static void check_table(void) {
    const rvm_api *api = rvm_get_api(RVM_API_VERSION);
    CHECK(api && api->struct_size >= sizeof *api);
#define IS_ENTRY(result, name, parameters) CHECK(api->name == name);
    RVM_FUNCTIONS(IS_ENTRY)
}

static void start(void) {
    static char plugin[] = "async def main(gauge, cells):\n"
                           "    level = await gauge.read()\n"
                           "    print(input(), level * cells[1, 0])\n";
    rvm_config *config;
    OK(rvm_config_new(&config));
    OK(rvm_config_set(config, "write_bytecode", "0"));
    OK(rvm_config_set_output(config, output, printed, count_free));
    OK(rvm_config_set_input(config, input, "level\n", NULL));
    OK(rvm_config_set_importer(config, importer, plugin, NULL));
    OK(rvm_new(config, &instance));
    rvm_config_free(config);
}

static void run_plugin(rvm_vm *vm) {
    static double level = 1.5, cells[2][1] = {{2}, {3}};
    const ptrdiff_t shape[] = {2, 1};
    rvm_buffer buffer = {sizeof buffer, cells, sizeof cells, 0, 2, "d", sizeof **cells, shape, NULL};
    rvm_value class, args[2], plugin, task, future, pin, result;
    int32_t finished;
    void *data;
    OK(rvm_class_new(vm, &gauge, &class));
    OK(rvm_define(vm, &class, RVM_DEFINE_METHOD, "read(self)", read_gauge, NULL, NULL));
    OK(rvm_object_new(vm, &gauge, &level, count_free, &args[0]));
    OK(rvm_buffer_new(vm, &buffer, NULL, count_free, &args[1]));
    OK(rvm_buffer_get(vm, &args[1], RVM_BUFFER_STRIDED, &buffer, &pin));
    CHECK(buffer.data == cells && buffer.strides[0] == sizeof *cells);
    OK(rvm_import(vm, "plugin", &plugin));
    OK(rvm_call_method(vm, &plugin, "main", args, 2, &task));
    OK(rvm_set_hook(vm, RVM_EVENT_LINE, hook, &lines, NULL));
    OK(rvm_coroutine_step(vm, &task, NULL, &future, &finished));
    OK(rvm_set_hook(vm, 0, NULL, NULL, NULL));
    CHECK(!finished && lines == 1 && samples == 1 && rvm_future_data(vm, &future, &data) == RVM_OK);
    result = rvm_float(*(double *)data);
    OK(rvm_future_resolve(vm, &future, &result));
    OK(rvm_coroutine_step(vm, &task, NULL, &result, &finished));
    CHECK(finished && !strcmp(printed, "level 4.5\n"));
}

static void run_code(rvm_vm *vm) {
    rvm_compile_options compiling = {sizeof compiling, "sum.py", RVM_MODE_EXPRESSION, 0};
    rvm_value code, names, value;
    OK(rvm_compile(vm, "6 * 7", RVM_NUL_TERMINATED, &compiling, &code));
    CHECK(rvm_run_code(vm, &code, NULL, &value) == RVM_OK && value.kind == RVM_INT && value.as.i == 42);

    rvm_eval_options running = {sizeof running, "quit.py", NULL, &names};
    rvm_error error = {.struct_size = sizeof error};
    OK(rvm_dict_new(vm, NULL, NULL, 0, &names));
    CHECK(rvm_eval(vm, "code = 3\nraise SystemExit(code)", RVM_NUL_TERMINATED, &running, NULL) == RVM_EXIT);
    OK(rvm_error_info(vm, &error));
    CHECK(!strcmp(error.type_name, "SystemExit") && !strcmp(error.filename, "quit.py"));
    CHECK(error.line == 2 && error.exit_code == 3 && error.frame_count == 1);
    OK(rvm_set_limit(vm, RVM_LIMIT_RECURSION_DEPTH, 20));
    CHECK(rvm_eval(vm, "def f(): f()\nf()", RVM_NUL_TERMINATED, NULL, NULL) == RVM_LIMIT);
}

int main(void) {
    rvm_remote *remote;
    check_table();
    start();
    run_plugin(instance);
    run_code(instance);
    OK(rvm_remote_new(instance, &remote));
    rvm_status freed = rvm_free(instance);
    instance = NULL;
    CHECK(freed == RVM_OK && frees == 4 && rvm_remote_interrupt(remote) == RVM_CLOSED);
    rvm_remote_free(remote);
    puts("ok");
    return 0;
}
