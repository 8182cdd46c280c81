//! The JIT's interface in a build without it.

use crate::interp::{Executable, Frame};
use crate::prelude::*;
use crate::types::Code;

#[derive(Default)]
pub struct Jit {}

pub fn first_coldness(_: &Code) -> u32 {
    u32::MAX
}

pub fn warm(frame: &Frame) {
    frame.code().executable.coldness.set(u32::MAX);
}

pub fn may_be_running(_: &Code) -> bool {
    false
}

pub unsafe fn observe(_: &Frame) {}
pub fn discard(_: &Code, _: &str) {}
pub fn discard_callers(_: &Executable) {}
pub fn discard_all(_: &str) {}
pub fn give_up(_: &str) {}
pub fn namespace_changes(_: &Dict, _: Option<&Object>) {}
pub fn forget_code(_: &Executable) {}
pub fn forget_class(_: &Type) {}

pub mod background {
    pub struct Guard;

    pub fn queue() -> Guard {
        Guard
    }

    /// Callers let go of it at the moment when they would of the real lock.
    impl Drop for Guard {
        fn drop(&mut self) {}
    }

    impl Guard {
        pub fn has_thread(&mut self) -> bool {
            false
        }

        pub fn forget_thread(&mut self) {}
    }

    pub fn at_rest() {}
}
