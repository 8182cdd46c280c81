//! `floatobject.h` and `pystrtod.h`.

use std::ptr::NonNull;
use std::slice;

use super::convert::allocate_terminated;
use super::prelude::*;
use crate::types::float::text::{self, Notation, Style};
use crate::types::scalar::{Kind, Scalar};

#[export]
fn PyFloat_FromDouble(value: f64) -> PyResult<Owned<Float>> {
    Float::new(value)
}

#[export]
fn PyFloat_FromString(text: &Object) -> PyResult<Owned<Float>> {
    Float::new(text.parse_float()?)
}

#[export]
fn PyFloat_AsDouble(object: Option<&Object>) -> PyResult<f64> {
    object.ok_or_else(bad_argument)?.to_f64()
}

#[export]
fn PyFloat_GetMax() -> f64 {
    f64::MAX
}

#[export]
fn PyFloat_GetMin() -> f64 {
    f64::MIN_POSITIVE
}

#[export]
fn PyFloat_GetInfo() -> PyResult<Owned> {
    crate::modules::sys::facts::float_info()
}

macro_rules! formats {
    ($($size:literal $letter:literal: $pack:ident $unpack:ident,)*) => {$(
        #[export]
        unsafe fn $pack(value: f64, out: *mut u8, little_endian: bool) -> PyResult<()> {
            let scalar = Scalar { kind: Kind::Float, size: $size, is_big_endian: !little_endian };
            let refuse = || raise!(OverflowError, "float too large to pack with {} format", $letter);
            let bits = scalar.encode_float(value).ok_or_else(refuse)?;
            // SAFETY: there is room for one.
            scalar.store(bits, unsafe { slice::from_raw_parts_mut(out, $size) });
            Ok(())
        }

        #[export]
        unsafe fn $unpack(bytes: *const u8, little_endian: bool) -> PyResult<f64> {
            let scalar = Scalar { kind: Kind::Float, size: $size, is_big_endian: !little_endian };
            // SAFETY: there is a whole one.
            Ok(scalar.decode_float(scalar.load(unsafe { items(bytes, $size) }?)))
        }
    )*};
}

formats! {
    2 'e': PyFloat_Pack2 PyFloat_Unpack2,
    4 'f': PyFloat_Pack4 PyFloat_Unpack4,
    8 'd': PyFloat_Pack8 PyFloat_Unpack8,
}

#[export]
unsafe fn PyOS_string_to_double(start: *const u8, end: *mut *const u8, overflow: Option<&Type>) -> PyResult<f64> {
    // Parsers point into long texts, so only what might belong to a number is measured.
    let mut previous = b'e';
    let mut may_belong = |byte: u8| {
        let allows_sign = std::mem::replace(&mut previous, byte).eq_ignore_ascii_case(&b'e');
        byte.is_ascii_alphanumeric() || byte == b'.' || allows_sign && matches!(byte, b'+' | b'-')
    };
    // SAFETY: the text is a C string, which is read no further than its NUL, and `end` is null or writable.
    unsafe {
        start.as_ref().ok_or_else(bad_call)?;
        let word = items(start, (0..).take_while(|&at| may_belong(*start.add(at))).count() as isize)?;
        let (value, used) = text::parse_prefix(word).map_or((0.0, 0), |(value, rest)| (value, word.len() - rest.len()));
        store(end, start.add(used));
        let shown = || CStr::from_ptr(start.cast()).to_string_lossy();
        match overflow {
            _ if used == 0 || end.is_null() && *start.add(used) != 0 => {
                Err(raise!(ValueError, "could not convert string to float: '{:.200}'", shown()))
            }
            Some(class) if value.is_infinite() && !word[used - 1].is_ascii_alphabetic() => {
                Err(class.raise_message(format_args!("value too large to convert to float: '{:.200}'", shown())))
            }
            _ => Ok(value),
        }
    }
}

#[export]
unsafe fn PyOS_double_to_string(
    value: f64,
    code: i32,
    precision: i32,
    flags: i32,
    kind: *mut i32,
) -> PyResult<NonNull<u8>> {
    let (code, precision) = (code as u8, usize::try_from(precision).map_err(|_| bad_call())?);
    let notation = match code {
        b'e' | b'E' => Notation::Scientific(precision),
        b'f' | b'F' => Notation::Fixed(precision),
        b'g' | b'G' => Notation::General(precision),
        b'r' if precision == 0 => Notation::Shortest,
        _ => return Err(bad_call()),
    };
    let [always_signed, point_zero, alternate, unsigned_zero] = [1, 2, 4, 8].map(|flag| flags & flag != 0);
    let uppercase = code.is_ascii_uppercase();
    let mut text = text::format(value, Style { notation, uppercase, alternate, unsigned_zero, point_zero })?;
    if always_signed && text[0] != b'-' {
        text.insert(0, b'+')?;
    }
    // SAFETY: `kind` is null or writable.
    unsafe { store(kind, if value.is_nan() { 2 } else { value.is_infinite().into() }) };
    allocate_terminated(text.iter().copied())
}
