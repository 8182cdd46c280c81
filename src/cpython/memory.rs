//! `pymem.h` and `tracemalloc.h`: the three families of allocators. A failure sets no exception.
//!
//! The raw family is the system's. The other two are the instance's heap, which a hook can wrap but not replace.

use std::ptr::{self, NonNull};

use super::prelude::*;
use crate::heap::hooks::{Allocator, Block, Domain};
use crate::object::ThreadState;
use crate::os::memory;

/// One that is empty still gets a block of its own.
fn usable_size(size: usize) -> Option<usize> {
    isize::try_from(size).is_ok().then_some(size.max(1))
}

mod system {
    use super::*;

    pub extern "C" fn allocate(_: *mut c_void, size: usize) -> Block {
        memory::allocate(usable_size(size)?, false)
    }

    pub extern "C" fn allocate_zeroed(_: *mut c_void, count: usize, size: usize) -> Block {
        memory::allocate(usable_size(count.checked_mul(size)?)?, true)
    }

    pub unsafe extern "C" fn reallocate(_: *mut c_void, block: *mut u8, size: usize) -> Block {
        // SAFETY: the block is null or of this family.
        unsafe { memory::reallocate(block, usable_size(size)?) }
    }

    pub unsafe extern "C" fn free(_: *mut c_void, block: *mut u8) {
        // SAFETY: the block is null or of this family.
        unsafe { memory::free(block) }
    }
}

mod own {
    use super::*;

    pub extern "C" fn allocate(_: *mut c_void, size: usize) -> Block {
        ThreadState::current()?.heap().try_allocate(size.max(1))
    }

    pub extern "C" fn allocate_zeroed(_: *mut c_void, count: usize, size: usize) -> Block {
        ThreadState::current()?.heap().try_allocate_zeroed(count.checked_mul(size)?.max(1))
    }

    pub unsafe extern "C" fn reallocate(_: *mut c_void, block: *mut u8, size: usize) -> Block {
        // SAFETY: the block is null, or from this heap or `malloc`.
        unsafe {
            match NonNull::new(block).is_some_and(|block| crate::heap::is_foreign(block)) {
                true => memory::reallocate(block, usable_size(size)?),
                false => ThreadState::current()?.heap().try_reallocate(block, size),
            }
        }
    }

    pub unsafe extern "C" fn free(_: *mut c_void, block: *mut u8) {
        // SAFETY: the block is null, or from this heap or `malloc`.
        unsafe { crate::heap::free_any(block) }
    }
}

macro_rules! allocator {
    ($family:ident) => {{
        use $family::{allocate, allocate_zeroed, free, reallocate};
        Allocator { context: ptr::null_mut(), allocate, allocate_zeroed, reallocate, free }
    }};
}

/// Calls a function of the domain's hook, or else of its own family.
macro_rules! through {
    ($domain:ident $family:ident $function:ident($($argument:expr),*)) => {
        match Domain::$domain.hook() {
            Some(hook) => (hook.$function)(hook.context, $($argument),*),
            None => $family::$function(ptr::null_mut(), $($argument),*),
        }
    };
}

macro_rules! families {
    ($($domain:ident $family:ident: $malloc:ident $calloc:ident $realloc:ident $($free:ident)?;)*) => {$(
        #[export]
        pub(super) fn $malloc(size: usize) -> Block {
            // SAFETY: a hook takes any size.
            unsafe { through!($domain $family allocate(size)) }
        }

        #[export]
        fn $calloc(count: usize, size: usize) -> Block {
            // SAFETY: a hook takes any size.
            unsafe { through!($domain $family allocate_zeroed(count, size)) }
        }

        #[export]
        pub(super) unsafe fn $realloc(block: *mut u8, size: usize) -> Block {
            // SAFETY: the block is null or of this family.
            unsafe { through!($domain $family reallocate(block, size)) }
        }

        $(
            #[export]
            pub(super) unsafe fn $free(block: *mut u8) {
                // SAFETY: the block is null or of this family.
                unsafe { through!($domain $family free(block)) }
            }
        )?
    )*};
}

// `PyObject_Free` is also a slot, and so is in `object/allocation.rs`.
families! {
    Raw system: PyMem_RawMalloc PyMem_RawCalloc PyMem_RawRealloc PyMem_RawFree;
    Memory own: PyMem_Malloc PyMem_Calloc PyMem_Realloc PyMem_Free;
    Object own: PyObject_Malloc PyObject_Calloc PyObject_Realloc;
}

/// The domain of that number, with the allocator that it has when there is no hook.
fn domain(number: i32) -> Option<(Domain, Allocator)> {
    // Taken from a static, so that each function has one address.
    static USUAL: crate::object::Shared<[Allocator; 2]> = crate::object::Shared([allocator!(system), allocator!(own)]);
    let domain = *Domain::ALL.get(number as usize)?;
    Some((domain, USUAL.0[usize::from(domain != Domain::Raw)]))
}

#[export]
unsafe fn PyMem_GetAllocator(number: i32, out: *mut Allocator) {
    // SAFETY: it is an out-parameter. CPython answers an unknown domain with zeroes.
    unsafe {
        match domain(number) {
            Some((domain, usual)) => store(out, domain.hook().copied().unwrap_or(usual)),
            None => out.write_bytes(0, 1),
        }
    }
}

/// Before start-up an allocator need not pass its calls on, and so would be handed blocks of the heap to free. Then
/// only the raw domain accepts one.
#[export]
unsafe fn PyMem_SetAllocator(number: i32, allocator: *const Allocator) {
    // SAFETY: it is null or an allocator.
    let (Some((domain, usual)), Some(&given)) = (domain(number), unsafe { allocator.as_ref() }) else { return };
    let (is_usual, has_started) = (given.has_functions_of(&usual), ThreadState::current().is_some());
    if is_usual || domain == Domain::Raw || has_started {
        domain.set_hook((!is_usual).then_some(given), has_started);
    }
}

/// Gives 0, or -2 if nothing traces allocations. A thread that has let go of the lock is not traced.
fn tell_tracer(tell: impl FnOnce(&dyn crate::heap::Watcher)) -> i32 {
    ThreadState::current().and_then(|thread| thread.heap().watcher()).map(|watcher| tell(&*watcher)).map_or(-2, |()| 0)
}

#[export]
fn PyTraceMalloc_Track(domain: u32, address: usize, size: usize) -> i32 {
    tell_tracer(|watcher| watcher.track(domain, address, size))
}

#[export]
fn PyTraceMalloc_Untrack(domain: u32, address: usize) -> i32 {
    tell_tracer(|watcher| watcher.untrack(domain, address))
}
