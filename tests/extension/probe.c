// An extension module that reaches the parts of the C API that the wheels under test leave alone.

#include <Python.h>
#include <pthread.h>

static PyObject *sentinels(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return Py_BuildValue("{s:p,s:p,s:p,s:p,s:p,s:p}",
                         "getattr", PyBaseObject_Type.tp_getattro == PyObject_GenericGetAttr,
                         "setattr", PyBaseObject_Type.tp_setattro == PyObject_GenericSetAttr,
                         "alloc", PyBaseObject_Type.tp_alloc == PyType_GenericAlloc,
                         "free", PyType_GetSlot(&PyBaseObject_Type, Py_tp_free) == (void *)PyObject_Free,
                         "hash", PyList_Type.tp_hash == PyObject_HashNotImplemented,
                         "iter", PyListIter_Type.tp_iter == PyObject_SelfIter);
}

static PyObject *parse(PyObject *module, PyObject *args, PyObject *keywords) {
    (void)module;
    static char *names[] = {"", "text", "data", "ratio", NULL};
    int number;
    const char *text = NULL;
    Py_ssize_t length = 0;
    Py_buffer data = {0};
    double ratio = 0.5;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "i|z#y*$d:parse", names, &number, &text, &length, &data, &ratio)) {
        return NULL;
    }
    PyObject *result = Py_BuildValue("(iz#[y#d])", number, text, length, data.buf, data.len, ratio);
    PyBuffer_Release(&data);
    return result;
}

static PyObject *describe(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *list;
    if (!PyArg_ParseTuple(args, "O!:describe", &PyList_Type, &list)) {
        return NULL;
    }
    return PyErr_Format(PyExc_LookupError, "%T %R|%5d|%-4s|%04x|%.2s|%zd%%", list, list, -42, "ab", 255, "xyz", PyList_GET_SIZE(list));
}

static void *call_with_lock(void *callable) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunction(callable, "is", 1, "two");
    PyGILState_Release(state);
    return result;
}

static PyObject *from_thread(PyObject *module, PyObject *callable) {
    (void)module;
    pthread_t thread;
    void *result = NULL;
    Py_BEGIN_ALLOW_THREADS
    if (pthread_create(&thread, NULL, call_with_lock, callable) == 0) {
        pthread_join(thread, &result);
    }
    Py_END_ALLOW_THREADS
    return result;
}

static PyMethodDef functions[] = {
    {"sentinels", sentinels, METH_NOARGS, NULL},
    {"parse", (PyCFunction)(void (*)(void))parse, METH_VARARGS | METH_KEYWORDS, NULL},
    {"describe", describe, METH_VARARGS, NULL},
    {"from_thread", from_thread, METH_O, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "probe", .m_methods = functions};

PyMODINIT_FUNC PyInit_probe(void) { return PyModuleDef_Init(&definition); }
