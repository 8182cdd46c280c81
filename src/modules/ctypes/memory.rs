//! Memory by its address.
//!
//! `ctypes` lets a script name any address and say what lies there. So every access here takes the script's word that
//! the memory exists, as C takes a programmer's, and the rest of the module is safe Rust over that.

use std::cell::Cell;
use std::ptr::{self, NonNull};

use crate::heap;
use crate::object::{Mismatch, RawBuffer};
use crate::prelude::*;
use crate::types::MemoryView;
use crate::types::memoryview::Export;

pub const POINTER_SIZE: usize = size_of::<usize>();

/// A `wchar_t`.
pub type Wide = u32;
pub const WIDE_SIZE: usize = size_of::<Wide>();

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq)]
pub struct Address(pub usize);

impl Address {
    pub const NULL: Self = Self(0);

    pub fn of<T: ?Sized>(pointer: *const T) -> Self {
        Self(pointer.expose_provenance())
    }

    pub fn as_ptr<T>(self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.0)
    }

    pub fn non_null(self) -> Option<Self> {
        (self != Self::NULL).then_some(self)
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    /// Where item `index` lies, in a row of items of that size that starts here.
    pub fn item(self, index: isize, size: usize) -> Self {
        self.plus((index as usize).wrapping_mul(size))
    }

    pub fn copy_from(self, source: Self, count: usize) {
        // SAFETY: on the script's word. The source is hidden for the reason that `os::memory::move_bytes` gives.
        unsafe { ptr::copy(std::hint::black_box(source.as_ptr::<u8>()), self.as_ptr(), count) }
    }

    pub fn fill(self, byte: u8, count: usize) {
        // SAFETY: on the script's word.
        unsafe { self.as_ptr::<u8>().write_bytes(byte, count) }
    }

    pub fn read_into(self, out: &mut [u8]) {
        Self::of(out.as_mut_ptr()).copy_from(self, out.len());
    }

    pub fn read<const N: usize>(self) -> [u8; N] {
        // SAFETY: on the script's word.
        unsafe { self.as_ptr::<[u8; N]>().read() }
    }

    pub fn write(self, bytes: &[u8]) {
        self.copy_from(Self::of(bytes), bytes.len());
    }

    /// The pointer that is stored here.
    pub fn follow(self) -> Self {
        Self(usize::from_ne_bytes(self.read()))
    }

    pub fn point_to(self, target: Self) {
        self.write(&target.0.to_ne_bytes());
    }

    pub fn bytes(self, count: usize) -> PyResult<Owned<Bytes>> {
        Bytes::build(count, |out| {
            self.read_into(out);
            Ok(())
        })
    }

    /// The bytes before the first zero, or all `most` of them.
    pub fn terminated_bytes(self, most: usize) -> PyResult<Owned<Bytes>> {
        self.bytes((0..most).take_while(|&offset| self.plus(offset).read() != [0]).count())
    }

    pub fn wide_char(self) -> Wide {
        Wide::from_ne_bytes(self.read())
    }

    pub fn wide_text(self, count: usize) -> PyResult<Owned<Str>> {
        wide_text((0..count).map(|index| self.plus(index * WIDE_SIZE)))
    }

    pub fn terminated_wide_text(self, most: usize) -> PyResult<Owned<Str>> {
        self.wide_text((0..most).take_while(|&index| self.plus(index * WIDE_SIZE).wide_char() != 0).count())
    }

    pub fn write_wide(self, text: &Str) {
        text.chars().enumerate().for_each(|(index, code)| self.plus(index * WIDE_SIZE).write(&code.to_ne_bytes()));
    }

    /// A new reference to the object that lies here.
    pub fn object(self) -> PyResult<Owned> {
        // SAFETY: on the script's word.
        let object = unsafe { self.as_ptr::<Object>().as_ref() };
        object.map(Object::retain).ok_or_else(|| raise!(ValueError, "PyObject is NULL"))
    }

    /// Gives up a reference to the object that lies here, which C code held.
    pub fn release_object(self) {
        // SAFETY: on the script's word.
        drop(NonNull::new(self.as_ptr::<Object>()).map(|object| unsafe { Owned::from_raw(object) }));
    }

    /// A `memoryview` that nothing keeps valid.
    pub fn view(self, size: usize, is_readonly: bool) -> PyResult<Owned<MemoryView>> {
        let (data, length, readonly) = (self.as_ptr(), size as isize, is_readonly.into());
        let buffer = RawBuffer { data, length, item_size: 1, readonly, dimensions: 1, ..RawBuffer::empty() };
        // SAFETY: on the script's word; there is no exporter to release.
        MemoryView::of_export(unsafe { Export::from_raw(Box::new(buffer)) })
    }
}

/// The string of the `wchar_t`s at these places.
pub fn wide_text(places: impl ExactSizeIterator<Item = Address>) -> PyResult<Owned<Str>> {
    let mut codes = HeapVec::with_capacity(places.len())?;
    codes.extend(places.map(Address::wide_char))?;
    match codes.iter().find(|&&code| code > char::MAX.into()) {
        Some(code) => Err(raise!(ValueError, "character U+{code:x} is not in range [U+0000; U+10ffff]")),
        None => Str::from_units(&codes),
    }
}

/// An `int`, signed or not, that fits a pointer.
impl FromPy<'_> for Address {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let number = object.required_int()?;
        let fitting = number.to_i128().filter(|number| (isize::MIN as i128..=usize::MAX as i128).contains(number));
        Ok(Self(fitting.ok_or_else(|| raise!(OverflowError, "Python int too large to convert to C long"))? as usize))
    }
}

impl IntoPy for Address {
    fn into_py(self) -> PyResult<Owned> {
        self.0.into_py()
    }
}

/// The memory that an object owns. All zeroes is a valid value, with no block.
///
/// Views may point into a block that was outgrown, so each stays until the end: its first word leads to the one before.
pub struct Storage {
    newest: Cell<Option<NonNull<u8>>>,
    capacity: Cell<usize>,
}

impl Storage {
    pub fn capacity(&self) -> usize {
        self.capacity.get()
    }

    /// Adds a zeroed block.
    pub fn grow(&self, capacity: usize, alignment: usize) -> PyResult<Address> {
        let alignment = alignment.max(heap::ALIGNMENT);
        let block = heap::allocate_zeroed(capacity.saturating_add(alignment).saturating_add(POINTER_SIZE))?;
        // SAFETY: the block is new, aligned, and longer than a word.
        unsafe { block.cast().write(self.newest.replace(Some(block))) };
        self.capacity.set(capacity);
        Ok(Address(Address::of(block.as_ptr()).plus(POINTER_SIZE).0.next_multiple_of(alignment)))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        while let Some(block) = self.newest.get() {
            // SAFETY: `grow` made the block and wrote its link, and nothing else frees it.
            unsafe {
                self.newest.set(block.cast().read());
                heap::free(block);
            }
        }
    }
}
