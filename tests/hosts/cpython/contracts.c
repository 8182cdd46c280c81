// What C code relies on in CPython, beyond what its manual promises.

#include "check.h"

static PyObject *global(const char *name) {
    return PyDict_GetItemString(PyModule_GetDict(PyImport_AddModule("__main__")), name);
}

static void a_call_keeps_what_its_caller_has_borrowed(void) {
    RUN("import weakref\n"
        "class Job: pass\n"
        "queue = [Job()]\n"
        "def handle(job):\n"
        "    references = weakref.ref(queue.pop()), weakref.ref(globals().pop('handle'))\n"
        "    return all(reference() for reference in references)\n");
    CHECK(PyObject_CallOneArg(global("handle"), PyList_GET_ITEM(global("queue"), 0)) == Py_True);
}

static void a_new_list_can_be_filled_by_a_slice(void) {
    PyObject *list = PyList_New(2), *items = Py_BuildValue("(i)", 7);
    CHECK(PySequence_SetSlice(list, 0, 2, items) == 0 && PyList_GET_SIZE(list) == 1);
    Py_DECREF(list);
    Py_DECREF(items);
}

static void checking_for_signals_collects(void) {
    RUN("ended = []\n"
        "class Mortal:\n"
        "    def __del__(self): ended.append(1)\n");
    for (int turn = 0; turn < 100000 && !PyList_GET_SIZE(global("ended")); turn++) {
        PyObject *cycle = PyObject_CallNoArgs(global("Mortal"));
        CHECK(PyObject_SetAttrString(cycle, "itself", cycle) == 0 && PyErr_CheckSignals() == 0);
        Py_DECREF(cycle);
    }
    CHECK(PyList_GET_SIZE(global("ended")) > 0);
}

static void a_sign_starts_the_next_number(void) {
    char *end;
    CHECK(PyOS_string_to_double("-15e-1-2", &end, NULL) == -1.5 && strcmp(end, "-2") == 0);
}

static void only_an_exception_is_normalized(void) {
    PyObject *type = (PyObject *)&PyLong_Type, *value = Py_None, *traceback = NULL;
    PyErr_NormalizeException(&type, &value, &traceback);
    CHECK(type == (PyObject *)&PyLong_Type && value == Py_None);
}

static void a_subinterpreter_outlives_its_first_state(void) {
    PyThreadState *main = PyThreadState_Get(), *first = Py_NewInterpreter();
    PyInterpreterState *interpreter = first->interp;
    PyThreadState *next = PyThreadState_New(interpreter);
    PyThreadState_Clear(first);
    PyThreadState_DeleteCurrent();
    PyThreadState_Swap(next);
    RUN("assert sum(range(4)) == 6");
    Py_EndInterpreter(next);
    PyThreadState_Swap(main);
}

static void ensuring_enters_the_interpreter_that_was_left_last(void) {
    PyThreadState *main = PyThreadState_Get(), *sub = Py_NewInterpreter();
    PyEval_SaveThread();
    PyEval_RestoreThread(main);
    PyEval_SaveThread();
    PyGILState_STATE before = PyGILState_Ensure();
    CHECK(PyThreadState_Get() == main);
    PyGILState_Release(before);
    PyEval_RestoreThread(sub);
    Py_EndInterpreter(sub);
    PyThreadState_Swap(main);
}

int main(void) {
    Py_Initialize();
    a_call_keeps_what_its_caller_has_borrowed();
    a_new_list_can_be_filled_by_a_slice();
    checking_for_signals_collects();
    a_sign_starts_the_next_number();
    only_an_exception_is_normalized();
    a_subinterpreter_outlives_its_first_state();
    ensuring_enters_the_interpreter_that_was_left_last();
    return Py_FinalizeEx();
}
