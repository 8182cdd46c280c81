//! `PickleBuffer`: memory that may travel beside a pickle instead of in it.

use crate::object::RawBuffer;
use crate::prelude::*;
use crate::types::MemoryView;

#[layout]
pub struct PickleBuffer {
    base: Object,
    /// Empty once it is released.
    view: Field<MemoryView>,
    #[weaklist]
    weaklist: WeakList,
}

/// Marks an object's buffer as one that a pickler may hand over out of band.
#[class(name = "pickle.PickleBuffer", export = "PyPickleBuffer_Type")]
impl PickleBuffer {
    pub fn view(&self) -> PyResult<Owned<MemoryView>> {
        self.view.get().ok_or_else(|| raise!(ValueError, "operation forbidden on released PickleBuffer object"))
    }

    #[slot]
    pub fn new(_class: &Type, buffer: &Object) -> PyResult<Owned<Self>> {
        let export = crate::types::memoryview::Export::of(buffer)?;
        Self { base: Object::blank(), view: Field::new(MemoryView::of_export(export)?), weaklist: WeakList::empty() }
            .allocate()
    }

    #[slot]
    fn get_buffer(&self, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        let own = self.view()?;
        view.acquire(own.obj()?.as_deref().unwrap_or(&own), request)
    }

    /// A flat view of the bytes, which must be contiguous.
    #[method]
    fn raw(&self) -> PyResult<Owned<MemoryView>> {
        self.view()?
            .flattened()?
            .ok_or_else(|| raise!(BufferError, "cannot extract raw buffer from non-contiguous buffer"))
    }

    /// Gives the buffer back to its owner.
    #[method]
    pub fn release(&self) {
        self.view.set(None);
    }
}
