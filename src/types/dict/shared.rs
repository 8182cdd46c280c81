//! The dicts of built-in types, which all instances share. What C writes to one goes to a copy in the instance, and
//! that copy then answers the instance's look-ups.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use crate::object::state;
use crate::prelude::*;

/// By the address of the original.
#[derive(Default)]
struct Copies(RefCell<FxHashMap<usize, Owned<Dict>>>);

/// Whether any instance has ever made a copy.
static ARE_IN_USE: AtomicBool = AtomicBool::new(false);

impl Dict {
    /// Sends every later write down the slow path of watched dicts, where it is diverted. The dict is immortal.
    pub fn share(&self) {
        self.table.set_watched(true);
    }

    #[inline(always)]
    pub(super) fn is_shared(&self) -> bool {
        self.is_watched() && self.is_immortal()
    }

    /// The dict itself, or the instance's copy of a shared one, which is made now if need be.
    pub fn writable(&self) -> PyResult<Owned<Self>> {
        if !self.is_shared() {
            return Ok(self.retain());
        }
        if let Some(copy) = self.existing_copy() {
            return Ok(copy);
        }
        let copy = self.duplicate()?;
        ARE_IN_USE.store(true, Relaxed);
        state::<Copies>().0.borrow_mut().insert(self.id(), copy.clone());
        Ok(copy)
    }

    #[inline]
    fn existing_copy(&self) -> Option<Owned<Self>> {
        let may_have_one = ARE_IN_USE.load(Relaxed) && self.is_shared() && !thread().is_building_shared();
        may_have_one.then(|| state::<Copies>().0.borrow().get(&self.id()).cloned())?
    }
}

impl Type {
    /// The type's own attributes as this instance sees them.
    pub fn visible_attributes(&self) -> Owned<Dict> {
        let dict = self.attributes();
        dict.existing_copy().unwrap_or(dict)
    }

    /// One of those.
    #[inline]
    pub fn own_entry(&self, name: &Str) -> Option<Owned> {
        let dict = self.dict.get()?;
        let Some(copy) = dict.existing_copy() else { return dict.get_str(name) };
        // A built-in type keeps its version, so a site may go on borrowing the value after C has replaced it.
        copy.get_str(name).inspect(|value| _ = value.clone().into_raw())
    }
}
