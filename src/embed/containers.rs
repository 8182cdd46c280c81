//! Lists, tuples, dicts and sets; items and iteration. An array may be NULL if its `count` is 0.

use super::arguments::{give, required};
use super::vm::{answer, call, produce};
use super::*;
use crate::prelude::*;
use crate::types::Set;

/// Makes a `list` of these items.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_list_new(
    vm: *mut rvm_vm,
    items: *const rvm_value,
    count: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| Ok(List::from_vec(vm.objects(items, count, "items")?).into_py()?)) }
}

/// Adds an item to the end of a `list`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_list_append(
    vm: *mut rvm_vm,
    list: *const rvm_value,
    item: *const rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { call(vm, |vm| Ok(vm.typed::<List>(list, "the list")?.push(vm.object(item, "the item")?)?)) }
}

/// Makes a `tuple` of these items.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_tuple_new(
    vm: *mut rvm_vm,
    items: *const rvm_value,
    count: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| Ok(Tuple::collect(vm.objects(items, count, "items")?).into_py()?)) }
}

/// Makes a `set` of these items.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_set_new(
    vm: *mut rvm_vm,
    items: *const rvm_value,
    count: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| Ok(Set::of_items(&*List::from_vec(vm.objects(items, count, "items")?)?).into_py()?))
    }
}

/// Makes a `dict` of `count` keys, each with the value at the same index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_dict_new(
    vm: *mut rvm_vm,
    keys: *const rvm_value,
    values: *const rvm_value,
    count: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            let (keys, values) = (vm.objects(keys, count, "keys")?, vm.objects(values, count, "values")?);
            let dict = Dict::with_capacity(count)?;
            keys.iter().zip(values.iter()).try_for_each(|(key, value)| dict.set(key, value))?;
            Ok(dict.into_object())
        })
    }
}

/// Gives a `dict`'s next key and value, and sets `*found` to 1; or at the end, to 0. `*position` starts as 0, and is
/// otherwise opaque. It runs no script code. If keys are added or removed on the way, others may be missed or repeated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_dict_next(
    vm: *mut rvm_vm,
    dict: *const rvm_value,
    position: *mut usize,
    key: *mut rvm_value,
    value: *mut rvm_value,
    found: *mut i32,
) -> rvm_status {
    let (mut next, mut exported) = (None, rvm_value::default());
    // SAFETY: the pointers are as the header says.
    unsafe {
        let status = produce(vm, key, |vm| {
            let dict = vm.typed::<Dict>(dict, "the dict")?;
            let place = dict.next_position(*required(position, "the position")?);
            let Some((key, object)) = place.and_then(|place| dict.entry_at(place)) else { return Ok(none().retain()) };
            if !value.is_null() {
                exported = vm.handles.export(&object)?;
            }
            next = place.map(|place| place + 1);
            Ok(key)
        });
        match next.filter(|_| status == RVM_OK) {
            Some(next) => give(position, next),
            None => rvm_release(vm, &mut exported),
        }
        give(value, exported);
        give(found, (next.is_some() && status == RVM_OK).into());
        status
    }
}

/// `len(object)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_length(vm: *mut rvm_vm, object: *const rvm_value, out: *mut usize) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |vm| Ok(vm.object(object, "the object")?.length()?)) }
}

/// `object[key]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_get_item(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    key: *const rvm_value,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| Ok(vm.object(object, "the object")?.get_item(&*vm.object(key, "the key")?)?)) }
}

/// `object[key] = value`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_set_item(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    key: *const rvm_value,
    value: *const rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let (object, key) = (vm.object(object, "the object")?, vm.object(key, "the key")?);
            Ok(object.set_item(&key, &*vm.object(value, "the value")?)?)
        })
    }
}

/// `del object[key]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_del_item(vm: *mut rvm_vm, object: *const rvm_value, key: *const rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { call(vm, |vm| Ok(vm.object(object, "the object")?.del_item(&*vm.object(key, "the key")?)?)) }
}

/// Gives 1 or 0, as `item in object` decides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_contains(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    item: *const rvm_value,
    out: *mut i32,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        answer(vm, out, |vm| Ok(vm.object(object, "the object")?.contains(&*vm.object(item, "the item")?)?.into()))
    }
}

/// `iter(iterable)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_iter(vm: *mut rvm_vm, iterable: *const rvm_value, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| Ok(vm.object(iterable, "the iterable")?.get_iter()?)) }
}

/// Gives an iterator's next item and sets `*found` to 1; or at the end, to 0, with the status `RVM_OK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_next(
    vm: *mut rvm_vm,
    iterator: *const rvm_value,
    out: *mut rvm_value,
    found: *mut i32,
) -> rvm_status {
    let mut has_item = false;
    // SAFETY: the pointers are as the header says.
    unsafe {
        let status = produce(vm, out, |vm| {
            let iterator = vm.object(iterator, "the iterator")?;
            if !iterator.is_iterator() {
                return Err(raise!(TypeError, "'{}' object is not an iterator", iterator.type_name()).into());
            }
            poll()?;
            Ok(iterator.next_item()?.inspect(|_| has_item = true).into_py()?)
        });
        give(found, (has_item && status == RVM_OK).into());
        status
    }
}
