//! The header in front of each collectable object, and the generations that it links the object into.

use std::cell::Cell;
use std::ptr::{self, NonNull};

use crate::object::{Object, Pending, ThreadState};

pub const GENERATIONS: usize = 3;

/// Two links. The low bits of the backward one are flags; during a collection, its other bits may hold a count.
#[repr(C, align(16))]
pub struct GcHeader {
    /// Null while the object is not tracked.
    pub next: Cell<*const GcHeader>,
    pub previous: Cell<usize>,
}

impl GcHeader {
    /// The object's finalizer has run, and will not run again.
    pub const FINALIZED: usize = 1;
    /// The other three bits are the collector's to use.
    pub const FLAGS: usize = 15;

    pub const fn untracked() -> Self {
        Self { next: Cell::new(ptr::null()), previous: Cell::new(0) }
    }

    /// # Safety
    /// The object has such a header: see [`Object::is_collectable`].
    #[inline(always)]
    pub unsafe fn of(object: &Object) -> &Self {
        // SAFETY: as the caller promises.
        unsafe { &*object.at_offset::<Self>(-(size_of::<Self>() as isize)) }
    }

    /// # Safety
    /// This is an object's header, not the head of a list.
    #[inline(always)]
    pub unsafe fn object(&self) -> &Object {
        // SAFETY: the object follows its header.
        unsafe { &*ptr::from_ref(self).add(1).cast() }
    }

    /// Makes this the head of an empty list.
    pub fn reset(&self) {
        self.next.set(self);
        self.previous.set(ptr::from_ref(self).expose_provenance());
    }

    #[inline(always)]
    pub fn is_tracked(&self) -> bool {
        !self.next.get().is_null()
    }

    #[inline(always)]
    pub fn backward_link(&self) -> *const Self {
        ptr::with_exposed_provenance(self.previous.get() & !Self::FLAGS)
    }

    #[inline(always)]
    pub fn set_backward_link(&self, to: *const Self) {
        self.previous.set(to.expose_provenance() | self.previous.get() & Self::FLAGS);
    }

    /// # Safety
    /// This is the head of a list, and `member` is in none.
    #[inline(always)]
    pub unsafe fn push_back(&self, member: &Self) {
        let last = self.previous.replace(ptr::from_ref(member).expose_provenance());
        member.previous.set(last | member.previous.get() & Self::FLAGS);
        member.next.set(self);
        // SAFETY: a head has no flags, so `last` is the last member or the head itself.
        unsafe { (*ptr::with_exposed_provenance::<Self>(last)).next.set(member) };
    }

    /// Takes the object out of the collector's sight, if it is in it.
    #[inline(always)]
    pub fn untrack(&self) {
        let (next, previous) = (self.next.get(), self.backward_link());
        if !next.is_null() {
            self.next.set(ptr::null());
            self.previous.set(self.previous.get() & Self::FINALIZED);
            // SAFETY: a tracked object's neighbours are alive.
            unsafe {
                (*previous).next.set(next);
                (*next).set_backward_link(previous);
            }
        }
    }
}

pub struct Generations {
    /// The heads of the lists, youngest first, and then that of the frozen objects.
    pub lists: [GcHeader; GENERATIONS + 1],
    /// Collectable objects allocated, less those freed, since the last collection.
    pub young_count: Cell<isize>,
    /// The count that asks for a collection; `isize::MAX` while the collector is disabled.
    pub trigger: Cell<isize>,
}

impl Generations {
    pub const DEFAULT_TRIGGER: isize = 2000;

    pub(super) const fn new() -> Self {
        let lists = [const { GcHeader::untracked() }; _];
        Self { lists, young_count: Cell::new(0), trigger: Cell::new(Self::DEFAULT_TRIGGER) }
    }

    pub(super) fn reset(&self) {
        self.lists.iter().for_each(GcHeader::reset);
    }

    /// Puts an object in the youngest generation, unless it is tracked already.
    #[inline(always)]
    pub fn track(&self, header: &GcHeader) {
        if !header.is_tracked() {
            // SAFETY: the object was just seen to be in no list.
            unsafe { self.lists[0].push_back(header) };
        }
    }

    /// The same for a new object, whose header need not have been written.
    ///
    /// # Safety
    /// There is room for a header there, which is in no list.
    #[inline(always)]
    pub unsafe fn track_new(&self, header: NonNull<GcHeader>) {
        let head = &self.lists[0];
        let last = head.previous.replace(header.as_ptr().expose_provenance());
        // SAFETY: as the caller promises. A head has no flags, so `last` is the last member or the head itself.
        unsafe {
            header.write(GcHeader { next: Cell::new(head), previous: Cell::new(last) });
            (*ptr::with_exposed_provenance::<GcHeader>(last)).next.set(header.as_ptr());
        }
    }

    /// Counts a new collectable object. A collection that this makes due runs at the thread's next poll.
    #[inline(always)]
    pub fn count_allocation(&self, thread: &ThreadState) {
        self.young_count.set(self.young_count.get() + 1);
        if self.young_count.get() > self.trigger.get() {
            thread.request(Pending::COLLECT);
        }
    }

    #[inline(always)]
    pub fn count_release(&self) {
        self.young_count.update(|count| count - isize::from(count != 0));
    }
}
