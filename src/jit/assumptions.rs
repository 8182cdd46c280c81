//! What compiled code takes for granted without a guard, and discarding it when that ends.
//!
//! Only Python code or C can end an assumption, and compiled code looks at its own validity after any has run.

use std::cell::RefCell;
use std::ptr;
use std::rc::{Rc, Weak};

use rustc_hash::{FxHashMap, FxHashSet};

use super::compiled::Compiled;
use super::{Jit, jit};
use crate::interp::Executable;
use crate::prelude::*;
use crate::types::Code;

/// Past this many, a name that changes is remembered only if code has counted on it. A script can write any number.
const MOST_REMEMBERED: usize = 1024;

/// The compiled code that makes one assumption.
#[derive(Default)]
pub(super) struct Dependents(RefCell<Vec<Weak<Compiled>>>);

impl Dependents {
    pub fn add(&self, compiled: &Rc<Compiled>) {
        let mut all = self.0.borrow_mut();
        if all.len() == all.capacity() {
            all.retain(|other| other.upgrade().is_some_and(|other| other.is_valid()));
        }
        if all.last().is_none_or(|last| last.as_ptr() != Rc::as_ptr(compiled)) {
            all.push(Rc::downgrade(compiled));
        }
    }

    pub fn discard(&self, reason: &str) {
        self.0.take().iter().filter_map(Weak::upgrade).for_each(|compiled| compiled.discard(reason));
    }
}

/// A dict in which compiled code finds names. Names are known by their hashes.
#[derive(Default)]
pub(super) struct Namespace {
    /// Whatever has the dict's address.
    users: Dependents,
    /// Whatever counts on a name's value, or on its absence.
    constants: FxHashMap<isize, Dependents>,
    /// The names that have changed before, and that nothing may count on again.
    restless: FxHashSet<isize>,
}

impl Jit {
    /// Lets compiled code have a dict's address, unless C tools watch the dict.
    pub(super) fn assume_namespace(&self, dict: &Dict, compiled: &Rc<Compiled>) -> bool {
        let is_usable = dict.is_exact::<Dict>() && !dict.is_immortal() && dict.watch_for_jit();
        if is_usable {
            self.namespaces.borrow_mut().entry(dict).or_default().users.add(compiled);
        }
        is_usable
    }

    /// Lets it count on a name in such a dict staying as it is, unless that has changed before.
    pub(super) fn assume_constant(&self, dict: &Dict, name: &Str, compiled: &Rc<Compiled>) -> bool {
        let mut all = self.namespaces.borrow_mut();
        let namespace = all.get_mut(&ptr::from_ref(dict)).filter(|it| !it.restless.contains(&name.hash_value()));
        namespace.map(|it| it.constants.entry(name.hash_value()).or_default().add(compiled)).is_some()
    }

    /// Sees to it that nothing counts on a name, which compiled code must not assign while it is a constant.
    pub(super) fn give_up_constant(&self, dict: &Dict, name: &Str) {
        let dependents = self.namespaces.borrow_mut().get_mut(&ptr::from_ref(dict)).and_then(|namespace| {
            let dependents = namespace.constants.remove(&name.hash_value());
            if dependents.is_some() || namespace.restless.len() < MOST_REMEMBERED {
                namespace.restless.insert(name.hash_value());
            }
            dependents
        });
        dependents.inspect(|dependents| dependents.discard(&format!("the name {name} has changed")));
    }
}

/// A watched dict is about to change at one key, or with none, in any way.
pub fn namespace_changes(dict: &Dict, key: Option<&Object>) {
    match key.and_then(Object::exact::<Str>) {
        Some(name) => jit().give_up_constant(dict, name),
        None => {
            let namespace = jit().namespaces.borrow_mut().remove(&ptr::from_ref(dict));
            namespace.inspect(|namespace| namespace.users.discard("a namespace has changed as a whole"));
        }
    }
}

/// Discards all that has been compiled from the code, where it was inlined too.
pub fn discard(code: &Code, reason: &str) {
    jit().known_profile(&code.executable).inspect(|profile| profile.translations.discard(reason));
}

/// A function that has this code is about to get other code, other defaults or another way of being called.
pub fn discard_callers(executable: &Executable) {
    if executable.has_profile.get() {
        jit()
            .known_profile(executable)
            .inspect(|profile| profile.callers.discard("a function that it calls has changed"));
    }
}

/// Leaves the instance to the interpreter from now on.
pub fn give_up(reason: &str) {
    jit().is_refused.set(true);
    discard_all(reason);
}

pub fn discard_all(reason: &str) {
    let profiles: Vec<_> = jit().profiles.borrow().values().cloned().collect();
    profiles.iter().for_each(|profile| profile.translations.discard(reason));
}
