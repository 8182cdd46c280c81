//! The same functions as a table, for hosts that open rvm at run time and plugins that are handed it.

use super::*;

/// The version of `rvm_api` that this header describes.
pub const RVM_API_VERSION: u32 = 1;

/// The build makes this from `table.txt`, and gives C the types of the same functions in the same order.
///
/// cbindgen:ignore
const FUNCTIONS: &[*const ()] = &include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// cbindgen:ignore
#[repr(C)]
pub struct rvm_api {
    struct_size: usize,
    functions: [*const (); FUNCTIONS.len()],
}

// SAFETY: the pointers are to functions, and never change.
unsafe impl Sync for rvm_api {}

/// The table of functions, which lasts for ever; or NULL if this library is older than `version`.
#[unsafe(no_mangle)]
pub extern "C" fn rvm_get_api(version: u32) -> Option<&'static rvm_api> {
    static API: rvm_api = rvm_api { struct_size: size_of::<rvm_api>(), functions: *FUNCTIONS.first_chunk().unwrap() };
    (1..=RVM_API_VERSION).contains(&version).then_some(&API)
}

/// The library's release, such as "0.1.0". The text lasts for ever, and any thread may ask for it.
#[unsafe(no_mangle)]
pub extern "C" fn rvm_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
