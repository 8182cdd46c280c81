//! The text form of a function, without what is not needed.

use std::fmt::{Display, Formatter, Result};

use crate::ir::{Block, Ending, Function, Instruction, Operation, Test, Value};

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match *self {
            Self::Word(word @ -0xffff..=0xffff) => write!(out, "{word}"),
            Self::Word(word) => write!(out, "{word:#x}"),
            Self::Real(bits) => write!(out, "{:?}", f64::from_bits(bits)),
            Self::Computed(index) => write!(out, "v{index}"),
        }
    }
}

impl Display for Block {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        write!(out, "b{}", self.0)
    }
}

impl Display for Test {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        write!(out, "{}{:?}({}, {})", if self.is_negated { "not " } else { "" }, self.relation, self.left, self.right)
    }
}

impl Display for Operation {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Unary(operator, operand) => write!(out, "{operator:?}({operand})"),
            Self::Binary(operator, left, right) => write!(out, "{operator:?}({left}, {right})"),
            Self::Select(test, first, second) => write!(out, "{first} if {test} else {second}"),
            Self::Load(width, base, offset) => write!(out, "{width:?}[{base} + {offset}]"),
            Self::Scratch => write!(out, "scratch"),
        }
    }
}

fn list(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}

impl Display for Instruction {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Compute(result, operation) => write!(out, "{result} = {operation}"),
            Self::Checked(result, operator, operands, overflow) => {
                write!(out, "{result} = {operator:?}({}) or go to {overflow}", list(operands))
            }
            Self::Store(width, base, offset, value) => write!(out, "{width:?}[{base} + {offset}] = {value}"),
            Self::Adjust(width, base, offset, change) => write!(out, "{width:?}[{base} + {offset}] += {change}"),
            Self::Count(counter, None) => write!(out, "count {counter} up"),
            Self::Count(counter, Some(block)) => write!(out, "count {counter} down, and at zero go to {block}"),
            Self::Call(result, operands) => {
                result.iter().try_for_each(|result| write!(out, "{result} = "))?;
                write!(out, "call {}({})", operands[0], list(&operands[1..]))
            }
            Self::Leave(test, block) => write!(out, "if {test} go to {block}"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let needed = self.needed();
        let mut blocks: Vec<_> = needed.blocks.iter().map(|&block| (block, &self.blocks[block.0 as usize])).collect();
        blocks.sort_by_key(|(_, body)| body.is_cold);
        for (block, body) in blocks {
            writeln!(out, "{block}({}){}:", list(&body.parameters), if body.is_cold { " cold" } else { "" })?;
            body.instructions.iter().filter(|it| needed.keeps(it)).try_for_each(|it| writeln!(out, "    {it}"))?;
            match body.ending() {
                Ending::Jump(target, arguments) => writeln!(out, "    go to {target}({})", list(arguments))?,
                Ending::Return(value) => writeln!(out, "    return {value}")?,
                Ending::Exit(exit) => writeln!(out, "    exit {exit} with {}", list(self.exit_values(*exit)))?,
            }
        }
        Ok(())
    }
}
