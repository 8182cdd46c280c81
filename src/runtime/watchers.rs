//! The C functions that are told of changes to functions and code objects, and of switches of context.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::report_unraisable;
use crate::interp::Function;
use crate::object::watchers::{Watcher, Watchers};
use crate::object::{release, state};
use crate::prelude::*;
use crate::types::Code;

/// It is given an event's number, its object, and for some events the new value.
pub type Notify = unsafe extern "C" fn(i32, &Object, Option<&Object>) -> i32;

pub const CODE: usize = 0;
pub const FUNCTION: usize = 1;
pub const CONTEXT: usize = 2;

#[derive(Clone, Copy)]
pub struct Watching<const SUBJECT: usize>(Notify);

impl<const SUBJECT: usize> Watcher for Watching<SUBJECT> {
    const KIND: &'static str = ["code", "func", "context"][SUBJECT];
    const OPENINGS: [&'static str; 2] = if SUBJECT == FUNCTION { ["invalid", "no"] } else { ["Invalid", "No"] };

    fn address(self) -> usize {
        self.0 as usize
    }
}

/// The number and name that its header gives an event.
#[derive(Clone, Copy)]
pub struct Event<const SUBJECT: usize>(i32, &'static str);

pub const CODE_CREATED: Event<CODE> = Event(0, "PY_CODE_EVENT_CREATE");
const CODE_DESTROYED: Event<CODE> = Event(1, "PY_CODE_EVENT_DESTROY");
pub const FUNCTION_CREATED: Event<FUNCTION> = Event(0, "PyFunction_EVENT_CREATE");
const FUNCTION_DESTROYED: Event<FUNCTION> = Event(1, "PyFunction_EVENT_DESTROY");
pub const NEW_CODE: Event<FUNCTION> = Event(2, "PyFunction_EVENT_MODIFY_CODE");
pub const NEW_DEFAULTS: Event<FUNCTION> = Event(3, "PyFunction_EVENT_MODIFY_DEFAULTS");
pub const NEW_KEYWORD_DEFAULTS: Event<FUNCTION> = Event(4, "PyFunction_EVENT_MODIFY_KWDEFAULTS");
pub const CONTEXT_SWITCHED: Event<CONTEXT> = Event(1, "Py_CONTEXT_SWITCHED");

/// Whether any instance has ever had a watcher.
static ARE_IN_USE: AtomicBool = AtomicBool::new(false);

#[inline(always)]
pub fn are_in_use() -> bool {
    ARE_IN_USE.load(Relaxed)
}

/// Gives the watcher's number.
pub fn add<const SUBJECT: usize>(notify: Notify) -> PyResult<i32> {
    ARE_IN_USE.store(true, Relaxed);
    state::<Watchers<Watching<SUBJECT>>>().add(Watching(notify))
}

impl<const SUBJECT: usize> Event<SUBJECT> {
    #[inline(always)]
    pub fn announce(self, object: &Object, new: Option<&Object>) {
        if are_in_use() {
            self.call_watchers(object, new);
        }
    }

    #[cold]
    fn call_watchers(self, object: &Object, new: Option<&Object>) {
        let Self(number, name) = self;
        let pending = thread().exception.take();
        for (_, Watching(watcher)) in state::<Watchers<Watching<SUBJECT>>>().each(u8::MAX) {
            // SAFETY: the watcher asked for this subject's events.
            if unsafe { watcher(number, object, new) } < 0 {
                let error = Raised.take();
                let shown = object.repr().map_err(Raised::clear).map(|it| it.to_string()).unwrap_or_default();
                let shown = if object.is_exact::<Function>() { shown.trim_matches(['<', '>']) } else { &shown };
                let message = format_args!("Exception ignored in {name} watcher callback for {shown}");
                report_unraisable(error.restore(), message, None);
            }
        }
        thread().exception.set(pending);
    }
}

/// The `tp_dealloc` of functions and code objects, which a watcher may keep alive.
///
/// # Safety
/// The object is a `T` whose count is zero.
pub unsafe extern "C" fn dealloc<T: Layout>(object: NonNull<Object>) {
    // SAFETY: the object is whole, and has one reference while its watchers are called.
    unsafe {
        let this = object.as_ref();
        if are_in_use() {
            if crate::object::held_back::hold_back(object) {
                return;
            }
            this.set_reference_count(1);
            if this.is_exact::<Code>() {
                CODE_DESTROYED.announce(this, None);
            } else {
                FUNCTION_DESTROYED.announce(this, None);
            }
            if !this.decrement() {
                return;
            }
        }
        release::dealloc_unless_resurrected::<T>(object, false);
    }
}
