//! `__buffer__` and `__release_buffer__`, in both directions.

use super::Address;
use super::dispatch::call_required;
use crate::object::RawBuffer;
use crate::object::boundary::{contain, status};
use crate::prelude::*;
use crate::runtime::report_unraisable;
use crate::types::MemoryView;
use crate::types::memoryview::Export;

/// The exporter of a buffer that `__buffer__` gave as a view.
#[layout]
struct Lease {
    base: Object,
    view: Owned<MemoryView>,
    owner: Owned,
}

#[class(name = "_buffer_wrapper", flags(DISALLOW_INSTANTIATION))]
impl Lease {
    #[slot]
    fn release_buffer(&self, buffer: &mut RawBuffer) {
        // A view of the owner itself tells the owner when it is released.
        let is_own = self.view.exporter().is_some_and(|exporter| exporter.is(&self.owner));
        if !is_own && releases_in_python(self.owner.class()) {
            notify(&self.owner, |call| call(&self.view));
        }
        self.view.release_buffer(buffer);
        if is_own {
            self.view.release_unless_exported();
        }
    }
}

fn releases_in_python(class: &Type) -> bool {
    let slot = class.buffer_slots().and_then(|slots| slots.release_buffer.get());
    slot.is_some_and(|slot| slot as Address == dispatch_release_buffer as Address)
}

/// Calls `__release_buffer__` with the view that `lend` supplies. An exception that was already raised stays so.
fn notify(owner: &Object, lend: impl FnOnce(&dyn Fn(&MemoryView) -> PyResult<()>) -> PyResult<()>) {
    let pending = thread().exception.take();
    if let Err(raised) = lend(&|view| call_required(owner, name!("__release_buffer__"), Args::new(&[view])).map(drop)) {
        report_unraisable(
            raised,
            format_args!("Exception ignored in __release_buffer__ of {}", owner.type_name()),
            None,
        );
    }
    thread().exception.set(pending);
}

#[unsafe(export_name = "_rvm_dispatch_get_buffer")]
pub(super) extern "C" fn dispatch_get_buffer(this: &Object, buffer: &mut RawBuffer, request: i32) -> i32 {
    let mut export = || {
        let view = call_required(this, name!("__buffer__"), Args::new(&[&*request.into_py()?]))?.downcast_into();
        let view = view.map_err(|_| raise!(TypeError, "__buffer__ returned non-memoryview object"))?;
        let lease = Lease { base: Object::blank(), view, owner: this.retain() }.allocate()?;
        buffer.acquire(&lease.view, request).map(|()| *buffer.exporter = Some(lease.into_object()))
    };
    contain(|| status(export()))
}

/// Ends an export that a native base class made.
#[unsafe(export_name = "_rvm_dispatch_release_buffer")]
pub(super) extern "C" fn dispatch_release_buffer(this: &Object, buffer: &mut RawBuffer) {
    contain(|| {
        // SAFETY: the export lasts until the native slot below has run.
        notify(this, |call| unsafe { MemoryView::lend(buffer, call) });
        let native = this
            .class()
            .search_mro(|class| class.buffer_slots()?.release_buffer.get().filter(|_| !releases_in_python(class)));
        if let Some(release) = native {
            // SAFETY: the slot is that of one of the object's classes.
            unsafe { release(this, buffer) }
        }
    });
}

/// A native `get_buffer` slot as a method.
pub(super) fn call_get_buffer(
    flags: &Object,
    get: impl FnOnce(&mut RawBuffer, i32) -> PyResult<()>,
) -> PyResult<Owned> {
    let request = i32::try_from(flags.to_isize_or(exc::OverflowError)?);
    let request = request.map_err(|_| raise!(OverflowError, "buffer flags out of range"))?;
    let mut buffer = Box::new(RawBuffer::empty());
    get(&mut buffer, request)?;
    // SAFETY: the slot has just filled it in.
    MemoryView::of_export(unsafe { Export::from_raw(buffer) }).into_py()
}

/// A native `release_buffer` slot as a method. Releasing the view runs the slot.
pub(super) fn call_release_buffer(this: &Object, view: &Object) -> PyResult<()> {
    let view = view.downcast::<MemoryView>().ok_or_else(|| raise!(TypeError, "expected a memoryview object"))?;
    match view.exporter() {
        _ if view.is_released() => Err(raise!(ValueError, "memoryview's buffer has already been released")),
        None => Ok(()),
        Some(exporter) if exporter.is(this) => view.release(),
        Some(_) => Err(raise!(ValueError, "memoryview's buffer does not point to this object")),
    }
}
