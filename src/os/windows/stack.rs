//! The bounds of the native stack, which grows downwards.

use std::ops::Range;

use windows_sys::Win32::System::Threading::{GetCurrentThreadStackLimits, SetThreadStackGuarantee};

pub use super::portable::stack::*;

pub(in crate::os) fn ask_system() -> Option<Range<usize>> {
    const GUARD_PAGES: usize = 20 << 10;
    /// The room that Rust has the system keep for reporting an overflow. A host may have asked for more.
    const USUAL_GUARANTEE: u32 = 20 << 10;
    let (mut lowest, mut end, mut guarantee) = (0, 0, 0u32);
    // SAFETY: the calls write three numbers. Asking for a guarantee of zero only tells the present one.
    unsafe {
        GetCurrentThreadStackLimits(&mut lowest, &mut end);
        SetThreadStackGuarantee(&mut guarantee);
    }
    Some(lowest + GUARD_PAGES + guarantee.max(USUAL_GUARANTEE) as usize..end)
}
