//! Windows 10 and later, through Win32 and the system's C runtime. Text crosses this layer as UTF-8, in which lone
//! surrogates are allowed, since a name may have them.

mod calendar;
mod call;
pub mod clock;
pub mod code_page;
pub mod constants;
pub mod crash;
pub mod descriptor;
pub mod facts;
pub mod handle;
pub mod library;
pub mod locale;
pub mod math;
pub mod memory;
pub mod path;
pub mod process;
pub mod registry;
pub mod signal;
pub mod stack;
mod status;
mod strftime;
pub mod system;
pub mod terminal;
pub mod text;
pub mod thread;
pub mod tls;
pub mod wake;

pub(super) mod c;

use super::{Errno, Result, portable};
