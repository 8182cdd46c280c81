//! `bytesobject.h` and `bytearrayobject.h`.

use super::prelude::*;
use crate::types::ByteArray;
use crate::types::bytes::{BytesLike, common};
use crate::types::codecs::literals::decode_bytes_literal;

#[inline]
fn as_bytes(object: &Object) -> PyResult<&Bytes> {
    object.downcast().ok_or_else(|| raise!(TypeError, "expected bytes, {} found", object.type_name()))
}

/// Hands `join` the contents of two bytes-like objects.
fn concatenate<T>(left: &Object, right: &Object, join: impl FnOnce(&[&[u8]]) -> PyResult<T>) -> PyResult<T> {
    let content = |object| Object::extract::<BytesLike<'_>>(object).catch(exc::Exception);
    match (content(left)?, content(right)?) {
        (Some(left), Some(right)) => join(&[&left, &right]),
        _ => Err(raise!(TypeError, "can't concat {} to {}", right.type_name(), left.type_name())),
    }
}

fn check_size(size: isize) -> PyResult<usize> {
    let size = size.cast_unsigned();
    if size > isize::MAX as usize - size_of::<Bytes>() - 1 {
        return Err(raise!(OverflowError, "byte string is too large"));
    }
    Ok(size)
}

#[export]
fn PyBytes_FromString(text: &CStr) -> PyResult<Owned<Bytes>> {
    Bytes::new(text.to_bytes())
}

#[export]
unsafe fn PyBytes_FromStringAndSize(content: *const u8, size: isize) -> PyResult<Owned<Bytes>> {
    // SAFETY: the content is that long; or there is none, and the caller fills the object.
    unsafe {
        match size {
            ..=-1 => Err(raise!(SystemError, "Negative size passed to PyBytes_FromStringAndSize")),
            1.. if content.is_null() => Bytes::uninitialized(check_size(size)?),
            _ => Bytes::new(items(content, size)?),
        }
    }
}

#[export]
fn PyBytes_FromObject(object: &Object) -> PyResult<Owned<Bytes>> {
    object.to_bytes()
}

#[export]
fn PyBytes_AsString(object: &Object) -> PyResult<*mut u8> {
    as_bytes(object).map(Bytes::data)
}

#[export]
unsafe fn PyBytes_AsStringAndSize(object: &Object, content: *mut *mut u8, size: *mut usize) -> PyResult<()> {
    let bytes = as_bytes(object)?;
    // SAFETY: both are null or writable.
    unsafe {
        store(content, bytes.data());
        store(size, bytes.len());
    }
    if size.is_null() && bytes.as_slice().contains(&0) { Err(raise!(ValueError, "embedded null byte")) } else { Ok(()) }
}

#[export]
fn PyBytes_Size(object: &Object) -> PyResult<usize> {
    as_bytes(object).map(Bytes::len)
}

#[export]
fn PyBytes_Repr(bytes: &Bytes, picks_quote: bool) -> PyResult<Owned<Str>> {
    let (mut out, content) = (StrBuilder::new(), bytes.as_slice());
    if picks_quote {
        common::write_literal(&mut out, content, None)?;
    } else {
        common::write_quoted(&mut out, content, b'\'', None)?;
    }
    out.finish()
}

#[export]
unsafe fn PyBytes_DecodeEscape(input: *const u8, size: isize, errors: Option<&str>) -> PyResult<Owned<Bytes>> {
    check_size(size.max(0))?;
    // SAFETY: the input is that long.
    decode_bytes_literal(unsafe { items(input, size) }?, errors.unwrap_or("strict"))
}

#[export]
fn PyBytes_Join(separator: &Object, items: &Object) -> PyResult<Owned<Bytes>> {
    let refuse = || raise!(TypeError, "sep: expected bytes, got {}", separator.type_name());
    separator.downcast::<Bytes>().ok_or_else(refuse)?.join(items)
}

#[export]
unsafe fn PyBytes_Concat(place: *mut Option<Owned>, right: Option<&Object>) {
    // SAFETY: the caller owns the reference there.
    let Some(place) = (unsafe { place.as_mut() }) else { return };
    *place = place.take().zip(right).and_then(|(left, right)| append(left, right).ok()).map(Owned::into_object);
}

/// Grows `left` where it is if nothing else has it, so that building by pieces takes linear time.
fn append(left: Owned, right: &Object) -> PyResult<Owned<Bytes>> {
    let is_alone = left.reference_count() == 1 && left.is_exact::<Bytes>() && !left.is(right);
    let Some(tail) = right.downcast::<Bytes>().filter(|_| is_alone) else {
        return concatenate(&left, right, Bytes::concat);
    };
    // SAFETY: it is a `bytes`, and what is added to it is written at once.
    unsafe {
        let mut bytes = left.cast_into::<Bytes>();
        let length = bytes.len();
        Bytes::resize(&mut bytes, length + tail.len())?;
        bytes.data().add(length).copy_from(tail.data(), tail.len());
        Ok(bytes)
    }
}

#[export]
unsafe fn PyBytes_ConcatAndDel(place: *mut Option<Owned>, right: Option<Owned>) {
    // SAFETY: the caller owns the reference there.
    unsafe { PyBytes_Concat(place, right.as_deref()) }
}

#[export]
unsafe fn _PyBytes_Resize(place: *mut Option<Owned>, size: isize) -> PyResult<()> {
    // SAFETY: the caller owns the reference there, and fills in what is added.
    unsafe {
        let place = place.as_mut().ok_or_else(bad_call)?;
        let mut bytes = place.take().and_then(|it| it.downcast_into::<Bytes>().ok()).ok_or_else(bad_call)?;
        Bytes::resize(&mut bytes, size.try_into().map_err(|_| bad_call())?)?;
        *place = Some(bytes.into_object());
    }
    Ok(())
}

/// What the header's macro gives for an array that has no block.
#[unsafe(export_name = "_PyByteArray_empty_string")]
static mut EMPTY_STRING: [u8; 1] = [0];

#[export]
fn PyByteArray_FromObject(source: &Object) -> PyResult<Owned> {
    Object::call(ByteArray::type_object(), &[source])
}

#[export]
unsafe fn PyByteArray_FromStringAndSize(content: *const u8, size: isize) -> PyResult<Owned<ByteArray>> {
    match size {
        ..=-1 => Err(raise!(SystemError, "Negative size passed to PyByteArray_FromStringAndSize")),
        _ if content.is_null() => ByteArray::new(&[]).and_then(|array| array.resize(size).map(|()| array)),
        // SAFETY: the content is that long.
        _ => ByteArray::new(unsafe { items(content, size) }?),
    }
}

#[export]
fn PyByteArray_Concat(left: &Object, right: &Object) -> PyResult<Owned<ByteArray>> {
    concatenate(left, right, ByteArray::concat)
}

#[export]
fn PyByteArray_Size(array: &ByteArray) -> usize {
    array.len()
}

#[export]
fn PyByteArray_AsString(array: &ByteArray) -> *mut u8 {
    array.content().cast()
}

#[export]
fn PyByteArray_Resize(array: &ByteArray, size: isize) -> PyResult<()> {
    array.resize(size)
}
