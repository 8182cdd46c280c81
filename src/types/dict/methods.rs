//! The operators and methods of `dict`.

use super::iterator::{Cursor, KeyIterator, ReverseKeyIterator};
use super::views::{DictItems, DictKeys, DictValues};
use crate::object::{key_error, unless_being_shown};
use crate::prelude::*;
use crate::types::set::AnySet;

impl Dict {
    /// The object as a dict whose entries may be read directly, since it does not iterate in a way of its own.
    #[inline]
    pub fn plain(object: &Object) -> Option<&Self> {
        let iter = |class: &Type| class.iter.get().map(|slot| slot as usize);
        object.downcast::<Self>().filter(|_| iter(object.class()) == iter(Self::type_object()))
    }

    /// The keys with their hashes. The dict may change meanwhile, as in [`Self::entries`].
    pub fn hashed_keys(&self) -> impl Iterator<Item = (Owned, isize)> {
        self.positions().filter_map(|position| self.key_at(position).zip(self.hash_at(position)))
    }

    /// Sets the keys of a mapping: anything with `keys` and `__getitem__`.
    pub fn update(&self, mapping: &Object) -> PyResult<()> {
        let Some(other) = Self::plain(mapping) else {
            let keys = mapping.mapping_keys()?;
            return keys.iter().try_for_each(|key| poll().and_then(|()| self.set(&key, &*mapping.get_item(&key)?)));
        };
        if self.is(other) {
            return Ok(());
        }
        if self.is_empty() {
            if self.is_watched() && !other.is_empty() {
                self.announce(super::Event::Cloned, Some(other), None);
            }
            // A watcher may have added keys.
            if self.is_empty() {
                return other.table.copy_to(&self.table);
            }
        }
        let (end, mut pace) = (other.end(), Pace::default());
        for position in other.positions() {
            pace.step()?;
            if let (Some((key, value)), Some(hash)) = (other.entry_at(position), other.hash_at(position)) {
                self.replace_hashed(&key, hash, value)?;
            }
            if other.end() != end {
                return Err(raise!(RuntimeError, "dict mutated during update"));
            }
        }
        Ok(())
    }

    /// Sets only those of a mapping's keys that are missing here.
    pub fn complete_from(&self, mapping: &Object) -> PyResult<()> {
        if let Some(other) = Self::plain(mapping) {
            return other
                .entries()
                .try_for_each(|(key, value)| poll().and_then(|()| self.set_default(&key, &value).map(drop)));
        }
        let add = |key: Owned| if self.has(&key)? { Ok(()) } else { self.set(&key, &*mapping.get_item(&key)?) };
        mapping.mapping_keys()?.iter().try_for_each(|key| poll().and_then(|()| add(key)))
    }

    /// Sets the keys of an iterable of pairs.
    pub fn update_from_pairs(&self, pairs: &Object) -> PyResult<()> {
        Self::for_each_pair(pairs, &|key, value| self.set(key, value))
    }

    /// Shows `visit` each key and value of an iterable of pairs.
    pub fn for_each_pair(pairs: &Object, visit: &dyn Fn(&Object, &Object) -> PyResult<()>) -> PyResult<()> {
        for (index, pair) in pairs.iterate()?.enumerate() {
            let pair = pair?;
            let items =
                if pair.is_iterable() { pair.to_tuple() } else { Err(raise!(TypeError, "object is not iterable")) };
            let items = items.map_err(|raised| match raised.is(exc::TypeError) {
                true => raised.with_note(format_args!(
                    "Cannot convert dictionary update sequence element #{index} to a sequence"
                )),
                false => raised,
            })?;
            let [key, value] = items.as_slice() else {
                let length = items.len();
                return Err(raise!(
                    ValueError,
                    "dictionary update sequence element #{index} has length {length}; 2 is required"
                ));
            };
            visit(key, value)?;
        }
        Ok(())
    }

    /// Sets the keys of a mapping, or else of an iterable of pairs.
    pub fn update_from(&self, source: &Object) -> PyResult<()> {
        match source.is_exact::<Self>() || source.has_attr(name!("keys"))? {
            true => self.update(source),
            false => self.update_from_pairs(source),
        }
    }

    /// What `dict.update` does, for a function of that name.
    pub fn update_from_arguments(&self, function: &str, args: Args<'_>) -> PyResult<()> {
        match args.positional() {
            [] => {}
            [source] => self.update_from(source)?,
            many => return Err(raise!(TypeError, "{function} expected at most 1 argument, got {}", many.len())),
        }
        args.keywords().try_for_each(|(name, value)| self.set(name, value))
    }

    pub fn has_same_items(&self, other: &Self) -> PyResult<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        for position in self.positions() {
            poll()?;
            if let (Some((key, value)), Some(hash)) = (self.entry_at(position), self.hash_at(position))
                && !other.get_hashed(&key, hash)?.map_or(Ok(false), |theirs| value.equals(&theirs))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn set_all(&self, keys: impl Iterator<Item = (Owned, isize)>, count: usize, value: &Object) -> PyResult<()> {
        self.reserve(count)?;
        let mut pace = Pace::default();
        for (key, hash) in keys.take(count) {
            pace.step()?;
            self.replace_hashed(&key, hash, value.retain())?;
        }
        Ok(())
    }
}

#[methods(METHODS)]
impl Dict {
    #[slot(new)]
    fn construct(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::unallocated().allocate_as(class)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        self.update_from_arguments("dict", args)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let shown = unless_being_shown(self, || {
            let mut text = StrBuilder::new();
            text.push_text("{")?;
            for (index, (key, value)) in self.entries().enumerate() {
                text.push_text(if index > 0 { ", " } else { "" })?;
                text.push_str(&*key.repr()?)?;
                text.push_text(": ")?;
                text.push_str(&*value.repr()?)?;
            }
            text.push_text("}")?;
            text.finish()
        });
        Ok(shown?.unwrap_or_else(|| name!("{...}").retain()))
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let other = other.downcast().filter(|_| op.is_equality());
        or_not_implemented(other.map(|other| self.has_same_items(other)).transpose()?.and_then(|it| op.of_equality(it)))
    }

    #[slot(mapping_length)]
    fn length_slot(&self) -> usize {
        self.len()
    }

    /// Whether the dict has the key.
    #[slot(contains)]
    #[method(name = "__contains__")]
    fn contains_slot(&self, key: &Object) -> PyResult<bool> {
        self.has(key)
    }

    /// The key's value. If there is none, a subclass's __missing__ is asked, or else KeyError is raised.
    #[slot]
    #[method(name = "__getitem__")]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        match self.get(key)? {
            Some(value) => Ok(value),
            None if self.is_exact::<Self>() => Err(key_error(key)),
            None => self.call_special(name!("__missing__"), &[key])?.ok_or_else(|| key_error(key)),
        }
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        match value {
            Some(value) => self.set(key, value),
            None => self.remove(key)?.map(drop).ok_or_else(|| key_error(key)),
        }
    }

    #[slot(or)]
    fn union(left: &Object, right: &Object) -> PyResult<Owned> {
        let merge = |left: &Self| left.copy().and_then(|merged| merged.update_from(right).map(|()| merged));
        or_not_implemented(left.downcast().filter(|_| right.is_a::<Self>()).map(merge))
    }

    #[slot]
    fn inplace_or(&self, other: &Object) -> PyResult<&Self> {
        self.update_from(other).map(|()| self)
    }

    #[slot(iter)]
    fn forwards(&self) -> PyResult<Owned> {
        KeyIterator::new(Cursor::forwards(self))
    }

    /// An iterator from the newest key to the oldest.
    #[method]
    fn __reversed__(&self) -> PyResult<Owned> {
        ReverseKeyIterator::new(Cursor::backwards(self))
    }

    /// The bytes that the dict takes, without its keys and values.
    #[method]
    fn __sizeof__(&self) -> usize {
        self.class().basic_size.get() + self.table_size()
    }

    /// The key's value, or else the default.
    #[method(name = "get")]
    fn get_method(&self, key: &Object, #[default(none())] default: &Object) -> PyResult<Owned> {
        Ok(self.get(key)?.unwrap_or_else(|| default.retain()))
    }

    /// The key's value, which is first set to the default if it has none.
    #[method]
    fn setdefault(&self, key: &Object, #[default(none())] default: &Object) -> PyResult<Owned> {
        self.set_default(key, default)
    }

    /// Takes a key out and returns its value. A missing key gives the default, or raises KeyError if there is none.
    #[method]
    fn pop(&self, key: &Object, default: Option<&Object>) -> PyResult<Owned> {
        let value = if self.is_empty() { None } else { self.remove(key)? };
        value.or_else(|| default.map(Object::retain)).ok_or_else(|| key_error(key))
    }

    /// Takes out the newest key and its value, and returns the pair.
    #[method]
    fn popitem(&self) -> PyResult<(Owned, Owned)> {
        self.remove_last().ok_or_else(|| raise!(KeyError, "popitem(): dictionary is empty"))
    }

    /// A live view of the keys, which works like a set.
    #[method]
    fn keys(&self) -> PyResult<Owned<DictKeys>> {
        DictKeys::of(self)
    }

    /// A live view of the pairs of key and value, which works like a set.
    #[method]
    fn items(&self) -> PyResult<Owned<DictItems>> {
        DictItems::of(self)
    }

    /// A live view of the values.
    #[method]
    fn values(&self) -> PyResult<Owned<DictValues>> {
        DictValues::of(self)
    }

    /// Sets the keys of a mapping or of an iterable of pairs, if one is given, and then the keywords.
    #[method(name = "update")]
    fn update_method(&self, args: Args<'_>) -> PyResult<()> {
        self.update_from_arguments("update", args)
    }

    /// A new instance in which each item of the iterable is a key, and all have the same value.
    #[classmethod]
    pub fn fromkeys(class: &Type, iterable: &Object, #[default(none())] value: &Object) -> PyResult<Owned> {
        let made = Object::call(class, &[])?;
        match (made.exact::<Self>(), iterable.exact::<Self>(), AnySet::exact(iterable)) {
            (Some(dict), Some(keys), _) => dict.set_all(keys.hashed_keys(), keys.len(), value),
            (Some(dict), _, Some(keys)) => dict.set_all(keys.hashed_keys(), keys.len(), value),
            _ => iterable.iterate()?.try_for_each(|key| made.set_item(&*key?, value)),
        }?;
        Ok(made)
    }

    /// Takes out all the keys.
    #[method(name = "clear")]
    fn clear_method(&self) {
        self.clear();
    }

    /// A new dict with the same keys and values.
    #[method]
    pub fn copy(&self) -> PyResult<Owned<Self>> {
        let copy = Self::new()?;
        if self.is_empty() { Ok(copy) } else { copy.update(self).map(|()| copy) }
    }
}
