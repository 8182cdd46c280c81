//! `fileutils.h`: the system's text to and from `wchar_t`, before there is an instance to ask.

use std::ptr::NonNull;

use super::convert::{terminated, terminated_copy};
use super::prelude::*;

/// Decodes as the file system's encoding does.
pub(super) fn widen(text: &[u8]) -> Vec<u32> {
    let escape = |&byte: &u8| 0xDC00 + u32::from(byte);
    let chunks = text.utf8_chunks();
    chunks.flat_map(|chunk| chunk.valid().chars().map(u32::from).chain(chunk.invalid().iter().map(escape))).collect()
}

/// The reverse of [`widen`], or the position of a character that has no bytes.
pub(super) fn narrow(codes: &[u32]) -> Result<Vec<u8>, usize> {
    let mut text = Vec::with_capacity(codes.len());
    for (position, &code) in codes.iter().enumerate() {
        match char::from_u32(code) {
            Some(character) => text.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None if (0xDC80..0xDD00).contains(&code) => text.push(code as u8),
            None => return Err(position),
        }
    }
    Ok(text)
}

#[export]
unsafe fn Py_DecodeLocale(text: &CStr, size: *mut usize) -> Option<NonNull<u32>> {
    let codes = widen(text.to_bytes());
    let copy = terminated_copy(super::memory::PyMem_RawMalloc, codes.iter().copied());
    // SAFETY: `size` is null or writable.
    unsafe { store(size, copy.map_or(usize::MAX, |_| codes.len())) };
    copy
}

#[export]
unsafe fn Py_EncodeLocale(wide: *const u32, fault: *mut usize) -> Option<NonNull<u8>> {
    // SAFETY: the text ends in a NUL.
    let text = narrow(unsafe { terminated(wide, usize::MAX) }.ok()?);
    // SAFETY: `fault` is null or writable.
    unsafe { store(fault, text.as_ref().err().copied().unwrap_or(usize::MAX)) };
    terminated_copy(super::memory::PyMem_Malloc, text.ok()?.into_iter())
}
