//! Which instructions of a code object have events, and for which tools.

use std::cell::{Cell, OnceCell};

use rvm_bytecode::{CodeUnit, Instruction, Opcode, exception_table, instructions, op};

use super::{Event, Events, Monitors, TOOLS, TRACER, ToolSet, tools_where};
use crate::interp::table::{base_of, is_adaptive};
use crate::object::instance;
use crate::prelude::*;
use crate::types::Code;

/// The opcode of a marked instruction. The loop has no handler for it.
pub(super) const MARK: u8 = op::CACHE;

/// The tools for each of an instruction's events: see [`index_of`].
type Listeners = [ToolSet; 4];

fn index_of(event: Event) -> usize {
    match event {
        Event::Line => 0,
        Event::Instruction => 1,
        Event::BranchRight => 2,
        _ => 3,
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum LineRole {
    #[default]
    None,
    /// A line event is due if the last instruction that was recorded in the frame is on another line.
    Reports,
    /// It has no line event, but the frame must record that it has left the last line.
    Records,
}

/// What is known of the instruction at an offset.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    /// The opcode that the mark has replaced.
    pub hidden: Option<u8>,
    pub line_role: LineRole,
    /// Whether it is marked just so that the frame records its line.
    is_recorded: bool,
    listeners: Listeners,
    disabled: Listeners,
}

impl Site {
    pub fn listeners(&self, event: Event) -> ToolSet {
        self.listeners[index_of(event)] & !self.disabled[index_of(event)]
    }
}

#[derive(Default)]
pub(in crate::interp) struct Marks {
    /// One for each code unit.
    sites: OnceCell<HeapVec<Cell<Site>>>,
    /// Each tool's events for this code alone, with the tool's count of clearings when they were set.
    local: [Cell<(Events, u32)>; TOOLS],
    version: Cell<u64>,
    restarts: Cell<u32>,
}

impl Marks {
    #[inline(always)]
    pub fn are_current(&self) -> bool {
        self.version.get() == instance().monitoring_version.get()
    }

    pub(super) fn local_events(&self, monitors: &Monitors, tool: usize) -> Events {
        let (events, clearings) = self.local[tool].get();
        if clearings == monitors.tools[tool].clearings.get() { events } else { 0 }
    }

    pub(super) fn set_local_events(&self, monitors: &Monitors, tool: usize, events: Events) {
        self.local[tool].set((events, monitors.tools[tool].clearings.get()));
    }
}

fn site_cell(code: &Code, offset: usize) -> Option<&Cell<Site>> {
    code.executable.marks()?.sites.get()?.get(offset)
}

pub(super) fn site(code: &Code, offset: usize) -> Site {
    site_cell(code, offset).map(Cell::get).unwrap_or_default()
}

/// Changes a site, and marks or unmarks its instruction to suit.
fn update(code: &Code, offset: usize, change: impl FnOnce(&mut Site)) {
    let Some((cell, unit)) = site_cell(code, offset).zip(code.running_unit(offset)) else { return };
    let mut site = cell.get();
    change(&mut site);
    // A specialized form is not put back, since its cache may not outlast the mark.
    let opcode = if is_adaptive(base_of(unit.opcode)) { base_of(unit.opcode) } else { unit.opcode };
    let has_listener = site.listeners.iter().zip(site.disabled).any(|(tools, disabled)| tools & !disabled != 0);
    let is_wanted = has_listener || site.is_recorded;
    let replacement = match site.hidden {
        None if is_wanted => (site.hidden = Some(opcode), Some(MARK)).1,
        _ if is_wanted => None,
        _ => site.hidden.take(),
    };
    cell.set(site);
    if let Some(opcode) = replacement {
        // SAFETY: the private copy has this unit, and either opcode runs the same instruction.
        unsafe { (*code.executable.start().add(offset)).opcode = opcode };
    }
}

pub(super) fn disable(code: &Code, offset: usize, event: Event, tool: usize) {
    update(code, offset, |site| site.disabled[index_of(event)] |= 1 << tool);
}

/// The events that an instruction has because of what it does.
pub(super) fn own_events(units: &[CodeUnit], offset: usize) -> Events {
    use Opcode::*;
    match Opcode::from_byte(units[offset].opcode).unwrap_or(Nop) {
        Resume if units[offset].arg & 3 == 0 => Event::Start.bit(),
        Resume => Event::Resume.bit(),
        ReturnValue => Event::Return.bit(),
        YieldValue => Event::Yield.bit(),
        Call | CallKw | CallFunctionEx | LoadSuperAttr => Event::Call.bit(),
        JumpForward | JumpBackward => Event::Jump.bit(),
        PopJumpIfFalse | PopJumpIfTrue | PopJumpIfNone | PopJumpIfNotNone | ForIter => Event::BRANCHES,
        NotTaken if offset > 0 && units[offset - 1].opcode == op::END_SEND => Event::BranchLeft.bit(),
        EndAsyncFor => Event::BranchRight.bit(),
        EndFor | EndSend => Event::StopIteration.bit(),
        _ => 0,
    }
}

/// Where the branch that an instruction reports comes from. For `async for`, that is the `END_SEND` of its `await`.
pub(super) fn branch_source(units: &[CodeUnit], offset: usize) -> usize {
    match Instruction::with_opcode_at(units, offset) {
        Some(it) if it.opcode == Opcode::EndAsyncFor => it.target().unwrap_or(offset),
        Some(it) if it.opcode == Opcode::NotTaken => offset - 1,
        _ => offset,
    }
}

/// The instructions from the first `RESUME` on. Those before it only set the frame up.
fn visible_instructions(code: &Code) -> impl Iterator<Item = Instruction> {
    instructions(code.units()).skip_while(|instruction| instruction.opcode != Opcode::Resume)
}

/// Sites with no listeners, and their parts in line events.
fn survey(code: &Code) -> PyResult<HeapVec<Cell<Site>>> {
    use Opcode::*;
    let (units, lines) = (code.units(), code.lines()?);
    let sites = HeapVec::from_fn(units.len(), |_| Cell::<Site>::default())?;
    let is_silent = |it: Instruction| matches!(it.opcode, Resume | EndFor | EndSend | PopIter | EndAsyncFor);
    let assign = |it: Instruction| {
        let line_role = if is_silent(it) || lines[it.offset] < 0 { LineRole::Records } else { LineRole::Reports };
        // While a tool listens, `RESUME` misses, which records it.
        if it.opcode != Resume {
            sites[it.offset].set(Site { line_role, ..Site::default() });
        }
    };
    let (mut reported, mut previous) = (-1, -1);
    for instruction in visible_instructions(code) {
        let line = lines[instruction.offset];
        if line != if is_silent(instruction) { previous } else { reported } {
            assign(instruction);
        }
        (reported, previous) = (if is_silent(instruction) { reported } else { line }, line);
    }
    let handlers = exception_table::entries(code.exception_table.as_slice()).flatten().map(|it| it.target as usize);
    let jumps = visible_instructions(code).filter_map(|it| match it.opcode {
        ForIter | Send => it.target().map(|end| end + 1),
        EndAsyncFor => None,
        _ => it.target(),
    });
    jumps.chain(handlers).filter_map(|target| Instruction::decode(units, target)).for_each(assign);
    Ok(sites)
}

impl Monitors {
    /// Brings the marks of prepared code up to date.
    pub(in crate::interp) fn refresh(&self, code: &Code) -> PyResult<()> {
        let is_current = match code.executable.marks() {
            Some(marks) => marks.are_current(),
            None => !self.records_lines.get() && self.tools.iter().all(|tool| tool.events() & Event::LOCAL == 0),
        };
        if is_current { Ok(()) } else { self.mark(code) }
    }

    pub(super) fn mark(&self, code: &Code) -> PyResult<()> {
        let marks = code.executable.marks_or_default();
        if marks.sites.get().is_none() {
            _ = marks.sites.set(survey(code)?);
        }
        let events_of = |tool: usize| match self.tools[tool].events() {
            0 if tool == TRACER => 0,
            events => events | marks.local_events(self, tool),
        };
        let active: [Events; TOOLS] = std::array::from_fn(events_of);
        let listeners = |events: Events| tools_where(|tool| active[tool] & events != 0);
        let (for_lines, for_instructions) = (listeners(Event::Line.bit()), listeners(Event::Instruction.bit()));
        let has_restarted = marks.restarts.replace(self.restarts.get()) != self.restarts.get();
        for Instruction { opcode, offset, .. } in visible_instructions(code) {
            let (own, right) = (own_events(code.units(), offset), Event::BranchRight.bit());
            update(code, offset, |site| {
                site.listeners = [
                    if site.line_role == LineRole::None { 0 } else { for_lines },
                    if matches!(opcode, Opcode::Resume | Opcode::EndFor) { 0 } else { for_instructions },
                    listeners(own & right),
                    listeners(own & !right),
                ];
                site.is_recorded = self.records_lines.get() && site.line_role != LineRole::None;
                if has_restarted {
                    site.disabled = Listeners::default();
                }
            });
        }
        marks.version.set(instance().monitoring_version.get());
        Ok(())
    }
}
