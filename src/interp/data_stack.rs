//! The memory of a thread's frames: a stack of chunks that never move.

use std::cell::Cell;
use std::ptr::{self, NonNull};

use crate::heap;
use crate::prelude::*;

/// The bytes of a chunk that lie past its limit. Compiled code that starts below the limit puts frames there unchecked.
pub(crate) const SLACK: usize = if cfg!(feature = "jit") { 2 << 10 } else { 0 };
const FIRST_CHUNK: usize = (4 << 10) + SLACK;
const LARGEST_USUAL_CHUNK: usize = 256 << 10;

/// The start of a chunk. Frames follow it.
#[repr(C, align(16))]
struct Chunk {
    size: usize,
    below: *mut Chunk,
    /// Where the top was in the chunk below.
    top_below: *mut u8,
}

/// Where frames start in the bottom chunk. A chunk is left when a frame right after its header is popped, so this one stays.
const BOTTOM_START: usize = 2 * size_of::<Chunk>();

pub struct DataStack {
    pub(crate) top: Cell<*mut u8>,
    pub(crate) limit: Cell<*mut u8>,
    chunk: Cell<*mut Chunk>,
    /// The chunk that was last left, kept so that calls across a boundary allocate nothing.
    spare: Cell<*mut Chunk>,
}

impl DataStack {
    pub const fn empty() -> Self {
        let (chunk, spare) = (Cell::new(ptr::null_mut()), Cell::new(ptr::null_mut()));
        Self { top: Cell::new(ptr::null_mut()), limit: Cell::new(ptr::null_mut()), chunk, spare }
    }

    #[inline(always)]
    pub(crate) fn has_room(&self, size: usize) -> bool {
        self.top.get().addr() + size <= self.limit.get().addr()
    }

    #[cfg(test)]
    pub(crate) fn top(&self) -> *mut u8 {
        self.top.get()
    }

    /// Sees to it that there is room for `size` bytes.
    #[inline(always)]
    pub(crate) fn reserve(&self, size: usize) -> PyResult<()> {
        if self.has_room(size) { Ok(()) } else { self.add_chunk(size) }
    }

    /// # Safety
    /// There is room.
    #[inline(always)]
    pub(crate) unsafe fn push(&self, size: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        self.top.replace(unsafe { self.top.get().add(size) })
    }

    /// # Safety
    /// `block` is the last one pushed that is not yet popped.
    #[inline(always)]
    pub(crate) unsafe fn pop(&self, block: *mut u8) {
        self.top.set(block);
        if block == self.chunk.get().wrapping_add(1).cast() {
            self.leave_chunk();
        }
    }

    #[cold]
    fn add_chunk(&self, needed: usize) -> PyResult<()> {
        let below = self.chunk.get();
        let start = if below.is_null() { BOTTOM_START } else { size_of::<Chunk>() };
        let needed = needed + start + SLACK;
        // SAFETY: both are null or live chunks.
        let [current, spare] = [below, self.spare.get()].map(|chunk| unsafe { chunk.as_ref() }.map_or(0, |it| it.size));
        let (chunk, size) = if spare >= needed {
            (self.spare.replace(ptr::null_mut()), spare)
        } else {
            let size = (current * 4).clamp(FIRST_CHUNK, LARGEST_USUAL_CHUNK).max(needed);
            (heap::allocate(size)?.as_ptr().cast(), size)
        };
        // SAFETY: the chunk is unused, and has `size` bytes.
        unsafe {
            chunk.write(Chunk { size, below, top_below: self.top.replace(chunk.byte_add(start).cast()) });
            self.limit.set(chunk.byte_add(size - SLACK).cast());
        }
        self.chunk.set(chunk);
        Ok(())
    }

    #[inline(never)]
    fn leave_chunk(&self) {
        // SAFETY: the current chunk and the one below it are live.
        unsafe {
            let Chunk { below, top_below, .. } = self.chunk.get().read();
            self.top.set(top_below);
            self.limit.set(below.as_ref().map_or(ptr::null_mut(), |chunk| below.byte_add(chunk.size - SLACK).cast()));
            self.replace_spare(self.chunk.replace(below));
        }
    }

    fn replace_spare(&self, chunk: *mut Chunk) {
        if let Some(old) = NonNull::new(self.spare.replace(chunk)) {
            // SAFETY: no frame is in the spare chunk.
            unsafe { heap::free(old.cast()) };
        }
    }

    /// Gives back the memory that no frame is in.
    pub fn release_unused(&self) {
        // SAFETY: the current chunk is null or live.
        let is_at_bottom = unsafe { self.chunk.get().as_ref() }.is_some_and(|chunk| chunk.below.is_null());
        if is_at_bottom && self.top.get() == self.chunk.get().wrapping_byte_add(BOTTOM_START).cast() {
            self.leave_chunk();
        }
        self.replace_spare(ptr::null_mut());
    }
}
