//! `longobject.h` and `boolobject.h`: ints to and from C's numbers and text.

use super::ascii::Digits;
use super::prelude::*;
use crate::types::int::arithmetic;

/// The value of an int that fits, with no call: nearly every conversion ends here.
#[inline(always)]
fn small<T: TryFrom<i64>>(object: &Object) -> Option<T> {
    object.downcast::<Int>()?.compact()?.try_into().ok()
}

/// The value if it fits, or else whether it is negative.
fn fitted<T: TryFrom<i128>>(int: &Int) -> Result<T, bool> {
    int.to_i128().and_then(|value| value.try_into().ok()).ok_or(int.is_negative())
}

fn too_large(c_name: &str) -> Raised {
    raise!(OverflowError, "Python int too large to convert to C {c_name}")
}

fn too_big() -> Raised {
    raise!(OverflowError, "int too big to convert")
}

fn only_int(object: &Object) -> PyResult<Owned<Int>> {
    object.required_int().map(Int::retain)
}

macro_rules! constructors {
    ($($name:ident: $c:ty,)*) => {$(
        #[export]
        fn $name(value: $c) -> PyResult<Owned> {
            value.into_py()
        }
    )*};
}

constructors! {
    PyLong_FromLong: i64,
    PyLong_FromLongLong: i64,
    PyLong_FromSsize_t: isize,
    PyLong_FromInt32: i32,
    PyLong_FromInt64: i64,
    PyLong_FromUnsignedLong: u64,
    PyLong_FromUnsignedLongLong: u64,
    PyLong_FromSize_t: usize,
    PyLong_FromUInt32: u32,
    PyLong_FromUInt64: u64,
    PyLong_FromVoidPtr: usize,
}

/// A row says which objects a function takes, and how it refuses one that is too negative and one that is too large.
macro_rules! readers {
    ($($name:ident -> $c:ty: $take:path, $below:expr, $above:expr;)*) => {$(
        #[export]
        fn $name(object: &Object) -> PyResult<$c> {
            #[inline(never)]
            fn general(object: &Object) -> PyResult<$c> {
                fitted(&*$take(object)?).map_err(|is_negative| match is_negative {
                    true => $below,
                    false => $above,
                })
            }
            small(object).map_or_else(|| general(object), Ok)
        }
    )*};
}

readers! {
    PyLong_AsInt -> i32: Object::to_index, too_large("int"), too_large("int");
    PyLong_AsLong -> i64: Object::to_index, too_large("long"), too_large("long");
    PyLong_AsLongLong -> i64: Object::to_index, too_big(), too_big();
    PyLong_AsSsize_t -> isize: only_int, too_large("ssize_t"), too_large("ssize_t");
    PyLong_AsSize_t -> usize:
        only_int, raise!(OverflowError, "can't convert negative value to size_t"), too_large("size_t");
    PyLong_AsUnsignedLong -> u64:
        only_int, raise!(OverflowError, "can't convert negative value to unsigned int"), too_large("unsigned long");
    PyLong_AsUnsignedLongLong -> u64:
        only_int, raise!(OverflowError, "can't convert negative int to unsigned"), too_big();
}

macro_rules! fixed_width_readers {
    ($($name:ident: $c:ty = $c_name:literal,)*) => {$(
        #[export]
        unsafe fn $name(object: &Object, out: *mut $c) -> PyResult<()> {
            let refuse = |is_negative| match is_negative && <$c>::MIN == 0 {
                true => raise!(ValueError, "Cannot convert negative int"),
                false => too_large($c_name),
            };
            let value = small(object).map_or_else(|| fitted(&*object.to_index()?).map_err(refuse), Ok)?;
            // SAFETY: `out` is writable.
            unsafe { store(out, value) };
            Ok(())
        }
    )*};
}

fixed_width_readers! {
    PyLong_AsInt32: i32 = "int32_t",
    PyLong_AsInt64: i64 = "int64_t",
    PyLong_AsUInt32: u32 = "uint32_t",
    PyLong_AsUInt64: u64 = "uint64_t",
}

macro_rules! lenient_readers {
    ($($flagging:ident $wrapping:ident,)*) => {$(
        #[export]
        unsafe fn $flagging(object: Option<&Object>, overflow: *mut i32) -> PyResult<i64> {
            // SAFETY: `overflow` is writable.
            let report = |sign| unsafe { store(overflow, sign) };
            report(0);
            let object = object.ok_or_else(bad_call)?;
            let Some(value) = small(object) else {
                let value = fitted(&*object.to_index()?);
                return Ok(value.map_err(|is_negative| report(if is_negative { -1 } else { 1 })).unwrap_or(-1));
            };
            Ok(value)
        }

        #[export]
        fn $wrapping(object: &Object) -> PyResult<u64> {
            small(object).map_or_else(|| Ok(object.to_index()?.wrapped()), Ok)
        }
    )*};
}

lenient_readers! {
    PyLong_AsLongAndOverflow PyLong_AsUnsignedLongMask,
    PyLong_AsLongLongAndOverflow PyLong_AsUnsignedLongLongMask,
}

#[export]
fn PyLong_AsVoidPtr(object: &Object) -> PyResult<*mut c_void> {
    let is_negative = object.required_int()?.is_negative();
    let address = if is_negative { PyLong_AsLong(object)? as usize } else { PyLong_AsUnsignedLong(object)? as usize };
    Ok(std::ptr::with_exposed_provenance_mut(address))
}

#[export]
fn PyLong_FromDouble(value: f64) -> PyResult<Owned<Int>> {
    Int::from_f64(value)
}

#[export]
fn PyLong_AsDouble(object: &Object) -> PyResult<f64> {
    object.required_int()?.to_f64()
}

fn check_base(base: u32) -> PyResult<u32> {
    if base == 1 || base > 36 { Err(raise!(ValueError, "int() arg 2 must be >= 2 and <= 36")) } else { Ok(base) }
}

#[export]
unsafe fn PyLong_FromString(text: &CStr, end: *mut *const c_char, base: u32) -> PyResult<Owned<Int>> {
    let number = Int::parse(text.to_bytes(), check_base(base)?);
    // SAFETY: the text is a C string, and `end` is null or writable.
    unsafe {
        let whole = text.as_ptr().add(text.count_bytes());
        store(end, if number.is_ok() { whole } else { Digits::scan(text.as_ptr(), base, true).end });
    }
    number
}

#[export]
fn PyLong_FromUnicodeObject(text: &Str, base: u32) -> PyResult<Owned<Int>> {
    Int::parse_object(text, check_base(base)?)?.ok_or_else(bad_call)
}

#[export]
fn _PyLong_Sign(int: &Int) -> i32 {
    if int.is_negative() { -1 } else { (!int.is_zero()).into() }
}

fn sign_of(object: &Object) -> PyResult<i32> {
    object.downcast().map(_PyLong_Sign).ok_or_else(|| raise!(TypeError, "expected int, got {}", object.type_name()))
}

#[export]
unsafe fn PyLong_GetSign(object: &Object, out: *mut i32) -> PyResult<()> {
    // SAFETY: `out` is writable.
    sign_of(object).map(|sign| unsafe { store(out, sign) })
}

#[export]
fn PyLong_IsPositive(object: &Object) -> PyResult<bool> {
    sign_of(object).map(i32::is_positive)
}

#[export]
fn PyLong_IsNegative(object: &Object) -> PyResult<bool> {
    sign_of(object).map(i32::is_negative)
}

#[export]
fn PyLong_IsZero(object: &Object) -> PyResult<bool> {
    Ok(sign_of(object)? == 0)
}

#[export]
fn _PyLong_GCD(left: &Int, right: &Int) -> PyResult<Owned<Int>> {
    arithmetic::gcd(left, right)
}

#[export]
fn PyLong_GetInfo() -> PyResult<Owned> {
    crate::modules::sys::facts::int_info()
}

#[export]
fn PyBool_FromLong(value: i64) -> Borrowed {
    Borrowed::of(Bool::of(value != 0))
}

#[export]
fn Py_IsTrue(object: *const Object) -> bool {
    std::ptr::eq(object, Bool::of(true))
}

#[export]
fn Py_IsFalse(object: *const Object) -> bool {
    std::ptr::eq(object, Bool::of(false))
}
