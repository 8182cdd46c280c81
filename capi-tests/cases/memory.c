// The limit on memory.

#include "../suite.h"

CASE(the_memory_limit_holds) {
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 4 << 20));
    CHECK_FAILS(vm, run(vm, "hoard = []\nwhile True: hoard.append([0] * 100)"), RVM_LIMIT, "MemoryError");
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 0));
    CHECK(is_int(eval(vm, "len(bytes(8 << 20))"), 8 << 20));
    CHECK_FAILS(vm, rvm_set_limit(vm, 999, 1), RVM_MISUSE, "no limit");
}

CASE(copies_for_the_system_and_the_xml_parser_count) {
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
    require_modules(vm, "posix pyexpat");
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
}

CASE(the_memory_of_libraries_counts) {
    static const char *const greedy[] = {
        "lzma.LZMACompressor(preset=9)",
        "[bz2.BZ2Compressor() for _ in range(20)]",
        "[zlib.compressobj() for _ in range(1000)]",
        "zstd.ZstdCompressor(22).compress(b'x')",
        "hashlib.scrypt(b'', salt=b'', n=1 << 17, r=8, p=1, maxmem=1 << 30)",
        "db.execute('select length(randomblob(100000000))')",
        "for _ in range(100): db.execute('insert into t values (zeroblob(1000000))')",
    };
    require_modules(vm, "_bz2 _hashlib _lzma _sqlite3 _zstd");
    CHECK_OK(vm, run(vm, "import bz2, hashlib, lzma, sqlite3, zlib\n"
                         "from compression import zstd\n"
                         "db = sqlite3.connect(':memory:')\n"
                         "db.execute('create table t(b)')"));
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 32 << 20));
    for (size_t index = 0; index < sizeof greedy / sizeof *greedy; index++) {
        CHECK_FAILS(vm, run(vm, greedy[index]), RVM_LIMIT, "MemoryError");
    }
    CHECK(is_int(eval(vm, "db.close()\nlen(bytes(20 << 20))"), 20 << 20));
}

static uint64_t memory_used(rvm_vm *vm) {
    uint64_t bytes;
    CHECK_OK(vm, rvm_memory_used(vm, &bytes));
    return bytes;
}

CASE(the_count_follows_what_scripts_hold) {
    uint64_t idle = memory_used(vm);
    CHECK_OK(vm, run(vm, "a = bytes(8 << 20)"));
    CHECK(memory_used(vm) > idle + (8 << 20));
    CHECK_OK(vm, run(vm, "del a"));
    CHECK(memory_used(vm) < idle + (1 << 20));
    CHECK_OK(vm, rvm_memory_used(vm, NULL));
    CHECK_FAILS(NULL, rvm_memory_used(NULL, &idle), RVM_MISUSE, "NULL");
    CHECK(idle == 0);
}

CASE(a_full_instance_reports_and_recovers) {
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 4 << 20));
    CHECK_FAILS(vm, run(vm, "a = None\nwhile True: a = [a, 'the last straw']"), RVM_LIMIT, "'the last straw']");
    CHECK_OK(vm, run(vm, "del a"));
    // This leaves no block of any size, and keeps the exceptions too.
    CHECK_FAILS(vm,
                run(vm, "a = [None] * 200_000\n"
                        "for at in range(len(a)):\n"
                        "    try: a[at] = bytes(at % 600)\n"
                        "    except MemoryError as error: a[at] = error\n"
                        "bytes(1 << 20)"),
                RVM_LIMIT, "MemoryError");
    CHECK(memory_used(vm) < 5 << 20);
    CHECK_OK(vm, run(vm, "del a"));
    CHECK(is_int(eval(vm, "len(bytes(2 << 20))"), 2 << 20));
}

CASE(garbage_is_collected_before_the_limit) {
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 16 << 20));
    CHECK_OK(vm, run(vm, "for _ in range(500): cycle = [bytes(1 << 20)]; cycle.append(cycle)"));
}

CASE(the_compilers_memory_counts) {
    static const char *const greedy[] = {
        "compile('a;' * 1_000_000, '', 'exec')",
        "compile(''.join(f'{\" \" * n}try: f()\\n{\" \" * n}finally:\\n' for n in range(19))\n"
        "        + ' ' * 19 + 'f();' * 99, '', 'exec')",
        "compile(''.join(f'f(\"{n:04}\" * 1024 + \"x\" * 4096)\\n' for n in range(4000)), '', 'exec')",
        "compile(ast.Expression(tower(60, ast.Constant(1, **place), lambda it: ast.List([it, it], **place))),\n"
        "        '', 'eval')",
        "compile(ast.Expression(ast.Constant(tower(60, 1, lambda it: (it, it)), **place)), '', 'eval')",
    };
    CHECK_OK(vm, run(vm, "import ast\n"
                         "place = dict(lineno=1, col_offset=0)\n"
                         "def tower(height, it, double):\n"
                         "    return tower(height - 1, double(it), double) if height else it"));
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 32 << 20));
    for (size_t index = 0; index < COUNT(greedy); index++) {
        CHECK_FAILS(vm, run(vm, greedy[index]), RVM_LIMIT, "MemoryError");
    }
    CHECK(is_int(eval(vm, "len(bytes(20 << 20))"), 20 << 20));
}

CASE(an_error_for_the_limit_keeps_no_variables) {
    rvm_value error;
    CHECK_OK(vm, run(vm, "def fill():\n"
                         "    hoard = []\n"
                         "    while True: hoard.append(bytes(1000))\n"
                         "def retry():\n"
                         "    try: fill()\n"
                         "    except MemoryError: fill()"));
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 8 << 20));
    CHECK_FAILS(vm, run(vm, "retry()"), RVM_LIMIT, "in fill");
    CHECK_OK(vm, rvm_error_take(vm, &error));
    CHECK(is_int(eval(vm, "len(bytes(6 << 20))"), 6 << 20));
}

CASE(a_long_message_is_cut_under_a_limit) {
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 8 << 20));
    CHECK_FAILS(vm, run(vm, "raise ValueError('x' * 5_000_000)"), RVM_EXCEPTION, "xxx...");
    CHECK(strlen(rvm_error_text(vm)) < 100000);
}
