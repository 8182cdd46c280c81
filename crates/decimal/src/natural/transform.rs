//! Long products by number-theoretic transforms: the limbs are convolved modulo three primes, and the Chinese remainder
//! theorem puts each column together again.

use super::{split, wide};
use crate::{Host, Result};

/// Arithmetic modulo a prime below 2^62 that has roots of unity for all practical powers of two.
///
/// A product is divided by 2^64, after Montgomery. So a constant factor is kept "lifted": multiplied by that.
#[derive(Clone, Copy)]
struct Field {
    prime: u64,
    generator: u64,
    /// The prime's inverse modulo 2^64.
    inverse: u64,
}

const FIELDS: [Field; 3] =
    [Field::new((27 << 56) + 1, 5), Field::new((69 << 55) + 1, 5), Field::new((29 << 57) + 1, 3)];
/// How many butterflies make a piece of work between polls.
const PIECE: usize = 1 << 14;

impl Field {
    const fn new(prime: u64, generator: u64) -> Self {
        // The square of `prime - 1` vanishes modulo 2^64.
        Self { prime, generator, inverse: 2u64.wrapping_sub(prime) }
    }

    #[inline(always)]
    fn subtract(self, left: u64, right: u64) -> u64 {
        let difference = left.wrapping_sub(right);
        difference.min(difference.wrapping_add(self.prime))
    }

    #[inline(always)]
    fn add(self, left: u64, right: u64) -> u64 {
        (left + right).min((left + right).wrapping_sub(self.prime))
    }

    /// Only the right factor need be below the prime.
    #[inline(always)]
    fn multiply(self, left: u64, right: u64) -> u64 {
        let product = wide(left, right);
        let multiple = wide((product as u64).wrapping_mul(self.inverse), self.prime);
        self.subtract((product >> 64) as u64, (multiple >> 64) as u64)
    }

    fn lift(self, value: u64) -> u64 {
        ((u128::from(value) << 64) % u128::from(self.prime)) as u64
    }

    /// A power, lifted.
    fn power(self, base: u64, exponent: u64) -> u64 {
        let base = self.lift(base);
        (0..u64::BITS).rev().fold(self.lift(1), |power, bit| {
            let square = self.multiply(power, power);
            if exponent >> bit & 1 == 1 { self.multiply(square, base) } else { square }
        })
    }

    /// An inverse, lifted.
    fn reciprocal(self, value: u64) -> u64 {
        self.power(value, self.prime - 2)
    }

    /// Writes the lifted roots of unity in bit-reversed order, in which each pass reads them one after another.
    fn write_roots(self, roots: &mut [u64]) {
        roots[0] = self.lift(1);
        for known in (0..roots.len().ilog2()).map(|level| 1 << level) {
            let step = self.power(self.generator, (self.prime - 1) / (4 * known as u64));
            let (old, new) = roots.split_at_mut(known);
            new.iter_mut().zip(old).for_each(|(new, old)| *new = self.multiply(*old, step));
        }
    }
}

/// One level of a transform: applies `butterfly` to the pairs that are `gap` apart.
#[inline(always)]
fn pass<H: Host>(
    values: &mut [u64],
    roots: &[u64],
    gap: usize,
    butterfly: impl Fn(u64, u64, u64) -> (u64, u64),
) -> Result<()> {
    for (index, (block, &root)) in values.chunks_exact_mut(2 * gap).zip(roots).enumerate() {
        let (lower, upper) = block.split_at_mut(gap);
        lower.iter_mut().zip(upper).for_each(|(low, high)| (*low, *high) = butterfly(*low, *high, root));
        if (index * gap).is_multiple_of(PIECE) {
            H::poll()?;
        }
    }
    Ok(())
}

/// The transform of some limbs, each multiplied by a lifted factor.
fn forward<H: Host>(field: Field, limbs: &[u64], factor: u64, roots: &[u64]) -> Result<H::Words> {
    let mut values = H::allocate(2 * roots.len())?;
    values.iter_mut().zip(limbs).for_each(|(value, &limb)| *value = field.multiply(limb, factor));
    for level in (0..=roots.len().ilog2()).rev() {
        pass::<H>(&mut values, roots, 1 << level, |low, high, root| {
            let turned = field.multiply(high, root);
            (field.add(low, turned), field.subtract(low, turned))
        })?;
    }
    Ok(values)
}

/// The columns of a product, modulo one prime.
fn convolve<H: Host>(field: Field, left: &[u64], right: &[u64], size: usize) -> Result<H::Words> {
    let mut roots = H::allocate(size / 2)?;
    field.write_roots(&mut roots);
    // This undoes both the division in the pointwise products and the growth in the way back.
    let correction = field.lift(field.reciprocal(size as u64));
    let mut values = forward::<H>(field, left, field.lift(1), &roots)?;
    let others = forward::<H>(field, right, correction, &roots)?;
    values.iter_mut().zip(others.iter()).for_each(|(value, &other)| *value = field.multiply(*value, other));
    for level in 0..size.ilog2() {
        pass::<H>(&mut values, &roots, 1 << level, |low, high, root| {
            (field.add(low, high), field.multiply(low + field.prime - high, root))
        })?;
    }
    // Going back by the same roots, and not by their inverses, has negated the indices.
    values[1..].reverse();
    Ok(values)
}

pub(super) fn multiply<H: Host>(out: &mut [u64], left: &[u64], right: &[u64]) -> Result<()> {
    let [first, second, third] = FIELDS;
    let residues = |field| convolve::<H>(field, left, right, out.len().next_power_of_two());
    let residues = [residues(first)?, residues(second)?, residues(third)?];
    let inverses = [second.reciprocal(first.prime), third.reciprocal(first.prime), third.reciprocal(second.prime)];
    let mut carry = 0;
    for (index, out) in out.iter_mut().enumerate() {
        // The column is `low + first * (middle + second * high)`. The primes ascend, so nothing needs reducing.
        let low = residues[0][index];
        let middle = second.multiply(second.subtract(residues[1][index], low), inverses[0]);
        let high = third.multiply(third.subtract(residues[2][index], low), inverses[1]);
        let high = third.multiply(third.subtract(high, middle), inverses[2]);
        let (above, within) = split(wide(second.prime, high) + u128::from(middle));
        let (overflow, limb) = split(wide(first.prime, within) + u128::from(low) + carry);
        (*out, carry) = (limb, wide(first.prime, above) + u128::from(overflow));
    }
    Ok(())
}
