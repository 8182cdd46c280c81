//! Capsules, in which extensions hand each other C pointers.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use crate::object::slots::Finalizer;
use crate::prelude::*;

#[layout]
pub struct Capsule {
    base: Object,
    pub pointer: Cell<*mut c_void>,
    name: Cell<*const c_char>,
    pub context: Cell<*mut c_void>,
    destructor: Cell<Option<Finalizer>>,
}

/// A C pointer that one extension offers to others.
#[class(name = "PyCapsule", export = "PyCapsule_Type", flags(DISALLOW_INSTANTIATION))]
impl Capsule {
    pub fn new(pointer: *mut c_void, name: Option<&'static CStr>) -> PyResult<Owned<Self>> {
        let (name, context) = (Cell::new(name.map_or(ptr::null(), CStr::as_ptr)), Cell::new(ptr::null_mut()));
        Self { base: Object::blank(), pointer: Cell::new(pointer), name, context, destructor: Cell::new(None) }
            .allocate()
    }

    pub fn name(&self) -> Option<&CStr> {
        // SAFETY: whoever gave the name keeps it alive.
        unsafe { self.name.get().as_ref().map(|name| CStr::from_ptr(name)) }
    }

    /// # Safety
    /// The name is null, or a C string that outlives the capsule.
    pub unsafe fn set_name(&self, name: *const c_char) {
        self.name.set(name);
    }

    pub fn destructor(&self) -> Option<Finalizer> {
        self.destructor.get()
    }

    /// # Safety
    /// The function may be called with the capsule when that is released.
    pub unsafe fn set_destructor(&self, destructor: Option<Finalizer>) {
        self.destructor.set(destructor);
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let name = self.name().map_or_else(|| "NULL".to_owned(), |name| format!("\"{}\"", name.to_string_lossy()));
        Str::format(format_args!("<capsule object {name} at {:p}>", self))
    }
}

impl Drop for Capsule {
    fn drop(&mut self) {
        if let Some(destructor) = self.destructor.get() {
            // SAFETY: as the caller of `set_destructor` promised. The capsule is still whole.
            unsafe { destructor(self.as_object()) };
        }
    }
}
