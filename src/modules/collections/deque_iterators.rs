//! The iterators of a deque.

use std::cell::Cell;

use super::deque::{Deque, mutated};
use crate::object::Namespace;
use crate::prelude::*;

#[layout]
pub struct Cursor {
    base: Object,
    deque: Owned<Deque>,
    /// The deque's count of changes and its length, at the start.
    changes: usize,
    length: usize,
    given: Cell<usize>,
}

impl Namespace for Cursor {
    const NAME: &'static str = Forward::NAME;
}

#[methods(CURSOR)]
impl Cursor {
    fn after(deque: &Deque, skipped: isize) -> Self {
        let (changes, length) = (deque.changes.get(), deque.len());
        Self {
            base: Object::blank(),
            deque: deque.retain(),
            changes,
            length,
            given: Cell::new(length.min(skipped.max(0) as usize)),
        }
    }

    /// Gives the item that `index` picks from the number already given.
    #[inline]
    fn advance(&self, index: impl FnOnce(usize) -> usize) -> PyResult<Option<Owned>> {
        let given = self.given.get();
        if self.deque.changes.get() != self.changes {
            self.given.set(self.length);
            return Err(mutated(exc::RuntimeError));
        }
        if given == self.length {
            return Ok(None);
        }
        self.given.set(given + 1);
        Ok(self.deque.get(index(given)))
    }

    /// How many items are left.
    #[method]
    fn __length_hint__(&self) -> usize {
        self.length - self.given.get()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), (&self.deque, self.given.get())).into_py()
    }
}

#[layout]
pub struct Forward {
    base: Cursor,
}

/// The items of a deque from left to right.
#[class(name = "collections._deque_iterator", include(CURSOR))]
impl Forward {
    #[slot]
    pub(super) fn new(_class: &Type, deque: &Deque, #[default(0)] index: isize) -> PyResult<Owned<Self>> {
        Self { base: Cursor::after(deque, index) }.allocate()
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        self.advance(|given| given)
    }
}

#[layout]
pub struct Backward {
    base: Cursor,
}

/// The items of a deque from right to left.
#[class(name = "collections._deque_reverse_iterator", include(CURSOR))]
impl Backward {
    #[slot]
    pub(super) fn new(_class: &Type, deque: &Deque, #[default(0)] index: isize) -> PyResult<Owned<Self>> {
        Self { base: Cursor::after(deque, index) }.allocate()
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        if self.given.get() == self.length { Ok(None) } else { self.advance(|given| self.length - 1 - given) }
    }
}
