//! `async_generator`, and the awaitables that drive one step of it.

use std::cell::Cell;
use std::ptr::NonNull;

use super::{COMMON, Resumable, Resumption, State, throw_arguments};
use crate::interp::FrameObject;
use crate::object::Sent;
use crate::object::release::dealloc_unless_resurrected;
use crate::prelude::*;
use crate::runtime::{audit_read, report_unraisable, warn};
use crate::types::Code;

/// What a `yield` passes out, as opposed to what an `await` does.
#[layout]
pub struct WrappedValue {
    base: Object,
    value: Owned,
}

#[class(name = "async_generator_wrapped_value", flags(DISALLOW_INSTANTIATION), ends_quietly = true)]
impl WrappedValue {
    #[inline]
    pub fn new(value: &Object) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), value: value.retain() }.allocate()
    }
}

#[layout]
pub struct AsyncGenerator {
    resumable: Resumable,
}

impl AsyncGenerator {
    /// An awaitable for one operation. The first calls the thread's hooks.
    #[inline(always)]
    fn begin(&self, operation: Operation) -> PyResult<Step> {
        if !self.has_hooks.replace(true) {
            self.call_hooks()?;
        }
        Ok(Step { base: Object::blank(), generator: self.retain(), operation, progress: Cell::new(Progress::Fresh) })
    }

    #[cold]
    fn call_hooks(&self) -> PyResult<()> {
        self.origin_or_finalizer.set(thread().async_generator_finalizer.get());
        thread().async_generator_first_iteration.get().map(|hook| hook.call(&[self])).transpose().map(drop)
    }

    /// The awaitable that resumes it with a value.
    #[inline(always)]
    pub fn step_with(&self, value: &Object) -> PyResult<Owned<SendStep>> {
        SendStep { step: self.begin(Operation::Send(value.retain()))? }.allocate()
    }
}

/// The asynchronous iterator that an `async def` function with `yield` returns.
#[class(name = "async_generator", export = "PyAsyncGen_Type", flags(DISALLOW_INSTANTIATION), include(COMMON))]
impl AsyncGenerator {
    #[slot]
    fn aiter(&self) -> &Self {
        self
    }

    #[slot]
    fn anext(&self) -> PyResult<Owned<SendStep>> {
        self.asend(none())
    }

    /// An awaitable that resumes it with a value.
    #[method]
    fn asend(&self, value: &Object) -> PyResult<Owned<SendStep>> {
        self.step_with(value)
    }

    /// An awaitable that raises an exception where it is suspended.
    #[method]
    fn athrow(&self, #[rest] arguments: &[&Object]) -> PyResult<Owned<ThrowStep>> {
        ThrowStep { step: self.begin(Operation::Throw(Tuple::new(throw_arguments("athrow", arguments)?)?))? }.allocate()
    }

    /// An awaitable that raises GeneratorExit where it is suspended.
    #[method]
    fn aclose(&self) -> PyResult<Owned<ThrowStep>> {
        ThrowStep { step: self.begin(Operation::Close)? }.allocate()
    }

    #[getter]
    fn ag_running(&self) -> bool {
        self.is_being_awaited.get()
    }

    #[getter]
    fn ag_suspended(&self) -> bool {
        self.is_suspended()
    }

    #[getter]
    fn ag_frame(&self) -> PyResult<Option<Owned<FrameObject>>> {
        audit_read(self, "ag_frame").and_then(|()| self.frame_object())
    }

    #[getter]
    fn ag_code(&self) -> PyResult<&Code> {
        audit_read(self, "ag_code").map(|()| &*self.code)
    }

    #[getter]
    fn ag_await(&self) -> Option<Owned> {
        self.delegated_to()
    }
}

#[derive(Traverse)]
enum Operation {
    Send(Owned),
    Throw(Owned<Tuple>),
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Fresh,
    UnderWay,
    Done,
}

#[layout]
pub struct Step {
    base: Object,
    generator: Owned<AsyncGenerator>,
    operation: Operation,
    progress: Cell<Progress>,
}

impl crate::object::Namespace for Step {
    const NAME: &'static str = "async_generator_asend";
}

impl Step {
    fn method(&self) -> &'static str {
        match self.operation {
            Operation::Send(_) => "asend",
            Operation::Throw(_) => "athrow",
            Operation::Close => "aclose",
        }
    }

    #[inline(always)]
    fn check_unused(&self) -> PyResult<()> {
        let methods = if self.method() == "asend" { "__anext__()/asend()" } else { "aclose()/athrow()" };
        match self.progress.get() {
            Progress::Done => Err(raise!(RuntimeError, "cannot reuse already awaited {methods}")),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn is_ready(&self) -> bool {
        self.progress.get() == Progress::Fresh && !self.generator.is_being_awaited.get()
    }

    /// Refuses to start while another step of the generator is under way.
    fn check_idle(&self) -> PyResult<()> {
        if self.progress.get() != Progress::Fresh || !self.generator.is_being_awaited.get() {
            return Ok(());
        }
        self.progress.set(Progress::Done);
        let method = if self.method() == "asend" { "anext" } else { self.method() };
        Err(raise!(RuntimeError, "{method}(): asynchronous generator is already running"))
    }

    /// Resumes the generator. Its `await`s pass through, and its `yield` ends this step.
    #[inline(always)]
    fn drive(&self, resume: impl FnOnce(&Resumable) -> PyResult<Sent>) -> PyResult<Sent> {
        let (generator, is_closing) = (&self.generator, matches!(self.operation, Operation::Close));
        self.progress.set(Progress::UnderWay);
        generator.is_being_awaited.set(true);
        let result = generator.yielded(resume(generator)).map(Owned::downcast_into::<WrappedValue>);
        let has_ended = result.is_err() && (Raised.is(exc::StopAsyncIteration) || Raised.is(exc::GeneratorExit));
        let outcome = match result {
            Ok(Err(awaited)) => return Ok(Sent::Yielded(awaited)),
            Ok(Ok(_)) if is_closing => Err(raise!(RuntimeError, "async generator ignored GeneratorExit")),
            Ok(Ok(wrapped)) => Ok(Sent::Returned(wrapped.value.clone())),
            Err(raised) if has_ended && is_closing => {
                raised.clear();
                Ok(Sent::Returned(none().retain()))
            }
            Err(raised) => Err(raised),
        };
        generator.is_closed.set(generator.is_closed.get() || has_ended);
        generator.is_being_awaited.set(false);
        self.progress.set(Progress::Done);
        outcome
    }
}

/// Only a step that has not started has anything to say at its end.
///
/// # Safety
/// The object is a step whose count is zero.
unsafe extern "C" fn dealloc_step(object: NonNull<Object>) {
    // SAFETY: as the caller promises.
    unsafe {
        dealloc_unless_resurrected::<Step>(object, object.cast::<Step>().as_ref().progress.get() == Progress::Fresh)
    }
}

#[methods(STEPPING)]
impl Step {
    #[slot]
    fn awaiter(&self) -> &Self {
        self
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        self.send(none()).map(Some)
    }

    #[slot]
    fn finalize(&self) {
        if self.progress.get() == Progress::Fresh {
            let (method, name) = (self.method(), self.generator.qualified_name.get());
            let message =
                name.as_object().repr().map(|name| format!("coroutine method '{method}' of {name} was never awaited"));
            if let Err(raised) = message.and_then(|message| warn(exc::RuntimeWarning, &message, 1)) {
                report_unraisable(
                    raised,
                    format_args!("Exception ignored while finalizing async generator"),
                    Some(&self.generator),
                );
            }
        }
    }

    /// Goes on with the step.
    #[method]
    fn send(&self, value: &Object) -> PyResult<Owned> {
        self.advance(value)?.into_yielded()
    }

    #[slot(send)]
    fn advance(&self, value: &Object) -> PyResult<Sent> {
        self.check_unused()?;
        let (generator, is_fresh) = (&self.generator, self.progress.get() == Progress::Fresh);
        if let Operation::Send(first) = &self.operation {
            self.check_idle()?;
            return self
                .drive(|it| it.resume(Resumption::Send(if is_fresh && value.is_none() { first } else { value })));
        }
        if generator.state.get() == State::Finished {
            self.progress.set(Progress::Done);
            return Ok(Sent::Returned(none().retain()));
        }
        self.check_idle()?;
        match &self.operation {
            _ if !is_fresh => self.drive(|it| it.resume(Resumption::Send(value))),
            _ if generator.is_closed.get() => {
                self.progress.set(Progress::Done);
                Err(raise!(StopAsyncIteration))
            }
            _ if !value.is_none() => Err(raise!(RuntimeError, "can't send non-None value to a just-started coroutine")),
            Operation::Throw(arguments) => self.drive(|it| it.throw(arguments.as_slice(), false)),
            _ => {
                generator.is_closed.set(true);
                self.drive(|it| it.throw(&[exc::GeneratorExit], false))
            }
        }
    }

    /// Raises an exception in the generator.
    #[method]
    fn throw(&self, #[rest] arguments: &[&Object]) -> PyResult<Owned> {
        self.check_unused()?;
        self.check_idle()?;
        self.drive(|it| it.throw(throw_arguments("throw", arguments)?, true))?.into_yielded()
    }

    /// Gives the step up.
    #[method]
    fn close(&self) -> PyResult<()> {
        if self.progress.get() == Progress::Done {
            return Ok(());
        }
        match self.throw(&[exc::GeneratorExit]) {
            Ok(_) => Err(raise!(RuntimeError, "coroutine ignored GeneratorExit")),
            Err(raised)
                if [exc::StopIteration, exc::StopAsyncIteration, exc::GeneratorExit].iter().any(|it| raised.is(it)) =>
            {
                raised.clear();
                Ok(())
            }
            Err(raised) => Err(raised),
        }
    }
}

#[layout]
pub struct SendStep {
    step: Step,
}

#[class(
    name = "async_generator_asend",
    export = "_PyAsyncGenASend_Type",
    flags(DISALLOW_INSTANTIATION),
    include(STEPPING),
    dealloc = dealloc_step,
    ends_quietly = true
)]
impl SendStep {
    /// What `SEND` does, with a short way for the usual step of an `async for`.
    #[inline(always)]
    pub fn send_value(&self, value: &Object) -> PyResult<Sent> {
        match &self.operation {
            Operation::Send(first) if self.is_ready() && value.is_none() => self.drive(
                #[inline(always)]
                |generator| generator.run(Resumption::Send(first)),
            ),
            _ => self.advance(value),
        }
    }
}

#[layout]
pub struct ThrowStep {
    step: Step,
}

#[class(name = "async_generator_athrow", flags(DISALLOW_INSTANTIATION), include(STEPPING))]
impl ThrowStep {}
