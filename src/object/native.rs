//! Reading the definitions of native methods and properties, and calling a method in its convention.

use std::ffi::{CStr, c_char};
use std::mem::transmute;

use super::boundary::checked;
use super::{FastFunction, GetSetDef, MethodDef};
use crate::prelude::*;

/// The text of a definition, unless it is missing, empty or not UTF-8.
///
/// # Safety
/// `text` is null, or a C string that lives for `'a`.
pub unsafe fn text_of<'a>(text: *const c_char) -> Option<&'a str> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str().ok())?.filter(|text| !text.is_empty())
}

impl GetSetDef {
    pub fn name(&self) -> &str {
        // SAFETY: a definition's strings live as long as it does.
        unsafe { text_of(self.name) }.unwrap_or_default()
    }

    pub fn doc(&self) -> Option<&str> {
        // SAFETY: a definition's strings live as long as it does.
        unsafe { text_of(self.doc) }
    }
}

impl MethodDef {
    pub fn name(&self) -> &str {
        // SAFETY: a definition has a name.
        unsafe { CStr::from_ptr(self.name) }.to_str().unwrap_or("?")
    }

    pub fn documentation(&self) -> Documentation<'_> {
        // SAFETY: a definition's docstring lives as long as it does.
        let mut documentation = Documentation::of(self.name(), unsafe { text_of(self.doc) });
        documentation.signature = documentation.signature.or(match self.flags & !Self::COEXIST {
            Self::NOARGS => Some("($self, /)"),
            Self::ONE => Some("($self, object, /)"),
            _ => None,
        });
        documentation
    }

    /// The definition, if its flags name a calling convention.
    pub fn checked(&self) -> PyResult<&Self> {
        const FAST: i32 = MethodDef::FASTCALL | MethodDef::KEYWORDS;
        let conventions = [
            FAST,
            Self::VARARGS,
            Self::VARARGS | Self::KEYWORDS,
            Self::NOARGS,
            Self::ONE,
            Self::FASTCALL,
            FAST | Self::METHOD,
        ];
        match conventions.contains(&self.convention()) {
            true => Ok(self),
            false => Err(raise!(SystemError, "{}() method: bad call flags", self.name())),
        }
    }

    /// The flags that say how the function takes its arguments.
    #[inline(always)]
    pub fn convention(&self) -> i32 {
        self.flags & (Self::VARARGS | Self::KEYWORDS | Self::FASTCALL | Self::METHOD | Self::NOARGS | Self::ONE)
    }

    /// Calls the function in whichever convention it has. Errors name `callable`.
    ///
    /// # Safety
    /// `this` is what the function expects, such as an instance of the type that it is a method of.
    #[inline(always)]
    pub unsafe fn call(
        &self,
        callable: &Object,
        this: Option<&Object>,
        class: Option<&Type>,
        args: Args<'_>,
    ) -> PyResult<Owned> {
        const FAST: i32 = MethodDef::FASTCALL | MethodDef::KEYWORDS;
        let (values, count, names) = (args.values().as_ptr(), args.positional().len(), args.names());
        // SAFETY: as the caller promises, and the flags say what the function's real signature is.
        let result = unsafe {
            match (self.function, self.convention(), names, count) {
                (Some(function), FAST, ..) => function(this, values, count, names),
                (Some(function), Self::FASTCALL, None, _) => {
                    transmute::<FastFunction, Counted>(function)(this, values, count)
                }
                (Some(function), Self::NOARGS, None, 0) | (Some(function), Self::ONE, None, 1) => {
                    transmute::<FastFunction, Plain>(function)(this, args.values().first().copied())
                }
                _ => self.call_adapted(callable, this, class, args),
            }
        };
        checked(callable, result)
    }

    /// The conventions that need more than the arguments as they lie, and the calls that do not fit.
    ///
    /// # Safety
    /// As for [`Self::call`].
    #[inline(never)]
    unsafe fn call_adapted(
        &self,
        callable: &Object,
        this: Option<&Object>,
        class: Option<&Type>,
        args: Args<'_>,
    ) -> PyResult<Owned> {
        let (values, count) = (args.values().as_ptr(), args.positional().len());
        let refuse =
            |complaint: std::fmt::Arguments<'_>| Err(raise!(TypeError, "{} {complaint}", callable.call_name()?));
        let Some(function) = self.function else {
            return Err(raise!(SystemError, "{}() has no function", self.name()));
        };
        let has = |flag: i32| self.flags & flag != 0;
        // SAFETY: the flags say what the function's real signature is.
        unsafe {
            if args.has_keywords() && !has(Self::KEYWORDS) {
                refuse(format_args!("takes no keyword arguments"))
            } else if has(Self::METHOD) {
                transmute::<FastFunction, WithClass>(function)(this, class, values, count, args.names())
            } else if !has(Self::VARARGS) {
                let expected = if has(Self::NOARGS) { "no arguments" } else { "exactly one argument" };
                self.checked().and_then(|_| refuse(format_args!("takes {expected} ({count} given)")))
            } else if has(Self::KEYWORDS) {
                let (positional, keywords) = args.to_tuple_and_dict()?;
                transmute::<FastFunction, WithKeywords>(function)(this, &positional, keywords.as_deref())
            } else {
                transmute::<FastFunction, Plain>(function)(this, Some(&Tuple::new(args.positional())?.into_object()))
            }
        }
    }
}

type Given<'a> = Option<&'a Object>;
type Plain = unsafe extern "C" fn(Given, Given) -> PyResult<Owned>;
type WithKeywords = unsafe extern "C" fn(Given, &Tuple, Option<&Dict>) -> PyResult<Owned>;
type Counted = unsafe extern "C" fn(Given, *const &Object, usize) -> PyResult<Owned>;
type WithClass = unsafe extern "C" fn(Given, Option<&Type>, *const &Object, usize, Option<&Tuple>) -> PyResult<Owned>;

/// A native docstring, which may start with a signature: `name(a, b)\n--\n\ntext`.
pub struct Documentation<'a> {
    pub signature: Option<&'a str>,
    pub text: Option<&'a str>,
}

impl<'a> Documentation<'a> {
    pub fn of(name: &str, doc: Option<&'a str>) -> Self {
        let doc = doc.unwrap_or_default();
        let after_name = doc.strip_prefix(name.rsplit('.').next().unwrap_or(name)).filter(|rest| rest.starts_with('('));
        let parts = after_name.and_then(|rest| rest.split_once("\n--\n\n"));
        let parts = parts.filter(|(signature, _)| signature.ends_with(')') && !signature.contains("\n\n"));
        let text = parts.map_or(doc, |(_, text)| text);
        Self { signature: parts.map(|(signature, _)| signature), text: Some(text).filter(|text| !text.is_empty()) }
    }
}
