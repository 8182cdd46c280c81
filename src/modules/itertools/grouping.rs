//! The iterators that give neighbouring items together.

use std::cell::Cell;

use super::next_or_release;
use crate::prelude::*;

pub fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Batched>()?;
    module.add_class::<Group>()?;
    module.add_class::<GroupBy>()?;
    module.add_class::<Pairwise>()
}

#[layout]
struct Batched {
    base: Object,
    source: Field,
    size: usize,
    is_strict: bool,
}

/// Tuples of `n` items each. The last may be shorter, unless `strict` makes that a ValueError.
#[class(name = "itertools.batched", flags(BASE_TYPE))]
impl Batched {
    #[slot]
    fn new(
        class: &Type,
        #[named] iterable: &Object,
        n: isize,
        #[keyword]
        #[default(false)]
        strict: bool,
    ) -> PyResult<Owned<Self>> {
        if n < 1 {
            return Err(raise!(ValueError, "n must be at least one"));
        }
        let source = Field::new(iterable.get_iter()?);
        Self { base: Object::blank(), source, size: n as usize, is_strict: strict }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Tuple>>> {
        let items = std::iter::from_fn(|| poll().and_then(|()| next_or_release(&self.source)).transpose());
        let items = HeapVec::try_collect(items.take(self.size))?;
        if self.is_strict && (1..self.size).contains(&items.len()) {
            return Err(raise!(ValueError, "batched(): incomplete batch"));
        }
        (!items.is_empty()).then(|| Tuple::collect(items)).transpose()
    }
}

#[layout]
struct Pairwise {
    base: Object,
    source: Field,
    previous: Field,
}

/// Each item but the last, paired with the one after it.
#[class(name = "itertools.pairwise", flags(BASE_TYPE))]
impl Pairwise {
    #[slot]
    fn new(class: &Type, iterable: &Object) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), source: Field::new(iterable.get_iter()?), previous: Field::empty() }
            .allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<(Owned, Owned)>> {
        if !self.previous.is_set() {
            self.previous.set(next_or_release(&self.source)?);
        }
        let Some(first) = self.previous.get() else { return Ok(None) };
        let second = next_or_release(&self.source);
        self.previous.set(second.clone().ok().flatten());
        Ok(second?.map(|second| (first, second)))
    }
}

#[layout]
struct GroupBy {
    base: Object,
    source: Owned,
    key_function: Option<Owned>,
    /// The key of the group last given.
    group_key: Field,
    /// An item that has been read and not yet given, and its key.
    item: Field,
    item_key: Field,
    /// Counts the groups asked for. Only the newest has items.
    serial: Cell<u64>,
}

impl GroupBy {
    /// Reads an item, unless the source has ended.
    fn read(&self) -> PyResult<bool> {
        let Some(item) = self.source.next_item()? else { return Ok(false) };
        let key = self.key_function.as_ref().map_or_else(|| Ok(item.clone()), |function| function.call(&[&item]))?;
        drop((self.item.replace(item), self.item_key.replace(key)));
        Ok(true)
    }
}

/// For each run of items with equal keys, the key and an iterator over the run.
#[class(name = "itertools.groupby", flags(BASE_TYPE))]
impl GroupBy {
    #[slot]
    fn new(class: &Type, #[named] iterable: &Object, #[default(None)] key: Option<&Object>) -> PyResult<Owned<Self>> {
        let (source, key_function) = (iterable.get_iter()?, key.map(Object::retain));
        let (group_key, item, item_key, serial) = Default::default();
        Self { base: Object::blank(), source, key_function, group_key, item, item_key, serial }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<(Owned, Owned<Group>)>> {
        self.serial.set(self.serial.get() + 1);
        loop {
            if let Some(key) = self.item_key.get()
                && !self.group_key.get().map_or(Ok(false), |last| last.equals(&key))?
            {
                self.group_key.set(key.clone());
                return Group::new(Group::type_object(), self, &key).map(|group| Some((key, group)));
            }
            poll()?;
            if !self.read()? {
                return Ok(None);
            }
        }
    }
}

#[layout]
struct Group {
    base: Object,
    parent: Owned<GroupBy>,
    key: Owned,
    serial: u64,
}

/// One run of a groupby.
#[class(name = "itertools._grouper")]
impl Group {
    #[slot]
    fn new(_class: &Type, parent: &GroupBy, tgtkey: &Object) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), parent: parent.retain(), key: tgtkey.retain(), serial: parent.serial.get() }
            .allocate()
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let parent = &self.parent;
        if parent.serial.get() != self.serial || !parent.item.is_set() && !parent.read()? {
            return Ok(None);
        }
        if !parent.item_key.get().map_or(Ok(false), |key| self.key.equals(&key))? {
            return Ok(None);
        }
        let item = parent.item.take();
        parent.item_key.set(None);
        Ok(item)
    }
}
