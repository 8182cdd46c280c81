"""Formats for `struct`, `%`, `format` and `strftime`, and the values that they are given."""

from collections.abc import Callable
from random import Random
from typing import Any

from .mutation import EDGES, Input, damage, integer, phrase, real, scalar, text, value

LARGE: list[str] = [str(edge) for edge in EDGES] + ["9" * 30, "٣"]


def number(random: Random) -> str:
    return random.choice(LARGE) if random.random() < 0.08 else str(random.randrange(random.choice([4, 25, 400])))


def perhaps(random: Random, *parts: str) -> str:
    return "".join(part for part in parts if random.random() < 0.4)


def make_struct(random: Random) -> Input:
    layout = random.choice(["", *"@=<>!"])
    values: list[object] = []
    for code in random.choices("xcbB?hHiIlLqQnNefdFDspP ", k=random.randint(0, 4)):
        layout += (number(random) if random.random() < 0.3 else "") + code
        fitting = real(random) if code in "efdFD" else b"x" if code in "csp" else integer(random)
        values += [] if code in "x " else [fitting if random.random() < 0.9 else scalar(random)]
    if random.random() < 0.2:
        layout = damage(random, layout, [*"<@0sp\0é\ud800", *LARGE])
    return layout, values, random.randbytes(random.choice([0, 1, 8, 64])), integer(random)


def specification(random: Random) -> str:
    alignment = perhaps(random, random.choice("0 x€😀{\0")) + random.choice("<>^=")
    grouping, precision = random.choice(",_"), "." + number(random) + perhaps(random, random.choice(",_"))
    flags = perhaps(random, alignment, random.choice("+- "), perhaps(random, "z"), "#", "0")
    kind: str = random.choice(["", "", *"bcdeEfFgGnosxX%"])
    return flags + perhaps(random, number(random), grouping, precision) + kind


def conversion(random: Random) -> str:
    width, precision = (random.choice([number(random), number(random), "*"]) for _ in range(2))
    flags = perhaps(random, perhaps(random, "(x)"), phrase(random, "#0- +", 2), width, f".{precision}")
    return f"%{flags}{random.choice('diouxXeEfFgGcrsab%')}"


def field(random: Random) -> str:
    name = random.choice(["", "", "0", "1", "x", number(random)]) + perhaps(
        random, random.choice([".real", "[0]", "[x]"])
    )
    inner = random.choice([specification(random), "{}", "{1}", "{0:{1}}"])
    return "{" + name + perhaps(random, "!" + random.choice("rsax"), f":{inner}") + "}"


def directive(random: Random) -> str:
    modifiers = perhaps(random, perhaps(random, random.choice("_-0^#:EO"), number(random)))
    return f"%{modifiers}{random.choice('aAbBcCdDefFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%+é')}"


def make_format(random: Random) -> Input:
    style, piece = random.choice([("%", conversion), ("{", field), (":", specification), ("time", directive)])
    count = 1 if style == ":" else random.randint(1, 2)
    template = perhaps(random, text(random)[:3]).join(piece(random) for _ in range(count))
    if random.random() < 0.3:
        template = damage(random, template, [*"%{}[]().:!*0\0é😀\ud800", *LARGE])
    if style == "time":
        bounds = [9999, 12, 28, 23, 59, 59, 6, 366, 1]
        return (
            style,
            template,
            [random.randint(1, most) if random.random() < 0.95 else integer(random) for most in bounds],
        )
    makers: list[Callable[[Random], Any]] = [integer, integer, real, real, scalar, value]
    return style, template, [random.choice(makers)(random) for _ in range(count + template.count("*"))]
