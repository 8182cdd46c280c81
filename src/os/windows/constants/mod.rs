//! The system's named numbers, in one table for each module that publishes them.

pub mod errno;
pub mod various;

pub use super::portable::constants::Constants;
use super::portable::constants::constants;
