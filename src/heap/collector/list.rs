//! Lists of tracked objects, and the age that each member carries in its header.

use std::{iter, ptr};

use crate::heap::tracking::GcHeader;
use crate::object::Object;

/// The two flag bits that hold the index of an object's generation. They are zero for a new object.
const AGE: usize = 0b110;

impl GcHeader {
    #[inline(always)]
    pub(super) fn age(&self) -> usize {
        (self.previous.get() & AGE) >> 1
    }
}

/// Asks for a header and the start of its object, which a large heap has to fetch from memory.
#[inline(always)]
fn prefetch(_header: *const GcHeader) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a hint, for any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_header.cast());
        _mm_prefetch::<_MM_HINT_T0>(_header.wrapping_byte_add(64).cast());
    }
}

/// The head of a list.
#[derive(Clone, Copy)]
pub(super) struct List<'a>(&'a GcHeader);

impl<'a> List<'a> {
    /// # Safety
    /// `head` is the head of a list whose heap's lock is held.
    pub unsafe fn new(head: &'a GcHeader) -> Self {
        Self(head)
    }

    pub fn first(self) -> Option<&'a Object> {
        self.objects().next()
    }

    /// Follows the forward links alone. The member just given may be moved elsewhere, but no Python code may run.
    #[inline(always)]
    pub fn headers(self) -> impl Iterator<Item = &'a GcHeader> {
        let mut next = self.0.next.get();
        iter::from_fn(move || {
            // SAFETY: a member stays alive while it is linked.
            let header = (!ptr::eq(next, self.0)).then(|| unsafe { &*next })?;
            next = header.next.get();
            prefetch(next);
            Some(header)
        })
    }

    #[inline(always)]
    pub fn objects(self) -> impl Iterator<Item = &'a Object> {
        // SAFETY: the head is never among them.
        self.headers().map(|header| unsafe { header.object() })
    }

    /// Empties the list, and gives its former members, each of which must be put in a list or [`forget`] its links.
    #[inline(always)]
    pub fn drain(self) -> impl Iterator<Item = &'a GcHeader> {
        let members = self.headers();
        self.0.reset();
        members
    }

    /// Appends a drained member with its links, flags and age made anew.
    #[inline(always)]
    pub fn push(self, header: &GcHeader, age: usize) {
        header.previous.set(header.previous.get() & GcHeader::FINALIZED | age << 1);
        // SAFETY: this is a head, and the member's old list no longer leads to it.
        unsafe { self.0.push_back(header) };
    }

    /// Appends a drained member by the forward links alone, which leaves its other word free. Until this list is
    /// drained in turn, nothing may be untracked.
    #[inline(always)]
    pub fn push_forward_only(self, header: &GcHeader) {
        header.next.set(self.0);
        // SAFETY: a head's backward link is its last member, or itself.
        unsafe { (*self.0.backward_link()).next.set(header) };
        self.0.set_backward_link(header);
    }

    /// Moves a tracked object here from whichever list has it.
    pub fn adopt(self, object: &Object, age: usize) {
        // SAFETY: a tracked object has a header.
        let header = unsafe { GcHeader::of(object) };
        header.untrack();
        self.push(header, age);
    }

    /// Moves all of another list's members to the end of this one, with the ages that they have.
    pub fn append(self, other: List<'_>) {
        let Some(first) = other.headers().next() else { return };
        let (own_last, last) = (self.0.backward_link(), other.0.backward_link());
        // SAFETY: each is a member or a head.
        unsafe {
            (*own_last).next.set(first);
            (*last).next.set(self.0);
        }
        first.set_backward_link(own_last);
        self.0.set_backward_link(last);
        other.0.reset();
    }
}

/// Leaves a drained member untracked.
pub(super) fn forget(header: &GcHeader) {
    header.next.set(ptr::null());
    header.previous.set(header.previous.get() & GcHeader::FINALIZED);
}
