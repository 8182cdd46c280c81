//! The native stack for crash reports.

use std::ffi::CStr;

pub use super::portable::crash::*;
use super::{Result, process};

/// Shows the calling thread's innermost native frames, and tells whether there are more.
///
/// glibc allocates at the first walk and takes the loader's lock, so a crash inside either can hang it.
pub fn walk_stack(mut visit: impl FnMut(NativeFrame<'_>)) -> bool {
    const MOST: usize = 32;
    let mut addresses = [std::ptr::null_mut(); MOST + 1];
    // SAFETY: the count is the array's.
    let count = unsafe { libc::backtrace(addresses.as_mut_ptr(), addresses.len() as i32) } as usize;
    for &address in &addresses[..count.min(MOST)] {
        // SAFETY: the record is plain data, and its names are null or C strings in a library that is in use.
        let (file, function, start) = unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address, &mut found);
            let [file, function] = [found.dli_fname, found.dli_sname].map(|it| it.as_ref().map(|_| CStr::from_ptr(it)));
            (file, function, if function.is_some() { found.dli_saddr } else { found.dli_fbase })
        };
        visit(NativeFrame {
            address: address.addr(),
            file,
            function,
            offset: address.addr().wrapping_sub(start.addr()),
        });
    }
    count > MOST
}

pub fn forbid_core_file() -> Result<()> {
    let [_, hard] = process::exchange_limits(0, process::RLIMIT_CORE, None)?;
    process::exchange_limits(0, process::RLIMIT_CORE, Some([0, hard])).map(drop)
}
