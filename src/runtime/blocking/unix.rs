//! Reads and writes that a stop can end: each first waits for its descriptor to be ready.

use std::ops::Range;

use super::{attempt, call, has_host};
use crate::os::clock::Deadline;
use crate::os::descriptor::PIPE_BUF;
use crate::os::path::S_IFIFO;
use crate::os::poll::{POLLIN, POLLOUT, Watch, watch};
use crate::os::socket::room_to_send;
use crate::os::{self, Errno, descriptor};
use crate::prelude::*;

/// Waits for any of the descriptors, and tells whether one became ready in time.
pub fn wait_for_any(watches: &mut [Watch], deadline: Deadline) -> PyResult<bool> {
    poll()?;
    let waker = has_host().then_some(&thread().waker);
    call(|| match waker {
        Some(waker) => waker.poll(watches, deadline),
        None => os::poll::poll(watches, deadline),
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Read,
    Write,
}

pub fn wait_for(fd: i32, direction: Direction, deadline: Deadline) -> PyResult<bool> {
    wait_for_any(&mut [watch(fd, if direction == Direction::Read { POLLIN } else { POLLOUT })], deadline)
}

/// When the system would give up a blocking call that began now. A wait that stands in for one has to end then too.
pub fn system_deadline(fd: i32, direction: Direction) -> Deadline {
    Deadline::after(os::socket::time_limit(fd, direction == Direction::Write))
}

/// Like [`attempt`], for a read or write on a descriptor that may be a pipe, a socket or a terminal.
pub fn transfer<T: Send>(
    fd: i32,
    direction: Direction,
    call: impl FnMut() -> os::Result<T> + Send,
) -> PyResult<os::Result<T>> {
    transfer_or_fit(fd, direction, || false, call)
}

/// `fits` tells whether the call would not wait although the descriptor is not ready.
fn transfer_or_fit<T: Send>(
    fd: i32,
    direction: Direction,
    fits: impl FnOnce() -> bool,
    mut call: impl FnMut() -> os::Result<T> + Send,
) -> PyResult<os::Result<T>> {
    if !has_host() {
        return attempt(call);
    }
    let is_write = direction == Direction::Write;
    let must_wait = descriptor::would_wait(fd, is_write) && !wait_for(fd, direction, Deadline::PAST)? && !fits();
    if must_wait && !wait_for(fd, direction, system_deadline(fd, direction))? {
        return Ok(Err(Errno::AGAIN));
    }
    attempt(|| if is_write { os::signal::without_write_signals(&mut call) } else { call() })
}

/// Reads from a descriptor of any kind.
pub fn read(fd: i32, buffer: &mut [u8]) -> PyResult<os::Result<usize>> {
    if buffer.is_empty() {
        return Ok(descriptor::read(fd, buffer));
    }
    transfer(fd, Direction::Read, || descriptor::read(fd, buffer))
}

/// Writes to a descriptor of any kind.
pub fn write(fd: i32, data: &[u8]) -> PyResult<os::Result<usize>> {
    write_all(fd, data.len(), |piece| descriptor::write(fd, &data[piece]))
}

/// Like [`transfer`], for a write that would not return before all `length` bytes have gone. That wait could not be
/// woken, so under a host a pipe or a stream is given one range at a time, each as long as it takes without waiting.
pub fn write_all(
    fd: i32,
    length: usize,
    mut call: impl FnMut(Range<usize>) -> os::Result<usize> + Send,
) -> PyResult<os::Result<usize>> {
    // A socket only says that it is ready once much of it is free, so it is not waited for until it is full. Half of the
    // room is left for the system's overhead.
    let fits = || room_to_send(fd).is_some_and(|room| room / 2 >= length);
    let is_pipe = match (length > PIPE_BUF && has_host()).then(|| descriptor::blocking_channel(fd)).flatten() {
        Some(S_IFIFO) => true,
        Some(_) if room_to_send(fd).is_some() => false,
        _ => return transfer_or_fit(fd, Direction::Write, fits, || call(0..length)),
    };
    let mut written = 0;
    while written < length {
        let room = if is_pipe { 0 } else { room_to_send(fd).unwrap_or(0) };
        let piece = written..written + (room / 2).max(PIPE_BUF).min(length - written);
        let outcome = match room {
            0 => transfer(fd, Direction::Write, || call(piece.clone())),
            _ => poll().and_then(|()| attempt(|| os::signal::without_write_signals(|| call(piece.clone())))),
        };
        match outcome? {
            Ok(count) if count < piece.len() => return Ok(Ok(written + count)),
            Ok(count) => written += count,
            Err(error) if written == 0 => return Ok(Err(error)),
            Err(_) => break,
        }
    }
    Ok(Ok(written))
}
