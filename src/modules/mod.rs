//! The native modules of the standard library, and the registry that `import` finds them in.

use crate::object::NativeModule;

pub static REGISTRY: &[NativeModule] = &[
    // One module a line.
];
