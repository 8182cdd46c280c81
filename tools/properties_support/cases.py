"""Seeded cases. Each yields expressions with their variables; those that begin with `same(` must be true."""

from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from fuzz_support import encoded, formats, patterns, serialized
from fuzz_support.mutation import ALPHABETS, integer, phrase, real, scalar, text, value

type Cases = Iterator[tuple[str, dict[str, Any]]]


def each(expressions: str, /, **variables: Any) -> Cases:
    for line in expressions.strip().splitlines():
        yield from ((expression.strip(), variables) for expression in line.split(";"))


def long_integer(random: Random) -> int:
    """Runs of ones and zeros are what make carries travel, and guesses at a quotient's digits wrong."""
    if random.random() < 0.6:
        return integer(random)
    longest, number = random.choice([30, 64, 130, 900]), 0
    for _ in range(random.randint(1, 8)):
        size = random.randint(1, longest)
        number = number << size | random.choice([0, 1, (1 << size) - 1, random.getrandbits(size)])
    return random.choice([number, -number])


def any_float(random: Random) -> float:
    if random.random() < 0.3:
        return float.fromhex(f"{random.choice('+-')}1.{random.getrandbits(52):013x}p{random.randint(-1075, 1023)}")
    return random.choice([real(random), random.randint(-4000, 4000) / random.choice([1, 2, 8, 1000])])


def ints(random: Random) -> Cases:
    return each(
        """
        a + b; a - b; a * b; divmod(a, b); a // b; a % b; a / b; a & b; a | b; a ^ b; ~a; -a; a << n; a >> n
        a < b; a == b; hash(a); float(a); a ** (n % 7); pow(a, n, b); pow(a, -1, b); round(a, -n); a.bit_length()
        a.bit_count(); math.isqrt(a); math.gcd(a, b); math.lcm(a, b); a.to_bytes(n, signed=a < 0); int(s, n % 38)
        int(s)
        same(int(str(a)), a); same(int(hex(a), 0), a); same(a // (b or 1) * (b or 1) + a % (b or 1), a)
        same(int.from_bytes(a.to_bytes(1000, 'little', signed=True), 'little', signed=True), a)
        """,
        a=long_integer(random),
        b=long_integer(random),
        n=random.randint(-2, random.choice([9, 140])),
        s=phrase(random, [*"0011789afz_ -+٣", "0x", "0b", "0o"], 5),
    )


def floats(random: Random) -> Cases:
    return each(
        """
        x + y; x - y; x * y; x / y; x // y; x % y; divmod(x, y); x < y; x == a; x < a; x + a; a / x; int(x); round(x)
        round(x, n); x == x and hash(x); x.as_integer_ratio(); x.hex(); x.is_integer(); math.floor(x); math.fmod(x, y)
        math.frexp(x); math.ldexp(x, n); math.fsum([x, y, 1.0]); sum([x, y, 0.1, n]); math.remainder(x, y); float(s)
        math.sqrt(x); complex(x, y) * complex(y, n); complex(x, y) / complex(y, n); complex(s); float.fromhex(s)
        same(float(repr(x)), x); same(float.fromhex(x.hex()), x); same(complex(repr(complex(x, y))), complex(x, y))
        """,
        x=any_float(random),
        y=any_float(random),
        a=long_integer(random),
        n=random.randint(-20, random.choice([20, 330])),
        s=phrase(random, [*"01159..e_ -+jp٣", "inf", "nan", "0x", "e308", "e-324", "9" * 20], 5),
    )


SEQUENCE_OPERATIONS = """
s + t; s * (i % 3); s < t; t in s; s[i]; s[i:j]; s[i:j:k]; s.find(t, i, j); s.rfind(t, i); s.index(t); s.count(t, i, j)
s.startswith(t, i, j); s.endswith((t, u), i); s.replace(t, u, k); s.split(t, k); s.rsplit(t, k); s.split(None, k)
s.rsplit(None, k); s.splitlines(k > 0); s.partition(t); s.rpartition(t); s.strip(); s.lstrip(t); s.rstrip(u)
s.upper(); s.lower(); s.title(); s.swapcase(); s.capitalize(); s.center(j, u[:1]); s.zfill(j); s.expandtabs(k)
s.removeprefix(t); s.removesuffix(t); t.isalpha(); t.isdigit(); t.isspace(); s.istitle(); s.islower(); repr(s)
t.join([s, u])
"""


def strings(random: Random) -> Cases:
    whole, other = text(random), text(random)[:3]
    start = random.randint(0, len(whole))
    part = whole[start : start + random.randrange(4)]
    numbers = {"i": random.randint(-9, 20), "j": random.randint(-9, 40), "k": random.randint(-3, 3)}
    yield from each(SEQUENCE_OPERATIONS, s=whole, t=part, u=other, **numbers)
    only_text = "s.casefold(); t.isidentifier(); t.isprintable(); t.isnumeric(); s.translate({97: u, 98: None})"
    yield from each(only_text, s=whole, t=part, u=other)
    kind = random.choice([bytes, bytearray])
    s, t, u = (kind(it.encode(errors="replace")) for it in (whole, part, other))
    yield from each(SEQUENCE_OPERATIONS, s=s, t=t, u=u, **numbers)


DICT_STEPS = """d.update({k: n}); d.setdefault(k, n); d.pop(k); d.pop(k, None); d.popitem(); d[k]; k in d
list(reversed(d)); d.update(dict.fromkeys(keys, n)); [d.pop(it, 0) for it in keys]; d.copy() == d; {k: n} | d
len(d.keys() & keys); (k, n) in d.items(); [d.pop(it) for it in d]; list(d.items())""".replace("\n", ";").split(";")


def dicts(random: Random) -> Cases:
    makers: list[Callable[[Random], Any]] = [integer, text, scalar, lambda _: random.randrange(64) << 20]
    make = random.choice(makers)
    pool = [key for _ in range(random.choice([4, 20, 200])) if (key := make(random)) == key] + [1, 1.0, True]
    table: dict[Any, int] = {}
    for step in range(40):
        keys = random.choices(pool, k=random.randrange(len(pool)))
        yield from each(random.choice(DICT_STEPS), d=table, k=random.choice(pool), keys=keys, n=step)
    yield from each("d", d=table)


def sorting(random: Random) -> Cases:
    makers: list[Callable[[Random], Any]] = [integer, lambda _: random.choice([1, 1.0, True, 2, 2.0, 0, -0.0])]
    makers += [lambda _: random.random(), lambda _: phrase(random, ALPHABETS[4], 2), lambda _: random.randrange(50)]
    makers += [lambda _: (random.randrange(3), phrase(random, "ab", 2))]
    make, items = random.choice(makers), []
    # Ordered runs are what a merging sort treats specially.
    for _ in range(random.randrange(5)):
        run = [make(random) for _ in range(random.choice([1, 2, 7, 40, 150]))]
        items += random.choice([run, sorted(run), sorted(run, reverse=True)])
    return each(
        """
        sorted(v); sorted(v, reverse=True); sorted(v, key=lambda it: len(repr(it))); min(v); max(v)
        sorted(range(len(v)), key=v.__getitem__, reverse=True); sorted([*v[:1], None])
        """,
        v=items,
    )


def round_trips(random: Random) -> Cases:
    yield from each(
        "same(marshal.loads(marshal.dumps(v, 3 + n % 3)), v); same(pickle.loads(pickle.dumps(v, n)), v)",
        v=value(random),
        n=random.randrange(6),
    )
    # JSON joins a pair of surrogates, as UTF-16 and UTF-7 do, unless it leaves them unescaped.
    yield from each(
        """
        same(json.loads(json.dumps(v, ensure_ascii=False)), v); json.dumps(v, indent=n or None, sort_keys=True)
        same(eval(repr(v), {'inf': math.inf, 'nan': math.nan}), v); same(marshal.loads(marshal.dumps(v, n)), v)
        """,
        v=serialized.document(random),
        n=random.randrange(3),
    )
    yield from each(
        """
        same(struct.unpack(order + 'dq3s', struct.pack(order + 'dq3s', x, a, b)), (x, a, b))
        same(s.encode(name).decode(name), s)
        same(b.decode('utf-8', 'surrogateescape').encode('utf-8', 'surrogateescape'), b)
        """,
        order=random.choice("@=<>"),
        x=any_float(random),
        a=integer(random) % 2**64 - 2**63,
        b=random.randbytes(3),
        s=text(random).encode(errors="ignore").decode(),
        name=random.choice("utf-7 utf-8 utf-16 utf-16-be utf-32 gb18030 punycode unicode_escape".split()),
    )


def is_modest(template: str) -> bool:
    """Whether no number in a format could ask for much memory. There is no limit on it here."""
    return "1" * 5 not in "".join("1" if character.isdigit() else " " for character in template)


def parsers(random: Random) -> Cases:
    """The fuzzer's inputs, of those kinds that are safe to give to a runtime without limits."""
    style, template, values = formats.make_format(random)
    # A nested field, like a star, would take its width from a value.
    is_nested = "{" in template.partition(":")[2]
    if style != "time" and is_modest(template) and "*" not in template and not is_nested:
        plain = [it if isinstance(it, int | float | complex | str) else None for it in values]
        uses = {"{": "f.format(*v, x=v[0])", ":": "format(v[0], f)"}
        # For a conversion that is no ASCII, CPython's error depends on whether its C compiler's `char` has a sign.
        uses["%"] = "f % (*v,); f.encode('ascii', 'replace') % (*v,)"
        yield from each(uses[style], f=template, v=plain)
    layout, values, data, offset = formats.make_struct(random)
    if is_modest(layout):
        yield from each("struct.pack(f, *v); struct.unpack_from(f, b, n)", f=layout, v=values, b=data, n=offset)
    document = serialized.make_json(random)[0]
    if len(document) < 1000:
        yield from each("json.loads(s)", s=document)
    pattern = patterns.expression(random, 2)
    if is_modest(pattern):
        found = "[it.regs for it in re.finditer(p, s, flags)]; re.fullmatch(p, s, flags)"
        yield from each(found, p=pattern, s=patterns.subject(random)[:6], flags=int(random.choice(patterns.FLAGS)))
    # This comes last, since compressors differ in their output, and so in the random numbers that damaging it takes.
    name, errors, plain_text, data, *_ = encoded.make(random)
    if errors != "scripted" and not name.endswith("_codec"):
        yield from each(
            "s.encode(name, errors); b.decode(name, errors)", s=plain_text, b=data, name=name, errors=errors
        )


GROUPS = {it.__name__: it for it in (ints, floats, strings, dicts, sorting, round_trips, parsers)}
