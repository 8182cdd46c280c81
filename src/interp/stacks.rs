//! What the stack holds before each instruction of a code object.

use rvm_bytecode::{Instruction, Opcode, exception_table};

use crate::prelude::*;
use crate::types::Code;

/// What the code expects of a stack entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Object,
    /// An object or null.
    Optional,
    Iterator,
    /// An exception, or the one that was being handled before it.
    Exception,
    /// Where an exception was raised.
    Offset,
}

pub(super) type Stack = HeapVec<Kind>;

/// Applies an instruction to the stack.
fn apply(Instruction { opcode, arg, .. }: Instruction, stack: &mut Stack) -> PyResult<()> {
    use Opcode::*;
    let (before, reached) = (stack.len(), stack.len().wrapping_sub(arg as usize));
    stack.resize(before.saturating_add_signed(opcode.stack_effect(arg, false) as isize), Kind::Object)?;
    let top = match opcode {
        GetIter | GetAiter => Kind::Iterator,
        PushExcInfo => Kind::Exception,
        PushNull | LoadSpecial | LoadFastAndClear => Kind::Optional,
        LoadGlobal | LoadAttr | LoadSuperAttr if arg & 1 == 1 => Kind::Optional,
        Copy => stack[reached],
        Swap => {
            let top = stack[before - 1];
            std::mem::replace(&mut stack[reached], top)
        }
        _ => return Ok(()),
    };
    stack.last_mut().into_iter().for_each(|entry| *entry = top);
    Ok(())
}

/// The stack before each instruction of verified code that can be reached, by the offset of its opcode.
pub(super) fn stacks(code: &Code) -> PyResult<HeapVec<Option<Stack>>> {
    let mut found = HeapVec::from_fn(code.units().len(), |_| None)?;
    let (mut ahead, mut handlers) = (HeapVec::collect([(0, Stack::new())])?, HeapVec::new());
    while let Some((start, mut stack)) = ahead.pop().or_else(|| handlers.pop()) {
        let Some(instruction) = Instruction::decode(code.units(), start) else { continue };
        let Instruction { opcode, offset, .. } = instruction;
        if found[offset].is_some() {
            continue;
        }
        found[offset] = Some(Stack::from_slice(&stack)?);
        let key = exception_table::key_of(opcode.byte(), offset);
        if let Some(handler) = exception_table::find_handler(code.exception_table.as_slice(), key) {
            let kept = stack.iter().copied().take(handler.depth as usize);
            let pushed = handler.push_offset.then_some(Kind::Offset).into_iter().chain([Kind::Exception]);
            handlers.push((handler.target as usize, Stack::collect(kept.chain(pushed))?))?;
        }
        apply(instruction, &mut stack)?;
        if let Some(target) = instruction.target().filter(|_| opcode != Opcode::EndAsyncFor) {
            ahead.push((target, Stack::from_slice(&stack)?))?;
        }
        if opcode.falls_through() {
            ahead.push((instruction.end(), stack))?;
        }
    }
    Ok(found)
}
