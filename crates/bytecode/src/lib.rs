//! CPython 3.14's bytecode as plain data: instructions, their operands, the tables that go with them, and the form in
//! which marshal stores them.

#![forbid(unsafe_code)]

pub mod borrows;
mod code;
pub mod exception_table;
mod instruction;
pub mod line_table;
pub mod marshal;
mod opcode;
mod operand;
pub mod verify;

pub use code::{Code, Constant, code_flag, local_kind};
pub use instruction::{CodeUnit, Instruction, instructions};
pub use opcode::{Opcode, Operand, op};
pub use operand::{
    BinaryOperator, CommonConstant, Comparison, Conversion, FunctionAttribute, Intrinsic1, Intrinsic2, ResumePoint,
    SpecialMethod,
};
