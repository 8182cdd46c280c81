//! The end of an object's life: finalizers, deallocation, and the bound on how deep releases nest.

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use super::allocation::free_untracked;
use super::boundary::contain;
use super::held_back::hold_back;
use super::slots::VisitFunction;
use super::{Layout, Object, ThreadState, Visitor, flags, thread};
use crate::heap::tracking::GcHeader;
use crate::types::weakref;

/// Containers nested deeper than this wait for the outermost release, so that no chain can exhaust the native stack.
/// Those that end quietly are counted only in its lower half.
const DEEPEST_RELEASE: u32 = 48;

/// Destroys an object whose count has reached zero.
///
/// # Safety
/// Nothing refers to the object any more.
#[unsafe(export_name = "_Py_Dealloc")]
#[inline(never)]
pub unsafe extern "C" fn destroy(object: NonNull<Object>) {
    // SAFETY: as the caller promises.
    unsafe { destroy_inline(object) }
}

/// # Safety
/// As for [`destroy`].
#[inline(always)]
pub(super) unsafe fn destroy_inline(object: NonNull<Object>) {
    // SAFETY: the object is still whole, and every type has a deallocator.
    unsafe {
        let class = object.as_ref().class();
        if class.ends_quietly() && (!class.has(flags::HAVE_GC) || thread().is_in_upper_half_of_stack()) {
            class.dealloc.get().unwrap_unchecked()(object)
        } else {
            destroy_warily(object)
        }
    }
}

/// # Safety
/// As for [`destroy`].
#[inline(never)]
unsafe extern "C" fn destroy_warily(object: NonNull<Object>) {
    let thread = thread();
    let depth = thread.release_depth.get();
    // SAFETY: as for `destroy`.
    unsafe {
        let class = object.as_ref().class();
        if !class.ends_quietly() && hold_back(object) {
            return;
        } else if !class.has(flags::HAVE_GC) {
            return class.dealloc.get().unwrap_unchecked()(object);
        } else if depth >= DEEPEST_RELEASE && object.as_ref().is_collectable() {
            return postpone(thread, object.as_ref());
        }
        thread.release_depth.set(depth + 1);
        class.dealloc.get().unwrap_unchecked()(object);
        if depth == 0 && !thread.postponed.get().is_null() {
            destroy_postponed(thread);
        }
    }
    thread.release_depth.set(depth);
}

/// Chains the object through its collector's header, which an untracked object does not use.
///
/// # Safety
/// The object is collectable, and is dead but whole.
#[cold]
pub unsafe fn postpone(thread: &ThreadState, object: &Object) {
    // SAFETY: as the caller promises.
    let header = unsafe { GcHeader::of(object) };
    header.untrack();
    header.set_backward_link(thread.postponed.replace(header));
}

/// Destroys what has been postponed, unless a release is under way, which does so at its end.
pub fn finish_postponed(thread: &ThreadState) {
    if thread.release_depth.get() == 0 {
        thread.release_depth.set(1);
        // SAFETY: no other release is going through the chain.
        unsafe { destroy_postponed(thread) };
        thread.release_depth.set(0);
    }
}

/// # Safety
/// No other release is going through the chain.
#[cold]
unsafe fn destroy_postponed(thread: &ThreadState) {
    // SAFETY: the chain holds dead objects that are still whole.
    unsafe {
        while let Some(header) = thread.postponed.get().as_ref() {
            thread.postponed.set(header.backward_link());
            header.set_backward_link(ptr::null());
            // A deallocator written in C may take it for granted that its object is tracked.
            thread.heap().generations.track(header);
            header.object().class().dealloc.get().unwrap_unchecked()(NonNull::from(header.object()));
        }
    }
}

/// Runs the object's `tp_finalize`; for a collectable object, only the first time. A raised exception is left as it was.
pub fn finalize(object: &Object) {
    let Some(finalize) = object.class().finalize.get() else { return };
    if object.is_collectable() {
        // SAFETY: just checked.
        let header = unsafe { GcHeader::of(object) };
        if header.previous.replace(header.previous.get() | GcHeader::FINALIZED) & GcHeader::FINALIZED != 0 {
            return;
        }
    }
    // SAFETY: the slot is the object's own type's.
    super::keeping_exception(|| unsafe { finalize(object) });
}

pub fn is_finalized(object: &Object) -> bool {
    // SAFETY: checked first.
    object.is_collectable() && unsafe { GcHeader::of(object) }.previous.get() & GcHeader::FINALIZED != 0
}

/// Runs the finalizer of an object whose count is zero, and tells whether that brought it back to life.
///
/// # Safety
/// The object is being deallocated, and is still whole.
pub unsafe fn is_resurrected_by_finalizer(object: &Object) -> bool {
    // SAFETY: as the caller promises.
    unsafe { is_resurrected_by(object, || finalize(object)) }
}

/// The same with any work that may show the object to Python code.
///
/// # Safety
/// As for [`is_resurrected_by_finalizer`].
#[inline]
pub unsafe fn is_resurrected_by(object: &Object, work: impl FnOnce()) -> bool {
    // SAFETY: the object gets one reference for the duration, and its fate is the caller's.
    unsafe {
        object.set_reference_count(1);
        work();
        !object.decrement()
    }
}

/// Gives a dead object's memory to its type's `tp_free`.
///
/// # Safety
/// Nothing refers to the object, and it holds nothing that needs releasing.
#[inline(always)]
pub unsafe fn free_memory(object: NonNull<Object>) {
    // SAFETY: as the caller promises, and every type has the slot.
    unsafe { object.as_ref().class().free.get().unwrap_unchecked()(object) }
}

/// The `tp_dealloc` of the layout `T`. For a subclass's instance, it is the last step.
///
/// # Safety
/// The object is a `T` whose count is zero.
pub unsafe extern "C" fn dealloc<T: Layout>(object: NonNull<Object>) {
    // SAFETY: as the caller promises.
    unsafe { dealloc_unless_resurrected::<T>(object, true) }
}

/// The same, for a type that can tell when its finalizer would do nothing.
///
/// # Safety
/// As for [`dealloc`].
#[inline(always)]
pub unsafe fn dealloc_unless_resurrected<T: Layout>(object: NonNull<Object>, needs_finalizing: bool) {
    // SAFETY: the object is whole until it is dropped, and is freed as its own type would.
    contain(|| unsafe {
        let this = object.as_ref();
        let class = this.class();
        let has_finalizer = needs_finalizing && class.finalize.get().is_some() && !class.has(flags::HEAP_TYPE);
        let has_references = T::WEAKLIST_OFFSET != 0 && this.has_weak_references();
        if (has_finalizer || has_references) && outlives_its_callbacks(object, has_finalizer, T::CYCLIC) {
            return;
        }
        if T::CYCLIC {
            GcHeader::of(this).untrack();
        }
        object.cast::<T>().drop_in_place();
        match T::CYCLIC && class.has(flags::SHARED) {
            true => free_untracked(object, size_of::<GcHeader>()),
            false => class.free.get().unwrap_unchecked()(object),
        }
    });
}

/// Runs the finalizer if asked, and clears the weak references. It tells whether the object is alive instead.
///
/// # Safety
/// The object is dead but whole, and `has_header` is true only of a collectable one.
#[cold]
unsafe fn outlives_its_callbacks(object: NonNull<Object>, has_finalizer: bool, has_header: bool) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        let this = object.as_ref();
        let is_alive = hold_back(object) || has_finalizer && is_resurrected_by_finalizer(this);
        if !is_alive && this.has_weak_references() {
            has_header.then(|| GcHeader::of(this).untrack());
            weakref::clear_references(this);
        }
        is_alive
    }
}

/// The `tp_dealloc` of a type whose instances are all statics. Only an old wheel's counting can get one here.
///
/// # Safety
/// The object is a static.
pub unsafe extern "C" fn never_dealloc(object: NonNull<Object>) {
    // SAFETY: statics are never freed.
    unsafe { object.as_ref() }.restore_immortality();
}

/// The `tp_traverse` of the layout `T`.
///
/// # Safety
/// The object is a `T`, and `visit` is as [`Visitor::run`] needs it.
pub unsafe extern "C" fn traverse<T: Layout>(object: &Object, visit: VisitFunction, argument: *mut c_void) -> i32 {
    // SAFETY: as the caller promises.
    contain(|| unsafe { Visitor::run(visit, argument, |visitor| object.cast::<T>().traverse(visitor)) })
}

/// The `tp_clear` of the layout `T`.
///
/// # Safety
/// The object is a `T`.
pub unsafe extern "C" fn clear<T: Layout>(object: &Object) -> i32 {
    // SAFETY: as the caller promises.
    contain(|| unsafe { object.cast::<T>() }.break_cycles());
    0
}
