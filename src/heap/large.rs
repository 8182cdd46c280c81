//! Large blocks: the system's memory, behind a header that names their heap and size.
//!
//! A stop cannot interrupt the system, so two things are done for huge blocks. `realloc` may copy one, so a block that
//! grows to be huge moves from `malloc` to a mapping. And unmapping takes about 0.1 ms a megabyte, so those that a
//! stopped call frees are set aside for a later call to give back.

use std::ptr::NonNull;

use super::{Heap, Ring};
use crate::object::ThreadState;
use crate::os::memory::{self, HUGE};
use crate::runtime::stops;

#[repr(C, align(16))]
pub struct LargeBlock {
    ring: Ring,
    heap: *const Heap,
    /// The size with this header, [`MARK`], and perhaps [`MAPPED`].
    marked_total: usize,
}

/// Sets the word before a large block apart from the size that `malloc` keeps there.
const MARK: usize = 1 << (usize::BITS - 1);
/// The block is from [`memory::growable`].
const MAPPED: usize = MARK >> 1;

fn is_being_stopped() -> bool {
    ThreadState::current().is_some_and(|thread| thread.stop.is_under_way())
}

impl LargeBlock {
    fn total(&self) -> usize {
        self.marked_total & !(MARK | MAPPED)
    }

    fn is_mapped(&self) -> bool {
        self.marked_total & MAPPED != 0
    }

    /// # Safety
    /// `block` is a live large block, or is straight from `malloc`.
    pub unsafe fn is_one(block: NonNull<u8>) -> bool {
        // SAFETY: either kind has a word before it.
        unsafe { block.cast::<usize>().sub(1).read() & MARK != 0 }
    }

    fn total_for(size: usize) -> Option<usize> {
        size.checked_add(size_of::<Self>()).filter(|&total| total < MAPPED)
    }

    /// # Safety
    /// `start` is a block of that size and kind, and is in no ring.
    unsafe fn adopt(heap: &Heap, start: NonNull<u8>, total: usize, is_mapped: bool) -> NonNull<u8> {
        let (header, marked_total) = (start.cast::<Self>(), total | MARK | if is_mapped { MAPPED } else { 0 });
        // SAFETY: as the caller promises.
        unsafe {
            header.write(Self { ring: Ring::unlinked(), heap, marked_total });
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
        Some(unsafe { Self::adopt(heap, start, total, false) })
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
            heap.before_taking(total);
            heap.charge(growth)?;
            header.as_ref().ring.remove();
            let is_mapped =
                total >= HUGE && (header.as_ref().is_mapped() || old_total < HUGE && heap.maps_growth.get());
            let Some(start) = Self::relocate(header, total, is_mapped) else {
                heap.large_blocks.push_back(&header.as_ref().ring);
                heap.refund(growth);
                return None;
            };
            heap.refund(old_total.saturating_sub(total));
            heap.if_watched(|watch| watch.watcher.freed(block));
            Some(Self::adopt(heap, start, total, is_mapped))
        }
    }

    /// # Safety
    /// The block is in no ring, and is not used again if this succeeds.
    unsafe fn relocate(header: NonNull<Self>, total: usize, is_mapped: bool) -> Option<NonNull<u8>> {
        // SAFETY: each kind goes to its own functions, and the copy fits both blocks.
        unsafe {
            let (start, old_total) = (header.cast::<u8>(), header.as_ref().total());
            let moved = match (header.as_ref().is_mapped(), is_mapped) {
                (false, false) => return memory::reallocate(start.as_ptr(), total),
                (true, true) => return memory::growable::resize(start, old_total, total),
                (false, true) => memory::growable::allocate(total)?,
                (true, false) => memory::allocate(total, false)?,
            };
            moved.copy_from_nonoverlapping(start, old_total.min(total));
            Self::give_back(start.cast());
            Some(moved)
        }
    }

    /// # Safety
    /// This is the ring of a large block that is not used again.
    pub unsafe fn give_back(ring: NonNull<Ring>) {
        // SAFETY: the ring is at the start of the header, which tells where the block is from.
        unsafe {
            let header = ring.cast::<Self>().as_ref();
            match header.is_mapped() {
                true => memory::growable::free(ring.cast(), header.total()),
                false => memory::free(ring.as_ptr().cast()),
            }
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
            match header.as_ref().total() >= HUGE && is_being_stopped() {
                true => heap.set_aside.push_back(&header.as_ref().ring),
                false => Self::give_back(header.cast()),
            }
        }
    }
}

impl Heap {
    /// `malloc` reuses memory, where each new mapping pays for page faults. So mappings are for where stops can come.
    pub fn expect_stops(&self, can_come: bool) {
        self.maps_growth.set(can_come && !cfg!(feature = "system-allocator"));
    }

    /// Gives the system the blocks that a stopped call has set aside.
    #[inline]
    pub fn return_set_aside(&self) {
        if self.set_aside.first().is_some() {
            // SAFETY: the ring links large blocks that nothing uses.
            stops::off_the_clock(&|| self.set_aside.members().for_each(|ring| unsafe { LargeBlock::give_back(ring) }));
            self.set_aside.reset();
        }
    }

    /// What is set aside does not count towards the limit, so it goes before the heap takes more than a stop needs.
    #[inline]
    pub(super) fn before_taking(&self, size: usize) {
        if self.set_aside.first().is_some() && (size >= HUGE || !is_being_stopped()) {
            self.return_set_aside();
        }
    }
}
