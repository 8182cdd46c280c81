//! The callbacks through which C tools follow changes to types, dicts, functions, code and contexts.

use std::cell::Cell;

use super::PyResult;

/// An object says which watchers it has in one byte.
const MOST: usize = 8;

/// The signature of one kind of callback.
pub trait Watcher: Copy + 'static {
    /// What messages call the watched objects.
    const KIND: &'static str;
    /// The numbers below this are never given out, as in CPython, which keeps them for itself.
    const FIRST: usize = 0;
    /// How the messages about a wrong number begin.
    const OPENINGS: [&'static str; 2] = ["Invalid", "No"];

    /// Where its code is.
    fn address(self) -> usize;
}

/// An instance's callbacks of one kind, by number: `state::<Watchers<F>>()`.
pub struct Watchers<F>([Cell<Option<F>>; MOST]);

impl<F> Default for Watchers<F> {
    fn default() -> Self {
        Self([const { Cell::new(None) }; MOST])
    }
}

impl<F: Watcher> Watchers<F> {
    pub fn add(&self, callback: F) -> PyResult<i32> {
        let free = (F::FIRST..MOST).find(|&number| self.0[number].get().is_none());
        let number = free.ok_or_else(|| raise!(RuntimeError, "no more {} watcher IDs available", F::KIND))?;
        self.0[number].set(Some(callback));
        Ok(number as i32)
    }

    /// The bit that stands for a watcher, which must be there.
    pub fn check(&self, number: i32) -> PyResult<u8> {
        match self.0.get(number as usize).map(Cell::get) {
            None => Err(raise!(ValueError, "{} {} watcher ID {number}", F::OPENINGS[0], F::KIND)),
            Some(None) => Err(raise!(ValueError, "{} {} watcher set for ID {number}", F::OPENINGS[1], F::KIND)),
            Some(Some(_)) => Ok(1 << number),
        }
    }

    pub fn clear(&self, number: i32) -> PyResult<()> {
        self.check(number).map(|_| self.0[number as usize].set(None))
    }

    /// Clears those whose code is not at a wanted address.
    pub fn retain(&self, is_wanted: fn(usize) -> bool) {
        self.0.iter().for_each(|place| place.update(|watcher| watcher.filter(|it| is_wanted(it.address()))));
    }

    /// The watchers that have their bit in `mask`, with their numbers. One may clear a later one.
    pub fn each(&self, mask: u8) -> impl Iterator<Item = (usize, F)> {
        (0..MOST)
            .filter(move |number| mask >> number & 1 != 0)
            .filter_map(|number| Some((number, self.0[number].get()?)))
    }
}
