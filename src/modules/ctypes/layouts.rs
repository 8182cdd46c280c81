//! Where the objects of `ctypes` depart from the usual layouts: its classes carry a field past their end, its abstract
//! bases have metaclasses, and its instances start as zeroes.

use std::ptr::NonNull;

use super::ctype::{CType, Description};
use super::data::Data;
use crate::object::{HeapType, flags};
use crate::prelude::*;

impl CType {
    pub fn description(&self) -> Option<&Field<Description>> {
        // SAFETY: a heap type was allocated, zeroed, at its metaclass's basic size.
        self.has(flags::HEAP_TYPE).then(|| unsafe { &*self.at_offset(size_of::<HeapType>() as isize) })
    }
}

/// # Safety
/// The object is a class of C data whose count is zero.
pub unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: the object is a dead class of C data, which is a type in every other respect.
    unsafe {
        let description = object.cast::<CType>().as_ref().description().and_then(Field::take);
        Type::type_object().dealloc.get().unwrap_unchecked()(object);
        drop(description);
    }
}

/// For `setup`: makes an abstract base an instance of its metaclass.
pub fn instance_of<Metaclass: Class + std::ops::Deref<Target = CType>>(class: &Type) -> PyResult<()> {
    // SAFETY: both types are immortal, and `CType` reads nothing beyond a static type.
    unsafe { class.as_object().set_class(Metaclass::type_object()) };
    Ok(())
}

impl Data {
    /// An instance of a class of C data, with no memory yet.
    pub fn blank(class: &Type) -> PyResult<Owned<Self>> {
        // SAFETY: the object is new, and zeroes are valid for `Data` and for each layout that extends it.
        Ok(unsafe { Owned::from_raw(class.allocate_zeroed::<Self>(0)?) })
    }
}
