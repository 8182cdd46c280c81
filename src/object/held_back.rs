//! Objects that die where no Python code may run, as in compiled code whose frames are not up to date.
//!
//! One whose end could run any is held back with one reference, and released once the frames are true again.

use std::ptr::NonNull;

use super::release::destroy_inline;
use super::{Object, Owned, ThreadState, thread};

/// Keeps a dead object whose end could run Python code, if none may run now. It tells whether it did.
///
/// # Safety
/// The object's count is zero, and it is still whole.
#[inline]
pub unsafe fn hold_back(object: NonNull<Object>) -> bool {
    #[cold]
    fn keep(object: Owned) {
        thread().held_back.borrow_mut().push(object);
    }
    let is_quiet = thread().is_quiet.get();
    if is_quiet {
        // SAFETY: as the caller promises. The list takes the one reference over.
        unsafe {
            object.as_ref().set_reference_count(1);
            keep(Owned::from_raw(object));
        }
    }
    is_quiet
}

/// Destroys an object, and tells whether anything has been held back.
///
/// # Safety
/// As for [`super::release::destroy`].
#[inline(always)]
pub unsafe fn destroy_quietly(thread: &ThreadState, object: NonNull<Object>) -> bool {
    thread.is_quiet.set(true);
    // SAFETY: as the caller promises. Of the list, only the length is read.
    unsafe {
        destroy_inline(object);
        thread.is_quiet.set(false);
        !(*thread.held_back.as_ptr()).is_empty()
    }
}

/// Lets go of what has been held back, in the order in which it died.
pub fn release_held_back(thread: &ThreadState) {
    drop(thread.held_back.take());
}
