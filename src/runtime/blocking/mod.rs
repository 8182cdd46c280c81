//! Calls that may wait. They let other threads run, resume after signal handlers, and end when the instance is stopped.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod descriptors;

use std::cell::Cell;

pub use descriptors::*;

use crate::object::{allow_threads, state};
use crate::os::clock::Deadline;
use crate::os::{self, Errno};
use crate::prelude::*;

impl From<Errno> for Raised {
    fn from(error: Errno) -> Raised {
        crate::types::exception::os_error(error.0, &[])
    }
}

#[derive(Default)]
struct OwnsProcess(Cell<bool>);

/// Says that there is no host: only signals end a wait, and what `SIGPIPE` does is up to the script. Waits on
/// descriptors are then the plain system calls.
pub fn own_process() {
    state::<OwnsProcess>().0.set(true);
    thread().heap().expect_stops(false);
}

/// Takes that back, for the next host.
pub(super) fn share_process() {
    state::<OwnsProcess>().0.set(false);
    thread().heap().expect_stops(true);
}

pub fn has_host() -> bool {
    !state::<OwnsProcess>().0.get()
}

/// Makes a system call without the instance's lock, and again whenever it is interrupted. The outer error is what a
/// signal handler or a stop has raised.
pub fn attempt<T: Send>(mut call: impl FnMut() -> os::Result<T> + Send) -> PyResult<os::Result<T>> {
    loop {
        match allow_threads(&mut call) {
            Err(Errno::INTERRUPTED) => poll()?,
            outcome => return Ok(outcome),
        }
    }
}

/// Like [`attempt`], but failure is an `OSError`.
pub fn call<T: Send>(call: impl FnMut() -> os::Result<T> + Send) -> PyResult<T> {
    Ok(attempt(call)??)
}

/// Makes a call that may lengthen a file. Under a host, passing the limit on its size is only an error.
pub fn growing_file<T>(call: impl FnOnce() -> T) -> T {
    if has_host() { os::signal::without_write_signals(call) } else { call() }
}

/// Waits until the thread is woken or the deadline comes, and perhaps less.
pub fn park(deadline: Deadline) {
    let waker = &thread().waker;
    allow_threads(|| waker.sleep(deadline));
}

pub fn sleep(deadline: Deadline) -> PyResult<()> {
    loop {
        poll()?;
        park(deadline);
        if deadline.has_passed() {
            return poll();
        }
    }
}

/// Makes a wait that only a signal can interrupt, and gives what came of it in time. Under a host it is made in
/// short spells, between which a stop is noticed.
pub fn wait_in_glances<T: Send>(
    deadline: Deadline,
    wait: impl Fn(Deadline) -> os::Result<Option<T>> + Sync,
) -> PyResult<Option<T>> {
    loop {
        poll()?;
        let spell = if super::stops::is_stopping() { 0 } else { os::wake::GLANCE };
        let until = deadline.sooner(Deadline::after(has_host().then_some(spell)));
        let outcome = call(|| wait(until))?;
        if outcome.is_some() || until == deadline {
            return Ok(outcome);
        }
    }
}

/// Makes a call that waits for something which has no descriptor, such as a lock on a file. Under a host, it is told
/// not to wait and is tried again until it gives something.
pub fn call_or_retry<T: Send>(attempt: impl Fn(bool) -> os::Result<Option<T>> + Sync) -> PyResult<T> {
    let may_wait = !has_host();
    loop {
        match call(|| attempt(may_wait))? {
            Some(outcome) => return Ok(outcome),
            None => sleep(Deadline::after(Some(os::wake::GLANCE)))?,
        }
    }
}
