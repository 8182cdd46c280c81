//! `_signal`: what signals do.

#[cfg(unix)]
mod unix;

use super::arguments::{Decoded, add_constants};
use crate::object::allow_threads;
use crate::os::constants::various::SIGNAL;
use crate::os::signal;
use crate::prelude::*;
use crate::runtime::signals;

pub struct Signal;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, SIGNAL)?;
    #[cfg(unix)]
    unix::exec(module)?;
    module.add("default_int_handler", signals::default_interrupt_handler())
}

/// Signals. A handler is called in the main thread, with the signal's number and the frame that was running.
#[module(name = "_signal", exec = exec, include(#[cfg(unix)] unix::FUNCTIONS))]
impl Signal {
    /// Sets what a signal does: SIG_DFL, SIG_IGN or a handler. Returns what it did before.
    #[function]
    fn signal(signalnum: i32, handler: &Object) -> PyResult<Owned> {
        signals::set_handler(signalnum, handler)
    }

    /// What a signal does. None means a handler that was not set from Python.
    #[function]
    fn getsignal(signalnum: i32) -> PyResult<Owned> {
        signals::handler(signalnum)
    }

    /// The description of a signal, or None if it has none.
    #[function]
    fn strsignal(signalnum: i32) -> PyResult<Option<Decoded<Vec<u8>>>> {
        signals::check_number(signalnum).map(|_| signal::describe(signalnum).map(Decoded))
    }

    /// Sends a signal to this thread.
    #[function]
    fn raise_signal(signalnum: i32) -> PyResult<()> {
        allow_threads(|| signal::raise(signalnum))?;
        poll()
    }

    /// Has the number of each signal that arrives written to a descriptor, or to none for -1. Returns the previous one.
    #[function]
    fn set_wakeup_fd(
        fd: i32,
        #[keyword]
        #[default(true)]
        warn_on_full_buffer: bool,
    ) -> PyResult<i32> {
        signals::set_wakeup_fd(fd, warn_on_full_buffer)
    }
}
