//! The streams of C's standard library, which hosts and extensions pass as `FILE *`.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use super::call::check;
use super::{Errno, Result};

/// An open stream. Dropping it does not close it.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct File(NonNull<libc::FILE>);

// SAFETY: the C library locks a stream for each call.
unsafe impl Send for File {}

impl File {
    /// # Safety
    /// The pointer is null, or a stream that stays open for as long as the result is used.
    pub unsafe fn from_raw(stream: *mut c_void) -> Option<Self> {
        NonNull::new(stream.cast()).map(Self)
    }

    pub fn standard_output() -> Self {
        unsafe extern "C" {
            static stdout: NonNull<libc::FILE>;
        }
        // SAFETY: the C library has set it before any code runs.
        Self(unsafe { stdout })
    }

    pub fn as_raw(self) -> *mut c_void {
        self.0.as_ptr().cast()
    }

    pub fn open(path: &CStr, mode: &CStr) -> Result<Self> {
        // SAFETY: both are C strings.
        NonNull::new(unsafe { libc::fopen(path.as_ptr(), mode.as_ptr()) }).map(Self).ok_or_else(Errno::last)
    }

    /// # Safety
    /// No copy of this is used afterwards.
    pub unsafe fn close(self) -> Result<()> {
        // SAFETY: as the caller promises.
        check(unsafe { libc::fclose(self.0.as_ptr()) }).map(drop)
    }

    /// -1 if the stream has none.
    pub fn descriptor(self) -> i32 {
        // SAFETY: the stream is open.
        unsafe { libc::fileno(self.0.as_ptr()) }
    }

    /// Fills the buffer, or as much of it as there is input for, and tells how much that was.
    pub fn read(self, buffer: &mut [u8]) -> Result<usize> {
        // SAFETY: the stream is open, and the length is the buffer's.
        unsafe {
            let count = libc::fread(buffer.as_mut_ptr().cast(), 1, buffer.len(), self.0.as_ptr());
            if count < buffer.len() && libc::ferror(self.0.as_ptr()) != 0 { Err(Errno::last()) } else { Ok(count) }
        }
    }

    /// `None` at the end, and after an error.
    pub fn next_byte(self) -> Option<u8> {
        // SAFETY: the stream is open.
        unsafe { libc::fgetc(self.0.as_ptr()) }.try_into().ok()
    }

    /// Makes the byte that was just read the next one again.
    pub fn put_back(self, byte: u8) {
        // SAFETY: the stream is open.
        unsafe { libc::ungetc(byte.into(), self.0.as_ptr()) };
    }

    pub fn write(self, data: &[u8]) -> Result<()> {
        // SAFETY: the stream is open, and the length is the data's.
        let count = unsafe { libc::fwrite(data.as_ptr().cast(), 1, data.len(), self.0.as_ptr()) };
        if count < data.len() { Err(Errno::last()) } else { Ok(()) }
    }
}
