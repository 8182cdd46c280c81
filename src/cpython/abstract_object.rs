//! `abstract.h` and `pybuffer.h`: the protocols that any object may have.

use super::build_value::build_arguments;
use super::prelude::*;
use crate::object::RawBuffer;

#[export]
fn PyObject_Call(callable: &Object, positional: &Tuple, keywords: Option<&Dict>) -> PyResult<Owned> {
    callable.call_unpacked(positional, keywords)
}

#[export]
fn PyObject_CallObject(callable: &Object, positional: Option<&Object>) -> PyResult<Owned> {
    let positional = positional.map_or(Some(Tuple::empty()), Object::downcast);
    callable.call_unpacked(positional.ok_or_else(|| raise!(TypeError, "argument list must be a tuple"))?, None)
}

#[export]
unsafe fn PyObject_CallFunction(callable: &Object, format: Option<&CStr>, rest: Variadic) -> PyResult<Owned> {
    // SAFETY: the arguments are as the format says.
    callable.call_unpacked(&*unsafe { build_arguments(format.unwrap_or_default(), rest) }?, None)
}

#[export]
unsafe fn PyObject_CallMethod(object: &Object, name: &str, format: Option<&CStr>, rest: Variadic) -> PyResult<Owned> {
    // SAFETY: the arguments are as the format says.
    let positional = unsafe { build_arguments(format.unwrap_or_default(), rest) }?;
    object.call_method(&*Str::interned(name)?, positional.as_slice())
}

#[export]
unsafe fn PyObject_CallFunctionObjArgs(callable: &Object, rest: Variadic) -> PyResult<Owned> {
    // SAFETY: the arguments are objects, up to a NULL.
    callable.call(&unsafe { rest.objects() }?)
}

#[export]
unsafe fn PyObject_CallMethodObjArgs(object: &Object, name: &Str, rest: Variadic) -> PyResult<Owned> {
    // SAFETY: the arguments are objects, up to a NULL.
    object.call_method(name, &unsafe { rest.objects() }?)
}

#[export]
fn PyObject_IsInstance(object: &Object, classes: &Object) -> PyResult<bool> {
    object.is_instance(classes)
}

#[export]
fn PyNumber_Index(object: &Object) -> PyResult<Owned<Int>> {
    object.to_index()?.to_exact()
}

#[export]
fn PyNumber_ToBase(object: &Object, base: i32) -> PyResult<Owned<Str>> {
    match base {
        2 | 8 | 10 | 16 => object.to_index()?.to_text(base as u32),
        _ => Err(raise!(SystemError, "PyNumber_ToBase: base must be 2, 8, 10 or 16")),
    }
}

#[export]
unsafe fn PyObject_GetBuffer(object: &Object, view: *mut RawBuffer, request: i32) -> PyResult<()> {
    // SAFETY: the view is the caller's to fill.
    unsafe {
        store(view, RawBuffer::empty());
        view.as_mut().ok_or_else(bad_call)?.acquire(object, request)
    }
}

#[export]
unsafe fn PyBuffer_Release(view: *mut RawBuffer) {
    // SAFETY: the view was filled, or has no exporter.
    unsafe { view.as_mut() }.into_iter().for_each(RawBuffer::release);
}
