//! `dict`: its layout, and getting and setting its keys. None of these asks a subclass's overrides.

mod entries;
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
use table::{Table, WATCHED};
pub use watchers::DictWatcher;
use watchers::Event;

use super::generic_alias::SUBSCRIPTABLE;
use crate::object::instance;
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
        Self::unallocated().allocate_core()
    }

    /// A dict that `gc` does not show to scripts, for strings that native code points into. It must be in no cycle.
    pub fn private() -> PyResult<Owned<Self>> {
        Self::new().inspect(|dict| crate::object::untrack(dict))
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

    #[inline]
    pub fn get(&self, key: &Object) -> PyResult<Option<Owned>> {
        self.get_hashed(key, hash_of(key)?)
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
        self.replace_unwatched(key, hash, value)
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

/// A mutable mapping that keeps its keys in the order of insertion.
#[class(
    name = "dict", export = "PyDict_Type", subclass_flag = DICT_SUBCLASS, flags(BASE_TYPE, MATCH_SELF, MAPPING),
    dealloc = entries::dealloc, include(methods::METHODS, SUBSCRIPTABLE), ends_quietly = true
)]
impl Dict {}
