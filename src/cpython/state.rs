//! `pystate.h`, `ceval.h` and `pylifecycle.h`: the lock, and threads that C code started.

use std::ffi::CString;
use std::ptr;
use std::sync::LazyLock;

use super::prelude::*;
use crate::object::ThreadState;
use crate::os;
use crate::runtime::{self, extensions};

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

#[export]
unsafe fn PyGILState_Ensure() -> i32 {
    let count_use = |state: &ThreadState| state.gilstate_counter.update(|uses| uses + 1);
    if let Some(state) = ThreadState::current() {
        count_use(state);
        return LOCKED;
    }
    let instance = extensions::owner().expect("only an extension asks for the lock");
    let mut own = ptr::null();
    instance.for_each_thread(|state| {
        if state.entered_by.get() == os::thread::serial() {
            own = ptr::from_ref(state);
        }
    });
    // SAFETY: the state that this thread entered last is its own, and it has left it.
    unsafe {
        // A new state starts with one use, and so ends at the matching release.
        own.as_ref().inspect(|state| count_use(state)).unwrap_or_else(|| Box::leak(ThreadState::new(instance))).enter();
    }
    UNLOCKED
}

#[export]
unsafe fn PyGILState_Release(before: i32) {
    let state = thread();
    let is_last_use = state.gilstate_counter.get() == 1;
    if is_last_use {
        state.clear();
    }
    state.gilstate_counter.update(|uses| uses - 1);
    // SAFETY: the state is current, and only one that `PyGILState_Ensure` made can run out of uses.
    unsafe {
        if before == UNLOCKED {
            state.leave();
        }
        if is_last_use {
            drop(Box::from_raw(ptr::from_ref(state).cast_mut()));
        }
    }
}
