//! Orderings, and the operations that choose by them.

use std::cmp::Ordering;

use crate::{Context, Decimal, Host, Result, Status};

impl<H: Host> Decimal<H> {
    /// The order of absolute values. Neither is a NaN.
    #[inline]
    pub(crate) fn order_of_magnitude(&self, other: &Self) -> Result<Ordering> {
        if self.exponent == other.exponent && self.kind == other.kind {
            return Ok(self.coefficient.compare(&other.coefficient));
        }
        let rank = |it: &Self| (it.kind, (!it.is_zero()).then(|| it.adjusted()));
        Ok(match (rank(self).cmp(&rank(other)), self.exponent - other.exponent) {
            (Ordering::Equal, gap @ 0..) => self.coefficient.shift_left(gap)?.compare(&other.coefficient),
            (Ordering::Equal, gap) => self.coefficient.compare(&other.coefficient.shift_left(-gap)?),
            (order, _) => order,
        })
    }

    /// The order of values. Neither is a NaN.
    #[inline]
    pub fn order(&self, other: &Self) -> Result<Ordering> {
        match (self.is_negative, other.is_negative) {
            (false, false) => self.order_of_magnitude(other),
            (true, true) => other.order_of_magnitude(self),
            _ if self.is_zero() && other.is_zero() => Ok(Ordering::Equal),
            (left, right) => Ok(right.cmp(&left)),
        }
    }

    fn total_order_of_magnitude(&self, other: &Self) -> Result<Ordering> {
        if self.is_nan() || other.is_nan() {
            return Ok(self.kind.cmp(&other.kind).then(self.coefficient.compare(&other.coefficient)));
        }
        Ok(self.order_of_magnitude(other)?.then(self.exponent.cmp(&other.exponent)))
    }

    fn total_order(&self, other: &Self) -> Result<Ordering> {
        match (self.is_negative, other.is_negative) {
            (false, false) => self.total_order_of_magnitude(other),
            (true, true) => other.total_order_of_magnitude(self),
            (left, right) => Ok(right.cmp(&left)),
        }
    }

    pub fn compare(&self, other: &Self, context: &mut Context) -> Result<Self> {
        Self::propagate(&[self, other], context).unwrap_or_else(|| Ok(Self::from(self.order(other)? as i64)))
    }

    pub fn compare_signal(&self, other: &Self, context: &mut Context) -> Result<Self> {
        if self.is_nan() || other.is_nan() {
            context.status |= Status::INVALID_OPERATION;
        }
        self.compare(other, context)
    }

    pub fn compare_total(&self, other: &Self, _: &mut Context) -> Result<Self> {
        Ok(Self::from(self.total_order(other)? as i64))
    }

    pub fn compare_total_mag(&self, other: &Self, _: &mut Context) -> Result<Self> {
        Ok(Self::from(self.total_order_of_magnitude(other)? as i64))
    }

    pub fn same_quantum(&self, other: &Self) -> bool {
        self.is_nan() && other.is_nan() || self.kind == other.kind && self.exponent == other.exponent
    }

    /// The operand that is `wanted` compared with the other. A quiet NaN loses to a number.
    fn choose(&self, other: &Self, wanted: Ordering, by_magnitude: bool, context: &mut Context) -> Result<Self> {
        let chosen = if self.is_qnan() && !other.is_nan() {
            other
        } else if other.is_qnan() && !self.is_nan() {
            self
        } else if let Some(nan) = Self::propagate(&[self, other], context) {
            return nan;
        } else {
            let first = if by_magnitude { self.order_of_magnitude(other)? } else { Ordering::Equal };
            if first.then(self.total_order(other)?) == wanted { self } else { other }
        };
        chosen.duplicate()?.fit(context)
    }

    pub fn max(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.choose(other, Ordering::Greater, false, context)
    }

    pub fn min(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.choose(other, Ordering::Less, false, context)
    }

    pub fn max_mag(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.choose(other, Ordering::Greater, true, context)
    }

    pub fn min_mag(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.choose(other, Ordering::Less, true, context)
    }
}
