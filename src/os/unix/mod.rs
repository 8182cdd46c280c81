//! Linux, through glibc.

pub mod address;
#[cfg(not(feature = "system-allocator"))]
mod allocator;
mod call;
pub mod clock;
pub mod constants;
pub mod crash;
pub mod descriptor;
pub mod environment;
pub mod facts;
pub mod library;
pub mod locale;
pub mod log;
pub mod mapping;
pub mod math;
pub mod memory;
pub mod path;
pub mod poll;
pub mod process;
pub mod resolve;
pub mod semaphore;
pub mod signal;
pub mod socket;
pub mod spawn;
pub mod stack;
pub mod stdio;
pub mod system;
pub mod terminal;
pub mod thread;
pub mod tls;
pub mod user;
pub mod wake;

pub(super) use libc as c;

use super::{Errno, Result, portable};
