//! The convention of system calls: error numbers, and a declaration for calls that need nothing but a safe signature.

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;

/// Why a system call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

pub type Result<T> = std::result::Result<T, Errno>;

macro_rules! name_errors {
    ($($name:ident = $number:ident),*) => { impl Errno { $(pub const $name: Errno = Errno(libc::$number);)* } };
}

name_errors!(
    ACCESS = EACCES,
    AGAIN = EAGAIN,
    ALREADY = EALREADY,
    NO_CHILD = ECHILD,
    NO_PROCESS = ESRCH,
    SHUT_DOWN = ESHUTDOWN,
    BAD_DESCRIPTOR = EBADF,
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
    UNSEEKABLE = ESPIPE,
    NOT_PERMITTED = EPERM,
    NO_DEVICE = ENODEV,
    UNKNOWN_FAMILY = EAFNOSUPPORT
);

impl Errno {
    /// The calling thread's `errno`.
    pub fn last() -> Errno {
        // SAFETY: the location is the thread's own.
        Errno(unsafe { *libc::__errno_location() })
    }

    pub fn store(self) {
        // SAFETY: the location is the thread's own.
        unsafe { *libc::__errno_location() = self.0 }
    }

    /// The system's description, in the locale's encoding.
    pub fn describe(self) -> Vec<u8> {
        let mut text = [0; 256];
        // SAFETY: the length is the buffer's. An unknown number fails, but is still described.
        unsafe { libc::strerror_r(self.0, text.as_mut_ptr(), text.len()) };
        until_nul(&text)
    }
}

impl From<std::io::Error> for Errno {
    fn from(error: std::io::Error) -> Errno {
        error.raw_os_error().map_or(Errno::INVALID, Errno)
    }
}

/// For calls that return -1 and set `errno`.
pub(super) fn check<T: From<i8> + PartialEq>(result: T) -> Result<T> {
    if result == T::from(-1) { Err(Errno::last()) } else { Ok(result) }
}

pub(super) fn check_size(result: isize) -> Result<usize> {
    check(result).map(isize::cast_unsigned)
}

/// For calls that return their error number.
pub(super) fn check_status(status: i32) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Errno(status)) }
}

/// For calls to which -1 is also a result.
pub(super) fn check_errno<T: From<i8> + PartialEq + Copy>(call: impl FnOnce() -> T) -> Result<T> {
    Errno(0).store();
    let result = call();
    check(result).or_else(|error| if error.0 == 0 { Ok(result) } else { Err(error) })
}

/// Lets a call that returns -1 on failure fill a zeroed `T`.
///
/// # Safety
/// `T` is plain data, for which all zeros and whatever `call` writes are valid.
pub(super) unsafe fn filled<T>(call: impl FnOnce(*mut T) -> i32) -> Result<T> {
    let mut value = MaybeUninit::zeroed();
    // SAFETY: by the contract.
    check(call(value.as_mut_ptr())).map(|_| unsafe { value.assume_init() })
}

/// Runs a reentrant look-up with a buffer that grows until the entry fits.
///
/// # Safety
/// `call` behaves like `getpwuid_r`, and `copy` needs only an entry that it found.
pub(super) unsafe fn look_up<Raw, T>(
    mut call: impl FnMut(*mut Raw, *mut c_char, usize, *mut *mut Raw) -> i32,
    copy: unsafe fn(&Raw) -> T,
) -> Option<T> {
    let (mut entry, mut found, mut buffer) = (MaybeUninit::uninit(), std::ptr::null_mut(), vec![0; 1024]);
    while call(entry.as_mut_ptr(), buffer.as_mut_ptr(), buffer.len(), &mut found) == libc::ERANGE {
        buffer.resize(buffer.len() * 2, 0);
    }
    // SAFETY: by the contract, and the buffer is still there.
    unsafe { found.as_ref().map(|entry| copy(entry)) }
}

pub(super) fn until_nul(field: &[c_char]) -> Vec<u8> {
    field.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect()
}

/// # Safety
/// `text` is null or a C string.
pub(super) unsafe fn copy_text(text: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: by the contract.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes().to_vec())
}

/// The items of an array that ends in a null pointer.
///
/// # Safety
/// `array` is null or such an array, for as long as the iterator is used.
pub(super) unsafe fn until_null(array: *const *mut c_char) -> impl Iterator<Item = *mut c_char> {
    // SAFETY: reading stops at the terminator.
    (0..)
        .map_while(move |index| (!array.is_null()).then(|| unsafe { *array.add(index) }).filter(|item| !item.is_null()))
}

/// Pointers to `strings`, and a null one.
pub(super) fn null_terminated(strings: &[CString]) -> Vec<*mut c_char> {
    strings.iter().map(|string| string.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
}

/// A safe value that stands for an argument in C.
pub(super) trait Argument {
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

/// Declares safe functions for the C functions of the same names, which take only numbers and strings that they read.
/// `-> Result<T>` checks for -1, and `-> T` passes on what cannot fail.
macro_rules! system_calls {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) -> $outer:tt $(<$inner:tt>)?;)*) => {$(
        pub fn $name($($argument: $kind),*) -> $outer $(<$inner>)? {
            // SAFETY: numbers and C strings are valid arguments whatever they hold.
            let result = unsafe { libc::$name($($crate::os::call::Argument::raw($argument)),*) };
            system_calls!(@convert result $($inner)?)
        }
    )*};
    (@convert $result:ident) => { $result };
    (@convert $result:ident ()) => { $crate::os::call::check($result).map(drop) };
    (@convert $result:ident $number:ty) => { $crate::os::call::check($result) };
}

pub(super) use system_calls;
