//! `errno`: the system's error numbers.

use super::arguments::add_constants;
use crate::os::constants::errno::ERRNO;
use crate::prelude::*;

pub struct ErrorNumbers;

fn exec(module: &Module) -> PyResult<()> {
    let names = Dict::with_capacity(ERRNO.len())?;
    for &(name, number) in ERRNO {
        names.set_default(&*number.into_py()?, &*name.into_py()?)?;
    }
    module.add("errorcode", names)?;
    add_constants(module, ERRNO)
}

/// The system's error numbers, and in `errorcode` their names.
#[module(name = "errno", exec = exec)]
impl ErrorNumbers {}
