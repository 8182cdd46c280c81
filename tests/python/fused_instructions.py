"""Sites that have specialized or fused give the right result when their operands change. Passes on CPython 3.14."""

import math


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except Exception as error:
        return type(error).__name__


def check(function, usual, *cases):
    for *arguments, expected in cases:
        for _ in range(100):
            function(*usual)
        assert outcome(function, *arguments) == expected, (function, arguments)


def bump(items, key):
    items[key] += 1
    return items[key]


def call(function, argument):
    return function(argument)


check(
    lambda base, exponent: base**exponent,
    (2.0, 0.5),
    (4.0, -1.5, "0.125"),
    (-2.0, 3, "-8.0"),
    (2, 3, "8"),
    (math.nan, 0, "1.0"),
    (math.inf, 2, "inf"),
    (-4.0, 0.5, repr(pow(-4.0, 0.5))),
    (0.0, -1, "ZeroDivisionError"),
    (10.0, 400, "OverflowError"),
    (2.0, 10**400, "OverflowError"),
)
check(lambda a, b: a * b, (1.5, 2.0), (1.5, 2.0, "3.0"), (2, "x", "'xx'"), (None, 1.0, "TypeError"))
check(lambda a, b: -a * b, (1.5, 2.0), (1.5, 2.0, "-3.0"), (-2, "x", "'xx'"))
check(lambda a, b: -a + b, (1, 2), (1, 2, "1"), (1, 2**70, str(2**70 - 1)), (1, "x", "TypeError"))
check(lambda a, b: -a < b, (1, 2), (1, 2, "True"), (1, -1.5, "False"), (1, None, "TypeError"))
check(lambda items: len(items), ([],), ([1], "1"), ("ab", "2"), (3, "TypeError"))
check(bump, ([0], 0), ([4], -1, "5"), ([], 0, "IndexError"), ({"a": 1}, "a", "2"), ((1,), 0, "TypeError"))
check(call, (lambda it: it, 1), (lambda it: -it, 2, "-2"), (abs, -3, "3"), (lambda: 0, 1, "TypeError"))
check(lambda it: max(it, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18), (1,), (0, "18"), (20, "20"))
print("ok")
