// The `restricted` preset.

#include "../suite.h"

static rvm_vm *start_restricted(const char *folder) {
    rvm_config *config;
    rvm_vm *vm;
    CHECK_OK(NULL, rvm_config_new(&config));
    CHECK_OK(NULL, rvm_config_set(config, "restricted", "1"));
    if (folder) CHECK_OK(NULL, rvm_config_set(config, "path", folder));
    CHECK_OK(NULL, rvm_new(config, &vm));
    rvm_config_free(config);
    return vm;
}

static void check_refused(rvm_vm *vm, const char *const *attempts, size_t count) {
    for (size_t at = 0; at < count; at++) {
        fprintf(stderr, "%s\n", attempts[at]);
        CHECK_FAILS(vm, run(vm, attempts[at]), RVM_EXCEPTION, "not allowed in a restricted instance");
    }
}

BARE_CASE(the_standard_library_works) {
    rvm_vm *vm = start_restricted(NULL);
    CHECK_OK(vm, run(vm, "import argparse, collections, csv, dataclasses, datetime, decimal, email.message, hashlib\n"
                         "import inspect, json, logging, os, pathlib, pickle, random, re, shutil, threading, time\n"
                         "import traceback, typing, unittest, uuid, zipfile\n"
                         "print(end='', flush=True)"));
    CHECK_PYTHON(vm, "inspect.getsource(json.loads).startswith('def loads')");
    CHECK_PYTHON(vm, "'decoder.py' in os.listdir(json.__path__[0])");
    CHECK_PYTHON(vm, "datetime.datetime.strptime('2026', '%Y').year == 2026 and uuid.uuid4() != uuid.uuid4()");
    CHECK_PYTHON(vm, "done = []\n"
                     "it = threading.Thread(target=done.append, args=[1]); it.start(); it.join()\n"
                     "done == [1]");
    CHECK_PYTHON(vm, "from concurrent.futures import ThreadPoolExecutor\n"
                     "ThreadPoolExecutor().submit(abs, -2).result() == 2");
    CHECK(rvm_free(vm) == RVM_OK);
}

BARE_CASE(only_the_folders_of_modules_can_be_read) {
    static const char *const attempts[] = {
        "open(secret)",
        "io.FileIO(secret)",
        "io.open_code(secret)",
        "open(os.path.join(plugins, '..', 'secret.txt'))",
        "open(plugins + '.txt')",
        "open(plugin.__file__, 'r+')",
        "open(os.path.join(plugins, 'new'), 'w')",
        "open(plugin.__file__, opener=lambda *_: 0)",
        "open(2, 'w')",
        "open(3, closefd=False)",
        "os.open(plugin.__file__, os.O_RDONLY)",
        "os.stat(secret)",
        "os.stat(0)",
        "os.listdir()",
        "os.scandir(top)",
        "os.remove(plugin.__file__)",
        "os.mkdir(os.path.join(plugins, 'new'))",
    };
    rvm_vm *owner = start();
    const char *plugins;
    rvm_value folder = eval(owner, "import pathlib, tempfile\n"
                                   "temporary = tempfile.TemporaryDirectory()\n"
                                   "top = pathlib.Path(temporary.name)\n"
                                   "(top / 'plugins').mkdir()\n"
                                   "for name in 'plugins/plugin.py', 'plugins.txt', 'secret.txt', 'outside.py':\n"
                                   "    (top / name).write_text('answer = 42')\n"
                                   "str(top / 'plugins')");
    CHECK_OK(owner, rvm_to_utf8(owner, &folder, &plugins, NULL));
    rvm_vm *vm = start_restricted(plugins);
    CHECK_PYTHON(vm, "import io, os, plugin, sys\n"
                     "top = os.path.dirname(plugins := sys.path[0])\n"
                     "secret = os.path.join(top, 'secret.txt')\n"
                     "plugin.answer == 42 and os.listdir(plugins) == ['plugin.py'] and not os.path.exists(secret)");
    check_refused(vm, attempts, COUNT(attempts));
    CHECK_FAILS(vm, run(vm, "sys.path.append(top); import outside"), RVM_EXCEPTION, "No module named 'outside'");
    CHECK(run(vm, "exec(compile('1 / 0', secret, 'exec'))") == RVM_EXCEPTION && !strstr(rvm_error_text(vm), "answer"));
    CHECK_OK(owner, run(owner, "temporary.cleanup()"));
    CHECK(rvm_free(vm) == RVM_OK && rvm_free(owner) == RVM_OK);
}

BARE_CASE(the_process_is_out_of_reach) {
    static const char *const attempts[] = {
        "os._exit(1)",
        "os.abort()",
        "os.chdir('.')",
        "os.system('exit')",
        "os.close(2)",
        "os.pipe()",
        "os.environ['NAME'] = 'value'",
        "signal.signal(signal.SIGINT, signal.SIG_IGN)",
        "signal.raise_signal(signal.SIGTERM)",
        "locale.setlocale(locale.LC_ALL, 'C')",
        "import faulthandler",
        "import gc; gc.get_objects()",
        "_imp.create_dynamic(ModuleSpec('extension', None, origin='extension.so'))",
        "_imp.create_builtin(ModuleSpec(os.name, None)).chdir('.')",
    };
    set_environment("HOST_SECRET", "42");
    rvm_vm *vm = start_restricted(NULL);
    CHECK_PYTHON(vm, "import _imp, locale, os, signal\n"
                     "from importlib.machinery import ModuleSpec\n"
                     "not os.environ");
    check_refused(vm, attempts, COUNT(attempts));
    CHECK(rvm_free(vm) == RVM_OK);
}

BARE_CASE(there_are_no_sockets_children_or_foreign_calls) {
    static const char *const attempts[] = {
        "socket.socket()",
        "socket.socketpair()",
        "socket.gethostname()",
        "select.select([], [], [], 0)",
        "subprocess.run(['true'])",
        "os.fork()",
        "os.kill(os.getpid(), 0)",
        "os.posix_spawn('/bin/true', ['true'], {})",
        "import ctypes",
        "import mmap",
        "import sqlite3",
    };
    rvm_vm *vm = start_restricted(NULL);
    require_modules(vm, "_ctypes _socket _sqlite3 posix");
    CHECK_OK(vm, run(vm, "import asyncio, os, select, socket, subprocess"));
    check_refused(vm, attempts, COUNT(attempts));
    CHECK(rvm_free(vm) == RVM_OK);
}

BARE_CASE(it_excludes_extensions) {
    rvm_config *config;
    CHECK_OK(NULL, rvm_config_new(&config));
    CHECK_FAILS(NULL, rvm_config_set(config, "restricted", "yes"), RVM_MISUSE, "from 0 to 1");
    CHECK_FAILS(NULL, rvm_config_set(config, "path", ""), RVM_MISUSE, "is empty");
    CHECK_OK(NULL, rvm_config_set(config, "restricted", "1"));
    CHECK_FAILS(NULL, rvm_config_set(config, "extensions", "1"), RVM_MISUSE, "exclude each other");
    CHECK_OK(NULL, rvm_config_set(config, "restricted", "0"));
    CHECK_OK(NULL, rvm_config_set(config, "extensions", "1"));
    CHECK_FAILS(NULL, rvm_config_set(config, "restricted", "1"), RVM_MISUSE, "exclude each other");
    rvm_config_free(config);
}
