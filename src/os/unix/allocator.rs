//! Where Rust's own collections get their memory: from `malloc`, but for huge blocks, which are mappings. `realloc` may
//! copy a block, and a stop would have to wait while the compiler's arrays double.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::{self, NonNull};

use super::memory::{HUGE, growable};

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[inline(always)]
fn is_mapped(layout: Layout) -> bool {
    const SMALLEST_PAGE: usize = 4096;
    layout.size() >= HUGE && layout.align() <= SMALLEST_PAGE
}

fn or_null(block: Option<NonNull<u8>>) -> *mut u8 {
    block.map_or(ptr::null_mut(), NonNull::as_ptr)
}

// SAFETY: a block's layout decides its kind, so each goes back to where it came from. New mappings are zeroed.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        if is_mapped(layout) { or_null(growable::allocate(layout.size())) } else { unsafe { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        unsafe { if is_mapped(layout) { self.alloc(layout) } else { System.alloc_zeroed(layout) } }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe {
            match is_mapped(layout) {
                true => growable::free(NonNull::new_unchecked(block), layout.size()),
                false => System.dealloc(block, layout),
            }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: as the caller promises, and the copy fits both blocks.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            match (is_mapped(old), is_mapped(new)) {
                (false, false) => System.realloc(block, old, size),
                (true, true) => or_null(growable::resize(NonNull::new_unchecked(block), old.size(), size)),
                _ => or_null(NonNull::new(self.alloc(new)).inspect(|moved| {
                    moved.as_ptr().copy_from_nonoverlapping(block, old.size().min(size));
                    self.dealloc(block, old);
                })),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_array_keeps_its_items_across_kinds_of_block() {
        let mut items: Vec<u32> = (0..1000).collect();
        for capacity in [100_000, 1 << 20, (1 << 20) + 1, 10 << 20, 1 << 20, 1000] {
            items.reserve_exact(capacity - items.len());
            items.shrink_to(capacity);
            items.spare_capacity_mut().last_mut().map(|last| last.write(1));
            assert!(items.iter().copied().eq(0..1000));
        }
        assert!(vec![0_u64; 1 << 20].iter().all(|&it| it == 0));
    }

    #[test]
    fn an_array_grows_after_some_of_its_pages_were_treated_apart() {
        let mut bytes = vec![7_u8; 3 << 20];
        // SAFETY: it is only advice, about the first page of a mapping.
        assert_eq!(unsafe { libc::madvise(bytes.as_mut_ptr().cast(), 4096, libc::MADV_RANDOM) }, 0);
        bytes.try_reserve(3 << 20).unwrap();
        assert!(bytes == vec![7; 3 << 20]);
    }
}
