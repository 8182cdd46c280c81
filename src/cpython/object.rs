//! `object.h`: constants, identity, text, truth and comparison.

use super::convert::FromC;
use super::prelude::*;
use crate::object::{begin_showing, end_showing};
use crate::os::stdio::File;
use crate::types::{ellipsis, not_implemented};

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
fn Py_Is(first: *const Object, second: *const Object) -> bool {
    first == second
}

#[export]
fn Py_IsNone(object: Option<&Object>) -> bool {
    object.is_some_and(Object::is_none)
}

#[export]
fn Py_TYPE(object: &Object) -> Option<Borrowed> {
    object.has_class().then(|| Borrowed::of(object.class()))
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
pub(super) fn PyObject_ASCII(object: Option<&Object>) -> PyResult<Owned<Str>> {
    object.map_or_else(|| Str::new("<NULL>"), Object::ascii)
}

#[export]
fn PyObject_Bytes(object: Option<&Object>) -> PyResult<Owned<Bytes>> {
    let Some(object) = object else { return Bytes::new(b"<NULL>") };
    object.bytes_by_hook()?.map_or_else(|| object.to_bytes(), Ok)
}

/// The flag that asks for `str` rather than `repr`.
pub(super) const PRINT_RAW: i32 = 1;

#[export]
fn PyObject_Print(object: Option<&Object>, file: File, flags: i32) -> PyResult<()> {
    let text = match object {
        None => Str::new("<nil>"),
        Some(object) if object.reference_count() == 0 => Str::format(format_args!("<refcnt 0 at {object:p}>")),
        Some(object) if flags & PRINT_RAW == 0 => object.repr(),
        Some(object) => object.str(),
    }?;
    Ok(file.write(text.to_str()?.as_bytes())?)
}

#[export]
fn _PyObject_FunctionStr(callable: &Object) -> PyResult<Owned<Str>> {
    callable.call_name()
}

#[export]
fn Py_ReprEnter(container: &Object) -> bool {
    !begin_showing(container)
}

#[export]
fn Py_ReprLeave(container: &Object) {
    end_showing(container);
}

#[export]
fn PyObject_IsTrue(object: &Object) -> PyResult<bool> {
    object.is_true()
}

#[export]
fn PyObject_Not(object: &Object) -> PyResult<bool> {
    Ok(!object.is_true()?)
}

#[export]
fn PyCallable_Check(object: Option<&Object>) -> bool {
    object.is_some_and(Object::is_callable)
}

/// Old extensions leave their types to be readied by the first hash.
#[export]
fn PyObject_Hash(object: &Object) -> PyResult<isize> {
    if object.class().hash.get().is_none() {
        object.class().ensure_ready()?;
    }
    object.hash()
}

impl FromC for CompareOp {
    type Raw = i32;

    #[inline(always)]
    unsafe fn from_c(number: i32) -> PyResult<Self> {
        Self::ALL.get(number as usize).copied().ok_or_else(bad_call)
    }
}

#[export]
fn PyObject_RichCompare(left: &Object, right: &Object, op: CompareOp) -> PyResult<Owned> {
    left.compare(right, op)
}

#[export]
fn PyObject_RichCompareBool(left: &Object, right: &Object, op: CompareOp) -> PyResult<bool> {
    left.compare_bool(right, op)
}

/// Each comparison's [`CompareOp::reflected`].
#[unsafe(export_name = "_Py_SwappedOp")]
static REFLECTED: [CompareOp; 6] = {
    use CompareOp::*;
    [Greater, GreaterOrEqual, Equal, NotEqual, Less, LessOrEqual]
};
