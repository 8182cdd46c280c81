//! The operators and methods that change a `set`.

use super::table::Table;
use super::{AnySet, Set};
use crate::object::key_error;
use crate::prelude::*;

#[methods(MUTABLE)]
impl Set {
    /// Applies an operator in place, if the other operand is a set.
    fn operate(&self, other: &Object, apply: impl FnOnce() -> PyResult<()>) -> PyResult<Owned> {
        or_not_implemented(AnySet::of(other).map(|_| apply().map(|()| self)))
    }

    #[slot]
    fn inplace_or(&self, other: &Object) -> PyResult<Owned> {
        self.operate(other, || self.update(other))
    }

    #[slot]
    fn inplace_and(&self, other: &Object) -> PyResult<Owned> {
        self.operate(other, || self.intersection_update(&[other]))
    }

    #[slot]
    fn inplace_subtract(&self, other: &Object) -> PyResult<Owned> {
        self.operate(other, || self.remove_all(other))
    }

    #[slot]
    fn inplace_xor(&self, other: &Object) -> PyResult<Owned> {
        self.operate(other, || self.toggle_all(other))
    }

    /// Adds an element, unless an equal one is there.
    #[method(name = "add")]
    fn add_method(&self, object: &Object) -> PyResult<()> {
        self.add(object).map(drop)
    }

    /// Takes an element out, if it is there.
    #[method(name = "discard")]
    fn discard_method(&self, object: &Object) -> PyResult<()> {
        self.table.remove(object, AnySet::search_hash(object)?).map(drop)
    }

    /// Takes an element out, or raises KeyError.
    #[method]
    fn remove(&self, object: &Object) -> PyResult<()> {
        if self.table.remove(object, AnySet::search_hash(object)?)? { Ok(()) } else { Err(key_error(object)) }
    }

    /// Takes out any one element and returns it, or raises KeyError.
    #[method]
    pub fn pop(&self) -> PyResult<Owned> {
        let found =
            self.table.next_entry(self.next_to_pop.get() % self.table.size()).or_else(|| self.table.next_entry(0));
        let (slot, key, _) = found.ok_or_else(|| raise!(KeyError, "pop from an empty set"))?;
        self.table.remove_at(slot);
        self.next_to_pop.set(slot + 1);
        Ok(key)
    }

    /// Takes out all the elements.
    #[method(name = "clear")]
    fn clear_method(&self) {
        self.clear();
    }

    /// Adds the items of the iterables.
    #[method(name = "update")]
    fn update_method(&self, #[rest] others: &[&Object]) -> PyResult<()> {
        others.iter().try_for_each(|other| poll().and_then(|()| self.update(other)))
    }

    /// Keeps only the elements that are in all of the iterables.
    #[method]
    fn intersection_update(&self, #[rest] others: &[&Object]) -> PyResult<()> {
        self.table.replace(self.intersection(others)?.table.replace(Table::default()));
        Ok(())
    }

    /// Takes out the items of the iterables.
    #[method]
    fn difference_update(&self, #[rest] others: &[&Object]) -> PyResult<()> {
        others.iter().try_for_each(|other| poll().and_then(|()| self.remove_all(other)))
    }

    /// Takes out the items of the iterable that are elements, and adds the others.
    #[method]
    fn symmetric_difference_update(&self, other: &Object) -> PyResult<()> {
        self.toggle_all(other)
    }
}
