//! The kinds of argument and of result that modules share.

mod numbers;
mod paths;
mod times;

pub use self::numbers::*;
pub use self::paths::*;
pub use self::times::*;
use crate::os;
use crate::prelude::*;

/// Converts each item of an iterable.
pub fn each<T: for<'a> FromPy<'a>>(items: &Object) -> PyResult<HeapVec<T>> {
    HeapVec::try_collect(items.to_vec()?.iter().map(|item| poll().and_then(|()| item.extract())))
}

pub fn add_constants(module: &Module, constants: os::constants::Constants) -> PyResult<()> {
    constants.iter().try_for_each(|&(name, value)| module.add(name, value))
}
