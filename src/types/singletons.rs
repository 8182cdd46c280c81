//! `None`, `NotImplemented` and `Ellipsis`.

use crate::object::{Shared, release::never_dealloc};
use crate::prelude::*;

macro_rules! singletons {
    ($($layout:ident, $accessor:ident, $export:literal;)*) => {$(
        #[layout]
        pub struct $layout {
            base: Object,
        }

        #[inline(always)]
        pub fn $accessor() -> &'static Object {
            #[expect(unsafe_code)]
            #[unsafe(export_name = $export)]
            static VALUE: Shared<Object> = Shared(Object::of_static::<$layout>());
            &VALUE.0
        }
    )*};
}

singletons! {
    NoneType, none, "_Py_NoneStruct";
    NotImplementedType, not_implemented, "_Py_NotImplementedStruct";
    EllipsisType, ellipsis, "_Py_EllipsisObject";
}

fn construct(name: &str, value: &'static Object, args: Args<'_>) -> PyResult<&'static Object> {
    if args.is_empty() { Ok(value) } else { Err(raise!(TypeError, "{name} takes no arguments")) }
}

/// The type of `None`.
#[class(name = "NoneType", export = "_PyNone_Type", dealloc = never_dealloc)]
impl NoneType {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<&'static Object> {
        construct("NoneType", none(), args)
    }

    #[slot]
    fn repr(&self) -> &'static Str {
        name!("None")
    }

    #[slot]
    fn truth(&self) -> bool {
        false
    }

    /// Fixed, so that sets and dicts with `None` in them have the same order in every run.
    #[slot]
    fn hash(&self) -> isize {
        0xFCA8_6420
    }

    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(op.of_equality(true).filter(|_| other.is_none()))
    }
}

/// The type of `NotImplemented`.
#[class(name = "NotImplementedType", export = "_PyNotImplemented_Type", dealloc = never_dealloc)]
impl NotImplementedType {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<&'static Object> {
        construct("NotImplementedType", not_implemented(), args)
    }

    #[slot]
    #[method(name = "__reduce__")]
    fn repr(&self) -> &'static Str {
        name!("NotImplemented")
    }

    #[slot]
    fn truth(&self) -> PyResult<bool> {
        Err(raise!(TypeError, "NotImplemented should not be used in a boolean context"))
    }
}

/// The type of `...`.
#[class(name = "ellipsis", export = "PyEllipsis_Type", dealloc = never_dealloc)]
impl EllipsisType {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<&'static Object> {
        construct("EllipsisType", ellipsis(), args)
    }

    #[slot]
    #[method(name = "__reduce__")]
    fn repr(&self) -> &'static Str {
        name!("Ellipsis")
    }
}
