//! The registers, and what C functions do with them.

use crate::ir::Kind;

/// The sixteen for words by their numbers, and then the sixteen for doubles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Register(u8);

macro_rules! registers {
    ($($name:ident)*) => {
        #[allow(clippy::upper_case_acronyms)]
        enum Numbering { $($name),* }
        $(pub const $name: Register = Register(Numbering::$name as u8);)*
    };
}

registers!(RAX RCX RDX RBX RSP RBP RSI RDI R8 R9 R10 R11 R12 R13 R14 R15);

pub const fn xmm(number: u8) -> Register {
    Register(16 + number)
}

/// With `RAX` and `R11`, it never has a value for longer than one instruction.
pub const REAL_SCRATCH: Register = xmm(if cfg!(windows) { 5 } else { 15 });

pub(crate) struct Convention {
    /// For arguments, in order.
    pub words: &'static [Register],
    /// Whether an argument uses up a register of both kinds.
    pub is_positional: bool,
    /// The words that a callee may write above its return address.
    pub shadow_words: usize,
    /// Those that arguments need least come first.
    changed: &'static [Register],
    pub preserved: &'static [Register],
}

pub(crate) const CONVENTION: Convention = match cfg!(windows) {
    true => Convention {
        words: &[RCX, RDX, R8, R9],
        is_positional: true,
        shadow_words: 4,
        changed: &[R10, R9, R8, RDX, RCX],
        preserved: &[RBX, RBP, RSI, RDI, R14, R15, R12, R13],
    },
    false => Convention {
        words: &[RDI, RSI, RDX, RCX],
        is_positional: false,
        shadow_words: 0,
        changed: &[RCX, RDX, RSI, RDI, R8, R9, R10],
        preserved: &[RBX, RBP, R14, R15, R12, R13],
    },
};

impl Convention {
    pub fn allocatable(&self, kind: Kind) -> impl Iterator<Item = Register> {
        let (words, reals) = match kind {
            Kind::Word => ([self.changed, self.preserved], 0..0),
            Kind::Real => ([&[][..]; 2], xmm(0).0..REAL_SCRATCH.0),
        };
        words.into_iter().flatten().copied().chain(reals.map(Register))
    }
}

impl Register {
    pub const COUNT: usize = 32;

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// What instructions know it by.
    pub fn number(self) -> u8 {
        self.0 % 16
    }

    pub fn kind(self) -> Kind {
        if self.0 < 16 { Kind::Word } else { Kind::Real }
    }

    pub fn is_preserved(self) -> bool {
        CONVENTION.preserved.contains(&self)
    }
}
