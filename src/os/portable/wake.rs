//! What stands in for a wake where none can end a wait.

use crate::os::clock;

/// How often to look for a wake during a wait that it cannot end, in nanoseconds.
pub const GLANCE: i64 = clock::SECOND / 200;
