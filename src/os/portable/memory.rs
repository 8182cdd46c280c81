//! `malloc`, for large blocks.

use std::ptr::NonNull;

/// From this size, copying or unmapping a block takes long enough to delay a stop.
pub const HUGE: usize = 2 << 20;

pub fn allocate(size: usize, zeroed: bool) -> Option<NonNull<u8>> {
    // SAFETY: both functions accept any size.
    NonNull::new(unsafe { if zeroed { libc::calloc(1, size) } else { libc::malloc(size) } }.cast())
}

/// # Safety
/// `block` is null or a live result of [`allocate`] or of this function, and `size` is not zero.
pub unsafe fn reallocate(block: *mut u8, size: usize) -> Option<NonNull<u8>> {
    // SAFETY: as the caller promises.
    NonNull::new(unsafe { libc::realloc(block.cast(), size) }.cast())
}

/// # Safety
/// `block` is null or a live result of [`allocate`] or [`reallocate`].
pub unsafe fn free(block: *mut u8) {
    // SAFETY: as the caller promises.
    unsafe { libc::free(block.cast()) }
}

/// Copies bytes to a place that they may overlap, as a script's buffers can. Given `bytes.as_ptr()` itself, the compiler
/// would take a shared slice for one that nothing writes, and turn `memmove` into `memcpy`.
///
/// # Safety
/// `target` has room for them.
#[inline]
pub unsafe fn move_bytes(bytes: &[u8], target: *mut u8) {
    // SAFETY: as the caller promises.
    unsafe { target.copy_from(std::hint::black_box(bytes.as_ptr()), bytes.len()) }
}
