//! Tables of the system's named numbers.

pub type Constants = &'static [(&'static str, i64)];

/// Defines a table. A bare name is the bindings' own; `name = value` is for those that they lack or spell otherwise.
macro_rules! constants {
    ($table:ident: $($name:ident $(= $value:expr)?,)*) => {
        pub static $table: super::Constants = &[$((stringify!($name), constants!(@value $name $($value)?) as i64)),*];
    };
    (@value $name:ident) => { $crate::os::c::$name };
    (@value $name:ident $value:expr) => { $value };
}

pub(in crate::os) use constants;
