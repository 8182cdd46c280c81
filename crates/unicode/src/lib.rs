//! Unicode 16.0 as Python 3.14 sees it. Characters are `u32` code points, since Python's strings hold surrogates.

#![forbid(unsafe_code)]

mod case;
mod classes;
mod database;
pub mod names;
mod normalization;
mod numbers;
mod table;

pub use case::*;
pub use classes::*;
pub use database::Database;
pub use normalization::{Form, normalize};
pub use numbers::{decimal, digit, numeric};

/// The greatest code point.
pub const MAX: u32 = 0x10_FFFF;
