//! Native frames, and ways to crash on purpose.

use std::ffi::CStr;
use std::hint::black_box;

/// A return address, and where in a binary file it lies.
pub struct NativeFrame<'a> {
    pub address: usize,
    pub file: Option<&'a CStr>,
    /// The exported function that the address is in. The offset is from its start, or else from that of the file.
    pub function: Option<&'a CStr>,
    pub offset: usize,
}

/// Reads address zero, which the processor refuses.
pub fn read_null() -> usize {
    // SAFETY: none is meant. The C library does the reading, so the compiler cannot reason from it.
    unsafe { libc::strlen(black_box(std::ptr::null())) }
}

/// Recurses until the stack overflows, or until `budget` bytes of it are used.
pub fn exhaust_stack(budget: usize) {
    let ballast = black_box([0u8; 4096]);
    if let Some(rest) = budget.checked_sub(ballast.len()) {
        exhaust_stack(rest);
    }
    black_box(&ballast);
}
