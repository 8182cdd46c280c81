//! Interning, which makes most comparisons of names a comparison of addresses.
//!
//! Static strings count as interned without being in any table, so two interned strings can still be equal.

use std::cell::RefCell;
use std::ptr::{self, NonNull};

use hashbrown::HashTable;

use super::{hash_bytes, state};
use crate::object::{instance, no_memory};
use crate::prelude::*;

/// An instance's interned strings, which it does not count: each leaves when it is freed.
#[derive(Default)]
pub struct InternTable(RefCell<HashTable<NonNull<Str>>>);

/// The string that an entry of the table stands for.
#[expect(unsafe_code)]
fn member<'a>(entry: &NonNull<Str>) -> &'a Str {
    // SAFETY: a string leaves the table before it is freed.
    unsafe { entry.as_ref() }
}

impl InternTable {
    fn find(&self, hash: isize, is_wanted: impl Fn(&Str) -> bool) -> Option<Owned<Str>> {
        self.0.borrow().find(hash as u64, |entry| is_wanted(member(entry))).map(|entry| member(entry).retain())
    }

    fn insert(&self, text: &Str) -> PyResult<()> {
        let hash_of = |entry: &NonNull<Str>| member(entry).hash_value() as u64;
        let has_room = self.0.borrow_mut().try_reserve(1, hash_of).is_ok();
        has_room.then_some(()).ok_or_else(no_memory)?;
        self.0.borrow_mut().insert_unique(text.hash_value() as u64, NonNull::from(text), hash_of);
        // An immortal may be shared, and then must not be written.
        if !text.is_immortal() {
            text.state.set(text.state.get() | state::INTERNED_MORTAL);
        }
        Ok(())
    }

    pub(super) fn remove(&self, text: &Str) {
        if let Ok(entry) = self.0.borrow_mut().find_entry(text.hash_value() as u64, |it| ptr::eq(it.as_ptr(), text)) {
            entry.remove();
        }
    }

    pub fn count(&self) -> usize {
        self.0.borrow().len()
    }
}

impl Str {
    #[inline(always)]
    pub fn is_interned(&self) -> bool {
        self.state.get() & (state::INTERNED | state::STATIC) != 0
    }

    /// An interned string equal to this one. A subclass's instance stays as it is.
    #[inline]
    pub fn intern(&self) -> PyResult<Owned<Self>> {
        if self.is_interned() { Ok(self.retain()) } else { self.canonical() }
    }

    /// `sys.intern`: the one object that the instance has for this text.
    pub fn canonical(&self) -> PyResult<Owned<Self>> {
        if !self.is_exact::<Self>() || thread().is_building_shared() {
            return Ok(self.retain());
        }
        if self.len() < 2 && self.width() == 1 {
            return Self::from_units(self.raw_bytes());
        }
        let table = &instance().interned;
        table
            .find(self.hash_value(), |other| other == self)
            .map_or_else(|| table.insert(self).map(|()| self.retain()), Ok)
    }

    /// The interned string for some text, which is not copied if there is one already.
    pub fn interned(text: &str) -> PyResult<Owned<Self>> {
        if let &[letter] = text.as_bytes() {
            return Ok(Owned::of_immortal(Self::of_byte(letter)));
        } else if !text.is_ascii() || text.is_empty() || thread().is_building_shared() {
            return Self::new(text)?.intern();
        }
        let (table, hash) = (&instance().interned, hash_bytes(text.as_bytes()));
        if let Some(known) = table.find(hash, |other| other.as_ascii() == Some(text)) {
            return Ok(known);
        }
        let new = Self::with_highest(text.as_bytes(), 0)?;
        new.hash.store(hash, std::sync::atomic::Ordering::Relaxed);
        table.insert(&new).map(|()| new)
    }
}
