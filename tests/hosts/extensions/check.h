// What the hosts that load extensions share. Each exits with 0 if all is well.

#ifndef CHECK_H
#define CHECK_H

#include <rvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(!!(condition), #condition, "", __FILE__, __LINE__)
#define CHECK_OK(vm, call) CHECK_FAILS(vm, call, RVM_OK, "")
// The call gives that status, and its error has that text in it.
#define CHECK_FAILS(vm, call, status, text)                                                                        \
    do {                                                                                                           \
        rvm_status status_ = (call);                                                                               \
        const char *error_ = rvm_error_text(vm);                                                                   \
        check(status_ == (status) && strstr(error_, text), #call " gives " #status, error_, __FILE__, __LINE__);   \
    } while (0)

static inline void check(int holds, const char *claim, const char *detail, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: expected %s\n%s\n", file, line, claim, detail);
        exit(1);
    }
}

static inline rvm_status run(rvm_vm *vm, const char *source) {
    return rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, NULL);
}

static inline rvm_value eval(rvm_vm *vm, const char *source) {
    rvm_value value;
    CHECK_OK(vm, rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, &value));
    return value;
}

static inline int is_true(rvm_value value) {
    return value.kind == RVM_BOOL && value.as.i;
}

static inline void define(rvm_vm *vm, const char *name, const char *signature, rvm_function function, void *data) {
    rvm_value value;
    CHECK_OK(vm, rvm_function_new(vm, signature, function, data, NULL, &value));
    CHECK_OK(vm, rvm_set_global(vm, name, &value));
    rvm_release(vm, &value);
}

#define CALLBACK(name)                                                                                    \
    static rvm_status name(rvm_vm *vm __attribute__((unused)), void *data __attribute__((unused)),        \
                           const rvm_value *args __attribute__((unused)), size_t count __attribute__((unused)), \
                           rvm_value *out __attribute__((unused)))

#endif
