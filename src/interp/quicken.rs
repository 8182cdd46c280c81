//! The rewriting that needs no run-time types, done once to the private copy of a code object.
//!
//! It starts the counters, and works out where a number may stay tagged: only between an instruction that makes or
//! loads it and one in the same basic block that accepts tags. So no other handler needs to look for one.

use rvm_bytecode::{CodeUnit, Instruction, Opcode, exception_table, instructions, op};

use super::cache::{COUNTER, Counter, MAY_TAG};
use super::dispatch::has_handler;
use super::table::{is_adaptive, quick};
use crate::prelude::*;

/// The instruction that pushed a stack entry.
#[derive(Clone, Copy)]
struct Source {
    offset: usize,
    /// Whether it is the second entry that the instruction pushed.
    is_second: bool,
}

/// Whether an instruction accepts a tag in the entry that is `depth` below the top.
fn accepts_tag(opcode: Opcode, depth: usize) -> bool {
    use Opcode::*;
    match opcode {
        BinaryOp | CompareOp | ToBool | UnaryNegative | StoreFast | StoreFastStoreFast | StoreFastLoadFast => true,
        ReturnValue | StoreSubscr => depth == 0,
        BinarySlice => depth < 2,
        _ => false,
    }
}

/// Lets the source of an entry push a tag, if it has a form that does.
fn allow_tag(units: &mut [CodeUnit], source: Source, consumer: Opcode) {
    use Opcode::{ReturnValue, StoreFast, StoreFastLoadFast, StoreFastStoreFast};
    let is_stored = matches!(consumer, ReturnValue | StoreFast | StoreFastStoreFast | StoreFastLoadFast);
    let opcode = &mut units[source.offset].opcode;
    *opcode = match (*opcode, source.is_second) {
        (op::BINARY_OP, _) => return units[source.offset + MAY_TAG.0].opcode = 1,
        (op::LOAD_SMALL_INT, _) if consumer != ReturnValue => quick::LOAD_SMALL_INT_RAW,
        // Two variables with the same tag would later get two objects.
        _ if is_stored => return,
        (op::LOAD_FAST, _) => quick::LOAD_FAST_RAW,
        (op::LOAD_FAST_BORROW, _) => quick::LOAD_FAST_BORROW_RAW,
        (op::STORE_FAST_LOAD_FAST, _) => quick::STORE_FAST_LOAD_FAST_RAW,
        (op::LOAD_FAST_BORROW_LOAD_FAST_BORROW, false) => quick::BORROW_RAW_BOXED,
        (op::LOAD_FAST_BORROW_LOAD_FAST_BORROW, true) => quick::BORROW_BOXED_RAW,
        (quick::BORROW_RAW_BOXED | quick::BORROW_BOXED_RAW, _) => quick::BORROW_RAW_RAW,
        _ => return,
    };
}

/// A conditional jump has a form that also skips the `NOT_TAKEN` after it.
fn fuse_branch(units: &mut [CodeUnit], jump: Instruction) {
    if units.get(jump.end()).is_some_and(|next| next.opcode == op::NOT_TAKEN) {
        units[jump.offset].opcode = match jump.opcode {
            Opcode::PopJumpIfFalse => quick::BRANCH_IF_FALSE,
            Opcode::PopJumpIfTrue => quick::BRANCH_IF_TRUE,
            Opcode::PopJumpIfNone => quick::BRANCH_IF_NONE,
            _ => quick::BRANCH_IF_NOT_NONE,
        };
    }
}

/// The jump at the end of a `for` loop has a form that goes straight on: see `handlers/fusions.rs`.
fn fuse_loop(units: &mut [CodeUnit], jump: Instruction) {
    if jump.target().and_then(|target| units.get(target)).is_some_and(|unit| unit.opcode == op::FOR_ITER) {
        units[jump.offset].opcode = quick::JUMP_TO_FOR_ITER;
    }
}

pub(super) fn quicken(units: &mut [CodeUnit], exception_table: &[u8]) -> PyResult<()> {
    let mut starts_block = HeapVec::filled(units.len(), false)?;
    let handlers = exception_table::entries(exception_table).flatten().map(|entry| entry.target as usize);
    for target in instructions(units).filter_map(|it| it.target()).chain(handlers) {
        starts_block.get_mut(target).into_iter().for_each(|starts| *starts = true);
    }
    // The top of the stack, as far as this block pushed it.
    let mut stack = HeapVec::<Source>::new();
    let mut start = 0;
    while let Some(instruction) = Instruction::decode(units, start).filter(|it| it.end() <= units.len()) {
        let Instruction { opcode, arg, offset, .. } = instruction;
        if starts_block[start] {
            stack.clear();
        }
        start = instruction.end();
        units[offset + 1..start].fill(CodeUnit::CACHE);
        if !has_handler(opcode.byte()) {
            units[offset] = CodeUnit::CACHE;
        }
        if is_adaptive(opcode.byte()) {
            units[offset + COUNTER.0] = Counter::FIRST.as_unit();
        }
        if opcode == Opcode::JumpBackward {
            fuse_loop(units, instruction);
        }
        if opcode.is_conditional_jump() {
            fuse_branch(units, instruction);
        }
        if opcode == Opcode::Swap && (1..=stack.len()).contains(&(arg as usize)) {
            let length = stack.len();
            stack.swap(length - 1, length - arg as usize);
            continue;
        }
        for (depth, source) in std::iter::from_fn(|| stack.pop()).take(opcode.pops(arg) as usize).enumerate() {
            if accepts_tag(opcode, depth) {
                allow_tag(units, source, opcode);
            }
        }
        // Compiled code is entered at a `RESUME`, and expects only objects on the stack there.
        if opcode.is_jump() || opcode.is_exit() || opcode == Opcode::Resume || opcode.pushes(arg) > 16 {
            stack.clear();
        } else {
            stack.extend((0..opcode.pushes(arg)).map(|index| Source { offset, is_second: index == 1 }))?;
        }
    }
    Ok(())
}
