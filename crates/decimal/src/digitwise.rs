//! Operations on a number's digits, sign and exponent, and not on its value.

use crate::{Context, Decimal, Host, Natural, Result, Status};

impl<H: Host> Decimal<H> {
    pub fn copy_sign(&self, other: &Self, _: &mut Context) -> Result<Self> {
        self.with_sign(other.is_negative)
    }

    /// Whether it is a plain row of zeros and ones.
    fn is_logical(&self) -> bool {
        self.is_finite()
            && !self.is_negative
            && self.exponent == 0
            && (0..self.coefficient.digits()).all(|place| self.coefficient.digit(place) < 2)
    }

    fn logical(&self, other: &Self, combine: fn(u8, u8) -> u8, context: &mut Context) -> Result<Self> {
        if !self.is_logical() || !other.is_logical() {
            return Self::invalid(context);
        }
        let (left, right) = (&self.coefficient, &other.coefficient);
        let length = if combine(0, 0) == 0 { left.digits().max(right.digits()) } else { context.precision };
        let digit = |place| combine(left.digit(place as i64), right.digit(place as i64));
        Ok(Self::finite(false, Natural::from_digits(length.min(context.precision), digit)?, 0))
    }

    pub fn logical_and(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.logical(other, |left, right| left & right, context)
    }

    pub fn logical_or(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.logical(other, |left, right| left | right, context)
    }

    pub fn logical_xor(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.logical(other, |left, right| left ^ right, context)
    }

    pub fn logical_invert(&self, context: &mut Context) -> Result<Self> {
        self.logical(self, |digit, _| digit ^ 1, context)
    }

    /// Moves a finite number by a count, which must be a plain integer no larger than `limit`.
    fn moved(
        &self,
        count: &Self,
        limit: i64,
        context: &mut Context,
        work: impl FnOnce(i64, &mut Context) -> Result<Self>,
    ) -> Result<Self> {
        let size =
            count.coefficient.small().filter(|&size| count.is_finite() && count.exponent == 0 && size <= limit as u64);
        Self::propagate(&[self, count], context).unwrap_or_else(|| match size {
            None => Self::invalid(context),
            Some(_) if self.is_infinite() => self.duplicate(),
            Some(size) => work(if count.is_negative { -(size as i64) } else { size as i64 }, context),
        })
    }

    pub fn shift(&self, count: &Self, context: &mut Context) -> Result<Self> {
        self.moved(count, context.precision, context, |count, context| {
            let kept = self.coefficient.last_digits(context.precision - count.max(0))?;
            let coefficient = if count < 0 { kept.shift_right(-count) } else { kept.shift_left(count) }?;
            Ok(Self { coefficient, ..*self })
        })
    }

    pub fn rotate(&self, count: &Self, context: &mut Context) -> Result<Self> {
        self.moved(count, context.precision, context, |count, context| {
            let (digits, count) =
                (self.coefficient.last_digits(context.precision)?, count.rem_euclid(context.precision));
            let cut = context.precision - count;
            Ok(Self {
                coefficient: digits.last_digits(cut)?.shift_left(count)?.add(&digits.shift_right(cut)?)?,
                ..*self
            })
        })
    }

    pub fn scaleb(&self, count: &Self, context: &mut Context) -> Result<Self> {
        self.moved(count, 2 * (context.emax + context.precision), context, |count, context| {
            Self::new(self.is_negative, self.coefficient.duplicate()?, self.exponent + count).fit(context)
        })
    }

    pub fn logb(&self, context: &mut Context) -> Result<Self> {
        if self.is_zero() {
            context.status |= Status::DIVISION_BY_ZERO;
        }
        Self::propagate(&[self], context).unwrap_or_else(|| match self.coefficient.is_zero() {
            true => Ok(Self::infinity(self.is_zero())),
            false => Self::from(self.adjusted()).fit(context),
        })
    }
}
