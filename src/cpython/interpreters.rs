//! Subinterpreters. Each is an instance like any other, with a lock and a heap of its own.

use std::ptr;
use std::sync::Mutex;

use super::config::Status;
use super::prelude::*;
use super::reporting::fatal;
use super::state::{self, PyInterpreterState_Main, PyThreadState_Get, PyThreadState_Swap};
use crate::object::{Instance, ThreadState};
use crate::os::locked;
use crate::runtime::extensions;
use crate::runtime::{Runtime, Settings, settings, startup, visiting};

/// Oldest first.
static ALL: Mutex<Vec<Runtime>> = Mutex::new(Vec::new());

/// Starts an instance like the current one, or else like the main one, and gives its main state.
fn start() -> Result<*const ThreadState, Status> {
    let mut inherited = Settings::default();
    if let Some(parent) = ThreadState::current().map(ThreadState::instance).or_else(extensions::owner) {
        visiting::visit(parent, || {
            extensions::claim();
            inherited = Settings { owns_process: false, ..Settings::clone(&settings()) };
        });
    }
    let runtime = Runtime::new(inherited).map_err(|text| Status::error(&text))?;
    let main = ptr::from_ref(runtime.main_thread());
    locked(&ALL).push(runtime);
    Ok(main)
}

fn take(instance: &Instance) -> Runtime {
    let found = locked(&ALL).extract_if(.., |runtime| ptr::eq(runtime.instance(), instance)).next();
    state::forget_implied_instance();
    found.unwrap_or_else(|| fatal("the interpreter to end is not a subinterpreter"))
}

/// Ends those that the host has left. The thread is in no instance.
pub(super) fn end_all() {
    state::forget_implied_instance();
    let all = std::mem::take(&mut *locked(&ALL));
    drop(all);
}

/// Whatever the configuration asks, the instance is isolated, and may fork, exec and start threads.
#[export]
unsafe fn Py_NewInterpreterFromConfig(out: *mut *const ThreadState, _config: *const c_void) -> Result<(), Status> {
    // SAFETY: `out` is writable, and the caller goes on in the new state, which nothing else knows.
    unsafe {
        store(out, ptr::null());
        let main = start()?;
        let old = PyThreadState_Swap(main);
        if let Err(raised) = startup::complete() {
            let status = Status::error(&crate::runtime::rendering::render(&raised.take()));
            Py_EndInterpreter(&*main);
            PyThreadState_Swap(old.map_or(ptr::null(), ptr::from_ref));
            return Err(status);
        }
        store(out, main);
    }
    Ok(())
}

#[export]
unsafe fn Py_NewInterpreter() -> *const ThreadState {
    let mut state = ptr::null();
    // SAFETY: as the caller promises.
    _ = unsafe { Py_NewInterpreterFromConfig(&mut state, ptr::null()) };
    state
}

#[export]
unsafe fn Py_EndInterpreter(state: &ThreadState) {
    if !ptr::eq(state, PyThreadState_Get()) {
        fatal("Py_EndInterpreter: thread is not current");
    }
    let runtime = take(state.instance());
    // SAFETY: the caller is done with the state.
    unsafe { PyThreadState_Swap(ptr::null()) };
    runtime.close();
}

#[export]
fn PyInterpreterState_New() -> Option<*const Instance> {
    // SAFETY: the state is that of an instance in the list.
    start().ok().map(|main| ptr::from_ref(unsafe { &*main }.instance()))
}

/// An instance is cleared as it is deleted.
#[export]
fn PyInterpreterState_Clear() {}

#[export]
unsafe fn PyInterpreterState_Delete(instance: &Instance) {
    if ThreadState::current().is_some_and(|current| ptr::eq(current.instance(), instance)) {
        // SAFETY: the caller is done with the instance.
        unsafe { PyThreadState_Swap(ptr::null()) };
    }
    take(instance).close();
}

/// The newest comes first, and the main one last.
fn newest_first() -> Vec<*const Instance> {
    let all = locked(&ALL);
    all.iter().rev().map(Runtime::instance).chain(PyInterpreterState_Main()).map(ptr::from_ref).collect()
}

#[export]
fn PyInterpreterState_Head() -> Option<*const Instance> {
    newest_first().first().copied()
}

#[export]
fn PyInterpreterState_Next(instance: &Instance) -> Option<*const Instance> {
    newest_first().into_iter().skip_while(|&other| !ptr::eq(other, instance)).nth(1)
}
