//! C's mathematical functions.

pub use super::portable::math::*;

// SAFETY: it takes any double, and writes only a sign that nothing reads.
unsafe extern "C" {
    #[link_name = "lgamma"]
    safe fn logarithm_of_gamma(x: f64) -> f64;
}

pub fn lgamma(x: f64) -> f64 {
    logarithm_of_gamma(x)
}
