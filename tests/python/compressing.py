"""Each format survives being fed and drained in pieces of any size, and refuses damage."""

import bz2
import lzma
import zlib
from compression import zstd

data = b"".join(b"%d," % (number * number) for number in range(30_000))
assert len(data) > 1 << 18

for compress, decompressor, error in (
    (zlib.compress, zlib._ZlibDecompressor, zlib.error),
    (lambda data: bz2.compress(data, 1), bz2.BZ2Decompressor, OSError),
    (lambda data: lzma.compress(data, preset=0), lzma.LZMADecompressor, lzma.LZMAError),
    (zstd.compress, zstd.ZstdDecompressor, zstd.ZstdError),
):
    packed = compress(data)
    for size, limit in (len(packed), -1), (1000, 777), (50_000, 3000):
        reader, pieces, start = decompressor(), [], 0
        assert reader.decompress(b"", 0) == b""
        while not reader.eof:
            piece = packed[start : start + size] if reader.needs_input else b""
            start += len(piece)
            pieces.append(reader.decompress(piece + b"rest" * (bool(piece) and start == len(packed)), limit))
            assert limit < 0 or len(pieces[-1]) <= limit
        assert b"".join(pieces) == data and reader.unused_data == b"rest"
    try:
        decompressor().decompress(bytes(range(1, 41)) + packed)
    except error:
        pass
    else:
        raise AssertionError(f"{decompressor} took damaged data")

assert zstd.get_frame_info(zstd.compress(data)).decompressed_size == len(data)
prefix = zstd.ZstdDict(data, is_raw=True).as_prefix
patch = zstd.compress(data[:5000], zstd_dict=prefix)
assert len(patch) < len(zstd.compress(data[:5000])) and zstd.decompress(patch, zstd_dict=prefix) == data[:5000]

filters = [{"id": lzma.FILTER_DELTA, "dist": 2}, {"id": lzma.FILTER_LZMA2, "preset": 0}]
packed = lzma.compress(data[:999], lzma.FORMAT_RAW, filters=filters)
assert lzma.decompress(packed, lzma.FORMAT_RAW, filters=filters) == data[:999]
# A long frame that makes no output is read to its end, though there is no room for any.
skipper = zstd.ZstdDecompressor()
assert skipper.decompress(b"P*M\x18" + (1 << 20).to_bytes(4, "little") + bytes(1 << 20), 0) == b"" and skipper.eof


unused = zlib.decompressobj()
for reader in unused.copy().copy(), unused:
    assert reader.decompress(zlib.compress(data)) == data
print("ok")
