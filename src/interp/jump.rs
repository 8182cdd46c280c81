//! Setting `f_lineno`: a debugger's jump to another line of a running frame.
//!
//! A jump may only pop the stack, so the target must expect the bottom part of what the frame has now.

use rvm_bytecode::{Instruction, instructions};

use super::frame::{Frame, current_frame};
use super::monitoring::Event;
use super::slot::Slot;
use super::stacks::{Kind, Stack, stacks};
use crate::object::plural;
use crate::prelude::*;

/// Why a frame with the stack `from` cannot go on where `to` is expected, if it cannot.
fn obstacle(from: &[Kind], to: Option<&Stack>) -> Option<&'static str> {
    let Some(to) = to else { return Some("can't jump into an exception handler, or code may be unreachable") };
    let fits = |(&from, &to)| from == to || to == Kind::Optional || to == Kind::Object && from != Kind::Optional;
    if to.len() <= from.len() && from.iter().zip(to.iter()).all(fits) {
        return None;
    }
    Some(match to.last() {
        Some(Kind::Exception) => "can't jump into an 'except' block as there's no exception",
        Some(Kind::Offset) => "can't jump into a re-raising block as there's no location",
        Some(Kind::Iterator) => "can't jump into the body of a for loop",
        _ => "incompatible stacks",
    })
}

impl Frame {
    /// Makes the frame go on at the first line from `line` on that has code. One of its events is being reported.
    pub(super) fn jump_to(&self, line: i32) -> PyResult<()> {
        // Another thread's frame could go on, and end, while the jump runs Python code.
        let is_own = current_frame().is_some_and(|top| top.chain().any(|frame| std::ptr::eq(frame, self)));
        let refusal = match self.reporting.get().filter(|_| is_own) {
            None => "f_lineno can only be set in a trace function",
            Some(Event::Start) => "can't jump from the 'call' trace event of a new frame",
            Some(Event::Call | Event::NativeReturn) => "can't jump during a call",
            Some(Event::Line | Event::Resume | Event::Yield | Event::Jump | Event::BranchLeft | Event::BranchRight) => {
                // The warning and the finalizers that a jump can run must not jump as well.
                let event = self.reporting.take();
                return (self.plan_and_jump(line), self.reporting.set(event)).0;
            }
            Some(_) => "can only jump from a 'line' trace event",
        };
        Err(raise!(ValueError, "{refusal}"))
    }

    fn plan_and_jump(&self, line: i32) -> PyResult<()> {
        let (code, lines) = (self.code(), self.code().lines()?);
        if line < code.first_line {
            return Err(raise!(ValueError, "line {line} comes before the current code block"));
        }
        let found = lines.iter().copied().filter(|&candidate| candidate >= line).min();
        let line = found.ok_or_else(|| raise!(ValueError, "line {line} comes after the current code block"))?;
        let (stacks, mut last_line) = (stacks(code)?, -1);
        let here = Instruction::decode(code.units(), self.offset()).and_then(|it| stacks[it.offset].as_ref());
        let here = here.ok_or_else(|| raise!(ValueError, "can't jump from unreachable code"))?;
        // Of the places where the line begins, the one that keeps the most of the stack.
        let (mut best, mut refusal) = (None, "");
        for Instruction { start, offset, .. } in instructions(code.units()).filter(|it| lines[it.offset] >= 0) {
            if std::mem::replace(&mut last_line, lines[offset]) != line && last_line == line {
                let depth = stacks[offset].as_ref().map_or(0, HeapVec::len);
                match obstacle(here, stacks[offset].as_ref()) {
                    Some(reason) => refusal = reason,
                    None => best = best.filter(|&(_, kept)| kept >= depth).or(Some((start, depth))),
                }
            }
        }
        let (target, kept) = best.ok_or_else(|| raise!(ValueError, "{refusal}"))?;
        self.bind_all_variables()?;
        self.pop_to(here, kept)?;
        self.ip.set(code.executable.start().wrapping_add(target));
        Ok(())
    }

    /// The code at the target may load a variable without a check.
    fn bind_all_variables(&self) -> PyResult<()> {
        let unbound = || self.variables().iter().filter(|variable| variable.get().is_null());
        if let count @ 1.. = unbound().count() {
            let message = format!("assigning None to {count} unbound local{}", plural(count));
            crate::runtime::warn(exc::RuntimeWarning, &message, 1)?;
        }
        unbound().for_each(|variable| variable.set(Slot::borrowed(none())));
        Ok(())
    }

    /// Leaves `kept` entries on the stack, as counted objects, since the target was not compiled for these borrows.
    fn pop_to(&self, kinds: &[Kind], kept: usize) -> PyResult<()> {
        assert!(self.top.get() == self.stack_start().wrapping_add(kinds.len()), "the stack is as the code implies");
        // SAFETY: the frame's `top` is true while it reports, so these entries are live. Each that is released has left
        // the stack.
        unsafe {
            for entry in (0..kinds.len()).map(|index| self.stack_start().add(index)) {
                entry.write(entry.read().boxed()?.make_independent());
            }
            for &kind in kinds[kept..].iter().rev() {
                self.top.set(self.top.get().sub(1));
                match self.top.get().read() {
                    slot if kind == Kind::Exception => thread().handled_top().value.set(slot.into_owned()),
                    slot => slot.release(),
                }
            }
        }
        Ok(())
    }
}
