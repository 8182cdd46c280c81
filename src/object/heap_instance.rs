//! The instances of heap types: the slots that release and traverse what a class adds to its native base.

use std::ffi::c_void;
use std::ptr::{NonNull, fn_addr_eq};

use crate::heap::tracking::GcHeader;
use crate::object::boundary::contain;
use crate::object::held_back::hold_back;
use crate::object::release::is_resurrected_by_finalizer;
use crate::object::slots::{Destructor, Inquiry, TraverseFunction, VisitFunction};
use crate::object::{MANAGED_DICT_OFFSET, MemberDef, Visitor, flags, former_classes, free_untracked, shape, track};
use crate::prelude::*;
use crate::types::weakref;

/// Goes up from the object's class for as long as `is_ours` holds, showing each `__slots__` field on the way. Gives
/// the native base where that ends.
#[inline(always)]
fn walk_slots(object: &Object, is_ours: impl Fn(&Type) -> bool, mut show: impl FnMut(&Field)) -> Owned<Type> {
    let mut class = object.class().retain();
    while is_ours(&class) {
        // SAFETY: a class with these slots has a base, and its member definitions describe its instances.
        unsafe {
            let members = (*class.own_members()).iter();
            let fields = members.filter(|it| it.kind == MemberDef::OBJECT && it.flags & MemberDef::READONLY == 0);
            fields.for_each(|member| show(&*object.at_offset(member.offset)));
            class = class.base.get().unwrap_unchecked();
        }
    }
    class
}

#[inline(always)]
pub(super) fn has_our_dealloc(class: &Type) -> bool {
    class.dealloc.get().is_some_and(|it| fn_addr_eq(it, dealloc as Destructor))
}

/// Whether the class comes from calling `type`, rather than from an extension.
#[inline(always)]
pub fn is_made_by_type(class: &Type) -> bool {
    class.traverse.get().is_some_and(|it| fn_addr_eq(it, traverse as TraverseFunction))
}

/// The object's dict field, if its class added that to the native base.
#[inline(always)]
fn added_dict<'a>(object: &'a Object, base: &Type) -> Option<&'a Field<Dict>> {
    (object.class().dict_offset.get() != base.dict_offset.get()).then(|| object.dict_field())?
}

/// The `tp_dealloc` of a heap type that has none of its own.
///
/// # Safety
/// The object is an instance of such a type, or of a subclass, and its count is zero.
#[unsafe(export_name = "_rvm_instance_dealloc")]
pub unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: the object is whole, and keeps its class alive until the end. A class that has inline values and ends
    // quietly adds nothing else to `object`.
    contain(|| unsafe {
        let (this, class) = (object.as_ref(), object.as_ref().class());
        if !(class.has(flags::INLINE_VALUES) && class.ends_quietly()) || has_callbacks(this) {
            return dealloc_in_general(object);
        }
        GcHeader::of(this).untrack();
        this.release_inline_values();
        // An instance is given a dict before it is given another class.
        if let Some(dict) = (*this.at_offset::<Field>(MANAGED_DICT_OFFSET)).take() {
            drop(dict);
            former_classes::forget(this);
        }
        free_untracked(object, shape::PREFIX_SIZE);
        drop(Owned::<Type>::from_raw(class.into()));
    });
}

/// Whether the end of the instance itself may run Python code.
#[inline(always)]
fn has_callbacks(instance: &Object) -> bool {
    instance.class().has_finalizer() || instance.has_weak_references()
}

/// Notes that the class ends quietly, if it adds nothing to a base that does but what [`dealloc`] sees to.
pub fn inherit_ending(class: &Type) {
    if has_our_dealloc(class) && class.base.get().is_some_and(|base| base.ends_quietly()) {
        class.quiet_dealloc.set(class.dealloc.get());
    }
}

/// # Safety
/// As for [`dealloc`].
#[inline(never)]
unsafe fn dealloc_in_general(object: NonNull<Object>) {
    // SAFETY: the object is whole until its base's deallocator has it, and it keeps its class alive until the end.
    unsafe {
        let this = object.as_ref();
        if (has_callbacks(this) || this.downcast::<Dict>().is_some_and(Dict::is_watched)) && hold_back(object) {
            return;
        }
        if this.class().finalize.get().is_some() && is_resurrected_by_finalizer(this) {
            return;
        }
        if let Some(finalize) = this.class().legacy_finalize.get() {
            finalize(this);
            if this.reference_count() != 0 {
                return;
            }
        }
        let class = NonNull::from(this.class()).as_ref();
        if class.has(flags::HAVE_GC) {
            GcHeader::of(this).untrack();
        }
        if this.has_weak_references() {
            weakref::clear_references(this);
        }
        let base = walk_slots(this, has_our_dealloc, |field| field.set(None));
        this.release_inline_values();
        added_dict(this, &base).inspect(|dict| dict.set(None));
        former_classes::forget(this);
        // A heap base's deallocator gives up the reference to the class itself.
        let counted =
            (class.has(flags::HEAP_TYPE) && !base.has(flags::HEAP_TYPE)).then(|| Owned::<Type>::from_raw(class.into()));
        if base.base.is_set() {
            if base.has(flags::HAVE_GC) && !base.has(flags::SHARED) {
                // A deallocator written in C may take it for granted that its object is tracked.
                track(this);
            }
            base.dealloc.get().unwrap_unchecked()(object);
        } else {
            class.free.get().unwrap_unchecked()(object);
        }
        drop(counted);
    }
}

/// The `tp_traverse` of the classes that `type` makes.
///
/// # Safety
/// The object is an instance of one, and `visit` is as [`Visitor::run`] needs it.
#[unsafe(export_name = "_rvm_instance_traverse")]
pub unsafe extern "C" fn traverse(object: &Object, visit: VisitFunction, argument: *mut c_void) -> i32 {
    // SAFETY: as the caller promises; the base's slot suits the instances of its subclasses.
    contain(|| unsafe {
        if object.class().has(flags::INLINE_VALUES) {
            return Visitor::run(visit, argument, |visitor| {
                object.traverse_managed_attributes(visitor);
                visitor.object(object.class());
            });
        }
        let mut inherited = None;
        let result = Visitor::run(visit, argument, |visitor| {
            let base = walk_slots(object, is_made_by_type, |field| field.traverse(visitor));
            inherited = base.traverse.get();
            if added_dict(object, &base).is_some() {
                object.traverse_managed_attributes(visitor);
            }
            if object.class().has(flags::HEAP_TYPE) && (inherited.is_none() || !base.has(flags::HEAP_TYPE)) {
                visitor.object(object.class());
            }
        });
        inherited.filter(|_| result == 0).map_or(result, |traverse| traverse(object, visit, argument))
    })
}

/// Their `tp_clear`. A `__dict__` is left in place, since in a cycle it clears itself, unless the object is a dict and so
/// may be its own.
///
/// # Safety
/// The object is an instance of such a class.
#[unsafe(export_name = "_rvm_instance_clear")]
pub unsafe extern "C" fn clear(object: &Object) -> i32 {
    let is_ours = |class: &Type| class.clear.get().is_some_and(|it| fn_addr_eq(it, clear as Inquiry));
    // SAFETY: as the caller promises; the base's slot suits the instances of its subclasses.
    contain(|| unsafe {
        let base = walk_slots(object, is_ours, |field| field.set(None));
        let inherited = base.clear.get();
        added_dict(object, &base).filter(|_| object.is_a::<Dict>()).inspect(|dict| dict.set(None));
        object.clear_inline_values();
        inherited.map_or(0, |clear| clear(object))
    })
}
