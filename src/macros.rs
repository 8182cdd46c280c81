//! The small macros that all of rvm uses.

/// Raises a built-in exception with a formatted message, and gives the `Raised`.
macro_rules! raise {
    ($class:ident) => {
        $crate::types::exc::$class.raise(&[])
    };
    ($class:ident, $($message:tt)+) => {
        $crate::types::exc::$class.raise_message(format_args!($($message)+))
    };
}

/// An ASCII literal as an immortal `&'static Str`.
macro_rules! name {
    ($text:expr) => {{
        static NAME: $crate::types::str::StaticStr<{ $text.len() + 1 }> = $crate::types::str::StaticStr::new($text);
        NAME.get()
    }};
}

/// Evaluates `$body` with `$units` bound to a string's `&[u8]`, `&[u16]` or `&[u32]`.
macro_rules! with_units {
    ($text:expr, |$units:ident| $body:expr) => {
        match $text.units() {
            $crate::types::str::Units::One($units) => $body,
            $crate::types::str::Units::Two($units) => $body,
            $crate::types::str::Units::Four($units) => $body,
        }
    };
}

/// Fails the build unless a struct has this size (or `_`) and its fields these offsets, which C code relies on.
macro_rules! pin_layout {
    ($layout:ty: _ $(, $field:ident @ $offset:expr)* $(,)?) => {
        $(static_assertions::const_assert_eq!(memoffset::offset_of!($layout, $field), $offset);)*
    };
    ($layout:ty: $size:literal $($fields:tt)*) => {
        static_assertions::const_assert_eq!(size_of::<$layout>(), $size);
        pin_layout!($layout: _ $($fields)*);
    };
}

/// Makes a vectorcall function of a safe `fn(&T, Args) -> PyResult<Owned>`, for an instance of the layout `T`
/// to keep at its type's `vectorcall_offset`.
macro_rules! vectorcall {
    ($function:expr) => {{
        unsafe extern "C" fn wrapper(
            this: &$crate::object::Object,
            values: *const &$crate::object::Object,
            count: usize,
            names: Option<&$crate::types::Tuple>,
        ) -> $crate::object::PyResult<$crate::object::Owned> {
            // SAFETY: a vectorcall function is given the object that it was read from, and well-formed arguments.
            let (this, args) = unsafe { (this.cast(), $crate::object::Args::from_raw(values, count, names)) };
            $crate::object::boundary::contain(|| $function(this, args))
        }
        wrapper as $crate::object::slots::VectorcallFunction
    }};
}
