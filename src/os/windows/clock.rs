//! Clocks, in nanoseconds, and the calendar.

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::SystemInformation::GetSystemTimePreciseAsFileTime;
use windows_sys::Win32::System::Threading::*;

use super::call::{succeeded, written};
pub use super::portable::clock::*;
use super::{Errno, Result};

pub const CLOCK_REALTIME: i32 = 0;
pub const CLOCK_MONOTONIC: i32 = 1;
pub const CLOCK_PROCESS_CPUTIME_ID: i32 = 2;
pub const CLOCK_THREAD_CPUTIME_ID: i32 = 3;

/// The nanoseconds in the system's unit of time.
const TICK: i64 = 100;
/// The seconds from 1601, where the system's times start, to 1970.
const EPOCH: i64 = 11_644_473_600;

fn ticks(time: FILETIME) -> i64 {
    i64::from(time.dwHighDateTime) << 32 | i64::from(time.dwLowDateTime)
}

/// A time as seconds since 1970, and nanoseconds.
pub(super) fn from_file_time(time: FILETIME) -> (i64, i64) {
    (ticks(time).div_euclid(SECOND / TICK) - EPOCH, ticks(time).rem_euclid(SECOND / TICK) * TICK)
}

pub(super) fn file_time((seconds, nanoseconds): (i64, i64)) -> Result<FILETIME> {
    let ticks = (i128::from(seconds) + i128::from(EPOCH)) * i128::from(SECOND / TICK) + i128::from(nanoseconds / TICK);
    let ticks = i64::try_from(ticks).ok().filter(|&ticks| ticks >= 0).ok_or(Errno::INVALID)?;
    Ok(FILETIME { dwLowDateTime: ticks as u32, dwHighDateTime: (ticks >> 32) as u32 })
}

fn frequency() -> Result<i64> {
    // SAFETY: the call writes one number.
    unsafe { written(|frequency| QueryPerformanceFrequency(frequency)) }
}

/// How long this process, or only this thread, has run its own code, and the system's.
pub fn processor_times(of_thread: bool) -> Result<[i64; 2]> {
    let [mut start, mut end, mut system, mut own] = [FILETIME::default(); 4];
    // SAFETY: either call writes four times.
    succeeded(unsafe {
        match of_thread {
            true => GetThreadTimes(GetCurrentThread(), &mut start, &mut end, &mut system, &mut own),
            false => GetProcessTimes(GetCurrentProcess(), &mut start, &mut end, &mut system, &mut own),
        }
    })?;
    Ok([own, system].map(|time| ticks(time) * TICK))
}

pub fn read(clock: i32) -> Result<i64> {
    match clock {
        CLOCK_REALTIME => {
            let mut now = FILETIME::default();
            // SAFETY: the call writes one time.
            unsafe { GetSystemTimePreciseAsFileTime(&mut now) };
            let (seconds, nanoseconds) = from_file_time(now);
            Ok(seconds.saturating_mul(SECOND).saturating_add(nanoseconds))
        }
        CLOCK_MONOTONIC => {
            // SAFETY: the call writes one number.
            let (count, frequency) = (unsafe { written(|count| QueryPerformanceCounter(count)) }?, frequency()?);
            Ok(count / frequency * SECOND + count % frequency * SECOND / frequency)
        }
        _ => Ok(processor_times(clock == CLOCK_THREAD_CPUTIME_ID)?.iter().sum()),
    }
}

/// The call that a clock is read by.
pub fn implementation(clock: i32) -> &'static str {
    match clock {
        CLOCK_REALTIME => "GetSystemTimePreciseAsFileTime()",
        CLOCK_MONOTONIC => "QueryPerformanceCounter()",
        CLOCK_PROCESS_CPUTIME_ID => "GetProcessTimes()",
        _ => "GetThreadTimes()",
    }
}

pub fn resolution(clock: i32) -> Result<i64> {
    if clock == CLOCK_MONOTONIC { Ok((SECOND / frequency()?).max(1)) } else { Ok(TICK) }
}

impl Deadline {
    /// The timeout for a wait. One that is too long for that is cut short.
    pub(super) fn milliseconds(self) -> u32 {
        let rounded = |left: i64| left.cast_unsigned().div_ceil(1_000_000).min((INFINITE - 1).into()) as u32;
        self.remaining().map_or(INFINITE, rounded)
    }
}
