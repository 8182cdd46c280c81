//! Arithmetic on ints: machine words where the operands allow, and signs around the digit algorithms otherwise.

use std::cmp::Ordering;

use super::digits::{self, Digit, Natural, bitwise, real, theory};
use crate::prelude::*;
use crate::types::float::arithmetic::division_by_zero;

#[inline(always)]
fn both_compact(left: &Int, right: &Int) -> Option<(i64, i64)> {
    left.compact().zip(right.compact())
}

impl Int {
    pub fn from_digits(negative: bool, magnitude: &[Digit]) -> PyResult<Owned<Self>> {
        Self::build(magnitude.len(), |out| {
            out.copy_from_slice(magnitude);
            Ok(negative)
        })
    }

    #[inline]
    pub fn compare_with(&self, other: &Self) -> Ordering {
        if let Some((left, right)) = both_compact(self, other) {
            return left.cmp(&right);
        }
        match (self.is_negative(), other.is_negative()) {
            (false, false) => digits::compare(self.digits(), other.digits()),
            (true, true) => digits::compare(other.digits(), self.digits()),
            (left, right) => right.cmp(&left),
        }
    }

    /// The number of bits in the magnitude.
    pub fn bits(&self) -> u64 {
        digits::bit_length(self.digits())
    }
}

#[inline]
pub fn add(left: &Int, right: &Int) -> PyResult<Owned<Int>> {
    match both_compact(left, right) {
        Some((left, right)) => Int::new(left + right),
        None => signed_sum(left, right.is_negative(), right.digits()),
    }
}

#[inline]
pub fn subtract(left: &Int, right: &Int) -> PyResult<Owned<Int>> {
    match both_compact(left, right) {
        Some((left, right)) => Int::new(left - right),
        None => signed_sum(left, !right.is_negative(), right.digits()),
    }
}

fn signed_sum(left: &Int, right_negative: bool, right: &[Digit]) -> PyResult<Owned<Int>> {
    let (negative, left) = (left.is_negative(), left.digits());
    if negative == right_negative {
        return Int::build(left.len().max(right.len()) + 1, |out| {
            digits::add(left, right, out);
            Ok(negative)
        });
    }
    let (large, small, negative) =
        if digits::compare(left, right).is_lt() { (right, left, right_negative) } else { (left, right, negative) };
    Int::build(large.len(), |out| {
        digits::subtract(large, small, out);
        Ok(negative)
    })
}

#[inline]
pub fn multiply(left: &Int, right: &Int) -> PyResult<Owned<Int>> {
    if let Some(product) = both_compact(left, right).and_then(|(left, right)| left.checked_mul(right)) {
        return Int::new(product);
    }
    Int::build(left.digits().len() + right.digits().len(), |out| {
        digits::multiply(left.digits(), right.digits(), out).map(|()| left.is_negative() != right.is_negative())
    })
}

pub fn negate(value: &Int) -> PyResult<Owned<Int>> {
    value.compact().map_or_else(|| Int::from_digits(!value.is_negative(), value.digits()), |value| Int::new(-value))
}

pub fn absolute(value: &Int) -> PyResult<Owned<Int>> {
    if value.is_negative() { negate(value) } else { value.to_exact() }
}

pub fn invert(value: &Int) -> PyResult<Owned<Int>> {
    subtract(&*Int::new(-1)?, value)
}

/// The quotient rounded down, and the remainder. The divisor is not zero, and the quotient fits.
#[inline(always)]
pub fn word_divmod(dividend: i64, divisor: i64) -> (i64, i64) {
    let (quotient, remainder) = (dividend / divisor, dividend % divisor);
    if remainder != 0 && (remainder ^ divisor) < 0 {
        (quotient - 1, remainder + divisor)
    } else {
        (quotient, remainder)
    }
}

#[inline(always)]
fn compact_divmod(dividend: &Int, divisor: &Int) -> PyResult<Option<(i64, i64)>> {
    if divisor.is_zero() {
        return Err(division_by_zero());
    }
    Ok(both_compact(dividend, divisor).map(|(dividend, divisor)| word_divmod(dividend, divisor)))
}

pub fn divmod(dividend: &Int, divisor: &Int) -> PyResult<(Owned<Int>, Owned<Int>)> {
    if let Some((quotient, remainder)) = compact_divmod(dividend, divisor)? {
        return Ok((Int::new(quotient)?, Int::new(remainder)?));
    }
    let (mut quotient, mut remainder) = Natural::divide(dividend.digits(), divisor.digits())?;
    let negative = dividend.is_negative() != divisor.is_negative();
    if negative && !remainder.is_empty() {
        (quotient, remainder) = (Natural::sum(&quotient, &[1])?, Natural::difference(divisor.digits(), &remainder)?);
    }
    Ok((Int::from_digits(negative, &quotient)?, Int::from_digits(divisor.is_negative(), &remainder)?))
}

#[inline]
pub fn floor_divide(dividend: &Int, divisor: &Int) -> PyResult<Owned<Int>> {
    if let Some((quotient, _)) = compact_divmod(dividend, divisor)? {
        return Int::new(quotient);
    }
    match digits::short_quotient(dividend.digits(), divisor.digits()).map(|quotient| quotient as i64) {
        Some(quotient) => Int::new(if dividend.is_negative() == divisor.is_negative() { quotient } else { !quotient }),
        None => Ok(divmod(dividend, divisor)?.0),
    }
}

#[inline]
pub fn remainder(dividend: &Int, divisor: &Int) -> PyResult<Owned<Int>> {
    if let Some((_, remainder)) = compact_divmod(dividend, divisor)? {
        return Int::new(remainder);
    }
    match (dividend.to_i128(), divisor.compact()) {
        (Some(dividend), Some(divisor @ 1..)) => Int::new(dividend.rem_euclid(divisor.into()) as i64),
        _ => Ok(divmod(dividend, divisor)?.1),
    }
}

/// The multiple of a positive `unit` that is nearest to `value`, ties to an even multiple.
pub fn round_to_multiple(value: &Int, unit: &Int) -> PyResult<Owned<Int>> {
    let (quotient, remainder) = divmod(value, unit)?;
    let is_odd = quotient.digits().first().is_some_and(|lowest| lowest & 1 == 1);
    let below = subtract(value, &remainder)?;
    match add(&remainder, &remainder)?.compare_with(unit) {
        Ordering::Greater => add(&below, unit),
        Ordering::Equal if is_odd => add(&below, unit),
        _ => Ok(below),
    }
}

pub fn true_divide(dividend: &Int, divisor: &Int) -> PyResult<f64> {
    if divisor.is_zero() {
        return Err(division_by_zero());
    }
    if let Some((dividend, divisor)) = both_compact(dividend, divisor)
        && (dividend.abs() | divisor.abs()) >> f64::MANTISSA_DIGITS == 0
    {
        return Ok(dividend as f64 / divisor as f64);
    }
    match real::true_divide(dividend.digits(), divisor.digits())? {
        f64::INFINITY => Err(raise!(OverflowError, "integer division result too large for a float")),
        size => Ok(if dividend.is_negative() == divisor.is_negative() { size } else { -size }),
    }
}

fn is_negative_power(base: &Int, exponent: &Int) -> bool {
    base.is_negative() && exponent.digits().first().is_some_and(|lowest| lowest & 1 == 1)
}

/// A power whose exponent is not negative.
pub fn power(base: &Int, exponent: &Int) -> PyResult<Owned<Int>> {
    let in_word = both_compact(base, exponent).and_then(|(base, exponent)| base.checked_pow(exponent.try_into().ok()?));
    if let Some(result) = in_word {
        return Int::new(result);
    }
    let negative = is_negative_power(base, exponent);
    match (base.digits(), digits::to_u64(exponent.digits())) {
        (unit @ ([] | [1]), _) => Int::from_digits(negative, unit),
        (base, Some(exponent)) => Int::from_digits(negative, &theory::power(base, exponent)?),
        (_, None) => Err(crate::object::no_memory()),
    }
}

pub fn modular_power(base: &Int, exponent: &Int, modulus: &Int) -> PyResult<Owned<Int>> {
    match modulus.digits() {
        [] => return Err(raise!(ValueError, "pow() 3rd argument cannot be 0")),
        [1] => return Int::new(0),
        _ => {}
    }
    let mut residue = Natural::copy(remainder(base, &*absolute(modulus)?)?.digits())?;
    if exponent.is_negative() {
        let inverse = theory::modular_inverse(&residue, modulus.digits())?;
        residue = inverse.ok_or_else(|| raise!(ValueError, "base is not invertible for the given modulus"))?;
    }
    let result = Int::from_digits(false, &theory::modular_power(&residue, exponent.digits(), modulus.digits())?)?;
    if modulus.is_negative() && !result.is_zero() { add(&result, modulus) } else { Ok(result) }
}

/// A shift count, where all that are too large to matter are the same.
#[inline]
fn shift_count(count: &Int) -> PyResult<u64> {
    if count.is_negative() {
        return Err(raise!(ValueError, "negative shift count"));
    }
    Ok(digits::to_u64(count.digits()).unwrap_or(u64::MAX))
}

#[inline]
pub fn shift_left(value: &Int, count: &Int) -> PyResult<Owned<Int>> {
    shift_left_by(value, shift_count(count)?)
}

pub fn shift_left_by(value: &Int, count: u64) -> PyResult<Owned<Int>> {
    match value.compact() {
        Some(0) => Int::new(0),
        Some(value) if count < value.unsigned_abs().leading_zeros().into() => Int::new(value << count),
        _ if value.bits().saturating_add(count) >= i64::MAX as u64 => {
            Err(raise!(OverflowError, "too many digits in integer"))
        }
        _ => Int::build(value.digits().len() + digits::locate(count).0 + 1, |out| {
            digits::shift_left(value.digits(), count, out);
            Ok(value.is_negative())
        }),
    }
}

#[inline]
pub fn shift_right(value: &Int, count: &Int) -> PyResult<Owned<Int>> {
    let count = shift_count(count)?;
    if let Some(value) = value.compact() {
        return Int::new(value >> count.min(63));
    }
    if count >= value.bits() {
        return Int::new(-i64::from(value.is_negative()));
    }
    let length = value.digits().len() - digits::locate(count).0;
    Int::build(length + usize::from(value.is_negative()), |out| {
        digits::shift_right(value.digits(), count, &mut out[..length]);
        // Rounding down takes a negative number away from zero.
        if value.is_negative() && digits::trailing_zeros(value.digits()) < count {
            digits::add_assign(out, &[1]);
        }
        Ok(value.is_negative())
    })
}

macro_rules! bitwise_operators {
    ($($name:ident $operator:tt),*) => {$(
        #[inline]
        pub fn $name(left: &Int, right: &Int) -> PyResult<Owned<Int>> {
            if let Some((left, right)) = both_compact(left, right) {
                return Int::new(left $operator right);
            }
            let [left, right] = [left, right].map(|it| (it.is_negative(), it.digits()));
            Int::build(left.1.len().max(right.1.len()) + 1, |out| Ok(bitwise::apply(|a, b| a $operator b, left, right, out)))
        }
    )*};
}
bitwise_operators!(and &, or |, xor ^);

pub fn gcd(left: &Int, right: &Int) -> PyResult<Owned<Int>> {
    match both_compact(left, right) {
        Some((left, right)) => Int::new(theory::word_gcd(left.unsigned_abs(), right.unsigned_abs()) as i64),
        None => Int::from_digits(false, &theory::gcd(left.digits(), right.digits())?),
    }
}
