//! `faulthandler`: dumps of the Python stack, on request, on a signal or after a time.

mod dump;
mod handlers;
#[allow(unsafe_code)]
mod onlooker;
mod watchdog;

use dump::{Caller, Output};
use handlers::Report;
pub use handlers::die;
use watchdog::Orders;
pub use watchdog::cancel as call_off_watchdog;

use super::arguments::{Duration, warn_if_bool};
use crate::heap::collector;
use crate::object::{allow_threads, instance};
use crate::os::signal::{self, FATAL};
use crate::os::{self, crash};
use crate::prelude::*;
use crate::runtime::{signals, sys_attribute};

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

/// Ends the process by a signal, without a core file.
fn crash_quietly(number: i32) -> os::Result<()> {
    crash::forbid_core_file().and_then(|()| signal::raise(number))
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
        let caller = Caller { thread: thread(), is_collecting: collector::current().is_running() };
        _ = match all_threads {
            true => output.all_stacks(&instance().threads(), |_| true, Some(caller)),
            false => output.own_stack(thread()),
        };
        poll()
    }

    /// Writes the native stack of this thread to a file.
    #[function]
    fn dump_c_stack(
        #[named]
        #[default(None)]
        file: Option<&Object>,
    ) -> PyResult<()> {
        let (mut output, _file) = output_of(file)?;
        _ = output.native_stack();
        poll()
    }

    /// Has the stack of the thread that crashes, or of every thread, written to a file; and the native stack too.
    #[function]
    fn enable(
        #[named]
        #[default(None)]
        file: Option<&Object>,
        #[default(true)] all_threads: bool,
        #[default(true)] c_stack: bool,
    ) -> PyResult<()> {
        let (output, file) = output_of(file)?;
        let report = Report { output, all_threads, native_stack: c_stack, passes_on: true };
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

    /// Has a signal write the stacks to a file. With `chain`, the former handler runs too.
    #[function]
    fn register(
        #[named] signum: i32,
        #[default(None)] file: Option<&Object>,
        #[default(true)] all_threads: bool,
        #[default(false)] chain: bool,
    ) -> PyResult<()> {
        check_registrable(signum)?;
        let (output, file) = output_of(file)?;
        handlers::install(signum, Report { output, all_threads, native_stack: false, passes_on: chain }, &file)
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
        let ((output, file), timeout) = (output_of(file)?, std::time::Duration::from_nanos(timeout.0 as u64));
        watchdog::start(Orders { output, timeout, repeats: repeat, exits: exit }, file)
    }

    /// Undoes `dump_traceback_later`.
    #[function]
    fn cancel_dump_traceback_later() {
        watchdog::cancel();
    }

    /// Crashes the process by reading address zero, to try out crash reporting.
    #[function]
    fn _read_null() -> PyResult<usize> {
        Ok(crash::forbid_core_file().map(|()| crash::read_null())?)
    }

    /// Crashes the process by overflowing the native stack, to try out crash reporting.
    #[function]
    fn _stack_overflow() -> PyResult<()> {
        const BUDGET: usize = 100 << 20;
        crash::forbid_core_file()?;
        crash::exhaust_stack(BUDGET);
        Err(raise!(RuntimeError, "unable to raise a stack overflow (allocated {BUDGET} bytes on the stack)"))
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
