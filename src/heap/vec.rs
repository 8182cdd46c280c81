//! A growable array in the instance's heap: counted, and failing with `MemoryError` where `Vec` would abort.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::{self, NonNull};
use std::{fmt, slice};

use crate::object::{PyResult, no_memory, thread};

/// The fields are in the order of a list's, and all zeroes is an empty array.
#[repr(C)]
pub struct HeapVec<T> {
    length: usize,
    items: *mut T,
    capacity: usize,
}

pin_layout!(HeapVec<u8>: 24, length @ 0, items @ 8, capacity @ 16);

impl<T> HeapVec<T> {
    pub const fn new() -> Self {
        const { assert!(align_of::<T>() <= super::ALIGNMENT) };
        Self { length: 0, items: ptr::null_mut(), capacity: 0 }
    }

    #[inline(always)]
    pub fn with_capacity(capacity: usize) -> PyResult<Self> {
        Ok(Self { length: 0, items: if capacity == 0 { ptr::null_mut() } else { Self::allocate(capacity)? }, capacity })
    }

    #[inline]
    fn allocate(capacity: usize) -> PyResult<*mut T> {
        super::allocate(capacity.saturating_mul(size_of::<T>())).map(|block| block.as_ptr().cast())
    }

    /// Collects items that may fail, stopping at the first failure.
    pub fn try_collect(items: impl IntoIterator<Item = PyResult<T>>) -> PyResult<Self> {
        let items = items.into_iter();
        let mut collected = Self::with_capacity(items.size_hint().0)?;
        for item in items {
            collected.push(item?)?;
        }
        Ok(collected)
    }

    /// The array of `make(index)` for each index.
    #[inline(always)]
    pub fn from_fn(length: usize, mut make: impl FnMut(usize) -> T) -> PyResult<Self> {
        let mut all = Self::with_capacity(length)?;
        // SAFETY: there is room for that many. A panic leaks those that were written.
        (0..length).for_each(|index| unsafe { all.items.add(index).write(make(index)) });
        all.length = length;
        Ok(all)
    }

    pub fn collect(items: impl IntoIterator<Item = T>) -> PyResult<Self> {
        Self::try_collect(items.into_iter().map(Ok))
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The array itself, which is null while there is no capacity.
    #[inline(always)]
    pub fn raw(&self) -> *mut T {
        self.items
    }

    /// # Safety
    /// The first `length` items are initialized, and fit the capacity.
    #[inline(always)]
    pub unsafe fn set_len(&mut self, length: usize) {
        self.length = length;
    }

    /// Makes room for `additional` more items, with some to spare if it has to grow.
    #[inline(always)]
    pub fn reserve(&mut self, additional: usize) -> PyResult<()> {
        if additional <= self.capacity - self.length {
            return Ok(());
        }
        std::hint::cold_path();
        self.grow(additional)
    }

    #[inline(never)]
    fn grow(&mut self, additional: usize) -> PyResult<()> {
        // Short arrays double, since they move on each step. Long ones are resized in place, and waste less.
        let (least, short) =
            const { (if size_of::<T>() == 1 { 64 } else { 4 }, if size_of::<T>() == 1 { 512 } else { 64 }) };
        let step = if self.capacity < short { self.capacity.max(least) } else { self.capacity / 4 };
        let capacity = self.length.saturating_add(additional).max(self.capacity + step);
        if self.items.is_null() {
            (self.items, self.capacity) = (Self::allocate(capacity)?, capacity);
            return Ok(());
        }
        self.set_capacity(capacity).ok_or_else(no_memory)
    }

    fn set_capacity(&mut self, capacity: usize) -> Option<()> {
        let size = capacity.checked_mul(size_of::<T>())?;
        // SAFETY: `items` is null or this array's block.
        self.items = unsafe { thread().heap().try_reallocate(self.items.cast(), size) }?.as_ptr().cast();
        self.capacity = capacity;
        Some(())
    }

    /// Gives back spare capacity, if a smaller block can be had.
    pub fn shrink_to(&mut self, capacity: usize) {
        if capacity.max(self.length) < self.capacity {
            self.set_capacity(capacity.max(self.length));
        }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) -> PyResult<()> {
        self.reserve(1)?;
        // SAFETY: there is room for one more.
        unsafe { self.items.add(self.length).write(item) };
        self.length += 1;
        Ok(())
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.length = self.length.checked_sub(1)?;
        // SAFETY: the item was the last, and is no longer counted.
        Some(unsafe { self.items.add(self.length).read() })
    }

    pub fn insert(&mut self, index: usize, item: T) -> PyResult<()> {
        assert!(index <= self.length);
        self.reserve(1)?;
        // SAFETY: there is room for the tail to move up by one.
        unsafe {
            let gap = self.items.add(index);
            gap.copy_to(gap.add(1), self.length - index);
            gap.write(item);
        }
        self.length += 1;
        Ok(())
    }

    pub fn remove(&mut self, index: usize) -> T {
        assert!(index < self.length);
        self.length -= 1;
        // SAFETY: the item is read once, and the tail moves down over it.
        unsafe {
            let gap = self.items.add(index);
            let item = gap.read();
            gap.copy_from(gap.add(1), self.length - index);
            item
        }
    }

    /// Replaces a range with other items, and returns those that were there. On failure nothing has changed.
    pub fn splice(&mut self, range: Range<usize>, mut replacement: Self) -> PyResult<Self> {
        let (gone, added) = (self[range.clone()].len(), replacement.length);
        let mut removed = Self::with_capacity(gone)?;
        self.reserve(added.saturating_sub(gone))?;
        // SAFETY: all three arrays have the room, and each item ends up counted in exactly one.
        unsafe {
            let gap = self.as_mut_ptr().add(range.start);
            removed.as_mut_ptr().copy_from_nonoverlapping(gap, gone);
            gap.add(gone).copy_to(gap.add(added), self.length - range.end);
            gap.copy_from_nonoverlapping(replacement.as_ptr(), added);
        }
        (self.length, removed.length, replacement.length) = (self.length - gone + added, gone, 0);
        Ok(removed)
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> PyResult<()> {
        let mut items = items.into_iter();
        self.reserve(items.size_hint().0)?;
        items.try_for_each(|item| self.push(item))
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        if let Some(surplus) = self.get_mut(length..).map(ptr::from_mut) {
            self.length = length;
            // SAFETY: these items are no longer counted.
            unsafe { surplus.drop_in_place() };
        }
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }

    #[inline(always)]
    fn start(&self) -> *mut T {
        NonNull::new(self.items).unwrap_or(NonNull::dangling()).as_ptr()
    }
}

impl<T: Clone> HeapVec<T> {
    #[inline(always)]
    pub fn from_slice(items: &[T]) -> PyResult<Self> {
        let mut copy = Self::with_capacity(items.len())?;
        // SAFETY: there is room for as many.
        unsafe { copy.write_slice(items) };
        Ok(copy)
    }

    pub fn filled(length: usize, item: T) -> PyResult<Self> {
        let mut filled = Self::with_capacity(length)?;
        filled.resize(length, item)?;
        Ok(filled)
    }

    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) -> PyResult<()> {
        // SAFETY: the room is made first.
        self.reserve(items.len()).map(|()| unsafe { self.write_slice(items) })
    }

    /// # Safety
    /// There is room past the end for as many items.
    #[inline(always)]
    unsafe fn write_slice(&mut self, items: &[T]) {
        // SAFETY: as the caller promises, and the items are counted once written.
        unsafe {
            slice::from_raw_parts_mut(self.start().add(self.length).cast::<std::mem::MaybeUninit<T>>(), items.len())
                .write_clone_of_slice(items);
        }
        self.length += items.len();
    }

    pub fn resize(&mut self, length: usize, item: T) -> PyResult<()> {
        self.truncate(length);
        self.reserve(length - self.length)?;
        let start = self.items;
        // SAFETY: there is room up to `length`.
        (self.length..length).for_each(|index| unsafe { start.add(index).write(item.clone()) });
        self.length = length;
        Ok(())
    }
}

impl<T> Default for HeapVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for HeapVec<T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(block) = NonNull::new(self.items) {
            // SAFETY: the items and their block are this array's alone.
            unsafe {
                ptr::slice_from_raw_parts_mut(self.items, self.length).drop_in_place();
                super::free(block.cast());
            }
        }
    }
}

impl<T> Deref for HeapVec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `length` items are initialized.
        unsafe { slice::from_raw_parts(self.start(), self.length) }
    }
}

impl<T> DerefMut for HeapVec<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the first `length` items are initialized.
        unsafe { slice::from_raw_parts_mut(self.start(), self.length) }
    }
}

impl<T: fmt::Debug> fmt::Debug for HeapVec<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

pub struct IntoIter<T> {
    /// Only holds the block: its length is zero.
    block: HeapVec<ManuallyDrop<T>>,
    remaining: Range<usize>,
}

impl<T> IntoIterator for HeapVec<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        let Self { length, items, capacity } = *ManuallyDrop::new(self);
        IntoIter { block: HeapVec { length: 0, items: items.cast(), capacity }, remaining: 0..length }
    }
}

impl<'a, T> IntoIterator for &'a HeapVec<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        // SAFETY: each index is produced once.
        self.remaining.next().map(|index| ManuallyDrop::into_inner(unsafe { self.block.items.add(index).read() }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.remaining.size_hint()
    }
}

impl<T> DoubleEndedIterator for IntoIter<T> {
    fn next_back(&mut self) -> Option<T> {
        // SAFETY: each index is produced once.
        self.remaining.next_back().map(|index| ManuallyDrop::into_inner(unsafe { self.block.items.add(index).read() }))
    }
}

impl<T> ExactSizeIterator for IntoIter<T> {}

impl<T> Drop for IntoIter<T> {
    fn drop(&mut self) {
        self.for_each(drop);
    }
}
