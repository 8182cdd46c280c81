"""Calls, generators and exceptions, often enough to be compiled."""


class Point:
    def __init__(self, x, y=0.5):
        self.x, self.y = x, y

    def __add__(self, other):
        return Point(self.x + other.x, y=self.y + other.y)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        return kind is KeyError


def forward(function, *args, **keywords):
    return function(*args, **keywords)


def numbers(count):
    yield from (number * 1000 for number in range(count))


async def pairs():
    yield 1000, 2.5


async def first():
    async for pair in pairs():
        result = pair
    return result


def total(count):
    result = Point(0)
    for number in numbers(count):
        with result:
            result += forward(Point, number, y=1.5)
            {}[number]
    return result.x, result.y


for _ in range(3):
    assert total(4) == (6000, 6.5)
try:
    first().send(None)
except StopIteration as stop:
    assert stop.value == (1000, 2.5)
try:
    raise ExceptionGroup("both", [KeyError(1), OSError(2, "two")])
except* (KeyError, OSError) as group:
    assert len(group.exceptions) == 2
