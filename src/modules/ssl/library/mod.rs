//! OpenSSL behind a safe interface. Its functions are declared with references and owners where C has pointers, so
//! that most are safe to call as they are.
//!
//! Two rules make that hold. A context or a connection is only used under the instance's lock. And what a getter lends
//! is copied or counted before Python code runs, or its owner is changed.

mod callbacks;
mod certificates;
mod functions;
mod tls;

use std::cell::UnsafeCell;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{self, NonNull};

pub use self::callbacks::attach;
pub use self::certificates::*;
pub use self::functions::*;
pub use self::tls::*;
use crate::modules::foreign::lent::text_at;
use crate::prelude::*;

macro_rules! opaque {
    ($($name:ident)*) => {$(
        #[repr(C)]
        pub struct $name(UnsafeCell<[u8; 0]>);
    )*};
}

opaque!(Method SslContext Ssl Cipher SslSession Compression VerifyParameters Store StoreEntry Lookup LookupMethod);
opaque!(X509 Name NameEntry Identifier Asn1String Bio BioMethod);

// SAFETY: all that another thread does with one is load a file into its store, which locks its entries.
unsafe impl Sync for Lookup {}

/// A type whose values are freed by a function of the library.
pub trait Free {
    /// # Safety
    /// The caller owns a reference to the value, and gives it up.
    unsafe fn free(value: *mut Self);
}

macro_rules! freed_by {
    ($($name:ty: $free:ident),*) => {$(
        impl Free for $name {
            unsafe fn free(value: *mut Self) {
                // SAFETY: as the caller promises.
                unsafe { openssl_sys::$free(value.cast()) }
            }
        }
    )*};
}

freed_by!(
    SslContext: SSL_CTX_free, Ssl: SSL_free, SslSession: SSL_SESSION_free, X509: X509_free,
    Identifier: ASN1_OBJECT_free, Asn1String: ASN1_STRING_free, Bio: BIO_free_all, GeneralName: GENERAL_NAME_free,
    AccessDescription: ACCESS_DESCRIPTION_free, DistributionPoint: DIST_POINT_free
);

/// An owned reference to a value of the library.
#[repr(transparent)]
pub struct Handle<T: Free>(NonNull<T>);

impl<T: Free> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the handle keeps the value alive.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Free> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: the reference is the handle's own.
        unsafe { T::free(self.0.as_ptr()) }
    }
}

impl<T: Free> Traverse for Handle<T> {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut crate::object::Visitor) {}
}

/// A C string, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub fn new(text: impl Into<Option<&'a CStr>>) -> Self {
        Self(text.into().map_or(ptr::null(), CStr::as_ptr), PhantomData)
    }

    pub fn get(self) -> Option<&'a CStr> {
        // SAFETY: the pointer is null or to a C string that lives for `'a`.
        unsafe { text_at(self.0) }
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.get()?.to_str().ok()
    }
}

impl IntoPy for Text<'_> {
    fn into_py(self) -> PyResult<Owned> {
        self.get().map(|text| crate::types::codecs::decode(text.to_bytes(), "utf-8", "strict")).into_py()
    }
}

/// The library's array of pointers.
#[repr(C)]
pub struct Stack<T>(UnsafeCell<[u8; 0]>, PhantomData<T>);

impl<T> Stack<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let stack = ptr::from_ref(self).cast();
        // SAFETY: the stack holds values of `T`, and gives null past its end.
        (0..).map_while(move |index| unsafe { openssl_sys::OPENSSL_sk_value(stack, index).cast::<T>().as_ref() })
    }
}

impl<T: Free> Free for Stack<T> {
    unsafe fn free(value: *mut Self) {
        // SAFETY: an owned stack owns its items.
        unsafe {
            (*value).iter().for_each(|item| T::free(ptr::from_ref(item).cast_mut()));
            openssl_sys::OPENSSL_sk_free(value.cast());
        }
    }
}

/// The pointer that `openssl_sys` takes for a value.
fn raw<T, R>(value: &T) -> *mut R {
    ptr::from_ref(value).cast_mut().cast()
}
