//! Between UTF-8 and the system's UTF-16. Lone surrogates pass both ways.

use std::ffi::{CStr, OsString};
use std::os::windows::ffi::OsStringExt;

use windows_sys::Win32::Foundation::MAX_PATH;

use super::{Errno, Result};

/// Bytes that spell nothing become U+FFFD.
pub fn wide(mut bytes: &[u8]) -> Vec<u16> {
    let mut units = Vec::with_capacity(bytes.len() + 1);
    while let Some(chunk) = bytes.utf8_chunks().next() {
        units.extend(chunk.valid().encode_utf16());
        let (unit, rest) = match &bytes[chunk.valid().len()..] {
            [] => break,
            &[0xED, high @ 0xA0..=0xBF, low @ 0x80..=0xBF, ref rest @ ..] => {
                (0xD000 | u16::from(high & 0x3F) << 6 | u16::from(low & 0x3F), rest)
            }
            rest => (0xFFFD, &rest[chunk.invalid().len()..]),
        };
        units.push(unit);
        bytes = rest;
    }
    units
}

/// With its NUL, for the system.
pub(super) fn terminated(text: &CStr) -> Vec<u16> {
    wide(text.to_bytes_with_nul())
}

pub fn narrow(units: &[u16]) -> Vec<u8> {
    OsString::from_wide(units).into_encoded_bytes()
}

pub fn until_nul(units: &[u16]) -> Vec<u8> {
    narrow(units.split(|&unit| unit == 0).next().unwrap_or_default())
}

/// The text from a call that is given a buffer and its length, and returns the text's length, or else the room that
/// it needs, or zero for failure.
pub(super) fn asked(mut call: impl FnMut(*mut u16, u32) -> u32) -> Result<Vec<u8>> {
    let mut room = vec![0; MAX_PATH as usize];
    loop {
        match call(room.as_mut_ptr(), room.len() as u32) as usize {
            0 => return Err(Errno::last_native()),
            length if length < room.len() => return Ok(narrow(&room[..length])),
            needed => room.resize(needed.max(2 * room.len()), 0),
        }
    }
}
