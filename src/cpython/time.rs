//! `pytime.h`. The raw functions need no thread state, and raise nothing.

use super::prelude::*;
use crate::os::clock::{self, CLOCK_MONOTONIC, CLOCK_REALTIME};

#[export]
fn PyTime_AsSecondsDouble(nanoseconds: i64) -> f64 {
    crate::modules::arguments::seconds(nanoseconds)
}

/// # Safety
/// `out` is writable.
unsafe fn read(clock: i32, out: *mut i64) -> crate::os::Result<()> {
    let now = clock::read(clock);
    // SAFETY: as the caller promises.
    unsafe { store(out, now.unwrap_or(0)) };
    now.map(drop)
}

macro_rules! clocks {
    ($($clock:ident: $raising:ident $raw:ident,)*) => {$(
        #[export]
        unsafe fn $raising(out: *mut i64) -> PyResult<()> {
            // SAFETY: `out` is writable.
            unsafe { read($clock, out) }.map_err(Raised::from)
        }

        #[export]
        unsafe fn $raw(out: *mut i64) -> Option<()> {
            // SAFETY: `out` is writable.
            unsafe { read($clock, out) }.ok()
        }
    )*};
}

clocks! {
    CLOCK_MONOTONIC: PyTime_Monotonic PyTime_MonotonicRaw,
    CLOCK_MONOTONIC: PyTime_PerfCounter PyTime_PerfCounterRaw,
    CLOCK_REALTIME: PyTime_Time PyTime_TimeRaw,
}
