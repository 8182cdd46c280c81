//! The events of `sys.monitoring`, which `sys.settrace` and `sys.setprofile` are built on too.
//!
//! An instruction that has an event gets a mark in place of its opcode, in the code's private copy. The loop misses on
//! a mark and runs that one instruction out of line, so unmarked code keeps its full speed. Code is marked lazily: while
//! any event is on, every thread has [`Pending::TRACE`] set, which makes each `RESUME` check that its marks are current.

mod event;
pub mod hooks;
mod marks;
pub mod observer;
mod steps;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub use event::{Event, Events};
pub(super) use marks::Marks;

use super::Frame;
use crate::object::{Pending, instance, state};
use crate::prelude::*;
use crate::types::Code;

/// How many tools scripts can register. The profile and trace functions are two more, and the host has one.
pub const PUBLIC_TOOLS: usize = 6;
const PROFILER: usize = PUBLIC_TOOLS;
const TRACER: usize = PUBLIC_TOOLS + 1;
const OBSERVER: usize = PUBLIC_TOOLS + 2;
const TOOLS: usize = PUBLIC_TOOLS + 3;

/// A bit for each tool.
type ToolSet = u16;
/// The same for the public ones, as C code keeps it.
type PublicTools = u8;

#[derive(Default)]
pub struct Tool {
    pub name: Field<Str>,
    callbacks: [Field; Event::ALL.len()],
    events: Cell<Events>,
    /// Whether one callback stands for both directions of a branch, so that disabling either disables both.
    has_joint_branches: Cell<bool>,
    has_local_events: Cell<bool>,
    /// How often it has been cleared. Local events from an earlier time no longer count.
    clearings: Cell<u32>,
}

impl Tool {
    /// The events that are on for all code.
    pub fn events(&self) -> Events {
        self.events.get()
    }

    /// Sets the callback of the event with this bit, and gives the one that it had.
    pub fn register(&self, event: Events, callback: Option<&Object>) -> Option<Owned> {
        if event & (Event::BRANCH | Event::BRANCHES) != 0 {
            self.has_joint_branches.set(event == Event::BRANCH);
        }
        let replace = |event: Event| self.callbacks[event as usize].replace(callback.map(Object::retain));
        Event::among(Event::expand(event)).map(replace).reduce(|first, _| first).flatten()
    }
}

/// The tools of an instance.
#[derive(Default)]
pub struct Monitors {
    pub tools: [Tool; TOOLS],
    /// What a callback returns so as not to hear of that place again.
    pub disable: Field,
    /// What stands for the first argument of a call that has none.
    pub missing: Field,
    observer: RefCell<Option<observer::Listener>>,
    restarts: Cell<u32>,
    /// Whether frames record each line that they reach, even one that calls nothing.
    records_lines: Cell<bool>,
}

pub fn monitors() -> Rc<Monitors> {
    state()
}

/// Whether this thread may have events to report.
#[inline(always)]
pub(super) fn is_on() -> bool {
    thread().pending() & Pending::TRACE != 0 && !thread().in_tracer.get()
}

/// Whether a tool listens for an event in all code.
pub(super) fn is_wanted(event: Event) -> bool {
    is_on() && monitors().listeners(event) != 0
}

/// Runs `work` with the thread counted as inside a callback, where no event is reported, or as outside one.
pub fn with_events_suspended<R>(suspended: bool, work: impl FnOnce() -> R) -> R {
    let before = thread().in_tracer.replace(suspended);
    let result = work();
    thread().in_tracer.set(before);
    result
}

/// Reports an event about the raised exception. One that a callback raises takes its place.
pub(super) fn report_raised(event: Event, frame: &Frame, offset: usize) {
    let monitors = monitors();
    let tools = monitors.listeners(event);
    if tools != 0 {
        while_raising(|exception| monitors.report(event, tools, frame, offset, &[exception]));
    }
}

fn while_raising(report: impl FnOnce(&BaseException) -> PyResult<()>) {
    let exception = Raised.take();
    if report(&exception).is_ok() {
        let _: Raised = exception.restore();
    }
}

impl Monitors {
    pub fn set_events(&self, tool: usize, events: Events) -> PyResult<()> {
        if self.tools[tool].events.replace(events) == events { Ok(()) } else { self.changed() }
    }

    pub fn local_events(&self, tool: usize, code: &Code) -> Events {
        code.executable.marks().map_or(0, |marks| marks.local_events(self, tool))
    }

    pub fn set_local_events(&self, tool: usize, code: &Code, events: Events) -> PyResult<()> {
        if self.local_events(tool, code) == events {
            return Ok(());
        }
        self.tools[tool].has_local_events.set(tool < PUBLIC_TOOLS);
        self.alert_threads();
        code.executable.marks_or_default().set_local_events(self, tool, events);
        code.prepare().and_then(|()| self.mark(code))
    }

    /// Removes a tool's events and callbacks.
    pub fn clear(&self, tool: usize) -> PyResult<()> {
        let tool = &self.tools[tool];
        tool.events.set(0);
        tool.has_local_events.set(false);
        tool.clearings.update(|count| count.wrapping_add(1));
        tool.callbacks.iter().for_each(|callback| callback.set(None));
        self.changed()
    }

    /// Turns on again what callbacks have disabled.
    pub fn restart(&self) -> PyResult<()> {
        self.restarts.update(|count| count.wrapping_add(1));
        self.changed()
    }

    /// Keeps every frame's line exact, for whoever reads it from inside the allocator; or stops that.
    pub fn record_lines(&self, is_on: bool) -> PyResult<()> {
        if self.records_lines.replace(is_on) == is_on { Ok(()) } else { self.changed() }
    }

    /// The tools that listen for an event in all code.
    pub fn listeners(&self, event: Event) -> ToolSet {
        tools_where(|tool| self.tools[tool].events() & event.bit() != 0)
    }

    /// Outdates all marks, and renews those of the code that is running.
    fn changed(&self) -> PyResult<()> {
        instance().monitoring_version.update(|version| version + 1);
        self.alert_threads();
        let mut running = Vec::new();
        instance().for_each_thread(|thread| {
            running.extend(thread.innermost_frame().into_iter().flat_map(Frame::chain).map(|it| it.code().retain()));
        });
        running.iter().try_for_each(|code| self.refresh(code))
    }

    fn alert_threads(&self) {
        let has_events = |tool: &Tool| tool.events() != 0 || tool.has_local_events.get();
        let is_on = self.records_lines.get() || self.tools.iter().any(has_events);
        if is_on {
            crate::jit::discard_all("a tool listens for events");
        }
        instance().for_each_thread(|thread| match is_on {
            true => thread.request(Pending::TRACE),
            false => _ = thread.acknowledge(Pending::TRACE),
        });
    }

    /// Calls these tools, the highest first. `place` is the offset of an instruction, and `details` are the arguments
    /// that follow it.
    fn report(&self, event: Event, tools: ToolSet, frame: &Frame, place: usize, details: &[&Object]) -> PyResult<()> {
        let outer = frame.reporting.replace(Some(event));
        let call = |tool| match tool {
            OBSERVER => self.observe(event, frame, place, details),
            TRACER => hooks::trace(event, frame, place, details),
            PROFILER => hooks::profile(event, frame, details),
            _ => self.call_back(tool, event, frame.code(), place, details),
        };
        let result = with_events_suspended(true, || highest_first(tools).try_for_each(call));
        frame.reporting.set(outer);
        result
    }

    /// Changes whenever the listeners may have, and is never zero.
    pub fn version(&self) -> u64 {
        instance().monitoring_version.get() + 1
    }

    /// The registered tools that listen for an event in all code.
    pub fn public_listeners(&self, event: Event) -> PublicTools {
        let event = if event.bit() & Event::NATIVE_ENDS == 0 { event } else { Event::Call };
        (self.listeners(event) & tools_where(|tool| tool < PUBLIC_TOOLS)) as PublicTools
    }

    /// Reports an event of something that C code runs, and gives the tools that want no more from that place.
    pub fn report_native(
        &self,
        event: Event,
        tools: PublicTools,
        code: &Object,
        place: &Object,
        details: &[&Object],
    ) -> PyResult<PublicTools> {
        let tools = if thread().in_tracer.get() { 0 } else { tools };
        let mut chosen = highest_first(tools.into()).filter(|&tool| tool < PUBLIC_TOOLS);
        let ask =
            |disabled, tool| Ok(disabled | PublicTools::from(self.ask(tool, event, code, place, details)?) << tool);
        with_events_suspended(true, || chosen.try_fold(0, ask))
    }

    /// Calls a tool's callback, and tells whether that asked to be disabled.
    fn ask(&self, tool: usize, event: Event, code: &Object, place: &Object, details: &[&Object]) -> PyResult<bool> {
        let registered = &self.tools[tool].callbacks[event as usize];
        let Some(callback) = registered.get() else { return Ok(false) };
        let mut arguments = [code, place, none(), none()];
        arguments[2..][..details.len()].copy_from_slice(details);
        let disables = self.disable.holds(&*callback.call(&arguments[..2 + details.len()])?);
        if disables && event.bit() & Event::LOCAL == 0 {
            registered.set(None);
            return Err(raise!(ValueError, "Cannot disable {} events. Callback removed.", event.name()));
        }
        Ok(disables)
    }

    fn call_back(&self, tool: usize, event: Event, code: &Code, place: usize, details: &[&Object]) -> PyResult<()> {
        if !self.tools[tool].callbacks[event as usize].is_set() {
            return Ok(());
        }
        let shown = match event {
            Event::Line => code.lines()?[place].into_py(),
            Event::BranchLeft | Event::BranchRight => in_bytes(marks::branch_source(code.units(), place)),
            _ => in_bytes(place),
        }?;
        if !self.ask(tool, event, code, &shown, details)? {
            return Ok(());
        }
        let is_joint = event.bit() & Event::BRANCHES != 0 && self.tools[tool].has_joint_branches.get();
        for event in Event::among(if is_joint { Event::BRANCHES } else { event.bit() }) {
            marks::disable(code, place, event, tool);
        }
        Ok(())
    }
}

fn tools_where(holds: impl Fn(usize) -> bool) -> ToolSet {
    (0..TOOLS).fold(0, |tools, tool| tools | ToolSet::from(holds(tool)) << tool)
}

fn highest_first(mut tools: ToolSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || tools.checked_ilog2().inspect(|tool| tools ^= 1 << tool).map(|tool| tool as usize))
}

/// An offset as scripts see it.
fn in_bytes(offset: usize) -> PyResult<Owned> {
    (offset * size_of::<rvm_bytecode::CodeUnit>()).into_py()
}
