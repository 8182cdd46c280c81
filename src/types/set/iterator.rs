//! The iterator of sets and frozensets.

use std::cell::Cell;

use super::AnySet;
use crate::prelude::*;
use crate::types::iterator::reduce_as;

#[layout]
pub struct SetIterator {
    base: Object,
    /// Let go at the end, after which the iterator stays exhausted.
    set: Field<AnySet>,
    slot: Cell<usize>,
    /// The length that the set must have. None can, once a change was noticed.
    length: Cell<usize>,
    remaining: Cell<usize>,
}

#[class(name = "set_iterator", export = "PySetIter_Type", flags(DISALLOW_INSTANTIATION), ends_quietly = true)]
impl SetIterator {
    pub fn over(set: &AnySet) -> PyResult<Owned<Self>> {
        let (length, remaining) = (Cell::new(set.len()), Cell::new(set.len()));
        Self { base: Object::blank(), set: Field::new(set.retain()), slot: Cell::new(0), length, remaining }.allocate()
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let Some(set) = self.set.get() else { return Ok(None) };
        if set.len() != self.length.get() {
            self.length.set(usize::MAX);
            return Err(raise!(RuntimeError, "Set changed size during iteration"));
        }
        let Some((slot, key, _)) = set.table.next_entry(self.slot.get()) else {
            self.set.set(None);
            return Ok(None);
        };
        self.slot.set(slot + 1);
        self.remaining.update(|remaining| remaining.saturating_sub(1));
        Ok(Some(key))
    }

    /// How many elements are left.
    #[method]
    fn __length_hint__(&self) -> usize {
        self.set.get().filter(|set| set.len() == self.length.get()).map_or(0, |_| self.remaining.get())
    }

    /// Describes the iterator to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        reduce_as(|| {
            let (slot, length, remaining) = (self.slot.clone(), self.length.clone(), self.remaining.clone());
            Self { base: Object::blank(), set: Field::new(self.set.get()), slot, length, remaining }
                .allocate()?
                .to_list()
        })
    }
}
