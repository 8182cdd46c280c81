//! CPython's C API, for extension modules: in files that follow its headers.
//!
//! `#[export]` converts arguments and results as [`convert`] lays down. A function that takes raw pointers is unsafe in
//! one way: they must be as CPython's documentation of that function says.

#![allow(non_snake_case)]

mod abstract_object;
mod ascii;
mod attributes;
mod auditing;
mod buffers;
mod build_value;
mod bytes;
mod calls;
mod capsules;
mod code;
mod codecs;
mod complex;
mod config;
mod context;
mod convert;
mod descriptors;
mod dicts;
mod errors;
mod evaluation;
mod exceptions;
mod files;
mod float;
mod fork;
mod format;
mod former_names;
mod frames;
mod functions;
mod hash;
mod identifiers;
mod import;
mod interactive;
mod interpreters;
#[cfg(test)]
pub mod layouts;
mod lifecycle;
mod lifetimes;
mod locale;
mod locks;
mod long;
mod long_digits;
mod marshal;
mod memory;
mod modules;
mod monitoring;
mod object;
mod operators;
mod parameters;
mod parse_arguments;
mod perf_map;
mod refcount;
mod reporting;
mod running;
mod sequences;
mod sets;
mod signals;
mod state;
mod struct_sequences;
mod system;
mod threads;
mod time;
mod type_slots;
mod type_spec;
mod types;
mod unicode;
mod unsupported;
mod variadic;
mod warnings;
mod watchers;
mod weak_references;

mod prelude {
    pub(super) use std::ffi::{CStr, c_char, c_void};

    pub(super) use rvm_macros::export;

    pub(super) use super::convert::{
        Borrowed, Callback, bad_argument, bad_call, from_utf8, hand_over, items, store, utf8,
    };
    pub(super) use super::variadic::{VaList, Variadic};
    pub(super) use crate::prelude::*;
}
