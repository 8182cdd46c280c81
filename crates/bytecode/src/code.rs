//! Compiled code and its constants, independent of any runtime.

use std::rc::Rc;

use num_bigint::BigInt;

use crate::CodeUnit;

/// The bits of `co_flags`.
pub mod code_flag {
    pub const OPTIMIZED: u32 = 0x1;
    pub const NEW_LOCALS: u32 = 0x2;
    pub const VARARGS: u32 = 0x4;
    pub const VARKEYWORDS: u32 = 0x8;
    pub const NESTED: u32 = 0x10;
    pub const GENERATOR: u32 = 0x20;
    pub const COROUTINE: u32 = 0x80;
    pub const ITERABLE_COROUTINE: u32 = 0x100;
    pub const ASYNC_GENERATOR: u32 = 0x200;
    pub const FUTURE_BARRY_AS_BDFL: u32 = 0x40_0000;
    pub const FUTURE_ANNOTATIONS: u32 = 0x100_0000;
    pub const HAS_DOCSTRING: u32 = 0x400_0000;
    pub const METHOD: u32 = 0x800_0000;

    /// Code with one of these can suspend.
    pub const ANY_GENERATOR: u32 = GENERATOR | COROUTINE | ASYNC_GENERATOR;
    /// Every `__future__` feature, those that are always on included.
    pub const ANY_FUTURE: u32 = 0x1FE_0000;
}

/// The bits that describe each variable of a frame.
pub mod local_kind {
    pub const POSITIONAL: u8 = 0x02;
    pub const KEYWORD: u8 = 0x04;
    pub const VARIADIC: u8 = 0x08;
    /// The variable of a comprehension that was inlined into a module or class.
    pub const HIDDEN: u8 = 0x10;
    pub const LOCAL: u8 = 0x20;
    pub const CELL: u8 = 0x40;
    pub const FREE: u8 = 0x80;
}

/// A member of `co_consts`. Cloning one is cheap, and shares its contents.
#[derive(Clone, Debug)]
pub enum Constant {
    None,
    Ellipsis,
    Bool(bool),
    Int(Rc<BigInt>),
    Float(f64),
    Complex(f64, f64),
    /// UTF-8 in which each surrogate may appear as three bytes, as `surrogatepass` writes it.
    Str(Rc<[u8]>),
    Bytes(Rc<[u8]>),
    Tuple(Rc<[Constant]>),
    /// The members in source order. Those that are equal are merged when the set is built.
    FrozenSet(Rc<[Constant]>),
    /// Start, stop and step.
    Slice(Rc<[Constant; 3]>),
    Code(Rc<Code>),
}

impl Constant {
    pub fn int(value: impl Into<BigInt>) -> Self {
        Self::Int(Rc::new(value.into()))
    }

    pub fn str(text: &str) -> Self {
        Self::Str(text.as_bytes().into())
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(items.into_iter().collect())
    }
}

/// Everything in a code object but its file name, which all the code from one compilation shares.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub name: Rc<str>,
    pub qualified_name: Rc<str>,
    /// See [`code_flag`].
    pub flags: u32,
    /// Positional parameters, the positional-only ones included.
    pub argument_count: u32,
    pub positional_only_count: u32,
    pub keyword_only_count: u32,
    pub stack_size: u32,
    pub first_line: i32,
    pub units: Vec<CodeUnit>,
    pub constants: Vec<Constant>,
    pub names: Vec<Rc<str>>,
    /// The frame's variables: locals, then cells that are not also locals, then free variables.
    pub local_names: Vec<Rc<str>>,
    /// The [`local_kind`] bits of each of them.
    pub local_kinds: Vec<u8>,
    pub line_table: Vec<u8>,
    pub exception_table: Vec<u8>,
}
