"""Prints, for each way across the C API, its group, its name, nanoseconds a round, and KiB kept by a million rounds."""

import functools
import importlib
import os
import time
from collections.abc import Callable
from pathlib import Path

boundary, numpy = map(importlib.import_module, ["boundary", "numpy"])
type Rounds = Callable[[int], object]


class Point:
    def __init__(self) -> None:
        self.x = 1

    def norm(self) -> int:
        return self.x


def nothing(count: int) -> None:
    for _ in range(count):
        boundary.nothing()


def fast_arguments(count: int) -> None:
    for number in range(count):
        boundary.add_fast(number, 1)


def parsed_arguments(count: int) -> None:
    for number in range(count):
        boundary.add_parsed(number, b=1.5)


def add_arrays(count: int) -> None:
    array = numpy.arange(8.0)
    for _ in range(count):
        _sum = array + array


def index_array(count: int) -> None:
    array = numpy.arange(8.0)
    for _ in range(count):
        array[0] = array[1:][2] * 2


def make_and_sum(count: int) -> None:
    for _ in range(count):
        numpy.array([1, 2, 3]).sum()


def from_c(function: str, subject: object, detail: object) -> tuple[str, Rounds]:
    return function, functools.partial(getattr(boundary, function), subject, detail)


GROUPS: dict[str, list[tuple[str, Rounds]]] = {
    "calls into C": [(it.__name__, it) for it in (nothing, fast_arguments, parsed_arguments)],
    "calls into Python": [
        from_c("call", lambda value: value, 1),
        from_c("call_formatted", lambda value: value, 1),
        from_c("call_method", Point(), "norm"),
    ],
    "attributes from C": [from_c(function, Point(), "x") for function in ("get", "get_by_text", "set")],
    "small arrays": [(it.__name__, it) for it in (add_arrays, index_array, make_and_sum)],
}


def resident_kibibytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


def nanoseconds(rounds: Rounds, count: int) -> float:
    start = time.process_time_ns()
    rounds(count)
    return (time.process_time_ns() - start) / count


for group, members in GROUPS.items():
    for name, rounds in members:
        rounds(50_000)
        before = resident_kibibytes()
        best = min(nanoseconds(rounds, 50_000) for _ in range(20))
        print(group, name, best, resident_kibibytes() - before, sep="\t")
