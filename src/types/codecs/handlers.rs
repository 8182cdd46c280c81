//! The standard error handlers as functions, which take the exception that a codec would raise.

use std::ops::Range;

use super::policy::{Policy, Replacement};
use crate::object::{Class, Namespace};
use crate::prelude::*;
use crate::types::NativeFunction;

/// A dict of them, by the names that `errors` takes.
pub fn standard() -> PyResult<Owned<Dict>> {
    let handlers = Dict::new()?;
    for handler in NativeFunction::of_functions(&HANDLERS, None, None) {
        let handler = handler?;
        handlers.set_str(handler.definition().name().trim_end_matches("_errors"), handler)?;
    }
    Ok(handlers)
}

/// The text or the bytes that an error is about.
pub(super) fn subject<T: Class>(error: &Object) -> PyResult<Owned<T>> {
    let subject = error.get_attr(name!("object"))?;
    subject.downcast_into().map_err(|other| match other.is_none() {
        true => raise!(TypeError, "UnicodeError 'object' attribute is not set"),
        false => {
            let kind = if T::type_object().is(Str::type_object()) { "a string" } else { "a bytes" };
            raise!(TypeError, "UnicodeError 'object' attribute must be {kind}")
        }
    })
}

/// An error's `start` and `end`, brought within a subject of this length.
fn span(error: &Object, length: usize) -> PyResult<Range<usize>> {
    let read = |name| error.get_attr(name)?.to_isize_clamped();
    Ok(crate::types::exception::UnicodeError::clip(read(name!("start"))?, read(name!("end"))?, length))
}

fn encoding(error: &Object) -> PyResult<Owned<Str>> {
    let name = error.get_attr(name!("encoding"))?.downcast_into();
    name.map_err(|_| raise!(TypeError, "UnicodeError 'encoding' attribute must be a string"))
}

fn handle(policy: Policy, error: &Object) -> PyResult<Owned> {
    use Policy::*;
    let is_translating =
        error.has_type(exc::UnicodeTranslateError) && matches!(policy, Ignore | Replace | BackslashReplace);
    let encoding = || if policy == SurrogatePass { encoding(error) } else { Ok(Str::empty().retain()) };
    let answer = if is_translating || error.has_type(exc::UnicodeEncodeError) {
        let text = subject::<Str>(error)?;
        let span = span(error, text.len())?;
        match policy.replace_text(&text, span.clone(), encoding()?.to_str()?)? {
            _ if is_translating && policy == Replace => {
                Some((Str::new("\u{FFFD}")?.repeated(span.len()), span.end).into_py())
            }
            Some(Replacement::Text(text)) => Some((text, span.end).into_py()),
            Some(Replacement::Bytes(bytes)) => Some((bytes, span.end).into_py()),
            None => None,
        }
    } else if error.has_type(exc::UnicodeDecodeError) && !matches!(policy, XmlCharRefReplace | NameReplace) {
        let (input, mut out) = (subject::<Bytes>(error)?, StrBuilder::new());
        let resume =
            policy.replace_bytes(input.as_slice(), span(error, input.len())?, encoding()?.to_str()?, &mut out)?;
        resume.map(|resume| (out.finish(), resume).into_py())
    } else {
        return Err(raise!(TypeError, "don't know how to handle {} in error callback", error.class().full_name()?));
    };
    answer.unwrap_or_else(|| Handlers::strict_errors(error))
}

pub struct Handlers;

impl Namespace for Handlers {
    const NAME: &'static str = "builtins";
}

#[methods(HANDLERS)]
impl Handlers {
    /// Raises the error.
    #[function]
    pub fn strict_errors(exc: &Object) -> PyResult<Owned> {
        let refuse = || raise!(TypeError, "codec must pass exception instance");
        Err(exc.downcast::<BaseException>().map_or_else(refuse, BaseException::raise))
    }

    /// Leaves out what cannot be converted.
    #[function]
    pub fn ignore_errors(exc: &Object) -> PyResult<Owned> {
        handle(Policy::Ignore, exc)
    }

    /// Puts a question mark or U+FFFD in place of what cannot be converted.
    #[function]
    pub fn replace_errors(exc: &Object) -> PyResult<Owned> {
        handle(Policy::Replace, exc)
    }

    /// Writes what cannot be encoded as XML's numeric character references.
    #[function]
    pub fn xmlcharrefreplace_errors(exc: &Object) -> PyResult<Owned> {
        handle(Policy::XmlCharRefReplace, exc)
    }

    /// Writes what cannot be converted as backslash escapes.
    #[function]
    pub fn backslashreplace_errors(exc: &Object) -> PyResult<Owned> {
        handle(Policy::BackslashReplace, exc)
    }

    /// Writes what cannot be encoded as escapes that name each character.
    #[function]
    pub fn namereplace_errors(exc: &Object) -> PyResult<Owned> {
        handle(Policy::NameReplace, exc)
    }

    /// Carries bytes that cannot be decoded as lone surrogates, and turns those back into the bytes.
    #[function]
    fn surrogateescape(exc: &Object) -> PyResult<Owned> {
        handle(Policy::SurrogateEscape, exc)
    }

    /// Lets the UTF encodings treat surrogates as any other character.
    #[function]
    fn surrogatepass(exc: &Object) -> PyResult<Owned> {
        handle(Policy::SurrogatePass, exc)
    }
}
