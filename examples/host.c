// A small host. It runs a script, prints the Python stack from a callback, and runs code that CPython compiled.
//
//     host SCRIPT

#include <inttypes.h>
#include <rvm.h>
#include <stdio.h>
#include <stdlib.h>

#include "squares.h"

static void require(rvm_vm *vm, rvm_status status) {
    if (status != RVM_OK) {
        fprintf(stderr, "%s\n", rvm_error_text(vm));
        exit(1);
    }
}

static void print_value(rvm_vm *vm, const char *label, const rvm_value *value) {
    rvm_value repr, shown;
    const char *text;
    require(vm, rvm_eval(vm, "repr", RVM_NUL_TERMINATED, NULL, &repr));
    require(vm, rvm_call(vm, &repr, value, 1, &shown));
    require(vm, rvm_to_utf8(vm, &shown, &text, NULL));
    printf("%s = %s\n", label, text);
    rvm_release(vm, &shown);
    rvm_release(vm, &repr);
}

// show_stack(name): prints the Python stack, and the caller's local variable of that name.
static rvm_status show_stack(rvm_vm *vm, void *data, const rvm_value *args, size_t count, rvm_value *out) {
    (void)data, (void)count, (void)out;
    const char *name;
    rvm_value local;
    rvm_status status = rvm_to_utf8(vm, &args[0], &name, NULL);
    if (status != RVM_OK || (status = rvm_frame_get_local(vm, 0, name, &local)) != RVM_OK) {
        return status;  // The script gets the exception.
    }
    size_t depth;
    require(vm, rvm_frame_count(vm, &depth));
    puts("Python stack:");
    for (size_t at = 0; at < depth; at++) {
        rvm_frame frame = {.struct_size = sizeof frame};
        require(vm, rvm_frame_info(vm, at, &frame));
        printf("  %s at %s:%" PRId32 "\n", frame.function, frame.filename, frame.line);
    }
    print_value(vm, name, &local);
    rvm_release(vm, &local);
    return RVM_OK;
}

static void run_script(rvm_vm *vm, const char *path) {
    static char source[1 << 20];
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(source, 1, sizeof source, file) : 0;
    if (!file || !feof(file)) {
        fprintf(stderr, "%s: not a readable file of under 1 MiB\n", path);
        exit(1);
    }
    fclose(file);

    rvm_value callback, result;
    rvm_eval_options options = {.struct_size = sizeof options, .filename = path};
    require(vm, rvm_function_new(vm, "show_stack(name)", show_stack, NULL, NULL, &callback));
    require(vm, rvm_set_global(vm, "show_stack", &callback));
    require(vm, rvm_eval(vm, source, size, &options, &result));
    print_value(vm, "the script's result", &result);
}

static void run_marshalled_code(rvm_vm *vm) {
    rvm_value limit = rvm_int(10), code, result;
    require(vm, rvm_set_global(vm, "limit", &limit));
    require(vm, rvm_marshal_loads(vm, squares, sizeof squares, RVM_MARSHAL_ALLOW_CODE, &code));
    require(vm, rvm_run_code(vm, &code, NULL, &result));
    print_value(vm, "the result of CPython's code", &result);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: host SCRIPT\n", stderr);
        return 2;
    }
    rvm_vm *vm;
    require(NULL, rvm_new(NULL, &vm));
    run_script(vm, argv[1]);
    run_marshalled_code(vm);
    return rvm_free(vm);  // This releases the values that are still held.
}
