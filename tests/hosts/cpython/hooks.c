// The hooks of an extension outlast Py_Finalize, as its module does, and those of the host do not.

#include "check.h"

static long events, pending_calls;
static PyMemAllocatorEx wrapped;

static int see_function(PyFunction_WatchEvent event, PyFunctionObject *function, PyObject *value) {
    (void)event, (void)function, (void)value;
    events++;
    return 0;
}

static void *see_block(void *context, size_t size) {
    events++;
    return wrapped.malloc(context, size);
}

static int count_call(void *unused) {
    (void)unused;
    pending_calls++;
    return 0;
}

static void the_hooks_of_the_extension_are_called(void) {
    RUN("import keeping; functions, blocks = keeping.seen(); lambda: 0\n"
        "assert keeping.seen() == (functions + 1, blocks + 1)");
}

int main(int count, char **arguments) {
    CHECK(count == 2 && setenv("PYTHONPATH", arguments[1], 1) == 0);
    Py_Initialize();
    RUN("import keeping; keeping.install_hooks()");
    PyMem_GetAllocator(PYMEM_DOMAIN_MEM, &wrapped);
    PyMemAllocatorEx hook = wrapped;
    hook.malloc = see_block;
    PyMem_SetAllocator(PYMEM_DOMAIN_MEM, &hook);
    CHECK(PyFunction_AddWatcher(see_function) >= 0);
    the_hooks_of_the_extension_are_called();
    CHECK(events > 0 && Py_AddPendingCall(count_call, NULL) == 0);
    CHECK(Py_FinalizeEx() == 0 && pending_calls == 1);

    events = 0;
    Py_Initialize();
    the_hooks_of_the_extension_are_called();
    CHECK(Py_FinalizeEx() == 0 && events == 0 && pending_calls == 1);
}
