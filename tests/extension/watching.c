// What debuggers, profilers and compilers do from C: tracing, redirecting calls, and waiting for the main thread.

#include <Python.h>

static int note(PyObject *events, PyFrameObject *frame, int what, PyObject *argument) {
    (void)argument;
    PyObject *event = Py_BuildValue("ii", what, PyFrame_GetLineNumber(frame));
    int status = event ? PyList_Append(events, event) : -1;
    Py_XDECREF(event);
    return status;
}

static PyObject *trace(PyObject *module, PyObject *callable) {
    (void)module;
    PyObject *events = PyList_New(0);
    PyEval_SetTrace(note, events);
    Py_XDECREF(PyObject_CallNoArgs(callable));
    PyEval_SetTrace(NULL, NULL);
    return events;
}

static long redirected_calls;
static vectorcallfunc original;

static PyObject *counted(PyObject *function, PyObject *const *args, size_t count, PyObject *names) {
    redirected_calls++;
    return original(function, args, count, names);
}

static PyObject *redirect(PyObject *module, PyObject *function) {
    (void)module;
    original = PyVectorcall_Function(function);
    PyFunction_SetVectorcall((PyFunctionObject *)function, counted);
    Py_RETURN_NONE;
}

static PyObject *take_count(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    long count = redirected_calls;
    redirected_calls = 0;
    return PyLong_FromLong(count);
}

static int call_once(void *callable) {
    PyObject *result = PyObject_CallNoArgs(callable);
    Py_DECREF(callable);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static void post(void *callable) { Py_AddPendingCall(call_once, callable); }

static PyObject *post_from_thread(PyObject *module, PyObject *callable) {
    (void)module;
    return PyLong_FromUnsignedLong(PyThread_start_new_thread(post, Py_NewRef(callable)));
}

static PyObject *call_under_mutex(PyObject *module, PyObject *callable) {
    (void)module;
    static PyMutex mutex;
    PyMutex_Lock(&mutex);
    PyObject *result = PyObject_CallNoArgs(callable);
    PyMutex_Unlock(&mutex);
    return result;
}

static int recurse(void) {
    if (Py_EnterRecursiveCall(" in the test")) {
        return -1;
    }
    volatile int status = recurse();
    Py_LeaveRecursiveCall();
    return status;
}

static PyObject *overflow(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return recurse() ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"trace", trace, METH_O, NULL},
    {"redirect", redirect, METH_O, NULL},
    {"take_count", take_count, METH_NOARGS, NULL},
    {"post_from_thread", post_from_thread, METH_O, NULL},
    {"call_under_mutex", call_under_mutex, METH_O, NULL},
    {"overflow", overflow, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "watching", .m_methods = functions};

PyMODINIT_FUNC PyInit_watching(void) { return PyModuleDef_Init(&definition); }
