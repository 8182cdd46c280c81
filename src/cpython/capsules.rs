//! `pycapsule.h`.

use std::ptr;

use super::prelude::*;
use crate::object::slots::Finalizer;
use crate::runtime::importing::import_through_hook;
use crate::types::Capsule;

fn valid<'a>(object: Option<&'a Object>, function: &str) -> PyResult<&'a Capsule> {
    let capsule = object.and_then(Object::exact);
    capsule.ok_or_else(|| raise!(ValueError, "PyCapsule_{function} called with invalid PyCapsule object"))
}

fn not_null(pointer: *mut c_void, function: &str) -> PyResult<*mut c_void> {
    if pointer.is_null() {
        Err(raise!(ValueError, "PyCapsule_{function} called with null pointer"))
    } else {
        Ok(pointer)
    }
}

#[export]
unsafe fn PyCapsule_New(
    pointer: *mut c_void,
    name: *const c_char,
    destructor: Callback<Finalizer>,
) -> PyResult<Owned<Capsule>> {
    let capsule = Capsule::new(not_null(pointer, "New")?, None)?;
    // SAFETY: the name outlives the capsule, and the destructor is meant for it.
    unsafe {
        capsule.set_name(name);
        capsule.set_destructor(destructor.0);
    }
    Ok(capsule)
}

#[export]
fn PyCapsule_IsValid(object: Option<&Object>, name: Option<&CStr>) -> bool {
    object.and_then(Object::exact::<Capsule>).is_some_and(|capsule| capsule.name() == name)
}

#[export]
fn PyCapsule_GetPointer(object: Option<&Object>, name: Option<&CStr>) -> PyResult<*mut c_void> {
    match valid(object, "GetPointer")? {
        capsule if capsule.name() == name => Ok(capsule.pointer.get()),
        _ => Err(raise!(ValueError, "PyCapsule_GetPointer called with incorrect name")),
    }
}

#[export]
fn PyCapsule_GetName(object: Option<&Object>) -> PyResult<*const c_char> {
    Ok(valid(object, "GetName")?.name().map_or(ptr::null(), CStr::as_ptr))
}

#[export]
fn PyCapsule_GetContext(object: Option<&Object>) -> PyResult<*mut c_void> {
    Ok(valid(object, "GetContext")?.context.get())
}

#[export]
fn PyCapsule_GetDestructor(object: Option<&Object>) -> PyResult<Callback<Finalizer>> {
    Ok(Callback(valid(object, "GetDestructor")?.destructor()))
}

#[export]
fn PyCapsule_SetPointer(object: Option<&Object>, pointer: *mut c_void) -> PyResult<()> {
    valid(object, "SetPointer")?.pointer.set(not_null(pointer, "SetPointer")?);
    Ok(())
}

#[export]
unsafe fn PyCapsule_SetName(object: Option<&Object>, name: *const c_char) -> PyResult<()> {
    // SAFETY: the name outlives the capsule.
    valid(object, "SetName").map(|capsule| unsafe { capsule.set_name(name) })
}

#[export]
fn PyCapsule_SetContext(object: Option<&Object>, context: *mut c_void) -> PyResult<()> {
    valid(object, "SetContext").map(|capsule| capsule.context.set(context))
}

#[export]
unsafe fn PyCapsule_SetDestructor(object: Option<&Object>, destructor: Callback<Finalizer>) -> PyResult<()> {
    // SAFETY: the destructor is meant for the capsule.
    valid(object, "SetDestructor").map(|capsule| unsafe { capsule.set_destructor(destructor.0) })
}

/// Only the first part of the name is imported. The others are attributes.
#[export]
pub(super) fn PyCapsule_Import(name: &CStr, _no_block: i32) -> PyResult<*mut c_void> {
    let mut parts = name.to_bytes().split(|&byte| byte == b'.');
    let module = parts.next().unwrap_or_default();
    let mut object = from_utf8(module).and_then(|module| import_through_hook(&module)).map_err(|_| {
        raise!(ImportError, "PyCapsule_Import could not import module \"{}\"", String::from_utf8_lossy(module))
    })?;
    for part in parts {
        object = object.get_attr(&*from_utf8(part)?)?;
    }
    match object.exact::<Capsule>().filter(|capsule| capsule.name() == Some(name)) {
        Some(capsule) => Ok(capsule.pointer.get()),
        None => Err(raise!(AttributeError, "PyCapsule_Import \"{}\" is not valid", name.to_string_lossy())),
    }
}
