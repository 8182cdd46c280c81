"""Damaged source text: statements of the standard library and of the specimens, and runs of tokens."""

import ast
import keyword
import re
import sysconfig
import textwrap
import token
from functools import cache
from pathlib import Path
from random import Random

from .bytecode import specimen_sources
from .mutation import Input, damage, damage_bytes, phrase, scalar

MODULES = ["dataclasses", "contextlib", "annotationlib", "fractions", "asyncio/taskgroups", "_pyrepl/utils", "textwrap"]
WORDS = [f" {word} " for word in (*keyword.kwlist, *keyword.softkwlist)] + list(token.EXACT_TOKEN_TYPES)
WORDS += [*"\n\n\n\t\f\r\0\\#'\"{}!?$`xy_01é€\u0301ªﬁ😀\ud800\ufeff\xa0", "\r\n", "\\\n", "\n    ", "\n  ", "'" * 3]
WORDS += ["f'", 'f"', "t'", "rf'", 'f"""', '"""', "b'", "u'", *r"{x!r: {x=} {{ \N{ \N{DASH} \x \U0011 \777".split()]
WORDS += ["0x", "0b2", "0o", "1_", "1e", "1j", "1.", "09", "9" * 5000, "2**", "1<<", "'a'*", "'%s'%", "(x,)", "[*x]"]
WORDS += ["__debug__", "__class__", "__classdict__", "super()", "__x", "print ", "lambda:", "(yield)", "(x:=1)", "[T]"]
WORDS += [" for x in y", " async for x in y", " if x else ", "# type: int\n", "# type: ignore\n", "except*", "**x"]
WORDS += ["from x import *"]
OPENINGS = ["", "", "", "", "from __future__ import annotations\n", "from __future__ import barry_as_FLUFL\n", "\ufeff"]
CODINGS = ["latin-1", "utf-8", "utf-16", "utf-7", "shift_jis", "unicode_escape", "idna", "rot13", "hex", "cp037", "no"]
NESTS = ["(", "[", "-", "not ", "lambda:", "x if x else ", "x+", "x.", "await ", "f'{", "x**", "x=", "x<", "x,", "@x\n"]

# In these, E stands for an expression, N for a name, P for a pattern, B for a block, and C for one that is
# indented further. A semicolon starts a line.
EXPRESSIONS = """N|N|N|1|'s'|None|()|(E).N|E[E]|E[E:E, *E]|E(E, N=E)|E(*E, **E)|(E + E)|(E and E)|(E < E in E)|(not E)
-E|(E if E else E)|(N := E)|(lambda N, *, N=E: E)|(lambda: E)|[E for N in E]|{E: E for N in E if E}|(E for N, N.N in E)
[E async for N in E for N in E]|(yield E)|(yield from E)|(await E)|f'{E!r:{E}}'|t'{E=}'|[E, *E]|{E, E}|{E: E, **E}
super().N|any(E for N in E)|('%s' % (E,))|(E in [1, 2])|(2 ** 70)"""
PATTERNS = "N|_|1|-1+2j|'s'|None|N.N|[P, *N]|[P, P]|[*_, P]|{1: P, **N}|N(P, N=P)|(P as N)|(P or P)"
STATEMENTS = """E|N = E|N, *N = E|N += E|N.N += E|N: E = E|N.N: E|del N, E[E]|return E|return|raise E from E|pass
for N in E:; try:C; finally:;   if E: break|assert E, E|global N|nonlocal N|import N.N as N|from N import N
type N[N: E, *N] = E|while E:; with E:;  if E: continue|if E:B|if E:B;else:B|while E:B|for N in E:B;else:B
while 1:; if E: break; if E:C;else:B|async for N in E:B|with E as N, E:B|async with E:B|try:B;finally:B
try:B;except E as N:B;else:B|try:B;except* E:B;finally:B|def N(N, /, N: E = E, *N) -> E:B|def N():B|async def N():B
@E;def N[N = E](**N):B|class N:B|class N[N](E, N=E):B|match E:; case P if E:C; case P:C"""
NAMES: list[str] = [
    *"abcdefgxyz",
    "__x",
    "__class__",
    "__classdict__",
    "__conditional_annotations__",
    "__annotate__",
    "format",
]
NAMES += "abcdefghijklmnopq"


@cache
def choices(grammar: str) -> list[str]:
    return [form.replace(" or ", " | ") if grammar is PATTERNS else form for form in re.split(r"[|\n]", grammar)]


def expand(random: Random, grammar: str, depth: int, margin: str = "") -> str:
    """A tree of nested scopes and blocks, which parses and so reaches the later stages."""

    def fill(hole: re.Match[str]) -> str:
        match hole[0]:
            case "N":
                return random.choice(NAMES)
            case ";":
                return f"\n{margin}"
            case "B" | "C":
                inner = margin + ("  " if hole[0] == "B" else "   ")
                lines = [expand(random, STATEMENTS, depth - 1, inner) for _ in range(random.randint(1, 2))]
                return "".join(f"\n{inner}{line}" for line in lines)
        return expand(random, EXPRESSIONS if hole[0] == "E" else PATTERNS, min(depth - 1, random.randrange(3)))

    forms = choices(grammar)
    return re.sub(r"\b[ENPBC]\b|;", fill, random.choice(forms if depth > 0 else forms[:4]))


@cache
def statements() -> list[str]:
    library, found = Path(sysconfig.get_path("stdlib")), []
    for source in [*specimen_sources(), *((library / f"{name}.py").read_text() for name in MODULES)]:
        lines = source.splitlines(keepends=True)
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.stmt) and 1 <= (node.end_lineno or 0) - node.lineno < 20:
                found.append(textwrap.dedent("".join(lines[node.lineno - 1 : node.end_lineno])))
    return found


def program(random: Random, depth: int = 3) -> str:
    opening = random.choice(["if x:", "def f(x):", "def f(x):", "async def f(x):", "async def f(x):", "class C:"])
    return opening + "".join(f"\n {expand(random, STATEMENTS, depth, ' ')}" for _ in range(random.randint(1, 2)))


def make_tree(random: Random) -> Input:
    """Source, and edits to its tree. The target takes each number modulo how many choices it has there."""
    source = random.choice(OPENINGS[:5]) + (
        program(random, 2) if random.random() < 0.7 else random.choice(statements())
    )
    plain = [None, [], [None], "", "None", "*", "a.b", "__debug__", -1, 0, 1, 2**31 - 1, -(2**31), scalar(random)]
    edits = [
        (*(random.getrandbits(16) for _ in range(4)), random.choice(plain)) for _ in range(random.choice([1, 1, 2]))
    ]
    return source, edits, random.getrandbits(16)


def make(random: Random) -> Input:
    match random.randrange(10):
        case 0 | 1:
            source = phrase(random, WORDS, 10)
        case 2 if random.random() < 0.1:
            source = random.choice(NESTS) * random.choice([99, 201, 3000]) + random.choice(["x", *WORDS])
        case 2 | 3 | 4 | 5:
            source = damage(random, program(random), WORDS) if random.random() < 0.3 else program(random)
        case _:
            source = damage(random, random.choice(statements()), WORDS)
    source = random.choice(OPENINGS) + source
    if random.random() < 0.75:
        return source, random.getrandbits(16)
    coding = random.choice(["", f"# coding: {random.choice(CODINGS)}\n"])
    data = (coding + source).encode(errors="surrogatepass")
    return damage_bytes(random, data) if random.random() < 0.4 else data, random.getrandbits(16)
