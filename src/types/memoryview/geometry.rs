//! Where the items of an exported buffer lie, and all access to that memory.

#![expect(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::ops::Deref;
use std::{ptr, slice};

use super::arrangement::{Arrangement, MOST_DIMENSIONS, lay_densely};
use crate::object::{RawBuffer, Visitor};
use crate::prelude::*;
use crate::types::slice::Selection;

/// A buffer of any shape, which is released when this is dropped. It is boxed because it may point into itself.
pub struct Export(Box<RawBuffer>);

impl Export {
    pub fn of(object: &Object) -> PyResult<Self> {
        Self::requesting(object, RawBuffer::FULL_READONLY)
    }

    pub fn requesting(object: &Object, request: i32) -> PyResult<Self> {
        let mut buffer = Box::new(RawBuffer::empty());
        buffer.acquire(object, request).map(|()| Self(buffer))
    }

    /// Takes over a buffer that C code filled in.
    ///
    /// # Safety
    /// It describes memory that stays valid for as long as it is used.
    pub unsafe fn from_raw(buffer: Box<RawBuffer>) -> Self {
        Self(buffer)
    }

    pub fn exporter(&self) -> Option<Owned> {
        (*self.0.exporter).clone()
    }

    /// A full description of part of the buffer. It borrows the exporter, and is never released.
    pub fn describe(&self, part: &Geometry) -> RawBuffer {
        // SAFETY: the copy is never dropped, so the reference keeps its one owner.
        RawBuffer { exporter: unsafe { ptr::read(&self.0.exporter) }, ..part.describe(RawBuffer::FULL_READONLY) }
    }

    pub fn geometry(&self) -> PyResult<Lent<'_>> {
        // SAFETY: the buffer is filled in, and stays so while it is borrowed.
        unsafe { Geometry::of(&self.0) }.map(|geometry| Lent(geometry, PhantomData))
    }
}

/// The geometry of an export that is borrowed.
pub struct Lent<'a>(Geometry, PhantomData<&'a Export>);

impl Lent<'_> {
    /// # Safety
    /// The geometry's memory is not used after the export has ended.
    pub unsafe fn detach(self) -> Geometry {
        self.0
    }
}

impl Deref for Lent<'_> {
    type Target = Geometry;

    fn deref(&self) -> &Geometry {
        &self.0
    }
}

impl Drop for Export {
    fn drop(&mut self) {
        self.0.release();
    }
}

impl Traverse for Export {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.0.exporter.traverse(visit);
    }
}

/// Goes from the start of an array to that of one of its rows.
///
/// # Safety
/// The position is within the axis. With a suboffset that is not negative, the axis holds pointers.
#[inline]
pub unsafe fn step_along(start: *mut u8, position: isize, stride: isize, suboffset: Option<&isize>) -> *mut u8 {
    let row = start.wrapping_offset(stride.wrapping_mul(position));
    match suboffset {
        // SAFETY: as the caller promises.
        Some(&offset @ 0..) => unsafe { row.cast::<*mut u8>().read_unaligned() }.wrapping_offset(offset),
        _ => row,
    }
}

/// An array of items in memory that something else keeps in place.
pub struct Geometry {
    data: *mut u8,
    format: *const CStr,
    arrangement: Arrangement,
}

impl Deref for Geometry {
    type Target = Arrangement;

    #[inline(always)]
    fn deref(&self) -> &Arrangement {
        &self.arrangement
    }
}

impl Geometry {
    /// # Safety
    /// The buffer is filled in, and the geometry is not used after it is released.
    pub unsafe fn of(raw: &RawBuffer) -> PyResult<Self> {
        let count = usize::try_from(raw.dimensions).ok().filter(|&count| count <= MOST_DIMENSIONS);
        let count = count
            .ok_or_else(|| raise!(ValueError, "memoryview: number of dimensions must not exceed {MOST_DIMENSIONS}"))?;
        // SAFETY: each of a buffer's arrays is null or has an entry for each dimension, and its format is null or a C string.
        let (shape, strides, suboffsets, format) = unsafe {
            let array = |start: *mut isize| (!start.is_null()).then(|| slice::from_raw_parts(start, count));
            let format = if raw.format.is_null() { c"B" } else { CStr::from_ptr(raw.format) };
            (array(raw.shape), array(raw.strides), array(raw.suboffsets), format)
        };
        let flat = [raw.length / raw.item_size.max(1)];
        // Some exporters say "no dimensions" of plain bytes, and count on their length being believed.
        let is_scalar = count == 0 && raw.length == raw.item_size;
        let shape = shape.filter(|shape| !shape.is_empty()).unwrap_or(if is_scalar { &[] } else { &flat });
        let mut geometry = Geometry::dense(raw.data, raw.item_size as usize, format, raw.readonly != 0, shape)?;
        if let Some(strides) = strides.filter(|strides| strides.len() == shape.len()) {
            geometry.arrangement.numbers[count..].copy_from_slice(strides);
        }
        geometry
            .arrangement
            .numbers
            .extend_from_slice(suboffsets.filter(|it| it.len() == shape.len()).unwrap_or_default())?;
        Ok(geometry)
    }

    /// Items one after another, in C's order.
    fn dense(data: *mut u8, item_size: usize, format: &CStr, is_readonly: bool, shape: &[isize]) -> PyResult<Self> {
        let mut numbers = HeapVec::filled(2 * shape.len(), 0)?;
        numbers[..shape.len()].copy_from_slice(shape);
        lay_densely(shape.iter().zip(&mut numbers[shape.len()..]).rev(), item_size as isize);
        Ok(Self { data, format, arrangement: Arrangement { item_size, is_readonly, dimensions: shape.len(), numbers } })
    }

    /// The geometry of a read-only copy that [`Self::to_bytes`] has made in order `C` or `F`.
    pub(super) fn of_copy(&self, items: &Bytes, format: &CStr, order: u8) -> PyResult<Self> {
        let mut copy = Self::dense(items.data(), self.item_size, format, true, self.shape())?;
        if order == b'F' {
            lay_densely(
                self.shape().iter().zip(&mut copy.arrangement.numbers[self.dimensions..]),
                self.item_size as isize,
            );
        }
        Ok(copy)
    }

    pub(super) fn duplicate(&self) -> PyResult<Self> {
        let arrangement = Arrangement { numbers: HeapVec::from_slice(&self.numbers)?, ..self.arrangement };
        Ok(Self { arrangement, ..*self })
    }

    /// # Safety
    /// The memory is written only if it can be, whatever its exporter said.
    pub unsafe fn allow_writing(&mut self) {
        self.arrangement.is_readonly = false;
    }

    pub(super) fn read_only(mut self) -> Self {
        self.arrangement.is_readonly = true;
        self
    }

    /// The bytes of contiguous items, in the order in which they lie.
    pub(super) fn flattened(&self) -> PyResult<Self> {
        debug_assert!(self.is_contiguous(b'A'));
        Self::dense(self.data, 1, c"B", self.is_readonly, &[self.size() as isize])
    }

    /// The same contiguous bytes as other items, unless they do not fill that shape exactly.
    pub(super) fn recast(&self, format: &'static CStr, item_size: usize, shape: &[isize]) -> PyResult<Option<Self>> {
        let size = shape.iter().try_fold(item_size, |size, &extent| size.checked_mul(usize::try_from(extent).ok()?));
        let fits = self.is_contiguous(b'C') && size == Some(self.size());
        fits.then(|| Self::dense(self.data, item_size, format, self.is_readonly, shape)).transpose()
    }

    pub fn format(&self) -> &[u8] {
        // SAFETY: the format is static, or lives as long as the memory.
        unsafe { &*self.format }.to_bytes()
    }

    /// Keeps only the selected positions of the first dimension.
    pub fn narrow(&mut self, selection: Selection) {
        assert!(
            selection
                .positions()
                .next_back()
                .is_none_or(|last| last.max(selection.start as usize) < self.shape()[0] as usize)
        );
        let stride = self.strides()[0];
        self.data = self.data.wrapping_offset(stride.wrapping_mul(selection.start.max(0)));
        self.arrangement.numbers[0] = selection.count as isize;
        self.arrangement.numbers[self.arrangement.dimensions] = stride.wrapping_mul(selection.step);
    }

    #[inline]
    fn locate(&self, positions: &[usize]) -> *mut [u8] {
        assert_eq!(positions.len(), self.dimensions);
        let mut item = self.data;
        for (axis, &position) in positions.iter().enumerate() {
            assert!(position < self.shape()[axis] as usize);
            // SAFETY: the position was just checked, and the numbers are the array's own.
            item = unsafe { step_along(item, position as isize, self.strides()[axis], self.suboffsets().get(axis)) };
        }
        ptr::slice_from_raw_parts_mut(item, self.item_size)
    }

    /// The item at a position in each dimension.
    #[inline]
    pub fn item(&self, positions: &[usize]) -> &[u8] {
        // SAFETY: the positions are within the shape.
        unsafe { &*self.locate(positions) }
    }

    /// Lends an item to `write`, which runs no Python code.
    #[inline]
    pub fn edit_item(&self, positions: &[usize], write: impl FnOnce(&mut [u8])) {
        assert!(!self.is_readonly);
        // SAFETY: the positions are within the shape, and the memory is writable.
        write(unsafe { &mut *self.locate(positions) });
    }

    /// Visits the positions of each item in order `C` or `F`, for as long as `visit` answers true.
    pub fn all(&self, order: u8, mut visit: impl FnMut(&[usize]) -> PyResult<bool>) -> PyResult<bool> {
        let positions = &mut [0; MOST_DIMENSIONS][..self.dimensions];
        for _ in 0..self.item_count() {
            if !visit(positions)? {
                return Ok(false);
            }
            for place in 0..self.dimensions {
                let axis = if order == b'F' { place } else { self.dimensions - 1 - place };
                positions[axis] += 1;
                if positions[axis] < self.shape()[axis] as usize {
                    break;
                }
                positions[axis] = 0;
            }
        }
        Ok(true)
    }

    fn memory(&self) -> *mut [u8] {
        ptr::slice_from_raw_parts_mut(if self.size() == 0 { ptr::dangling_mut() } else { self.data }, self.size())
    }

    /// Hands `read` all the items in order `C` or `F`, or for `A` as they lie. They are copied only if need be.
    pub fn with_bytes<R>(&self, order: u8, read: impl FnOnce(&[u8]) -> PyResult<R>) -> PyResult<R> {
        if self.is_contiguous(order) {
            // SAFETY: the items lie one after another.
            return read(unsafe { &*self.memory() });
        }
        let mut bytes = HeapVec::with_capacity(self.size())?;
        self.all(order, |positions| bytes.extend_from_slice(self.item(positions)).map(|()| true))?;
        read(&bytes)
    }

    pub fn to_bytes(&self, order: u8) -> PyResult<Owned<Bytes>> {
        self.with_bytes(order, Bytes::new)
    }

    /// Overwrites the items with those of an array of the same size, which may overlap this one.
    pub fn copy_from(&self, source: &Self) -> PyResult<()> {
        assert!(!self.is_readonly && self.size() == source.size());
        if self.is_contiguous(b'C') && source.is_contiguous(b'C') {
            // SAFETY: both are that many bytes in a row, and these are writable.
            unsafe { self.memory().cast::<u8>().copy_from(source.memory().cast(), self.size()) };
            return Ok(());
        }
        self.fill(source.to_bytes(b'C')?.as_slice(), b'C')
    }

    /// The reverse of [`Self::with_bytes`]: overwrites the items, for as long as the bytes last.
    pub fn fill(&self, bytes: &[u8], order: u8) -> PyResult<()> {
        assert!(!self.is_readonly);
        if self.is_contiguous(order) {
            // SAFETY: the items lie one after another, and are writable.
            unsafe { crate::os::memory::move_bytes(&bytes[..bytes.len().min(self.size())], self.memory().cast()) };
            return Ok(());
        }
        let mut items = bytes.chunks_exact(self.item_size.max(1));
        self.all(order, |at| {
            Ok(items.next().map(|new| self.edit_item(at, |item| item.copy_from_slice(new))).is_some())
        })?;
        Ok(())
    }

    /// Fills in a buffer for `exporter`, which keeps this geometry where it is until the buffer is released.
    pub fn export(&self, exporter: &Object, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        let asks = |bits| request & bits == bits;
        let refusals = [
            (asks(RawBuffer::WRITABLE) && self.is_readonly, "underlying buffer is not writable"),
            (asks(RawBuffer::C_CONTIGUOUS) && !self.is_contiguous(b'C'), "underlying buffer is not C-contiguous"),
            (asks(RawBuffer::F_CONTIGUOUS) && !self.is_contiguous(b'F'), "underlying buffer is not Fortran contiguous"),
            (asks(RawBuffer::ANY_CONTIGUOUS) && !self.is_contiguous(b'A'), "underlying buffer is not contiguous"),
            (!asks(RawBuffer::INDIRECT) && !self.suboffsets().is_empty(), "underlying buffer requires suboffsets"),
            (!asks(RawBuffer::STRIDES) && !self.is_contiguous(b'C'), "underlying buffer is not C-contiguous"),
            (
                !asks(RawBuffer::SHAPE) && asks(RawBuffer::FORMAT),
                "cannot cast to unsigned bytes if the format flag is present",
            ),
        ];
        if let Some((_, reason)) = refusals.iter().find(|(applies, _)| *applies) {
            return Err(raise!(BufferError, "memoryview: {reason}"));
        }
        *view = self.describe(request);
        *view.exporter = Some(exporter.retain());
        Ok(())
    }

    fn describe(&self, request: i32) -> RawBuffer {
        let asks = |bits| request & bits == bits;
        let array = |numbers: &[isize], bits| {
            if asks(bits) && !numbers.is_empty() { numbers.as_ptr().cast_mut() } else { ptr::null_mut() }
        };
        RawBuffer {
            data: self.data,
            length: self.size() as isize,
            item_size: self.item_size as isize,
            readonly: self.is_readonly.into(),
            dimensions: if asks(RawBuffer::SHAPE) { self.dimensions as i32 } else { 1 },
            format: if asks(RawBuffer::FORMAT) { self.format.cast() } else { ptr::null() },
            shape: array(self.shape(), RawBuffer::SHAPE),
            strides: array(self.strides(), RawBuffer::STRIDES),
            suboffsets: array(self.suboffsets(), RawBuffer::INDIRECT),
            ..RawBuffer::empty()
        }
    }
}
