//! Finding the blocks that can be reached, and the values that something with an effect depends on.

use crate::ir::{Block, Ending, Function, Instruction, Operation, Value};

pub(crate) struct Needed {
    /// Each comes after those that dominate it.
    pub blocks: Vec<Block>,
    values: Vec<bool>,
}

impl Needed {
    pub fn keeps(&self, instruction: &Instruction) -> bool {
        !matches!(*instruction, Instruction::Compute(Value::Computed(index), _) if !self.values[index as usize])
    }
}

/// Where a value that can be left out comes from.
#[derive(Clone)]
enum Source {
    Operation(Operation),
    Arguments(Vec<Value>),
}

impl Function {
    fn reverse_postorder(&self) -> Vec<Block> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.blocks.len()]);
        let mut path = vec![(Block(0), self.blocks[0].successors())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.find(|next| !std::mem::replace(&mut is_seen[next.0 as usize], true)) {
                Some(next) => path.push((next, self.blocks[next.0 as usize].successors())),
                None => (order.push(*block), _ = path.pop()).0,
            }
        }
        order.reverse();
        order
    }

    pub(crate) fn needed(&self) -> Needed {
        let blocks = self.reverse_postorder();
        let mut sources = vec![Source::Arguments(Vec::new()); self.kinds.len()];
        let mut wanted = self.blocks[0].parameters.clone();
        for body in blocks.iter().map(|block| &self.blocks[block.0 as usize]) {
            for instruction in &body.instructions {
                match *instruction {
                    Instruction::Compute(Value::Computed(index), operation) => {
                        sources[index as usize] = Source::Operation(operation);
                    }
                    _ => instruction.each_operand(|operand| wanted.push(operand)),
                }
            }
            match body.ending() {
                Ending::Return(value) => wanted.push(*value),
                Ending::Exit(exit) => wanted.extend(self.exit_values(*exit)),
                Ending::Jump(target, arguments) => {
                    for (parameter, argument) in self.blocks[target.0 as usize].parameters.iter().zip(arguments) {
                        if let Value::Computed(index) = *parameter
                            && let Source::Arguments(all) = &mut sources[index as usize]
                        {
                            all.push(*argument);
                        }
                    }
                }
            }
        }
        let mut values = vec![false; self.kinds.len()];
        while let Some(value) = wanted.pop() {
            if let Value::Computed(index) = value
                && !std::mem::replace(&mut values[index as usize], true)
            {
                match &sources[index as usize] {
                    Source::Operation(operation) => operation.each_operand(|operand| wanted.push(operand)),
                    Source::Arguments(all) => wanted.extend(all),
                }
            }
        }
        Needed { blocks, values }
    }

    /// Takes out the operations that are not needed, and gives the blocks that can be reached. A parameter that is not
    /// needed stays, but is never live.
    pub(crate) fn prune(&mut self) -> Vec<Block> {
        let needed = self.needed();
        self.blocks.iter_mut().for_each(|body| body.instructions.retain(|instruction| needed.keeps(instruction)));
        needed.blocks
    }
}
