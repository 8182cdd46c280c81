"""Work that takes each of many entries against each of many others gives the right result, and is not quadratic."""

import atexit
import random
import re

calls = []
atexit.register(calls.append, "first")
for _ in range(50_000):
    atexit.register(int)
atexit.register(calls.append, "second")
atexit.unregister(int)
atexit._run_exitfuncs()
assert calls == ["second", "first"]

# Past the first plane, a class is a list of ranges. These overlap, touch, nest and come in no order.
FIRST = 0x20000
generator = random.Random(1)
for count in 1, 2, 5, 40:
    for flags in 0, re.IGNORECASE:
        starts = [FIRST + generator.randrange(200) for _ in range(count)]
        ranges = [(start, start + generator.choice([0, 1, 3, 30])) for start in starts]
        listed = "".join(f"{chr(first)}-{chr(last)}" for first, last in ranges)
        text = "".join(map(chr, range(FIRST - 2, FIRST + 240)))
        inside = [it for it in text if any(first <= ord(it) <= last for first, last in ranges)]
        assert re.findall(f"[{listed}]", text, flags) == inside
        assert re.findall(f"[^{listed}]", text, flags) == [it for it in text if it not in inside]

# Deseret has two cases.
assert re.findall("(?i)[\U00010400-\U00010402a]", "\U00010429\U0001042bA\U00010401b") == list("\U00010429A\U00010401")

scattered = "".join(chr(FIRST + 2 * at) for at in range(2000))
assert re.match(f"[{scattered}]*", scattered[-1] * 200_000 + chr(FIRST + 1)).end() == 200_000

print("ok")
