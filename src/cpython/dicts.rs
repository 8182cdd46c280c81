//! `dictobject.h` and `odictobject.h`. None of these asks a subclass's overrides.

use super::abstract_object::text_key;
use super::errors::without_raising;
use super::prelude::*;
use crate::modules::collections::OrderedDict;
use crate::object::key_error;

/// For a function that has an out-parameter to clear even when it is given something else.
fn as_dict(object: &Object) -> PyResult<&Dict> {
    object.downcast().ok_or_else(bad_call)
}

/// Gives back the count that was taken on a part of a dict, and frees nothing: caches keep values that they do not
/// count, and look one up while it is being deallocated.
#[inline(always)]
fn uncounted(part: Option<Owned>) -> *mut Object {
    // SAFETY: the count returns to what it was before the look-up.
    let give_back = |part: &std::ptr::NonNull<Object>| _ = unsafe { part.as_ref().decrement() };
    part.map(Owned::into_raw).inspect(give_back).map_or(std::ptr::null_mut(), |part| part.as_ptr())
}

#[export]
fn PyDict_New() -> PyResult<Owned<Dict>> {
    Dict::new()
}

/// The count is only a hint, and may be wild.
#[export]
fn _PyDict_NewPresized(count: isize) -> PyResult<Owned<Dict>> {
    Dict::with_capacity(count.clamp(0, 1 << 16) as usize)
}

#[export]
fn PyDict_Copy(dict: &Dict) -> PyResult<Owned<Dict>> {
    dict.copy()
}

#[export]
fn PyDict_Size(dict: &Dict) -> usize {
    dict.len()
}

#[export]
fn PyDict_Clear(dict: &Object) {
    dict.downcast::<Dict>().inspect(|dict| dict.clear());
}

#[export]
fn PyDict_Contains(dict: &Dict, key: &Object) -> PyResult<bool> {
    dict.has(key)
}

#[export]
fn PyDict_ContainsString(dict: &Dict, key: &str) -> PyResult<bool> {
    dict.has(&*Str::new(key)?)
}

#[export]
fn PyDict_GetItem(dict: &Object, key: &Object) -> Option<*mut Object> {
    let dict = dict.downcast::<Dict>()?;
    without_raising("PyDict_GetItem", || _PyDict_GetItem_KnownHash(dict, key, key.hash()?))
}

#[export]
fn PyDict_GetItemString(dict: &Object, key: &CStr) -> Option<*mut Object> {
    let dict = dict.downcast::<Dict>()?;
    without_raising("PyDict_GetItemString", || PyDict_GetItemWithError(dict, &*text_key(Some(key))?))
}

#[export]
fn PyDict_GetItemWithError(dict: &Dict, key: &Object) -> PyResult<*mut Object> {
    dict.get(key).map(uncounted)
}

#[export]
fn _PyDict_GetItemStringWithError(dict: &Dict, key: &str) -> PyResult<*mut Object> {
    PyDict_GetItemWithError(dict, &*Str::new(key)?)
}

#[export]
fn _PyDict_GetItem_KnownHash(dict: &Dict, key: &Object, hash: isize) -> PyResult<*mut Object> {
    dict.get_hashed(key, hash).map(uncounted)
}

#[export]
unsafe fn PyDict_GetItemRef(dict: &Object, key: &Object, out: *mut Option<Owned>) -> PyResult<bool> {
    // SAFETY: `out` is writable.
    unsafe { hand_over(as_dict(dict).and_then(|dict| dict.get(key)), out) }
}

#[export]
unsafe fn PyDict_GetItemStringRef(dict: &Object, key: &CStr, out: *mut Option<Owned>) -> PyResult<bool> {
    // SAFETY: `out` is writable.
    unsafe { hand_over(text_key(Some(key)).and_then(|key| as_dict(dict)?.get(&key)), out) }
}

#[export]
fn PyDict_SetItem(dict: &Dict, key: &Object, value: &Object) -> PyResult<()> {
    dict.set(key, value)
}

#[export]
fn PyDict_SetItemString(dict: &Dict, key: &str, value: &Object) -> PyResult<()> {
    dict.set_str(key, value)
}

#[export]
fn _PyDict_SetItem_KnownHash(dict: &Dict, key: &Object, value: &Object, hash: isize) -> PyResult<()> {
    dict.replace_hashed(key, hash, value.retain()).map(drop)
}

#[export]
fn _PyDict_SetItem_KnownHash_LockHeld(dict: &Dict, key: &Object, value: &Object, hash: isize) -> PyResult<()> {
    _PyDict_SetItem_KnownHash(dict, key, value, hash)
}

#[export]
fn PyDict_SetDefault(dict: &Dict, key: &Object, default: &Object) -> PyResult<Borrowed> {
    dict.set_default(key, default).map(|value| Borrowed::of(&value))
}

/// Tells whether the key was there already.
#[export]
unsafe fn PyDict_SetDefaultRef(
    dict: &Object,
    key: &Object,
    default: &Object,
    out: *mut Option<Owned>,
) -> PyResult<bool> {
    let found = as_dict(dict).and_then(|dict| dict.get_or_add(key, default));
    let value = found.as_ref().ok().map(|found| found.as_deref().unwrap_or(default).retain());
    // SAFETY: `out` is null or writable.
    unsafe { store(out, value) };
    Ok(found?.is_some())
}

#[export]
fn PyDict_DelItem(dict: &Dict, key: &Object) -> PyResult<()> {
    dict.remove(key)?.map(drop).ok_or_else(|| key_error(key))
}

#[export]
fn PyDict_DelItemString(dict: &Dict, key: &str) -> PyResult<()> {
    PyDict_DelItem(dict, &*Str::new(key)?)
}

/// An empty dict does not look at the key.
fn pop(dict: &Object, key: Option<&Object>) -> PyResult<Option<Owned>> {
    let dict = as_dict(dict)?;
    if dict.is_empty() { Ok(None) } else { dict.remove(key.ok_or_else(bad_call)?) }
}

#[export]
unsafe fn PyDict_Pop(dict: &Object, key: Option<&Object>, out: *mut Option<Owned>) -> PyResult<bool> {
    // SAFETY: `out` is null or writable.
    unsafe { hand_over(pop(dict, key), out) }
}

#[export]
unsafe fn PyDict_PopString(dict: &Object, key: &CStr, out: *mut Option<Owned>) -> PyResult<bool> {
    // SAFETY: `out` is null or writable.
    unsafe { hand_over(text_key(Some(key)).and_then(|key| pop(dict, Some(&key))), out) }
}

#[export]
fn _PyDict_Pop(dict: &Object, key: &Object, default: Option<&Object>) -> PyResult<Owned> {
    pop(dict, Some(key))?.or_else(|| default.map(Object::retain)).ok_or_else(|| key_error(key))
}

#[export]
fn PyDict_Keys(dict: &Dict) -> PyResult<Owned<List>> {
    List::collect(dict.entries().map(|(key, _)| key))
}

#[export]
pub(super) fn PyDict_Values(dict: &Dict) -> PyResult<Owned<List>> {
    List::collect(dict.entries().map(|(_, value)| value))
}

#[export]
pub(super) fn PyDict_Items(dict: &Dict) -> PyResult<Owned<List>> {
    List::collect(dict.entries())
}

#[export]
unsafe fn PyDict_Next(dict: &Object, position: *mut usize, key: *mut *mut Object, value: *mut *mut Object) -> bool {
    let Some(dict) = dict.downcast::<Dict>() else { return false };
    // SAFETY: the position is the caller's, and the others are null or writable.
    unsafe {
        let Some(at) = dict.next_position(*position) else { return false };
        *position = at + 1;
        store(key, uncounted(dict.key_at(at)));
        store(value, uncounted(dict.value_at(at)));
    }
    true
}

#[export]
fn PyDict_Update(dict: &Dict, mapping: &Object) -> PyResult<()> {
    dict.update(mapping)
}

#[export]
fn PyDict_Merge(dict: &Dict, mapping: &Object, overwrites: bool) -> PyResult<()> {
    if overwrites { dict.update(mapping) } else { dict.complete_from(mapping) }
}

#[export]
fn PyDict_MergeFromSeq2(dict: &Dict, pairs: &Object, overwrites: bool) -> PyResult<()> {
    match overwrites {
        true => dict.update_from_pairs(pairs),
        false => Dict::for_each_pair(pairs, &|key, value| dict.get_or_add(key, value).map(drop)),
    }
}

#[export]
fn PyODict_New() -> PyResult<Owned> {
    Object::call(OrderedDict::type_object(), &[])
}

#[export]
fn PyODict_SetItem(dict: &Dict, key: &Object, value: &Object) -> PyResult<()> {
    dict.set(key, value)
}

#[export]
fn PyODict_DelItem(dict: &Dict, key: &Object) -> PyResult<()> {
    PyDict_DelItem(dict, key)
}
