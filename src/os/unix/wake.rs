//! Waits that another thread, or a signal handler, can end early without sending a signal.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicI32, AtomicU32};

use super::call::or_null;
use super::clock::{self, Deadline};
use super::poll::{self, POLLIN, Watch};
pub use super::portable::wake::*;
use super::{Errno, Result, descriptor};

const IDLE: u32 = 0;
/// There has been a wake that no wait has used up.
const WOKEN: u32 = 1;
const SLEEPING: u32 = 2;
const POLLING: u32 = 3;
/// A waker is writing to the descriptor, which has to stay open until it is done.
const WRITING: u32 = 4;

/// One thread waits on this, and any may wake it. A wake that comes first ends the next wait.
#[derive(Default)]
pub struct Waker {
    state: AtomicU32,
    /// An event descriptor, while polling. It is not kept, so the waiting thread never finds one that it did not open.
    event: AtomicI32,
}

impl Waker {
    /// Safe in a signal handler.
    pub fn wake(&self) {
        let next = |state| match state {
            WRITING => None,
            POLLING => Some(WRITING),
            _ => Some(WOKEN),
        };
        match self.state.fetch_update(AcqRel, Acquire, next) {
            Ok(SLEEPING) => self.futex(libc::FUTEX_WAKE, 1, None),
            Ok(POLLING) => {
                _ = descriptor::write(self.event.load(Acquire), &1u64.to_ne_bytes());
                self.state.store(WOKEN, Release);
            }
            _ => {}
        }
    }

    fn futex(&self, operation: i32, value: u32, timeout: Option<i64>) {
        let timeout = timeout.map(clock::timespec);
        let operation = operation | libc::FUTEX_PRIVATE_FLAG;
        // SAFETY: the word is ours, and the timeout is null or a local.
        unsafe { libc::syscall(libc::SYS_futex, self.state.as_ptr(), operation, value, or_null(&timeout)) };
    }

    fn begin(&self, state: u32) -> bool {
        self.state.compare_exchange(IDLE, state, AcqRel, Acquire).is_ok()
    }

    /// Tells whether there was a wake.
    fn end(&self) -> bool {
        loop {
            match self.state.fetch_update(AcqRel, Acquire, |state| (state != WRITING).then_some(IDLE)) {
                Ok(state) => return state == WOKEN,
                Err(_) => std::thread::yield_now(),
            }
        }
    }

    /// Returns at the deadline, on a wake or on a signal.
    pub fn sleep(&self, deadline: Deadline) {
        if self.begin(SLEEPING) {
            self.futex(libc::FUTEX_WAIT, SLEEPING, deadline.remaining());
        }
        self.end();
    }

    /// Like [`poll::poll`], but a wake is [`Errno::INTERRUPTED`].
    pub fn poll(&self, watches: &mut [Watch], deadline: Deadline) -> Result<bool> {
        let is_ready = poll::poll(watches, Deadline::PAST)?;
        if is_ready || deadline.has_passed() {
            return Ok(is_ready);
        }
        let Ok(event) = descriptor::eventfd(0, libc::EFD_CLOEXEC) else {
            self.sleep(deadline.sooner(Deadline::after(Some(GLANCE))));
            return Err(Errno::INTERRUPTED);
        };
        self.event.store(event, Release);
        let mut all = [watches, &[poll::watch(event, POLLIN)][..]].concat();
        let result = if self.begin(POLLING) { poll::poll(&mut all, deadline) } else { Ok(false) };
        let was_woken = self.end();
        _ = descriptor::close(event);
        watches.copy_from_slice(&all[..watches.len()]);
        if was_woken { Err(Errno::INTERRUPTED) } else { result }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wake_that_comes_first_is_not_lost() {
        let waker = Waker::default();
        waker.wake();
        assert_eq!(waker.poll(&mut [], Deadline::NEVER), Err(Errno::INTERRUPTED));
        assert_eq!(waker.poll(&mut [], Deadline::after(Some(1000))), Ok(false));
    }

    #[test]
    fn another_thread_ends_a_wait_on_a_pipe() {
        let (waker, ends) = (Waker::default(), descriptor::pipe(descriptor::O_CLOEXEC).unwrap());
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| waker.poll(&mut [poll::watch(ends[0], POLLIN)], Deadline::NEVER));
            while waker.state.load(Acquire) != POLLING {
                std::thread::yield_now();
            }
            waker.wake();
            assert_eq!(waiter.join().unwrap(), Err(Errno::INTERRUPTED));
        });
        ends.into_iter().try_for_each(descriptor::close).unwrap();
    }
}
