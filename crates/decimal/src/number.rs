//! What a decimal number is made of, what can be asked of it, and how NaNs pass through operations.

use crate::context::FAR_EXPONENT;
use crate::{Context, Host, Natural, Result, Status};

/// In the order of the specification's total ordering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Finite,
    Infinite,
    SignalingNan,
    QuietNan,
}

/// A coefficient times a power of ten, an infinity, or a NaN whose coefficient is its payload.
pub struct Decimal<H: Host> {
    pub(crate) coefficient: Natural<H>,
    /// Zero unless it is finite.
    pub(crate) exponent: i64,
    pub(crate) kind: Kind,
    pub(crate) is_negative: bool,
}

impl<H: Host> From<i64> for Decimal<H> {
    #[inline]
    fn from(value: i64) -> Self {
        Self::finite(value < 0, Natural::new(value.unsigned_abs()), 0)
    }
}

impl<H: Host> Decimal<H> {
    /// A finite number. If its exponent may be out of range, it must be [fitted](Self::fit) before any other use.
    pub fn new(is_negative: bool, coefficient: Natural<H>, exponent: i64) -> Self {
        Self::finite(is_negative, coefficient, exponent.clamp(-FAR_EXPONENT, FAR_EXPONENT))
    }

    #[inline]
    pub(crate) fn finite(is_negative: bool, coefficient: Natural<H>, exponent: i64) -> Self {
        Self { coefficient, exponent, kind: Kind::Finite, is_negative }
    }

    pub(crate) fn small(is_negative: bool, coefficient: u64, exponent: i64) -> Self {
        Self::finite(is_negative, Natural::new(coefficient), exponent)
    }

    pub fn infinity(is_negative: bool) -> Self {
        Self { kind: Kind::Infinite, ..Self::small(is_negative, 0, 0) }
    }

    pub fn nan(is_negative: bool, is_signaling: bool, payload: Natural<H>) -> Self {
        let kind = if is_signaling { Kind::SignalingNan } else { Kind::QuietNan };
        Self { coefficient: payload, exponent: 0, kind, is_negative }
    }

    /// The exact value of `mantissa * 2^exponent`.
    pub fn from_binary(is_negative: bool, mantissa: u64, exponent: i32) -> Result<Self> {
        if mantissa == 0 {
            return Ok(Self::small(is_negative, 0, 0));
        }
        let (odd, exponent) = (mantissa >> mantissa.trailing_zeros(), exponent + mantissa.trailing_zeros() as i32);
        let scale = Natural::new(if exponent < 0 { 5 } else { 2 }).power(exponent.unsigned_abs())?;
        Ok(Self::finite(is_negative, scale.multiply(&Natural::new(odd))?, exponent.min(0).into()))
    }

    #[inline]
    pub fn coefficient(&self) -> &Natural<H> {
        &self.coefficient
    }

    #[inline]
    pub fn exponent(&self) -> i64 {
        self.exponent
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The exponent of its first digit, or zero if it is not finite.
    #[inline]
    pub fn adjusted(&self) -> i64 {
        if self.is_finite() { self.exponent + self.coefficient.digits() - 1 } else { 0 }
    }

    #[inline]
    pub fn is_signed(&self) -> bool {
        self.is_negative
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    pub fn is_infinite(&self) -> bool {
        self.kind == Kind::Infinite
    }

    #[inline]
    pub fn is_nan(&self) -> bool {
        self.is_qnan() || self.is_snan()
    }

    pub fn is_qnan(&self) -> bool {
        self.kind == Kind::QuietNan
    }

    pub fn is_snan(&self) -> bool {
        self.kind == Kind::SignalingNan
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.is_finite() && self.coefficient.is_zero()
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.is_zero() || self.is_finite() && self.exponent + self.coefficient.trailing_zeros() >= 0
    }

    pub fn is_normal(&self, context: &Context) -> bool {
        self.is_finite() && !self.is_zero() && self.adjusted() >= context.emin
    }

    pub fn is_subnormal(&self, context: &Context) -> bool {
        self.is_finite() && !self.is_zero() && self.adjusted() < context.emin
    }

    /// The specification's name for its class.
    pub fn number_class(&self, context: &Context) -> &'static str {
        let names = match self.kind {
            Kind::QuietNan => ["NaN"; 2],
            Kind::SignalingNan => ["sNaN"; 2],
            Kind::Infinite => ["+Infinity", "-Infinity"],
            Kind::Finite if self.is_zero() => ["+Zero", "-Zero"],
            Kind::Finite if self.is_normal(context) => ["+Normal", "-Normal"],
            Kind::Finite => ["+Subnormal", "-Subnormal"],
        };
        names[usize::from(self.is_negative)]
    }

    #[inline]
    pub fn duplicate(&self) -> Result<Self> {
        self.with_sign(self.is_negative)
    }

    #[inline]
    pub fn with_sign(&self, is_negative: bool) -> Result<Self> {
        Ok(Self { coefficient: self.coefficient.duplicate()?, is_negative, ..*self })
    }

    /// The NaN that stands for a failed operation.
    #[cold]
    pub fn failure(condition: Status, context: &mut Context) -> Result<Self> {
        context.status |= condition;
        Ok(Self::nan(false, false, Natural::new(0)))
    }

    pub(crate) fn invalid(context: &mut Context) -> Result<Self> {
        Self::failure(Status::INVALID_OPERATION, context)
    }

    /// The result of an operation, if any of its operands is a NaN: the first that signals, or else the first.
    #[inline]
    pub(crate) fn propagate(operands: &[&Self], context: &mut Context) -> Option<Result<Self>> {
        let first = operands.iter().find(|operand| operand.is_nan())?;
        Some(operands.iter().find(|operand| operand.is_snan()).unwrap_or(first).quieted(context))
    }

    #[cold]
    fn quieted(&self, context: &mut Context) -> Result<Self> {
        if self.is_snan() {
            context.status |= Status::INVALID_OPERATION;
        }
        Self { kind: Kind::QuietNan, ..self.duplicate()? }.fit(context)
    }
}
