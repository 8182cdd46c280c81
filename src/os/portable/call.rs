//! The convention of system calls: error numbers, arguments and results.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::os::c;

/// Why a system call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

pub type Result<T> = std::result::Result<T, Errno>;

macro_rules! name_errors {
    ($($name:ident = $number:ident),*) => { impl Errno { $(pub const $name: Errno = Errno(c::$number);)* } };
}

name_errors!(
    ACCESS = EACCES,
    AGAIN = EAGAIN,
    ALREADY = EALREADY,
    NO_CHILD = ECHILD,
    NO_PROCESS = ESRCH,
    SHUT_DOWN = ESHUTDOWN,
    BAD_DESCRIPTOR = EBADF,
    DEADLOCK = EDEADLK,
    DOMAIN = EDOM,
    IN_PROGRESS = EINPROGRESS,
    INTERRUPTED = EINTR,
    INVALID = EINVAL,
    IS_CONNECTED = EISCONN,
    IS_DIRECTORY = EISDIR,
    NO_MEMORY = ENOMEM,
    NOT_DIRECTORY = ENOTDIR,
    NOT_FOUND = ENOENT,
    NOT_SOCKET = ENOTSOCK,
    NOT_SUPPORTED = ENOTSUP,
    OVERFLOW = EOVERFLOW,
    BROKEN_PIPE = EPIPE,
    RANGE = ERANGE,
    RESET = ECONNRESET,
    ABORTED = ECONNABORTED,
    REFUSED = ECONNREFUSED,
    EXISTS = EEXIST,
    READ_ONLY = EROFS,
    TIMED_OUT = ETIMEDOUT,
    WOULD_BLOCK = EWOULDBLOCK,
    UNSEEKABLE = ESPIPE,
    NOT_PERMITTED = EPERM,
    NO_DEVICE = ENODEV,
    UNKNOWN_FAMILY = EAFNOSUPPORT
);

/// For calls that return -1 and set `errno`.
pub fn check<T: From<i8> + PartialEq>(result: T) -> Result<T> {
    if result == T::from(-1) { Err(Errno::last()) } else { Ok(result) }
}

pub fn check_size(result: isize) -> Result<usize> {
    check(result).map(isize::cast_unsigned)
}

/// Lets a call that returns -1 on failure fill a zeroed `T`.
///
/// # Safety
/// `T` is plain data, for which all zeros and whatever `call` writes are valid.
pub unsafe fn filled<T>(call: impl FnOnce(*mut T) -> i32) -> Result<T> {
    let mut value = MaybeUninit::zeroed();
    // SAFETY: by the contract.
    check(call(value.as_mut_ptr())).map(|_| unsafe { value.assume_init() })
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn copy_text(text: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: by the contract.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes().to_vec())
}

/// A safe value that stands for an argument in C.
pub trait Argument {
    type Raw;
    fn raw(self) -> Self::Raw;
}

macro_rules! pass_unchanged {
    ($($number:ty),*) => {$(
        impl Argument for $number {
            type Raw = Self;
            fn raw(self) -> Self { self }
        }
    )*};
}

pass_unchanged!(i32, u32, i64, u64);

impl Argument for &CStr {
    type Raw = *const c_char;

    fn raw(self) -> *const c_char {
        self.as_ptr()
    }
}

impl Argument for Option<&CStr> {
    type Raw = *const c_char;

    fn raw(self) -> *const c_char {
        self.map_or(std::ptr::null(), CStr::as_ptr)
    }
}
