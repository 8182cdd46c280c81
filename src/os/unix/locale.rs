//! The locale's encoding, collation, names and message catalogues.

use std::ffi::{CStr, c_char};

pub use libc::{CODESET, LC_MESSAGES};

use super::call::{Argument, copy_text};
pub use super::portable::locale::*;
use super::portable::shared::turn;

unsafe extern "C" {
    fn wcscoll(left: *const u32, right: *const u32) -> i32;
    fn wcsxfrm(key: *mut u32, text: *const u32, size: usize) -> usize;
    fn mbstowcs(wide: *mut u32, text: *const c_char, size: usize) -> usize;
    fn dcgettext(domain: *const c_char, message: *const c_char, category: i32) -> *const c_char;
    fn textdomain(domain: *const c_char) -> *const c_char;
    fn bindtextdomain(domain: *const c_char, folder: *const c_char) -> *const c_char;
    fn bind_textdomain_codeset(domain: *const c_char, encoding: *const c_char) -> *const c_char;
}

/// A message's translation in a domain, or in the default one.
pub fn translate(domain: Option<&CStr>, message: &CStr, category: i32) -> Vec<u8> {
    let _turn = turn();
    // SAFETY: the domain is optional, and the result is a C string.
    unsafe { copy_text(dcgettext(domain.raw(), message.as_ptr(), category)) }.unwrap_or_default()
}

/// This and the next two change a setting if they are given a value, and give the one in force.
pub fn default_domain(domain: Option<&CStr>) -> Option<Vec<u8>> {
    let _turn = turn();
    // SAFETY: the domain is optional, and the result is null or a C string.
    unsafe { copy_text(textdomain(domain.raw())) }
}

pub fn domain_folder(domain: &CStr, folder: Option<&CStr>) -> Option<Vec<u8>> {
    let _turn = turn();
    // SAFETY: the folder is optional, and the result is null or a C string.
    unsafe { copy_text(bindtextdomain(domain.as_ptr(), folder.raw())) }
}

pub fn domain_encoding(domain: &CStr, encoding: Option<&CStr>) -> Option<Vec<u8>> {
    let _turn = turn();
    // SAFETY: the encoding is optional, and the result is null or a C string.
    unsafe { copy_text(bind_textdomain_codeset(domain.as_ptr(), encoding.raw())) }
}

/// An item of `nl_langinfo` that is text. One that is a list gives at most `most` of its members.
pub fn information(item: i32, most: usize) -> Vec<Vec<u8>> {
    let _turn = turn();
    // SAFETY: takes only a number.
    let mut next = unsafe { libc::nl_langinfo(item) };
    // SAFETY: the members of a list follow one another, up to the count that callers know or an empty one.
    let read =
        || unsafe { copy_text(next).filter(|text| !text.is_empty()).inspect(|text| next = next.add(text.len() + 1)) };
    std::iter::from_fn(read).take(most).collect()
}

/// How many members an item has at most.
pub fn member_count(item: i32) -> usize {
    const ERA_COUNT: i32 = libc::ERA + 6;
    match item {
        libc::ALT_DIGITS => 100,
        // SAFETY: takes only a number, and this item is a number in the low half of the pointer.
        libc::ERA => unsafe { libc::nl_langinfo(ERA_COUNT) }.addr() as u32 as usize,
        _ => 1,
    }
}

/// The name of the character encoding.
pub fn encoding() -> String {
    information(CODESET, 1).first().map_or("utf-8".into(), |name| String::from_utf8_lossy(name).into_owned())
}

/// The category that an item of [`information`] belongs to.
pub fn category_of(item: i32) -> i32 {
    item >> 16
}

/// Decodes text that the C library gave for `category`, whose encoding may not be that of `LC_CTYPE`.
pub fn decode(category: i32, text: &[u8]) -> Option<Vec<u32>> {
    let (mut name, text) = (set(category, None)?, [text, &[0]].concat());
    name.push(0);
    let (mut wide, _turn) = (vec![0; text.len()], turn());
    // SAFETY: both strings end in NUL, the length is the buffer's, and the locale is out of use when it is freed.
    let length = unsafe {
        let locale = libc::newlocale(libc::LC_CTYPE_MASK, name.as_ptr().cast(), std::ptr::null_mut());
        let previous = libc::uselocale(locale);
        let length = mbstowcs(wide.as_mut_ptr(), text.as_ptr().cast(), wide.len());
        libc::uselocale(previous);
        if !locale.is_null() {
            libc::freelocale(locale);
        }
        length
    };
    wide.get(..length).map(<[u32]>::to_vec)
}

/// Negative, zero or positive as `left` sorts before, with or after `right`.
pub fn collate(left: &[u32], right: &[u32]) -> i32 {
    // SAFETY: both end in NUL.
    unsafe { wcscoll([left, &[0]].concat().as_ptr(), [right, &[0]].concat().as_ptr()) }
}

pub fn collation_key(text: &[u32]) -> Vec<u32> {
    let text = [text, &[0]].concat();
    // SAFETY: the first call only measures, and the second is given that much room.
    unsafe {
        let mut key = vec![0; wcsxfrm(std::ptr::null_mut(), text.as_ptr(), 0) + 1];
        let length = wcsxfrm(key.as_mut_ptr(), text.as_ptr(), key.len());
        key.truncate(length);
        key
    }
}

/// Whether a character type is the one that a process has for want of any setting. Python takes UTF-8 for it.
pub fn is_unset(character_type: &str) -> bool {
    matches!(character_type, "C" | "POSIX")
}
