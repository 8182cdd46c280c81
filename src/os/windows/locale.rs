//! The locale's encoding, collation and case.

use std::ffi::CStr;
use std::ptr::null;

pub use windows_sys::Win32::Globalization::LCMAP_UPPERCASE;
use windows_sys::Win32::Globalization::*;

use super::call::succeeded;
use super::code_page::CodePage;
pub use super::portable::locale::*;
use super::{Errno, Result, c, text};

/// The name of the system's ANSI code page.
pub fn encoding() -> String {
    // SAFETY: takes no arguments.
    format!("cp{}", unsafe { GetACP() })
}

/// The user's language and country, like `en_US`.
pub fn of_user() -> Option<Vec<u8>> {
    let part = |kind| {
        let mut room = [0; 9];
        // SAFETY: the length is the buffer's, and no name stands for the user's locale.
        succeeded(unsafe { GetLocaleInfoEx(null(), kind, room.as_mut_ptr(), 9) }).ok().map(|()| text::until_nul(&room))
    };
    Some([part(LOCALE_SISO639LANGNAME)?, part(LOCALE_SISO3166CTRYNAME)?].join(&b'_'))
}

/// Decodes text that the C runtime gave for `category`, whose name ends with its code page.
pub fn decode(category: i32, text: &[u8]) -> Option<Vec<u32>> {
    let page = String::from_utf8_lossy(&set(category, None)?).rsplit_once('.')?.1.parse().ok()?;
    Some(CodePage(page).decode(text).ok()??.into_iter().map(u32::from).collect())
}

fn terminated(text: &[u32]) -> Vec<u16> {
    let mut units = Vec::with_capacity(text.len() + 1);
    for &code in text.iter().chain(&[0]) {
        match char::from_u32(code) {
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            None => units.push(code as u16),
        }
    }
    units
}

/// Negative, zero or positive as `left` sorts before, with or after `right`.
pub fn collate(left: &[u32], right: &[u32]) -> i32 {
    // SAFETY: both end in NUL.
    unsafe { c::wcscoll(terminated(left).as_ptr(), terminated(right).as_ptr()) }
}

pub fn collation_key(text: &[u32]) -> Vec<u32> {
    let (text, mut key) = (terminated(text), vec![0]);
    loop {
        // SAFETY: the length is the buffer's, and the text ends in NUL.
        match unsafe { c::wcsxfrm(key.as_mut_ptr(), text.as_ptr(), key.len()) } {
            length if length < key.len() => return key[..length].iter().map(|&unit| unit.into()).collect(),
            // That is how the call fails, and the text is then its own key.
            length if length >= i32::MAX as usize => {
                return text[..text.len() - 1].iter().map(|&unit| unit.into()).collect();
            }
            length => key.resize(length + 1, 0),
        }
    }
}

/// Changes the case or the form of text, as the `LCMAP_` flags say.
pub fn map(locale: &CStr, flags: u32, text: &[u8]) -> Result<Vec<u8>> {
    let (locale, text) = (text::terminated(locale), text::wide(text));
    let length = i32::try_from(text.len()).ok().filter(|_| flags & NOT_TO_TEXT == 0).ok_or(Errno::INVALID)?;
    // SAFETY: the lengths are the buffers', and with these flags they count units.
    let map = |room: &mut [u16]| unsafe {
        let (start, size) = (room.as_mut_ptr(), room.len() as i32);
        let count = LCMapStringEx(locale.as_ptr(), flags, text.as_ptr(), length, start, size, null(), null(), 0);
        succeeded(count).map(|()| count as usize)
    };
    let mut mapped = vec![0; map(&mut [])?];
    map(&mut mapped).map(|count| text::narrow(&mapped[..count]))
}

const NOT_TO_TEXT: u32 = LCMAP_SORTHANDLE | LCMAP_HASH | LCMAP_BYTEREV | LCMAP_SORTKEY;

/// False: a process always has a code page.
pub fn is_unset(_character_type: &str) -> bool {
    false
}
