//! The C library's locale, which all instances and the host share.

use std::ffi::{CStr, c_char};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use libc::{CODESET, LC_ALL, LC_CTYPE, LC_MESSAGES, LC_MONETARY, LC_NUMERIC, LC_TIME};

use super::call::{Argument, copy_text};

unsafe extern "C" {
    fn wcscoll(left: *const u32, right: *const u32) -> i32;
    fn wcsxfrm(key: *mut u32, text: *const u32, size: usize) -> usize;
    fn mbstowcs(wide: *mut u32, text: *const c_char, size: usize) -> usize;
    fn dcgettext(domain: *const c_char, message: *const c_char, category: i32) -> *const c_char;
    fn textdomain(domain: *const c_char) -> *const c_char;
    fn bindtextdomain(domain: *const c_char, folder: *const c_char) -> *const c_char;
    fn bind_textdomain_codeset(domain: *const c_char, encoding: *const c_char) -> *const c_char;
}

/// The C library's answers last only until the next change, so instances take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sets a category if there is a name for it, and gives its name unless that failed.
pub fn set(category: i32, name: Option<&CStr>) -> Option<Vec<u8>> {
    let _turn = turn();
    // SAFETY: the name is optional, and the result is null or a C string.
    unsafe { copy_text(libc::setlocale(category, name.raw())) }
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
    let mut wide = vec![0; text.len()];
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

/// One of the conventions for writing numbers and money.
pub enum Convention {
    /// Text, and the category that it belongs to.
    Text(i32, Vec<u8>),
    Grouping(Vec<u8>),
    Number(i8),
}

/// The fields of `localeconv`, by name.
pub fn conventions() -> Vec<(&'static str, Convention)> {
    let _turn = turn();
    // SAFETY: the result is never null, and lasts until the next call.
    let raw = unsafe { &*libc::localeconv() };
    // SAFETY: as above, and each pointer in it is a C string.
    let text = |field| unsafe { copy_text(field) }.unwrap_or_default();
    let mut all = Vec::new();
    macro_rules! add {
        ($convert:expr; $($field:ident)*) => { all.extend([$((stringify!($field), $convert(raw.$field))),*]) };
    }
    add!(|field| Convention::Text(LC_MONETARY, text(field));
        int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep positive_sign negative_sign);
    add!(Convention::Number;
        int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn);
    add!(|field| Convention::Text(LC_NUMERIC, text(field)); decimal_point thousands_sep);
    add!(|field| Convention::Grouping(text(field)); mon_grouping grouping);
    all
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

/// The name of the locale of the process's character type, which is first taken from the environment if `adopts`.
pub fn character_type(adopts: bool) -> String {
    set(libc::LC_CTYPE, adopts.then_some(c""))
        .map_or_else(|| "C".into(), |name| String::from_utf8_lossy(&name).into_owned())
}

pub fn to_lower(byte: u8) -> u8 {
    // SAFETY: it is defined for every byte.
    unsafe { libc::tolower(byte.into()) as u8 }
}

pub fn to_upper(byte: u8) -> u8 {
    // SAFETY: it is defined for every byte.
    unsafe { libc::toupper(byte.into()) as u8 }
}

pub fn is_alphanumeric(byte: u8) -> bool {
    // SAFETY: it is defined for every byte.
    unsafe { libc::isalnum(byte.into()) != 0 }
}
