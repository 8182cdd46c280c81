//! The errors of codecs, which say what part of the input was at fault.

use std::cell::Cell;

use crate::object::boundary::assigned_number;
use crate::object::{MemberDef, Namespace};
use crate::prelude::*;

/// The layout of the three subclasses of `UnicodeError`. That class itself has only the base's fields.
#[layout]
pub struct UnicodeError {
    base: BaseException,
    pub encoding: Field,
    pub object: Field,
    pub start: Cell<isize>,
    pub end: Cell<isize>,
    pub reason: Field,
}

impl Namespace for UnicodeError {
    const NAME: &'static str = "UnicodeError";
}

const FIELDS: &[MemberDef] =
    fields!(UnicodeError: c"encoding" writable encoding, c"object" writable object, c"reason" writable reason);

fn assign_position(place: &Cell<isize>, value: Option<&Object>) -> PyResult<()> {
    assigned_number(value)?.required_int()?.extract().map(|position| place.set(position))
}

#[methods(POSITIONS)]
impl UnicodeError {
    /// The position of the first unit at fault.
    #[getter]
    fn start(&self) -> isize {
        self.start.get()
    }

    #[setter]
    fn set_start(&self, value: Option<&Object>) -> PyResult<()> {
        assign_position(&self.start, value)
    }

    /// The position after the last unit at fault.
    #[getter]
    fn end(&self) -> isize {
        self.end.get()
    }

    #[setter]
    fn set_end(&self, value: Option<&Object>) -> PyResult<()> {
        assign_position(&self.end, value)
    }
}

fn text_argument(given: &[&Object], index: usize) -> PyResult<Owned> {
    let value = given[index];
    let found = crate::object::kind_of(value);
    value
        .is_a::<Str>()
        .then(|| value.retain())
        .ok_or_else(|| raise!(TypeError, "argument {} must be str, not {found}", index + 1))
}

impl UnicodeError {
    /// The exception as one of the three classes that have this layout.
    pub fn of(exception: &Object) -> Option<&Self> {
        let decoding = || exception.downcast::<UnicodeDecodeError>().map(|error| &error.base);
        let translating = || exception.downcast::<UnicodeTranslateError>().map(|error| &error.base);
        exception.downcast::<UnicodeEncodeError>().map(|error| &error.base).or_else(decoding).or_else(translating)
    }

    /// A `start` and an `end`, brought within an input of this length.
    pub fn clip(start: isize, end: isize, length: usize) -> std::ops::Range<usize> {
        (start.max(0) as usize).min(length.saturating_sub(1))..(end.max(1) as usize).min(length)
    }

    /// The arguments are an encoding if `has_encoding`, the input, which `input` checks, two positions and a reason.
    fn init_with(
        &self,
        args: Args<'_>,
        has_encoding: bool,
        input: fn(&[&Object], usize) -> PyResult<Owned>,
    ) -> PyResult<()> {
        self.init_plain(args)?;
        let (given, first) = (args.positional(), usize::from(has_encoding));
        if given.len() != first + 4 {
            return Err(raise!(TypeError, "function takes exactly {} arguments ({} given)", first + 4, given.len()));
        }
        let (encoding, input) = (has_encoding.then(|| text_argument(given, 0)).transpose()?, input(given, first)?);
        let (start, end) = (given[first + 1].extract()?, given[first + 2].extract()?);
        self.reason.set(text_argument(given, first + 3)?);
        self.encoding.set(encoding);
        self.object.set(input);
        self.start.set(start);
        self.end.set(end);
        Ok(())
    }

    /// The message. `show` words the unit at a position of the input, if there is one there.
    fn describe<T: Class>(
        &self,
        verb: &str,
        unit: &str,
        show: fn(&T, usize) -> Option<String>,
    ) -> PyResult<Owned<Str>> {
        if !self.object.is_set() {
            return Ok(Str::empty().retain());
        }
        let text = |field: &Field| field.get().map_or_else(|| Ok(name!("<NULL>").retain()), |value| value.str());
        let (reason, mut message) = (text(&self.reason)?, StrBuilder::new());
        if verb != "translate" {
            write!(message, "'{}' codec ", text(&self.encoding)?)?;
        }
        let input = self.object.get().ok_or_else(|| raise!(TypeError, "UnicodeError 'object' attribute is not set"))?;
        let kind = if unit == "byte" { "bytes" } else { "string" };
        let input =
            input.downcast().ok_or_else(|| raise!(TypeError, "UnicodeError 'object' attribute must be a {kind}"))?;
        let (start, last) = (self.start.get(), self.end.get().wrapping_sub(1));
        match usize::try_from(start).ok().filter(|_| start == last).and_then(|position| show(input, position)) {
            Some(shown) => write!(message, "can't {verb} {unit} {shown} in position {start}: {reason}")?,
            None => write!(message, "can't {verb} {unit}s in position {start}-{last}: {reason}")?,
        }
        message.finish()
    }
}

fn show_character(text: &Str, position: usize) -> Option<String> {
    Some(match text.char_at(position)? {
        code @ ..0x100 => format!("'\\x{code:02x}'"),
        code @ ..0x10000 => format!("'\\u{code:04x}'"),
        code => format!("'\\U{code:08x}'"),
    })
}

#[layout]
pub struct UnicodeEncodeError {
    base: UnicodeError,
}

/// Text cannot be put into an encoding.
#[class(
    name = "UnicodeEncodeError", base_object = exc::UnicodeError, flags(BASE_TYPE), fields = FIELDS, include(POSITIONS),
    ends_quietly = true
)]
impl UnicodeEncodeError {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        self.init_with(args, true, text_argument)
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        self.describe("encode", "character", show_character)
    }
}

#[layout]
pub struct UnicodeDecodeError {
    base: UnicodeError,
}

/// Bytes are not valid in an encoding.
#[class(
    name = "UnicodeDecodeError", base_object = exc::UnicodeError, flags(BASE_TYPE), fields = FIELDS, include(POSITIONS),
    ends_quietly = true
)]
impl UnicodeDecodeError {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        self.init_with(args, true, |given, index| match given[index] {
            bytes if bytes.is_a::<Bytes>() => bytes.into_py(),
            other => Bytes::new(&other.buffer()?).into_py(),
        })
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        self.describe("decode", "byte", |bytes: &Bytes, position| {
            Some(format!("{:#04x}", bytes.as_slice().get(position)?))
        })
    }
}

#[layout]
pub struct UnicodeTranslateError {
    base: UnicodeError,
}

/// Text has a character that a table does not translate.
#[class(
    name = "UnicodeTranslateError", base_object = exc::UnicodeError, flags(BASE_TYPE), fields = FIELDS,
    include(POSITIONS), ends_quietly = true
)]
impl UnicodeTranslateError {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        self.init_with(args, false, text_argument)
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        self.describe("translate", "character", show_character)
    }
}
