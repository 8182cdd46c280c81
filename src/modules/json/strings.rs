//! JSON's string literals, both ways.

use super::invalid;
use crate::prelude::*;
use crate::types::str::Unit;

/// The characters that have an escape of one letter, and those letters.
const SHORT_ESCAPES: [(u8, u8); 7] =
    [(b'"', b'"'), (b'\\', b'\\'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't'), (8, b'b'), (12, b'f')];

#[inline(always)]
fn is_special(code: u32) -> bool {
    code < 0x20 || code == u32::from(b'"') || code == u32::from(b'\\')
}

pub fn quote(text: &Str, only_ascii: bool, output: &mut StrBuilder) -> PyResult<()> {
    let highest_plain = if only_ascii { 0x7E } else { u32::MAX };
    output.push(b'"'.into())?;
    with_units!(text, |units| {
        let mut rest = units;
        while let Some(at) = rest.iter().position(|unit| is_special(unit.code()) || unit.code() > highest_plain) {
            output.push_units(&rest[..at])?;
            escape(rest[at].code(), output)?;
            rest = &rest[at + 1..];
        }
        output.push_units(rest)?;
    });
    output.push(b'"'.into())
}

fn escape(code: u32, output: &mut StrBuilder) -> PyResult<()> {
    poll()?;
    if let Some(&(_, letter)) = SHORT_ESCAPES.iter().find(|(plain, _)| u32::from(*plain) == code) {
        return output.push_units(&[b'\\', letter]);
    }
    let mut pair = [code as u16, 0];
    let halves = char::from_u32(code).map_or(1, |character| character.encode_utf16(&mut pair).len());
    pair[..halves].iter().try_for_each(|half| {
        let digit = |shift: u16| b"0123456789abcdef"[usize::from(half >> shift & 15)];
        output.push_units(&[b'\\', b'u', digit(12), digit(8), digit(4), digit(0)])
    })
}

/// The string whose first character is at `start`, and the position after its closing quote.
#[inline]
pub fn unquote<U: Unit>(document: &Str, units: &[U], start: usize, strict: bool) -> PyResult<(Owned<Str>, usize)> {
    let unterminated = || invalid("Unterminated string starting at", document, start.saturating_sub(1));
    let (mut text, mut from) = (StrBuilder::new(), start);
    loop {
        let at = from + units[from..].iter().position(|unit| is_special(unit.code())).ok_or_else(unterminated)?;
        let special = units[at].code() as u8;
        if special == b'"' && from == start {
            return Ok((Str::from_units(&units[start..at])?, at + 1));
        }
        text.push_units(&units[from..at])?;
        let code;
        (code, from) = match special {
            b'"' => return Ok((text.finish()?, at + 1)),
            b'\\' if at + 1 == units.len() => return Err(unterminated()),
            b'\\' => unescape(document, units, at)?,
            _ if strict => return Err(invalid("Invalid control character at", document, at)),
            control => (control.into(), at + 1),
        };
        text.push(code)?;
        poll()?;
    }
}

/// The character for the escape at a position, and the position after it.
fn unescape<U: Unit>(document: &Str, units: &[U], at: usize) -> PyResult<(u32, usize)> {
    let number = |at: usize| {
        let add = |high: u32, unit: &U| Some(high << 4 | char::from_u32(unit.code())?.to_digit(16)?);
        let number = units.get(at + 2..at + 6).and_then(|digits| digits.iter().try_fold(0, add));
        number.ok_or_else(|| invalid("Invalid \\uXXXX escape", document, at + 1))
    };
    let letter = units[at + 1].code();
    if letter != u32::from(b'u') {
        let known = SHORT_ESCAPES.iter().chain(&[(b'/', b'/')]).find(|(_, known)| u32::from(*known) == letter);
        return known
            .map(|&(plain, _)| (plain.into(), at + 2))
            .ok_or_else(|| invalid("Invalid \\escape", document, at));
    }
    let first = number(at)?;
    if (0xD800..0xDC00).contains(&first)
        && at + 12 < units.len()
        && units[at + 6..at + 8] == [b'\\', b'u'].map(|byte| U::of(byte.into()))
        && let second @ 0xDC00..0xE000 = number(at + 6)?
    {
        return Ok((0x10000 + ((first & 0x3FF) << 10 | second & 0x3FF), at + 12));
    }
    Ok((first, at + 6))
}
