//! Arithmetic on magnitudes: little-endian slices of 30-bit digits, as CPython's ints store them.
//!
//! Operands are trimmed (no leading zero digit) unless a function says otherwise. A function that takes `out`
//! writes every digit of it, and leaves trimming to the caller. Inner loops take two digits a step.

pub mod bitwise;
pub mod bytes;
mod divide;
mod linear;
mod multiply;
mod natural;
pub mod real;
pub mod text;
pub mod theory;

use std::cmp::Ordering;

pub use divide::{divide, divide_by_digit, short_quotient};
pub use linear::{add, add_assign, shift_left, shift_right, subtract, subtract_assign};
pub use multiply::multiply;
pub use natural::Natural;

pub type Digit = u32;
pub const BITS: u32 = 30;
pub const MASK: Digit = (1 << BITS) - 1;

/// The prime that numeric hashes are reduced by.
pub const HASH_MODULUS: u64 = (1 << HASH_BITS) - 1;
pub const HASH_BITS: u32 = 61;

#[inline]
pub fn trim(digits: &[Digit]) -> &[Digit] {
    &digits[..digits.iter().rposition(|&digit| digit != 0).map_or(0, |top| top + 1)]
}

#[inline]
pub fn compare(left: &[Digit], right: &[Digit]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

#[inline]
pub fn bit_length(digits: &[Digit]) -> u64 {
    let unused = |top: &Digit| u64::from(top.leading_zeros() - (Digit::BITS - BITS));
    digits.len() as u64 * u64::from(BITS) - digits.last().map_or(0, unused)
}

/// The number of zero bits below the lowest one; none in zero.
pub fn trailing_zeros(digits: &[Digit]) -> u64 {
    let lowest = digits.iter().position(|&digit| digit != 0);
    lowest.map_or(0, |index| index as u64 * u64::from(BITS) + u64::from(digits[index].trailing_zeros()))
}

/// How many digits hold so many bits.
#[inline]
pub fn length_for_bits(bits: u64) -> usize {
    usize::try_from(bits.div_ceil(BITS.into())).unwrap_or(usize::MAX)
}

/// A bit position as a digit's index and an offset into it.
#[inline]
pub fn locate(bit: u64) -> (usize, u32) {
    ((bit / u64::from(BITS)) as usize, (bit % u64::from(BITS)) as u32)
}

/// The low 128 bits of `digits >> start`, which need not be trimmed.
#[inline]
pub fn bits_from(digits: &[Digit], start: u64) -> u128 {
    let (index, offset) = locate(start);
    match digits.get(index..) {
        Some([lowest, above @ ..]) => {
            load(&above[..above.len().min(5)]) << (BITS - offset) | u128::from(lowest >> offset)
        }
        _ => 0,
    }
}

/// The low 128 bits of a few digits.
#[inline]
pub fn load(digits: &[Digit]) -> u128 {
    digits.iter().rev().fold(0, |high, &digit| high << BITS | u128::from(digit))
}

/// Fills `out` with the low digits of `value`.
#[inline]
pub fn store(mut value: u128, out: &mut [Digit]) {
    for digit in out {
        *digit = value as Digit & MASK;
        value >>= BITS;
    }
}

#[inline]
pub fn to_u64(digits: &[Digit]) -> Option<u64> {
    match *digits {
        [] => Some(0),
        [low] => Some(low.into()),
        [low, high] => Some(join([low, high])),
        [low, middle, high @ ..16] => Some(join([low, middle]) | u64::from(high) << (2 * BITS)),
        _ => None,
    }
}

/// The magnitude modulo [`HASH_MODULUS`].
pub fn hash(digits: &[Digit]) -> u64 {
    digits.iter().rev().fold(0, |high, &digit| {
        let sum = rotate_hash(high, BITS) + u64::from(digit);
        if sum >= HASH_MODULUS { sum - HASH_MODULUS } else { sum }
    })
}

/// Multiplies by `2 ** bits` modulo [`HASH_MODULUS`], which is a rotation because that is a Mersenne prime.
#[inline]
pub fn rotate_hash(residue: u64, bits: u32) -> u64 {
    (residue << bits) & HASH_MODULUS | residue >> (HASH_BITS - bits)
}

/// Two digits as one 60-bit word.
#[inline(always)]
fn join([low, high]: [Digit; 2]) -> u64 {
    u64::from(high) << BITS | u64::from(low)
}

#[inline(always)]
fn split(word: u64) -> [Digit; 2] {
    [word as Digit & MASK, (word >> BITS) as Digit & MASK]
}
