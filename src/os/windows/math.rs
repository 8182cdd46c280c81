//! C's mathematical functions.

pub use super::portable::math::*;

// SAFETY: it takes any double, and writes only a sign that nothing reads.
unsafe extern "C" {
    pub safe fn lgamma(x: f64) -> f64;
}
