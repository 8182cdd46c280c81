//! Deadlines, and times in parts.

use std::ffi::CString;

use crate::os::clock::{CLOCK_MONOTONIC, read};

pub const SECOND: i64 = 1_000_000_000;

/// The clock that deadlines are on.
pub fn monotonic() -> i64 {
    read(CLOCK_MONOTONIC).unwrap_or(0)
}

/// A moment on the monotonic clock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Deadline(pub(in crate::os) i64);

impl Deadline {
    pub const NEVER: Deadline = Deadline(i64::MAX);
    pub const PAST: Deadline = Deadline(0);

    /// `nanoseconds` from now, or never.
    pub fn after(nanoseconds: Option<i64>) -> Deadline {
        match nanoseconds {
            None => Deadline::NEVER,
            Some(..=0) => Deadline::PAST,
            Some(delay) => Deadline(monotonic().saturating_add(delay)),
        }
    }

    /// The nanoseconds that are left, unless it never comes.
    pub fn remaining(self) -> Option<i64> {
        match self {
            Deadline::NEVER => None,
            Deadline::PAST => Some(0),
            Deadline(moment) => Some((moment - monotonic()).max(0)),
        }
    }

    pub fn sooner(self, other: Deadline) -> Deadline {
        Deadline(self.0.min(other.0))
    }

    pub fn has_passed(self) -> bool {
        self.remaining() == Some(0)
    }
}

/// A time in parts, counted as C counts them: years from 1900, months and days of the year from 0, Sunday first.
#[derive(Default)]
pub struct CalendarTime {
    pub year: i32,
    pub month: i32,
    pub day: i32,
    pub hour: i32,
    pub minute: i32,
    pub second: i32,
    pub weekday: i32,
    pub day_of_year: i32,
    pub daylight_saving: i32,
    pub seconds_east: i64,
    pub zone: Option<CString>,
}
