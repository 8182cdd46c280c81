//! The system's named numbers, in one table for each module that publishes them.

pub mod errno;
pub mod posix;
pub mod socket;
pub mod terminal;
pub mod various;

pub type Constants = &'static [(&'static str, i64)];

/// Defines a table. A bare name is the `libc` crate's; `name = value` is for those that it lacks or spells otherwise.
macro_rules! constants {
    ($table:ident: $($name:ident $(= $value:expr)?,)*) => {
        pub static $table: super::Constants = &[$((stringify!($name), constants!(@value $name $($value)?) as i64)),*];
    };
    (@value $name:ident) => { libc::$name };
    (@value $name:ident $value:expr) => { $value };
}

use constants;
