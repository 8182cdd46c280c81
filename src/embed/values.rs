//! Making, reading and releasing values.

use std::ffi::{c_char, c_void};

use super::arguments::{array, give, misuse, text};
use super::vm::{call, produce};
use super::*;
use crate::prelude::*;
use crate::types::{codecs, marshal};

/// Lets `rvm_marshal_loads` read code objects.
pub const RVM_MARSHAL_ALLOW_CODE: u32 = 1;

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

/// Gives the UTF-8 form of a `str`, with a NUL after it. It lasts as long as the value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_to_utf8(
    vm: *mut rvm_vm,
    text: *const rvm_value,
    data: *mut *const c_char,
    size: *mut usize,
) -> rvm_status {
    // SAFETY: the pointers are as the header says. The string keeps its UTF-8 form, and the handle keeps the string.
    unsafe {
        give(data, std::ptr::null());
        give(size, 0);
        call(vm, |vm| {
            let text = vm.object(text, "the text")?;
            let utf8 = text.extract::<&str>()?;
            give(data, utf8.as_ptr().cast());
            give(size, utf8.len());
            Ok(())
        })
    }
}

/// Reads one value from marshal data of any version, such as CPython 3.14 writes. Code objects need
/// `RVM_MARSHAL_ALLOW_CODE`, and their bytecode is verified at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_marshal_loads(
    vm: *mut rvm_vm,
    data: *const c_void,
    size: usize,
    flags: u32,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |_| {
            let policy = match flags {
                0 => marshal::CodePolicy::Refuse,
                RVM_MARSHAL_ALLOW_CODE => marshal::CodePolicy::VerifyNow,
                _ => return Err(misuse(format_args!("unknown flags: {flags:#x}"))),
            };
            Ok(marshal::loads_with(array(data.cast(), size, "the data")?, policy)?)
        })
    }
}
