//! The shape of the frame: how deep its stack gets, where its cells are, and the instructions that prepare it.

use rvm_bytecode::{Opcode::*, Operand, code_flag};

use super::{ENTRY, Graph, Instruction, NOWHERE};
use crate::Result;
use crate::ast::Span;
use crate::codegen::Tables;

impl Graph<'_> {
    /// Notes the depth at which each block starts, and returns the greatest depth of all.
    pub(super) fn measure_stack(&mut self) -> Result<u32> {
        let (mut deepest, mut pending) = (0, vec![(ENTRY, 0)]);
        while let Some((id, mut depth)) = pending.pop() {
            self.host.poll()?;
            let block = &mut self.blocks[id];
            if block.depth.is_some() {
                continue;
            }
            block.depth = Some(depth as u32);
            for instruction in &block.instructions {
                deepest = deepest.max(depth);
                let after = |jumping| depth + instruction.opcode.stack_effect(instruction.arg, jumping);
                // `END_ASYNC_FOR` only refers to its target.
                pending.extend(
                    instruction
                        .target()
                        .filter(|_| instruction.opcode != EndAsyncFor)
                        .map(|target| (target, after(true))),
                );
                depth = after(false);
            }
            pending.extend(block.successor().map(|next| (next, depth)));
        }
        Ok(deepest as u32)
    }

    pub(super) fn set_up_frame(&mut self, tables: &Tables) -> Result<()> {
        let (slots, cells) = (tables.cell_slots(), tables.cells.0.len());
        self.each_instruction(|instruction| {
            if instruction.opcode.operand() == Operand::Cell || instruction.opcode == LoadClosure {
                instruction.arg = slots[instruction.arg as usize];
            }
        })?;
        let mut prologue = Vec::new();
        if slots.len() > cells {
            prologue.push(Instruction::new(CopyFreeVars, (slots.len() - cells) as u32, NOWHERE));
        }
        let mut own = slots[..cells].to_vec();
        own.sort_unstable();
        prologue.extend(own.into_iter().map(|slot| Instruction::new(MakeCell, slot, NOWHERE)));
        if tables.flags & code_flag::ANY_GENERATOR != 0 {
            let span = Span { line: tables.first_line, end_line: tables.first_line, ..NOWHERE };
            prologue.extend([ReturnGenerator, PopTop].map(|opcode| Instruction::new(opcode, 0, span)));
        }
        self.blocks[ENTRY].reoccupy(prologue.len());
        self.blocks[ENTRY].instructions.splice(..0, prologue);
        Ok(())
    }
}
