//! The functions for signals, which are spread over several headers.

use super::errors::without_raising;
use super::prelude::*;
use crate::object::Pending;
use crate::os;
use crate::runtime::{attend, signals};

/// A long loop in C may run no Python code, so this is also where its cycles are collected.
#[export]
fn PyErr_CheckSignals() -> PyResult<()> {
    if thread().pending() & Pending::COLLECT != 0 {
        attend(thread(), Pending::COLLECT)?;
    }
    poll()
}

#[export]
fn PyErr_SetInterruptEx(number: i32) -> Option<()> {
    signals::simulate_from_outside(number).then_some(())
}

#[export]
fn PyErr_SetInterrupt() {
    signals::simulate_from_outside(os::signal::SIGINT);
}

#[export]
fn PySignal_SetWakeupFd(descriptor: i32) -> Option<i32> {
    without_raising("PySignal_SetWakeupFd", || signals::set_wakeup_fd(descriptor.max(-1), true))
}

#[export]
fn PyOS_InterruptOccurred() -> bool {
    signals::take_interrupt()
}

#[export]
fn PyOS_getsig(number: i32) -> Option<usize> {
    // SAFETY: there is no new handler.
    unsafe { os::signal::exchange_handler(number, None) }.ok()
}

#[export]
unsafe fn PyOS_setsig(number: i32, handler: usize) -> Option<usize> {
    // SAFETY: it is a handler, as `signal` takes them.
    unsafe { os::signal::exchange_handler(number, Some(handler)) }.ok()
}
