//! Removing jumps and dead blocks, and giving the remaining jumps their final form.

use rvm_bytecode::{Opcode, Opcode::*};

use super::{BlockId, ENTRY, Graph, Instruction};
use crate::Result;

/// The longest exit that is copied in place of a jump to it.
const MAX_COPY: usize = 4;

impl Graph<'_> {
    pub(super) fn inline_short_exits(&mut self) -> Result<()> {
        let order = self.order();
        while self.rewrite(&order, Self::inline_target)? {}
        Ok(())
    }

    fn inline_target(&mut self, id: BlockId) -> bool {
        let Some(&jump) = self.blocks[id].instructions.last().filter(|last| last.opcode.is_unconditional_jump()) else {
            return false;
        };
        let target = &self.blocks[jump.arg as BlockId];
        let is_short_exit = target.exits() && target.instructions.len() <= MAX_COPY;
        if !is_short_exit && (target.falls_through() || !target.has_no_line()) {
            return false;
        }
        let mut copy = target.instructions.clone();
        if let Some(last) = copy.last_mut().filter(|last| last.opcode == JumpNoInterrupt) {
            last.opcode = jump.opcode;
        }
        let instructions = &mut self.blocks[id].instructions;
        instructions.last_mut().map(Instruction::erase);
        instructions.append(&mut copy);
        true
    }

    /// Empties the blocks that nothing leads to, and counts the ways into the others.
    pub(super) fn remove_unreachable(&mut self) -> Result<()> {
        let mut predecessors = vec![0; self.blocks.len()];
        predecessors[ENTRY] = 1;
        self.explore([ENTRY], |graph, id, pending| {
            let block = &graph.blocks[id];
            for next in block.instructions.iter().filter_map(Instruction::target).chain(block.successor()) {
                predecessors[next] += 1;
                pending.push(next);
            }
        })?;
        for (block, predecessors) in self.blocks.iter_mut().zip(predecessors) {
            block.predecessors = predecessors;
            if predecessors == 0 {
                block.instructions.clear();
                block.is_handler = false;
            }
        }
        Ok(())
    }

    /// Lets the jump that ends a block skip the jump at its target. Returns whether it did.
    pub(super) fn thread_jump(&mut self, id: BlockId) -> bool {
        let Some(&jump) = self.blocks[id].instructions.last().filter(|last| last.opcode.is_jump()) else {
            return false;
        };
        let target = &self.blocks[jump.arg as BlockId];
        let Some(&onward) = target.instructions.first() else { return false };
        let opcode = match (jump.opcode, onward.opcode) {
            (JumpIfFalse, JumpIfTrue) | (JumpIfTrue, JumpIfFalse) => {
                let not_taken = target.next.expect("a branch falls through") as u32;
                self.blocks[id].instructions.last_mut().into_iter().for_each(|jump| jump.arg = not_taken);
                return true;
            }
            (Jump | JumpNoInterrupt, Jump) => Jump,
            (Jump | JumpNoInterrupt, JumpNoInterrupt) => jump.opcode,
            (JumpIfFalse | JumpIfTrue, other) if other == Jump || other == jump.opcode => jump.opcode,
            (branch, Jump) if branch.is_conditional_jump() => branch,
            _ => return false,
        };
        if onward.arg == jump.arg {
            return false;
        }
        // Both positions stay, so that both lines are traced.
        let instructions = &mut self.blocks[id].instructions;
        instructions.last_mut().map(Instruction::erase);
        instructions.push(Instruction::new(opcode, onward.arg, onward.span));
        true
    }

    pub(super) fn remove_nops_and_jumps(&mut self) -> Result<()> {
        let order = self.order();
        while self.rewrite(&order, Self::remove_nops)? | self.rewrite(&order, Self::remove_jump_to_next)? {}
        Ok(())
    }

    fn remove_jump_to_next(&mut self, id: BlockId) -> bool {
        let block = &self.blocks[id];
        let is_idle = block.instructions.last().is_some_and(|last| last.opcode.is_unconditional_jump())
            && self.first_nonempty(block.jump_target()) == self.first_nonempty(block.next);
        if is_idle {
            self.blocks[id].instructions.last_mut().map(Instruction::erase);
        }
        is_idle
    }

    pub(super) fn lower_short_circuits(&mut self) -> Result<()> {
        self.each_block(|block| {
            if let Some(jump) = block.instructions.pop_if(|last| matches!(last.opcode, JumpIfFalse | JumpIfTrue)) {
                let branch = if jump.opcode == JumpIfFalse { PopJumpIfFalse } else { PopJumpIfTrue };
                let steps = [(Copy, 1), (ToBool, 0), (branch, jump.arg)];
                block.instructions.extend(steps.map(|(opcode, arg)| Instruction { opcode, arg, ..jump }));
                block.reoccupy(2);
            }
        })
    }

    /// Turns a backward branch into one around a plain jump, and marks where each branch is not taken.
    pub(super) fn make_branches_forward(&mut self) -> Result<()> {
        let mut is_behind = vec![false; self.blocks.len()];
        for id in self.order() {
            self.host.poll()?;
            is_behind[id] = true;
            let block = &mut self.blocks[id];
            let Some(branch) = block.instructions.last_mut().filter(|last| last.opcode.is_conditional_jump()) else {
                continue;
            };
            let not_taken = Instruction::new(NotTaken, 0, branch.span);
            if is_behind[branch.arg as BlockId] {
                let jump = Instruction::new(Jump, branch.arg, branch.span);
                branch.set(opposite(branch.opcode), block.next.expect("a branch falls through") as u32);
                let detour = self.insert_after(id, vec![not_taken, jump]);
                self.blocks[detour].depth = self.blocks[jump.arg as BlockId].depth;
            } else {
                block.instructions.push(Instruction { handler: block.vacated.pop().flatten(), ..not_taken });
            }
        }
        Ok(())
    }
}

fn opposite(branch: Opcode) -> Opcode {
    match branch {
        PopJumpIfFalse => PopJumpIfTrue,
        PopJumpIfTrue => PopJumpIfFalse,
        PopJumpIfNone => PopJumpIfNotNone,
        _ => PopJumpIfNone,
    }
}
