"""Modules whose libraries allocate for themselves, and are charged for it."""

import _bz2
import _lzma
import _sqlite3
import _zstd
import hashlib
import zlib
from xml.etree.ElementTree import fromstring

DATA = b"data " * 40
assert zlib.decompress(zlib.compress(DATA)) == DATA
for compressor, decompressor in [
    (_bz2.BZ2Compressor(1), _bz2.BZ2Decompressor()),
    (_lzma.LZMACompressor(preset=0), _lzma.LZMADecompressor()),
    (_zstd.ZstdCompressor(), _zstd.ZstdDecompressor()),
]:
    assert decompressor.decompress(compressor.compress(DATA) + compressor.flush()) == DATA
assert hashlib.sha256(DATA).copy().hexdigest() == hashlib.new("sha256", DATA).hexdigest()
assert fromstring("<a x='1'><b>text</b></a>").findtext("b") == "text"
database = _sqlite3.connect(":memory:")
try:
    database.execute("create table items (name, price)")
    database.executemany("insert into items values (?, ?)", [("one", 1.5), ("two", 2.5)])
    assert database.execute("select sum(price) from items").fetchall() == [(4.0,)]
finally:
    database.close()
