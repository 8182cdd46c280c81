//! An instance at work: start-up, import, threads, polls, reporting and shutdown.

mod attention;
mod auditing;
pub mod blocking;
pub mod command;
pub mod compiling;
pub mod exit_hooks;
pub mod extensions;
#[cfg_attr(windows, path = "forkless.rs")]
pub mod fork;
pub mod host;
mod import_timing;
pub mod importing;
pub mod library;
mod lifetime;
mod namespaces;
pub mod near_miss;
mod parking;
pub mod pending_calls;
pub mod program;
pub mod rendering;
pub mod reporting;
pub mod restriction;
mod settings;
mod shutdown;
pub mod signals;
pub mod snippets;
pub mod source_lines;
pub mod startup;
pub mod stops;
pub mod streams;
mod suggestion;
pub mod threads;
pub mod timekeeper;
pub mod visiting;
pub mod warnings;
pub mod watchers;

pub use attention::attend;
pub use auditing::{add_audit_hook, audit, audit_read};
pub use importing::{import, import_from};
pub use lifetime::{Refusal, Runtime};
pub use namespaces::*;
pub use reporting::report_unraisable;
pub use settings::{Flags, JitMode, Settings, settings};
pub use shutdown::is_finalizing;
pub use suggestion::closest_name;
pub use warnings::{warn, warn_unclosed};

/// The version of Python that rvm implements.
pub const PYTHON_VERSION: [u32; 3] = [3, 14, 0];
/// What stands in the names of compiled files.
pub const CACHE_TAG: &std::ffi::CStr = c"rvm-314";

pub const COPYRIGHT: &str = "rvm is under the MIT or Apache 2.0 licence.\nIts standard library is Copyright (c) 2001 Python Software Foundation.";
/// What `sys.version` has in its parentheses, and after them.
pub const BUILD: &str = "main";
#[cfg(unix)]
pub const COMPILER: &str = concat!("[rvm ", env!("CARGO_PKG_VERSION"), "]");
/// `sysconfig` looks for the machine here.
#[cfg(windows)]
pub const COMPILER: &str = concat!("[rvm ", env!("CARGO_PKG_VERSION"), " 64 bit (AMD64)]");

/// `sys.version`.
pub fn version_text() -> String {
    let [major, minor, micro] = PYTHON_VERSION;
    format!("{major}.{minor}.{micro} ({BUILD}) {COMPILER}")
}
