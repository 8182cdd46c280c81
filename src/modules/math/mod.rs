//! `math` and `cmath`. This file has the functions of real numbers.

pub mod complex;
mod integers;
mod sums;
mod trigonometry;

use std::f64::consts;

use crate::os::math as c;
use crate::prelude::*;
use crate::types::float::binary::{compose, decompose};
use crate::types::int::digits::real::to_scaled_float;

fn domain_error() -> Raised {
    raise!(ValueError, "math domain error")
}

fn range_error() -> Raised {
    raise!(OverflowError, "math range error")
}

#[cold]
fn outside_domain(expected: &str, x: f64) -> Raised {
    match x.into_py().and_then(|x| x.repr()) {
        Ok(x) => raise!(ValueError, "expected {expected}, got {x}"),
        Err(raised) => raised,
    }
}

/// The result of a function that cannot overflow, so that a NaN or an infinity out of nowhere means a bad argument.
#[inline]
fn defined(x: f64, result: f64, expected: &str) -> PyResult<f64> {
    let is_fine = result.is_finite() || x.is_nan() || x.is_infinite() && !result.is_nan();
    if is_fine { Ok(result) } else { Err(outside_domain(expected, x)) }
}

/// The result of a function that is defined everywhere.
#[inline]
fn in_range(x: f64, result: f64) -> PyResult<f64> {
    if result.is_infinite() && x.is_finite() { Err(range_error()) } else { Ok(result) }
}

fn gamma_like(x: f64, function: impl Fn(f64) -> f64) -> PyResult<f64> {
    let result = function(x);
    let is_pole = x <= 0.0 && x == x.floor() && (x.is_finite() || result.is_nan());
    if is_pole { Err(outside_domain("a noninteger or positive integer", x)) } else { in_range(x, result) }
}

/// A logarithm, also of an int that no float can hold.
fn logarithm(x: &Object, function: fn(f64) -> f64) -> PyResult<f64> {
    match x.downcast::<Int>() {
        None => x.to_f64().and_then(|x| defined(x, function(x), "a positive input")),
        Some(int) if int.is_negative() || int.is_zero() => Err(raise!(ValueError, "expected a positive input")),
        Some(int) => Ok(int.to_f64().catch(exc::OverflowError)?.map(function).unwrap_or_else(|| {
            let (fraction, exponent) = to_scaled_float(int.digits());
            function(fraction) + function(2.0) * exponent as f64
        })),
    }
}

/// Rounds by the object's own method, or else as a float.
#[inline]
fn rounded(x: &Object, method: &Str, round: fn(f64) -> f64) -> PyResult<Owned> {
    let own = if x.is_exact::<Float>() { None } else { x.call_special(method, &[])? };
    own.map_or_else(|| Int::from_f64(round(x.to_f64()?)).into_py(), Ok)
}

/// `x * 2 ** exponent`, rounded once.
fn scaled(x: f64, exponent: i64) -> f64 {
    let (mantissa, own) = decompose(x);
    if x.is_finite() { compose(mantissa, exponent.saturating_add(own.into())).copysign(x) } else { x }
}

/// What `isclose` decides for two different finite numbers, from their distance and the larger magnitude.
fn is_within(distance: f64, magnitude: f64, relative: f64, absolute: f64) -> bool {
    distance <= relative * magnitude || distance <= absolute
}

fn check_tolerances(relative: f64, absolute: f64) -> PyResult<()> {
    if relative < 0.0 || absolute < 0.0 { Err(raise!(ValueError, "tolerances must be non-negative")) } else { Ok(()) }
}

fn add_constants(module: &Module) -> PyResult<()> {
    let constants =
        [("pi", consts::PI), ("e", consts::E), ("tau", consts::TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)];
    constants.into_iter().try_for_each(|(name, value)| module.add(name, value))
}

pub struct Math;

/// Functions of real numbers and of integers.
#[module(name = "math", exec = add_constants, include(integers::INTEGERS, sums::SUMS, trigonometry::TRIGONOMETRY))]
impl Math {
    /// The square root.
    #[function]
    fn sqrt(x: f64) -> PyResult<f64> {
        defined(x, x.sqrt(), "a nonnegative input")
    }

    /// The cube root.
    #[function]
    fn cbrt(x: f64) -> f64 {
        x.cbrt()
    }

    /// e to the power of `x`.
    #[function]
    fn exp(x: f64) -> PyResult<f64> {
        in_range(x, x.exp())
    }

    /// Two to the power of `x`.
    #[function]
    fn exp2(x: f64) -> PyResult<f64> {
        in_range(x, x.exp2())
    }

    /// `exp(x) - 1`, accurate for small `x`.
    #[function]
    fn expm1(x: f64) -> PyResult<f64> {
        in_range(x, x.exp_m1())
    }

    /// The logarithm to a base, which is e unless one is given.
    #[function]
    fn log(x: &Object, base: Option<&Object>) -> PyResult<f64> {
        let natural = logarithm(x, f64::ln)?;
        base.map_or(Ok(natural), |base| crate::types::float::arithmetic::divide(natural, logarithm(base, f64::ln)?))
    }

    /// The logarithm to base two.
    #[function]
    fn log2(x: &Object) -> PyResult<f64> {
        logarithm(x, f64::log2)
    }

    /// The logarithm to base ten.
    #[function]
    fn log10(x: &Object) -> PyResult<f64> {
        logarithm(x, f64::log10)
    }

    /// `log(1 + x)`, accurate for small `x`.
    #[function]
    fn log1p(x: f64) -> PyResult<f64> {
        defined(x, x.ln_1p(), "argument value > -1")
    }

    /// `x` to the power of `y`, as floats.
    #[function]
    fn pow(x: f64, y: f64) -> PyResult<f64> {
        match x.powf(y) {
            power if power.is_finite() || !x.is_finite() || !y.is_finite() => Ok(power),
            power if power.is_nan() || x == 0.0 => Err(domain_error()),
            _ => Err(range_error()),
        }
    }

    /// The error function.
    #[function]
    fn erf(x: f64) -> f64 {
        c::erf(x)
    }

    /// `1 - erf(x)`, accurate for large `x`.
    #[function]
    fn erfc(x: f64) -> f64 {
        c::erfc(x)
    }

    /// The gamma function.
    #[function]
    fn gamma(x: f64) -> PyResult<f64> {
        gamma_like(x, c::tgamma)
    }

    /// The logarithm of the gamma function's magnitude.
    #[function]
    fn lgamma(x: f64) -> PyResult<f64> {
        gamma_like(x, c::lgamma)
    }

    /// The greatest integer that is not larger.
    #[function]
    fn floor(x: &Object) -> PyResult<Owned> {
        rounded(x, name!("__floor__"), f64::floor)
    }

    /// The least integer that is not smaller.
    #[function]
    fn ceil(x: &Object) -> PyResult<Owned> {
        rounded(x, name!("__ceil__"), f64::ceil)
    }

    /// The nearest integer towards zero.
    #[function]
    fn trunc(x: &Object) -> PyResult<Owned> {
        x.call_special(name!("__trunc__"), &[])?
            .ok_or_else(|| raise!(TypeError, "type {} doesn't define __trunc__ method", x.type_name()))
    }

    /// The magnitude, as a float.
    #[function]
    fn fabs(x: f64) -> f64 {
        x.abs()
    }

    /// The magnitude of `x` with the sign of `y`.
    #[function]
    fn copysign(x: f64, y: f64) -> f64 {
        x.copysign(y)
    }

    /// `x * y + z`, rounded once.
    #[function]
    fn fma(x: f64, y: f64, z: f64) -> PyResult<f64> {
        match c::fma(x, y, z) {
            sum if sum.is_nan() && ![x, y, z].iter().any(|it| it.is_nan()) => {
                Err(raise!(ValueError, "invalid operation in fma"))
            }
            sum if sum.is_infinite() && [x, y, z].iter().all(|it| it.is_finite()) => {
                Err(raise!(OverflowError, "overflow in fma"))
            }
            sum => Ok(sum),
        }
    }

    /// What is left of `x` after taking away whole multiples of `y`. It has the sign of `x`.
    #[function]
    fn fmod(x: f64, y: f64) -> PyResult<f64> {
        Some(x % y).filter(|rest| !rest.is_nan() || x.is_nan() || y.is_nan()).ok_or_else(domain_error)
    }

    /// The distance of `x` from the nearest multiple of `y`. Ties go to the even multiple.
    #[function]
    fn remainder(x: f64, y: f64) -> PyResult<f64> {
        match c::remainder(x, y) {
            // glibc can give it the wrong sign when `y` is the least float.
            0.0 => Ok(0f64.copysign(x)),
            rest if rest.is_nan() && !x.is_nan() && !y.is_nan() => Err(domain_error()),
            rest => Ok(rest),
        }
    }

    /// The fractional and the whole part, both with the sign of `x`.
    #[function]
    fn modf(x: f64) -> (f64, f64) {
        (if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x), x.trunc())
    }

    /// A fraction of magnitude from a half up to one, and the power of two that scales it to `x`.
    #[function]
    fn frexp(x: f64) -> (f64, i32) {
        let (mantissa, exponent) = decompose(x);
        let Some(top) = mantissa.checked_ilog2().filter(|_| x.is_finite()) else { return (x, 0) };
        (compose(mantissa, -1 - i64::from(top)).copysign(x), exponent + top as i32 + 1)
    }

    /// `x * 2 ** i`.
    #[function]
    fn ldexp(x: f64, i: &Object) -> PyResult<f64> {
        if !i.is_a::<Int>() {
            return Err(raise!(TypeError, "Expected an int as second argument to ldexp."));
        }
        in_range(x, scaled(x, i.to_isize_clamped()? as i64))
    }

    /// The float that is one place, or `steps` places, from `x` towards `y`.
    #[function]
    fn nextafter(
        x: f64,
        y: f64,
        #[keyword]
        #[default(None)]
        steps: Option<&Object>,
    ) -> PyResult<f64> {
        let is_counted = steps.is_some();
        let steps = steps.map_or_else(|| Int::new(1), Object::to_index)?;
        if steps.is_negative() {
            return Err(raise!(ValueError, "steps must be a non-negative integer"));
        }
        if steps.is_zero() || x.is_nan() || y.is_nan() {
            return Ok(if steps.is_zero() || x.is_nan() { x } else { y });
        }
        // The bits of a magnitude count the floats between it and zero.
        let rank = |it: f64| i128::from(it.abs().to_bits()) * if it < 0.0 { -1 } else { 1 };
        let (steps, distance) = (steps.to_i128().unwrap_or(i128::MAX), rank(y) - rank(x));
        // A plain step to zero keeps the sign of `x`, as in C.
        if steps > distance.abs() || steps == distance.abs() && is_counted {
            return Ok(y);
        }
        let reached = rank(x) + steps * distance.signum();
        Ok(f64::from_bits(reached.unsigned_abs() as u64).copysign(if reached == 0 { x } else { reached as f64 }))
    }

    /// The value of the last bit of `x`.
    #[function]
    fn ulp(x: f64) -> f64 {
        if x.is_finite() { compose(1, decompose(x).1.into()) } else { x.abs() }
    }

    /// Whether it is neither infinite nor NaN.
    #[function]
    fn isfinite(x: f64) -> bool {
        x.is_finite()
    }

    /// Whether it is one of the two infinities.
    #[function]
    fn isinf(x: f64) -> bool {
        x.is_infinite()
    }

    /// Whether it is not a number.
    #[function]
    fn isnan(x: f64) -> bool {
        x.is_nan()
    }

    /// Whether two numbers differ by at most `abs_tol`, or by at most `rel_tol` times the larger magnitude.
    #[function]
    fn isclose(
        #[named] a: f64,
        b: f64,
        #[keyword]
        #[default(1e-09)]
        rel_tol: f64,
        #[default(0.0)] abs_tol: f64,
    ) -> PyResult<bool> {
        check_tolerances(rel_tol, abs_tol)?;
        Ok(a == b || a.is_finite() && b.is_finite() && is_within((a - b).abs(), a.abs().max(b.abs()), rel_tol, abs_tol))
    }
}
