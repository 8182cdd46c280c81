//! The clocks by their numbers, and changing the time zone.

use super::Time;
use super::calendar::describe_zone;
use crate::modules::arguments::{nanoseconds, seconds};
use crate::os::clock;
use crate::prelude::*;
use crate::runtime::import;

#[methods(FUNCTIONS)]
impl Time {
    /// A clock's time in seconds.
    #[function]
    fn clock_gettime(clk_id: i32) -> PyResult<f64> {
        Self::clock_gettime_ns(clk_id).map(seconds)
    }

    /// A clock's time in nanoseconds.
    #[function]
    fn clock_gettime_ns(clk_id: i32) -> PyResult<i64> {
        Ok(clock::read(clk_id)?)
    }

    /// Sets a clock in seconds.
    #[function]
    fn clock_settime(clk_id: i32, time: &Object) -> PyResult<()> {
        Self::clock_settime_ns(clk_id, nanoseconds(time, clock::SECOND, f64::floor)?)
    }

    /// Sets a clock in nanoseconds.
    #[function]
    fn clock_settime_ns(clk_id: i32, time: i64) -> PyResult<()> {
        Ok(clock::set(clk_id, time)?)
    }

    /// A clock's smallest step in seconds.
    #[function]
    fn clock_getres(clk_id: i32) -> PyResult<f64> {
        Ok(seconds(clock::resolution(clk_id)?))
    }

    /// The clock of a running thread's processor time.
    #[function]
    fn pthread_getcpuclockid(thread_id: u64) -> PyResult<i32> {
        Ok(clock::of_thread(thread_id)?)
    }

    /// Takes up the time zone that the environment variable TZ now names.
    #[function]
    fn tzset() -> PyResult<()> {
        clock::reload_time_zone();
        describe_zone(import("time")?.extract()?)
    }
}
