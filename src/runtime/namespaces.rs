//! The namespaces that native code looks into: `builtins`, `sys`, and those of the running frame.

use super::{is_finalizing, startup};
use crate::interp::{Function, current_frame, evaluate};
use crate::object::instance;
use crate::prelude::*;
use crate::types::Code;

/// The builtins of the running frame, or else the instance's.
pub fn current_builtins() -> Owned {
    current_frame().map_or_else(|| instance().builtins.get_or_none(), |frame| frame.builtins().retain())
}

/// A name from the current builtins.
pub fn builtin(name: &Str) -> PyResult<Owned> {
    current_builtins().find_item(name)?.ok_or_else(|| exc::AttributeError.raise(&[name]))
}

/// An attribute of `sys`, if it has one of that name.
pub fn sys_attribute(name: &Str) -> PyResult<Option<Owned>> {
    if is_finalizing() {
        return Ok(instance().sys.get().and_then(|sys| sys.get_str(name)));
    }
    let sys = startup::sys()?;
    if let Some(found) = sys.get_str(name) {
        return Ok(Some(found));
    }
    if name.as_ascii().is_some_and(|name| name.trim_matches('_').starts_with("std")) {
        startup::complete()?;
    }
    Ok(sys.get_str(name))
}

pub fn required_sys_attribute(name: &Str) -> PyResult<Owned> {
    sys_attribute(name)?.ok_or_else(|| raise!(RuntimeError, "lost sys.{name}"))
}

/// Runs the code of a module, which gets the current builtins unless its globals name others.
pub fn run_code(code: &Code, globals: &Dict, locals: Option<&Object>) -> PyResult<Owned> {
    evaluate(&*module_function(code, globals)?, Args::default(), Some(locals.unwrap_or(globals)))
}

/// What [`run_code`] calls.
pub(super) fn module_function(code: &Code, globals: &Dict) -> PyResult<Owned<Function>> {
    if code.free_count > 0 {
        return Err(raise!(TypeError, "code object may not contain free variables"));
    }
    globals.set_default(name!("__builtins__"), &current_builtins())?;
    Function::new(code, globals)
}

/// Whether one of `sys.flags` is on.
pub fn sys_flag(name: &Str) -> PyResult<bool> {
    sys_attribute(name!("flags"))?.map_or(Ok(false), |flags| flags.get_attr(name)?.is_true())
}
