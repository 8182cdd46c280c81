//! `pymem.h` and `objimpl.h`: both families are the instance's heap, and a failure sets no exception.

use std::ptr::NonNull;

use super::prelude::*;

#[export]
fn PyObject_Malloc(size: usize) -> Option<NonNull<u8>> {
    thread().heap().try_allocate(size.max(1))
}

#[export]
unsafe fn PyObject_Realloc(block: *mut u8, size: usize) -> Option<NonNull<u8>> {
    // SAFETY: the block is null or from this heap.
    unsafe { thread().heap().try_reallocate(block, size.max(1)) }
}

#[export]
pub(super) fn PyMem_Malloc(size: usize) -> Option<NonNull<u8>> {
    PyObject_Malloc(size)
}

#[export]
unsafe fn PyMem_Realloc(block: *mut u8, size: usize) -> Option<NonNull<u8>> {
    // SAFETY: the block is null or from this heap.
    unsafe { PyObject_Realloc(block, size) }
}

#[export]
pub(super) unsafe fn PyMem_Free(block: *mut u8) {
    // SAFETY: the block is null or from this heap.
    NonNull::new(block).into_iter().for_each(|block| unsafe { crate::heap::free(block) });
}
