//! `sys.settrace` and `sys.setprofile`. While either is on, instructions run one generic step at a time.

use rvm_bytecode::op;

use super::frame::Owner;
use super::machine::{Exit, Machine, Step};
use super::table::base_of;
use super::{Frame, Traceback};
use crate::object::{Pending, ThreadState};
use crate::prelude::*;
use crate::types::NativeFunction;
use crate::types::descriptor::MethodDescriptor;

#[inline(always)]
pub(super) fn is_on() -> bool {
    thread().pending() & Pending::TRACE != 0
}

/// Turns the stepping on or off, after a change to the thread's hooks.
pub fn update(thread: &ThreadState) {
    if !thread.in_tracer.get() && (thread.trace_function.is_set() || thread.profile_function.is_set()) {
        thread.request(Pending::TRACE);
    } else {
        thread.acknowledge(Pending::TRACE);
    }
}

/// Runs `work` with the thread counted as inside a hook, or not.
pub fn with_hooks_suspended<R>(suspended: bool, work: impl FnOnce() -> R) -> R {
    let thread = thread();
    let before = thread.in_tracer.replace(suspended);
    update(thread);
    let result = work();
    thread.in_tracer.set(before);
    update(thread);
    result
}

/// Calls a hook. One that raises is removed from `installed`.
fn notify(installed: &Field, hook: &Object, frame: &Frame, event: &Str, argument: &Object) -> PyResult<Owned> {
    let frame = frame.frame_object()?;
    with_hooks_suspended(true, || hook.call(&[&frame, event, argument]).inspect_err(|_| installed.set(None)))
}

fn notify_profiler(frame: &Frame, event: &Str, argument: &Object) -> PyResult<()> {
    let installed = &thread().profile_function;
    installed.get().map_or(Ok(()), |hook| notify(installed, &hook, frame, event, argument).map(drop))
}

/// A call goes to the thread's hook, and the other events to the one that it returned for the frame.
fn notify_tracer(frame: &Frame, event: &Str, argument: &Object) -> PyResult<()> {
    let installed = &thread().trace_function;
    let local = || frame.object.get().filter(|_| installed.is_set())?.trace.get();
    let Some(hook) = (if *event == *"call" { installed.get() } else { local() }) else { return Ok(()) };
    let (object, result) = (frame.frame_object()?, notify(installed, &hook, frame, event, argument));
    if !result.as_ref().is_ok_and(|next| next.is_none()) {
        object.trace.set(result.clone().ok());
    }
    result.map(drop)
}

fn notify_both(frame: &Frame, event: &Str, argument: &Object) -> PyResult<()> {
    notify_tracer(frame, event, argument)?;
    notify_profiler(frame, event, argument)
}

/// Sends events while an exception is raised. One that a hook raises takes its place.
fn while_raising(send: impl FnOnce(&BaseException) -> PyResult<()>) {
    let exception = Raised.take();
    if send(&exception).is_ok() {
        let _: Raised = exception.restore();
    }
}

pub(super) fn thrown_into(frame: &Frame) {
    while_raising(|_| notify_both(frame, name!("call"), none()));
}

pub(super) fn exception(frame: &Frame) {
    while_raising(|exception| {
        let details = (exception.class(), exception, exception.traceback.get_or_none()).into_py()?;
        notify_tracer(frame, name!("exception"), &details)
    });
}

pub(super) fn unwound(frame: &Frame) {
    while_raising(|_| notify_both(frame, name!("return"), none()));
}

/// Calls something that is not a Python function. The profiler hears of it if it is a built-in one.
#[inline]
pub(super) fn call_native(callable: &Object, args: Args<'_>) -> PyResult<Owned> {
    if is_on() { call_profiled(callable, args) } else { callable.call_with(args) }
}

#[cold]
fn call_profiled(callable: &Object, args: Args<'_>) -> PyResult<Owned> {
    let shown = match (callable.exact::<MethodDescriptor>(), args.positional().first()) {
        _ if !thread().profile_function.is_set() => None,
        (Some(method), Some(this)) => Some(method.as_object().bind(Some(this), this.class())?),
        _ => callable.is_a::<NativeFunction>().then(|| callable.retain()),
    };
    let Some((shown, frame)) = shown.zip(super::current_frame()) else { return callable.call_with(args) };
    notify_profiler(frame, name!("c_call"), &shown)?;
    let result = callable.call_with(args);
    match result {
        Ok(_) => notify_profiler(frame, name!("c_return"), &shown)?,
        Err(_) => while_raising(|_| notify_profiler(frame, name!("c_exception"), &shown)),
    }
    result
}

impl Machine<'_> {
    /// Steps until tracing is turned off, or something happens that a step cannot deal with.
    pub(super) fn run_traced(&mut self) -> Exit {
        while is_on() {
            let mut opcode = self.fetch();
            while opcode == op::EXTENDED_ARG {
                opcode = self.fetch_extended();
            }
            if let Err(exit) = self.traced_step() {
                return exit;
            }
        }
        Exit::Moved
    }

    /// Runs the instruction that has been fetched, with its events.
    pub(super) fn traced_step(&mut self) -> Step {
        let (base, frame) = (base_of(self.unit(0).opcode), self.frame);
        let previous = frame.offset();
        self.save();
        match base {
            op::RESUME => notify_both(frame, name!("call"), none())?,
            _ if frame.object.get().is_some_and(|object| object.trace.is_set()) => {
                self.report_position(base, previous)?
            }
            _ => {}
        }
        match base {
            op::RETURN_VALUE | op::YIELD_VALUE => notify_both(frame, name!("return"), self.peek(0))?,
            op::END_SEND if super::generator::Resumable::delegate(self.peek(1)).is_some() => self.report_stop()?,
            _ => {}
        }
        self.poll_and_step(base)
    }

    /// A delegate that returns inside the loop raises nothing, but debuggers expect to hear of a `StopIteration`.
    fn report_stop(&self) -> PyResult<()> {
        let stop = crate::types::exception::raise_stop_iteration(self.peek(0)).take();
        let details = (stop.class(), &stop, None::<&Traceback>).into_py()?;
        notify_tracer(self.frame, name!("exception"), &details)
    }

    /// Sends the line event, if the instruction at offset `previous` was on another line or jumped back.
    fn report_position(&self, base: u8, previous: usize) -> PyResult<()> {
        let (frame, object) = (self.frame, self.frame.frame_object()?);
        let (lines, units, offset) = (frame.code().lines()?, frame.code().units(), frame.offset());
        let has_just_begun = units[previous].opcode == op::RESUME && units[previous].arg & 3 == 0;
        let has_looped = units[previous].opcode == op::JUMP_BACKWARD && offset <= previous;
        let is_resuming = frame.owner.get() == Owner::Generator && previous == offset;
        let is_silent = matches!(base, op::END_FOR | op::END_SEND | op::POP_ITER | op::END_ASYNC_FOR) || is_resuming;
        let is_new_line = lines[offset] != lines[previous] || has_just_begun || has_looped;
        if is_new_line && lines[offset] >= 0 && !is_silent && object.traces_lines.get() {
            notify_tracer(frame, name!("line"), none())?;
        }
        if object.traces_opcodes.get() { notify_tracer(frame, name!("opcode"), none()) } else { Ok(()) }
    }
}
