//! `frame`: the object for a frame, made on demand. If it outlives the call, the frame moves into it.

use std::cell::Cell;
use std::ptr;

use rvm_bytecode::CodeUnit;

use super::bind::Arguments;
use super::frame::{Frame, Owner};
use super::generator::Resumable;
use super::slot::Slot;
use super::{FrameLocalsProxy, Function};
use crate::object::boundary::assigned_flag;
use crate::object::{Visitor, allocate_tracked, keeping_exception, move_body};
use crate::prelude::*;
use crate::types::Code;

/// Room for the frame and its variables follows.
#[layout(custom_traverse)]
pub struct FrameObject {
    base: Object,
    /// The caller, once the call has ended.
    back: Field<FrameObject>,
    /// Null only while the object is being freed.
    frame: Cell<*const Frame>,
    pub(super) trace: Field,
    /// Overrides the line of the instruction, unless it is zero.
    pub(super) line: Cell<i32>,
    pub(super) traces_lines: Cell<bool>,
    pub(super) traces_opcodes: Cell<bool>,
    /// What `f_locals` was given that is not a variable.
    pub(super) extra_locals: Field<Dict>,
    /// The values that `f_locals` has replaced, which the stack or a callee may still borrow. They are a chain of
    /// pairs, since `gc.get_referents` would let a script empty a list.
    pub(super) overwritten: Field,
    /// The snapshot that `PyEval_GetLocals` lends out.
    pub lent_locals: Field<Dict>,
}

pin_layout!(FrameObject: _, back @ 16, line @ 40);

impl Frame {
    /// The frame's object, made now if it has none.
    pub fn frame_object(&self) -> PyResult<Owned<FrameObject>> {
        self.object.get_or_try_init(|| {
            let size = size_of::<FrameObject>() + size_of::<Self>() + size_of_val(self.variables());
            // SAFETY: the object is filled in at once.
            let block = unsafe { allocate_tracked(FrameObject::type_object(), size) }?;
            let object = FrameObject {
                base: Object::blank(),
                back: Field::empty(),
                frame: Cell::new(self),
                trace: Field::empty(),
                line: Cell::new(0),
                traces_lines: Cell::new(true),
                traces_opcodes: Cell::new(false),
                extra_locals: Field::empty(),
                overwritten: Field::empty(),
                lent_locals: Field::empty(),
            };
            // SAFETY: the block is new, and large enough.
            Ok(unsafe { move_body(object, block) })
        })
    }
}

impl FrameObject {
    /// An object for a call of `code` that never runs, as C code makes for its tracebacks.
    pub fn detached(code: &Code, globals: &Dict, locals: Option<&Object>) -> PyResult<Owned<Self>> {
        let placeholder = code.placeholder()?;
        let (thread, function) = (thread(), Slot::owned(Function::new(&placeholder, globals)?));
        // SAFETY: the slot is a function, and the frame is popped at once.
        unsafe {
            let arguments = Arguments { positional: 0, names: &[], take: |_| Slot::NULL };
            let frame = super::bind::push_frame(thread, function, arguments)?.as_ref();
            frame.locals.set(locals.map(Object::retain));
            let object = frame.frame_object();
            frame.pop_from_datastack(thread);
            object
        }
    }

    /// The frame. It moves when its call ends, so ask again after anything that can run Python code.
    pub fn frame(&self) -> &Frame {
        // SAFETY: a frame that ends or moves tells its object.
        unsafe { &*self.frame.get() }
    }

    pub fn code(&self) -> Owned<Code> {
        self.frame().code().retain()
    }

    /// Tells a frame's object that the frame has moved.
    pub(super) fn follow(frame: &Frame) {
        frame.object.get().inspect(|object| object.frame.set(frame));
    }

    /// Parts a frame that is ending from its object, which takes the variables over if anything else refers to it.
    ///
    /// # Safety
    /// The frame's `top` is true, it is out of the chain, and its `previous` is null or still running.
    #[inline(never)]
    pub(super) unsafe fn outlive(frame: &Frame) {
        // SAFETY: as the caller promises.
        unsafe { frame.clear_stack() };
        let Some(object) = frame.object.take() else { return };
        if object.reference_count() == 1 {
            return object.frame.set(ptr::null());
        }
        keeping_exception(|| object.back.set(frame.previous().and_then(|caller| caller.frame_object().ok())));
        // SAFETY: the object was allocated with room for this frame and its variables.
        object.frame.set(unsafe { frame.move_to(object.at_offset(size_of::<Self>() as isize), Owner::Object) });
    }

    fn own_frame(&self) -> Option<&Frame> {
        // SAFETY: as in `frame`.
        unsafe { self.frame.get().as_ref() }.filter(|frame| frame.owner.get() == Owner::Object)
    }

    /// Lets go of all that the frame holds, if it has ended.
    pub fn forget_variables(&self) {
        let count = self.own_frame().map_or(0, |frame| frame.variables().len());
        // SAFETY: each slot is live, and is emptied before it is released.
        (0..count).for_each(|index| unsafe { self.frame().variables()[index].replace(Slot::NULL).release() });
        self.trace.set(None);
        if let Some(frame) = self.own_frame() {
            self.extra_locals.set(None);
            self.overwritten.set(None);
            self.lent_locals.set(None);
            frame.locals.set(None);
        }
    }
}

impl Traverse for FrameObject {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.back.traverse(visit);
        self.trace.traverse(visit);
        self.extra_locals.traverse(visit);
        self.overwritten.traverse(visit);
        self.lent_locals.traverse(visit);
        self.own_frame().inspect(|frame| frame.show_references(visit, false));
    }

    fn break_cycles(&self) {
        self.forget_variables();
    }
}

impl Drop for FrameObject {
    fn drop(&mut self) {
        if let Some(frame) = self.own_frame() {
            // SAFETY: the frame is this object's own, with an empty stack.
            unsafe { frame.release() };
        }
    }
}

/// One call of a function, or one run of a module or class body.
#[class(name = "frame", export = "PyFrame_Type", flags(DISALLOW_INSTANTIATION), ends_quietly = true)]
impl FrameObject {
    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let (code, line) = (self.code(), self.line().unwrap_or(-1));
        Str::format(format_args!(
            "<frame at {self:p}, file {}, line {line}, code {}>",
            code.filename.get().repr()?,
            code.name
        ))
    }

    #[getter(name = "f_back")]
    pub fn back(&self) -> PyResult<Option<Owned<Self>>> {
        self.back.get().map(Ok).or_else(|| self.frame().previous().map(Frame::frame_object)).transpose()
    }

    #[getter]
    fn f_code(&self) -> PyResult<Owned<Code>> {
        crate::runtime::audit_read(self, "f_code").map(|()| self.code())
    }

    #[getter]
    fn f_globals(&self) -> &Dict {
        self.frame().globals()
    }

    #[getter]
    fn f_builtins(&self) -> &Object {
        self.frame().builtins()
    }

    #[getter]
    pub fn f_locals(&self) -> PyResult<Owned> {
        match self.own_frame() {
            Some(frame) if frame.shows_variables()? => FrameLocalsProxy::new(self.retain()).into_py(),
            _ => self.frame().namespace(),
        }
    }

    /// A suspended frame names the instruction that it will go on with.
    #[getter]
    pub fn f_lasti(&self) -> usize {
        let is_suspended = self.generator().is_some_and(|generator| !generator.is_running());
        (self.frame().offset() + usize::from(is_suspended)) * size_of::<CodeUnit>()
    }

    #[getter(name = "f_lineno")]
    pub fn line(&self) -> Option<i32> {
        Some(if self.line.get() == 0 { self.frame().line() } else { self.line.get() }).filter(|&line| line >= 0)
    }

    #[setter]
    fn set_f_lineno(&self, value: Option<&Object>) -> PyResult<()> {
        match value {
            None => Err(raise!(AttributeError, "cannot delete attribute")),
            Some(line) if !line.is_exact::<Int>() => Err(raise!(ValueError, "lineno must be an integer")),
            Some(line) => {
                let line = line.extract().catch(exc::OverflowError)?;
                self.frame().jump_to(line.ok_or_else(|| raise!(ValueError, "lineno out of range"))?)
            }
        }
    }

    #[getter(name = "f_generator")]
    pub fn generator(&self) -> Option<&Resumable> {
        // SAFETY: the owner says that the frame is in a generator.
        let generator =
            (self.frame().owner.get() == Owner::Generator).then(|| unsafe { Resumable::of_frame(self.frame()) });
        // A finalizer can ask while the generator is being freed.
        generator.filter(|generator| generator.reference_count() > 0)
    }

    #[getter]
    fn f_trace(&self) -> Owned {
        self.trace.get_or_none()
    }

    #[setter]
    fn set_f_trace(&self, value: Option<&Object>) {
        self.trace.set(value.and_then(Object::unless_none).map(Object::retain));
    }

    #[getter]
    fn f_trace_lines(&self) -> bool {
        self.traces_lines.get()
    }

    #[setter]
    fn set_f_trace_lines(&self, value: Option<&Object>) -> PyResult<()> {
        assigned_flag(value).map(|value| self.traces_lines.set(value))
    }

    #[getter]
    fn f_trace_opcodes(&self) -> bool {
        self.traces_opcodes.get()
    }

    #[setter]
    fn set_f_trace_opcodes(&self, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(|| raise!(AttributeError, "attribute 'f_trace_opcodes' cannot be deleted"))?;
        self.traces_opcodes.set(assigned_flag(Some(value))?);
        if self.traces_opcodes.get() { super::monitoring::hooks::trace_opcodes(&self.code()) } else { Ok(()) }
    }

    /// Drops the variables of a frame that has ended or has not begun.
    #[method]
    fn clear(&self) -> PyResult<()> {
        match self.generator().map(Layout::retain) {
            Some(generator) if generator.is_suspended() => {
                return Err(raise!(RuntimeError, "cannot clear a suspended frame"));
            }
            Some(generator) if !generator.is_running() => generator.finalize(),
            _ if self.own_frame().is_none() => return Err(raise!(RuntimeError, "cannot clear an executing frame")),
            _ => {}
        }
        self.forget_variables();
        Ok(())
    }

    #[method]
    fn __sizeof__(&self) -> usize {
        size_of::<Self>() + size_of::<Frame>() + size_of_val(self.frame().variables())
    }
}
