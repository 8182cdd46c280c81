"""Programs that grow in one way each."""

from typing import NamedTuple


class Source(NamedTuple):
    """A head, then each part repeated with `#` standing for the count so far, then a tail."""

    head: str
    parts: list[str]
    tail: str = ""
    size: int = 2000

    def text(self, size: int) -> str:
        repeated = (part.replace("#", str(at)) for part in self.parts for at in range(size))
        return self.head + "".join(repeated) + self.tail


FUNCTION = "def f(x):\n"

SOURCES = {
    "statements": Source(FUNCTION, [" x = x + g(x, 1)\n"]),
    "one line": Source("", ["a = 'é'; "], "pass"),
    "blank lines": Source("", ["\n   \n"], "pass", 50_000),
    "continued lines": Source("a = ", ["\\\n "], "1", 50_000),
    "passes": Source(FUNCTION, [" pass\n"]),
    "constants": Source(FUNCTION, [" x = #, #.5, 'a#', b'#', #j\n"]),
    "globals": Source("", ["a# = #\n"]),
    "locals": Source(FUNCTION, [" a# = x\n", " g(a#)\n"]),
    "unbound locals": Source(FUNCTION, [" if x: a# = x\n", " g(a#)\n"]),
    "deleted locals": Source(FUNCTION, [" a# = x\n", " if x: del a#\n"]),
    "declared globals": Source(FUNCTION, [" global a#\n", " a# = x\n"]),
    "cells": Source(FUNCTION, [" a# = x\n", " g(lambda: a#)\n"]),
    "parameters": Source("def f(", ["a#=#, "], "): pass"),
    "branching defaults": Source("x = 0\nlambda ", ["a#=x or #, "], ": 0"),
    "type parameters": Source("def f[", ["T#, "], "](): pass"),
    "arguments": Source("lambda: f(", ["a#, ", "*b#, "], ")"),
    "keywords": Source("lambda: f(", ["a#=#, "], ")"),
    "annotations": Source("class C:\n", [" a#: int = #\n"]),
    "conditional annotations": Source("", ["if __name__: a#: int\n"]),
    "attributes": Source("class C:\n def f(self):\n", ["  self.a# = self.__b#\n"]),
    "functions": Source("", ["def f#(a, b=#): return a + b\n"]),
    "equal lambdas": Source("a = [", ["lambda: 0, "], "]"),
    "classes": Source("", ["class C#:\n def f(self): return super().f()\n"], size=1000),
    "methods": Source("class C:\n", [" def f#(self): return #\n"]),
    "decorators": Source("def f():\n", [" @a#\n"], " def g(): pass"),
    "comprehensions": Source(FUNCTION, [" a# = [b# for b# in x]\n"], size=500),
    "generator expressions": Source(FUNCTION, [" a# = (b for b in x)\n"], size=1000),
    "conditions": Source("lambda x: [a for a in x", [" if a != #"], "]"),
    "ifs": Source(FUNCTION, [" if x == #: x = g(x)\n"]),
    "elifs": Source(FUNCTION + " if x: pass\n", [" elif x == #: x = g(x)\n"], size=250),
    "returns": Source(FUNCTION, [" if x == #: return #\n"]),
    "dead code": Source(FUNCTION, [" if 0: x = #\n"]),
    "empty branches": Source(FUNCTION, [" if x: pass\n else: pass\n"]),
    "loops": Source(FUNCTION, [" for a in x:\n  while a: a = g(#)\n"], size=1000),
    "breaks": Source(FUNCTION + " for a in x:\n", ["  if a == #: break\n  if a < #: continue\n"], size=1000),
    "handlers": Source(FUNCTION + " try: g()\n", [" except E# as e: g(e)\n"], size=1000),
    "group handlers": Source(FUNCTION + " try: g()\n", [" except* E#: g()\n"], size=1000),
    "tries": Source(FUNCTION, [" try: g(#)\n except E: pass\n finally: g()\n"], size=1000),
    "returns through finally": Source(FUNCTION + " try:\n", ["  if x == #: return x\n"], " finally: g()"),
    "withs": Source(FUNCTION, [" with x as a: g(#)\n"], size=1000),
    "awaits": Source("async " + FUNCTION, [" yield await x\n"]),
    "cases": Source(FUNCTION + " match x:\n", ["  case [#, a] | {'k': a}: g(a)\n"], size=500),
    "alternatives": Source(FUNCTION + " match x:\n  case -1", [" | #"], ": pass"),
    "captures": Source(FUNCTION + " match x:\n  case [", ["a#, "], "]: pass", 200),
    "pattern keys": Source(FUNCTION + " match x:\n  case {", ["#: _, "], "}: pass"),
    "pattern attributes": Source(FUNCTION + " match x:\n  case C(", ["a#=_, "], "): pass"),
    "ors": Source("lambda x: x", [" or x == #"]),
    "comparisons": Source("lambda x: x", [" < x"]),
    "sums": Source("lambda x: x", [" + x"], size=250),
    "chained calls": Source("lambda x: x", [".f(#)"], size=100),
    "targets": Source("", ["a# = "], "0"),
    "unpacking": Source(FUNCTION + " ", ["a#, "], "= x"),
    "imported names": Source(FUNCTION + " from m import (", ["a#, "], ")"),
    "dotted name": Source(FUNCTION + " import a", [".a#"]),
    "list": Source("a = [", ["-#, "], "]", 10_000),
    "list of names": Source("lambda x: [", ["x, "], "]", 10_000),
    "set": Source("a = {", ["'#', "], "}", 10_000),
    "dict": Source("a = {", ["'k#': (#, [None]),\n"], "}"),
    "string": Source("a = '", ["é\\n\\u20ac#"], "'", 50_000),
    "string of lines": Source("def f():\n '''", ["\n  line #"], "'''", 50_000),
    "adjacent strings": Source("a = (", ["'part #'\n"], ")", 10_000),
    "adjacent f-strings": Source("lambda x: (", ["f'{x}' 'part #'\n"], ")"),
    "fields": Source("lambda x: f'", ["{x=:>{x}} é"], "'"),
    "template fields": Source("lambda x: t'", ["{x!r} #"], "'"),
    "hexadecimal": Source("a = 0x", ["f#"], size=50_000),
    "warnings": Source(FUNCTION, [" x is #; '\\d'\n"], size=1000),
}
