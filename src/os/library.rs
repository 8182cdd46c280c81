//! Shared libraries. None is ever unloaded.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

pub const DEFAULT_FLAGS: i32 = libc::RTLD_NOW;

pub struct Library(*mut c_void);

impl Library {
    /// Whatever the process has in its global scope.
    pub const GLOBAL: Self = Self(libc::RTLD_DEFAULT);

    /// Loads a library, or gives the loader's complaint.
    ///
    /// # Safety
    /// The library's constructors run, and can do anything.
    pub unsafe fn open(path: &CStr, flags: i32) -> Result<Self, Vec<u8>> {
        // SAFETY: as the caller promises; after a failure `dlerror` has a message for this thread.
        unsafe {
            let handle = libc::dlopen(path.as_ptr(), flags);
            if handle.is_null() { Err(CStr::from_ptr(libc::dlerror()).to_bytes().to_vec()) } else { Ok(Self(handle)) }
        }
    }

    pub fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open for good.
        NonNull::new(unsafe { libc::dlsym(self.0, name.as_ptr()) })
    }
}

/// Puts the library that holds `address` in the global scope, even if its host loaded it privately.
pub fn make_global(address: usize) {
    let mut info = MaybeUninit::uninit();
    // SAFETY: on success `dladdr` has filled `info`, and with `RTLD_NOLOAD` no new code runs.
    unsafe {
        if libc::dladdr(std::ptr::without_provenance(address), info.as_mut_ptr()) != 0 {
            libc::dlopen(info.assume_init().dli_fname, libc::RTLD_NOW | libc::RTLD_GLOBAL | libc::RTLD_NOLOAD);
        }
    }
}
