//! The bounds of the native stack, which grows downwards.

use std::ops::Range;

use windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits;

pub use super::portable::stack::*;

pub(in crate::os) fn ask_system() -> Option<Range<usize>> {
    /// The guard pages, and the room that Rust has the system keep for reporting an overflow.
    const GUARD: usize = 40 << 10;
    let (mut lowest, mut end) = (0, 0);
    // SAFETY: the call writes two numbers.
    unsafe { GetCurrentThreadStackLimits(&mut lowest, &mut end) };
    Some(lowest + GUARD..end)
}
