//! The identity and name of threads.

use std::ffi::CStr;
use std::mem::transmute;
use std::os::windows::io::AsRawHandle;

use arrayvec::ArrayVec;
use windows_sys::Win32::Foundation::{HANDLE, LocalFree};
use windows_sys::Win32::System::Threading::*;

use super::handle::Handle;
use super::library::{Function, base_function};
pub use super::portable::thread::*;
use super::{Errno, Result, c, text};

/// The most bytes in a thread's name.
pub const LONGEST_NAME: usize = 255;

pub fn pthread_self() -> u64 {
    // SAFETY: takes no arguments.
    unsafe { GetCurrentThreadId() }.into()
}

/// The system's number for this thread.
pub fn native_id() -> i64 {
    pthread_self().cast_signed()
}

/// What [`pthread_self`] gives in that thread.
pub fn id_of<T>(thread: &std::thread::JoinHandle<T>) -> u64 {
    // SAFETY: the handle is open.
    unsafe { GetThreadId(thread.as_raw_handle()) }.into()
}

fn check_result(result: i32) -> Result<()> {
    if result < 0 { Err(Errno::native(result.cast_unsigned())) } else { Ok(()) }
}

/// The name of a thread, which must be running.
pub fn name_of(thread: u64) -> Result<ArrayVec<u8, LONGEST_NAME>> {
    type Get = unsafe extern "system" fn(HANDLE, *mut *mut u16) -> i32;
    let mut units = std::ptr::null_mut();
    // SAFETY: the signature is the function's. On success it gives a string that ends in NUL, and is ours to free.
    let name = unsafe {
        let get = transmute::<Function, Get>(base_function(c"GetThreadDescription")?);
        let thread = Handle::own(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, 0, thread as u32))?;
        check_result(get(thread.as_raw_handle(), &mut units))?;
        let name = text::narrow(std::slice::from_raw_parts(units, c::wcslen(units)));
        LocalFree(units.cast());
        name
    };
    let name = String::from_utf8_lossy(&name);
    Ok(name[..name.floor_char_boundary(LONGEST_NAME)].bytes().collect())
}

pub fn set_name(name: &CStr) -> Result<()> {
    type Set = unsafe extern "system" fn(HANDLE, *const u16) -> i32;
    let set = base_function(c"SetThreadDescription")?;
    // SAFETY: the signature is the function's. It takes the running thread and a string that ends in NUL.
    check_result(unsafe { transmute::<Function, Set>(set)(GetCurrentThread(), text::terminated(name).as_ptr()) })
}

/// Starts a thread of rvm's own.
pub fn spawn_helper(name: &str, body: impl FnOnce() + Send + 'static) -> std::io::Result<std::thread::JoinHandle<()>> {
    helper(name).spawn(body)
}
