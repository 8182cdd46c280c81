//! `time`: clocks and sleeping.

mod calendar;
#[cfg(unix)]
mod unix;

use super::arguments::{Duration, add_constants, seconds};
use crate::os::clock::{
    self, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_REALTIME, CLOCK_THREAD_CPUTIME_ID, Deadline,
};
use crate::os::constants::various::CLOCKS;
use crate::prelude::*;
use crate::runtime::{audit, blocking};
use crate::types::SimpleNamespace;

pub struct Time;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, CLOCKS)?;
    module.add_class::<calendar::StructTime>()?;
    module.add("_STRUCT_TM_ITEMS", 11)?;
    calendar::describe_zone(module)
}

/// Defines a function in seconds and one in nanoseconds for each named clock, beside other functions.
macro_rules! with_clocks {
    ([$($name:ident $exact:ident $clock:ident $doc:literal;)*] $($others:tt)*) => {
        const NAMED_CLOCKS: &[(&str, i32)] = &[$((stringify!($name), $clock)),*];

        /// Clocks, sleeping, and the calendar as the C library has it.
        #[module(name = "time", exec = exec, include(calendar::FUNCTIONS, #[cfg(unix)] unix::FUNCTIONS))]
        impl Time {
            $(
                #[doc = $doc]
                #[function]
                fn $name() -> PyResult<f64> {
                    Ok(seconds(clock::read($clock)?))
                }

                #[doc = $doc]
                /// This form counts whole nanoseconds.
                #[function]
                fn $exact() -> PyResult<i64> {
                    Ok(clock::read($clock)?)
                }
            )*
            $($others)*
        }
    };
}

with_clocks! {
    [
        time time_ns CLOCK_REALTIME "The seconds since the start of 1970, UTC.";
        monotonic monotonic_ns CLOCK_MONOTONIC "The seconds on a clock that never goes back.";
        perf_counter perf_counter_ns CLOCK_MONOTONIC "The seconds on the best clock for timing things.";
        process_time process_time_ns CLOCK_PROCESS_CPUTIME_ID "The seconds that this process has spent computing.";
        thread_time thread_time_ns CLOCK_THREAD_CPUTIME_ID "The seconds that this thread has spent computing.";
    ]

    /// Facts about the clock behind the function of that name.
    #[function]
    fn get_clock_info(name: &str) -> PyResult<Owned<SimpleNamespace>> {
        let found = NAMED_CLOCKS.iter().find(|clock| clock.0 == name);
        let &(_, clock) = found.ok_or_else(|| raise!(ValueError, "unknown clock"))?;
        let info = SimpleNamespace::new()?;
        info.set_attr(name!("implementation"), &*clock::implementation(clock).into_py()?)?;
        info.set_attr(name!("monotonic"), Bool::of(clock != CLOCK_REALTIME))?;
        info.set_attr(name!("adjustable"), Bool::of(clock == CLOCK_REALTIME))?;
        info.set_attr(name!("resolution"), &*seconds(clock::resolution(clock)?).into_py()?)?;
        Ok(info)
    }

    /// Waits for that many seconds, while other threads run.
    #[function]
    fn sleep(seconds: &Object) -> PyResult<()> {
        audit("time.sleep", || (seconds,))?;
        match seconds.extract()? {
            Duration(..0) => Err(raise!(ValueError, "sleep length must be non-negative")),
            Duration(delay) => blocking::sleep(Deadline::after(Some(delay))),
        }
    }
}
