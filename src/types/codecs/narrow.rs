//! The codecs whose unit is a byte and that Python needs without any import: ASCII, Latin-1 and UTF-8.

use super::engine::{BLOCK, Decoder, Encoder, Outcome, is_surrogate};
use crate::heap::HeapVec;
use crate::object::{Pace, PyResult};
use crate::types::str::{Unit, highest_of};
use crate::types::text::Sink;

/// A codec that maps each byte to the character with its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    Ascii = 0x80,
    Latin1 = 0x100,
}

impl Identity {
    fn copy<U: Unit>(self, units: &[U], at: usize, out: &mut impl Sink) -> PyResult<usize> {
        let end = at + length_below(&units[at..], self as u32);
        out.put_units(&units[at..end]).map(|()| end)
    }

    fn reason(self) -> &'static str {
        if self == Self::Ascii { "ordinal not in range(128)" } else { "ordinal not in range(256)" }
    }
}

/// How many units at the start are below `limit`, a power of two.
fn length_below<U: Unit>(units: &[U], limit: u32) -> usize {
    const STRIDE: usize = 16;
    let is_clear = |block: &&[U]| block.iter().fold(0, |bits, unit| bits | unit.code()) < limit;
    let clear = units.chunks_exact(STRIDE).take_while(is_clear).count() * STRIDE;
    clear + units[clear..].iter().take_while(|unit| unit.code() < limit).count()
}

impl Decoder for Identity {
    fn decoder_name(&self) -> &'static str {
        self.encoder_name()
    }

    fn decode(&mut self, input: &[u8], at: usize, _: bool, out: &mut impl Sink) -> PyResult<Outcome> {
        let end = self.copy(input, at, out)?;
        if end < input.len() { Outcome::fault(end..end + 1, self.reason()) } else { Ok(Outcome::Reached(end)) }
    }
}

impl Encoder for Identity {
    fn encoder_name(&self) -> &'static str {
        if *self == Self::Ascii { "ascii" } else { "latin-1" }
    }

    fn encode<U: Unit>(&self, text: &[U], at: usize, out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        Outcome::refusal(text, self.copy(text, at, out)?, |code| code >= *self as u32, self.reason())
    }
}

#[derive(Clone, Copy)]
pub struct Utf8;

impl Decoder for Utf8 {
    fn decoder_name(&self) -> &'static str {
        "utf-8"
    }

    fn decode(&mut self, input: &[u8], at: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome> {
        let Some(chunk) = input[at..].utf8_chunks().next() else { return Ok(Outcome::Reached(at)) };
        let (mut rest, mut pace) = (chunk.valid(), Pace::default());
        while !rest.is_empty() {
            let mut characters = rest[Identity::Ascii.copy(rest.as_bytes(), 0, out)?..].chars();
            for character in characters.by_ref() {
                pace.step()?;
                out.put(character.into())?;
                if character.is_ascii() {
                    break;
                }
            }
            rest = characters.as_str();
        }
        let start = at + chunk.valid().len();
        let span = start..start + chunk.invalid().len();
        match input[start..] {
            [] => Ok(Outcome::Reached(start)),
            [..0xC2 | 0xF5..=0xFF, ..] => Outcome::fault(span, "invalid start byte"),
            _ if span.end == input.len() => Outcome::unfinished(span, is_final, "unexpected end of data"),
            // The handler may let a surrogate through, once it has all three bytes.
            [0xED, 0xA0..=0xBF] if !is_final => Ok(Outcome::Reached(start)),
            _ => Outcome::fault(span, "invalid continuation byte"),
        }
    }
}

impl Encoder for Utf8 {
    fn encoder_name(&self) -> &'static str {
        "utf-8"
    }

    fn encode<U: Unit>(&self, text: &[U], mut at: usize, out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        let mut bytes = [0; 4 * BLOCK];
        let mut pace = Pace::default();
        for block in text[at..].chunks(BLOCK) {
            pace.advance(BLOCK)?;

            let (taken, size) = match highest_of(block) {
                ..0x80 => {
                    bytes.iter_mut().zip(block).for_each(|(byte, unit)| *byte = unit.code() as u8);
                    (block.len(), block.len())
                }
                _ => (block.iter().map_while(|unit| char::from_u32(unit.code())))
                    .fold((0, 0), |(taken, size), it| (taken + 1, size + it.encode_utf8(&mut bytes[size..]).len())),
            };
            out.extend_from_slice(&bytes[..size])?;
            at += taken;
            if taken < block.len() {
                break;
            }
        }
        Outcome::refusal(text, at, is_surrogate, "surrogates not allowed")
    }

    fn utf_unit(&self) -> Option<usize> {
        Some(1)
    }
}
