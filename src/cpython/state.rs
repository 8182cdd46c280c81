//! `pystate.h`, `ceval.h` and `pylifecycle.h`: the lock, and threads that C code started.

use std::ffi::CString;
use std::sync::LazyLock;

use super::prelude::*;
use crate::object::{Pending, ThreadState, instance};
use crate::os;
use crate::runtime::{self, extensions, visiting};

/// `PyGILState_STATE`: whether the thread held the lock before.
const LOCKED: i32 = 0;
const UNLOCKED: i32 = 1;

#[export]
fn Py_IsInitialized() -> bool {
    ThreadState::current().is_some() || extensions::owner().is_some()
}

#[export]
fn Py_GetVersion() -> *const c_char {
    static VERSION: LazyLock<CString> = LazyLock::new(|| CString::new(runtime::version_text()).unwrap_or_default());
    VERSION.as_ptr()
}

#[export]
unsafe fn PyEval_SaveThread() -> *const ThreadState {
    let state = thread();
    // SAFETY: the caller touches no object until it restores the state.
    unsafe { state.leave() };
    state
}

#[export]
unsafe fn PyEval_RestoreThread(state: *const ThreadState) {
    // The caller has yet to look at why its blocking call failed.
    let errno = os::Errno::last();
    // SAFETY: the state is one that this thread saved.
    unsafe { (*state).enter() };
    errno.store();
}

/// Gives how many threads have that identity. With no class, it takes back an exception that has yet to be raised.
#[export]
fn PyThreadState_SetAsyncExc(ident: u64, class: Option<&Object>) -> i32 {
    // The old ones are released after the list of threads is.
    let mut replaced = Vec::new();
    instance().for_each_thread(|state| {
        if state.ident.get() == ident {
            replaced.push(state.sent_exception.replace(class.map(Object::retain)));
            state.request(Pending::SIGNAL);
        }
    });
    replaced.len() as i32
}

#[export]
unsafe fn PyGILState_Ensure() -> i32 {
    let owner = || extensions::owner().expect("only an extension asks for the lock");
    // SAFETY: the caller releases the state.
    if unsafe { visiting::ensure(owner) } { LOCKED } else { UNLOCKED }
}

#[export]
unsafe fn PyGILState_Release(before: i32) {
    // SAFETY: `before` is what the matching `PyGILState_Ensure` gave.
    unsafe { visiting::release(before == LOCKED) }
}
