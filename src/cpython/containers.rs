//! `tupleobject.h`, `listobject.h` and `dictobject.h`.
//!
//! A new tuple or list holds `None`s rather than NULLs, so nothing else need allow for holes. The macros that fill one
//! overwrite them without a release, which an immortal does not miss.

use super::prelude::*;

fn length(count: isize) -> PyResult<usize> {
    usize::try_from(count).map_err(|_| bad_call())
}

#[export]
fn PyTuple_New(count: isize) -> PyResult<Owned<Tuple>> {
    Tuple::of_nones(length(count)?)
}

#[export]
unsafe fn PyTuple_Pack(count: isize, rest: Variadic) -> PyResult<Owned<Tuple>> {
    // SAFETY: that many objects follow.
    Tuple::try_collect((0..length(count)?).map(|_| unsafe { rest.next::<&Object, _>() }))
}

#[export]
fn PyTuple_Size(tuple: &Tuple) -> usize {
    tuple.len()
}

#[export]
fn PyTuple_GetItem(tuple: &Tuple, index: usize) -> PyResult<Borrowed> {
    tuple
        .items()
        .get(index)
        .map(|item| Borrowed::of(item))
        .ok_or_else(|| raise!(IndexError, "tuple index out of range"))
}

#[export]
fn PyTuple_SetItem(tuple: &Tuple, index: usize, item: Option<Owned>) -> PyResult<()> {
    if tuple.reference_count() != 1 {
        return Err(bad_call());
    }
    if index >= tuple.len() {
        return Err(raise!(IndexError, "tuple assignment index out of range"));
    }
    // SAFETY: the caller has the only reference, and the index is in range.
    drop(unsafe { tuple.replace(index, Some(item.into_py()?)) });
    Ok(())
}

#[export]
fn PyList_New(count: isize) -> PyResult<Owned<List>> {
    List::collect(std::iter::repeat_n((), length(count)?))
}

#[export]
fn PyList_Append(list: &List, item: &Object) -> PyResult<()> {
    list.push(item.retain())
}

#[export]
fn PyList_Sort(list: &List) -> PyResult<()> {
    list.sort()
}

#[export]
fn PyDict_New() -> PyResult<Owned<Dict>> {
    Dict::new()
}

#[export]
fn PyDict_Size(dict: &Dict) -> usize {
    dict.len()
}

#[export]
fn PyDict_GetItem(dict: &Object, key: &Object) -> Option<Borrowed> {
    let dict = dict.downcast::<Dict>()?;
    super::errors::without_raising("PyDict_GetItem", || dict.get(key))?.map(|value| Borrowed::of(&value))
}

#[export]
fn PyDict_SetItem(dict: &Dict, key: &Object, value: &Object) -> PyResult<()> {
    dict.set(key, value)
}

#[export]
fn PyDict_Keys(dict: &Dict) -> PyResult<Owned<List>> {
    List::collect(dict.entries().map(|(key, _)| key))
}

#[export]
unsafe fn PyDict_Next(dict: &Object, position: *mut usize, key: *mut *mut Object, value: *mut *mut Object) -> bool {
    let pointer = |item: Option<Owned>| item.map_or(std::ptr::null_mut(), |item| item.as_ptr());
    // SAFETY: the position is the caller's, and the others are null or writable.
    unsafe {
        let Some((dict, at)) = dict.downcast::<Dict>().and_then(|dict| Some((dict, dict.next_position(*position)?)))
        else {
            return false;
        };
        store(position, at + 1);
        store(key, pointer(dict.key_at(at)));
        store(value, pointer(dict.value_at(at)));
    }
    true
}
