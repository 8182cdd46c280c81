//! An owned magnitude, for the intermediate results of longer calculations.

use std::ops::Deref;

use super::linear::{accumulate, scale};
use super::{Digit, length_for_bits, locate};
use crate::heap::HeapVec;
use crate::object::PyResult;

/// Always trimmed.
pub struct Natural(HeapVec<Digit>);

impl Deref for Natural {
    type Target = [Digit];

    fn deref(&self) -> &[Digit] {
        &self.0
    }
}

impl Natural {
    /// Scratch space.
    pub(super) fn zeros(length: usize) -> PyResult<HeapVec<Digit>> {
        let mut digits = HeapVec::with_capacity(length)?;
        digits.resize(length, 0)?;
        Ok(digits)
    }

    fn trimmed(mut digits: HeapVec<Digit>) -> Self {
        digits.truncate(super::trim(&digits).len());
        Self(digits)
    }

    /// The number that `fill` writes into `length` zeroed digits.
    pub fn build(length: usize, fill: impl FnOnce(&mut [Digit])) -> PyResult<Self> {
        let mut digits = Self::zeros(length)?;
        fill(&mut digits);
        Ok(Self::trimmed(digits))
    }

    pub fn new(value: u128) -> PyResult<Self> {
        Self::build(length_for_bits(u128::BITS.into()), |out| super::store(value, out))
    }

    pub fn copy(digits: &[Digit]) -> PyResult<Self> {
        Self::build(digits.len(), |out| out.copy_from_slice(digits))
    }

    pub fn sum(left: &[Digit], right: &[Digit]) -> PyResult<Self> {
        Self::build(left.len().max(right.len()) + 1, |out| super::add(left, right, out))
    }

    pub fn difference(large: &[Digit], small: &[Digit]) -> PyResult<Self> {
        Self::build(large.len(), |out| super::subtract(large, small, out))
    }

    pub fn product(left: &[Digit], right: &[Digit]) -> PyResult<Self> {
        let mut digits = Self::zeros(left.len() + right.len())?;
        super::multiply(left, right, &mut digits)?;
        Ok(Self::trimmed(digits))
    }

    /// `left * left_factor - right * right_factor`, known not to be negative, for factors below `2 ** 60`.
    pub(super) fn cross(left: &[Digit], left_factor: u64, right: &[Digit], right_factor: u64) -> PyResult<Self> {
        Self::build(left.len().max(right.len()) + 2, |out| {
            scale(left, left_factor, &mut out[..left.len() + 2]);
            let (low, high) = out.split_at_mut(right.len() + 2);
            if accumulate::<-1>(low, right, right_factor) {
                super::subtract_assign(high, &[1]);
            }
        })
    }

    /// The quotient and the remainder. The divisor is not zero.
    pub fn divide(dividend: &[Digit], divisor: &[Digit]) -> PyResult<(Self, Self)> {
        let mut quotient = Self::zeros((dividend.len() + 1).saturating_sub(divisor.len()))?;
        let mut rest = Self::zeros(quotient.len() + divisor.len())?;
        rest[..dividend.len()].copy_from_slice(dividend);
        super::divide(&mut rest, divisor, &mut quotient)?;
        rest.truncate(divisor.len());
        Ok((Self::trimmed(quotient), Self::trimmed(rest)))
    }

    pub fn remainder(dividend: &[Digit], divisor: &[Digit]) -> PyResult<Self> {
        Ok(Self::divide(dividend, divisor)?.1)
    }

    pub fn shifted_left(digits: &[Digit], bits: u64) -> PyResult<Self> {
        Self::build(digits.len() + locate(bits).0 + 1, |out| super::shift_left(digits, bits, out))
    }

    pub fn shifted_right(digits: &[Digit], bits: u64) -> PyResult<Self> {
        match digits.len().checked_sub(locate(bits).0) {
            Some(length) => Self::build(length, |out| super::shift_right(digits, bits, out)),
            None => Self::new(0),
        }
    }
}
