//! Waiting for descriptors to be ready.

pub use libc::{EPOLL_CLOEXEC, EPOLL_CTL_ADD, EPOLL_CTL_DEL, EPOLL_CTL_MOD};
pub use libc::{POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLPRI};

use super::Result;
use super::call::{check, or_null, system_calls};
use super::clock::Deadline;

pub type Watch = libc::pollfd;
pub type Event = libc::epoll_event;

/// The descriptors below this are those that `select` is defined for.
pub const SELECT_LIMIT: usize = libc::FD_SETSIZE;

system_calls! {
    fn epoll_create1(flags: i32) -> Result<i32>;
}

pub fn watch(fd: i32, events: i16) -> Watch {
    Watch { fd, events, revents: 0 }
}

/// Sets each watch's `revents`, and tells whether any has some.
pub fn poll(watches: &mut [Watch], deadline: Deadline) -> Result<bool> {
    let timeout = deadline.remaining().map(super::clock::timespec);
    // SAFETY: the pointer and count are the slice's, and the timeout is null or a local.
    Ok(check(unsafe { libc::ppoll(watches.as_mut_ptr(), watches.len() as u64, or_null(&timeout), std::ptr::null()) })?
        > 0)
}

pub fn epoll_control(epoll: i32, operation: i32, fd: i32, events: u32) -> Result<()> {
    let mut event = Event { events, u64: fd as u64 };
    // SAFETY: the call reads one event.
    check(unsafe { libc::epoll_ctl(epoll, operation, fd, &mut event) }).map(drop)
}

/// Fills the start of `events`, in each of which `u64` is the descriptor, and tells how many.
pub fn epoll_wait(epoll: i32, events: &mut [Event], deadline: Deadline) -> Result<usize> {
    let clamp = |number: u64| i32::try_from(number).unwrap_or(i32::MAX);
    let milliseconds = deadline.remaining().map_or(-1, |left| clamp(left.cast_unsigned().div_ceil(1_000_000)));
    // SAFETY: the count is at most the slice's.
    Ok(check(unsafe { libc::epoll_wait(epoll, events.as_mut_ptr(), clamp(events.len() as u64), milliseconds) })?
        as usize)
}
