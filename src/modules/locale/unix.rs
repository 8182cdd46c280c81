//! The locale's names and formats, and the C library's message catalogues.

use std::ffi::CStr;

use super::{Locale, decode};
use crate::modules::arguments::{Decoded, SystemText};
use crate::os::constants::various::LOCALE_ITEMS;
use crate::os::locale;
use crate::prelude::*;

fn unless_none(text: &Object) -> PyResult<Option<&CStr>> {
    text.unless_none().map(Object::extract).transpose()
}

#[methods(FUNCTIONS)]
impl Locale {
    /// One of the locale's names or formats.
    #[function]
    fn nl_langinfo(key: i32) -> PyResult<Owned> {
        if !LOCALE_ITEMS.iter().any(|item| item.1 == key.into()) {
            return Err(raise!(ValueError, "unsupported langinfo constant"));
        }
        decode(locale::category_of(key), &locale::information(key, locale::member_count(key)).join(&b';'))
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
}
