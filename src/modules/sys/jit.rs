//! `sys._jit`. It speaks of CPython's own compiler, which rvm does not have.

use crate::prelude::*;

pub struct Jit;

/// The state of CPython's experimental compiler to machine code.
#[module(name = "sys._jit")]
impl Jit {
    /// False: that compiler is no part of this runtime.
    #[function(name = "is_available")]
    #[function(name = "is_enabled")]
    #[function(name = "is_active")]
    fn is_present() -> bool {
        false
    }
}
