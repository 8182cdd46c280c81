//! Memory from the system: aligned mappings for arenas, and `malloc` for large blocks.

use std::ptr::{self, NonNull};

pub use super::portable::memory::*;

/// Maps `size` zeroed bytes at a multiple of `size`, which is a power of two from 64 KiB. They are never unmapped.
pub fn map_aligned(size: usize) -> Option<NonNull<u8>> {
    let mapped = growable::allocate(2 * size)?.as_ptr().cast::<libc::c_void>();
    // SAFETY: only the new mapping's own ends are trimmed.
    unsafe {
        let lead = mapped.addr().next_multiple_of(size) - mapped.addr();
        if lead > 0 {
            libc::munmap(mapped, lead);
        }
        libc::munmap(mapped.add(lead + size), size - lead);
        NonNull::new(mapped.add(lead).cast())
    }
}

/// Blocks that change their size without being copied.
pub mod growable {
    use super::*;

    /// A string grows by a few bytes at a time, and only some of those steps should be system calls.
    fn rounded(size: usize) -> usize {
        size.next_multiple_of(64 << 10)
    }

    fn checked(mapped: *mut libc::c_void) -> Option<NonNull<u8>> {
        NonNull::new(mapped.cast()).filter(|_| mapped != libc::MAP_FAILED)
    }

    pub fn allocate(size: usize) -> Option<NonNull<u8>> {
        let (access, sharing) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping overlaps nothing.
        checked(unsafe { libc::mmap(ptr::null_mut(), rounded(size), access, sharing, -1, 0) })
    }

    /// # Safety
    /// The block is from here and has `old_size` bytes. It is not used again if this succeeds.
    pub unsafe fn resize(block: NonNull<u8>, old_size: usize, size: usize) -> Option<NonNull<u8>> {
        let (old_size, size) = (rounded(old_size), rounded(size));
        if size == old_size {
            return Some(block);
        }
        // SAFETY: as the caller promises, and the copy fits both blocks.
        unsafe {
            // The system moves no mapping whose pages differ, as they do once C code has locked some.
            checked(libc::mremap(block.as_ptr().cast(), old_size, size, libc::MREMAP_MAYMOVE)).or_else(|| {
                allocate(size).inspect(|copy| {
                    copy.copy_from_nonoverlapping(block, old_size.min(size));
                    free(block, old_size);
                })
            })
        }
    }

    /// # Safety
    /// The block is from here, has that size, and is not used again.
    pub unsafe fn free(block: NonNull<u8>, size: usize) {
        // SAFETY: as the caller promises.
        unsafe { libc::munmap(block.as_ptr().cast(), rounded(size)) };
    }
}

/// Pages of machine code. They are never writable and executable at once.
pub struct Executable(NonNull<u8>, usize);

impl Executable {
    /// It fails if the system refuses executable memory.
    pub fn new(code: &[u8]) -> std::io::Result<Self> {
        let (access, sharing) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping overlaps nothing, and has room for the code.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), code.len(), access, sharing, -1, 0);
            let start = NonNull::new(start).filter(|_| start != libc::MAP_FAILED);
            let pages = Self(start.ok_or_else(std::io::Error::last_os_error)?.cast(), code.len());
            pages.0.as_ptr().copy_from_nonoverlapping(code.as_ptr(), code.len());
            match libc::mprotect(pages.0.as_ptr().cast(), code.len(), libc::PROT_READ | libc::PROT_EXEC) {
                0 => Ok(pages),
                _ => Err(std::io::Error::last_os_error()),
            }
        }
    }

    pub fn start(&self) -> NonNull<u8> {
        self.0
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own.
        unsafe { libc::munmap(self.0.as_ptr().cast(), self.1) };
    }
}

/// Lets the system take back the memory behind mapped pages. Their contents are lost.
///
/// # Safety
/// The range is whole pages from [`map_aligned`], and nothing uses it.
pub unsafe fn discard(start: NonNull<u8>, size: usize) {
    // SAFETY: as the caller promises. A failure only leaves the memory resident.
    unsafe { libc::madvise(start.as_ptr().cast(), size, libc::MADV_DONTNEED) };
}

/// Drops the whole pages of a constant from resident memory. They come back from the file if they are read.
///
/// # Safety
/// The bytes are mapped from a file, and have never been written.
pub unsafe fn unload(constant: &'static [u8]) {
    #[repr(align(4096))]
    struct SystemPage(#[expect(dead_code)] [u8; 4096]);

    // SAFETY: any bytes are a page, and as the caller promises. A failure only leaves the memory resident.
    unsafe {
        let (_, pages, _) = constant.align_to::<SystemPage>();
        libc::madvise(pages.as_ptr().cast_mut().cast(), size_of_val(pages), libc::MADV_DONTNEED);
    }
}

/// Drops the executable's first segment from resident memory. The loader has read all the relocations there, over a
/// megabyte, and nothing reads them again.
///
/// # Safety
/// The executable is mapped from a file.
pub unsafe fn unload_relocations() {
    // SAFETY: the kernel tells where the program headers are, and the one that describes them gives the load address. A
    // segment that is only readable has never been written.
    unsafe {
        let first = std::ptr::with_exposed_provenance::<libc::Elf64_Phdr>(libc::getauxval(libc::AT_PHDR) as usize);
        let headers = std::slice::from_raw_parts(first, libc::getauxval(libc::AT_PHNUM) as usize);
        let find = |kind| headers.iter().find(|header| header.p_type == kind);
        if let (Some(own), Some(segment)) = (find(libc::PT_PHDR), find(libc::PT_LOAD))
            && segment.p_flags == libc::PF_R
        {
            let start = first.cast::<u8>().wrapping_sub(own.p_vaddr as usize).wrapping_add(segment.p_vaddr as usize);
            unload(std::slice::from_raw_parts(start, segment.p_filesz as usize));
        }
    }
}
