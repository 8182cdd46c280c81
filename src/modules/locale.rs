//! `_locale`: the C library's conventions for a language and a country.

use std::ffi::CStr;

use super::arguments::{Decoded, SystemText, add_constants};
use crate::os::constants::various::{LOCALE_CATEGORIES, LOCALE_ITEMS};
use crate::os::locale::{self, Convention};
use crate::prelude::*;
exception_class!(fn error_class = "locale" "Error" (Exception) "The system has no such locale.");

fn unless_none(text: &Object) -> PyResult<Option<&CStr>> {
    text.unless_none().map(Object::extract).transpose()
}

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
#[module(name = "_locale", exec = exec)]
impl Locale {
    /// Sets a category's locale if one is given, and returns its name.
    #[function]
    fn setlocale(category: i32, #[default(None)] locale: Option<&CStr>) -> PyResult<Decoded<Vec<u8>>> {
        let complaint = if locale.is_some() { "unsupported locale setting" } else { "locale query failed" };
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

    /// One of the locale's names or formats.
    #[function]
    fn nl_langinfo(key: i32) -> PyResult<Owned> {
        if !LOCALE_ITEMS.iter().any(|item| item.1 == key.into()) {
            return Err(raise!(ValueError, "unsupported langinfo constant"));
        }
        decode(locale::category_of(key), &locale::information(key, locale::member_count(key)).join(&b';'))
    }

    /// The name of the locale's character encoding.
    #[function]
    fn getencoding() -> String {
        locale::encoding()
    }

    /// The translation of a message, from the C library's catalogues.
    #[function]
    fn gettext(msg: &CStr) -> PyResult<Owned> {
        Self::dgettext(none(), msg)
    }

    /// The same in a domain. None stands for the default one.
    #[function]
    fn dgettext(domain: &Object, msg: &CStr) -> PyResult<Owned> {
        Self::dcgettext(domain, msg, locale::LC_MESSAGES)
    }

    /// The same for the locale of a category.
    #[function]
    fn dcgettext(domain: &Object, msg: &CStr, category: i32) -> PyResult<Owned> {
        decode(locale::LC_CTYPE, &locale::translate(unless_none(domain)?, msg, category))
    }

    /// Sets the default domain unless it is given None, and returns it.
    #[function]
    fn textdomain(domain: &Object) -> PyResult<Option<Decoded<Vec<u8>>>> {
        Ok(locale::default_domain(unless_none(domain)?).map(Decoded))
    }

    /// Sets the folder of a domain's catalogues unless it is given None, and returns it.
    #[function]
    fn bindtextdomain(domain: &CStr, dir: &Object) -> PyResult<Option<Decoded<Vec<u8>>>> {
        if domain.is_empty() {
            return Err(raise!(ValueError, "domain must be a non-empty string"));
        }
        let folder = dir.unless_none().map(Object::extract::<SystemText>).transpose()?;
        Ok(locale::domain_folder(domain, folder.as_ref().map(|folder| folder.0.as_c_str())).map(Decoded))
    }

    /// Sets the encoding of a domain's translations unless it is given None, and returns it.
    #[function]
    fn bind_textdomain_codeset(#[named] domain: &CStr, codeset: &Object) -> PyResult<Option<Decoded<Vec<u8>>>> {
        Ok(locale::domain_encoding(domain, unless_none(codeset)?).map(Decoded))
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
