//! The layout of `dict`, and its look-ups. None of these asks a subclass's overrides.

mod iterator;
mod methods;
mod proxy;
mod shared;
mod table;
pub mod views;
mod watchers;

pub use iterator::{Cursor, ItemIterator, KeyIterator, ValueIterator};
pub use proxy::MappingProxy;
pub use table::LAYOUT;
use table::{Table, Verdict, WATCHED};
pub use watchers::DictWatcher;
use watchers::Event;

use super::generic_alias::SUBSCRIPTABLE;

use crate::object::{Visitor, allocate_tracked, instance, move_body};
use crate::prelude::*;

#[layout(custom_traverse)]
pub struct Dict {
    base: Object,
    table: Table,
}

pin_layout!(Dict: 48, table @ 16);

/// A key's hash. `place` is what an unhashable one cannot be used as, such as "dict key".
#[inline]
pub fn hash_as(key: &Object, place: &str) -> PyResult<isize> {
    #[cold]
    fn explain(raised: Raised, key: &Object, place: &str) -> Raised {
        let error = raised.take();
        if !error.class().is(exc::TypeError) {
            return error.restore();
        }
        let texts = key.class().full_name().and_then(|class| Ok((class, error.str()?)));
        texts
            .map_or_else(|raised| raised, |(class, why)| raise!(TypeError, "cannot use '{class}' as a {place} ({why})"))
    }
    key.hash().map_err(|raised| explain(raised, key, place))
}

#[inline(always)]
fn hash_of(key: &Object) -> PyResult<isize> {
    hash_as(key, "dict key")
}

impl Dict {
    /// The struct for [`Allocate::allocate_as`].
    pub fn unallocated() -> Self {
        Self { base: Object::blank(), table: Table::new() }
    }

    #[inline]
    pub fn new() -> PyResult<Owned<Self>> {
        // SAFETY: the block is new, has the struct's size, and is filled in at once.
        unsafe { allocate_tracked(Self::TYPE.cast(), size_of::<Self>()).map(|it| move_body(Self::unallocated(), it)) }
    }

    pub fn with_capacity(count: usize) -> PyResult<Owned<Self>> {
        let dict = Self::new()?;
        dict.table.rebuild(count).map(|()| dict)
    }

    /// An exact dict with the same entries.
    pub fn duplicate(&self) -> PyResult<Owned<Self>> {
        let copy = Self::new()?;
        self.table.copy_to(&copy.table).map(|()| copy)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.table.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of the table, apart from the object.
    pub fn table_size(&self) -> usize {
        self.table.memory_size()
    }

    /// Makes room for this many more keys.
    pub fn reserve(&self, count: usize) -> PyResult<()> {
        if count > self.table.room() && !self.is_shared() {
            self.table.rebuild(self.len().saturating_add(count))
        } else {
            Ok(())
        }
    }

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
    pub fn get(&self, key: &Object) -> PyResult<Option<Owned>> {
        self.get_hashed(key, hash_of(key)?)
    }

    #[inline]
    pub fn get_hashed(&self, key: &Object, hash: isize) -> PyResult<Option<Owned>> {
        // SAFETY: the position was just found.
        Ok(self.position(key, hash)?.and_then(|position| unsafe { self.table.entry(position) }.value.get()))
    }

    /// A name's value in a namespace. An error from comparing it with an odd key counts as a miss.
    #[inline]
    pub fn get_str(&self, name: &Str) -> Option<Owned> {
        self.get_hashed(name, name.hash_value()).unwrap_or_else(|raised| (raised.clear(), None).1)
    }

    pub fn has(&self, key: &Object) -> PyResult<bool> {
        Ok(self.position(key, hash_of(key)?)?.is_some())
    }

    #[inline]
    pub fn set(&self, key: &Object, value: &Object) -> PyResult<()> {
        self.replace(key, value.retain()).map(drop)
    }

    /// Sets a name to anything that converts to an object.
    pub fn set_str(&self, name: &str, value: impl IntoPy) -> PyResult<()> {
        let value = value.into_py()?;
        self.replace(&Str::interned(name)?.into_object(), value).map(drop)
    }

    /// Sets a key's value, and returns the one that it had.
    pub fn replace(&self, key: &Object, value: Owned) -> PyResult<Option<Owned>> {
        self.replace_hashed(key, hash_of(key)?, value)
    }

    #[inline]
    pub fn replace_hashed(&self, key: &Object, hash: isize, value: Owned) -> PyResult<Option<Owned>> {
        if self.is_watched() {
            if self.is_shared() {
                return self.writable()?.replace_hashed(key, hash, value);
            }
            self.announce_change(key, hash, Some(&value))?;
        }
        match self.position(key, hash)? {
            // SAFETY: the position was just found.
            Some(position) => Ok(unsafe { self.table.entry(position) }.value.replace(value)),
            None => self.table.append(hash, key.retain(), value).map(|()| None),
        }
    }

    /// The key's value, which is first set to `default` if it has none.
    pub fn set_default(&self, key: &Object, default: &Object) -> PyResult<Owned> {
        Ok(self.get_or_add(key, default)?.unwrap_or_else(|| default.retain()))
    }

    /// The value that the key has. If it has none, it is given this one.
    #[inline]
    pub fn get_or_add(&self, key: &Object, value: &Object) -> PyResult<Option<Owned>> {
        let hash = hash_of(key)?;
        match self.get_hashed(key, hash)? {
            None if self.is_shared() => self.writable()?.get_or_add(key, value),
            None if self.is_watched() => self.replace_hashed(key, hash, value.retain()).map(|_| None),
            None => self.table.append(hash, key.retain(), value.retain()).map(|()| None),
            found => Ok(found),
        }
    }

    /// Takes a key out, and returns the value that it had.
    pub fn remove(&self, key: &Object) -> PyResult<Option<Owned>> {
        self.remove_hashed(key, hash_of(key)?)
    }

    pub fn remove_hashed(&self, key: &Object, hash: isize) -> PyResult<Option<Owned>> {
        if self.is_watched() {
            if self.is_shared() {
                return self.writable()?.remove_hashed(key, hash);
            }
            self.announce_change(key, hash, None)?;
        }
        Ok(self.position(key, hash)?.and_then(|position| self.table.remove(position)).map(|(_, value)| value))
    }

    /// Takes out the key and the value at a position.
    pub fn remove_at(&self, position: usize) -> Option<(Owned, Owned)> {
        if self.is_watched() {
            let key = self.key_at(position)?;
            if self.is_shared() {
                return self.remove(&key).map_err(Raised::clear).ok()?.map(|value| (key, value));
            }
            self.announce(Event::Deleted, Some(&key), None);
        }
        self.table.remove(position)
    }

    /// Makes the entry at a position the newest.
    pub fn move_to_back(&self, position: usize) -> PyResult<()> {
        self.table.move_to_end(position, false)
    }

    /// Makes the entry at a position the oldest.
    pub fn move_to_front(&self, position: usize) -> PyResult<()> {
        self.table.move_to_end(position, true)
    }

    #[inline]
    pub fn first_position(&self) -> Option<usize> {
        self.table.first_position()
    }

    /// A value that differs once a key has been added, removed or moved.
    pub fn order_stamp(&self) -> (usize, usize, u32) {
        let (entries, _, room) = self.table.fingerprint();
        (self.len(), entries.addr(), room)
    }

    /// Takes out the newest key and its value.
    pub fn remove_last(&self) -> Option<(Owned, Owned)> {
        if self.is_watched() { self.remove_at(self.previous_position(self.end())?) } else { self.table.remove_last() }
    }

    pub fn clear(&self) {
        if self.is_watched() && !self.is_empty() {
            if self.is_shared() {
                return self.writable().map_or_else(Raised::clear, |copy| copy.clear());
            }
            self.announce(Event::Cleared, None, None);
        }
        self.table.replace(Table::new());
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

    /// If [`Self::assign_keys_version`] gave this number, it stands for exactly the present keys at their positions.
    #[inline(always)]
    pub fn keys_version(&self) -> u32 {
        self.table.version.get()
    }

    pub fn assign_keys_version(&self) -> Option<u32> {
        if self.keys_version() & !WATCHED == 0 && !self.is_immortal() {
            self.table
                .version
                .set(self.keys_version() | instance().new_version().filter(|&version| version < WATCHED)?);
        }
        Some(self.keys_version()).filter(|version| version & !WATCHED != 0)
    }

    /// The keys and values in order. The dict may change meanwhile, and then some may be missed or seen twice.
    pub fn entries(&self) -> impl Iterator<Item = (Owned, Owned)> {
        self.positions().filter_map(|position| self.entry_at(position))
    }

    #[inline]
    fn positions(&self) -> impl Iterator<Item = usize> {
        let mut start = 0;
        std::iter::from_fn(move || self.next_position(start).inspect(|position| start = position + 1))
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

/// A mutable mapping that keeps its keys in the order of insertion.
#[class(
    name = "dict", export = "PyDict_Type", subclass_flag = DICT_SUBCLASS, flags(BASE_TYPE, MATCH_SELF, MAPPING),
    dealloc = watchers::dealloc, include(methods::METHODS, SUBSCRIPTABLE), ends_quietly = true
)]
impl Dict {}
