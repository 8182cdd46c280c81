//! The system's log. The connection and its settings belong to the process.

use std::ffi::{CStr, CString};
use std::sync::{Mutex, MutexGuard};

pub use libc::{LOG_INFO, LOG_USER};

use super::call::{Argument, system_calls};
use crate::os::locked;

system_calls! {
    fn setlogmask(mask: i32) -> i32;
}

/// The name in front of each message, to which the C library keeps a pointer.
pub(super) fn identity() -> MutexGuard<'static, Option<CString>> {
    static IDENTITY: Mutex<Option<CString>> = Mutex::new(None);
    locked(&IDENTITY)
}

/// Without a name, the previous one stays, or else the program's is used.
pub fn open(name: Option<CString>, options: i32, facility: i32) {
    let mut identity = identity();
    // SAFETY: the name is kept until the library has been given another, or none.
    unsafe { libc::openlog(name.as_deref().raw(), options, facility) };
    *identity = name.or(identity.take());
}

pub fn close() {
    let mut identity = identity();
    // SAFETY: takes no arguments.
    unsafe { libc::closelog() };
    *identity = None;
}

pub fn write(priority: i32, message: &CStr) {
    // SAFETY: the format takes one C string.
    unsafe { libc::syslog(priority, c"%s".as_ptr(), message.as_ptr()) }
}
