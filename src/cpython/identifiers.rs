//! `_Py_Identifier`: the static names of code that was generated for older versions of CPython.

use super::calls::PyObject_CallMethod;
use super::convert::FromC;
use super::prelude::*;

/// The text of an identifier, which is its first field.
struct Identifier(&'static str);

impl FromC for Identifier {
    type Raw = *const *const c_char;

    unsafe fn from_c(identifier: Self::Raw) -> PyResult<Self> {
        // SAFETY: an identifier is a static, and its text a literal.
        unsafe { FromC::from_c(*identifier.as_ref().ok_or_else(bad_call)?) }.map(Self)
    }
}

#[export]
fn _PyUnicode_FromId(name: Identifier) -> PyResult<Borrowed> {
    Ok(Borrowed::of(Str::interned(name.0)?.leak()))
}

#[export]
fn _PyObject_GetAttrId(object: &Object, name: Identifier) -> PyResult<Owned> {
    object.get_attr(Str::interned(name.0)?.leak())
}

#[export]
unsafe fn _PyObject_CallMethodId(
    object: &Object,
    name: Identifier,
    format: Option<&CStr>,
    rest: Variadic,
) -> PyResult<Owned> {
    // SAFETY: the arguments are as the format says.
    unsafe { PyObject_CallMethod(object, name.0, format, rest) }
}
