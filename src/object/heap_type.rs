//! The memory of a heap type, from its allocation to its end.

use std::ffi::c_char;
use std::ptr::{self, NonNull};

use super::boundary::contain;
use super::{HeapType, MemberDef, Visitor, flags, release, track, untrack};
use crate::heap::{self, tracking::GcHeader};
use crate::prelude::*;
use crate::types::weakref;

/// A heap type with its slot tables, and room for that many member definitions. It is not ready, and has no name.
pub fn allocate_heap_type(metaclass: &Type, members: usize) -> PyResult<Owned<HeapType>> {
    // SAFETY: an instance of a metaclass is a heap type, for which zeroes are valid.
    let class = unsafe { Owned::<HeapType>::from_raw(metaclass.allocate_zeroed::<Type>(members)?.cast()) };
    class.add_flags(flags::HEAP_TYPE);
    // An extension's `tp_alloc` could not have tracked it: only the flag makes a type collectable.
    track(&class);
    class.raw_name.set(c"".as_ptr());
    class.async_table.set(&class.async_slots);
    class.number_table.set(&class.number_slots);
    class.sequence_table.set(&class.sequence_slots);
    class.mapping_table.set(&class.mapping_slots);
    class.buffer_table.set(&class.buffer_slots);
    Ok(class)
}

/// A copy in the heap, for a type to own.
pub fn copy_text(text: &[u8]) -> PyResult<*const c_char> {
    let block = heap::allocate_zeroed(text.len() + 1)?;
    // SAFETY: the block is new, and has room for the text and a terminator.
    unsafe { block.as_ptr().copy_from_nonoverlapping(text.as_ptr(), text.len()) };
    Ok(block.as_ptr().cast())
}

impl HeapType {
    /// Sets `__name__`.
    pub fn rename(&self, name: &Str) -> PyResult<()> {
        if name.to_str()?.contains('\0') {
            return Err(raise!(ValueError, "type name must not contain null characters"));
        }
        let (former, mut kept) = (self.short_name.get(), name.to_exact()?);
        if former.is_some() || !kept.is(name) {
            let names = self.all_names.get_or_try_init(Dict::private)?;
            if let Some(former) = former.filter(|former| former.is_exact::<Str>()) {
                names.set_default(&former, &former)?;
            }
            kept = names.set_default(&kept, &kept)?.str()?;
        }
        self.raw_name.set(kept.to_c_str()?.as_ptr());
        self.short_name.set(name.retain());
        Ok(())
    }

    /// Gives the instances a field for each of the `__slots__`, after the `size` bytes of the base's instances.
    pub fn define_slots(&self, mut size: usize, names: Option<Owned<Tuple>>) -> PyResult<()> {
        let members = self.own_members();
        assert!(!self.has(flags::READY) && members.len() == names.as_deref().map_or(0, Tuple::len));
        self.slot_names.set(names.clone());
        for (index, name) in names.iter().flat_map(|names| names.iter()).enumerate() {
            let (name, offset) = (name.extract::<&Str>()?.to_c_str()?.as_ptr(), size as isize);
            let member = MemberDef { name, kind: MemberDef::OBJECT, offset, flags: 0, doc: ptr::null() };
            // SAFETY: the type has room for a definition of each slot, and keeps the names.
            unsafe { members.cast::<MemberDef>().add(index).write(member) };
            size += size_of::<Field>();
        }
        self.members.set(members.cast());
        self.basic_size.set(size);
        Ok(())
    }
}

impl Type {
    /// The definitions of a heap type's `__slots__`, which follow it in memory.
    pub fn own_members(&self) -> *mut [MemberDef] {
        let count = if self.has(flags::HEAP_TYPE) { self.size.get() as usize } else { 0 };
        ptr::slice_from_raw_parts_mut(self.at_offset(self.class().basic_size.get() as isize), count)
    }
}

/// The `tp_is_gc` of `type`.
///
/// # Safety
/// The object is a type.
pub unsafe extern "C" fn is_heap_type(object: &Object) -> i32 {
    // SAFETY: as the caller promises.
    unsafe { object.cast::<Type>() }.has(flags::HEAP_TYPE).into()
}

impl Traverse for Type {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        let Some(class) = self.as_heap_type() else { return };
        self.dict.traverse(visit);
        self.mro.traverse(visit);
        self.bases.traverse(visit);
        self.base.traverse(visit);
        class.module.traverse(visit);
        if class.is_held.get() {
            visit.object(self);
        }
    }

    /// The bases stay, since instances that die later need them.
    fn break_cycles(&self) {
        let Some(class) = self.as_heap_type() else { return };
        self.forbid_versions();
        self.dict.get().inspect(|dict| dict.clear());
        class.module.set(None);
        self.set_order(None);
        // A former instance may keep it for long, and `gc.get_objects` must not show it meanwhile.
        untrack(self);
    }
}

impl Traverse for HeapType {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.class.traverse(visit);
    }
}

/// The `tp_dealloc` of `type`.
///
/// # Safety
/// The object is a type whose count is zero.
pub unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: the object is a dead type. A heap type has a collector's header, and owns its name and its docstring.
    contain(|| unsafe {
        let Some(class) = object.cast::<Type>().as_ref().as_heap_type() else { return release::never_dealloc(object) };
        GcHeader::of(class).untrack();
        crate::jit::forget_class(class);
        class.base_list().iter().for_each(|base| base.remove_subclass(class));
        weakref::clear_references(class);
        let (texts, free) =
            ([class.doc.get().cast_mut(), class.name_storage.get()], class.as_object().class().free.get());
        object.cast::<HeapType>().drop_in_place();
        texts.into_iter().filter_map(NonNull::new).for_each(|text| heap::free(text.cast()));
        free.unwrap_unchecked()(object);
    });
}
