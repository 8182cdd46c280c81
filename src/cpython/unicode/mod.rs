//! `unicodeobject.h`: making strings and reading them. Its other parts have a file each.

mod characters;
mod editing;
mod encodings;
mod operations;
mod writer;

use std::ptr::NonNull;

use super::convert::{allocate_terminated, terminated};
use super::prelude::*;

#[inline]
fn as_str(object: &Object) -> PyResult<&Str> {
    object.downcast().ok_or_else(bad_argument)
}

fn out_of_range() -> Raised {
    raise!(IndexError, "string index out of range")
}

/// The characters that C passes in 32-bit units, once they are known to be Unicode's.
pub(super) fn checked_codes(codes: &[u32]) -> PyResult<&[u32]> {
    match codes.iter().find(|&&code| code > rvm_unicode::MAX) {
        Some(code) => Err(raise!(ValueError, "character U+{code:x} is not in range [U+0000; U+10ffff]")),
        None => Ok(codes),
    }
}

#[export]
pub(super) fn PyUnicode_FromOrdinal(code: i32) -> PyResult<Owned<Str>> {
    Str::from_ordinal(code as isize)
}

#[export]
unsafe fn PyUnicode_FromKindAndData(width: i32, units: *const c_void, length: isize) -> PyResult<Owned<Str>> {
    // SAFETY: there are that many units of that width.
    unsafe {
        match width {
            _ if length < 0 => Err(raise!(ValueError, "size must be positive")),
            1 => Str::from_units(items(units.cast::<u8>(), length)?),
            2 => Str::from_units(items(units.cast::<u16>(), length)?),
            4 => Str::from_units(checked_codes(items(units.cast::<u32>(), length)?)?),
            _ => Err(raise!(SystemError, "invalid kind")),
        }
    }
}

#[export]
fn PyUnicode_FromString(utf8: &CStr) -> PyResult<Owned<Str>> {
    from_utf8(utf8.to_bytes())
}

#[export]
unsafe fn PyUnicode_FromStringAndSize(utf8: *const u8, size: isize) -> PyResult<Owned<Str>> {
    if size < 0 {
        return Err(raise!(SystemError, "Negative size passed to PyUnicode_FromStringAndSize"));
    }
    // SAFETY: the text is that long.
    from_utf8(unsafe { items(utf8, size) }?)
}

#[export]
pub(super) unsafe fn PyUnicode_FromWideChar(wide: *const u32, size: isize) -> PyResult<Owned<Str>> {
    // SAFETY: the text is that long, or ends in a NUL.
    let codes = unsafe { if size == -1 { terminated(wide, usize::MAX) } else { items(wide, size) } };
    Str::from_units(checked_codes(codes?)?)
}

#[export]
fn PyUnicode_FromObject(object: &Object) -> PyResult<Owned<Str>> {
    let refuse = || raise!(TypeError, "Can't convert '{}' object to str implicitly", object.type_name());
    object.downcast::<Str>().ok_or_else(refuse)?.to_exact()
}

#[export]
fn PyUnicode_Substring(text: &Str, start: isize, end: isize) -> PyResult<Owned<Str>> {
    if start < 0 || end < 0 {
        return Err(out_of_range());
    }
    let end = text.len().min(end as usize);
    text.substring(end.min(start as usize)..end)
}

#[export]
fn PyUnicode_GetLength(text: &Object) -> PyResult<usize> {
    as_str(text).map(Str::len)
}

#[export]
fn PyUnicode_GetSize(_text: &Object) -> PyResult<usize> {
    Err(raise!(RuntimeError, "PyUnicode_GetSize has been removed."))
}

#[export]
fn PyUnicode_ReadChar(text: &Object, index: isize) -> PyResult<u32> {
    as_str(text)?.char_at(index as usize).ok_or_else(out_of_range)
}

#[export]
fn PyUnicode_KIND(text: &Object) -> PyResult<i32> {
    Ok(text.extract::<&Str>()?.width() as i32)
}

#[export]
fn PyUnicode_DATA(text: &Object) -> PyResult<*mut u8> {
    text.extract().map(Str::data)
}

#[export]
fn PyUnicode_AsUTF8(text: &Object) -> PyResult<*const u8> {
    as_str(text)?.to_str().map(str::as_ptr)
}

#[export]
unsafe fn PyUnicode_AsUTF8AndSize(text: &Object, size: *mut isize) -> PyResult<*const u8> {
    let utf8 = as_str(text).and_then(Str::to_str);
    // SAFETY: `size` is null or writable.
    unsafe { store(size, utf8.map_or(-1, |utf8| utf8.len() as isize)) };
    utf8.map(str::as_ptr)
}

/// Writes the first `count` of a string's characters and the NUL after them.
///
/// # Safety
/// `out` has room for them.
unsafe fn copy_codes(text: &Str, out: *mut u32, count: usize) {
    // SAFETY: as the caller promises.
    text.chars().chain([0]).take(count).enumerate().for_each(|(index, code)| unsafe { out.add(index).write(code) });
}

#[export]
unsafe fn PyUnicode_AsUCS4(text: &Str, out: *mut u32, room: isize, with_nul: bool) -> PyResult<*mut u32> {
    let (count, room) = (text.len() + usize::from(with_nul), usize::try_from(room).map_err(|_| bad_call())?);
    if out.is_null() {
        return Err(bad_call());
    }
    // SAFETY: neither write goes past the room that `out` has.
    unsafe {
        if count > room {
            copy_codes(Str::empty(), out, room.min(with_nul.into()));
            return Err(raise!(SystemError, "string is longer than the buffer"));
        }
        copy_codes(text, out, count);
    }
    Ok(out)
}

#[export]
fn PyUnicode_AsUCS4Copy(text: &Str) -> PyResult<NonNull<u32>> {
    allocate_terminated(text.chars())
}

#[export]
unsafe fn PyUnicode_AsWideChar(text: &Object, out: *mut u32, room: isize) -> PyResult<usize> {
    let text = as_str(text)?;
    if out.is_null() {
        return Ok(text.len() + 1);
    }
    let room = usize::try_from(room).map_err(|_| bad_call())?;
    // SAFETY: `out` has that much room.
    unsafe { copy_codes(text, out, room) };
    Ok(text.len().min(room))
}

#[export]
unsafe fn PyUnicode_AsWideCharString(text: &Object, size: *mut usize) -> PyResult<NonNull<u32>> {
    let text = as_str(text)?;
    if size.is_null() {
        refuse_nul(text)?;
    }
    // SAFETY: `size` is null or writable.
    unsafe { store(size, text.len()) };
    allocate_terminated(text.chars())
}

fn refuse_nul(text: &Str) -> PyResult<()> {
    if text.chars().any(|code| code == 0) { Err(raise!(ValueError, "embedded null character")) } else { Ok(()) }
}

#[export]
unsafe fn PyUnicode_InternInPlace(place: *mut Option<Owned>) {
    // SAFETY: the caller owns the reference there.
    let Some(Some(place)) = (unsafe { place.as_mut() }) else { return };
    // Extensions compare interned strings by address, so a static one has to give way to the table's.
    if let Some(interned) = place.exact::<Str>().and_then(|text| text.canonical().map_err(Raised::clear).ok()) {
        *place = interned.into_object();
    }
}

#[export]
unsafe fn PyUnicode_InternImmortal(place: *mut Option<Owned>) {
    // SAFETY: the caller owns the reference there.
    unsafe {
        PyUnicode_InternInPlace(place);
        place.as_ref().and_then(Option::as_ref).inspect(|text| text.immortalize());
    }
}

#[export]
fn PyUnicode_InternFromString(text: &str) -> PyResult<Owned<Str>> {
    Str::interned(text)
}
