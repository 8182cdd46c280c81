//! Generators, coroutines and asynchronous generators: objects that hold a suspended frame.

mod asynchronous;
mod delegation;
mod ending;
mod synchronous;

use std::cell::Cell;
use std::ptr;

pub use asynchronous::{AsyncGenerator, SendStep, WrappedValue};
pub(super) use delegation::SEND_SIZE;
pub use ending::{exception_to_throw, throw_arguments};
use rvm_bytecode::code_flag;
pub use synchronous::{Coroutine, Generator, awaitable_iterator};

use super::frame::{Frame, Owner};
use super::run::run_root;
use super::slot::{Slot, few};
use super::{FrameObject, Function};
use crate::object::{HandledException, Sent, ThreadState, Visitor, allocate_tracked, move_body};
use crate::prelude::*;
use crate::types::Code;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Created,
    Suspended,
    /// Suspended in a `yield from` or an `await`, with the delegate on top of the stack.
    Delegating,
    Running,
    /// The frame is gone.
    Finished,
}

/// The layout of all three kinds. The frame follows it.
#[layout(custom_traverse)]
pub struct Resumable {
    base: Object,
    #[weaklist]
    weaklist: WeakList,
    name: Held<Str>,
    qualified_name: Held<Str>,
    pub code: Owned<Code>,
    handled: HandledException,
    /// Where a coroutine was created, or the finalizer hook of an asynchronous generator.
    origin_or_finalizer: Field,
    state: Cell<State>,
    /// For asynchronous generators.
    has_hooks: Cell<bool>,
    is_closed: Cell<bool>,
    is_being_awaited: Cell<bool>,
}

/// How a generator is resumed.
#[derive(Clone, Copy)]
enum Resumption<'a> {
    Send(&'a Object),
    /// With the exception that is raised.
    Throw,
    Close,
}

impl Resumable {
    /// Moves a frame that has an empty stack into a new object of the kind that its code asks for.
    #[inline(always)]
    pub(super) fn adopt(frame: &Frame) -> PyResult<Owned<Self>> {
        let origin = if frame.code().has(code_flag::COROUTINE) { synchronous::origin_of(frame)? } else { None };
        // SAFETY: the place has room for the frame, which is whole afterwards.
        unsafe {
            Self::new(frame.function(), frame.code(), origin, |place| {
                FrameObject::follow(frame.move_to(place, Owner::Generator));
            })
        }
    }

    /// The same with no frame to move, for a function that is at the `RETURN_GENERATOR` at that offset.
    ///
    /// # Safety
    /// The code is prepared. There are slots for its first `count` variables, and they are taken over unless this fails.
    #[inline(always)]
    pub(crate) unsafe fn of_variables(
        function: &Function,
        code: &Code,
        variables: *const Slot,
        count: usize,
        offset: usize,
    ) -> PyResult<Owned<Self>> {
        // SAFETY: as the caller promises, and the place has room for the frame.
        unsafe {
            Self::new(function, code, None, |place| {
                let frame = Frame::write(place, Slot::owned(function.retain()), code, count).as_ref();
                frame.owner.set(Owner::Generator);
                frame.ip.set(code.executable.start().add(offset));
                for index in few(0..count) {
                    frame.variables_start().add(index).write(variables.add(index).read().make_independent());
                }
            })
        }
    }

    /// # Safety
    /// `write_frame` writes a whole frame of that code, and cannot fail.
    #[inline(always)]
    unsafe fn new(
        function: &Function,
        code: &Code,
        origin: Option<Owned>,
        write_frame: impl FnOnce(*mut Frame),
    ) -> PyResult<Owned<Self>> {
        let size = size_of::<Self>() + code.executable.frame_size();
        // SAFETY: all three classes have this layout, and the object is filled in at once.
        let block = unsafe { allocate_tracked::<Self>(Self::class_for(code), size) }?;
        let generator = Self {
            base: Object::blank(),
            weaklist: WeakList::empty(),
            name: Held::new(function.name.get()),
            qualified_name: Held::new(function.qualified_name.get()),
            code: code.retain(),
            handled: HandledException::empty(),
            origin_or_finalizer: Field::new(origin),
            state: Cell::new(State::Created),
            has_hooks: Cell::new(false),
            is_closed: Cell::new(false),
            is_being_awaited: Cell::new(false),
        };
        // SAFETY: the block is new, with room for the struct and the whole frame.
        unsafe {
            let generator = move_body(generator, block);
            write_frame(block.add(1).as_ptr().cast());
            Ok(generator)
        }
    }

    /// The class of what a function with this code returns.
    #[inline(always)]
    pub(crate) fn class_for(code: &Code) -> &'static Type {
        match () {
            () if code.has(code_flag::COROUTINE) => Coroutine::type_object(),
            () if code.has(code_flag::ASYNC_GENERATOR) => AsyncGenerator::type_object(),
            () => Generator::type_object(),
        }
    }

    /// # Safety
    /// The frame's owner is a generator.
    #[inline(always)]
    pub(super) unsafe fn of_frame(frame: &Frame) -> &Self {
        // SAFETY: as the caller promises.
        unsafe { &*ptr::with_exposed_provenance(ptr::from_ref(frame).expose_provenance() - size_of::<Self>()) }
    }

    /// The object, if `yield from` and `await` can resume its frame directly.
    #[inline(always)]
    pub(crate) fn delegate(object: &Object) -> Option<&Self> {
        // SAFETY: both types have this layout.
        (object.is_exact::<Generator>() || object.is_exact::<Coroutine>()).then(|| unsafe { object.cast() })
    }

    #[inline(always)]
    pub(super) fn frame(&self) -> Option<&Frame> {
        // SAFETY: the frame is there until the generator has finished.
        (self.state.get() != State::Finished).then(|| unsafe { &*self.at_offset(size_of::<Self>() as isize) })
    }

    #[inline(always)]
    pub(super) fn is_new(&self) -> bool {
        self.state.get() == State::Created
    }

    pub(super) fn is_running(&self) -> bool {
        self.state.get() == State::Running
    }

    pub(super) fn is_suspended(&self) -> bool {
        matches!(self.state.get(), State::Suspended | State::Delegating)
    }

    /// Whether sending this value would simply run the frame.
    #[inline(always)]
    pub(super) fn can_resume(&self, value: &Object) -> bool {
        (self.is_suspended() || self.state.get() == State::Created && value.is_none())
            && thread().recursion_remaining.get() > 0
    }

    #[inline(always)]
    fn mark_running(&self, thread: &ThreadState) {
        debug_assert!(self.state.get() < State::Running);
        self.state.set(State::Running);
        self.handled.previous.set(thread.handled.replace(&self.handled));
    }

    /// Marks the generator as running, and pushes the value of its `yield`.
    ///
    /// # Safety
    /// It is neither running nor finished.
    #[inline(always)]
    pub(super) unsafe fn start_running(&self, thread: &ThreadState, value: Slot) -> &Frame {
        self.mark_running(thread);
        // SAFETY: the frame is there, and its stack has room for the value.
        unsafe {
            let frame = self.frame().unwrap_unchecked();
            frame.top.replace(frame.top.get().add(1)).write(value);
            frame
        }
    }

    #[inline(always)]
    pub(super) fn suspend(&self, thread: &ThreadState, is_delegating: bool) {
        self.state.set(if is_delegating { State::Delegating } else { State::Suspended });
        thread.handled.set(self.handled.previous.replace(ptr::null()));
    }

    /// Ends a generator whose frame has just left the chain.
    #[inline(never)]
    pub(super) fn finish_running(&self, thread: &ThreadState) {
        self.suspend(thread, false);
        self.finish();
    }

    #[inline(never)]
    fn finish_early(&self) {
        self.finish();
    }

    /// Releases the frame of a generator that is not running.
    #[inline(always)]
    fn finish(&self) {
        if let Some(frame) = self.frame() {
            self.state.set(State::Finished);
            // A frame object that outlives the generator must not keep its last caller alive.
            frame.previous.set(ptr::null());
            // SAFETY: the frame is out of the chain, its `top` is true, and the state keeps it from being used again.
            unsafe { frame.release() };
            self.handled.value.set(None);
        }
    }

    /// What the generator is waiting for.
    pub(super) fn delegated_to(&self) -> Option<Owned> {
        let frame = self
            .frame()
            .filter(|frame| self.state.get() == State::Delegating && frame.top.get() > frame.stack_start())?;
        // SAFETY: the top entry is live.
        let slot = unsafe { frame.top.get().sub(1).read() };
        // SAFETY: the entry was just seen to be an object.
        (!slot.is_null() && !slot.is_tagged()).then(|| unsafe { slot.object() }.retain())
    }

    fn kind(&self) -> &'static str {
        match () {
            () if self.is_exact::<Coroutine>() => "coroutine",
            () if self.is_exact::<AsyncGenerator>() => "async generator",
            () => "generator",
        }
    }

    #[inline(never)]
    fn resume(&self, how: Resumption<'_>) -> PyResult<Sent> {
        if let Resumption::Send(value) = how { self.send_value(value) } else { self.run(how) }
    }

    /// It has a copy of the way in to itself, since loops and `await` come here for each value.
    #[inline(always)]
    pub fn send_value(&self, value: &Object) -> PyResult<Sent> {
        if self.state.get() == State::Delegating { self.send_through(value) } else { self.run(Resumption::Send(value)) }
    }

    #[inline(always)]
    fn run(&self, how: Resumption<'_>) -> PyResult<Sent> {
        let value = if let Resumption::Send(value) = how { value } else { none() };
        if !self.can_resume(value) {
            return self.refuse(how);
        }
        let thread = thread();
        thread.check_stack("")?;
        // SAFETY: it can be resumed.
        let frame = unsafe { self.start_running(thread, Slot::owned(value.retain())) };
        let ip = matches!(how, Resumption::Send(_)).then(|| frame.ip.get().wrapping_add(1));
        if ip.is_none()
            && let Some(Ok(handled)) = self.handled.value.get().map(Owned::downcast_into)
        {
            let _: Raised = Raised.during(handled);
        }
        // SAFETY: the frame was suspended at the instruction before `ip`, and has been given what that pushes.
        self.conclude(thread, frame, unsafe { run_root(thread, frame, ip) })
    }

    /// What it means that the frame has stopped with this result.
    #[inline(always)]
    fn conclude(&self, thread: &ThreadState, frame: &Frame, result: PyResult<Slot>) -> PyResult<Sent> {
        // SAFETY: the result of a root is not null, and depends on no lender.
        let result = result.and_then(|value| unsafe { value.into_object() });
        if self.is_running() {
            let pending = thread.exception.take();
            self.finish_running(thread);
            thread.exception.set(pending);
            return result.map(Sent::Returned);
        }
        frame.previous.set(ptr::null());
        result.map(Sent::Yielded)
    }

    /// What a `for` loop gets: the next item, or none once the generator has returned.
    #[inline(always)]
    pub fn next_item(&self) -> PyResult<Option<Owned>> {
        Ok(if let Sent::Yielded(item) = self.send_value(none())? { Some(item) } else { None })
    }

    #[cold]
    fn refuse(&self, how: Resumption<'_>) -> PyResult<Sent> {
        Err(match (self.state.get(), how) {
            (State::Running, _) => raise!(ValueError, "{} already executing", self.kind()),
            (State::Finished, Resumption::Send(_) | Resumption::Throw) if self.is_exact::<Coroutine>() => {
                raise!(RuntimeError, "cannot reuse already awaited coroutine")
            }
            (State::Finished, Resumption::Send(_)) => return Ok(Sent::Returned(none().retain())),
            (State::Finished, _) => Raised,
            (State::Created, Resumption::Send(value)) if !value.is_none() => {
                raise!(TypeError, "can't send non-None value to a just-started {}", self.kind())
            }
            _ => super::bind::too_deep(),
        })
    }

    /// The result of `send` and `throw` as methods, for which returning is an exception.
    #[inline(always)]
    fn yielded(&self, result: PyResult<Sent>) -> PyResult<Owned> {
        match result? {
            Sent::Returned(_) if self.is_exact::<AsyncGenerator>() => Err(raise!(StopAsyncIteration)),
            sent => sent.into_yielded(),
        }
    }

    fn frame_object(&self) -> PyResult<Option<Owned<FrameObject>>> {
        self.frame().map(Frame::frame_object).transpose()
    }
}

impl Traverse for Resumable {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.name.traverse(visit);
        self.qualified_name.traverse(visit);
        self.handled.value.traverse(visit);
        self.origin_or_finalizer.traverse(visit);
        self.frame().inspect(|frame| frame.show_references(visit, !self.is_running()));
    }

    fn break_cycles(&self) {
        if !self.is_running() {
            self.finish_early();
            self.origin_or_finalizer.set(None);
        }
    }
}

impl Drop for Resumable {
    #[inline(always)]
    fn drop(&mut self) {
        if self.state.get() != State::Finished {
            self.finish_early();
        }
    }
}

/// Most have run to their end, and so have nothing to close.
///
/// # Safety
/// The object is a generator or a coroutine whose count is zero.
unsafe extern "C" fn dealloc(object: ptr::NonNull<Object>) {
    // SAFETY: as the caller promises.
    unsafe {
        let this = object.cast::<Resumable>().as_ref();
        let is_idle =
            this.state.get() == State::Finished || this.is_exact::<Generator>() && this.closes_without_running();
        crate::object::release::dealloc_unless_resurrected::<Resumable>(object, !is_idle)
    }
}

impl crate::object::Namespace for Resumable {
    const NAME: &'static str = "generator";
}

#[methods(COMMON)]
impl Resumable {
    #[slot(finalize)]
    fn finalize_slot(&self) {
        self.finalize();
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<{} object {} at {self:p}>", self.type_name(), self.qualified_name.get()))
    }

    #[getter]
    fn __name__(&self) -> Owned<Str> {
        self.name.get()
    }

    #[setter]
    fn set___name__(&self, value: Option<&Object>) -> PyResult<()> {
        super::function::required(value, "__name__ must be set to a string object").map(|name| self.name.set(name))
    }

    #[getter]
    fn __qualname__(&self) -> Owned<Str> {
        self.qualified_name.get()
    }

    #[setter]
    fn set___qualname__(&self, value: Option<&Object>) -> PyResult<()> {
        let name = super::function::required(value, "__qualname__ must be set to a string object");
        name.map(|name| self.qualified_name.set(name))
    }

    #[method]
    fn __sizeof__(&self) -> usize {
        size_of::<Self>() + self.code.executable.frame_size()
    }

    /// The type with the types that it yields, is sent and returns, for annotations.
    #[classmethod]
    fn __class_getitem__(class: &Type, item: &Object) -> PyResult<Owned> {
        crate::types::generic_alias::new(class, item)
    }
}
