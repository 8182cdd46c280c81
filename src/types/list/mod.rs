//! The layout of `list`. No borrow of the items may outlast anything that runs Python code, which can change them.

mod merge;
mod method_table;
mod methods;
mod sort;

use std::cell::UnsafeCell;
use std::mem;

pub use methods::ListIterator;

use super::generic_alias::SUBSCRIPTABLE;
use super::slice::Bounds;
use crate::object::Visitor;
use crate::prelude::*;

#[layout(custom_traverse)]
pub struct List {
    base: Object,
    /// An item is null only while C code is filling the list in.
    items: UnsafeCell<HeapVec<Owned>>,
}

pin_layout!(List: 40, items @ 16);

/// Copies `new` over `items`, if that cannot release the last reference to any of them.
fn overwrite_if_inert(items: &mut [Owned], new: &[Owned]) -> bool {
    let is_inert = items.iter().all(|item| item.reference_count() as usize > items.len());
    if is_inert {
        items.clone_from_slice(new);
    }
    is_inert
}

#[expect(unsafe_code)]
impl List {
    /// The struct for [`Allocate::allocate_as`].
    #[inline(always)]
    pub fn unallocated(items: HeapVec<Owned>) -> Self {
        Self { base: Object::blank(), items: UnsafeCell::new(items) }
    }

    #[inline]
    pub fn new() -> PyResult<Owned<Self>> {
        Self::unallocated(HeapVec::new()).allocate_core()
    }

    #[inline(always)]
    pub fn from_vec(items: HeapVec<Owned>) -> PyResult<Owned<Self>> {
        // SAFETY: a new list has nothing to drop.
        Self::new().inspect(|list| unsafe { list.items.get().write(items) })
    }

    /// # Safety
    /// While the borrow lives, no Python code runs, nothing is released, and the list is not changed.
    #[inline(always)]
    unsafe fn items(&self) -> &[Owned] {
        // SAFETY: as the caller promises.
        unsafe { &*self.items.get() }
    }

    /// A list of nulls, as C expects a new one.
    ///
    /// # Safety
    /// It is filled in before anything reads its items. It may be traversed or released meanwhile.
    pub unsafe fn unfilled(length: usize) -> PyResult<Owned<Self>> {
        let (list, mut items) = (Self::new()?, HeapVec::<Owned>::with_capacity(length)?);
        // SAFETY: there is room for that many, and the list allows for nulls.
        unsafe {
            if length > 0 {
                items.raw().write_bytes(0, length);
                items.set_len(length);
            }
        }
        list.replace_all(items);
        Ok(list)
    }

    /// The items as C sees them, which may be null.
    ///
    /// # Safety
    /// As for [`Self::storage`].
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn nullable_storage(&self) -> &mut HeapVec<Option<Owned>> {
        // SAFETY: an `Option<Owned>` has the layout of an `Owned`, and admits null too.
        unsafe { &mut *self.items.get().cast() }
    }

    /// A list of anything that converts to objects, results included.
    pub fn collect<T: IntoPy>(items: impl IntoIterator<Item = T>) -> PyResult<Owned<Self>> {
        Self::from_vec(HeapVec::try_collect(items.into_iter().map(T::into_py))?)
    }

    /// The items themselves.
    ///
    /// # Safety
    /// While the borrow lives, no Python code runs, nothing is released, and the list is not used otherwise.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn storage(&self) -> &mut HeapVec<Owned> {
        // SAFETY: as the caller promises.
        unsafe { &mut *self.items.get() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        // SAFETY: only the length is read.
        unsafe { self.storage() }.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn capacity(&self) -> usize {
        // SAFETY: only the capacity is read.
        unsafe { self.storage() }.capacity()
    }

    /// False for a position that C code has yet to fill in.
    fn has_item_at(&self, position: usize) -> bool {
        // SAFETY: only a pointer is read.
        unsafe { self.nullable_storage() }.get(position).is_some_and(Option::is_some)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Owned> {
        // SAFETY: the index is checked, and the item is retained at once.
        (index < self.len()).then(|| unsafe { &*self.storage().raw().add(index) }.clone())
    }

    /// Changes an item and returns the old one, or gives the new one back if there is no such index.
    #[inline(always)]
    pub fn replace(&self, index: usize, item: Owned) -> Result<Owned, Owned> {
        // SAFETY: both items are moved, not released.
        match unsafe { self.storage() }.get_mut(index) {
            Some(slot) => Ok(mem::replace(slot, item)),
            None => Err(item),
        }
    }

    /// Exchanges two items, which must both be there.
    #[inline(always)]
    pub fn swap(&self, first: usize, second: usize) {
        // SAFETY: both items are moved, not released.
        unsafe { self.storage() }.swap(first, second);
    }

    #[inline(always)]
    pub fn push(&self, item: Owned) -> PyResult<()> {
        // SAFETY: making room runs no Python code, and after it the push cannot fail and release the item.
        unsafe { self.storage().reserve(1).and_then(|()| self.storage().push(item)) }
    }

    #[inline(always)]
    pub fn pop(&self) -> Option<Owned> {
        // SAFETY: the item is moved, not released.
        unsafe { self.storage() }.pop()
    }

    #[inline(always)]
    fn insert_at(&self, position: usize, item: &Object) -> PyResult<()> {
        // SAFETY: making room runs no Python code, and the caller keeps the item alive.
        unsafe { self.storage() }.insert(position, item.retain())
    }

    /// Takes out the item at a position, if there is one.
    #[inline]
    pub fn remove_at(&self, position: usize) -> Option<Owned> {
        let item = match position.wrapping_add(1) == self.len() {
            true => self.pop(),
            // SAFETY: the item is moved, not released.
            false => (position < self.len()).then(|| unsafe { self.storage() }.remove(position)),
        };
        self.trim();
        item
    }

    /// Overwriting a run with as many items needs no copy of them, unless a release could run Python in between. It tells
    /// whether it has done that.
    #[inline]
    pub fn overwrite_run(&self, bounds: Bounds, value: &Object) -> bool {
        let Some(source) = value.exact::<Self>().filter(|source| !source.is(self)) else { return false };
        let range = bounds.select(self.len()).range().filter(|range| range.len() == source.len());
        // SAFETY: the two lists differ, and nothing is freed.
        range.is_some_and(|range| unsafe { overwrite_if_inert(&mut self.storage()[range], source.items()) })
    }

    /// Exchanges all the items.
    #[inline]
    pub fn replace_all(&self, items: HeapVec<Owned>) -> HeapVec<Owned> {
        // SAFETY: the items are moved, not released.
        mem::replace(unsafe { self.storage() }, items)
    }

    /// Lends out the items. The list is empty meanwhile, so `work` should neither run Python code nor release anything.
    #[inline(always)]
    pub fn edit<R>(&self, work: impl FnOnce(&mut HeapVec<Owned>) -> R) -> R {
        let mut items = self.replace_all(HeapVec::new());
        let result = work(&mut items);
        self.replace_all(items);
        result
    }

    /// Gives memory back if most of the array is unused.
    #[inline(always)]
    fn trim(&self) {
        // SAFETY: resizing runs no Python code.
        let items = unsafe { self.storage() };
        if items.capacity() > items.len() * 4 + 32 {
            items.shrink_to(items.len() * 2 + 8);
        }
    }

    /// A copy of the items as they are now.
    #[inline]
    pub fn snapshot(&self) -> PyResult<HeapVec<Owned>> {
        // SAFETY: neither copying nor a stop runs Python code.
        Pace::copy(unsafe { self.items() })
    }

    #[inline(always)]
    fn copy_into(&self, all: &mut HeapVec<Owned>) -> PyResult<()> {
        // SAFETY: neither copying nor a stop runs Python code.
        Pace::extend(all, unsafe { self.items() })
    }

    /// `self[start:stop:step]`.
    pub fn slice(&self, bounds: Bounds) -> PyResult<Owned<Self>> {
        // SAFETY: neither copying nor a stop runs Python code.
        let (selection, items) = (bounds.select(self.len()), unsafe { self.items() });
        Self::from_vec(match selection.range() {
            Some(range) => Pace::copy(&items[range]),
            None => Pace::from_fn(selection.count, |index| items[selection.position(index)].clone()),
        }?)
    }

    /// The items, each read when its turn comes, as a `for` loop does.
    pub fn iter(&self) -> impl Iterator<Item = Owned> {
        (0..).map_while(|index| self.get(index))
    }

    /// Appends the items of any iterable.
    pub fn extend(&self, iterable: &Object) -> PyResult<()> {
        if let Some(tuple) = iterable.exact::<Tuple>() {
            // SAFETY: neither copying nor a stop runs Python code.
            return Pace::extend(unsafe { self.storage() }, tuple.items());
        }
        if iterable.is(self) {
            let items = self.snapshot()?;
            return self.edit(|own| Pace::extend(own, &items));
        }
        if let Some(other) = iterable.exact::<Self>() {
            // SAFETY: likewise, and the two lists differ.
            return other.copy_into(unsafe { self.storage() });
        }
        let (mut items, expected) = (iterable.iterate()?, iterable.expected_length()?);
        // SAFETY: making room runs no Python code.
        unsafe { self.storage() }.reserve(expected)?;
        items.try_for_each(|item| self.push(item?)).map(|()| self.trim())
    }

    /// From the last to the first, as finalizers can tell.
    #[inline]
    fn release_items(&self) {
        // SAFETY: the items are moved out before any is released.
        let mut items = mem::take(unsafe { self.nullable_storage() });
        while items.pop().is_some() {}
    }
}

#[expect(unsafe_code)]
impl Drop for List {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: nothing else can see a dead list, and each item is dropped once. The field then frees the array.
        unsafe {
            let items = self.nullable_storage();
            let (start, length) = (items.raw(), items.len());
            (0..length).rev().for_each(|index| start.add(index).drop_in_place());
            items.set_len(0);
        }
    }
}

#[expect(unsafe_code)]
impl Traverse for List {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        // SAFETY: a visitor runs no Python code.
        unsafe { self.nullable_storage() }.traverse(visit);
    }

    fn break_cycles(&self) {
        self.release_items();
    }
}

/// A mutable sequence.
#[class(
    name = "list", export = "PyList_Type", subclass_flag = LIST_SUBCLASS, flags(BASE_TYPE, MATCH_SELF, SEQUENCE),
    doc_signature = "(iterable=(), /)", setup = method_table::install, include(methods::METHODS, SUBSCRIPTABLE),
    ends_quietly = true
)]
impl List {}
