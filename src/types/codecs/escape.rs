//! The codecs that read and write backslash escapes as source code does.

use super::engine::{Decoder, Encoder, Outcome};
use crate::heap::HeapVec;
use crate::object::PyResult;
use crate::types::str::Unit;
use crate::types::text::{Sink, edit, search};

/// The kind of literal whose escapes apply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Literal {
    Str,
    /// Only `\u` and `\U`.
    Raw,
    Bytes,
}

/// An escape that still works, but deserves a warning.
#[derive(Clone, Copy)]
pub enum Dubious {
    Unknown(u8),
    LargeOctal(u32),
}

pub struct Escapes {
    literal: Literal,
    pub first_dubious: Option<Dubious>,
}

impl Escapes {
    pub fn new(literal: Literal) -> Self {
        Self { literal, first_dubious: None }
    }

    /// Decodes the escape whose backslash is at `start`. It stays at `start` to wait for more input.
    fn decode_one(&mut self, input: &[u8], start: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome> {
        const SIMPLE: &[u8] = b"\\'\"abfnrtv";
        const MEANINGS: &[u8] = b"\\'\"\x07\x08\x0C\n\r\t\x0B";
        let (is_raw, is_bytes) = (self.literal == Literal::Raw, self.literal == Literal::Bytes);
        let mut end = start + 2;
        match input.get(start + 1).copied() {
            None if is_raw && is_final => return out.put_units(b"\\").map(|()| Outcome::Reached(start + 1)),
            None => return Outcome::unfinished(start..start + 1, is_final, "\\ at end of string"),
            Some(b'u') if !is_bytes => return self.hexadecimal(input, start, 4, is_final, out),
            Some(b'U') if !is_bytes => return self.hexadecimal(input, start, 8, is_final, out),
            Some(_) if is_raw => out.put_units(&input[start..end])?,
            Some(b'x') => return self.hexadecimal(input, start, 2, is_final, out),
            Some(b'N') if !is_bytes => return named(input, start, is_final, out),
            Some(b'\n') => {}
            Some(b'0'..=b'7') => {
                let (code, count) = number(&input[start + 1..], 8, 3);
                if code > 0o377 {
                    self.first_dubious.get_or_insert(Dubious::LargeOctal(code));
                }
                out.put(if is_bytes { code & 0xFF } else { code })?;
                end = start + 1 + count;
            }
            Some(letter) => match memchr::memchr(letter, SIMPLE) {
                Some(index) => out.put(MEANINGS[index].into())?,
                None => {
                    self.first_dubious.get_or_insert(Dubious::Unknown(letter));
                    out.put_units(&input[start..end])?;
                }
            },
        }
        Ok(Outcome::Reached(end))
    }

    fn hexadecimal(
        &self,
        input: &[u8],
        start: usize,
        digits: usize,
        is_final: bool,
        out: &mut impl Sink,
    ) -> PyResult<Outcome> {
        let (code, count) = number(&input[start + 2..], 16, digits);
        let end = start + 2 + count;
        if count < digits {
            let reason = match digits {
                2 => "truncated \\xXX escape",
                4 => "truncated \\uXXXX escape",
                _ => "truncated \\UXXXXXXXX escape",
            };
            return Outcome::unfinished(start..end, is_final || end < input.len(), reason);
        }
        match self.literal {
            _ if code <= rvm_unicode::MAX => out.put(code).map(|()| Outcome::Reached(end)),
            Literal::Raw => Outcome::fault(start..end, "\\Uxxxxxxxx out of range"),
            _ => Outcome::fault(start..end, "illegal Unicode character"),
        }
    }
}

/// The value of up to `limit` leading digits, and how many there were.
fn number(input: &[u8], radix: u32, limit: usize) -> (u32, usize) {
    let digits = input.iter().take(limit).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
}

fn named(input: &[u8], start: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome> {
    const MALFORMED: &str = "malformed \\N character escape";
    let (open, close) = match &input[start + 2..] {
        [b'{', b'}', ..] => return Outcome::fault(start..start + 3, MALFORMED),
        [b'{', rest @ ..] => (start + 3, memchr::memchr(b'}', rest)),
        [] => (start + 2, None),
        _ => return Outcome::fault(start..start + 2, MALFORMED),
    };
    let Some(length) = close else { return Outcome::unfinished(start..input.len(), is_final, MALFORMED) };
    let end = open + length + 1;
    match str::from_utf8(&input[open..end - 1]).ok().and_then(rvm_unicode::names::lookup) {
        Some(code) => out.put(code).map(|()| Outcome::Reached(end)),
        None => Outcome::fault(start..end, "unknown Unicode character name"),
    }
}

impl Decoder for Escapes {
    fn decoder_name(&self) -> &'static str {
        self.encoder_name()
    }

    fn decode(&mut self, input: &[u8], mut at: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome> {
        while let Some(plain) = search::find(&input[at..], b"\\") {
            out.put_units(&input[at..at + plain])?;
            match self.decode_one(input, at + plain, is_final, out)? {
                Outcome::Reached(end) if end > at + plain => at = end,
                stop => return Ok(stop),
            }
        }
        out.put_units(&input[at..]).map(|()| Outcome::Reached(input.len()))
    }
}

impl Encoder for Escapes {
    fn encoder_name(&self) -> &'static str {
        if self.literal == Literal::Raw { "rawunicodeescape" } else { "unicodeescape" }
    }

    fn encode<U: Unit>(&self, text: &[U], at: usize, out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        match self.literal {
            Literal::Str => edit::escape(&text[at..], None, edit::is_printable_ascii, out)?,
            Literal::Bytes => edit::escape(&text[at..], Some(b'\''), edit::is_printable_ascii, out)?,
            Literal::Raw => text[at..].iter().try_for_each(|unit| match unit.code() {
                code @ ..0x100 => out.put(code),
                code => out.put_escape(code),
            })?,
        }
        Ok(Outcome::Reached(text.len()))
    }
}
