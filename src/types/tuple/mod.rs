//! The layout of `tuple`.

mod methods;
mod reused;

use std::cell::Cell;
use std::ptr::NonNull;
use std::slice;

pub use methods::{TupleIterator, combine_hashes};
pub use reused::ReusedTuple;

use super::generic_alias::SUBSCRIPTABLE;
use crate::heap::{self, tracking::GcHeader};
use crate::object::{Shared, Visitor, allocate_uninitialized, borrow_all, flags, release, track};
use crate::prelude::*;

/// The items follow. They are null only while C code is filling the tuple in.
#[layout(custom_traverse)]
pub struct Tuple {
    base: Object,
    length: Cell<usize>,
    /// -1 until it is known.
    pub cached_hash: Cell<isize>,
}

pin_layout!(Tuple: 32, length @ 16, cached_hash @ 24);

#[repr(C)]
struct Collectable(GcHeader, Tuple);

/// Its hash is what the algorithm gives for no items.
static EMPTY: Shared<Collectable> = Shared(Collectable(
    GcHeader::untracked(),
    Tuple {
        base: Object::of_static::<Tuple>(),
        length: Cell::new(0),
        cached_hash: Cell::new(5_740_354_900_026_072_187),
    },
));

#[expect(unsafe_code)]
impl Tuple {
    #[inline(always)]
    pub fn empty() -> &'static Self {
        &EMPTY.0.1
    }

    pub fn new(items: &[&Object]) -> PyResult<Owned<Self>> {
        Self::collect_paced(items.iter().map(|item| item.to_object()))
    }

    /// A tuple of items whose number is known.
    #[inline]
    pub fn collect<T: Layout, I>(items: I) -> PyResult<Owned<Self>>
    where
        I: IntoIterator<Item = Owned<T>, IntoIter: ExactSizeIterator>,
    {
        let items = items.into_iter();
        let expected = items.len();
        if expected == 0 {
            return Ok(Owned::of_immortal(Self::empty()));
        }
        let tuple = Self::with_room(expected)?;
        // SAFETY: the tuple is new, and has room for the expected number.
        unsafe { tuple.track_unless_atoms(tuple.fill_from(0, items.take(expected))) };
        Ok(tuple)
    }

    /// The same for as many items as a script likes: a stop can end it.
    #[inline(always)]
    pub fn collect_paced<I>(items: I) -> PyResult<Owned<Self>>
    where
        I: IntoIterator<Item = Owned, IntoIter: ExactSizeIterator>,
    {
        #[inline(never)]
        fn collect_long(mut items: impl Iterator<Item = Owned>, expected: usize) -> PyResult<Owned<Tuple>> {
            let (tuple, mut kinds) = (Tuple::with_room(expected)?, 0);
            Pace::in_pieces(expected, |piece| {
                // SAFETY: the tuple is new, and the pieces add up to its room.
                kinds |= unsafe { tuple.fill_from(tuple.len(), items.by_ref().take(piece.len())) };
                Ok(())
            })?;
            // SAFETY: the tuple is new.
            unsafe { tuple.track_unless_atoms(kinds) };
            Ok(tuple)
        }
        let items = items.into_iter();
        match items.len() {
            expected if Pace::is_long(expected) => collect_long(items, expected),
            _ => Self::collect(items),
        }
    }

    /// Appends items, and gives the flags of all their types together.
    ///
    /// # Safety
    /// Nothing else can see the tuple, which has `length` items so far and room for the others.
    #[inline(always)]
    unsafe fn fill_from<T: Layout>(&self, mut length: usize, items: impl Iterator<Item = Owned<T>>) -> u64 {
        let mut kinds = 0;
        for item in items {
            kinds |= item.as_object().class().flags.get();
            // SAFETY: as the caller promises.
            unsafe { self.slots().add(length).write(Some(item.into_object())) };
            length += 1;
        }
        self.length.set(length);
        kinds
    }

    /// A tuple of atoms can be in no cycle. `kinds` has the flags of its items' types.
    ///
    /// # Safety
    /// The tuple has never been tracked.
    #[inline(always)]
    unsafe fn track_unless_atoms(&self, kinds: u64) {
        if kinds & flags::HAVE_GC != 0 {
            // SAFETY: tuples are collectable, and this one is in no list.
            unsafe { thread().heap().generations.track_new(GcHeader::of(self).into()) };
        }
    }

    /// A tuple of items that may fail, or run Python code.
    pub fn try_collect<T: IntoPy>(items: impl IntoIterator<Item = T>) -> PyResult<Owned<Self>> {
        Self::collect(HeapVec::try_collect(items.into_iter().map(T::into_py))?)
    }

    /// An empty tuple with room for items, which is not tracked.
    #[inline(always)]
    fn with_room(count: usize) -> PyResult<Owned<Self>> {
        let tuple = allocate_uninitialized::<Self>(count.saturating_mul(8).saturating_add(size_of::<Self>()))?;
        // SAFETY: the block has room for the struct.
        unsafe {
            (&raw mut (*tuple.as_ptr()).length).write(Cell::new(0));
            (&raw mut (*tuple.as_ptr()).cached_hash).write(Cell::new(-1));
            Ok(Owned::from_raw(tuple))
        }
    }

    /// A tuple of nulls, as C expects a new one.
    ///
    /// # Safety
    /// It is filled in before anything reads its items. It may be traversed or released meanwhile.
    #[inline]
    pub unsafe fn unfilled(length: usize) -> PyResult<Owned<Self>> {
        if length == 0 {
            return Ok(Owned::of_immortal(Self::empty()));
        }
        let tuple = Self::with_room(length)?;
        // SAFETY: there is room for that many, and tuples are collectable.
        unsafe {
            tuple.slots().write_bytes(0, length);
            thread().heap().generations.track(GcHeader::of(&tuple));
        }
        tuple.length.set(length);
        Ok(tuple)
    }

    /// A tuple of `None`s, to be filled in through [`Self::replace_none`]: for items that refer back to it.
    pub fn of_nones(length: usize) -> PyResult<Owned<Self>> {
        Self::collect((0..length).map(|_| Owned::of_immortal(none()))).inspect(|tuple| track(tuple))
    }

    /// Puts an item in the place of a `None`.
    pub fn replace_none(&self, index: usize, item: Owned) {
        assert!(self.items()[index].is_none());
        // SAFETY: `None` outlives any borrow.
        unsafe { self.replace(index, Some(item)) };
    }

    /// An instance of `class`, which is `tuple` or a subclass.
    pub fn new_as(class: &Type, items: &[&Object]) -> PyResult<Owned<Self>> {
        if class.is(Self::type_object()) {
            return Self::new(items);
        }
        // SAFETY: the instance has room for the items, and is filled in before anything sees it.
        unsafe {
            let tuple = Owned::from_raw(class.allocate_zeroed::<Self>(items.len())?);
            tuple.cached_hash.set(-1);
            items.iter().enumerate().for_each(|(index, item)| tuple.slots().add(index).write(Some(item.to_object())));
            Ok(tuple)
        }
    }

    /// Changes an item, and returns the old one.
    ///
    /// # Safety
    /// No borrow of the old item is in use.
    #[inline(always)]
    pub unsafe fn replace(&self, index: usize, item: Option<Owned>) -> Option<Owned> {
        assert!(index < self.len());
        self.cached_hash.set(-1);
        // The collector stops tracking a tuple that holds only atoms.
        // SAFETY: tuples are collectable.
        let is_tracked = unsafe { GcHeader::of(self) }.is_tracked();
        if !is_tracked && item.as_ref().is_none_or(|item| item.class().has(flags::HAVE_GC)) {
            track(self);
        }
        // SAFETY: the index was just checked.
        unsafe { self.slots().add(index).replace(item) }
    }

    #[inline(always)]
    pub fn slots(&self) -> *mut Option<Owned> {
        self.at_offset(size_of::<Self>() as isize)
    }

    /// The items as C sees them, which may be null.
    #[inline(always)]
    fn nullable_items(&self) -> &[Option<Owned>] {
        // SAFETY: that many nullable items follow.
        unsafe { slice::from_raw_parts(self.slots(), self.len()) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn items(&self) -> &[Owned] {
        // SAFETY: that many items follow, and do not change once the tuple is in use.
        unsafe { slice::from_raw_parts(self.slots().cast(), self.len()) }
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[&Object] {
        borrow_all(self.items())
    }

    #[inline(always)]
    pub fn iter(&self) -> std::iter::Copied<slice::Iter<'_, &Object>> {
        self.as_slice().iter().copied()
    }
}

impl Traverse for Tuple {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.nullable_items().iter().for_each(|item| item.traverse(visit));
    }
}

/// # Safety
/// The object is a dead tuple.
#[expect(unsafe_code)]
pub unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: the object is a dead tuple, which has a collector's header and owns its items.
    unsafe {
        let tuple = object.cast::<Tuple>().as_ref();
        if tuple.is(Tuple::empty()) {
            return release::never_dealloc(object);
        }
        let (header, length) = (GcHeader::of(tuple), tuple.len());
        header.untrack();
        // From the last to the first, as finalizers can tell.
        (0..length).rev().for_each(|index| tuple.slots().add(index).drop_in_place());
        if !tuple.is_exact::<Tuple>() {
            return release::free_memory(object);
        }
        thread().heap().generations.count_release();
        heap::free(NonNull::from(header).cast());
    }
}

/// An immutable sequence.
#[class(
    name = "tuple", export = "PyTuple_Type", subclass_flag = TUPLE_SUBCLASS, flags(BASE_TYPE, MATCH_SELF, SEQUENCE),
    item_size = 8, dealloc = dealloc, doc_signature = "(iterable=(), /)", include(methods::METHODS, SUBSCRIPTABLE),
    ends_quietly = true
)]
impl Tuple {}
