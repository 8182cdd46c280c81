//! Handles to the system's objects. They are plain numbers, since scripts open and close them as they please.

use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

pub use windows_sys::Win32::Foundation::WAIT_TIMEOUT as TIMED_OUT;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_UNKNOWN, GetFileType, ReadFile, WriteFile};
use windows_sys::Win32::System::Console::GetStdHandle;
use windows_sys::Win32::System::Pipes::CreatePipe;
pub use windows_sys::Win32::System::Threading::INFINITE as FOREVER;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, WaitForSingleObject};

use super::call::{succeeded, written};
use super::clock::Deadline;
use super::{Errno, Result};

/// The system checks the number on each use.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub usize);

/// How much of a buffer one call can take.
pub(super) fn portion(length: usize) -> u32 {
    length.min(i32::MAX as usize) as u32
}

impl Handle {
    pub(super) fn of(raw: HANDLE) -> Handle {
        Handle(raw.addr())
    }

    pub(super) fn raw(self) -> HANDLE {
        std::ptr::without_provenance_mut(self.0)
    }

    /// For calls that return a new handle or null.
    ///
    /// # Safety
    /// Nothing else closes it.
    pub(super) unsafe fn own(raw: HANDLE) -> Result<OwnedHandle> {
        // SAFETY: by the contract.
        if raw.is_null() { Err(Errno::last_native()) } else { Ok(unsafe { OwnedHandle::from_raw_handle(raw) }) }
    }

    pub fn of_process() -> Handle {
        // SAFETY: takes no arguments.
        Handle::of(unsafe { GetCurrentProcess() })
    }

    /// One of the process's three streams, if it has that one.
    pub fn standard(which: u32) -> Result<Option<Handle>> {
        // SAFETY: takes only a number.
        match unsafe { GetStdHandle(which) } {
            INVALID_HANDLE_VALUE => Err(Errno::last_native()),
            raw => Ok((!raw.is_null()).then(|| Handle::of(raw))),
        }
    }

    /// The ends for reading and for writing, which child programs don't inherit. A size of zero is the default.
    pub fn pipe(size: u32) -> Result<[Handle; 2]> {
        let [mut reading, mut writing] = [null_mut(); 2];
        // SAFETY: the call writes two handles.
        succeeded(unsafe { CreatePipe(&mut reading, &mut writing, null(), size) })?;
        Ok([reading, writing].map(Handle::of))
    }

    pub fn close(self) -> Result<()> {
        // SAFETY: takes only a number.
        succeeded(unsafe { CloseHandle(self.raw()) })
    }

    /// Copies a handle of the process `from` into the process `to`.
    pub fn duplicate(self, [from, to]: [Handle; 2], access: u32, inheritable: bool, options: u32) -> Result<Handle> {
        let (from, to, inheritable) = (from.raw(), to.raw(), inheritable.into());
        // SAFETY: the call writes one handle.
        unsafe { written(|copy| DuplicateHandle(from, self.raw(), to, copy, access, inheritable, options)) }
            .map(Handle::of)
    }

    /// One of the `FILE_TYPE_` numbers.
    pub fn file_type(self) -> Result<u32> {
        // SAFETY: both calls take only a number.
        let kind = unsafe { (SetLastError(NO_ERROR), GetFileType(self.raw())).1 };
        let failure = (kind == FILE_TYPE_UNKNOWN).then(Errno::last_native);
        failure.filter(|error| !error.is_any(&[NO_ERROR])).map_or(Ok(kind), Err)
    }

    pub fn is_inheritable(self) -> Result<bool> {
        // SAFETY: the call writes one number.
        Ok(unsafe { written(|flags| GetHandleInformation(self.raw(), flags)) }? & HANDLE_FLAG_INHERIT != 0)
    }

    pub fn set_inheritable(self, inheritable: bool) -> Result<()> {
        let flags = if inheritable { HANDLE_FLAG_INHERIT } else { 0 };
        // SAFETY: takes only numbers.
        succeeded(unsafe { SetHandleInformation(self.raw(), HANDLE_FLAG_INHERIT, flags) })
    }

    /// How the wait ended, as one of the `WAIT_` numbers, unless the deadline came first.
    pub fn wait(self, deadline: Deadline) -> Result<Option<u32>> {
        // SAFETY: takes only numbers.
        match unsafe { WaitForSingleObject(self.raw(), deadline.milliseconds()) } {
            WAIT_FAILED => Err(Errno::last_native()),
            ending => Ok((ending != WAIT_TIMEOUT).then_some(ending)),
        }
    }

    pub(super) fn read(self, buffer: &mut [u8]) -> Result<usize> {
        let (start, size) = (buffer.as_mut_ptr(), portion(buffer.len()));
        // SAFETY: the pointer and length are the slice's, and the call writes one count.
        unsafe { written(|count| ReadFile(self.raw(), start, size, count, null_mut())) }.map(|count| count as usize)
    }

    pub(super) fn write(self, data: &[u8]) -> Result<usize> {
        let (start, size) = (data.as_ptr(), portion(data.len()));
        // SAFETY: the pointer and length are the slice's, and the call writes one count.
        unsafe { written(|count| WriteFile(self.raw(), start, size, count, null_mut())) }.map(|count| count as usize)
    }
}
