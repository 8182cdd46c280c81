//! `objimpl.h`: making objects, finalizing them, and the cycle collector.

use std::ptr::NonNull;

use super::prelude::*;
use super::types::Unchecked;
use crate::heap::collector::{self, OLDEST};
use crate::object::{self, ThreadState, no_memory, release};

/// Writes `ob_size`.
///
/// # Safety
/// The object starts with a `PyVarObject`.
unsafe fn sized(object: Owned, items: isize) -> Owned {
    // SAFETY: as the caller promises.
    unsafe { object.at_offset::<isize>(size_of::<Object>() as isize).write(items) };
    object
}

/// A null block is a failed allocation that was passed straight on.
#[export]
unsafe fn PyObject_Init(block: *mut Object, class: Unchecked) -> PyResult<Owned> {
    let block = NonNull::new(block).ok_or_else(no_memory)?;
    // SAFETY: the block has room for an instance of the class.
    Ok(unsafe { class.write_header(block) })
}

#[export]
unsafe fn PyObject_InitVar(block: *mut Object, class: Unchecked, items: isize) -> PyResult<Owned> {
    // SAFETY: the block has room for an instance of the class, which has a size.
    unsafe { Ok(sized(PyObject_Init(block, class)?, items)) }
}

/// The type's flags decide whether there is a collector's header, so one function serves both families.
macro_rules! allocators {
    ($($fixed:ident $variable:ident;)*) => {$(
        #[export]
        unsafe fn $fixed(class: Unchecked) -> PyResult<Owned> {
            // SAFETY: the caller fills the object in.
            unsafe { class.allocate_untracked(0) }
        }

        #[export]
        unsafe fn $variable(class: Unchecked, items: isize) -> PyResult<Owned> {
            let count = usize::try_from(items).map_err(|_| bad_call())?;
            // SAFETY: the caller fills the object in, and its class has a size.
            unsafe { Ok(sized(class.allocate_untracked(count)?, items)) }
        }
    )*};
}

allocators! {
    _PyObject_New _PyObject_NewVar;
    _PyObject_GC_New _PyObject_GC_NewVar;
}

#[export]
unsafe fn PyUnstable_Object_GC_NewWithExtraData(class: Unchecked, extra: usize) -> PyResult<Owned> {
    // SAFETY: the caller fills the object in.
    unsafe { class.allocate_with_extra(0, extra) }
}

#[export]
unsafe fn _PyObject_GC_Resize(raw: *mut Object, items: isize) -> PyResult<Owned> {
    let (raw, count) = NonNull::new(raw).zip(usize::try_from(items).ok()).ok_or_else(bad_call)?;
    // SAFETY: the object has a size and is not tracked, and the caller has the only reference.
    unsafe { Ok(sized(Owned::from_raw(object::resize(raw, count)?), items)) }
}

#[export]
fn PyObject_GC_Track(object: &Object) {
    object::track(object);
}

#[export]
fn PyObject_GC_UnTrack(object: &Object) {
    object::untrack(object);
}

#[export]
fn PyObject_IS_GC(object: &Object) -> bool {
    object.is_collectable()
}

#[export]
fn PyObject_GC_IsTracked(object: &Object) -> bool {
    object::is_tracked(object)
}

#[export]
fn PyObject_GC_IsFinalized(object: &Object) -> bool {
    release::is_finalized(object)
}

#[export]
fn PyObject_CallFinalizer(object: &Object) {
    release::finalize(object);
}

#[export]
unsafe fn PyObject_CallFinalizerFromDealloc(object: &Object) -> i32 {
    // SAFETY: the object is being deallocated.
    -i32::from(unsafe { release::is_resurrected_by_finalizer(object) })
}

#[export]
unsafe fn _PyTrash_thread_deposit_object(state: &ThreadState, object: &Object) {
    // SAFETY: the object is a container that is being deallocated.
    unsafe { release::postpone(state, object) }
}

#[export]
fn _PyTrash_thread_destroy_chain(state: &ThreadState) {
    release::finish_postponed(state);
}

#[export]
fn PyGC_Collect() -> usize {
    let collector = collector::current();
    if collector.is_enabled() { collector.collect(OLDEST) } else { 0 }
}

#[export]
fn PyGC_IsEnabled() -> bool {
    collector::current().is_enabled()
}

/// Tells whether the collector was enabled before.
fn set_enabled(is_enabled: bool) -> bool {
    let before = PyGC_IsEnabled();
    collector::current().set_enabled(is_enabled);
    before
}

#[export]
fn PyGC_Enable() -> bool {
    set_enabled(true)
}

#[export]
fn PyGC_Disable() -> bool {
    set_enabled(false)
}

type ObjectVisitor = unsafe extern "C" fn(&Object, *mut c_void) -> i32;

/// The callback may do anything, so it goes through a list that holds the objects. It stops the visit with a zero.
#[export]
unsafe fn PyUnstable_GC_VisitObjects(visit: Callback<ObjectVisitor>, argument: *mut c_void) {
    let (Some(visit), Ok(objects)) = (visit.0, collector::all_objects()) else { return };
    let was_enabled = set_enabled(false);
    // SAFETY: the callback takes any object together with its argument.
    objects.iter().all(|object| unsafe { visit(object, argument) } != 0);
    set_enabled(was_enabled);
}
