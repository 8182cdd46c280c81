"""Clocks, the calendar and time zones."""

import calendar
import os
import time
from datetime import UTC, date, datetime, timedelta

began = time.monotonic()
time.sleep(0.05)
assert time.monotonic() - began >= 0.05 and time.time() > 1_700_000_000
assert time.process_time() >= time.thread_time() - 0.1 and os.times().user > 0
assert time.get_clock_info("monotonic").implementation == "QueryPerformanceCounter()"

assert time.gmtime(0) == (1970, 1, 1, 0, 0, 0, 3, 1, 0)
assert time.gmtime(-1) == (1969, 12, 31, 23, 59, 59, 2, 365, 0)
assert time.gmtime(1 << 40) == (36812, 2, 20, 0, 36, 16, 0, 51, 0)
for moment in datetime.min, datetime(1600, 2, 29, 1), datetime(9999, 12, 31):
    seconds = calendar.timegm(moment.timetuple())
    assert datetime.fromtimestamp(seconds, UTC) == moment.replace(tzinfo=UTC)

leap_day = datetime(2024, 2, 29, 15, 4, 5, tzinfo=UTC)
assert f"{leap_day:%F %T %z|%D|%e|%I%p|%j|%U %W %u|%C%y|%#m|%a %B|é%%}" == (
    "2024-02-29 15:04:05 +0000|02/29/24|29|03PM|060|08 09 4|2024|2|Thu February|é%"
)
assert f"{leap_day:%c}" == leap_day.ctime()
assert f"{date(1850, 1, 2):%#x|%x}" == "Wednesday, January 02, 1850|01/02/50"
for day in (date(year, 12, 26) + timedelta(days) for year in range(1999, 2029) for days in range(12)):
    assert f"{day:%G %V %u}" == "{} {:02} {}".format(*day.isocalendar())
assert datetime.strptime("29 Feb 2024", "%d %b %Y").date() == leap_day.date()

# tools/windows puts the machine in Paris.
winter, summer = 1_704_110_400, 1_719_835_200
assert (time.timezone, time.altzone, time.daylight) == (-3600, -7200, 1)
assert time.localtime(winter) == (2024, 1, 1, 13, 0, 0, 0, 1, 0)
assert time.localtime(summer) == (2024, 7, 1, 14, 0, 0, 0, 183, 1)
assert time.strftime("%z %Z", time.localtime(summer)) == f"+0200 {time.tzname[1]}"
assert time.mktime((2024, 7, 1, 14, 0, 0, 0, 0, -1)) == time.mktime((2023, 19, 0, 37, 0, 0, 0, 0, 0)) == summer
assert time.localtime(calendar.timegm((2023, 12, 31, 23, 30, 0))) == (2024, 1, 1, 0, 30, 0, 0, 1, 0)
repeated = datetime(2024, 10, 27, 2, 30)
assert repeated.replace(fold=1).timestamp() - repeated.timestamp() == 3600
assert datetime.fromtimestamp(repeated.timestamp() + 3600).fold == 1
print("ok")
