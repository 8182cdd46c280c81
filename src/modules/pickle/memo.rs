//! The memos, by which an object that appears twice is pickled once.

use rustc_hash::FxBuildHasher;

use crate::heap::Charge;
use crate::object::{Visitor, no_memory};
use crate::prelude::*;

type Map<T> = hashbrown::HashMap<usize, (T, Owned), FxBuildHasher>;

/// Such a table is under a kilobyte, which `malloc` keeps at hand.
const FIRST_CAPACITY: usize = 28;

/// A hash table whose memory counts against the instance's limit.
#[derive(Default)]
struct Table<T> {
    map: Map<T>,
    charge: Charge,
}

impl<T> Table<T> {
    #[inline]
    fn insert(&mut self, key: usize, entry: (T, Owned)) -> PyResult<Option<Owned>> {
        if self.map.len() == self.map.capacity() {
            self.grow()?;
        }
        Ok(self.map.insert(key, entry).map(|(_, old)| old))
    }

    /// Moving the entries is much of what a short pickle costs, so small tables take long strides.
    #[cold]
    fn grow(&mut self) -> PyResult<()> {
        let length = self.map.len();
        let capacity = (length * if length < 10_000 { 4 } else { 2 }).max(FIRST_CAPACITY);
        // An eighth of the slots stay free, and each has a control byte.
        self.charge.set(capacity / 7 * 8 * (size_of::<(usize, (T, Owned))>() + 1))?;
        self.map.try_reserve(capacity - length).map_err(|_| no_memory())
    }
}

impl<T> std::ops::Deref for Table<T> {
    type Target = Map<T>;

    fn deref(&self) -> &Map<T> {
        &self.map
    }
}

/// The number of each object that has been written, by its address.
#[derive(Default)]
pub struct Numbers(Table<usize>);

impl Numbers {
    #[inline]
    pub fn get(&self, object: &Object) -> Option<usize> {
        self.0.get(&object.id()).map(|&(number, _)| number)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// What this replaces is the same object, so nothing is freed.
    pub fn set(&mut self, object: &Object, number: usize) -> PyResult<()> {
        self.0.insert(object.id(), (number, object.retain())).map(drop)
    }

    pub fn entries(&self) -> PyResult<HeapVec<(usize, Owned)>> {
        HeapVec::collect(self.0.values().cloned())
    }
}

impl Traverse for Numbers {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.0.values().for_each(|(_, object)| visit.object(object));
    }
}

/// The objects that have been read, by number. Picklers count from 0, and any other number costs no more than one entry.
#[derive(Default)]
pub struct Objects {
    counted: HeapVec<Owned>,
    scattered: Table<()>,
}

impl Objects {
    #[inline]
    pub fn get(&self, number: usize) -> Option<Owned> {
        self.counted.get(number).or_else(|| self.scattered.get(&number).map(|(_, object)| object)).cloned()
    }

    pub fn len(&self) -> usize {
        self.counted.len() + self.scattered.len()
    }

    /// Returns what had the number, to be dropped when the memo is no longer borrowed.
    #[inline]
    pub fn replace(&mut self, number: usize, object: Owned) -> PyResult<Option<Owned>> {
        if let Some(old) = self.counted.get_mut(number) {
            return Ok(Some(std::mem::replace(old, object)));
        }
        if number > self.counted.len() || !self.scattered.is_empty() {
            return self.scattered.insert(number, ((), object));
        }
        self.counted.push(object).map(|()| None)
    }

    pub fn entries(&self) -> PyResult<HeapVec<(usize, Owned)>> {
        let scattered = self.scattered.iter().map(|(&number, (_, object))| (number, object.clone()));
        HeapVec::collect(self.counted.iter().cloned().enumerate().chain(scattered))
    }
}

impl Traverse for Objects {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.counted.iter().chain(self.scattered.values().map(|(_, object)| object)).for_each(|it| visit.object(it));
    }
}
