//! The identity and name of threads.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering};

use arrayvec::ArrayVec;

use super::Result;
use super::call::{check_status, system_calls};

/// The most bytes in a thread's name.
pub const LONGEST_NAME: usize = 15;

system_calls! {
    fn pthread_self() -> u64;
}

/// The kernel's number for this thread.
pub fn native_id() -> i64 {
    // SAFETY: takes no arguments.
    unsafe { libc::syscall(libc::SYS_gettid) }
}

/// What [`pthread_self`] gives in that thread.
pub fn id_of<T>(thread: &std::thread::JoinHandle<T>) -> u64 {
    std::os::unix::thread::JoinHandleExt::as_pthread_t(thread)
}

/// The name of a thread, which must be running. It does not allocate.
pub fn name_of(thread: u64) -> Result<ArrayVec<u8, LONGEST_NAME>> {
    let mut name = [0u8; LONGEST_NAME + 1];
    // SAFETY: the length is the buffer's.
    check_status(unsafe { libc::pthread_getname_np(thread, name.as_mut_ptr().cast(), name.len()) })?;
    Ok(name.into_iter().take(LONGEST_NAME).take_while(|&byte| byte != 0).collect())
}

pub fn set_name(name: &CStr) -> Result<()> {
    // SAFETY: takes the running thread and a C string.
    check_status(unsafe { libc::pthread_setname_np(pthread_self(), name.as_ptr()) })
}

/// How many threads the process has, if the system tells.
pub fn count() -> Option<usize> {
    std::fs::read_dir("/proc/self/task").ok().map(Iterator::count)
}

/// A number for the calling thread that is never zero and, unlike `pthread_self`, never used again.
pub fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    thread_local!(static OWN: u64 = NEXT.fetch_add(1, Ordering::Relaxed));
    OWN.with(|own| *own)
}
