//! Line endings: which ones a stream knows, finding them, and translating them.

use std::cell::Cell;

use crate::prelude::*;
use crate::types::str::{Unit, Units};

const CR: u32 = b'\r' as u32;
const LF: u32 = b'\n' as u32;

/// The `newline` argument of a text stream.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Newline {
    /// `None`: any ending is read as `\n`.
    #[default]
    Translated,
    /// `""`: any ending is read as it is.
    Any,
    Lf,
    Cr,
    CrLf,
}

impl Newline {
    pub(super) fn parse(argument: Option<&Str>) -> Option<Newline> {
        let Some(text) = argument else { return Some(Newline::Translated) };
        let spells = |newline: &Newline| newline.spelling().is_some_and(|spelling| *text == *spelling);
        [Newline::Any, Newline::Lf, Newline::Cr, Newline::CrLf].into_iter().find(spells)
    }

    pub(super) fn spelling(self) -> Option<&'static str> {
        match self {
            Newline::Translated => None,
            Newline::Any => Some(""),
            Newline::Lf => Some("\n"),
            Newline::Cr => Some("\r"),
            Newline::CrLf => Some("\r\n"),
        }
    }

    pub(super) fn is_universal(self) -> bool {
        matches!(self, Newline::Translated | Newline::Any)
    }

    /// Text as it is written.
    #[inline]
    pub(super) fn expand(self, text: &Str) -> PyResult<Owned<Str>> {
        let ending = match self {
            Newline::Cr => name!("\r"),
            Newline::CrLf => name!("\r\n"),
            Newline::Translated if crate::os::facts::LINES_END_IN_CRLF => name!("\r\n"),
            _ => return Ok(text.retain()),
        };
        text.to_exact()?.call_method(name!("replace"), &[name!("\n"), ending])?.str()
    }

    /// The index just past the first ending in `text[range]`.
    #[inline]
    pub(super) fn find_end(self, text: Units<'_>, range: std::ops::Range<usize>) -> Option<usize> {
        let start = range.start;
        let find = |from: usize, wanted: [u8; 2]| find_either(text, from..range.end, wanted);
        let is_at =
            |index: usize, wanted: u8| index < range.end && find_either(text, index..index + 1, [wanted; 2]).is_some();
        match self {
            Newline::Translated | Newline::Lf => find(start, *b"\n\n"),
            Newline::Cr => find(start, *b"\r\r"),
            Newline::Any => find(start, *b"\r\n").map(|at| at + usize::from(is_at(at, b'\r') && is_at(at + 1, b'\n'))),
            Newline::CrLf => std::iter::successors(find(start, *b"\n\n"), |at| find(at + 1, *b"\n\n"))
                .find(|&at| at > start && is_at(at - 1, b'\r')),
        }
        .map(|last| last + 1)
    }
}

#[inline]
pub(super) fn find_either(text: Units<'_>, range: std::ops::Range<usize>, [one, other]: [u8; 2]) -> Option<usize> {
    fn find<U: Unit + From<u8>>(units: &[U], one: u8, other: u8) -> Option<usize> {
        units.iter().position(|&unit| unit == one.into() || unit == other.into())
    }
    let start = range.start;
    match text {
        Units::One(units) if one == other => memchr::memchr(one, &units[range]),
        Units::One(units) => memchr::memchr2(one, other, &units[range]),
        Units::Two(units) => find(&units[range], one, other),
        Units::Four(units) => find(&units[range], one, other),
    }
    .map(|index| start + index)
}

/// Notes the endings in text that comes in pieces, and keeps each `\r\n` in one piece.
#[derive(Default, Traverse)]
pub(super) struct Endings {
    /// A bit each for `\r`, `\n` and `\r\n`.
    seen: Cell<u8>,
    pub(super) holds_cr: Cell<bool>,
}

impl Endings {
    pub(super) fn reset(&self) {
        self.seen.set(0);
        self.holds_cr.set(false);
    }

    pub(super) fn process(&self, mut text: Owned<Str>, translate: bool, is_last: bool) -> PyResult<Owned<Str>> {
        if (is_last || !text.is_empty()) && self.holds_cr.take() {
            text = name!("\r").concat(&text)?;
        }
        if !is_last && text.chars().next_back() == Some(CR) {
            text = text.substring(0..text.len() - 1)?;
            self.holds_cr.set(true);
        }
        let find = |from: usize, wanted| find_either(text.units(), from..text.len(), wanted);
        if find(0, *b"\r\r").is_none() {
            self.seen.update(|seen| if seen & 2 == 0 && find(0, *b"\n\n").is_some() { seen | 2 } else { seen });
            return Ok(text);
        }
        let (mut translated, mut start) = (StrBuilder::new(), 0);
        let mut pace = Pace::default();
        while let Some(at) = find(start, *b"\r\n") {
            pace.step()?;

            let (bit, length) = match (text.char_at(at), text.char_at(at + 1)) {
                (Some(CR), Some(LF)) => (4, 2),
                (Some(CR), _) => (1, 1),
                _ => (2, 1),
            };
            self.seen.update(|seen| seen | bit);
            if translate {
                with_units!(text, |units| translated.push_units(&units[start..at]))?;
                translated.push(LF)?;
            }
            start = at + length;
        }
        if !translate {
            return Ok(text);
        }
        with_units!(text, |units| translated.push_units(&units[start..]))?;
        translated.finish()
    }

    /// `None`, the one ending that has been seen, or a tuple of several.
    pub(super) fn seen(&self) -> PyResult<Owned> {
        let kinds = (0..).zip(["\r", "\n", "\r\n"]).filter(|(bit, _)| self.seen.get() >> bit & 1 != 0);
        match &kinds.map(|kind| kind.1).collect::<Vec<_>>()[..] {
            [] => ().into_py(),
            [only] => only.into_py(),
            several => Tuple::try_collect(several.iter().copied()).into_py(),
        }
    }
}

pub(super) fn decoded_text(result: Owned) -> PyResult<Owned<Str>> {
    result
        .downcast_into()
        .map_err(|other| raise!(TypeError, "decoder should return a string result, not '{}'", other.type_name()))
}

/// The two parts of what a decoder's `getstate` returns: the input that it holds, and its flags.
pub(super) fn split_state(state: &Object) -> PyResult<(&Object, u64)> {
    match state.downcast::<Tuple>().map(Tuple::as_slice) {
        Some([input, flags]) if flags.is_a::<Int>() => Ok((input, flags.extract()?)),
        _ => Err(raise!(TypeError, "illegal decoder state")),
    }
}

#[layout]
pub struct NewlineDecoder {
    base: Object,
    /// `None` if the input is text already.
    decoder: Field,
    translate: Cell<bool>,
    endings: Endings,
}

/// Wraps an incremental decoder to note line endings, and if `translate` is true, to turn them all into `\n`.
#[class(name = "_io.IncrementalNewlineDecoder", flags(BASE_TYPE))]
impl NewlineDecoder {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let (decoder, translate, endings) = Default::default();
        Self { base: Object::blank(), decoder, translate, endings }.allocate_as(class)
    }

    #[slot]
    fn init(&self, #[named] decoder: &Object, translate: bool, _errors: Option<&Object>) {
        self.decoder.set(decoder.retain());
        self.translate.set(translate);
        self.endings.reset();
    }

    fn inner(&self) -> PyResult<Option<Owned>> {
        let decoder =
            self.decoder.get().ok_or_else(|| raise!(ValueError, "IncrementalNewlineDecoder.__init__() not called"))?;
        Ok(Some(decoder).filter(|decoder| !decoder.is_none()))
    }

    /// Decodes the next piece, which is the last if `final` is true.
    #[method]
    fn decode(&self, #[named] input: &Object, #[default(false)] r#final: bool) -> PyResult<Owned<Str>> {
        let decode = |decoder: Owned| decoder.call_method(name!("decode"), &[input, Bool::of(r#final)]);
        let text = decoded_text(self.inner()?.map_or_else(|| Ok(input.retain()), decode)?)?;
        self.endings.process(text, self.translate.get(), r#final)
    }

    /// The input that is not decoded yet, and a number for the rest of the state.
    #[method]
    fn getstate(&self) -> PyResult<Owned> {
        let state = self.inner()?.map(|decoder| decoder.call_method(name!("getstate"), &[])).transpose()?;
        let (input, flags) = state.as_deref().map_or(Ok((Bytes::empty().as_object(), 0)), split_state)?;
        (input, flags << 1 | u64::from(self.endings.holds_cr.get())).into_py()
    }

    /// Goes back to what `getstate` returned.
    #[method]
    fn setstate(&self, state: &Object) -> PyResult<()> {
        let (decoder, (input, flags)) = (self.inner()?, split_state(state)?);
        self.endings.holds_cr.set(flags & 1 != 0);
        decoder.map_or(Ok(()), |decoder| {
            decoder.call_method(name!("setstate"), &[&*(input, flags >> 1).into_py()?]).map(drop)
        })
    }

    /// Goes back to the first state.
    #[method]
    fn reset(&self) -> PyResult<()> {
        let decoder = self.inner()?;
        self.endings.reset();
        decoder.map_or(Ok(()), |decoder| decoder.call_method(name!("reset"), &[]).map(drop))
    }

    /// The line endings seen so far: None, a string or a tuple.
    #[getter]
    fn newlines(&self) -> PyResult<Owned> {
        self.inner().and_then(|_| self.endings.seen())
    }
}
