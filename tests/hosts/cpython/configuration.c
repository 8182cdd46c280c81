// PyConfig and PyInitConfig.

#include "check.h"

#define SUCCEEDS(call) CHECK(!PyStatus_Exception(call))

static void a_command_line_is_parsed_once_and_run(void) {
    char *argv[] = {"host", "-OO", "-Xkey=value", "-c", "import sys; sys.exit(len(sys.argv) + 10 * sys.flags.optimize)", "-O"};
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    SUCCEEDS(PyConfig_SetBytesArgv(&config, 6, argv));
    SUCCEEDS(PyConfig_Read(&config));
    CHECK(config.optimization_level == 2 && config.argv.length == 2 && wcscmp(config.xoptions.items[0], L"key=value") == 0);
    SUCCEEDS(Py_InitializeFromConfig(&config));
    PyConfig_Clear(&config);
    CHECK(Py_RunMain() == 22 && !Py_IsInitialized());
}

static void an_unknown_option_is_an_exit_status(void) {
    wchar_t *argv[] = {L"host", L"--no-such-option"};
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    SUCCEEDS(PyConfig_SetArgv(&config, 2, argv));
    PyStatus status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    if (PyStatus_IsError(status)) Py_ExitStatusException(status);
    CHECK(PyStatus_IsExit(status) && status.exitcode == 2 && !Py_IsInitialized());
}

static void options_are_set_by_name(void) {
    PyInitConfig *config = PyInitConfig_Create();
    char *argv[] = {"caf\xc3\xa9", "-v"}, **items;
    const char *error;
    size_t count;
    CHECK(PyInitConfig_HasOption(config, "dev_mode") && !PyInitConfig_HasOption(config, "colour"));
    CHECK(PyInitConfig_SetInt(config, "argv", 1) < 0 && PyInitConfig_GetError(config, &error) == 1);
    CHECK(strcmp(error, "config option type is not int") == 0);
    CHECK(PyInitConfig_SetInt(config, "bytes_warning", 1) == 0 && PyInitConfig_SetStrList(config, "argv", 2, argv) == 0);
    CHECK(PyInitConfig_SetStr(config, "pycache_prefix", "caches") == 0);
    CHECK(PyInitConfig_GetStrList(config, "argv", &count, &items) == 0 && count == 2 && strcmp(items[0], argv[0]) == 0);
    PyInitConfig_FreeStrList(count, items);
    CHECK(Py_InitializeFromInitConfig(config) == 0);
    PyInitConfig_Free(config);
    RUN("import sys; assert (sys.argv, sys.pycache_prefix) == (['caf\\xe9', '-v'], 'caches')");
    RUN("assert sys.flags.isolated and sys.flags.bytes_warning == 1 and not sys.flags.verbose");

    int level;
    CHECK(PyConfig_Set("optimization_level", Py_True) == 0 && PyConfig_GetInt("optimization_level", &level) == 0 && level == 1);
    RUN("if __debug__ or sys.flags.optimize != 1: raise AssertionError");
    CHECK(PyConfig_Set("isolated", Py_False) < 0 && PyErr_ExceptionMatches(PyExc_ValueError));
    PyErr_Clear();
    CHECK(Py_FinalizeEx() == 0);
}

int main(void) {
    an_unknown_option_is_an_exit_status();
    options_are_set_by_name();
    a_command_line_is_parsed_once_and_run();
}
