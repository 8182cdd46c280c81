//! UTF-16 and UTF-32.

use super::engine::{Decoder, Encoder, Outcome, is_high_surrogate, is_surrogate, join_surrogates, utf16_units};
use crate::heap::HeapVec;
use crate::object::PyResult;
use crate::types::str::Unit;
use crate::types::text::Sink;

const BYTE_ORDER_MARK: u32 = 0xFEFF;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByteOrder {
    Little = -1,
    /// The machine's own order, unless a mark at the start says otherwise.
    Marked = 0,
    Big = 1,
}

impl ByteOrder {
    /// The order that a number stands for in `_codecs` and in the C API.
    pub fn from_sign(number: i32) -> Self {
        match number {
            ..0 => Self::Little,
            0 => Self::Marked,
            1.. => Self::Big,
        }
    }

    fn is_big(self) -> bool {
        self == Self::Big || self == Self::Marked && cfg!(target_endian = "big")
    }
}

#[derive(Clone, Copy)]
pub struct Wide {
    /// The size of a unit: 2 or 4.
    pub size: usize,
    pub order: ByteOrder,
}

impl Wide {
    /// The unit at `at`, if all of it is there.
    pub fn read(self, input: &[u8], at: usize) -> Option<u32> {
        let bytes = input.get(at..at + self.size)?.iter();
        let append = |unit: u32, &byte: &u8| unit << 8 | u32::from(byte);
        Some(if self.order.is_big() { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }

    pub fn write(self, unit: u32, out: &mut HeapVec<u8>) -> PyResult<()> {
        match self.order.is_big() {
            true => out.extend_from_slice(&unit.to_be_bytes()[4 - self.size..]),
            false => out.extend_from_slice(&unit.to_le_bytes()[..self.size]),
        }
    }

    /// Writes the mark, if this order has one.
    pub fn write_mark(self, out: &mut HeapVec<u8>) -> PyResult<()> {
        if self.order == ByteOrder::Marked { self.write(BYTE_ORDER_MARK, out) } else { Ok(()) }
    }

    /// Takes the order from the mark, if one is expected and there. Answers where the text starts.
    pub fn read_mark(&mut self, input: &[u8]) -> usize {
        let mut readings = [ByteOrder::Little, ByteOrder::Big].map(|order| Self { order, ..*self }).into_iter();
        match readings.find(|reading| reading.read(input, 0) == Some(BYTE_ORDER_MARK)) {
            Some(reading) if self.order == ByteOrder::Marked => {
                *self = reading;
                self.size
            }
            _ => 0,
        }
    }
}

impl Decoder for Wide {
    fn decoder_name(&self) -> &'static str {
        Self { order: if self.order.is_big() { ByteOrder::Big } else { ByteOrder::Little }, ..*self }.encoder_name()
    }

    fn decode(&mut self, input: &[u8], mut at: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome> {
        while let Some(mut code) = self.read(input, at) {
            let unit = at..at + self.size;
            at = unit.end;
            match self.size {
                2 if is_high_surrogate(code) => match self.read(input, at).map(|low| join_surrogates(code, low)) {
                    Some(Some(joined)) => (code, at) = (joined, at + 2),
                    Some(None) => return Outcome::fault(unit, "illegal UTF-16 surrogate"),
                    None => return Outcome::unfinished(unit.start..input.len(), is_final, "unexpected end of data"),
                },
                2 if is_surrogate(code) => return Outcome::fault(unit, "illegal encoding"),
                _ if is_surrogate(code) => {
                    return Outcome::fault(unit, "code point in surrogate code point range(0xd800, 0xe000)");
                }
                _ if code > rvm_unicode::MAX => return Outcome::fault(unit, "code point not in range(0x110000)"),
                _ => {}
            }
            out.put(code)?;
        }
        Outcome::unfinished(at..input.len(), is_final && at < input.len(), "truncated data")
    }
}

impl Encoder for Wide {
    fn encoder_name(&self) -> &'static str {
        let names =
            if self.size == 2 { ["utf-16-le", "utf-16", "utf-16-be"] } else { ["utf-32-le", "utf-32", "utf-32-be"] };
        names[(self.order as isize + 1) as usize]
    }

    fn encode<U: Unit>(&self, text: &[U], at: usize, out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        for (at, unit) in text.iter().enumerate().skip(at) {
            match unit.code() {
                code if is_surrogate(code) => return Outcome::fault(at..at + 1, "surrogates not allowed"),
                code if self.size == 2 => utf16_units(code).try_for_each(|unit| self.write(unit, out))?,
                code => self.write(code, out)?,
            }
        }
        Ok(Outcome::Reached(text.len()))
    }

    fn utf_unit(&self) -> Option<usize> {
        Some(self.size)
    }
}
