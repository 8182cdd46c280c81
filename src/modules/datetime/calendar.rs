//! The proleptic Gregorian calendar and the 24-hour clock, as plain values.
//!
//! A damaged pickle can hold any day or hour that fits a byte, so only the constructors insist on ranges.

use std::fmt;
use std::ops::RangeInclusive;

use crate::prelude::*;

pub const YEARS: RangeInclusive<i32> = 1..=9999;
pub const SECONDS_PER_DAY: i64 = 86_400;
/// The units of time, in microseconds.
pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

const DAYS_PER_ERA: i64 = 146_097;
/// The ordinal of 1 March of the year 0. Years that start in March have the leap day last.
const FIRST_MARCH: i64 = -305;
const EPOCH: i64 = Day { year: 1970, month: 1, day: 1 }.ordinal();

pub fn is_leap(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i32, month: u8) -> u8 {
    match month {
        2 => 28 + u8::from(is_leap(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[inline]
fn within(name: &str, value: i32, range: RangeInclusive<i32>) -> PyResult<i32> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(raise!(ValueError, "{name} must be in {}..{}, not {value}", range.start(), range.end()))
}

pub fn checked_fold(fold: i32) -> PyResult<bool> {
    match fold {
        0 | 1 => Ok(fold == 1),
        _ => Err(raise!(ValueError, "fold must be either 0 or 1, not {fold}")),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Day {
    pub year: i32,
    pub month: u8,
    pub day: u8,
}

impl Day {
    pub const FIRST: Self = Self { year: 1, month: 1, day: 1 };
    pub const LAST: Self = Self { year: 9999, month: 12, day: 31 };

    #[inline]
    pub fn new([year, month, day]: [i32; 3]) -> PyResult<Self> {
        let (year, month) = (within("year", year, YEARS)?, within("month", month, 1..=12)? as u8);
        let last = days_in_month(year, month).into();
        if !(1..=last).contains(&day) {
            return Err(raise!(ValueError, "day {day} must be in range 1..{last} for month {month} in year {year}"));
        }
        Ok(Self { year, month, day: day as u8 })
    }

    pub fn parts(self) -> [i32; 3] {
        [self.year, self.month.into(), self.day.into()]
    }

    /// Itself, unless its year is out of range.
    pub fn checked(self) -> PyResult<Self> {
        within("year", self.year, YEARS).map(|_| self)
    }

    /// The days since the end of the year 0.
    pub const fn ordinal(self) -> i64 {
        let (year, month) = (self.year as i64 - (self.month < 3) as i64, (self.month as i64 + 9) % 12);
        let leap_days = (year >> 2) - year.div_euclid(100) + year.div_euclid(400);
        FIRST_MARCH + 365 * year + leap_days + (153 * month + 2) / 5 + self.day as i64 - 1
    }

    /// The day with an ordinal, of any year.
    pub fn from_ordinal(ordinal: i64) -> Self {
        let quarter_days = 4 * (ordinal - FIRST_MARCH) + 3;
        let (century, rest) = (quarter_days.div_euclid(DAYS_PER_ERA), quarter_days.rem_euclid(DAYS_PER_ERA) as u32 | 3);
        let (year, day_of_year) = (100 * century + i64::from(rest / 1461), rest % 1461 / 4);
        let month = (5 * day_of_year + 2) / 153;
        let day = (day_of_year - (153 * month + 2) / 5 + 1) as u8;
        Self { year: year as i32 + i32::from(month >= 10), month: ((month + 2) % 12 + 1) as u8, day }
    }

    /// The day that arithmetic has arrived at.
    pub fn reached(ordinal: i64) -> PyResult<Self> {
        if (1..=Self::LAST.ordinal()).contains(&ordinal) {
            Ok(Self::from_ordinal(ordinal))
        } else {
            Err(out_of_range())
        }
    }

    /// Monday is 0.
    pub fn weekday(self) -> i64 {
        (self.ordinal() - 1).rem_euclid(7)
    }

    pub fn day_of_year(self) -> i64 {
        self.ordinal() - Self { month: 1, day: 0, ..self }.ordinal()
    }

    /// The ISO year, week and weekday. A week belongs to the year that its Thursday is in.
    pub fn week_date(self) -> [i64; 3] {
        let thursday = Self::from_ordinal(self.ordinal() - self.weekday() + 3);
        [thursday.year.into(), (thursday.day_of_year() + 6) / 7, self.weekday() + 1]
    }

    pub fn from_week_date([year, week, weekday]: [i32; 3]) -> PyResult<Self> {
        let fourth = Self { year: within("year", year, YEARS)?, month: 1, day: 4 };
        let monday = fourth.ordinal() - fourth.weekday() + 7 * (i64::from(week) - 1);
        if Self::from_ordinal(monday + 3).year != year {
            return Err(raise!(ValueError, "Invalid week: {week}"));
        }
        if !(1..=7).contains(&weekday) {
            return Err(raise!(ValueError, "Invalid weekday: {weekday} (range is [1, 7])"));
        }
        Self::from_ordinal(monday + i64::from(weekday) - 1).checked()
    }

    /// The seconds from the start of 1970 to the start of this day.
    pub fn timestamp(self) -> i64 {
        (self.ordinal() - EPOCH) * SECONDS_PER_DAY
    }

    pub fn to_bytes(self) -> [u8; 4] {
        [(self.year >> 8) as u8, self.year as u8, self.month, self.day]
    }

    pub fn from_bytes([high, low, month, day]: [u8; 4]) -> Self {
        Self { year: u16::from_be_bytes([high, low]).into(), month, day }
    }
}

pub fn out_of_range() -> Raised {
    raise!(OverflowError, "date value out of range")
}

/// A time of day.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Clock {
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub microsecond: u32,
}

impl Clock {
    pub const MIDNIGHT: Self = Self::from_count(0);
    pub const LAST: Self = Self::from_count(DAY - 1);

    #[inline]
    pub fn new([hour, minute, second, microsecond]: [i32; 4]) -> PyResult<Self> {
        Ok(Self {
            hour: within("hour", hour, 0..=23)? as u8,
            minute: within("minute", minute, 0..=59)? as u8,
            second: within("second", second, 0..=59)? as u8,
            microsecond: within("microsecond", microsecond, 0..=999_999)? as u32,
        })
    }

    pub fn parts(self) -> [i32; 4] {
        [self.hour.into(), self.minute.into(), self.second.into(), self.microsecond as i32]
    }

    pub fn seconds(self) -> i64 {
        (i64::from(self.hour) * 60 + i64::from(self.minute)) * 60 + i64::from(self.second)
    }

    /// The microseconds since midnight.
    pub fn count(self) -> i64 {
        self.seconds() * SECOND + i64::from(self.microsecond)
    }

    pub const fn from_count(count: i64) -> Self {
        let (seconds, microsecond) = ((count / SECOND) as u32, (count % SECOND) as u32);
        Self {
            hour: (seconds / 3600) as u8,
            minute: (seconds / 60 % 60) as u8,
            second: (seconds % 60) as u8,
            microsecond,
        }
    }

    pub fn to_bytes(self) -> [u8; 6] {
        let [_, high, middle, low] = self.microsecond.to_be_bytes();
        [self.hour, self.minute, self.second, high, middle, low]
    }

    pub fn from_bytes([hour, minute, second, high, middle, low]: [u8; 6]) -> Self {
        Self { hour, minute, second, microsecond: u32::from_be_bytes([0, high, middle, low]) }
    }
}

/// As the arguments of a constructor.
impl fmt::Display for Clock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, {}", self.hour, self.minute)?;
        match (self.second, self.microsecond) {
            (0, 0) => Ok(()),
            (second, 0) => write!(out, ", {second}"),
            (second, microsecond) => write!(out, ", {second}, {microsecond}"),
        }
    }
}

/// A day and a time on it, in no particular zone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reading {
    pub day: Day,
    pub clock: Clock,
}

impl Reading {
    /// The microseconds since the start of 1970.
    pub fn count(self) -> i64 {
        self.day.timestamp() * SECOND + self.clock.count()
    }

    /// The whole seconds since the start of 1970.
    pub fn seconds(self) -> i64 {
        self.day.timestamp() + self.clock.seconds()
    }

    /// The reading so many microseconds later.
    pub fn plus(self, microseconds: i64) -> PyResult<Self> {
        let count = self.clock.count().saturating_add(microseconds);
        let day = match count.div_euclid(DAY) {
            0 => self.day,
            days => Day::reached(self.day.ordinal() + days)?,
        };
        Ok(Self { day, clock: Clock::from_count(count.rem_euclid(DAY)) })
    }
}
