//! `set` and `frozenset`: their common layout, and the algebra on it. None of this asks a subclass's overrides.

mod iterator;
mod methods;
mod mutable;
mod table;

use std::cell::Cell;
use std::cmp::Ordering;

use table::Table;

use super::dict::hash_as;
use super::generic_alias::SUBSCRIPTABLE;
use crate::prelude::*;

/// A set or a frozenset. A frozenset is changed only while it is being made.
#[layout]
pub struct AnySet {
    base: Object,
    table: Table,
    #[weaklist]
    weaklist: WeakList,
}

#[layout]
pub struct Set {
    base: AnySet,
    /// Where `pop` goes on searching, so that emptying a set takes linear time.
    next_to_pop: Cell<usize>,
}

#[layout]
pub struct FrozenSet {
    base: AnySet,
    /// Zero until it is known.
    cached_hash: Cell<isize>,
}

pin_layout!(AnySet: _, table @ 16);
pin_layout!(Set: 200);
pin_layout!(FrozenSet: 200);

#[inline(always)]
fn hash_of(key: &Object) -> PyResult<isize> {
    hash_as(key, "set element")
}

impl AnySet {
    #[inline(always)]
    fn unallocated() -> Self {
        Self { base: Object::blank(), table: Table::default(), weaklist: WeakList::empty() }
    }

    #[inline]
    pub fn of(object: &Object) -> Option<&Self> {
        Self::exact(object)
            .or_else(|| Some(&object.downcast::<Set>()?.base))
            .or_else(|| Some(&object.downcast::<FrozenSet>()?.base))
    }

    /// Like [`Self::of`], but not for an instance of a subclass.
    #[inline]
    pub fn exact(object: &Object) -> Option<&Self> {
        object.exact::<Set>().map(|set| &set.base).or_else(|| Some(&object.exact::<FrozenSet>()?.base))
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.table.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn has(&self, key: &Object) -> PyResult<bool> {
        self.table.has(key, hash_of(key)?)
    }

    /// The same, unless finding out could run Python code.
    #[inline]
    pub fn has_quietly(&self, key: &Object) -> Option<bool> {
        self.table.has_quietly(key, key.hash_quietly()?)
    }

    /// Adds a key unless an equal one is there, and tells whether it did.
    pub fn add(&self, key: &Object) -> PyResult<bool> {
        self.table.add(key, hash_of(key)?)
    }

    /// Takes a key out, and tells whether it was there.
    pub fn discard(&self, key: &Object) -> PyResult<bool> {
        self.table.remove(key, hash_of(key)?)
    }

    pub fn clear(&self) {
        self.table.replace(Table::default());
    }

    /// The keys with their hashes. The set may change meanwhile, and then some may be missed or seen twice.
    pub fn hashed_keys(&self) -> impl Iterator<Item = (Owned, isize)> {
        self.table.hashed_keys()
    }

    /// The first key from a slot on, with its slot and its hash.
    pub fn next_entry(&self, start: usize) -> Option<(usize, Owned, isize)> {
        self.table.next_entry(start)
    }

    /// The keys, in the same way.
    pub fn iter(&self) -> impl Iterator<Item = Owned> {
        self.hashed_keys().map(|(key, _)| key)
    }

    /// Adds the items of any iterable.
    pub fn update(&self, iterable: &Object) -> PyResult<()> {
        if let Some(other) = Self::of(iterable) {
            return self.table.merge(&other.table);
        }
        let Some(dict) = iterable.exact::<Dict>() else {
            return iterable.iterate()?.try_for_each(|key| self.add(&*key?).map(drop));
        };
        self.table.reserve(dict.len())?;
        let mut pace = Pace::default();
        dict.hashed_keys().try_for_each(|(key, hash)| pace.step().and_then(|()| self.table.add(&key, hash).map(drop)))
    }

    /// `self.difference_update(iterable)`.
    pub fn remove_all(&self, iterable: &Object) -> PyResult<()> {
        let remove = |other: &Self| {
            other
                .hashed_keys()
                .try_for_each(|(key, hash)| poll().and_then(|()| self.table.remove(&key, hash).map(drop)))
        };
        match Self::of(iterable) {
            Some(other) if other.is(self) => self.clear(),
            Some(other) if other.len() / 8 > self.len() => remove(&*self.intersection_with(other)?)?,
            Some(other) => remove(other)?,
            None => iterable.iterate()?.try_for_each(|key| self.discard(&*key?).map(drop))?,
        }
        self.table.tidy()
    }

    /// `self.symmetric_difference_update(iterable)`.
    pub fn toggle_all(&self, iterable: &Object) -> PyResult<()> {
        let mut pace = Pace::default();
        let toggle = |(key, hash): (Owned, isize)| match pace.step().and_then(|()| self.table.remove(&key, hash))? {
            true => Ok(()),
            false => self.table.add(&key, hash).map(drop),
        };
        match (Self::of(iterable), iterable.exact::<Dict>()) {
            (Some(other), _) if other.is(self) => {
                self.clear();
                Ok(())
            }
            (Some(other), _) => other.hashed_keys().try_for_each(toggle),
            (_, Some(dict)) => dict.hashed_keys().try_for_each(toggle),
            _ => Set::of_items(iterable)?.hashed_keys().try_for_each(toggle),
        }
    }

    /// An empty set or frozenset, as this one is, but never of a subclass.
    fn empty_alike(&self) -> PyResult<Owned<Self>> {
        let is_frozen = !self.is_exact::<Set>() && self.is_a::<FrozenSet>();
        if is_frozen { FrozenSet::new().map(Owned::into_base) } else { Set::new().map(Owned::into_base) }
    }

    fn alike_with(&self, iterable: &Object) -> PyResult<Owned<Self>> {
        self.empty_alike().and_then(|made| made.update(iterable).map(|()| made))
    }

    /// A set like this one, of the keys of `source` that pass a test.
    fn select(&self, source: &Self, test: impl Fn(&Object, isize) -> PyResult<bool>) -> PyResult<Owned<Self>> {
        let selected = self.empty_alike()?;
        for (key, hash) in source.hashed_keys() {
            poll()?;
            if test(&key, hash)? {
                selected.table.add(&key, hash)?;
            }
        }
        Ok(selected)
    }

    fn intersection_with(&self, iterable: &Object) -> PyResult<Owned<Self>> {
        match Self::of(iterable) {
            Some(other) if other.is(self) => self.alike_with(self),
            Some(other) if other.len() > self.len() => self.select(self, |key, hash| other.table.has(key, hash)),
            Some(other) => self.select(other, |key, hash| self.table.has(key, hash)),
            None => {
                let common = self.empty_alike()?;
                for key in iterable.iterate()? {
                    let key = key?;
                    let hash = key.hash()?;
                    if self.table.has(&key, hash)? && common.table.add(&key, hash)? && common.len() >= self.len() {
                        break;
                    }
                }
                Ok(common)
            }
        }
    }

    fn difference_with(&self, iterable: &Object) -> PyResult<Owned<Self>> {
        // Where little is taken away, it is quicker to copy everything first.
        let is_large = |length: usize| length >= self.len() / 4;
        match (Self::of(iterable), iterable.exact::<Dict>()) {
            (Some(other), _) if is_large(other.len()) => {
                self.select(self, |key, hash| Ok(!other.table.has(key, hash)?))
            }
            (_, Some(dict)) if is_large(dict.len()) => {
                self.select(self, |key, hash| Ok(dict.position(key, hash)?.is_none()))
            }
            _ => self.alike_with(self).and_then(|copy| copy.remove_all(iterable).map(|()| copy)),
        }
    }

    /// Whether, for each key, being in `other` is as `expected`.
    fn all_are(&self, expected: bool, other: &Self) -> PyResult<bool> {
        for (key, hash) in self.hashed_keys() {
            poll()?;
            if other.table.has(&key, hash)? != expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn is_subset(&self, other: &Self) -> PyResult<bool> {
        Ok(self.len() <= other.len() && self.all_are(true, other)?)
    }

    /// The hash of a frozenset of these keys, whatever their order. The values are CPython's.
    fn hash_of_keys(&self) -> isize {
        combine_unordered(self.hashed_keys().map(|(_, hash)| hash))
    }

    /// The hash to search for a key by. A set, though it has none, may stand for the equal frozenset.
    #[inline]
    fn search_hash(key: &Object) -> PyResult<isize> {
        hash_of(key).or_else(|raised| {
            let set = key.downcast::<Set>().filter(|_| raised.is(exc::TypeError)).ok_or(raised)?;
            raised.clear();
            Ok(set.hash_of_keys())
        })
    }
}

/// A mutable collection of distinct, hashable objects, in no particular order.
#[class(
    name = "set",
    export = "PySet_Type",
    flags(BASE_TYPE, MATCH_SELF),
    doc_signature = "(iterable=(), /)",
    include(methods::COMMON, mutable::MUTABLE, SUBSCRIPTABLE),
    ends_quietly = true
)]
impl Set {
    #[inline(always)]
    fn unallocated() -> Self {
        Self { base: AnySet::unallocated(), next_to_pop: Cell::new(0) }
    }

    pub fn new() -> PyResult<Owned<Self>> {
        Self::unallocated().allocate()
    }

    /// `set(iterable)`.
    pub fn of_items(iterable: &Object) -> PyResult<Owned<Self>> {
        Self::new().and_then(|set| set.update(iterable).map(|()| set))
    }

    #[slot(new)]
    fn construct(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::unallocated().allocate_as(class)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        let given = args.reject_keywords("set")?;
        if given.len() > 1 {
            return Err(raise!(TypeError, "{} expected at most 1 argument, got {}", self.type_name(), given.len()));
        }
        if !self.is_empty() {
            self.clear();
        }
        given.iter().try_for_each(|iterable| self.update(iterable))
    }
}

/// An immutable collection of distinct, hashable objects, in no particular order.
#[class(
    name = "frozenset",
    export = "PyFrozenSet_Type",
    flags(BASE_TYPE, MATCH_SELF),
    doc_signature = "(iterable=(), /)",
    include(methods::COMMON, SUBSCRIPTABLE),
    ends_quietly = true
)]
impl FrozenSet {
    #[inline(always)]
    fn unallocated() -> Self {
        Self { base: AnySet::unallocated(), cached_hash: Cell::new(0) }
    }

    /// An empty one, to fill before anything else sees it.
    pub fn new() -> PyResult<Owned<Self>> {
        Self::unallocated().allocate()
    }

    /// `frozenset(iterable)`.
    pub fn of_items(iterable: &Object) -> PyResult<Owned<Self>> {
        Self::construct(Self::type_object(), Some(iterable))
    }

    #[slot(new)]
    fn construct(class: &Type, iterable: Option<&Object>) -> PyResult<Owned<Self>> {
        if let Some(same) = iterable.and_then(Object::exact::<Self>).filter(|_| class.is(Self::type_object())) {
            return Ok(same.retain());
        }
        let set = Self::unallocated().allocate_as(class)?;
        iterable.map_or(Ok(()), |iterable| set.update(iterable)).map(|()| set)
    }

    #[slot(hash)]
    fn hash_slot(&self) -> isize {
        if self.cached_hash.get() == 0 {
            self.cached_hash.set(self.hash_of_keys());
        }
        self.cached_hash.get()
    }
}

/// Compares two things that work like sets. Where their lengths settle it, neither is searched.
#[inline]
pub fn compare_by_inclusion(
    op: CompareOp,
    lengths: Ordering,
    is_subset: impl FnOnce() -> PyResult<bool>,
    is_superset: impl FnOnce() -> PyResult<bool>,
) -> PyResult<bool> {
    Ok(match op {
        CompareOp::NotEqual => lengths.is_ne() || !is_subset()?,
        CompareOp::Greater | CompareOp::GreaterOrEqual => op.holds(lengths) && is_superset()?,
        _ => op.holds(lengths) && is_subset()?,
    })
}

/// The hash of a frozenset whose keys have these hashes.
pub fn combine_unordered(hashes: impl Iterator<Item = isize>) -> isize {
    let spread = |hash: usize| (hash ^ 89_869_747 ^ hash << 16).wrapping_mul(3_644_798_167);
    let (keys, count) = hashes.fold((0, 0usize), |(all, count), hash| (all ^ spread(hash as usize), count + 1));
    let hash = keys ^ (count + 1).wrapping_mul(1_927_868_237);
    let hash = (hash ^ hash >> 11 ^ hash >> 25).wrapping_mul(69_069).wrapping_add(907_133_923) as isize;
    if hash == -1 { 590_923_713 } else { hash }
}
