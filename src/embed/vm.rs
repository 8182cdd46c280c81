//! An instance as the host holds it, and the way into it that every call takes.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{iter, ptr};

use super::arguments::{Fault, Outcome, give, required};
use super::classes::Classes;
use super::data::Registry;
use super::handles::Handles;
use super::services::Callbacks;
use super::visitor::{Error, Visitor, Visitors, c_text};
use super::*;
use crate::object::words::SUSPENDED;
use crate::object::{ThreadState, Unboxed, boundary};
use crate::os::thread::SystemThread;
use crate::prelude::*;
use crate::runtime::{Runtime, stops};

/// An instance of Python. It shares nothing that a script can change with any other.
pub struct rvm_vm {
    pub(super) runtime: Runtime,
    pub(super) visitors: Visitors,
    pub(super) remote: Arc<rvm_remote>,
    pub(super) callbacks: Callbacks,
    // The fields below are used only under the instance's lock.
    pub(super) handles: Handles,
    pub(super) data: Registry,
    pub(super) classes: Classes,
}

/// A state that its thread has left in order to call another instance.
struct Suspended {
    state: &'static ThreadState,
    earlier: *const Suspended,
}

thread_local! {
    /// Why this thread's last call that had no instance failed.
    static LOOSE_ERROR: Cell<Option<CString>> = const { Cell::new(None) };
}

/// Runs `work` outside whichever instance the thread is in. A thread that held two locks could deadlock.
pub(super) fn outside_any_instance<R>(work: impl FnOnce() -> R) -> R {
    let Some(state) = ThreadState::current() else { return work() };
    let link = Suspended { state, earlier: SUSPENDED.get().cast() };
    SUSPENDED.set((&raw const link).cast());
    // SAFETY: the state is current, and is entered again before the caller goes on. `work` does not unwind.
    unsafe { state.leave() };
    let result = work();
    // SAFETY: as above.
    unsafe { state.enter() };
    SUSPENDED.set(link.earlier.cast());
    result
}

/// Runs the body of a call that has no instance to keep its error in.
pub(super) fn call_without_instance(body: impl FnOnce() -> Result<(), (rvm_status, String)>) -> rvm_status {
    let panicked = |_| Err((RVM_PANIC, "rvm: internal error".to_owned()));
    let failure = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked).err();
    _ = LOOSE_ERROR.try_with(|error| error.set(failure.as_ref().map(|(_, text)| c_text(text))));
    failure.map_or(RVM_OK, |(status, _)| status)
}

pub(super) fn loose_error_text() -> *const c_char {
    let text_of = |error: &Cell<Option<CString>>| {
        let text = error.take();
        let pointer = text.as_deref().unwrap_or_default().as_ptr();
        error.set(text);
        pointer
    };
    LOOSE_ERROR.try_with(text_of).unwrap_or(c"".as_ptr())
}

impl From<Fault> for (rvm_status, String) {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Misuse(complaint) => (RVM_MISUSE, complaint),
            Fault::Busy(reason) => (RVM_BUSY, reason.into()),
            Fault::Raised => unreachable!("nothing raises outside an instance"),
        }
    }
}

impl rvm_vm {
    #[inline(always)]
    fn owns(&self, state: &ThreadState) -> bool {
        ptr::eq(state.instance(), self.runtime.instance())
    }

    fn suspended_state(&self) -> Option<&'static ThreadState> {
        // SAFETY: each link is on the stack of a call that this thread is still in.
        let follow = |link: *const Suspended| unsafe { link.as_ref() };
        let links = iter::successors(follow(SUSPENDED.get().cast()), |link| follow(link.earlier));
        links.map(|link| link.state).find(|state| self.owns(state))
    }

    /// Whether the calling thread holds the instance's lock.
    pub(super) fn is_current(&self) -> bool {
        ThreadState::current().is_some_and(|state| self.owns(state))
    }

    /// Whether the calling thread is in a call to this instance.
    pub(super) fn is_entered(&self) -> bool {
        self.is_current() || self.suspended_state().is_some()
    }

    /// Runs `work` inside the instance. A panic in it poisons the instance, and gives `None`.
    #[inline]
    pub(super) fn enter<R>(&self, work: impl FnOnce(&Visitor) -> R) -> Option<R> {
        self.enter_call(|visitor, _| work(visitor))
    }

    /// The same, telling `work` whether it is the thread's outermost call: the one that is timed, and that a stop ends.
    #[inline(always)]
    fn enter_call<R>(&self, work: impl FnOnce(&Visitor, bool) -> R) -> Option<R> {
        let Some((visitor, state, entering)) = self.usual_way_in() else {
            let (visitor, is_new) = self.visitors.current();
            return self.enter_from_anywhere(visitor, is_new, work);
        };
        run_call(state, entering, |is_outermost| work(visitor, is_outermost))
    }

    /// The visitor and the state of a thread that called last too, and itself if it has yet to enter that state.
    #[inline(always)]
    fn usual_way_in(&self) -> Option<(&Visitor, &ThreadState, Option<&SystemThread>)> {
        let visitor = self.visitors.recent()?;
        match ThreadState::current() {
            Some(state) => (self.owns(state) && state.is_within_stack()).then_some((visitor, state, None)),
            None => SUSPENDED.get().is_null().then(|| (visitor, self.state_of(visitor), Some(&visitor.thread))),
        }
    }

    /// [`produce`] with its own copy of the way in, for work that is shorter than that. Unless all is as usual it does
    /// nothing, and so may `body`.
    ///
    /// # Safety
    /// `out` is null or writable.
    #[inline(always)]
    pub(super) unsafe fn produce_quickly(
        &self,
        out: *mut rvm_value,
        body: impl FnOnce() -> Option<PyResult<Unboxed>>,
    ) -> Option<rvm_status> {
        let (visitor, state, entering) = self.usual_way_in().filter(|_| !self.is_poisoned() && !out.is_null())?;
        let ending = run_call(
            state,
            entering,
            #[inline(always)]
            move |is_outermost| {
                let result = if state.is_within_stack() && !visitor.has_error() { body()? } else { return None };
                let is_usual = state.stop.raised().is_none() && !visitor.has_error() && !self.is_poisoned();
                // SAFETY: as the caller promises.
                Some(unsafe {
                    match result {
                        Ok(Unboxed::Integer(int)) if is_usual => {
                            std::mem::forget(result);
                            out.write(rvm_value::int(int));
                            RVM_OK
                        }
                        result => self.conclude(visitor, is_outermost, result, out),
                    }
                })
            },
        );
        ending.unwrap_or_else(|| {
            // SAFETY: as the caller promises.
            unsafe { out.write(rvm_value::default()) };
            Some(RVM_PANIC)
        })
    }

    /// # Safety
    /// `out` is writable.
    #[inline(never)]
    unsafe fn conclude(
        &self,
        visitor: &Visitor,
        is_outermost: bool,
        result: PyResult<Unboxed>,
        out: *mut rvm_value,
    ) -> rvm_status {
        let mut value = rvm_value::default();
        let outcome = result.and_then(|result| self.handles.export_unboxed(result)).map(|exported| value = exported);
        let status = self.status_of(visitor, is_outermost, outcome.map_err(Fault::from));
        // SAFETY: as the caller promises.
        unsafe {
            deliver(ptr::from_ref(self).cast_mut(), if self.is_poisoned() { RVM_PANIC } else { status }, value, out)
        }
    }

    #[inline]
    fn status_of(&self, visitor: &Visitor, is_outermost: bool, outcome: Outcome<()>) -> rvm_status {
        let outcome = if is_outermost && thread().stop.raised().is_some() { limits::stopped() } else { outcome };
        outcome.map_or_else(|fault| self.record(visitor, is_outermost, fault), |()| RVM_OK)
    }

    /// A thread's first call, or one from a fiber, from another instance or from `rvm_without_lock`.
    #[cold]
    fn enter_from_anywhere<R>(
        &self,
        visitor: &Visitor,
        is_new: bool,
        work: impl FnOnce(&Visitor, bool) -> R,
    ) -> Option<R> {
        let work = |is_outermost| {
            if is_new {
                self.visitors.retire_ended();
            }
            work(visitor, is_outermost)
        };
        if let Some(state) = ThreadState::current().filter(|state| self.owns(state)) {
            // The host may have switched to a fiber since the state was entered.
            let earlier_stack = (!state.is_within_stack()).then(|| state.find_stack());
            let result = run_call(state, None, work);
            earlier_stack.map(|usable| state.set_stack(usable));
            return result;
        }
        outside_any_instance(|| {
            run_call(self.suspended_state().unwrap_or_else(|| self.state_of(visitor)), Some(&visitor.thread), work)
        })
    }

    #[inline(always)]
    fn state_of<'a>(&'a self, visitor: &'a Visitor) -> &'a ThreadState {
        if visitor.is_creator { self.runtime.main_thread() } else { visitor.own_state(self.runtime.instance()) }
    }

    /// Keeps a failure as the visitor's error, and gives its status.
    #[cold]
    fn record(&self, visitor: &Visitor, is_outermost: bool, fault: Fault) -> rvm_status {
        let (status, error) = match fault {
            Fault::Misuse(complaint) => (RVM_MISUSE, Error { text: Some(c_text(&complaint)), ..Error::default() }),
            Fault::Busy(reason) => (RVM_BUSY, Error { text: Some(c_text(reason)), ..Error::default() }),
            Fault::Raised => {
                let exception = Raised.take();
                let ordinary = if exception.has_type(exc::SystemExit) { RVM_EXIT } else { RVM_EXCEPTION };
                let status = limits::status_of(&exception).unwrap_or(ordinary);
                if is_outermost {
                    limits::make_room_after(&exception);
                }
                (status, Error { exception: Some(exception), ..Error::default() })
            }
        };
        visitor.clear_error();
        visitor.error.replace(error);
        status
    }

    #[inline(always)]
    fn is_poisoned(&self) -> bool {
        self.runtime.instance().panic_message().is_some()
    }
}

/// Runs `work` in a state of the calling thread: the current one, or with `entering` one that it enters from outside any.
#[inline(always)]
fn run_call<R>(state: &ThreadState, entering: Option<&SystemThread>, work: impl FnOnce(bool) -> R) -> Option<R> {
    let is_outermost = !state.stop.is_in_call();
    if is_outermost {
        stops::begin_call(state);
    }
    if let Some(thread) = entering {
        // SAFETY: the state is this thread's alone, and the thread is in no instance.
        unsafe { state.enter_on(thread) };
    }
    let result = boundary::contain(
        #[inline(always)]
        || {
            let result = work(is_outermost);
            if is_outermost {
                stops::end_call(state);
            }
            Some(result)
        },
    );
    if result.is_none() && is_outermost {
        stops::abandon_call(state);
    }
    if entering.is_some() {
        // SAFETY: the state was entered above.
        unsafe { state.leave() };
    }
    result
}

/// Runs the body of a fallible call.
///
/// # Safety
/// `vm` is null or a live instance.
#[inline]
pub(super) unsafe fn call(vm: *mut rvm_vm, body: impl FnOnce(&rvm_vm) -> Outcome<()>) -> rvm_status {
    let mut body = Some(body);
    // SAFETY: as the caller promises.
    unsafe { call_shared(vm, &mut |vm| body.take().expect("a body runs once")(vm)) }
}

/// The one copy of the way in that all of them share.
///
/// # Safety
/// As for [`call`].
#[inline(never)]
unsafe fn call_shared(vm: *mut rvm_vm, body: &mut dyn FnMut(&rvm_vm) -> Outcome<()>) -> rvm_status {
    // SAFETY: as the caller promises.
    let vm = match unsafe { required(vm, "the instance") } {
        Ok(vm) if vm.is_poisoned() => return RVM_PANIC,
        Ok(vm) => vm,
        Err(fault) => return call_without_instance(|| Err(fault.into())),
    };
    let status = vm.enter_call(|visitor, is_outermost| {
        visitor.clear_error();
        let outcome = if thread().is_within_stack() { body(vm) } else { Err(threads::lack_of_stack(is_outermost)) };
        vm.status_of(visitor, is_outermost, outcome)
    });
    status.filter(|_| !vm.is_poisoned()).unwrap_or(RVM_PANIC)
}

/// Runs the body of a call whose result is a value. `out` is written last, so it may be one of the arguments too.
///
/// # Safety
/// As for [`call`], and `out` is null or writable.
#[inline]
pub(super) unsafe fn produce(
    vm: *mut rvm_vm,
    out: *mut rvm_value,
    body: impl FnOnce(&rvm_vm) -> Outcome<Owned>,
) -> rvm_status {
    let mut value = rvm_value::default();
    // SAFETY: as the caller promises.
    unsafe {
        let status = call(vm, |vm| {
            let object = body(vm)?;
            if !out.is_null() {
                value = vm.handles.export(&object)?;
            }
            Ok(())
        });
        deliver(vm, status, value, out)
    }
}

/// Ends a call whose result is a value.
///
/// # Safety
/// As for [`produce`].
#[inline(always)]
unsafe fn deliver(vm: *mut rvm_vm, status: rvm_status, mut value: rvm_value, out: *mut rvm_value) -> rvm_status {
    // SAFETY: as the caller promises.
    unsafe {
        // A script that has caught its stop has a result, which the host is not to have.
        if status != RVM_OK && value.kind != RVM_NONE {
            rvm_release(vm, &mut value);
        }
        give(out, value);
        status
    }
}

/// Runs the body of a call whose result needs no release.
///
/// # Safety
/// As for [`produce`].
pub(super) unsafe fn answer<T: Default>(
    vm: *mut rvm_vm,
    out: *mut T,
    body: impl FnOnce(&rvm_vm) -> Outcome<T>,
) -> rvm_status {
    let mut result = None;
    // SAFETY: as the caller promises.
    unsafe {
        let status = call(vm, |vm| body(vm).map(|it| result = Some(it)));
        give(out, result.filter(|_| status == RVM_OK).unwrap_or_default());
        status
    }
}
