//! The layout of `bytes`.

pub mod common;
mod like;
mod methods;

use std::cell::Cell;
use std::ptr::NonNull;
use std::slice;

pub use like::{BytesLike, Source, byte_value};

use super::str::hash_bytes;
use crate::object::{Shared, allocate_uninitialized, no_memory, release};
use crate::prelude::*;

/// The bytes follow, with a NUL after them.
#[layout]
pub struct Bytes {
    base: Object,
    length: Cell<usize>,
    hash: Cell<isize>,
}

pin_layout!(Bytes: 32, length @ 16, hash @ 24);

#[repr(C)]
struct Terminated(Bytes, u8);

static EMPTY: Shared<Terminated> =
    Shared(Terminated(Bytes { base: Object::of_static::<Bytes>(), length: Cell::new(0), hash: Cell::new(0) }, 0));

#[expect(unsafe_code)]
impl Bytes {
    pub fn empty() -> &'static Self {
        &EMPTY.0.0
    }

    /// # Safety
    /// The caller writes all the bytes through [`Self::data`] before they are read.
    #[inline]
    pub unsafe fn uninitialized(length: usize) -> PyResult<Owned<Self>> {
        if length == 0 {
            return Ok(Owned::of_immortal(Self::empty()));
        }
        let bytes = allocate_uninitialized::<Self>(length.saturating_add(size_of::<Self>() + 1))?;
        // SAFETY: the block has room for the struct, the bytes and the terminator.
        unsafe {
            (&raw mut (*bytes.as_ptr()).length).write(Cell::new(length));
            (&raw mut (*bytes.as_ptr()).hash).write(Cell::new(-1));
            bytes.add(1).cast::<u8>().add(length).write(0);
            Ok(Owned::from_raw(bytes))
        }
    }

    #[inline]
    pub fn new(content: &[u8]) -> PyResult<Owned<Self>> {
        // SAFETY: all the bytes are written at once.
        unsafe { Self::uninitialized(content.len()).inspect(|it| it.data().copy_from(content.as_ptr(), content.len())) }
    }

    /// Bytes that start as zeroes, and that `fill` writes.
    pub fn build(length: usize, fill: impl FnOnce(&mut [u8]) -> PyResult<()>) -> PyResult<Owned<Self>> {
        // SAFETY: the bytes are zeroed at once, and no other reference to them exists yet.
        unsafe {
            let bytes = Self::uninitialized(length)?;
            bytes.data().write_bytes(0, length);
            fill(slice::from_raw_parts_mut(bytes.data(), length)).map(|()| bytes)
        }
    }

    /// At most `capacity` bytes, for which `fill` writes the start of a buffer and tells how much. The buffer is not
    /// cleared first, so that asking for far more than arrives costs nothing: it starts with arbitrary values.
    pub fn build_up_to(capacity: usize, fill: impl FnOnce(&mut [u8]) -> PyResult<usize>) -> PyResult<Owned<Self>> {
        // SAFETY: no other reference to the bytes exists yet. The compiler has to assume that the empty assembly writes
        // them all, so they count as initialized. They keep their values until they are written: only the pages of
        // small blocks are ever discarded, and the header and the terminator have just touched those.
        unsafe {
            let bytes = Self::uninitialized(capacity)?;
            std::arch::asm!("/* {} */", in(reg) bytes.data(), options(nostack, preserves_flags));
            let length = fill(slice::from_raw_parts_mut(bytes.data(), capacity))?.min(capacity);
            if length == 0 || length < capacity - capacity / 8 {
                return Self::new(slice::from_raw_parts(bytes.data(), length));
            }
            bytes.length.set(length);
            bytes.data().add(length).write(0);
            Ok(bytes)
        }
    }

    /// Cuts or extends `this`, in place if nothing else can see it. On failure it is unchanged.
    ///
    /// # Safety
    /// The caller writes any added bytes before they are read.
    pub unsafe fn resize(this: &mut Owned<Self>, length: usize) -> PyResult<()> {
        // SAFETY: only the sole reference to a block moves it, and is replaced by one to the moved block.
        unsafe {
            if length == this.len() {
                return Ok(());
            }
            if length == 0 || this.reference_count() != 1 || !this.is_exact::<Self>() {
                let copy = Self::uninitialized(length)?;
                copy.data().copy_from(this.data(), length.min(this.len()));
                *this = copy;
                return Ok(());
            }
            let size = length.saturating_add(size_of::<Self>() + 1);
            let block = thread().heap().try_reallocate(this.as_ptr().cast(), size).ok_or_else(no_memory)?;
            std::ptr::from_mut(this).write(Owned::from_raw(block.cast()));
            this.data().add(length).write(0);
        }
        this.length.set(length);
        this.hash.set(-1);
        Ok(())
    }

    /// `self * count`.
    pub fn repeated(&self, count: usize) -> PyResult<Owned<Self>> {
        let length = self.len().checked_mul(count).filter(|&length| length < isize::MAX as usize - size_of::<Self>());
        let length = length.ok_or_else(|| raise!(OverflowError, "repeated bytes are too long"))?;
        // SAFETY: `tile` writes all the bytes.
        unsafe {
            let repeated = Self::uninitialized(length)?;
            super::text::tile(slice::from_raw_parts_mut(repeated.data().cast(), length), self.as_slice());
            Ok(repeated)
        }
    }

    /// The parts end to end.
    pub fn concat(parts: &[&[u8]]) -> PyResult<Owned<Self>> {
        // SAFETY: the lengths of the parts add up to that of the new bytes.
        unsafe {
            let joined = Self::uninitialized(parts.iter().map(|part| part.len()).sum())?;
            let mut end = joined.data();
            for part in parts {
                end.copy_from_nonoverlapping(part.as_ptr(), part.len());
                end = end.add(part.len());
            }
            Ok(joined)
        }
    }

    /// An instance of `class`, which is `bytes` or a subclass.
    pub fn new_as(class: &Type, content: &[u8]) -> PyResult<Owned<Self>> {
        if class.is(Self::type_object()) {
            return Self::new(content);
        }
        // SAFETY: the instance has room for the bytes, and is filled in before anything sees it.
        unsafe {
            let bytes = Owned::from_raw(class.allocate_zeroed::<Self>(content.len())?);
            bytes.hash.set(-1);
            bytes.data().copy_from(content.as_ptr(), content.len());
            Ok(bytes)
        }
    }

    #[inline(always)]
    pub fn data(&self) -> *mut u8 {
        self.at_offset(size_of::<Self>() as isize)
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[u8] {
        // SAFETY: that many bytes follow, and never change.
        unsafe { slice::from_raw_parts(self.data(), self.length.get()) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn hash_value(&self) -> isize {
        if self.hash.get() == -1 {
            self.hash.set(hash_bytes(self.as_slice()));
        }
        self.hash.get()
    }
}

#[expect(unsafe_code)]
unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: the object is dead, and holds no references.
    unsafe {
        let bytes = object.as_ref();
        if bytes.is(Bytes::empty()) { release::never_dealloc(object) } else { release::free_memory(object) }
    }
}

/// bytes(source, encoding, errors): an immutable sequence of bytes.
///
/// The source is a count of zeroes, a buffer, an iterable of ints, or a string with its encoding.
#[class(
    name = "bytes", export = "PyBytes_Type", subclass_flag = BYTES_SUBCLASS, flags(BASE_TYPE, MATCH_SELF),
    basic_size = size_of::<Bytes>() + 1, item_size = 1, dealloc = dealloc,
    include(methods::BYTES, methods::TEXT, methods::COMMON), ends_quietly = true
)]
impl Bytes {}

impl IntoPy for &[u8] {
    fn into_py(self) -> PyResult<Owned> {
        Bytes::new(self).into_py()
    }
}

impl IntoPy for HeapVec<u8> {
    fn into_py(self) -> PyResult<Owned> {
        Bytes::new(&self).into_py()
    }
}
