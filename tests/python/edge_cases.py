"""Results and errors at the edges of the built-in types."""

import _sre
import collections
import concurrent.futures
import marshal
import sys
import threading
import types


def raises(expected, function, *arguments):
    try:
        function(*arguments)
    except expected:
        return True
    return False


def keeps_identity(n):
    class Echo:
        __getitem__ = __add__ = __radd__ = lambda self, other: other

    x = n + 1000
    table = {}
    table[x] = 1
    y = n + 1000
    z = n + 2000
    return next(iter(table)) is x and Echo()[y] is y and z + Echo() is z and x == y and x is not y


assert all(keeps_identity(n) for n in range(200))
assert sorted([2**53 + 1, 2**53, 0.5]) == [0.5, 2**53, 2**53 + 1]
assert sys.intern(repr(True)) is sys.intern("".join(["Tr", "ue"]))
assert hash(int | str) == hash(frozenset((int, str)))
assert marshal.dumps(0.1, 1) == b"f\x130.10000000000000001"
assert "xyaz".strip("xyz" * 100) == "a"
exec("import os", collections.defaultdict(int))


def grown(pieces):
    text = ""
    for piece in pieces:
        text += piece
    return text


for pieces in ["abé", "aéя", "яéa", "a😀яé"]:
    assert grown(pieces * 9) == pieces * 9 and grown(pieces * 9).encode() == (pieces * 9).encode()


class Closing:
    """A delegate that closes its generator when asked for `throw`."""

    def __iter__(self):
        return self

    def __next__(self):
        return None

    def __getattr__(self, name):
        if name == "throw":
            generator.close()
        raise AttributeError(name)


def delegating():
    yield from Closing()


# CPython itself crashes on these.
if hasattr(sys.implementation, "_rvm_version"):
    generator = delegating()
    next(generator)
    assert raises(ValueError, generator.throw, KeyError())

    circular = property()
    circular.__init__(circular)
    assert raises(RecursionError, getattr, circular, "__name__")

    alias = list
    for _ in range(200_000):
        alias = types.GenericAlias(alias, ())
    threading.stack_size(1 << 21)
    with concurrent.futures.ThreadPoolExecutor() as small_stack:
        assert small_stack.submit(raises, RecursionError, hash, alias).result()
        assert small_stack.submit(raises, RecursionError, getattr, alias, "absent").result()

    class Bypassing(type):
        __setattr__ = object.__setattr__

    assert raises(TypeError, setattr, Bypassing("Class", (), {}), "x", 1)



class Early(type):
    def mro(cls):
        cls.__new__ = lambda cls: 0
        assert raises(TypeError, object.__new__, cls)
        return super().mro()


Early("Class", (), {})

# Code that succeeds inside a look-behind would give a match that ends before it starts. `re` never writes any.
assert raises(RuntimeError, _sre.compile, None, 0, [4, 4, 3, 1, 1, 1], 0, {}, ())
print("ok")
