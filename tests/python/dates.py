"""`datetime` and `zoneinfo`."""

import copy
import io
import pickle
import struct
import unittest
from datetime import UTC, date, datetime, time, timedelta, timezone
from time import asctime
from zoneinfo import ZoneInfo

raises = unittest.TestCase().assertRaisesRegex

assert date(1, 1, 1).toordinal() == 1 and date.fromordinal(3652059) == date.max
assert date(2000, 2, 28) + timedelta(2) == date(2000, 3, 1) and date(1900, 2, 28) + timedelta(1) == date(1900, 3, 1)
assert tuple(date(2021, 1, 3).isocalendar()) == (2020, 53, 7) and date.fromisoformat("2020W537") == date(2021, 1, 3)
assert timedelta(microseconds=2.5) == timedelta(microseconds=2) and timedelta(days=10**30, hours=-24 * 10**30).days == 0
assert timedelta(seconds=1) / 3 == timedelta(microseconds=333333) and str(-timedelta(hours=1)) == "-1 day, 23:00:00"
with raises(OverflowError, "date value out of range"):
    datetime.min - timedelta.max
with raises(ValueError, r"day 29 must be in range 1\.\.28"):
    date(2100, 2, 29)

moment = datetime.fromisoformat("2024-02-29T23:30:00.25-05:30")
assert moment == datetime(2024, 3, 1, 5, 0, 0, 250000, UTC) and hash(moment) == hash(moment.astimezone(UTC))
assert moment.timestamp() == 1709269200.25 and datetime.fromtimestamp(-0.25, UTC).microsecond == 750000
assert f"{moment:%Y %f %z %:z %Z %%z}" == "2024 250000 -0530 -05:30 UTC-05:30 %z"
assert datetime.fromisoformat("20240229T233000250").microsecond == 250000
assert datetime.fromisoformat("2024-12-31 24:00") == datetime(2025, 1, 1) != date(2025, 1, 1)
assert pickle.loads(pickle.dumps(moment.replace(fold=1))).fold == 1 and copy.replace(moment, year=2028).year == 2028
assert time(1, tzinfo=timezone(timedelta(hours=1))) == time(0, tzinfo=UTC) != time(0)


def zone_with(rule):
    block = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 4) + bytes(6) + b"GMT\0"
    return ZoneInfo.from_file(io.BytesIO(block * 2 + b"\n" + rule + b"\n"))


london = zone_with(b"GMT0BST,M3.5.0/1,M10.5.0")
first, second = (datetime(2030, 10, 27, hour, 30, tzinfo=UTC).astimezone(london) for hour in (0, 1))
assert (first.hour, first.fold, first.tzname(), second.hour, second.fold, second.tzname()) == (1, 0, "BST", 1, 1, "GMT")
assert first != first.astimezone(UTC) and first.dst() == timedelta(hours=1) and london.utcoffset(None) is None
assert datetime(2030, 3, 31, 1, 30, tzinfo=london).utcoffset() == timedelta(0)
with raises(ValueError, "M13"):
    zone_with(b"GMT0BST,M13.5.0,M10.5.0")
with raises(TypeError, "illegal time tuple argument"):
    asctime((1, "a"))
print("ok")
