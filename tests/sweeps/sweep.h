// What the sweep and its scenarios share.

#ifndef SWEEP_H
#define SWEEP_H

#include <rvm.h>
#include <stdbool.h>

// Work that ends at its first failure, and checks its own results. It gets its values from `fresh`.
typedef rvm_status (*scenario)(rvm_vm *, const char *argument);

// A place for a value, which is released when the scenario has ended.
rvm_value *fresh(void);
// Counts a `free_data` that is due. Each must have been called once by the end of `rvm_free`.
rvm_destructor owed(void);

#define TRY(call)                            \
    do {                                     \
        rvm_status status_ = (call);         \
        if (status_ != RVM_OK) return status_; \
    } while (0)
#define EXPECT(condition) ((condition) ? (void)0 : fail("a wrong result", #condition))

_Noreturn void fail(const char *what, const char *detail);

// Once for each instance, before the other scenarios of `hosting.c`.
rvm_status define_everything(rvm_vm *, const char *);
rvm_status use_values(rvm_vm *, const char *);
rvm_status use_containers(rvm_vm *, const char *);
rvm_status use_host_objects(rvm_vm *, const char *);
rvm_status use_code(rvm_vm *, const char *);
rvm_status use_frames(rvm_vm *, const char *);
rvm_status use_errors(rvm_vm *, const char *);
rvm_status use_coroutines(rvm_vm *, const char *);
rvm_status use_services(rvm_vm *, const char *);
rvm_status import_module(rvm_vm *, const char *);
void provide_services(rvm_config *);

#endif
