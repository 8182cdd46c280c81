//! What keeps [`Object::class`] sound: each class that an object has had stays in memory for as long as the object does.
//!
//! A former class still dies when nothing else refers to it. The collector kills its weak references and empties it, and
//! scripts cannot find it again. Only the husk stays, for native code that borrowed the class before calling back.
//!
//! A class is in its own resolution order, so it cannot be freed before the collector empties it. Once it is not, it holds
//! one more reference to itself while it has former instances, which the collector sees but does not break.

use std::cell::RefCell;
use std::ptr::NonNull;

use rustc_hash::FxHashMap;

use super::{HeapType, no_memory, state};
use crate::prelude::*;

/// Stands for one former instance of a class.
struct Claim(NonNull<HeapType>);

impl Claim {
    fn new(class: &HeapType) -> PyResult<Self> {
        class.former_instances.set(class.former_instances.get().checked_add(1).ok_or_else(no_memory)?);
        class.hold_for_former_instances();
        Ok(Self(NonNull::from(class)))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // SAFETY: a class with a claim is in memory, and the last claim gives up the reference that was held for them all.
        unsafe {
            let class = self.0.as_ref();
            if class.former_instances.replace(class.former_instances.get() - 1) == 1 && class.is_held.take() {
                drop(Owned::from_raw(self.0));
            }
        }
    }
}

impl HeapType {
    fn hold_for_former_instances(&self) {
        let is_in_own_order = || self.mro.get().is_some_and(|order| order.iter().any(|class| class.is(self)));
        if self.former_instances.get() > 0 && !is_in_own_order() && !self.is_held.replace(true) {
            std::mem::forget(self.retain());
        }
    }
}

impl Type {
    /// The one way to change the resolution order.
    pub fn set_order(&self, order: Option<Owned<Tuple>>) {
        self.mro.set(order);
        self.as_heap_type().inspect(|class| class.hold_for_former_instances());
    }
}

/// The claims of each object, by its address. Those of one that ends in a built-in type's deallocator, or in an
/// extension's, pass to the next at its address, or last until shutdown.
#[derive(Default)]
struct Claims(RefCell<FxHashMap<usize, HeapVec<Claim>>>);

/// Notes that the object is about to leave its class for `new`. It runs no Python code.
pub(super) fn remember(object: &Object, new: &Type) -> PyResult<()> {
    new.as_heap_type().inspect(|new| new.has_converts.set(true));
    let Some(old) = object.class().as_heap_type() else { return Ok(()) };
    let all = state::<Claims>();
    let mut all = all.0.borrow_mut();
    all.try_reserve(1).map_err(|_| no_memory())?;
    let claims = all.entry(object.id()).or_default();
    if old.former_instances.get() > 0 && claims.iter().any(|claim| claim.0 == NonNull::from(old)) {
        return Ok(());
    }
    claims.push(Claim::new(old)?)
}

/// Lets go of the former classes of an object that is being freed.
#[inline(always)]
pub(super) fn forget(object: &Object) {
    #[cold]
    fn release(object: &Object) {
        let claims = state::<Claims>().0.borrow_mut().remove(&object.id());
        drop(claims);
    }
    if object.class().as_heap_type().is_some_and(|class| class.has_converts.get()) {
        release(object);
    }
}
