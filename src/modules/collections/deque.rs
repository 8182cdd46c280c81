//! `collections.deque`.

use std::cell::{Cell, RefCell, RefMut};

use super::deque_iterators::{Backward, Forward};
use super::ring::{End, Ring};
use crate::object::insertion_point;
use crate::object::{Visitor, unless_being_shown, within};
use crate::prelude::*;
use crate::types::generic_alias::SUBSCRIPTABLE;
use crate::types::slice;

#[layout(custom_traverse)]
pub struct Deque {
    base: Object,
    ring: RefCell<Ring>,
    limit: Cell<Option<usize>>,
    /// Counts the changes that move items, so that a loop over them can tell.
    pub(super) changes: Cell<usize>,
    #[weaklist]
    weaklist: WeakList,
}

impl Traverse for Deque {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.ring.traverse(visit);
    }

    fn break_cycles(&self) {
        self.clear();
    }
}

pub(super) fn mutated(class: &Type) -> Raised {
    class.raise_message(format_args!("deque mutated during iteration"))
}

impl Deque {
    #[inline]
    pub(super) fn get(&self, index: usize) -> Option<Owned> {
        self.ring.borrow().get(index)
    }

    #[inline]
    fn change(&self) -> RefMut<'_, Ring> {
        self.changes.set(self.changes.get().wrapping_add(1));
        self.ring.borrow_mut()
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.limit.get().is_some_and(|limit| self.len() >= limit)
    }

    /// Adds an item at one end. A full deque loses one at the other.
    #[inline]
    fn push(&self, end: End, item: Owned) -> PyResult<()> {
        if self.limit.get() == Some(0) {
            return Ok(());
        }
        let _lost = self.is_full().then(|| self.change().pop(end.opposite()));
        self.ring.borrow_mut().reserve(1)?;
        self.change().push(end, item);
        Ok(())
    }

    #[inline]
    fn take(&self, end: End) -> PyResult<Owned> {
        let item = self.change().pop(end).ok_or_else(|| raise!(IndexError, "pop from an empty deque"))?;
        self.ring.borrow_mut().trim();
        Ok(item)
    }

    fn push_all(&self, end: End, iterable: &Object) -> PyResult<()> {
        let copy = self.is(iterable).then(|| iterable.to_list()).transpose()?;
        copy.as_deref().map_or(iterable, List::as_object).iterate()?.try_for_each(|item| self.push(end, item?))
    }

    /// The indices in `range` of the items that equal `value`. A change to the deque raises `error`.
    fn matches(
        &self,
        value: &Object,
        range: std::ops::Range<usize>,
        error: &Type,
    ) -> impl Iterator<Item = PyResult<usize>> {
        let changes = self.changes.get();
        let test = move |index| {
            poll()?;
            let is_equal = self.get(index).map_or(Ok(false), |item| item.equals(value))?;
            if self.changes.get() == changes { Ok(is_equal.then_some(index)) } else { Err(mutated(error)) }
        };
        range.map(test).filter_map(Result::transpose)
    }

    fn position(&self, index: isize) -> PyResult<usize> {
        within(index, self.len()).filter(|_| index >= 0).ok_or_else(|| raise!(IndexError, "deque index out of range"))
    }
}

/// A sequence to which items are added, and from which they are taken, quickly at both ends. With `maxlen`, adding to a
/// full deque pushes an item out at the other end.
#[class(
    name = "collections.deque",
    flags(BASE_TYPE, SEQUENCE),
    include(SUBSCRIPTABLE),
    doc_signature = "(iterable=(), maxlen=None)",
    ends_quietly = true
)]
impl Deque {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let (ring, limit, changes, weaklist) = Default::default();
        Self { base: Object::blank(), ring, limit, changes, weaklist }.allocate_as(class)
    }

    #[slot]
    fn init(&self, #[named] iterable: Option<&Object>, #[default(None)] maxlen: Option<&Object>) -> PyResult<()> {
        let limit = |maxlen: &Object| {
            let maxlen = maxlen.required_int()?.extract::<isize>()?;
            usize::try_from(maxlen).map_err(|_| raise!(ValueError, "maxlen must be non-negative"))
        };
        self.limit.set(maxlen.map(limit).transpose()?);
        self.clear();
        iterable.map_or(Ok(()), |iterable| self.extend(iterable))
    }

    /// The most items that it holds, or None.
    #[getter]
    fn maxlen(&self) -> Option<usize> {
        self.limit.get()
    }

    /// Adds an item on the right.
    #[method]
    fn append(&self, item: &Object) -> PyResult<()> {
        self.push(End::Right, item.retain())
    }

    /// Adds an item on the left.
    #[method]
    fn appendleft(&self, item: &Object) -> PyResult<()> {
        self.push(End::Left, item.retain())
    }

    /// Takes out the rightmost item and returns it.
    #[method]
    fn pop(&self) -> PyResult<Owned> {
        self.take(End::Right)
    }

    /// Takes out the leftmost item and returns it.
    #[method]
    fn popleft(&self) -> PyResult<Owned> {
        self.take(End::Left)
    }

    /// Adds each item on the right.
    #[method]
    fn extend(&self, iterable: &Object) -> PyResult<()> {
        self.push_all(End::Right, iterable)
    }

    /// Adds each item on the left, which reverses their order.
    #[method]
    fn extendleft(&self, iterable: &Object) -> PyResult<()> {
        self.push_all(End::Left, iterable)
    }

    /// Takes out all the items.
    #[method]
    fn clear(&self) {
        if self.len() > 0 {
            let mut old = std::mem::take(&mut *self.change());
            while old.pop(End::Left).is_some() {}
        }
    }

    /// A deque of the same class with the same items.
    #[method]
    #[method(name = "__copy__")]
    fn copy(&self) -> PyResult<Owned<Self>> {
        let (class, limit) = (self.class().to_object(), self.limit.get().into_py()?);
        let copy = class.call(&[self.as_object(), &limit][..1 + usize::from(!limit.is_none())])?;
        copy.downcast_into()
            .map_err(|other| raise!(TypeError, "{}() must return a deque, not {}", self.type_name(), other.type_name()))
    }

    /// How many items equal the value.
    #[method]
    fn count(&self, value: &Object) -> PyResult<usize> {
        self.matches(value, 0..self.len(), exc::RuntimeError).map(|found| found.map(|_| 1)).sum()
    }

    /// The index of the first item that equals the value, from `start` up to `stop`. Raises ValueError if none does.
    #[method]
    fn index(&self, value: &Object, start: Option<&Object>, stop: Option<&Object>) -> PyResult<usize> {
        let bound = |given: Option<&Object>, default| {
            let Some(given) = given else { return Ok(default) };
            let index = if given.has_index() { slice::bound(given)? } else { None };
            index.ok_or_else(|| raise!(TypeError, "slice indices must be integers or have an __index__ method"))
        };
        let (start, stop) = (bound(start, 0)?, bound(stop, isize::MAX)?);
        let range = insertion_point(start, self.len())..insertion_point(stop, self.len());
        let found = self.matches(value, range, exc::RuntimeError).next();
        found.unwrap_or_else(|| Err(raise!(ValueError, "deque.index(x): x not in deque")))
    }

    /// Puts the value before the item at an index.
    #[method]
    fn insert(&self, index: isize, value: &Object) -> PyResult<()> {
        if self.is_full() {
            return Err(raise!(IndexError, "deque already at its maximum size"));
        }
        let index = insertion_point(index, self.len());
        self.ring.borrow_mut().reserve(1)?;
        self.change().insert(index, value.retain());
        Ok(())
    }

    /// Takes out the first item that equals the value. Raises ValueError if none does.
    #[method]
    fn remove(&self, value: &Object) -> PyResult<()> {
        let found = self.matches(value, 0..self.len(), exc::IndexError).next();
        let index = found.unwrap_or_else(|| Err(raise!(ValueError, "deque.remove(x): x not in deque")))?;
        self.set_item(index as isize, None)
    }

    /// Reverses the order of the items in place.
    #[method]
    fn reverse(&self) {
        let (length, mut ring) = (self.len(), self.change());
        (0..length / 2).for_each(|index| ring.swap(index, length - 1 - index));
    }

    /// Moves `n` items from the right end to the left, or for a negative number the other way.
    #[method]
    fn rotate(&self, #[default(1)] n: isize) {
        if self.len() > 1 {
            self.change().rotate(n);
        }
    }

    #[slot(length)]
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.ring.borrow().len()
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<Option<Owned>> {
        Ok(self.get(self.position(index)?))
    }

    #[slot]
    fn set_item(&self, index: isize, value: Option<&Object>) -> PyResult<()> {
        let index = self.position(index)?;
        let _old = match value {
            Some(value) => self.ring.borrow_mut().replace(index, value.retain()),
            None => self.change().remove(index),
        };
        Ok(())
    }

    #[slot]
    fn contains(&self, value: &Object) -> PyResult<bool> {
        Ok(self.matches(value, 0..self.len(), exc::RuntimeError).next().transpose()?.is_some())
    }

    #[slot]
    fn concat(&self, other: &Object) -> PyResult<Owned<Self>> {
        if !other.is_a::<Self>() {
            return Err(raise!(TypeError, "can only concatenate deque (not \"{}\") to deque", other.type_name()));
        }
        self.copy()?.inplace_concat(other)
    }

    #[slot]
    fn inplace_concat(&self, other: &Object) -> PyResult<Owned<Self>> {
        self.extend(other).map(|()| self.retain())
    }

    #[slot]
    fn repeat(&self, times: isize) -> PyResult<Owned<Self>> {
        self.copy()?.inplace_repeat(times)
    }

    #[slot]
    fn inplace_repeat(&self, times: isize) -> PyResult<Owned<Self>> {
        let (items, limit) = (HeapVec::collect((0..self.len()).filter_map(|index| self.get(index)))?, self.limit.get());
        if times < 1 {
            self.clear();
        } else if !items.is_empty() {
            // Further copies would only push out their like.
            let copies = (times as usize - 1).min(limit.map_or(usize::MAX, |limit| limit / items.len() + 1));
            let added = copies.saturating_mul(items.len());
            self.ring
                .borrow_mut()
                .reserve(added.min(limit.map_or(usize::MAX, |limit| limit.saturating_sub(items.len()))))?;
            items
                .iter()
                .cycle()
                .take(added)
                .try_for_each(|item| poll().and_then(|()| self.push(End::Right, item.clone())))?;
        }
        Ok(self.retain())
    }

    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let Some(other) = other.downcast::<Self>() else { return or_not_implemented(None::<bool>) };
        if op.is_equality() && (self.is(other) || self.len() != other.len()) {
            return or_not_implemented(op.of_equality(self.is(other)));
        }
        let (mut lefts, mut rights) = (self.iterate()?, other.iterate()?);
        loop {
            match (lefts.next().transpose()?, rights.next().transpose()?) {
                (Some(left), Some(right)) if left.equals(&right)? => {}
                (Some(left), Some(right)) => return left.compare_bool(&right, op).into_py(),
                (left, right) => return op.holds(left.is_some().cmp(&right.is_some())).into_py(),
            }
        }
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let Some(items) = unless_being_shown(self, || self.to_list()?.as_object().repr())? else {
            return Str::new("[...]");
        };
        let limit = self.limit.get().map(|limit| format!(", maxlen={limit}")).unwrap_or_default();
        Str::format(format_args!("{}({items}{limit})", self.class().short_name()))
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned<Forward>> {
        Forward::new(Forward::type_object(), self, 0)
    }

    /// An iterator from right to left.
    #[method]
    fn __reversed__(&self) -> PyResult<Owned<Backward>> {
        Backward::new(Backward::type_object(), self, 0)
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let state = self.call_method(name!("__getstate__"), &[])?;
        let arguments = self.limit.get().map_or(Tuple::empty().into_py(), |limit| (Tuple::empty(), limit).into_py());
        (self.class().retain(), arguments, state, self.get_iter()).into_py()
    }

    #[method]
    fn __sizeof__(&self) -> usize {
        self.class().basic_size.get() + self.ring.borrow().memory_size()
    }
}
