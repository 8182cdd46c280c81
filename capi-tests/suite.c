// Loading the library, and the checks and helpers of suite.h.

#include "runner.h"

void *library;
const char *library_path;

// A function that the library lacks fails the cases that call it, and no others.
#define DEFINE_POINTER(result, name, parameters) \
    result(*name) parameters;                    \
    static void lack_##name(void) { check(false, "the library to export " #name, "", __FILE__, __LINE__); }
RVM_FUNCTIONS(DEFINE_POINTER)
DEFINE_POINTER(const rvm_api *, rvm_get_api, (uint32_t version))

static any_function find_or(const char *name, any_function fallback) {
    any_function found = library_find(library, name);
    return found ? found : fallback;
}

void load_library(const char *path) {
    library = library_open(library_path = path);
#define LOAD(result, name, parameters) name = (result(*) parameters)find_or(#name, lack_##name);
    RVM_FUNCTIONS(LOAD)
    LOAD(const rvm_api *, rvm_get_api, (uint32_t version))
}

// Other threads may be inside the library, so no exit handler runs.
static _Noreturn void end_case(int verdict) {
    fflush(stdout);
    fflush(stderr);
    _Exit(verdict);
}

void check(bool holds, const char *claim, const char *detail, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: expected %s\n%s\n", file, line, claim, detail);
        end_case(FAILED);
    }
}

void check_status(rvm_vm *vm, rvm_status given, rvm_status expected, const char *text, const char *claim,
                  const char *file, int line) {
    const char *error = rvm_error_text(vm);
    if (given != expected) fprintf(stderr, "the status is %d\n", (int)given);
    check(given == expected && strstr(error, text), claim, error, file, line);
}

void skip(const char *reason) {
    fputs(reason, stderr);
    end_case(SKIPPED);
}

bool has_modules(rvm_vm *vm, const char *names) {
    rvm_value find = eval(vm, "lambda names: set(names.split()) <= set(__import__('sys').builtin_module_names)"), value;
    CHECK_OK(vm, rvm_str_new(vm, names, RVM_NUL_TERMINATED, &value));
    CHECK_OK(vm, rvm_call(vm, &find, &value, 1, &value));
    return is_true(value);
}

void require_modules(rvm_vm *vm, const char *names) {
    if (!has_modules(vm, names)) {
        fputs("this build lacks one of ", stderr);
        skip(names);
    }
}

const char *jit_mode;

rvm_vm *start(void) {
    rvm_vm *vm;
    rvm_config *config = NULL;
    if (jit_mode) {
        CHECK_OK(NULL, rvm_config_new(&config));
        CHECK_OK(NULL, rvm_config_set(config, "jit", jit_mode));
    }
    CHECK_OK(NULL, rvm_new(config, &vm));
    rvm_config_free(config);
    return vm;
}

rvm_status run(rvm_vm *vm, const char *source) { return rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, NULL); }

rvm_value eval(rvm_vm *vm, const char *source) {
    rvm_value value;
    check_status(vm, rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, &value), RVM_OK, "", source, __FILE__, __LINE__);
    return value;
}

void define(rvm_vm *vm, const char *name, const char *signature, rvm_function function, void *data) {
    rvm_value value;
    CHECK_OK(vm, rvm_function_new(vm, signature, function, data, NULL, &value));
    CHECK_OK(vm, rvm_set_global(vm, name, &value));
    rvm_release(vm, &value);
}

void count_call(void *calls) { ++*(int *)calls; }

bool is_int(rvm_value value, int64_t number) { return value.kind == RVM_INT && value.as.i == number; }

bool is_true(rvm_value value) { return value.kind == RVM_BOOL && value.as.i; }

bool has_repr(rvm_vm *vm, rvm_value value, const char *expected) {
    return rvm_repr(vm, &value, &value) == RVM_OK && is_text(vm, value, expected);
}

rvm_value new_text(rvm_vm *vm, const char *utf8) {
    rvm_value text;
    CHECK_OK(vm, rvm_str_new(vm, utf8, RVM_NUL_TERMINATED, &text));
    return text;
}

bool is_text(rvm_vm *vm, rvm_value value, const char *expected) {
    const char *text;
    return rvm_to_utf8(vm, &value, &text, NULL) == RVM_OK && strcmp(text, expected) == 0;
}
