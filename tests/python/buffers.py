"""Memory views, arrays and packed data."""

import array
import binascii
import pickle
import struct
import unittest
import zlib

raises = unittest.TestCase().assertRaisesRegex

data = bytearray(range(12))
view = memoryview(data)
assert view[::-5].tolist() == [11, 6, 1] and view[2:4] == b"\2\3"
grid = view.cast("B", (3, 4))
assert grid[2, -1] == 11 and grid.tobytes("F")[:4] == b"\0\4\10\1"
view[1:] = view[:-1]
assert data[:3] == b"\0\0\1"
view.release()
with raises(BufferError, "re-sized"):
    data.clear()
grid.release()
del data[::2]
assert data == bytes([0, 2, 4, 6, 8, 10])


class Releasing:
    def __index__(self):
        view.release()
        data.clear()
        return 0


view = memoryview(data)
with raises(ValueError, "released"):
    view[0] = Releasing()

class Lender:
    returned = 0

    def __buffer__(self, flags):
        return memoryview(b"lent")

    def __release_buffer__(self, view):
        self.returned += 1


lender = Lender()
assert b"".join([lender, lender]) == b"lentlent" and lender.returned == 2
with raises(BufferError, "re-sized"):
    data += b"\0"
    data.find(Releasing())

numbers = array.array("h", range(-3, 4))
del numbers[::-3]
numbers[1:1] = numbers
assert numbers.tolist() == [-2, -2, -1, 1, 2, -1, 1, 2]
assert memoryview(numbers) == memoryview(array.array("d", numbers))
with raises(OverflowError, "signed short integer is greater than maximum"):
    numbers.append(1 << 15)
for code in "bHlfdw":
    original = array.array(code, "ab" if code == "w" else [1, 2])
    assert pickle.loads(pickle.dumps(original)) == original

assert struct.pack(">h3sx?e", -2, b"abcd", 7, 1.5) == b"\xff\xfeabc\0\1\x3e\0"
assert struct.unpack("<4pD", struct.pack("<4pD", b"hello", 1 - 2j)) == (b"hel", 1 - 2j)
assert struct.calcsize("bq") == 16 and list(struct.iter_unpack("B", b"ab")) == [(97,), (98,)]
with raises(struct.error, "requires 0 <= number <= 255"):
    struct.pack("B", 256)

for length in range(8):
    piece = bytes(range(250 - length, 250))
    assert binascii.a2b_base64(binascii.b2a_base64(piece)) == piece
    assert binascii.a2b_uu(binascii.b2a_uu(piece)) == piece
    assert binascii.a2b_qp(binascii.b2a_qp(piece)) == piece
assert (binascii.crc32(b"123456789"), binascii.crc_hqx(b"123456789", 0)) == (0xCBF43926, 0x31C3)

text = b"".join(b"%d," % (n * n) for n in range(100_000))
packed = zlib.compress(text)
assert len(packed) < len(text) and zlib.decompress(packed) == text
stream = zlib.decompressobj()
start = stream.decompress(packed + b"rest", 10)
assert start + stream.copy().flush() == start + stream.decompress(stream.unconsumed_tail) == text
assert stream.eof and stream.unused_data == b"rest"
stream = zlib.decompressobj()
stream.decompress(packed[:-1] + bytes([packed[-1] ^ 1]), 1)
with raises(zlib.error, "incorrect data check"):
    stream.flush()
with raises(zlib.error, "truncated"):
    zlib.decompress(packed[:-1])

print("ok")
