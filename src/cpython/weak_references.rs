//! `weakrefobject.h`, and what a deallocator does about weak references.

use super::prelude::*;
use crate::types::weakref::{self, Callbacks, Reference, Weak, new_proxy};

fn weak(object: Option<&Object>) -> PyResult<&Weak> {
    let object = object.ok_or_else(bad_call)?;
    Weak::of(object).ok_or_else(|| raise!(TypeError, "expected a weakref, got {}", object.type_name()))
}

#[export]
fn PyWeakref_NewRef(target: &Object, callback: Option<&Object>) -> PyResult<Owned<Reference>> {
    Reference::new(target, callback)
}

#[export]
fn PyWeakref_NewProxy(target: &Object, callback: Option<&Object>) -> PyResult<Owned<Weak>> {
    new_proxy(target, callback)
}

#[export]
unsafe fn PyWeakref_GetRef(reference: Option<&Object>, out: *mut Option<Owned>) -> PyResult<bool> {
    // SAFETY: it is an out-parameter.
    unsafe { hand_over(weak(reference).map(Weak::target), out) }
}

#[export]
fn PyWeakref_GetObject(reference: &Object) -> PyResult<Borrowed> {
    Ok(Borrowed::of(Weak::of(reference).ok_or_else(bad_call)?.target().as_deref().unwrap_or(none())))
}

#[export]
fn PyWeakref_IsDead(reference: Option<&Object>) -> PyResult<bool> {
    Ok(weak(reference)?.target().is_none())
}

#[export]
fn _PyWeakref_ClearRef(reference: &Object) {
    weakref::silence(reference);
}

#[export]
fn PyObject_ClearWeakRefs(object: &Object) {
    weakref::clear_references(object);
}

#[export]
fn PyUnstable_Object_ClearWeakRefsNoCallbacks(object: &Object) {
    Callbacks::default().sever(object);
}

#[export]
fn PyObject_GET_WEAKREFS_LISTPTR(object: &Object) -> Option<*const WeakList> {
    object.weak_list().map(std::ptr::from_ref)
}
