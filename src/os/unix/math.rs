//! The functions of C's mathematical library that Rust's standard library lacks, or computes less exactly.

// SAFETY: each takes any double, and touches no memory.
unsafe extern "C" {
    pub safe fn acosh(x: f64) -> f64;
    pub safe fn asinh(x: f64) -> f64;
    pub safe fn atanh(x: f64) -> f64;
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
    pub safe fn remainder(x: f64, y: f64) -> f64;
    #[link_name = "tgamma"]
    safe fn gamma(x: f64) -> f64;
}

// SAFETY: it takes any double, and writes only the sign.
unsafe extern "C" {
    safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
}

pub fn tgamma(x: f64) -> f64 {
    gamma(x)
}

pub fn lgamma(x: f64) -> f64 {
    lgamma_r(x, &mut 0)
}

/// `x * y + z`, rounded once.
#[inline]
pub fn fma(x: f64, y: f64, z: f64) -> f64 {
    x.mul_add(y, z)
}
