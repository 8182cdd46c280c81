"""The Chinese, Japanese and Korean encodings."""

import codecs
import unittest

raises = unittest.TestCase().assertRaisesRegex

for encoding, text, encoded in [
    ("gbk", "中文", b"\xd6\xd0\xce\xc4"),
    ("gb18030", "\x80\U0010ffff", b"\x81\x30\x81\x30\xe3\x32\x9a\x35"),
    ("hz", "~中", b"~~~{VP~}"),
    ("big5hkscs", "Ê\u0304Ê", b"\x88\x62\x88\x66"),
    ("cp932", "日本ｱ", b"\x93\xfa\x96\x7b\xb1"),
    ("euc_jis_2004", "か\u309aか", b"\xa4\xf7\xa4\xab"),
    ("euc_kr", "한쓔", b"\xc7\xd1\xa4\xd4\xa4\xb6\xa4\xd0\xa4\xd4"),
    ("iso2022_jp", "a世¥", b"a\x1b$B@$\x1b(J\\\x1b(B"),
    ("iso2022_kr", "한a", b"\x1b$)C\x0eGQ\x0fa"),
]:
    assert text.encode(encoding) == b"".join(codecs.iterencode(text, encoding)) == encoded
    assert encoded.decode(encoding) == "".join(codecs.iterdecode((bytes([it]) for it in encoded), encoding)) == text

assert "世€世".encode("iso2022_jp", "replace") == b"\x1b$B@$\x1b(B?\x1b$B@$\x1b(B"
with raises(UnicodeDecodeError, "position 1: incomplete multibyte sequence"):
    b"a\xd6".decode("gbk")
print("ok")
