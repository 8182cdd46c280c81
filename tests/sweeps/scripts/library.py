"""Native modules that keep to the instance's heap."""

import array
import collections
import contextvars
import datetime
import decimal
import functools
import heapq
import io
import itertools
import math
import re

pattern = re.compile(r"(?P<word>\w+)(?:, |$)")
assert pattern.sub(r"<\g<word>>", "one, two") == "<one><two>" and pattern.findall("a, b") == ["a", "b"]
queue = collections.deque(itertools.chain("ab", itertools.product("cd", repeat=2)), maxlen=5)
ordered = collections.OrderedDict(collections.Counter(queue))
ordered.move_to_end("b")
assert list(ordered)[-1] == "b"
assert [list(group) for _, group in itertools.groupby(itertools.tee("aab")[1])] == [["a", "a"], ["b"]]
assert functools.lru_cache(2)(functools.partial(pow, 1000))(2) == 10**6
assert heapq.nsmallest(2, array.array("d", [3, 1, 2]) * 2) == [1, 1]
stream = io.TextIOWrapper(io.BufferedRandom(io.BytesIO()), "utf-8")
stream.write("é\nline")
stream.seek(0)
assert stream.readlines() == ["é\n", "line"]
assert str(decimal.Decimal("1.10") / 4) == "0.275"
assert (datetime.datetime.fromisoformat("2020-02-28T12:00+01:00") + datetime.timedelta(2)).strftime("%m-%d") == "03-01"
assert math.isqrt(math.factorial(30) ** 2) == math.prod(range(1, 31))
variable = contextvars.ContextVar("variable")
assert contextvars.copy_context().run(lambda: (variable.set(1000), variable.get())[1]) == 1000
