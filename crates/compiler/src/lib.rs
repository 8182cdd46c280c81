//! The compiler: from source text through tokens, a syntax tree, scopes and a flow graph to CPython 3.14's bytecode.
//! It knows no runtime object, and reaches the outside only through [`Host`].

#![forbid(unsafe_code)]

mod assemble;
pub mod ast;
mod codegen;
mod compile;
mod constants;
mod discard;
mod docstring;
mod error;
mod flow;
mod future;
mod host;
mod parser;
pub mod scopes;
mod simplify;
mod source;
pub mod tokenizer;
mod unparse;
mod validate;

pub use compile::{CompileOptions, analyze_scopes, compile, compile_source, finish_tree};
pub use constants::Key as ConstantKey;
pub use discard::{Pieces, discard_tree};
pub use error::{Error, OtherKind, Result, SyntaxError, SyntaxKind};
pub use host::{Host, PlainHost, Warned};
pub use parser::{Mode, ParseOptions, parse};
pub use scopes::mangle;
pub use source::Source;
pub use unparse::unparse;
pub use validate::validate;
