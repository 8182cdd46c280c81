//! Which handler covers each instruction, and moving handlers out of the way of the usual path.

use rvm_bytecode::{Opcode::*, ResumePoint};

use super::{BlockId, ENTRY, Graph, Instruction, NOWHERE};
use crate::Result;

impl Graph<'_> {
    pub(super) fn assign_handlers(&mut self) -> Result<()> {
        // The handlers in force on entry to each block, the innermost last.
        let mut on_entry = vec![Vec::new(); self.blocks.len()];
        self.explore([ENTRY], |graph, id, pending| {
            let mut active: Vec<BlockId> = std::mem::take(&mut on_entry[id]);
            let mut depth_at_yield = 0;
            let mut reach = |block: BlockId, active: &Vec<BlockId>| {
                on_entry[block].clone_from(active);
                pending.push(block);
            };
            let mut instructions = std::mem::take(&mut graph.blocks[id].instructions);
            for instruction in &mut instructions {
                instruction.target().inspect(|&target| reach(target, &active));
                match instruction.opcode {
                    SetupFinally | SetupCleanup | SetupWith => {
                        let handler = &mut graph.blocks[instruction.arg as BlockId];
                        (handler.is_handler, handler.wants_offset) = (true, instruction.opcode != SetupFinally);
                        active.push(instruction.arg as BlockId);
                        continue;
                    }
                    PopBlock => {
                        active.pop();
                        instruction.erase();
                        continue;
                    }
                    YieldValue => depth_at_yield = active.len(),
                    Resume if depth_at_yield == 1 => instruction.arg |= ResumePoint::OUTERMOST,
                    _ => {}
                }
                instruction.handler = active.last().copied();
            }
            graph.blocks[id].instructions = instructions;
            graph.blocks[id].successor().inspect(|&next| reach(next, &active));
        })?;
        Ok(())
    }

    /// A block is cold if only exceptions lead to it.
    pub(super) fn move_cold_blocks_to_end(&mut self) -> Result<()> {
        let follow = |graph: &mut Self, id: BlockId, pending: &mut Vec<BlockId>| {
            pending.extend(graph.blocks[id].successor().into_iter().chain(graph.blocks[id].jump_target()));
        };
        let handlers: Vec<_> = (0..self.blocks.len()).filter(|&id| self.blocks[id].is_handler).collect();
        if handlers.is_empty() {
            return Ok(());
        }
        let (is_warm, follows_handler) = (self.explore([ENTRY], follow)?, self.explore(handlers, follow)?);
        let (mut order, mut cold) = (Vec::new(), Vec::new());
        for id in self.order() {
            if is_warm[id] || !follows_handler[id] {
                order.push(id);
                continue;
            }
            cold.push(id);
            if let Some(next) = self.blocks[id].successor().filter(|&next| is_warm[next]) {
                cold.push(self.insert_after(id, vec![Instruction::new(JumpNoInterrupt, next as u32, NOWHERE)]));
            }
        }
        order.append(&mut cold);
        for (index, &id) in order.iter().enumerate() {
            self.blocks[id].next = order.get(index + 1).copied();
        }
        self.remove_nops_and_jumps()
    }
}
