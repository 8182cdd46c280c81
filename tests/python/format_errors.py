"""Which error a bad format, or a value that does not fit one, gets. Passes on CPython 3.14."""

import struct
import sys


def message(kind, function, *args):
    try:
        function(*args)
    except kind as error:
        return str(error)
    raise AssertionError(f"no {kind.__name__}")


native, swapped = "<>" if sys.byteorder == "little" else "><"
assert struct.unpack(native + "F", struct.pack(native + "F", 3.5e38)) == (float("inf"),)
for number in (3.5e38, 3.5e38j):
    assert message(OverflowError, struct.pack, swapped + "F", number) == "float too large to pack with f format"
for layout in ("f", "e", "<f", ">e", swapped + "F"):
    assert message(struct.error, struct.pack, layout, 10**41) == "int too large to convert"

assert message(struct.error, struct.unpack_from, "=N", b"", 2**64) == "bad char in struct format"
assert message(struct.error, struct.unpack, "=N", None) == "bad char in struct format"

assert message(ValueError, format, 1, "\ud800d") == "Invalid format specifier '\ud800d' for object of type 'int'"

for encoding, place in (("cp1250", "0-1"), ("ascii", "1"), ("latin-1", "1"), ("utf-8", "1")):
    assert f"position {place}:" in message(UnicodeEncodeError, "\udc80\ud800".encode, encoding, "surrogateescape")

assert "too large" in message(OverflowError, float.fromhex, "1p9999 and more")
for text in ("1p9 and more", "1p", "1p+", "1.2.3", ".", "p1", "0x", "1p1p1"):
    assert message(ValueError, float.fromhex, text) == "invalid hexadecimal floating-point string"
assert [float.fromhex(text) for text in ("1.", ".8", " -0x1.8P+1 ", "1p-9999")] == [1, 0.5, -3, 0]
print("ok")
