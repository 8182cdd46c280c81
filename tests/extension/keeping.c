// What an extension keeps in the runtime: module state, thread states, entries of built-in types, and hooks.

#include <Python.h>
#include <pthread.h>

static PyModuleDef definition;

// Counts in the state of the module that defined the type, which is found in both of the documented ways.
static PyObject *count(PyObject *self, PyTypeObject *defining, PyObject *const *args, size_t size, PyObject *names) {
    (void)args, (void)size, (void)names;
    PyObject *module = PyType_GetModuleByDef(Py_TYPE(self), &definition);
    long *total = PyType_GetModuleState(defining);
    return module && total == PyModule_GetState(module) ? PyLong_FromLong(++*total) : NULL;
}

static PyObject *null_without_error(PyObject *self, PyObject *other) {
    (void)self, (void)other;
    return NULL;
}

static int add_counter(PyObject *module) {
    static PyMethodDef methods[] = {
        {"count", (PyCFunction)(void (*)(void))count, METH_METHOD | METH_FASTCALL | METH_KEYWORDS, NULL},
        {"fail", null_without_error, METH_O, NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_methods, methods}, {Py_nb_add, null_without_error}, {Py_mp_subscript, null_without_error}, {0}};
    static PyType_Spec spec = {"keeping.Counter", 0, 0, Py_TPFLAGS_BASETYPE, slots};
    return PyModule_Add(module, "Counter", PyType_FromModuleAndSpec(module, &spec, NULL));
}

struct visit {
    PyObject *callable;
    int is_sound;
};

// Calls three times: twice under one thread state, the second time nested, and then under a new one.
static void *visit_twice(void *argument) {
    struct visit *visit = argument;
    PyGILState_STATE outer = PyGILState_Ensure();
    Py_XDECREF(PyObject_CallNoArgs(visit->callable));
    PyGILState_STATE inner = PyGILState_Ensure();
    PyGILState_Release(inner);
    visit->is_sound = outer == PyGILState_UNLOCKED && inner == PyGILState_LOCKED && PyGILState_Check();
    Py_BEGIN_ALLOW_THREADS
    inner = PyGILState_Ensure();
    Py_XDECREF(PyObject_CallNoArgs(visit->callable));
    PyGILState_Release(inner);
    visit->is_sound &= inner == PyGILState_UNLOCKED && !PyGILState_Check() && PyGILState_GetThisThreadState();
    Py_END_ALLOW_THREADS
    PyGILState_Release(outer);
    visit->is_sound &= !PyGILState_Check() && !PyGILState_GetThisThreadState();

    outer = PyGILState_Ensure();
    Py_XDECREF(PyObject_CallNoArgs(visit->callable));
    PyGILState_Release(outer);
    return NULL;
}

static PyObject *visit_from_thread(PyObject *module, PyObject *callable) {
    (void)module;
    struct visit visit = {callable, 0};
    pthread_t thread;
    Py_BEGIN_ALLOW_THREADS
    if (pthread_create(&thread, NULL, visit_twice, &visit) == 0) {
        pthread_join(thread, NULL);
    }
    Py_END_ALLOW_THREADS
    return PyBool_FromLong(visit.is_sound);
}

// Without a value it deletes the entry.
static PyObject *store_in_type(PyObject *module, PyObject *args) {
    (void)module;
    PyTypeObject *type;
    PyObject *name, *value = NULL;
    if (!PyArg_ParseTuple(args, "O!U|O", &PyType_Type, &type, &name, &value)) {
        return NULL;
    }
    PyObject *dict = PyType_GetDict(type);
    int status = value ? PyDict_SetItem(dict, name, value) : PyDict_DelItem(dict, name);
    Py_DECREF(dict);
    PyType_Modified(type);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static long functions_seen, blocks_seen;
static PyMemAllocatorEx wrapped;

static int see_function(PyFunction_WatchEvent event, PyFunctionObject *function, PyObject *value) {
    (void)function, (void)value;
    functions_seen += event == PyFunction_EVENT_CREATE;
    return 0;
}

static void *see_block(void *context, size_t size) {
    blocks_seen++;
    return wrapped.malloc(context, size);
}

static PyObject *install_hooks(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyMem_GetAllocator(PYMEM_DOMAIN_MEM, &wrapped);
    PyMemAllocatorEx hook = wrapped;
    hook.malloc = see_block;
    PyMem_SetAllocator(PYMEM_DOMAIN_MEM, &hook);
    return PyFunction_AddWatcher(see_function) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *seen(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyMem_Free(PyMem_Malloc(1));
    return Py_BuildValue("ll", functions_seen, blocks_seen);
}

static PyMethodDef functions[] = {
    {"visit_from_thread", visit_from_thread, METH_O, NULL},
    {"store_in_type", store_in_type, METH_VARARGS, NULL},
    {"install_hooks", install_hooks, METH_NOARGS, NULL},
    {"seen", seen, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef_Slot slots[] = {{Py_mod_exec, add_counter}, {0}};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "keeping", .m_size = sizeof(long), .m_methods = functions, .m_slots = slots};

PyMODINIT_FUNC PyInit_keeping(void) { return PyModuleDef_Init(&definition); }
