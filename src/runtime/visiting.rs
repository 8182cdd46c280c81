//! Entering an instance from C code, on a thread that may never have run it.

use std::ptr;

use crate::object::{Instance, ThreadState, thread};
use crate::os;

/// Makes this thread's state in `instance` current, with a new one if it has none. Tells whether one was current before,
/// in which case nothing changes.
///
/// # Safety
/// [`release`] follows on this thread.
pub unsafe fn ensure(instance: impl FnOnce() -> &'static Instance) -> bool {
    let count_use = |state: &ThreadState| state.gilstate_counter.update(|uses| uses + 1);
    if let Some(state) = ThreadState::current() {
        count_use(state);
        return true;
    }
    let instance = instance();
    // SAFETY: the state that this thread entered last is its own, and it has left it.
    unsafe {
        // A new state starts with one use, and so ends at the matching release.
        let own = own_state(instance).inspect(|state| count_use(state));
        own.unwrap_or_else(|| Box::leak(ThreadState::new(instance))).enter();
    }
    false
}

/// The oldest state in `instance` that this thread was the last to enter.
pub fn own_state(instance: &Instance) -> Option<&'static ThreadState> {
    let serial = os::thread::serial();
    // SAFETY: a state stays alive while the list is locked, and one that is this thread's until this thread frees it.
    instance.threads().iter().map(|state| unsafe { state.as_ref() }).find(|state| state.entered_by.get() == serial)
}

/// # Safety
/// This undoes the last [`ensure`] on this thread, which gave `was_current`.
pub unsafe fn release(was_current: bool) {
    let state = thread();
    let is_last_use = state.gilstate_counter.get() == 1;
    if is_last_use {
        state.clear();
    }
    state.gilstate_counter.update(|uses| uses - 1);
    state.has_ended.set(is_last_use);
    // SAFETY: the state is current, and only one that `ensure` made can run out of uses.
    unsafe {
        if !was_current {
            state.leave();
        }
        if is_last_use {
            drop(Box::from_raw(ptr::from_ref(state).cast_mut()));
        }
    }
}

/// Runs `work`, which does not panic, in `instance`. If the thread is in another, it steps out of that meanwhile.
pub fn visit(instance: &'static Instance, work: impl FnOnce()) {
    let other = ThreadState::current().filter(|state| !ptr::eq(state.instance(), instance));
    // SAFETY: each step is undone in turn, and nothing of the other instance is touched in between.
    unsafe {
        other.inspect(|state| state.leave());
        let was_current = ensure(|| instance);
        work();
        release(was_current);
        other.inspect(|state| state.enter());
    }
}
