//! A deque's storage: a circular array. Nothing here runs Python code.

use crate::prelude::*;

/// The number of places is zero or a power of two, and those outside the run of items are empty.
#[derive(Default, Traverse)]
pub struct Ring {
    places: HeapVec<Option<Owned>>,
    start: usize,
    length: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Left,
    Right,
}

impl End {
    pub fn opposite(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }
}

impl Ring {
    const FEWEST_PLACES: usize = 8;
    /// A smaller array is not worth shrinking.
    const ALWAYS_KEPT: usize = 1024;

    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn memory_size(&self) -> usize {
        size_of_val(&*self.places)
    }

    #[inline]
    fn place_of(&self, index: usize) -> usize {
        self.start.wrapping_add(index) & self.places.len().wrapping_sub(1)
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<Owned> {
        (index < self.length).then(|| self.places[self.place_of(index)].clone())?
    }

    /// Changes an item that is there, and returns the old one.
    pub fn replace(&mut self, index: usize, item: Owned) -> Option<Owned> {
        let place = self.place_of(index);
        self.places[place].replace(item)
    }

    pub fn swap(&mut self, first: usize, second: usize) {
        let (first, second) = (self.place_of(first), self.place_of(second));
        self.places.swap(first, second);
    }

    #[inline]
    pub fn reserve(&mut self, additional: usize) -> PyResult<()> {
        if additional > self.places.len() - self.length {
            self.resize(self.length.saturating_add(additional))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn resize(&mut self, least: usize) -> PyResult<()> {
        let count = least.max(Self::FEWEST_PLACES).checked_next_power_of_two().unwrap_or(usize::MAX);
        let mut places = HeapVec::filled(count, None)?;
        for (index, new) in places[..self.length].iter_mut().enumerate() {
            let place = self.place_of(index);
            *new = self.places[place].take();
        }
        (self.places, self.start) = (places, 0);
        Ok(())
    }

    /// Gives back memory if the array is mostly empty.
    #[inline]
    pub fn trim(&mut self) {
        if self.places.len() > Self::ALWAYS_KEPT && self.length < self.places.len() / 8 {
            self.resize(self.length * 2).unwrap_or_else(Raised::clear);
        }
    }

    /// There must be room.
    #[inline]
    pub fn push(&mut self, end: End, item: Owned) {
        if end == End::Left {
            self.start = self.place_of(usize::MAX);
        }
        let previous = self.replace(if end == End::Left { 0 } else { self.length }, item);
        assert!(previous.is_none(), "room was reserved");
        self.length += 1;
    }

    #[inline]
    pub fn pop(&mut self, end: End) -> Option<Owned> {
        self.length = self.length.checked_sub(1)?;
        let place = self.place_of(if end == End::Left { 0 } else { self.length });
        if end == End::Left {
            self.start = self.place_of(1);
        }
        self.places[place].take()
    }

    /// Moves `steps` items from the right end to the left, or for a negative number the other way.
    pub fn rotate(&mut self, steps: isize) {
        let Some(steps) = steps.checked_rem_euclid(self.length as isize).map(isize::cast_unsigned) else { return };
        let (from, steps) =
            if steps <= self.length / 2 { (End::Right, steps) } else { (End::Left, self.length - steps) };
        for _ in 0..steps {
            if let Some(item) = self.pop(from) {
                self.push(from.opposite(), item);
            }
        }
    }

    /// There must be room.
    pub fn insert(&mut self, index: usize, item: Owned) {
        let length = self.length;
        if index < length / 2 {
            self.push(End::Left, item);
            (0..index).for_each(|at| self.swap(at, at + 1));
        } else {
            self.push(End::Right, item);
            (index..length).rev().for_each(|at| self.swap(at, at + 1));
        }
    }

    /// Takes out an item that is there.
    pub fn remove(&mut self, index: usize) -> Option<Owned> {
        if index < self.length / 2 {
            (0..index).rev().for_each(|at| self.swap(at, at + 1));
            self.pop(End::Left)
        } else {
            (index + 1..self.length).for_each(|at| self.swap(at - 1, at));
            self.pop(End::Right)
        }
    }
}
