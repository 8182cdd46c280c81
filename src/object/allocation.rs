//! Making objects, and what lies in front of one.
//!
//! ```text
//! weak references | dict | collector's header | object ...
//! -32               -24    -16                  0
//! ```
//! The header is there for a collectable type, and the two words for one with `MANAGED_DICT` or `MANAGED_WEAKREF`.

use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};

use super::boundary::contain;
use super::{Class, Field, Layout, Object, Owned, PyResult, Type, WeakList, flags, no_memory, shape, thread};
use crate::heap::{self, tracking::GcHeader};
use crate::types::Dict;

pub const MANAGED_WEAKLIST_OFFSET: isize = -32;
pub const MANAGED_DICT_OFFSET: isize = -24;

#[inline(always)]
pub fn prefix_size(class: &Type) -> usize {
    let managed = if class.has(flags::MANAGED_DICT | flags::MANAGED_WEAKREF) { 16 } else { 0 };
    managed + if class.has(flags::HAVE_GC) { size_of::<GcHeader>() } else { 0 }
}

/// Memory for an instance of exactly the built-in type `T`, `size` bytes long, with only its header filled in. It is
/// not tracked, and the caller has seen to it that the type is ready.
#[inline(always)]
pub fn allocate_uninitialized<T: Class>(size: usize) -> PyResult<NonNull<T>> {
    allocate_block(T::TYPE.cast(), size, false)
}

/// The same for any built-in type that has the layout `T`, and tracked if it is collectable.
///
/// # Safety
/// The caller fills the object in before any Python code runs or anything fails.
#[inline(always)]
pub unsafe fn allocate_tracked<T: Layout>(class: *const Type, size: usize) -> PyResult<NonNull<T>> {
    allocate_block(class, size, true)
}

#[inline(always)]
fn allocate_block<T: Layout>(class: *const Type, size: usize, is_tracked: bool) -> PyResult<NonNull<T>> {
    let (thread, prefix) = (thread(), if T::CYCLIC { size_of::<GcHeader>() } else { 0 });
    let heap = thread.heap();
    let block = heap.try_allocate(size.saturating_add(prefix)).ok_or_else(no_memory)?;
    // SAFETY: the block has room for the prefix and at least a header.
    unsafe {
        if T::CYCLIC {
            match is_tracked {
                true => heap.generations.track_new(block.cast()),
                false => block.cast::<GcHeader>().write(GcHeader::untracked()),
            }
            heap.generations.count_allocation(thread);
        }
        let object = block.add(prefix);
        object.cast::<Object>().write(Object::new(class));
        Ok(object.cast())
    }
}

/// Moves all of `value` but its header into an object.
///
/// # Safety
/// The object has room for a `T`, and its body holds nothing that needs dropping.
#[inline(always)]
pub unsafe fn move_body<T: Layout>(value: T, object: NonNull<T>) -> Owned<T> {
    let (value, header) = (ManuallyDrop::new(value), size_of::<Object>());
    // SAFETY: as the caller promises; the value is not dropped, so its fields have one owner.
    unsafe {
        let body = ptr::from_ref(&*value).cast::<u8>().add(header);
        object.cast::<u8>().add(header).as_ptr().copy_from_nonoverlapping(body, size_of::<T>() - header);
        Owned::from_raw(object)
    }
}

/// Turns a struct into an object.
pub trait Allocate: Class {
    #[inline(always)]
    fn allocate(self) -> PyResult<Owned<Self>> {
        // SAFETY: the memory is new and large enough, and is filled in at once.
        unsafe { allocate_tracked(Self::type_object(), size_of::<Self>()).map(|object| move_body(self, object)) }
    }

    /// The same without seeing to it that the type is ready: for those that [`super::prepare_core_types`] lists.
    #[inline(always)]
    fn allocate_core(self) -> PyResult<Owned<Self>> {
        // SAFETY: the memory is new and large enough, and is filled in at once.
        unsafe { allocate_tracked(Self::TYPE.cast(), size_of::<Self>()).map(|object| move_body(self, object)) }
    }

    /// Allocates it as an instance of `class`, which is the struct's own type or a subclass: what `__new__` does.
    #[inline]
    fn allocate_as(self, class: &Type) -> PyResult<Owned<Self>> {
        if ptr::eq(class, Self::TYPE.cast()) {
            return self.allocate();
        }
        let object = class.allocate_zeroed::<Self>(0)?;
        // SAFETY: the object is an instance of a subclass, and its body is still zeroes.
        Ok(unsafe { move_body(self, object) })
    }
}

impl<T: Class> Allocate for T {}

impl Type {
    /// A zeroed, tracked instance of this subclass of `T` with `items` items, through its `tp_alloc`. Fill it in before
    /// anything can run Python.
    pub fn allocate_zeroed<T: Class>(&self, items: usize) -> PyResult<NonNull<T>> {
        if !self.has(T::SUBCLASS_FLAG) && !self.is_subtype(T::type_object()) {
            return Err(raise!(TypeError, "{} is not a subtype of {}", self.name(), T::type_object().name()));
        }
        let items = isize::try_from(items).map_err(|_| no_memory())?;
        // SAFETY: the slot is this type's own.
        Ok(unsafe { self.alloc.get().unwrap_or(generic_alloc)(self, items) }?.into_raw().cast())
    }

    /// A zeroed instance with `items` items, which is not tracked yet.
    ///
    /// # Safety
    /// Zeroes are valid for the layout, or the caller fills the object in before it is used or released.
    #[inline]
    pub unsafe fn allocate_untracked(&self, items: usize) -> PyResult<Owned> {
        // SAFETY: as the caller promises.
        unsafe { self.allocate_with_extra(items, 0) }
    }

    /// The same with `extra` more bytes at the end.
    ///
    /// # Safety
    /// As for [`Self::allocate_untracked`].
    #[inline(always)]
    pub unsafe fn allocate_with_extra(&self, items: usize, extra: usize) -> PyResult<Owned> {
        let (thread, prefix, item_size) = (thread(), prefix_size(self), self.item_size.get());
        let inline_capacity = self.shape().map(shape::Shape::next_capacity);
        let size =
            self.block_size(inline_capacity.map_or(self.items_size(items), shape::size_for).saturating_add(extra));
        let block = thread.heap().try_allocate_zeroed(size).ok_or_else(no_memory)?;
        if self.has(flags::HAVE_GC) {
            thread.heap().generations.count_allocation(thread);
        }
        // SAFETY: the block has room for the prefix, the header and what follows it for this kind of type.
        unsafe {
            let object = self.write_header(block.add(prefix).cast());
            match inline_capacity {
                Some(capacity) => shape::InlineValues::of(&object).initialize(capacity),
                None if item_size != 0 => object.at_offset::<usize>(size_of::<Object>() as isize).write(items),
                None => {}
            }
            Ok(object)
        }
    }

    /// What [`generic_alloc`] does for a class that has this shape.
    #[inline(always)]
    fn allocate_shaped(&self, shape: &shape::Shape) -> PyResult<Owned> {
        let (thread, capacity) = (thread(), shape.next_capacity());
        let (heap, size) = (thread.heap(), shape::block_size(capacity));
        let block = heap.try_allocate(size).ok_or_else(no_memory)?;
        // SAFETY: the block has room for the prefix, the header, and the values with their order, which needs no zeroes.
        unsafe {
            // Volatile, because there are too few for the call to `memset` that this would become.
            let pairs = (3..(shape::PREFIX_SIZE + 24 + 8 * usize::from(capacity)).div_ceil(16)).chain([0]);
            pairs.for_each(|pair| block.cast::<u128>().add(pair).write_volatile(0));
            heap.generations.track_new(block.add(shape::PREFIX_SIZE - size_of::<GcHeader>()).cast());
            heap.generations.count_allocation(thread);
            let object = self.write_header(block.add(shape::PREFIX_SIZE).cast());
            shape::InlineValues::of(&object).initialize(capacity);
            Ok(object)
        }
    }

    /// Writes the header that makes memory an instance of this type.
    ///
    /// # Safety
    /// The memory has room for one, and the caller sees to the rest of it.
    #[inline(always)]
    pub unsafe fn write_header(&self, object: NonNull<Object>) -> Owned {
        if self.has(flags::HEAP_TYPE) {
            self.increment();
        }
        // SAFETY: as the caller promises.
        unsafe {
            object.write(Object::new(self));
            Owned::from_raw(object)
        }
    }

    /// As in CPython, there is room for one item more than was asked for: bytes and types count on a terminator.
    #[inline(always)]
    fn items_size(&self, items: usize) -> usize {
        items.saturating_add(1).saturating_mul(self.item_size.get())
    }

    /// All the bytes of an instance that has `tail` of them after its fixed part.
    #[inline(always)]
    fn block_size(&self, tail: usize) -> usize {
        tail.saturating_add(prefix_size(self) + self.basic_size.get() + 7) & !7
    }
}

/// Moves an object to a block with room for that many items. On failure it stays as it was.
///
/// # Safety
/// The object is from [`Type::allocate_untracked`], is not tracked, and has no other reference.
pub unsafe fn resize(object: NonNull<Object>, items: usize) -> PyResult<NonNull<Object>> {
    // SAFETY: as the caller promises; the block starts with the prefix.
    unsafe {
        let class = object.as_ref().class();
        let (prefix, size) = (prefix_size(class), class.block_size(class.items_size(items)));
        let block = thread().heap().try_reallocate(object.cast::<u8>().sub(prefix).as_ptr(), size);
        Ok(block.ok_or_else(no_memory)?.add(prefix).cast())
    }
}

/// The usual `tp_alloc`.
///
/// # Safety
/// As for [`Type::allocate_untracked`].
#[unsafe(export_name = "PyType_GenericAlloc")]
pub unsafe extern "C" fn generic_alloc(class: &Type, items: isize) -> PyResult<Owned> {
    contain(|| {
        if let Some(shape) = class.shape() {
            return class.allocate_shaped(shape);
        }
        // SAFETY: as the caller promises; the flag says that there is a collector's header.
        unsafe {
            let object = class.allocate_untracked(items as usize)?;
            if class.has(flags::HAVE_GC) {
                thread().heap().generations.track_new(GcHeader::of(&object).into());
            }
            Ok(object)
        }
    })
}

/// The `tp_free` of collectable types.
///
/// # Safety
/// The object is collectable and dead, and its type is still alive.
#[unsafe(export_name = "PyObject_GC_Del")]
pub unsafe extern "C" fn free_collectable(object: NonNull<Object>) {
    // SAFETY: as the caller promises.
    unsafe {
        GcHeader::of(object.as_ref()).untrack();
        free_untracked(object, prefix_size(object.as_ref().class()));
    }
}

/// # Safety
/// As for [`free_collectable`]. The object is not tracked, and has that many bytes in front of it.
#[inline(always)]
pub unsafe fn free_untracked(object: NonNull<Object>, prefix: usize) {
    thread().heap().generations.count_release();
    // SAFETY: as the caller promises.
    unsafe { heap::free(object.cast::<u8>().sub(prefix)) }
}

/// The `tp_free` of other types, which frees any block of the heap.
///
/// # Safety
/// The block is null, or is live and not used again.
#[unsafe(export_name = "PyObject_Free")]
pub unsafe extern "C" fn free_block(block: Option<NonNull<Object>>) {
    let block = block.map_or(ptr::null_mut(), NonNull::as_ptr).cast();
    // SAFETY: as the caller promises.
    unsafe {
        match heap::hooks::Domain::Object.hook() {
            None => heap::free_any(block),
            Some(hook) => (hook.free)(hook.context, block),
        }
    }
}

/// [`free_block`] with the type of the slot. C compares the two by address.
#[allow(non_upper_case_globals)]
// SAFETY: the parameter types have one ABI, and the function accepts all that the slot may pass.
pub const free_plain: super::slots::Destructor =
    unsafe { std::mem::transmute(free_block as unsafe extern "C" fn(Option<NonNull<Object>>)) };

/// Shows an object to the collector, if it is collectable and not shown yet.
#[inline]
pub fn track(object: &Object) {
    if object.is_collectable() && !object.is_immortal() {
        // SAFETY: just checked.
        thread().heap().generations.track(unsafe { GcHeader::of(object) });
    }
}

#[inline]
pub fn untrack(object: &Object) {
    if object.is_collectable() {
        // SAFETY: just checked.
        unsafe { GcHeader::of(object) }.untrack();
    }
}

#[inline]
pub fn is_tracked(object: &Object) -> bool {
    // SAFETY: checked first.
    object.is_collectable() && unsafe { GcHeader::of(object) }.is_tracked()
}

impl Object {
    /// `ob_size` without its sign, or zero if the type's instances have no items.
    #[inline]
    pub fn item_count(&self) -> usize {
        match self.class().item_size.get() {
            0 => 0,
            // SAFETY: an object with items has their number after its header.
            _ => unsafe { self.at_offset::<isize>(size_of::<Self>() as isize).read() }.unsigned_abs(),
        }
    }

    /// Where the object keeps its dict, if it can have one. See [`Object::instance_dict`] for the dict itself.
    #[inline]
    pub fn dict_field(&self) -> Option<&Field<Dict>> {
        let class = self.class();
        let offset = match class.dict_offset.get() {
            _ if class.has(flags::MANAGED_DICT) => MANAGED_DICT_OFFSET,
            0 => return None,
            offset @ 1.. => offset,
            from_end => {
                let size = class.basic_size.get() + self.item_count() * class.item_size.get();
                size.next_multiple_of(8) as isize + from_end
            }
        };
        // SAFETY: the type says that a dict pointer lies there.
        Some(unsafe { &*self.at_offset(offset) })
    }

    /// The head of the object's weak references, if it can have any.
    #[inline]
    pub fn weak_list(&self) -> Option<&WeakList> {
        let offset = self.class().weaklist_offset.get();
        // SAFETY: the type says that the head lies there.
        (offset != 0).then(|| unsafe { &*self.at_offset(offset) })
    }

    #[inline(always)]
    pub fn has_weak_references(&self) -> bool {
        self.weak_list().is_some_and(|list| list.0.get().is_some())
    }
}
