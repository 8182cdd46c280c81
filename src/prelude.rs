//! What nearly every type and module needs: `use crate::prelude::*`.

pub use rvm_macros::{class, layout, methods, module};

pub use crate::heap::HeapVec;
pub use crate::object::{
    Allocate, Args, Catch, Class, CompareOp, Field, FromPy, Held, IntoPy, Layout, Object, Owned, Pace, PyResult,
    Raised, Traverse, Type, WeakList, or_not_implemented, poll, thread,
};
pub use crate::types::{BaseException, Bool, Bytes, Dict, Float, Int, List, Module, Str, StrBuilder, Tuple, exc, none};
