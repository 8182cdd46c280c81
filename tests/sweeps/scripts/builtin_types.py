"""The built-in types."""

words = "Déjà vu, twice over ✓".casefold().replace(",", "").split()
assert "-".join(sorted(words, key=len)).title() == "✓-Vu-Déjà-Over-Twice"
assert "%5s|%r" % ("a", 1.5) + "{:>4}{x!r}".format(1, x="é") + f"{10**6:,}" == "    a|1.5   1'é'1,000,000"
assert str(words).encode("utf-16").decode("utf-16") == repr(words)
assert "é✓".encode("ascii", "backslashreplace").hex() == "5c7865395c7532373133"
table = {number: [number] * 2 for number in range(1000, 1012)}
table |= dict.fromkeys("ab")
assert len(table.copy().keys() & {1000, "a", 5}) == 2
assert len(set(table) ^ frozenset(range(1006, 1020))) == 16
items = list(zip(map(str, range(10, 14)), enumerate(reversed(range(4))), strict=True))
items[1:2] = items[::-2]
assert len(items) == 5
head, *rest = tuple(items) + (1.5,)
data = bytearray(b"abc") * 30
data[3:] = bytes(memoryview(data)[::45])
assert data.upper().partition(b"C") == (b"AB", b"C", b"AA")
large = 7**200
assert divmod(large * large + 1, large) == (large, 1) and int(str(large)) == large and pow(large, 5, 10**30) > 0
assert (round(2.675, 2), float("1e3").hex(), complex("1+2j") ** 2) == (2.67, "0x1.f400000000000p+9", -3 + 4j)
assert repr(list[int] | None) == "list[int] | None"
