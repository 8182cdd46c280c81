"""`csv`, and the native parts of `statistics` and `uuid`."""

import csv
import io
import statistics
import unittest
import uuid

raises = unittest.TestCase().assertRaisesRegex

rows = [["plain", 'a "quote"', "two\r\nlines", "", "é,€"], [""], []]
for settings in {}, {"delimiter": "€", "doublequote": False, "escapechar": "\\"}, {"quoting": csv.QUOTE_ALL}:
    file = io.StringIO(newline="")
    csv.writer(file, **settings).writerows(rows)
    file.seek(0)
    assert list(csv.reader(file, **settings)) == rows
assert next(csv.reader(['1.5,"2",,""'], quoting=csv.QUOTE_STRINGS)) == [1.5, "2", None, ""]
with raises(csv.Error, "',' expected after '\"'"):
    next(csv.reader(['"a"b'], strict=True))
with raises(csv.Error, "field larger than field limit"):
    next(csv.reader(["x" * (csv.field_size_limit() + 1)]))

assert round(statistics.NormalDist().inv_cdf(0.975), 12) == 1.95996398454
assert round(statistics.NormalDist(1, 2).inv_cdf(1e-20), 9) == -17.52468018
earlier, later = uuid.uuid1(), uuid.uuid1()
assert earlier.version == 1 and earlier.variant == uuid.RFC_4122 and earlier.time < later.time
print("ok")
