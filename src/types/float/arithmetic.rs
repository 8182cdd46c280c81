//! The float operators whose Python meaning differs from the hardware's.

use crate::prelude::*;

#[cold]
pub fn division_by_zero() -> Raised {
    raise!(ZeroDivisionError, "division by zero")
}

#[inline]
pub fn divide(dividend: f64, divisor: f64) -> PyResult<f64> {
    if divisor == 0.0 { Err(division_by_zero()) } else { Ok(dividend / divisor) }
}

/// The quotient rounded down, and the remainder, which has the divisor's sign.
#[inline]
pub fn divmod(dividend: f64, divisor: f64) -> PyResult<(f64, f64)> {
    let sign = divide(dividend, divisor)?;
    let mut remainder = dividend % divisor;
    let mut quotient = (dividend - remainder) / divisor;
    if remainder != 0.0 && (remainder < 0.0) != (divisor < 0.0) {
        (quotient, remainder) = (quotient - 1.0, remainder + divisor);
    }
    // The quotient is whole but for rounding error.
    let floor = quotient.floor();
    let quotient = if quotient - floor > 0.5 { floor + 1.0 } else { floor };
    Ok((quotient.copysign(sign), remainder.copysign(divisor)))
}

/// `None` when the result is complex.
#[inline]
pub fn power(base: f64, exponent: f64) -> PyResult<Option<f64>> {
    let result = base.powf(exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        Ok(Some(result))
    } else if result.is_nan() {
        Ok(None)
    } else if base == 0.0 {
        Err(raise!(ZeroDivisionError, "zero to a negative power"))
    } else {
        Err(out_of_range())
    }
}

/// The error for a result that is too large, as C reports it.
#[cold]
pub fn out_of_range() -> Raised {
    const ERANGE: u8 = 34;
    exc::OverflowError.raise(&[Int::of_byte(ERANGE), name!("Numerical result out of range")])
}
