//! What a built-in codec is. It converts until it meets a [`Fault`]; its caller consults the error handler and then
//! starts it again from wherever the handler says.

use crate::heap::HeapVec;
use crate::object::PyResult;
use crate::types::str::Unit;
use crate::types::text::Sink;
use std::ops::Range;

/// How many characters a codec converts on the stack before it writes them.
pub const BLOCK: usize = 64;

/// A stretch of input that cannot be converted.
pub struct Fault {
    pub span: Range<usize>,
    pub reason: &'static str,
}

/// Why a codec returned.
pub enum Outcome {
    /// It is through, having used the input up to here.
    Reached(usize),
    Fault(Fault),
}

impl Outcome {
    pub fn fault(span: Range<usize>, reason: &'static str) -> PyResult<Self> {
        Ok(Self::Fault(Fault { span, reason }))
    }

    /// For a sequence that the input ends in the middle of: a fault only if no more input will come.
    pub fn unfinished(span: Range<usize>, is_final: bool, reason: &'static str) -> PyResult<Self> {
        if is_final { Self::fault(span, reason) } else { Ok(Self::Reached(span.start)) }
    }

    /// For the run of characters from `start` on that are `refused`, if `start` is not the end of the text.
    pub fn refusal<U: Unit>(
        text: &[U],
        start: usize,
        refused: impl Fn(u32) -> bool,
        reason: &'static str,
    ) -> PyResult<Self> {
        match text[start..].iter().take_while(|unit| refused(unit.code())).count() {
            0 => Ok(Self::Reached(start)),
            count => Self::fault(start..start + count, reason),
        }
    }
}

pub trait Decoder {
    /// The name that errors give.
    fn decoder_name(&self) -> &'static str;

    fn decode(&mut self, input: &[u8], at: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome>;
}

pub trait Encoder {
    /// The name that errors give.
    fn encoder_name(&self) -> &'static str;

    fn encode<U: Unit>(&self, text: &[U], at: usize, out: &mut HeapVec<u8>) -> PyResult<Outcome>;

    /// Encodes what an error handler gave.
    fn encode_replacement<U: Unit>(&self, text: &[U], out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        self.encode(text, 0, out)
    }

    /// The size of a code unit, if this is one of the UTFs. They take only whole units or ASCII from a handler.
    fn utf_unit(&self) -> Option<usize> {
        None
    }
}

pub fn is_surrogate(code: u32) -> bool {
    (0xD800..0xE000).contains(&code)
}

pub fn is_high_surrogate(code: u32) -> bool {
    (0xD800..0xDC00).contains(&code)
}

/// The character that two UTF-16 units stand for, if they are a pair.
pub fn join_surrogates(high: u32, low: u32) -> Option<u32> {
    (is_high_surrogate(high) && (0xDC00..0xE000).contains(&low))
        .then(|| 0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF))
}

/// The one or two UTF-16 units of a character.
pub fn utf16_units(code: u32) -> impl Iterator<Item = u32> {
    let (first, second) = match code.checked_sub(0x1_0000) {
        Some(offset) => (0xD800 | offset >> 10, Some(0xDC00 | offset & 0x3FF)),
        None => (code, None),
    };
    std::iter::once(first).chain(second)
}
