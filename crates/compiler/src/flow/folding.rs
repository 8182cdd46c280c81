//! Instructions whose operands are constants.

use num_traits::ToPrimitive;
use rvm_bytecode::{BinaryOperator, Constant, Intrinsic1, Opcode, Opcode::*};

use super::{Instruction, NOWHERE};
use crate::codegen::MAX_STACK_USE;
use crate::constants::{self, Pool, Unary, frozen_set, is_true};

/// Shorter lists and sets are cheaper to build from their items than from a constant.
const MIN_COPIED_LENGTH: usize = 3;

impl Instruction {
    fn constant(&self, pool: &Pool) -> Option<Constant> {
        match self.opcode {
            LoadConst => Some(pool.get(self.arg).clone()),
            LoadSmallInt => Some(Constant::int(self.arg)),
            _ => None,
        }
    }

    fn load(&mut self, value: Constant, pool: &mut Pool) {
        match small_int(&value) {
            Some(small) => self.set(LoadSmallInt, small),
            None => self.set(LoadConst, pool.add(value)),
        }
    }
}

fn small_int(value: &Constant) -> Option<u32> {
    let Constant::Int(value) = value else { return None };
    value.to_u8().map(u32::from)
}

/// Decides the tests of constants, and gives small integers and tests for `None` their own instructions.
pub fn test_constants(instructions: &mut [Instruction], pool: &mut Pool) {
    let mut index_on_top = None;
    for index in 0..instructions.len() {
        let [first, rest @ ..] = &mut instructions[index..] else { break };
        if let Some(small) = (first.opcode == LoadConst).then(|| small_int(pool.get(first.arg))).flatten() {
            first.set(LoadSmallInt, small);
        }
        index_on_top = match (first.opcode, first.arg) {
            (LoadConst, arg) => Some(arg),
            (Copy, 1) => index_on_top,
            _ => None,
        };
        let truth = match index_on_top {
            Some(index) => is_true(pool.get(index)),
            None if first.opcode == LoadSmallInt => first.arg != 0,
            None => continue,
        };
        let [second, rest @ ..] = rest else { break };
        match second.opcode {
            PopJumpIfFalse | PopJumpIfTrue | JumpIfFalse | JumpIfTrue => {
                if second.opcode.is_conditional_jump() {
                    first.erase();
                }
                if truth == matches!(second.opcode, PopJumpIfTrue | JumpIfTrue) {
                    second.opcode = Jump;
                } else {
                    second.erase();
                }
            }
            ToBool => {
                first.erase();
                second.load(Constant::Bool(truth), pool);
            }
            IsOp if index_on_top.is_some_and(|index| matches!(pool.get(index), Constant::None)) => {
                let conversions = usize::from(rest.first().is_some_and(|next| next.opcode == ToBool));
                rest[..conversions].iter_mut().for_each(Instruction::erase);
                if let Some(branch) =
                    rest.get_mut(conversions).filter(|next| matches!(next.opcode, PopJumpIfFalse | PopJumpIfTrue))
                {
                    let on_none = (second.arg == 0) == (branch.opcode == PopJumpIfTrue);
                    branch.opcode = if on_none { PopJumpIfNone } else { PopJumpIfNotNone };
                    first.erase();
                    second.erase();
                }
            }
            _ => {}
        }
    }
}

/// Replaces the instruction at `index` with its result, if that is known.
pub fn fold(instructions: &mut [Instruction], index: usize, pool: &mut Pool) -> Option<()> {
    let is_only_read = instructions.get(index + 1).is_some_and(|next| matches!(next.opcode, GetIter | ContainsOp));
    let (instruction, before) = instructions[..=index].split_last_mut()?;
    let length = instruction.arg as usize;
    let unary = |operator| {
        let (start, operands) = operands(before, 1, pool)?;
        Some((start, constants::unary(operator, &operands[0])?))
    };
    let (start, result) = match instruction.opcode {
        UnaryNegative => unary(Unary::Negative)?,
        UnaryInvert => unary(Unary::Invert)?,
        UnaryNot => unary(Unary::Not)?,
        CallIntrinsic1 => match Intrinsic1::from_arg(instruction.arg)? {
            Intrinsic1::UnaryPositive => unary(Unary::Positive)?,
            Intrinsic1::ListToTuple => gathered_constants(before, BuildList, pool)?,
            _ => return None,
        },
        ListAppend | SetAdd if is_only_read => {
            let build = if instruction.opcode == ListAppend { BuildList } else { BuildSet };
            let (start, result) = gathered_constants(&instructions[..=index], build, pool)?;
            discard(&mut instructions[start..=index]);
            instructions[index].load(result, pool);
            return Some(());
        }
        BinaryOp => {
            let (start, operands) = operands(before, 2, pool)?;
            (start, constants::binary(BinaryOperator::from_arg(instruction.arg)?, &operands[0], &operands[1])?)
        }
        BuildTuple | BuildList | BuildSet if length <= MAX_STACK_USE => {
            if instruction.opcode == BuildList && is_only_read {
                instruction.opcode = BuildTuple;
            }
            if instruction.opcode != BuildTuple && !is_only_read && length < MIN_COPIED_LENGTH {
                return None;
            }
            let (start, items) = operands(before, length, pool)?;
            (start, if instruction.opcode == BuildSet { frozen_set(items) } else { Constant::tuple(items) })
        }
        _ => return None,
    };
    discard(&mut before[start..]);
    match (instruction.opcode, before) {
        (BuildList | BuildSet, [.., build, load]) if !is_only_read => {
            build.set(instruction.opcode, 0);
            build.span = instruction.span;
            load.load(result, pool);
            instruction.set(if instruction.opcode == BuildList { ListExtend } else { SetUpdate }, 1);
        }
        _ => instruction.load(result, pool),
    }
    Some(())
}

fn discard(instructions: &mut [Instruction]) {
    for instruction in instructions.iter_mut().filter(|instruction| instruction.opcode != Nop) {
        instruction.erase();
        instruction.span = NOWHERE;
    }
}

fn backwards(instructions: &[Instruction]) -> impl Iterator<Item = (usize, &Instruction)> {
    instructions.iter().enumerate().rev().filter(|(_, instruction)| instruction.opcode != Nop)
}

/// The `count` constants that `instructions` end by loading, and where that starts.
fn operands(instructions: &[Instruction], count: usize, pool: &Pool) -> Option<(usize, Vec<Constant>)> {
    let (mut start, mut values) = (instructions.len(), Vec::new());
    for (index, instruction) in backwards(instructions).take(count) {
        values.push(instruction.constant(pool)?);
        start = index;
    }
    values.reverse();
    (values.len() == count).then_some((start, values))
}

/// The tuple or frozen set of the constants that `instructions` end by adding to a new list or set, and where that starts.
fn gathered_constants(instructions: &[Instruction], build: Opcode, pool: &Pool) -> Option<(usize, Constant)> {
    let (mut steps, mut values) = (backwards(instructions), Vec::new());
    loop {
        let (index, step) = steps.next()?;
        match (build, step.opcode, step.arg) {
            (BuildList, ListAppend, 1) | (BuildSet, SetAdd, 1) => values.push(steps.next()?.1.constant(pool)?),
            (BuildList, BuildList, 0) => return Some((index, Constant::tuple(values.into_iter().rev()))),
            (BuildSet, BuildSet, 0) => return Some((index, frozen_set(values.into_iter().rev()))),
            _ => return None,
        }
    }
}
