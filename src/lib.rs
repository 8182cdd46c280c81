//! rvm: a Python 3.14 runtime behind a C ABI. `docs/architecture.md` explains the layers.

// Doc comments are also Python's docstrings, whose examples look like quotations.
#![allow(clippy::doc_lazy_continuation)]
// `println!` and its kin panic if the write fails.
#![deny(clippy::print_stdout, clippy::print_stderr)]
// What the optional modules, the JIT and the C API share is not all used without them.
#![cfg_attr(
    not(all(unix, feature = "bz2", feature = "jit", feature = "sqlite", feature = "ssl", feature = "zstd")),
    allow(dead_code, unused_imports)
)]

#[macro_use]
mod macros;

#[cfg(unix)]
mod cpython;
pub mod embed;
mod heap;
mod interp;
#[cfg_attr(not(feature = "jit"), path = "jit/absent.rs")]
mod jit;
mod modules;
mod object;
mod os;
mod prelude;
mod runtime;
mod types;

/// What the `rvm` command and the tests need beside the C ABI. The rest is private, which also makes it faster: rustc
/// calls whatever another crate could name through a table of addresses, and cannot change how it takes its arguments.
#[doc(hidden)]
pub mod internal {
    pub use crate::object::boundary::contain;
    #[cfg(unix)]
    pub use crate::os::memory::unload_relocations;
    pub use crate::runtime::command::main;
}
