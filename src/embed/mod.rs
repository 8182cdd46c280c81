//! The functions of `rvm.h`. Each checks its arguments, converts them and calls down.
//!
//! cbindgen makes the header from this folder, doc comments included. Every function is unsafe in the same way: its
//! pointers must be null or as the header describes them.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod abi;
mod arguments;
mod config;
mod execution;
mod frames;
mod functions;
mod handles;
mod lifetime;
mod limits;
mod remote;
mod table;
mod threads;
mod values;
mod visitor;
mod vm;

pub use abi::*;
pub use config::*;
pub use execution::*;
pub use frames::*;
pub use functions::*;
pub use lifetime::*;
pub use limits::*;
pub use remote::*;
pub use table::*;
pub use threads::*;
pub use values::*;
pub use vm::rvm_vm;
