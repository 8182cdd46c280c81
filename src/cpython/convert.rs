//! How the arguments and results of exported functions pass between C and Rust.
//!
//! | Rust | C |
//! |---|---|
//! | `&T`, `Option<&T>` | A borrowed `PyObject *`. The wrong type, or an unwanted NULL, is a `SystemError`. |
//! | `Owned`, `Option<Owned>` | As an argument, a stolen reference; as a result, a new one. |
//! | `Borrowed` | A borrowed result. |
//! | `Callback<F>` | A pointer to a function, or NULL. |
//! | `&CStr`, `&str` | `const char *`. |
//! | `PyResult<T>`, `Option<T>` | NULL or -1, with or without an exception. |
//! | `PyResult<()>`, `bool` | `int`. |

use std::ffi::{CStr, c_char};
use std::ptr::{self, NonNull};

use crate::object::boundary::Failure;
use crate::prelude::*;
use crate::types::codecs;

/// What an `O&` converter returns if it wants to be called again, with NULL, should a later argument fail.
pub const WANTS_CLEANUP: i32 = 0x2_0000;

/// The error for a call that breaks the API's rules. A NULL is often the result of an earlier failure, which stands.
#[cold]
pub fn bad_call() -> Raised {
    if thread().exception.is_set() { Raised } else { raise!(SystemError, "bad argument to internal function") }
}

/// The error of `PyErr_BadArgument`.
#[cold]
pub fn bad_argument() -> Raised {
    raise!(TypeError, "bad argument type for built-in operation")
}

/// The array that C passes as a pointer and a length.
///
/// # Safety
/// `first` is null, or starts `count` items that are valid for `'a`.
pub unsafe fn items<'a, T>(first: *const T, count: isize) -> PyResult<&'a [T]> {
    const LONGER_THAN_MEMORY: isize = isize::MAX / 32;
    match count {
        0 => Ok(&[]),
        LONGER_THAN_MEMORY.. if !first.is_null() => Err(crate::object::no_memory()),
        // SAFETY: as the caller promises.
        1.. if !first.is_null() => Ok(unsafe { std::slice::from_raw_parts(first, count as usize) }),
        _ => Err(bad_call()),
    }
}

/// The units of a text up to its NUL, but no more than `most`.
///
/// # Safety
/// `first` is null, or is valid that far for `'a`.
pub unsafe fn terminated<'a, U: Copy + Default + PartialEq>(first: *const U, most: usize) -> PyResult<&'a [U]> {
    let first = NonNull::new(first.cast_mut()).ok_or_else(bad_call)?;
    // SAFETY: as the caller promises.
    unsafe { items(first.as_ptr(), (0..most).take_while(|&at| first.add(at).read() != U::default()).count() as isize) }
}

/// A text with a NUL after it, in a block from one of C's allocators.
pub fn terminated_copy<U: Default>(
    allocate: fn(usize) -> Option<NonNull<u8>>,
    units: impl ExactSizeIterator<Item = U>,
) -> Option<NonNull<U>> {
    let count = units.len() + 1;
    let copy = allocate(count.checked_mul(size_of::<U>())?)?.cast::<U>();
    // SAFETY: the block is new, and has room for that many.
    units.chain([U::default()]).zip(0..count).for_each(|(unit, at)| unsafe { copy.add(at).write(unit) });
    Some(copy)
}

/// The same for the caller to free with `PyMem_Free`.
pub fn allocate_terminated<U: Default>(units: impl ExactSizeIterator<Item = U>) -> PyResult<NonNull<U>> {
    terminated_copy(super::memory::PyMem_Malloc, units).ok_or_else(crate::object::no_memory)
}

/// Writes through an out-parameter, unless it is null.
///
/// # Safety
/// `out` is null or writable.
pub unsafe fn store<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: as the caller promises.
        unsafe { out.write(value) };
    }
}

/// Hands over what a look-up found, or NULL, and tells which it was.
///
/// # Safety
/// `out` is null or writable.
pub unsafe fn hand_over(found: PyResult<Option<Owned>>, out: *mut Option<Owned>) -> PyResult<bool> {
    let is_found = found.as_ref().map(Option::is_some).map_err(|raised| *raised);
    // SAFETY: as the caller promises.
    unsafe { store(out, found.ok().flatten()) };
    is_found
}

pub trait FromC: Sized {
    type Raw;

    /// # Safety
    /// A pointer is null, or valid for as long as the result is used.
    unsafe fn from_c(raw: Self::Raw) -> PyResult<Self>;
}

pub trait IntoC {
    type Raw: Failure;

    fn into_c(self) -> Self::Raw;
}

/// An object that something else keeps alive.
pub struct Borrowed(*mut Object);

impl Borrowed {
    pub fn of(object: &Object) -> Self {
        Self(object.as_ptr())
    }
}

pub struct Callback<F>(pub Option<F>);

macro_rules! from_c {
    ($([$($generics:tt)*] $rust:ty = $c:ty: |$raw:ident| $body:expr;)*) => {$(
        impl<$($generics)*> FromC for $rust {
            type Raw = $c;

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn from_c($raw: $c) -> PyResult<Self> {
                // SAFETY: as the caller promises.
                unsafe { $body }
            }
        }
    )*};
}

macro_rules! into_c {
    ($([$($generics:tt)*] $rust:ty = $c:ty: |$value:pat_param| $body:expr;)*) => {$(
        impl<$($generics)*> IntoC for $rust {
            type Raw = $c;

            #[inline(always)]
            fn into_c(self) -> $c {
                let $value = self;
                $body
            }
        }
    )*};
}

macro_rules! unchanged {
    ($($plain:ty),*) => {$(
        from_c!([] $plain = $plain: |raw| Ok(raw););
        into_c!([] $plain = $plain: |value| value;);
    )*};
}

unchanged!(i32, u32, i64, u64, isize, usize, f64);

from_c! {
    [T] *mut T = *mut T: |raw| Ok(raw);
    [T] *const T = *const T: |raw| Ok(raw);
    [F] Callback<F> = Option<F>: |raw| Ok(Callback(raw));
    [] bool = i32: |raw| Ok(raw != 0);
    [T: Class] &T = *const Object: |raw| raw.as_ref().and_then(|object| <&T>::from_py(object).ok()).ok_or_else(bad_call);
    [T: Class] Option<&T> = *const Object: |raw| raw.as_ref().map(|_| <&T>::from_c(raw)).transpose();
    [] Option<Owned> = *mut Object: |raw| Ok(NonNull::new(raw).map(|object| Owned::from_raw(object)));
    [] Owned = *mut Object: |raw| Option::<Owned>::from_c(raw)?.ok_or_else(bad_call);
    [] Option<&CStr> = *const c_char: |raw| Ok((!raw.is_null()).then(|| CStr::from_ptr(raw)));
    [] &CStr = *const c_char: |raw| Option::<&CStr>::from_c(raw)?.ok_or_else(bad_call);
    [] Option<&str> = *const c_char: |raw| Option::<&CStr>::from_c(raw)?.map(utf8).transpose();
    [] &str = *const c_char: |raw| utf8(<&CStr>::from_c(raw)?);
}

#[inline]
pub fn utf8(text: &CStr) -> PyResult<&str> {
    if text.to_bytes().is_ascii() {
        // SAFETY: ASCII is UTF-8. This test is much the quicker for a short name.
        return Ok(unsafe { str::from_utf8_unchecked(text.to_bytes()) });
    }
    text.to_str().map_err(|_| from_utf8(text.to_bytes()).err().unwrap_or_else(bad_call))
}

/// A string of the bytes that C gives, which have to be UTF-8.
#[inline]
pub fn from_utf8(text: &[u8]) -> PyResult<Owned<Str>> {
    codecs::decode_utf8(text, "strict", true).map(|(text, _)| text)
}

into_c! {
    [] () = i32: |()| 0;
    [] bool = i32: |value| value.into();
    [] Borrowed = *mut Object: |object| object.0;
    [T] *mut T = *mut T: |pointer| pointer;
    [T] *const T = *const T: |pointer| pointer;
    [F] Callback<F> = Option<F>: |callback| callback.0;
    [T] NonNull<T> = *mut T: |pointer| pointer.as_ptr();
    [T: Layout] Owned<T> = *mut Object: |object| object.into_object().into_raw().as_ptr();
    [T: IntoC] Option<T> = T::Raw: |value| value.map_or(Failure::FAILED, T::into_c);
    [T: IntoC] PyResult<T> = T::Raw: |result| result.ok().into_c();
    [] Zero = *mut Object: |Zero| ptr::null_mut();
    [] Succeeded = Truth: |Succeeded(result)| Truth(result.is_ok().into());
}

/// The result of a function that returns 1, or 0 with an exception.
pub struct Succeeded(pub PyResult<()>);

#[repr(transparent)]
pub struct Truth(i32);

impl Failure for Truth {
    const FAILED: Self = Self(0);
}

/// The result of a function that only raises, and returns NULL for its caller's convenience.
pub struct Zero;
