//! Audit events and their hooks.

use crate::interp::monitoring;
use crate::object::instance;
use crate::prelude::*;

/// Raises an audit event. `arguments` is called only if there is a hook, and gives a tuple.
#[inline]
pub fn audit<T: IntoPy>(event: &str, arguments: impl FnOnce() -> T) -> PyResult<()> {
    match instance().audit_hooks.get() {
        Some(hooks) => call_hooks(&hooks, event, arguments().into_py()?),
        None => Ok(()),
    }
}

/// Raises the event for reading an attribute that leads to code or frames.
#[inline]
pub fn audit_read(object: &Object, name: &str) -> PyResult<()> {
    audit("object.__getattr__", || (object, name))
}

#[cold]
fn call_hooks(hooks: &List, event: &str, arguments: Owned) -> PyResult<()> {
    let event = Str::new(event)?;
    let arguments = if arguments.is_none() { Tuple::empty().to_object() } else { arguments };
    for hook in hooks.iter() {
        let is_traceable = hook.find_attr(name!("__cantrace__"))?.map_or(Ok(false), |it| it.is_true())?;
        monitoring::with_events_suspended(!is_traceable, || hook.call(&[&event, &arguments]))?;
    }
    Ok(())
}

/// Adds a hook, unless one that is there already objects.
pub fn add_audit_hook(hook: &Object) -> PyResult<()> {
    match audit("sys.addaudithook", || ()).catch(exc::Exception)? {
        Some(()) => instance().audit_hooks.get_or_try_init(List::new)?.push(hook.retain()),
        None => Ok(()),
    }
}
