//! Error numbers, which are either C's or Windows' own, and the conventions of Win32's calls.

use std::mem::MaybeUninit;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Diagnostics::Debug::{
    FORMAT_MESSAGE_FROM_SYSTEM, FORMAT_MESSAGE_IGNORE_INSERTS, FormatMessageW,
};

pub(super) use super::portable::call::{check, copy_text};
use super::{Errno, Result, c, text};

/// Marks a number as Windows' own. The system keeps this bit clear, for applications.
const NATIVE: i32 = 1 << 29;

impl Errno {
    /// The calling thread's `errno`.
    pub fn last() -> Errno {
        // SAFETY: the location is the thread's own.
        Errno(unsafe { *c::_errno() })
    }

    pub fn store(self) {
        // SAFETY: the location is the thread's own.
        unsafe { *c::_errno() = self.number() }
    }

    pub const fn native(code: u32) -> Errno {
        Errno(code.cast_signed() | NATIVE)
    }

    /// What `GetLastError` gives.
    pub fn last_native() -> Errno {
        // SAFETY: takes no arguments.
        Errno::native(unsafe { GetLastError() })
    }

    /// The code, if the error is Windows' own.
    pub fn native_code(self) -> Option<i32> {
        (self.0 & NATIVE != 0).then_some(self.0 & !NATIVE)
    }

    pub(super) fn is_any(self, codes: &[u32]) -> bool {
        codes.iter().any(|&code| self == Errno::native(code))
    }

    /// The system's description.
    pub fn describe(self) -> Vec<u8> {
        let Some(code) = self.native_code() else {
            // SAFETY: the result is a C string that lasts until this thread's next call.
            return unsafe { copy_text(c::strerror(self.0)) }.unwrap_or_default();
        };
        let (flags, mut room) = (FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, [0; 1024]);
        let none = std::ptr::null();
        // SAFETY: the length is the buffer's, and nothing is inserted.
        let length = unsafe { FormatMessageW(flags, none, code as u32, 0, room.as_mut_ptr(), 1024, none.cast()) };
        match room[..length as usize].iter().rposition(|&unit| unit > b' '.into() && unit != b'.'.into()) {
            Some(last) => text::narrow(&room[..=last]),
            None => format!("Windows Error {code:#x}").into(),
        }
    }

    /// The error as one of C's numbers.
    pub fn number(self) -> i32 {
        self.native_code().map_or(self.0, |code| nearest_number(code.cast_unsigned()))
    }
}

fn nearest_number(code: u32) -> i32 {
    /// The high half of an `HRESULT` that wraps one of these codes.
    const WRAPPED: u32 = 0x8007;
    match if code >> 16 == WRAPPED { code & 0xFFFF } else { code } {
        // Winsock has six of C's numbers, with 10,000 added.
        code @ (10004 | 10009 | 10013 | 10014 | 10022 | 10024) => code as i32 - 10_000,
        code @ 10_000..12_000 => code as i32,
        ERROR_FILE_NOT_FOUND | ERROR_PATH_NOT_FOUND | ERROR_INVALID_DRIVE | ERROR_NO_MORE_FILES => c::ENOENT,
        ERROR_BAD_NETPATH | ERROR_BAD_NET_NAME | ERROR_BAD_PATHNAME | ERROR_FILENAME_EXCED_RANGE => c::ENOENT,
        ERROR_BAD_ENVIRONMENT => c::E2BIG,
        ERROR_BAD_FORMAT | ERROR_INVALID_STARTING_CODESEG..=ERROR_INFLOOP_IN_RELOC_CHAIN => c::ENOEXEC,
        ERROR_INVALID_HANDLE | ERROR_INVALID_TARGET_HANDLE | ERROR_DIRECT_ACCESS_HANDLE => c::EBADF,
        ERROR_WAIT_NO_CHILDREN | ERROR_CHILD_NOT_COMPLETE => c::ECHILD,
        ERROR_NO_PROC_SLOTS | ERROR_MAX_THRDS_REACHED | ERROR_NESTING_NOT_ALLOWED => c::EAGAIN,
        ERROR_ARENA_TRASHED..=ERROR_INVALID_BLOCK | ERROR_NOT_ENOUGH_QUOTA => c::ENOMEM,
        ERROR_ACCESS_DENIED | ERROR_CURRENT_DIRECTORY | ERROR_NETWORK_ACCESS_DENIED | ERROR_CANNOT_MAKE => c::EACCES,
        ERROR_WRITE_PROTECT..=ERROR_SHARING_BUFFER_EXCEEDED | ERROR_FAIL_I24 | ERROR_DRIVE_LOCKED => c::EACCES,
        ERROR_SEEK_ON_DEVICE | ERROR_NOT_LOCKED | ERROR_LOCK_FAILED => c::EACCES,
        ERROR_FILE_EXISTS | ERROR_ALREADY_EXISTS => c::EEXIST,
        ERROR_NOT_SAME_DEVICE => c::EXDEV,
        ERROR_DIRECTORY => c::ENOTDIR,
        ERROR_TOO_MANY_OPEN_FILES => c::EMFILE,
        ERROR_DISK_FULL => c::ENOSPC,
        ERROR_BROKEN_PIPE | ERROR_NO_DATA => c::EPIPE,
        ERROR_DIR_NOT_EMPTY => c::ENOTEMPTY,
        ERROR_NO_UNICODE_TRANSLATION => c::EILSEQ,
        WAIT_TIMEOUT => c::ETIMEDOUT,
        _ => c::EINVAL,
    }
}

impl From<std::io::Error> for Errno {
    fn from(error: std::io::Error) -> Errno {
        error.raw_os_error().map_or(Errno::INVALID, |code| Errno::native(code.cast_unsigned()))
    }
}

/// For calls that return zero and set the last error. Nothing may come between, not even the freeing of an argument.
pub(super) fn succeeded(result: i32) -> Result<()> {
    if result == 0 { Err(Errno::last_native()) } else { Ok(()) }
}

/// Lets a call that returns zero on failure fill a zeroed `T`.
///
/// # Safety
/// `T` is plain data, for which all zeros and whatever `call` writes are valid.
pub(super) unsafe fn written<T>(call: impl FnOnce(*mut T) -> i32) -> Result<T> {
    let mut value = MaybeUninit::zeroed();
    // SAFETY: by the contract.
    succeeded(call(value.as_mut_ptr())).map(|()| unsafe { value.assume_init() })
}
