//! Strings and bytes that a library lends.

use std::ffi::{CStr, c_char};

/// # Safety
/// `text` is null, or a C string that lives for `'a`.
pub unsafe fn text_at<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// # Safety
/// `start` is null, or that many bytes are there for `'a`.
#[cfg(any(feature = "sqlite", all(unix, feature = "ssl")))]
pub unsafe fn bytes_at<'a, T>(start: *const T, length: usize) -> &'a [u8] {
    // SAFETY: as the caller promises.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}
