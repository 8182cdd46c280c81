// Py_Initialize and Py_Finalize, with a built-in module, threads and a subinterpreter.

#include "check.h"

#include <pthread.h>

static int starts, notes, endings, audits;

static PyObject *note(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyLong_FromLong(++notes);
}

static PyObject *start_module(void) {
    static PyMethodDef functions[] = {{"note", note, METH_NOARGS, NULL}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "host", .m_size = -1, .m_methods = functions};
    starts++;
    return PyModule_Create(&definition);
}

static void count_ending(void) { endings++; }

static int count_audit(const char *event, PyObject *arguments, void *counter) {
    (void)arguments;
    *(int *)counter += strcmp(event, "host.event") == 0;
    return 0;
}

static void *visit(void *unused) {
    CHECK(!PyGILState_Check() && !PyGILState_GetThisThreadState());
    PyGILState_STATE state = PyGILState_Ensure();
    RUN("visits += 1");
    PyGILState_Release(state);

    PyThreadState *own = PyThreadState_New(PyInterpreterState_Main());
    PyEval_AcquireThread(own);
    RUN("visits += 1");
    PyThreadState_Clear(own);
    PyThreadState_DeleteCurrent();
    return unused;
}

static void other_threads_take_turns(void) {
    RUN("visits = 0");
    pthread_t threads[4];
    Py_BEGIN_ALLOW_THREADS
    for (int index = 0; index < 4; index++) CHECK(pthread_create(&threads[index], NULL, visit, NULL) == 0);
    for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
    Py_END_ALLOW_THREADS
    RUN("assert visits == 8");
}

static void a_subinterpreter_has_its_own_modules(void) {
    PyThreadState *main = PyThreadState_Get(), *sub = Py_NewInterpreter();
    CHECK(sub == PyThreadState_Get() && sub->interp != main->interp && PyInterpreterState_GetID(sub->interp) > 0);
    RUN("assert 'visits' not in globals(); import json");
    Py_EndInterpreter(sub);
    CHECK(PyThreadState_Swap(main) == NULL);
    RUN("assert visits == 8");
}

static void each_start_is_fresh(int round) {
    CHECK(!Py_IsInitialized());
    Py_Initialize();
    CHECK(Py_IsInitialized() && !Py_IsFinalizing() && Py_AtExit(count_ending) == 0);
    RUN("import sys; assert 'marker' not in globals() and 'colorsys' not in sys.modules");
    // Code from before PyType_GetDict writes to the dict that all instances share.
    RUN("assert not hasattr(1.0, 'added')");
    CHECK(PyDict_SetItemString(PyFloat_Type.tp_dict, "added", Py_True) == 0);
    PyType_Modified(&PyFloat_Type);
    RUN("assert (1.0).added");
    RUN("import colorsys, host; assert 'host' in sys.builtin_module_names\n"
        "class Marker:\n"
        "    def __del__(self, note=host.note): note()\n"
        "marker = Marker()");
    CHECK(Py_FinalizeEx() == 0 && Py_IsFinalizing());
    CHECK(starts == round && notes == round && endings == round);
}

int main(void) {
    CHECK(PyImport_AppendInittab("host", start_module) == 0);
    for (int round = 1; round <= 3; round++) each_start_is_fresh(round);

    CHECK(PySys_AddAuditHook(count_audit, &audits) == 0);
    Py_Initialize();
    CHECK(PySys_Audit("host.event", "i", 1) == 0 && audits == 1);
    other_threads_take_turns();
    a_subinterpreter_has_its_own_modules();
    // This ends the process, with success.
    RUN("raise SystemExit");
    return 1;
}
