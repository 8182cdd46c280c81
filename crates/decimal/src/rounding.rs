//! Fitting results to a context, and the operations that only round.

use std::cmp::Ordering;

use crate::{Context, Decimal, Host, Kind, Natural, Result, Rounding, Status};

impl Rounding {
    /// Whether to go away from zero, given how the dropped digits, which are not all zero, compare with a half.
    #[inline]
    pub(crate) fn goes_up(self, is_negative: bool, last_digit: u64, tail: Ordering) -> bool {
        match self {
            Self::Up => true,
            Self::Down => false,
            Self::Ceiling => !is_negative,
            Self::Floor => is_negative,
            Self::HalfUp => tail.is_ge(),
            Self::HalfDown => tail.is_gt(),
            Self::HalfEven => tail.is_gt() || tail.is_eq() && last_digit % 2 == 1,
            Self::ZeroFiveUp => last_digit.is_multiple_of(5),
        }
    }
}

impl<H: Host> Decimal<H> {
    /// A finite number with another exponent, whatever its length then, and what that did to it.
    #[inline]
    pub(crate) fn rescaled(&self, exponent: i64, rounding: Rounding) -> Result<(Self, Status)> {
        let dropped = exponent - self.exponent;
        let (coefficient, status) = if dropped <= 0 || self.is_zero() {
            (self.coefficient.shift_left((-dropped).max(0))?, Status::NONE)
        } else {
            let kept = self.coefficient.shift_right(dropped)?;
            match self.coefficient.tail(dropped) {
                None => (kept, Status::ROUNDED),
                Some(tail) => {
                    let goes_up = rounding.goes_up(self.is_negative, kept.last_digit(), tail);
                    (if goes_up { kept.successor()? } else { kept }, Status::ROUNDED | Status::INEXACT)
                }
            }
        };
        Ok((Self::finite(self.is_negative, coefficient, exponent), status))
    }

    /// The same, but a carry that makes it longer than `digits` raises the exponent instead.
    #[inline]
    pub(crate) fn rescaled_within(&self, exponent: i64, digits: i64, rounding: Rounding) -> Result<(Self, Status)> {
        let (result, status) = self.rescaled(exponent, rounding)?;
        if result.coefficient.digits() <= digits {
            return Ok((result, status));
        }
        Ok((Self::finite(self.is_negative, result.coefficient.shift_right(1)?, exponent + 1), status))
    }

    /// Rounds it to the context's precision and brings its exponent into range, as ends nearly every operation.
    #[inline]
    pub fn fit(self, context: &mut Context) -> Result<Self> {
        let fits = self.is_finite()
            && self.coefficient.digits() <= context.precision
            && (context.emin..=context.etop()).contains(&self.exponent);
        if fits { Ok(self) } else { self.fit_slowly(context) }
    }

    fn fit_slowly(self, context: &mut Context) -> Result<Self> {
        let greatest = if context.clamp { context.etop() } else { context.emax };
        if !self.is_finite() {
            let payload = self.coefficient.last_digits(context.precision - i64::from(context.clamp))?;
            return Ok(Self { coefficient: payload, ..self });
        }
        if self.is_zero() {
            let exponent = self.exponent.clamp(context.etiny(), greatest);
            if exponent != self.exponent {
                context.status |= Status::CLAMPED;
            }
            return Ok(Self { exponent, ..self });
        }
        let adjusted = self.adjusted();
        let least = (adjusted - context.precision + 1).max(context.etiny());
        let (result, mut status) = match self.exponent < least {
            true => self.rescaled_within(least, context.precision, context.rounding)?,
            false => (self, Status::NONE),
        };
        if adjusted < context.emin {
            status |= Status::SUBNORMAL;
            if status.has_any(Status::INEXACT) {
                status |= if result.is_zero() { Status::UNDERFLOW | Status::CLAMPED } else { Status::UNDERFLOW };
            }
        }
        context.status |= status;
        if result.adjusted() > context.emax {
            context.status |= Status::OVERFLOW | Status::INEXACT | Status::ROUNDED;
            let is_infinite = context.rounding.goes_up(result.is_negative, 0, Ordering::Greater)
                && context.rounding != Rounding::ZeroFiveUp;
            return if is_infinite {
                Ok(Self::infinity(result.is_negative))
            } else {
                Self::largest(result.is_negative, context)
            };
        }
        if result.exponent > greatest {
            context.status |= Status::CLAMPED;
            return Ok(result.rescaled(greatest, context.rounding)?.0);
        }
        Ok(result)
    }

    fn largest(is_negative: bool, context: &Context) -> Result<Self> {
        Ok(Self::finite(is_negative, Natural::from_digits(context.precision, |_| 9)?, context.etop()))
    }

    /// Fits a number that was read from text, where a payload that is too long is a mistake.
    pub fn fit_literal(self, context: &mut Context) -> Result<Self> {
        let room = context.precision - i64::from(context.clamp);
        if self.is_nan() && !self.coefficient.is_zero() && self.coefficient.digits() > room {
            return Self::failure(Status::CONVERSION_SYNTAX, context);
        }
        self.fit(context)
    }

    /// A number as it is, unless no context could hold it so.
    #[inline]
    pub fn fit_exactly(self, context: &mut Context) -> Result<Self> {
        let mut widest = Context::WIDEST;
        let result = self.fit(&mut widest)?;
        if widest.status.has_any(Status::ROUNDED | Status::CLAMPED) { Self::invalid(context) } else { Ok(result) }
    }

    /// Drops trailing zeros, but does not raise the exponent above a limit.
    pub(crate) fn stripped(self, greatest: i64) -> Result<Self> {
        match self.coefficient.trailing_zeros().min(greatest - self.exponent) {
            ..=0 => Ok(self),
            zeros => Ok(Self::finite(self.is_negative, self.coefficient.shift_right(zeros)?, self.exponent + zeros)),
        }
    }

    /// The specification's `reduce`.
    pub fn normalize(&self, context: &mut Context) -> Result<Self> {
        Self::propagate(&[self], context).unwrap_or_else(|| match self.duplicate()?.fit(context)? {
            result if result.coefficient.is_zero() => Ok(Self { exponent: 0, ..result }),
            result => result.stripped(if context.clamp { context.etop() } else { context.emax }),
        })
    }

    #[inline]
    pub fn quantize(&self, model: &Self, context: &mut Context) -> Result<Self> {
        match (self.kind, model.kind) {
            (_, Kind::Finite) => self.quantize_to(model.exponent, context),
            (Kind::Infinite, Kind::Infinite) => self.duplicate(),
            _ => Self::propagate(&[self, model], context).unwrap_or_else(|| Self::invalid(context)),
        }
    }

    /// The same value, or the nearest, with this exponent.
    pub fn quantize_to(&self, exponent: i64, context: &mut Context) -> Result<Self> {
        let is_too_long = |number: &Self| {
            !number.is_zero() && (number.adjusted() > context.emax || number.adjusted() - exponent >= context.precision)
        };
        if !self.is_finite() || !(context.etiny()..=context.emax).contains(&exponent) || is_too_long(self) {
            return Self::propagate(&[self], context).unwrap_or_else(|| Self::invalid(context));
        }
        let (result, status) = self.rescaled(exponent, context.rounding)?;
        if is_too_long(&result) {
            return Self::invalid(context);
        }
        context.status |= status;
        result.fit(context)
    }

    pub fn to_integral_exact(&self, context: &mut Context) -> Result<Self> {
        if self.exponent >= 0 {
            return Self::propagate(&[self], context).unwrap_or_else(|| self.duplicate());
        }
        let (result, status) = self.rescaled(0, context.rounding)?;
        context.status |= status;
        Ok(result)
    }

    pub fn to_integral_value(&self, context: &mut Context) -> Result<Self> {
        let mut quiet = *context;
        let result = self.to_integral_exact(&mut quiet);
        context.status |= quiet.status & Status::INVALID;
        result
    }

    fn next(&self, is_downwards: bool, context: &mut Context) -> Result<Self> {
        if let Some(nan) = Self::propagate(&[self], context) {
            return nan;
        }
        if self.is_infinite() {
            return if self.is_negative == is_downwards {
                self.duplicate()
            } else {
                Self::largest(self.is_negative, context)
            };
        }
        let rounding = if is_downwards { Rounding::Floor } else { Rounding::Ceiling };
        let mut quiet = Context { rounding, status: Status::NONE, ..*context };
        let fitted = self.duplicate()?.fit(&mut quiet)?;
        if quiet.status.has_any(Status::INEXACT) {
            return Ok(fitted);
        }
        fitted.add(&Self::small(is_downwards, 1, context.etiny() - 1), &mut quiet)
    }

    pub fn next_plus(&self, context: &mut Context) -> Result<Self> {
        self.next(false, context)
    }

    pub fn next_minus(&self, context: &mut Context) -> Result<Self> {
        self.next(true, context)
    }

    pub fn next_toward(&self, goal: &Self, context: &mut Context) -> Result<Self> {
        if let Some(nan) = Self::propagate(&[self, goal], context) {
            return nan;
        }
        let result = match self.order(goal)? {
            Ordering::Equal => return self.with_sign(goal.is_negative),
            order => self.next(order.is_gt(), context)?,
        };
        if result.is_infinite() {
            context.status |= Status::OVERFLOW | Status::INEXACT | Status::ROUNDED;
        } else if !result.is_normal(context) {
            context.status |= if result.is_zero() { Status::SUBNORMAL | Status::CLAMPED } else { Status::SUBNORMAL };
            context.report_inexact();
        }
        Ok(result)
    }
}
