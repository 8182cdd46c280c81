//! `longintrepr.h`, and the part of `longobject.h` that sees an int as digits or as bytes.

use std::ptr::{self, NonNull};
use std::slice;

use super::prelude::*;
use crate::types::int::digits::{self, Digit};

const NATIVE_ORDER: i32 = 2;
const UNSIGNED_BUFFER: i32 = 4;
const REJECT_NEGATIVE: i32 = 8;
const ALLOW_INDEX: i32 = 16;
const DEFAULTS: i32 = -1;

fn is_little_endian(flags: i32) -> bool {
    if flags & NATIVE_ORDER != 0 { cfg!(target_endian = "little") } else { flags & 1 != 0 }
}

fn expect_int(object: &Object) -> PyResult<&Int> {
    object.downcast().ok_or_else(|| raise!(TypeError, "expect int, got {}", object.type_name()))
}

/// # Safety
/// `start` is null, or has room for `size` bytes that nothing else uses for `'a`.
unsafe fn room<'a>(start: *mut u8, size: isize) -> PyResult<&'a mut [u8]> {
    match size {
        0 => Ok(&mut []),
        // SAFETY: as the caller promises.
        1.. if !start.is_null() => Ok(unsafe { slice::from_raw_parts_mut(start, size as usize) }),
        _ => Err(bad_call()),
    }
}

#[export]
unsafe fn PyLong_AsNativeBytes(object: &Object, out: *mut u8, size: isize, flags: i32) -> PyResult<usize> {
    let flags = if flags == DEFAULTS { NATIVE_ORDER | UNSIGNED_BUFFER } else { flags };
    // SAFETY: the buffer is that long.
    let out = unsafe { room(out, size) }?;
    let int = if flags & ALLOW_INDEX != 0 { object.to_index()? } else { expect_int(object)?.retain() };
    if int.is_negative() && flags & REJECT_NEGATIVE != 0 {
        return Err(raise!(ValueError, "Cannot convert negative int"));
    }
    int.write_wrapped(out, is_little_endian(flags));
    // The answer is a size that is enough, and need not be the least: for a small int it is a word.
    let enough = (int.bits() / 8 + 1) as usize;
    let ample = if PyUnstable_Long_IsCompact(&int) { size_of::<usize>() } else { enough };
    Ok(match out.len() {
        0 => ample,
        size if int.fits_bytes(size, int.is_negative() || flags & UNSIGNED_BUFFER == 0) => size.min(ample),
        _ => enough,
    })
}

#[export]
unsafe fn _PyLong_AsByteArray(
    int: &Int,
    out: *mut u8,
    size: isize,
    little_endian: bool,
    signed: bool,
    raises: bool,
) -> PyResult<()> {
    // SAFETY: the buffer is that long.
    let out = unsafe { room(out, size) }?;
    if raises {
        return int.to_bytes_into(out, little_endian, signed);
    }
    int.write_wrapped(out, little_endian);
    // The failure is silent.
    if int.fits_bytes(out.len(), signed) && (signed || !int.is_negative()) { Ok(()) } else { Err(Raised) }
}

#[export]
unsafe fn _PyLong_FromByteArray(
    bytes: *const u8,
    size: isize,
    little_endian: bool,
    signed: bool,
) -> PyResult<Owned<Int>> {
    // SAFETY: there are that many bytes.
    Int::from_bytes(unsafe { items(bytes, size) }?, little_endian, signed)
}

#[export]
unsafe fn PyLong_FromNativeBytes(bytes: *const u8, size: isize, flags: i32) -> PyResult<Owned<Int>> {
    let signed = flags == DEFAULTS || flags & UNSIGNED_BUFFER == 0;
    // SAFETY: there are that many bytes.
    unsafe { _PyLong_FromByteArray(bytes, size, is_little_endian(flags), signed) }
}

#[export]
unsafe fn PyLong_FromUnsignedNativeBytes(bytes: *const u8, size: isize, flags: i32) -> PyResult<Owned<Int>> {
    // SAFETY: there are that many bytes.
    unsafe { _PyLong_FromByteArray(bytes, size, is_little_endian(flags), false) }
}

#[export]
fn _PyLong_NumBits(int: &Int) -> u64 {
    int.bits()
}

#[export]
fn PyUnstable_Long_IsCompact(int: &Int) -> bool {
    int.digits().len() < 2
}

#[export]
fn PyUnstable_Long_CompactValue(int: &Int) -> Option<i64> {
    int.compact()
}

#[export]
unsafe fn _PyLong_New(count: isize) -> PyResult<Owned<Int>> {
    // SAFETY: the caller writes the digits.
    unsafe { Int::uninitialized(count.try_into().map_err(|_| bad_call())?) }
}

#[export]
fn _PyLong_Copy(int: &Int) -> PyResult<Owned<Int>> {
    Int::from_digits(int.is_negative(), int.digits())
}

#[export]
unsafe fn _PyLong_FromDigits(negative: bool, count: isize, first: *const Digit) -> PyResult<Owned<Int>> {
    // SAFETY: there are that many digits.
    Int::from_digits(negative, digits::trim(unsafe { items(first, count) }?))
}

/// `PyLongLayout`: the bits and bytes of a digit, the order of digits, and that of bytes. -1 is least significant first.
static LAYOUT: [i8; 4] =
    [digits::BITS as i8, size_of::<Digit>() as i8, -1, if cfg!(target_endian = "little") { -1 } else { 1 }];

#[export]
fn PyLong_GetNativeLayout() -> *const i8 {
    LAYOUT.as_ptr()
}

/// `PyLongExport`: a value that fits, or else digits.
#[repr(C)]
struct Export {
    value: i64,
    is_negative: bool,
    count: usize,
    digits: *const Digit,
    owner: Option<Owned<Int>>,
}

pin_layout!(Export: 40, is_negative @ 8, count @ 16, digits @ 24, owner @ 32);

impl Export {
    const fn of(value: i64) -> Self {
        Self { value, is_negative: false, count: 0, digits: ptr::null(), owner: None }
    }
}

#[export]
unsafe fn PyLong_Export(object: &Object, out: *mut c_void) -> PyResult<()> {
    // SAFETY: `out` is writable.
    let put = |export: Export| unsafe { store(out.cast(), export) };
    let int = expect_int(object).inspect_err(|_| put(Export::of(0)))?;
    let (count, digits) = (int.digits().len(), int.digits().as_ptr());
    let large = || Export { value: 0, is_negative: int.is_negative(), count, digits, owner: Some(int.retain()) };
    put(int.to_i64().map_or_else(large, Export::of));
    Ok(())
}

#[export]
unsafe fn PyLong_FreeExport(export: *mut c_void) {
    // SAFETY: `PyLong_Export` filled it.
    drop(unsafe { export.cast::<Export>().as_mut() }.and_then(|export| export.owner.take()));
}

/// A writer is its unfinished int, with the sign in the lowest bit of the address.
#[export]
unsafe fn PyLongWriter_Create(negative: bool, count: isize, digits: *mut *mut Digit) -> PyResult<*mut c_void> {
    // SAFETY: `digits` is writable, and the caller writes them all before it finishes the int.
    unsafe {
        store(digits, ptr::null_mut());
        let int =
            if count > 0 { _PyLong_New(count)? } else { return Err(raise!(ValueError, "ndigits must be positive")) };
        store(digits, int.digits_pointer());
        Ok(int.into_raw().as_ptr().map_addr(|address| address | usize::from(negative)).cast())
    }
}

#[export]
unsafe fn PyLongWriter_Finish(writer: *mut c_void) -> PyResult<Owned<Int>> {
    // SAFETY: `PyLongWriter_Create` made it, and the caller is through with it.
    let int = unsafe { unfinished(writer) }.ok_or_else(bad_call)?;
    if int.digits().iter().any(|&digit| digit > digits::MASK) {
        return Err(raise!(ValueError, "a digit does not fit in {} bits", digits::BITS));
    }
    Ok(Int::normalize(int, writer.addr() & 1 != 0))
}

#[export]
unsafe fn PyLongWriter_Discard(writer: *mut c_void) {
    // SAFETY: `PyLongWriter_Create` made it, and the caller is through with it.
    drop(unsafe { unfinished(writer) });
}

/// # Safety
/// The writer is null, or is given up by the caller.
unsafe fn unfinished(writer: *mut c_void) -> Option<Owned<Int>> {
    // SAFETY: as the caller promises.
    NonNull::new(writer.map_addr(|address| address & !1).cast()).map(|int| unsafe { Owned::from_raw(int) })
}
