"""Whatever nests deeply succeeds or raises on a thread with a small stack:  recursion_small_stack.py [DEPTH [CHAIN...]]

The default depth is enough for the large native frames of a debug build. An optimized one needs about 12,000.
"""

import _asyncio
import _thread
import abc
import array
import ast
import collections
import contextvars
import copy
import csv
import datetime
import decimal
import functools
import gc
import io
import itertools
import json
import marshal
import operator
import pickle
import queue
import re
import sys
import time
import types
import typing
import warnings
import weakref
from string.templatelib import Interpolation, Template
from xml.etree.ElementTree import Element, TreeBuilder, fromstring

DEPTH = int(sys.argv[1]) if sys.argv[1:] else 1000


class Plain:
    pass


class Slotted:
    __slots__ = ("inner",)


class Mortal:
    def __del__(self):
        self.inner = None


class Zone(datetime.tzinfo):
    pass


class Text(str):
    pass


class Number(int):
    pass


class Loop:
    def get_debug(self):
        return False


class Stepper:
    def __anext__(self):
        return self.inner


class Exporter:
    def __buffer__(self, flags):
        return memoryview(self.inner)


def holder(make, name="inner"):
    def wrap(inner):
        outer = make()
        setattr(outer, name, inner)
        return outer

    return wrap


def filled(make, method):
    def wrap(inner):
        outer = make()
        getattr(outer, method)(inner)
        return outer

    return wrap


def started(generator):
    generator.send(None)
    return generator


def keep(inner):
    yield


def delegate(inner):
    yield from inner


async def wait(inner):
    await inner


async def relay(inner):
    async for item in inner:
        yield item


def context(inner, variable=contextvars.ContextVar("variable")):
    outer = contextvars.Context()
    outer.run(variable.set, inner)
    return outer


def frame(inner):
    return sys._getframe()


def nothing(*arguments):
    return 0


def code(inner):
    return nothing.__code__.replace(co_consts=(inner,))


def iterators(wrap):
    return lambda: iter([(), ()]), wrap


def functions(wrap):
    return lambda: nothing, wrap


def values(wrap):
    return tuple, wrap


ANCHOR = Plain()
Point = collections.namedtuple("Point", "inner")
T = typing.TypeVar("T")

# How to make the innermost object, and how to put one more around it.
CHAINS = {
    "list": values(lambda x: [x]),
    "tuple": values(lambda x: (x,)),
    "tuple of types": (lambda: int, lambda x: (x,)),
    "named tuple": values(Point),
    "struct sequence": values(lambda x: time.struct_time((x,) + (0,) * 8)),
    "dict": values(lambda x: {0: x}),
    "frozenset": values(lambda x: frozenset([x])),
    "slice": values(slice),
    "dict values": values(lambda x: {0: x}.values()),
    "dict items": values(lambda x: {0: x}.items()),
    "mapping proxy": (dict, types.MappingProxyType),
    "namespace": values(lambda x: types.SimpleNamespace(inner=x)),
    "cell": values(types.CellType),
    "deque": values(lambda x: collections.deque([x])),
    "ordered dict": values(lambda x: collections.OrderedDict(inner=x)),
    "default dict": functions(holder(collections.defaultdict, "default_factory")),
    "instance": values(holder(Plain)),
    "slots": values(holder(Slotted)),
    "finalizer": values(holder(Mortal)),
    "str subclass": values(holder(Text)),
    "int subclass": values(holder(Number)),
    "module": values(holder(lambda: types.ModuleType("module"), "__name__")),
    "module getattr": functions(lambda x: holder(lambda: types.ModuleType("a"), "__getattr__")(x).__getattribute__),
    "thread local": values(holder(_thread._local)),
    "queue": values(filled(queue.SimpleQueue, "put")),
    "future": values(filled(lambda: _asyncio.Future(loop=Loop()), "set_result")),
    "context": values(context),
    "context variable": values(lambda x: contextvars.ContextVar("variable", default=x)),
    "token": values(lambda x: contextvars.Context().run(contextvars.ContextVar("variable").set, x)),
    "weak callback": functions(lambda x: weakref.ref(ANCHOR, x)),
    "weak proxy": functions(lambda x: functools.partial(weakref.proxy(x, x))),
    "code": values(code),
    "closure": values(lambda x: lambda: x),
    "frame": values(frame),
    "traceback": (lambda: None, lambda x, where=sys._getframe(): types.TracebackType(x, where, 0, 1)),
    "exception": values(Exception),
    "key error": values(KeyError),
    "os error": values(lambda x: OSError(1, x)),
    "syntax error": values(SyntaxError),
    "import error": values(ImportError),
    "unicode error": values(holder(lambda: UnicodeEncodeError("a", "b", 0, 1, "c"), "reason")),
    "stop iteration": values(StopIteration),
    "exception context": (Exception, holder(Exception, "__context__")),
    "exception cause": (Exception, holder(Exception, "__cause__")),
    "exception group": (ValueError, lambda x: ExceptionGroup("group", [x])),
    "alias": (lambda: T, lambda x: list[x]),
    "alias origin": (lambda: list, lambda x: types.GenericAlias(x, ())),
    "alias of lists": (lambda: T, lambda x: [x]),
    "union": (lambda: int, lambda x: list[x] | None),
    "type alias": values(lambda x: typing.TypeAliasType("Alias", x)),
    "type variable": (lambda: int, lambda x: typing.TypeVar("T", default=x)),
    "parameter arguments": values(typing.ParamSpecArgs),
    "interpolation": values(Interpolation),
    "template": values(lambda x: Template(Interpolation(x))),
    "syntax tree": (lambda: ast.Constant(1), lambda x: ast.UnaryOp(ast.Not(), x)),
    "element": (lambda: Element("a"), filled(lambda: Element("a"), "append")),
    "element tag": values(Element),
    "tree builder": functions(lambda x: TreeBuilder(x).start),
    "time zone": values(lambda x: datetime.time(tzinfo=holder(Zone)(x))),
    "offset name": values(lambda x: datetime.timezone(datetime.timedelta(), holder(Text)(x))),
    "range": values(lambda x: range(holder(Number)(x))),
    "decimal context": values(holder(type("Context", (decimal.Context,), {}))),
    "match": values(lambda x, pattern=re.compile(""): pattern.match(holder(Text)(x))),
    "memoryview": (bytes, memoryview),
    "exporter": (bytes, holder(Exporter)),
    "pickle buffer": (bytes, pickle.PickleBuffer),
    "view of pickle buffer": (bytes, lambda x: memoryview(pickle.PickleBuffer(x))),
    "array": values(holder(lambda kind=type("Array", (array.array,), {}): kind("b"))),
    "buffered reader": (io.BytesIO, lambda x: io.BufferedReader(x, 1)),
    "buffered writer": (io.BytesIO, lambda x: io.BufferedWriter(x, 1)),
    "buffered pair": (io.BytesIO, lambda x: io.BufferedRWPair(x, io.BytesIO(), 1)),
    "newline decoder": (lambda: None, lambda x: io.IncrementalNewlineDecoder(x, True)),
    "partial": functions(lambda x: holder(lambda: functools.partial(x))(0)),
    "partial argument": functions(lambda x: functools.partial(operator.call, x)),
    "cache": functions(lambda x: functools._lru_cache_wrapper(x, 1, False, tuple)),
    "comparison key": functions(functools.cmp_to_key),
    "key object": values(functools.cmp_to_key(operator.sub)),
    "method": functions(lambda x: types.MethodType(x, 0)),
    "method self": values(lambda x: types.MethodType(nothing, x)),
    "method wrapper": functions(lambda x: x.__call__),
    "native method": values(lambda x: x.__sizeof__),
    "static method": functions(staticmethod),
    "class method": functions(classmethod),
    "property": functions(property),
    "property getter": functions(lambda x: property(x).__get__),
    "super": values(lambda x: super(object, x)),
    "super of super": (lambda: super(int, 0), lambda x: super(super, x)),
    "item getter": values(operator.itemgetter),
    "method caller": values(lambda x: operator.methodcaller("count", x)),
    "list iterator": values(lambda x: iter([x])),
    "call iterator": iterators(lambda x: iter(x.__next__, None)),
    "map": iterators(lambda x: map(tuple, x)),
    "filter": iterators(lambda x: filter(None, x)),
    "zip": iterators(zip),
    "enumerate": iterators(enumerate),
    "accumulate": iterators(itertools.accumulate),
    "batched": iterators(lambda x: itertools.batched(x, 1)),
    "chain": iterators(itertools.chain),
    "chain source": iterators(itertools.chain.from_iterable),
    "compress": iterators(lambda x: itertools.compress(x, [1])),
    "cycle": iterators(itertools.cycle),
    "dropwhile": iterators(lambda x: itertools.dropwhile(nothing, x)),
    "takewhile": iterators(lambda x: itertools.takewhile(nothing, x)),
    "filterfalse": iterators(lambda x: itertools.filterfalse(None, x)),
    "groupby": iterators(itertools.groupby),
    "islice": iterators(lambda x: itertools.islice(x, 1)),
    "pairwise": iterators(itertools.pairwise),
    "repeat": values(itertools.repeat),
    "starmap": iterators(lambda x: itertools.starmap(nothing, x)),
    "tee": iterators(lambda x: itertools.tee(itertools.chain(x), 1)[0]),
    "zip longest": iterators(itertools.zip_longest),
    "csv reader": iterators(csv.reader),
    "generator local": values(lambda x: started(keep(x))),
    "generator expression": iterators(lambda x: (item for item in x)),
    "yield from": iterators(delegate),
    "await": (types.coroutine(lambda: (yield)), wait),
    "async generator": (lambda: None, relay),
    "next awaitable": (lambda: None, lambda x: anext(holder(Stepper)(x), 0)),
}


def throw(error):
    try:
        raise error
    except* KeyError:
        pass


def chain_to(error):
    try:
        raise error
    except BaseException:
        raise KeyError


def show(error):
    sys.stderr = io.StringIO()
    try:
        sys.__excepthook__(type(error), error, None)
    finally:
        sys.stderr = sys.__stderr__


def descriptor_user(descriptor):
    return type("User", (), {"name": descriptor})().name


# Each gets two chains that are alike.
OPERATIONS = {
    "repr": lambda x, y: repr(x),
    "str": lambda x, y: str(x),
    "format": lambda x, y: format(x),
    "equal": operator.eq,
    "order": operator.lt,
    "hash": lambda x, y: hash(x),
    "truth": lambda x, y: bool(x),
    "length": lambda x, y: len(x),
    "length hint": lambda x, y: operator.length_hint(x),
    "item": lambda x, y: x[int],
    "contains": lambda x, y: hasattr(x, "__contains__") and 0 in x,
    "or": operator.or_,
    "iterate": lambda x, y: (iter(x), reversed(x)),
    "next": lambda x, y: next(x),
    "call": lambda x, y: x(),
    "call with one": lambda x, y: x(0),
    "descriptor": lambda x, y: descriptor_user(x),
    "missing": lambda x, y: x.missing,
    "name": lambda x, y: x.name,
    "doc": lambda x, y: x.__doc__,
    "abstract": lambda x, y: x.__isabstractmethod__,
    "closed": lambda x, y: x.closed,
    "parameters": lambda x, y: list[x].__parameters__,
    "substitute": lambda x, y: list[T, x][int],
    "dir": lambda x, y: dir(x),
    "instance": lambda x, y: isinstance(0, x),
    "subclass": lambda x, y: issubclass(int, x),
    "buffer": lambda x, y: memoryview(x),
    "marshal": lambda x, y: marshal.dumps(x),
    "pickle": lambda x, y: pickle.dumps(x),
    "json": lambda x, y: json.dumps(x),
    "copy": lambda x, y: copy.copy(x),
    "deep copy": lambda x, y: x.__deepcopy__({}),
    "constant": lambda x, y: compile(ast.fix_missing_locations(ast.Expression(ast.Constant(x))), "", "eval"),
    "code constant": lambda x, y: (hash(code(x)), code(x) == code(y)),
    "split": lambda x, y: x.split(KeyError),
    "except star": lambda x, y: throw(x),
    "raise": lambda x, y: chain_to(x),
    "find": lambda x, y: (x.findall(".//b"), list(x.itertext())),
    "decode": lambda x, y: x.decode("", True),
    "read": lambda x, y: x.read(1),
    "write": lambda x, y: (x.write(b"ab"), x.flush()),
    "send": lambda x, y: x.send(None),
    "async next": lambda x, y: anext(x).send(None),
    "throw": lambda x, y: x.throw(KeyError),
    "close": lambda x, y: y.close(),
}


def nested(opening, middle, closing=""):
    return opening * DEPTH + middle + closing * DEPTH


def run_source(source):
    attempt(ast.parse, source)
    exec(source, {"a": 1})


def indented(line, depth=99):
    return "".join(" " * level + line + "\n" for level in range(depth)) + " " * depth + "pass"


def subclasses(metaclass):
    root = last = metaclass("Root", (Plain,), {})
    # Each has all of its bases in its resolution order, which soon takes much memory.
    for _ in range(min(DEPTH // 10, 600)):
        last = metaclass("Heir", (last,), {})
    root.__len__ = nothing
    attempt(issubclass, int, root)
    attempt(dir, last)
    attempt(setattr, root, "__bases__", (Mortal,))


def resumed(wrap, method, *arguments):
    """Each link is started before the next is put around it, so the chain outgrows what one call could make."""

    @types.coroutine
    def link(inner):
        yield
        yield from inner

    chain = started(wrap(link([0] * DEPTH)))
    for _ in range(DEPTH):
        chain = started(wrap(link(chain)))
    attempt(chain.send, None)
    getattr(chain, method)(*arguments)


def finalizers():
    class Heir:
        def __del__(self):
            if next(remaining, None):
                Heir()

    remaining = iter(range(1, DEPTH))
    Heir()


def weak_callbacks():
    links = {number: Plain() for number in range(DEPTH)}
    references = [weakref.ref(links[number], functools.partial(links.pop, number + 1)) for number in links]
    del links[0]


def tasks():
    class Running(Loop):
        call_soon = staticmethod(lambda step, *arguments, context: steps.append(step))
        call_exception_handler = nothing

    loop, steps = Running(), []
    _asyncio._set_running_loop(loop)
    chain = _asyncio.Future(loop=loop)
    for _ in range(DEPTH):
        chain = _asyncio.Task(wait(chain), loop=loop)
        steps.pop()()
    _asyncio._set_running_loop(None)
    chain.cancel()


def text_wrappers():
    links = [io.BytesIO()]
    attempt(lambda: [links.append(io.TextIOWrapper(links[-1], "ascii")) for _ in range(DEPTH)])
    for operation in repr, operator.attrgetter("closed", "name"), operator.methodcaller("fileno"):
        attempt(operation, links[-1])
    # Closing from the outside would take cubic time.
    links[0].close()


def endless_python(depth=0):
    return list(map(endless_python, [depth + 1]))


SOURCES = [
    *(nested(opening, "a", closing) for opening, closing in ("()", "[]", "{}", ("a(", ")"), ("f'{", "}'"))),
    *(opening * 190 + "a" + closing * 190 for opening, closing in ("()", "[]", ("a(", ")"), ("[a for a in ", "]"))),
    *(nested(start, "a") for start in ("-", "not ", "a**", "a+", "a.", "a<", "lambda:", "a if a else ", "a=")),
    *("a" + end * DEPTH for end in ("()", "[a]")),
    *(indented(line) for line in ("if a:", "def f():", "class C:", "def f[T]():")),
    "if a: pass\n" + "elif a: pass\n" * DEPTH,
    "match a:\n case " + "[" * 190 + "b" + "]" * 190 + ": pass",
    "[" * 190 + "b" + "]" * 190 + " = a",
    "def f(a: " + nested("a|", "a") + "): pass",
    "from __future__ import annotations\nb: " + nested("-", "a"),
    "[a " + "for a in a " * (DEPTH // 10) + "]",
    "with " + "a, " * DEPTH + "a: pass",
]

# What is deep without being a chain of one kind of object.
SCENES = {
    "source": lambda: [attempt(run_source, source) for source in SOURCES],
    "json text": lambda: [attempt(json.loads, text) for text in (nested("[", "1", "]"), nested('{"a":', "1", "}"))],
    "marshal data": lambda: [attempt(marshal.loads, start * DEPTH + b"N") for start in (b")\1", b"{N", b">\1\0\0\0")],
    "pickle data": lambda: pickle.loads(b"\x80\4\x8f(N" + b"\x85" * DEPTH + b"\x90."),
    "xml text": lambda: copy.deepcopy(fromstring(nested("<a>", "", "</a>"))),
    "xml entities": lambda: fromstring(
        "<!DOCTYPE a [" + "".join(f'<!ENTITY e{n} "&e{n + 1};">' for n in range(DEPTH)) + "]><a>&e0;</a>"
    ),
    "xml content model": lambda: fromstring("<!DOCTYPE a [<!ELEMENT a " + nested("(", "b", ")") + ">]><a/>"),
    "pattern": lambda: [attempt(re.match, nested(start, "a", end), "a") for start, end in ("()", ("(?=", ")*"))],
    "long match": lambda: [re.match(pattern, "ab" * DEPTH) for pattern in ("(a|b)*c", "(?:(a)(b)?)*?c", "(?>(a|b))*+")],
    "format": lambda: nested("{0:", "", "}").format(0),
    "subclasses": lambda: (subclasses(type), subclasses(abc.ABCMeta)),
    "resumed generators": lambda: [
        attempt(resumed, wrap, *call) for wrap in (delegate, wait) for call in (["close"], ["throw", KeyError])
    ],
    "finalizers": finalizers,
    "weak callbacks": weak_callbacks,
    "tasks": tasks,
    "text wrappers": text_wrappers,
    "native and Python": endless_python,
    "shown group": lambda: show(build(*CHAINS["exception group"])),
    "shown causes": lambda: show(build(*CHAINS["exception cause"])),
    "special methods": lambda: [endless_special(name, use) for name, use in SPECIAL_METHODS.items()],
}

SPECIAL_METHODS = {
    "__call__": operator.call,
    "__getattr__": operator.attrgetter("missing"),
    "__getattribute__": operator.attrgetter("missing"),
    "__get__": operator.attrgetter("itself"),
    "__new__": lambda instance: type(instance)(),
    "__init__": lambda instance: type(instance)(),
    "__repr__": repr,
    "__str__": str,
    "__format__": format,
    "__hash__": hash,
    "__bool__": bool,
    "__len__": len,
    "__index__": operator.index,
    "__float__": float,
    "__neg__": operator.neg,
    "__iter__": iter,
    "__next__": next,
    "__dir__": dir,
    "__buffer__": memoryview,
    "__getitem__": operator.itemgetter(0),
    "__reduce_ex__": pickle.dumps,
    "__bases__": lambda instance: issubclass(instance, int),
}


def endless_special(name, use):
    """The method leads back to itself, mostly with no Python function on the way."""
    for way in range(4):
        kind = type("Endless", (), {})
        kind.itself = instance = kind()
        setattr(kind, name, (instance, kind, property(use), staticmethod(functools.partial(use, instance)))[way])
        attempt(use, instance)


def attempt(function, *arguments):
    try:
        function(*arguments)
    except SystemError:
        raise
    except Exception:
        # Most operations do not suit most objects.
        pass


def build(first, wrap):
    chain = first()
    try:
        for _ in range(DEPTH):
            chain = wrap(chain)
    except RecursionError:
        pass
    return chain


def use_chain(name):
    if name in SCENES:
        return attempt(SCENES[name])
    one, other = build(*CHAINS[name]), build(*CHAINS[name])
    for label, operation in OPERATIONS.items():
        if sys.argv[2:]:
            print(name, label, sep=": ", flush=True)
        attempt(operation, one, other)
    # One ends with its last reference, and the other in a collection.
    cycle = [other]
    cycle.append(cycle)
    del one, other, cycle
    gc.collect()


def descend(levels, function, *arguments):
    """Calls the function under so many native calls."""
    return next(map(descend, [levels - 1], [function], *zip(arguments))) if levels else function(*arguments)


def measure_stack():
    global levels
    while True:
        descend(levels + 1, nothing)
        levels += 1 + levels // 20


def on_small_stack(function, *arguments):
    """A thread gets more than it asks for, so most of its stack is used up first."""
    outcome = []

    def run():
        try:
            descend(levels * 3 // 4, function, *arguments)
        except BaseException as error:
            outcome.append(error)

    _thread.start_joinable_thread(run).join()
    assert not outcome, (arguments, outcome)


# Finalizers run out of stack too.
sys.unraisablehook = nothing
warnings.simplefilter("ignore")
sys.setrecursionlimit(10**8)
_thread.stack_size(256 * 1024)
levels = 0
on_small_stack(attempt, measure_stack)
assert levels > 3
gc.freeze()
for name in sys.argv[2:] or CHAINS | SCENES:
    on_small_stack(use_chain, name)

print("ok")
