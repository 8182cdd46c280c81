//! The strings that C makes blank and then fills in.

use std::ptr;

use super::{as_str, out_of_range};
use crate::cpython::prelude::*;
use crate::types::str::highest_of;

fn check_modifiable(text: &Str) -> PyResult<()> {
    if text.is_modifiable() { Ok(()) } else { Err(raise!(SystemError, "Cannot modify a string currently used")) }
}

fn form_name(text: &Str) -> &'static str {
    match text.highest() {
        0x7F => "ascii",
        0xFF => "latin1",
        0xFFFF => "UCS2",
        _ => "UCS4",
    }
}

#[export]
unsafe fn PyUnicode_New(length: isize, highest: u32) -> PyResult<Owned<Str>> {
    match length {
        0 => Ok(Str::empty().retain()),
        ..0 => Err(raise!(SystemError, "Negative size passed to PyUnicode_New")),
        _ if highest > rvm_unicode::MAX => {
            Err(raise!(SystemError, "invalid maximum character passed to PyUnicode_New"))
        }
        // SAFETY: the caller fills the string before anything reads it.
        _ => unsafe { Str::uninitialized(length as usize, highest) },
    }
}

#[export]
fn PyUnicode_WriteChar(text: &Object, index: isize, code: u32) -> PyResult<()> {
    let text = as_str(text)?;
    let at = usize::try_from(index).ok().filter(|&at| at < text.len()).ok_or_else(out_of_range)?;
    check_modifiable(text)?;
    if code > text.highest() {
        return Err(raise!(ValueError, "character out of range"));
    }
    // SAFETY: just checked.
    unsafe { text.overwrite(at, &[code]) };
    Ok(())
}

#[export]
fn PyUnicode_Fill(text: &Str, start: isize, length: isize, code: u32) -> PyResult<usize> {
    check_modifiable(text)?;
    let start = usize::try_from(start).map_err(|_| out_of_range())?;
    if code > text.highest() {
        return Err(raise!(ValueError, "fill character is bigger than the string maximum character"));
    }
    let count = text.len().saturating_sub(start).min(length.max(0) as usize);
    // SAFETY: just checked.
    unsafe { text.fill(start.min(text.len()), count, code) };
    Ok(count)
}

#[export]
fn PyUnicode_CopyCharacters(to: &Str, at: isize, from: &Str, start: isize, most: isize) -> PyResult<usize> {
    let (at, start) = (at as usize, start as usize);
    if at > to.len() || start > from.len() {
        return Err(out_of_range());
    }
    let most = usize::try_from(most).map_err(|_| raise!(SystemError, "how_many cannot be negative"))?;
    let (count, length) = (most.min(from.len() - start), to.len());
    if count > length - at {
        return Err(raise!(SystemError, "Cannot write {count} characters at {at} in a string of {length} characters"));
    }
    if count == 0 {
        return Ok(0);
    }
    check_modifiable(to)?;
    with_units!(from, |units| {
        let units = &units[start..start + count];
        if from.highest() > to.highest() && highest_of(units) > to.highest() {
            let (from, to) = (form_name(from), form_name(to));
            return Err(raise!(SystemError, "Cannot copy {from} characters into a string of {to} characters"));
        }
        let apart = ptr::eq(to, from).then(|| HeapVec::from_slice(units)).transpose()?;
        // SAFETY: just checked, and a string's own characters were copied first.
        unsafe { to.overwrite(at, apart.as_deref().unwrap_or(units)) };
    });
    Ok(count)
}

#[export]
unsafe fn PyUnicode_Resize(place: *mut Option<Owned>, length: isize) -> PyResult<()> {
    // SAFETY: the caller owns the reference there, which is checked to be a string's, and fills in what is added.
    unsafe {
        match place.as_ref().and_then(Option::as_ref) {
            Some(text) if text.is_a::<Str>() && length >= 0 => Str::resize(&mut *place.cast(), length as usize),
            _ => Err(bad_call()),
        }
    }
}

#[export]
unsafe fn PyUnicode_Append(place: *mut Option<Owned>, right: Option<&Object>) {
    let joined = |left: Option<Owned>| {
        let mut left = left.and_then(|left| left.downcast_into::<Str>().ok()).ok_or_else(bad_call)?;
        Str::append(&mut left, right.and_then(Object::downcast).ok_or_else(bad_call)?).map(|()| left.into_object())
    };
    // SAFETY: the caller owns the reference there.
    match unsafe { place.as_mut() } {
        Some(place) => *place = joined(place.take()).ok(),
        None => _ = bad_call(),
    }
}

#[export]
unsafe fn PyUnicode_AppendAndDel(place: *mut Option<Owned>, right: Option<Owned>) {
    // SAFETY: the caller owns the reference there.
    unsafe { PyUnicode_Append(place, right.as_deref()) }
}
