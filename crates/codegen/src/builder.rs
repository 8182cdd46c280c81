//! Adding to a function. Operations on constants are folded on the way.

use crate::ir::{Binary, Block, Body, Ending, Function, Instruction, Kind, Operation, Test, Unary, Value, Width};

impl Operation {
    /// The result, if it takes no work.
    pub fn fold(self) -> Option<Value> {
        use Binary::*;
        Some(match self {
            Self::Binary(operator, Value::Word(left), Value::Word(right)) => Value::Word(match operator {
                Add => left.wrapping_add(right),
                Subtract => left.wrapping_sub(right),
                Multiply => left.wrapping_mul(right),
                Index => left.wrapping_add(right.wrapping_mul(8)),
                And => left & right,
                Or => left | right,
                Xor => left ^ right,
                ShiftLeft => left.wrapping_shl(right as u32),
                ShiftRight => left.wrapping_shr(right as u32),
                RotateLeft => left.rotate_left(right as u32),
                _ => return None,
            }),
            Self::Binary(Add | Subtract | Index | Or | Xor | ShiftLeft | ShiftRight, left, Value::Word(0)) => left,
            Self::Binary(Multiply, left, Value::Word(1)) => left,
            Self::Unary(Unary::ToReal, Value::Word(word)) => (word as f64).into(),
            Self::Unary(Unary::ToBits, Value::Real(bits)) => Value::Word(bits as i64),
            Self::Select(test, first, second) => [second, first][usize::from(test.constant()?)],
            _ => return None,
        })
    }
}

impl Function {
    /// A function that is at the start of its first block. The two constants are for [`Self::exit`].
    pub fn new<const N: usize>(handler: Value, context: Value) -> (Self, [Value; N]) {
        let mut function = Self {
            blocks: vec![Body::default()],
            kinds: Vec::new(),
            scratch_words: 1,
            current: Block::FIRST,
            size: 0,
            exit_handler: [handler, context].map(|it| it.constant().expect("it is an address")),
            saved: Vec::new(),
            exit_starts: vec![0],
        };
        let parameters = std::array::from_fn(|_| function.parameter(Block(0), Kind::Word));
        (function, parameters)
    }

    /// How many instructions have been added.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn kind(&self, value: Value) -> Kind {
        match value {
            Value::Word(_) => Kind::Word,
            Value::Real(_) => Kind::Real,
            Value::Computed(index) => self.kinds[index as usize],
        }
    }

    fn value(&mut self, kind: Kind) -> Value {
        self.kinds.push(kind);
        Value::Computed(self.kinds.len() as u32 - 1)
    }

    fn body(&mut self, block: Block) -> &mut Body {
        &mut self.blocks[block.0 as usize]
    }

    /// A new block, which is as cold as the current one.
    pub fn block(&mut self) -> Block {
        let is_cold = self.body(self.current).is_cold;
        self.add_block(is_cold)
    }

    /// A cold block is laid out of the way.
    pub fn add_block(&mut self, is_cold: bool) -> Block {
        self.blocks.push(Body { is_cold, ..Body::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn parameter(&mut self, block: Block, kind: Kind) -> Value {
        let value = self.value(kind);
        self.body(block).parameters.push(value);
        value
    }

    pub fn current(&self) -> Block {
        self.current
    }

    /// Goes on at the end of a block, and gives the one that was current.
    pub fn switch_to(&mut self, block: Block) -> Block {
        std::mem::replace(&mut self.current, block)
    }

    fn push(&mut self, instruction: Instruction) {
        self.size += 1;
        let body = self.body(self.current);
        debug_assert!(body.ending.is_none());
        body.instructions.push(instruction);
    }

    fn end(&mut self, ending: Ending) {
        let earlier = self.body(self.current).ending.replace(ending);
        debug_assert!(earlier.is_none());
    }

    pub fn compute(&mut self, operation: Operation) -> Value {
        use {Binary::*, Unary::*};
        if let Some(value) = operation.fold() {
            return value;
        }
        let result = self.value(match operation {
            Operation::Unary(ToReal | FromBits | NegateReal | AbsoluteReal | SquareRoot, _)
            | Operation::Binary(AddReal | SubtractReal | MultiplyReal | DivideReal, ..)
            | Operation::Load(Width::Real, ..) => Kind::Real,
            _ => Kind::Word,
        });
        self.push(Instruction::Compute(result, operation));
        result
    }

    pub fn unary(&mut self, operator: Unary, operand: Value) -> Value {
        self.compute(Operation::Unary(operator, operand))
    }

    pub fn binary(&mut self, operator: Binary, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.compute(Operation::Binary(operator, left.into(), right.into()))
    }

    pub fn select(&mut self, test: Test, first: impl Into<Value>, second: impl Into<Value>) -> Value {
        self.compute(Operation::Select(test, first.into(), second.into()))
    }

    pub fn load(&mut self, width: Width, base: Value, offset: i32) -> Value {
        self.compute(Operation::Load(width, base, offset))
    }

    /// The address of at least that many words on the native stack. All uses share them.
    pub fn scratch(&mut self, words: usize) -> Value {
        self.scratch_words = self.scratch_words.max(words);
        self.compute(Operation::Scratch)
    }

    /// An addition, subtraction or multiplication, which leaves for a block if it overflows.
    pub fn checked(&mut self, operator: Binary, left: Value, right: Value, overflow: Block) -> Value {
        let result = self.value(Kind::Word);
        self.push(Instruction::Checked(result, operator, [left, right], overflow));
        result
    }

    pub fn store(&mut self, width: Width, base: Value, offset: i32, value: impl Into<Value>) {
        self.push(Instruction::Store(width, base, offset, value.into()));
    }

    /// Adds to a word, or half of one, in memory.
    pub fn adjust(&mut self, width: Width, base: Value, offset: i32, change: i32) {
        self.push(Instruction::Adjust(width, base, offset, change));
    }

    /// Adds one to the 32 bits at an address, unless they are negative.
    pub fn count_up(&mut self, counter: Value) {
        self.push(Instruction::Count(counter, None));
    }

    /// Likewise subtracts one, and goes to the block if that leaves zero.
    pub fn count_down(&mut self, counter: Value, if_zero: Block) {
        self.push(Instruction::Count(counter, Some(if_zero)));
    }

    /// Calls a C function. The value means nothing unless there is a result.
    pub fn call(&mut self, function: Value, arguments: &[Value], result: Option<Kind>) -> Value {
        let result = result.map(|kind| self.value(kind));
        self.push(Instruction::Call(result, [&[function], arguments].concat()));
        result.unwrap_or(Value::Word(0))
    }

    /// Goes to a block without parameters if the test holds, and otherwise on.
    pub fn leave_if(&mut self, test: Test, block: Block) {
        if test.constant() != Some(false) {
            self.push(Instruction::Leave(test, block));
        }
    }

    pub fn jump(&mut self, block: Block, arguments: &[Value]) {
        self.end(Ending::Jump(block, arguments.to_vec()));
    }

    pub fn return_value(&mut self, value: impl Into<Value>) {
        self.end(Ending::Return(value.into()));
    }

    /// Returns what the handler gives for its context, the exit's number and the address of some words. The values, which
    /// are computed ones, are among those. It takes no instruction to put them there.
    pub fn exit(&mut self, values: &[Value]) {
        self.end(Ending::Exit(self.exit_starts.len() as u32 - 1));
        self.saved.extend(values);
        self.exit_starts.push(self.saved.len() as u32);
    }

    /// How many values the exits so far have.
    pub fn saved_count(&self) -> usize {
        self.saved.len()
    }
}
