//! The operators and methods that `set` and `frozenset` both have.

use super::iterator::SetIterator;
use super::{AnySet, FrozenSet, compare_by_inclusion};
use crate::object::{Namespace, unless_being_shown};
use crate::prelude::*;
use crate::types::Set;

impl Namespace for AnySet {
    const NAME: &'static str = "set";
}

/// Applies an operator, if both operands are sets.
fn operate(left: &Object, right: &Object, apply: impl FnOnce(&AnySet) -> PyResult<Owned<AnySet>>) -> PyResult<Owned> {
    or_not_implemented(AnySet::of(right).and(AnySet::of(left)).map(apply))
}

#[methods(COMMON)]
impl AnySet {
    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let shown = unless_being_shown(self, || {
            let list = self.to_list()?.repr()?;
            list.substring(1..list.len() - 1)
        });
        match shown? {
            None => Str::format(format_args!("{}(...)", self.type_name())),
            Some(_) if self.is_empty() => Str::format(format_args!("{}()", self.type_name())),
            Some(keys) if self.is_exact::<Set>() => Str::format(format_args!("{{{keys}}}")),
            Some(keys) => Str::format(format_args!("{}({{{keys}}})", self.type_name())),
        }
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(Self::of(other).map(|other| {
            let lengths = self.len().cmp(&other.len());
            compare_by_inclusion(op, lengths, || self.is_subset(other), || other.is_subset(self))
        }))
    }

    #[slot(length)]
    fn length_slot(&self) -> usize {
        self.len()
    }

    /// Whether the object is an element.
    #[slot(contains)]
    #[method(name = "__contains__")]
    fn contains_slot(&self, object: &Object) -> PyResult<bool> {
        self.table.has(object, Self::search_hash(object)?)
    }

    #[slot(iter)]
    fn iterator(&self) -> PyResult<Owned<SetIterator>> {
        SetIterator::over(self)
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, |left| left.union(&[right]))
    }

    #[slot]
    fn and(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, |left| left.intersection_with(right))
    }

    #[slot]
    fn subtract(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, |left| left.difference_with(right))
    }

    #[slot]
    fn xor(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, |left| left.symmetric_difference(right))
    }

    /// A set of the same elements.
    #[method]
    fn copy(&self) -> PyResult<Owned<Self>> {
        if self.is_exact::<FrozenSet>() { Ok(self.retain()) } else { self.alike_with(self) }
    }

    /// A new set of the elements that are in this one or in any of the others.
    #[method]
    fn union(&self, #[rest] others: &[&Object]) -> PyResult<Owned<Self>> {
        let all = self.alike_with(self)?;
        others.iter().filter(|other| !other.is(self)).try_for_each(|other| poll().and_then(|()| all.update(other)))?;
        Ok(all)
    }

    /// A new set of the elements that are in this one and in all of the others.
    #[method]
    pub(super) fn intersection(&self, #[rest] others: &[&Object]) -> PyResult<Owned<Self>> {
        let Some((first, rest)) = others.split_first() else { return self.alike_with(self) };
        rest.iter().try_fold(self.intersection_with(first)?, |common, other| {
            poll().and_then(|()| common.intersection_with(other))
        })
    }

    /// A new set of the elements that are in this one and in none of the others.
    #[method]
    fn difference(&self, #[rest] others: &[&Object]) -> PyResult<Owned<Self>> {
        let Some((first, rest)) = others.split_first() else { return self.alike_with(self) };
        let left = self.difference_with(first)?;
        rest.iter().try_for_each(|other| poll().and_then(|()| left.remove_all(other))).map(|()| left)
    }

    /// A new set of the elements that are in exactly one of the two.
    #[method]
    fn symmetric_difference(&self, other: &Object) -> PyResult<Owned<Self>> {
        self.alike_with(other).and_then(|result| result.toggle_all(self).map(|()| result))
    }

    /// Whether no item of the iterable is an element.
    #[method]
    fn isdisjoint(&self, other: &Object) -> PyResult<bool> {
        match Self::exact(other) {
            Some(other) if other.len() > self.len() => self.all_are(false, other),
            Some(other) => other.all_are(false, self),
            None => self.holds_all_as(false, other),
        }
    }

    /// Whether every element is among the items of the iterable.
    #[method]
    fn issubset(&self, other: &Object) -> PyResult<bool> {
        Self::of(other)
            .map_or_else(|| Ok(self.intersection_with(other)?.len() == self.len()), |other| self.is_subset(other))
    }

    /// Whether every item of the iterable is an element.
    #[method]
    fn issuperset(&self, other: &Object) -> PyResult<bool> {
        Self::of(other).map_or_else(|| self.holds_all_as(true, other), |other| other.is_subset(self))
    }

    /// Whether, for each item of an iterable, being an element is as `expected`.
    fn holds_all_as(&self, expected: bool, iterable: &Object) -> PyResult<bool> {
        for item in iterable.iterate()? {
            if self.has(&*item?)? != expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Describes the set to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class().retain(), (self.to_list()?,), self.call_method(name!("__getstate__"), &[])).into_py()
    }

    /// The bytes that the set takes, without its elements.
    #[method]
    fn __sizeof__(&self) -> usize {
        self.class().basic_size.get() + self.table.memory_size()
    }
}
