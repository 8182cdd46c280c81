//! Thread states and instances as the parameters and results of exports.

use std::ptr;

use super::convert::{FromC, IntoC};
use super::reporting::fatal;
use crate::object::{Instance, ThreadState};
use crate::prelude::*;

macro_rules! states {
    ($($state:ty: $name:literal),*) => {$(
        /// There may be no current state to raise in, so NULL is fatal.
        impl FromC for &$state {
            type Raw = *const $state;

            #[inline(always)]
            unsafe fn from_c(raw: Self::Raw) -> PyResult<Self> {
                // SAFETY: as the caller promises.
                Ok(unsafe { raw.as_ref() }.unwrap_or_else(|| fatal(concat!("the ", $name, " is NULL"))))
            }
        }

        impl IntoC for &$state {
            type Raw = *const $state;

            #[inline(always)]
            fn into_c(self) -> Self::Raw {
                ptr::from_ref(self)
            }
        }
    )*};
}

states!(ThreadState: "thread state", Instance: "interpreter state");
