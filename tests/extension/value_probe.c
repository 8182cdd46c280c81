// The values that C reaches through macros and streams: the older string writer, dates, digits and marshal.

#include <Python.h>
#include <datetime.h>
#include <marshal.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// Writes each character of a string straight into the buffer, between brackets.
static PyObject *bracket(PyObject *module, PyObject *text) {
    (void)module;
    _PyUnicodeWriter writer;
    _PyUnicodeWriter_Init(&writer);
    int failed = _PyUnicodeWriter_WriteASCIIString(&writer, "[", 1);
    for (Py_ssize_t index = 0; !failed && index < PyUnicode_GET_LENGTH(text); index++) {
        Py_UCS4 code = PyUnicode_READ_CHAR(text, index);
        failed = _PyUnicodeWriter_Prepare(&writer, 1, code);
        if (!failed) PyUnicode_WRITE(writer.kind, writer.data, writer.pos++, code);
    }
    if (!failed && _PyUnicodeWriter_WriteChar(&writer, ']') == 0) return _PyUnicodeWriter_Finish(&writer);
    _PyUnicodeWriter_Dealloc(&writer);
    return NULL;
}

// Takes a datetime apart with the macros, and builds other values of its parts.
static PyObject *dissect(PyObject *module, PyObject *moment) {
    (void)module;
    int year = PyDateTime_GET_YEAR(moment), month = PyDateTime_GET_MONTH(moment), day = PyDateTime_GET_DAY(moment);
    int hour = PyDateTime_DATE_GET_HOUR(moment), minute = PyDateTime_DATE_GET_MINUTE(moment);
    int second = PyDateTime_DATE_GET_SECOND(moment), microsecond = PyDateTime_DATE_GET_MICROSECOND(moment);
    return Py_BuildValue("NNNO", PyDate_FromDate(year, month, day),
                         PyTime_FromTimeAndFold(hour, minute, second, microsecond, PyDateTime_DATE_GET_FOLD(moment)),
                         PyDelta_FromDSU(0, -hour, microsecond), PyDateTime_DATE_GET_TZINFO(moment));
}

static PyObject *new_year(PyObject *module, PyObject *arguments) {
    (void)module;
    PyTypeObject *type;
    int year;
    if (!PyArg_ParseTuple(arguments, "O!i", &PyType_Type, &type, &year)) return NULL;
    return PyDateTimeAPI->DateTime_FromDateAndTime(year, 1, 1, 0, 0, 0, 0, PyDateTime_TimeZone_UTC, type);
}

// Clears the sign of a copy in place, as Cython's `abs` does for an int of several digits.
static PyObject *magnitude(PyObject *module, PyObject *number) {
    (void)module;
    PyObject *copy = _PyLong_Copy((PyLongObject *)number);
    if (copy) ((PyLongObject *)copy)->long_value.lv_tag &= ~(uintptr_t)_PyLong_SIGN_MASK;
    return copy;
}

// Writes a value between two numbers, and reads all three back, and then past the end.
static PyObject *through_file(PyObject *module, PyObject *value) {
    (void)module;
    FILE *file = tmpfile();
    if (!file) return PyErr_SetFromErrno(PyExc_OSError);
    PyMarshal_WriteLongToFile(-7, file, Py_MARSHAL_VERSION);
    PyMarshal_WriteObjectToFile(value, file, Py_MARSHAL_VERSION);
    PyMarshal_WriteLongToFile(0x1FFFE, file, Py_MARSHAL_VERSION);
    rewind(file);
    long first = PyMarshal_ReadLongFromFile(file);
    PyObject *copy = PyMarshal_ReadObjectFromFile(file);
    int last = PyMarshal_ReadShortFromFile(file);
    PyMarshal_ReadLongFromFile(file);
    fclose(file);
    return Py_BuildValue("lNiN", first, copy, last, PyErr_GetRaisedException());
}

static PyMethodDef functions[] = {
    {"bracket", bracket, METH_O, NULL},
    {"dissect", dissect, METH_O, NULL},
    {"new_year", new_year, METH_VARARGS, NULL},
    {"magnitude", magnitude, METH_O, NULL},
    {"through_file", through_file, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "value_probe", .m_methods = functions};

PyMODINIT_FUNC PyInit_value_probe(void) {
    PyDateTime_IMPORT;
    return PyDateTimeAPI ? PyModule_Create(&definition) : NULL;
}
