//! Making, reading and releasing values.

use std::ffi::{c_char, c_void};
use std::ptr::NonNull;

use super::arguments::{Outcome, array, give, known_flags, misuse, not_null, required, text};
use super::vm::{answer, produce};
use super::*;
use crate::prelude::*;
use crate::types::codecs;

/// cbindgen:ignore
pub type rvm_pyobject = Object;

/// The bytes of an integer are in two's complement. Without this they have no sign.
pub const RVM_INT_SIGNED: u32 = 1;
/// The most significant byte comes first. Without this it comes last.
pub const RVM_INT_BIG_ENDIAN: u32 = 2;

/// Releases a value and sets it to `None`. It leaves the error alone, and ignores NULL and stale handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_release(vm: *mut rvm_vm, value: *mut rvm_value) {
    // SAFETY: the pointers are as the header says.
    let (Some(vm), Some(value)) = (unsafe { (vm.as_ref(), value.as_mut().map(std::mem::take)) }) else { return };
    if value.kind == RVM_OBJECT && vm.runtime.instance().panic_message().is_none() {
        vm.enter(|_| vm.handles.release(&value));
    }
}

/// Copies a value, such as a callback's argument that the host wants to keep. The copy is released separately.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_retain(vm: *mut rvm_vm, value: *const rvm_value, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| vm.object(value, "the value")) }
}

/// Makes a `str` of UTF-8 text. `size` may be `RVM_NUL_TERMINATED`. Invalid text raises `UnicodeDecodeError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_str_new(
    vm: *mut rvm_vm,
    utf8: *const c_char,
    size: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |_| Ok(codecs::decode(text(utf8, size, "the text")?, "utf-8", "strict").into_py()?)) }
}

/// Runs the body of a call whose result is items that a value keeps.
///
/// # Safety
/// As for [`answer`], with two results.
pub(super) unsafe fn lend<T>(
    vm: *mut rvm_vm,
    first: *mut *const T,
    count: *mut usize,
    body: impl FnOnce(&rvm_vm) -> Outcome<(*const T, usize)>,
) -> rvm_status {
    let mut items = Default::default();
    // SAFETY: as the caller promises.
    unsafe {
        let status = answer(vm, &raw mut items, body);
        give(first, items.0);
        give(count, items.1);
        status
    }
}

/// Gives the UTF-8 form of a `str`, with a NUL after it. It lasts as long as the value. A string with lone surrogates
/// has none, and raises `UnicodeEncodeError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_to_utf8(
    vm: *mut rvm_vm,
    text: *const rvm_value,
    data: *mut *const c_char,
    size: *mut usize,
) -> rvm_status {
    // SAFETY: the pointers are as the header says. The string keeps its UTF-8 form, and the handle keeps the string.
    unsafe {
        lend(vm, data, size, |vm| {
            Ok(vm.object(text, "the text")?.extract().map(|utf8: &str| (utf8.as_ptr().cast(), utf8.len()))?)
        })
    }
}

/// Makes a `bytes` of a copy of the data, which may be NULL if `size` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_bytes_new(
    vm: *mut rvm_vm,
    data: *const c_void,
    size: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |_| Ok(array(data.cast::<u8>(), size, "the data")?.into_py()?)) }
}

/// Gives the content of a `bytes`, with a NUL after it. It lasts as long as the value, and must not be written. For a
/// `bytearray` and the like, there is `rvm_buffer_get`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_to_bytes(
    vm: *mut rvm_vm,
    bytes: *const rvm_value,
    data: *mut *const c_void,
    size: *mut usize,
) -> rvm_status {
    // SAFETY: the pointers are as the header says. The handle keeps the object.
    unsafe {
        lend(vm, data, size, |vm| {
            vm.typed::<Bytes>(bytes, "the value").map(|bytes| (bytes.data().cast_const().cast(), bytes.len()))
        })
    }
}

/// Gives 1 or 0, as `bool(value)` decides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_to_bool(vm: *mut rvm_vm, value: *const rvm_value, out: *mut i32) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |vm| Ok(vm.object(value, "the value")?.is_true()?.into())) }
}

/// Reads an `int`, or anything with `__index__`. One that does not fit raises `OverflowError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_to_int(vm: *mut rvm_vm, value: *const rvm_value, out: *mut i64) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |vm| Ok(vm.object(value, "the value")?.extract()?)) }
}

/// The same for an unsigned number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_to_uint(vm: *mut rvm_vm, value: *const rvm_value, out: *mut u64) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |vm| Ok(vm.object(value, "the value")?.extract()?)) }
}

/// Reads a `float`, or anything with `__float__` or `__index__`. It does not parse text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_to_float(vm: *mut rvm_vm, value: *const rvm_value, out: *mut f64) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |vm| Ok(vm.object(value, "the value")?.to_f64()?)) }
}

/// Makes an `int` of an unsigned number. Above `INT64_MAX` it is an object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_uint_new(vm: *mut rvm_vm, number: u64, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |_| Ok(number.into_py()?)) }
}

/// Makes an `int` of any size, as `int(text, base)` does. `size` may be `RVM_NUL_TERMINATED`. A base other than 0 or 2
/// to 36 is `RVM_MISUSE`. `rvm_str` goes the other way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_int_parse(
    vm: *mut rvm_vm,
    digits: *const c_char,
    size: usize,
    base: u32,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |_| match base {
            0 | 2..=36 => Ok(Int::parse(text(digits, size, "the text")?, base).into_py()?),
            _ => Err(misuse(format_args!("the base must be 0 or from 2 to 36, not {base}"))),
        })
    }
}

/// Whether the bytes are little-endian, and whether they are signed.
fn integer_form(flags: u32) -> Outcome<(bool, bool)> {
    known_flags(flags, RVM_INT_SIGNED | RVM_INT_BIG_ENDIAN)?;
    Ok((flags & RVM_INT_BIG_ENDIAN == 0, flags & RVM_INT_SIGNED != 0))
}

/// Makes an `int` of any size from its bytes, in the form that the `RVM_INT_*` flags describe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_int_from_bytes(
    vm: *mut rvm_vm,
    data: *const c_void,
    size: usize,
    flags: u32,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |_| {
            let (is_little_endian, is_signed) = integer_form(flags)?;
            Ok(Int::from_bytes(array(data.cast(), size, "the data")?, is_little_endian, is_signed).into_py()?)
        })
    }
}

/// Fills `size` bytes with an `int`, in the same form. One that does not fit raises `OverflowError`: its `bit_length`
/// method tells how much room it needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_int_to_bytes(
    vm: *mut rvm_vm,
    value: *const rvm_value,
    flags: u32,
    data: *mut c_void,
    size: usize,
) -> rvm_status {
    // SAFETY: the pointers are as the header says, and the bytes are zeroed before they are seen as a slice.
    unsafe {
        super::vm::call(vm, |vm| {
            let ((is_little_endian, is_signed), value) = (integer_form(flags)?, vm.object(value, "the value")?);
            array(data.cast::<std::mem::MaybeUninit<u8>>(), size, "the data")?;
            let (int, start) = (value.to_index()?, NonNull::new(data.cast::<u8>()).unwrap_or(NonNull::dangling()));
            start.write_bytes(0, size);
            Ok(int.to_bytes_into(NonNull::slice_from_raw_parts(start, size).as_mut(), is_little_endian, is_signed)?)
        })
    }
}

/// Gives the `PyObject *` of a value, as a new reference. `out` must not be NULL. CPython's functions, `Py_DecRef`
/// among them, work on it wherever the thread holds the instance's lock: in a callback, or under `rvm_lock`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_to_pyobject(
    vm: *mut rvm_vm,
    value: *const rvm_value,
    out: *mut *mut rvm_pyobject,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        answer(vm, out, |vm| {
            not_null(out, "out")?;
            crate::types::prepare_exported_types();
            Ok(vm.object(value, "the value")?.into_raw().as_ptr())
        })
    }
}

/// Makes a value of a `PyObject *`, whose reference stays the caller's. The object must be alive and belong to this
/// instance, which rvm cannot check.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_from_pyobject(
    vm: *mut rvm_vm,
    object: *mut rvm_pyobject,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |_| Ok(required(object, "the object")?.retain())) }
}
