//! `refcount.h`: counting references, and immortality.

use super::prelude::*;

#[export]
fn Py_IncRef(object: Option<&Object>) {
    object.inspect(|object| object.increment());
}

#[export]
fn Py_DecRef(object: Option<Owned>) {
    drop(object);
}

#[export]
fn _Py_IncRef(object: &Object) {
    object.increment();
}

#[export]
fn _Py_DecRef(object: Owned) {
    drop(object);
}

#[export]
fn Py_NewRef(object: &Object) -> Owned {
    object.retain()
}

#[export]
fn Py_XNewRef(object: Option<&Object>) -> Option<Owned> {
    object.map(Object::retain)
}

#[export]
fn Py_REFCNT(object: &Object) -> isize {
    object.reference_count() as isize
}

#[export]
unsafe fn _Py_SetRefcnt(object: &Object, count: isize) {
    if !object.is_immortal() {
        // SAFETY: the caller answers for the count.
        unsafe { object.set_reference_count(count as u32) };
    }
}

#[export]
unsafe fn _Py_NewReference(object: &Object) {
    // SAFETY: the object is new, or is taken from a free list.
    unsafe { object.start_counting() };
}

#[export]
unsafe fn _Py_NewReferenceNoTotal(object: &Object) {
    // SAFETY: the two differ only in a debug build of CPython.
    unsafe { _Py_NewReference(object) };
}

/// These two tell tracers of references, and rvm has none.
#[export]
fn _Py_ForgetReference(_object: &Object) {}

#[export]
fn _Py_ResurrectReference(_object: &Object) {}

#[export]
fn _Py_SetImmortal(object: &Object) {
    crate::object::untrack(object);
    object.immortalize();
}

#[export]
fn PyUnstable_IsImmortal(object: &Object) -> bool {
    object.is_immortal()
}

#[export]
fn PyUnstable_TryIncRef(object: &Object) -> bool {
    let is_alive = object.reference_count() != 0;
    if is_alive {
        object.increment();
    }
    is_alive
}

/// Under a lock, every object allows it.
#[export]
fn PyUnstable_EnableTryIncRef(_object: &Object) {}

/// Only a free-threaded build defers counting.
#[export]
fn PyUnstable_Object_EnableDeferredRefcount(_object: &Object) -> bool {
    false
}

#[export]
fn PyUnstable_Object_IsUniquelyReferenced(object: &Object) -> bool {
    object.reference_count() == 1
}

#[export]
fn PyUnstable_Object_IsUniqueReferencedTemporary(object: &Object) -> bool {
    object.reference_count() == 1 && thread().innermost_frame().is_some_and(|frame| frame.owns_as_operand(object))
}
