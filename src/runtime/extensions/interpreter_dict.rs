//! `PyInterpreterState_GetDict`: where binding tools keep the tables that all their users share, be those extensions
//! or the host.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;

use super::is_in_library;
use crate::prelude::*;

#[derive(Default)]
pub struct InterpreterDict {
    dict: Field<Dict>,
    /// The code that has asked for it, by address.
    users: RefCell<FxHashSet<usize>>,
    /// A host that was written for CPython takes its last call to be the end of every module, and frees the tables.
    pub host_expects_teardown: Cell<bool>,
}

impl InterpreterDict {
    pub fn get(&self, user: usize) -> PyResult<Owned<Dict>> {
        self.users.borrow_mut().insert(user);
        self.dict.get_or_try_init(Dict::new)
    }

    fn has_user(&self, is_extension: bool) -> bool {
        self.users.borrow().iter().any(|&user| is_in_library(user) == is_extension)
    }

    /// Whether extensions would be left pointing at what the host frees.
    pub fn forbids_parking(&self) -> bool {
        self.host_expects_teardown.get() && self.has_user(true) && self.has_user(false)
    }

    /// Drops what is only the host's, which it sets up anew with each start.
    pub(super) fn forget_host(&self) {
        self.host_expects_teardown.set(false);
        self.users.borrow_mut().retain(|&user| is_in_library(user));
        if !self.has_user(true) {
            self.dict.set(None);
        }
    }
}
