//! Checking the host's pointers, sizes, text and values.

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use super::{RVM_NUL_TERMINATED, rvm_value, rvm_vm};
use crate::prelude::*;

/// Why a call failed.
pub(super) enum Fault {
    Raised,
    Misuse(String),
    Busy(&'static str),
}

pub(super) type Outcome<T> = Result<T, Fault>;

impl From<Raised> for Fault {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

#[cold]
pub(super) fn misuse(complaint: std::fmt::Arguments<'_>) -> Fault {
    Fault::Misuse(complaint.to_string())
}

/// For a pointer that may not become a reference, since what it points to is yet to be written or has another size.
#[inline(always)]
pub(super) fn not_null<T>(pointer: *const T, name: &str) -> Outcome<()> {
    if pointer.is_null() { Err(misuse(format_args!("{name} is NULL"))) } else { Ok(()) }
}

/// # Safety
/// The pointer is null, or valid for `'a`.
#[inline(always)]
pub(super) unsafe fn required<'a, T>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    // SAFETY: as the caller promises.
    not_null(pointer, name).map(|()| unsafe { &*pointer })
}

/// # Safety
/// `first` is null, or starts `count` items that are valid for `'a`.
#[inline(always)]
pub(super) unsafe fn array<'a, T>(first: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(misuse(format_args!("the size of {name} is too large: {count}")));
    }
    // SAFETY: as the caller promises.
    unsafe { if count == 0 { Ok(&[]) } else { not_null(first, name).map(|()| slice::from_raw_parts(first, count)) } }
}

/// # Safety
/// As for [`array`], or the size is `RVM_NUL_TERMINATED` and `text` is null or a C string.
pub(super) unsafe fn text<'a>(text: *const c_char, size: usize, name: &str) -> Outcome<&'a [u8]> {
    // SAFETY: as the caller promises.
    unsafe {
        match size {
            RVM_NUL_TERMINATED => not_null(text, name).map(|()| CStr::from_ptr(text).to_bytes()),
            _ => array(text.cast(), size, name),
        }
    }
}

/// A C string that must be UTF-8.
///
/// # Safety
/// `word` is null, or a C string that is valid for `'a`.
pub(super) unsafe fn word<'a>(word: *const c_char, name: &str) -> Outcome<&'a str> {
    // SAFETY: as the caller promises.
    let bytes = unsafe { text(word, RVM_NUL_TERMINATED, name) }?;
    str::from_utf8(bytes).map_err(|error| misuse(format_args!("{name} is not UTF-8: {error}")))
}

/// The same as a string, for the name of an attribute or a variable.
///
/// # Safety
/// As for [`word`].
pub(super) unsafe fn interned(text: *const c_char, name: &str) -> Outcome<Owned<Str>> {
    // SAFETY: as the caller promises.
    Ok(Str::interned(unsafe { word(text, name) }?)?)
}

pub(super) fn known_flags(flags: u32, known: u32) -> Outcome<()> {
    match flags & !known {
        0 => Ok(()),
        unknown => Err(misuse(format_args!("unknown flags: {unknown:#x}"))),
    }
}

/// Writes a result, if the host wants it.
///
/// # Safety
/// `out` is null or writable.
pub(super) unsafe fn give<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: as the caller promises.
        unsafe { out.write(value) };
    }
}

/// The `struct_size` that an extensible struct starts with, which a host built against a later header makes larger.
///
/// # Safety
/// `extensible` is null, or starts with a `size_t`.
pub(super) unsafe fn struct_size<T>(extensible: *const T, name: &str) -> Outcome<usize> {
    // SAFETY: as the caller promises.
    match *unsafe { required(extensible.cast::<usize>(), name) }? {
        size if size < size_of::<T>() => Err(misuse(format_args!("the struct_size of {name} is too small: {size}"))),
        size => Ok(size),
    }
}

/// Reads an extensible struct, in which fields that this version does not know must be zero.
///
/// # Safety
/// `given` is null, or has as many bytes as its `struct_size` says.
pub(super) unsafe fn extensible<T>(given: *const T, name: &str) -> Outcome<T> {
    // SAFETY: as the caller promises.
    unsafe {
        let bytes = array(given.cast::<u8>(), struct_size(given, name)?, name)?;
        match bytes[size_of::<T>()..].iter().all(|&byte| byte == 0) {
            true => Ok(ptr::read(given)),
            false => Err(misuse(format_args!("{name} sets a field that this version of rvm does not have"))),
        }
    }
}

/// The same for one that may be left out.
///
/// # Safety
/// As for [`extensible`].
pub(super) unsafe fn options<T>(given: *const T, name: &str) -> Outcome<Option<T>> {
    // SAFETY: as the caller promises.
    (!given.is_null()).then(|| unsafe { extensible(given, name) }).transpose()
}

impl rvm_vm {
    /// # Safety
    /// `value` is null or readable.
    #[inline]
    pub(super) unsafe fn object(&self, value: *const rvm_value, name: &str) -> Outcome<Owned> {
        // SAFETY: as the caller promises.
        self.handles.import(unsafe { required(value, name) }?, name)
    }

    /// The same for a value that must be of a class.
    ///
    /// # Safety
    /// As for [`Self::object`].
    pub(super) unsafe fn typed<T: Class>(&self, value: *const rvm_value, name: &str) -> Outcome<Owned<T>> {
        // SAFETY: as the caller promises.
        let object = unsafe { self.object(value, name) }?.downcast_into();
        Ok(object
            .map_err(|it| raise!(TypeError, "{name} must be {}, not {}", T::type_object().name(), it.type_name()))?)
    }

    /// # Safety
    /// `first` is null, or starts `count` values.
    pub(super) unsafe fn objects(&self, first: *const rvm_value, count: usize, name: &str) -> Outcome<HeapVec<Owned>> {
        // SAFETY: as the caller promises.
        let values = unsafe { array(first, count, name) }?;
        let mut objects = HeapVec::with_capacity(count)?;
        for (index, value) in values.iter().enumerate() {
            // Only a complaint needs the index spelled out.
            let complain = |fault| match fault {
                Fault::Misuse(_) => self.handles.import(value, &format!("{name}[{index}]")),
                other => Err(other),
            };
            objects.push(self.handles.import(value, name).or_else(complain)?)?;
        }
        Ok(objects)
    }
}
