//! The allocators that C tools put in front of the `PyMem_*` and `PyObject_*` functions.
//!
//! They belong to the process, and see the calls that C makes. rvm's own allocations go straight to the heap.

use std::ffi::c_void;
use std::ptr::{self, NonNull, fn_addr_eq};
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

/// It is never freed, since another thread may be inside it.
struct Hook {
    allocator: Allocator,
    /// Whether it passes its calls on, so that its blocks can be freed without it.
    is_wrapper: bool,
    earlier: Option<&'static Hook>,
}

static HOOKS: [AtomicPtr<Hook>; 3] = [const { AtomicPtr::new(ptr::null_mut()) }; _];

impl Allocator {
    pub fn has_functions_of(&self, other: &Self) -> bool {
        fn_addr_eq(self.allocate, other.allocate)
            && fn_addr_eq(self.allocate_zeroed, other.allocate_zeroed)
            && fn_addr_eq(self.reallocate, other.reallocate)
            && fn_addr_eq(self.free, other.free)
    }
}

impl Domain {
    pub const ALL: [Self; 3] = [Self::Raw, Self::Memory, Self::Object];

    #[inline(always)]
    fn newest(self) -> Option<&'static Hook> {
        // SAFETY: a hook is never freed.
        unsafe { HOOKS[self as usize].load(Ordering::Acquire).as_ref() }
    }

    fn set_newest(self, hook: Option<&'static Hook>) {
        HOOKS[self as usize].store(hook.map_or(ptr::null(), ptr::from_ref).cast_mut(), Ordering::Release);
    }

    fn find(self, is_it: impl Fn(&Hook) -> bool) -> Option<&'static Hook> {
        std::iter::successors(self.newest(), |hook| hook.earlier).find(|hook| is_it(hook))
    }

    #[inline(always)]
    pub fn hook(self) -> Option<&'static Allocator> {
        self.newest().map(|hook| &hook.allocator)
    }

    /// A tool takes its hook out by setting the one that it found.
    pub fn set_hook(self, allocator: Option<Allocator>, is_wrapper: bool) {
        self.set_newest(allocator.map(|allocator| {
            let is_same = |other: &Allocator| other.context == allocator.context && other.has_functions_of(&allocator);
            let restored = self.find(|hook| is_same(&hook.allocator));
            restored.unwrap_or_else(|| Box::leak(Box::new(Hook { allocator, is_wrapper, earlier: self.newest() })))
        }));
    }

    /// Takes out the newest wrappers, down to one whose code is at a wanted address.
    pub fn unwrap_until(self, is_wanted: fn(usize) -> bool) {
        self.set_newest(self.find(|hook| !hook.is_wrapper || is_wanted(hook.allocator.allocate as usize)));
    }
}
