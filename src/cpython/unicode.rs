//! `unicodeobject.h`.

use super::prelude::*;
use crate::types::codecs;

const HIGHEST_CHARACTER: u32 = 0x10FFFF;

fn as_str(object: &Object) -> PyResult<&Str> {
    object.downcast().ok_or_else(|| raise!(TypeError, "bad argument type for built-in operation"))
}

#[export]
unsafe fn PyUnicode_New(length: isize, highest: u32) -> PyResult<Owned<Str>> {
    match length {
        0 => Str::new(""),
        ..0 => Err(raise!(SystemError, "Negative size passed to PyUnicode_New")),
        _ if highest > HIGHEST_CHARACTER => {
            Err(raise!(SystemError, "invalid maximum character passed to PyUnicode_New"))
        }
        // SAFETY: the caller fills the string before anything reads it.
        _ => unsafe { Str::uninitialized(length as usize, highest) },
    }
}

#[export]
pub(super) fn PyUnicode_FromOrdinal(code: i32) -> PyResult<Owned<Str>> {
    let code = u32::try_from(code).ok().filter(|&code| code <= HIGHEST_CHARACTER);
    Str::from_char(code.ok_or_else(|| raise!(ValueError, "chr() arg not in range(0x110000)"))?)
}

#[export]
unsafe fn PyUnicode_FromKindAndData(width: i32, units: *const c_void, length: isize) -> PyResult<Owned<Str>> {
    // SAFETY: there are that many units of that width.
    unsafe {
        match width {
            _ if length < 0 => Err(raise!(ValueError, "size must be positive")),
            1 => Str::from_units(items(units.cast::<u8>(), length)?),
            2 => Str::from_units(items(units.cast::<u16>(), length)?),
            4 => Str::from_units(items(units.cast::<u32>(), length)?),
            _ => Err(raise!(SystemError, "invalid kind")),
        }
    }
}

#[export]
fn PyUnicode_FromString(text: &str) -> PyResult<Owned<Str>> {
    Str::new(text)
}

#[export]
unsafe fn PyUnicode_FromStringAndSize(utf8: *const u8, size: isize) -> PyResult<Owned<Str>> {
    // SAFETY: the text is that long.
    unsafe { PyUnicode_DecodeUTF8(utf8, size, None) }
}

#[export]
unsafe fn PyUnicode_DecodeUTF8(utf8: *const u8, size: isize, errors: Option<&str>) -> PyResult<Owned<Str>> {
    // SAFETY: the text is that long.
    codecs::decode_utf8(unsafe { items(utf8, size) }?, errors.unwrap_or("strict"), true).map(|(text, _)| text)
}

#[export]
fn PyUnicode_AsEncodedString(text: &Object, encoding: Option<&str>, errors: Option<&str>) -> PyResult<Owned<Bytes>> {
    codecs::encode(as_str(text)?, encoding.unwrap_or("utf-8"), errors.unwrap_or("strict"))
}

#[export]
fn PyUnicode_AsUTF8String(text: &Object) -> PyResult<Owned<Bytes>> {
    codecs::encode_utf8(as_str(text)?, "strict")
}

#[export]
unsafe fn PyUnicode_AsUTF8AndSize(text: &Object, size: *mut isize) -> PyResult<*const u8> {
    let utf8 = as_str(text).and_then(Str::to_str);
    // SAFETY: `size` is null or writable.
    unsafe { store(size, utf8.map_or(-1, |utf8| utf8.len() as isize)) };
    utf8.map(str::as_ptr)
}

#[export]
fn PyUnicode_CompareWithASCIIString(text: &Str, other: &CStr) -> i32 {
    text.chars().cmp(other.to_bytes().iter().map(|&byte| byte.into())) as i32
}

#[export]
unsafe fn PyUnicode_InternInPlace(place: *mut Owned) {
    // SAFETY: the caller owns the reference there.
    let place = unsafe { &mut *place };
    if let Some(interned) = place.exact::<Str>().and_then(|text| text.intern().map_err(Raised::clear).ok()) {
        *place = interned.into_object();
    }
}
