"""marshal and code objects: round trips, cycles, streams and damaged data."""

import io
import marshal
import sys
import types


def refuses(error, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except error:
        return True
    return False


def fields(code):
    return [getattr(code, name) for name in ("co_code", "co_varnames", "co_cellvars", "co_linetable", "co_qualname")]


VALUES = [None, True, ..., StopIteration, -(2**31), 2**31, -(10**40), 0.1, 1 - 2j, "é\ud800", "x" * 300, b"\0", {1: ()}]
for version in range(6):
    assert marshal.loads(marshal.dumps([*VALUES, {1, "a"}, frozenset()], version)) == [*VALUES, {1, "a"}, frozenset()]
assert marshal.loads(marshal.dumps(slice(1, None))) == slice(1, None)
assert refuses(ValueError, marshal.dumps, slice(1), 4) and refuses(ValueError, marshal.dumps, object())

# The kinds of variables survive, so a comprehension's variable stays hidden.
module = compile("seen = [sorted(locals()) for hidden in [0]]\nafter = 'hidden' in locals()", "<test>", "exec")
for copy in marshal.loads(marshal.dumps(module)), module.replace(co_name="other").replace(co_name="<module>"):
    namespace = {}
    exec(copy, namespace)
    assert copy == module and fields(copy) == fields(module) and namespace["after"] is False

# Cycles load, except through what cannot exist before its parts.
cycle = ([], {})
cycle[0].append(cycle)
cycle[1]["self"] = cycle[1]
loaded = marshal.loads(marshal.dumps(cycle))
assert loaded[0][0] is loaded and loaded[1]["self"] is loaded[1]
assert refuses(ValueError, marshal.loads, b"\xbe\1\0\0\0r\0\0\0\0")
assert refuses(ValueError, marshal.loads, b"\xbar\0\0\0\0NN")

# One table spans code objects and dict keys.
shared = (1.5, "shared")
key, code, again = marshal.loads(marshal.dumps([{shared: 0}, module.replace(co_consts=shared), shared]))
assert next(iter(key)) is code.co_consts is again


class Pipe(io.RawIOBase):
    def __init__(self, data):
        self.rest = data

    def readinto(self, buffer):
        piece, self.rest = self.rest[: len(buffer)], self.rest[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)


pipe = Pipe(marshal.dumps(VALUES) + marshal.dumps(module) + b"rest")
assert marshal.load(pipe) == VALUES and marshal.load(pipe) == module and pipe.rest == b"rest"

assert refuses(TypeError, marshal.loads, b"<\1\0\0\0[\0\0\0\0") and refuses(TypeError, marshal.loads, b"{[\0\0\0\0N0")
for holder in [module], (module,), {module}, frozenset([module]), {module: 0}, {0: module}, slice(module):
    assert refuses(ValueError, marshal.dumps, holder, allow_code=False)
    assert refuses(ValueError, marshal.loads, marshal.dumps(holder), allow_code=False)

assert refuses(ValueError, marshal.loads, b"{" * 2001 + b"N")
whole = marshal.dumps([VALUES, module])
assert all(refuses(EOFError, marshal.loads, whole[:length]) for length in range(len(whole)))

one, other = (lambda: 1).__code__, (lambda: 1).__code__
assert one != other and one == one.replace() and hash(one) == hash(one.replace())
assert one.replace(co_consts=(0.0,)) != one.replace(co_consts=(-0.0,))

# CPython would reserve gigabytes for these lengths, and would run this bytecode.
if hasattr(sys.implementation, "_rvm_version"):
    for tag in b"([<>sul":
        assert refuses(EOFError, marshal.loads, bytes([tag]) + b"\xff\xff\xff\x7f")
        assert refuses(EOFError, marshal.load, Pipe(bytes([tag]) + b"\xff\xff\xff\x7f"))
    for bytecode in b"", b"\xe5\0", b"\x52\x09\x23\0", b"\x1f\0\x23\0", b"\x21\0\x23\0", b"\x4c\1":
        assert refuses(SystemError, lambda code: types.FunctionType(code, {})(), one.replace(co_code=bytecode))
    assert types.FunctionType(module.replace(co_stacksize=0), {})() is None

print("ok")
