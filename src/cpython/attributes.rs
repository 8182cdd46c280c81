//! `object.h`: attributes, and the dicts that hold them.

use super::errors::without_raising;
use super::prelude::*;
use crate::object::attribute::{attribute_name, no_attribute};
use crate::object::slots::VisitFunction;
use crate::object::{Visitor, flags};

#[export]
fn PyObject_GetAttr(object: &Object, name: &Object) -> PyResult<Owned> {
    object.get_attr(attribute_name(name)?)
}

#[export]
fn PyObject_GetAttrString(object: &Object, name: &str) -> PyResult<Owned> {
    object.get_attr(&*Str::interned(name)?)
}

#[export]
unsafe fn PyObject_GetOptionalAttr(object: &Object, name: &Object, out: *mut Option<Owned>) -> PyResult<bool> {
    // SAFETY: it is an out-parameter.
    unsafe { hand_over(attribute_name(name).and_then(|name| object.find_attr(name)), out) }
}

/// The name is decoded here, so that `out` is written whatever fails.
#[export]
unsafe fn PyObject_GetOptionalAttrString(object: &Object, name: &CStr, out: *mut Option<Owned>) -> PyResult<bool> {
    // SAFETY: it is an out-parameter.
    unsafe { hand_over(utf8(name).and_then(Str::interned).and_then(|name| object.find_attr(&name)), out) }
}

#[export]
fn PyObject_HasAttrWithError(object: &Object, name: &Object) -> PyResult<bool> {
    object.has_attr(attribute_name(name)?)
}

#[export]
fn PyObject_HasAttrStringWithError(object: &Object, name: &str) -> PyResult<bool> {
    object.has_attr(&*Str::interned(name)?)
}

#[export]
fn PyObject_HasAttr(object: &Object, name: &Object) -> bool {
    without_raising("PyObject_HasAttr", || PyObject_HasAttrWithError(object, name)).unwrap_or(false)
}

#[export]
fn PyObject_HasAttrString(object: &Object, name: &CStr) -> bool {
    without_raising("PyObject_HasAttrString", || PyObject_HasAttrStringWithError(object, utf8(name)?)).unwrap_or(false)
}

#[export]
fn PyObject_SetAttr(object: &Object, name: &Object, value: Option<&Object>) -> PyResult<()> {
    object.assign_attr(attribute_name(name)?, value)
}

#[export]
fn PyObject_SetAttrString(object: &Object, name: &str, value: Option<&Object>) -> PyResult<()> {
    object.assign_attr(&*Str::interned(name)?, value)
}

#[export]
fn PyObject_DelAttr(object: &Object, name: &Object) -> PyResult<()> {
    PyObject_SetAttr(object, name, None)
}

#[export]
fn PyObject_DelAttrString(object: &Object, name: &str) -> PyResult<()> {
    PyObject_SetAttrString(object, name, None)
}

#[export]
fn PyObject_Dir(object: Option<&Object>) -> PyResult<Owned<List>> {
    match object {
        Some(object) => object.attribute_names(),
        None => crate::runtime::builtin(name!("dir"))?.call(&[])?.to_list(),
    }
}

/// `dict` stands in for the object's own attributes. With `is_optional`, a missing attribute is NULL and no exception.
#[export]
fn _PyObject_GenericGetAttrWithDict(
    object: &Object,
    name: &Object,
    dict: Option<&Dict>,
    is_optional: bool,
) -> PyResult<Option<Owned>> {
    let name = attribute_name(name)?;
    let found =
        object.generic_attribute_among(name, || dict.map_or_else(|| object.own_attribute(name), |it| it.get(name)));
    match is_optional {
        true => Ok(found.catch(exc::AttributeError)?.flatten()),
        false => found?.ok_or_else(|| no_attribute(object, name)).map(Some),
    }
}

#[export]
fn _PyObject_GenericSetAttrWithDict(
    object: &Object,
    name: &Object,
    value: Option<&Object>,
    dict: Option<&Dict>,
) -> PyResult<()> {
    let name = attribute_name(name)?;
    object.set_generic_attribute_by(name, value, || match (dict, value) {
        (None, _) => object.set_own_attribute(name, value),
        (Some(dict), Some(value)) => dict.set(name, value).map(|()| true),
        (Some(dict), None) => dict.remove(name)?.map(|_| true).ok_or_else(|| no_attribute(object, name)),
    })
}

#[export]
fn _PyObject_SetManagedDict(object: &Object, dict: Option<&Object>) -> PyResult<()> {
    object.set_dict_attribute(dict)
}

#[export]
fn PyObject_GenericGetDict(object: &Object, _context: *mut c_void) -> PyResult<Owned<Dict>> {
    object.dict_attribute()
}

#[export]
fn PyObject_GenericSetDict(object: &Object, value: Option<&Object>, _context: *mut c_void) -> PyResult<()> {
    object.set_dict_attribute(Some(value.ok_or_else(|| raise!(TypeError, "cannot delete __dict__"))?))
}

/// Inline values move to a dict first. A failure to make that is NULL with no exception.
#[export]
fn _PyObject_GetDictPtr(object: &Object) -> Option<*const Field<Dict>> {
    if object.class().has(flags::INLINE_VALUES) {
        object.instance_dict().map_err(Raised::clear).ok()?;
    }
    object.dict_field().map(std::ptr::from_ref)
}

#[export]
unsafe fn PyObject_VisitManagedDict(object: &Object, visit: Callback<VisitFunction>, argument: *mut c_void) -> i32 {
    let Some(visit) = visit.0.filter(|_| object.class().has(flags::MANAGED_DICT)) else { return 0 };
    // SAFETY: these are the arguments of a `tp_traverse`.
    unsafe { Visitor::run(visit, argument, |visitor| object.traverse_managed_attributes(visitor)) }
}

#[export]
fn PyObject_ClearManagedDict(object: &Object) {
    let Some(field) = object.dict_field().filter(|_| object.class().has(flags::MANAGED_DICT)) else { return };
    object.clear_inline_values();
    if !object.class().has(flags::INLINE_VALUES) || object.reference_count() == 0 {
        field.set(None);
    } else if let Some(old) = field.get() {
        // An empty field would bring the inline values back into use.
        match Dict::new().map_err(Raised::clear) {
            Ok(empty) => field.set(empty),
            Err(()) => old.clear(),
        }
    }
}
