//! Rewrites of neighbouring instructions.

use rvm_bytecode::{Comparison, Intrinsic1, Opcode::*};

use super::{BlockId, Graph, Instruction, folding};
use crate::Result;
use crate::constants::Pool;

impl Graph<'_> {
    pub(super) fn peephole(&mut self, id: BlockId, constants: &mut Pool) -> Result<()> {
        let instructions = &mut self.blocks[id].instructions;
        for index in 0..instructions.len() {
            if instructions[index].opcode == CallIntrinsic1 {
                folding::fold(instructions, index, constants);
            }
            if let [first, second, ..] = &mut instructions[index..] {
                combine(first, second);
            }
            if folding::fold(instructions, index, constants).is_some() {
                self.host.poll()?;
            }
            constants.settle(self.host)?;
        }
        // Jumps that only lead to each other could be followed forever.
        for _ in 0..self.blocks.len() {
            if !self.thread_jump(id) {
                break;
            }
        }
        Ok(())
    }

    /// Drops constants and copies that are popped at once.
    pub(super) fn remove_nops_and_unused_values(&mut self) -> Result<()> {
        let order = self.order();
        let mut is_done = false;
        while !std::mem::replace(&mut is_done, true) {
            let mut pushed: Option<(BlockId, usize)> = None;
            for &id in &order {
                self.host.poll()?;
                self.remove_nops(id);
                pushed = pushed.filter(|_| !self.blocks[id].is_labelled);
                for index in 0..self.blocks[id].instructions.len() {
                    let Instruction { opcode, arg, .. } = self.blocks[id].instructions[index];
                    if let (PopTop, Some((block, at))) = (opcode, pushed) {
                        self.blocks[block].instructions[at].erase();
                        self.blocks[id].instructions[index].erase();
                        is_done = false;
                    }
                    pushed = matches!((opcode, arg), (LoadConst | LoadSmallInt, _) | (Copy, 1)).then_some((id, index));
                }
            }
        }
        Ok(())
    }
}

fn combine(first: &mut Instruction, second: &mut Instruction) {
    const LIST_TO_TUPLE: u32 = Intrinsic1::ListToTuple as u32;
    let (opcode, arg) = (first.opcode, first.arg);
    match (opcode, arg, second.opcode) {
        (StoreFast, _, StoreFast) if arg == second.arg && first.span.line == second.span.line => {
            return first.set(PopTop, 0);
        }
        (LoadGlobal, _, PushNull) if arg & 1 == 0 => {
            first.arg |= 1;
            return second.erase();
        }
        (BuildTuple, 1, UnpackSequence) if second.arg == 1 => second.erase(),
        (BuildTuple, 2 | 3, UnpackSequence) if second.arg == arg => second.opcode = Swap,
        (CompareOp, _, ToBool) => second.set(opcode, arg | Comparison::TO_BOOL),
        (IsOp | ContainsOp | UnaryNot | ToBool, _, ToBool) => second.set(opcode, arg),
        (IsOp | ContainsOp, _, UnaryNot) => second.set(opcode, arg ^ 1),
        (UnaryNot, _, UnaryNot) => second.erase(),
        (CallIntrinsic1, LIST_TO_TUPLE, GetIter) | (Swap, 1, _) => {}
        _ => return,
    }
    first.erase();
}
