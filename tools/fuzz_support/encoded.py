"""Text and damaged bytes for every codec, with error handlers and the places at which a stream is cut."""

import codecs
import encodings
import pkgutil
from contextlib import suppress
from functools import cache
from importlib import import_module
from random import Random
from typing import Any

from .mutation import BYTE_PIECES, Input, damage, integer, scalar, text

HANDLERS = "strict ignore replace backslashreplace xmlcharrefreplace namereplace surrogateescape surrogatepass".split()
SEQUENCES = [
    b"\x1b" + end for end in (b"", b"$", b"$B", b"$A", b"$(D", b"$(Q", b"$)C", b"(B", b"(J", b".A", b"N", b"&@")
]
SEQUENCES += [b"\x0e", b"\x0f", b"~{", b"~}", b"~\n", b"+", b"-", b"+2AA", b"xn--", b".", b"\xff\xfe", b"\xef\xbb\xbf"]
SEQUENCES += [b"\\", b"\\x", b"\\u", b"\\U0011", b"\\N{", b"\\N{DIGIT ONE}", b"\\777", b"\xed\xa0\x80", b"\xf4\x90"]
SEQUENCES += [b"\0\xd8", b"\xd8\0", b"\x81\x30\x81\x30", b"\xe3\x32\x9a\x36", b"\xa4\xd4", b"\x8e", b"\x8f", b"="]


@cache
def names() -> list[str]:
    """Every codec. Those that a table of 256 characters describes share their code, and so come up less often."""
    found = []
    for module in sorted(it.name for it in pkgutil.iter_modules(encodings.__path__)):
        try:
            codecs.lookup(module)
        except LookupError:
            continue
        is_table = any(
            hasattr(import_module(f"encodings.{module}"), name) for name in ("decoding_table", "decoding_map")
        )
        found += [module] * (1 if is_table else 8)
    return found


def encode(plain: str, name: str) -> bytes:
    info = codecs.lookup(name)
    given: Any = plain if info._is_text_encoding else plain.encode(errors="replace")
    for errors in ("ignore", "strict"):
        with suppress(AttributeError, TypeError, ValueError, AssertionError):
            return bytes(info.encode(given, errors)[0])
    return b"xn--bcher-kva.a"


def make(random: Random) -> Input:
    name, plain = random.choice(names()), text(random)
    data = damage(random, encode(plain, name), random.choice([BYTE_PIECES, SEQUENCES]))
    # What the handler named "scripted" gives, with a position that counts from the start of the error.
    answer = (
        random.choice([text(random)[:3], b"ab", b"?", scalar(random)]),
        random.choice([1, 1, 2, 0, integer(random)]),
    )
    state = random.choice([None, None, (random.randbytes(random.randrange(10)), abs(integer(random)))])
    return name, random.choice([*HANDLERS, "scripted", "scripted"]), plain, data, random.randint(1, 5), answer, state
