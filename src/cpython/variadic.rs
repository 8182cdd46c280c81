//! The arguments that stand for a C function's `...`, read through `variadic.c`.

use std::cell::UnsafeCell;
use std::ffi::{c_char, c_void};

use arrayvec::ArrayVec;

use super::convert::FromC;
use crate::prelude::*;

unsafe extern "C" {
    fn rvm_print(list: *mut c_void, buffer: *mut c_char, size: usize, format: *const c_char) -> i32;
    fn rvm_copy_list(copy: *mut c_void, list: *mut c_void);
    fn rvm_next_int(list: *mut c_void) -> i32;
    fn rvm_next_long(list: *mut c_void) -> i64;
    fn rvm_next_double(list: *mut c_void) -> f64;
    fn rvm_next_pointer(list: *mut c_void) -> *mut c_void;
}

/// A pointer to a `va_list`. As the last parameter of an export, it makes that variadic.
///
/// Each reader is unsafe in the same way: the next argument must be there, and of that type.
#[derive(Clone, Copy)]
pub struct Variadic(*mut c_void);

impl FromC for Variadic {
    type Raw = *mut c_void;

    unsafe fn from_c(list: *mut c_void) -> PyResult<Self> {
        Ok(Self(list))
    }
}

/// A `va_list` parameter. It is a copy, so the caller can use its own again.
pub struct VaList(UnsafeCell<[usize; 4]>);

impl FromC for VaList {
    type Raw = *mut c_void;

    unsafe fn from_c(list: *mut c_void) -> PyResult<Self> {
        let copy = Self(UnsafeCell::default());
        // SAFETY: `variadic.c` checks that there is room, and a `va_list` does not point into itself.
        unsafe { rvm_copy_list(copy.0.get().cast(), list) };
        Ok(copy)
    }
}

impl VaList {
    /// The arguments, which must not outlive this.
    pub fn arguments(&self) -> Variadic {
        Variadic(self.0.get().cast())
    }
}

impl Variadic {
    pub unsafe fn int(self) -> i32 {
        // SAFETY: as the caller promises.
        unsafe { rvm_next_int(self.0) }
    }

    /// Any integer of 64 bits.
    pub unsafe fn long(self) -> i64 {
        // SAFETY: as the caller promises.
        unsafe { rvm_next_long(self.0) }
    }

    pub unsafe fn double(self) -> f64 {
        // SAFETY: as the caller promises.
        unsafe { rvm_next_double(self.0) }
    }

    pub unsafe fn pointer<T>(self) -> *mut T {
        // SAFETY: as the caller promises.
        unsafe { rvm_next_pointer(self.0) }.cast()
    }

    /// An object or a string, converted as a fixed argument is.
    pub unsafe fn next<T: FromC<Raw = *const U>, U>(self) -> PyResult<T> {
        // SAFETY: as the caller promises.
        unsafe { T::from_c(self.pointer::<U>()) }
    }

    /// C's `vsnprintf`.
    pub unsafe fn print(self, buffer: *mut c_char, size: usize, format: *const c_char) -> i32 {
        // SAFETY: as the caller promises.
        unsafe { rvm_print(self.0, buffer, size, format) }
    }

    /// Calls `use_them` with the objects up to a NULL. It allocates only for a long list.
    pub unsafe fn with_objects<R>(self, use_them: impl FnOnce(&[&Object]) -> PyResult<R>) -> PyResult<R> {
        const SHORT: usize = 8;
        // SAFETY: as the caller promises.
        let mut objects = std::iter::from_fn(|| unsafe { self.pointer::<Object>().as_ref() });
        let first: ArrayVec<_, SHORT> = objects.by_ref().take(SHORT).collect();
        if first.is_full() { use_them(&HeapVec::collect(first.into_iter().chain(objects))?) } else { use_them(&first) }
    }
}
