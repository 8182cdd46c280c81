//! Telling a watcher of every block that is allocated or freed, at no cost to a heap that has none.
//!
//! The inlined paths leave for their cold halves when they find a page's free list empty. So while a heap is watched,
//! its pages' lists are kept here, and each is put back only for the moment of an allocation.

use std::ptr::NonNull;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::page::{FreeBlock, Page};
use super::{Heap, Ring};

/// It is called from inside the allocator, and so must not allocate from the heap or release an object.
pub trait Watcher {
    fn allocated(&self, block: NonNull<u8>, size: usize);
    fn freed(&self, block: NonNull<u8>);
    /// Memory that an extension got elsewhere. The heap's own is in domain zero.
    fn track(&self, domain: u32, address: usize, size: usize);
    fn untrack(&self, domain: u32, address: usize);
}

pub(super) struct Watch {
    pub watcher: Rc<dyn Watcher>,
    pub free_lists: FxHashMap<*const Page, FreeBlock>,
}

impl Heap {
    /// Replaces the watcher.
    pub fn watch(&self, watcher: Option<Rc<dyn Watcher>>) {
        // SAFETY: these rings link pages.
        let pages = || self.page_rings().flat_map(Ring::members).map(|ring| unsafe { Page::of_ring(ring) });
        let mut old = self.watch.take();
        if let Some(old) = &mut old {
            pages().for_each(|page| page.reveal(old));
        }
        if let Some(watcher) = watcher {
            crate::jit::discard_all("allocations are being traced");
            let mut watch = Watch { watcher, free_lists: FxHashMap::default() };
            pages().for_each(|page| page.conceal(&mut watch));
            self.watch.replace(Some(watch));
        }
    }

    pub fn watcher(&self) -> Option<Rc<dyn Watcher>> {
        self.watch.borrow().as_ref().map(|watch| watch.watcher.clone())
    }

    pub(super) fn if_watched(&self, tell: impl FnOnce(&mut Watch)) {
        if let Some(watch) = &mut *self.watch.borrow_mut() {
            tell(watch);
        }
    }
}
