//! Code units, and decoding them into instructions.

use crate::{Opcode, Operand, op};

/// The unit in which code is measured: an opcode with its argument, or a piece of inline cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C, align(2))]
pub struct CodeUnit {
    pub opcode: u8,
    pub arg: u8,
}

const _: () = assert!(size_of::<CodeUnit>() == 2 && align_of::<CodeUnit>() == 2);
const _: () = assert!(std::mem::offset_of!(CodeUnit, opcode) == 0 && std::mem::offset_of!(CodeUnit, arg) == 1);

impl CodeUnit {
    pub const CACHE: Self = Self::new(op::CACHE, 0);

    pub const fn new(opcode: u8, arg: u8) -> Self {
        Self { opcode, arg }
    }

    /// The units in `co_code`. An odd last byte is left out.
    pub fn from_bytes(bytes: &[u8]) -> impl ExactSizeIterator<Item = Self> {
        bytes.as_chunks().0.iter().map(|&[opcode, arg]| Self { opcode, arg })
    }

    pub const fn to_bytes(self) -> [u8; 2] {
        [self.opcode, self.arg]
    }
}

/// A decoded instruction. Offsets count code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The whole argument, with what `EXTENDED_ARG` prefixes add.
    pub arg: u32,
    /// Where its first prefix is, which is where jumps arrive.
    pub start: usize,
    /// Where the opcode itself is.
    pub offset: usize,
}

impl Instruction {
    /// Reads the instruction that begins at `start`: `None` past the end, or if the opcode is not in the table.
    pub fn decode(units: &[CodeUnit], start: usize) -> Option<Self> {
        let mut arg = 0u32;
        for (offset, unit) in (start..).zip(units.get(start..)?) {
            arg = arg << 8 | u32::from(unit.arg);
            if unit.opcode != op::EXTENDED_ARG {
                return Some(Self { opcode: Opcode::from_byte(unit.opcode)?, arg, start, offset });
            }
        }
        None
    }

    /// Reads the instruction whose opcode, after any prefixes, is at `offset`.
    pub fn with_opcode_at(units: &[CodeUnit], offset: usize) -> Option<Self> {
        let prefixes = units.get(..offset)?.iter().rev().take_while(|unit| unit.opcode == op::EXTENDED_ARG).count();
        Self::decode(units, offset - prefixes)
    }

    /// Where the next instruction starts.
    pub fn end(&self) -> usize {
        self.offset + 1 + self.opcode.cache_size()
    }

    /// The offset that it refers to: `None` if it is no jump, or aims before the start of the code.
    pub fn target(&self) -> Option<usize> {
        match self.opcode.operand() {
            Operand::Forward => self.end().checked_add(self.arg as usize),
            Operand::Backward => self.end().checked_sub(self.arg as usize),
            _ => None,
        }
    }
}

/// The instructions of unspecialized code, up to the first that cannot be decoded.
pub fn instructions(units: &[CodeUnit]) -> impl Iterator<Item = Instruction> {
    std::iter::successors(Instruction::decode(units, 0), |previous| Instruction::decode(units, previous.end()))
}
