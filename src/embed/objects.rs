//! What any value can be asked: its type, its text, its attributes, and how it compares.

use std::ffi::c_char;

use super::arguments::{interned, misuse};
use super::vm::{answer, call, produce};
use super::*;
use crate::prelude::*;
use crate::types::Code;
use crate::types::set::AnySet;

/// The value is an `int` of any size, or a `bool`. Here and below, instances of subclasses count.
pub const RVM_IS_INT: u32 = 0x1;
pub const RVM_IS_FLOAT: u32 = 0x2;
pub const RVM_IS_STR: u32 = 0x4;
pub const RVM_IS_BYTES: u32 = 0x8;
pub const RVM_IS_LIST: u32 = 0x10;
pub const RVM_IS_TUPLE: u32 = 0x20;
pub const RVM_IS_DICT: u32 = 0x40;
/// A `set` or a `frozenset`.
pub const RVM_IS_SET: u32 = 0x80;
pub const RVM_IS_MODULE: u32 = 0x100;
pub const RVM_IS_CLASS: u32 = 0x200;
pub const RVM_IS_CODE: u32 = 0x400;
/// An instance of `BaseException`.
pub const RVM_IS_EXCEPTION: u32 = 0x800;
pub const RVM_IS_CALLABLE: u32 = 0x1000;
pub const RVM_IS_ITERABLE: u32 = 0x2000;
/// Something for `rvm_buffer_get`.
pub const RVM_IS_BUFFER: u32 = 0x4000;
/// What calling an `async def` gives.
pub const RVM_IS_COROUTINE: u32 = 0x8000;
/// What `rvm_future_new` makes.
pub const RVM_IS_FUTURE: u32 = 0x10000;

/// For `rvm_compare`: `<`.
pub const RVM_COMPARE_LESS: u32 = 0;
pub const RVM_COMPARE_LESS_OR_EQUAL: u32 = 1;
pub const RVM_COMPARE_EQUAL: u32 = 2;
pub const RVM_COMPARE_NOT_EQUAL: u32 = 3;
pub const RVM_COMPARE_GREATER: u32 = 4;
pub const RVM_COMPARE_GREATER_OR_EQUAL: u32 = 5;
/// `is`. Two handles of one object differ, so this is the way to tell. Inline numbers have no identity to speak of.
pub const RVM_COMPARE_IDENTICAL: u32 = 6;

fn traits_of(object: &Object) -> u32 {
    let traits = [
        (RVM_IS_INT, object.is_a::<Int>()),
        (RVM_IS_FLOAT, object.is_a::<Float>()),
        (RVM_IS_STR, object.is_a::<Str>()),
        (RVM_IS_BYTES, object.is_a::<Bytes>()),
        (RVM_IS_LIST, object.is_a::<List>()),
        (RVM_IS_TUPLE, object.is_a::<Tuple>()),
        (RVM_IS_DICT, object.is_a::<Dict>()),
        (RVM_IS_SET, AnySet::of(object).is_some()),
        (RVM_IS_MODULE, object.is_a::<Module>()),
        (RVM_IS_CLASS, object.is_a::<Type>()),
        (RVM_IS_CODE, object.is_exact::<Code>()),
        (RVM_IS_EXCEPTION, object.is_a::<BaseException>()),
        (RVM_IS_CALLABLE, object.is_callable()),
        (RVM_IS_ITERABLE, object.is_iterable()),
        (RVM_IS_BUFFER, object.has_buffer()),
        (RVM_IS_COROUTINE, object.is_exact::<crate::interp::generator::Coroutine>()),
        (RVM_IS_FUTURE, object.is_exact::<super::coroutines::Future>()),
    ];
    traits.iter().filter(|(_, holds)| *holds).map(|(bit, _)| bit).sum()
}

/// Gives all the `RVM_IS_*` bits that are true of a value. Later versions may set more. It runs no script code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_traits(vm: *mut rvm_vm, value: *const rvm_value, out: *mut u32) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |vm| Ok(traits_of(&*vm.object(value, "the value")?))) }
}

/// `type(value)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_type_of(vm: *mut rvm_vm, value: *const rvm_value, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| Ok(vm.object(value, "the value")?.class().to_object())) }
}

/// The name of a value's class, as Python's messages have it. It lasts as long as the value has that class.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_type_name(
    vm: *mut rvm_vm,
    value: *const rvm_value,
    out: *mut *const c_char,
) -> rvm_status {
    // SAFETY: the pointers are as the header says. A class keeps each name that it has had.
    unsafe { answer(vm, out, |vm| Ok(vm.object(value, "the value")?.class().raw_name.get())) }
}

/// Gives 1 or 0, as `isinstance(value, classes)` decides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_is_instance(
    vm: *mut rvm_vm,
    value: *const rvm_value,
    classes: *const rvm_value,
    out: *mut i32,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        answer(vm, out, |vm| Ok(vm.object(value, "the value")?.is_instance(&*vm.object(classes, "the class")?)?.into()))
    }
}

/// `repr(value)`, as a `str` for `rvm_to_utf8`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_repr(vm: *mut rvm_vm, value: *const rvm_value, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| Ok(vm.object(value, "the value")?.repr().into_py()?)) }
}

/// `str(value)`, in the same way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_str(vm: *mut rvm_vm, value: *const rvm_value, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| Ok(vm.object(value, "the value")?.str().into_py()?)) }
}

/// Gives 1 or 0: the truth of one of the `RVM_COMPARE_*` relations between two values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_compare(
    vm: *mut rvm_vm,
    left: *const rvm_value,
    relation: u32,
    right: *const rvm_value,
    out: *mut i32,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        answer(vm, out, |vm| {
            let (left, right) = (vm.object(left, "the left value")?, vm.object(right, "the right value")?);
            match CompareOp::ALL.get(relation as usize) {
                Some(&op) => Ok(left.compare(&right, op)?.is_true()?.into()),
                None if relation == RVM_COMPARE_IDENTICAL => Ok(left.is(&right).into()),
                None => Err(misuse(format_args!("there is no relation number {relation}"))),
            }
        })
    }
}

/// `hash(value)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_hash(vm: *mut rvm_vm, value: *const rvm_value, out: *mut i64) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |vm| Ok(vm.object(value, "the value")?.hash()? as i64)) }
}

/// `getattr(object, name)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_get_attr(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    name: *const c_char,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| Ok(vm.object(object, "the object")?.get_attr(&*interned(name, "the name")?)?)) }
}

/// `setattr(object, name, value)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_set_attr(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    name: *const c_char,
    value: *const rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let (object, name) = (vm.object(object, "the object")?, interned(name, "the name")?);
            Ok(object.set_attr(&name, &*vm.object(value, "the value")?)?)
        })
    }
}

/// `delattr(object, name)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_del_attr(vm: *mut rvm_vm, object: *const rvm_value, name: *const c_char) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { call(vm, |vm| Ok(vm.object(object, "the object")?.del_attr(&*interned(name, "the name")?)?)) }
}

/// Gives 1 or 0, as `hasattr(object, name)` decides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_has_attr(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    name: *const c_char,
    out: *mut i32,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        answer(vm, out, |vm| Ok(vm.object(object, "the object")?.has_attr(&*interned(name, "the name")?)?.into()))
    }
}
