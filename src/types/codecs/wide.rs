//! UTF-16 and UTF-32.

use super::engine::{BLOCK, Decoder, Encoder, Outcome, is_high_surrogate, is_surrogate, join_surrogates, utf16_units};
use crate::heap::HeapVec;
use crate::object::{Pace, PyResult};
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
        let mut next_block = at;
        let mut pace = Pace::default();
        while let Some(mut code) = self.read(input, at) {
            pace.step()?;

            if at >= next_block {
                let taken = match (self.size, self.order.is_big()) {
                    (2, true) => decode_plain(&input[at..], out, |unit| u16::from_be_bytes(unit).into()),
                    (2, false) => decode_plain(&input[at..], out, |unit| u16::from_le_bytes(unit).into()),
                    (_, true) => decode_plain(&input[at..], out, u32::from_be_bytes),
                    (_, false) => decode_plain(&input[at..], out, u32::from_le_bytes),
                }?;
                (next_block, at) = (at + BLOCK * self.size, at + taken);
                continue;
            }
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
        match (self.size, self.order.is_big()) {
            (2, true) => encode_as(text, at, out, |unit| (unit as u16).to_be_bytes()),
            (2, false) => encode_as(text, at, out, |unit| (unit as u16).to_le_bytes()),
            (_, true) => encode_as(text, at, out, u32::to_be_bytes),
            (_, false) => encode_as(text, at, out, u32::to_le_bytes),
        }
    }

    fn utf_unit(&self) -> Option<usize> {
        Some(self.size)
    }
}

/// Whether a character is one unit of `size` bytes. It has no branch, so that a block of them is tested at once.
fn is_one_unit(code: u32, size: usize) -> bool {
    !is_surrogate(code) & (code <= if size == 2 { 0xFFFF } else { rvm_unicode::MAX })
}

fn encode_as<U: Unit, const SIZE: usize>(
    text: &[U],
    at: usize,
    out: &mut HeapVec<u8>,
    to_bytes: impl Fn(u32) -> [u8; SIZE],
) -> PyResult<Outcome> {
    let mut units = [[0; SIZE]; 2 * BLOCK];
    let mut pace = Pace::default();
    for (start, block) in (at..).step_by(BLOCK).zip(text[at..].chunks(BLOCK)) {
        pace.advance(BLOCK)?;

        if block.iter().fold(true, |all, unit| all & is_one_unit(unit.code(), SIZE)) {
            units.iter_mut().zip(block).for_each(|(bytes, unit)| *bytes = to_bytes(unit.code()));
            out.extend_from_slice(units[..block.len()].as_flattened())?;
            continue;
        }
        let (valid, mut count) = (block.iter().take_while(|unit| !is_surrogate(unit.code())).count(), 0);
        for code in block[..valid].iter().map(|unit| unit.code()) {
            let mut put = |unit| (units[count], count) = (to_bytes(unit), count + 1);
            if SIZE == 2 { utf16_units(code).for_each(put) } else { put(code) }
        }
        out.extend_from_slice(units[..count].as_flattened())?;
        if valid < block.len() {
            return Outcome::fault(start + valid..start + valid + 1, "surrogates not allowed");
        }
    }
    Ok(Outcome::Reached(text.len()))
}

/// Decodes a block of units, if each is a character by itself. Tells how many bytes it took.
fn decode_plain<const SIZE: usize>(
    input: &[u8],
    out: &mut impl Sink,
    read: impl Fn([u8; SIZE]) -> u32,
) -> PyResult<usize> {
    let (units, mut codes) = (input.as_chunks().0, [0; BLOCK]);
    let codes = &mut codes[..units.len().min(BLOCK)];
    codes.iter_mut().zip(units).for_each(|(code, &unit)| *code = read(unit));
    match codes.iter().fold(true, |all, &code| all & is_one_unit(code, SIZE)) {
        true => out.put_units(codes).map(|()| codes.len() * SIZE),
        false => Ok(0),
    }
}
