//! `faulthandler`: dumps of the Python stack, on request, on a signal or after a time.

mod dump;
mod handlers;

use std::cell::{Cell, RefCell};
use std::fmt::Write;
use std::rc::Rc;

use dump::Output;
use handlers::{FATAL, Report};

use super::arguments::{Duration, warn_if_bool};
use crate::object::{allow_threads, state};
use crate::os::clock::{Deadline, SECOND};
use crate::os::{self, process, signal};
use crate::prelude::*;
use crate::runtime::threads::{self, Waiters};
use crate::runtime::{signals, sys_attribute};

const WATCHDOG_STACK_SIZE: usize = 1 << 20;

/// The descriptor of a file, or of `sys.stderr`, and the object that keeps it open.
fn output_of(file: Option<&Object>) -> PyResult<(Output, Owned)> {
    let file = match file {
        Some(file) => file.retain(),
        None => sys_attribute(name!("stderr"))?.ok_or_else(|| raise!(RuntimeError, "unable to get sys.stderr"))?,
    };
    if file.is_none() {
        return Err(raise!(RuntimeError, "sys.stderr is None"));
    }
    if file.is_a::<Int>() {
        warn_if_bool(&file)?;
        let fd = file.extract()?;
        return if fd < 0 {
            Err(raise!(ValueError, "file is not a valid file descriptor"))
        } else {
            Ok((Output(fd), file))
        };
    }
    let fd = file.call_method(name!("fileno"), &[])?.downcast::<Int>().and_then(Int::to_i64);
    let fd = fd.and_then(|fd| i32::try_from(fd).ok()).filter(|&fd| fd >= 0);
    let fd = fd.ok_or_else(|| raise!(RuntimeError, "file.fileno() is not a valid file descriptor"))?;
    file.call_method(name!("flush"), &[]).catch(exc::Exception)?;
    Ok((Output(fd), file))
}

fn check_registrable(number: i32) -> PyResult<()> {
    if FATAL.iter().any(|fatal| fatal.0 == number) {
        return Err(raise!(RuntimeError, "signal {number} cannot be registered, use enable() instead"));
    }
    signals::check_number(number).map(drop)
}

/// A dump that is due later. Its thread takes the instance's lock like any other, and so finds the stacks at rest.
#[derive(Default)]
struct Watchdog {
    is_cancelled: Cell<bool>,
    waiters: Waiters,
}

#[derive(Default)]
struct CurrentWatchdog(RefCell<Rc<Watchdog>>);

fn timeout_heading(nanoseconds: i64) -> String {
    let (seconds, microseconds) = (nanoseconds / SECOND, nanoseconds % SECOND / 1000);
    let fraction = if microseconds == 0 { String::new() } else { format!(".{microseconds:06}") };
    format!("Timeout ({}:{:02}:{:02}{fraction})!\n", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Ends the process by a signal, without a core file.
fn crash_quietly(number: i32) -> os::Result<()> {
    let [_, hard] = process::exchange_limits(0, process::RLIMIT_CORE, None)?;
    process::exchange_limits(0, process::RLIMIT_CORE, Some([0, hard]))?;
    signal::raise(number)
}

pub struct FaultHandler;

/// Dumps of the Python stack, on request, on a signal or after a time.
#[module(name = "faulthandler")]
impl FaultHandler {
    /// Writes the stack of this thread, or of every thread, to a file.
    #[function]
    fn dump_traceback(
        #[named]
        #[default(None)]
        file: Option<&Object>,
        #[default(true)] all_threads: bool,
    ) -> PyResult<()> {
        let (mut output, _file) = output_of(file)?;
        if all_threads {
            output.all_stacks(true)
        } else {
            _ = output.own_stack(thread(), false)
        }
        Ok(())
    }

    /// Has a thread write its Python stack to a file when it crashes. The native stack is not written.
    #[function]
    fn enable(
        #[named]
        #[default(None)]
        file: Option<&Object>,
        #[default(true)] all_threads: bool,
        #[default(true)]
        #[name("c_stack")]
        _c_stack: bool,
    ) -> PyResult<()> {
        let (output, file) = output_of(file)?;
        let report = Report { output, names_thread: all_threads, passes_on: true };
        FATAL.iter().try_for_each(|&(number, _)| handlers::install(number, report, &file))
    }

    /// Undoes `enable`, and tells whether that was in force.
    #[function]
    fn disable() -> bool {
        FATAL.map(|(number, _)| handlers::remove(number)).contains(&true)
    }

    /// Whether `enable` is in force.
    #[function]
    fn is_enabled() -> bool {
        handlers::is_installed(signal::SIGSEGV)
    }

    /// Has the thread that gets a signal write its stack to a file. With `chain`, the former handler runs too.
    #[function]
    fn register(
        #[named] signum: i32,
        #[default(None)] file: Option<&Object>,
        #[default(true)] all_threads: bool,
        #[default(false)] chain: bool,
    ) -> PyResult<()> {
        check_registrable(signum)?;
        let (output, file) = output_of(file)?;
        handlers::install(signum, Report { output, names_thread: all_threads, passes_on: chain }, &file)
    }

    /// Undoes `register`, and tells whether that was in force.
    #[function]
    fn unregister(signum: i32) -> PyResult<bool> {
        check_registrable(signum).map(|()| handlers::remove(signum))
    }

    /// Writes every thread's stack after `timeout` seconds, and then repeats or ends the process if asked to.
    #[function]
    fn dump_traceback_later(
        #[named] timeout: Duration,
        #[default(false)] repeat: bool,
        #[default(None)] file: Option<&Object>,
        #[default(false)] exit: bool,
    ) -> PyResult<()> {
        if timeout.0 <= 0 {
            return Err(raise!(ValueError, "timeout must be greater than 0"));
        }
        let (mut output, file) = output_of(file)?;
        Self::cancel_dump_traceback_later();
        let watchdog = state::<CurrentWatchdog>().0.borrow().clone();
        let watch = move || {
            let _file = file;
            let wait = || watchdog.waiters.wait(Deadline::after(Some(timeout.0)), || watchdog.is_cancelled.get());
            while wait().map_err(Raised::clear) == Ok(false) {
                _ = output.write_str(&timeout_heading(timeout.0));
                output.all_stacks(false);
                if exit {
                    process::exit(1);
                }
                if !repeat {
                    break;
                }
            }
        };
        let started = threads::spawn(WATCHDOG_STACK_SIZE, watch, || ());
        started.map(drop).map_err(|_| raise!(RuntimeError, "unable to start watchdog thread"))
    }

    /// Undoes `dump_traceback_later`.
    #[function]
    fn cancel_dump_traceback_later() {
        let watchdog = state::<CurrentWatchdog>().0.take();
        watchdog.is_cancelled.set(true);
        watchdog.waiters.wake_all();
    }

    /// Crashes the process with SIGSEGV, to try out crash reporting.
    #[function]
    fn _sigsegv(#[default(false)] release_gil: bool) -> PyResult<()> {
        let crash = || crash_quietly(signal::SIGSEGV);
        Ok(if release_gil { allow_threads(crash) } else { crash() }?)
    }

    /// Crashes the process with SIGABRT, to try out crash reporting.
    #[function]
    fn _sigabrt() -> PyResult<()> {
        Ok(crash_quietly(signal::SIGABRT)?)
    }

    /// Crashes the process with SIGFPE, to try out crash reporting.
    #[function]
    fn _sigfpe() -> PyResult<()> {
        Ok(crash_quietly(signal::SIGFPE)?)
    }
}
