//! C's mathematical functions.

pub use super::portable::math::*;

// SAFETY: it takes any double, and writes only the sign.
unsafe extern "C" {
    safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
}

pub fn lgamma(x: f64) -> f64 {
    lgamma_r(x, &mut 0)
}
