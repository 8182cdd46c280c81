//! Standard C's part of the locale, which all instances and the host share.

use std::ffi::CStr;

pub use libc::{LC_CTYPE, LC_MONETARY, LC_NUMERIC};

use super::call::{Argument, copy_text};
use super::shared::turn;
use crate::os::c;

/// Sets a category if there is a name for it, and gives its name unless that failed.
pub fn set(category: i32, name: Option<&CStr>) -> Option<Vec<u8>> {
    let _turn = turn();
    // SAFETY: the name is optional, and the result is null or a C string.
    unsafe { copy_text(libc::setlocale(category, name.raw())) }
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
    let raw = unsafe { &*c::localeconv() };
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
