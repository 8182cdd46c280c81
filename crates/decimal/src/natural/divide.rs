//! Quotients and remainders of natural numbers.

use super::multiply::scale_into;
use super::{BASE, LIMB_DIGITS, Natural, add_into, split, take_from, wide};
use crate::{Host, Result};

/// The length of divisor and quotient from which halving the problem is faster than long division.
const HALVING_LIMBS: usize = 24;

/// Two limbs divided by one that is greater than the upper.
#[inline(always)]
fn divide_pair(high: u64, low: u64, divisor: u64) -> (u64, u64) {
    let pair = wide(high, BASE) + u128::from(low);
    let quotient = (pair / u128::from(divisor)) as u64;
    (quotient, (pair as u64).wrapping_sub(quotient.wrapping_mul(divisor)))
}

/// One step of Knuth's algorithm D: takes as many divisors as fit from a window that is one limb longer.
fn reduce(window: &mut [u64], divisor: &[u64]) -> u64 {
    let ([.., third, second, first], [.., next, top]) = (&*window, divisor) else { unreachable!("a long divisor") };
    let mut estimate = if first < top { divide_pair(*first, *second, *top).0 } else { BASE - 1 };
    let mut rest = wide(*first, BASE) + u128::from(*second) - wide(estimate, *top);
    while rest < BASE.into() && wide(estimate, *next) > wide(rest as u64, BASE) + u128::from(*third) {
        (estimate, rest) = (estimate - 1, rest + u128::from(*top));
    }
    let (mut carry, mut borrow) = (0, false);
    for (limb, &factor) in window.iter_mut().zip(divisor) {
        let (high, low) = split(wide(estimate, factor) + u128::from(carry));
        (carry, borrow) = (high, take_from(limb, low + u64::from(borrow)));
    }
    if take_from(&mut window[divisor.len()], carry + u64::from(borrow)) {
        add_into(window, divisor);
        estimate -= 1;
    }
    estimate
}

impl<H: Host> Natural<H> {
    #[inline]
    pub(crate) fn divide_small(&self, divisor: u64) -> Result<(Self, u64)> {
        let mut rest = 0;
        let quotient = Self::build(self.length, |out| {
            for (out, &limb) in out.iter_mut().zip(self.limbs()).rev() {
                (*out, rest) = divide_pair(rest, limb, divisor);
            }
            Ok(())
        })?;
        Ok((quotient, rest))
    }

    /// The quotient and the remainder. The divisor is not zero.
    #[inline]
    pub fn divide(&self, divisor: &Self) -> Result<(Self, Self)> {
        match (divisor.small(), self.length.checked_sub(divisor.length)) {
            (_, None) => Ok((Self::new(0), self.duplicate()?)),
            (Some(divisor), _) => self.divide_small(divisor).map(|(quotient, rest)| (quotient, Self::new(rest))),
            (_, Some(excess)) if excess.min(divisor.length) < HALVING_LIMBS => self.divide_long(divisor),
            (_, Some(excess)) => self.divide_by_halves(divisor, excess),
        }
    }

    fn divide_long(&self, divisor: &Self) -> Result<(Self, Self)> {
        // Both are scaled so that the divisor's top limb is at least half the base, which keeps estimates close.
        let factor = BASE / (divisor.limbs()[divisor.length - 1] + 1);
        let scaled = Self::edit(divisor.length, &[], |out| scale_into(out, divisor.limbs(), factor))?;
        let mut quotient = Self::new(0);
        let mut work = |rest: &mut [u64]| {
            scale_into(rest, self.limbs(), factor);
            quotient = Self::build(self.length - divisor.length + 1, |out| {
                out.iter_mut().enumerate().rev().try_for_each(|(index, out)| {
                    *out = reduce(&mut rest[index..=index + divisor.length], scaled.limbs());
                    H::poll()
                })
            })?;
            Self::of_limbs(&rest[..divisor.length])?.divide_small(factor)
        };
        let (rest, _) = match [0; 8].get_mut(..=self.length) {
            Some(room) => work(room),
            None => work(&mut H::allocate(self.length + 1)?),
        }?;
        Ok((quotient, rest))
    }

    /// `excess` is how many more limbs it has than the divisor.
    fn divide_by_halves(&self, divisor: &Self, excess: usize) -> Result<(Self, Self)> {
        let digits = |limbs: usize| (limbs * LIMB_DIGITS) as i64;
        if excess + 2 < divisor.length {
            // A short quotient hardly depends on the divisor's last limbs: without them it is at most one too high.
            let ignored = digits(divisor.length - excess - 2);
            let quotient = self.shift_right(ignored)?.divide(&divisor.shift_right(ignored)?)?.0;
            let product = quotient.multiply(divisor)?;
            return Ok(match product.compare(self).is_le() {
                true => (quotient, self.subtract(&product)?),
                false => (quotient.subtract(&Self::new(1))?, self.add(divisor)?.subtract(&product)?),
            });
        }
        let half = digits(excess / 2);
        let (upper, rest) = self.shift_right(half)?.divide(divisor)?;
        let (lower, rest) = rest.shift_left(half)?.add(&self.last_digits(half)?)?.divide(divisor)?;
        Ok((upper.shift_left(half)?.add(&lower)?, rest))
    }
}
