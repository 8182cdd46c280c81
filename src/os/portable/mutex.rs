//! Taking a mutex, in a process that goes on after a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Takes a mutex whose contents a panic cannot leave half changed, and so ignores poisoning.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
