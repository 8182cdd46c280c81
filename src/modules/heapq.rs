//! `_heapq`: binary heaps in lists.

use crate::prelude::*;

/// A list as a heap with its least item first, or with `MAX` its greatest.
struct Heap<'a, const MAX: bool>(&'a List);

type MinHeap<'a> = Heap<'a, false>;
type MaxHeap<'a> = Heap<'a, true>;

#[cold]
fn empty() -> Raised {
    raise!(IndexError, "index out of range")
}

impl<'a, const MAX: bool> Heap<'a, MAX> {
    fn of(list: &'a List) -> Self {
        Self(list)
    }

    #[inline(always)]
    fn outranks(first: &Object, second: &Object) -> PyResult<bool> {
        if MAX { second.is_less_than(first) } else { first.is_less_than(second) }
    }

    /// Compares the items at two positions. On success the list has the length that it had.
    #[inline(always)]
    fn outranks_at(&self, first: usize, second: usize) -> PyResult<bool> {
        let length = self.0.len();
        let answer = self.0.get(first).zip(self.0.get(second)).map(|(first, second)| Self::outranks(&first, &second));
        let answer = answer.ok_or_else(empty)??;
        if self.0.len() == length {
            Ok(answer)
        } else {
            Err(raise!(RuntimeError, "list changed size during iteration"))
        }
    }

    /// Moves an item towards `top` for as long as it outranks its parent.
    fn raise(&self, top: usize, mut position: usize) -> PyResult<()> {
        while position > top && self.outranks_at(position, (position - 1) / 2)? {
            self.0.swap(position, (position - 1) / 2);
            position = (position - 1) / 2;
        }
        Ok(())
    }

    /// Moves an item down to its place. That is mostly near the bottom, so it takes fewer comparisons to go all the
    /// way and come back.
    fn sink(&self, top: usize) -> PyResult<()> {
        let (length, mut position) = (self.0.len(), top);
        while position < length / 2 {
            let left = 2 * position + 1;
            let child = left + usize::from(left + 1 < length && !self.outranks_at(left, left + 1)?);
            self.0.swap(position, child);
            position = child;
        }
        self.raise(top, position)
    }

    fn push(&self, item: &Object) -> PyResult<()> {
        self.0.push(item.retain())?;
        self.raise(0, self.0.len() - 1)
    }

    fn replace(&self, item: Owned) -> PyResult<Owned> {
        let first = self.0.replace(0, item).map_err(|_| empty())?;
        self.sink(0).map(|()| first)
    }

    fn pop(&self) -> PyResult<Owned> {
        let last = self.0.remove_at(self.0.len().wrapping_sub(1)).ok_or_else(empty)?;
        if self.0.is_empty() { Ok(last) } else { self.replace(last) }
    }

    fn push_and_pop(&self, item: &Object) -> PyResult<Owned> {
        let enters = self.0.get(0).map_or(Ok(false), |first| Self::outranks(&first, item))?;
        if enters { self.replace(item.retain()) } else { Ok(item.retain()) }
    }

    fn build(&self) -> PyResult<()> {
        (0..self.0.len() / 2).rev().try_for_each(|position| poll().and_then(|()| self.sink(position)))
    }
}

pub struct HeapQueue;

/// Binary heaps in lists: no item is less than the one at (position - 1) // 2, or in a max-heap greater.
#[module(name = "_heapq")]
impl HeapQueue {
    /// Adds an item to a heap.
    #[function]
    fn heappush(heap: &List, item: &Object) -> PyResult<()> {
        MinHeap::of(heap).push(item)
    }

    /// Takes the least item out of a heap, and returns it.
    #[function]
    fn heappop(heap: &List) -> PyResult<Owned> {
        MinHeap::of(heap).pop()
    }

    /// Pops and then pushes, in one step.
    #[function]
    fn heapreplace(heap: &List, item: &Object) -> PyResult<Owned> {
        MinHeap::of(heap).replace(item.retain())
    }

    /// Pushes and then pops, in one step.
    #[function]
    fn heappushpop(heap: &List, item: &Object) -> PyResult<Owned> {
        MinHeap::of(heap).push_and_pop(item)
    }

    /// Rearranges a list into a heap, in linear time.
    #[function]
    fn heapify(heap: &List) -> PyResult<()> {
        MinHeap::of(heap).build()
    }

    /// Adds an item to a max-heap.
    #[function]
    fn heappush_max(heap: &List, item: &Object) -> PyResult<()> {
        MaxHeap::of(heap).push(item)
    }

    /// Takes the greatest item out of a max-heap, and returns it.
    #[function]
    fn heappop_max(heap: &List) -> PyResult<Owned> {
        MaxHeap::of(heap).pop()
    }

    /// Pops from a max-heap and then pushes, in one step.
    #[function]
    fn heapreplace_max(heap: &List, item: &Object) -> PyResult<Owned> {
        MaxHeap::of(heap).replace(item.retain())
    }

    /// Pushes to a max-heap and then pops, in one step.
    #[function]
    fn heappushpop_max(heap: &List, item: &Object) -> PyResult<Owned> {
        MaxHeap::of(heap).push_and_pop(item)
    }

    /// Rearranges a list into a max-heap, in linear time.
    #[function]
    fn heapify_max(heap: &List) -> PyResult<()> {
        MaxHeap::of(heap).build()
    }
}
