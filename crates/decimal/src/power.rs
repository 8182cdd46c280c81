//! Powers. As the specification allows, an inexact one is rounded from a close approximation, and so may very rarely be
//! one unit off in its last place.

use crate::elementary::VAST;
use crate::{Context, Decimal, Host, Natural, Result, Rounding, Status};

/// Squares and multiplies, from the leading bit of the exponent.
fn raise<H: Host, T>(
    base: T,
    exponent: &Natural<H>,
    one: T,
    mut multiply: impl FnMut(&T, &T) -> Result<T>,
) -> Result<T> {
    exponent.bits()?.try_fold(one, |power, bit| {
        H::poll()?;
        let square = multiply(&power, &power)?;
        if bit { multiply(&square, &base) } else { Ok(square) }
    })
}

impl<H: Host> Decimal<H> {
    fn is_odd_integer(&self) -> bool {
        self.exponent <= 0 && self.is_integer() && self.coefficient.digit(-self.exponent) % 2 == 1
    }

    /// The magnitude of an integer.
    fn whole(&self) -> Result<Natural<H>> {
        Ok(self.rescaled(0, Rounding::Down)?.0.coefficient)
    }

    pub fn power(&self, exponent: &Self, context: &mut Context) -> Result<Self> {
        if let Some(nan) = Self::propagate(&[self, exponent], context) {
            return nan;
        }
        if exponent.is_zero() {
            return if self.is_zero() { Self::invalid(context) } else { Ok(Self::from(1)) };
        }
        if self.is_negative && !self.is_zero() && !exponent.is_integer() {
            return Self::invalid(context);
        }
        let is_negative = self.is_negative && exponent.is_odd_integer();
        let size = self.order_of_magnitude(&Self::from(1))?;
        if size.is_eq() {
            return self.power_of_one(exponent, is_negative, context);
        }
        if self.coefficient.is_zero() || exponent.is_infinite() {
            let grows = size.is_gt() != exponent.is_negative;
            return Ok(if grows { Self::infinity(is_negative) } else { Self::small(is_negative, 0, 0) });
        }
        let (result, is_exact) = match exponent.is_integer() && self.has_modest_power(exponent)? {
            true => self.integer_power(exponent, context.precision)?,
            false => (self.real_power(exponent, context.precision)?, false),
        };
        let result = Self { is_negative, ..result }.fit(context)?;
        if !is_exact {
            context.report_inexact();
        }
        Ok(result)
    }

    /// A power of 1 or -1, which keeps the zeros that multiplying would give it.
    fn power_of_one(&self, exponent: &Self, is_negative: bool, context: &mut Context) -> Result<Self> {
        let zeros = match -self.exponent {
            _ if !exponent.is_integer() => {
                context.report_inexact();
                context.precision
            }
            zeros if zeros == 0 || exponent.is_negative => 0,
            _ if exponent.adjusted() >= 18 => context.precision,
            zeros => zeros.saturating_mul(exponent.whole()?.small().unwrap_or(0) as i64).min(context.precision),
        };
        Self::finite(is_negative, Natural::new(1).shift_left(zeros)?, -zeros).fit(context)
    }

    /// Whether the power's exponent is small enough to calculate with. If not, it is far out of range.
    fn has_modest_power(&self, exponent: &Self) -> Result<bool> {
        let is_plainly_so = exponent.adjusted() < 9 && self.adjusted().abs() < 1_000_000_000;
        Ok(is_plainly_so || self.approximate_ln(5)?.multiply(exponent, &mut Context::working(5))?.adjusted() < VAST)
    }

    /// The power of its magnitude, and whether that is exact.
    fn integer_power(&self, exponent: &Self, precision: i64) -> Result<(Self, bool)> {
        let count = exponent.whole()?;
        let work = &mut Context::working(precision + count.digits() + 2 + i64::from(exponent.is_negative));
        let base = if exponent.is_negative { Self::from(1).divide(self, work)? } else { self.duplicate()? };
        let power = raise(base, &count, Self::from(1), |left, right| left.multiply(right, work))?;
        Ok((power, !work.status.has_any(Status::INEXACT)))
    }

    /// The power of its magnitude, with more digits than the precision.
    fn real_power(&self, exponent: &Self, precision: i64) -> Result<Self> {
        let digits = precision + 25;
        // The exponential turns an absolute error into a relative one, so the digits before the point do not count.
        let size = self.adjusted().abs().max(1).ilog10() as i64 + 2 + exponent.adjusted();
        let work = &mut Context::working(digits + 5 + size.clamp(0, VAST));
        let logarithm = self.approximate_ln(work.precision)?.multiply(exponent, work)?;
        if let Some(stand_in) = logarithm.extreme_exp(precision)? {
            return Ok(stand_in);
        }
        // Dropping the doubtful digits lets a power that is really exact, such as 4 ** 0.5, come out so.
        let power = logarithm.approximate_exp(digits + 5)?;
        Ok(power.rescaled(power.adjusted() - digits, Rounding::HalfEven)?.0)
    }

    /// `self ** exponent % modulus` for integers, exactly.
    pub fn modular_power(&self, exponent: &Self, modulus: &Self, context: &mut Context) -> Result<Self> {
        if let Some(nan) = Self::propagate(&[self, exponent, modulus], context) {
            return nan;
        }
        let is_defined = [self, exponent, modulus].iter().all(|operand| operand.is_integer())
            && if exponent.is_zero() { !self.is_zero() } else { !exponent.is_negative }
            && !modulus.is_zero()
            && modulus.adjusted() < context.precision;
        if !is_defined {
            return Self::invalid(context);
        }
        let modulus = modulus.whole()?;
        let multiply = |left: &Natural<H>, right: &Natural<H>| Ok(left.multiply(right)?.divide(&modulus)?.1);
        let power = |base, count: &Natural<H>| raise(base, count, Natural::new(1).divide(&modulus)?.1, multiply);
        // The zeros that an exponent stands for are never written out.
        let split = |number: &Self| match number.exponent {
            zeros @ 1.. if !number.is_zero() => Ok((number.coefficient.duplicate()?, zeros as u64)),
            _ => Ok((number.whole()?, 0)),
        };
        let ((base, zeros), (count, tens)) = (split(self)?, split(exponent)?);
        let base = multiply(&base, &power(Natural::new(10), &Natural::new(zeros))?)?;
        let result = (0..tens).try_fold(power(base, &count)?, |result, _| power(result, &Natural::new(10)))?;
        Ok(Self::finite(self.is_negative && exponent.is_odd_integer(), result, 0))
    }
}
