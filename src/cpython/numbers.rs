//! `longobject.h` and `floatobject.h`.

use super::prelude::*;

#[export]
fn PyLong_FromLong(value: i64) -> PyResult<Owned<Int>> {
    Int::new(value)
}

#[export]
fn PyLong_FromLongLong(value: i64) -> PyResult<Owned<Int>> {
    Int::new(value)
}

#[export]
fn PyLong_FromUnsignedLongLong(value: u64) -> PyResult<Owned> {
    value.into_py()
}

#[export]
unsafe fn PyLong_FromString(text: &CStr, end: *mut *const c_char, base: u32) -> PyResult<Owned<Int>> {
    if base == 1 || base > 36 {
        return Err(raise!(ValueError, "int() arg 2 must be >= 2 and <= 36"));
    }
    let number = Int::parse(text.to_bytes(), base);
    // SAFETY: `end` is null or writable.
    unsafe { store(end, text.as_ptr().add(if number.is_ok() { text.count_bytes() } else { 0 })) };
    number
}

#[export]
fn PyLong_AsLong(object: &Object) -> PyResult<i64> {
    object.extract()
}

#[export]
fn PyLong_AsLongLong(object: &Object) -> PyResult<i64> {
    object.to_index()?.to_i64().ok_or_else(|| raise!(OverflowError, "int too big to convert"))
}

#[export]
fn PyLong_AsUnsignedLongLong(object: &Object) -> PyResult<u64> {
    let number = object.downcast::<Int>().ok_or_else(|| raise!(TypeError, "an integer is required"))?;
    number.to_i128().and_then(|value| value.try_into().ok()).ok_or_else(|| match number.is_negative() {
        true => raise!(OverflowError, "can't convert negative int to unsigned"),
        false => raise!(OverflowError, "int too big to convert"),
    })
}

#[export]
fn PyFloat_FromDouble(value: f64) -> PyResult<Owned<Float>> {
    Float::new(value)
}

#[export]
fn PyFloat_AsDouble(object: &Object) -> PyResult<f64> {
    object.to_f64()
}
