"""Strings, codecs and regular expressions."""

import codecs
import re
import string
import unicodedata
import unittest

raises = unittest.TestCase().assertRaisesRegex

sample = "aé€😀"
for encoding in "utf-8", "utf-7", "utf-16", "utf-32-be", "unicode-escape", "raw-unicode-escape":
    encoded = sample.encode(encoding)
    assert "".join(codecs.iterdecode((bytes([byte]) for byte in encoded), encoding)) == sample
    assert encoded.decode(encoding) == sample
# Long texts are converted in blocks, and a pair or a fault may lie at the edge of one.
for length in 63, 64, 65, 200:
    for encoding in "utf-8", "utf-16-le", "utf-32-be":
        long = "é" * length + "😀\ud800" + "a" * length
        encoded = b"".join(character.encode(encoding, "surrogatepass") for character in long)
        assert long.encode(encoding, "surrogatepass") == encoded and encoded.decode(encoding, "surrogatepass") == long
    assert ("ß" * length + "a").upper() == "SS" * length + "A" and ("Α" * length + "Σ").lower().endswith("ας")
assert sample.encode("cp1252", "xmlcharrefreplace") == b"a\xe9\x80&#128512;"
assert b"\xff".decode("utf-8", "surrogateescape") == "\udcff"
with raises(UnicodeDecodeError, "position 1-2: invalid continuation byte"):
    b"a\xe2\x82b".decode()

codecs.register({"my_codec": codecs.lookup("utf-8")}.get)
assert codecs.lookup("My -Codec").name == "utf-8"

assert sample[:1].isascii() and sample.upper() == "AÉ€😀" and sample.rpartition("€") == ("aé", "€", "😀")
assert list(string.Formatter().parse("a{0.b!r:>3}{{")) == [("a", "0.b", ">3", "r"), ("{", None, None, None)]
assert unicodedata.normalize("NFD", "é") == "e\u0301" and unicodedata.name("€") == "EURO SIGN"

match = re.search(r"(?P<key>\w+)=(\d+)?", "« clé= »")
assert (match.span(), match.groups("-"), match.lastgroup) == ((2, 6), ("clé", "-"), "key")
assert re.sub(r"x*", "-", "axb") == "-a--b-"
assert re.sub(rb"(a)(b)?", rb"\2\1", bytearray(b"aab")) == b"aba"
assert re.split(r"(,)|;", "a,b;c") == ["a", ",", "b", None, "c"]
assert [found[0] for found in re.finditer(r"(?i)(?<=a)(.)\1", "abB acd aÉé")] == ["bB", "Éé"]
assert re.fullmatch(r"(?:a|b)*c", "ab" * 100_000 + "c") and not re.match(r"a*+a", "aaa")

print("ok")
