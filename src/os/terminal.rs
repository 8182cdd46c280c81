//! Terminals and pseudo-terminals.

use std::ptr::{null, null_mut};

use super::Result;
use super::call::{check_status, filled, system_calls, until_nul};

pub const CONTROLLING: &str = "/dev/tty";

system_calls! {
    fn isatty(fd: i32) -> i32;
    fn tcgetpgrp(fd: i32) -> Result<i32>;
    fn tcsetpgrp(fd: i32, group: i32) -> Result<()>;
    fn posix_openpt(flags: i32) -> Result<i32>;
    fn grantpt(fd: i32) -> Result<()>;
    fn unlockpt(fd: i32) -> Result<()>;
    fn login_tty(fd: i32) -> Result<()>;
}

pub fn name(fd: i32) -> Result<Vec<u8>> {
    let mut name = [0; libc::PATH_MAX as usize];
    // SAFETY: the length is the buffer's.
    check_status(unsafe { libc::ttyname_r(fd, name.as_mut_ptr(), name.len()) }).map(|()| until_nul(&name))
}

/// The name of the terminal that `controller` is the other end of.
pub fn name_of_other_end(controller: i32) -> Result<Vec<u8>> {
    let mut name = [0; libc::PATH_MAX as usize];
    // SAFETY: the length is the buffer's.
    check_status(unsafe { libc::ptsname_r(controller, name.as_mut_ptr(), name.len()) }).map(|()| until_nul(&name))
}

/// The controller and the terminal of a new pair.
pub fn open_pair() -> Result<[i32; 2]> {
    // SAFETY: the call writes two numbers, and the other arguments are optional.
    let ends = unsafe {
        filled(|ends: *mut [i32; 2]| {
            libc::openpty(&raw mut (*ends)[0], &raw mut (*ends)[1], null_mut(), null(), null())
        })
    }?;
    ends.into_iter().try_for_each(|fd| super::descriptor::set_inheritable(fd, false)).map(|()| ends)
}

/// Columns and lines.
pub fn size(fd: i32) -> Result<[u16; 2]> {
    // SAFETY: the request writes one `winsize`.
    let size: libc::winsize = unsafe { filled(|size| libc::ioctl(fd, libc::TIOCGWINSZ, size)) }?;
    Ok([size.ws_col, size.ws_row])
}
