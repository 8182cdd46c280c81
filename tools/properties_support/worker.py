"""Prints what each case comes to:  RUNTIME -m properties_support.worker GROUP FIRST_SEED COUNT [--verbose]"""

import sys
import warnings
from functools import cache
from random import Random
from typing import Any

from .cases import GROUPS

BROKEN = "broken"


def outline(value: Any, seen: dict[int, int]) -> Any:
    """What a copy must have in common with its original: types, signs of zero, and which lists are one list."""
    if isinstance(value, list) and id(value) in seen:
        return seen[id(value)]
    if isinstance(value, list):
        seen[id(value)] = len(seen)
    if isinstance(value, set | frozenset):
        return type(value), sorted(map(repr, value))
    if isinstance(value, list | tuple | dict):
        return type(value), [outline(it, seen) for it in (value.items() if isinstance(value, dict) else value)]
    return repr(value)


def same(copy: Any, original: Any) -> bool:
    return bool(outline(copy, {}) == outline(original, {}))


def main() -> None:
    group, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    warnings.simplefilter("ignore")
    sys.set_int_max_str_digits(0)
    names = {name: __import__(name) for name in "json marshal math pickle re struct".split()} | {"same": same}
    compiled = cache(lambda expression: compile(expression, "<case>", "eval"))
    for seed in range(first, first + count):
        for expression, variables in GROUPS[group](Random(f"{group} {seed}")):
            given = ascii(variables) if "--verbose" in sys.argv else ""
            try:
                result = ascii(eval(compiled(expression), names | variables))
            except Exception as error:
                result = f"{type(error).__name__}: {str(error)!a}"
            is_broken = expression.startswith("same(") and result != "True"
            print(seed, BROKEN if is_broken else "", expression, result, given, sep="\t")


if __name__ == "__main__":
    main()
