//! The layout and lifetime of `memoryview`. All views that derive from one another share one export.

mod arrangement;
mod geometry;
mod items;
mod methods;

use std::cell::Cell;

pub use arrangement::{Arrangement, MOST_DIMENSIONS, lay_densely, lie_densely};
pub use geometry::{Export, Geometry, step_along};

use crate::object::RawBuffer;
use crate::prelude::*;

/// An export, which ends when the last view of it is released.
#[layout]
struct Loan {
    base: Object,
    export: Export,
    /// The format of the views, if the exporter holds only a copy of some other array's items.
    format: Option<Owned<Bytes>>,
}

#[class(name = "managedbuffer", flags(DISALLOW_INSTANTIATION))]
impl Loan {}

#[layout]
pub struct MemoryView {
    base: Object,
    /// Brings `view` to where C reads it.
    padding: usize,
    /// Its memory is about to go, so nothing may derive from it.
    is_restricted: Cell<bool>,
    /// Empty once the view is released.
    loan: Field<Loan>,
    hash: Cell<isize>,
    /// While there are any, the view cannot be released.
    exports: Cell<usize>,
    /// The geometry as C reads it. It borrows the exporter from the loan.
    #[untraced]
    view: RawBuffer,
    #[untraced]
    geometry: Geometry,
    #[weaklist]
    weaklist: WeakList,
}

pin_layout!(MemoryView: _, view @ 56);

/// The way to a view's memory. The view cannot be released meanwhile.
struct InUse<'a>(&'a MemoryView);

impl std::ops::Deref for InUse<'_> {
    type Target = Geometry;

    fn deref(&self) -> &Geometry {
        &self.0.geometry
    }
}

impl Drop for InUse<'_> {
    fn drop(&mut self) {
        self.0.exports.update(|count| count - 1);
    }
}

/// Another object's memory, read and written in place.
#[class(
    name = "memoryview",
    export = "PyMemoryView_Type",
    flags(SEQUENCE),
    include(items::ITEMS, methods::METHODS, super::generic_alias::SUBSCRIPTABLE)
)]
impl MemoryView {
    pub fn new(object: &Object) -> PyResult<Owned<Self>> {
        Self::requesting(object, RawBuffer::FULL_READONLY)
    }

    pub fn requesting(object: &Object, request: i32) -> PyResult<Owned<Self>> {
        match object.exact::<Self>() {
            Some(view) => view.derive(view.hold()?.duplicate()?),
            None if object.has_buffer() => Self::of_export(Export::requesting(object, request)?),
            None => Err(raise!(TypeError, "memoryview: a bytes-like object is required, not '{}'", object.type_name())),
        }
    }

    #[expect(unsafe_code)]
    pub fn of_export(export: Export) -> PyResult<Owned<Self>> {
        // SAFETY: the view keeps the export for as long as it gives out the geometry.
        let geometry = unsafe { export.geometry()?.detach() };
        Self::sharing(Loan { base: Object::blank(), export, format: None }.allocate()?, geometry)
    }

    /// A view of memory that belongs to no object.
    ///
    /// # Safety
    /// The memory and the format stay valid for as long as any view of them is used.
    #[expect(unsafe_code)]
    pub unsafe fn of_unowned(buffer: &RawBuffer) -> PyResult<Owned<Self>> {
        // SAFETY: as the caller promises.
        Self::of_export(unsafe { Export::from_raw(Box::new(RawBuffer { exporter: Default::default(), ..*buffer })) })
    }

    /// A read-only view of a copy of the items, which lie in order `F`, or else in C's.
    #[expect(unsafe_code)]
    pub fn contiguous_copy(&self, order: u8) -> PyResult<Owned<Self>> {
        let (source, order) = (self.hold()?, if order == b'F' { order } else { b'C' });
        let (items, format) = (source.to_bytes(order)?, Bytes::new(source.format())?);
        // SAFETY: a bytes object ends in a NUL, and the loan keeps this one.
        let geometry = source.of_copy(&items, unsafe { std::ffi::CStr::from_ptr(format.data().cast()) }, order)?;
        let loan = Loan { base: Object::blank(), export: Export::of(&items)?, format: Some(format) };
        Self::sharing(loan.allocate()?, geometry)
    }

    /// The geometry as C reads it.
    pub fn raw(&self) -> &RawBuffer {
        &self.view
    }

    /// A view of memory within this one's.
    fn derive(&self, geometry: Geometry) -> PyResult<Owned<Self>> {
        Self::sharing(self.share()?, geometry)
    }

    fn share(&self) -> PyResult<Owned<Loan>> {
        if self.is_restricted.get() {
            return Err(raise!(ValueError, "cannot create new view on restricted memoryview"));
        }
        self.loan.get().ok_or_else(released)
    }

    /// Shows `look` a view of a buffer, which lasts only until it returns.
    ///
    /// # Safety
    /// The buffer is filled in, and is not released before then.
    #[expect(unsafe_code)]
    pub unsafe fn lend(buffer: &RawBuffer, look: impl FnOnce(&Self) -> PyResult<()>) -> PyResult<()> {
        // SAFETY: the view is the only one of this export, and is released before the buffer is.
        let view = unsafe { Self::of_unowned(buffer) }?;
        view.is_restricted.set(true);
        let result = look(&view);
        view.loan.set(None);
        result
    }

    pub fn exporter(&self) -> Option<Owned> {
        self.loan.get()?.export.exporter()
    }

    pub fn release_unless_exported(&self) {
        if self.exports.get() == 0 {
            self.loan.set(None);
        }
    }

    /// A view of the same memory as plain bytes, if it is contiguous in either order.
    pub fn flattened(&self) -> PyResult<Option<Owned<Self>>> {
        let geometry = self.hold()?;
        geometry.is_contiguous(b'A').then(|| self.derive(geometry.flattened()?)).transpose()
    }

    fn sharing(loan: Owned<Loan>, geometry: Geometry) -> PyResult<Owned<Self>> {
        let view = loan.export.describe(&geometry);
        let (loan, hash, exports) = (Field::new(loan), Cell::new(-1), Cell::new(0));
        Self {
            base: Object::blank(),
            padding: 0,
            is_restricted: false.into(),
            loan,
            hash,
            exports,
            weaklist: WeakList::empty(),
            view,
            geometry,
        }
        .allocate()
    }

    pub fn is_released(&self) -> bool {
        !self.loan.is_set()
    }

    #[inline]
    fn check_unreleased(&self) -> PyResult<()> {
        if self.is_released() { Err(released()) } else { Ok(()) }
    }

    /// This stays true, and safe to read, if the view is released afterwards.
    #[inline]
    pub fn arrangement(&self) -> PyResult<&Arrangement> {
        self.check_unreleased().map(|()| &*self.geometry)
    }

    /// Like [`Self::hold`], without its cost.
    ///
    /// # Safety
    /// No Python code runs while the result is in use, since that could release the view.
    #[inline]
    #[expect(unsafe_code)]
    unsafe fn peek(&self) -> PyResult<&Geometry> {
        self.check_unreleased().map(|()| &self.geometry)
    }

    fn hold(&self) -> PyResult<InUse<'_>> {
        self.check_unreleased()?;
        self.exports.update(|count| count + 1);
        Ok(InUse(self))
    }

    #[slot(new)]
    fn construct(_class: &Type, #[named] object: &Object) -> PyResult<Owned<Self>> {
        Self::new(object)
    }

    /// A view of the buffer that `object` gives for these request flags.
    #[classmethod]
    fn _from_flags(_class: &Type, #[named] object: &Object, flags: i32) -> PyResult<Owned<Self>> {
        Self::requesting(object, flags)
    }

    /// The object whose memory this is.
    #[getter]
    pub fn obj(&self) -> PyResult<Option<Owned>> {
        self.check_unreleased().map(|()| self.exporter())
    }

    /// Gives the memory back. The view cannot be used afterwards.
    #[method]
    pub fn release(&self) -> PyResult<()> {
        match self.exports.get() {
            0 => self.loan.set(None),
            1 => return Err(raise!(BufferError, "memoryview has 1 exported buffer")),
            count => return Err(raise!(BufferError, "memoryview has {count} exported buffers")),
        }
        Ok(())
    }

    #[method]
    fn __enter__(&self) -> PyResult<&Self> {
        self.check_unreleased().map(|()| self)
    }

    /// Releases the view.
    #[method]
    fn __exit__(&self, #[rest] _exception: &[&Object]) -> PyResult<()> {
        self.release()
    }

    #[slot]
    fn get_buffer(&self, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        self.share()?;
        self.geometry.export(self, view, request).map(|()| self.exports.update(|count| count + 1))
    }

    #[slot]
    pub fn release_buffer(&self, _view: &mut RawBuffer) {
        self.exports.update(|count| count.saturating_sub(1));
    }
}

#[cold]
fn released() -> Raised {
    raise!(ValueError, "operation forbidden on released memoryview object")
}
