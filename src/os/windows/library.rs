//! The modules of the process: its program and its DLLs.

use std::ffi::CStr;

use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::*;

use super::call::written;
use super::{Errno, Result, text};

pub const DEFAULT_FLAGS: i32 = 0;

fn holder(address: usize, flags: u32) -> Result<HMODULE> {
    let (flags, address) = (flags | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, std::ptr::without_provenance(address));
    // SAFETY: the call only compares the address, and writes one handle.
    unsafe { written(|module| GetModuleHandleExW(flags, address, module)) }
}

pub(super) fn module_of(address: usize) -> Option<HMODULE> {
    holder(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT).ok()
}

/// The file of the library or program that holds an address.
pub fn file_of(address: usize) -> Option<Vec<u8>> {
    let module = module_of(address)?;
    // SAFETY: the length is the buffer's.
    text::asked(|room, length| unsafe { GetModuleFileNameW(module, room, length) }).ok()
}

/// A function whose true signature only the caller knows.
pub(super) type Function = unsafe extern "system" fn() -> isize;

/// Finds a function that Windows 10 version 1607 has only in `KernelBase.dll`. An import would keep rvm from loading.
pub(super) fn base_function(name: &CStr) -> Result<Function> {
    // SAFETY: both names end in NUL, and every process keeps that module loaded.
    let found = unsafe { GetProcAddress(GetModuleHandleA(c"kernelbase.dll".as_ptr().cast()), name.as_ptr().cast()) };
    found.ok_or_else(Errno::last_native)
}

/// Runs when rvm is loaded, and keeps it so: its thread-local destructors and its arenas outlast any instance.
#[used]
#[unsafe(link_section = ".CRT$XCU")]
static STAY_LOADED: extern "C" fn() = {
    extern "C" fn pin() {
        _ = holder((&raw const STAY_LOADED).addr(), GET_MODULE_HANDLE_EX_FLAG_PIN);
    }
    pin
};
