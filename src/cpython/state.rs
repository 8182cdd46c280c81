//! `pystate.h`, and the part of `ceval.h` about the lock. An interpreter state is an instance.

use std::cell::Cell;
use std::ptr;

use super::prelude::*;
use super::reporting::fatal;
use crate::interp::{Frame, FrameObject};
use crate::object::{Instance, Pending, ThreadState, instance, state};
use crate::os;
use crate::runtime::extensions::{self, InterpreterDict};
use crate::runtime::visiting;

/// `PyGILState_STATE`: whether the thread held the lock before.
const LOCKED: i32 = 0;
const UNLOCKED: i32 = 1;

thread_local! {
    /// The instance whose lock an extension has let go of on this thread, unless that is the extension instance.
    static STEPPED_OUT_OF: Cell<*const Instance> = const { Cell::new(ptr::null()) };
}

/// The instance that a thread which is in none means.
fn implied_instance() -> Option<&'static Instance> {
    // SAFETY: this thread has a state there that it has yet to restore, and an instance may not be ended under that.
    unsafe { STEPPED_OUT_OF.get().as_ref() }.or_else(extensions::owner)
}

fn step_out_of(instance: &Instance) {
    STEPPED_OUT_OF.set(if extensions::is_owner(instance) { ptr::null() } else { instance });
}

pub(super) fn forget_implied_instance() {
    STEPPED_OUT_OF.set(ptr::null());
}

#[export]
pub(super) fn PyThreadState_Get() -> &'static ThreadState {
    ThreadState::current().unwrap_or_else(|| {
        fatal(
            "the function must be called with the GIL held, after Python initialization and before Python finalization",
        )
    })
}

#[export]
fn PyThreadState_GetUnchecked() -> Option<&'static ThreadState> {
    ThreadState::current()
}

#[export]
unsafe fn PyEval_SaveThread() -> &'static ThreadState {
    let state = PyThreadState_Get();
    step_out_of(state.instance());
    // SAFETY: the caller touches no object until it restores the state.
    unsafe { state.leave() };
    state
}

#[export]
pub(super) unsafe fn PyEval_RestoreThread(state: &ThreadState) {
    // The caller has yet to look at why its blocking call failed.
    let errno = os::Errno::last();
    if ThreadState::current().is_some_and(|current| ptr::eq(current.instance(), state.instance())) {
        fatal("the thread holds the GIL already");
    }
    // SAFETY: no thread is using the state, and this one does not hold the lock.
    unsafe { state.enter() };
    forget_implied_instance();
    errno.store();
}

#[export]
unsafe fn PyEval_AcquireThread(state: &ThreadState) {
    // SAFETY: as the caller promises.
    unsafe { PyEval_RestoreThread(state) };
    state.ident.set(os::thread::pthread_self());
}

#[export]
unsafe fn PyEval_ReleaseThread(state: &ThreadState) {
    if !ptr::eq(state, PyThreadState_Get()) {
        fatal("the thread state to release is not the current one");
    }
    // SAFETY: the caller touches no object until it acquires a state.
    unsafe { state.leave() };
}

#[export]
pub(super) unsafe fn PyThreadState_Swap(new: *const ThreadState) -> Option<&'static ThreadState> {
    // SAFETY: the caller is done with the old state for now, and no thread is using the new one.
    unsafe {
        let old = ThreadState::current().inspect(|old| old.leave());
        new.as_ref().inspect(|new| PyEval_AcquireThread(new));
        old
    }
}

/// The lock has always been there.
#[export]
fn PyEval_InitThreads() {}

#[export]
fn PyEval_ThreadsInitialized() -> bool {
    super::lifecycle::Py_IsInitialized()
}

#[export]
unsafe fn PyEval_AcquireLock() {
    // SAFETY: the caller had released the lock.
    unsafe { PyGILState_GetThisThreadState().inspect(|state| PyEval_RestoreThread(state)) };
}

#[export]
unsafe fn PyEval_ReleaseLock() {
    // SAFETY: the caller touches no object until it has the lock again.
    unsafe { PyThreadState_Swap(ptr::null()) };
}

#[export]
unsafe fn PyGILState_Ensure() -> i32 {
    let instance = || implied_instance().unwrap_or_else(|| fatal("PyGILState_Ensure: Python is not initialized"));
    // SAFETY: the caller releases the state.
    if unsafe { visiting::ensure(instance) } { LOCKED } else { UNLOCKED }
}

#[export]
unsafe fn PyGILState_Release(before: i32) {
    let state = PyThreadState_Get();
    // The thread is back where an outer call let go of the lock, which a callback may have made it forget.
    if before == UNLOCKED && state.gilstate_counter.get() > 1 {
        step_out_of(state.instance());
    }
    // SAFETY: `before` is what the matching `PyGILState_Ensure` gave.
    unsafe { visiting::release(before == LOCKED) }
}

#[export]
fn PyGILState_Check() -> bool {
    ThreadState::current().is_some()
}

#[export]
fn PyGILState_GetThisThreadState() -> Option<&'static ThreadState> {
    ThreadState::current().or_else(|| visiting::own_state(implied_instance()?))
}

#[export]
fn PyThreadState_New(instance: &Instance) -> &'static ThreadState {
    let state = Box::leak(ThreadState::new(instance));
    if visiting::own_state(instance).is_none() {
        state.entered_by.set(os::thread::serial());
    }
    state
}

#[export]
fn _PyThreadState_Prealloc(instance: &Instance) -> &'static ThreadState {
    Box::leak(ThreadState::new(instance))
}

/// Makes a preallocated state the calling thread's.
#[export]
fn _PyThreadState_Init(state: &ThreadState) {
    state.entered_by.set(os::thread::serial());
}

#[export]
fn PyThreadState_Clear(state: &ThreadState) {
    state.clear();
}

#[export]
unsafe fn PyThreadState_Delete(state: &ThreadState) {
    if ThreadState::current().is_some_and(|current| ptr::eq(current, state)) {
        fatal("PyThreadState_Delete: the thread state is still current");
    }
    // An instance needs its first state to end, so that one is only put aside.
    if state.instance().threads().first().is_some_and(|first| ptr::eq(first.as_ptr(), state)) {
        state.entered_by.set(0);
        return state.has_ended.set(false);
    }
    // SAFETY: any other state is from `PyThreadState_New` or `PyGILState_Ensure`, and has been cleared.
    drop(unsafe { Box::from_raw(ptr::from_ref(state).cast_mut()) });
}

#[export]
unsafe fn PyThreadState_DeleteCurrent() {
    let state = PyThreadState_Get();
    state.clear();
    state.has_ended.set(true);
    // SAFETY: the caller is done with the state.
    unsafe {
        state.leave();
        PyThreadState_Delete(state);
    }
}

#[export]
fn PyThreadState_GetDict() -> Option<Borrowed> {
    let dict = ThreadState::current()?.dict.get_or_try_init(Dict::new);
    dict.map_err(Raised::clear).ok().map(|dict| Borrowed::of(&dict))
}

#[export]
fn PyThreadState_GetFrame(state: &ThreadState) -> Option<Owned<FrameObject>> {
    state.innermost_frame().map(Frame::frame_object)?.map_err(Raised::clear).ok()
}

#[export]
fn PyThreadState_GetID(state: &ThreadState) -> u64 {
    state.id
}

#[export]
fn PyThreadState_GetInterpreter(state: &ThreadState) -> *const Instance {
    state.instance()
}

/// The state that was made before this one.
#[export]
fn PyThreadState_Next(state: &ThreadState) -> Option<*mut ThreadState> {
    let all = state.instance().threads();
    all.iter().rev().skip_while(|other| !ptr::eq(other.as_ptr(), state)).nth(1).map(|next| next.as_ptr())
}

#[export]
fn PyInterpreterState_ThreadHead(instance: &Instance) -> Option<*mut ThreadState> {
    instance.threads().last().map(|newest| newest.as_ptr())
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

/// Calls nest, and the outermost may come from inside a tool's callback.
#[export]
fn PyThreadState_EnterTracing(state: &ThreadState) {
    state.tracing_history.update(|history| history << 1 | u32::from(state.in_tracer.replace(true)));
}

#[export]
fn PyThreadState_LeaveTracing(state: &ThreadState) {
    state.in_tracer.set(state.tracing_history.replace(state.tracing_history.get() >> 1) & 1 != 0);
}

#[export]
fn PyUnstable_ThreadState_SetStackProtection(state: &ThreadState, start: *mut c_void, size: usize) -> PyResult<()> {
    const LEAST: usize = ThreadState::STACK_MARGIN * 3 / 2;
    if size < LEAST {
        return Err(raise!(ValueError, "stack_size must be at least {LEAST} bytes"));
    }
    state.declare_stack(Some(start.addr()..start.addr().saturating_add(size)));
    Ok(())
}

#[export]
fn PyUnstable_ThreadState_ResetStackProtection(state: &ThreadState) {
    state.declare_stack(None);
}

#[export]
fn _Py_ReachedRecursionLimitWithMargin(state: &ThreadState, margins: i32) -> bool {
    const MARGIN: usize = 16 << 10;
    state.stack_room() <= margins.max(0) as usize * MARGIN
}

#[export]
fn _PyThread_CurrentFrames() -> PyResult<Owned> {
    crate::runtime::required_sys_attribute(name!("_current_frames"))?.call(&[])
}

/// No interpreter ends with the last reference to its number.
#[export]
fn _PyInterpreterState_RequiresIDRef(_instance: &Instance) -> bool {
    false
}

#[export]
fn PyInterpreterState_Get() -> &'static Instance {
    PyThreadState_Get().instance()
}

#[export]
pub(super) fn PyInterpreterState_Main() -> Option<&'static Instance> {
    extensions::owner().or_else(|| ThreadState::current().map(ThreadState::instance))
}

#[export]
fn PyInterpreterState_GetID(instance: &Instance) -> i64 {
    if extensions::is_owner(instance) { 0 } else { instance.id }
}

/// Passes its return address on, since parking has to know whose tables are in the dict.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn PyInterpreterState_GetDict(_wanted: *const Instance) -> *const Dict {
    std::arch::naked_asm!("mov rsi, [rsp]", "jmp {}", sym interpreter_dict)
}

/// Only the current instance's can be reached, since no other's lock is held.
extern "C" fn interpreter_dict(wanted: *const Instance, caller: usize) -> *const Dict {
    if ThreadState::current().is_none_or(|current| !ptr::eq(current.instance(), wanted)) {
        return ptr::null();
    }
    let dict = crate::object::boundary::contain(|| state::<InterpreterDict>().get(caller));
    dict.map_err(Raised::clear).map_or(ptr::null(), |dict| &raw const *dict)
}
