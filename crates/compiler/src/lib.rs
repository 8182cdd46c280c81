//! The compiler: from source text through tokens, a syntax tree, scopes and a flow graph to CPython 3.14's bytecode.
//! It knows no runtime object, and reaches the outside only through [`Host`].

#![forbid(unsafe_code)]

pub mod ast;
mod error;
mod host;

pub use error::{Error, OtherKind, Result, SyntaxError, SyntaxKind};
pub use host::{Host, PlainHost, Warned};
