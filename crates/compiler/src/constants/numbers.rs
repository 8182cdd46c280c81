//! Arithmetic on constants, to the last bit as it would be done at run time.

use std::ops::Neg;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
use rvm_bytecode::BinaryOperator::{self, *};
use rvm_bytecode::Constant;

const MAX_INT_BITS: u64 = 128;
/// Whole exponents up to this are applied to a complex number by multiplying.
const MAX_MULTIPLIED_EXPONENT: f64 = 100.0;

/// The real and imaginary parts.
type Complex = (f64, f64);

pub enum Number {
    Int(BigInt),
    Float(f64),
    Complex(Complex),
}

impl Number {
    pub fn of(value: &Constant) -> Option<Number> {
        match value {
            Constant::Bool(value) => Some(Number::Int(u8::from(*value).into())),
            Constant::Int(value) => Some(Number::Int((**value).clone())),
            Constant::Float(value) => Some(Number::Float(*value)),
            Constant::Complex(real, imaginary) => Some(Number::Complex((*real, *imaginary))),
            _ => None,
        }
    }

    /// The real part, and the imaginary one if it is complex.
    fn parts(&self) -> Option<(f64, Option<f64>)> {
        match *self {
            Number::Int(ref value) => Some((value.to_f64().filter(|value| value.is_finite())?, None)),
            Number::Float(value) => Some((value, None)),
            Number::Complex((real, imaginary)) => Some((real, Some(imaginary))),
        }
    }
}

impl From<Number> for Constant {
    fn from(number: Number) -> Constant {
        match number {
            Number::Int(value) => Constant::int(value),
            Number::Float(value) => Constant::Float(value),
            Number::Complex((real, imaginary)) => Constant::Complex(real, imaginary),
        }
    }
}

impl Neg for Number {
    type Output = Number;

    fn neg(self) -> Number {
        match self {
            Number::Int(value) => Number::Int(-value),
            Number::Float(value) => Number::Float(-value),
            Number::Complex((real, imaginary)) => Number::Complex((-real, -imaginary)),
        }
    }
}

pub fn binary(operator: BinaryOperator, left: Number, right: Number) -> Option<Number> {
    match (&left, &right) {
        (Number::Int(left), Number::Int(right)) if operator == TrueDivide => ratio(left, right).map(Number::Float),
        (Number::Int(left), Number::Int(right)) if operator != Power || !right.is_negative() => {
            integers(operator, left, right).map(Number::Int)
        }
        _ => match (left.parts()?, right.parts()?) {
            ((base, None), (exponent, None)) if operator == Power => power(base, exponent),
            ((left, None), (right, None)) => floats(operator, left, right).map(Number::Float),
            (left, right) => complexes(operator, left, right).map(Number::Complex),
        },
    }
}

fn integers(operator: BinaryOperator, left: &BigInt, right: &BigInt) -> Option<BigInt> {
    let is_trivial = left.is_zero() || right.is_zero();
    let fits = |bits: Option<u64>| is_trivial || bits.is_some_and(|bits| bits <= MAX_INT_BITS);
    match operator {
        Add => Some(left + right),
        Subtract => Some(left - right),
        And => Some(left & right),
        Or => Some(left | right),
        Xor => Some(left ^ right),
        Multiply => fits(Some(left.bits() + right.bits())).then(|| left * right),
        FloorDivide => (!right.is_zero()).then(|| left.div_floor(right)),
        Remainder => (!right.is_zero()).then(|| left.mod_floor(right)),
        Power => right.to_u32().filter(|&n| fits(left.bits().checked_mul(n.into()))).map(|n| left.pow(n)),
        Lshift => right.to_u64().filter(|&count| fits(left.bits().checked_add(count))).map(|count| left << count),
        Rshift => right.to_u64().map(|count| left >> count.min(left.bits())),
        _ => None,
    }
}

/// The float nearest to a quotient, unless it is out of the normal range.
fn ratio(numerator: &BigInt, denominator: &BigInt) -> Option<f64> {
    if denominator.is_zero() {
        return None;
    }
    let sign = if numerator.is_negative() == denominator.is_negative() { 1.0 } else { -1.0 };
    // A quotient of 60 bits or so, whose last bit says whether it is exact, rounds the right way.
    let shift = i32::try_from(60 + denominator.bits() as i64 - numerator.bits() as i64).ok()?;
    let dividend = numerator.magnitude() << shift.max(0);
    let (quotient, remainder) = dividend.div_rem(&(denominator.magnitude() << (-shift).max(0)));
    let scaled = (quotient.to_u64()? | u64::from(!remainder.is_zero())) as f64;
    let result = sign * scaled * 2f64.powi(-shift / 2) * 2f64.powi(-shift - -shift / 2);
    (result.is_normal() && result.abs() > f64::MIN_POSITIVE || numerator.is_zero() && result == 0.0).then_some(result)
}

fn floats(operator: BinaryOperator, left: f64, right: f64) -> Option<f64> {
    let remainder = left % right;
    let is_short = remainder != 0.0 && (remainder < 0.0) != (right < 0.0);
    match operator {
        Add => Some(left + right),
        Subtract => Some(left - right),
        Multiply => Some(left * right),
        _ if right == 0.0 => None,
        TrueDivide => Some(left / right),
        Remainder if remainder == 0.0 => Some(0f64.copysign(right)),
        Remainder => Some(if is_short { remainder + right } else { remainder }),
        FloorDivide => {
            let quotient = (left - remainder) / right - f64::from(u8::from(is_short));
            let whole = quotient.floor() + f64::from(u8::from(quotient - quotient.floor() > 0.5));
            Some(if quotient == 0.0 { 0f64.copysign(left / right) } else { whole })
        }
        _ => None,
    }
}

fn power(base: f64, exponent: f64) -> Option<Number> {
    let is_finite = base.is_finite() && exponent.is_finite();
    if is_finite && base < 0.0 && exponent.fract() != 0.0 {
        return complexes(Power, (base, Some(0.0)), (exponent, None)).map(Number::Complex);
    }
    let result = base.powf(exponent);
    (result.is_finite() || !is_finite).then_some(Number::Float(result))
}

/// A real operand has no imaginary part at all, so that it keeps the other's signed zeros and infinities.
fn complexes(operator: BinaryOperator, left: (f64, Option<f64>), right: (f64, Option<f64>)) -> Option<Complex> {
    let result = match (operator, left, right) {
        (Add, (a, b), (c, d)) => return Some((a + c, b.unwrap_or(-0.0) + d.unwrap_or(-0.0))),
        (Subtract, (a, b), (c, d)) => return Some((a - c, b.unwrap_or(-0.0) - d.unwrap_or(0.0))),
        (Multiply, (a, Some(b)), (c, None)) | (Multiply, (c, None), (a, Some(b))) => return Some((a * c, b * c)),
        (Multiply, (a, Some(b)), (c, Some(d))) => multiply((a, b), (c, d)),
        (TrueDivide, (a, Some(b)), (c, None)) => return (c != 0.0).then_some((a / c, b / c)),
        (TrueDivide, (a, b), (c, Some(d))) => divide(a, b, (c, d)),
        (Power, (a, b), (c, d)) => complex_power((a, b.unwrap_or(0.0)), (c, d.unwrap_or(0.0))),
        _ => return None,
    };
    // Errors, and the rules for recovering infinities, are left to run time.
    (result.0.is_finite() && result.1.is_finite()).then_some(result)
}

fn multiply((a, b): Complex, (c, d): Complex) -> Complex {
    (a * c - b * d, a * d + b * c)
}

/// Smith's method.
fn divide(a: f64, b: Option<f64>, (c, d): Complex) -> Complex {
    let (real, imaginary, scale) = if c.abs() >= d.abs() {
        let ratio = d / c;
        (b.map_or(a, |b| a + b * ratio), b.map_or(-a * ratio, |b| b - a * ratio), c + d * ratio)
    } else {
        let ratio = c / d;
        (b.map_or(a * ratio, |b| a * ratio + b), b.map_or(-a, |b| b * ratio - a), c * ratio + d)
    };
    (real / scale, imaginary / scale)
}

fn complex_power(base: Complex, (real, imaginary): Complex) -> Complex {
    if imaginary == 0.0 && real.fract() == 0.0 && real.abs() <= MAX_MULTIPLIED_EXPONENT {
        let (mut result, mut square, mut exponent) = ((1.0, 0.0), base, real.abs() as u32);
        while exponent > 0 {
            if exponent & 1 != 0 {
                result = multiply(result, square);
            }
            (square, exponent) = (multiply(square, square), exponent >> 1);
        }
        return if real > 0.0 { result } else { divide(1.0, Some(0.0), result) };
    }
    if base == (0.0, 0.0) {
        return if imaginary == 0.0 && real > 0.0 { (0.0, 0.0) } else { (f64::NAN, f64::NAN) };
    }
    let (radius, angle) = (base.0.hypot(base.1), base.1.atan2(base.0));
    let (mut length, mut phase) = (radius.powf(real), angle * real);
    if imaginary != 0.0 {
        length *= (-angle * imaginary).exp();
        phase += imaginary * radius.ln();
    }
    (length * phase.cos(), length * phase.sin())
}
