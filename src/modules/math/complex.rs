//! `cmath`. The formulas are Kahan's, from "Branch Cuts for Complex Elementary Functions", and the values at
//! infinities and NaNs are those of the C standard's Annex G.

use std::f64::consts::{E, FRAC_PI_2, LN_2, LN_10};

use super::{add_constants, check_tolerances, domain_error, is_within, range_error};
use crate::os::math as c;
use crate::prelude::*;
use crate::types::complex::Value;

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;
/// Sums and norms of smaller numbers cannot overflow.
const LARGE: f64 = f64::MAX / 4.0;
/// About the logarithm of that.
const LARGE_EXPONENT: f64 = 708.3964185322641;
/// An even power of two that makes any subnormal normal.
const MAGNIFIER: f64 = (1u64 << 54) as f64;

fn parts(z: Value) -> (f64, f64) {
    (z.real, z.imag)
}

fn times_i(z: Value) -> Value {
    Value::new(-z.imag, z.real)
}

fn over_i(z: Value) -> Value {
    Value::new(z.imag, -z.real)
}

fn is_large(z: Value) -> bool {
    z.real.abs() > LARGE || z.imag.abs() > LARGE
}

/// `log(2 * abs(z))` for a large `z`.
fn large_logarithm(z: Value) -> f64 {
    (z.real / 2.0).hypot(z.imag / 2.0).ln() + 2.0 * LN_2
}

fn square_root(z: Value) -> Value {
    let (x, y) = parts(z);
    let larger = match (x.abs(), y.abs()) {
        (_, INFINITY) => return Value::new(INFINITY, y),
        (0.0, 0.0) => return Value::new(0.0, y),
        (x, y) if x < f64::MIN_POSITIVE && y < f64::MIN_POSITIVE => {
            let (x, y) = (x * (MAGNIFIER / 2.0), y * (MAGNIFIER / 2.0));
            (x + x.hypot(y)).sqrt() / MAGNIFIER.sqrt()
        }
        (x, y) => 2.0 * (x / 8.0 + (x / 8.0).hypot(y / 8.0)).sqrt(),
    };
    let smaller = y.abs() / (2.0 * larger);
    if x >= 0.0 { Value::new(larger, smaller.copysign(y)) } else { Value::new(smaller, larger.copysign(y)) }
}

fn logarithm(z: Value) -> PyResult<Value> {
    let (x, y) = (z.real.abs(), z.imag.abs());
    let real = match x.hypot(y) {
        0.0 => return Err(domain_error()),
        _ if is_large(z) => (x / 2.0).hypot(y / 2.0).ln() + LN_2,
        _ if x < f64::MIN_POSITIVE && y < f64::MIN_POSITIVE => {
            (x * (MAGNIFIER / 2.0)).hypot(y * (MAGNIFIER / 2.0)).ln() - 53.0 * LN_2
        }
        0.71..=1.73 => ((x.max(y) - 1.0) * (x.max(y) + 1.0) + x.min(y) * x.min(y)).ln_1p() / 2.0,
        magnitude => magnitude.ln(),
    };
    Ok(Value::new(real, z.imag.atan2(z.real)))
}

/// `first(x) * cos(y) + second(x) * sin(y) * 1j`, for functions that grow like the exponential.
fn revolve(z: Value, first: fn(f64) -> f64, second: fn(f64) -> f64) -> PyResult<Value> {
    let (x, y) = parts(z);
    let zero_or_nan = |length: f64| if length == 0.0 { 0.0 } else { NAN };
    let result = match y {
        _ if x.is_nan() => Value::new(NAN, if y == 0.0 { y } else { NAN }),
        _ if y.is_infinite() => return Err(domain_error()),
        _ if y.is_nan() && x.is_infinite() => Value::new(INFINITY, NAN),
        _ if y.is_nan() && x == 0.0 => Value::new(zero_or_nan(first(x)), zero_or_nan(second(x))),
        0.0 if x.is_infinite() => Value::new(first(x), y * second(x).signum()),
        _ => {
            // A result can be in range although its length is not.
            let (x, factor) = if first(x).abs() > LARGE { (x - x.signum(), E) } else { (x, 1.0) };
            Value::new(first(x) * y.cos() * factor, second(x) * y.sin() * factor)
        }
    };
    if z.is_finite() && result.is_infinite() { Err(range_error()) } else { Ok(result) }
}

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module)?;
    module.add("infj", Value::new(0.0, INFINITY))?;
    module.add("nanj", Value::new(0.0, NAN))
}

pub struct ComplexMath;

/// Functions of complex numbers. On a branch cut, the sign of a zero tells which side is meant.
#[module(name = "cmath", exec = exec)]
impl ComplexMath {
    /// The square root whose real part is not negative.
    #[function]
    fn sqrt(z: Value) -> Value {
        square_root(z)
    }

    /// e to the power of `z`.
    #[function]
    fn exp(z: Value) -> PyResult<Value> {
        if z.real == -INFINITY && !z.imag.is_finite() {
            Ok(Value::new(0.0, 0.0))
        } else {
            revolve(z, f64::exp, f64::exp)
        }
    }

    /// The logarithm to a base, which is e unless one is given.
    #[function]
    fn log(z: Value, base: Option<Value>) -> PyResult<Value> {
        let natural = logarithm(z)?;
        let Some(base) = base else { return Ok(natural) };
        natural.divide(logarithm(base)?).catch(exc::ZeroDivisionError)?.ok_or_else(domain_error)
    }

    /// The logarithm to base ten.
    #[function]
    fn log10(z: Value) -> PyResult<Value> {
        Ok(logarithm(z)?.map(|part| part / LN_10))
    }

    /// The hyperbolic cosine.
    #[function]
    fn cosh(z: Value) -> PyResult<Value> {
        revolve(z, f64::cosh, f64::sinh)
    }

    /// The hyperbolic sine.
    #[function]
    fn sinh(z: Value) -> PyResult<Value> {
        revolve(z, f64::sinh, f64::cosh)
    }

    /// The hyperbolic tangent.
    #[function]
    fn tanh(z: Value) -> PyResult<Value> {
        Ok(match parts(z) {
            (x, y) if x.is_finite() && y.is_infinite() => return Err(domain_error()),
            (x, y) if x.is_infinite() && !y.is_finite() => Value::new(x.signum(), 0.0),
            (x, y) if x == 0.0 && y.is_nan() || x.is_nan() && y == 0.0 => z,
            (x, y) if x.is_nan() || y.is_nan() => Value::new(NAN, NAN),
            (x, y) if x.abs() > LARGE_EXPONENT => {
                Value::new(x.signum(), 4.0 * y.sin() * y.cos() * (-2.0 * x.abs()).exp())
            }
            (x, y) => {
                let (along, across, secant) = (x.tanh(), y.tan(), x.cosh().recip());
                let divisor = 1.0 + (along * across) * (along * across);
                Value::new(along * (1.0 + across * across) / divisor, across / divisor * secant * secant)
            }
        })
    }

    /// The cosine.
    #[function]
    fn cos(z: Value) -> PyResult<Value> {
        Self::cosh(times_i(z))
    }

    /// The sine.
    #[function]
    fn sin(z: Value) -> PyResult<Value> {
        Self::sinh(times_i(z)).map(over_i)
    }

    /// The tangent.
    #[function]
    fn tan(z: Value) -> PyResult<Value> {
        Self::tanh(times_i(z)).map(over_i)
    }

    /// The inverse of the cosine.
    #[function]
    fn acos(z: Value) -> Value {
        match parts(z) {
            (x, y) if is_large(z) => {
                Value::new(y.abs().atan2(x), large_logarithm(z).copysign(if y.is_nan() { 1.0 } else { -y }))
            }
            (0.0, y) if y.is_nan() => Value::new(FRAC_PI_2, NAN),
            (x, y) => {
                let (minus, plus) = (square_root(Value::new(1.0 - x, -y)), square_root(Value::new(1.0 + x, y)));
                Value::new(2.0 * minus.real.atan2(plus.real), c::asinh(plus.real * minus.imag - plus.imag * minus.real))
            }
        }
    }

    /// The inverse of the hyperbolic cosine.
    #[function]
    fn acosh(z: Value) -> Value {
        match parts(z) {
            (x, y) if is_large(z) => Value::new(large_logarithm(z), y.atan2(x)),
            (0.0, y) if y.is_nan() => Value::new(NAN, FRAC_PI_2),
            (x, y) => {
                let (minus, plus) = (square_root(Value::new(x - 1.0, y)), square_root(Value::new(x + 1.0, y)));
                Value::new(c::asinh(minus.real * plus.real + minus.imag * plus.imag), 2.0 * minus.imag.atan2(plus.real))
            }
        }
    }

    /// The inverse of the hyperbolic sine.
    #[function]
    fn asinh(z: Value) -> Value {
        match parts(z) {
            (x, y) if is_large(z) => {
                Value::new(large_logarithm(z).copysign(if x.is_nan() { 1.0 } else { x }), y.atan2(x.abs()))
            }
            (x, 0.0) if x.is_nan() => z,
            (x, y) => {
                let (plus, minus) = (square_root(Value::new(1.0 + y, -x)), square_root(Value::new(1.0 - y, x)));
                let real = c::asinh(plus.real * minus.imag - minus.real * plus.imag);
                Value::new(real, y.atan2(plus.real * minus.real - plus.imag * minus.imag))
            }
        }
    }

    /// The inverse of the hyperbolic tangent.
    #[function]
    fn atanh(z: Value) -> PyResult<Value> {
        Ok(match parts(z) {
            (x, y) if z.is_infinite() || x == 0.0 && y.is_nan() => {
                Value::new(if x.is_nan() { 0.0 } else { 0.0f64.copysign(x) }, FRAC_PI_2 * y.signum())
            }
            _ if z.is_nan() => Value::new(NAN, NAN),
            (x, _) if x < 0.0 => -Self::atanh(-z)?,
            (x, y) if x.max(y.abs()) > LARGE.sqrt() => {
                let half = (x / 2.0).hypot(y / 2.0);
                Value::new(x / 4.0 / half / half, FRAC_PI_2.copysign(y))
            }
            (1.0, 0.0) => return Err(domain_error()),
            (1.0, y) if y.abs() < f64::MIN_POSITIVE.sqrt() => {
                Value::new(-(y.abs().sqrt() / y.hypot(2.0).sqrt()).ln(), (2.0f64.atan2(-y.abs()) / 2.0).copysign(y))
            }
            (x, y) => Value::new(
                (4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)).ln_1p() / 4.0,
                (2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0,
            ),
        })
    }

    /// The inverse of the sine.
    #[function]
    fn asin(z: Value) -> Value {
        over_i(Self::asinh(times_i(z)))
    }

    /// The inverse of the tangent.
    #[function]
    fn atan(z: Value) -> PyResult<Value> {
        Self::atanh(times_i(z)).map(over_i)
    }

    /// The angle, from -pi to pi.
    #[function]
    fn phase(z: Value) -> f64 {
        z.imag.atan2(z.real)
    }

    /// The magnitude and the angle.
    #[function]
    fn polar(z: Value) -> PyResult<(f64, f64)> {
        Ok((z.magnitude().ok_or_else(range_error)?, Self::phase(z)))
    }

    /// The number with this magnitude and angle.
    #[function]
    fn rect(r: f64, phi: f64) -> PyResult<Value> {
        Ok(match (r, phi) {
            (0.0, _) if !phi.is_finite() => Value::new(0.0, 0.0),
            _ if phi.is_infinite() && !r.is_nan() => return Err(domain_error()),
            _ if phi.is_nan() && r.is_infinite() => Value::new(INFINITY, NAN),
            (_, 0.0) => Value::new(r, if r.is_nan() { 0.0 } else { phi * r.signum() }),
            _ => Value::new(r * phi.cos(), r * phi.sin()),
        })
    }

    /// Whether both parts are finite.
    #[function]
    fn isfinite(z: Value) -> bool {
        z.is_finite()
    }

    /// Whether either part is infinite.
    #[function]
    fn isinf(z: Value) -> bool {
        z.is_infinite()
    }

    /// Whether either part is not a number.
    #[function]
    fn isnan(z: Value) -> bool {
        z.is_nan()
    }

    /// Whether two numbers differ by at most `abs_tol`, or by at most `rel_tol` times the larger magnitude.
    #[function]
    fn isclose(
        #[named] a: Value,
        b: Value,
        #[keyword]
        #[default(1e-09)]
        rel_tol: f64,
        #[default(0.0)] abs_tol: f64,
    ) -> PyResult<bool> {
        check_tolerances(rel_tol, abs_tol)?;
        let size = |z: Value| z.real.hypot(z.imag);
        Ok(parts(a) == parts(b)
            || a.is_finite() && b.is_finite() && is_within(size(a - b), size(a).max(size(b)), rel_tol, abs_tol))
    }
}
