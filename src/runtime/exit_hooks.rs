//! The functions that scripts have asked to be called when the instance shuts down.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::Mutex;

use super::extensions::{self, Stage};
use super::reporting::{report_about, report_unraisable};
use crate::object::state;
use crate::os::locked;
use crate::prelude::*;

/// Oldest first. Each is a function, a tuple of arguments, and a dict of keywords or `None`.
#[derive(Default)]
struct ExitHooks(Field<List>);

pub fn all() -> PyResult<Owned<List>> {
    state::<ExitHooks>().0.get_or_try_init(List::new)
}

pub type Native = unsafe extern "C" fn(*mut c_void);

#[derive(Default)]
struct NativeHooks(RefCell<HeapVec<(Native, *mut c_void)>>);

/// The functions for when the extension instance has finished, oldest first.
static LAST: Mutex<Vec<extern "C" fn()>> = Mutex::new(Vec::new());

/// # Safety
/// `function` may be called with `data`, once.
pub unsafe fn add_native(function: Native, data: *mut c_void) -> PyResult<()> {
    state::<NativeHooks>().0.borrow_mut().push((function, data))
}

/// Tells whether there was room for the function.
pub fn add_last(function: extern "C" fn()) -> bool {
    const MOST: usize = 32;
    let mut last = locked(&LAST);
    let has_room = last.len() < MOST;
    last.extend(has_room.then_some(function));
    has_room
}

/// Calls the native hooks, newest first. If extensions stay, so do theirs.
pub(super) fn run_native(extensions_stay: bool) {
    let hooks = state::<NativeHooks>();
    for (function, data) in hooks.0.take().into_iter().rev() {
        match extensions_stay && extensions::is_in_library(function as usize) {
            true => hooks.0.borrow_mut().push((function, data)).unwrap_or_else(Raised::clear),
            // SAFETY: as was promised when it was added.
            false => unsafe { function(data) },
        }
    }
}

/// Calls the functions of `Py_AtExit` in the same way.
pub(super) fn run_last() {
    let extensions_stay = extensions::stage() == Stage::Parked;
    let is_due = |function: &mut extern "C" fn()| !extensions_stay || !extensions::is_in_library(*function as usize);
    let due: Vec<_> = locked(&LAST).extract_if(.., is_due).collect();
    due.into_iter().rev().for_each(|function| function());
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
