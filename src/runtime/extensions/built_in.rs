//! The modules that a host has linked in and listed in `PyImport_Inittab`.

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::InitFunction;
use crate::object::{Shared, named_rows};
use crate::prelude::*;

/// `struct _inittab`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BuiltIn {
    /// A C string that is never freed, or null at the end of a table.
    name: *const c_char,
    pub init: Option<InitFunction>,
}

static END: Shared<BuiltIn> = Shared(BuiltIn { name: ptr::null(), init: None });

/// It ends with a null name. A host may replace it, so an outgrown table is never freed.
#[unsafe(export_name = "PyImport_Inittab")]
static TABLE: AtomicPtr<BuiltIn> = AtomicPtr::new((&raw const END.0).cast_mut());

impl BuiltIn {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        // SAFETY: the table is as its comment says.
        unsafe { named_rows(TABLE.load(Ordering::Acquire)) }
    }

    pub fn new(name: &'static CStr, init: Option<InitFunction>) -> Self {
        Self { name: name.as_ptr(), init }
    }

    pub fn add(more: impl IntoIterator<Item = Self>) {
        let table: Vec<_> = Self::all().copied().chain(more).chain([END.0]).collect();
        TABLE.store(table.leak().as_mut_ptr(), Ordering::Release);
    }

    pub fn name(&self) -> &str {
        // SAFETY: an entry before the end has a C string.
        unsafe { CStr::from_ptr(self.name) }.to_str().unwrap_or_default()
    }

    pub fn find(name: &Str) -> Option<InitFunction> {
        Self::all().find(|entry| *name == *entry.name())?.init
    }
}
