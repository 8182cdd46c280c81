//! `list`'s `tp_methods`. Extensions that derive from `list` search it by name, and call what they find in the
//! convention that CPython's method has, without looking at the flags.

#![expect(unsafe_code)]

use std::mem::transmute;
use std::ptr;

use crate::object::boundary::contain;
use crate::object::{FastFunction, MethodDef, Shared};
use crate::prelude::*;

fn forward(name: &Str, list: &Object, args: Args<'_>) -> PyResult<Owned> {
    contain(|| {
        let method = List::type_object().attributes().get_str(name).expect("the table names only methods of `list`");
        args.with_first(list, |args| method.call_with(args))
    })
}

macro_rules! adapter {
    (FASTCALL $name:literal) => {{
        unsafe extern "C" fn adapter(list: &Object, values: *const &Object, count: usize) -> PyResult<Owned> {
            // SAFETY: C gives that many values.
            forward(name!($name), list, unsafe { Args::from_raw(values, count, None) })
        }
        adapter as *const ()
    }};
    // Without arguments, the second parameter is null.
    ($convention:ident $name:literal) => {{
        extern "C" fn adapter(list: &Object, value: Option<&Object>) -> PyResult<Owned> {
            forward(name!($name), list, Args::new(value.as_slice()))
        }
        adapter as *const ()
    }};
}

macro_rules! table {
    ($($convention:ident: $($name:literal)+;)*) => {
        &[
            $($(MethodDef {
                name: concat!($name, "\0").as_ptr().cast(),
                // SAFETY: the flags say what the function's real signature is.
                function: Some(unsafe { transmute::<*const (), FastFunction>(adapter!($convention $name)) }),
                flags: MethodDef::$convention,
                doc: ptr::null(),
            },)+)*
            MethodDef::END,
        ]
    };
}

static TABLE: Shared<&[MethodDef]> = Shared(table! {
    NOARGS: "clear" "copy" "reverse";
    ONE: "append" "count" "extend" "remove";
    FASTCALL: "index" "insert" "pop";
});

/// The type's dict keeps its own methods, which come first.
pub(super) fn install(class: &Type) -> PyResult<()> {
    class.methods.set(TABLE.0.as_ptr());
    Ok(())
}
