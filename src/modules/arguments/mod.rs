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

/// Raises a module's own exception with the arguments of an `OSError`: the error's number and its description.
#[cfg(unix)]
#[cold]
pub fn raise_numbered(class: PyResult<Owned<Type>>, number: i32, description: &[u8]) -> Raised {
    let raise = || Ok(class?.raise(&[&*number.into_py()?, &*Decoded(description).into_py()?]));
    raise().unwrap_or_else(|raised| raised)
}
