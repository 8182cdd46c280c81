"""Makes failing inputs fewer and smaller, for as long as they still fail."""

import time
from collections.abc import Callable, Iterator
from opcode import opmap
from typing import Any

from .mutation import Input


def spans(length: int, least: int = 1) -> Iterator[tuple[int, int]]:
    """The whole, then halves, quarters and so on."""
    size = 1 << length.bit_length()
    while (size := size // 2) >= least:
        yield from ((start, min(start + size, length)) for start in reversed(range(0, length, size)))


def reductions(value: Any) -> Iterator[Any]:
    """Simpler values. A tuple is a record, which keeps its length."""
    if type(value) in (str, bytes, list):
        yield from (value[:start] + value[end:] for start, end in spans(len(value)))
    if isinstance(value, tuple | list):
        for at, item in enumerate(value):
            yield from (type(value)([*value[:at], less, *value[at + 1 :]]) for less in reductions(item))
    if isinstance(value, dict) and "co_code" in value:
        # Instructions are blanked, since removing one would move the targets of jumps.
        code, blank = value["co_code"], bytes([opmap["NOP"], 0])
        for start, end in spans(len(code), 2):
            if (less := code[:start] + blank * ((end - start) // 2) + code[end:]) != code:
                yield value | {"co_code": less}
        yield from (value | {name: b""} for name in ("co_exceptiontable", "co_linetable") if value[name])
    if type(value) is int and value:
        yield 0


def shrink(inputs: list[Input], fails: Callable[[list[Input]], bool], seconds: float) -> list[Input]:
    deadline, tried = time.monotonic() + seconds, 0
    has_shrunk = False
    while True:
        # After a success the search goes on from where it was, and starts again only at the end.
        for number, candidate in enumerate(reductions(inputs)):
            if time.monotonic() > deadline:
                return inputs
            if number >= tried and candidate and fails(candidate):
                inputs, tried, has_shrunk = candidate, number, True
                break
        else:
            if not has_shrunk:
                return inputs
            tried, has_shrunk = 0, False
