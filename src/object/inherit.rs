//! What a new type takes from its bases: layout, flags and slots.

use std::cell::Cell;
use std::ptr::fn_addr_eq;
use std::slice;

use super::special::Address;
use crate::object::slots::{Destructor, Slot};
use crate::object::{flags, free_collectable, free_plain};
use crate::prelude::*;

/// The flags that tell of the layout, and so come from the base that gives it.
const LAYOUT_FLAGS: u64 = flags::MANAGED_DICT
    | flags::MANAGED_WEAKREF
    | flags::ITEMS_AT_END
    | flags::MATCH_SELF
    | flags::INT_SUBCLASS
    | flags::LIST_SUBCLASS
    | flags::TUPLE_SUBCLASS
    | flags::BYTES_SUBCLASS
    | flags::STR_SUBCLASS
    | flags::DICT_SUBCLASS
    | flags::EXCEPTION_SUBCLASS
    | flags::TYPE_SUBCLASS;

/// Gives a static type that C code has left without a metaclass that of its base.
pub fn metaclass(class: &Type, base: &Type) {
    if !class.has_class() {
        // SAFETY: any metaclass describes a type. This one is static and keeps its base, and so the metaclass, for good.
        unsafe { class.set_class(base.class()) };
    }
}

/// Settles `tp_new`, and tells whether the type has one of its own.
pub fn constructor(class: &Type) -> bool {
    let Some(base) = class.base.get() else { return true };
    if class.new.get().is_none() && !base.base.is_set() && !class.has(flags::HEAP_TYPE) {
        class.add_flags(flags::DISALLOW_INSTANTIATION);
    }
    let is_own = class.new.get().is_some();
    if class.has(flags::DISALLOW_INSTANTIATION) {
        class.new.set(None);
    } else if !is_own {
        class.new.set(base.new.get());
    }
    if let (Some(own), Some(inherited)) = (class.direct_slots(), base.direct_slots()) {
        own.new.set(own.new.get().or(inherited.new.get()));
        own.init.set(own.init.get().or(inherited.init.get()));
    }
    is_own && class.new.get().is_some()
}

pub fn everything_else(class: &Type) -> PyResult<()> {
    let Some(base) = class.base.get() else { return Ok(()) };
    layout(class, &base);
    let dict = class.attributes();
    let defines_equality = dict.has(name!("__eq__"))? || dict.has(name!("__hash__"))?;
    for ancestor in class.mro.get().iter().flat_map(|mro| mro.iter().skip(1)).filter_map(Object::downcast::<Type>) {
        slots(class, ancestor, defines_equality);
        if !class.has(flags::SEQUENCE | flags::MAPPING) {
            class.add_flags(ancestor.flags.get() & (flags::SEQUENCE | flags::MAPPING));
        }
    }
    macro_rules! share_missing {
        ($($table:ident)*) => {$(
            if class.$table.get().is_null() {
                class.$table.set(base.$table.get());
            }
        )*};
    }
    share_missing!(async_table number_table sequence_table mapping_table buffer_table);
    Ok(())
}

fn layout(class: &Type, base: &Type) {
    fn unless_set<T: Copy + Default + PartialEq>(own: &Cell<T>, inherited: &Cell<T>) {
        if own.get() == T::default() {
            own.set(inherited.get());
        }
    }
    let says_nothing = !class.has(flags::HAVE_GC) && class.traverse.get().is_none() && class.clear.get().is_none();
    if says_nothing && base.has(flags::HAVE_GC) {
        class.add_flags(flags::HAVE_GC);
        class.traverse.set(base.traverse.get());
        class.clear.set(base.clear.get());
    }
    class.add_flags(base.flags.get() & LAYOUT_FLAGS);
    unless_set(&class.basic_size, &base.basic_size);
    unless_set(&class.item_size, &base.item_size);
    unless_set(&class.weaklist_offset, &base.weaklist_offset);
    unless_set(&class.dict_offset, &base.dict_offset);
}

/// Fills the empty words with those that an ancestor defines itself, rather than has from its own base.
///
/// # Safety
/// `T` is made of pointer-sized cells, and each pointer is null or points to one.
unsafe fn fill<T>(own: *const T, ancestor: *const T, its_base: *const T) {
    let words = |table: *const T| match table.is_null() {
        true => &[][..],
        // SAFETY: as the caller promises.
        false => unsafe { slice::from_raw_parts(table.cast::<Cell<Address>>(), size_of::<T>() / size_of::<Address>()) },
    };
    for (index, (own, inherited)) in words(own).iter().zip(words(ancestor)).enumerate() {
        if own.get().is_null() && words(its_base).get(index) != Some(inherited) && !inherited.get().is_null() {
            own.set(inherited.get());
        }
    }
}

fn slots(class: &Type, ancestor: &Type, defines_equality: bool) {
    fn pair<A: Copy, B: Copy>(own: (&Slot<A>, &Slot<B>), inherited: (&Slot<A>, &Slot<B>)) {
        if own.0.get().is_none() && own.1.get().is_none() {
            own.0.set(inherited.0.get());
            own.1.set(inherited.1.get());
        }
    }
    let its_base = ancestor.base.get();
    macro_rules! inherit {
        (tables $($table:ident)*) => {$(
            let further = its_base.as_ref().map_or(std::ptr::null(), |it| it.$table.get());
            // SAFETY: a table is all slots.
            unsafe { fill(class.$table.get(), ancestor.$table.get(), further) };
        )*};
        ($($slot:ident)*) => {$(
            let further = its_base.as_ref().map_or(std::ptr::null(), |it| &raw const it.$slot);
            // SAFETY: the field is one word in a cell.
            unsafe { fill(&raw const class.$slot, &raw const ancestor.$slot, further) };
        )*};
    }
    if class.call.get().is_none() && ancestor.has(flags::HAVE_VECTORCALL) {
        class.add_flags(flags::HAVE_VECTORCALL);
    }
    if class.descr_get.get().is_none() && class.has(flags::IMMUTABLE) && ancestor.has(flags::METHOD_DESCRIPTOR) {
        class.add_flags(flags::METHOD_DESCRIPTOR);
    }
    inherit!(tables async_table number_table sequence_table mapping_table buffer_table);
    inherit!(dealloc vectorcall_offset repr call str iter next descr_get descr_set init alloc is_gc finalize);
    pair((&class.getattr, &class.getattr_string), (&ancestor.getattr, &ancestor.getattr_string));
    pair((&class.setattr, &class.setattr_string), (&ancestor.setattr, &ancestor.setattr_string));
    if !defines_equality {
        pair((&class.compare, &class.hash), (&ancestor.compare, &ancestor.hash));
    }
    let frees_plainly = ancestor.free.get().is_some_and(|free| fn_addr_eq(free, free_plain));
    if class.has(flags::HAVE_GC) == ancestor.has(flags::HAVE_GC) {
        inherit!(free);
    } else if class.has(flags::HAVE_GC) && class.free.get().is_none() && frees_plainly {
        class.free.set(Some(free_collectable as Destructor));
    }
}
