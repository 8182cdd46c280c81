//! `pybuffer.h`, `memoryobject.h` and `picklebufobject.h`.
//!
//! The functions that only compute with a view's numbers need no instance, since C calls them without the lock.

use std::{ptr, slice};

use super::prelude::*;
use crate::modules::pickle::PickleBuffer;
use crate::object::RawBuffer;
use crate::types::MemoryView;
use crate::types::memoryview::{Export, Geometry, lay_densely, lie_densely, step_along};

/// An order is a C `char`, so the rest of its register means nothing.
fn letter(order: u32) -> u8 {
    order as u8
}

/// One of a view's arrays, which is empty if it is missing.
///
/// # Safety
/// The array is null, or has an entry for each of the view's dimensions.
unsafe fn per_axis(view: &RawBuffer, array: *const isize) -> &[isize] {
    // SAFETY: as the caller promises.
    if array.is_null() { &[] } else { unsafe { slice::from_raw_parts(array, view.dimensions.max(0) as usize) } }
}

#[export]
fn PyObject_CheckBuffer(object: &Object) -> bool {
    object.has_buffer()
}

#[export]
unsafe fn PyObject_GetBuffer(object: &Object, view: *mut RawBuffer, request: i32) -> PyResult<()> {
    RawBuffer::check_request(request)?;
    // SAFETY: the view is the caller's to fill.
    unsafe { blank(view) }?.acquire(object, request)
}

/// # Safety
/// `view` is null or can be written for `'a`.
unsafe fn blank<'a>(view: *mut RawBuffer) -> PyResult<&'a mut RawBuffer> {
    // SAFETY: the view is null or writable.
    unsafe {
        store(view, RawBuffer::empty());
        view.as_mut().ok_or_else(|| raise!(BufferError, "PyBuffer_FillInfo: view==NULL argument is obsolete"))
    }
}

#[export]
unsafe fn PyBuffer_Release(view: *mut RawBuffer) {
    // SAFETY: the view was filled, or has no exporter.
    unsafe { view.as_mut() }.into_iter().for_each(RawBuffer::release);
}

#[export]
pub(super) unsafe fn PyBuffer_FillInfo(
    view: *mut RawBuffer,
    exporter: Option<&Object>,
    data: *mut u8,
    length: usize,
    is_readonly: bool,
    request: i32,
) -> PyResult<()> {
    // SAFETY: the view is the caller's to fill.
    let view = unsafe { blank(view) }?;
    let bytes = ptr::slice_from_raw_parts_mut(data, length);
    // SAFETY: the caller keeps its memory in place.
    unsafe { view.export_bytes(exporter.unwrap_or(none()), bytes, is_readonly, request) }?;
    if exporter.is_none() {
        *view.exporter = None;
    }
    Ok(())
}

#[export]
fn PyBuffer_SizeFromFormat(format: &str) -> PyResult<isize> {
    crate::runtime::import_from("_struct", name!("calcsize"))?.call(&[&*Str::new(format)?])?.extract()
}

#[export]
unsafe fn PyBuffer_IsContiguous(view: *const RawBuffer, order: u32) -> bool {
    // SAFETY: the view is filled in.
    let (view, shape, strides) =
        unsafe { (&*view, per_axis(&*view, (*view).shape), per_axis(&*view, (*view).strides)) };
    let axes = || shape.iter().zip(strides);
    // Without strides, the order is C's.
    let by_rows = || lie_densely(axes().rev(), view.item_size);
    let by_columns = || match strides {
        [] => shape.iter().filter(|&&extent| extent > 1).count() <= 1,
        _ => lie_densely(axes(), view.item_size),
    };
    view.suboffsets.is_null()
        && match letter(order) {
            b'C' => view.length == 0 || by_rows(),
            b'F' => view.length == 0 || by_columns(),
            b'A' => view.length == 0 || by_rows() || by_columns(),
            _ => false,
        }
}

#[export]
unsafe fn PyBuffer_GetPointer(view: *const RawBuffer, positions: *const isize) -> *mut u8 {
    // SAFETY: the view is filled in, and there is a position within each of its dimensions.
    unsafe {
        let view = &*view;
        let axes = per_axis(view, positions).iter().zip(per_axis(view, view.strides)).enumerate();
        axes.fold(view.data, |start, (axis, (&position, &stride))| {
            step_along(start, position, stride, per_axis(view, view.suboffsets).get(axis))
        })
    }
}

#[export]
unsafe fn PyBuffer_FillContiguousStrides(
    dimensions: i32,
    shape: *const isize,
    strides: *mut isize,
    item_size: i32,
    order: u32,
) {
    // SAFETY: both arrays have an entry for each dimension.
    let axes = (0..dimensions.max(0) as usize).map(|axis| unsafe { (&*shape.add(axis), &mut *strides.add(axis)) });
    match letter(order) {
        b'F' => lay_densely(axes, item_size as isize),
        _ => lay_densely(axes.rev(), item_size as isize),
    }
}

#[export]
unsafe fn PyBuffer_ToContiguous(out: *mut u8, view: *const RawBuffer, length: isize, order: u32) -> PyResult<()> {
    // SAFETY: the view is filled in, and `out` has room for `length` bytes.
    unsafe {
        if length != (*view).length {
            return Err(raise!(ValueError, "PyBuffer_ToContiguous: len != view->len"));
        }
        Geometry::of(&*view)?.with_bytes(letter(order), |bytes| {
            crate::os::memory::move_bytes(&bytes[..bytes.len().min(length as usize)], out);
            Ok(())
        })
    }
}

#[export]
unsafe fn PyBuffer_FromContiguous(
    view: *const RawBuffer,
    source: *const u8,
    length: isize,
    order: u32,
) -> PyResult<()> {
    // SAFETY: the view is filled in, and the source is that long.
    let (mut target, bytes) = unsafe { (Geometry::of(&*view)?, items(source, length)?) };
    // SAFETY: the caller answers for the memory, whatever it has said in the view.
    unsafe { target.allow_writing() };
    target.fill(bytes, letter(order))
}

#[export]
fn PyObject_CopyData(target: &Object, source: &Object) -> PyResult<()> {
    if !target.has_buffer() || !source.has_buffer() {
        return Err(raise!(TypeError, "both destination and source must be bytes-like objects"));
    }
    let exports = (Export::requesting(target, RawBuffer::FULL_READONLY | RawBuffer::WRITABLE)?, Export::of(source)?);
    let (target, source) = (exports.0.geometry()?, exports.1.geometry()?);
    if target.is_readonly {
        return Err(raise!(BufferError, "Object is not writable."));
    }
    if target.size() < source.size() {
        return Err(raise!(BufferError, "destination is too small to receive data from source"));
    }
    let order = if target.is_contiguous(b'F') && source.is_contiguous(b'F') { b'F' } else { b'C' };
    source.with_bytes(order, |bytes| target.fill(bytes, order))
}

/// The old protocol, in which nothing keeps the memory in place.
///
/// # Safety
/// `data` and `length` are null or writable.
unsafe fn peek(object: &Object, request: i32, data: *mut *mut u8, length: *mut isize) -> PyResult<()> {
    let mut view = RawBuffer::empty();
    view.acquire(object, request)?;
    // SAFETY: both are null or writable.
    unsafe {
        store(data, view.data);
        store(length, view.length);
    }
    view.release();
    Ok(())
}

#[export]
unsafe fn PyObject_AsReadBuffer(object: &Object, data: *mut *mut u8, length: *mut isize) -> PyResult<()> {
    // SAFETY: both are writable.
    unsafe { peek(object, RawBuffer::SIMPLE, data, length) }
}

#[export]
unsafe fn PyObject_AsWriteBuffer(object: &Object, data: *mut *mut u8, length: *mut isize) -> PyResult<()> {
    // SAFETY: both are writable.
    let outcome = unsafe { peek(object, RawBuffer::WRITABLE, data, length) };
    outcome.map_err(|_| raise!(TypeError, "expected a writable bytes-like object"))
}

#[export]
fn PyObject_CheckReadBuffer(object: &Object) -> bool {
    object.has_buffer() && object.buffer().map_err(Raised::clear).is_ok()
}

#[export]
fn PyMemoryView_FromObject(object: &Object) -> PyResult<Owned<MemoryView>> {
    MemoryView::new(object)
}

#[export]
unsafe fn PyMemoryView_FromMemory(data: *mut u8, length: usize, access: i32) -> PyResult<Owned<MemoryView>> {
    let mut view = RawBuffer::empty();
    // SAFETY: the caller keeps the memory valid.
    unsafe {
        PyBuffer_FillInfo(&raw mut view, None, data, length, access != RawBuffer::WRITE, RawBuffer::FULL_READONLY)?;
        MemoryView::of_unowned(&view)
    }
}

#[export]
unsafe fn PyMemoryView_FromBuffer(view: *const RawBuffer) -> PyResult<Owned<MemoryView>> {
    // SAFETY: the view is filled in, and the caller keeps its memory valid.
    unsafe {
        match view.as_ref().filter(|view| !view.data.is_null()) {
            Some(view) => MemoryView::of_unowned(view),
            None => Err(raise!(ValueError, "PyMemoryView_FromBuffer(): info->buf must not be NULL")),
        }
    }
}

#[export]
fn PyMemoryView_GetContiguous(object: &Object, access: i32, order: u32) -> PyResult<Owned<MemoryView>> {
    let view = MemoryView::new(object)?;
    let arrangement = view.arrangement()?;
    match (access == RawBuffer::WRITE, arrangement.is_contiguous(letter(order))) {
        (true, _) if arrangement.is_readonly => Err(raise!(BufferError, "underlying buffer is not writable")),
        (_, true) => Ok(view),
        (true, false) => Err(raise!(BufferError, "writable contiguous buffer requested for a non-contiguous object.")),
        (false, false) => view.contiguous_copy(letter(order)),
    }
}

fn pickle_buffer(object: &Object) -> PyResult<&PickleBuffer> {
    object.downcast().ok_or_else(|| raise!(TypeError, "expected PickleBuffer, {} found", object.type_name()))
}

#[export]
fn PyPickleBuffer_FromObject(object: &Object) -> PyResult<Owned<PickleBuffer>> {
    PickleBuffer::new(PickleBuffer::type_object(), object)
}

#[export]
fn PyPickleBuffer_GetBuffer(buffer: &Object) -> PyResult<*const RawBuffer> {
    Ok(pickle_buffer(buffer)?.view()?.raw())
}

#[export]
fn PyPickleBuffer_Release(buffer: &Object) -> PyResult<()> {
    pickle_buffer(buffer).map(PickleBuffer::release)
}
