//! Instance attributes without a dict. A class's shape lists the names, and each instance holds the values inline.
//!
//! ```text
//! header | capacity, count | value, value, ... | the order in which they were set
//! 0        16                24
//! ```
//! A shape only grows and its limit only falls, so every instance has room for every name that its shape will ever
//! have. Asking for `__dict__`, or setting a name that the shape cannot take, moves the values to a real dict for good.

use std::cell::{Cell, RefCell};
use std::slice;

use rvm_macros::{class, layout};

use super::{Allocate, Field, Layout, MANAGED_DICT_OFFSET, Object, Owned, PyResult, Traverse, Type, Visitor, flags};
use crate::heap::HeapVec;
use crate::types::{Dict, Str};

/// The limit of a shape that is given few names in advance.
const USUAL_LIMIT: usize = 30;
const HIGHEST_LIMIT: usize = 250;

#[layout]
pub struct Shape {
    base: Object,
    /// Exact strings.
    #[untraced]
    names: RefCell<HeapVec<Owned<Str>>>,
    /// A bit for each name's hash. It rules out most of the names that are looked for in vain, such as methods.
    #[untraced]
    summary: Cell<u64>,
    /// The most names that it may come to have. Each new instance lowers it, down to one more than it has.
    limit: Cell<u8>,
}

#[class(name = "shape")]
impl Shape {}

impl Shape {
    /// A shape that starts with the names that its instances are expected to have.
    pub fn new(expected: impl IntoIterator<Item = Owned<Str>>) -> PyResult<Owned<Self>> {
        let (names, summary) = Default::default();
        let shape = Self { base: Object::blank(), names, summary, limit: Cell::new(HIGHEST_LIMIT as u8) }.allocate()?;
        for name in expected.into_iter().filter(|name| shape.position(name).is_none()) {
            shape.add(&name)?;
        }
        shape.limit.set((shape.len() + 8).clamp(USUAL_LIMIT, HIGHEST_LIMIT) as u8);
        Ok(shape)
    }

    #[inline]
    fn len(&self) -> usize {
        // SAFETY: only the length is read.
        unsafe { &*self.names.as_ptr() }.len()
    }

    pub fn names(&self) -> PyResult<HeapVec<Owned<Str>>> {
        HeapVec::from_slice(&self.names.borrow())
    }

    #[inline]
    pub fn position(&self, name: &Str) -> Option<usize> {
        let hash = name.hash_value();
        let names = (self.summary.get() & Self::bit_for(hash) != 0).then(|| self.names.borrow())?;
        let by_text = || names.iter().position(|known| known.hash_value() == hash && **known == *name);
        names.iter().position(|known| known.is(name)).or_else(by_text)
    }

    /// Whether it is plain at a glance that the shape lacks a name, whose hash is known.
    #[inline(always)]
    pub(super) fn rules_out(&self, name: &Str) -> bool {
        name.known_hash().is_some_and(|hash| self.summary.get() & Self::bit_for(hash) == 0)
    }

    #[inline(always)]
    fn bit_for(hash: isize) -> u64 {
        1_u64.wrapping_shl(hash as u32)
    }

    fn add(&self, name: &Str) -> PyResult<Option<usize>> {
        let index = self.len();
        if index >= self.limit.get().into() || !name.is_exact::<Str>() {
            return Ok(None);
        }
        let name = name.intern()?;
        self.summary.update(|summary| summary | Self::bit_for(name.hash_value()));
        self.names.borrow_mut().push(name).map(|()| Some(index))
    }

    /// How many values a new instance gets room for.
    #[inline]
    pub fn next_capacity(&self) -> u8 {
        if usize::from(self.limit.get()) > self.len() + 1 {
            self.limit.set(self.limit.get() - 1);
        }
        self.limit.get()
    }
}

/// What lies in front of an instance that has inline values.
pub const PREFIX_SIZE: usize = 32;

/// All the bytes of an instance with room for this many values.
#[inline(always)]
pub fn block_size(capacity: u8) -> usize {
    (PREFIX_SIZE + size_of::<Object>() + size_for(capacity)).next_multiple_of(crate::heap::ALIGNMENT)
}

/// The bytes after the header of an instance with room for this many values.
#[inline]
pub(super) fn size_for(capacity: u8) -> usize {
    size_of::<InlineValues>() + usize::from(capacity) * (size_of::<Field>() + 1)
}

impl Type {
    /// The shape of the type's instances, if they have inline values.
    #[inline(always)]
    pub fn shape(&self) -> Option<&Shape> {
        // SAFETY: only a heap type has the flag, and it keeps its one shape until it is freed.
        self.has(flags::INLINE_VALUES).then(|| unsafe { self.cast::<super::HeapType>().shape.peek() })?
    }

    /// Where instances keep the attribute of that name, which is added to the shape if there is room.
    pub fn inline_position_for(&self, name: &Str) -> PyResult<Option<usize>> {
        let Some(shape) = self.shape() else { return Ok(None) };
        if let Some(index) = shape.position(name) {
            return Ok(Some(index));
        }
        let added = shape.add(name)?;
        // Specialized sites count on instances not being able to hide the class attribute that they cached.
        if added.is_some() && self.lookup(name).is_some() {
            self.modified();
        }
        Ok(added)
    }
}

#[repr(C, align(8))]
pub struct InlineValues {
    capacity: Cell<u8>,
    count: Cell<u8>,
}

impl InlineValues {
    /// # Safety
    /// The object was allocated with inline values.
    #[inline(always)]
    pub unsafe fn of(object: &Object) -> &Self {
        // SAFETY: as the caller promises.
        unsafe { &*object.at_offset(size_of::<Object>() as isize) }
    }

    /// The values of an object whose type has `INLINE_VALUES`, unless they have moved to a dict.
    ///
    /// # Safety
    /// The object's type has that flag.
    #[inline(always)]
    pub unsafe fn in_use(object: &Object) -> Option<&Self> {
        // SAFETY: such a type has a managed dict, and an instance without one still has its first type's layout.
        unsafe { (!(*object.at_offset::<Field<Dict>>(MANAGED_DICT_OFFSET)).is_set()).then(|| Self::of(object)) }
    }

    #[inline(always)]
    pub(super) fn initialize(&self, capacity: u8) {
        self.capacity.set(capacity);
    }

    #[inline(always)]
    fn start(&self) -> *const Field {
        std::ptr::with_exposed_provenance(std::ptr::from_ref(self).expose_provenance() + size_of::<Self>())
    }

    #[inline(always)]
    fn fields(&self) -> &[Field] {
        // SAFETY: that many fields follow.
        unsafe { slice::from_raw_parts(self.start(), self.capacity.get().into()) }
    }

    #[inline(always)]
    fn order(&self) -> &[Cell<u8>] {
        // SAFETY: as many bytes follow the fields.
        unsafe { slice::from_raw_parts(self.fields().as_ptr_range().end.cast(), self.capacity.get().into()) }
    }

    /// # Safety
    /// `index` is a position in the shape of the object's type.
    #[inline(always)]
    pub unsafe fn field(&self, index: usize) -> &Field {
        // SAFETY: as the caller promises.
        unsafe { &*self.start().add(index) }
    }

    /// Sets a value and returns the old one.
    ///
    /// # Safety
    /// As for [`Self::field`].
    #[inline(always)]
    pub unsafe fn replace(&self, index: usize, value: Owned) -> Option<Owned> {
        // SAFETY: as the caller promises; while a field is empty, the order has room.
        unsafe {
            let old = self.field(index).replace(value);
            if old.is_none() {
                self.order().get_unchecked(usize::from(self.count.get())).set(index as u8);
                self.count.set(self.count.get() + 1);
            }
            old
        }
    }

    fn remove(&self, index: usize) -> Option<Owned> {
        let old = self.fields()[index].take()?;
        let order = &self.order()[..self.count.get().into()];
        let from = order.iter().position(|it| usize::from(it.get()) == index)?;
        order[from..].windows(2).for_each(|pair| pair[0].set(pair[1].get()));
        self.count.set(self.count.get() - 1);
        Some(old)
    }
}

impl Object {
    #[inline(always)]
    pub(super) fn inline_values(&self) -> Option<(&Shape, &InlineValues)> {
        let shape = self.class().shape()?;
        // SAFETY: a type with a shape has the flag.
        Some((shape, unsafe { InlineValues::in_use(self) }?))
    }

    /// The attribute that the object itself holds, inline or in its dict.
    #[inline]
    pub fn own_attribute(&self, name: &Str) -> PyResult<Option<Owned>> {
        if let Some((shape, values)) = self.inline_values() {
            let position = shape.position(name).inspect(|&position| self.class().cache_position(name, position));
            return Ok(position.and_then(|index| values.fields()[index].get()));
        }
        self.dict_field().and_then(Field::get).map_or(Ok(None), |dict| dict.get(name))
    }

    /// Sets or deletes an attribute that the object itself holds. False means that it has no place for attributes, or
    /// none of that name to delete.
    pub fn set_own_attribute(&self, name: &Str, value: Option<&Object>) -> PyResult<bool> {
        if let Some((shape, values)) = self.inline_values() {
            let Some(value) = value else { return Ok(shape.position(name).and_then(|it| values.remove(it)).is_some()) };
            // Finding a place searches the class, where a key's `__eq__` may give the object a dict or another class.
            let class = self.class().retain();
            if let Some(index) = class.inline_position_for(name)?.filter(|_| self.inline_values().is_some()) {
                class.cache_position(name, index);
                // SAFETY: the position is from the shape of the object's type.
                unsafe { values.replace(index, value.retain()) };
                return Ok(true);
            }
        }
        let Some(dict) = self.instance_dict()? else { return Ok(false) };
        match value {
            Some(value) => dict.set(name, value).map(|()| true),
            None => Ok(dict.remove(name)?.is_some()),
        }
    }

    /// The object's `__dict__`, made now if need be, or `None` if it cannot have one.
    ///
    /// Call this before assigning `__class__` or `__dict__`. Once an object with inline values has a dict, its
    /// [`Object::dict_field`] must never be emptied while it lives.
    pub fn instance_dict(&self) -> PyResult<Option<Owned<Dict>>> {
        // An immortal object may be shared between instances, and so is never given a dict.
        let Some(field) = self.dict_field().filter(|field| field.is_set() || !self.is_immortal()) else {
            return Ok(None);
        };
        let Some((shape, values)) = self.inline_values() else { return field.get_or_try_init(Dict::new).map(Some) };
        let dict = Dict::with_capacity(values.count.get().into())?;
        for index in values.order()[..values.count.get().into()].iter().map(|it| usize::from(it.get())) {
            let name = shape.names.borrow()[index].clone();
            dict.set(&name, &values.fields()[index].get_or_none())?;
        }
        self.clear_inline_values();
        field.set(dict.clone());
        Ok(Some(dict))
    }

    /// For the `tp_traverse` of a type with `MANAGED_DICT`: shows the dict or the inline values.
    #[inline]
    pub fn traverse_managed_attributes(&self, visit: &mut Visitor) {
        match self.inline_values() {
            Some((_, values)) => values.fields().iter().for_each(|field| field.traverse(visit)),
            None => self.dict_field().into_iter().for_each(|field| field.traverse(visit)),
        }
    }

    /// For `tp_dealloc`, when nothing can see the object any more.
    #[inline(always)]
    pub fn release_inline_values(&self) {
        self.inline_values().inspect(|(_, values)| values.fields().iter().for_each(|field| field.set(None)));
    }

    /// For `tp_clear`. The dict is left: it clears itself in a cycle.
    #[inline]
    pub fn clear_inline_values(&self) {
        // A release can run code that sets attributes, so each step leaves the object consistent.
        while let Some((_, values)) = self.inline_values().filter(|(_, values)| values.count.get() > 0) {
            let count = usize::from(values.count.get());
            let mut taken = [const { None }; 8];
            let first = count.saturating_sub(taken.len());
            for (slot, index) in taken.iter_mut().zip(&values.order()[first..count]) {
                *slot = values.fields()[usize::from(index.get())].take();
            }
            values.count.set(first as u8);
        }
    }
}
