"""The functions that compute annotations."""

import ast


class Outer:
    def method(self, value: int):
        pass


assert Outer.method.__annotate__.__qualname__ == "Outer.method.__annotate__"

try:
    exec("__conditional_annotations__ = 0\nvalue: int", {})
except TypeError as error:
    assert str(error) == "'int' object is not a set"
else:
    raise AssertionError("it did not fail")


def refusal(source):
    try:
        compile(source, "<test>", "exec")
    except (SyntaxError, ValueError) as error:
        return error.args[0]


# Constants that become text are held to the limit on decimal digits.
POSTPONED = "from __future__ import annotations\nx: "
assert refusal(POSTPONED + hex(10**4300 - 1)) is None
for number in hex(10**4300), "0x" + "f" * 50_000:
    for source in POSTPONED + number, f"match x:\n case {{{number}: 1, {number}: 2}}: pass":
        assert refusal(source).startswith("Exceeds the limit (4300 digits)")
assert refusal("match x:\n case {1e999: 1, 1e999: 2}: pass") == "mapping pattern checks duplicate key (inf)"

tree = ast.parse(POSTPONED + "0")
spellings = {complex(1, -float("nan")): "(1+nanj)", (-1e999,): "(-1e309,)", frozenset([1]): "frozenset({1})"}
for value, text in spellings.items():
    tree.body[1].annotation.value = value
    assert text in compile(tree, "<test>", "exec").co_consts, text

print("ok")
