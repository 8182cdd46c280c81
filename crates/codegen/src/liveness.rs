//! Which values are still to be used at the start of each block, and what that says about where to keep them.

use crate::ir::{Block, Ending, Function, Instruction, Value};

pub(crate) struct Lives {
    /// By block. Its parameters are among them.
    at_start: Vec<Box<[u32]>>,
    /// By value: whether it outlasts a call in a block that is not cold.
    pub crosses_call: Vec<bool>,
    live: Set,
}

/// A set of values that is quick to empty and to go through.
struct Set {
    members: Vec<u32>,
    /// By value. It means nothing for one that is not a member.
    positions: Vec<u32>,
}

impl Set {
    fn position(&self, value: u32) -> Option<usize> {
        Some(self.positions[value as usize] as usize).filter(|&position| self.members.get(position) == Some(&value))
    }

    fn insert(&mut self, value: u32) -> bool {
        let is_new = self.position(value).is_none();
        if is_new {
            self.positions[value as usize] = self.members.len() as u32;
            self.members.push(value);
        }
        is_new
    }

    fn remove(&mut self, value: u32) -> bool {
        let Some(position) = self.position(value) else { return false };
        self.members.swap_remove(position);
        if let Some(&moved) = self.members.get(position) {
            self.positions[moved as usize] = position as u32;
        }
        true
    }
}

impl Function {
    /// What a jump gives for a value that its target starts with.
    pub(crate) fn passed(&self, target: Block, arguments: &[Value], value: u32) -> Value {
        let position = self[target].parameters.iter().position(|&parameter| parameter == Value::Computed(value));
        position.map_or(Value::Computed(value), |position| arguments[position])
    }
}

impl Lives {
    /// The function has been pruned, and each block comes after those that dominate it.
    pub fn of(function: &Function, blocks: &[Block]) -> Self {
        let count = function.kinds.len();
        let live = Set { members: Vec::new(), positions: vec![0; count] };
        let mut lives =
            Self { at_start: vec![Box::default(); function.blocks.len()], crosses_call: vec![false; count], live };
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &block in blocks.iter().rev() {
                lives.trace(function, block, |_, _| {});
                if lives.live.members.len() != lives.at_start(block).len() {
                    lives.at_start[block.0 as usize] = lives.live.members.as_slice().into();
                    has_grown = true;
                }
            }
        }
        lives
    }

    pub fn at_start(&self, block: Block) -> &[u32] {
        &self.at_start[block.0 as usize]
    }

    /// Goes through a block backwards, and shows each value with the index of the last instruction that needs it,
    /// unless the ending does.
    pub fn trace(&mut self, function: &Function, block: Block, mut show_last: impl FnMut(usize, u32)) {
        let (Self { at_start, crosses_call, live }, body) = (self, &function[block]);
        live.members.clear();
        let mut need = |value: Value| value.number().into_iter().for_each(|value| _ = live.insert(value));
        match body.ending() {
            Ending::Jump(target, arguments) => {
                at_start[target.0 as usize].iter().for_each(|&value| need(function.passed(*target, arguments, value)));
            }
            Ending::Return(value) => need(*value),
            Ending::Exit(exit) => function.exit_values(*exit).iter().copied().for_each(need),
        }
        for (index, instruction) in body.instructions.iter().enumerate().rev() {
            if let Some(unused) = instruction.result().and_then(Value::number).filter(|&result| !live.remove(result)) {
                show_last(index, unused);
            }
            if matches!(instruction, Instruction::Call(..)) && !body.is_cold {
                live.members.iter().for_each(|&value| crosses_call[value as usize] = true);
            }
            let mut need = |value: u32| {
                if live.insert(value) {
                    show_last(index, value);
                }
            };
            instruction.each_operand(|operand| operand.number().into_iter().for_each(&mut need));
            instruction.side_exit().iter().flat_map(|it| &at_start[it.0 as usize]).copied().for_each(need);
        }
    }
}
