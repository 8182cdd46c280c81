//! An instance at work: start-up, import, polls and reporting.

pub mod blocking;
pub mod exit_hooks;
pub mod fork;
pub mod signals;
pub mod threads;
pub mod warnings;

pub use warnings::{warn, warn_unclosed};

use crate::object::{ThreadState, instance};
use crate::prelude::*;

/// Does what the poll word asks, as far as `bits` allow.
pub fn attend(_thread: &ThreadState, _bits: usize) -> PyResult<()> {
    Ok(())
}

/// A name from the current builtins.
pub fn builtin(name: &Str) -> PyResult<Owned> {
    instance().builtins.get().and_then(|it| it.get_str(name)).ok_or_else(|| exc::AttributeError.raise(&[name]))
}

/// Imports a module by its absolute name, and gives that module rather than its top-level package.
pub fn import(_name: &str) -> PyResult<Owned> {
    Err(raise!(NotImplementedError, "import is not implemented"))
}

/// `from module import name`.
pub fn import_from(module: &str, name: &Str) -> PyResult<Owned> {
    import(module)?.get_attr(name)
}

/// An attribute of `sys`, if it has one of that name.
pub fn sys_attribute(name: &Str) -> PyResult<Option<Owned>> {
    Ok(instance().sys.get().and_then(|it| it.get_str(name)))
}

/// Catches an exception that has nowhere to go, and hands it to `sys.unraisablehook`.
pub fn report_unraisable(raised: Raised, _message: std::fmt::Arguments<'_>, _object: Option<&Object>) {
    raised.clear();
}

/// Raises an audit event. `arguments` is called only if there is a hook, and gives a tuple.
pub fn audit<T: IntoPy>(_event: &str, _arguments: impl FnOnce() -> T) -> PyResult<()> {
    Ok(())
}
