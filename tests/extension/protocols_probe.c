// Reaches the corners of the containers, argument formats, buffers and errors that CPython's own tests leave alone.

#include <Python.h>
#include <errno.h>
#include <pthread.h>

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args)

static PyStructSequence_Field point_fields[] = {{"x", "Across."}, {NULL, NULL}, {"z", NULL}, {"label", NULL}, {0}};
static PyStructSequence_Desc point = {"protocols_probe.Point", "A place.", point_fields, 3};
static PyTypeObject StaticPoint;

FUNCTION(new_point_type) {
    (void)args;
    return (PyObject *)PyStructSequence_NewType(&point);
}

FUNCTION(new_point) {
    PyObject *class, *label;
    if (!PyArg_UnpackTuple(args, "new_point", 2, 2, &class, &label)) {
        return NULL;
    }
    PyObject *made = PyStructSequence_New((PyTypeObject *)class);
    for (int index = 0; made != NULL && index < 4; index++) {
        PyStructSequence_SetItem(made, index, index < 3 ? PyLong_FromLong(index) : Py_NewRef(label));
    }
    return made;
}

// Makes room for five items, collects while there are holes, and cuts off those that were not needed.
FUNCTION(cut_short) {
    PyObject *list = PyList_New(5), *tuple = PyTuple_New(5);
    int had_holes = PyList_GetItem(list, 0) == NULL && PyTuple_GetItem(tuple, 0) == NULL && !PyErr_Occurred();
    PyList_SetItem(list, 0, Py_NewRef(args));
    PyTuple_SET_ITEM(tuple, 0, Py_NewRef(args));
    PyGC_Collect();
    PyList_SetSlice(list, 1, 5, NULL);
    _PyTuple_Resize(&tuple, 1);
    return Py_BuildValue("pNN", had_holes, list, tuple);
}

FUNCTION(borrow_six) {
    Py_buffer views[6];
    int last;
    if (PyArg_ParseTuple(args, "y*y*y*y*y*y*i", views, views + 1, views + 2, views + 3, views + 4, views + 5, &last)) {
        for (int index = 0; index < 6; index++) {
            PyBuffer_Release(views + index);
        }
        Py_RETURN_NONE;
    }
    return NULL;
}

static PyObject *nested(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    static char *names[] = {"pair", "letter", "colour", NULL};
    int number, letter = 'a';
    const char *text, *colour = "none";
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "(i(s))|C$s:nested", names, &number, &text, &letter, &colour)) {
        return NULL;
    }
    return Py_BuildValue("[isC, {s:u}]", number, text, letter, colour, L"\u00e9");
}

FUNCTION(steal_and_fail) {
    return Py_BuildValue("(NO[N])", Py_NewRef(args), NULL, Py_NewRef(args));
}

static PyObject *build_twice(const char *format, ...) {
    va_list list;
    va_start(list, format);
    PyObject *first = Py_VaBuildValue(format, list), *second = Py_VaBuildValue(format, list);
    va_end(list);
    return Py_BuildValue("NN", first, second);
}

PyObject *_Py_BuildValue_SizeT(const char *format, ...);

FUNCTION(built) {
    (void)args;
    return Py_BuildValue("NN", build_twice("id", 1, 2.5), _Py_BuildValue_SizeT("y#d", "abc", (Py_ssize_t)2, 0.5));
}

FUNCTION(call_with_ten) {
    PyObject *o = Py_None;
    return PyObject_CallFunctionObjArgs(args, o, o, o, o, o, o, o, o, o, Py_True, NULL);
}

FUNCTION(copy_data) {
    PyObject *target, *source;
    if (!PyArg_ParseTuple(args, "OO", &target, &source) || PyObject_CopyData(target, source) < 0) {
        return NULL;
    }
    Py_RETURN_NONE;
}

FUNCTION(contiguous) {
    return PyMemoryView_GetContiguous(args, PyBUF_READ, 'F');
}

// As lxml does, this describes plain bytes as having no dimensions.
FUNCTION(shapeless) {
    (void)args;
    return PyMemoryView_FromBuffer(&(Py_buffer){.buf = "plain", .len = 5, .itemsize = 1, .readonly = 1});
}

FUNCTION(fail_at) {
    PyErr_SetString(args, "bad");
    PyErr_SyntaxLocationEx("no such file", 3, 7);
    return NULL;
}

FUNCTION(fail_with_files) {
    errno = EEXIST;
    return PyErr_SetFromErrnoWithFilenameObjects(PyExc_IOError, args, args);
}

// As Cython does, this reads the field itself.
FUNCTION(stop_value) {
    return Py_BuildValue("O", ((PyStopIterationObject *)args)->value);
}

FUNCTION(warn_at) {
    return PyErr_WarnExplicitFormat(args, "far.py", 9, "far", NULL, "%d%s", 4, "2") < 0 ? NULL : Py_NewRef(Py_None);
}

static void *interrupt(void *unused) {
    PyErr_SetInterrupt();
    return unused;
}

FUNCTION(interrupt_from_outside) {
    (void)args;
    pthread_t other;
    if (pthread_create(&other, NULL, interrupt, NULL) == 0) {
        pthread_join(other, NULL);
    }
    return PyErr_CheckSignals() < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *events;

static int record(PyDict_WatchEvent event, PyObject *dict, PyObject *key, PyObject *value) {
    PyObject *subject = event == PyDict_EVENT_DEALLOCATED ? dict : key ? key : Py_None;
    PyObject *entry = Py_BuildValue("iOO", event, subject, value ? value : Py_None);
    int status = entry == NULL ? -1 : PyList_Append(events, entry);
    Py_XDECREF(entry);
    return status;
}

FUNCTION(watch) {
    static int watcher = -1;
    watcher = watcher < 0 ? PyDict_AddWatcher(record) : watcher;
    return PyDict_Watch(watcher, args) < 0 ? NULL : Py_NewRef(events);
}

#define ENTRY(name, flags) {#name, (PyCFunction)(void (*)(void))name, flags, NULL}

static PyObject *cut_new_list(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    PyObject *list = PyList_New(3);
    if (list != NULL && (PyList_SetItem(list, 0, Py_True) < 0 || PySequence_DelSlice(list, -2, 3) < 0)) {
        Py_CLEAR(list);
    }
    return list;
}

/* Appends a piece twice to its own start, and the result to itself. */
static PyObject *append_pieces(PyObject *Py_UNUSED(module), PyObject *piece) {
    PyObject *whole = Py_NewRef(piece);
    PyBytes_Concat(&whole, piece);
    PyBytes_Concat(&whole, piece);
    PyBytes_Concat(&whole, whole);
    return whole;
}

static PyObject *mix_allocators(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
#ifdef __SANITIZE_ADDRESS__
    // rvm tells such a block by the word before it, which the sanitizer forbids it to read.
    return PyUnicode_FromString("kept");
#endif
    char *text = PyMem_Realloc(strdup("kept"), 5000);
    PyObject *result = PyUnicode_FromString(text);
    PyMem_Free(text);
    PyObject_Free(malloc(8));
    return result;
}

static PyMethodDef functions[] = {
    ENTRY(new_point_type, METH_NOARGS),
    ENTRY(new_point, METH_VARARGS),
    ENTRY(cut_short, METH_O),
    ENTRY(borrow_six, METH_VARARGS),
    ENTRY(nested, METH_VARARGS | METH_KEYWORDS),
    ENTRY(steal_and_fail, METH_O),
    ENTRY(built, METH_NOARGS),
    ENTRY(call_with_ten, METH_O),
    ENTRY(copy_data, METH_VARARGS),
    ENTRY(contiguous, METH_O),
    ENTRY(shapeless, METH_NOARGS),
    ENTRY(fail_at, METH_O),
    ENTRY(fail_with_files, METH_O),
    ENTRY(stop_value, METH_O),
    ENTRY(warn_at, METH_O),
    ENTRY(interrupt_from_outside, METH_NOARGS),
    ENTRY(watch, METH_O),
    ENTRY(cut_new_list, METH_NOARGS),
    ENTRY(append_pieces, METH_O),
    ENTRY(mix_allocators, METH_NOARGS),
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "protocols_probe", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit_protocols_probe(void) {
    point_fields[1].name = PyStructSequence_UnnamedField;
    if ((events = PyList_New(0)) == NULL || PyStructSequence_InitType2(&StaticPoint, &point) < 0) {
        return NULL;
    }
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && PyModule_AddObjectRef(module, "Point", (PyObject *)&StaticPoint) < 0) {
        Py_CLEAR(module);
    }
    return module;
}
