//! Telling threads apart, and making helpers.

use std::sync::atomic::{AtomicU64, Ordering};

/// What never changes about a system thread. Whoever keeps it need not look at thread-local storage again.
pub struct SystemThread {
    pub serial: u64,
    pub stack: std::ops::Range<usize>,
}

impl SystemThread {
    #[inline]
    pub fn current() -> Self {
        Self { serial: serial(), stack: crate::os::stack::of_thread() }
    }
}

/// A number for the calling thread that is never zero and, unlike the system's, never used again.
pub fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    thread_local!(static OWN: u64 = NEXT.fetch_add(1, Ordering::Relaxed));
    OWN.with(|own| *own)
}

/// How a thread of rvm's own is made. It runs no script, so its stack need only do for the JIT's back end.
pub(in crate::os) fn helper(name: &str) -> std::thread::Builder {
    std::thread::Builder::new().name(name.to_owned()).stack_size(2 << 20)
}
