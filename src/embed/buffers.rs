//! Memory that the host and scripts share, without copying.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;

use rustc_hash::FxHashMap;

use super::arguments::{self, Fault, Outcome, array, give, known_flags, misuse, not_null, struct_size};
use super::data::{Data, Use};
use super::vm::produce;
use super::*;
use crate::object::{RawBuffer, state};
use crate::prelude::*;
use crate::types::MemoryView;
use crate::types::memoryview::{Export, Geometry, MOST_DIMENSIONS};
use crate::types::scalar::Scalar;

/// The memory may be written.
pub const RVM_BUFFER_WRITABLE: u32 = 1;
/// For `rvm_buffer_get`: the host follows `strides`. Without this, only items that lie in C's order will do.
pub const RVM_BUFFER_STRIDED: u32 = 2;

/// An array of items in memory. For plain bytes, only `data` and `size` need setting.
#[repr(C)]
pub struct rvm_buffer {
    pub struct_size: usize,
    /// The first item.
    pub data: *mut c_void,
    /// The bytes of all the items together.
    pub size: usize,
    /// `RVM_BUFFER_WRITABLE` or 0.
    pub flags: u32,
    /// How many numbers `shape` and `strides` have, up to 64.
    pub dimensions: u32,
    /// An item's format for the `struct` module, such as "d" for `double`. NULL stands for "B".
    pub format: *const c_char,
    /// The bytes of one item. If the format is one letter, 0 stands for that letter's size.
    pub item_size: usize,
    /// The extent of each dimension. If it is NULL, the items make one row and `dimensions` is 0.
    pub shape: *const isize,
    /// The bytes from one item to the next in each dimension. NULL stands for C's order, without gaps.
    pub strides: *const isize,
}

/// The exporter behind the views of the host's memory.
#[layout]
struct HostMemory {
    base: Object,
    #[untraced]
    geometry: Geometry,
    /// The geometry points into it.
    #[untraced]
    _format: CString,
    #[untraced]
    data: Data,
    /// The id of the view that the host was given.
    first_view: std::cell::Cell<usize>,
}

/// The id of each exporter, under that of its first view. A view that has been released no longer knows it.
#[derive(Default)]
struct Exporters(RefCell<FxHashMap<usize, usize>>);

/// Memory of the program that embeds Python.
#[class(name = "host_memory", flags(DISALLOW_INSTANTIATION))]
impl HostMemory {
    #[slot]
    fn get_buffer(&self, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        self.data.vm().ok_or_else(|| raise!(ReferenceError, "the host has revoked this memory"))?;
        self.geometry.export(self, view, request)
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        let (exporters, view) = (state::<Exporters>(), self.first_view.get());
        if exporters.0.borrow().get(&view) == Some(&self.id()) {
            exporters.0.borrow_mut().remove(&view);
        }
    }
}

/// Releases a view from `rvm_buffer_new`, and fails if scripts can still reach its memory.
pub(super) fn revoke(view: &MemoryView) -> Outcome<()> {
    let is_first = |exporter: Owned| exporter.exact::<HostMemory>().is_some_and(|it| it.first_view.get() == view.id());
    if !view.is_released() && !view.exporter().is_some_and(is_first) {
        return Err(raise!(TypeError, "this memoryview is not from rvm_buffer_new").into());
    }
    view.release_unless_exported();
    match state::<Exporters>().0.borrow().contains_key(&view.id()) {
        true => Err(Fault::Busy("scripts still have views of the memory")),
        false => Ok(()),
    }
}

impl rvm_buffer {
    fn checked_item_size(&self, format: &CStr) -> Outcome<usize> {
        let implied = match format.to_bytes() {
            [code] | [b'@', code] => Scalar::native(*code).map(|scalar| scalar.size),
            _ => None,
        };
        match (self.item_size, implied) {
            (0, None) => Err(misuse(format_args!("the format {format:?} needs an item_size"))),
            (0, Some(size)) => Ok(size),
            (given, Some(size)) if given != size => {
                Err(misuse(format_args!("the format {format:?} has items of {size} bytes, not {given}")))
            }
            (given, _) => Ok(given),
        }
    }

    /// # Safety
    /// The pointers are as the header says, and `format` outlives the result.
    unsafe fn geometry(&self, format: &CStr) -> Outcome<Geometry> {
        known_flags(self.flags, RVM_BUFFER_WRITABLE)?;
        let (item_size, dimensions) = (self.checked_item_size(format)?, self.dimensions as usize);
        if dimensions > MOST_DIMENSIONS {
            return Err(misuse(format_args!("a buffer has up to {MOST_DIMENSIONS} dimensions, not {dimensions}")));
        }
        if dimensions == 0 && !(self.shape.is_null() && self.strides.is_null()) {
            return Err(misuse(format_args!("the buffer has a shape or strides, but its dimensions are 0")));
        }
        // SAFETY: as the caller promises. The data is only checked, since it need not all be there.
        let shape = unsafe {
            array(self.data.cast::<u8>(), usize::from(self.size > 0), "the buffer's data")?;
            array(self.shape, dimensions, "the buffer's shape")?
        };
        let row = [(self.size / item_size) as isize];
        let shape = if dimensions == 0 { &row } else { shape };
        let multiply = |size: isize, &extent: &isize| size.checked_mul(extent).filter(|_| extent >= 0);
        let size = isize::try_from(item_size).ok().and_then(|item_size| shape.iter().try_fold(item_size, multiply));
        if size.map(isize::unsigned_abs) != Some(self.size) {
            return Err(misuse(format_args!(
                "{shape:?} items of {item_size} bytes do not make a size of {}",
                self.size
            )));
        }
        let raw = RawBuffer {
            data: if self.data.is_null() { ptr::dangling_mut() } else { self.data.cast() },
            length: self.size as isize,
            item_size: item_size as isize,
            readonly: (self.flags & RVM_BUFFER_WRITABLE == 0).into(),
            dimensions: shape.len() as i32,
            format: format.as_ptr(),
            shape: shape.as_ptr().cast_mut(),
            strides: self.strides.cast_mut(),
            ..RawBuffer::empty()
        };
        // SAFETY: the buffer is filled in, and its arrays are copied.
        Ok(unsafe { Geometry::of(&raw) }?)
    }
}

/// Makes a `memoryview` of the host's memory, which scripts use in place, as does `numpy.asarray`. The description is
/// copied. One whose numbers do not agree is `RVM_MISUSE`.
///
/// The memory must stay until `free_data(owner)` runs: when the last view of it goes, or at the end of `rvm_free`.
/// `rvm_revoke` asks for it back sooner. In the instance that loads extensions, modules outlive `rvm_free`, so none may
/// be left with a view.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_buffer_new(
    vm: *mut rvm_vm,
    buffer: *const rvm_buffer,
    owner: *mut c_void,
    free_data: rvm_destructor,
    out: *mut rvm_value,
) -> rvm_status {
    let data = Data::new(owner, free_data);
    // SAFETY: the pointers are as the header says. The exporter keeps the format beside the geometry.
    unsafe {
        produce(vm, out, |vm| {
            let data = data.register(vm, Use::Memory);
            let buffer = arguments::extensible(buffer, "the buffer")?;
            let format = if buffer.format.is_null() { c"B" } else { CStr::from_ptr(buffer.format) }.to_owned();
            arguments::word(format.as_ptr(), "the format")?;
            let geometry = buffer.geometry(&format)?;
            let memory = HostMemory { base: Object::blank(), geometry, _format: format, data, first_view: 0.into() };
            let memory = memory.allocate()?;
            let view = MemoryView::new(&memory)?;
            memory.first_view.set(view.id());
            state::<Exporters>().0.borrow_mut().insert(view.id(), memory.id());
            Ok(view.into_object())
        })
    }
}

/// Keeps an object's memory in place for the host. Unlike a view, it cannot be released by a script.
#[layout]
struct Pin {
    base: Object,
    #[untraced]
    geometry: Geometry,
    export: Export,
}

#[class(name = "host_pin", flags(DISALLOW_INSTANTIATION))]
impl Pin {
    fn new(object: &Object, flags: u32) -> PyResult<Owned<Self>> {
        let order = if flags & RVM_BUFFER_STRIDED == 0 { RawBuffer::C_CONTIGUOUS } else { RawBuffer::STRIDES };
        let access = if flags & RVM_BUFFER_WRITABLE == 0 { RawBuffer::SIMPLE } else { RawBuffer::WRITABLE };
        let export = Export::requesting(object, order | access | RawBuffer::FORMAT)?;
        // SAFETY: the pin keeps both.
        Self { base: Object::blank(), geometry: unsafe { export.geometry()?.detach() }, export }.allocate()
    }

    fn describe(&self, struct_size: usize) -> rvm_buffer {
        let raw = self.export.describe(&self.geometry);
        rvm_buffer {
            struct_size,
            data: raw.data.cast(),
            size: raw.length as usize,
            flags: if raw.readonly == 0 { RVM_BUFFER_WRITABLE } else { 0 },
            dimensions: raw.dimensions as u32,
            format: raw.format,
            item_size: raw.item_size as usize,
            shape: raw.shape,
            strides: raw.strides,
        }
    }
}

/// Describes the memory of a `bytes`, `bytearray`, `array`, `memoryview`, numpy array or the like, filling in every
/// field of `buffer`. `flags` are `RVM_BUFFER_*`: an object that cannot meet them raises, mostly `BufferError`.
///
/// The memory and the description stay in place until the host releases `*pin`, and meanwhile the object cannot be
/// resized. Neither `buffer` nor `pin` may be NULL. Scripts on other threads can write to the memory at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_buffer_get(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    flags: u32,
    buffer: *mut rvm_buffer,
    pin: *mut rvm_value,
) -> rvm_status {
    let mut described = None;
    // SAFETY: the pointers are as the header says.
    unsafe {
        let status = produce(vm, pin, |vm| {
            known_flags(flags, RVM_BUFFER_WRITABLE | RVM_BUFFER_STRIDED)?;
            not_null(pin, "the pin")?;
            let size = struct_size(buffer, "the buffer")?;
            let pin = Pin::new(&*vm.object(object, "the object")?, flags)?;
            described = Some(pin.describe(size));
            Ok(pin.into_object())
        });
        if let Some(described) = described.filter(|_| status == RVM_OK) {
            give(buffer, described);
        }
        status
    }
}
