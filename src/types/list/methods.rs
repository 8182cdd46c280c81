//! The operators and methods of `list`, and its iterators.

use std::cell::Cell;

use crate::object::{insertion_point, within};
use crate::prelude::*;
use crate::types::indexed::indexed_iterator;
use crate::types::sequence::{Key, Limit, Sequence, repeated};
use crate::types::slice::{Bounds, Selection};

impl Sequence for List {
    fn is_filled(&self, position: usize) -> bool {
        self.has_item_at(position)
    }

    #[inline(always)]
    fn size(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at(&self, position: usize) -> Option<impl std::ops::Deref<Target = Object>> {
        self.get(position)
    }
}

impl List {
    /// `self[start:stop:step] = value`, or with no value `del`.
    pub fn assign_slice(&self, bounds: Bounds, value: Option<&Object>) -> PyResult<()> {
        if value.is_some_and(|value| self.overwrite_run(bounds, value)) {
            return Ok(());
        }
        if value.is_some_and(|value| !value.is_iterable()) {
            return Err(raise!(TypeError, "must assign iterable to extended slice"));
        }
        let new = value.map(|value| if value.is(self) { self.snapshot() } else { value.to_vec() }).transpose()?;
        let selection = bounds.select(self.len());
        // What was replaced is released only once the list is whole again.
        let _replaced = self.edit(|items| match (selection.range(), new) {
            (Some(range), Some(mut new)) if new.len() == range.len() => {
                items[range].swap_with_slice(&mut new);
                Ok(new)
            }
            (Some(range), new) => items.splice(range, new.unwrap_or_default()),
            (None, None) => remove_selected(items, selection),
            (None, Some(mut new)) if new.len() == selection.count => {
                selection.positions().zip(new.iter_mut()).for_each(|(at, item)| std::mem::swap(&mut items[at], item));
                Ok(new)
            }
            (None, Some(new)) => {
                let (given, wanted) = (new.len(), selection.count);
                Err(raise!(ValueError, "attempt to assign sequence of size {given} to extended slice of size {wanted}"))
            }
        })?;
        self.trim();
        Ok(())
    }
}

fn remove_selected(items: &mut HeapVec<Owned>, selection: Selection) -> PyResult<HeapVec<Owned>> {
    let mut doomed = selection.positions();
    let (Some(first), last) = (doomed.next(), doomed.next_back()) else { return Ok(HeapVec::new()) };
    let (lowest, step) = (first.min(last.unwrap_or(first)), selection.step.unsigned_abs());
    let (length, mut kept) = (items.len(), lowest);
    let mut removed = HeapVec::with_capacity(selection.count)?;
    for position in lowest..length {
        let distance = position - lowest;
        if distance % step != 0 || distance / step >= selection.count {
            items.swap(kept, position);
            kept += 1;
        }
    }
    removed.extend((kept..length).filter_map(|_| items.pop())).map(|()| removed)
}

#[methods(METHODS)]
impl List {
    #[slot(new)]
    fn construct(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::unallocated(HeapVec::new()).allocate_as(class)
    }

    #[slot]
    fn init(&self, iterable: Option<&Object>) -> PyResult<()> {
        if !self.is_empty() {
            self.clear();
        }
        iterable.map_or(Ok(()), |iterable| self.extend(iterable))
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        self.show_items("[", "]", name!("[...]"))
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(other.downcast::<Self>().map(|other| match op.of_equality(false) {
            Some(answer) if self.len() != other.len() => answer.into_py(),
            _ => self.compare_items(other, op),
        }))
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn length_slot(&self) -> usize {
        self.len()
    }

    #[slot(contains)]
    fn has(&self, value: &Object) -> PyResult<bool> {
        Ok(self.find(value, 0..usize::MAX)?.is_some())
    }

    #[slot(item)]
    fn item_slot(&self, index: isize) -> PyResult<Owned> {
        self.get(index as usize).ok_or_else(|| raise!(IndexError, "list index out of range"))
    }

    #[slot(set_item)]
    fn set_item_slot(&self, index: isize, value: Option<&Object>) -> PyResult<()> {
        let old = match value {
            Some(value) => self.replace(index as usize, value.retain()).ok(),
            None => self.remove_at(index as usize),
        };
        old.map(drop).ok_or_else(|| raise!(IndexError, "list assignment index out of range"))
    }

    #[inline]
    fn absolute(&self, index: isize) -> isize {
        if index < 0 { index + self.len() as isize } else { index }
    }

    /// The item at an index, or a list of those in a slice.
    #[slot]
    #[method(name = "__getitem__")]
    fn subscript(&self, index: &Object) -> PyResult<Owned> {
        match Self::key(index)? {
            Key::Index(index) => self.item_slot(self.absolute(index)),
            Key::Slice(bounds) => self.slice(bounds).into_py(),
        }
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        match Self::key(key)? {
            Key::Index(index) => self.set_item_slot(self.absolute(index), value),
            Key::Slice(bounds) => self.assign_slice(bounds, value),
        }
    }

    #[slot]
    fn concat(&self, other: &Object) -> PyResult<Owned<Self>> {
        let refuse = || raise!(TypeError, "can only concatenate list (not \"{}\") to list", other.type_name());
        let other = other.downcast::<Self>().ok_or_else(refuse)?;
        let mut all = HeapVec::with_capacity(self.len() + other.len())?;
        self.copy_into(&mut all)?;
        other.copy_into(&mut all)?;
        Self::from_vec(all)
    }

    #[slot]
    fn repeat(&self, count: isize) -> PyResult<Owned<Self>> {
        Self::from_vec(self.edit(|items| repeated(items, count))?)
    }

    #[slot]
    fn inplace_concat(&self, other: &Object) -> PyResult<&Self> {
        self.extend(other).map(|()| self)
    }

    #[slot]
    fn inplace_repeat(&self, count: isize) -> PyResult<&Self> {
        if count != 1 {
            self.replace_all(self.edit(|items| repeated(items, count))?);
        }
        Ok(self)
    }

    #[slot(iter)]
    fn forwards(&self) -> PyResult<Owned> {
        ListIterator::over(self)
    }

    /// An iterator from the last item to the first.
    #[method]
    fn __reversed__(&self) -> PyResult<Owned<ReverseIterator>> {
        let (remaining, list) = (Cell::new(self.len()), Field::new(self.retain()));
        ReverseIterator { base: Object::blank(), remaining, list }.allocate()
    }

    /// The bytes that the list takes, without its items.
    #[method]
    fn __sizeof__(&self) -> usize {
        self.class().basic_size.get() + self.capacity() * size_of::<Owned>()
    }

    /// Adds an item at the end.
    #[method]
    fn append(&self, object: &Object) -> PyResult<()> {
        self.push(object.retain())
    }

    /// Adds the items of an iterable at the end.
    #[method(name = "extend")]
    fn extend_method(&self, iterable: &Object) -> PyResult<()> {
        self.extend(iterable)
    }

    /// Adds an item in front of the one at an index.
    #[method]
    pub fn insert(&self, index: isize, object: &Object) -> PyResult<()> {
        self.insert_at(insertion_point(index, self.len()), object)
    }

    /// Takes one item out and hands it back: the last, unless an index is given.
    #[method(name = "pop")]
    fn pop_method(&self, #[default(-1)] index: isize) -> PyResult<Owned> {
        within(index, self.len()).and_then(|position| self.remove_at(position)).ok_or_else(|| match self.is_empty() {
            true => raise!(IndexError, "pop from empty list"),
            false => raise!(IndexError, "pop index out of range"),
        })
    }

    /// Takes out the first item that equals a value, or raises ValueError.
    #[method]
    fn remove(&self, value: &Object) -> PyResult<()> {
        let position = self.find(value, 0..usize::MAX)?;
        self.remove_at(position.ok_or_else(|| raise!(ValueError, "list.remove(x): x not in list"))?);
        Ok(())
    }

    /// Takes out all the items.
    #[method]
    pub fn clear(&self) {
        self.release_items();
    }

    /// A new list of the same items.
    #[method]
    fn copy(&self) -> PyResult<Owned<Self>> {
        Self::from_vec(self.snapshot()?)
    }

    /// Turns the order of the items round.
    #[method]
    pub fn reverse(&self) {
        self.edit(|items| items.reverse());
    }

    /// The position of the first item that equals a value. Raises ValueError if there is none.
    #[method]
    fn index(
        &self,
        value: &Object,
        #[default(Limit(0))] start: Limit,
        #[default(Limit(isize::MAX))] stop: Limit,
    ) -> PyResult<usize> {
        self.find_between(value, start, stop)
    }

    /// How many items equal a value.
    #[method]
    fn count(&self, value: &Object) -> PyResult<usize> {
        self.occurrences(value)
    }

    /// Puts the items in ascending order: their own, or that of what `key` gives for each. Equal ones keep their order.
    #[method(name = "sort")]
    fn sort_method(
        &self,
        #[keyword]
        #[default(None)]
        key: Option<&Object>,
        #[default(false)] reverse: bool,
    ) -> PyResult<()> {
        self.sort_by(key, reverse)
    }
}

indexed_iterator!(ListIterator over List, List::get, List::new(), [name = "list_iterator", export = "PyListIter_Type"]);

impl ListIterator {
    #[inline(always)]
    pub fn advance(&self) -> Option<Owned> {
        self.step(List::get)
    }
}

#[layout]
pub struct ReverseIterator {
    base: Object,
    /// One more than the position of the next item.
    remaining: Cell<usize>,
    list: Field<List>,
}

#[class(
    name = "list_reverseiterator",
    export = "PyListRevIter_Type",
    flags(DISALLOW_INSTANTIATION),
    ends_quietly = true
)]
impl ReverseIterator {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let position = self.remaining.get().wrapping_sub(1);
        let item = self.list.get().and_then(|list| list.get(position));
        if item.is_some() {
            self.remaining.set(position)
        } else {
            self.list.set(None)
        }
        Ok(item)
    }

    /// How many items are left.
    #[method]
    fn __length_hint__(&self) -> usize {
        self.list.get().filter(|list| list.len() >= self.remaining.get()).map_or(0, |_| self.remaining.get())
    }

    /// Describes the iterator to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let reversed = crate::runtime::builtin(name!("reversed"))?;
        match self.list.get() {
            Some(list) => (reversed, (list,), self.remaining.get() as isize - 1).into_py(),
            None => (reversed, (List::new(),)).into_py(),
        }
    }

    /// Moves to a position.
    #[method]
    fn __setstate__(&self, state: isize) {
        self.list.get().inspect(|list| self.remaining.set((state.saturating_add(1).max(0) as usize).min(list.len())));
    }
}
