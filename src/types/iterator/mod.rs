//! The iterators of the built-in types.

use crate::prelude::*;

/// The iterator of an object that has only `__getitem__`.
pub fn over_sequence(_sequence: &Object) -> PyResult<Owned> {
    Err(raise!(NotImplementedError, "iteration by index is not implemented"))
}
