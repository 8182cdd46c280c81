//! The intermediate form of rvm's JIT, and its translation to machine code.
//!
//! The form is SSA over machine words and doubles. It knows nothing of Python, and only `x64` knows the processor.

#![forbid(unsafe_code)]

mod allocator;
mod builder;
mod ir;
mod liveness;
mod print;
mod prune;
mod x64;

pub use ir::{Binary, Block, Function, Kind, Operation, Relation, Test, Unary, Value, Width};
pub use x64::compile;

pub struct MachineCode {
    /// They start with the entry, and work at any address.
    pub bytes: Vec<u8>,
    /// For each value of each exit in turn, which of the saved words has it: see [`Function::exit`].
    pub exit_places: Vec<u16>,
}
