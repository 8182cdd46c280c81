//! rvm: a Python 3.14 runtime behind a C ABI. `docs/architecture.md` explains the layers.

// Doc comments are also Python's docstrings, whose examples look like quotations.
#![allow(clippy::doc_lazy_continuation)]
// What the optional modules and the C API share is not all used without them.
#![cfg_attr(not(all(unix, feature = "bz2", feature = "sqlite", feature = "ssl", feature = "zstd")), allow(dead_code))]

#[macro_use]
mod macros;

#[cfg(unix)]
mod cpython;
pub mod embed;
pub mod heap;
pub mod interp;
#[cfg_attr(not(feature = "jit"), path = "jit/absent.rs")]
pub mod jit;
pub mod modules;
pub mod object;
pub mod os;
pub mod prelude;
pub mod runtime;
pub mod types;
