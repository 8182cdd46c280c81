//! Timestamps, and the system's local time zone.

use super::calendar::{Clock, Day, Reading, SECOND, SECONDS_PER_DAY};
use super::zone::TimeZone;
use crate::modules::arguments::{Decoded, Timestamp};
use crate::os::clock::{self, CLOCK_REALTIME, CalendarTime};
use crate::prelude::*;

/// A time since the start of 1970, in UTC.
#[derive(Clone, Copy)]
pub struct Instant {
    pub seconds: i64,
    microsecond: u32,
}

impl Instant {
    pub fn now() -> PyResult<Self> {
        let count = clock::read(CLOCK_REALTIME)?.div_euclid(1000);
        Ok(Self { seconds: count.div_euclid(SECOND), microsecond: count.rem_euclid(SECOND) as u32 })
    }

    /// From a timestamp, to the nearest microsecond.
    pub fn of(timestamp: &Object) -> PyResult<Self> {
        let number = timestamp.downcast::<Float>().map(Float::value);
        if number.is_none() && !timestamp.has_index() {
            return Err(raise!(TypeError, "argument must be int or float, not {}", timestamp.type_name()));
        }
        let floor = timestamp.extract::<Timestamp>()?.seconds;
        let whole = number.map_or(floor, |number| number as i64);
        let fraction = number.map_or(0, |number| (number.fract() * SECOND as f64).round_ties_even() as i64);
        Ok(Self { seconds: whole + fraction.div_euclid(SECOND), microsecond: fraction.rem_euclid(SECOND) as u32 })
    }

    /// What clocks read then, here or in UTC.
    pub fn reading(self, is_local: bool) -> PyResult<Reading> {
        let reading = reading_at(self.seconds, is_local)?;
        Ok(Reading { clock: Clock { microsecond: self.microsecond, ..reading.clock }, ..reading })
    }

    /// Whether local clocks show `reading` now for the second time, having been put back within the last day.
    pub fn is_repeat(self, reading: Reading) -> PyResult<bool> {
        let put_back = offset_at(self.seconds - SECONDS_PER_DAY)? - (reading.seconds() - self.seconds);
        Ok(put_back > 0 && reading_at(self.seconds - put_back, true)?.seconds() == reading.seconds())
    }
}

pub fn reading_at(seconds: i64, is_local: bool) -> PyResult<Reading> {
    let time = CalendarTime::at(seconds, is_local)?;
    let day = Day::new([time.year.saturating_add(1900), time.month + 1, time.day])?;
    // A leap second has no place on the clock.
    Ok(Reading { day, clock: Clock::new([time.hour, time.minute, time.second.min(59), 0])? })
}

fn offset_at(seconds: i64) -> PyResult<i64> {
    Ok(reading_at(seconds, true)?.seconds() - seconds)
}

/// When local clocks showed a reading. If they did so twice, `fold` picks the later. If they skipped it, the offset
/// from before the jump counts, or with `fold` the one from after.
pub fn seconds_of(reading: Reading, fold: bool) -> PyResult<i64> {
    let wall = reading.seconds();
    let first = wall - offset_at(wall)?;
    let offset = offset_at(first)?;
    let fits = first + offset == wall;
    let second =
        wall - if fits { offset_at(first + if fold { SECONDS_PER_DAY } else { -SECONDS_PER_DAY })? } else { offset };
    Ok(match () {
        () if second == first || second + offset_at(second)? == wall => second,
        () if fits => first,
        () if fold => first.min(second),
        () => first.max(second),
    })
}

/// The fixed zone that agrees with the local one at an instant.
pub fn zone_at(seconds: i64) -> PyResult<Owned<TimeZone>> {
    let time = CalendarTime::at(seconds, true)?;
    let name = time.zone.map(|name| Decoded(name.as_bytes()).into_py()).transpose()?;
    TimeZone::ahead_by(time.seconds_east * SECOND, name.as_deref().and_then(Object::downcast))
}
