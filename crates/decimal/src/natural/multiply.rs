//! Products of natural numbers.

use super::{Natural, split, transform, wide};
use crate::{Host, Result};

/// The length of the shorter factor from which transforms are faster than columns.
const TRANSFORM_LIMBS: usize = 256;

/// Writes limbs times a factor. The last carry goes in the next place of `out`, if there is one.
#[inline]
pub(super) fn scale_into(out: &mut [u64], limbs: &[u64], factor: u64) {
    let mut carry = 0;
    for (out, &limb) in out.iter_mut().zip(limbs) {
        (carry, *out) = split(wide(limb, factor) + u128::from(carry));
    }
    if let Some(last) = out.get_mut(limbs.len()) {
        *last = carry;
    }
}

/// Sums each column of the long multiplication in three words, so that only the total needs reducing.
#[inline]
fn by_columns<H: Host>(out: &mut [u64], long: &[u64], short: &[u64]) -> Result<()> {
    let mut carry = 0u128;
    for (column, out) in out.iter_mut().enumerate() {
        let (first, end) = ((column + 1).saturating_sub(long.len()), short.len().min(column + 1));
        let (mut sum, mut overflows) = (carry, 0u64);
        for (&left, &right) in short[first..end].iter().zip(long[column + 1 - end..column + 1 - first].iter().rev()) {
            let (next, overflowed) = sum.overflowing_add(wide(left, right));
            (sum, overflows) = (next, overflows + u64::from(overflowed));
        }
        let (high, rest) = split(u128::from(overflows) << 64 | sum >> 64);
        let (low, limb) = split(u128::from(rest) << 64 | u128::from(sum as u64));
        (*out, carry) = (limb, u128::from(high) << 64 | u128::from(low));
        if column % 1024 == 1023 {
            H::poll()?;
        }
    }
    Ok(())
}

impl<H: Host> Natural<H> {
    #[inline]
    pub fn multiply(&self, other: &Self) -> Result<Self> {
        let (long, short) = if self.length < other.length { (other, self) } else { (self, other) };
        match (long.limbs(), short.limbs()) {
            (_, []) => Ok(Self::new(0)),
            (&[left], &[right]) => Ok(Self::of_wide(wide(left, right))),
            (long, short) => Self::build(long.len() + short.len(), |out| match short.len() {
                1 => {
                    scale_into(out, long, short[0]);
                    Ok(())
                }
                ..TRANSFORM_LIMBS => by_columns::<H>(out, long, short),
                _ => transform::multiply::<H>(out, long, short),
            }),
        }
    }
}
