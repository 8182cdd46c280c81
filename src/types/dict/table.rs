//! A dict's storage: entries in insertion order, behind an open-addressed index.
//!
//! ```text
//! ... index slot 1, index slot 0 | entry 0, entry 1, ...
//!                                ^ `entries`
//! ```

#![expect(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice;

use crate::heap;
use crate::object::no_memory;
use crate::prelude::*;

/// Both references are missing once the entry has been removed. If that is the first, its `hash` is then a position
/// before which all have been.
#[repr(C)]
pub struct Entry {
    pub hash: Cell<isize>,
    pub key: Field,
    pub value: Field,
}

/// An index slot holds one of these, or an entry's position plus `FIRST_POSITION`.
const NEVER_USED: u32 = 0;
const REMOVED: u32 = 1;
const FIRST_POSITION: u32 = 2;
const FEWEST_SLOTS: usize = 8;
const MOST_SLOTS: usize = 1 << 31;
/// A stop has ended an attempt to rebuild the table.
const WAS_STOPPED: u32 = 1 << 31;

/// All zeroes is an empty table without memory. Dropping one releases its entries.
#[repr(C)]
pub struct Table {
    /// The entries that have not been removed.
    used: Cell<usize>,
    entries: Cell<*mut Entry>,
    /// The number of index slots, less one.
    mask: Cell<u32>,
    /// The entries that have been written, removed ones included.
    written: Cell<u32>,
    /// How many more can be added before the table must be rebuilt, and perhaps [`WAS_STOPPED`].
    room: Cell<u32>,
    /// Names the present keys and their positions. Zero until it is asked for, and after each change to them.
    pub version: Cell<u32>,
}

/// The offsets by which compiled code finds a value: in a dict, and in an entry.
pub struct Offsets {
    pub entries: usize,
    pub written: usize,
    pub entry_size: usize,
    pub key: usize,
    pub value: usize,
}

pub const LAYOUT: Offsets = Offsets {
    entries: size_of::<Object>() + std::mem::offset_of!(Table, entries),
    written: size_of::<Object>() + std::mem::offset_of!(Table, written),
    entry_size: size_of::<Entry>(),
    key: std::mem::offset_of!(Entry, key),
    value: std::mem::offset_of!(Entry, value),
};

/// The bit that a version has for as long as the dict has watchers.
pub const WATCHED: u32 = 1 << 31;

/// The order in which a hash tries the index slots. Every bit of the hash comes to count, and every slot is reached.
struct Probe {
    slot: usize,
    remaining_bits: usize,
    mask: usize,
}

impl Probe {
    #[inline(always)]
    fn advance(&mut self) {
        self.remaining_bits >>= 5;
        self.slot = self.slot.wrapping_mul(5).wrapping_add(self.remaining_bits + 1) & self.mask;
    }
}

/// What a search makes of an entry with the right hash.
pub enum Verdict<R> {
    Continue,
    Stop(R),
}

impl Table {
    pub const fn new() -> Self {
        let (mask, written, room, version) = (Cell::new(0), Cell::new(0), Cell::new(0), Cell::new(0));
        Self { used: Cell::new(0), entries: Cell::new(ptr::null_mut()), mask, written, room, version }
    }

    /// Gives a table that has no memory room for that many entries.
    fn allocate(&self, count: usize) -> PyResult<()> {
        debug_assert!(self.block().is_none());
        match count.saturating_mul(3).div_ceil(2) {
            0 => Ok(()),
            slots if slots <= FEWEST_SLOTS => self.allocate_slots(FEWEST_SLOTS),
            slots if slots <= MOST_SLOTS => self.allocate_slots(slots.next_power_of_two()),
            _ => Err(no_memory()),
        }
    }

    #[inline(always)]
    fn allocate_slots(&self, slots: usize) -> PyResult<()> {
        let block = heap::allocate(Self::size_for(slots))?.cast::<u32>();
        // SAFETY: the block starts with that many index slots.
        unsafe {
            Pace::clear(block.as_ptr(), slots).inspect_err(|_| heap::free(block.cast()))?;
            self.entries.set(block.add(slots).as_ptr().cast());
        }
        self.mask.set((slots - 1) as u32);
        self.room.set((slots * 2 / 3) as u32);
        Ok(())
    }

    fn size_for(slots: usize) -> usize {
        slots * size_of::<u32>() + slots * 2 / 3 * size_of::<Entry>()
    }

    pub fn memory_size(&self) -> usize {
        self.block().map_or(0, |_| Self::size_for(self.mask.get() as usize + 1))
    }

    #[inline]
    fn block(&self) -> Option<NonNull<u8>> {
        // SAFETY: the index slots precede the entries in one block.
        NonNull::new(self.entries.get()).map(|it| unsafe { it.cast::<u32>().sub(self.mask.get() as usize + 1) }.cast())
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.used.get()
    }

    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.version.get() & WATCHED != 0
    }

    pub fn set_watched(&self, is_watched: bool) {
        self.version.set(if is_watched { WATCHED } else { 0 });
    }

    #[inline(always)]
    fn forget_version(&self) {
        self.version.set(self.version.get() & WATCHED);
    }

    #[inline(always)]
    pub fn room(&self) -> usize {
        (self.room.get() & !WAS_STOPPED) as usize
    }

    /// The entries, removed ones included.
    ///
    /// # Safety
    /// The slice is not used after anything that could change the table, such as Python code.
    #[inline(always)]
    pub unsafe fn entries(&self) -> &[Entry] {
        let start = NonNull::new(self.entries.get()).unwrap_or(NonNull::dangling());
        // SAFETY: that many entries are initialized.
        unsafe { slice::from_raw_parts(start.as_ptr(), self.written.get() as usize) }
    }

    /// # Safety
    /// As for [`Self::entries`], and there is an entry at that position.
    #[inline(always)]
    pub unsafe fn entry(&self, position: usize) -> &Entry {
        // SAFETY: as the caller promises.
        unsafe { &*self.entries.get().add(position) }
    }

    #[inline(always)]
    fn probe(&self, hash: isize) -> Probe {
        let mask = self.mask.get() as usize;
        Probe { slot: hash as usize & mask, remaining_bits: hash as usize, mask }
    }

    /// # Safety
    /// The table has memory, and the probe is its own.
    #[inline(always)]
    unsafe fn slot(&self, probe: &Probe) -> &Cell<u32> {
        // SAFETY: as the caller promises.
        unsafe { &*self.entries.get().cast::<Cell<u32>>().sub(probe.slot + 1) }
    }

    /// Shows `judge` the position and key of each entry with this hash, until it stops.
    ///
    /// # Safety
    /// If `judge` may have changed the table's keys, it stops.
    #[inline(always)]
    pub unsafe fn search<R>(&self, hash: isize, mut judge: impl FnMut(usize, &Object) -> Verdict<R>) -> Option<R> {
        if self.len() == 0 {
            return None;
        }
        let mut probe = self.probe(hash);
        loop {
            // SAFETY: a table with entries has memory, and the index names only entries that have a key.
            unsafe {
                match self.slot(&probe).get() {
                    NEVER_USED => return None,
                    REMOVED => {}
                    slot => {
                        let position = (slot - FIRST_POSITION) as usize;
                        let entry = self.entry(position);
                        if entry.hash.get() == hash
                            && let Verdict::Stop(result) = judge(position, entry.key.peek().unwrap_unchecked())
                        {
                            return Some(result);
                        }
                    }
                }
            }
            probe.advance();
        }
    }

    /// The entry that has this very key, or `Some(None)` if none has its hash. It calls nothing.
    ///
    /// # Safety
    /// As for [`Self::entries`].
    #[inline(always)]
    pub unsafe fn find_identical(&self, key: &Object, hash: isize) -> Option<Option<&Entry>> {
        // SAFETY: the judge changes nothing, and the position was just found.
        unsafe {
            let found = self.search(hash, |position, other| Verdict::Stop(other.is(key).then(|| self.entry(position))));
            found.map_or(Some(None), |entry| entry.map(Some))
        }
    }

    /// A value that differs once the table has been rebuilt, reordered or given a key.
    pub fn fingerprint(&self) -> (*mut Entry, u32, u32) {
        (self.entries.get(), self.mask.get(), self.room() as u32)
    }

    /// Adds an entry for a key that the table lacks.
    #[inline]
    pub fn append(&self, hash: isize, key: Owned, value: Owned) -> PyResult<()> {
        if self.room() == 0 {
            self.rebuild((self.len() * 2).max(1))?;
        }
        // SAFETY: there is room.
        unsafe { self.push(Entry { hash: Cell::new(hash), key: Field::new(key), value: Field::new(value) }) };
        Ok(())
    }

    /// Tells how many index slots were tried.
    ///
    /// # Safety
    /// There is room.
    #[inline(always)]
    unsafe fn push(&self, entry: Entry) -> usize {
        let (mut probe, position, mut tried) = (self.probe(entry.hash.get()), self.written.get(), 1);
        // SAFETY: a table with room has memory, and a free slot in its index.
        unsafe {
            while self.slot(&probe).get() >= FIRST_POSITION {
                probe.advance();
                tried += 1;
            }
            self.slot(&probe).set(position + FIRST_POSITION);
            self.entries.get().add(position as usize).write(entry);
        }
        self.written.set(position + 1);
        self.used.set(self.used.get() + 1);
        self.room.set(self.room.get() - 1);
        self.forget_version();
        tried
    }

    /// Moves the entries, without the removed ones, to memory with room for `count` in all, or changes nothing.
    #[inline]
    pub fn rebuild(&self, count: usize) -> PyResult<()> {
        if self.block().is_none() { self.allocate(count) } else { self.rebuild_after_gap(0, count) }
    }

    /// The same, with `gap` removed entries in front.
    #[inline(never)]
    fn rebuild_after_gap(&self, gap: usize, count: usize) -> PyResult<()> {
        let note_stop = || self.room.update(|room| room | WAS_STOPPED);
        Pace::stoppable_once(self.room.get() & WAS_STOPPED != 0, note_stop, || self.move_entries(gap, count))
    }

    #[inline(always)]
    fn move_entries(&self, gap: usize, count: usize) -> PyResult<()> {
        let new = Self::new();
        new.allocate(count.max(self.len()).saturating_add(gap))?;
        let removed = || Entry { hash: Cell::new(gap as isize), key: Field::empty(), value: Field::empty() };
        let mut pace = Pace::default();
        for position in 0..gap {
            pace.step()?;
            // SAFETY: there is room for the gap.
            unsafe { new.entries.get().add(position).write(removed()) };
        }
        new.written.set(gap as u32);
        new.room.set(new.room.get() - gap as u32);
        // SAFETY: a stop runs no Python code. Both blocks have the entries for a while, and then one forgets them.
        unsafe {
            let mut entries = self.entries().iter().filter(|it| it.key.is_set());
            entries.try_for_each(|it| pace.advance(new.push(ptr::read(it)))).inspect_err(|_| new.written.set(0))?;
        }
        self.written.set(0);
        self.replace(new);
        Ok(())
    }

    pub fn replace(&self, new: Self) -> Self {
        new.version.set(self.version.get() & WATCHED);
        // SAFETY: every field is a cell, so the table may be written through a shared reference.
        unsafe { ptr::with_exposed_provenance_mut::<Self>(ptr::from_ref(self).expose_provenance()).replace(new) }
    }

    /// Gives a table that has no entry the same ones as this. A stop leaves it with some of them, or none.
    pub fn copy_to(&self, copy: &Self) -> PyResult<()> {
        assert!(copy.len() == 0);
        if copy.block().is_some() {
            copy.replace(Self::new());
        }
        copy.allocate(self.len())?;
        copy.forget_version();
        // With no gaps among the entries, an index of the same size suits the copy as it is.
        let is_alike = self.written.get() as usize == self.len() && self.mask == copy.mask;
        // SAFETY: neither retaining nor a stop runs Python code.
        let entries = unsafe { self.entries() };
        let duplicate = |Entry { hash, key, value }: &Entry| Entry {
            hash: hash.clone(),
            key: Field::new(key.get()),
            value: Field::new(value.get()),
        };
        let Some((from, to)) = self.block().zip(copy.block()).filter(|_| is_alike) else {
            let (mut entries, mut pace) = (entries.iter().filter(|it| it.key.is_set()), Pace::default());
            // SAFETY: the copy has room for all that have a key.
            return entries.try_for_each(|it| pace.advance(unsafe { copy.push(duplicate(it)) }));
        };
        let write = |piece: Range<usize>| {
            for (position, entry) in piece.clone().zip(&entries[piece.clone()]) {
                // SAFETY: the copy has room for as many.
                unsafe { copy.entries.get().add(position).write(duplicate(entry)) };
            }
            copy.written.set(piece.end as u32);
            Ok(())
        };
        // Entries are of no use without their index.
        Pace::in_pieces(entries.len(), write).inspect_err(|_| _ = copy.replace(Self::new()))?;
        // SAFETY: tables with one mask have indexes of one size.
        unsafe { from.cast::<u32>().copy_to_nonoverlapping(to.cast(), self.mask.get() as usize + 1) };
        copy.used.set(self.len());
        copy.room.set(self.room() as u32);
        Ok(())
    }

    /// Takes out the key and value at a position, if there are any.
    pub fn remove(&self, position: usize) -> Option<(Owned, Owned)> {
        // SAFETY: nothing is released here, and an entry with a key is in the index.
        unsafe {
            let entry = self.entries().get(position)?;
            let removed = (entry.key.take()?, entry.value.take()?);
            self.vacate(position, REMOVED);
            self.used.set(self.used.get() - 1);
            Some(removed)
        }
    }

    /// Gives another value to the index slot of an entry that was just emptied.
    ///
    /// # Safety
    /// The index names that position.
    #[inline(always)]
    unsafe fn vacate(&self, position: usize, slot: u32) {
        // SAFETY: as the caller promises.
        unsafe {
            let mut probe = self.probe(self.entry(position).hash.replace(0));
            while self.slot(&probe).get() != position as u32 + FIRST_POSITION {
                probe.advance();
            }
            self.slot(&probe).set(slot);
        }
        self.forget_version();
    }

    /// The position of the oldest entry. Taking entries from the front one by one costs no more for each.
    #[inline]
    pub fn first_position(&self) -> Option<usize> {
        // SAFETY: the entries are not changed.
        let entries = unsafe { self.entries() };
        let Some(known) = entries.first().filter(|it| !it.key.is_set()).map(|it| &it.hash) else {
            return (self.len() > 0).then_some(0);
        };
        let first = (known.get() as usize..entries.len()).find(|&position| entries[position].key.is_set());
        known.set(first.unwrap_or(entries.len()) as isize);
        first
    }

    /// Makes the entry at a position the first, or the last.
    pub fn move_to_end(&self, mut position: usize, to_front: bool) -> PyResult<()> {
        // SAFETY: no Python code runs here. The entry goes to a removed one's place or to spare room, which owns nothing.
        unsafe {
            let is_used = |entry: &&Entry| entry.key.is_set();
            let mut first = self.first_position().unwrap_or(0);
            let beyond =
                if to_front { self.entries().get(first..position) } else { self.entries().get(position + 1..) };
            if self.entries().get(position).filter(is_used).is_none()
                || beyond.is_none_or(|it| !it.iter().any(|it| is_used(&it)))
            {
                return Ok(());
            }
            if self.room() == 0 || to_front && first == 0 {
                first = if to_front { self.len() } else { 0 };
                position = first + self.entries()[..position].iter().filter(is_used).count();
                self.rebuild_after_gap(first, self.len() * 2)?;
            }
            let target = if to_front { first - 1 } else { self.written.replace(self.written.get() + 1) as usize };
            let Entry { hash, key, value } = self.entry(position);
            let moved = Entry { hash: hash.clone(), key: Field::new(key.take()), value: Field::new(value.take()) };
            self.vacate(position, target as u32 + FIRST_POSITION);
            if to_front {
                self.entry(0).hash.set(target as isize);
            }
            self.entries.get().add(target).write(moved);
        }
        self.room.set(self.room.get() - 1);
        Ok(())
    }

    pub fn remove_last(&self) -> Option<(Owned, Owned)> {
        // SAFETY: the entries are only read.
        let last = unsafe { self.entries() }.iter().rposition(|entry| entry.key.is_set())?;
        self.remove(last).inspect(|_| self.written.set(last as u32))
    }
}

impl Drop for Table {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(block) = self.block() {
            // SAFETY: the entries and their block are this table's alone.
            unsafe {
                ptr::slice_from_raw_parts_mut(self.entries.get(), self.written.get() as usize).drop_in_place();
                heap::free(block);
            }
        }
    }
}
