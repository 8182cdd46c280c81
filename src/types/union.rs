//! `typing.Union`.

use crate::prelude::*;

/// The members of the object, if it is a union.
pub fn members(_object: &Object) -> Option<Owned<Tuple>> {
    None
}
