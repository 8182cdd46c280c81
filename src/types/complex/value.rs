//! Complex arithmetic. Infinities are kept where the plain formulas would give only NaNs, as in Annex G of C.

use std::ops::{Add, Mul, Neg, Sub};

use crate::object::PyResult;
use crate::types::float::arithmetic::division_by_zero;
use crate::types::float::text::parse_prefix;
use crate::types::int::digits::text::strip;

/// `Py_complex`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct Value {
    pub real: f64,
    pub imag: f64,
}

impl From<f64> for Value {
    fn from(real: f64) -> Self {
        Self::new(real, 0.0)
    }
}

impl Value {
    pub const fn new(real: f64, imag: f64) -> Self {
        Self { real, imag }
    }

    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self::new(change(self.real), change(self.imag))
    }

    pub fn conjugate(self) -> Self {
        Self::new(self.real, -self.imag)
    }

    pub fn is_finite(self) -> bool {
        self.real.is_finite() && self.imag.is_finite()
    }

    pub fn is_infinite(self) -> bool {
        self.real.is_infinite() || self.imag.is_infinite()
    }

    pub fn is_nan(self) -> bool {
        self.real.is_nan() || self.imag.is_nan()
    }

    fn is_lost(self) -> bool {
        self.real.is_nan() && self.imag.is_nan()
    }

    /// Which way an infinite value points, with parts of size one or zero.
    fn direction(self) -> Self {
        self.map(|part| f64::from(u8::from(part.is_infinite())).copysign(part))
    }

    fn plain_product(self, other: Self) -> Self {
        Self::new(self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real)
    }

    /// The distance from zero, or `None` if that is too large.
    pub fn magnitude(self) -> Option<f64> {
        Some(self.real.hypot(self.imag)).filter(|size| size.is_finite() || !self.is_finite())
    }

    pub fn divide(self, divisor: Self) -> PyResult<Self> {
        let (Self { real, imag }, scale) = (self, Scale::of(divisor)?);
        let quotient = match scale.by_real {
            true => Self::new(real + imag * scale.ratio, imag - real * scale.ratio),
            false => Self::new(real * scale.ratio + imag, imag * scale.ratio - real),
        };
        Ok(match quotient.map(|part| part / scale.size) {
            quotient if !quotient.is_lost() => quotient,
            _ if self.is_infinite() && divisor.is_finite() => {
                self.direction().plain_product(divisor.conjugate()).map(|part| part * f64::INFINITY)
            }
            _ if self.is_finite() && divisor.is_infinite() => {
                self.plain_product(divisor.direction().conjugate()).map(|part| part * 0.0)
            }
            quotient => quotient,
        })
    }

    /// Divides a real number, which has no imaginary zero whose sign could sway the result's.
    pub fn divide_real(dividend: f64, divisor: Self) -> PyResult<Self> {
        let scale = Scale::of(divisor)?;
        let parts = if scale.by_real { Self::new(1.0, -scale.ratio) } else { Self::new(scale.ratio, -1.0) };
        Ok(match parts.map(|part| dividend * part / scale.size) {
            quotient if quotient.is_lost() && dividend.is_finite() && divisor.is_infinite() => {
                divisor.direction().conjugate().map(|part| dividend * part * 0.0)
            }
            quotient => quotient,
        })
    }

    pub fn power(self, exponent: Self) -> PyResult<Self> {
        let zero_power = || raise!(ZeroDivisionError, "zero to a negative or complex power");
        let result = if exponent.imag == 0.0 && exponent.real.fract() == 0.0 && exponent.real.abs() <= 100.0 {
            match self.whole_power(exponent.real.abs() as u32) {
                power if exponent.real > 0.0 => power,
                power if power == Self::default() => return Err(zero_power()),
                power => Self::from(1.0).divide(power)?,
            }
        } else {
            self.polar_power(exponent).ok_or_else(zero_power)?
        };
        if result.is_infinite() { Err(raise!(OverflowError, "complex exponentiation")) } else { Ok(result) }
    }

    /// Zero has no negative or complex power.
    pub fn polar_power(self, exponent: Self) -> Option<Self> {
        if self == Self::default() {
            return if exponent.imag != 0.0 || exponent.real < 0.0 { None } else { Some(Self::default()) };
        }
        let (size, angle) = (self.real.hypot(self.imag), self.imag.atan2(self.real));
        let (mut length, mut phase) = (size.powf(exponent.real), angle * exponent.real);
        if exponent.imag != 0.0 {
            (length, phase) = (length * (-angle * exponent.imag).exp(), phase + exponent.imag * size.ln());
        }
        Some(Self::new(length * phase.cos(), length * phase.sin()))
    }

    fn whole_power(self, exponent: u32) -> Self {
        let squares = std::iter::successors(Some(self), |&square| Some(square * square));
        let bits = (0..u32::BITS - exponent.leading_zeros()).zip(squares);
        bits.filter(|(bit, _)| exponent >> bit & 1 == 1).fold(1.0.into(), |product, (_, square)| product * square)
    }

    /// Reads what `complex()` accepts, once it has no underscores and no outer spaces.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let imaginary = |text: &[u8]| match text.strip_suffix(b"j").or_else(|| text.strip_suffix(b"J"))? {
            b"" | b"+" => Some(1.0),
            b"-" => Some(-1.0),
            number => parse_prefix(number).filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value),
        };
        let text = if let [b'(', inside @ .., b')'] = text { strip(inside) } else { text };
        match parse_prefix(text) {
            Some((real, [])) => Some(real.into()),
            Some((real, rest @ [b'+' | b'-', ..])) => Some(Self::new(real, imaginary(rest)?)),
            _ => Some(Self::new(0.0, imaginary(text)?)),
        }
    }
}

/// A divisor scaled by its larger part, so that no step overflows needlessly: Smith's method.
struct Scale {
    by_real: bool,
    ratio: f64,
    size: f64,
}

impl Scale {
    fn of(divisor: Value) -> PyResult<Self> {
        if divisor == Value::default() {
            return Err(division_by_zero());
        }
        let by_real = divisor.real.abs() >= divisor.imag.abs();
        let (large, small) = if by_real { (divisor.real, divisor.imag) } else { (divisor.imag, divisor.real) };
        let ratio = small / large;
        Ok(Self { by_real, ratio, size: large + small * ratio })
    }
}

impl Add for Value {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.real + other.real, self.imag + other.imag)
    }
}

impl Sub for Value {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.real - other.real, self.imag - other.imag)
    }
}

impl Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(f64::neg)
    }
}

impl Mul for Value {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let product = self.plain_product(other);
        if !product.is_lost() {
            return product;
        }
        let terms = [self.real, self.imag].map(|part| other.map(|it| it * part));
        if !(self.is_infinite() || other.is_infinite() || terms.iter().any(|term| term.is_infinite())) {
            return product;
        }
        let tamed = |value: Self| match value.is_infinite() {
            true => value.direction(),
            false => value.map(|part| if part.is_nan() { 0f64.copysign(part) } else { part }),
        };
        tamed(self).plain_product(tamed(other)).map(|part| part * f64::INFINITY)
    }
}
