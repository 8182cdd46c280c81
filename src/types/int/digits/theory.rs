//! Powers, roots, common divisors and modular arithmetic.

use std::mem::{replace, swap};

use super::{Digit, Natural, bit_length, bits_from, compare, length_for_bits, locate, to_u64, trailing_zeros};
use crate::heap::HeapVec;
use crate::object::{PyResult, poll};

pub fn power(base: &[Digit], exponent: u64) -> PyResult<Natural> {
    // A result that memory cannot hold is refused now, not after hours of squaring.
    let least_bits = bit_length(base).saturating_sub(1).saturating_mul(exponent);
    drop(HeapVec::<Digit>::with_capacity(length_for_bits(least_bits))?);

    let twos = trailing_zeros(base);
    let odd = Natural::shifted_right(base, twos)?;
    let mut result = Natural::new(1)?;
    for bit in (0..u64::BITS - exponent.leading_zeros()).rev() {
        result = Natural::product(&result, &result)?;
        if exponent >> bit & 1 == 1 {
            result = Natural::product(&result, &odd)?;
        }
    }
    if twos == 0 { Ok(result) } else { Natural::shifted_left(&result, twos * exponent) }
}

/// `base ** exponent % modulus`, for a modulus above one and a base below it.
pub fn modular_power(base: &[Digit], exponent: &[Digit], modulus: &[Digit]) -> PyResult<Natural> {
    if let (Some(base), Some(modulus)) = (to_u64(base), to_u64(modulus)) {
        let multiply =
            |left: &u64, right: &u64| Ok((u128::from(*left) * u128::from(*right) % u128::from(modulus)) as u64);
        return Natural::new(sliding_window(1, base, exponent, multiply)?.into());
    }
    sliding_window(Natural::new(1)?, Natural::copy(base)?, exponent, |left, right| {
        Natural::remainder(&Natural::product(left, right)?, modulus)
    })
}

/// Raises `base` to a power, multiplying once for each short run of bits that starts and ends with a one.
fn sliding_window<T>(one: T, base: T, exponent: &[Digit], multiply: impl Fn(&T, &T) -> PyResult<T>) -> PyResult<T> {
    const WIDEST: u64 = 5;
    let mut remaining = bit_length(exponent);
    let window = if remaining > 64 { WIDEST } else { 1 };
    let mut odd_powers = arrayvec::ArrayVec::<T, { 1 << (WIDEST - 1) }>::new();
    odd_powers.push(base);
    if window == WIDEST {
        let square = multiply(&odd_powers[0], &odd_powers[0])?;
        while !odd_powers.is_full() {
            odd_powers.push(multiply(&odd_powers[odd_powers.len() - 1], &square)?);
        }
    }
    let mut result = one;
    while remaining > 0 {
        poll()?;
        let (index, offset) = locate(remaining - 1);
        let width = if exponent[index] >> offset & 1 == 1 { window.min(remaining) } else { 1 };
        let run = bits_from(exponent, remaining - width) as usize & ((1 << width) - 1);
        let zeros = if run == 0 { 0 } else { run.trailing_zeros() };
        for _ in u64::from(zeros)..width {
            result = multiply(&result, &result)?;
            remaining -= 1;
        }
        if run != 0 {
            result = multiply(&result, &odd_powers[run >> zeros >> 1])?;
        }
    }
    Ok(result)
}

/// The inverse of `value` below a modulus above one, if they have no common factor.
pub fn modular_inverse(value: &[Digit], modulus: &[Digit]) -> PyResult<Option<Natural>> {
    let (mut large, mut small) = (Natural::copy(modulus)?, Natural::copy(value)?);
    // The multiples of `value` that give `large` and `small`. Their signs alternate.
    let (mut large_factor, mut small_factor, mut negative) = (Natural::new(0)?, Natural::new(1)?, true);
    while !small.is_empty() {
        poll()?;
        let (quotient, remainder) = Natural::divide(&large, &small)?;
        let next_factor = Natural::sum(&large_factor, &Natural::product(&quotient, &small_factor)?)?;
        large = replace(&mut small, remainder);
        large_factor = replace(&mut small_factor, next_factor);
        negative = !negative;
    }
    if *large != [1] {
        return Ok(None);
    }
    Ok(Some(if negative { Natural::difference(modulus, &large_factor)? } else { large_factor }))
}

/// Stein's algorithm.
pub fn word_gcd(mut left: u64, mut right: u64) -> u64 {
    if left == 0 || right == 0 {
        return left | right;
    }
    let twos = (left | right).trailing_zeros();
    left >>= left.trailing_zeros();
    while right != 0 {
        right >>= right.trailing_zeros();
        (left, right) = (left.min(right), left.abs_diff(right));
    }
    left << twos
}

/// Lehmer's algorithm: runs Euclid's on the leading bits for as long as they decide it, then catches up in one pass.
pub fn gcd(left: &[Digit], right: &[Digit]) -> PyResult<Natural> {
    let (mut large, mut small) = (Natural::copy(left)?, Natural::copy(right)?);
    if compare(&large, &small).is_lt() {
        swap(&mut large, &mut small);
    }
    while !small.is_empty() {
        if let (Some(large), Some(small)) = (to_u64(&large), to_u64(&small)) {
            return Natural::new(word_gcd(large, small).into());
        }
        poll()?;
        let cut = bit_length(&large) - 60;
        let rows = euclid_steps(bits_from(&large, cut) as i64, bits_from(&small, cut) as i64);
        let apply = |[of_large, of_small]: [i64; 2]| match of_small {
            ..=0 => Natural::cross(&large, of_large.unsigned_abs(), &small, of_small.unsigned_abs()),
            _ => Natural::cross(&small, of_small.unsigned_abs(), &large, of_large.unsigned_abs()),
        };
        (large, small) = match rows {
            [[_, 0], _] => (Natural::copy(&small)?, Natural::remainder(&large, &small)?),
            [upper, lower] => (apply(upper)?, apply(lower)?),
        };
    }
    Ok(large)
}

/// The matrix of all the steps that are the same for any two numbers with these leading bits.
fn euclid_steps(mut large: i64, mut small: i64) -> [[i64; 2]; 2] {
    let (mut upper, mut lower) = ([1, 0], [0, 1]);
    while small + lower[0] > 0 && small + lower[1] > 0 {
        let quotient = (large + upper[0]) / (small + lower[0]);
        if quotient != (large + upper[1]) / (small + lower[1]) {
            break;
        }
        (upper, lower) = (lower, [upper[0] - quotient * lower[0], upper[1] - quotient * lower[1]]);
        (large, small) = (small, large - quotient * small);
    }
    [upper, lower]
}

/// The square root, rounded down: one step of Newton's method from the root of the leading half.
pub fn square_root(value: &[Digit]) -> PyResult<Natural> {
    let bits = bit_length(value);
    if bits <= u128::BITS.into() {
        return Natural::new(bits_from(value, 0).isqrt());
    }
    let quarter = bits / 4 - 1;
    let guess = Natural::shifted_left(&square_root(&Natural::shifted_right(value, 2 * quarter)?)?, quarter)?;
    let root = Natural::shifted_right(&Natural::sum(&guess, &Natural::divide(value, &guess)?.0)?, 1)?;
    // The step never lands below the root, nor more than one above.
    if compare(&Natural::product(&root, &root)?, value).is_gt() { Natural::difference(&root, &[1]) } else { Ok(root) }
}
