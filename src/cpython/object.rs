//! `object.h`: references, attributes, text and types.

use super::errors::without_raising;
use super::prelude::*;
use crate::object::attribute::attribute_name;
use crate::types::{ellipsis, not_implemented};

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
fn Py_GetConstant(number: u32) -> PyResult<Owned> {
    match number {
        0 => none().into_py(),
        1 | 2 => (number == 2).into_py(),
        3 => ellipsis().into_py(),
        4 => not_implemented().into_py(),
        5 | 6 => (number - 5).into_py(),
        7 => "".into_py(),
        8 => Bytes::empty().into_py(),
        9 => Tuple::empty().into_py(),
        _ => Err(bad_call()),
    }
}

/// The constants are immortal.
#[export]
fn Py_GetConstantBorrowed(number: u32) -> PyResult<Borrowed> {
    Py_GetConstant(number).map(|constant| Borrowed::of(&constant))
}

#[export]
pub(super) fn PyObject_Repr(object: Option<&Object>) -> PyResult<Owned<Str>> {
    object.map_or_else(|| Str::new("<NULL>"), Object::repr)
}

#[export]
pub(super) fn PyObject_Str(object: Option<&Object>) -> PyResult<Owned<Str>> {
    object.map_or_else(|| Str::new("<NULL>"), Object::str)
}

#[export]
fn PyObject_IsTrue(object: &Object) -> PyResult<bool> {
    object.is_true()
}

#[export]
fn PyObject_GetAttr(object: &Object, name: &Object) -> PyResult<Owned> {
    object.get_attr(attribute_name(name)?)
}

#[export]
fn PyObject_GetAttrString(object: &Object, name: &str) -> PyResult<Owned> {
    object.get_attr(&*Str::interned(name)?)
}

#[export]
fn PyObject_HasAttrString(object: &Object, name: &str) -> bool {
    without_raising("PyObject_HasAttrString", || object.has_attr(&*Str::interned(name)?)).unwrap_or(false)
}

#[export]
fn PyObject_SetAttr(object: &Object, name: &Object, value: Option<&Object>) -> PyResult<()> {
    object.assign_attr(attribute_name(name)?, value)
}

#[export]
fn PyCallable_Check(object: Option<&Object>) -> bool {
    object.is_some_and(Object::is_callable)
}

#[export]
fn PyType_GetFlags(class: &Type) -> u64 {
    class.flags.get()
}

#[export]
fn PyType_IsSubtype(class: &Type, base: &Type) -> bool {
    class.is_subtype(base)
}
