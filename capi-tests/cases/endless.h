// Scripts that only a stop ends soon. The suite checks that it does, and benches/embedding/stops.c how soon.

typedef struct endless_script {
    // A group, a dot and a name.
    const char *name;
    // The native modules that it needs and that some builds lack.
    const char *modules;
    const char *setup;
    const char *work;
} endless_script;

#define SPIN "def spin(*_):\n    while True: pass\n"
#define ITERTOOLS "from itertools import *"
// A list that stands for 2^80 items.
#define TOWER "def tower(kind):\n    it = kind()\n    for _ in range(80): it = kind((it, it))\n    return it\n"
#define BIG_INTEGERS "import math, sys\nsys.set_int_max_str_digits(0)\na = (1 << 40_000_000) // 7\nb = a >> 20_000_000"
#define DECIMALS "from decimal import *\nsetcontext(Context(prec=3_000_000, Emax=MAX_EMAX))"
#define NOISE "import random\nnoise = random.randbytes(1 << 24).translate(b'abcdefghijklmnop' * 16)\n"
#define DATABASE "import sqlite3\ndb = sqlite3.connect(':memory:')\n"
#define FOR_EVER "with recursive c(n) as (select 1 union all select n + 1 from c) "
#define LOCKED "import fcntl, tempfile\nheld = tempfile.NamedTemporaryFile()\nfcntl.flock(held, fcntl.LOCK_EX)\n"

static const endless_script endless_scripts[] = {
    {"python.loop", "", "", "while True: pass"},
    {"python.calls", "", "def fib(n): return n < 2 or fib(n - 1) + fib(n - 2)", "fib(100)"},
    {"python.generator", "", "def endless():\n    while True: yield", "for _ in endless(): pass"},
    {"python.delegation", "", ITERTOOLS "\ndef outer(): yield from repeat(0)", "any(outer())"},
    {"python.except", "", SPIN, "while True:\n    try: spin()\n    except BaseException: pass"},
    {"python.finally", "", SPIN, "try: spin()\nfinally: spin()"},
    {"python.retry", "", SPIN "def again():\n    try: spin()\n    finally: again(), again()", "again()"},
    {"python.exit", "", SPIN "class Stay: __enter__, __exit__ = object, spin", "with Stay(): spin()"},
    {"python.finalizer", "", SPIN "class Slow: __del__ = spin", "while True: Slow()"},
    {"python.cycles", "", SPIN "class Slow: __del__ = spin", "while True: it = Slow(); it.me = it"},
    {"python.weak_callback", "", SPIN "import weakref", "while True: it = set(); ref = weakref.ref(it, spin); del it"},
    {"python.tracer", "", SPIN "import sys", "sys.settrace(spin); spin()"},
    {"python.metaclass", "", SPIN "class Meta(type): mro = spin", "class Never(metaclass=Meta): pass"},
    {"python.compiler", "", "source = 'x = [a + b for a in c if d(e, f=1)]\\n' * 20_000",
     "compile(source, '', 'exec')"},
    {"python.type_parameters", "", "class Wide: __parameters__ = tuple(object() for _ in range(200_000))",
     "list[Wide()].__parameters__"},
    {"python.node_fields", "", "import ast\nclass Wide(ast.AST): _fields = tuple(map(str, range(50_000)))",
     "Wide(**dict.fromkeys(Wide._fields))"},
    {"python.asyncio", "_socket", "import asyncio\nasync def busy():\n    while True: await asyncio.sleep(0)",
     "asyncio.run(busy())"},

    {"iterators.sum", "", ITERTOOLS, "sum(count())"},
    {"iterators.sum_of_range", "", "", "sum(range(10 ** 15))"},
    {"iterators.min", "", ITERTOOLS, "min(repeat(1))"},
    {"iterators.all", "", ITERTOOLS, "all(cycle([1]))"},
    {"iterators.in", "", ITERTOOLS, "-1 in count()"},
    {"iterators.in_range", "", "", "0.5 in range(10 ** 15)"},
    {"iterators.filter", "", ITERTOOLS, "next(filter(None, repeat(0)))"},
    {"iterators.dropwhile", "", ITERTOOLS, "next(dropwhile(bool, repeat(1)))"},
    {"iterators.islice", "", ITERTOOLS, "next(islice(count(), 10 ** 15, None))"},
    {"iterators.chain", "", ITERTOOLS, "next(chain.from_iterable(repeat(())))"},
    {"iterators.groupby", "", ITERTOOLS, "list(groupby(repeat(1)))"},
    {"iterators.permutations", "", ITERTOOLS, "max(permutations(range(50)))"},
    {"iterators.zip", "", ITERTOOLS "\nit = repeat(0)\nfor _ in range(60): it = map(bool, zip(it, it))", "next(it)"},
    {"iterators.set", "", ITERTOOLS, "set(repeat(1))"},
    {"iterators.dict", "", ITERTOOLS, "dict(repeat((1, 2)))"},
    {"iterators.deque", "", ITERTOOLS "\nimport collections", "collections.deque(count(), 0)"},
    {"iterators.reduce", "", ITERTOOLS "\nimport functools", "functools.reduce(min, count())"},
    {"iterators.fsum", "", ITERTOOLS "\nimport math", "math.fsum(repeat(0.5))"},

    {"containers.compare", "", TOWER "a, b = tower(list), tower(list)", "a == b"},
    {"containers.repr", "", TOWER "a = tower(list)", "repr(a)"},
    {"containers.isinstance", "", TOWER "a = tower(tuple)", "isinstance(1, a)"},
    {"containers.collisions", "", "", "set(range(0, 1 << 90, (1 << 61) - 1))"},
    {"containers.growing_list", "", "items = []", "while True: items.append(0)"},
    {"containers.growing_dict", "", "items = {}", "while True: items[len(items)] = 0"},
    {"containers.growing_set", "", "items = set()", "while True: items.add(len(items))"},
    {"containers.union", "", "sets = [set(range(100_000))] * 1_000_000", "set().union(*sets)"},
    {"containers.sort", "", "import random\nitems = list(random.randbytes(1 << 21))", "sorted(items)"},
    {"containers.sort_texts", "", "items = ['x' * 1_000_000 + end for end in 'abc'] * 10_000", "sorted(items)"},

    {"numbers.power", "", "", "3 ** 200_000_000"},
    {"numbers.multiply", "", BIG_INTEGERS, "a * a"},
    {"numbers.divide", "", BIG_INTEGERS, "a // b"},
    {"numbers.modular_power", "", "a = 7 ** 20_000", "pow(3, a, a + 2)"},
    {"numbers.gcd", "", "import math, random\na, b = map(random.getrandbits, [10_000_000] * 2)", "math.gcd(a, b)"},
    {"numbers.to_text", "", BIG_INTEGERS, "str(a)"},
    {"numbers.from_text", "", BIG_INTEGERS, "int('7' * 10_000_000)"},
    {"numbers.factorial", "", "import math", "math.factorial(20_000_000)"},
    {"numbers.decimal_root", "", DECIMALS, "Decimal(2).sqrt()"},
    {"numbers.decimal_logarithm", "", DECIMALS, "Decimal(2).ln()"},

    {"text.backtracking", "", "import re", "re.match('(a*)*b', 'a' * 100)"},
    {"text.search", "", "import re", "re.search('a[ab]*[cd]', 'a' * 1_000_000)"},
    {"text.prefixes", "", "text = 'x' * 1_000_000", "(text + 'a').startswith((text + 'b',) * 1_000_000)"},
    {"text.normalize", "", "import unicodedata", "unicodedata.normalize('NFKC', '\\ufdfa' * 1_000_000)"},
    {"text.codec", "", "text = '\\u0101' * 50_000_000", "text.encode('cp1257')"},
    {"text.test", "", "text = '\\u0101' * 50_000_000", "text.isidentifier()"},
    {"text.json", "", TOWER "import json\na = tower(list)", "json.dumps(a)"},
    {"text.json_input", "", "import json\ntext = '[' + '0,' * 20_000_000 + '0]'", "json.loads(text)"},
    {"text.pickle_input", "", "import pickle\ndata = b'N0' * 50_000_000 + b'N.'", "pickle.loads(data)"},
    {"text.marshal", "", TOWER "import marshal\na = tower(list)", "marshal.dumps(a, 2)"},
    {"text.xml", "pyexpat", "import pyexpat\ntext = b'<a>' + b'<b c=\"d\"/>' * 3_000_000",
     "pyexpat.ParserCreate().Parse(text)"},

    {"libraries.digest", "", "import hashlib\ndata = bytes(1 << 28)", "hashlib.sha3_512(data)"},
    {"libraries.pbkdf2", "_hashlib", "import hashlib", "hashlib.pbkdf2_hmac('sha512', b'', b'', 1 << 30)"},
    {"libraries.scrypt", "_hashlib", "import hashlib", "hashlib.scrypt(b'', salt=b'', n=1 << 14, r=8, p=1000)"},
    {"libraries.zlib", "", NOISE "import zlib", "zlib.compress(noise, 9)"},
    {"libraries.bz2", "_bz2", NOISE "import bz2", "bz2.compress(noise, 1)"},
    {"libraries.lzma", "_lzma", NOISE "import lzma", "lzma.compress(noise)"},
    {"libraries.zstd", "_zstd", NOISE "from compression import zstd", "zstd.compress(noise, 12)"},
    {"libraries.sqlite", "_sqlite3", DATABASE, "db.execute('" FOR_EVER "select max(n) from c')"},
    {"libraries.sqlite_blobs", "_sqlite3", DATABASE, "db.execute('" FOR_EVER "select max(randomblob(500000)) from c')"},
    {"libraries.sqlite_function", "_sqlite3", SPIN DATABASE "db.create_function('spin', 0, spin)",
     "db.execute('select spin()')"},

    {"waits.sleep", "", "import time", "time.sleep(1e6)"},
    {"waits.lock", "", "import threading\nlock = threading.Lock()\nlock.acquire()", "lock.acquire()"},
    {"waits.event", "", "import threading", "threading.Event().wait()"},
    {"waits.queue", "", "import queue", "queue.SimpleQueue().get()"},
    {"waits.thread", "", SPIN "import threading", "it = threading.Thread(target=spin); it.start(); it.join()"},
    {"waits.pipe_input", "posix", "import os\nends = os.pipe()", "os.read(ends[0], 1)"},
    {"waits.pipe_output", "posix", "import os\nends = os.pipe()", "os.write(ends[1], bytes(1 << 22))"},
    {"waits.socket_input", "_socket", "import socket\nends = socket.socketpair()", "ends[0].recv(1)"},
    {"waits.socket_output", "_socket", "import socket\nends = socket.socketpair()", "ends[0].sendall(bytes(1 << 24))"},
    {"waits.socket_all_input", "_socket", "import socket\nends = socket.socketpair()",
     "ends[1].send(b'a'), ends[0].recv(1 << 20, socket.MSG_WAITALL)"},
    {"waits.socket_message", "_socket", "import socket\nends = socket.socketpair()",
     "ends[0].sendmsg([bytes(1 << 24)])"},
    {"waits.socket_all_message", "_socket", "import socket\nends = socket.socketpair()",
     "ends[1].send(b'a'), ends[0].recvmsg(1 << 20, 0, socket.MSG_WAITALL)"},
    {"waits.socket_write", "_socket", "import os, socket\nends = socket.socketpair()",
     "os.write(ends[0].fileno(), bytes(1 << 22))"},
    {"waits.socket_file", "_socket",
     "import os, socket\nends = socket.socketpair()\nfile = os.memfd_create('')\nos.ftruncate(file, 1 << 24)",
     "os.sendfile(ends[0].fileno(), file, 0, 1 << 24)"},
    {"waits.pipe_vectors", "posix", "import os\nends = os.pipe()", "os.writev(ends[1], [bytes(1 << 20)] * 4)"},
    {"waits.select", "select", "import select", "select.select([], [], [])"},
    {"waits.asyncio", "_socket", "import asyncio", "asyncio.run(asyncio.sleep(1e6))"},
    {"waits.file_lock", "fcntl", LOCKED "other = open(held.name)", "fcntl.flock(other, fcntl.LOCK_EX)"},
    {"waits.signal", "posix", "import signal", "signal.pause()"},
    {"waits.shell", "posix", "import os", "os.system('sleep 2')"},
    {"waits.child", "posix", "import subprocess\nchild = subprocess.Popen('cat', stdin=subprocess.PIPE)",
     "child.wait()"},
};
