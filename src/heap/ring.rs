//! An intrusive, circular, doubly linked list. The head and the members are all `Ring`s, and none may move.

use std::cell::Cell;
use std::ptr::{self, NonNull};

#[repr(C)]
pub struct Ring {
    next: Cell<*const Ring>,
    previous: Cell<*const Ring>,
}

impl Ring {
    pub const fn unlinked() -> Self {
        Self { next: Cell::new(ptr::null()), previous: Cell::new(ptr::null()) }
    }

    /// Makes this the head of an empty list.
    pub fn reset(&self) {
        self.next.set(self);
        self.previous.set(self);
    }

    pub fn first(&self) -> Option<NonNull<Ring>> {
        NonNull::new(self.next.get().cast_mut()).filter(|first| !ptr::eq(first.as_ptr(), self))
    }

    /// The members in order. The one just returned may be removed or freed.
    pub fn members(&self) -> impl Iterator<Item = NonNull<Ring>> {
        let mut next = self.next.get();
        std::iter::from_fn(move || {
            let member = NonNull::new(next.cast_mut()).filter(|_| !ptr::eq(next, self))?;
            // SAFETY: members stay alive while they are linked.
            next = unsafe { member.as_ref() }.next.get();
            Some(member)
        })
    }

    /// # Safety
    /// This is a head, and `member` is in no list and stays alive until it is removed.
    pub unsafe fn push_back(&self, member: &Ring) {
        let last = self.previous.replace(member);
        member.previous.set(last);
        member.next.set(self);
        // SAFETY: the last member, or the head itself, is alive.
        unsafe { (*last).next.set(member) };
    }

    /// # Safety
    /// This is a member of a list.
    pub unsafe fn remove(&self) {
        let (next, previous) = (self.next.get(), self.previous.get());
        // SAFETY: a member's neighbours are alive.
        unsafe {
            (*next).previous.set(previous);
            (*previous).next.set(next);
        }
    }
}
