"""Compiled code keeps what a variable has lent, and assumes no class that can change. Passes on CPython 3.14."""

TURNS = 100_000


def numbers():
    yield 1
    yield 2
    yield 3


def rebinding():
    total, source = 0, numbers()
    for number in source:
        source = None
        total += number
    return total


def shadowing(data):
    items = iter(data)
    items.__length_hint__()
    for items in items:  # noqa: B020
        _ = [reversed(data), [items]]
    return items


def comprehending():
    source = numbers()
    return [source for source in source]


assert all(rebinding() == 6 for _ in range(TURNS))
assert all(shadowing([1, 2, 3]) == 3 for _ in range(TURNS))
assert all(comprehending() == [1, 2, 3] for _ in range(TURNS))


class Before:
    __slots__ = ()
    value = 1


class After:
    __slots__ = ()
    value = 2


CONSTANT = Before()


def is_constant(candidate):
    return candidate.value and candidate is CONSTANT


assert not any(map(is_constant, [After()] * 3 * TURNS))
CONSTANT.__class__ = After
assert is_constant(CONSTANT)


def declining(base):
    names = "__eq__ __ne__ __lt__ __le__ __gt__ __ge__ __hash__".split()
    return type("Declining", (base,), {name: getattr(object, name) for name in names})


def is_equal(left, right):
    return left == right and left in [right]


for value in "a", 7:
    assert all(map(is_equal, [declining(type(value))(value)] * TURNS, [value] * TURNS))
print("ok")
