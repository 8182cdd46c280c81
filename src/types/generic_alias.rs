//! `types.GenericAlias`.

use crate::prelude::*;

/// `origin[arguments]`.
pub fn new(_origin: &Object, _arguments: &Object) -> PyResult<Owned> {
    Err(raise!(NotImplementedError, "generic aliases are not implemented"))
}
