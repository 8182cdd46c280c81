//! UTF-7 (RFC 2152): ASCII, with other characters as base-64 UTF-16 between `+` and `-`.

use super::base64::{BitQueue, DIGITS, digit_value};
use super::engine::{Decoder, Encoder, Outcome, is_high_surrogate, join_surrogates, utf16_units};
use crate::heap::HeapVec;
use crate::object::{Pace, PyResult};
use crate::types::str::Unit;
use crate::types::text::Sink;

pub struct Utf7;

impl Decoder for Utf7 {
    fn decoder_name(&self) -> &'static str {
        "utf7"
    }

    fn decode(&mut self, input: &[u8], mut at: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome> {
        let mut pace = Pace::default();
        loop {
            pace.step()?;

            let (code, length) = match input[at..] {
                [] => return Ok(Outcome::Reached(at)),
                [0x80..=0xFF, ..] => return Outcome::fault(at..at + 1, "unexpected special character"),
                [b'+', b'-', ..] => (b'+', 2),
                [b'+', next, ..] if digit_value(next).is_none() => {
                    return Outcome::fault(at..at + 2, "ill-formed sequence");
                }
                [b'+', ..] => match decode_shifted(input, at, is_final, out)? {
                    Outcome::Reached(end) if end > at => {
                        at = end;
                        continue;
                    }
                    stop => return Ok(stop),
                },
                [byte, ..] => (byte, 1),
            };
            out.put(code.into())?;
            at += length;
        }
    }
}

/// Decodes the sequence that the `+` at `start` opens. It stays at `start` to wait for more input.
fn decode_shifted(input: &[u8], start: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome> {
    let digits = input[start + 1..].iter().map_while(|&byte| digit_value(byte));
    let end = start + 1 + digits.clone().count();
    if end == input.len() && !is_final {
        return Ok(Outcome::Reached(start));
    }
    let (mut queue, mut high) = (BitQueue::default(), None);
    let mut pace = Pace::default();
    for digit in digits {
        pace.step()?;

        queue.push(digit, 6);
        let Some(mut code) = queue.pop(16) else { continue };
        if let Some(high) = high.take() {
            match join_surrogates(high, code) {
                Some(joined) => code = joined,
                None => out.put(high)?,
            }
        }
        if is_high_surrogate(code) { high = Some(code) } else { out.put(code)? }
    }
    match (input.get(end), high) {
        (None, None) if queue.count < 6 && queue.is_all_zeros() => {}
        (None, _) => return Outcome::fault(start..end, "unterminated shift sequence"),
        _ if queue.count >= 6 => return Outcome::fault(start..end + 1, "partial character in shift sequence"),
        _ if !queue.is_all_zeros() => return Outcome::fault(start..end + 1, "non-zero padding bits in shift sequence"),
        (Some(..0x80), Some(high)) => out.put(high)?,
        _ => {}
    }
    Ok(Outcome::Reached(end + usize::from(input.get(end) == Some(&b'-'))))
}

impl Encoder for Utf7 {
    fn encoder_name(&self) -> &'static str {
        "utf7"
    }

    fn encode<U: Unit>(&self, text: &[U], at: usize, out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        let is_direct = |unit: &U| matches!(unit.code(), 0x09 | 0x0A | 0x0D | 0x20..=0x2A | 0x2C..=0x5B | 0x5D..=0x7D);
        let mut units = text[at..].iter().peekable();
        let mut pace = Pace::default();
        while let Some(first) = units.next() {
            pace.step()?;

            if is_direct(first) {
                out.put(first.code())?;
                continue;
            }
            out.push(b'+')?;
            if first.code() == u32::from(b'+') {
                out.push(b'-')?;
                continue;
            }
            let mut queue = BitQueue::default();
            let shifted = std::iter::successors(Some(first), |_| units.next_if(|unit| !is_direct(unit)));
            for unit in shifted.flat_map(|unit| utf16_units(unit.code())) {
                pace.step()?;
                queue.push(unit, 16);
                while let Some(digit) = queue.pop(6) {
                    out.push(DIGITS[digit as usize])?;
                }
            }
            if let Some(digit) = queue.finish(6) {
                out.push(DIGITS[digit as usize])?;
            }
            if units.peek().map(|unit| unit.code() as u8).is_none_or(|next| next == b'-' || digit_value(next).is_some())
            {
                out.push(b'-')?;
            }
        }
        Ok(Outcome::Reached(text.len()))
    }
}
