//! The mathematical functions that `msvcrt.dll` lacks. MinGW's own are not exact enough: its `fma` is not even fused.

pub use libm::{acosh, asinh, atanh, erf, erfc, fma, lgamma, remainder, tgamma};
