//! `audit.h`.

use std::sync::Mutex;

use super::prelude::*;
use crate::object::boundary::check;
use crate::object::{ThreadState, instance};
use crate::os::locked;
use crate::runtime::{self, audit};

#[export]
fn PySys_AuditTuple(event: &str, arguments: Option<&Object>) -> PyResult<()> {
    match arguments {
        Some(other) if !other.is_a::<Tuple>() => {
            Err(raise!(TypeError, "args must be tuple, got {}", other.type_name()))
        }
        _ => audit(event, || arguments),
    }
}

#[export]
unsafe fn PySys_Audit(event: &str, format: Option<&CStr>, rest: Variadic) -> PyResult<()> {
    if !instance().audit_hooks.is_set() {
        return Ok(());
    }
    let pending = thread().exception.take();
    // SAFETY: the arguments are as the format says.
    audit(event, || unsafe { super::build_value::with_arguments(format.unwrap_or_default(), rest, Tuple::new) })?;
    thread().exception.set(pending);
    Ok(())
}

type AuditFunction = unsafe extern "C" fn(*const c_char, &Tuple, usize) -> i32;

#[layout]
struct AuditHook {
    base: Object,
    #[untraced]
    function: AuditFunction,
    data: usize,
}

/// An audit hook that is written in C.
#[class(name = "audit_hook", flags(DISALLOW_INSTANTIATION))]
impl AuditHook {
    #[slot(call)]
    fn notify(&self, event: &Str, arguments: &Tuple) -> PyResult<()> {
        // SAFETY: the function was given with its data.
        check(unsafe { (self.function)(event.to_c_str()?.as_ptr(), arguments, self.data) }).map(drop)
    }
}

/// The hooks that were added before `Py_Initialize`.
static EARLY_HOOKS: Mutex<Vec<(AuditFunction, usize)>> = Mutex::new(Vec::new());

pub(super) fn install_early_hooks() -> PyResult<()> {
    let hooks = std::mem::take(&mut *locked(&EARLY_HOOKS));
    hooks.into_iter().try_for_each(|(function, data)| PySys_AddAuditHook(Callback(Some(function)), data))
}

#[export]
fn PySys_AddAuditHook(function: Callback<AuditFunction>, data: usize) -> PyResult<()> {
    let function = function.0.ok_or(Raised)?;
    if ThreadState::current().is_none() {
        locked(&EARLY_HOOKS).push((function, data));
        return Ok(());
    }
    runtime::add_audit_hook(&*AuditHook { base: Object::blank(), function, data }.allocate()?)
}
