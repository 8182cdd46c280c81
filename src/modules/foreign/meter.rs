//! An allocator for C libraries, which allocate where the instance's heap cannot be used: without its lock, or on
//! threads of their own. Blocks come from the system, and are counted against the instance's limit between calls.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Charge;
use crate::os::memory;
use crate::prelude::*;

/// The part of a meter that any thread may use.
#[derive(Default)]
pub struct Budget {
    used: AtomicUsize,
    ceiling: AtomicUsize,
}

impl Budget {
    fn spend(&self, bytes: usize) -> bool {
        let is_within = self.used.fetch_add(bytes, Relaxed) + bytes <= self.ceiling.load(Relaxed);
        if !is_within {
            self.used.fetch_sub(bytes, Relaxed);
        }
        is_within
    }
}

/// What precedes each block. A block may outlive its meter, as when SQLite shares a cache.
#[repr(C, align(16))]
struct Header {
    budget: Option<Arc<Budget>>,
    size: usize,
}

/// The memory of one stream or connection.
#[derive(Default, Traverse)]
pub struct Meter {
    #[untraced]
    budget: Arc<Budget>,
    charge: Charge,
}

impl Meter {
    pub fn new() -> Self {
        let meter = Self::default();
        meter.settle();
        meter
    }

    /// Charges what is in use, and allows as much more as the instance has room for. Call it around each call.
    pub fn settle(&self) {
        self.charge.impose(self.budget.used.load(Relaxed));
        self.budget.ceiling.store(self.charge.bytes().saturating_add(thread().heap().room()), Relaxed);
    }

    /// What to give the library to pass to [`allocate`]. It is good for as long as the meter lives.
    pub fn opaque(&self) -> *mut c_void {
        Arc::as_ptr(&self.budget).cast_mut().cast()
    }
}

/// A block, or null.
///
/// # Safety
/// `opaque` is from a live meter, or is null for a block that is nobody's.
pub unsafe extern "C" fn allocate(opaque: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: the meter keeps its budget alive, so it can be counted once more.
    let budget = (!opaque.is_null()).then(|| unsafe {
        Arc::increment_strong_count(opaque.cast::<Budget>());
        Arc::from_raw(opaque.cast::<Budget>())
    });
    if size > isize::MAX as usize / 2 || budget.as_ref().is_some_and(|budget| !budget.spend(size)) {
        return ptr::null_mut();
    }
    let header = Header { budget, size };
    let Some(block) = memory::allocate(size_of::<Header>() + size, false) else { return ptr::null_mut() };
    // SAFETY: the block has room for the header.
    unsafe {
        block.cast().write(header);
        block.as_ptr().add(size_of::<Header>()).cast()
    }
}

impl Drop for Header {
    fn drop(&mut self) {
        if let Some(budget) = &self.budget {
            budget.used.fetch_sub(self.size, Relaxed);
        }
    }
}

/// # Safety
/// `block` is null, or is from [`allocate`] and is not used again.
pub unsafe extern "C" fn free(_opaque: *mut c_void, block: *mut c_void) {
    if !block.is_null() {
        // SAFETY: the header precedes the block.
        unsafe {
            let header = block.cast::<Header>().sub(1);
            header.drop_in_place();
            memory::free(header.cast());
        }
    }
}

/// # Safety
/// `block` is a live one from [`allocate`].
#[cfg(feature = "sqlite")]
pub unsafe fn size(block: *mut c_void) -> usize {
    // SAFETY: the header precedes the block.
    unsafe { (*block.cast::<Header>().sub(1)).size }
}
