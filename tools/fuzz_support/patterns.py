"""Regular expressions, as text and as the code that `_sre.compile` takes, with subjects and templates."""

import re
import warnings
from importlib import import_module
from random import Random

from .mutation import EDGES, Input, damage, integer, phrase, text

ATOMS = [
    *"aaabb.^$é€😀ſK",
    *r"\b \B \A \Z \d \w \W \s \1 \2 [ab] [^a] [a-\xff] [\w-] [Ā-ſ漢字あ] [^\s\S] (?!) (?P=n)".split(),
    "",
]
GROUPS = ["(", "(", "(", "(?:", "(?:", "(?P<n>", "(?>", "(?=", "(?!", "(?<=", "(?<!", "(?i:", "(?a:", "(?s:", "(?(1)"]
REPEATS = ["*", "+", "?", "{2}", "{0}", "{,3}", "{2,}", "{1,2}", "{70000}", "{4294967294}"]
WORDS = [*ATOMS, *GROUPS, *REPEATS, *"()[]{}|\\-#", "(?x)", "\\N{", "\\x", "\\U0011", "\\400"]
TEMPLATES = [*r"x é 😀 \ \1 \2 \0 \n \99 \g<0> \g<n> \g<".split(), "\\g<" + "9" * 20 + ">"]
FLAGS = [0, 0, 0, re.I, re.M, re.S, re.A | re.I, re.I | re.M | re.S, re.X]
CODE_PIECES = [[word] for word in [*range(45), *range(8), *(edge for edge in EDGES if edge < 2**32)]]


def expression(random: Random, depth: int = 3) -> str:
    parts = []
    for _ in range(random.randint(1, 3)):
        is_group = depth and random.random() < 0.4
        part = f"{random.choice(GROUPS)}{expression(random, depth - 1)})" if is_group else random.choice(ATOMS)
        if part not in ("", "^", "$") and random.random() < 0.4:
            part += random.choice(REPEATS[: random.choice([8, 8, 8, 10])]) + random.choice(["", "", "?", "+"])
        parts.append(part)
    return random.choice(["", "", "|"]).join(parts)


def subject(random: Random) -> str:
    return random.choice([phrase(random, "ab", 12), phrase(random, "aabA \né€😀", 12), text(random)])


def make_text(random: Random) -> Input:
    pattern = expression(random)
    if random.random() < 0.3:
        pattern = damage(random, pattern, WORDS)
    strings = [pattern, subject(random), phrase(random, TEMPLATES, 3)]
    given = [it.encode(errors="replace") for it in strings] if random.random() < 0.2 else strings
    return *given, int(random.choice(FLAGS)), integer(random), integer(random)


def make_code(random: Random) -> Input:
    while True:
        flags = int(random.choice(FLAGS))
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = import_module("re._parser").parse("(a)?" * random.randrange(2) + expression(random, 2), flags)
            code = [int(word) for word in import_module("re._compiler")._code(tree, flags)]
            break
        except (re.error, OverflowError):
            continue
    if random.random() < 0.2:
        code = damage(random, code, CODE_PIECES)
    # Most damage leaves the length alone, on which every offset in the code depends.
    for _ in range(random.choice([0, 1, 1, 2]) if code else 0):
        at = random.randrange(len(code))
        code[at] = random.choice([*random.choice(CODE_PIECES), code[at] ^ 1, random.choice(code)])
    groups = random.choice([tree.state.groups - 1] * 6 + [tree.state.groups + 2, integer(random)])
    names = (
        random.choice([{}, {"n": 1}, {"n": integer(random)}, {"n": "x"}]),
        random.choice([(), (None, "n"), (1,) * 5]),
    )
    template = [random.choice(["x", "", b"x", None, 0, 1, integer(random)]) if at % 2 else "x" for at in range(5)]
    return code, groups, *names, subject(random), template[: random.randint(0, 5)], integer(random), integer(random)
