//! Weak references.

use crate::prelude::*;

/// Kills the weak references to a dying object, and calls their callbacks.
pub fn clear_references(_object: &Object) {}
