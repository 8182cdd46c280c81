//! Memory from the system: aligned mappings for arenas, and `malloc` for large blocks.

use std::ptr::{self, NonNull};

use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::*;

use super::handle::Handle;
pub use super::portable::memory::*;

/// Maps `size` zeroed bytes at a multiple of `size`, which is a power of two. They are never unmapped.
pub fn map_aligned(size: usize) -> Option<NonNull<u8>> {
    // SAFETY: a new reservation overlaps nothing. It cannot be trimmed, but its unused ends cost only addresses.
    unsafe {
        let reserved = NonNull::new(VirtualAlloc(ptr::null(), 2 * size, MEM_RESERVE, PAGE_NOACCESS))?.as_ptr();
        let aligned = reserved.map_addr(|address| address.next_multiple_of(size));
        let committed = NonNull::new(VirtualAlloc(aligned, size, MEM_COMMIT, PAGE_READWRITE).cast());
        if committed.is_none() {
            VirtualFree(reserved, 0, MEM_RELEASE);
        }
        committed
    }
}

/// Windows cannot move a mapping, so these blocks are `malloc`'s too, and may be copied.
pub mod growable {
    use super::*;

    pub fn allocate(size: usize) -> Option<NonNull<u8>> {
        super::allocate(size, false)
    }

    /// # Safety
    /// The block is from here. It is not used again if this succeeds.
    pub unsafe fn resize(block: NonNull<u8>, _old_size: usize, size: usize) -> Option<NonNull<u8>> {
        // SAFETY: as the caller promises.
        unsafe { reallocate(block.as_ptr(), size) }
    }

    /// # Safety
    /// The block is from here, and is not used again.
    pub unsafe fn free(block: NonNull<u8>, _size: usize) {
        // SAFETY: as the caller promises.
        unsafe { super::free(block.as_ptr()) }
    }
}

/// Pages of machine code. They are never writable and executable at once.
pub struct Executable(NonNull<u8>);

impl Executable {
    /// It fails if the system refuses executable memory.
    pub fn new(code: &[u8]) -> std::io::Result<Self> {
        // SAFETY: a new allocation overlaps nothing, and has room for the code.
        unsafe {
            let start = VirtualAlloc(ptr::null(), code.len(), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
            let pages = Self(NonNull::new(start.cast()).ok_or_else(std::io::Error::last_os_error)?);
            pages.0.as_ptr().copy_from_nonoverlapping(code.as_ptr(), code.len());
            let is_ready = VirtualProtect(start, code.len(), PAGE_EXECUTE_READ, &mut 0) != 0
                && FlushInstructionCache(Handle::of_process().raw(), start, code.len()) != 0;
            if is_ready { Ok(pages) } else { Err(std::io::Error::last_os_error()) }
        }
    }

    pub fn start(&self) -> NonNull<u8> {
        self.0
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: the allocation is this value's own.
        unsafe { VirtualFree(self.0.as_ptr().cast(), 0, MEM_RELEASE) };
    }
}

/// Lets the system take back the memory behind mapped pages. Their contents are lost.
///
/// # Safety
/// The range is whole pages from [`map_aligned`], and nothing uses it.
pub unsafe fn discard(start: NonNull<u8>, size: usize) {
    // SAFETY: as the caller promises. Unlocking pages that are not locked takes them out of the working set.
    unsafe {
        VirtualAlloc(start.as_ptr().cast(), size, MEM_RESET, PAGE_READWRITE);
        VirtualUnlock(start.as_ptr().cast(), size);
    }
}

/// Drops a constant from resident memory. It comes back from the file if it is read.
///
/// # Safety
/// Nothing has locked its pages.
pub unsafe fn unload(constant: &'static [u8]) {
    // SAFETY: the contents stay as they are.
    unsafe { VirtualUnlock(constant.as_ptr().cast(), constant.len()) };
}
