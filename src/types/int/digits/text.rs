//! Magnitudes to and from text. Long numbers are split in halves, so that neither direction is quadratic.

use super::linear::scale;
use super::theory::power;
use super::{BITS, Digit, Natural, add_assign, bit_length, bits_from, divide_by_digit, length_for_bits, locate};
use super::{MASK, split, to_u64, trim};
use crate::heap::HeapVec;
use crate::object::{Pace, PyResult};
use crate::types::text::HEX_DIGITS;

/// The number of characters up to which text is converted directly.
const DIRECT_LIMIT: usize = 576;

/// Appends the digits in base 2, 8, 10 or 16.
pub fn write(digits: &[Digit], base: u32, out: &mut HeapVec<u8>) -> PyResult<()> {
    let (start, bits) = (out.len(), bit_length(digits).max(1));
    if base.is_power_of_two() {
        let step = u64::from(base.ilog2());
        out.resize(start + bits.div_ceil(step) as usize, 0)?;
        let mut pace = Pace::default();
        for (place, character) in out[start..].iter_mut().rev().enumerate() {
            pace.step()?;

            *character = HEX_DIGITS[bits_from(digits, place as u64 * step) as usize & (base as usize - 1)];
        }
        return Ok(());
    }
    if let Some(small) = to_u64(digits) {
        return out.extend_from_slice(itoa::Buffer::new().format(small).as_bytes());
    }
    let length = most_decimal_digits(digits);
    out.resize(start + length, b'0')?;
    write_decimal(digits, &mut out[start..], &Powers::new(10, length)?)?;
    let zeros = out[start..].iter().take_while(|&&character| character == b'0').count();
    out.copy_within(start + zeros.., start);
    out.truncate(start + length - zeros);
    Ok(())
}

/// A close upper bound on the length in base 10.
fn most_decimal_digits(digits: &[Digit]) -> usize {
    (bit_length(digits) as f64 * std::f64::consts::LOG10_2) as usize + 2
}

/// Whether the length in base 10 is over `limit`. Only a number about that long takes any work.
pub fn is_longer_than(digits: &[Digit], limit: usize) -> PyResult<bool> {
    Ok(match most_decimal_digits(digits).saturating_sub(limit) {
        0 => false,
        1..=3 => super::compare(digits, &power(&[10], limit as u64)?).is_ge(),
        _ => true,
    })
}

/// Writes at the right end of `out`, which is long enough and full of `0`.
fn write_decimal(digits: &[Digit], out: &mut [u8], powers: &Powers) -> PyResult<()> {
    if let Some((places, power)) = powers.splitting(out.len()) {
        let (high, low) = Natural::divide(digits, power)?;
        let (left, right) = out.split_at_mut(out.len() - places);
        write_decimal(&high, left, powers)?;
        return write_decimal(&low, right, powers);
    }
    let mut room = [0; DIRECT_LIMIT / 9];
    let mut length = digits.len();
    room[..length].copy_from_slice(digits);
    for group in out.rchunks_mut(9) {
        let mut value = divide_by_digit(&mut room[..length], 1_000_000_000);
        length = trim(&room[..length]).len();
        for character in group.iter_mut().rev() {
            (*character, value) = (b'0' + (value % 10) as u8, value / 10);
        }
    }
    Ok(())
}

/// The base raised to `DIRECT_LIMIT` times each power of two, which is where text is split.
struct Powers(Vec<Natural>);

impl Powers {
    fn new(base: u32, length: usize) -> PyResult<Self> {
        let mut powers: Vec<Natural> = Vec::new();
        while DIRECT_LIMIT << powers.len() < length {
            powers.push(match powers.last() {
                Some(last) => Natural::product(last, last)?,
                None => power(&[base], DIRECT_LIMIT as u64)?,
            });
        }
        Ok(Self(powers))
    }

    /// How many of `length` characters go in the low part, and the weight of the high part.
    fn splitting(&self, length: usize) -> Option<(usize, &Natural)> {
        let level = (length.saturating_sub(1) / DIRECT_LIMIT).checked_ilog2()? as usize;
        Some((DIRECT_LIMIT << level, &self.0[level]))
    }
}

/// Text that `int()` accepts.
pub struct Literal<'a> {
    pub negative: bool,
    pub base: u32,
    /// Valid digits, with single underscores between them.
    body: &'a [u8],
    /// How many digits there are.
    pub length: usize,
}

/// Removes the white space that `int()` and `float()` allow around a number.
pub fn strip(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t'..=b'\r', rest @ ..] | [rest @ .., b' ' | b'\t'..=b'\r'] = text {
        text = rest;
    }
    text
}

/// Takes off a leading sign, and says whether it was a minus.
pub fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

impl<'a> Literal<'a> {
    /// Checks the syntax, for a base from 2 to 36, or 0 to go by the prefix.
    pub fn scan(text: &'a [u8], base: u32) -> Option<Self> {
        let (negative, text) = split_sign(strip(text));
        let prefix = match text {
            [b'0', b'b' | b'B', ..] => Some(2),
            [b'0', b'o' | b'O', ..] => Some(8),
            [b'0', b'x' | b'X', ..] => Some(16),
            _ => None,
        };
        let (base, body) = match prefix {
            Some(named) if base == 0 || base == named => (named, text[2..].strip_prefix(b"_").unwrap_or(&text[2..])),
            _ if base != 0 => (base, text),
            _ if text.starts_with(b"0") && text.iter().any(|character| !b"0_".contains(character)) => return None,
            _ => (10, text),
        };
        let is_digit = |&character: &u8| char::from(character).is_digit(base);
        let mut length = 0;
        for run in body.split(|&character| character == b'_') {
            if run.is_empty() || !run.iter().all(is_digit) {
                return None;
            }
            length += run.len();
        }
        Some(Self { negative, base, body, length })
    }

    fn values(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.body.iter().filter_map(|&character| char::from(character).to_digit(36))
    }

    /// The magnitude, if it fits a word.
    pub fn small(&self) -> Option<u64> {
        self.values().try_fold(0u64, |high, value| high.checked_mul(self.base.into())?.checked_add(value.into()))
    }

    pub fn magnitude(&self) -> PyResult<Natural> {
        if !self.base.is_power_of_two() {
            return read(&mut self.values(), self.length, self.base, &Powers::new(self.base, self.length)?);
        }
        let step = u64::from(self.base.ilog2());
        Natural::build(length_for_bits(self.length as u64 * step) + 1, |out| {
            for (place, value) in self.values().rev().enumerate() {
                let (index, offset) = locate(place as u64 * step);
                out[index] |= value << offset & MASK;
                out[index + 1] = value >> (BITS - offset);
            }
        })
    }
}

/// The number that the next `length` values spell.
fn read(values: &mut impl Iterator<Item = u32>, length: usize, base: u32, powers: &Powers) -> PyResult<Natural> {
    if let Some((places, power)) = powers.splitting(length) {
        let high = Natural::product(&read(values, length - places, base, powers)?, power)?;
        return Natural::sum(&high, &read(values, places, base, powers)?);
    }
    let (base, step) = (u64::from(base), (1u64 << (2 * BITS)).ilog(base.into()) as usize);
    let size = 2 * length.div_ceil(step);
    let mut previous = Natural::zeros(size)?;
    Natural::build(size, |out| {
        for (round, start) in (0..length).step_by(step).enumerate() {
            let count = step.min(length - start);
            let word = values.take(count).fold(0, |high, value| high * base + u64::from(value));
            let (previous, out) = (&mut previous[..2 * round], &mut out[..2 * round + 2]);
            previous.copy_from_slice(&out[..2 * round]);
            scale(previous, base.pow(count as u32), out);
            add_assign(out, &split(word));
        }
    })
}
