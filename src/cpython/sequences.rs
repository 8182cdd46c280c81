//! `tupleobject.h`, `listobject.h` and `sliceobject.h`. A new tuple or list holds NULLs until its maker fills it in.

use std::ptr;

use super::convert::FromC;
use super::prelude::*;
use crate::object::borrow_all;
use crate::types::Slice;
use crate::types::slice::Bounds;

fn length(count: isize) -> PyResult<usize> {
    usize::try_from(count).map_err(|_| raise!(SystemError, "bad argument to internal function"))
}

/// An item that may be missing, without a count.
pub(super) fn lend(item: &Option<Owned>) -> *mut Object {
    item.as_ref().map_or(ptr::null_mut(), |item| item.as_ptr())
}

/// A run of positions, in which none counts from the end.
fn run(start: isize, stop: isize) -> Bounds {
    Bounds { start: start.max(0), stop: stop.max(0), step: 1 }
}

#[export]
fn PyTuple_New(count: isize) -> PyResult<Owned<Tuple>> {
    // SAFETY: the caller fills it in.
    unsafe { Tuple::unfilled(length(count)?) }
}

#[export]
unsafe fn PyTuple_Pack(count: isize, rest: Variadic) -> PyResult<Owned<Tuple>> {
    let mut is_whole = true;
    // SAFETY: that many objects follow.
    let objects = (0..length(count)?).map(|_| unsafe { rest.pointer::<Object>().as_ref() });
    let tuple = Tuple::collect(objects.inspect(|it| is_whole &= it.is_some()).map(|it| it.unwrap_or(none()).retain()))?;
    if is_whole { Ok(tuple) } else { Err(bad_call()) }
}

#[export]
fn PyTuple_Size(tuple: &Tuple) -> usize {
    tuple.len()
}

#[export]
fn PyTuple_GetItem(tuple: &Tuple, index: usize) -> PyResult<*mut Object> {
    if index >= tuple.len() {
        return Err(raise!(IndexError, "tuple index out of range"));
    }
    // SAFETY: the index is in range.
    Ok(lend(unsafe { &*tuple.slots().add(index) }))
}

#[export]
fn PyTuple_SetItem(tuple: &Tuple, index: usize, item: Option<Owned>) -> PyResult<()> {
    if tuple.reference_count() != 1 {
        return Err(bad_call());
    }
    if index >= tuple.len() {
        return Err(raise!(IndexError, "tuple assignment index out of range"));
    }
    // SAFETY: the caller has the only reference.
    drop(unsafe { tuple.replace(index, item) });
    Ok(())
}

#[export]
fn PyTuple_GetSlice(tuple: &Tuple, start: isize, stop: isize) -> PyResult<Owned<Tuple>> {
    tuple.slice(run(start, stop))
}

#[export]
unsafe fn _PyTuple_Resize(place: *mut *mut Object, count: isize) -> PyResult<()> {
    // SAFETY: the place holds a reference or NULL. Items move only out of a tuple that nothing else can see.
    unsafe {
        let old = Owned::from_c(place.replace(ptr::null_mut()))?;
        let old =
            old.exact::<Tuple>().filter(|old| old.is_empty() || old.reference_count() == 1).ok_or_else(bad_call)?;
        let new = if old.len() as isize == count { old.retain() } else { PyTuple_New(count)? };
        if !new.is(old) {
            ptr::swap_nonoverlapping(old.slots(), new.slots(), old.len().min(new.len()));
        }
        store(place.cast(), new);
    }
    Ok(())
}

#[export]
fn PyList_New(count: isize) -> PyResult<Owned<List>> {
    // SAFETY: the caller fills it in.
    unsafe { List::unfilled(length(count)?) }
}

#[export]
fn PyList_Size(list: &List) -> usize {
    list.len()
}

#[export]
fn PyList_GetItem(list: &List, index: usize) -> PyResult<*mut Object> {
    // SAFETY: only a pointer is read.
    let item = unsafe { list.nullable_storage() }.get(index).map(lend);
    item.ok_or_else(|| raise!(IndexError, "list index out of range"))
}

#[export]
fn PyList_GetItemRef(list: &Object, index: usize) -> PyResult<Option<Owned>> {
    let item = PyList_GetItem(list.downcast().ok_or_else(|| raise!(TypeError, "expected a list"))?, index)?;
    // SAFETY: the list has just lent it.
    Ok(unsafe { item.as_ref() }.map(Object::retain))
}

#[export]
fn PyList_SetItem(list: &List, index: usize, mut item: Option<Owned>) -> PyResult<()> {
    // SAFETY: the old item is released only after the borrow.
    let done = unsafe { list.nullable_storage() }.get_mut(index).map(|slot| std::mem::swap(slot, &mut item));
    done.ok_or_else(|| raise!(IndexError, "list assignment index out of range"))
}

#[export]
fn PyList_Insert(list: &List, index: isize, item: &Object) -> PyResult<()> {
    list.insert(index, item)
}

#[export]
fn PyList_Append(list: &List, item: &Object) -> PyResult<()> {
    list.push(item.retain())
}

#[export]
fn PyList_Extend(list: &List, iterable: &Object) -> PyResult<()> {
    list.extend(iterable)
}

#[export]
fn _PyList_Extend(list: &List, iterable: &Object) -> PyResult<Owned> {
    list.extend(iterable).into_py()
}

#[export]
fn PyList_Clear(list: &List) -> PyResult<()> {
    list.clear();
    Ok(())
}

#[export]
fn PyList_GetSlice(list: &List, start: isize, stop: isize) -> PyResult<Owned<List>> {
    list.slice(run(start, stop))
}

#[export]
pub(super) fn PyList_SetSlice(list: &List, start: isize, stop: isize, items: Option<&Object>) -> PyResult<()> {
    if items.is_some_and(|items| !items.is_iterable()) {
        return Err(raise!(TypeError, "can only assign an iterable"));
    }
    // This is how C cuts off the part of a new list that it did not need.
    let doomed = run(start, stop).select(list.len()).range().unwrap_or_default();
    // SAFETY: nothing is released.
    for item in unsafe { &mut list.nullable_storage()[doomed] } {
        item.get_or_insert_with(|| none().retain());
    }
    list.assign_slice(run(start, stop), items)
}

#[export]
fn PyList_Sort(list: &List) -> PyResult<()> {
    list.sort()
}

#[export]
fn PyList_Reverse(list: &List) -> PyResult<()> {
    list.reverse();
    Ok(())
}

#[export]
fn PyList_AsTuple(list: &List) -> PyResult<Owned<Tuple>> {
    list.edit(|items| Tuple::new(borrow_all(items)))
}

#[export]
fn PySlice_New(start: Option<&Object>, stop: Option<&Object>, step: Option<&Object>) -> PyResult<Owned<Slice>> {
    let [start, stop, step] = [start, stop, step].map(|bound| bound.unwrap_or(none()).retain());
    Slice::new(start, stop, step)
}

#[export]
pub(super) fn _PySlice_FromIndices(start: isize, stop: isize) -> PyResult<Owned<Slice>> {
    Slice::new(start.into_py()?, stop.into_py()?, none().retain())
}

#[export]
unsafe fn _PySlice_GetLongIndices(
    slice: &Slice,
    length: &Int,
    start: *mut Option<Owned<Int>>,
    stop: *mut Option<Owned<Int>>,
    step: *mut Option<Owned<Int>>,
) -> PyResult<()> {
    let indices = slice.long_indices(length);
    for (position, out) in [start, stop, step].into_iter().enumerate() {
        // SAFETY: all three are writable.
        unsafe { store(out, indices.as_ref().ok().map(|indices| indices[position].clone())) };
    }
    indices.map(drop)
}

#[export]
unsafe fn PySlice_Unpack(slice: &Slice, start: *mut isize, stop: *mut isize, step: *mut isize) -> PyResult<()> {
    let bounds = slice.bounds()?;
    // SAFETY: all three are writable.
    unsafe { (*start, *stop, *step) = (bounds.start, bounds.stop, bounds.step) };
    Ok(())
}

#[export]
unsafe fn PySlice_AdjustIndices(length: usize, start: *mut isize, stop: *mut isize, step: isize) -> usize {
    // SAFETY: both are readable and writable.
    unsafe {
        let selection = Bounds { start: *start, stop: *stop, step: if step == 0 { 1 } else { step } }.select(length);
        (*start, *stop) = (selection.start, selection.stop);
        selection.count
    }
}

#[export]
unsafe fn PySlice_GetIndicesEx(
    slice: &Slice,
    length: usize,
    start: *mut isize,
    stop: *mut isize,
    step: *mut isize,
    count: *mut usize,
) -> PyResult<()> {
    // SAFETY: all four are writable.
    unsafe {
        PySlice_Unpack(slice, start, stop, step)?;
        *count = PySlice_AdjustIndices(length, start, stop, *step);
    }
    Ok(())
}

/// The oldest form: it takes only ints, does not clip them, and mostly fails without an exception.
#[export]
unsafe fn PySlice_GetIndices(
    slice: &Slice,
    length: isize,
    start: *mut isize,
    stop: *mut isize,
    step: *mut isize,
) -> Option<()> {
    let read = |bound: &Object, default: isize, end: isize| match bound.unless_none() {
        Some(bound) => bound.downcast::<Int>()?.extract().ok().map(|at: isize| if at < 0 { at + end } else { at }),
        None => Some(default),
    };
    let stride = read(&slice.step, 1, 0)?;
    let (first, last) = if stride < 0 { (length - 1, -1) } else { (0, length) };
    let (first, last) = (read(&slice.start, first, length)?, read(&slice.stop, last, length)?);
    // SAFETY: all three are writable.
    unsafe { (*start, *stop, *step) = (first, last, stride) };
    (stride != 0 && first < length && last <= length).then_some(())
}
