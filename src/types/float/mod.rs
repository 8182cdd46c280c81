//! The layout of `float`.

pub mod arithmetic;
pub mod binary;
pub mod hex;
mod methods;
pub mod text;

use std::cell::Cell;
use std::ptr::NonNull;

pub use methods::{compare_with_int, operand, power_object};

use crate::heap;
use crate::object::release;
use crate::prelude::*;

#[layout]
pub struct Float {
    base: Object,
    value: Cell<f64>,
}

pin_layout!(Float: 24, value @ 16);

impl Float {
    /// The struct for [`Allocate::allocate_as`].
    #[inline(always)]
    pub fn unallocated(value: f64) -> Self {
        Self { base: Object::blank(), value: Cell::new(value) }
    }

    #[inline(always)]
    pub fn new(value: f64) -> PyResult<Owned<Self>> {
        Self::unallocated(value).allocate_core()
    }

    #[inline(always)]
    pub fn value(&self) -> f64 {
        self.value.get()
    }

    /// # Safety
    /// The object is an exact float, and dead.
    #[inline(always)]
    #[expect(unsafe_code)]
    pub unsafe fn free(object: NonNull<Object>) {
        // SAFETY: as the caller promises.
        unsafe { heap::free_sized(object.cast(), size_of::<Self>()) }
    }
}

#[expect(unsafe_code)]
unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: the object is a dead float, which holds no references.
    unsafe {
        let float = object.as_ref();
        if float.is_exact::<Float>() { Float::free(object) } else { release::free_memory(object) }
    }
}

/// A binary floating-point number of double precision.
#[class(
    name = "float", export = "PyFloat_Type", flags(BASE_TYPE, MATCH_SELF), dealloc = dealloc, include(methods::FLOAT),
    ends_quietly = true
)]
impl Float {}
