// Options, and the callbacks for output, input and import.

#include "../suite.h"

static rvm_config *new_config(void) {
    rvm_config *config;
    CHECK_OK(NULL, rvm_config_new(&config));
    return config;
}

static rvm_vm *start_with(rvm_config *config) {
    rvm_vm *vm;
    CHECK_OK(NULL, rvm_new(config, &vm));
    rvm_config_free(config);
    return vm;
}

BARE_CASE(each_option_has_its_effect) {
    const char *const options[][3] = {
        {"executable", "/opt/game/bin/python", "sys.executable == '/opt/game/bin/python'"},
        {"stdlib", ".", "sys.path[0] == '.'"},
        {"write_bytecode", "0", "sys.dont_write_bytecode"},
        {"site", "0", "'site' not in sys.modules"},
        {"site", "1", "'site' in sys.modules"},
        {"warnings", "error::UserWarning", "import warnings; warnings.filters[0][::2] == ('error', UserWarning, 0)"},
        {"jit", "0", "sum(n for n in range(100000)) == 4999950000"},
        {"signals", "0", "import _signal; not callable(_signal.getsignal(2))"},
        {"signals", "1", "import _signal; _signal.getsignal(2) in (_signal.default_int_handler, _signal.SIG_IGN)"},
    };
    for (size_t at = 0; at < COUNT(options); at++) {
        rvm_config *config = new_config();
        CHECK_OK(NULL, rvm_config_set(config, options[at][0], options[at][1]));
        rvm_vm *vm = start_with(config);
        CHECK_OK(vm, run(vm, "import sys"));
        CHECK_PYTHON(vm, options[at][2]);
        CHECK(rvm_free(vm) == RVM_OK);
    }
}

BARE_CASE(one_instance_at_a_time_has_the_signals) {
    rvm_config *config = new_config();
    rvm_vm *first, *second;
    CHECK_OK(NULL, rvm_config_set(config, "signals", "1"));
    CHECK_OK(NULL, rvm_new(config, &first));
    CHECK_FAILS(NULL, rvm_new(config, &second), RVM_EXCEPTION, "another instance has the process's signals");
    CHECK(rvm_free(first) == RVM_OK && rvm_free(start_with(config)) == RVM_OK);
}

static char written[3][1024];

static rvm_status collect(rvm_vm *vm, void *data MAYBE_UNUSED, uint32_t stream, const char *text, size_t size) {
    if (size == 4 && !memcmp(text, "fail", 4)) return rvm_raise(vm, "OSError", "the log is full");
    CHECK((stream == RVM_STDOUT || stream == RVM_STDERR) && strlen(written[stream]) + size < sizeof *written);
    strncat(written[stream], text, size);
    return RVM_OK;
}

BARE_CASE(output_goes_to_the_host_at_once) {
    rvm_config *config = new_config();
    CHECK_OK(NULL, rvm_config_set_output(config, collect, NULL, NULL));
    rvm_vm *vm = start_with(config);
    CHECK_OK(vm, run(vm, "print('caf\xc3\xa9', 1); print('no newline', end='')"));
    CHECK(!strcmp(written[RVM_STDOUT], "caf\xc3\xa9 1\nno newline"));
    CHECK_OK(vm, run(vm, "import sys; sys.stdout.buffer.write(b'\\xff'); print('\\ud800', file=sys.stderr)"));
    CHECK(strchr(written[RVM_STDOUT], '\xff') && !strcmp(written[RVM_STDERR], "\\ud800\n"));
    CHECK_PYTHON(vm, "sys.stdout is sys.__stdout__ and not sys.stdout.isatty() and sys.stdout.encoding == 'utf-8'");
    CHECK_FAILS(vm, run(vm, "print('fail')"), RVM_EXCEPTION, "OSError: the log is full");
    CHECK_OK(vm, run(vm, "class Noisy:\n    def __del__(self, print=print): print('last'); 1 / 0\nnoisy = Noisy()"));
    CHECK(rvm_free(vm) == RVM_OK);
    CHECK(strstr(written[RVM_STDOUT], "last\n") && strstr(written[RVM_STDERR], "ZeroDivisionError"));
}

// It leaves what it makes to `rvm_free`.
static rvm_status hoard(rvm_vm *vm, void *data, uint32_t stream MAYBE_UNUSED, const char *text, size_t size) {
    rvm_value kept;
    CHECK_OK(vm, rvm_str_new(vm, text, size, &kept));
    return rvm_future_new(vm, data, count_call, &kept);
}

BARE_CASE(the_last_finalizer_can_print) {
    rvm_config *config = new_config();
    int frees = 0;
    CHECK_OK(NULL, rvm_config_set(config, "restricted", "1"));
    CHECK_OK(NULL, rvm_config_set_output(config, hoard, &frees, NULL));
    rvm_vm *vm = start_with(config);
    CHECK_OK(vm, run(vm, "import sys\n"
                         "class Last:\n"
                         "    def __del__(self, write=sys.stdout.write): write('the end')\n"
                         "sys.last = Last()"));
    CHECK(frees == 0 && rvm_free(vm) == RVM_OK && frees == 1);
}

// One byte at a time, so that characters are split.
static rvm_status feed(rvm_vm *vm MAYBE_UNUSED, void *data, char *buffer, size_t capacity, size_t *size) {
    const char **rest = data;
    *size = **rest == '!' ? capacity + 1 : **rest != 0;
    if (*size) *buffer = *(*rest)++;
    return RVM_OK;
}

BARE_CASE(input_comes_from_the_host) {
    const char *rest = "caf\xc3\xa9\r\nsecond\nlast";
    rvm_config *config = new_config();
    CHECK_OK(NULL, rvm_config_set_output(config, collect, NULL, NULL));
    CHECK_OK(NULL, rvm_config_set_input(config, feed, &rest, NULL));
    rvm_vm *vm = start_with(config);
    CHECK(is_text(vm, eval(vm, "input('name? ')"), "caf\xc3\xa9") && !strcmp(written[RVM_STDOUT], "name? "));
    CHECK_PYTHON(vm, "import sys; list(sys.stdin) == ['second\\n', 'last']");
    CHECK_FAILS(vm, run(vm, "input()"), RVM_EXCEPTION, "EOFError");
    rest = "!";
    CHECK_FAILS(vm, run(vm, "input()"), RVM_EXCEPTION, "the host's input callback failed: it gave");
    CHECK(rvm_free(vm) == RVM_OK);
}

static const char *part_source = "from . import base\nvalue = base + 1\ndef fail():\n    return 1 / 0\n";

static rvm_status provide(rvm_vm *vm, void *data MAYBE_UNUSED, const char *name, rvm_import_result *result) {
    CHECK(result->struct_size >= sizeof *result && result->content.kind == RVM_NONE && !result->flags);
    if (!strcmp(name, "pack")) {
        result->flags = RVM_IMPORT_PACKAGE;
        result->content = new_text(vm, "base = 1");
    } else if (!strcmp(name, "pack.part")) {
        result->filename = new_text(vm, "assets.zip/part.py");
        return rvm_bytes_new(vm, part_source, strlen(part_source), &result->content);
    } else if (!strcmp(name, "compiled")) {
        return rvm_compile(vm, "value = 3", 9, NULL, &result->content);
    } else if (!strcmp(name, "native")) {
        return rvm_module_new(vm, name, &result->content);
    } else if (!strcmp(name, "broken")) {
        result->content = new_text(vm, "pass\nx = = 1");
    } else if (!strcmp(name, "number")) {
        result->content = rvm_int(1);
    } else if (!strcmp(name, "flagged")) {
        result->flags = 2;
    } else if (!strcmp(name, "json")) {
        return rvm_raise(vm, "ImportError", "json is not allowed");
    }
    return RVM_OK;
}

static rvm_vm *start_with_importer(const char *restricted) {
    rvm_config *config = new_config();
    CHECK_OK(NULL, rvm_config_set(config, "restricted", restricted));
    CHECK_OK(NULL, rvm_config_set_importer(config, provide, NULL, NULL));
    return start_with(config);
}

BARE_CASE(modules_come_from_the_host) {
    for (int is_restricted = 0; is_restricted < 2; is_restricted++) {
        rvm_vm *vm = start_with_importer(is_restricted ? "1" : "0");
        CHECK_PYTHON(vm, "import pack.part, compiled, native, keyword\n"
                         "(pack.part.value, compiled.value, native.__name__) == (2, 3, 'native')");
        CHECK_FAILS(vm, run(vm, "pack.part.fail()"), RVM_EXCEPTION, "zip/part.py\", line 4, in fail\n    return 1 / 0");
        CHECK_FAILS(vm, run(vm, "import pack.absent"), RVM_EXCEPTION, "No module named 'pack.absent'");
        CHECK(rvm_free(vm) == RVM_OK);
    }
}

BARE_CASE(a_hosts_module_is_inspected_and_reloaded) {
    rvm_vm *vm = start_with_importer("0");
    CHECK_PYTHON(vm, "import inspect, importlib, pack.part as part\n"
                     "inspect.getsource(part.fail) == 'def fail():\\n    return 1 / 0\\n'");
    part_source = "value = 'new'";
    CHECK_PYTHON(vm, "importlib.reload(part).value == 'new'");
    CHECK(rvm_free(vm) == RVM_OK);
}

BARE_CASE(an_importers_faults_are_exceptions) {
    rvm_vm *vm = start_with_importer("0");
    CHECK_FAILS(vm, run(vm, "import json"), RVM_EXCEPTION, "ImportError: json is not allowed");
    CHECK_FAILS(vm, run(vm, "import broken"), RVM_EXCEPTION, "import broken\n  File \"<host>/broken.py\", line 2\n");
    CHECK_FAILS(vm, run(vm, "import number"), RVM_EXCEPTION, "source, code or a module, not int");
    CHECK_FAILS(vm, run(vm, "import flagged"), RVM_EXCEPTION, "unknown flags");
    CHECK_FAILS(vm, run(vm, "__import__('pack\\0')"), RVM_EXCEPTION, "ModuleNotFoundError");
    CHECK(rvm_free(vm) == RVM_OK);
}

BARE_CASE(shared_data_is_freed_by_its_last_user) {
    rvm_config *config = new_config();
    rvm_vm *first;
    int frees = 0;
    CHECK_FAILS(NULL, rvm_config_set_output(NULL, collect, &frees, count_call), RVM_MISUSE, "configuration is NULL");
    CHECK_FAILS(NULL, rvm_config_set_input(NULL, feed, &frees, count_call), RVM_MISUSE, "configuration is NULL");
    CHECK_FAILS(NULL, rvm_config_set_importer(NULL, provide, &frees, count_call), RVM_MISUSE, "configuration is NULL");
    CHECK(rvm_config_set_output(config, collect, &frees, count_call) == RVM_OK && frees == 3);
    CHECK(rvm_config_set_output(config, collect, &frees, count_call) == RVM_OK && frees == 4);
    CHECK_OK(NULL, rvm_new(config, &first));
    rvm_vm *second = start_with(config);
    CHECK(rvm_free(first) == RVM_OK && frees == 4);
    CHECK(rvm_free(second) == RVM_OK && frees == 5);
}

BARE_CASE(a_revived_instance_has_only_its_new_hosts_callbacks) {
    for (int round = 0; round < 3; round++) {
        rvm_config *config = new_config();
        CHECK_OK(NULL, rvm_config_set(config, "extensions", "1"));
        CHECK_OK(NULL, rvm_config_set_output(config, round == 1 ? NULL : collect, NULL, NULL));
        rvm_vm *vm = start_with(config);
        CHECK(run(vm, "print(end='.')") == RVM_OK && rvm_free(vm) == RVM_OK);
    }
    CHECK(!strcmp(written[RVM_STDOUT], ".."));
}
