//! Loads of locals that may be unbound, and instructions that do the work of two.

use foldhash::HashSet;
use rvm_bytecode::Opcode::*;

use super::{BlockId, ENTRY, Graph, Instruction};
use crate::Result;

/// This many locals are followed from block to block. The others are only followed within each block.
const TRACKED: usize = u64::BITS as usize;

/// Whether the local that it names is bound after an instruction: `None` if it names none.
fn leaves_bound(instruction: &Instruction) -> Option<bool> {
    match instruction.opcode {
        DeleteFast | LoadFastAndClear | StoreFastMaybeNull => Some(false),
        StoreFast | LoadFast | LoadFastCheck => Some(true),
        _ => None,
    }
}

impl Graph<'_> {
    pub(super) fn check_unbound_locals(&mut self, parameters: usize, locals: usize) -> Result<()> {
        if locals > TRACKED {
            self.check_untracked_locals()?;
        }
        // For each block, the locals that may be unbound on entry.
        let mut on_entry = vec![0u64; self.blocks.len()];
        on_entry[ENTRY] = (parameters..locals.min(TRACKED)).fold(0, |mask, local| mask | 1 << local);
        let mut pending: Vec<_> = self.order().into_iter().rev().collect();
        while let Some(id) = pending.pop() {
            self.host.poll()?;
            let mut unbound = on_entry[id];
            let mut reach = |block: Option<BlockId>, unbound: u64| {
                if let Some(block) = block.filter(|&block| unbound & !on_entry[block] != 0) {
                    on_entry[block] |= unbound;
                    pending.push(block);
                }
            };
            let block = &mut self.blocks[id];
            for instruction in &mut block.instructions {
                reach(instruction.handler, unbound);
                let (Some(is_bound), Some(bit)) = (leaves_bound(instruction), 1u64.checked_shl(instruction.arg)) else {
                    continue;
                };
                if instruction.opcode == LoadFast && unbound & bit != 0 {
                    instruction.opcode = LoadFastCheck;
                }
                unbound = if is_bound { unbound & !bit } else { unbound | bit };
            }
            reach(block.successor(), unbound);
            reach(block.jump_target(), unbound);
        }
        Ok(())
    }

    fn check_untracked_locals(&mut self) -> Result<()> {
        self.each_block(|block| {
            let mut bound = HashSet::default();
            for instruction in block.instructions.iter_mut().filter(|instruction| instruction.arg as usize >= TRACKED) {
                match leaves_bound(instruction) {
                    Some(true) if bound.insert(instruction.arg) && instruction.opcode == LoadFast => {
                        instruction.opcode = LoadFastCheck;
                    }
                    Some(false) => _ = bound.remove(&instruction.arg),
                    _ => {}
                }
            }
        })
    }

    pub(super) fn pair_up_locals(&mut self) -> Result<()> {
        self.each_block(|block| {
            for index in 1..block.instructions.len() {
                let [first, second, ..] = &mut block.instructions[index - 1..] else { break };
                let pair = match (first.opcode, second.opcode) {
                    (LoadFast, LoadFast) => LoadFastLoadFast,
                    (StoreFast, LoadFast) => StoreFastLoadFast,
                    (StoreFast, StoreFast) => StoreFastStoreFast,
                    _ => continue,
                };
                let on_one_line = first.span.line == second.span.line || first.span.line < 0 || second.span.line < 0;
                if on_one_line && first.arg < 16 && second.arg < 16 {
                    first.set(pair, first.arg << 4 | second.arg);
                    second.erase();
                }
            }
        })?;
        self.rewrite(&self.order(), Self::remove_nops).map(drop)
    }
}
