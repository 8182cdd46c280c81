//! `_json`: the scanner and the encoder behind `json`.

mod encoder;
mod scanner;
mod strings;

use crate::prelude::*;

/// Raises `JSONDecodeError` about a position in a document.
#[cold]
fn invalid(message: &str, document: &Str, position: usize) -> Raised {
    let raise = || {
        let class = crate::runtime::import_from("json.decoder", name!("JSONDecodeError"))?;
        Ok(class.extract::<&Type>()?.raise(&[&*message.into_py()?, document, &*position.into_py()?]))
    };
    raise().unwrap_or_else(|raised| raised)
}

fn text_argument(argument: &Object) -> PyResult<&Str> {
    argument
        .downcast()
        .ok_or_else(|| raise!(TypeError, "first argument must be a string, not {}", argument.type_name()))
}

fn quoted(text: &Object, only_ascii: bool) -> PyResult<Owned<Str>> {
    let mut output = StrBuilder::new();
    strings::quote(text_argument(text)?, only_ascii, &mut output)?;
    output.finish()
}

fn set_up(module: &Module) -> PyResult<()> {
    module.add("make_scanner", scanner::Scanner::type_object())?;
    module.add("make_encoder", encoder::Encoder::type_object())
}

pub struct Json;

/// The native half of `json`.
#[module(name = "_json", exec = set_up)]
impl Json {
    /// Reads the string whose opening quote is just before `end`. Returns it, and the index after its closing quote.
    #[function]
    fn scanstring(string: &Object, end: isize, #[default(true)] strict: bool) -> PyResult<(Owned<Str>, usize)> {
        let document = text_argument(string)?;
        let start = usize::try_from(end).ok().filter(|&start| start <= document.len());
        let start = start.ok_or_else(|| raise!(ValueError, "end is out of bounds"))?;
        with_units!(document, |units| strings::unquote(document, units, start, strict))
    }

    /// A string as a JSON literal.
    #[function]
    fn encode_basestring(string: &Object) -> PyResult<Owned<Str>> {
        quoted(string, false)
    }

    /// A string as a JSON literal in which all but ASCII is escaped.
    #[function]
    fn encode_basestring_ascii(string: &Object) -> PyResult<Owned<Str>> {
        quoted(string, true)
    }
}
