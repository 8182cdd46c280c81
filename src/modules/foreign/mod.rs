//! What the modules over C libraries share: counting a library's memory, taking turns with its state, and noticing a
//! stop while it works.

#[cfg(feature = "zstd")]
pub mod errand;
#[allow(unsafe_code)]
pub mod lent;
#[allow(unsafe_code)]
pub mod meter;

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use self::meter::Meter;
pub use crate::heap::Charge;
use crate::object::{Pending, ThreadState, allow_threads};
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::threads::RecursiveLock;

/// With fewer bytes than this to work on, letting other threads run costs more than it gains.
pub const SHORT: usize = 1 << 11;

/// Does some work on `size` bytes, while other threads run if that is worth it.
pub fn work_on<R: Send>(size: usize, work: impl FnOnce() -> R + Send) -> R {
    if size < SHORT { work() } else { allow_threads(work) }
}

/// Tells work that runs without the instance's lock whether a signal or a stop is waiting for its thread to poll.
#[derive(Clone, Copy)]
pub struct Alarm<'a>(&'a AtomicUsize);

impl<'a> Alarm<'a> {
    pub fn of(thread: &'a ThreadState) -> Self {
        Self(&thread.pending)
    }

    pub fn is_ringing(self) -> bool {
        self.0.load(Relaxed) & (Pending::STOP | Pending::SIGNAL) != 0
    }
}

/// A value that one thread at a time works on, and may keep while others run. It holds no objects.
#[derive(Default)]
pub struct Exclusive<T> {
    value: RefCell<T>,
    lock: RecursiveLock,
}

impl<T> Exclusive<T> {
    pub fn new(value: T) -> Self {
        Self { value: value.into(), lock: RecursiveLock::default() }
    }

    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> PyResult<R>) -> PyResult<R> {
        self.lock.acquire(Deadline::NEVER)?;
        // Only a signal handler or a callback of this very thread can find the value borrowed.
        let value = self.value.try_borrow_mut().map_err(|_| raise!(RuntimeError, "reentrant call"));
        let result = value.and_then(|mut value| work(&mut value));
        self.lock.release();
        result
    }
}

impl<T> Traverse for Exclusive<T> {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut crate::object::Visitor) {}
}
