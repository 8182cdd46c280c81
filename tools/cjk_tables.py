#!/usr/bin/env python3
"""Writes the mapping tables in crates/cjk/data, by asking the codecs of the Python that runs it.

Run it with CPython 3.14. The README beside the tables describes their format.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "crates" / "cjk" / "data"

DROP, DECODES, ENCODES = 0, 1, 2
# No table has a character beyond the Supplementary Ideographic Plane.
CHARACTERS = [chr(code) for code in range(0x30000)]

# For a code and a text, the directions in which one becomes the other.
type Mappings = dict[tuple[bytes, str], int]

# Each encoding without state, after the one that it is stored as changes to.
ENCODINGS = {
    "gb2312": None,
    "gbk": "gb2312",
    "gb18030": "gbk",
    "big5": None,
    "cp950": "big5",
    "big5hkscs": "big5",
    "euc_kr": None,
    "cp949": "euc_kr",
    "johab": None,
    "euc_jp": None,
    "euc_jis_2004": "euc_jp",
    "euc_jisx0213": "euc_jis_2004",
    "shift_jis": None,
    "cp932": "shift_jis",
    "shift_jis_2004": "shift_jis",
    "shift_jisx0213": "shift_jis_2004",
}

# Each set of ISO 2022: its base, the codec to ask, the escape that selects it, its width, and its prefix in EUC.
CHARACTER_SETS = {
    "gb_2312": ("gb2312", "iso2022_jp_2", b"\x1b$(A", 2, b""),
    "ks_x_1001": ("euc_kr", "iso2022_kr", b"\x1b$)C\x0e", 2, b""),
    "jis_x_0201_roman": (None, "iso2022_jp", b"\x1b(J", 1, b""),
    "jis_x_0201_kana": (None, "iso2022_jp_ext", b"\x1b(I", 1, b""),
    "jis_x_0208": ("euc_jp", "iso2022_jp", b"\x1b$B", 2, b""),
    "jis_x_0212": ("euc_jp", "iso2022_jp_1", b"\x1b$(D", 2, b"\x8f"),
    "jis_x_0213_2000_1": ("euc_jisx0213", "iso2022_jp_3", b"\x1b$(O", 2, b""),
    "jis_x_0213_2000_2": ("euc_jisx0213", "iso2022_jp_3", b"\x1b$(P", 2, b"\x8f"),
    "jis_x_0213_2004_1": ("euc_jis_2004", "iso2022_jp_2004", b"\x1b$(Q", 2, b""),
    "jis_x_0213_2004_2": ("euc_jis_2004", "iso2022_jp_2004", b"\x1b$(P", 2, b"\x8f"),
    "iso_8859_7": (None, "iso2022_jp_2", b"\x1b.F\x1bN", 1, b""),
}


def decoded(code: bytes, encoding: str) -> str | None:
    try:
        return code.decode(encoding)
    except UnicodeDecodeError:
        return None


def code_length(first: int, encoding: str) -> int:
    """How many bytes a code with this first one has, or 0 if that is wrong at once."""
    for length in 1, 2, 3:
        try:
            (bytes([first]) + b"\xa1" * (length - 1)).decode(encoding)
        except UnicodeDecodeError as error:
            if "incomplete" in error.reason:
                continue
            return length if length > 1 else 0
        return length
    raise ValueError(f"{encoding} has a long code that starts with {first:#x}")


def codes_of(encoding: str, lengths: bytes) -> Iterator[bytes]:
    for first, length in enumerate(lengths):
        if length:
            yield from map(bytes, product([first], *[range(256)] * (length - 1)))
    if encoding == "gb18030":
        # The codes for the other planes are computed.
        digits = range(0x30, 0x3A)
        yield from map(bytes, product(range(0x81, 0x85), digits, range(0x81, 0xFF), digits))


def combine(decodings: dict[bytes, str], encodings: Iterable[tuple[bytes, str]]) -> Mappings:
    mappings = dict.fromkeys(decodings.items(), DECODES)
    for pair in encodings:
        mappings[pair] = mappings.get(pair, 0) | ENCODES
    return mappings


def texts_for(decodings: dict[bytes, str]) -> list[str]:
    """Every character, and the pairs of them that share a code."""
    return CHARACTERS + [text for text in decodings.values() if len(text) == 2]


def probe_encoding(encoding: str, lengths: bytes) -> Mappings:
    decodings = {code: text for code in codes_of(encoding, lengths) if (text := decoded(code, encoding))}
    encodings = ((text.encode(encoding, "ignore"), text) for text in texts_for(decodings))
    # EUC-KR's eight-byte syllables are computed too.
    return combine(decodings, ((code, text) for code, text in encodings if 0 < len(code) < 4 or code in decodings))


def probe_character_set(encoding: str, escape: bytes, width: int, prefix: bytes) -> Mappings:
    def as_euc(code: bytes) -> bytes:
        return prefix + bytes(byte | 0x80 for byte in code)

    codes = map(bytes, product(range(0x20, 0x80), repeat=width))
    decodings = {as_euc(code): text for code in codes if (text := decoded(escape + code, encoding))}
    alone = re.compile(re.escape(escape) + b"(.{%d})(?:\x0f|\x1b\\(B)" % width, re.DOTALL)
    found = ((alone.fullmatch(text.encode(encoding, "ignore")), text) for text in texts_for(decodings))
    return combine(decodings, ((as_euc(match[1]), text) for match, text in found if match))


def changes(base: Mappings, table: Mappings) -> list[tuple[int, int, str]]:
    """The records that turn one table into another: a code, what to do with it, and a text."""
    changed = {code for (code, _), _ in base.items() ^ table.items()}
    records = {(int.from_bytes(code), DROP, "") for code, _ in base if code in changed}
    records |= {(int.from_bytes(code), kind, text) for (code, text), kind in table.items() if code in changed}
    return sorted(records)


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def write(name: str, lengths: bytes, records: list[tuple[int, int, str]]) -> None:
    codes, texts, last_code, last_text = bytearray(), bytearray(), 0, 0
    for code, kind, text in records:
        codes += varint((code - last_code) << 2 | kind)
        last_code = code
        if kind != DROP:
            number = ord(text) if len(text) == 1 else ord(text[0]) << 16 | ord(text[1])
            step, last_text = number - last_text, number
            texts += varint(step * 2 if step >= 0 else -step * 2 - 1)
    content = lengths + varint(len(codes)) + codes + texts
    (DATA / f"{name}.bin").write_bytes(zlib.compress(content, 9, -zlib.MAX_WBITS))


def main() -> None:
    tables: dict[str | None, Mappings] = {None: {}}
    for name, base in ENCODINGS.items():
        lengths = bytes(code_length(first, name) for first in range(256))
        tables[name] = probe_encoding(name, lengths)
        write(name, lengths, changes(tables[base], tables[name]))
    for name, (base, encoding, escape, width, prefix) in CHARACTER_SETS.items():
        write(name, bytes(256), changes(tables[base], probe_character_set(encoding, escape, width, prefix)))


if __name__ == "__main__":
    main()
