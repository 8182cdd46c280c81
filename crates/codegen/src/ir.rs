//! Values, operations and blocks.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// A 64-bit integer or an address.
    Word,
    Real,
}

/// An operand. Constants belong to no block, so they never hold a register for long.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Value {
    Word(i64),
    /// The bits of a double.
    Real(u64),
    Computed(u32),
}

impl Value {
    pub fn constant(self) -> Option<i64> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    pub(crate) fn number(self) -> Option<u32> {
        if let Self::Computed(number) = self { Some(number) } else { None }
    }

    pub fn address<T>(pointer: *const T) -> Self {
        Self::Word(pointer.expose_provenance() as i64)
    }
}

impl From<i64> for Value {
    fn from(word: i64) -> Self {
        Self::Word(word)
    }
}

impl From<f64> for Value {
    fn from(real: f64) -> Self {
        Self::Real(real.to_bits())
    }
}

/// How a value lies in memory. The integers are all words once they are loaded.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Width {
    U8,
    U32,
    I32,
    Word,
    Real,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unary {
    ToReal,
    /// Towards zero. The result must fit a word.
    Truncate,
    ToBits,
    FromBits,
    NegateReal,
    AbsoluteReal,
    SquareRoot,
}

/// Those on words wrap round. A shift's count must be below 64, and a divisor positive.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    /// Towards zero.
    Divide,
    /// The address of the word that is `right` words after `left`.
    Index,
    And,
    Or,
    Xor,
    ShiftLeft,
    /// It keeps the sign.
    ShiftRight,
    RotateLeft,
    AddReal,
    SubtractReal,
    MultiplyReal,
    DivideReal,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Relation {
    Equal,
    Less,
    /// Less, without sign.
    Below,
    /// The two words have no bit in common.
    Disjoint,
    EqualReal,
    LessReal,
    AtMostReal,
}

/// A condition, which is worked out where it is used.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Test {
    pub relation: Relation,
    pub left: Value,
    pub right: Value,
    pub is_negated: bool,
}

impl Relation {
    pub fn of(self, left: impl Into<Value>, right: impl Into<Value>) -> Test {
        Test { relation: self, left: left.into(), right: right.into(), is_negated: false }
    }
}

impl Test {
    pub fn always(outcome: bool) -> Self {
        Relation::Equal.of(1, i64::from(outcome))
    }

    /// The outcome, if it does not depend on anything.
    pub fn constant(self) -> Option<bool> {
        let holds = match (self.relation, self.left, self.right) {
            (Relation::Equal, Value::Word(left), Value::Word(right)) => left == right,
            (Relation::Less, Value::Word(left), Value::Word(right)) => left < right,
            (Relation::Below, Value::Word(left), Value::Word(right)) => (left as u64) < right as u64,
            (Relation::Disjoint, Value::Word(left), Value::Word(right)) => left & right == 0,
            (Relation::EqualReal, Value::Real(left), Value::Real(right)) => {
                f64::from_bits(left) == f64::from_bits(right)
            }
            (Relation::Equal, left, right) if left == right => true,
            _ => return None,
        };
        Some(holds != self.is_negated)
    }
}

impl std::ops::Not for Test {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

/// What gives a value and has no effect, so that it can be shared or left out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operation {
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    /// Between two words.
    Select(Test, Value, Value),
    /// It must not fault.
    Load(Width, Value, i32),
    /// The address of the function's scratch words.
    Scratch,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Block(pub(crate) u32);

impl Block {
    pub const FIRST: Self = Self(0);
}

#[derive(Debug)]
pub(crate) enum Instruction {
    Compute(Value, Operation),
    /// `Add`, `Subtract` or `Multiply`, which leaves for the block if it overflows.
    Checked(Value, Binary, [Value; 2], Block),
    Store(Width, Value, i32, Value),
    /// Adds to a word, or half of one, in memory.
    Adjust(Width, Value, i32, i32),
    /// Unless the 32 bits at an address are negative, adds one to them. With a block it subtracts one instead, and goes
    /// there if that leaves zero.
    Count(Value, Option<Block>),
    /// A C function's address, and then up to four arguments.
    Call(Option<Value>, Vec<Value>),
    /// Goes to the block if the test holds.
    Leave(Test, Block),
}

#[derive(Debug)]
pub(crate) enum Ending {
    Jump(Block, Vec<Value>),
    Return(Value),
    /// See [`Function::exit`].
    Exit(u32),
}

#[derive(Default)]
pub struct Body {
    pub(crate) parameters: Vec<Value>,
    pub(crate) instructions: Vec<Instruction>,
    /// Only a block that is never reached may be left without one.
    pub(crate) ending: Option<Ending>,
    pub(crate) is_cold: bool,
}

/// A C function of words that returns a word. Its first block's parameters are its own.
pub struct Function {
    pub(crate) blocks: Vec<Body>,
    /// The kind of each computed value.
    pub(crate) kinds: Vec<Kind>,
    pub(crate) scratch_words: usize,
    pub(crate) current: Block,
    pub(crate) size: usize,
    /// The address of a C function, and its first argument.
    pub(crate) exit_handler: [i64; 2],
    /// The values of all the exits, and where those of each start. The last start is the end.
    pub(crate) saved: Vec<Value>,
    pub(crate) exit_starts: Vec<u32>,
}

impl Function {
    pub(crate) fn exit_values(&self, exit: u32) -> &[Value] {
        &self.saved[self.exit_starts[exit as usize] as usize..self.exit_starts[exit as usize + 1] as usize]
    }
}

impl std::ops::Index<Block> for Function {
    type Output = Body;

    fn index(&self, block: Block) -> &Body {
        &self.blocks[block.0 as usize]
    }
}

impl Instruction {
    pub fn result(&self) -> Option<Value> {
        match *self {
            Self::Compute(result, _) | Self::Checked(result, ..) => Some(result),
            Self::Call(result, _) => result,
            _ => None,
        }
    }

    pub fn each_operand(&self, mut visit: impl FnMut(Value)) {
        match *self {
            Self::Compute(_, operation) => operation.each_operand(visit),
            Self::Checked(_, _, operands, _) => operands.into_iter().for_each(visit),
            Self::Store(_, base, _, value) => [base, value].into_iter().for_each(visit),
            Self::Adjust(_, address, ..) | Self::Count(address, _) => visit(address),
            Self::Call(_, ref operands) => operands.iter().copied().for_each(visit),
            Self::Leave(test, _) => [test.left, test.right].into_iter().for_each(visit),
        }
    }

    /// The block that it may go to instead of going on.
    pub fn side_exit(&self) -> Option<Block> {
        match *self {
            Self::Checked(.., block) | Self::Leave(_, block) => Some(block),
            Self::Count(_, block) => block,
            _ => None,
        }
    }
}

impl Operation {
    pub(crate) fn each_operand(self, mut visit: impl FnMut(Value)) {
        match self {
            Self::Unary(_, operand) | Self::Load(_, operand, _) => visit(operand),
            Self::Binary(_, left, right) => [left, right].into_iter().for_each(visit),
            Self::Select(test, first, second) => [test.left, test.right, first, second].into_iter().for_each(visit),
            Self::Scratch => {}
        }
    }
}

impl Body {
    pub(crate) fn ending(&self) -> &Ending {
        self.ending.as_ref().expect("a block that is reached has an ending")
    }

    pub(crate) fn successors(&self) -> impl Iterator<Item = Block> {
        let sideways = self.instructions.iter().filter_map(Instruction::side_exit);
        sideways.chain(if let Some(Ending::Jump(block, _)) = self.ending { Some(block) } else { None })
    }
}
