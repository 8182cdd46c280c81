//! Signed magnitudes seen as two's complement of unlimited width.

use super::{BITS, Digit, MASK};

/// Converts between a magnitude and two's complement, in either direction, one digit at a time from the lowest.
pub(super) struct Complement {
    flip: Digit,
    carry: Digit,
}

impl Complement {
    #[inline]
    pub fn new(negative: bool) -> Self {
        Self { flip: if negative { MASK } else { 0 }, carry: negative.into() }
    }

    #[inline]
    pub fn next(&mut self, digit: Digit) -> Digit {
        let sum = (digit ^ self.flip) + self.carry;
        self.carry = sum >> BITS;
        sum & MASK
    }
}

/// Applies `&`, `|` or `^` to two (negative, magnitude) pairs, and returns whether the result is negative.
///
/// `out` is one digit longer than the longer operand, or as short as the result is known to be.
#[inline]
pub fn apply(
    operator: impl Fn(Digit, Digit) -> Digit,
    (left_negative, left): (bool, &[Digit]),
    (right_negative, right): (bool, &[Digit]),
    out: &mut [Digit],
) -> bool {
    if !left_negative && !right_negative {
        let (long, short) = if left.len() < right.len() { (right, left) } else { (left, right) };
        let (common, rest) = out.split_at_mut(short.len());
        common.iter_mut().zip(long.iter().zip(short)).for_each(|(out, (&one, &other))| *out = operator(one, other));
        rest.fill(0);
        rest.iter_mut().zip(&long[short.len()..]).for_each(|(out, &digit)| *out = operator(digit, 0));
        return false;
    }
    let negative = operator(left_negative.into(), right_negative.into()) != 0;
    let [mut left_bits, mut right_bits, mut result] = [left_negative, right_negative, negative].map(Complement::new);
    for (index, out) in out.iter_mut().enumerate() {
        let [left, right] = [left, right].map(|digits| digits.get(index).copied().unwrap_or(0));
        *out = result.next(operator(left_bits.next(left), right_bits.next(right)));
    }
    negative
}
