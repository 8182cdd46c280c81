//! Floats to and from hexadecimal text.

use super::binary::{compose, decompose};
use super::text::parse_exact;
use crate::object::PyResult;
use crate::types::int::digits::text::{split_sign, strip};

pub fn format(value: f64) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match decompose(value) {
        _ if value.is_nan() => "nan".into(),
        _ if value.is_infinite() => format!("{sign}inf"),
        (0, _) => format!("{sign}0x0.0p+0"),
        (mantissa, exponent) => {
            format!("{sign}0x{}.{:013x}p{:+}", mantissa >> 52, mantissa & ((1 << 52) - 1), exponent + 52)
        }
    }
}

pub fn parse(text: &[u8]) -> PyResult<f64> {
    let text = strip(text);
    let (negative, unsigned) = split_sign(text);
    let value = match unsigned {
        [b'i' | b'I' | b'n' | b'N', ..] => parse_exact(unsigned),
        [b'0', b'x' | b'X', body @ ..] | body => match magnitude(body) {
            Some((f64::INFINITY, _)) => {
                return Err(raise!(OverflowError, "hexadecimal value too large to represent as a float"));
            }
            Some((value, [])) => Some(value),
            _ => None,
        },
    };
    let value = value.ok_or_else(|| raise!(ValueError, "invalid hexadecimal floating-point string"))?;
    Ok(if negative { -value } else { value })
}

fn split_digits(text: &[u8], radix: u32) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&character| char::from(character).is_digit(radix)).count())
}

/// The number that the text starts with, and what follows it.
fn magnitude(text: &[u8]) -> Option<(f64, &[u8])> {
    let (whole, rest) = split_digits(text, 16);
    let (fraction, rest) = split_digits(rest.strip_prefix(b".").unwrap_or(rest), 16);
    let (written, rest) = if let [b'p' | b'P', rest @ ..] = rest { saturating_exponent(rest)? } else { (0, rest) };
    let mut exponent = written - 4 * fraction.len() as i64;
    let mut mantissa = 0;
    for &character in whole.iter().chain(fraction) {
        let digit = u64::from(char::from(character).to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits this far down can only break a tie.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    (whole.len() + fraction.len() > 0).then(|| (compose(mantissa, exponent), rest))
}

fn saturating_exponent(text: &[u8]) -> Option<(i64, &[u8])> {
    let (negative, unsigned) = split_sign(text);
    let (digits, rest) = split_digits(unsigned, 10);
    digits.first()?;
    let add_digit = |high: i64, &digit| Some((high * 10 + i64::from(char::from(digit).to_digit(10)?)).min(1 << 56));
    digits.iter().try_fold(0, add_digit).map(|size| (if negative { -size } else { size }, rest))
}
