//! Division: long division for short operands, and recursion on halves of the quotient for long ones.

use super::linear::accumulate;
use super::{BITS, Digit, MASK, Natural, add_assign, bit_length, bits_from, load, store, subtract_assign};
use crate::object::{PyResult, poll};

/// The length of the quotient or the divisor up to which long division is faster.
const LONG_DIVISION_LIMIT: usize = 96;

/// Divides in place and returns the remainder. Inlined so that a constant divisor becomes a multiplication.
#[inline]
pub fn divide_by_digit(digits: &mut [Digit], divisor: Digit) -> Digit {
    let mut remainder = 0;
    for digit in digits.iter_mut().rev() {
        let partial = remainder << BITS | u64::from(*digit);
        (*digit, remainder) = ((partial / u64::from(divisor)) as Digit, partial % u64::from(divisor));
    }
    remainder as Digit
}

/// A quotient below `2 ** 60` that the leading digits alone decide, and that is known to leave a remainder.
pub fn short_quotient(dividend: &[Digit], divisor: &[Digit]) -> Option<u64> {
    let cut = bit_length(dividend).checked_sub(128)?;
    let (top, divisor_top) = (bits_from(dividend, cut), bits_from(divisor, cut));
    if divisor.len() > dividend.len() || bit_length(divisor) > cut + 128 || divisor_top >> 68 == 0 {
        return None;
    }
    // What was cut from the divisor takes less than one from this remainder for each unit of the quotient.
    let quotient = top / divisor_top;
    (top - quotient * divisor_top > quotient).then_some(quotient as u64)
}

/// Divides `rest` by a nonzero `divisor`, leaving the remainder in it.
///
/// `rest` is as long as `divisor` and `quotient` together, and the quotient fits; a leading zero digit ensures that.
pub fn divide(rest: &mut [Digit], divisor: &[Digit], quotient: &mut [Digit]) -> PyResult<()> {
    debug_assert_eq!(rest.len(), divisor.len() + quotient.len());
    if quotient.len().min(divisor.len()) <= LONG_DIVISION_LIMIT {
        long_division(rest, divisor, quotient);
        return Ok(());
    }
    // Every other level halves the quotient, so the recursion is shallow.
    poll()?;
    if divisor.len() > quotient.len() + 2 {
        return by_leading_digits(rest, divisor, quotient);
    }
    let half = quotient.len() / 2;
    let (low, high) = quotient.split_at_mut(half);
    divide(&mut rest[half..], divisor, high)?;
    divide(&mut rest[..half + divisor.len()], divisor, low)
}

/// Finds two digits of the quotient a step, each pair estimated from the divisor's leading 64 bits.
fn long_division(rest: &mut [Digit], divisor: &[Digit], quotient: &mut [Digit]) {
    let cut = bit_length(divisor).saturating_sub(64);
    let leading = bits_from(divisor, cut);
    for (step, pair) in quotient.chunks_mut(2).enumerate().rev() {
        let window = &mut rest[2 * step..][..divisor.len() + pair.len()];
        let most = load(&[MASK; 2][..pair.len()]);
        let mut estimate = (bits_from(window, cut) / leading).min(most) as u64;
        let mut negative = estimate != 0 && accumulate::<-1>(window, divisor, estimate);
        while negative {
            estimate -= 1;
            negative = !add_assign(window, divisor);
        }
        store(estimate.into(), pair);
    }
}

/// Divides by only as much of the divisor as can sway the quotient, then accounts for the part left out.
fn by_leading_digits(rest: &mut [Digit], divisor: &[Digit], quotient: &mut [Digit]) -> PyResult<()> {
    let cut = divisor.len() - quotient.len() - 2;
    let (trailing, leading) = divisor.split_at(cut);
    if rest[cut + quotient.len()..] == *leading {
        // The estimate would not fit, which pins the quotient to the largest that does.
        quotient.fill(MASK);
        add_assign(rest, divisor);
        subtract_assign(&mut rest[quotient.len()..], divisor);
        return Ok(());
    }
    divide(&mut rest[cut..], leading, quotient)?;
    let mut negative = subtract_assign(rest, &Natural::product(quotient, trailing)?);
    while negative {
        subtract_assign(quotient, &[1]);
        negative = !add_assign(rest, divisor);
    }
    Ok(())
}
