//! All that borrows a dict's entries: searching for a key, and reading by position. No borrow outlasts anything that
//! could change the table.

#![expect(unsafe_code)]

use std::ptr::NonNull;

use super::table::Verdict;
use super::watchers::Event;
use crate::object::held_back::hold_back;
use crate::object::{Visitor, release};
use crate::prelude::*;

impl Dict {
    /// The position of a key's entry, which holds until Python code next runs.
    #[inline]
    pub fn position(&self, key: &Object, hash: isize) -> PyResult<Option<usize>> {
        // SAFETY: the judge changes nothing.
        let first =
            unsafe { self.table.search(hash, |position, other| Verdict::Stop(other.is(key).then_some(position))) };
        match first {
            Some(None) => self.position_by_equality(key, hash),
            found => Ok(found.flatten()),
        }
    }

    /// The position of this very object among the keys. No Python code runs.
    pub fn identical_position(&self, key: &Object, hash: isize) -> Option<usize> {
        // SAFETY: the judge changes nothing.
        unsafe {
            self.table
                .search(hash, |position, other| if other.is(key) { Verdict::Stop(position) } else { Verdict::Continue })
        }
    }

    /// A key's value or its absence, unless finding out could run Python code.
    ///
    /// # Safety
    /// The value is not used after the dict may have changed.
    #[inline(always)]
    pub unsafe fn get_quietly(&self, key: &Object) -> Option<Option<&Object>> {
        // SAFETY: as the caller promises.
        unsafe { self.get_at_once(key).or_else(|| self.get_by_quiet_equality(key)) }
    }

    /// The same, unless finding out takes any call.
    ///
    /// # Safety
    /// As for [`Self::get_quietly`].
    #[inline(always)]
    pub unsafe fn get_at_once(&self, key: &Object) -> Option<Option<&Object>> {
        // SAFETY: as the caller promises. An entry that has a key has a value.
        unsafe {
            Some(self.table.find_identical(key, key.hash_at_once()?)?.map(|it| it.value.peek().unwrap_unchecked()))
        }
    }

    /// # Safety
    /// As for [`Self::get_quietly`].
    #[inline(never)]
    unsafe fn get_by_quiet_equality(&self, key: &Object) -> Option<Option<&Object>> {
        let judge = |position, other: &Object| match key.equals_quietly(other) {
            Some(false) => Verdict::Continue,
            equal => Verdict::Stop(equal.map(|_| position)),
        };
        // SAFETY: the judge changes nothing, and the position was just found.
        unsafe {
            let found = self.table.search(key.hash_quietly()?, judge);
            found.map_or(Some(None), |position| Some(self.table.entry(position?).value.peek()))
        }
    }

    #[inline(never)]
    fn position_by_equality(&self, key: &Object, hash: isize) -> PyResult<Option<usize>> {
        // The judge stops with no position if `__eq__` changed the dict, and then the search starts again.
        let mut judge = |position: usize, other: &Object| {
            if let Some(is_equal) = key.equals_at_once(other) {
                return if is_equal { Verdict::Stop(Ok(Some(position))) } else { Verdict::Continue };
            }
            let (other, before) = (other.retain(), self.table.fingerprint());
            let equal = other.equals(key);
            // SAFETY: the entries are only read.
            let is_in_place = unsafe { self.table.entries() }.get(position).is_some_and(|it| it.key.holds(&other));
            match equal {
                Err(raised) => Verdict::Stop(Err(raised)),
                Ok(_) if before != self.table.fingerprint() || !is_in_place => Verdict::Stop(Ok(None)),
                Ok(true) => Verdict::Stop(Ok(Some(position))),
                Ok(false) => Verdict::Continue,
            }
        };
        loop {
            // SAFETY: the judge stops if the table has changed.
            match unsafe { self.table.search(hash, &mut judge) }.transpose()? {
                Some(None) => poll()?,
                found => return Ok(found.flatten()),
            }
        }
    }

    #[inline]
    pub fn get_hashed(&self, key: &Object, hash: isize) -> PyResult<Option<Owned>> {
        // SAFETY: the position was just found.
        Ok(self.position(key, hash)?.and_then(|position| unsafe { self.table.entry(position) }.value.get()))
    }

    /// [`Self::replace_hashed`], once the watchers have been told.
    #[inline(always)]
    pub(super) fn replace_unwatched(&self, key: &Object, hash: isize, value: Owned) -> PyResult<Option<Owned>> {
        match self.position(key, hash)? {
            // SAFETY: the position was just found.
            Some(position) => Ok(unsafe { self.table.entry(position) }.value.replace(value)),
            None => self.table.append(hash, key.retain(), value).map(|()| None),
        }
    }

    /// One past the last position that may hold an entry.
    #[inline(always)]
    pub fn end(&self) -> usize {
        // SAFETY: only the length is read.
        unsafe { self.table.entries() }.len()
    }

    /// The first position from `start` on that holds an entry.
    #[inline(always)]
    pub fn next_position(&self, start: usize) -> Option<usize> {
        // SAFETY: the entries are only read.
        Some(start + unsafe { self.table.entries() }.get(start..)?.iter().position(|entry| entry.key.is_set())?)
    }

    /// The last position before `end` that holds an entry. There is none if the table no longer reaches that far.
    #[inline]
    pub fn previous_position(&self, end: usize) -> Option<usize> {
        // SAFETY: the entries are only read.
        unsafe { self.table.entries() }.get(..end)?.iter().rposition(|entry| entry.key.is_set())
    }

    #[inline(always)]
    pub fn entry_at(&self, position: usize) -> Option<(Owned, Owned)> {
        self.key_at(position).zip(self.value_at(position))
    }

    #[inline(always)]
    pub fn key_at(&self, position: usize) -> Option<Owned> {
        // SAFETY: the key is retained at once.
        unsafe { self.table.entries() }.get(position)?.key.get()
    }

    #[inline(always)]
    pub fn value_at(&self, position: usize) -> Option<Owned> {
        // SAFETY: the value is retained at once.
        unsafe { self.table.entries() }.get(position)?.value.get()
    }

    #[inline(always)]
    pub fn hash_at(&self, position: usize) -> Option<isize> {
        // SAFETY: the entry is only read.
        unsafe { self.table.entries() }.get(position).map(|entry| entry.hash.get())
    }

    /// The place of the value at a position, if that very key is there: what a specialized site checks.
    ///
    /// # Safety
    /// The field is not used after Python code runs, and is not emptied.
    #[inline(always)]
    pub unsafe fn field_if_key(&self, position: usize, key: &Object) -> Option<&Field> {
        // SAFETY: as the caller promises.
        let entry = (position < self.end()).then(|| unsafe { self.table.entry(position) })?;
        entry.key.holds(key).then_some(&entry.value)
    }

    /// # Safety
    /// As for [`Self::field_if_key`], and the position was found while the dict had its present [`Self::keys_version`].
    #[inline(always)]
    pub unsafe fn field_at(&self, position: usize) -> &Field {
        // SAFETY: as the caller promises.
        unsafe { &self.table.entry(position).value }
    }
}

impl Traverse for Dict {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        // SAFETY: a visitor runs no Python code.
        for entry in unsafe { self.table.entries() } {
            entry.key.traverse(visit);
            entry.value.traverse(visit);
        }
    }

    fn break_cycles(&self) {
        self.clear();
    }
}

/// # Safety
/// The object is a dict whose count is zero.
pub unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: as the caller promises. The dict is whole until the last step.
    unsafe {
        if !(object.cast::<Dict>().as_ref().is_watched() && outlives_its_watchers(object)) {
            release::dealloc_unless_resurrected::<Dict>(object, false);
        }
    }
}

/// Tells the watchers of a dict's end, and whether it is alive instead.
///
/// # Safety
/// As for [`dealloc`].
#[cold]
unsafe fn outlives_its_watchers(object: NonNull<Object>) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        let dict = object.cast::<Dict>().as_ref();
        let announce = || dict.announce(Event::Deallocated, None, None);
        let is_alive = hold_back(object) || release::is_resurrected_by(dict, announce);
        if !is_alive {
            dict.forget_audience();
        }
        is_alive
    }
}
