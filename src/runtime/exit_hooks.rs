//! The functions that scripts have asked to be called when the instance shuts down.

use super::reporting::{report_about, report_unraisable};
use crate::object::state;
use crate::prelude::*;

/// Oldest first. Each is a function, a tuple of arguments, and a dict of keywords or `None`.
#[derive(Default)]
struct ExitHooks(Field<List>);

pub fn all() -> PyResult<Owned<List>> {
    state::<ExitHooks>().0.get_or_try_init(List::new)
}

fn call(hook: &Object) -> PyResult<()> {
    let &[function, args, keywords] = hook.extract::<&Tuple>()?.as_slice() else { return Ok(()) };
    if let Err(raised) = function.call_unpacked(args.extract()?, keywords.downcast()) {
        report_about(raised, "Exception ignored in atexit callback", function);
    }
    Ok(())
}

/// Calls the hooks, newest first, and forgets them.
pub fn run() {
    let Some(hooks) = state::<ExitHooks>().0.get() else { return };
    let report = |raised| report_unraisable(raised, format_args!("Exception ignored in atexit callback"), None);
    match hooks.snapshot() {
        Ok(snapshot) => snapshot.iter().rev().for_each(|hook| call(hook).unwrap_or_else(report)),
        Err(raised) => report(raised),
    }
    hooks.replace_all(HeapVec::new());
}
