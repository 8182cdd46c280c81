//! Reads, writes and waits that a stop can end. Under a host, a read or write that may wait is made by another thread.

use super::{attempt, has_host, park, wait_in_glances};
use crate::object::allow_threads;
use crate::os::clock::Deadline;
use crate::os::handle::Handle;
use crate::os::wake::{Errand, Progress};
use crate::os::{self, Errno, descriptor};
use crate::prelude::*;

fn transfer(
    fd: i32,
    is_write: bool,
    mut call: impl FnMut() -> os::Result<usize> + Send,
) -> PyResult<os::Result<usize>> {
    if !has_host() || !allow_threads(|| descriptor::would_wait(fd, is_write)) {
        return attempt(call);
    }
    let progress = Progress::default();
    let outcome = std::thread::scope(|scope| {
        let errand = Errand::start(scope, &progress, &thread().waker, &mut call)?;
        // What a poll runs may use up the errand's wake, so this looks after each.
        let mut waited = poll();
        while waited.is_ok() && !errand.is_done() {
            park(Deadline::NEVER);
            waited = if errand.is_done() { Ok(()) } else { poll() };
        }
        let outcome = allow_threads(|| errand.finish());
        waited.map(|()| outcome)
    })?;
    if outcome == Err(Errno::INTERRUPTED) { poll().and_then(|()| transfer(fd, is_write, call)) } else { Ok(outcome) }
}

/// Reads from a descriptor of any kind.
pub fn read(fd: i32, buffer: &mut [u8]) -> PyResult<os::Result<usize>> {
    transfer(fd, false, || descriptor::read(fd, buffer))
}

/// Writes to a descriptor of any kind.
pub fn write(fd: i32, data: &[u8]) -> PyResult<os::Result<usize>> {
    transfer(fd, true, || descriptor::write(fd, data))
}

/// Like [`Handle::wait`].
pub fn wait_for(handle: Handle, deadline: Deadline) -> PyResult<Option<u32>> {
    wait_in_glances(deadline, |until| handle.wait(until))
}
