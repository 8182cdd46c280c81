//! The buffer protocol.

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use super::boundary::check;
use super::{FromPy, Layout, Mismatch, Object, Owned, PyResult, Traverse, Visitor};
use crate::types::Bytes;

/// `Py_buffer`. Dropping one does not release it: see [`Self::release`].
#[repr(C)]
pub struct RawBuffer {
    pub data: *mut u8,
    pub exporter: std::mem::ManuallyDrop<Option<Owned>>,
    pub length: isize,
    pub item_size: isize,
    pub readonly: i32,
    pub dimensions: i32,
    pub format: *const c_char,
    pub shape: *mut isize,
    pub strides: *mut isize,
    pub suboffsets: *mut isize,
    pub internal: *mut c_void,
}

pin_layout!(RawBuffer: 80, exporter @ 8, readonly @ 32, format @ 40);

impl RawBuffer {
    pub const SIMPLE: i32 = 0;
    pub const WRITABLE: i32 = 1;
    pub const FORMAT: i32 = 4;
    pub const SHAPE: i32 = 8;
    pub const STRIDES: i32 = 0x10 | Self::SHAPE;
    pub const C_CONTIGUOUS: i32 = 0x20 | Self::STRIDES;
    pub const F_CONTIGUOUS: i32 = 0x40 | Self::STRIDES;
    pub const ANY_CONTIGUOUS: i32 = 0x80 | Self::STRIDES;
    pub const INDIRECT: i32 = 0x100 | Self::STRIDES;
    pub const FULL_READONLY: i32 = Self::INDIRECT | Self::FORMAT;

    /// `PyBUF_READ` and `PyBUF_WRITE`, which are for making memoryviews.
    pub const READ: i32 = 0x100;
    pub const WRITE: i32 = 0x200;

    /// Refuses those two, which are easily mistaken for requests.
    #[inline]
    pub fn check_request(request: i32) -> PyResult<()> {
        match request {
            Self::READ | Self::WRITE => Err(raise!(SystemError, "bad argument to internal function")),
            _ => Ok(()),
        }
    }

    pub const fn empty() -> Self {
        // SAFETY: every field is a number or a nullable pointer.
        unsafe { std::mem::zeroed() }
    }

    /// Asks an object for its buffer. With `SHAPE` or more in `request`, the view may point into itself and must not move.
    pub fn acquire(&mut self, object: &Object, request: i32) -> PyResult<()> {
        let slot = object.class().buffer_slots().and_then(|it| it.get_buffer.get());
        let slot =
            slot.ok_or_else(|| raise!(TypeError, "a bytes-like object is required, not '{}'", object.type_name()))?;
        // SAFETY: the slot is the object's own type's.
        check(unsafe { slot(object, self, request) }).map(drop)
    }

    /// Ends the export, if there is one.
    pub fn release(&mut self) {
        let Some(exporter) = (*self.exporter).clone() else { return };
        if let Some(release) = exporter.class().buffer_slots().and_then(|it| it.release_buffer.get()) {
            // SAFETY: the slot is the exporter's own type's.
            unsafe { release(&exporter, self) };
        }
        *self.exporter = None;
    }

    /// For a `get_buffer` slot: describes plain bytes.
    ///
    /// # Safety
    /// `exporter` keeps them in place until the view is released, and they may be written unless `readonly`.
    pub unsafe fn export_bytes(
        &mut self,
        exporter: &Object,
        bytes: *mut [u8],
        readonly: bool,
        request: i32,
    ) -> PyResult<()> {
        Self::check_request(request)?;
        if readonly && request & Self::WRITABLE != 0 {
            return Err(raise!(BufferError, "Object is not writable."));
        }
        let asks = |bits| request & bits == bits;
        *self = Self {
            data: bytes.cast(),
            exporter: std::mem::ManuallyDrop::new(Some(exporter.retain())),
            length: bytes.len() as isize,
            item_size: 1,
            readonly: readonly.into(),
            dimensions: 1,
            format: if asks(Self::FORMAT) { c"B".as_ptr() } else { ptr::null() },
            ..Self::empty()
        };
        if asks(Self::SHAPE) {
            self.shape = &raw mut self.length;
        }
        if asks(Self::STRIDES) {
            self.strides = &raw mut self.item_size;
        }
        Ok(())
    }
}

/// The contiguous bytes of a bytes-like object, which cannot move or be resized while this lives.
///
/// Python code can still write to them, so take the slice anew after anything that runs some. So can another thread's
/// system call, so nothing unsafe may rest on what they hold unless they are [settled](Self::settled).
pub struct Buffer(RawBuffer);

/// The same for a writable object.
pub struct WritableBuffer(Buffer);

impl Object {
    pub fn has_buffer(&self) -> bool {
        self.class().buffer_slots().is_some_and(|it| it.get_buffer.get().is_some())
    }

    pub fn buffer(&self) -> PyResult<Buffer> {
        Buffer::acquire(self, RawBuffer::SIMPLE)
    }

    pub fn writable_buffer(&self) -> PyResult<WritableBuffer> {
        Buffer::acquire(self, RawBuffer::WRITABLE).map(WritableBuffer)
    }
}

impl Buffer {
    fn acquire(object: &Object, request: i32) -> PyResult<Self> {
        let mut view = RawBuffer::empty();
        view.acquire(object, request).map(|()| Self(view))
    }

    /// The same content where nothing can change it, for making text: that is checked in one pass and copied in another.
    #[inline]
    pub fn settled(self) -> PyResult<Self> {
        let is_fixed = self.0.exporter.as_ref().is_some_and(|exporter| exporter.is_exact::<Bytes>());
        if is_fixed { Ok(self) } else { Bytes::new(&self)?.buffer() }
    }

    fn start(&self) -> *mut u8 {
        if self.0.data.is_null() { ptr::dangling_mut() } else { self.0.data }
    }
}

impl std::ops::Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the exporter keeps these bytes in place until the view is released.
        unsafe { slice::from_raw_parts(self.start(), self.0.length as usize) }
    }
}

impl std::ops::Deref for WritableBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl std::ops::DerefMut for WritableBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for reading, and the exporter allowed writing.
        unsafe { slice::from_raw_parts_mut(self.0.start(), self.0.0.length as usize) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.0.release();
    }
}

impl Traverse for Buffer {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.0.exporter.traverse(visit);
    }
}

impl FromPy<'_> for Buffer {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        Ok(object.buffer()?)
    }
}

impl FromPy<'_> for WritableBuffer {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        object.writable_buffer().map_err(|raised| {
            raised.clear();
            Mismatch::Expected("read-write bytes-like object")
        })
    }
}
