//! OpenSSL's digests.

use std::ffi::{CStr, c_char, c_ulong, c_void};
use std::ptr::{self, NonNull};

use foreign_types::ForeignTypeRef;
use openssl::md::MdRef;
use openssl_sys as sys;

use super::State;

type Visit = unsafe extern "C" fn(*mut sys::EVP_MD, *mut c_void);

unsafe extern "C" {
    fn EVP_MD_get_flags(algorithm: *const sys::EVP_MD) -> c_ulong;
    fn EVP_MD_get0_name(algorithm: *const sys::EVP_MD) -> *const c_char;
    fn EVP_MD_do_all_provided(library: *mut c_void, visit: Visit, argument: *mut c_void);
}

/// Whether the caller chooses how long the digest is.
pub fn is_extendable(algorithm: &MdRef) -> bool {
    const EXTENDABLE: c_ulong = 2;
    // SAFETY: the algorithm is live.
    unsafe { EVP_MD_get_flags(algorithm.as_ptr()) & EXTENDABLE != 0 }
}

/// The first of the library's names for an algorithm.
pub fn own_name(algorithm: &MdRef) -> String {
    // SAFETY: an algorithm that was fetched has a name, which is a C string.
    unsafe { CStr::from_ptr(EVP_MD_get0_name(algorithm.as_ptr())) }.to_string_lossy().into_owned()
}

pub fn is_restricted_to_fips() -> bool {
    // SAFETY: null stands for the default library.
    unsafe { sys::EVP_default_properties_is_fips_enabled(ptr::null_mut()) == 1 }
}

/// Whether scrypt is defined for these parameters, and needs no more than that much memory.
pub fn allows_scrypt(n: u64, r: u64, p: u64, memory: u64) -> bool {
    // SAFETY: without a key, it only checks its parameters.
    unsafe { sys::EVP_PBE_scrypt(ptr::null(), 0, ptr::null(), 0, n, r, p, memory, ptr::null_mut(), 0) == 1 }
}

pub fn for_each_algorithm(mut visit: &mut dyn FnMut(&MdRef)) {
    unsafe extern "C" fn hook(algorithm: *mut sys::EVP_MD, visit: *mut c_void) {
        // SAFETY: the argument is the one below, and the algorithm is live during the call.
        unsafe { (*visit.cast::<&mut dyn FnMut(&MdRef)>())(MdRef::from_ptr(algorithm)) }
    }
    // SAFETY: the hook is only called before this returns.
    unsafe { EVP_MD_do_all_provided(ptr::null_mut(), hook, (&raw mut visit).cast()) }
}

/// A digest under way.
pub struct Context {
    raw: NonNull<sys::EVP_MD_CTX>,
    is_extendable: bool,
    size: usize,
}

// SAFETY: the library's state belongs to no thread.
unsafe impl Send for Context {}
// SAFETY: a shared context is only copied, which reads it.
unsafe impl Sync for Context {}

/// A digest that has started can only fail if the system's allocator does.
fn expect_success(status: i32) {
    assert_eq!(status, 1, "OpenSSL has run out of memory");
}

impl Context {
    fn blank(is_extendable: bool, size: usize) -> Self {
        // SAFETY: it takes nothing.
        let raw = NonNull::new(unsafe { sys::EVP_MD_CTX_new() }).expect("OpenSSL has run out of memory");
        Self { raw, is_extendable, size }
    }

    pub fn new(algorithm: &MdRef) -> Option<Self> {
        let context = Self::blank(is_extendable(algorithm), algorithm.size());
        // SAFETY: both are live, and the context counts its own reference to the algorithm.
        let status = unsafe { sys::EVP_DigestInit_ex(context.raw.as_ptr(), algorithm.as_ptr(), ptr::null_mut()) };
        (status == 1).then_some(context)
    }

    /// Ends the digest. The context is then only good for `clone_from`.
    pub fn end(&mut self, digest: &mut [u8]) {
        assert!(self.is_extendable || digest.len() == self.size);
        // SAFETY: the length is the slice's, or has just been found to be the algorithm's.
        expect_success(unsafe {
            match self.is_extendable {
                true if digest.is_empty() => 1,
                true => sys::EVP_DigestFinalXOF(self.raw.as_ptr(), digest.as_mut_ptr(), digest.len()),
                false => sys::EVP_DigestFinal_ex(self.raw.as_ptr(), digest.as_mut_ptr(), ptr::null_mut()),
            }
        });
    }
}

impl Clone for Context {
    fn clone(&self) -> Self {
        let mut copy = Self::blank(false, 0);
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        (self.is_extendable, self.size) = (source.is_extendable, source.size);
        // SAFETY: both are live.
        expect_success(unsafe { sys::EVP_MD_CTX_copy_ex(self.raw.as_ptr(), source.raw.as_ptr()) });
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is ours.
        unsafe { sys::EVP_MD_CTX_free(self.raw.as_ptr()) }
    }
}

impl State for Context {
    fn absorb(&mut self, data: &[u8]) {
        // SAFETY: the length is the slice's.
        expect_success(unsafe { sys::EVP_DigestUpdate(self.raw.as_ptr(), data.as_ptr().cast(), data.len()) });
    }

    fn finish(&self, digest: &mut [u8]) {
        self.clone().end(digest);
    }

    fn duplicate(&self) -> Box<dyn State> {
        Box::new(self.clone())
    }
}
