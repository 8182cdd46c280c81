//! The machine and the process's surroundings: names, configuration and randomness.

use super::call::{check_errno, check_size, filled, until_nul};
use super::{Errno, Result};

/// The system, host, release, version and machine.
pub fn names() -> Result<[Vec<u8>; 5]> {
    // SAFETY: `utsname` is plain data.
    let names = unsafe { filled(|names| libc::uname(names)) }?;
    Ok([names.sysname, names.nodename, names.release, names.version, names.machine].map(|name| until_nul(&name)))
}

pub fn configuration(name: i32) -> Result<i64> {
    // SAFETY: takes only a number.
    check_errno(|| unsafe { libc::sysconf(name) })
}

pub fn configuration_text(name: i32) -> Result<Option<Vec<u8>>> {
    Errno(0).store();
    // SAFETY: the first call only measures, and the second is given that much room.
    unsafe {
        let mut text = vec![0; libc::confstr(name, std::ptr::null_mut(), 0)];
        match (libc::confstr(name, text.as_mut_ptr(), text.len()), Errno::last()) {
            (0, Errno(0)) => Ok(None),
            (0, error) => Err(error),
            _ => Ok(Some(until_nul(&text))),
        }
    }
}

pub fn processor_count() -> Option<i64> {
    configuration(libc::_SC_NPROCESSORS_ONLN).ok().filter(|&count| count > 0)
}

pub fn page_size() -> Result<i64> {
    configuration(libc::_SC_PAGESIZE)
}

pub fn load_averages() -> Option<[f64; 3]> {
    let mut loads = [0.0; 3];
    // SAFETY: the count is the array's.
    (unsafe { libc::getloadavg(loads.as_mut_ptr(), 3) } == 3).then_some(loads)
}

/// Fills the start of `buffer` with unpredictable bytes, and tells how many.
pub fn random(buffer: &mut [u8], flags: u32) -> Result<usize> {
    // SAFETY: the pointer and length are the slice's.
    check_size(unsafe { libc::getrandom(buffer.as_mut_ptr().cast(), buffer.len(), flags) })
}
