//! The `PyOS_` functions, which stand in for the C library's.

use super::prelude::*;

#[export]
unsafe fn PyOS_snprintf(buffer: *mut c_char, size: usize, format: *const c_char, rest: Variadic) -> i32 {
    // SAFETY: the buffer is that long, and the arguments are as the format says.
    unsafe { rest.print(buffer, size, format) }
}
