// Stands in for a faulty build. It is the real library, named by REAL_RVM, but for the fault that a macro chooses.
// Linked to the real one, it has all of that one's other symbols. Unlinked, it lacks them.

#include <dlfcn.h>
#include <rvm.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

const rvm_api *rvm_get_api(uint32_t version) {
    __typeof__(&rvm_get_api) real = dlsym(dlopen(getenv("REAL_RVM"), RTLD_NOW), "rvm_get_api");
    return real(version);
}

#if defined OVERRUNS
// Its struct has one more field, and it does not look at `struct_size`.
rvm_status rvm_error_info(rvm_vm *vm, rvm_error *out) {
    *(uint64_t *)(out + 1) = 1;
    return rvm_get_api(1)->rvm_error_info(vm, out);
}
#elif defined RENUMBERS
rvm_status rvm_import(rvm_vm *vm, const char *name, rvm_value *out) {
    rvm_status status = rvm_get_api(1)->rvm_import(vm, name, out);
    return status == RVM_MISUSE ? RVM_MISUSE + 1 : status;
}
#elif !defined LACKS_SYMBOLS
rvm_status rvm_retain(rvm_vm *vm, const rvm_value *value, rvm_value *out) {
    (void)vm;
#if defined CRASHES
    raise(SIGSEGV);
#elif defined HANGS
    pause();
#elif defined EXITS
    exit(0);
#endif
    // The copy does not keep its object alive.
    *out = *value;
    return RVM_OK;
}
#endif
