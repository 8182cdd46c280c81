//! Shared libraries. None is unloaded unless a script asks.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::call::copy_text;

pub const DEFAULT_FLAGS: i32 = libc::RTLD_NOW;
pub const GLOBAL: i32 = libc::RTLD_GLOBAL;
pub const LOCAL: i32 = libc::RTLD_LOCAL;

pub struct Library(*mut c_void);

impl Library {
    /// Whatever the process has in its global scope.
    pub const GLOBAL: Self = Self(libc::RTLD_DEFAULT);

    /// Loads a library, or gives the loader's complaint. The empty path stands for the program itself.
    ///
    /// # Safety
    /// The library's constructors run, and can do anything.
    pub unsafe fn open(path: &CStr, flags: i32) -> Result<Self, Vec<u8>> {
        // SAFETY: as the caller promises.
        let handle = unsafe { libc::dlopen(if path.is_empty() { std::ptr::null() } else { path.as_ptr() }, flags) };
        if handle.is_null() { Err(take_error().unwrap_or_default()) } else { Ok(Self(handle)) }
    }

    /// # Safety
    /// The handle is that of an open library.
    pub unsafe fn from_handle(handle: *mut c_void) -> Self {
        Self(handle)
    }

    pub fn handle(&self) -> *mut c_void {
        self.0
    }

    /// # Safety
    /// Nothing uses the library's code or data afterwards.
    pub unsafe fn close(self) -> Result<(), Vec<u8>> {
        // SAFETY: as the caller promises.
        if unsafe { libc::dlclose(self.0) } == 0 { Ok(()) } else { Err(take_error().unwrap_or_default()) }
    }

    pub fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open.
        NonNull::new(unsafe { libc::dlsym(self.0, name.as_ptr()) })
    }
}

/// The loader's last complaint on this thread, which it then forgets.
pub fn take_error() -> Option<Vec<u8>> {
    // SAFETY: `dlerror` gives null or a C string.
    unsafe { copy_text(libc::dlerror()) }
}

/// The paths of the loaded libraries.
pub fn loaded() -> Vec<Vec<u8>> {
    unsafe extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> i32 {
        // SAFETY: the loader describes a library, and hands back the pointer from below.
        unsafe { (*paths.cast::<Vec<Vec<u8>>>()).push(copy_text((*info).dlpi_name).unwrap_or_default()) };
        0
    }
    let mut paths = Vec::new();
    // SAFETY: `note` is given the list that it expects.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut paths).cast()) };
    paths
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
