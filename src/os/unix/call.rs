//! Error numbers, and the conventions that only POSIX's calls have.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

pub(super) use super::portable::call::{Argument, check, check_size, copy_text, filled};
use super::portable::shared::turn;
use super::{Errno, Result};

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
        let (mut text, _turn) = ([0; 256], turn());
        // SAFETY: the length is the buffer's. An unknown number fails, but is still described.
        unsafe { libc::strerror_r(self.0, text.as_mut_ptr(), text.len()) };
        until_nul(&text)
    }

    /// The error as one of C's numbers.
    pub fn number(self) -> i32 {
        self.0
    }
}

impl From<std::io::Error> for Errno {
    fn from(error: std::io::Error) -> Errno {
        error.raw_os_error().map_or(Errno::INVALID, Errno)
    }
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

/// The address of an argument that a call may do without.
pub(super) fn or_null<T>(argument: &Option<T>) -> *const T {
    argument.as_ref().map_or(std::ptr::null(), std::ptr::from_ref)
}

pub(super) fn until_nul(field: &[c_char]) -> Vec<u8> {
    field.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect()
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

/// Declares safe functions for the C functions of the same names, which take only numbers and strings that they read.
/// `-> Result<T>` checks for -1, and `-> T` passes on what cannot fail.
macro_rules! system_calls {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) -> $outer:tt $(<$inner:tt>)?;)*) => {$(
        pub fn $name($($argument: $kind),*) -> $outer $(<$inner>)? {
            // SAFETY: numbers and C strings are valid arguments whatever they hold.
            let result = unsafe { libc::$name($($crate::os::portable::call::Argument::raw($argument)),*) };
            system_calls!(@convert result $($inner)?)
        }
    )*};
    (@convert $result:ident) => { $result };
    (@convert $result:ident ()) => { $crate::os::portable::call::check($result).map(drop) };
    (@convert $result:ident $number:ty) => { $crate::os::portable::call::check($result) };
}

pub(super) use system_calls;
