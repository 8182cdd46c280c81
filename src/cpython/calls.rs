//! The call protocol of `abstract.h`.

use super::build_value::with_arguments;
use super::prelude::*;
use crate::object::attribute::{Callee, attribute_name};
use crate::object::slots::VectorcallFunction;

#[export]
fn PyObject_Call(callable: &Object, positional: &Tuple, keywords: Option<&Dict>) -> PyResult<Owned> {
    callable.call_unpacked(positional, keywords)
}

#[export]
fn PyObject_CallObject(callable: &Object, positional: Option<&Object>) -> PyResult<Owned> {
    PyEval_CallObjectWithKeywords(callable, positional, None)
}

#[export]
fn PyEval_CallObjectWithKeywords(
    callable: &Object,
    positional: Option<&Object>,
    keywords: Option<&Object>,
) -> PyResult<Owned> {
    let positional = positional.map_or(Some(Tuple::empty()), Object::downcast);
    let positional = positional.ok_or_else(|| raise!(TypeError, "argument list must be a tuple"))?;
    let keywords =
        keywords.map(|it| it.downcast().ok_or_else(|| raise!(TypeError, "keyword list must be a dictionary")));
    callable.call_unpacked(positional, keywords.transpose()?)
}

#[export]
fn PyObject_CallNoArgs(callable: &Object) -> PyResult<Owned> {
    callable.call(&[])
}

#[export]
fn PyObject_CallOneArg(callable: &Object, argument: &Object) -> PyResult<Owned> {
    callable.call(&[argument])
}

#[export]
unsafe fn PyObject_CallFunction(callable: &Object, format: Option<&CStr>, rest: Variadic) -> PyResult<Owned> {
    // SAFETY: the arguments are as the format says.
    unsafe { with_arguments(format.unwrap_or_default(), rest, |positional| callable.call(positional)) }
}

#[export]
pub(super) unsafe fn PyObject_CallMethod(
    object: &Object,
    name: &str,
    format: Option<&CStr>,
    rest: Variadic,
) -> PyResult<Owned> {
    let method = object.get_method(&*Str::interned(name)?)?;
    if let Callee::Bound(attribute) = &method
        && !attribute.is_callable()
    {
        return Err(raise!(TypeError, "attribute of type '{}' is not callable", attribute.type_name()));
    }
    // SAFETY: the arguments are as the format says.
    unsafe { with_arguments(format.unwrap_or_default(), rest, |positional| method.call(object, Args::new(positional))) }
}

#[export]
unsafe fn PyObject_CallFunctionObjArgs(callable: &Object, rest: Variadic) -> PyResult<Owned> {
    // SAFETY: the arguments are objects, up to a NULL.
    unsafe { rest.with_objects(|positional| callable.call(positional)) }
}

#[export]
unsafe fn PyObject_CallMethodObjArgs(object: &Object, name: &Object, rest: Variadic) -> PyResult<Owned> {
    // SAFETY: the arguments are objects, up to a NULL.
    unsafe { rest.with_objects(|positional| object.call_method(attribute_name(name)?, positional)) }
}

#[export]
unsafe fn PyObject_Vectorcall(
    callable: &Object,
    values: *const &Object,
    count: usize,
    names: Option<&Tuple>,
) -> PyResult<Owned> {
    // SAFETY: the arguments form a vectorcall.
    callable.call_with(unsafe { Args::from_raw(values, count, names) })
}

#[export]
unsafe fn PyObject_VectorcallDict(
    callable: &Object,
    values: *const &Object,
    count: usize,
    keywords: Option<&Dict>,
) -> PyResult<Owned> {
    // SAFETY: the arguments form a vectorcall.
    let positional = unsafe { Args::from_raw(values, count, None) }.values();
    match callable.vectorcall_function() {
        Some(_) => Args::from_slice_and_dict(positional, keywords, &mut |args| callable.call_with(args)),
        None => callable.call_unpacked(&*Tuple::new(positional)?, keywords),
    }
}

#[export]
unsafe fn PyObject_VectorcallMethod(
    name: &Object,
    values: *const &Object,
    count: usize,
    names: Option<&Tuple>,
) -> PyResult<Owned> {
    // SAFETY: the arguments form a vectorcall.
    let all = unsafe { Args::from_raw(values, count, names) };
    let (object, others) = all.split_first().ok_or_else(bad_call)?;
    match object.get_method(attribute_name(name)?)? {
        Callee::Unbound(function) => function.call_with(all),
        Callee::Bound(callable) => callable.call_with(others),
    }
}

#[export]
fn PyVectorcall_Function(callable: &Object) -> Option<*const c_void> {
    callable.vectorcall_function().map(|function: VectorcallFunction| function as *const c_void)
}

#[export]
fn PyVectorcall_NARGS(count: usize) -> usize {
    count & isize::MAX as usize
}

#[export]
unsafe fn _PyStack_AsDict(values: *const &Object, names: &Tuple) -> PyResult<Owned<Dict>> {
    // SAFETY: there is a value for each name.
    unsafe { Args::from_raw(values, 0, Some(names)) }.keyword_dict()?.map_or_else(Dict::new, Ok)
}
