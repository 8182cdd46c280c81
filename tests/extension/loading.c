// Several modules in one file: sound ones of each kind, and ones that break the rules.

#include <Python.h>

static long starts, frees;

static PyObject *counts(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return Py_BuildValue("ll", starts, frees);
}

static PyObject *null_without_error(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return NULL;
}

static PyObject *value_with_error(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyErr_SetString(PyExc_KeyError, "left behind");
    return PyLong_FromLong(1);
}

static PyMethodDef functions[] = {
    {"counts", counts, METH_NOARGS, NULL},
    {"null_without_error", null_without_error, METH_NOARGS, NULL},
    {"value_with_error", value_with_error, METH_NOARGS, NULL},
    {0},
};

// It has one phase, and keeps its state in statics.
PyMODINIT_FUNC PyInit_loading(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "loading", .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    starts += module != NULL;
    return module;
}

static PyObject **kept(PyObject *module) { return PyModule_GetState(module); }

static PyObject *keep(PyObject *module, PyObject *value) {
    Py_XSETREF(*kept(module), Py_NewRef(value));
    Py_RETURN_NONE;
}

static PyObject *call_after_letting_go(PyObject *module, PyObject *callable) {
    (void)module;
    PyObject *result;
    Py_BEGIN_ALLOW_THREADS
    PyGILState_STATE state = PyGILState_Ensure();
    result = PyObject_CallNoArgs(callable);
    PyGILState_Release(state);
    Py_END_ALLOW_THREADS
    return result;
}

static int traverse(PyObject *module, visitproc visit, void *arg) {
    Py_VISIT(*kept(module));
    return 0;
}

static int clear(PyObject *module) {
    Py_CLEAR(*kept(module));
    return 0;
}

static void release(void *module) {
    clear(module);
    frees++;
}

// Any number of instances can each have it.
PyMODINIT_FUNC PyInit_isolated(void) {
    static PyMethodDef methods[] = {
        {"keep", keep, METH_O, NULL},
        {"call_after_letting_go", call_after_letting_go, METH_O, NULL},
        {0},
    };
    static PyModuleDef_Slot slots[] = {{Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "isolated", NULL, sizeof(PyObject *), methods, slots, traverse, clear, release};
    return PyModuleDef_Init(&definition);
}

PyMODINIT_FUNC PyInit_silent(void) { return NULL; }

// A definition with the header of a free-threaded build.
PyMODINIT_FUNC PyInit_threaded(void) {
    static uint64_t definition[16] = {0, (uint64_t)UINT32_MAX << 32};
    return PyModuleDef_Init((PyModuleDef *)definition);
}
