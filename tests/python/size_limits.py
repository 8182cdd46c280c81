# Only for Unix: it needs resource limits.
"""The limits in docs/limits.md admit what CPython does, and input far past them is refused under a cap on memory."""

import ast
import json
import marshal
import os
import pickle
import re
import resource


def compiling(make):
    return lambda count: compile(make(count), "<test>", "exec")


def blocks(header):
    return compiling(lambda count: "".join(" " * at + header + "\n" for at in range(count)) + " " * count + "pass")


def nested(depth):
    value = None
    for _ in range(depth):
        value = [value]
    return value


def nested_tree(depth):
    place = {"lineno": 1, "col_offset": 0}
    tree = ast.Name("x", **place)
    for _ in range(depth):
        tree = ast.UnaryOp(ast.USub(), tree, **place)
    return ast.Expression(tree)


def refuses(attempt, count, kinds, words=""):
    try:
        attempt(count)
    except kinds as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"{count} was accepted: {words}")


# AddressSanitizer has reserved far more than the cap by now.
if "ASAN_OPTIONS" not in os.environ:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))

for most, attempt, kind, words in [
    (200, compiling(lambda count: "[" * count + "]" * count), SyntaxError, "too many nested parentheses"),
    (99, blocks("if x:"), IndentationError, "too many levels of indentation"),
    (21, blocks("for a in x:"), SyntaxError, "too many statically nested blocks"),
    (149, compiling(lambda count: "f'{" * count + "x" + "}'" * count), SyntaxError, "too many nested f-strings"),
    (3, compiling(lambda count: "f'" + "{x:" * count + "}" * count + "'"), SyntaxError, "nested too deeply"),
    (255, compiling(lambda count: "a," * count + "*b = x"), SyntaxError, "too many expressions in star-unpacking"),
    (4300, compiling(lambda count: "1" * count), SyntaxError, "Exceeds the limit"),
    (4300, lambda count: int("1" * count), ValueError, "Exceeds the limit"),
    (4300, lambda count: str(10 ** (count - 1)), ValueError, "Exceeds the limit"),
    (1999, lambda count: marshal.dumps(nested(count)), ValueError, "too deeply nested"),
    (1999, lambda count: marshal.loads(b"[\1\0\0\0" * count + b"N"), ValueError, "recursion limit exceeded"),
    (64, lambda count: memoryview(b"a").cast("B", [1] * count), ValueError, "must not exceed 64"),
]:
    attempt(most)
    refuses(attempt, most + 1, kind, words)
    refuses(attempt, most * 30, kind)

# These depend on the stack, of which an unoptimized build needs far more.
for attempt in [
    compiling(lambda count: "-" * count + "x"),
    compiling(lambda count: "lambda: " * count + "x"),
    compiling(lambda count: "x" + ".a" * count),
    lambda count: compile(nested_tree(count), "<test>", "eval"),
    lambda count: re.compile("(" * count + ")" * count),
    lambda count: json.loads("[" * count + "]" * count),
    lambda count: pickle.dumps(nested(count)),
    lambda count: repr(nested(count)),
]:
    attempt(300)
    refuses(attempt, 100_000, (RecursionError, MemoryError))

# A length is not believed before the data is there.
for code in b"s", b"u", b"[", b"(", b"l":
    refuses(marshal.loads, code + b"\xff\xff\xff\x7f", (EOFError, ValueError, MemoryError))
refuses(re.compile, "a{4294967295}", OverflowError, "too large")
assert re.compile("a{4294967294}").match("aa") is None

# The stack of a frame has no limit that source can reach, even if the code has to be verified.
COUNT = 7000
names = [f"a{at}" for at in range(COUNT)]
source = f"""
def outer(x):
    {", ".join(names)} = range({COUNT})
    def inner({", ".join(f"{name}=x" for name in names)}): pass
    return inner.__defaults__, {names[-1]}
"""
exec(marshal.loads(marshal.dumps(compile(source, "<test>", "exec"))), found := {})
assert found["outer"](names) == ((names,) * COUNT, COUNT - 1)

print("ok")
