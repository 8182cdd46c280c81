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
    /// Towards zero, and to the nearest word if it is out of range.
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
    /// A C function's address, and then its arguments.
    Call(Option<Value>, Vec<Value>),
    /// Goes to the block if the test holds.
    Leave(Test, Block),
}

#[derive(Debug)]
pub(crate) enum Ending {
    Jump(Block, Vec<Value>),
    Return(Value),
}

#[derive(Default)]
pub(crate) struct Body {
    pub parameters: Vec<Value>,
    pub instructions: Vec<Instruction>,
    /// Only a block that is never reached may be left without one.
    pub ending: Option<Ending>,
    pub is_cold: bool,
}

/// A C function of words that returns a word. Its first block's parameters are its own.
pub struct Function {
    pub(crate) blocks: Vec<Body>,
    /// The kind of each computed value.
    pub(crate) kinds: Vec<Kind>,
    pub(crate) scratch_words: usize,
    pub(crate) current: Block,
    pub(crate) size: usize,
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
    pub fn successors(&self) -> impl Iterator<Item = Block> {
        let sideways = self.instructions.iter().filter_map(|instruction| match instruction {
            Instruction::Checked(.., block) | Instruction::Leave(_, block) => Some(*block),
            _ => None,
        });
        sideways.chain(if let Some(Ending::Jump(block, _)) = self.ending { Some(block) } else { None })
    }
}
