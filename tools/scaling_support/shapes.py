"""Jobs whose cost should be in proportion to a size."""

import ast
import gc
import importlib
import marshal
import py_compile
import sys
import warnings
import weakref
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .sources import SOURCES, Source

Work = Callable[[], object]


class Shape(NamedTuple):
    size: int
    # Given a size, it makes the input and gives the work to measure.
    prepare: Callable[[int], Work]


def compiling(source: Source, size: int) -> Work:
    text = source.text(size)
    warnings.simplefilter("ignore")
    # Running the module has its code verified.
    return lambda: exec(marshal.loads(marshal.dumps(compile(text, "<shape>", "exec"))), {})


def through_tree(source: Source, size: int) -> Work:
    text = source.text(size)
    return lambda: compile(ast.parse(text), "<shape>", "exec")


def refusing(source: Source, size: int) -> Work:
    text = source.text(size)

    def work() -> None:
        try:
            compile(text, "<shape>", "exec")
        except SyntaxError:
            return
        raise AssertionError("the source was accepted")

    return work


def running_hot(source: Source, size: int) -> Work:
    names: dict[str, Any] = {"g": lambda *_: 1}
    exec(source.text(size), names)
    return lambda: [names["f"](count) for count in range(300)]


WRONG_SOURCES = {
    "last line": Source("", ["a = f(#, [b])\n"], "a b"),
    "last item": Source("a = [", ["f(#), "], "a b]"),
    "last key": Source("a = {", ["#: a, "], "a}"),
    "last argument": Source("f(", ["a#=1, "], "a)"),
    "last parameter": Source("def f(", ["a#=1, "], "a): pass"),
    "last target": Source("", ["a#, "], "1 = a"),
    "last of a chain": Source("", ["a# = "], "1 = a"),
    "open string": Source("'''", ["line #\n"], size=50_000),
}

DATA: dict[str, Callable[[int], object]] = {
    "ints": lambda size: [at << 40 for at in range(size)],
    "strings": lambda size: [f"é{at}" for at in range(size)],
    "interned strings": lambda size: [sys.intern(f"a{at}") for at in range(size)],
    "shared tuples": lambda size: [(at, None) for at in range(size)] * 2,
    "dict": lambda size: {at << 32: {"key": at / 2} for at in range(size)},
    "set": lambda size: {str(at) for at in range(size)},
    "sets": lambda size: [frozenset((at, (at,))) for at in range(size)],
    "long int": lambda size: 1 << size * 200,
    "long bytes": lambda size: bytes(size * 50),
}


def marshalling(make: Callable[[int], object], size: int) -> Work:
    value: Any = make(size)
    return lambda: marshal.loads(marshal.dumps(value))


def importing(name: str, path: str, size: int, is_cached: bool = False) -> Work:
    """`#` in the module's name and in its path stands for a count."""
    files = [Path(path.replace("#", str(at))).resolve() for at in range(size)]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("import sys\nclass C:\n def f(self): return sys\n")
        if is_cached:
            py_compile.compile(str(file))
    sys.path.insert(0, str(Path.cwd()))
    return lambda: [importlib.import_module(name.replace("#", str(at))) for at in range(size)]


def searching_long_path(size: int) -> Work:
    for at in range(size):
        Path(str(at)).mkdir()
        sys.path.append(str(Path(str(at)).resolve()))
    Path(sys.path[-1], "last.py").touch()
    return lambda: importlib.import_module("last")


def importing_all_names(size: int) -> Work:
    Path("wide.py").write_text(SOURCES["globals"].text(size))
    sys.path.insert(0, str(Path.cwd()))
    return lambda: exec("from wide import *", {})


class Node:
    def __init__(self, link: object = None) -> None:
        self.link, self.own = link, self


class Finalized(Node):
    def __del__(self) -> None:
        self.link = None


def chain(wrap: Callable[[Any], object], size: int) -> object:
    last = None
    for _ in range(size):
        last = wrap(last)
    return last


def backward_chain(size: int) -> object:
    first = last = Node()
    for _ in range(size):
        last.link = following = Node()
        last = following
    return first


def suspended(link: object) -> object:
    def hold() -> Iterator[object]:
        yield link

    generator = hold()
    next(generator)
    return generator


def weakly_held(size: int) -> object:
    nodes = [Node() for _ in range(size)]
    return nodes, weakref.WeakKeyDictionary(dict.fromkeys(nodes))


def one_target(size: int) -> object:
    target = Node()
    return [weakref.ref(target, id) for _ in range(size)], target


def differing_attributes(size: int) -> object:
    nodes = [Node() for _ in range(size)]
    for at, node in enumerate(nodes):
        setattr(node, f"a{at}", at)
    return nodes


def churn(size: int) -> object:
    kept = []
    for _ in range(size):
        kept.append([Node()])
        Node(Node())
    return kept


GRAPHS: dict[str, Callable[[int], object]] = {
    "wide list": lambda size: [[at] for at in range(size)],
    "wide dict": lambda size: {at: Node() for at in range(size)},
    "chain of lists": partial(chain, lambda link: [link]),
    "chain of tuples": partial(chain, lambda link: (link,)),
    "chain of dicts": partial(chain, lambda link: {0: link}),
    "chain of cycles": partial(chain, Node),
    "chain of closures": partial(chain, lambda link: lambda: link),
    "chain of generators": partial(chain, suspended),
    "chain of finalizers": partial(chain, Finalized),
    "backward chain": backward_chain,
    "weak keys": weakly_held,
    "references to one object": one_target,
    "garbage beside live data": churn,
    "subclasses": lambda size: [type("C", (Node,), {})() for _ in range(size // 10)],
    "sets of attributes": differing_attributes,
}


def collecting(make: Callable[[int], object], size: int) -> Work:
    def work() -> None:
        graph = Node(make(size))
        gc.collect()
        del graph
        gc.collect()

    return work


SHAPES = {
    **{f"source/{name}": Shape(it.size, partial(compiling, it)) for name, it in SOURCES.items()},
    **{f"tree/{name}": Shape(1000, partial(through_tree, SOURCES[name])) for name in ("one line", "classes", "dict")},
    **{f"wrong/{name}": Shape(it.size, partial(refusing, it)) for name, it in WRONG_SOURCES.items()},
    **{f"hot/{name}": Shape(100, partial(running_hot, SOURCES[name])) for name in ("ifs", "locals", "tries")},
    **{f"marshal/{name}": Shape(20_000, partial(marshalling, make)) for name, make in DATA.items()},
    "import/modules": Shape(100, partial(importing, "m#", "m#.py")),
    "import/cached modules": Shape(100, partial(importing, "m#", "m#.py", is_cached=True)),
    "import/packages": Shape(100, partial(importing, "p#", "p#/__init__.py")),
    "import/submodules": Shape(100, partial(importing, "p.m#", "p/m#.py")),
    "import/long path": Shape(200, searching_long_path),
    "import/all names": Shape(2000, importing_all_names),
    **{f"collector/{name}": Shape(30_000, partial(collecting, make)) for name, make in GRAPHS.items()},
}
