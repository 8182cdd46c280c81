//! `sys.settrace` and `sys.setprofile`: two tools that pass events on to a function of the thread's.

use super::{Event, Events, PROFILER, TRACER, monitors};
use crate::interp::{Frame, FrameObject};
use crate::object::{ThreadState, instance};
use crate::prelude::*;
use crate::types::descriptor::MethodDescriptor;
use crate::types::{Code, NativeFunction};

pub(super) const ENTRIES: Events = Event::Start.bit() | Event::Resume.bit() | Event::Throw.bit();
pub(super) const EXITS: Events = Event::Return.bit() | Event::Yield.bit() | Event::Unwind.bit();
const PROFILED: Events = ENTRIES | EXITS | Event::Call.bit();
const TRACED: Events =
    ENTRIES | EXITS | Event::Line.bit() | Event::Jump.bit() | Event::Raise.bit() | Event::StopIteration.bit();

/// `Py_tracefunc`: a hook that is written in C, and is given the object that was installed with it.
pub type NativeHook = unsafe extern "C" fn(&Object, &FrameObject, i32, &Object) -> i32;

/// The events by the numbers that such a hook knows them by.
const NUMBERED: [&str; 8] = ["call", "exception", "line", "return", "c_call", "c_exception", "c_return", "opcode"];

#[derive(Clone, Copy)]
pub enum Hook {
    Profile,
    Trace,
}

impl Hook {
    fn of(self, thread: &ThreadState) -> &Field {
        match self {
            Self::Profile => &thread.profile_function,
            Self::Trace => &thread.trace_function,
        }
    }

    fn native(self) -> Option<NativeHook> {
        thread().native_hooks[self as usize].get()
    }
}

/// Sets or removes a hook of this thread, or of all. `object` is the hook, unless it is for a native one.
pub fn install(hook: Hook, object: Option<&Object>, native: Option<NativeHook>, everywhere: bool) -> PyResult<()> {
    crate::runtime::audit(["sys.setprofile", "sys.settrace"][hook as usize], || ())?;
    // The old hooks are released only after the list of threads is unlocked, since that can run Python.
    let mut replaced = Vec::new();
    let mut set = |thread: &ThreadState| {
        thread.native_hooks[hook as usize].set(native);
        replaced.push(hook.of(thread).replace(object.map(Object::retain)));
    };
    if everywhere {
        instance().for_each_thread(set)
    } else {
        set(thread())
    }
    update()
}

/// Turns the two tools on or off, after a change to a thread's functions.
pub fn update() -> PyResult<()> {
    let events_if_any = |select: fn(&ThreadState) -> &Field, events: Events| {
        let mut is_set = false;
        instance().for_each_thread(|thread| is_set |= select(thread).is_set());
        if is_set { events } else { 0 }
    };
    monitors().set_events(PROFILER, events_if_any(|thread| &thread.profile_function, PROFILED))?;
    monitors().set_events(TRACER, events_if_any(|thread| &thread.trace_function, TRACED))
}

/// Lets frames of this code report each instruction, for `f_trace_opcodes`.
pub fn trace_opcodes(code: &Code) -> PyResult<()> {
    monitors().set_local_events(TRACER, code, Event::Instruction.bit())
}

/// Calls a hook. One in Python that raises is removed.
fn notify(kind: Hook, hook: &Object, frame: &Frame, event: &Str, argument: &Object) -> PyResult<Owned> {
    if let Some(native) = kind.native() {
        let number = NUMBERED.iter().position(|&name| *event == *name).unwrap_or_default() as i32;
        // SAFETY: the function was installed with this object.
        let status = unsafe { native(hook, &*frame.frame_object()?, number, argument) };
        return if status == 0 { ().into_py() } else { Err(Raised) };
    }
    hook.call(&[&*frame.frame_object()?, event, argument]).inspect_err(|_| {
        kind.of(thread()).set(None);
        // Marks that stay behind are harmless, so the hook's own exception is the one to keep.
        let exception = Raised.take();
        let _: (PyResult<()>, Raised) = (update(), exception.restore());
    })
}

/// What both hooks are told when a frame is entered or left.
pub(super) fn entry_or_exit<'a>(event: Event, details: &[&'a Object]) -> Option<(&'static Str, &'a Object)> {
    match event {
        Event::Start | Event::Resume | Event::Throw => Some((name!("call"), none())),
        Event::Return | Event::Yield => Some((name!("return"), details[0])),
        Event::Unwind => Some((name!("return"), none())),
        _ => None,
    }
}

/// The native function that a call is to, if it is to one.
pub fn native_callee(callable: &Object, first: &Object) -> PyResult<Option<Owned<NativeFunction>>> {
    let bound = match callable.exact::<MethodDescriptor>() {
        Some(method) if first.has_type(method.owner()) => callable.bind(Some(first), method.owner())?,
        _ => callable.retain(),
    };
    Ok(bound.downcast_into().ok())
}

pub(super) fn profile(event: Event, frame: &Frame, details: &[&Object]) -> PyResult<()> {
    let Some(hook) = thread().profile_function.get() else { return Ok(()) };
    if let Some((name, argument)) = entry_or_exit(event, details) {
        return notify(Hook::Profile, &hook, frame, name, argument).map(drop);
    }
    let Some(shown) = native_callee(details[0], details[1])? else { return Ok(()) };
    let name = match event {
        Event::Call => name!("c_call"),
        Event::NativeReturn => name!("c_return"),
        _ => name!("c_exception"),
    };
    notify(Hook::Profile, &hook, frame, name, &shown).map(drop)
}

/// Whether a jump from `place` has gone back within its line. Such a loop has no line event, but is traced each time
/// round.
pub(super) fn has_looped(frame: &Frame, place: usize) -> PyResult<bool> {
    let lines = frame.code().lines()?;
    Ok(frame.offset() <= place && lines[frame.offset()] == lines[place] && lines[place] >= 0)
}

/// A call goes to the thread's hook. Unless that is native, other events go to the one that it returned for the frame.
pub(super) fn trace(event: Event, frame: &Frame, place: usize, details: &[&Object]) -> PyResult<()> {
    let installed = &thread().trace_function;
    let local = || frame.object.get().filter(|_| installed.is_set())?.trace.get();
    let is_for_thread = event.bit() & ENTRIES != 0 || Hook::Trace.native().is_some();
    let Some(hook) = (if is_for_thread { installed.get() } else { local() }) else { return Ok(()) };
    let object = frame.frame_object()?;
    let (name, argument) = match (entry_or_exit(event, details), event) {
        (Some((name, argument)), _) => (name, argument.retain()),
        (_, Event::Line | Event::Jump)
            if object.traces_lines.get() && (event == Event::Line || has_looped(frame, place)?) =>
        {
            (name!("line"), none().retain())
        }
        (_, Event::Instruction) if object.traces_opcodes.get() => (name!("opcode"), none().retain()),
        (_, Event::Raise | Event::StopIteration) => {
            let traceback = details[0].downcast::<BaseException>().and_then(|exception| exception.traceback.get());
            (name!("exception"), (details[0].class(), details[0], traceback).into_py()?)
        }
        _ => return Ok(()),
    };
    let result = notify(Hook::Trace, &hook, frame, name, &argument);
    if !result.as_ref().is_ok_and(|next| next.is_none()) {
        object.trace.set(result.clone().ok());
    }
    result.map(drop)
}
