//! The part of `pyerrors.h` about signals.

use super::errors::without_raising;
use super::prelude::*;
use crate::runtime::signals;

#[export]
fn PyErr_CheckSignals() -> PyResult<()> {
    poll()
}

#[export]
fn PyErr_SetInterruptEx(number: i32) -> Option<()> {
    signals::simulate_from_outside(number).then_some(())
}

#[export]
fn PyErr_SetInterrupt() {
    signals::simulate_from_outside(crate::os::signal::SIGINT);
}

#[export]
fn PySignal_SetWakeupFd(descriptor: i32) -> Option<i32> {
    without_raising("PySignal_SetWakeupFd", || signals::set_wakeup_fd(descriptor.max(-1), true))
}
