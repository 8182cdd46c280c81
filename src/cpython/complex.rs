//! `complexobject.h`. Its arithmetic raises nothing, and reports through `errno`.

use super::convert::{FromC, IntoC};
use super::prelude::*;
use crate::object::boundary::Failure;
use crate::os::Errno;
use crate::types::Complex;
use crate::types::complex::Value;

impl Failure for Value {
    const FAILED: Self = Self::new(-1.0, 0.0);
}

impl FromC for Value {
    type Raw = Self;

    unsafe fn from_c(value: Self) -> PyResult<Self> {
        Ok(value)
    }
}

impl IntoC for Value {
    type Raw = Self;

    fn into_c(self) -> Self {
        self
    }
}

#[export]
fn PyComplex_FromDoubles(real: f64, imag: f64) -> PyResult<Owned<Complex>> {
    Complex::new(real, imag)
}

#[export]
fn PyComplex_FromCComplex(value: Value) -> PyResult<Owned> {
    value.into_py()
}

#[export]
fn PyComplex_AsCComplex(object: &Object) -> PyResult<Value> {
    object.extract()
}

#[export]
fn PyComplex_RealAsDouble(object: &Object) -> PyResult<f64> {
    Ok(object.extract::<Value>()?.real)
}

#[export]
fn PyComplex_ImagAsDouble(object: &Object) -> PyResult<f64> {
    Ok(object.extract::<Value>()?.imag)
}

#[export]
fn _Py_c_sum(left: Value, right: Value) -> Value {
    left + right
}

#[export]
fn _Py_c_diff(left: Value, right: Value) -> Value {
    left - right
}

#[export]
fn _Py_c_prod(left: Value, right: Value) -> Value {
    left * right
}

#[export]
fn _Py_c_neg(value: Value) -> Value {
    -value
}

fn undefined() -> Value {
    Errno::DOMAIN.store();
    Value::default()
}

#[export]
fn _Py_c_quot(dividend: Value, divisor: Value) -> PyResult<Value> {
    if divisor == Value::default() { Ok(undefined()) } else { dividend.divide(divisor) }
}

#[export]
fn _Py_c_pow(base: Value, exponent: Value) -> Value {
    if exponent == Value::default() {
        return 1.0.into();
    }
    // The mathematical library sets `errno` for steps that are no fault of the result.
    let (before, power) = (Errno::last(), base.polar_power(exponent));
    if power.is_some_and(Value::is_infinite) { Errno::RANGE } else { before }.store();
    power.unwrap_or_else(undefined)
}

#[export]
fn _Py_c_abs(value: Value) -> f64 {
    let size = value.magnitude();
    size.map_or(Errno::RANGE, |_| Errno(0)).store();
    size.unwrap_or(f64::INFINITY)
}
