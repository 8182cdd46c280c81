//! The exceptions of `pickle`.

use std::fmt;

use crate::object::state;
use crate::prelude::*;
use crate::types::class::new_class;

#[derive(Default)]
struct Errors {
    base: Field<Type>,
    pickling: Field<Type>,
    unpickling: Field<Type>,
}

/// `PickleError`, `PicklingError` and `UnpicklingError`.
pub fn error_classes() -> PyResult<[Owned<Type>; 3]> {
    let errors = state::<Errors>();
    let class =
        |field: &Field<Type>, name, base: &Type| field.get_or_try_init(|| new_class("_pickle", name, &[base], ""));
    let base = class(&errors.base, "PickleError", exc::Exception)?;
    Ok([
        base.clone(),
        class(&errors.pickling, "PicklingError", &base)?,
        class(&errors.unpickling, "UnpicklingError", &base)?,
    ])
}

#[cold]
pub fn pickling_error(message: fmt::Arguments<'_>) -> Raised {
    error_classes().map_or(Raised, |[_, class, _]| class.raise_message(message))
}

#[cold]
pub fn unpickling_error(message: fmt::Arguments<'_>) -> Raised {
    error_classes().map_or(Raised, |[_, _, class]| class.raise_message(message))
}

#[cold]
pub fn malformed(complaint: &str) -> Raised {
    unpickling_error(format_args!("{complaint}"))
}
