// What the cases are written with. They call rvm.h's functions by name, which here are pointers into the library.

#ifndef SUITE_H
#define SUITE_H

#define RVM_NO_PROTOTYPES
#include <rvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform.h"

#define DECLARE_POINTER(result, name, parameters) extern result(*name) parameters;
RVM_FUNCTIONS(DECLARE_POINTER)
DECLARE_POINTER(const rvm_api *, rvm_get_api, (uint32_t version))

// The library under test.
extern void *library;
extern const char *library_path;

typedef struct test_case {
    void (*body)(rvm_vm *);
    bool needs_instance;
    char name[128];
    struct test_case *next;
} test_case;

void add_case(test_case *, const char *file, const char *name);

// A case, named `file.name`. It has a process to itself, and `vm`, a new instance that must free cleanly afterwards.
#define CASE(name) DEFINE_CASE(name, true, vm)
// A case that makes its own instances.
#define BARE_CASE(name) DEFINE_CASE(name, false, no_instance)

#define DEFINE_CASE(name, has_instance, parameter)                              \
    static void name(rvm_vm *);                                                 \
    BEFORE_MAIN(add_##name) {                                                   \
        static test_case test = {.body = name, .needs_instance = has_instance}; \
        add_case(&test, __FILE__, #name);                                       \
    }                                                                           \
    static void name(rvm_vm *parameter MAYBE_UNUSED)

// Defines an `rvm_function`.
#define CALLBACK(name)                                                                                           \
    static rvm_status name(rvm_vm *vm MAYBE_UNUSED, void *data MAYBE_UNUSED, const rvm_value *args MAYBE_UNUSED, \
                           size_t count MAYBE_UNUSED, rvm_value *out MAYBE_UNUSED)

#define COUNT(array) (sizeof(array) / sizeof *(array))

// A check that fails ends its case. Any thread may make one.
#define CHECK(condition) check(!!(condition), #condition, "", __FILE__, __LINE__)
#define CHECK_OK(vm, call) check_status(vm, call, RVM_OK, "", #call " to succeed", __FILE__, __LINE__)
// The call gives that status, and its error has that text in it.
#define CHECK_FAILS(vm, call, status, text) \
    check_status(vm, call, status, text, #call " to give " #status " and " #text, __FILE__, __LINE__)
// The last expression of the source is `True`.
#define CHECK_PYTHON(vm, source) check(is_true(eval(vm, source)), source, "", __FILE__, __LINE__)

void check(bool holds, const char *claim, const char *detail, const char *file, int line);
void check_status(rvm_vm *, rvm_status given, rvm_status expected, const char *text, const char *claim,
                  const char *file, int line);

// Ends the case without a verdict.
_Noreturn void skip(const char *reason);
// Whether the build has these modules, which spaces separate.
bool has_modules(rvm_vm *, const char *names);
// Skips the case unless it has.
void require_modules(rvm_vm *, const char *names);

rvm_vm *start(void);
rvm_status run(rvm_vm *, const char *source);
// The value of the source's last expression. It must not fail.
rvm_value eval(rvm_vm *, const char *source);
// Makes a host's function a global.
void define(rvm_vm *, const char *name, const char *signature, rvm_function, void *data);
// A `free_data` that adds one to an int.
void count_call(void *calls);

bool is_int(rvm_value, int64_t number);
bool is_true(rvm_value);
bool is_text(rvm_vm *, rvm_value, const char *expected);
bool has_repr(rvm_vm *, rvm_value, const char *expected);
rvm_value new_text(rvm_vm *, const char *utf8);

#endif
