//! The allocators that C tools put in front of the `PyMem_*` and `PyObject_*` functions.
//!
//! They belong to the process, and see the calls that C makes. rvm's own allocations go straight to the heap.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

pub type Block = Option<NonNull<u8>>;

/// `PyMemAllocatorEx`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Allocator {
    pub context: *mut c_void,
    pub allocate: unsafe extern "C" fn(*mut c_void, usize) -> Block,
    pub allocate_zeroed: unsafe extern "C" fn(*mut c_void, usize, usize) -> Block,
    pub reallocate: unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> Block,
    pub free: unsafe extern "C" fn(*mut c_void, *mut u8),
}

pin_layout!(Allocator: 40, allocate @ 8, allocate_zeroed @ 16, reallocate @ 24, free @ 32);

#[derive(Clone, Copy, PartialEq)]
pub enum Domain {
    Raw,
    Memory,
    Object,
}

static HOOKS: [AtomicPtr<Allocator>; 3] = [const { AtomicPtr::new(ptr::null_mut()) }; _];

impl Domain {
    #[inline(always)]
    pub fn hook(self) -> Option<&'static Allocator> {
        // SAFETY: a hook is never freed.
        unsafe { HOOKS[self as usize].load(Ordering::Acquire).as_ref() }
    }

    /// The old hook is leaked, since another thread may be inside it.
    pub fn set_hook(self, hook: Option<Allocator>) {
        HOOKS[self as usize]
            .store(hook.map_or(ptr::null_mut(), |hook| Box::into_raw(Box::new(hook))), Ordering::Release);
    }
}
