//! Finds the loads of locals that need no reference of their own.

use rvm_bytecode::{Opcode::*, borrows::Loans};

use super::{ENTRY, Graph};
use crate::Result;

impl Graph<'_> {
    /// Handlers are left alone, and so is whatever only an empty block leads to.
    pub(super) fn borrow_locals(&mut self) -> Result<()> {
        let mut loans = Loans::default();
        self.explore([ENTRY], |graph, id, pending| {
            let block = &mut graph.blocks[id];
            loans.start_block(block.depth.unwrap_or(0) as usize);
            for instruction in &block.instructions {
                loans.step(instruction.opcode, instruction.arg);
                pending.extend(instruction.jump_target());
            }
            pending.extend(block.successor().filter(|_| !block.instructions.is_empty()));
            for (instruction, is_safe) in block.instructions.iter_mut().zip(loans.finish_block()) {
                match instruction.opcode {
                    LoadFast if *is_safe => instruction.opcode = LoadFastBorrow,
                    LoadFastLoadFast if *is_safe => instruction.opcode = LoadFastBorrowLoadFastBorrow,
                    _ => {}
                }
            }
        })?;
        Ok(())
    }
}
