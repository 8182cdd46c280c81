//! The C functions that any thread has asked the extension instance's main thread to call at its next poll.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::extensions;
use super::threads::is_main_thread;
use crate::object::{Pending, instance};
use crate::os::locked;
use crate::prelude::*;

pub type Function = unsafe extern "C" fn(*mut c_void) -> i32;

const MOST_WAITING: usize = 32;

static WAITING: Mutex<VecDeque<(Function, usize)>> = Mutex::new(VecDeque::new());
static IS_CALLING: AtomicBool = AtomicBool::new(false);

/// Tells whether there was room for the call.
///
/// # Safety
/// `function` may be called with `argument`, once.
pub unsafe fn add(function: Function, argument: *mut c_void) -> bool {
    let mut waiting = locked(&WAITING);
    let Some(owner) = extensions::owner().filter(|_| waiting.len() < MOST_WAITING) else { return false };
    waiting.push_back((function, argument.expose_provenance()));
    // SAFETY: a state stays alive while the list is locked.
    owner.threads().first().inspect(|main| unsafe { main.as_ref() }.request(Pending::SIGNAL));
    true
}

/// Keeps other threads from being half way through adding a call.
pub(super) fn at_rest() -> impl Sized {
    locked(&WAITING)
}

/// Drops the calls whose code is not at a wanted address.
pub(super) fn retain(is_wanted: fn(usize) -> bool) {
    locked(&WAITING).retain(|&(function, _)| is_wanted(function as usize));
}

/// Makes the calls that are waiting as the instance ends, even after one has failed.
pub(super) fn finish() {
    for _ in 0..MOST_WAITING {
        let Err(raised) = run() else { return };
        super::report_unraisable(raised, format_args!("Exception ignored in a pending call"), None);
    }
}

/// Makes the calls, if this is the thread for that and it is not in one already.
pub fn run() -> PyResult<()> {
    if !extensions::is_owner(instance()) || !is_main_thread() || IS_CALLING.swap(true, Relaxed) {
        return Ok(());
    }
    // Those that are added meanwhile wait for the next poll, so that one which adds itself starves nothing.
    let count = locked(&WAITING).len();
    let mut calls = std::iter::from_fn(|| locked(&WAITING).pop_front()).take(count);
    // SAFETY: as was promised when each was added.
    let failed = calls.any(|(function, argument)| unsafe { function(ptr::with_exposed_provenance_mut(argument)) } != 0);
    IS_CALLING.store(false, Relaxed);
    if !locked(&WAITING).is_empty() {
        thread().request(Pending::SIGNAL);
    }
    if failed { Err(Raised) } else { Ok(()) }
}
