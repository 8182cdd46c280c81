//! The functions of `rvm.h`. Each checks its arguments, converts them and calls down.
//!
//! cbindgen makes the header from this folder, doc comments included. Every function is unsafe in the same way: its
//! pointers must be null or as the header describes them.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod abi;
mod arguments;
mod buffers;
mod classes;
mod code;
mod config;
mod containers;
mod coroutines;
mod data;
mod errors;
mod execution;
mod frames;
mod functions;
mod handles;
mod hooks;
mod lifetime;
mod limits;
mod modules;
mod objects;
mod remote;
mod services;
mod table;
mod threads;
mod values;
mod visitor;
mod vm;

pub use abi::*;
pub use buffers::*;
pub use classes::*;
pub use code::*;
pub use config::*;
pub use containers::*;
pub use coroutines::*;
pub use errors::*;
pub use execution::*;
pub use frames::*;
pub use functions::*;
pub use hooks::*;
pub use lifetime::*;
pub use limits::*;
pub use modules::*;
pub use objects::*;
pub use remote::*;
pub use services::*;
pub use table::*;
pub use threads::*;
pub use values::*;
pub use vm::rvm_vm;
