//! Sequences and mappings: length, items and membership.

use super::boundary::check;
use super::{Catch, Object, Owned, Pace, PyResult, Raised, Type};
use crate::types::{Dict, List, Str, exc, generic_alias};

/// Resolves an index that may count from the end, or gives `None` if it is out of range.
#[inline(always)]
pub fn within(index: isize, length: usize) -> Option<usize> {
    let position = if index < 0 { length.wrapping_add_signed(index) } else { index as usize };
    (position < length).then_some(position)
}

/// Where an index that may count from the end falls among `length` items. One that is out of range falls at an end.
#[inline]
pub fn insertion_point(index: isize, length: usize) -> usize {
    if index < 0 { length.saturating_add_signed(index) } else { length.min(index as usize) }
}

impl Object {
    /// Whether it can be indexed by position, as `PySequence_Check` has it.
    pub fn is_sequence(&self) -> bool {
        !self.is_a::<Dict>() && self.class().sequence().is_some_and(|it| it.item.get().is_some())
    }

    /// Whether it can be subscripted, as `PyMapping_Check` has it.
    pub fn is_mapping(&self) -> bool {
        self.class().mapping().is_some_and(|it| it.subscript.get().is_some())
    }

    #[inline]
    fn length_slot(&self) -> Option<super::slots::SizeFunction> {
        let class = self.class();
        class.sequence().and_then(|it| it.length.get()).or_else(|| class.mapping()?.mapping_length.get())
    }

    pub fn has_length(&self) -> bool {
        self.length_slot().is_some()
    }

    /// `len(self)`.
    #[inline]
    pub fn length(&self) -> PyResult<usize> {
        let slot = self.length_slot();
        let slot = slot.ok_or_else(|| raise!(TypeError, "object of type '{}' has no len()", self.type_name()))?;
        // SAFETY: the slot is the object's own type's.
        usize::try_from(unsafe { slot(self) }).map_err(|_| Raised)
    }

    /// `self[key]`.
    pub fn get_item(&self, key: &Object) -> PyResult<Owned> {
        if let Some(subscript) = self.class().mapping().and_then(|it| it.subscript.get()) {
            // SAFETY: the slot is the object's own type's.
            return unsafe { subscript(self, key) };
        }
        if self.class().sequence().is_some_and(|it| it.item.get().is_some()) {
            return self.item_at(key.sequence_index()?);
        }
        let Some(class) = self.downcast::<Type>() else {
            return Err(raise!(TypeError, "'{}' object is not subscriptable", self.type_name()));
        };
        if class.is(<Type as super::Class>::type_object()) {
            return generic_alias::new(class, key);
        }
        match self.find_attr(name!("__class_getitem__"))?.filter(|hook| !hook.is_none()) {
            Some(hook) => hook.call(&[key]),
            None => Err(raise!(TypeError, "type '{}' is not subscriptable", class.name())),
        }
    }

    /// `self[key]`, or `None` where that raises `KeyError`.
    pub fn find_item(&self, key: &Object) -> PyResult<Option<Owned>> {
        self.exact::<Dict>().map_or_else(|| self.get_item(key).catch(exc::KeyError), |dict| dict.get(key))
    }

    pub fn set_item(&self, key: &Object, value: &Object) -> PyResult<()> {
        self.assign_item(key, Some(value))
    }

    pub fn del_item(&self, key: &Object) -> PyResult<()> {
        self.assign_item(key, None)
    }

    /// Sets `self[key]`, or with no value deletes it.
    pub fn assign_item(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        let class = self.class();
        if let Some(assign) = class.mapping().and_then(|it| it.set_subscript.get()) {
            // SAFETY: the slot is the object's own type's.
            return check(unsafe { assign(self, key, value) }).map(drop);
        }
        match class.sequence() {
            Some(table) if key.has_index() || table.set_item.get().is_some() => {
                self.assign_at(key.sequence_index()?, value)
            }
            _ if value.is_some() => {
                Err(raise!(TypeError, "'{}' object does not support item assignment", class.name()))
            }
            _ => Err(raise!(TypeError, "'{}' object does not support item deletion", class.name())),
        }
    }

    fn sequence_index(&self) -> PyResult<isize> {
        if !self.has_index() {
            return Err(raise!(TypeError, "sequence index must be integer, not '{}'", self.type_name()));
        }
        self.to_isize_or(exc::IndexError)
    }

    /// Makes a negative index count from the end, if the sequence has a length.
    pub fn offset_from_start(&self, index: isize) -> PyResult<isize> {
        let has_length = self.class().sequence().is_some_and(|it| it.length.get().is_some());
        Ok(if index < 0 && has_length { index + self.length()? as isize } else { index })
    }

    /// A sequence's item.
    pub fn item_at(&self, index: isize) -> PyResult<Owned> {
        match self.class().sequence().and_then(|it| it.item.get()) {
            // SAFETY: the slot is the object's own type's.
            Some(item) => unsafe { item(self, self.offset_from_start(index)?) },
            None if self.is_mapping() => Err(raise!(TypeError, "{} is not a sequence", self.type_name())),
            None => Err(raise!(TypeError, "'{}' object does not support indexing", self.type_name())),
        }
    }

    /// Sets a sequence's item, or with no value deletes it.
    pub fn assign_at(&self, index: isize, value: Option<&Object>) -> PyResult<()> {
        match (self.class().sequence().and_then(|it| it.set_item.get()), value) {
            // SAFETY: the slot is the object's own type's.
            (Some(assign), _) => check(unsafe { assign(self, self.offset_from_start(index)?, value) }).map(drop),
            (None, _) if self.class().mapping().is_some_and(|it| it.set_subscript.get().is_some()) => {
                Err(raise!(TypeError, "{} is not a sequence", self.type_name()))
            }
            (None, Some(_)) => Err(raise!(TypeError, "'{}' object does not support item assignment", self.type_name())),
            (None, None) => Err(raise!(TypeError, "'{}' object doesn't support item deletion", self.type_name())),
        }
    }

    /// `value in self`.
    pub fn contains(&self, value: &Object) -> PyResult<bool> {
        if let Some(contains) = self.class().sequence().and_then(|it| it.contains.get()) {
            // SAFETY: the slot is the object's own type's.
            return check(unsafe { contains(self, value) });
        }
        self.contains_by_iteration(value)
    }

    pub fn contains_by_iteration(&self, value: &Object) -> PyResult<bool> {
        let Some(items) = self.iterate().catch(exc::TypeError)? else {
            return Err(raise!(TypeError, "argument of type '{}' is not a container or iterable", self.type_name()));
        };
        for item in items {
            if item?.equals(value)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// How many items of an iterable equal the value.
    pub fn count_of(&self, value: &Object) -> PyResult<usize> {
        self.iterate()?.try_fold(0, |count, item| Ok(count + usize::from(item?.equals(value)?)))
    }

    /// The position of an iterable's first item that equals the value.
    pub fn index_of(&self, value: &Object) -> PyResult<usize> {
        for (position, item) in self.iterate()?.enumerate() {
            if item?.equals(value)? {
                return Ok(position);
            }
        }
        Err(raise!(ValueError, "sequence.index(x): x not in sequence"))
    }

    /// `list(self.keys())`.
    pub fn mapping_keys(&self) -> PyResult<Owned<List>> {
        let mut pace = Pace::default();
        match self.exact::<Dict>() {
            Some(dict) => List::collect(dict.entries().map(|(key, _)| pace.step().map(|()| key))),
            None => self.mapping_view(name!("keys")),
        }
    }

    /// A list of what a mapping's `keys`, `values` or `items` gives.
    pub fn mapping_view(&self, method: &Str) -> PyResult<Owned<List>> {
        let view = self.call_method(method, &[])?;
        if !view.is_iterable() {
            let (mapping, found) = (self.type_name(), view.type_name());
            return Err(raise!(TypeError, "{mapping}.{method}() returned a non-iterable (type {found})"));
        }
        view.to_list()
    }
}
