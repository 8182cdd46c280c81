//! Exceptions: the base layout, and the built-in classes.

pub mod exc;

use std::cell::Cell;

use crate::prelude::*;

/// `PyBaseExceptionObject`.
#[layout]
pub struct BaseException {
    base: Object,
    #[dict]
    pub dict: Field<Dict>,
    pub args: Field<Tuple>,
    notes: Field,
    /// A traceback, `None` or nothing.
    pub traceback: Field,
    pub context: Field,
    pub cause: Field,
    pub suppress_context: Cell<bool>,
}

pin_layout!(BaseException: 72, dict @ 16, args @ 24, traceback @ 40, context @ 48, cause @ 56, suppress_context @ 64);

/// The base of all exceptions.
#[class(name = "BaseException", subclass_flag = EXCEPTION_SUBCLASS, flags(BASE_TYPE))]
impl BaseException {}

/// Sets `name` and `obj` of a raised `AttributeError` that has neither.
pub fn name_missing_attribute(raised: Raised, _object: &Object, _name: &Str) -> Raised {
    raised
}

/// Catches a `StopIteration` and gives its value; with no exception set, `None`.
pub fn take_return_value(raised: Raised) -> PyResult<Owned> {
    Err(raised)
}
