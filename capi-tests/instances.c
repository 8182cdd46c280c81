// Configuration, isolation, threads, the memory limit and the table of functions.

#include <pthread.h>

#include "check.h"

static void configuration_reaches_sys(void) {
    rvm_config *config;
    rvm_vm *vm;
    CHECK_OK(NULL, rvm_config_new(&config));
    CHECK_OK(NULL, rvm_config_set(config, "path", "/plugins/caf\xc3\xa9"));
    CHECK_OK(NULL, rvm_config_set(config, "argv", "host"));
    CHECK_OK(NULL, rvm_config_set(config, "optimize", "1"));
    CHECK_FAILS(NULL, rvm_config_set(config, "optimize", "yes"), RVM_MISUSE, "from 0 to 2");
    CHECK_FAILS(NULL, rvm_config_set(config, "colour", "red"), RVM_MISUSE, "no option 'colour'");
    CHECK_FAILS(NULL, rvm_config_set(config, "stdlib", "/dev/null"), RVM_MISUSE, "/dev/null is not a folder");
    CHECK_FAILS(NULL, rvm_config_set(config, "path", NULL), RVM_MISUSE, "NULL");
    CHECK_FAILS(NULL, rvm_new(config, NULL), RVM_MISUSE, "NULL");
    CHECK_OK(NULL, rvm_new(config, &vm));
    rvm_config_free(config);
    rvm_config_free(NULL);
    CHECK(is_text(vm, eval(vm, "import sys; sys.path[0]"), "/plugins/caf\xc3\xa9"));
    CHECK(is_true(eval(vm, "assert False\nsys.argv == ['host'] and '' not in sys.path")));
    CHECK(rvm_free(vm) == RVM_OK && rvm_free(NULL) == RVM_OK);
}

static void instances_share_nothing_that_can_change(void) {
    rvm_vm *first = start(), *second = start();
    CHECK_OK(first, run(first, "import builtins, json, sys\n"
                               "builtins.len = json.mark = None\n"
                               "sys.setrecursionlimit(50)\n"
                               "class Mine(int): pass"));
    CHECK(is_true(eval(second, "import gc; gc.get_referents(int.__dict__) == []")));
    CHECK_FAILS(first, run(first, "int.mark = 1"), RVM_EXCEPTION, "immutable type");
    CHECK(is_true(eval(second, "import json, sys\n"
                               "len('ab') == 2 and not hasattr(json, 'mark') and sys.getrecursionlimit() == 1000")));
    CHECK(is_true(eval(second, "all(it.__name__ != 'Mine' for it in int.__subclasses__())")));
    CHECK(rvm_free(first) == RVM_OK);
    CHECK(is_text(second, eval(second, "json.dumps([1])"), "[1]"));
    CHECK(rvm_free(second) == RVM_OK);
}

static void *use_shared_instance(void *vm) {
    for (int round = 0; round < 200; round++) {
        CHECK_FAILS(vm, run(vm, "calls.append(sum(range(1000))); 1 / 0"), RVM_EXCEPTION, "ZeroDivisionError");
    }
    return NULL;
}

static void *use_own_instance(void *unused) {
    rvm_vm *vm = start();
    CHECK(is_int(eval(vm, "import collections; len(collections.Counter(str(3 ** 1000)))"), 10));
    CHECK(rvm_free(vm) == RVM_OK);
    return unused;
}

static void any_thread_may_call(void) {
    rvm_vm *vm = start();
    pthread_t threads[6];
    CHECK_FAILS(vm, run(vm, "calls = []; mine"), RVM_EXCEPTION, "NameError");
    for (int at = 0; at < 6; at++) {
        CHECK(pthread_create(&threads[at], NULL, at % 2 ? use_own_instance : use_shared_instance, vm) == 0);
    }
    for (int at = 0; at < 6; at++) {
        CHECK(pthread_join(threads[at], NULL) == 0);
    }
    CHECK(strstr(rvm_error_text(vm), "NameError"));
    CHECK(is_int(eval(vm, "len(calls)"), 600));
    CHECK(rvm_free(vm) == RVM_OK);
}

static void *print_nothing(void *vm) {
    CHECK_OK(vm, run(vm, "print(end='')"));
    return NULL;
}

static void threads_wait_for_start_up(void) {
    rvm_vm *vm = start();
    pthread_t threads[4];
    CHECK_OK(vm, run(vm, "del __builtins__.open"));
    for (int at = 0; at < 4; at++) {
        CHECK(pthread_create(&threads[at], NULL, print_nothing, vm) == 0);
    }
    for (int at = 0; at < 4; at++) {
        CHECK(pthread_join(threads[at], NULL) == 0);
    }
    CHECK(rvm_free(vm) == RVM_OK);
}

static void the_memory_limit_holds(void) {
    rvm_vm *vm = start();
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 4 << 20));
    CHECK_FAILS(vm, run(vm, "hoard = []\nwhile True: hoard.append([0] * 100)"), RVM_LIMIT, "MemoryError");
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 0));
    CHECK(is_int(eval(vm, "len(bytes(8 << 20))"), 8 << 20));
    CHECK_FAILS(vm, rvm_set_limit(vm, 999, 1), RVM_MISUSE, "no limit");
    CHECK(rvm_free(vm) == RVM_OK);
}

static void copies_for_the_system_and_the_xml_parser_count(void) {
    static const char *const greedy[] = {
        "time.strftime('%2000000000Y' + 'x' * 100000)",
        "os.posix_spawn('', [text] * 100, {})",
        "os.posix_spawn('', ['name'], {f'n{n}': text for n in range(100)})",
        "os.posix_spawn('', ['name'], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, text, 0, 0)] * 100)",
        "os.writev(-1, [b''] * (1 << 20))",
        "next(_tokenize.TokenizerIter(iter([f'#{text}\\n'] * 100).__next__, extra_tokens=False))",
        "left.sendmsg([b''], [(0, 0, text.encode())] * 100)",
        "[based(parser()) for _ in range(100)]",
        "[parser(text) for _ in range(100)]",
        "declare('', '<!ENTITY e{n} SYSTEM \"{text}\">')",
        "declare('', '<!ATTLIST {text}{n} a CDATA #IMPLIED>')",
        "declare('<!ELEMENT a (', '{text},')",
    };
    rvm_vm *vm = start();
    CHECK_OK(vm, run(vm, "import _tokenize, os, socket, time\n"
                         "from pyexpat import ParserCreate as parser\n"
                         "text, (left, right) = 'x' * (1 << 20), socket.socketpair()\n"
                         "def based(reader):\n"
                         "    reader.SetBase(text)\n"
                         "    return reader\n"
                         "def declare(opening, each):\n"
                         "    reader = parser()\n"
                         "    reader.Parse('<!DOCTYPE a [' + opening)\n"
                         "    for n in range(100): reader.Parse(each.format(n=n, text=text))"));
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 32 << 20));
    for (size_t index = 0; index < sizeof greedy / sizeof *greedy; index++) {
        CHECK_FAILS(vm, run(vm, greedy[index]), RVM_LIMIT, "MemoryError");
    }
    CHECK(rvm_free(vm) == RVM_OK);
}

static void the_memory_of_libraries_counts(void) {
    static const char *const greedy[] = {
        "lzma.LZMACompressor(preset=9)",
        "[bz2.BZ2Compressor() for _ in range(20)]",
        "[zlib.compressobj() for _ in range(1000)]",
        "zstd.ZstdCompressor(22).compress(b'x')",
        "hashlib.scrypt(b'', salt=b'', n=1 << 17, r=8, p=1, maxmem=1 << 30)",
        "db.execute('select length(randomblob(100000000))')",
        "for _ in range(100): db.execute('insert into t values (zeroblob(1000000))')",
    };
    rvm_vm *vm = start();
    CHECK_OK(vm, run(vm, "import bz2, hashlib, lzma, sqlite3, zlib\n"
                         "from compression import zstd\n"
                         "db = sqlite3.connect(':memory:')\n"
                         "db.execute('create table t(b)')"));
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 32 << 20));
    for (size_t index = 0; index < sizeof greedy / sizeof *greedy; index++) {
        CHECK_FAILS(vm, run(vm, greedy[index]), RVM_LIMIT, "MemoryError");
    }
    CHECK(is_int(eval(vm, "db.close()\nlen(bytes(20 << 20))"), 20 << 20));
    CHECK(rvm_free(vm) == RVM_OK);
}

static void the_table_has_the_same_functions(void) {
    const rvm_api *api = rvm_get_api(RVM_API_VERSION);
    rvm_vm *vm;
    rvm_value value;
    CHECK(api && api->struct_size >= sizeof *api && !rvm_get_api(0) && !rvm_get_api(UINT32_MAX));
    CHECK(api->vm_new(NULL, &vm) == RVM_OK && api->eval(vm, "6 * 7", 5, NULL, &value) == RVM_OK && is_int(value, 42));
    CHECK(api->vm_free(vm) == RVM_OK);
}

static rvm_vm *lasting;

// By now the thread's thread-local destructors have run.
static void an_instance_works_at_exit(void) {
    CHECK(is_text(lasting, eval(lasting, "import array; open('/dev/null').encoding"), "utf-8"));
    CHECK(rvm_free(lasting) == RVM_OK);
}

int main(void) {
    lasting = start();
    atexit(an_instance_works_at_exit);
    configuration_reaches_sys();
    instances_share_nothing_that_can_change();
    any_thread_may_call();
    threads_wait_for_start_up();
    the_memory_limit_holds();
    the_memory_of_libraries_counts();
    copies_for_the_system_and_the_xml_parser_count();
    the_table_has_the_same_functions();
}
