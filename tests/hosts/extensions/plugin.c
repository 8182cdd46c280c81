// A host that opens rvm privately, as a plugin would be. It prints why an extension cannot be imported, if it cannot.
// Its arguments are the library, the folder of the test extensions, and perhaps another Python to open first.

#include <dlfcn.h>

#include "check.h"

#define FIND(function) ((__typeof__(&function))dlsym(library, #function))

int main(int count, char **arguments) {
    CHECK(count == 3 || dlopen(arguments[3], RTLD_NOW | RTLD_GLOBAL));
    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    rvm_config *config;
    rvm_vm *vm;
    CHECK(library && FIND(rvm_config_new)(&config) == RVM_OK);
    CHECK(FIND(rvm_config_set)(config, "path", arguments[2]) == RVM_OK && FIND(rvm_new)(config, &vm) == RVM_OK);
    FIND(rvm_config_free)(config);
    FIND(rvm_eval)(vm, "import loading; loading.counts()", RVM_NUL_TERMINATED, NULL, NULL);
    printf("%s", FIND(rvm_error_text)(vm));
    CHECK(FIND(rvm_eval)(vm, "import json", RVM_NUL_TERMINATED, NULL, NULL) == RVM_OK && FIND(rvm_free)(vm) == RVM_OK);
}
