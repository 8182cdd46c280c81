//! What is the same on every system: standard C, and the types and logic around the systems' own calls.

pub mod call;
pub mod clock;
pub mod constants;
pub mod crash;
pub mod embedded;
pub mod locale;
pub mod memory;
pub mod mutex;
pub mod path;
pub mod shared;
pub mod signal;
pub mod stack;
pub mod thread;
pub mod wake;
