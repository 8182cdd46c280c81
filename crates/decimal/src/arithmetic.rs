//! Sums, products, quotients, remainders and square roots.

use std::cmp::Ordering;

use crate::short::Short;
use crate::{Context, Decimal, Host, Natural, Result, Rounding, Status};

/// Marks a truncated result as inexact, in a last digit that rounding will drop.
fn with_sticky_digit<H: Host>(truncated: Natural<H>) -> Result<Natural<H>> {
    if truncated.last_digit().is_multiple_of(5) { truncated.successor() } else { Ok(truncated) }
}

/// What is left when a divisor has been taken a whole number of times.
struct Division<H: Host> {
    quotient: Natural<H>,
    remainder: Decimal<H>,
}

impl<H: Host> Decimal<H> {
    /// Zero plus the number with this sign.
    fn signed(&self, is_negative: bool, context: &mut Context) -> Result<Self> {
        let is_negative = is_negative && (!self.is_zero() || context.rounding == Rounding::Floor);
        Self::propagate(&[self], context).unwrap_or_else(|| self.with_sign(is_negative)?.fit(context))
    }

    pub fn plus(&self, context: &mut Context) -> Result<Self> {
        self.signed(self.is_negative, context)
    }

    pub fn minus(&self, context: &mut Context) -> Result<Self> {
        self.signed(!self.is_negative, context)
    }

    pub fn abs(&self, context: &mut Context) -> Result<Self> {
        self.signed(false, context)
    }

    /// Takes the short way if the operands and the result allow it.
    #[inline(always)]
    fn operate(
        &self,
        other: &Self,
        context: &mut Context,
        short: impl FnOnce(Short, Short) -> Option<Short>,
        general: impl FnOnce(&mut Context) -> Result<Self>,
    ) -> Result<Self> {
        if let (Some(left), Some(right)) = (Short::of(self), Short::of(other))
            && let Some(result) = short(left, right)
            && let Some(result) = result.fit(context)
        {
            return Ok(result);
        }
        general(context)
    }

    #[inline]
    pub fn add(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.operate(other, context, Short::add, |it| self.sum(other, other.is_negative, it))
    }

    #[inline]
    pub fn subtract(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.operate(other, context, Short::subtract, |it| self.sum(other, !other.is_negative, it))
    }

    /// Adds the other's magnitude with this sign.
    fn sum(&self, other: &Self, other_sign: bool, context: &mut Context) -> Result<Self> {
        if !self.is_finite() || !other.is_finite() {
            return Self::propagate(&[self, other], context).unwrap_or_else(|| match self.is_infinite() {
                true if other.is_infinite() && self.is_negative != other_sign => Self::invalid(context),
                true => Ok(Self::infinity(self.is_negative)),
                false => Ok(Self::infinity(other_sign)),
            });
        }
        let (left, right) = ((self, self.is_negative), (other, other_sign));
        let ((coarse, coarse_sign), (fine, fine_sign)) =
            if self.exponent < other.exponent { (right, left) } else { (left, right) };
        let is_difference = coarse_sign != fine_sign;
        let (order, total, exponent) = coarse.combine(fine, is_difference, context.precision)?;
        let is_negative = match order {
            Ordering::Equal if is_difference => context.rounding == Rounding::Floor,
            Ordering::Less => fine_sign,
            _ => coarse_sign,
        };
        Self::finite(is_negative, total, exponent).fit(context)
    }

    /// The order of two magnitudes, their sum or difference, and its exponent. The other's exponent is not greater.
    fn combine(&self, fine: &Self, is_difference: bool, precision: i64) -> Result<(Ordering, Natural<H>, i64)> {
        // Whatever lies wholly below this place rounds as one unit of it would, however far below it is.
        let floor = self.exponent + (self.coefficient.digits() - precision - 2).min(-1);
        let stand_in = Natural::new((!fine.is_zero()).into());
        let is_negligible = !self.is_zero() && fine.adjusted() < floor;
        let (second, exponent) = if is_negligible { (&stand_in, floor) } else { (&fine.coefficient, fine.exponent) };
        let shifted;
        let first = if self.exponent == exponent {
            &self.coefficient
        } else {
            shifted = self.coefficient.shift_left(self.exponent - exponent)?;
            &shifted
        };
        let order = first.compare(second);
        let total = match order {
            _ if !is_difference => first.add(second),
            Ordering::Less => second.subtract(first),
            _ => first.subtract(second),
        };
        Ok((order, total?, exponent))
    }

    /// The product, not yet fitted. Its exponent may be out of range.
    #[inline]
    pub fn exact_product(&self, other: &Self, context: &mut Context) -> Result<Self> {
        let is_negative = self.is_negative != other.is_negative;
        if self.is_finite() && other.is_finite() {
            let coefficient = self.coefficient.multiply(&other.coefficient)?;
            return Ok(Self::finite(is_negative, coefficient, self.exponent + other.exponent));
        }
        Self::propagate(&[self, other], context).unwrap_or_else(|| match self.is_zero() || other.is_zero() {
            true => Self::invalid(context),
            false => Ok(Self::infinity(is_negative)),
        })
    }

    #[inline]
    pub fn multiply(&self, other: &Self, context: &mut Context) -> Result<Self> {
        self.operate(other, context, Short::multiply, |it| self.exact_product(other, it)?.fit(it))
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(&self, factor: &Self, addend: &Self, context: &mut Context) -> Result<Self> {
        let mut first = Context { status: Status::NONE, ..*context };
        let product = self.exact_product(factor, &mut first)?;
        context.status |= first.status;
        if first.status.has_any(Status::INVALID) { Ok(product) } else { product.add(addend, context) }
    }

    /// A quotient that takes no dividing, because of a NaN, an infinity or a zero divisor.
    #[inline]
    fn special_quotient(&self, divisor: &Self, context: &mut Context) -> Option<Result<Self>> {
        if self.is_finite() && !divisor.is_zero() && !divisor.is_nan() {
            return None;
        }
        Some(Self::propagate(&[self, divisor], context).unwrap_or_else(|| {
            if self.is_infinite() && divisor.is_infinite() {
                return Self::invalid(context);
            }
            if self.is_zero() {
                return Self::failure(Status::DIVISION_UNDEFINED, context);
            }
            if self.is_finite() {
                context.status |= Status::DIVISION_BY_ZERO;
            }
            Ok(Self::infinity(self.is_negative != divisor.is_negative))
        }))
    }

    #[inline]
    pub fn divide(&self, divisor: &Self, context: &mut Context) -> Result<Self> {
        let precision = context.precision;
        self.operate(divisor, context, |above, below| above.divide(below, precision), |it| self.quotient(divisor, it))
    }

    fn quotient(&self, divisor: &Self, context: &mut Context) -> Result<Self> {
        if let Some(special) = self.special_quotient(divisor, context) {
            return special;
        }
        let (is_negative, ideal) = (self.is_negative != divisor.is_negative, self.exponent - divisor.exponent);
        if divisor.is_infinite() {
            context.status |= Status::CLAMPED;
            return Ok(Self::small(is_negative, 0, context.etiny()));
        }
        if self.is_zero() {
            return Self::small(is_negative, 0, ideal).fit(context);
        }
        let (above, below) = (&self.coefficient, &divisor.coefficient);
        let divide = |shift: i64| match shift {
            0.. => above.shift_left(shift)?.divide(below),
            _ => above.divide(&below.shift_left(-shift)?),
        };
        // A quotient that ends at all does so within this many places. Under a vast precision, only such a one can.
        let ending = 4 * below.digits();
        let full = below.digits() - above.digits() + context.precision + 1;
        let early = (full > 4 * ending + 100).then(|| divide(ending)).transpose()?.filter(|(_, rest)| rest.is_zero());
        let (shift, (quotient, rest)) = match early {
            Some(division) => (ending, division),
            None => (full, divide(full)?),
        };
        match rest.is_zero() {
            true => Self::finite(is_negative, quotient, ideal - shift).stripped(ideal)?.fit(context),
            false => Self::finite(is_negative, with_sticky_digit(quotient)?, ideal - shift).fit(context),
        }
    }

    /// Divides a finite number to a whole quotient, rounded down or to the nearest. Nothing, if that is too long.
    fn divide_whole(&self, divisor: &Self, to_nearest: bool, precision: i64) -> Result<Option<Division<H>>> {
        let exponent = if divisor.is_finite() { self.exponent.min(divisor.exponent) } else { self.exponent };
        let aligned = |number: &Self| number.coefficient.shift_left(number.exponent - exponent);
        let (gap, mut is_negative) = (self.adjusted() - divisor.adjusted(), self.is_negative);
        let (quotient, rest) = if self.is_zero() || divisor.is_infinite() || gap < -1 {
            (Natural::new(0), aligned(self)?)
        } else if gap > precision {
            return Ok(None);
        } else {
            let unit = aligned(divisor)?;
            let (quotient, rest) = aligned(self)?.divide(&unit)?;
            if to_nearest && rest.add(&rest)?.compare(&unit).then((quotient.last_digit() % 2).cmp(&0)).is_gt() {
                is_negative = !is_negative;
                (quotient.successor()?, unit.subtract(&rest)?)
            } else {
                (quotient, rest)
            }
        };
        let remainder = Self::finite(is_negative, rest, exponent);
        Ok((quotient.digits() <= precision).then_some(Division { quotient, remainder }))
    }

    pub fn divide_int(&self, divisor: &Self, context: &mut Context) -> Result<Self> {
        self.special_quotient(divisor, context).unwrap_or_else(|| {
            match self.divide_whole(divisor, false, context.precision)? {
                Some(whole) => Self::finite(self.is_negative != divisor.is_negative, whole.quotient, 0).fit(context),
                None => Self::failure(Status::DIVISION_IMPOSSIBLE, context),
            }
        })
    }

    fn rest(&self, divisor: &Self, to_nearest: bool, context: &mut Context) -> Result<Self> {
        Self::propagate(&[self, divisor], context).unwrap_or_else(|| match divisor.is_zero() {
            true if self.is_zero() => Self::failure(Status::DIVISION_UNDEFINED, context),
            false if self.is_finite() => match self.divide_whole(divisor, to_nearest, context.precision)? {
                Some(whole) => whole.remainder.fit(context),
                None => Self::failure(Status::DIVISION_IMPOSSIBLE, context),
            },
            _ => Self::invalid(context),
        })
    }

    pub fn remainder(&self, divisor: &Self, context: &mut Context) -> Result<Self> {
        self.rest(divisor, false, context)
    }

    pub fn remainder_near(&self, divisor: &Self, context: &mut Context) -> Result<Self> {
        self.rest(divisor, true, context)
    }

    pub fn divmod(&self, divisor: &Self, context: &mut Context) -> Result<(Self, Self)> {
        if self.is_finite()
            && divisor.is_finite()
            && !divisor.is_zero()
            && let Some(Division { quotient, remainder }) = self.divide_whole(divisor, false, context.precision)?
        {
            let quotient = Self::finite(self.is_negative != divisor.is_negative, quotient, 0);
            return Ok((quotient.fit(context)?, remainder.fit(context)?));
        }
        Ok((self.divide_int(divisor, context)?, self.remainder(divisor, context)?))
    }

    /// Always rounds halves to even.
    pub fn sqrt(&self, context: &mut Context) -> Result<Self> {
        if let Some(nan) = Self::propagate(&[self], context) {
            return nan;
        }
        if self.is_negative && !self.is_zero() {
            return Self::invalid(context);
        }
        if self.is_infinite() {
            return self.duplicate();
        }
        let (square, ideal) = (self.coefficient.shift_left(self.exponent & 1)?, self.exponent >> 1);
        let result = match square.square_root()? {
            (root, true) => Self::finite(self.is_negative, root, ideal),
            (root, false) => {
                let shift = (context.precision + 1 - root.digits()).max(0);
                Self::finite(false, with_sticky_digit(square.shift_left(2 * shift)?.square_root()?.0)?, ideal - shift)
            }
        };
        context.with_rounding(Rounding::HalfEven, |context| result.fit(context))
    }
}
