//! The system: the only layer that names libc or Windows. It knows nothing of the rest of rvm.
//!
//! `unix` and `windows` offer the same modules, and each adds what only its system has. What does not differ is in
//! `portable`, and is offered through the module of the same name.

mod portable;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod native;

pub use native::*;
pub use portable::call::{Errno, Result};
pub use portable::mutex::locked;
