//! The object, sequence, mapping and iterator protocols of `abstract.h`, with `iterobject.h` and
//! `genericaliasobject.h`.

use super::errors::without_raising;
use super::prelude::*;
use super::sequences::_PySlice_FromIndices;
use crate::object::slots::SizeFunction;
use crate::object::{boundary, number};
use crate::types::{generic_alias, iterator};

/// A key that C gives as text. It is converted in the body of a function that has more to do after a failure.
pub(super) fn text_key(key: Option<&CStr>) -> PyResult<Owned<Str>> {
    Str::new(utf8(present(key)?)?)
}

fn present<T>(argument: Option<T>) -> PyResult<T> {
    argument.ok_or_else(|| raise!(SystemError, "null argument to internal routine"))
}

#[export]
fn PyObject_Type(object: &Object) -> Owned<Type> {
    object.class().retain()
}

#[export]
fn PyObject_IsInstance(object: &Object, classes: &Object) -> PyResult<bool> {
    object.is_instance(classes)
}

#[export]
fn PyObject_IsSubclass(class: &Object, classes: &Object) -> PyResult<bool> {
    class.is_subclass(classes)
}

#[export]
fn PyObject_Format(object: &Object, specification: Option<&Object>) -> PyResult<Owned<Str>> {
    let specification = specification.unwrap_or(Str::empty());
    let refuse = || raise!(SystemError, "Format specifier must be a string, not {}", specification.type_name());
    object.format(specification.downcast().ok_or_else(refuse)?)
}

#[export]
fn Py_GenericAlias(origin: &Object, arguments: &Object) -> PyResult<Owned> {
    generic_alias::new(origin, arguments)
}

/// The length by one protocol's slot. An object that has only the other's is not of that `kind`.
fn length_as(object: &Object, slot: Option<SizeFunction>, kind: &str) -> PyResult<usize> {
    match slot {
        // SAFETY: the slot is the object's own type's.
        Some(slot) => usize::try_from(unsafe { slot(object) }).map_err(|_| Raised),
        None if object.has_length() => Err(raise!(TypeError, "{} is not a {kind}", object.type_name())),
        None => object.length(),
    }
}

/// Each length has two names.
macro_rules! lengths {
    ($($($export:ident)|+: $length:expr;)*) => {$($(
        #[export]
        fn $export(object: &Object) -> PyResult<usize> {
            let length: fn(&Object) -> PyResult<usize> = $length;
            length(object)
        }
    )+)*};
}

lengths! {
    PyObject_Size | PyObject_Length: Object::length;
    PySequence_Size | PySequence_Length:
        |it| length_as(it, it.class().sequence().and_then(|slots| slots.length.get()), "sequence");
    PyMapping_Size | PyMapping_Length:
        |it| length_as(it, it.class().mapping().and_then(|slots| slots.mapping_length.get()), "mapping");
}

#[export]
fn PyObject_LengthHint(object: &Object, default: isize) -> PyResult<isize> {
    Ok(object.length_hint()?.map_or(default, |length| length as isize))
}

#[export]
fn PyObject_GetItem(object: &Object, key: &Object) -> PyResult<Owned> {
    object.get_item(key)
}

#[export]
fn PyObject_SetItem(object: &Object, key: &Object, value: &Object) -> PyResult<()> {
    object.set_item(key, value)
}

#[export]
fn PyObject_DelItem(object: &Object, key: &Object) -> PyResult<()> {
    object.del_item(key)
}

#[export]
fn PyObject_DelItemString(object: &Object, key: &str) -> PyResult<()> {
    object.del_item(&*Str::new(key)?)
}

#[export]
fn PyMapping_Check(object: Option<&Object>) -> bool {
    object.is_some_and(Object::is_mapping)
}

#[export]
fn PyMapping_GetItemString(mapping: &Object, key: &str) -> PyResult<Owned> {
    mapping.get_item(&*Str::new(key)?)
}

#[export]
fn PyMapping_SetItemString(mapping: &Object, key: &str, value: &Object) -> PyResult<()> {
    mapping.set_item(&*Str::new(key)?, value)
}

#[export]
unsafe fn PyMapping_GetOptionalItem(mapping: &Object, key: &Object, out: *mut Option<Owned>) -> PyResult<bool> {
    // SAFETY: `out` is writable.
    unsafe { hand_over(mapping.find_item(key), out) }
}

#[export]
unsafe fn PyMapping_GetOptionalItemString(
    mapping: &Object,
    key: Option<&CStr>,
    out: *mut Option<Owned>,
) -> PyResult<bool> {
    // SAFETY: `out` is writable.
    unsafe { hand_over(text_key(key).and_then(|key| mapping.find_item(&key)), out) }
}

#[export]
fn PyMapping_HasKeyWithError(mapping: &Object, key: &Object) -> PyResult<bool> {
    Ok(mapping.find_item(key)?.is_some())
}

#[export]
fn PyMapping_HasKeyStringWithError(mapping: &Object, key: &str) -> PyResult<bool> {
    PyMapping_HasKeyWithError(mapping, &*Str::new(key)?)
}

#[export]
fn PyMapping_HasKey(mapping: Option<&Object>, key: Option<&Object>) -> bool {
    without_raising("PyMapping_HasKey", || PyMapping_HasKeyWithError(present(mapping)?, present(key)?)) == Some(true)
}

#[export]
fn PyMapping_HasKeyString(mapping: Option<&Object>, key: Option<&CStr>) -> bool {
    let look = || PyMapping_HasKeyWithError(present(mapping)?, &*text_key(key)?);
    without_raising("PyMapping_HasKeyString", look) == Some(true)
}

#[export]
fn PyMapping_Keys(mapping: &Object) -> PyResult<Owned<List>> {
    mapping.mapping_keys()
}

#[export]
fn PyMapping_Values(mapping: &Object) -> PyResult<Owned<List>> {
    mapping.exact().map_or_else(|| mapping.mapping_view(name!("values")), super::dicts::PyDict_Values)
}

#[export]
fn PyMapping_Items(mapping: &Object) -> PyResult<Owned<List>> {
    mapping.exact().map_or_else(|| mapping.mapping_view(name!("items")), super::dicts::PyDict_Items)
}

#[export]
fn PySequence_Check(object: &Object) -> bool {
    object.is_sequence()
}

#[export]
fn PySequence_Concat(left: &Object, right: &Object) -> PyResult<Owned> {
    number::concatenate(left, right, false)
}

#[export]
fn PySequence_InPlaceConcat(left: &Object, right: &Object) -> PyResult<Owned> {
    number::concatenate(left, right, true)
}

#[export]
fn PySequence_Repeat(sequence: &Object, count: isize) -> PyResult<Owned> {
    number::repeat(sequence, count, false)
}

#[export]
fn PySequence_InPlaceRepeat(sequence: &Object, count: isize) -> PyResult<Owned> {
    number::repeat(sequence, count, true)
}

#[export]
fn PySequence_GetItem(sequence: &Object, index: isize) -> PyResult<Owned> {
    sequence.item_at(index)
}

#[export]
fn PySequence_SetItem(sequence: &Object, index: isize, value: Option<&Object>) -> PyResult<()> {
    sequence.assign_at(index, value)
}

#[export]
fn PySequence_DelItem(sequence: &Object, index: isize) -> PyResult<()> {
    sequence.assign_at(index, None)
}

#[export]
fn PySequence_GetSlice(sequence: &Object, start: isize, stop: isize) -> PyResult<Owned> {
    if !sequence.is_mapping() {
        return Err(raise!(TypeError, "'{}' object is unsliceable", sequence.type_name()));
    }
    sequence.get_item(&*_PySlice_FromIndices(start, stop)?)
}

#[export]
fn PySequence_SetSlice(sequence: &Object, start: isize, stop: isize, value: Option<&Object>) -> PyResult<()> {
    // A new list may still have NULLs.
    if let Some(list) = sequence.exact::<List>() {
        let position = |index: isize| if index < 0 { index + list.len() as isize } else { index };
        return super::sequences::PyList_SetSlice(list, position(start), position(stop), value);
    }
    if sequence.class().mapping().is_none_or(|slots| slots.set_subscript.get().is_none()) {
        let operation = if value.is_some() { "assignment" } else { "deletion" };
        return Err(raise!(TypeError, "'{}' object doesn't support slice {operation}", sequence.type_name()));
    }
    sequence.assign_item(&*_PySlice_FromIndices(start, stop)?, value)
}

#[export]
fn PySequence_DelSlice(sequence: &Object, start: isize, stop: isize) -> PyResult<()> {
    PySequence_SetSlice(sequence, start, stop, None)
}

#[export]
fn PySequence_Count(sequence: &Object, value: &Object) -> PyResult<usize> {
    sequence.count_of(value)
}

#[export]
fn PySequence_Index(sequence: &Object, value: &Object) -> PyResult<usize> {
    sequence.index_of(value)
}

/// A NULL is an error only once there is an item to compare it with.
#[export]
fn PySequence_Contains(sequence: &Object, value: Option<&Object>) -> PyResult<bool> {
    match value {
        Some(value) => sequence.contains(value),
        None if thread().exception.is_set() || sequence.is_true()? => Err(bad_call()),
        None => Ok(false),
    }
}

#[export]
fn PySequence_In(sequence: &Object, value: Option<&Object>) -> PyResult<bool> {
    PySequence_Contains(sequence, value)
}

#[export]
fn PySequence_List(iterable: &Object) -> PyResult<Owned<List>> {
    iterable.to_list()
}

#[export]
fn PySequence_Tuple(iterable: &Object) -> PyResult<Owned<Tuple>> {
    iterable.to_tuple()
}

#[export]
unsafe fn PySequence_Fast(iterable: &Object, complaint: *const c_char) -> PyResult<Owned> {
    if iterable.is_exact::<List>() || iterable.is_exact::<Tuple>() {
        return Ok(iterable.retain());
    }
    match iterable.get_iter() {
        Err(raised) if raised.is(exc::TypeError) && !complaint.is_null() => {
            // SAFETY: the complaint is a C string.
            Err(raise!(TypeError, "{}", unsafe { CStr::from_ptr(complaint) }.to_string_lossy()))
        }
        items => items?.to_list().into_py(),
    }
}

#[export]
fn PyObject_GetIter(iterable: &Object) -> PyResult<Owned> {
    iterable.get_iter()
}

#[export]
fn PyObject_GetAIter(iterable: &Object) -> PyResult<Owned> {
    iterable.get_async_iter()
}

#[export]
fn PyIter_Check(object: &Object) -> bool {
    object.is_iterator()
}

#[export]
fn PyAIter_Check(object: &Object) -> bool {
    object.is_async_iterator()
}

#[export]
fn PyIter_Next(iterator: &Object) -> PyResult<Option<Owned>> {
    iterator.next_item()
}

#[export]
unsafe fn PyIter_NextItem(iterator: &Object, out: *mut Option<Owned>) -> PyResult<bool> {
    let item = match iterator.class().next.get() {
        Some(_) => iterator.next_item(),
        None => Err(raise!(TypeError, "expected an iterator, got '{}'", iterator.type_name())),
    };
    // SAFETY: `out` is writable.
    unsafe { hand_over(item, out) }
}

#[export]
unsafe fn PyIter_Send(iterator: &Object, value: &Object, out: *mut Option<Owned>) -> i32 {
    // SAFETY: `out` is writable.
    unsafe { boundary::sent(iterator.send(value), out) }
}

#[export]
fn PySeqIter_New(sequence: &Object) -> PyResult<Owned> {
    if sequence.is_sequence() { iterator::over_sequence(sequence) } else { Err(bad_call()) }
}

#[export]
fn PyCallIter_New(function: &Object, sentinel: &Object) -> PyResult<Owned> {
    iterator::until_sentinel(function, sentinel)
}
