// CPython 3.14 at its cheapest: isolated and without `site`. An instance is a subinterpreter with a lock of its own, which
// is held across calls.

#include <Python.h>

#include "harness.h"

static PyObject *run(const char *source, int mode) {
    PyObject *globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    PyObject *result = PyRun_String(source, mode, globals, globals);
    CHECK(result);
    return result;
}

static instance *start(void) {
    if (!Py_IsInitialized()) {
        PyInitConfig *config = PyInitConfig_Create();
        CHECK(PyInitConfig_SetInt(config, "site_import", 0) == 0);
        CHECK(Py_InitializeFromInitConfig(config) == 0);
        PyInitConfig_Free(config);
    }
    PyInterpreterConfig config = {.check_multi_interp_extensions = 1, .gil = PyInterpreterConfig_OWN_GIL};
    PyThreadState *state;
    CHECK(!PyStatus_Exception(Py_NewInterpreterFromConfig(&state, &config)));
    CHECK(PyLong_AsLong(run("1 + 2", Py_eval_input)) == 3);
    return (instance *)state;
}

static void finish(instance *subject) { Py_EndInterpreter((PyThreadState *)subject); }

static void call_script(instance *subject, long count) {
    (void)subject;
    PyObject *add = run("lambda a, b: a + b", Py_eval_input);
    for (long i = 0; i < count; i++) {
        PyObject *args[] = {PyLong_FromLong(i), PyLong_FromLong(1000)};
        PyObject *sum = PyObject_Vectorcall(add, args, 2, NULL);
        CHECK(sum && PyLong_AsLong(sum) == i + 1000);
        Py_DECREF(sum);
        Py_DECREF(args[0]);
        Py_DECREF(args[1]);
    }
}

static PyObject *add(PyObject *Py_UNUSED(self), PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "add() takes 2 arguments");
    long a = PyLong_AsLong(args[0]), b = PyLong_AsLong(args[1]);
    return (a == -1 || b == -1) && PyErr_Occurred() ? NULL : PyLong_FromLong(a + b);
}

static void call_host(instance *subject, long count) {
    (void)subject;
    static PyMethodDef definition = {"add", _PyCFunction_CAST(add), METH_FASTCALL, NULL};
    run("def loop(add, n):\n"
        "    s = 0\n"
        "    for i in range(n): s = add(i, 1000)\n"
        "    return s\n",
        Py_file_input);
    PyObject *sum = PyObject_CallFunction(run("loop", Py_eval_input), "Nl", PyCFunction_New(&definition, NULL), count);
    CHECK(sum && PyLong_AsLong(sum) == count + 999);
    Py_DECREF(sum);
}
