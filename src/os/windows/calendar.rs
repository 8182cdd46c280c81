//! Times in parts. The C runtime refuses those before 1970 and knows only this year's rules, so this asks the system.

use std::ffi::CString;

use windows_sys::Win32::Foundation::SYSTEMTIME;
use windows_sys::Win32::System::Time::*;

use super::call::written;
use super::clock::{CalendarTime, file_time, from_file_time};
use super::{Errno, Result, text};

const DAY: i64 = 86_400;
/// The calendar repeats after 400 years, weekdays too. That brings any time into the range that the system takes.
const CYCLE: i64 = 146_097 * DAY;

/// The parts of a time between 1970 and 2370 that is like this one, and how many years later this one is.
fn split(seconds: i64) -> Result<(SYSTEMTIME, i64)> {
    let time = file_time((seconds.rem_euclid(CYCLE), 0))?;
    // SAFETY: the call reads one time and writes another.
    Ok((unsafe { written(|parts| FileTimeToSystemTime(&time, parts)) }?, seconds.div_euclid(CYCLE) * 400))
}

fn join(parts: &SYSTEMTIME) -> Result<i64> {
    // SAFETY: the call reads one time and writes another.
    unsafe { written(|time| SystemTimeToFileTime(parts, time)) }.map(|time| from_file_time(time).0)
}

/// When a month begins in UTC. Months count from January of `year` as 0.
fn start_of(year: i64, month: i64) -> Result<i64> {
    let years = year + month.div_euclid(12) - 2000;
    let (year, month) = (2000 + years.rem_euclid(400) as u16, month.rem_euclid(12) as u16 + 1);
    Ok(join(&SYSTEMTIME { wYear: year, wMonth: month, wDay: 1, ..Default::default() })? + years.div_euclid(400) * CYCLE)
}

/// The local zone at some moment.
struct Zone {
    rules: TIME_ZONE_INFORMATION,
    seconds_east: i64,
}

impl Zone {
    /// The rules go by the local year. Where that is not UTC's, the system is asked about a moment close by in both.
    fn at(seconds: i64) -> Result<Zone> {
        let zone = Zone::by_universal_year(seconds)?;
        let shown = seconds.saturating_add(zone.seconds_east);
        if split(shown)?.0.wYear == split(seconds)?.0.wYear { Ok(zone) } else { Zone::by_universal_year(shown) }
    }

    fn by_universal_year(seconds: i64) -> Result<Zone> {
        let (parts, later) = split(seconds)?;
        let year = (i64::from(parts.wYear) + later).clamp(1601, 30_827) as u16;
        // SAFETY: both calls read what they are lent, and write plain data.
        unsafe {
            let rules = written(|rules| GetTimeZoneInformationForYear(year, std::ptr::null(), rules))?;
            let local = written(|local| SystemTimeToTzSpecificLocalTime(&rules, &parts, local))?;
            Ok(Zone { rules, seconds_east: join(&local)? - join(&parts)? })
        }
    }

    /// The seconds east that the rules give for standard time, or for daylight saving.
    fn offset(&self, is_saving: bool) -> i64 {
        let rules = &self.rules;
        let season = if is_saving { rules.DaylightBias } else { rules.StandardBias };
        -60 * i64::from(rules.Bias + if rules.DaylightDate.wMonth == 0 { 0 } else { season })
    }

    fn is_saving(&self) -> bool {
        self.seconds_east != self.offset(false)
    }

    fn name(&self) -> Vec<u8> {
        text::until_nul(if self.is_saving() { &self.rules.DaylightName } else { &self.rules.StandardName })
    }
}

impl CalendarTime {
    pub fn at(seconds: i64, local: bool) -> Result<CalendarTime> {
        let zone = local.then(|| Zone::at(seconds)).transpose()?;
        let seconds_east = zone.as_ref().map_or(0, |zone| zone.seconds_east);
        let shown = seconds.checked_add(seconds_east).ok_or(Errno::OVERFLOW)?;
        let (parts, later) = split(shown)?;
        let year = i32::try_from(i64::from(parts.wYear) + later - 1900).map_err(|_| Errno::OVERFLOW)?;
        Ok(CalendarTime {
            year,
            month: i32::from(parts.wMonth) - 1,
            day: parts.wDay.into(),
            hour: parts.wHour.into(),
            minute: parts.wMinute.into(),
            second: parts.wSecond.into(),
            weekday: parts.wDayOfWeek.into(),
            day_of_year: ((shown - start_of(i64::from(year) + 1900, 0)?) / DAY) as i32,
            daylight_saving: zone.as_ref().is_some_and(Zone::is_saving).into(),
            seconds_east,
            zone: CString::new(zone.map_or("UTC".into(), |zone| zone.name())).ok(),
        })
    }

    /// The seconds since the epoch, taking this as local time.
    pub fn seconds(&self) -> Result<i64> {
        let [year, month, day, hour, minute, second] =
            [self.year, self.month, self.day, self.hour, self.minute, self.second].map(i64::from);
        let shown = start_of(year + 1900, month)? + (day - 1) * DAY + hour * 3600 + minute * 60 + second;
        let zone = Zone::at(shown - Zone::at(shown)?.seconds_east)?;
        Ok(shown - if self.daylight_saving < 0 { zone.seconds_east } else { zone.offset(self.daylight_saving > 0) })
    }

    /// The name and the seconds east of this time's zone. Without one, those of the local zone in such a season.
    pub(super) fn zone_or_local(&self) -> Option<(Vec<u8>, i64)> {
        if let Some(name) = &self.zone {
            return Some((name.as_bytes().to_vec(), self.seconds_east));
        }
        let zone = Zone::at(self.seconds().ok().filter(|_| self.daylight_saving >= 0)?).ok()?;
        let zone = Zone { seconds_east: zone.offset(self.daylight_saving > 0), ..zone };
        Some((zone.name(), zone.seconds_east))
    }
}
