// Types as binding tools make them, and the parts of objects that those tools reach into.

#include <Python.h>
#include <stddef.h>

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args)

// A static, collectable type with a dict, weak references and a finalizer.
typedef struct {
    PyObject_HEAD
    PyObject *link, *dict, *weak_references;
} Node;

static long finalized;

static int node_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((Node *)self)->link);
    Py_VISIT(((Node *)self)->dict);
    return 0;
}

static int node_clear(PyObject *self) {
    Py_CLEAR(((Node *)self)->link);
    Py_CLEAR(((Node *)self)->dict);
    return 0;
}

static void node_finalize(PyObject *Py_UNUSED(self)) { finalized++; }

static void node_dealloc(PyObject *self) {
    if (PyObject_CallFinalizerFromDealloc(self) < 0) {
        return;
    }
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs(self);
    node_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static Py_ssize_t node_length(PyObject *Py_UNUSED(self)) { return 7; }

static PyMemberDef node_members[] = {{"link", Py_T_OBJECT_EX, offsetof(Node, link), 0, NULL}, {0}};
static PyGetSetDef node_properties[] = {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, NULL, NULL}, {0}};
static PySequenceMethods node_sequence = {.sq_length = node_length};

static PyTypeObject NodeType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "types_probe.Node",
    .tp_basicsize = sizeof(Node),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = node_dealloc,
    .tp_traverse = node_traverse,
    .tp_clear = node_clear,
    .tp_finalize = node_finalize,
    .tp_members = node_members,
    .tp_getset = node_properties,
    .tp_as_sequence = &node_sequence,
    .tp_dictoffset = offsetof(Node, dict),
    .tp_weaklistoffset = offsetof(Node, weak_references),
};

FUNCTION(finalized_count) {
    (void)args;
    return PyLong_FromLong(finalized);
}

// A subclass with one more field, `extra`. With a true second argument, its instances begin as zeroes.
FUNCTION(derive) {
    PyObject *base;
    int is_zeroed = 0;
    if (!PyArg_ParseTuple(args, "O|p", &base, &is_zeroed)) {
        return NULL;
    }
    int has_room = ((PyTypeObject *)base)->tp_itemsize == 0 || PyType_IsSubtype((PyTypeObject *)base, &PyType_Type);
    PyMemberDef members[] = {{has_room ? "extra" : NULL, Py_T_LONG, 0, Py_RELATIVE_OFFSET, NULL}, {0}};
    PyType_Slot slots[] = {{Py_tp_members, members}, {is_zeroed ? Py_tp_new : 0, (void *)PyType_GenericNew}, {0}};
    PyType_Spec spec = {"types_probe.Derived", has_room ? -(int)sizeof(long) : 0, 0, Py_TPFLAGS_BASETYPE, slots};
    return PyType_FromSpecWithBases(&spec, base);
}

FUNCTION(new_without_arguments) { return ((PyTypeObject *)args)->tp_new((PyTypeObject *)args, NULL, NULL); }

// Gives a slot wrapper a docstring, as Cython does.
FUNCTION(document_wrapper) {
    static struct wrapperbase copy;
    copy = *((PyWrapperDescrObject *)args)->d_base;
    copy.doc = "Always seven.";
    ((PyWrapperDescrObject *)args)->d_base = &copy;
    return PyUnicode_FromString(copy.name);
}

static PyObject *adapt(PyObject *self, PyObject *args, void *wrapped) {
    return Py_BuildValue("(nO)", ((lenfunc)wrapped)(self), args);
}

FUNCTION(new_wrapper) {
    (void)args;
    static struct wrapperbase definition = {.name = "measure", .wrapper = adapt};
    return PyDescr_NewWrapper(&NodeType, &definition, (void *)node_length);
}

FUNCTION(instance_method) { return PyInstanceMethod_New(args); }

FUNCTION(dict_at_pointer) { return Py_NewRef(*_PyObject_GetDictPtr(args)); }

FUNCTION(store_in_type) {
    PyTypeObject *type;
    PyObject *value;
    if (!PyArg_ParseTuple(args, "O!O", &PyType_Type, &type, &value) || PyDict_SetItemString(type->tp_dict, "stored", value)) {
        return NULL;
    }
    PyType_Modified(type);
    Py_RETURN_NONE;
}

FUNCTION(is_temporary) { return PyBool_FromLong(PyUnstable_Object_IsUniqueReferencedTemporary(args)); }

FUNCTION(first_is_temporary) {
    return PyBool_FromLong(PyUnstable_Object_IsUniqueReferencedTemporary(PyList_GET_ITEM(args, 0)));
}

// Calls a method of a built-in type that takes one argument, as its table has it.
FUNCTION(call_from_table) {
    PyObject *self, *argument;
    const char *name;
    if (!PyArg_ParseTuple(args, "OsO", &self, &name, &argument)) {
        return NULL;
    }
    for (PyMethodDef *method = Py_TYPE(self)->tp_methods; method->ml_name; method++) {
        if (strcmp(method->ml_name, name) == 0) {
            return method->ml_meth(self, argument);
        }
    }
    Py_RETURN_NOTIMPLEMENTED;
}

// Finds a dict's only value while its count is zero, as a cache does from the value's deallocator.
FUNCTION(find_dying_value) {
    PyObject *key, *value, *again;
    Py_ssize_t position = 0, restart = 0;
    PyDict_Next(args, &position, &key, &value);
    Py_ssize_t count = Py_REFCNT(value);
    Py_SET_REFCNT(value, 0);
    int is_found = PyDict_GetItem(args, key) == value && PyDict_GetItemWithError(args, key) == value;
    PyDict_Next(args, &restart, NULL, &again);
    Py_SET_REFCNT(value, count);
    return PyBool_FromLong(is_found && again == value);
}

FUNCTION(track) {
    Py_ssize_t size = PyLong_AsSsize_t(args);
    return PyLong_FromLong(size ? PyTraceMalloc_Track(77, 4096, (size_t)size) : PyTraceMalloc_Untrack(77, 4096));
}

static PyObject *set_before_ready(PyObject *Py_UNUSED(module), PyObject *name) {
    PyHeapTypeObject *made = (PyHeapTypeObject *)PyType_GenericAlloc(&PyType_Type, 0);
    if (made == NULL) return NULL;
    made->ht_name = Py_NewRef(name);
    made->ht_qualname = Py_NewRef(name);
    made->ht_type.tp_name = "Early";
    made->ht_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HEAPTYPE;
    if (PyObject_SetAttrString((PyObject *)made, "early", Py_True) < 0 || PyType_Ready(&made->ht_type) < 0) {
        Py_CLEAR(made);
    }
    return (PyObject *)made;
}

static PyMethodDef functions[] = {
    {"set_before_ready", set_before_ready, METH_O, NULL},
    {"finalized_count", finalized_count, METH_NOARGS, NULL},
    {"derive", derive, METH_VARARGS, NULL},
    {"new_without_arguments", new_without_arguments, METH_O, NULL},
    {"document_wrapper", document_wrapper, METH_O, NULL},
    {"new_wrapper", new_wrapper, METH_NOARGS, NULL},
    {"instance_method", instance_method, METH_O, NULL},
    {"dict_at_pointer", dict_at_pointer, METH_O, NULL},
    {"store_in_type", store_in_type, METH_VARARGS, NULL},
    {"is_temporary", is_temporary, METH_O, NULL},
    {"first_is_temporary", first_is_temporary, METH_O, NULL},
    {"call_from_table", call_from_table, METH_VARARGS, NULL},
    {"find_dying_value", find_dying_value, METH_O, NULL},
    {"track", track, METH_O, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "types_probe", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit_types_probe(void) {
    PyObject *module = PyType_Ready(&NodeType) ? NULL : PyModule_Create(&definition);
    if (module && PyModule_AddObjectRef(module, "Node", (PyObject *)&NodeType)) {
        Py_CLEAR(module);
    }
    return module;
}
