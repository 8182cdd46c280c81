//! The compiler: from source text through tokens, a syntax tree, scopes and a flow graph to CPython 3.14's bytecode.
//! It knows no runtime object, and reaches the outside only through [`Host`].

#![forbid(unsafe_code)]

pub mod ast;
mod error;
mod host;
mod parser;
mod source;
pub mod tokenizer;
mod unparse;
mod validate;

pub use error::{Error, OtherKind, Result, SyntaxError, SyntaxKind};
pub use host::{Host, PlainHost, Warned};
pub use parser::{Mode, ParseOptions, parse};
pub use source::Source;
pub use unparse::unparse;
pub use validate::validate;
