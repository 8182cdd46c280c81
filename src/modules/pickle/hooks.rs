//! What `Pickler` and `Unpickler` share: methods that a script replaces, and the guard against what those may do.

use std::cell::Cell;

use crate::object::attribute::no_attribute;
use crate::prelude::*;
use crate::types::NativeFunction;

/// Runs work that no other use of the same pickler or unpickler may interrupt.
pub fn exclusively<R>(is_running: &Cell<bool>, kind: &str, work: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
    if is_running.replace(true) {
        return Err(raise!(RuntimeError, "{kind} object is already used"));
    }
    let result = work();
    is_running.set(false);
    result
}

/// What an attribute of a pickler or unpickler is bound to, unless that is still the native method.
pub fn overridden(object: &Object, name: &Str) -> PyResult<Option<Owned>> {
    let method = object.get_attr(name)?;
    let native = method.exact::<NativeFunction>();
    Ok((!native.and_then(|native| native.first_argument()).is_some_and(|receiver| receiver.is(object)))
        .then_some(method))
}

/// Reads an attribute. If it is the hook, what was assigned to that comes before the method.
pub fn hook_or_attribute(object: &Object, name: &Str, hook_name: &Str, hook: &Field) -> PyResult<Owned> {
    match hook.get().filter(|_| name == hook_name) {
        Some(hook) => Ok(hook),
        None => object.generic_attribute(name)?.ok_or_else(|| no_attribute(object, name)),
    }
}

pub fn set_hook_or_attribute(
    object: &Object,
    name: &Str,
    value: Option<&Object>,
    hook_name: &Str,
    hook: &Field,
) -> PyResult<()> {
    if name != hook_name {
        return object.set_generic_attribute(name, value);
    }
    hook.set(value.map(Object::retain));
    Ok(())
}
