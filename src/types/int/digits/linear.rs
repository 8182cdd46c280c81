//! The operations that make one pass over their operands, none of which need be trimmed.

use super::{BITS, Digit, MASK, join, load, locate, split, store};

/// Two digits as they lie in memory, each followed by two spare bits.
#[inline(always)]
fn spaced([low, high]: [Digit; 2]) -> u64 {
    u64::from(high) << Digit::BITS | u64::from(low)
}

/// Adds or subtracts two digits at once. Ones in the spare bits pass a carry from the low digit to the high.
#[inline(always)]
fn pair_step<const SUBTRACT: bool>(left: [Digit; 2], right: [Digit; 2], carry: &mut u64) -> [Digit; 2] {
    let word = if SUBTRACT {
        spaced(left).wrapping_sub(spaced(right)).wrapping_sub(*carry)
    } else {
        (spaced(left) | u64::from(!MASK)) + spaced(right) + *carry
    };
    *carry = word >> (62 + u32::from(SUBTRACT));
    let word = word & spaced([MASK; 2]);
    [word as Digit, (word >> Digit::BITS) as Digit]
}

/// Adds or subtracts `value`, at most `2 ** BITS`, as far up as it carries. Returns whether it carried out.
#[inline]
fn ripple<const SUBTRACT: bool>(digits: &mut [Digit], mut value: Digit) -> bool {
    for digit in digits {
        if value == 0 {
            break;
        }
        let sum = if SUBTRACT { digit.wrapping_sub(value) } else { *digit + value };
        (*digit, value) = (sum & MASK, Digit::from(sum > MASK));
    }
    value != 0
}

#[inline]
fn combine<const SUBTRACT: bool>(long: &[Digit], short: &[Digit], out: &mut [Digit]) -> bool {
    let (pairs, odd) = short.as_chunks();
    let mut carry = 0;
    for ((out, &left), &right) in out.as_chunks_mut().0.iter_mut().zip(long.as_chunks().0).zip(pairs) {
        *out = pair_step::<SUBTRACT>(left, right, &mut carry);
    }
    let rest = &mut out[2 * pairs.len()..];
    rest.copy_from_slice(&long[2 * pairs.len()..]);
    ripple::<SUBTRACT>(rest, odd.first().unwrap_or(&0) + carry as Digit)
}

#[inline]
fn combine_in_place<const SUBTRACT: bool>(long: &mut [Digit], short: &[Digit]) -> bool {
    let (pairs, odd) = short.as_chunks();
    let mut carry = 0;
    for (left, &right) in long.as_chunks_mut().0.iter_mut().zip(pairs) {
        *left = pair_step::<SUBTRACT>(*left, right, &mut carry);
    }
    ripple::<SUBTRACT>(&mut long[2 * pairs.len()..], odd.first().unwrap_or(&0) + carry as Digit)
}

/// `out` is one digit longer than the longer operand.
pub fn add(left: &[Digit], right: &[Digit], out: &mut [Digit]) {
    let (long, short) = if left.len() < right.len() { (right, left) } else { (left, right) };
    out[long.len()] = combine::<false>(long, short, &mut out[..long.len()]).into();
}

/// `out` is as long as `large`, which is not less than `small`.
pub fn subtract(large: &[Digit], small: &[Digit], out: &mut [Digit]) {
    let borrowed = combine::<true>(large, small, out);
    debug_assert!(!borrowed);
}

/// Returns whether the sum carried out of `total`, which is not the shorter.
pub fn add_assign(total: &mut [Digit], addend: &[Digit]) -> bool {
    combine_in_place::<false>(total, addend)
}

/// Returns whether the difference is negative, and so has wrapped around in `total`, which is not the shorter.
pub fn subtract_assign(total: &mut [Digit], subtrahend: &[Digit]) -> bool {
    combine_in_place::<true>(total, subtrahend)
}

/// The low and high 60 bits of a product of 60-bit words.
#[inline(always)]
fn wide_product(pair: [Digit; 2], factor: u64) -> (u64, u64) {
    let product = u128::from(join(pair)) * u128::from(factor << 4);
    (product as u64 >> 4, (product >> 64) as u64)
}

/// Multiplies by a `factor` below `2 ** 60`. `out` has room for the product, and at most two extra digits.
pub(super) fn scale(digits: &[Digit], factor: u64, out: &mut [Digit]) {
    let (pairs, odd) = digits.as_chunks();
    let (body, top) = out.split_at_mut(2 * pairs.len());
    let (mut carry, mut previous_high) = (0, 0);
    for (out, &pair) in body.as_chunks_mut().0.iter_mut().zip(pairs) {
        let (low, high) = wide_product(pair, factor);
        let word = low + previous_high + carry;
        (*out, carry, previous_high) = (split(word), word >> (2 * BITS), high);
    }
    store(load(odd) * u128::from(factor) + u128::from(previous_high + carry), top);
}

/// Adds `SIGN * digits * factor` to `total`, under the terms of [`scale`]. Returns whether it became negative.
pub(super) fn accumulate<const SIGN: i64>(total: &mut [Digit], digits: &[Digit], factor: u64) -> bool {
    let (pairs, odd) = digits.as_chunks();
    let (body, top) = total.split_at_mut(2 * pairs.len());
    let (mut carry, mut previous_high) = (0, 0);
    for (total, &pair) in body.as_chunks_mut().0.iter_mut().zip(pairs) {
        let (low, high) = wide_product(pair, factor);
        let word = join(*total) as i64 + SIGN * (low + previous_high) as i64 + carry;
        (*total, carry, previous_high) = (split(word as u64), word >> (2 * BITS), high);
    }
    let product = load(odd) * u128::from(factor) + u128::from(previous_high);
    let sum = load(top) as i128 + i128::from(SIGN) * product as i128 + i128::from(carry);
    store(sum as u128, top);
    sum < 0
}

/// `out` has `digits.len() + bits / BITS + 1` digits.
pub fn shift_left(digits: &[Digit], bits: u64, out: &mut [Digit]) {
    let (whole, offset) = locate(bits);
    let (zeros, out) = out.split_at_mut(whole);
    zeros.fill(0);
    out[0] = digits.first().map_or(0, |lowest| lowest << offset & MASK);
    realign(digits, BITS - offset, &mut out[1..]);
}

/// `out` has `digits.len() - bits / BITS` digits.
pub fn shift_right(digits: &[Digit], bits: u64, out: &mut [Digit]) {
    let (whole, offset) = locate(bits);
    realign(&digits[whole..], offset, out);
}

/// Shifts right by at most one digit.
fn realign(digits: &[Digit], offset: u32, out: &mut [Digit]) {
    let Some(top) = digits.last() else { return };
    for ((out, low), high) in out.iter_mut().zip(digits).zip(&digits[1..]) {
        *out = (low >> offset | high << (BITS - offset)) & MASK;
    }
    out[digits.len() - 1] = top >> offset;
}
