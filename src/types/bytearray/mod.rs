//! The layout of `bytearray`. Its content may start some way into its block, so that cutting the front is cheap.

mod methods;

use std::cell::Cell;
use std::ops::{Deref, Range};
use std::ptr::{self, NonNull};
use std::slice;

use crate::heap;
use crate::object::{RawBuffer, no_memory};
use crate::prelude::*;

/// `PyByteArrayObject`. All zeroes is an empty array.
#[layout]
pub struct ByteArray {
    base: Object,
    length: Cell<usize>,
    /// The size of the block, which has room for a NUL after the content.
    allocated: Cell<usize>,
    block: Cell<*mut u8>,
    start: Cell<*mut u8>,
    /// While there are any, the content cannot move or change its length.
    exports: Cell<usize>,
}

pin_layout!(ByteArray: 56, length @ 16, allocated @ 24, block @ 32, start @ 40, exports @ 48);

/// An array's content, held in place. Python code can still write to it, so take the slice anew after running some.
pub struct Pinned<'a>(&'a ByteArray);

#[expect(unsafe_code)]
impl Deref for Pinned<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the content is initialized, and stays where it is while it is pinned.
        unsafe { &*self.0.content() }
    }
}

impl Drop for Pinned<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.exports.update(|count| count - 1);
    }
}

/// bytearray(source, encoding, errors): a mutable sequence of bytes.
///
/// The source is a count of zeroes, a buffer, an iterable of ints, or a string with its encoding.
#[class(
    name = "bytearray",
    export = "PyByteArray_Type",
    flags(BASE_TYPE, MATCH_SELF),
    include(methods::BYTEARRAY, methods::TEXT, methods::COMMON)
)]
#[expect(unsafe_code)]
impl ByteArray {
    fn unallocated() -> Self {
        let (block, start) = (Cell::new(ptr::null_mut()), Cell::new(ptr::null_mut()));
        Self { base: Object::blank(), length: 0.into(), allocated: 0.into(), block, start, exports: 0.into() }
    }

    pub fn new(content: &[u8]) -> PyResult<Owned<Self>> {
        Self::concat(&[content])
    }

    /// The parts end to end.
    pub fn concat(parts: &[&[u8]]) -> PyResult<Owned<Self>> {
        let array = Self::unallocated().allocate()?;
        array.reserve(parts.iter().map(|part| part.len()).sum())?;
        parts.iter().try_for_each(|part| array.extend_from(part))?;
        Ok(array)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory of the content, with a NUL after it.
    #[inline]
    pub fn content(&self) -> *mut [u8] {
        let start = self.start.get();
        ptr::slice_from_raw_parts_mut(if start.is_null() { c"".as_ptr().cast_mut().cast() } else { start }, self.len())
    }

    #[inline]
    pub fn pin(&self) -> Pinned<'_> {
        self.exports.update(|count| count + 1);
        Pinned(self)
    }

    /// Lends the content to `change`, which runs no Python code and reads no other view of this array.
    #[inline]
    fn edit<R>(&self, change: impl FnOnce(&mut [u8]) -> R) -> R {
        let _pinned = self.pin();
        // SAFETY: the content is initialized and pinned, and nothing else uses it meanwhile.
        change(unsafe { &mut *self.content() })
    }

    #[inline]
    pub fn get(&self, position: usize) -> Option<u8> {
        // SAFETY: the content is initialized, and one byte of it is copied out at once.
        unsafe { &*self.content() }.get(position).copied()
    }

    fn check_resizable(&self) -> PyResult<()> {
        match self.exports.get() {
            0 => Ok(()),
            _ => Err(raise!(BufferError, "Existing exports of data: object cannot be re-sized")),
        }
    }

    fn offset(&self) -> usize {
        self.start.get().addr() - self.block.get().addr()
    }

    /// Makes room for `length` bytes of content.
    #[inline]
    fn reserve(&self, length: usize) -> PyResult<()> {
        if length == 0 || length < self.allocated.get() - self.offset() {
            return Ok(());
        }
        let is_gradual = self.allocated.get() > 0 && length <= self.len() + self.len() / 4 + 8;
        self.reallocate(length.saturating_add(if is_gradual { length / 4 + 8 } else { 1 }))
    }

    /// Moves the content to the start of a block of `size` bytes, which has room for it.
    fn reallocate(&self, size: usize) -> PyResult<()> {
        // SAFETY: the content and its NUL lie in the block, which the array owns and nothing has pinned.
        unsafe {
            if self.offset() > 0 {
                self.block.get().copy_from(self.start.replace(self.block.get()), self.len() + 1);
            }
            let block = thread().heap().try_reallocate(self.block.get(), size).ok_or_else(no_memory)?;
            self.block.set(block.as_ptr());
            self.start.set(block.as_ptr());
        }
        self.allocated.set(size);
        Ok(())
    }

    /// Replaces a range with `count` bytes, which `fill` writes all of.
    fn splice_with(&self, range: Range<usize>, count: usize, fill: impl FnOnce(*mut u8)) -> PyResult<()> {
        assert!(range.start <= range.end && range.end <= self.len());
        let (gone, tail) = (range.len(), self.len() - range.end);
        if count == gone {
            fill(self.content().cast::<u8>().wrapping_add(range.start));
            return Ok(());
        }
        self.check_resizable()?;
        let length = (self.len() - gone).saturating_add(count);
        self.reserve(length)?;
        // SAFETY: the block has room for the old content, and for the new with its NUL.
        unsafe {
            let start = self.start.get();
            if range.start == 0 && count < gone {
                self.start.set(start.add(gone - count));
            } else if tail > 0 {
                start.add(range.start + count).copy_from(start.add(range.end), tail);
            }
            fill(self.start.get().add(range.start));
            self.start.get().add(length).write(0);
        }
        self.length.set(length);
        if count < gone && length < self.allocated.get() / 2 { self.reallocate(length + 1) } else { Ok(()) }
    }

    /// Replaces a range with other bytes. They can be the array's own only if it is pinned.
    pub fn splice(&self, range: Range<usize>, bytes: &[u8]) -> PyResult<()> {
        // SAFETY: the gap is as long as `bytes`.
        self.splice_with(range, bytes.len(), |gap| unsafe { gap.copy_from(bytes.as_ptr(), bytes.len()) })
    }

    pub fn extend_from(&self, bytes: &[u8]) -> PyResult<()> {
        self.splice(self.len()..self.len(), bytes)
    }

    /// Cuts the content, or adds zeroes to it.
    pub fn set_length(&self, length: usize) -> PyResult<()> {
        let (kept, added) = (length.min(self.len()), length.saturating_sub(self.len()));
        // SAFETY: the gap is `added` bytes long.
        self.splice_with(kept..self.len(), added, |gap| unsafe { gap.write_bytes(0, added) })
    }

    /// `self *= count`.
    fn repeat_in_place(&self, count: usize) -> PyResult<()> {
        let (end, added) = (self.len(), self.len().saturating_mul(count.saturating_sub(1)));
        if count == 0 {
            return self.set_length(0);
        }
        // SAFETY: the old content lies right before the gap, which is `added` bytes long.
        self.splice_with(end..end, added, |gap| unsafe {
            super::text::tile(slice::from_raw_parts_mut(gap.cast(), added), slice::from_raw_parts(gap.sub(end), end));
        })
    }

    #[slot]
    #[expect(unsafe_code)]
    fn get_buffer(&self, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        // SAFETY: the content does not move while an export is counted.
        unsafe { view.export_bytes(self, self.content(), false, request) }?;
        self.exports.update(|count| count + 1);
        Ok(())
    }

    #[slot]
    fn release_buffer(&self, _view: &mut RawBuffer) {
        self.exports.update(|count| count.saturating_sub(1));
    }

    /// The size of the block that holds the content.
    #[method]
    fn __alloc__(&self) -> usize {
        self.allocated.get()
    }

    /// The bytes that the array takes up.
    #[method]
    fn __sizeof__(&self) -> usize {
        self.class().basic_size.get() + self.allocated.get()
    }
}

#[expect(unsafe_code)]
impl Drop for ByteArray {
    fn drop(&mut self) {
        if let Some(block) = NonNull::new(self.block.get()) {
            // SAFETY: the array owns its block.
            unsafe { heap::free(block) }
        }
    }
}
