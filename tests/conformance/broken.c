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

#ifndef LACKS_SYMBOLS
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
