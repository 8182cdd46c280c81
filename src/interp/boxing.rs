//! Making an object of a tagged operand, for an instruction that turns out to need one.

use rvm_bytecode::{CodeUnit, Instruction, Opcode, op};

use super::frame::Frame;
use super::slot::Slot;
use crate::prelude::*;

/// The variable that the entry at `depth` was loaded from, going by the instructions before the one at `offset`.
fn lender(units: &[CodeUnit], mut offset: usize, mut depth: usize) -> Option<u32> {
    loop {
        let is_opcode = |unit: &CodeUnit| !matches!(unit.opcode, op::CACHE | op::EXTENDED_ARG);
        offset = units[..offset].iter().rposition(is_opcode)?;
        let Instruction { opcode, arg, .. } = Instruction::with_opcode_at(units, offset)?;
        let deepest = (arg as usize).wrapping_sub(1);
        depth = match (opcode, depth.checked_sub(opcode.pushes(arg) as usize)) {
            (Opcode::Swap, _) if depth == 0 || depth == deepest => deepest - depth,
            (Opcode::Swap, _) => depth,
            (_, Some(below)) => below + opcode.pops(arg) as usize,
            (Opcode::LoadFast | Opcode::LoadFastBorrow, _) => return Some(arg),
            (Opcode::StoreFastLoadFast | Opcode::LoadFastBorrowLoadFastBorrow, _) => {
                return Some(arg >> (4 * depth) & 15);
            }
            _ => return None,
        };
    }
}

impl Frame {
    /// An object for a tagged operand of the instruction at `ip`. If that is a copy of a variable, the variable gets
    /// the same object, so that `is` cannot tell that there was a tag.
    #[inline(never)]
    pub(super) fn box_operand(&self, ip: *mut CodeUnit, depth: usize, tag: Slot) -> PyResult<Slot> {
        let tag_of = |held: &Object| match held.exact::<Float>() {
            Some(float) => Slot::tagged_real(float.value()),
            None => Slot::tagged(held.exact::<Int>()?.to_i64()?),
        };
        if tag.integer().and_then(Int::shared).is_none()
            && let Some(index) = lender(self.code().units(), self.offset_of(ip), depth)
            && let Some(held) = self.variable(index as usize)?
            && tag_of(&held) == Some(tag)
        {
            return Ok(Slot::owned(held));
        }
        tag.boxed()
    }
}
