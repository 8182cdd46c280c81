//! Positions for the instructions that have none, and dropping the `NOP`s that mark no line of their own.

use rvm_bytecode::Opcode::*;

use super::{Block, BlockId, ENTRY, Graph, NOWHERE};
use crate::Result;

impl Block {
    /// Whether it has no line, though it leaves the frame or runs signal handlers, which tracebacks can show.
    fn needs_line(&self) -> bool {
        (self.exits() || self.instructions.last().is_some_and(|last| last.opcode == Jump)) && self.has_no_line()
    }
}

impl Graph<'_> {
    pub(super) fn resolve_lines(&mut self) -> Result<()> {
        let mut cursor = Some(ENTRY);
        while let Some(id) = cursor {
            self.host.poll()?;
            self.unshare_target(id);
            cursor = self.blocks[id].next;
        }
        let order = self.order();
        for &id in &order {
            self.host.poll()?;
            if let Some(last) = self.blocks[id].instructions.last().copied()
                && let Some(next) = self.blocks[id].successor().filter(|&next| self.blocks[next].needs_line())
            {
                self.blocks[next].instructions[0].span = last.span;
            }
        }
        order.into_iter().try_for_each(|id| self.host.poll().map(|()| self.propagate_positions(id)))
    }

    /// Gives a jump its own copy of a target that needs a line, so that it can be the jump's.
    fn unshare_target(&mut self, id: BlockId) {
        let Some(target) = self.first_nonempty(self.blocks[id].jump_target()) else { return };
        if self.blocks[target].predecessors <= 1 || !self.blocks[target].needs_line() {
            return;
        }
        self.blocks[target].predecessors -= 1;
        let copy = self.insert_after(target, self.blocks[target].instructions.clone());
        let jump = self.blocks[id].instructions.last_mut().expect("it has a target");
        jump.arg = copy as u32;
        self.blocks[copy].instructions[0].span = jump.span;
        self.blocks[copy].is_labelled = true;
    }

    fn propagate_positions(&mut self, id: BlockId) {
        let block = &mut self.blocks[id];
        let mut span = NOWHERE;
        for instruction in &mut block.instructions {
            if instruction.span.line == NOWHERE.line {
                instruction.span = span;
            }
            span = instruction.span;
        }
        for next in [block.successor(), block.jump_target()].into_iter().flatten() {
            let next = &mut self.blocks[next];
            if let (1, Some(first)) = (next.predecessors, next.instructions.first_mut())
                && first.span.line == NOWHERE.line
            {
                first.span = span;
            }
        }
    }

    /// Returns whether there were any to remove.
    pub(super) fn remove_nops(&mut self, id: BlockId) -> bool {
        if self.blocks[id].instructions.iter().all(|instruction| instruction.opcode != Nop) {
            return false;
        }
        let line_after = self.first_nonempty(self.blocks[id].next).and_then(|next| {
            let mut instructions = self.blocks[next].instructions.iter();
            Some(instructions.find(|first| first.opcode != Nop || first.span.line != NOWHERE.line)?.span.line)
        });
        let Block { instructions, vacated, .. } = &mut self.blocks[id];
        let (length, mut kept) = (instructions.len(), 0);
        for index in 0..length {
            let instruction = instructions[index];
            let line = instruction.span.line;
            if instruction.opcode == Nop {
                if line < 0 || instructions[..kept].last().is_some_and(|previous| previous.span.line == line) {
                    continue;
                }
                match instructions.get_mut(index + 1) {
                    Some(next) if next.span.line < 0 => {
                        next.span = instruction.span;
                        continue;
                    }
                    Some(next) if next.span.line == line => continue,
                    None if line_after == Some(line) => continue,
                    _ => {}
                }
            }
            instructions[kept] = instruction;
            kept += 1;
        }
        vacated.extend(instructions.drain(kept..).rev().map(|instruction| instruction.handler));
        kept < length
    }
}
