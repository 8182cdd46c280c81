"""Which native modules the sweep covers. Their classes get their methods called through `samples`."""

COVERED = """
    _abc _ast _asyncio _bisect _blake2 _bz2 _codecs _collections _contextvars _csv _datetime _decimal _elementtree
    _functools _hashlib _heapq _hmac _io _json _lzma _md5 _multibytecodec _opcode _operator _pickle _queue _random _sha1
    _sha2 _sha3 _sqlite3 _sre _stat _statistics _string _struct _suggestions _symtable _tokenize _types _typing
    _warnings _weakref _zoneinfo _zstd array binascii builtins cmath itertools marshal math pyexpat unicodedata zlib
""".split()

# Their functions are not called with arguments at random. Samples and scenes reach the parts that are harmless.
LEFT_OUT = {
    "reaches the system": """
        _ctypes _locale _multiprocessing _posixshmem _posixsubprocess _remote_debugging _signal _socket _ssl _uuid
        faulthandler fcntl grp mmap posix pwd resource select syslog termios time
    """.split(),
    "steers the worker itself": "_imp _lsprof _rvm _thread _tracemalloc atexit gc sys".split(),
    "has only data": """
        _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw _sysconfig errno
    """.split(),
}

# Functions, classes and methods of covered modules that are never called.
NEVER_CALLED = frozenset(
    # These reach files, descriptors or the terminal.
    "FileIO Connection connect open open_code input print print_stack breakpoint __import__ __loader__".split()
    + "enable_load_extension load_extension".split()
    # This is written in Python, and holds a lock that is not reentrant.
    + ["strptime"]
    # These would hand the worker's own variables to the callbacks.
    + "globals locals vars".split()
    # These leave something behind that would change later calls.
    + "register_error register_adapter register_converter field_size_limit setcontext _set_factories".split()
    + "_acquire_lock _release_lock _set_running_loop _enter_task _swap_current_task".split()
)

# The same, for names that are harmless elsewhere.
NEVER_TARGETS = frozenset(
    "queue.get _codecs.register _zoneinfo.ZoneInfo zone_info.no_cache".split()
    + [f"{sample}.__init__" for sample in ("connection", "authorized", "traced", "progressing")]
)
