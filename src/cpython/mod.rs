//! CPython's C API, for extension modules: in files that follow its headers.
//!
//! `#[export]` converts arguments and results as [`convert`] lays down. A function that takes raw pointers is unsafe in
//! one way: they must be as CPython's documentation of that function says.

#![allow(non_snake_case)]

mod abstract_object;
mod build_value;
mod bytes;
mod code;
mod containers;
mod convert;
mod errors;
mod format;
mod frames;
#[cfg(test)]
pub mod layouts;
mod memory;
mod modules;
mod numbers;
mod object;
mod parse_arguments;
mod state;
mod system;
mod type_slots;
mod unicode;
mod unsupported;
mod variadic;

mod prelude {
    pub(super) use std::ffi::{CStr, c_char, c_void};

    pub(super) use rvm_macros::export;

    pub(super) use super::convert::{Borrowed, bad_call, items, store};
    pub(super) use super::variadic::Variadic;
    pub(super) use crate::prelude::*;
}
