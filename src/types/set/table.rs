//! A set's storage: an open-addressed table that probes a few neighbours, and then jumps.
//!
//! Programs come to rely on the order of a set of small numbers, so the probing and the growth are CPython's.

#![expect(unsafe_code)]

use std::cell::{Cell, UnsafeCell};
use std::ops::Range;
use std::ptr;

use crate::object::{Visitor, no_memory};
use crate::prelude::*;

const SMALL: usize = 8;
const NEIGHBOURS: usize = 9;
/// The hash of a slot whose key was taken out. No key has it.
const REMOVED: isize = -1;

/// Without a key and with a hash of zero, it has never been used.
#[derive(Default)]
struct Entry {
    key: Field,
    hash: Cell<isize>,
}

impl Entry {
    /// It has no key.
    #[inline(always)]
    fn fill(&self, key: Owned, hash: isize) {
        std::mem::forget(self.key.replace(key));
        self.hash.set(hash);
    }
}

/// All zeroes is an empty table.
#[repr(C)]
#[derive(Default)]
pub struct Table {
    /// The slots that have a key or have had one.
    filled: Cell<usize>,
    used: Cell<usize>,
    /// Takes the place of `small` unless it is empty. Its length is a power of two.
    large: UnsafeCell<HeapVec<Entry>>,
    small: [Entry; SMALL],
}

pin_layout!(Table: _, used @ 8);

/// Where a key is, or else where it would go.
#[derive(Clone, Copy)]
enum Place {
    Taken(usize),
    Free(usize),
}

/// Shows `judge` the slots that a hash tries, until it has a result. It must not go on after changing the table.
#[inline(always)]
fn probe<R>(hash: isize, size: usize, mut judge: impl FnMut(usize) -> Option<R>) -> R {
    let (mask, mut remaining_bits) = (size - 1, hash as usize);
    let mut start = remaining_bits & mask;
    loop {
        let end = start + 1 + if start + NEIGHBOURS <= mask { NEIGHBOURS } else { 0 };
        if let Some(result) = (start..end).find_map(&mut judge) {
            return result;
        }
        remaining_bits >>= 5;
        start = start.wrapping_mul(5).wrapping_add(remaining_bits + 1) & mask;
    }
}

/// Adds a key to slots that lack it, and have had none removed. It tells how many were tried.
#[inline(always)]
fn place_new(entries: &[Entry], key: Owned, hash: isize) -> usize {
    let mut tried = 0;
    let if_free = |slot| {
        tried += 1;
        Some(&entries[slot]).filter(|entry: &&Entry| !entry.key.is_set())
    };
    probe(hash, entries.len(), if_free).fill(key, hash);
    tried
}

impl Table {
    /// # Safety
    /// The slice is not used after anything that could change the table, such as Python code.
    #[inline(always)]
    unsafe fn entries(&self) -> &[Entry] {
        // SAFETY: as the caller promises.
        let large = unsafe { &*self.large.get() };
        if large.is_empty() { &self.small } else { large }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.used.get()
    }

    /// The number of slots.
    #[inline(always)]
    pub fn size(&self) -> usize {
        // SAFETY: only the length is read.
        unsafe { self.entries() }.len()
    }

    /// The bytes outside the object.
    pub fn memory_size(&self) -> usize {
        if self.size() > SMALL { self.size() * size_of::<Entry>() } else { 0 }
    }

    /// The first slot from `start` on that has a key, with the key and its hash.
    #[inline]
    pub fn next_entry(&self, start: usize) -> Option<(usize, Owned, isize)> {
        // SAFETY: the key is retained at once.
        let mut entries = unsafe { self.entries() }.get(start..)?.iter().enumerate();
        entries.find_map(|(offset, entry)| Some((start + offset, entry.key.get()?, entry.hash.get())))
    }

    /// Most searches end at the first slot.
    #[inline(always)]
    fn locate(&self, key: &Object, hash: isize) -> PyResult<Place> {
        // SAFETY: the entry is only read, and the number of slots is a power of two.
        let (slot, entry) = unsafe {
            let slot = hash as usize & (self.size() - 1);
            (slot, self.entries().get_unchecked(slot))
        };
        match () {
            () if entry.key.holds(key) && entry.hash.get() == hash => Ok(Place::Taken(slot)),
            () if !entry.key.is_set() && entry.hash.get() != REMOVED => Ok(Place::Free(slot)),
            () => self.search(key, hash),
        }
    }

    #[inline(never)]
    fn search(&self, key: &Object, hash: isize) -> PyResult<Place> {
        loop {
            // SAFETY: a comparison that may have changed the table ends the search.
            let (entries, mut vacated) = (unsafe { self.entries() }, None);
            let found = probe(hash, entries.len(), |slot| {
                let entry = &entries[slot];
                if !entry.key.is_set() {
                    let is_last = entry.hash.get() != REMOVED;
                    vacated = if is_last { vacated.or(Some(slot)) } else { Some(slot) };
                    return is_last.then_some(Ok(vacated.map(Place::Free)));
                }
                if entry.hash.get() != hash {
                    return None;
                }
                let at_once = entry.key.get().and_then(|own| own.equals_at_once(key));
                match if at_once.is_some() { Ok(at_once) } else { self.compare_at(slot, key) } {
                    Ok(Some(false)) => None,
                    verdict => Some(verdict.map(|is_equal| is_equal.map(|_| Place::Taken(slot)))),
                }
            });
            match found? {
                // A comparison may have filled a slot that was passed over.
                Some(Place::Free(slot)) if entries[slot].key.is_set() => {}
                Some(place) => return Ok(place),
                None => poll()?,
            }
        }
    }

    /// Whether the key in a slot equals another, or `None` if comparing them changed the table.
    #[inline(never)]
    fn compare_at(&self, slot: usize, key: &Object) -> PyResult<Option<bool>> {
        // SAFETY: only the address of the first slice is kept, and the second is taken after the comparison.
        unsafe {
            let (before, own) = (ptr::from_ref(self.entries()), self.entries()[slot].key.get_or_none());
            let is_equal = own.equals(key)?;
            Ok((ptr::eq(before, self.entries()) && self.entries()[slot].key.holds(&own)).then_some(is_equal))
        }
    }

    #[inline]
    pub fn has(&self, key: &Object, hash: isize) -> PyResult<bool> {
        Ok(matches!(self.locate(key, hash)?, Place::Taken(_)))
    }

    /// The same, unless finding out could run Python code.
    #[inline]
    pub fn has_quietly(&self, key: &Object, hash: isize) -> Option<bool> {
        // SAFETY: nothing here changes the table.
        let entries = unsafe { self.entries() };
        // SAFETY: likewise.
        probe(hash, entries.len(), |slot| match unsafe { entries[slot].key.peek() } {
            None => (entries[slot].hash.get() != REMOVED).then_some(Some(false)),
            Some(other) => {
                (entries[slot].hash.get() == hash).then(|| other.equals_quietly(key)).filter(|it| *it != Some(false))
            }
        })
    }

    /// Adds a key unless an equal one is there, and tells whether it did.
    #[inline]
    pub fn add(&self, key: &Object, hash: isize) -> PyResult<bool> {
        let Place::Free(slot) = self.locate(key, hash)? else { return Ok(false) };
        // SAFETY: the slot is empty, so filling it releases nothing.
        let entry = &unsafe { self.entries() }[slot];
        let is_fresh = entry.hash.get() != REMOVED;
        entry.fill(key.retain(), hash);
        self.used.update(|used| used + 1);
        self.filled.update(|filled| filled + usize::from(is_fresh));
        if is_fresh && self.is_crowded_with(0) {
            // Searches end only at a slot that was never used, so a table that cannot grow must not fill up.
            self.rebuild_roomily().inspect_err(|_| {
                entry.key.set(None);
                entry.hash.set(0);
                [&self.used, &self.filled].iter().for_each(|count| count.update(|count| count - 1));
            })?;
        }
        Ok(true)
    }

    pub fn remove(&self, key: &Object, hash: isize) -> PyResult<bool> {
        let Place::Taken(slot) = self.locate(key, hash)? else { return Ok(false) };
        Ok(self.remove_at(slot).is_some())
    }

    pub fn remove_at(&self, slot: usize) -> Option<Owned> {
        // SAFETY: the key is moved, not released.
        let entry = unsafe { self.entries() }.get(slot)?;
        let key = entry.key.take()?;
        entry.hash.set(REMOVED);
        self.used.update(|used| used - 1);
        Some(key)
    }

    #[inline(always)]
    fn is_crowded_with(&self, more: usize) -> bool {
        (self.filled.get() + more) * 5 >= (self.size() - 1) * 3
    }

    /// Makes room for this many more keys.
    pub fn reserve(&self, count: usize) -> PyResult<()> {
        if self.is_crowded_with(count) { self.rebuild((self.len() + count) * 2) } else { Ok(()) }
    }

    /// Rebuilds the table if many keys have been taken out.
    pub fn tidy(&self) -> PyResult<()> {
        if self.filled.get() - self.len() > (self.size() - 1) / 4 { self.rebuild_roomily() } else { Ok(()) }
    }

    fn rebuild_roomily(&self) -> PyResult<()> {
        self.rebuild(self.len() * if self.len() > 50_000 { 2 } else { 4 })
    }

    /// Moves the keys to a table of more than `least` slots. On failure nothing has changed.
    #[inline(never)]
    fn rebuild(&self, least: usize) -> PyResult<()> {
        // The layout is full, but a large table has no other use for its small slots.
        let stops = Some(&self.small[0].hash).filter(|_| self.size() > SMALL);
        let note_stop = || _ = stops.inspect(|it| it.set(1));
        Pace::stoppable_once(stops.is_some_and(|it| it.get() != 0), note_stop, || self.move_keys(least))
    }

    #[inline(always)]
    fn move_keys(&self, least: usize) -> PyResult<()> {
        let size = (least + 1).checked_next_power_of_two().ok_or_else(no_memory)?;
        let mut large = HeapVec::<Entry>::new();
        if size > SMALL {
            large = HeapVec::with_capacity(size)?;
            // SAFETY: there is room for that many, and zeroes are an entry.
            unsafe { Pace::clear(large.raw(), size).map(|()| large.set_len(size))? };
        }
        let (filled, used) = (self.used.clone(), self.used.clone());
        let (new, mut pace) = (Self { filled, used, large: large.into(), small: Default::default() }, Pace::default());
        // SAFETY: a stop runs no Python code. Both tables have the keys for a while, and then one forgets them.
        let outcome = unsafe {
            let mut keys = self.entries().iter().filter_map(|it| Some((ptr::read(&it.key).take()?, it.hash.get())));
            keys.try_for_each(|(key, hash)| pace.advance(place_new(new.entries(), key, hash)))
        };
        if outcome.is_ok() { self.replace(new) } else { new }.forget_keys();
        outcome
    }

    /// Frees the slots, and leaves the keys to a table that has them too.
    fn forget_keys(self) {
        std::mem::forget(self.small);
        // SAFETY: an array may always be shortened.
        unsafe { self.large.into_inner().set_len(0) }
    }

    pub fn replace(&self, new: Self) -> Self {
        // SAFETY: every field is a cell, so the table may be written through a shared reference.
        unsafe { ptr::with_exposed_provenance_mut::<Self>(ptr::from_ref(self).expose_provenance()).replace(new) }
    }

    /// Adds all the keys of another table.
    pub fn merge(&self, other: &Self) -> PyResult<()> {
        if ptr::eq(self, other) || other.len() == 0 {
            return Ok(());
        }
        self.reserve(other.len())?;
        if self.filled.get() > 0 {
            let mut pace = Pace::default();
            return other
                .hashed_keys()
                .try_for_each(|(key, hash)| pace.step().and_then(|()| self.add(&key, hash).map(drop)));
        }
        // SAFETY: the keys are known to differ, so none is compared. Neither copying nor a stop runs Python code.
        let (from, to) = unsafe { (other.entries(), self.entries()) };
        let is_alike = from.len() == to.len() && other.filled.get() == other.len();
        let mut pace = Pace::default();
        let copy = |piece: Range<usize>| {
            for (slot, entry) in piece.clone().zip(&from[piece]) {
                match entry.key.get() {
                    Some(key) if is_alike => to[slot].fill(key, entry.hash.get()),
                    Some(key) => pace.advance(place_new(to, key, entry.hash.get()))?,
                    None => {}
                }
            }
            Ok(())
        };
        // Half a copy would hide keys behind the slots that it lacks.
        Pace::in_pieces(from.len(), copy).inspect_err(|_| _ = self.replace(Self::default()))?;
        self.filled.set(other.len());
        self.used.set(other.len());
        Ok(())
    }

    /// The keys with their hashes. The table may change meanwhile, and then some may be missed or seen twice.
    #[inline]
    pub fn hashed_keys(&self) -> impl Iterator<Item = (Owned, isize)> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let (slot, key, hash) = self.next_entry(start)?;
            start = slot + 1;
            Some((key, hash))
        })
    }
}

impl Traverse for Table {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        // SAFETY: a visitor runs no Python code.
        unsafe { self.entries() }.iter().for_each(|entry| entry.key.traverse(visit));
    }

    fn break_cycles(&self) {
        self.replace(Self::default());
    }
}
