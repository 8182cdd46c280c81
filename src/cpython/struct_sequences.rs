//! `structseq.h`: tuples with named items, of types that C describes.

use std::ptr::{self, NonNull};

use super::prelude::*;
use super::sequences::lend;
use super::type_spec::{complete_dict, name_heap_type};
use super::types::Unchecked;
use crate::object::named_rows;
use crate::object::slots::VisitFunction;
use crate::object::{HeapType, MemberDef, Shared, flags, release};
use crate::types::class::{allocate_heap_type, copy_text, ready_with};
use crate::types::struct_sequence::{self, MEMBERS, StructSequence, basic_size, member};

/// `PyStructSequence_Field`.
#[repr(C)]
struct FieldDescription {
    name: *const c_char,
    doc: *const c_char,
}

/// `PyStructSequence_Desc`.
#[repr(C)]
struct Description {
    name: *const c_char,
    doc: *const c_char,
    fields: *const FieldDescription,
    item_count: i32,
}

/// Only its address counts.
#[unsafe(export_name = "PyStructSequence_UnnamedField")]
static UNNAMED: Shared<*const c_char> = Shared(c"unnamed field".as_ptr());

/// Each method is unsafe in one way: the pointers in the description are as CPython's documentation says.
impl Description {
    /// The definitions of the named fields, and how many fields there are in all.
    unsafe fn members(&self) -> (Vec<MemberDef>, usize) {
        // SAFETY: the table ends with a null name.
        let fields = || unsafe { named_rows(self.fields) };
        let named = fields().enumerate().filter(|(_, field)| field.name != UNNAMED.0);
        (
            named.map(|(position, field)| MemberDef { doc: field.doc, ..member(field.name, position) }).collect(),
            fields().count(),
        )
    }

    /// Finishes a type that has its name and its members.
    fn finish(&self, class: &Type, field_count: usize) -> PyResult<()> {
        let extra = field_count.checked_sub(self.item_count as usize).ok_or_else(bad_call)?;
        class.add_flags(flags::HAVE_GC);
        class.base.set(Tuple::type_object().retain());
        class.basic_size.set(basic_size(extra));
        class.item_size.set(size_of::<Field>());
        (MEMBERS.install_slots)(class);
        // SAFETY: the class has just been given the layout of a struct sequence.
        unsafe { ready_with(class, &[&MEMBERS]) }?;
        struct_sequence::describe_fields(class, field_count).map(|()| class.modified())
    }
}

#[export]
unsafe fn PyStructSequence_InitType2(class: *const Type, description: *const Description) -> PyResult<()> {
    // SAFETY: the type is a zeroed static, and the description lasts as long.
    unsafe {
        let class = class.as_ref().filter(|class| class.reference_count() == 0).ok_or_else(bad_call)?;
        let description = description.as_ref().ok_or_else(bad_call)?;
        let (mut members, field_count) = description.members();
        members.push(member(ptr::null(), 0));
        class.immortalize();
        class.set_class(Type::type_object());
        class.raw_name.set(description.name);
        class.doc.set(description.doc);
        class.members.set(members.leak().as_ptr());
        class.dealloc.set(Some(struct_sequence::dealloc));
        class.traverse.set(Some(release::traverse::<StructSequence>));
        description.finish(class, field_count)
    }
}

#[export]
unsafe fn PyStructSequence_InitType(class: *const Type, description: *const Description) {
    // SAFETY: as for the form that tells of failure.
    _ = unsafe { PyStructSequence_InitType2(class, description) };
}

/// An instance of a heap type has a reference to it.
unsafe extern "C" fn dealloc_with_type(object: NonNull<Object>) {
    // SAFETY: the object is a dead struct sequence, whose reference to its type passes to `_class`.
    unsafe {
        let _class = Owned::from_raw(NonNull::from(object.as_ref().class()));
        struct_sequence::dealloc(object);
    }
}

unsafe extern "C" fn traverse_with_type(object: &Object, visit: VisitFunction, argument: *mut c_void) -> i32 {
    // SAFETY: the object is a struct sequence, and the visitor goes with its argument.
    unsafe {
        match visit(object.class(), argument) {
            0 => release::traverse::<StructSequence>(object, visit, argument),
            stop => stop,
        }
    }
}

#[export]
unsafe fn PyStructSequence_NewType(description: *const Description) -> PyResult<Owned<HeapType>> {
    // SAFETY: the description is whole, and the type is allocated with room for the members and a blank one.
    unsafe {
        let description = description.as_ref().filter(|it| !it.name.is_null()).ok_or_else(bad_call)?;
        let (members, field_count) = description.members();
        let class = allocate_heap_type(Type::type_object(), members.len())?;
        let own = class.own_members().cast::<MemberDef>();
        own.copy_from_nonoverlapping(members.as_ptr(), members.len());
        class.members.set(own);
        name_heap_type(&class, &CStr::from_ptr(description.name).to_string_lossy())?;
        if !description.doc.is_null() {
            class.doc.set(copy_text(CStr::from_ptr(description.doc).to_bytes())?);
        }
        class.dealloc.set(Some(dealloc_with_type));
        class.traverse.set(Some(traverse_with_type));
        description.finish(&class, field_count)?;
        complete_dict(&class).map(|()| class)
    }
}

#[export]
fn PyStructSequence_New(class: Unchecked) -> PyResult<Owned<Tuple>> {
    let count = class.lookup(name!("n_sequence_fields")).filter(|_| class.is_subtype(Tuple::type_object()));
    let missing = || raise!(TypeError, "Missed attribute 'n_sequence_fields' of type {}", class.name());
    // SAFETY: the caller fills it in.
    unsafe { struct_sequence::unfilled(&class, count.ok_or_else(missing)?.extract()?) }
}

/// The index may reach past the items, to the fields that are only attributes.
#[export]
unsafe fn PyStructSequence_GetItem(sequence: &Tuple, index: usize) -> *mut Object {
    // SAFETY: there is such a field.
    lend(unsafe { &*sequence.slots().add(index) })
}

/// Like `PyTuple_SET_ITEM`, it is for a new instance, and releases nothing.
#[export]
unsafe fn PyStructSequence_SetItem(sequence: &Tuple, index: usize, value: Option<Owned>) {
    // SAFETY: there is such a field.
    unsafe { sequence.slots().add(index).write(value) }
}
