//! Small blocks: a page serves one size and keeps its own free list, so an emptied page can be given back.

use std::cell::Cell;
use std::ptr::{self, NonNull};

use super::arena::{self, PAGE_SIZE};
use super::{ALIGNMENT, Heap, Ring, Watch};

/// A page's memory is threaded onto its free list this much at a time, so that the rest stays untouched.
const CARVED_AT_ONCE: usize = 4096;

/// A free block holds the address of the next one.
pub(super) type FreeBlock = Option<NonNull<u8>>;

/// The start of every page.
#[repr(C, align(16))]
pub struct Page {
    ring: Ring,
    free: Cell<FreeBlock>,
    used: Cell<u32>,
    block_size: u32,
    heap: *const Heap,
    /// Where the part that was never handed out begins.
    carved: Cell<u32>,
    full: Cell<bool>,
}

#[cfg(feature = "jit")]
pub const FREE: usize = std::mem::offset_of!(Page, free);
#[cfg(feature = "jit")]
pub const USED: usize = std::mem::offset_of!(Page, used);
#[cfg(feature = "jit")]
pub(super) const CURRENT: usize = std::mem::offset_of!(SizeClass, current);

/// Stands in for the current page of a size that has none, so that the fast path has no case for it.
struct NoPage(Page);

// SAFETY: it has no free block, so nothing ever writes to it.
unsafe impl Sync for NoPage {}

static NO_PAGE: NoPage = NoPage(Page::new(ptr::null(), 0));

/// A heap's pages of one block size that may have room. The first of them is the current one.
pub struct SizeClass {
    current: Cell<*const Page>,
    pub(super) pages: Ring,
}

impl SizeClass {
    pub const fn new() -> Self {
        Self { current: Cell::new(&raw const NO_PAGE.0), pages: Ring::unlinked() }
    }

    /// Compiled code does the same inline, in `jit/translate/allocation.rs`.
    #[inline(always)]
    pub fn pop(&self) -> Option<NonNull<u8>> {
        // SAFETY: the current page is never given back, and a free block holds a link.
        unsafe {
            let page = &*self.current.get();
            let block = page.free.get()?;
            page.free.set(block.cast::<FreeBlock>().read());
            page.used.set(page.used.get() + 1);
            Some(block)
        }
    }

    /// Finds or makes a page with a free block, and takes the block.
    #[cold]
    #[inline(never)]
    pub fn refill(&self, heap: &Heap, block_size: usize) -> Option<NonNull<u8>> {
        self.current.set(&raw const NO_PAGE.0);
        loop {
            // SAFETY: the ring links pages, and a page is in exactly one ring.
            unsafe {
                let Some(page) = self.pages.first().map(|ring| Page::of_ring(ring)) else {
                    self.pages.push_back(&Page::create(heap, block_size)?.ring);
                    continue;
                };
                heap.if_watched(|watch| page.reveal(watch));
                if page.free.get().is_some() || page.carve() {
                    self.current.set(page);
                    let block = self.pop()?;
                    heap.if_watched(|watch| {
                        page.conceal(watch);
                        watch.watcher.allocated(block, block_size);
                    });
                    return Some(block);
                }
                page.full.set(true);
                page.ring.remove();
                heap.full_pages.push_back(&page.ring);
            }
        }
    }
}

impl Page {
    const fn new(heap: *const Heap, block_size: u32) -> Self {
        let (free, used, full) = (Cell::new(None), Cell::new(0), Cell::new(false));
        Self { ring: Ring::unlinked(), free, used, block_size, heap, carved: Cell::new(size_of::<Self>() as u32), full }
    }

    fn create<'a>(heap: &Heap, block_size: usize) -> Option<&'a Self> {
        heap.charge(PAGE_SIZE)?;
        let Some(page) = arena::take_page().map(NonNull::cast::<Self>) else {
            heap.refund(PAGE_SIZE);
            return None;
        };
        // SAFETY: the page is unused and aligned.
        unsafe {
            page.write(Self::new(heap, block_size as u32));
            Some(page.as_ref())
        }
    }

    /// # Safety
    /// `ring` is a page's.
    pub unsafe fn of_ring<'a>(ring: NonNull<Ring>) -> &'a Self {
        // SAFETY: the ring is the first field.
        unsafe { ring.cast().as_ref() }
    }

    /// # Safety
    /// `block` is a live small block.
    #[inline(always)]
    pub unsafe fn of_block<'a>(block: NonNull<u8>) -> &'a Self {
        // SAFETY: pages are aligned to their size.
        unsafe { &*block.as_ptr().map_addr(|address| address & !(PAGE_SIZE - 1)).cast() }
    }

    pub fn block_size(&self) -> usize {
        self.block_size as usize
    }

    pub fn used(&self) -> usize {
        self.used.get() as usize
    }

    /// Fills the empty free list from the untouched part of the page, if any is left.
    fn carve(&self) -> bool {
        let (start, size) = (self.carved.get() as usize, self.block_size());
        let count = (PAGE_SIZE - start).min(CARVED_AT_ONCE) / size;
        let base = ptr::from_ref(self).addr();
        for offset in (0..count).rev().map(|index| start + index * size) {
            let block: *mut FreeBlock = ptr::with_exposed_provenance_mut(base + offset);
            // SAFETY: the block lies inside the page, and was never handed out.
            unsafe { block.write(self.free.replace(NonNull::new(block.cast()))) };
        }
        self.carved.set((start + count * size) as u32);
        count > 0
    }

    /// # Safety
    /// `block` is a live block of this page, and is not used again.
    #[inline(always)]
    pub unsafe fn push(&self, block: NonNull<u8>) {
        let next = self.free.replace(Some(block));
        // SAFETY: the block is ours again, and large enough for a link.
        unsafe { block.cast::<FreeBlock>().write(next) };
        self.used.set(self.used.get() - 1);
        if self.used.get() == 0 || next.is_none() {
            self.refile();
        }
    }

    /// Moves the free list, which is whole or else is one block, to the front of the watch's.
    pub(super) fn conceal(&self, watch: &mut Watch) {
        if let Some(block) = self.free.take()
            && let Some(rest) = watch.free_lists.insert(self, Some(block))
        {
            // SAFETY: a free block holds a link.
            unsafe { block.cast::<FreeBlock>().write(rest) };
        }
    }

    pub(super) fn reveal(&self, watch: &mut Watch) {
        self.free.set(watch.free_lists.remove(&ptr::from_ref(self)).flatten());
    }

    /// Moves a page that may have been full, or may now be empty, to where it belongs.
    #[cold]
    #[inline(never)]
    fn refile(&self) {
        // SAFETY: a heap outlives its pages, a page is in exactly one ring, and an empty page has no users.
        unsafe {
            let heap = &*self.heap;
            let class = &heap.classes[self.block_size() / ALIGNMENT - 1];
            heap.if_watched(|watch| {
                self.free.get().inspect(|&block| watch.watcher.freed(block));
                self.conceal(watch);
            });
            if self.full.replace(false) {
                self.ring.remove();
                class.pages.push_back(&self.ring);
            } else if self.used.get() == 0 && !ptr::eq(class.current.get(), self) {
                self.ring.remove();
                heap.if_watched(|watch| self.reveal(watch));
                heap.refund(PAGE_SIZE);
                arena::give_back(NonNull::from(self).cast());
            }
        }
    }
}
