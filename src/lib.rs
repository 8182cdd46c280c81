//! rvm: a Python 3.14 runtime behind a C ABI. `docs/architecture.md` explains the layers.

// Doc comments are also Python's docstrings, whose examples look like quotations.
#![allow(clippy::doc_lazy_continuation)]

#[macro_use]
mod macros;

mod cpython;
pub mod embed;
pub mod heap;
pub mod interp;
pub mod modules;
pub mod object;
pub mod os;
pub mod prelude;
pub mod runtime;
pub mod types;
