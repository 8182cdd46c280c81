"""Damaged CSV, XML and files of time zones."""

import struct
from random import Random

from .mutation import Input, damage, damage_bytes, integer, phrase, scalar, text

CSV_PIECES = [*",;\"'\\ \t\r\n\0é😀\ud800", "\r\n", '""', "1.5", "ab"]
XML_PIECES = [*"<>&;\"'=/:[]%#\0é😀", "]]>", "--", "&#x110000;", "&#0;", "&e;", "xmlns:p='u'", "<a>", "</a>", "<?p ?>"]
DECLARATIONS = [
    "<!ENTITY e 'x<b/>y'>",
    "<!ENTITY e '&e;'>",
    "<!ENTITY e SYSTEM 'elsewhere'>",
    "<!ENTITY % p '<!ENTITY e \"z\">'>%p;",
    "<!ENTITY u SYSTEM 'u' NDATA n>",
    "<!NOTATION n PUBLIC 'p' 's'>",
    "<!ELEMENT a (#PCDATA|b)*>",
    "<!ELEMENT b ((a,b?)+|(c*))>",
    "<!ATTLIST a x CDATA 'default' y (p|q) #IMPLIED>",
]
ENCODINGS = ["utf-8", "utf-8", "utf-16", "iso-8859-1", "cp1252", "shift_jis"]
PATH_STEPS = ["a", "b", "*", ".", "..", "/", "//", "{u}a", "{*}b", "p:a", "[@x]", "[1]", "[last()-1]", "[b='x']", "["]


def make_csv(random: Random) -> Input:
    characters = {"delimiter": ",;é ", "quotechar": "\"'😀", "escapechar": "\\\0"}
    dialect: dict[str, object] = {name: random.choice(usual) for name, usual in characters.items()}
    dialect |= {name: random.random() < 0.5 for name in ("doublequote", "skipinitialspace", "strict")}
    dialect |= {"quoting": random.randrange(6), "lineterminator": phrase(random, CSV_PIECES, 2)}
    chosen = {name: it if random.random() < 0.97 else scalar(random) for name, it in dialect.items()}
    lines = [phrase(random, CSV_PIECES, 12) + random.choice(["", "\n", "\r\n"]) for _ in range(random.randint(1, 4))]
    row = [random.choice([scalar(random), phrase(random, CSV_PIECES)]) for _ in range(random.randrange(4))]
    return {name: it for name, it in chosen.items() if random.random() < 0.5}, lines, row


def element(random: Random, depth: int) -> str:
    name = random.choice(["a", "b", "p:a", "é"])
    attributes = "".join(it for it in (" x='1&amp;'", ' p:y="é"', " xmlns='u'") if random.random() < 0.3)
    leaves = ["x", " \n", "&e;", "&#x1F600;", "<!-- c -->", "<?p d?>", "<![CDATA[<]]>", "y" * 70]
    parts = [
        element(random, depth - 1) if depth and random.random() < 0.5 else random.choice(leaves)
        for _ in range(random.randrange(4))
    ]
    return f"<{name}{attributes}>{''.join(parts)}</{name}>"


def make_xml(random: Random) -> Input:
    encoding = random.choice(ENCODINGS)
    document = f"<?xml version='1.0' encoding='{encoding}'?><!DOCTYPE r [{phrase(random, DECLARATIONS, 4)}]>"
    document += f"<r xmlns:p='u'>{element(random, 3)}</r>"
    if random.random() < 0.6:
        document = damage(random, document, XML_PIECES)
    data = document.encode(encoding, "replace")
    if random.random() < 0.2:
        data = damage_bytes(random, data)
    return data, phrase(random, PATH_STEPS, 4), random.choice([1, 3, 17, 1000]), random.getrandbits(16)


def zone_rule(random: Random) -> str:
    """A POSIX `TZ` string."""

    def clock(hours: int) -> str:
        parts = [random.randint(-hours, hours), random.randrange(60), random.randrange(60)][: random.randint(1, 3)]
        return str(parts[0]) + "".join(f":{part:02}" for part in parts[1:])

    def change() -> str:
        weekday = f"M{random.randint(1, 12)}.{random.randint(1, 5)}.{random.randrange(7)}"
        day: str = random.choice([weekday, f"J{random.randint(1, 365)}", str(random.randrange(366))])
        return day + random.choice(["", f"/{clock(167)}"])

    rule = random.choice(["EST", "<+03>"]) + clock(24)
    if random.random() < 0.7:
        rule += f"EDT{random.choice(['', clock(24)])},{change()},{change()}"
    return damage(random, rule, [*"<>+-:,./JM09", "9" * 20, text(random)]) if random.random() < 0.4 else rule


def make_zone(random: Random) -> Input:
    """A TZif file (RFC 9636), and the times to look up in it."""

    def signed(usual: int, bits: int) -> int:
        number = random.randint(-usual, usual) if random.random() < 0.9 else integer(random)
        return max(-(1 << bits - 1), min(number, (1 << bits - 1) - 1))

    def block(code: str) -> bytes:
        counts = struct.pack(">6I", 0, 0, 0, len(times), len(kinds), len(names))
        changes = struct.pack(f">{len(times)}{code}", *times) + bytes(random.randrange(len(kinds)) for _ in times)
        return b"TZif" + version + bytes(15) + counts + changes + b"".join(kinds) + names

    version, names = random.choice([b"\0", b"2", b"3"]), b"AAA\0BB\0"
    times = sorted(signed(1 << 31, 32 if version == b"\0" else 64) for _ in range(random.randrange(6)))
    kinds = [
        struct.pack(">iBB", signed(86400, 32), random.randrange(2), random.choice([0, 4]))
        for _ in range(random.randint(1, 4))
    ]
    if version == b"\0":
        data = block("i")
    else:
        # Readers skip the first version's block, so it is left empty.
        data = b"TZif" + version + bytes(39) + block("q") + f"\n{zone_rule(random)}\n".encode(errors="replace")
    if random.random() < 0.3:
        data = damage_bytes(random, data)
    return data, [*times, -62135596800, 253402300799, random.randrange(1 << 33)]
