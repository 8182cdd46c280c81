//! `setobject.h`.

use super::prelude::*;
use crate::types::set::AnySet;
use crate::types::{FrozenSet, Set};

fn any_set(object: &Object) -> PyResult<&AnySet> {
    AnySet::of(object).ok_or_else(bad_call)
}

#[export]
fn PySet_New(iterable: Option<&Object>) -> PyResult<Owned<Set>> {
    iterable.map_or_else(Set::new, Set::of_items)
}

/// Always a new one, since the caller may go on to fill it.
#[export]
fn PyFrozenSet_New(iterable: Option<&Object>) -> PyResult<Owned<FrozenSet>> {
    let set = FrozenSet::new()?;
    iterable.map_or(Ok(()), |iterable| set.update(iterable)).map(|()| set)
}

#[export]
fn PySet_Size(set: &Object) -> PyResult<usize> {
    any_set(set).map(AnySet::len)
}

#[export]
fn PySet_Contains(set: &Object, key: &Object) -> PyResult<bool> {
    any_set(set)?.has(key)
}

/// A frozenset can be filled for as long as nothing else has seen it.
#[export]
fn PySet_Add(set: &Object, key: &Object) -> PyResult<()> {
    let set = AnySet::of(set).filter(|set| set.reference_count() == 1 || set.is_a::<Set>());
    set.ok_or_else(bad_call)?.add(key).map(drop)
}

#[export]
fn PySet_Discard(set: &Set, key: &Object) -> PyResult<bool> {
    set.discard(key)
}

#[export]
fn PySet_Pop(set: &Set) -> PyResult<Owned> {
    set.pop()
}

#[export]
fn PySet_Clear(set: &Set) -> PyResult<()> {
    set.clear();
    Ok(())
}

#[export]
fn _PySet_Update(set: &Set, iterable: &Object) -> PyResult<()> {
    set.update(iterable)
}

#[export]
unsafe fn _PySet_NextEntry(
    set: &Object,
    position: *mut usize,
    key: *mut *mut Object,
    hash: *mut isize,
) -> PyResult<bool> {
    // SAFETY: the position is the caller's, and the others are writable.
    unsafe {
        let Some((slot, found, its_hash)) = any_set(set)?.next_entry(*position) else { return Ok(false) };
        (*position, *key, *hash) = (slot + 1, found.as_ptr(), its_hash);
    }
    Ok(true)
}
