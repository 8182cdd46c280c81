//! Large blocks: `malloc` blocks behind a header that names their heap and size.

use std::ptr::NonNull;

use super::{Heap, Ring};
use crate::os::memory;

#[repr(C, align(16))]
pub struct LargeBlock {
    ring: Ring,
    heap: *const Heap,
    /// The size with this header, and [`MARK`].
    marked_total: usize,
}

/// Sets the word before a large block apart from the size that `malloc` keeps there.
const MARK: usize = 1 << (usize::BITS - 1);

impl LargeBlock {
    fn total(&self) -> usize {
        self.marked_total & !MARK
    }

    /// # Safety
    /// `block` is a live large block, or is straight from `malloc`.
    pub unsafe fn is_one(block: NonNull<u8>) -> bool {
        // SAFETY: either kind has a word before it.
        unsafe { block.cast::<usize>().sub(1).read() & MARK != 0 }
    }

    fn total_for(size: usize) -> Option<usize> {
        size.checked_add(size_of::<Self>()).filter(|&total| isize::try_from(total).is_ok())
    }

    /// # Safety
    /// `start` is a `malloc` block of `total` bytes that is in no ring.
    unsafe fn adopt(heap: &Heap, start: NonNull<u8>, total: usize) -> NonNull<u8> {
        let header = start.cast::<Self>();
        // SAFETY: as the caller promises.
        unsafe {
            header.write(Self { ring: Ring::unlinked(), heap, marked_total: total | MARK });
            heap.large_blocks.push_back(&header.as_ref().ring);
            let block = header.add(1).cast();
            heap.if_watched(|watch| watch.watcher.allocated(block, total - size_of::<Self>()));
            block
        }
    }

    #[inline(never)]
    pub fn allocate(heap: &Heap, size: usize, zeroed: bool) -> Option<NonNull<u8>> {
        let total = Self::total_for(size)?;
        heap.charge(total)?;
        let Some(start) = memory::allocate(total, zeroed) else {
            heap.refund(total);
            return None;
        };
        // SAFETY: the block is new.
        Some(unsafe { Self::adopt(heap, start, total) })
    }

    /// # Safety
    /// `block` is a live large block.
    pub unsafe fn size(block: NonNull<u8>) -> usize {
        // SAFETY: the header precedes the block.
        unsafe { block.cast::<Self>().sub(1).as_ref().total() - size_of::<Self>() }
    }

    /// # Safety
    /// `block` is a live large block, which is not used again if this succeeds.
    pub unsafe fn resize(block: NonNull<u8>, size: usize) -> Option<NonNull<u8>> {
        let total = Self::total_for(size)?;
        // SAFETY: the header precedes the block, and is out of its ring while it may move.
        unsafe {
            let header = block.cast::<Self>().sub(1);
            let (heap, old_total) = (&*header.as_ref().heap, header.as_ref().total());
            let growth = total.saturating_sub(old_total);
            heap.charge(growth)?;
            header.as_ref().ring.remove();
            let Some(start) = memory::reallocate(header.as_ptr().cast(), total) else {
                heap.large_blocks.push_back(&header.as_ref().ring);
                heap.refund(growth);
                return None;
            };
            heap.refund(old_total.saturating_sub(total));
            heap.if_watched(|watch| watch.watcher.freed(block));
            Some(Self::adopt(heap, start, total))
        }
    }

    /// # Safety
    /// `block` is a live large block, and is not used again.
    #[inline(never)]
    pub unsafe fn free(block: NonNull<u8>) {
        // SAFETY: the header precedes the block, and a heap outlives its blocks.
        unsafe {
            let header = block.cast::<Self>().sub(1);
            header.as_ref().ring.remove();
            let heap = &*header.as_ref().heap;
            heap.refund(header.as_ref().total());
            heap.if_watched(|watch| watch.watcher.freed(block));
            memory::free(header.as_ptr().cast());
        }
    }
}
