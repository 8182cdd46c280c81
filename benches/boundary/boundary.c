/* The C half of the boundary benchmark: functions that do as little as each way across allows. */

#include <Python.h>

static PyObject *nothing(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) { Py_RETURN_NONE; }

static PyObject *add_fast(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "expected 2 arguments, got %zd", count);
    long sum = PyLong_AsLong(arguments[0]) + PyLong_AsLong(arguments[1]);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(sum);
}

static PyObject *add_parsed(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"a", "b", NULL};
    long a;
    double b;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "ld", names, &a, &b)) return NULL;
    return Py_BuildValue("(ld)", a, a + b);
}

/* Defines `name(subject, detail, count)`, which evaluates a new reference that many times. */
#define REPEAT(name, reference)                                                            \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *arguments) {              \
        PyObject *subject, *detail;                                                        \
        Py_ssize_t count;                                                                  \
        if (!PyArg_ParseTuple(arguments, "OOn", &subject, &detail, &count)) return NULL;   \
        while (count-- > 0) {                                                              \
            PyObject *result = (reference);                                                \
            if (result == NULL) return NULL;                                               \
            Py_DECREF(result);                                                             \
        }                                                                                  \
        Py_RETURN_NONE;                                                                    \
    }

REPEAT(call, PyObject_CallOneArg(subject, detail))
REPEAT(call_formatted, PyObject_CallFunction(subject, "O", detail))
REPEAT(call_method, PyObject_CallMethodNoArgs(subject, detail))
REPEAT(get, PyObject_GetAttr(subject, detail))
REPEAT(get_by_text, PyObject_GetAttrString(subject, "x"))
REPEAT(set, PyObject_SetAttr(subject, detail, Py_None) < 0 ? NULL : Py_None)

static PyMethodDef functions[] = {
    {"nothing", nothing, METH_NOARGS, NULL},
    {"add_fast", _PyCFunction_CAST(add_fast), METH_FASTCALL, NULL},
    {"add_parsed", _PyCFunction_CAST(add_parsed), METH_VARARGS | METH_KEYWORDS, NULL},
    {"call", call, METH_VARARGS, NULL},
    {"call_formatted", call_formatted, METH_VARARGS, NULL},
    {"call_method", call_method, METH_VARARGS, NULL},
    {"get", get, METH_VARARGS, NULL},
    {"get_by_text", get_by_text, METH_VARARGS, NULL},
    {"set", set, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "boundary", .m_methods = functions};

PyMODINIT_FUNC PyInit_boundary(void) { return PyModuleDef_Init(&definition); }
