//! CPython's C API, for extension modules: in files that follow its headers.
//!
//! `#[export]` converts arguments and results as [`convert`] lays down. A function that takes raw pointers is unsafe in
//! one way: they must be as CPython's documentation of that function says.

#![allow(non_snake_case)]

mod abstract_object;
mod buffers;
mod build_value;
mod bytes;
mod calls;
mod code;
mod convert;
mod dicts;
mod errors;
mod exceptions;
mod format;
mod format_units;
mod former_names;
mod frames;
#[cfg(test)]
pub mod layouts;
mod memory;
mod modules;
mod numbers;
mod object;
mod operators;
mod parse_arguments;
mod sequences;
mod sets;
mod state;

mod type_slots;
mod unicode;
mod unsupported;
mod variadic;
mod warnings;

mod prelude {
    pub(super) use std::ffi::{CStr, c_char, c_void};

    pub(super) use rvm_macros::export;

    pub(super) use super::convert::{Borrowed, bad_call, items, store};
    pub(super) use super::variadic::{VaList, Variadic};
    pub(super) use crate::prelude::*;
}
