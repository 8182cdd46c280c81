//! Files and anonymous memory that scripts map into the address space.

use std::ops::Range;
use std::ptr::{self, NonNull};

pub use libc::{MAP_ANONYMOUS, MAP_PRIVATE, MAP_SHARED, PROT_READ, PROT_WRITE};

use super::call::check;
use super::{Errno, Result};

/// Mapped pages. Other processes can change their contents at any time, so nothing may count on two reads agreeing.
pub struct Mapping {
    start: NonNull<u8>,
    length: usize,
    protection: i32,
}

// SAFETY: the pages belong to no thread.
unsafe impl Sync for Mapping {}

// SAFETY: likewise.
unsafe impl Send for Mapping {}

fn check_mapped(start: *mut libc::c_void) -> Result<NonNull<u8>> {
    NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).ok_or_else(Errno::last)
}

impl Mapping {
    pub fn new(length: usize, protection: i32, flags: i32, fd: i32, offset: i64) -> Result<Mapping> {
        if flags & (libc::MAP_FIXED | libc::MAP_FIXED_NOREPLACE) != 0 {
            return Err(Errno::INVALID);
        }
        // SAFETY: the system picks an address that is not in use.
        let start = check_mapped(unsafe { libc::mmap(ptr::null_mut(), length, protection, flags, fd, offset) })?;
        Ok(Mapping { start, length, protection })
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// The contents, unless the pages forbid all access.
    pub fn contents(&self) -> Option<&[u8]> {
        // SAFETY: the pages are mapped for as long as this lives, and those that can be written can be read.
        (self.protection & (PROT_READ | PROT_WRITE) != 0).then(|| unsafe { &*self.raw() })
    }

    pub fn raw(&self) -> *mut [u8] {
        ptr::slice_from_raw_parts_mut(self.start.as_ptr(), self.length)
    }

    fn has(&self, start: usize, count: usize) -> bool {
        start.checked_add(count).is_some_and(|end| end <= self.length)
    }

    /// Copies in bytes, which may be part of the mapping, and tells whether they fit and may be written.
    #[must_use]
    pub fn write(&self, position: usize, data: &[u8]) -> bool {
        let is_allowed = self.protection & PROT_WRITE != 0 && self.has(position, data.len());
        if is_allowed {
            // SAFETY: just checked, and the copy allows for overlap.
            unsafe { super::memory::move_bytes(data, self.start.as_ptr().add(position)) };
        }
        is_allowed
    }

    fn address_of(&self, range: &Range<usize>) -> Result<*mut libc::c_void> {
        let is_inside = self.has(range.start, range.len());
        is_inside.then(|| self.start.as_ptr().wrapping_add(range.start).cast()).ok_or(Errno::INVALID)
    }

    /// Writes changes to the file, and waits for that.
    pub fn synchronize(&self, range: Range<usize>) -> Result<()> {
        // SAFETY: the range is within the mapping.
        check(unsafe { libc::msync(self.address_of(&range)?, range.len(), libc::MS_SYNC) }).map(drop)
    }

    pub fn advise(&self, range: Range<usize>, advice: i32) -> Result<()> {
        // SAFETY: the range is within the mapping, whose contents nothing counts on.
        check(unsafe { libc::madvise(self.address_of(&range)?, range.len(), advice) }).map(drop)
    }

    /// The contents may move.
    pub fn resize(&mut self, length: usize) -> Result<()> {
        // SAFETY: the old range is the whole mapping, of which nothing is borrowed.
        let start = unsafe { libc::mremap(self.start.as_ptr().cast(), self.length, length, libc::MREMAP_MAYMOVE) };
        (self.start, self.length) = (check_mapped(start)?, length);
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is the whole mapping, of which nothing is borrowed.
        unsafe { libc::munmap(self.start.as_ptr().cast(), self.length) };
    }
}
