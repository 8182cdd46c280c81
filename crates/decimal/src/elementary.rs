//! Exponentials and logarithms, correctly rounded with halves to even.
//!
//! Each has an approximation whose relative error is below `10^-digits`. That is asked for more and more digits until
//! the error can no longer change the rounding, which must happen because the true result is irrational.

use crate::context::FAR_EXPONENT;
use crate::{Context, Decimal, Host, Natural, Result, Rounding, Status};

/// The digits that an approximation carries to absorb its own rounding errors, of which it makes far fewer than 10^9.
const GUARD: i64 = 10;
/// From this adjusted exponent on, the exponential of a number is out of range for every context.
pub(crate) const VAST: i64 = 19;

/// A context for an approximation. A precision that memory cannot hold fails here, and not after hours of work.
fn working<H: Host>(digits: i64) -> Result<Context> {
    Natural::<H>::new(1).shift_left(digits).map(|_| Context::working(digits + GUARD))
}

impl<H: Host> Decimal<H> {
    fn correctly_rounded(context: &mut Context, approximate: impl Fn(i64) -> Result<Self>) -> Result<Self> {
        let mut digits = context.precision + 5;
        loop {
            let value = approximate(digits)?;
            let error = Self::small(false, 1, value.adjusted() + 1 - digits);
            let mut trial = Context { rounding: Rounding::HalfEven, ..*context };
            let (low, high) = (value.subtract(&error, &mut trial)?, value.add(&error, &mut trial)?);
            if low.order(&high)?.is_eq() {
                context.status = trial.status;
                return Ok(low);
            }
            digits += digits / 2;
        }
    }

    /// Something that rounds as the exponential does, if it is so small or so vast that only its sign matters.
    pub(crate) fn extreme_exp(&self, precision: i64) -> Result<Option<Self>> {
        Ok(match self.adjusted() {
            VAST.. => Some(Self::small(false, 1, if self.is_negative { -FAR_EXPONENT } else { FAR_EXPONENT })),
            adjusted if adjusted < -precision - 2 => {
                let nudge = Self::small(self.is_negative, 1, -precision - 2);
                Some(Self::from(1).add(&nudge, &mut Context::working(precision + 3))?)
            }
            _ => None,
        })
    }

    /// Sums the series of the exponential of a small fraction of it, and squares that back up.
    pub(crate) fn approximate_exp(&self, digits: i64) -> Result<Self> {
        // Once memory has been found to hold so many digits, their count is safe to multiply.
        working::<H>(digits)?;
        let halvings = ((3 * digits).isqrt() + (self.adjusted() + 1).max(-digits) * 10 / 3).max(0);
        // Each squaring doubles the error.
        let work = &mut working::<H>(digits + halvings / 3)?;
        let small = self.divide(&Self::finite(false, Natural::new(2).power(halvings as u32)?, 0), work)?;
        let (mut sum, mut term, mut index) = (Self::from(1), small.duplicate()?, 1);
        while !term.is_zero() && term.adjusted() > -work.precision {
            H::poll()?;
            (sum, index) = (sum.add(&term, work)?, index + 1);
            // The later the term, the fewer of its digits reach the sum.
            let short = &mut Context::working((work.precision + term.adjusted()).max(1) + 1);
            term = term.multiply(&small.plus(short)?, short)?.divide(&Self::from(index), short)?;
        }
        (0..halvings).try_fold(sum, |power, _| H::poll().and_then(|()| power.multiply(&power, work)))
    }

    /// `ln(1 + self)` by its series, for a small number.
    fn ln_near_one(&self, work: &mut Context) -> Result<Self> {
        let (ratio, mut power, mut sum) = (self.minus(work)?, self.plus(work)?, Self::from(0));
        for index in 1.. {
            H::poll()?;
            if power.is_zero() || power.adjusted() < self.adjusted() - work.precision {
                break;
            }
            sum = sum.add(&power.divide(&Self::from(index), work)?, work)?;
            power = power.multiply(&ratio, work)?;
        }
        Ok(sum)
    }

    /// The logarithm of a number between 0.1 and 10: a guess, and the series for what that leaves.
    fn ln_of_moderate(&self, digits: i64) -> Result<Self> {
        let offset = self.subtract(&Self::from(1), &mut working::<H>(digits)?)?;
        let zeros = -offset.adjusted();
        if offset.is_zero() || zeros > 2 + digits / 12 {
            return offset.ln_near_one(&mut working::<H>(digits)?);
        }
        let guess = if digits < 120 {
            let leading = self.rescaled(-17, Rounding::Down)?.0.coefficient.small().unwrap_or(1);
            let logarithm = (leading as f64 / 1e17).ln();
            Self::small(logarithm < 0.0, (logarithm.abs() * 1e17) as u64, -17)
        } else {
            self.ln_of_moderate(digits / 8)?
        };
        // The nearer it is to 1, the more places after the point its logarithm needs.
        let work = &mut working::<H>(digits + zeros + 2)?;
        let inverse = guess.with_sign(!guess.is_negative)?.approximate_exp(digits + zeros + 4)?;
        let rest = self.multiply(&inverse, work)?.subtract(&Self::from(1), work)?;
        guess.add(&rest.ln_near_one(&mut Context::working((work.precision + rest.adjusted()).max(1) + 1))?, work)
    }

    /// Its magnitude as a number from 0.3 to 3, and a power of ten. So a number near 1 has no power to cancel.
    fn split_power_of_ten(&self) -> Result<(Self, i64)> {
        let power = self.adjusted() + i64::from(self.coefficient.digit(self.coefficient.digits() - 1) >= 3);
        Ok((Self::finite(false, self.coefficient.duplicate()?, self.exponent - power), power))
    }

    /// Of its magnitude.
    pub(crate) fn approximate_ln(&self, digits: i64) -> Result<Self> {
        let (moderate, power) = self.split_power_of_ten()?;
        let logarithm = moderate.ln_of_moderate(digits + 2)?;
        if power == 0 {
            return Ok(logarithm);
        }
        Self::from(10).ln_of_moderate(digits + 2)?.fma(&Self::from(power), &logarithm, &mut working::<H>(digits)?)
    }

    fn approximate_log10(&self, digits: i64) -> Result<Self> {
        let ((moderate, power), work) = (self.split_power_of_ten()?, &mut working::<H>(digits)?);
        let fraction =
            moderate.ln_of_moderate(digits + 2)?.divide(&Self::from(10).ln_of_moderate(digits + 2)?, work)?;
        fraction.add(&Self::from(power), work)
    }

    pub(crate) fn is_power_of_ten(&self) -> bool {
        let place = self.coefficient.trailing_zeros();
        self.coefficient.digits() == place + 1 && self.coefficient.digit(place) == 1
    }

    pub fn exp(&self, context: &mut Context) -> Result<Self> {
        if let Some(nan) = Self::propagate(&[self], context) {
            return nan;
        }
        if self.coefficient.is_zero() {
            return if self.is_finite() || self.is_negative {
                Ok(Self::from(i64::from(self.is_finite())))
            } else {
                self.duplicate()
            };
        }
        match self.extreme_exp(context.precision)? {
            Some(stand_in) => context.with_rounding(Rounding::HalfEven, |context| stand_in.fit(context)),
            None => Self::correctly_rounded(context, |digits| self.approximate_exp(digits)),
        }
    }

    /// The logarithm in any base, if it is not a finite number.
    fn special_logarithm(&self, context: &mut Context) -> Option<Result<Self>> {
        Self::propagate(&[self], context).or_else(|| match self.is_negative && !self.is_zero() {
            true => Some(Self::failure(Status::INVALID_OPERATION, context)),
            false => self.coefficient.is_zero().then(|| Ok(Self::infinity(self.is_zero()))),
        })
    }

    pub fn ln(&self, context: &mut Context) -> Result<Self> {
        self.special_logarithm(context).unwrap_or_else(|| match self.is_power_of_ten() && self.adjusted() == 0 {
            true => Ok(Self::from(0)),
            false => Self::correctly_rounded(context, |digits| self.approximate_ln(digits)),
        })
    }

    pub fn log10(&self, context: &mut Context) -> Result<Self> {
        self.special_logarithm(context).unwrap_or_else(|| match self.is_power_of_ten() {
            true => context.with_rounding(Rounding::HalfEven, |context| Self::from(self.adjusted()).fit(context)),
            false => Self::correctly_rounded(context, |digits| self.approximate_log10(digits)),
        })
    }
}
