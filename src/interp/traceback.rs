//! `traceback`: the frames that an exception has passed through, the outermost first.

use std::cell::Cell;

use rvm_bytecode::CodeUnit;

use super::{Frame, FrameObject};
use crate::prelude::*;

/// `PyTracebackObject`.
#[layout]
pub struct Traceback {
    base: Object,
    pub next: Field<Traceback>,
    pub frame: Owned<FrameObject>,
    /// In bytes.
    offset: i32,
    /// -1 until it is asked for.
    line: Cell<i32>,
}

pin_layout!(Traceback: 40, next @ 16, frame @ 24, offset @ 32);

impl Traceback {
    /// Records that the raised exception has reached a frame. Without memory for that, it goes on unrecorded.
    pub(super) fn add(frame: &Frame) {
        let exception = Raised.take();
        let _: PyResult<()> = thread().heap().with_margin(|| Self::prepend(&exception, frame));
        let _: Raised = exception.restore();
    }

    /// The outermost entry, unless the exception has none.
    #[inline]
    pub fn of(exception: &BaseException) -> Option<Owned<Self>> {
        exception.traceback.get()?.downcast_into().ok()
    }

    pub fn prepend(exception: &BaseException, frame: &Frame) -> PyResult<()> {
        Self::prepend_object(exception, &*frame.frame_object()?, (frame.offset() * size_of::<CodeUnit>()) as i32, -1)
    }

    pub fn prepend_object(exception: &BaseException, frame: &FrameObject, offset: i32, line: i32) -> PyResult<()> {
        exception.traceback.set(Self::new(Self::of(exception), frame, offset, line)?.into_object());
        Ok(())
    }

    fn new(next: Option<Owned<Self>>, frame: &FrameObject, offset: i32, line: i32) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), next: Field::new(next), frame: frame.retain(), offset, line: Cell::new(line) }
            .allocate()
    }

    /// The offset of the entry's instruction in code units, unless it has none.
    pub fn unit_offset(&self) -> Option<usize> {
        usize::try_from(self.offset).ok().map(|offset| offset / size_of::<CodeUnit>())
    }

    /// This entry and those further in.
    pub fn chain(&self) -> impl Iterator<Item = Owned<Self>> {
        std::iter::successors(Some(self.retain()), |entry| entry.next.get())
    }

    fn as_next(value: &Object) -> PyResult<Option<Owned<Self>>> {
        let invalid = || raise!(TypeError, "expected traceback object or None, got '{}'", value.type_name());
        value.unless_none().map(|next| next.exact::<Self>().map(Self::retain).ok_or_else(invalid)).transpose()
    }
}

/// One step on the way that an exception took.
#[class(name = "traceback", export = "PyTraceBack_Type", ends_quietly = true)]
impl Traceback {
    #[slot(new)]
    fn construct(
        _class: &Type,
        #[named] tb_next: &Object,
        tb_frame: &FrameObject,
        tb_lasti: i32,
        tb_lineno: i32,
    ) -> PyResult<Owned<Self>> {
        Self::new(Self::as_next(tb_next)?, tb_frame, tb_lasti, tb_lineno)
    }

    #[getter]
    fn tb_next(&self) -> Owned {
        self.next.get_or_none()
    }

    #[setter]
    fn set_tb_next(&self, value: Option<&Object>) -> PyResult<()> {
        let next = Self::as_next(value.ok_or_else(|| raise!(TypeError, "can't delete tb_next attribute"))?)?;
        if next.iter().flat_map(|next| next.chain()).any(|entry| entry.is(self)) {
            return Err(raise!(ValueError, "traceback loop detected"));
        }
        self.next.set(next);
        Ok(())
    }

    #[getter]
    fn tb_frame(&self) -> PyResult<&FrameObject> {
        crate::runtime::audit_read(self, "tb_frame").map(|()| &*self.frame)
    }

    #[getter]
    fn tb_lasti(&self) -> i32 {
        self.offset
    }

    #[getter(name = "tb_lineno")]
    pub fn line(&self) -> Option<i32> {
        if let (-1, Some(offset)) = (self.line.get(), self.unit_offset()) {
            self.line.set(self.frame.code().position_at(offset).line);
        }
        Some(self.line.get()).filter(|&line| line >= 0)
    }

    #[method]
    fn __dir__(&self) -> PyResult<Owned<List>> {
        List::collect(["tb_frame", "tb_next", "tb_lasti", "tb_lineno"])
    }
}
