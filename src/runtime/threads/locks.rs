//! The locks that an instance's threads wait on. They are plain cells, since only the holder of the instance's lock
//! touches them.

use std::cell::{Cell, RefCell};
use std::ptr;

use crate::os::clock::Deadline;
use crate::os::wake::Waker;
use crate::prelude::*;
use crate::runtime::{blocking, fork};

/// The threads that wait for something, longest first.
#[derive(Default, Traverse)]
pub struct Waiters(#[untraced] RefCell<HeapVec<Waiter>>);

struct Waiter {
    waker: &'static Waker,
    /// A thread that began to wait before a fork does not exist in the child.
    generation: usize,
}

impl Waiters {
    /// Waits until `is_over` says so, and tells whether that was in time.
    pub fn wait(&self, deadline: Deadline, mut is_over: impl FnMut() -> bool) -> PyResult<bool> {
        let waker = &thread().waker;
        loop {
            // Handlers run before `is_over` takes anything, so that their exception comes from this call and not from
            // the caller's cleaning up. They may also end the wait, or wait themselves and so use up a wake.
            poll().inspect_err(|_| self.wake_one())?;
            if is_over() {
                return Ok(true);
            }
            if deadline.has_passed() {
                return Ok(false);
            }
            self.0.borrow_mut().push(Waiter { waker, generation: fork::generation() })?;
            blocking::park(deadline);
            let mut waiters = self.0.borrow_mut();
            if let Some(index) = waiters.iter().position(|waiter| ptr::eq(waiter.waker, waker)) {
                waiters.remove(index);
            }
        }
    }

    #[inline]
    pub fn wake_one(&self) {
        let mut waiters = self.0.borrow_mut();
        while !waiters.is_empty() {
            let waiter = waiters.remove(0);
            if waiter.generation == fork::generation() {
                return waiter.waker.wake();
            }
        }
    }

    pub fn wake_all(&self) {
        while !self.0.borrow().is_empty() {
            self.wake_one();
        }
    }
}

/// A lock that any thread may release.
#[derive(Default, Traverse)]
pub struct Lock {
    is_locked: Cell<bool>,
    waiters: Waiters,
}

impl Lock {
    pub fn is_locked(&self) -> bool {
        self.is_locked.get()
    }

    #[inline]
    pub fn try_acquire(&self) -> bool {
        !self.is_locked.replace(true)
    }

    /// Tells whether the lock was taken in time.
    #[inline]
    pub fn acquire(&self, deadline: Deadline) -> PyResult<bool> {
        if self.try_acquire() { Ok(true) } else { self.waiters.wait(deadline, || self.try_acquire()) }
    }

    #[inline]
    pub fn release(&self) {
        self.is_locked.set(false);
        self.waiters.wake_one();
    }
}

/// A lock that its owner may take again.
#[derive(Default, Traverse)]
pub struct RecursiveLock {
    lock: Lock,
    pub owner: Cell<u64>,
    pub depth: Cell<usize>,
}

impl RecursiveLock {
    pub fn is_locked(&self) -> bool {
        self.lock.is_locked()
    }

    #[inline]
    pub fn is_owned(&self) -> bool {
        self.is_locked() && self.owner.get() == thread().ident.get()
    }

    /// Tells whether the lock was taken in time.
    #[inline]
    pub fn acquire(&self, deadline: Deadline) -> PyResult<bool> {
        if !self.is_owned() {
            if !self.lock.acquire(deadline)? {
                return Ok(false);
            }
            self.owner.set(thread().ident.get());
        }
        self.depth.update(|depth| depth + 1);
        Ok(true)
    }

    /// Undoes one acquisition, and tells whether this thread had made one.
    #[inline]
    pub fn release(&self) -> bool {
        let is_owned = self.is_owned();
        match self.depth.get() {
            _ if !is_owned => {}
            0 | 1 => self.reset(),
            depth => self.depth.set(depth - 1),
        }
        is_owned
    }

    /// Frees the lock, whoever holds it.
    #[inline]
    pub fn reset(&self) {
        self.owner.set(0);
        self.depth.set(0);
        self.lock.release();
    }
}
