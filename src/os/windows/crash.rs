//! The native stack for crash reports.

use std::ffi::CStr;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::MAX_PATH;
use windows_sys::Win32::System::Diagnostics::Debug::{
    GetErrorMode, RtlCaptureStackBackTrace, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::LibraryLoader::GetModuleFileNameA;

pub use super::portable::crash::*;
use super::{Result, library};

/// Shows the calling thread's innermost native frames, and tells whether there are more. It does not allocate.
pub fn walk_stack(mut visit: impl FnMut(NativeFrame<'_>)) -> bool {
    const MOST: usize = 32;
    let mut addresses = [null_mut(); MOST + 1];
    // SAFETY: the count is the array's.
    let count = unsafe { RtlCaptureStackBackTrace(0, MOST as u32 + 1, addresses.as_mut_ptr(), null_mut()) } as usize;
    for address in addresses[..count.min(MOST)].iter().map(|address| address.addr()) {
        let (module, mut name) = (library::module_of(address), [0; MAX_PATH as usize]);
        // SAFETY: the length is the buffer's.
        let length = module.map(|module| unsafe { GetModuleFileNameA(module, name.as_mut_ptr(), MAX_PATH) });
        let file = length.and_then(|_| CStr::from_bytes_until_nul(&name).ok());
        visit(NativeFrame { address, file, function: None, offset: address - module.map_or(0, |it| it.addr()) });
    }
    count > MOST
}

/// Has a crash end the process without a report to the system, or a dialog.
pub fn forbid_core_file() -> Result<()> {
    set_error_mode(error_mode() | SEM_NOGPFAULTERRORBOX);
    Ok(())
}

/// The `SEM_` flags, which say what the system shows no dialog for.
pub fn error_mode() -> u32 {
    // SAFETY: takes no arguments.
    unsafe { GetErrorMode() }
}

/// Gives the previous flags.
pub fn set_error_mode(mode: u32) -> u32 {
    // SAFETY: takes only a number.
    unsafe { SetErrorMode(mode) }
}
