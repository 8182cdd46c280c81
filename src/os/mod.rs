//! The system: the only layer that names libc. It knows nothing of the rest of rvm.

pub mod memory;
pub mod stack;
pub mod tls;
