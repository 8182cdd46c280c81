//! The intermediate form of rvm's JIT, and its translation to machine code.
//!
//! The form is SSA over machine words and doubles. It knows nothing of Python, and only `cranelift.rs` knows the back end.

#![forbid(unsafe_code)]

mod builder;
mod cranelift;
mod ir;
mod print;
mod prune;

pub use cranelift::compile;
pub use ir::{Binary, Block, Function, Kind, Operation, Relation, Test, Unary, Value, Width};
