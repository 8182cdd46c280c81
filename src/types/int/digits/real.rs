//! Magnitudes to and from floats, always correctly rounded.

use std::cmp::Ordering;

use super::{BITS, Digit, Natural, bit_length, bits_from, locate, store, to_u64, trailing_zeros, trim};
use crate::object::PyResult;
use crate::types::float::binary::{compose, decompose};

/// Enough digits for any finite float.
pub const FLOAT_DIGITS: usize = (f64::MAX_EXP as usize).div_ceil(BITS as usize) + 2;

/// The leading 64 bits, the lowest also standing for all those dropped, and how many were dropped.
fn leading_bits(digits: &[Digit]) -> (u64, u64) {
    let cut = bit_length(digits).saturating_sub(64);
    (bits_from(digits, cut) as u64 | u64::from(trailing_zeros(digits) < cut), cut)
}

/// The nearest float, which is infinite if the magnitude is too large.
#[inline]
pub fn to_float(digits: &[Digit]) -> f64 {
    if let Some(small) = to_u64(digits) {
        return small as f64;
    }
    let (leading, cut) = leading_bits(digits);
    compose(leading, cut as i64)
}

/// A fraction in `[0.5, 1]` and the power of two that scales it to the magnitude, however large that is.
pub fn to_scaled_float(digits: &[Digit]) -> (f64, u64) {
    let ((leading, cut), bits) = (leading_bits(digits), bit_length(digits));
    (compose(leading, cut as i64 - bits as i64), bits)
}

/// The magnitude of the whole part of a finite float.
pub fn from_float(value: f64, room: &mut [Digit; FLOAT_DIGITS]) -> &[Digit] {
    let (mantissa, exponent) = decompose(value);
    let (whole, offset) = locate(exponent.max(0).unsigned_abs().into());
    let mantissa = mantissa.unbounded_shr(exponent.min(0).unsigned_abs());
    room[..whole].fill(0);
    store(u128::from(mantissa) << offset, &mut room[whole..whole + 3]);
    trim(&room[..whole + 3])
}

/// Compares exactly with the magnitude of a finite float.
pub fn compare_with_float(digits: &[Digit], value: f64) -> Ordering {
    let fraction = if value.fract() == 0.0 { Ordering::Equal } else { Ordering::Less };
    super::compare(digits, from_float(value, &mut [0; FLOAT_DIGITS])).then(fraction)
}

/// The float nearest to the exact quotient; infinite if that is too large. The divisor is not zero.
pub fn true_divide(dividend: &[Digit], divisor: &[Digit]) -> PyResult<f64> {
    // Scaled down by this many bits, the quotient has 62 or 63.
    let scale = bit_length(dividend) as i64 - bit_length(divisor) as i64 - 62;
    let scaled = match scale {
        0.. => Natural::shifted_right(dividend, scale.unsigned_abs())?,
        _ => Natural::shifted_left(dividend, scale.unsigned_abs())?,
    };
    let (quotient, remainder) = Natural::divide(&scaled, divisor)?;
    let inexact = !remainder.is_empty() || (trailing_zeros(dividend) as i64) < scale;
    Ok(compose(bits_from(&quotient, 0) as u64 | u64::from(inexact), scale))
}
