//! `monitoring.h`, and the functions of `ceval.h` for tracers and profilers.

use super::prelude::*;
use crate::interp::monitoring::hooks::{self, Hook, NativeHook};
use crate::interp::monitoring::{Event, monitors};
use crate::runtime::report_unraisable;

macro_rules! hook_setters {
    ($($setter:ident $hook:ident $everywhere:literal,)*) => {$(
        #[export]
        fn $setter(function: Callback<NativeHook>, object: Option<&Object>) {
            let object = function.0.map(|_| object.unwrap_or(none()));
            if let Err(raised) = hooks::install(Hook::$hook, object, function.0, $everywhere) {
                report_unraisable(raised, format_args!("Exception ignored in {}", stringify!($setter)), None);
            }
        }
    )*};
}

hook_setters! {
    PyEval_SetProfile Profile false,
    PyEval_SetProfileAllThreads Profile true,
    PyEval_SetTrace Trace false,
    PyEval_SetTraceAllThreads Trace true,
}

/// `PyMonitoringState`: the tools that want an event at one place.
#[repr(C)]
struct Listeners {
    tools: u8,
    unused: u8,
}

#[export]
unsafe fn PyMonitoring_EnterScope(
    states: *mut Listeners,
    version: *mut u64,
    events: *const u8,
    count: isize,
) -> PyResult<()> {
    let monitors = monitors();
    // SAFETY: there are that many states and events, and the version is the caller's to keep.
    unsafe {
        if version.replace(monitors.version()) != monitors.version() {
            for (index, &number) in items(events, count)?.iter().enumerate() {
                let event = Event::ALL.get(usize::from(number)).copied();
                (*states.add(index)).tools = event.map_or(0, |event| monitors.public_listeners(event));
            }
        }
    }
    Ok(())
}

/// Entering a scope takes nothing that must be given back.
#[export]
fn PyMonitoring_ExitScope() -> PyResult<()> {
    Ok(())
}

/// # Safety
/// `state` is one that `PyMonitoring_EnterScope` has filled.
unsafe fn fire(event: Event, state: *mut Listeners, code: &Object, place: i32, details: &[&Object]) -> PyResult<()> {
    // SAFETY: as the caller promises. No reference to the state lives while a tool runs.
    unsafe {
        let disabled = monitors().report_native(event, (*state).tools, code, &*place.into_py()?, details)?;
        (*state).tools &= !disabled;
    }
    Ok(())
}

macro_rules! events {
    ($($function:ident $event:ident($($detail:ident),*),)*) => {$(
        #[export]
        unsafe fn $function(state: *mut Listeners, code: &Object, offset: i32, $($detail: &Object),*) -> PyResult<()> {
            // SAFETY: as the caller promises.
            unsafe { fire(Event::$event, state, code, offset, &[$($detail),*]) }
        }
    )*};
}

events! {
    _PyMonitoring_FirePyStartEvent Start(),
    _PyMonitoring_FirePyResumeEvent Resume(),
    _PyMonitoring_FirePyReturnEvent Return(value),
    _PyMonitoring_FirePyYieldEvent Yield(value),
    _PyMonitoring_FireCallEvent Call(callable, first_argument),
    _PyMonitoring_FireJumpEvent Jump(target),
    _PyMonitoring_FireBranchEvent BranchRight(target),
    _PyMonitoring_FireBranchLeftEvent BranchLeft(target),
    _PyMonitoring_FireBranchRightEvent BranchRight(target),
    _PyMonitoring_FireCReturnEvent NativeReturn(value),
}

macro_rules! exception_events {
    ($($function:ident $event:ident,)*) => {$(
        #[export]
        unsafe fn $function(state: *mut Listeners, code: &Object, offset: i32) -> PyResult<()> {
            let missing = || raise!(ValueError, "Firing event {} with no exception set", Event::$event as u8);
            let exception = thread().exception.take().ok_or_else(missing)?;
            // SAFETY: as the caller promises.
            unsafe { fire(Event::$event, state, code, offset, &[&exception]) }.map(|()| thread().exception.set(exception))
        }
    )*};
}

exception_events! {
    _PyMonitoring_FirePyThrowEvent Throw,
    _PyMonitoring_FireRaiseEvent Raise,
    _PyMonitoring_FireReraiseEvent Reraise,
    _PyMonitoring_FireExceptionHandledEvent Handled,
    _PyMonitoring_FireCRaiseEvent NativeRaise,
    _PyMonitoring_FirePyUnwindEvent Unwind,
}

#[export]
unsafe fn _PyMonitoring_FireLineEvent(state: *mut Listeners, code: &Object, _offset: i32, line: i32) -> PyResult<()> {
    // SAFETY: as the caller promises.
    unsafe { fire(Event::Line, state, code, line, &[]) }
}

#[export]
unsafe fn _PyMonitoring_FireStopIterationEvent(
    state: *mut Listeners,
    code: &Object,
    offset: i32,
    value: &Object,
) -> PyResult<()> {
    // SAFETY: as the caller promises.
    unsafe { fire(Event::StopIteration, state, code, offset, &[&*exc::StopIteration.exception_for(Some(value))?]) }
}
