//! What `sys` has only on Unix.

use super::Sys;
use crate::object::state;
use crate::prelude::*;
use crate::runtime::extensions::Loader;

pub(super) fn add(module: &Module) -> PyResult<()> {
    module.get_attr(name!("implementation"))?.set_attr(name!("_multiarch"), name!("x86_64-linux-gnu"))?;
    module.add("abiflags", "")
}

#[methods(FUNCTIONS)]
impl Sys {
    /// The flags with which extensions are loaded.
    #[function]
    fn getdlopenflags() -> i32 {
        state::<Loader>().flags.get()
    }

    /// Sets the flags with which extensions are loaded.
    #[function]
    fn setdlopenflags(flags: i32) {
        state::<Loader>().flags.set(flags);
    }
}
