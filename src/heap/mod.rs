//! An instance's memory: a counted, fallible size-class allocator, and the lists of the cycle collector.
//!
//! Blocks of up to [`LARGEST_SMALL`] bytes come from pages that each serve one size; larger ones come from the system.
//! Both kinds know their heap, so freeing needs only the address. Memory is counted by the page and the large block,
//! which keeps the count off the fast path. A heap is used under its instance's lock, and has none of its own.

pub(crate) mod arena;
mod charge;
pub mod collector;
#[cfg(feature = "fault-injection")]
pub mod faults;
pub mod hooks;
mod large;
mod page;
mod ring;
pub mod tracking;
mod vec;
mod watching;

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

pub use charge::Charge;
use large::LargeBlock;
use page::{Page, SizeClass};
pub use ring::Ring;
use tracking::Generations;
pub use vec::HeapVec;
use watching::Watch;
pub use watching::Watcher;

use crate::object::{Pending, PyResult, ThreadState, no_memory, thread};

/// Every block is aligned to this, and small sizes are multiples of it.
pub const ALIGNMENT: usize = 16;
/// With `system-allocator` every block is a `malloc` block, which sanitizers and valgrind can watch.
const LARGEST_SMALL: usize = if cfg!(feature = "system-allocator") { 0 } else { 512 };
const SIZE_CLASSES: usize = 512 / ALIGNMENT;

pub struct Heap {
    classes: [SizeClass; SIZE_CLASSES],
    /// Pages without a free block. They are listed only so that dropping the heap finds them.
    full_pages: Ring,
    large_blocks: Ring,
    /// Large blocks that are free, and that the system has yet to be given.
    set_aside: Ring,
    maps_growth: Cell<bool>,
    used: Cell<usize>,
    limit: Cell<usize>,
    reserve: Cell<usize>,
    /// Halfway to the limit, from the least that has been in use since the last collection that it caused.
    high_water: Cell<usize>,
    is_pressed: Cell<bool>,
    pub generations: Generations,
    watch: RefCell<Option<Watch>>,
}

/// Where compiled code finds what it needs to allocate, in a heap and in a page.
#[cfg(feature = "jit")]
pub mod offsets {
    use std::mem::offset_of;

    pub use super::page::{FREE, USED};
    use super::{ALIGNMENT, Generations, Heap, SizeClass, is_small};

    pub const YOUNG: usize = offset_of!(Heap, generations) + offset_of!(Generations, lists);
    pub const YOUNG_COUNT: usize = offset_of!(Heap, generations) + offset_of!(Generations, young_count);
    pub const TRIGGER: usize = offset_of!(Heap, generations) + offset_of!(Generations, trigger);

    /// Of the current page for blocks of a size, if pages serve it.
    pub fn current_page(size: usize) -> Option<usize> {
        let class = || offset_of!(Heap, classes) + (size - 1) / ALIGNMENT * size_of::<SizeClass>();
        is_small(size).then(|| class() + super::page::CURRENT)
    }
}

impl Heap {
    /// A heap is boxed because its pages and rings point back into it.
    pub fn new() -> Box<Self> {
        let heap = Box::new(Self {
            classes: std::array::from_fn(|_| SizeClass::new()),
            full_pages: Ring::unlinked(),
            large_blocks: Ring::unlinked(),
            set_aside: Ring::unlinked(),
            maps_growth: Cell::new(false),
            used: Cell::new(0),
            limit: Cell::new(usize::MAX),
            reserve: Cell::new(0),
            high_water: Cell::new(usize::MAX),
            is_pressed: Cell::new(false),
            generations: Generations::new(),
            watch: RefCell::new(None),
        });
        heap.page_rings().chain([&heap.large_blocks, &heap.set_aside]).for_each(Ring::reset);
        heap.generations.reset();
        heap.expect_stops(true);
        heap
    }

    fn page_rings(&self) -> impl Iterator<Item = &Ring> {
        self.classes.iter().map(|class| &class.pages).chain([&self.full_pages])
    }

    /// The bytes that count towards the limit.
    pub fn used(&self) -> usize {
        self.used.get()
    }

    pub fn has_limit(&self) -> bool {
        self.limit.get() != usize::MAX
    }

    /// The bytes that are left below the limit.
    pub fn room(&self) -> usize {
        self.limit.get().saturating_sub(self.used.get())
    }

    /// Sets the most that [`Self::used`] may reach, and returns the previous limit.
    pub fn set_limit(&self, bytes: usize) -> usize {
        let previous = self.limit.replace(bytes);
        self.high_water.set(self.halfway());
        previous
    }

    fn halfway(&self) -> usize {
        self.limit.get() - self.room() / 2
    }

    /// Threads may overlap in this.
    #[inline]
    fn past_limit_by<R>(&self, extra: usize, work: impl FnOnce() -> R) -> R {
        self.reserve.update(|bytes| bytes + extra);
        let result = work();
        self.reserve.update(|bytes| bytes - extra);
        result
    }

    /// Lets `work` go a little past the limit, to make an exception or its traceback.
    #[inline]
    pub fn with_margin<R>(&self, work: impl FnOnce() -> R) -> R {
        self.past_limit_by(256 << 10, work)
    }

    /// Lets work for the host go further, so that it succeeds even if a script has filled the margin.
    #[inline]
    pub fn with_reserve<R>(&self, work: impl FnOnce() -> R) -> R {
        self.past_limit_by(1 << 20, work)
    }

    #[cfg(feature = "jit")]
    pub fn is_past_limit(&self) -> bool {
        self.used.get() > self.limit.get().saturating_add(self.reserve.get())
    }

    /// Counts memory against the limit, or refuses. No collection can run in the middle of an allocation, so one is
    /// asked for in good time: whenever half the room has gone.
    pub fn charge(&self, bytes: usize) -> Option<()> {
        #[cfg(feature = "fault-injection")]
        if faults::is_due(if self.reserve.get() == 0 { faults::Point::Charge } else { faults::Point::ReserveCharge }) {
            return None;
        }
        self.before_taking(bytes);
        let total = self.used.get().checked_add(bytes)?;
        if total > self.high_water.get() && self.has_limit() {
            self.is_pressed.set(true);
            ThreadState::current().inspect(|thread| thread.request(Pending::COLLECT));
        }
        (total <= self.limit.get().saturating_add(self.reserve.get())).then(|| self.used.set(total))
    }

    pub fn refund(&self, bytes: usize) {
        self.used.set(self.used.get() - bytes);
        self.high_water.update(|mark| mark.min(self.halfway()));
    }

    /// Runs `collect` if the limit has called for a collection.
    fn relieve(&self, collect: impl FnOnce()) {
        if self.is_pressed.get() {
            collect();
            self.is_pressed.set(false);
            self.high_water.set(self.halfway());
        }
    }

    /// How many blocks are in use. It visits every page.
    pub fn block_count(&self) -> usize {
        // SAFETY: these rings link pages.
        let small = self.page_rings().flat_map(Ring::members).map(|ring| unsafe { Page::of_ring(ring) }.used());
        small.sum::<usize>() + self.large_blocks.members().count()
    }

    #[inline(always)]
    pub fn try_allocate(&self, size: usize) -> Option<NonNull<u8>> {
        #[cfg(test)]
        tests::ALLOCATIONS.set(tests::ALLOCATIONS.get() + 1);
        if !is_small(size) {
            return LargeBlock::allocate(self, size.max(1), false);
        }
        let class = &self.classes[(size - 1) / ALIGNMENT];
        class.pop().or_else(|| class.refill(self, size.next_multiple_of(ALIGNMENT)))
    }

    pub fn try_allocate_zeroed(&self, size: usize) -> Option<NonNull<u8>> {
        if !is_small(size) {
            return LargeBlock::allocate(self, size.max(1), true);
        }
        // SAFETY: the new block has `size` bytes.
        self.try_allocate(size).inspect(|block| unsafe { block.write_bytes(0, size) })
    }

    /// Moves a block's contents to one of `size` bytes. On failure the old block stays as it was.
    ///
    /// # Safety
    /// `block` is null, or is live and of a heap whose lock is held.
    pub unsafe fn try_reallocate(&self, block: *mut u8, size: usize) -> Option<NonNull<u8>> {
        let size = size.max(1);
        let Some(block) = NonNull::new(block) else { return self.try_allocate(size) };
        // SAFETY: the block is live, and the arena map tells which kind it is.
        unsafe {
            let old_size = match arena::contains(block) {
                true => Page::of_block(block).block_size(),
                false if !is_small(size) => return LargeBlock::resize(block, size),
                false => LargeBlock::size(block),
            };
            if is_small(size) && size.next_multiple_of(ALIGNMENT) == old_size {
                return Some(block);
            }
            let moved = self.try_allocate(size)?;
            moved.copy_from_nonoverlapping(block, old_size.min(size));
            free(block);
            Some(moved)
        }
    }
}

impl Drop for Heap {
    /// Returns all the memory at once, whatever still lives in it.
    fn drop(&mut self) {
        self.return_set_aside();
        // SAFETY: each ring links what it is named for, and nothing uses a heap that is being dropped.
        unsafe {
            self.page_rings().flat_map(Ring::members).for_each(|ring| arena::give_back(ring.cast()));
            self.large_blocks.members().for_each(|ring| LargeBlock::give_back(ring));
        }
    }
}

#[inline(always)]
const fn is_small(size: usize) -> bool {
    size != 0 && size < LARGEST_SMALL + 1
}

/// A block from the current instance's heap, or `MemoryError`.
#[inline(always)]
pub fn allocate(size: usize) -> PyResult<NonNull<u8>> {
    thread().heap().try_allocate(size).ok_or_else(no_memory)
}

#[inline]
pub fn allocate_zeroed(size: usize) -> PyResult<NonNull<u8>> {
    thread().heap().try_allocate_zeroed(size).ok_or_else(no_memory)
}

/// # Safety
/// `block` is live, its heap's lock is held, and it is not used again.
#[inline]
pub unsafe fn free(block: NonNull<u8>) {
    // SAFETY: as the caller promises; the arena map tells which kind of block it is.
    unsafe { if arena::contains(block) { Page::of_block(block).push(block) } else { LargeBlock::free(block) } }
}

/// Whether a block is `malloc`'s own. CPython lets C code give such a one to `PyMem_Free` and its kin, so some does.
///
/// # Safety
/// `block` is live, and is from a heap or from `malloc`.
#[inline]
pub unsafe fn is_foreign(block: NonNull<u8>) -> bool {
    // SAFETY: as the caller promises.
    !arena::contains(block) && !unsafe { LargeBlock::is_one(block) }
}

/// [`free`] for a block that C code hands back.
///
/// # Safety
/// As for [`free`], or the block is null or [foreign](is_foreign).
#[inline]
pub unsafe fn free_any(block: *mut u8) {
    let Some(block) = NonNull::new(block) else { return };
    // SAFETY: as the caller promises.
    unsafe { if is_foreign(block) { crate::os::memory::free(block.as_ptr()) } else { free(block) } }
}

/// [`free`] for a caller that knows the size, which spares the look at the arena map.
///
/// # Safety
/// As for [`free`], and the block was allocated with this size.
#[inline(always)]
pub unsafe fn free_sized(block: NonNull<u8>, size: usize) {
    // SAFETY: as the caller promises; the size decided the kind of block when it was allocated.
    unsafe { if is_small(size) { Page::of_block(block).push(block) } else { LargeBlock::free(block) } }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    thread_local! {
        /// How many blocks this thread has asked any heap for.
        pub static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    }

    impl Heap {
        pub fn set_aside_count(&self) -> usize {
            self.set_aside.members().count()
        }
    }

    #[test]
    fn freed_memory_stops_counting() {
        let heap = Heap::new();
        let blocks: Vec<_> = (0..50_000).map(|index| heap.try_allocate(1 + index % 700).unwrap()).collect();
        assert_eq!(heap.block_count(), blocks.len());
        // SAFETY: each block is freed once.
        blocks.into_iter().for_each(|block| unsafe { free(block) });
        assert_eq!(heap.block_count(), 0);
        assert!(heap.used() <= SIZE_CLASSES * arena::PAGE_SIZE, "at most one page of each size is kept");
    }

    #[test]
    fn the_limit_refuses_small_and_large_blocks() {
        let heap = Heap::new();
        heap.set_limit(100_000);
        assert!(heap.try_allocate(100_001).is_none());
        assert!(heap.try_allocate(usize::MAX).is_none());
        assert!(std::iter::from_fn(|| heap.try_allocate(100)).count() < 1000);
    }

    #[test]
    fn reallocation_keeps_the_contents_across_kinds() {
        let heap = Heap::new();
        let mut block = heap.try_allocate(8).unwrap();
        // SAFETY: the block always has at least eight bytes.
        unsafe {
            block.cast::<u64>().write(0x0123_4567_89ab_cdef);
            for size in [100, 5000, 1 << 20, 3 << 20, 40 << 20, 4 << 20, 600, 3 << 20, 8] {
                block = heap.try_reallocate(block.as_ptr(), size).unwrap();
                assert_eq!(block.cast::<u64>().read(), 0x0123_4567_89ab_cdef);
                block.add(size - 1).write(block.add(7).read());
            }
        }
        assert_eq!(heap.block_count(), 1);
    }
}
