//! Clocks and timers, in nanoseconds, and the calendar.

use std::ffi::{CStr, CString};

pub use libc::{CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_REALTIME, CLOCK_THREAD_CPUTIME_ID};

use super::call::{Argument, check, check_status, copy_text, filled, system_calls};
pub use super::portable::clock::*;
use super::portable::shared::turn;
use super::{Errno, Result};

system_calls! {
    fn timerfd_create(clock: i32, flags: i32) -> Result<i32>;
}

unsafe extern "C" {
    fn tzset();
    fn wcsftime(text: *mut u32, size: usize, format: *const u32, time: *const libc::tm) -> usize;
}

pub(super) fn nanoseconds(time: libc::timespec) -> i64 {
    time.tv_sec.saturating_mul(SECOND).saturating_add(time.tv_nsec)
}

pub(super) fn timespec(nanoseconds: i64) -> libc::timespec {
    libc::timespec { tv_sec: nanoseconds.div_euclid(SECOND), tv_nsec: nanoseconds.rem_euclid(SECOND) }
}

pub fn read(clock: i32) -> Result<i64> {
    // SAFETY: `timespec` is plain data.
    unsafe { filled(|time| libc::clock_gettime(clock, time)) }.map(nanoseconds)
}

/// The call that a clock is read by.
pub fn implementation(clock: i32) -> String {
    let name = super::constants::various::CLOCKS.iter().find(|known| known.1 == clock.into()).map_or("", |it| it.0);
    format!("clock_gettime({name})")
}

pub fn set(clock: i32, nanoseconds: i64) -> Result<()> {
    // SAFETY: the call reads one `timespec`.
    check(unsafe { libc::clock_settime(clock, &timespec(nanoseconds)) }).map(drop)
}

pub fn resolution(clock: i32) -> Result<i64> {
    // SAFETY: `timespec` is plain data.
    unsafe { filled(|time| libc::clock_getres(clock, time)) }.map(nanoseconds)
}

/// The clock of a thread's processor time. The thread must be running.
pub fn of_thread(thread: u64) -> Result<i32> {
    let mut clock = 0;
    // SAFETY: `time.pthread_getcpuclockid` leaves the thread's existence to the script.
    check_status(unsafe { libc::pthread_getcpuclockid(thread, &mut clock) }).map(|()| clock)
}

/// Gives a timer descriptor's delay and interval, and replaces them if there are new ones.
pub fn exchange_timer(fd: i32, flags: i32, new: Option<[i64; 2]>) -> Result<[i64; 2]> {
    let new =
        new.map(|[delay, interval]| libc::itimerspec { it_value: timespec(delay), it_interval: timespec(interval) });
    // SAFETY: `itimerspec` is plain data.
    let old = unsafe {
        filled(|old| match &new {
            Some(new) => libc::timerfd_settime(fd, flags, new, old),
            None => libc::timerfd_gettime(fd, old),
        })
    }?;
    Ok([old.it_value, old.it_interval].map(nanoseconds))
}

/// Makes the C library read `TZ` again.
pub fn reload_time_zone() {
    let _turn = turn();
    // SAFETY: takes no arguments.
    unsafe { tzset() }
}

impl CalendarTime {
    pub fn at(seconds: i64, local: bool) -> Result<CalendarTime> {
        let convert = if local { libc::localtime_r } else { libc::gmtime_r };
        let _turn = turn();
        // SAFETY: `tm` is plain data, and its zone is null or a C string.
        let (time, zone) = unsafe {
            let time = filled(|time| -i32::from(convert(&seconds, time).is_null()))?;
            (time, copy_text(time.tm_zone))
        };
        Ok(CalendarTime {
            year: time.tm_year,
            month: time.tm_mon,
            day: time.tm_mday,
            hour: time.tm_hour,
            minute: time.tm_min,
            second: time.tm_sec,
            weekday: time.tm_wday,
            day_of_year: time.tm_yday,
            daylight_saving: time.tm_isdst,
            seconds_east: time.tm_gmtoff,
            zone: zone.and_then(|zone| CString::new(zone).ok()),
        })
    }

    fn raw(&self) -> libc::tm {
        libc::tm {
            tm_year: self.year,
            tm_mon: self.month,
            tm_mday: self.day,
            tm_hour: self.hour,
            tm_min: self.minute,
            tm_sec: self.second,
            tm_wday: self.weekday,
            tm_yday: self.day_of_year,
            tm_isdst: self.daylight_saving,
            tm_gmtoff: self.seconds_east,
            tm_zone: Option::<&CStr>::raw(self.zone.as_deref()),
        }
    }

    /// The seconds since the epoch, taking this as local time.
    pub fn seconds(&self) -> Result<i64> {
        // -1 is a time too, but only success sets the weekday.
        let mut time = libc::tm { tm_wday: -1, ..self.raw() };
        let _turn = turn();
        // SAFETY: the call reads and rewrites one `tm`.
        let seconds = unsafe { libc::mktime(&mut time) };
        if time.tm_wday == -1 { Err(Errno::OVERFLOW) } else { Ok(seconds) }
    }

    /// `strftime` over code points. The format ends in NUL, and the fields are in range. It tells the length of the
    /// text, which is 0 if that does not fit.
    pub fn format(&self, format: &[u32], room: &mut [u32]) -> usize {
        assert_eq!(format.last(), Some(&0));
        let _turn = turn();
        // SAFETY: the length is the slice's, and the format ends in NUL.
        unsafe { wcsftime(room.as_mut_ptr(), room.len(), format.as_ptr(), &self.raw()) }
    }
}
