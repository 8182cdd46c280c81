//! `context.h`.

use super::prelude::*;
use crate::types::context::{Context, ContextVar, Token};

#[inline]
fn required<'a, T: Class>(object: &'a Object, name: &str) -> PyResult<&'a T> {
    object.exact().ok_or_else(|| raise!(TypeError, "an instance of {name} was expected"))
}

#[export]
fn PyContext_New() -> PyResult<Owned<Context>> {
    Context::empty()
}

#[export]
fn PyContext_Copy(context: &Object) -> PyResult<Owned<Context>> {
    required::<Context>(context, "Context")?.copy()
}

#[export]
fn PyContext_CopyCurrent() -> PyResult<Owned<Context>> {
    Context::current()?.copy()
}

#[export]
fn PyContext_Enter(context: &Object) -> PyResult<()> {
    required::<Context>(context, "Context")?.enter()
}

#[export]
fn PyContext_Exit(context: &Object) -> PyResult<()> {
    required::<Context>(context, "Context")?.exit()
}

#[export]
fn PyContextVar_New(name: &str, default: Option<&Object>) -> PyResult<Owned<ContextVar>> {
    ContextVar::new(ContextVar::type_object(), &*Str::new(name)?, default)
}

#[export]
unsafe fn PyContextVar_Get(variable: &Object, default: Option<&Object>, out: *mut Option<Owned>) -> PyResult<()> {
    // SAFETY: `out` is writable.
    unsafe {
        store(out, None);
        required::<ContextVar>(variable, "ContextVar")?.find(default).map(|value| store(out, value))
    }
}

#[export]
fn PyContextVar_Set(variable: &Object, value: &Object) -> PyResult<Owned<Token>> {
    required::<ContextVar>(variable, "ContextVar")?.set(value)
}

#[export]
fn PyContextVar_Reset(variable: &Object, token: &Object) -> PyResult<()> {
    required::<ContextVar>(variable, "ContextVar")?.reset(required::<Token>(token, "Token")?)
}
