//! The host's pointers that objects carry, and the calls back to the host that they are for.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::fmt::Display;
use std::ptr;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arguments::{Fault, misuse};
use super::visitor::Error;
use super::*;
use crate::prelude::*;

struct Entry {
    pointer: *mut c_void,
    free_data: Cell<rvm_destructor>,
    /// Null until the data is registered, and again once it has been freed.
    vm: Cell<*const rvm_vm>,
    /// How many calls of the function that it belongs to are under way. `free_data` waits for the last.
    calls: Cell<usize>,
}

impl Entry {
    fn revoke(&self) {
        // SAFETY: `rvm_free` revokes every entry before the instance goes.
        let vm = unsafe { self.vm.replace(ptr::null()).as_ref() };
        if let Some(vm) = vm {
            vm.data.by_use.iter().for_each(|entries| drop(entries.borrow_mut().remove(&ptr::from_ref(self))));
        }
        if self.calls.get() == 0 {
            self.free(vm);
        }
    }

    #[cold]
    fn free(&self, vm: Option<&rvm_vm>) {
        let Some(free_data) = self.free_data.take() else { return };
        // SAFETY: the host gave the two together, and the function was taken so that it runs once.
        let free = || unsafe { free_data(self.pointer) };
        vm.map_or_else(free, |vm| vm.aside(free).0);
    }
}

/// A pointer of the host's, whose `free_data` runs when this is dropped or revoked, or else in `rvm_free`.
pub(super) struct Data(Rc<Entry>);

/// What rvm does with a pointer, which decides how late `rvm_free` lets go of it.
#[derive(Clone, Copy)]
pub(super) enum Use {
    /// It only hands it back to the host.
    Callback,
    /// It stands for memory that scripts read, as the very last finalizer still may.
    Memory,
}

impl Data {
    pub fn new(pointer: *mut c_void, free_data: rvm_destructor) -> Self {
        Self(Rc::new(Entry {
            pointer,
            free_data: Cell::new(free_data),
            vm: Cell::new(ptr::null()),
            calls: Cell::new(0),
        }))
    }

    /// Hands the data to an instance, whose lock is held from now on whenever it is used.
    pub fn register(self, vm: &rvm_vm, usage: Use) -> Self {
        self.0.vm.set(vm);
        vm.data.by_use[usage as usize].borrow_mut().insert(Rc::as_ptr(&self.0), self.0.clone());
        self
    }

    #[inline]
    pub fn pointer(&self) -> *mut c_void {
        self.0.pointer
    }

    /// The instance, unless the data has been freed.
    #[inline]
    pub fn vm(&self) -> Option<&rvm_vm> {
        // SAFETY: `rvm_free` revokes every entry before the instance goes.
        unsafe { self.0.vm.get().as_ref() }
    }

    /// Runs a call that has the pointer, and keeps both it and the instance from being freed meanwhile.
    #[inline(always)]
    pub fn during_call<R>(&self, vm: &rvm_vm, call: impl FnOnce() -> R) -> R {
        let counts = [&self.0.calls, &vm.data.callbacks];
        counts.iter().for_each(|count| count.set(count.get() + 1));
        let result = call();
        if self.0.calls.replace(self.0.calls.get() - 1) == 1 && self.0.vm.get().is_null() {
            self.0.free(Some(vm));
        }
        vm.data.callbacks.set(vm.data.callbacks.get() - 1);
        result
    }

    pub fn revoke(&self) {
        self.0.revoke();
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        self.revoke();
    }
}

/// All the data of an instance. An object may outlive `rvm_free`, in a cycle or an extension, and its data not.
#[derive(Default)]
pub(super) struct Registry {
    by_use: [RefCell<FxHashMap<*const Entry, Rc<Entry>>>; 2],
    /// How many callbacks are under way, on any thread.
    callbacks: Cell<usize>,
}

impl Registry {
    pub fn has_callbacks_under_way(&self) -> bool {
        self.callbacks.get() > 0
    }

    pub fn has(&self, usage: Use) -> bool {
        !self.by_use[usage as usize].borrow().is_empty()
    }

    pub fn revoke_all(&self, usage: Use) {
        while self.has(usage) {
            self.by_use[usage as usize].take().values().for_each(|entry| entry.revoke());
        }
    }
}

impl rvm_vm {
    /// Runs the host's code, which may make calls that fail, without harm to the exception that is on its way or to the
    /// error that the host has yet to read. Gives the error that it left.
    fn aside<R>(&self, work: impl FnOnce() -> R) -> (R, Error) {
        let (visitor, _) = self.visitors.current();
        let (raised, earlier) = (thread().exception.take(), visitor.error.take());
        self.data.callbacks.update(|count| count + 1);
        let result = work();
        self.data.callbacks.update(|count| count - 1);
        thread().exception.set(raised);
        (result, visitor.error.replace(earlier))
    }

    /// Runs a callback that returns a status, and raises what it meant by a failure.
    pub(super) fn call_back(&self, role: &str, callback: impl FnOnce(*mut Self) -> rvm_status) -> PyResult<()> {
        match self.aside(|| callback(ptr::from_ref(self).cast_mut())) {
            (RVM_OK, _) => Ok(()),
            (status, error) => Err(blame(role, fault_of(status, error))),
        }
    }
}

/// What a callback meant by returning a status other than `RVM_OK`.
#[cold]
pub(super) fn fault_of(status: rvm_status, error: Error) -> Fault {
    match error {
        Error { exception: Some(exception), .. } => exception.restore().into(),
        Error { text: Some(text), .. } => Fault::Misuse(text.to_string_lossy().into_owned()),
        _ => misuse(format_args!("it returned status {status} without an error")),
    }
}

/// A callback's fault as the script sees it.
#[cold]
pub(super) fn blame(role: impl Display, fault: Fault) -> Raised {
    match fault {
        Fault::Raised => Raised,
        Fault::Misuse(complaint) => raise!(SystemError, "the host's {role} failed: {complaint}"),
        Fault::Busy(reason) => raise!(SystemError, "the host's {role} failed: {reason}"),
    }
}
