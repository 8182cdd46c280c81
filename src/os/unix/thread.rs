//! The identity and name of threads.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;

use arrayvec::ArrayVec;
pub use libc::pthread_exit;

use super::Result;
use super::call::{check_status, system_calls};
pub use super::portable::thread::*;
use super::signal::{SignalSet, while_blocked};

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

/// Starts a thread of rvm's own, to which none of the process's signals go.
pub fn spawn_helper(name: &str, body: impl FnOnce() + Send + 'static) -> std::io::Result<std::thread::JoinHandle<()>> {
    // It inherits the mask. Were it to set its own, a signal could come first.
    while_blocked(&SignalSet::full(), |_| helper(name).spawn(body))
}

/// Starts a thread that nothing waits for, and gives its identity. A size of zero is the system's default.
///
/// # Safety
/// `body` may be called with `argument` on another thread.
pub unsafe fn start_detached(
    body: unsafe extern "C" fn(*mut c_void),
    argument: *mut c_void,
    stack_size: usize,
) -> Result<u64> {
    type Start = extern "C" fn(*mut c_void) -> *mut c_void;
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), 0);
    // SAFETY: the attributes are set up before they are used, and nothing reads a detached thread's result.
    unsafe {
        check_status(libc::pthread_attr_init(attributes.as_mut_ptr()))?;
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        if stack_size > 0 {
            libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_size);
        }
        let start = std::mem::transmute::<unsafe extern "C" fn(*mut c_void), Start>(body);
        let status = libc::pthread_create(&mut thread, attributes.as_ptr(), start, argument);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        check_status(status).map(|()| thread)
    }
}

/// Names a pointer that each thread has its own of. The C library checks the number.
#[derive(Clone, Copy)]
pub struct Key(pub u32);

impl Key {
    pub fn create() -> Result<Self> {
        let mut key = 0;
        // SAFETY: writes one key.
        check_status(unsafe { libc::pthread_key_create(&mut key, None) }).map(|()| Self(key))
    }

    pub fn delete(self) {
        // SAFETY: takes only a number.
        unsafe { libc::pthread_key_delete(self.0) };
    }

    pub fn get(self) -> *mut c_void {
        // SAFETY: takes only a number.
        unsafe { libc::pthread_getspecific(self.0) }
    }

    pub fn set(self, value: *mut c_void) -> Result<()> {
        // SAFETY: the pointer is only stored.
        check_status(unsafe { libc::pthread_setspecific(self.0, value.cast_const()) })
    }
}
