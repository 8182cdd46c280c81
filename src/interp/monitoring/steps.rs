//! Running one marked instruction, with its events.

use rvm_bytecode::op;

use super::marks::{self, LineRole, MARK, Marks, Site};
use super::{Event, Monitors, in_bytes, is_on, monitors, while_raising};
use crate::interp::generator::Resumable;
use crate::interp::machine::{Exit, Machine, Step};
use crate::interp::table::{base_of, size_of_instruction};
use crate::interp::{Function, Method};
use crate::object::Pending;
use crate::prelude::*;
use crate::types::exception::raise_stop_iteration;

impl<'a> Machine<'a> {
    /// Whether the instruction that has missed may have events.
    #[inline(always)]
    pub(in crate::interp) fn is_watched(&self) -> bool {
        self.unit(0).opcode == MARK || self.unit(0).opcode == op::RESUME && is_on()
    }

    /// Runs a `RESUME` that has missed only because tools listen, if the marks are current, and tells whether it did.
    #[inline(always)]
    pub(in crate::interp) fn resume_unmarked(&mut self) -> bool {
        let is_idle = self.unit(0).opcode == op::RESUME
            && thread().pending() == Pending::TRACE
            && self.frame.code().executable.marks().is_some_and(Marks::are_current);
        if is_idle {
            self.save();
            self.advance(size_of_instruction(op::RESUME));
        }
        is_idle
    }

    #[inline(never)]
    pub(in crate::interp) fn watched_step(&mut self) -> Step {
        let (monitors, frame, is_muted) = (monitors(), self.frame, thread().in_tracer.get());
        let (previous, offset) = (frame.offset(), frame.offset_of(self.ip));
        self.save();
        if !is_muted {
            monitors.refresh(frame.code())?;
        }
        let hidden = marks::site(frame.code(), offset).hidden;
        let base = base_of(hidden.unwrap_or(self.unit(0).opcode));
        if hidden.is_none() || is_muted {
            return self.poll_and_step(base);
        }
        let mut watch = Watch { machine: self, monitors: &monitors, offset, base };
        watch.report_position(previous)?;
        watch.step()
    }
}

/// A marked instruction under way.
struct Watch<'m, 'a> {
    machine: &'m mut Machine<'a>,
    monitors: &'m Monitors,
    offset: usize,
    base: u8,
}

impl Watch<'_, '_> {
    /// It is read anew for each event, since a callback can turn others on or off.
    fn site(&self) -> Site {
        marks::site(self.machine.frame.code(), self.offset)
    }

    /// Reports an event between two instructions. If a callback sets `f_lineno`, the machine goes on from there.
    fn report(&mut self, event: Event, details: &[&Object]) -> Step {
        let (tools, frame) = (self.site().listeners(event), self.machine.frame);
        if tools == 0 {
            return Ok(());
        }
        self.machine.save();
        frame.top.set(self.machine.top);
        let result = self.monitors.report(event, tools, frame, self.offset, details);
        let has_jumped = frame.ip.get() != self.machine.ip;
        (self.machine.ip, self.machine.top) = (frame.ip.get(), frame.top.get());
        result?;
        if has_jumped { Err(Exit::Moved) } else { Ok(()) }
    }

    /// `previous` is the offset that the frame last recorded.
    fn report_position(&mut self, previous: usize) -> Step {
        let code = self.machine.frame.code();
        if self.site().line_role == LineRole::Reports {
            let (lines, units) = (code.lines()?, code.units());
            let follows_resume = units[previous].opcode == op::RESUME
                && units
                    .get(previous + 1..self.offset)
                    .is_some_and(|it| it.iter().all(|it| it.opcode == op::EXTENDED_ARG));
            let is_thrown_into = units[previous].opcode == op::YIELD_VALUE;
            if follows_resume || is_thrown_into || lines[previous] != lines[self.offset] {
                self.report(Event::Line, &[])?;
            }
        }
        self.report(Event::Instruction, &[])
    }

    fn step(&mut self) -> Step {
        let own = marks::own_events(self.machine.frame.code().units(), self.offset);
        let Some(event) = Event::among(own).find(|&event| self.site().listeners(event) != 0) else {
            return self.machine.poll_and_step(self.base);
        };
        match event {
            Event::Call => return self.call(),
            Event::Jump | Event::BranchLeft | Event::BranchRight => return self.branch(),
            Event::Return | Event::Yield => self.report(event, &[&self.machine.peek_boxed(0)?.retain()])?,
            Event::StopIteration => self.report_stop()?,
            _ => self.report(event, &[])?,
        }
        self.machine.poll_and_step(self.base)
    }

    /// A generator that returns inside the loop raises nothing, but tools expect to hear of a `StopIteration`.
    fn report_stop(&mut self) -> Step {
        let has_receiver = self.machine.top.wrapping_sub(2) >= self.machine.frame.stack_start();
        let is_object = has_receiver && !self.machine.slot(1).is_tagged();
        if !is_object || self.machine.peek_optional(1).and_then(Resumable::delegate).is_none() {
            return Ok(());
        }
        let stop = raise_stop_iteration(self.machine.peek(0)).take();
        self.report(Event::StopIteration, &[&stop])
    }

    /// Takes the jump or not, and then reports where it has led.
    fn branch(&mut self) -> Step {
        let (frame, source) = (self.machine.frame, self.machine.ip);
        let next = self.offset + size_of_instruction(self.base);
        self.machine.poll_and_step(self.base)?;
        let (reached, units) = (frame.offset_of(self.machine.ip), frame.code().units());
        let past = |opcode| reached + usize::from(units[reached].opcode == opcode);
        let (event, destination) = match self.base {
            op::JUMP_FORWARD | op::JUMP_BACKWARD => (Event::Jump, reached),
            op::END_ASYNC_FOR => (Event::BranchRight, reached),
            _ if reached == next => (Event::BranchLeft, past(op::NOT_TAKEN)),
            _ => (Event::BranchRight, if self.base == op::FOR_ITER { past(op::POP_ITER) } else { reached }),
        };
        let (landing, step) = (self.machine.ip, self.report(event, &[&*in_bytes(destination)?]));
        if self.machine.ip == landing {
            // The next line event depends on where the frame has come from, and so does an exception's handler.
            frame.ip.set(source);
            self.machine.ip = if step.is_ok() { landing } else { source };
        }
        step
    }

    /// What a call instruction calls, and its first argument.
    fn callee(&mut self) -> PyResult<(Owned, Option<Owned>)> {
        let (arg, machine) = (self.machine.arg, &mut *self.machine);
        Ok(match self.base {
            op::LOAD_SUPER_ATTR => (machine.peek(2).retain(), (arg & 2 != 0).then(|| machine.peek(1).retain())),
            op::CALL_FUNCTION_EX => (machine.peek(3).retain(), machine.spread_arguments()?.items().first().cloned()),
            _ => {
                let skipped = usize::from(self.base == op::CALL_KW);
                machine.unbind_at(arg + skipped);
                let first = machine.peek_optional(arg + skipped).or((arg > 0).then(|| machine.peek(arg + skipped - 1)));
                (machine.peek(arg + skipped + 1).retain(), first.map(Object::retain))
            }
        })
    }

    fn call(&mut self) -> Step {
        let (callable, first) = self.callee()?;
        let first = first.unwrap_or_else(|| self.monitors.missing.get_or_none());
        self.report(Event::Call, &[&callable, &first])?;
        if callable.exact::<Method>().map_or(&*callable, |method| &method.function).is_exact::<Function>() {
            drop((callable, first));
            return self.machine.step(self.base);
        }
        let (frame, source) = (self.machine.frame, self.machine.ip);
        let step = self.machine.step(self.base);
        let tools = self.site().listeners(Event::Call);
        let report = |event| self.monitors.report(event, tools, frame, self.offset, &[&callable, &first]);
        match step {
            Ok(()) => report(Event::NativeReturn).inspect_err(|_| self.machine.ip = source)?,
            Err(_) => while_raising(|_| report(Event::NativeRaise)),
        }
        step
    }
}
