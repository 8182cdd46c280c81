//! `_locale`: the C library's conventions for a language and a country.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::CStr;

use super::arguments::{Decoded, add_constants};
use crate::os::constants::various::{LOCALE_CATEGORIES, LOCALE_ITEMS};
use crate::os::locale::{self, Convention};
use crate::prelude::*;

exception_class!(fn error_class = "locale" "Error" (Exception) "The system has no such locale.");

fn decode(category: i32, text: &[u8]) -> PyResult<Owned> {
    match (!text.is_ascii()).then(|| locale::decode(category, text)).flatten() {
        Some(wide) => Str::from_units(&wide).into_py(),
        None => Decoded(text).into_py(),
    }
}

fn wide(text: &Str) -> PyResult<HeapVec<u32>> {
    if text.chars().any(|code| code == 0) {
        return Err(raise!(ValueError, "embedded null character"));
    }
    HeapVec::collect(text.chars())
}

pub struct Locale;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, LOCALE_CATEGORIES)?;
    add_constants(module, LOCALE_ITEMS)?;
    module.add("CHAR_MAX", i8::MAX)?;
    module.add("Error", error_class())
}

/// The C library's locale, which the whole process shares.
#[module(name = "_locale", exec = exec, include(#[cfg(unix)] unix::FUNCTIONS, #[cfg(windows)] windows::FUNCTIONS))]
impl Locale {
    /// Sets a category's locale if one is given, and returns its name.
    #[function]
    fn setlocale(category: i32, #[default(None)] locale: Option<&CStr>) -> PyResult<Decoded<Vec<u8>>> {
        let complaint = if locale.is_some() { "unsupported locale setting" } else { "locale query failed" };
        locale.map_or(Ok(()), |_| crate::runtime::restriction::forbid("changing the locale"))?;
        let class = error_class()?;
        locale::set(category, locale).map(Decoded).ok_or_else(|| class.raise_message(format_args!("{complaint}")))
    }

    /// The conventions for writing numbers and money.
    #[function]
    fn localeconv() -> PyResult<Owned<Dict>> {
        let conventions = Dict::new()?;
        for (name, convention) in locale::conventions() {
            let value = match convention {
                Convention::Text(category, text) => decode(category, &text),
                Convention::Number(number) => number.into_py(),
                Convention::Grouping(mut sizes) => {
                    // The list ends with what happens after it: 0 to repeat the last size, CHAR_MAX to stop.
                    sizes.extend(sizes.last().is_some_and(|&last| last != i8::MAX as u8).then_some(0));
                    List::collect(sizes.into_iter().map(u8::cast_signed)).into_py()
                }
            };
            conventions.set_str(name, value)?;
        }
        Ok(conventions)
    }

    /// The name of the locale's character encoding.
    #[function]
    fn getencoding() -> String {
        locale::encoding()
    }

    /// Negative, zero or positive as the first string sorts before, with or after the second.
    #[function]
    fn strcoll(os1: &Str, os2: &Str) -> PyResult<i32> {
        Ok(locale::collate(&wide(os1)?, &wide(os2)?))
    }

    /// A key by which strings sort as the locale has it.
    #[function]
    fn strxfrm(string: &Str) -> PyResult<Owned<Str>> {
        let key = locale::collation_key(&wide(string)?);
        match key.iter().find(|&&code| code > char::MAX.into()) {
            Some(code) => Err(raise!(ValueError, "character U+{code:x} is not in range [U+0000; U+10ffff]")),
            None => Str::from_units(&key),
        }
    }
}
