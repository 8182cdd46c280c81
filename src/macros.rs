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
    ($layout:ty: $size:tt $(, $field:ident @ $offset:expr)* $(,)?) => {
        static_assertions::const_assert!(matches!(size_of::<$layout>(), $size));
        $(static_assertions::const_assert_eq!(memoffset::offset_of!($layout, $field), $offset);)*
        #[cfg(all(test, unix))]
        #[allow(unsafe_code)]
        const _: () = {
            #[linkme::distributed_slice($crate::cpython::layouts::PINS)]
            static PIN: $crate::cpython::layouts::Pin = (stringify!($layout), stringify!($size), &[$($offset),*]);
        };
    };
}

/// The `fields` option of `#[class]`: `fields!(Layout: c"name" writable field, c"other" readonly base.other)`.
macro_rules! fields {
    ($layout:ty: $($name:literal $access:ident $($field:ident).+),* $(,)?) => {
        &[$($crate::object::MemberDef::$access(
            $name,
            std::mem::offset_of!($layout, $($field).+),
            |it: &$layout| &it.$($field).+,
        )),*]
    };
}

/// An array of values of any types, each converted to an object: what a struct sequence is made from.
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        [$($crate::object::IntoPy::into_py($value)),*]
    };
}

/// Defines a tuple with named items. The first list has the items, with `_` for one that has no name, and the second
/// has the fields that are only attributes. Further options of `#[class]` may follow.
macro_rules! struct_sequence {
    ($(#[$doc:meta])* $layout:ident $name:literal [$($item:tt)*] [$($extra:ident)*] $($option:tt)*) => {
        #[rvm_macros::layout]
        pub struct $layout {
            base: $crate::types::struct_sequence::StructSequence,
        }

        $(#[$doc])*
        #[rvm_macros::class(
            name = $name,
            base = $crate::types::Tuple,
            basic_size = $crate::types::struct_sequence::basic_size(<[&str]>::len(&[$(stringify!($extra)),*])),
            item_size = 8,
            dealloc = $crate::types::struct_sequence::dealloc,
            setup = |class| $crate::types::struct_sequence::set_up(
                class,
                &[$(concat!(stringify!($item), "\0"),)* $(concat!(stringify!($extra), "\0")),*],
            ),
            include($crate::types::struct_sequence::MEMBERS),
            $($option)*
        )]
        impl $layout {
            /// An instance, from the items and then the other fields.
            #[allow(dead_code)]
            pub fn new(
                values: impl IntoIterator<Item = $crate::object::PyResult<$crate::object::Owned>>,
            ) -> $crate::object::PyResult<$crate::object::Owned> {
                let values = $crate::heap::HeapVec::try_collect(values)?;
                $crate::types::struct_sequence::new(<Self as $crate::object::Class>::type_object(), values)
            }
        }
    };
}

/// Makes a vectorcall function of a safe `fn(&T, Args) -> PyResult<Owned>`, for an instance of the layout `T`
/// to keep at its type's `vectorcall_offset`.
macro_rules! vectorcall {
    ($function:expr) => {{
        #[allow(unsafe_code)]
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

/// Defines a function that gives an exception class of a native module. Each instance makes its own on first use.
macro_rules! exception_class {
    ($visibility:vis fn $function:ident = $module:literal $name:literal ($($base:ident),+) $doc:literal) => {
        $visibility fn $function() -> $crate::object::PyResult<$crate::object::Owned<$crate::object::Type>> {
            #[derive(Default)]
            struct Made($crate::object::Field<$crate::object::Type>);

            let make = || $crate::types::class::new_class($module, $name, &[$(&$crate::types::exc::$base),+], $doc);
            $crate::object::state::<Made>().0.get_or_try_init(make)
        }
    };
}

/// Like `raise!`, for a class that `exception_class!` defined.
macro_rules! raise_own {
    ($class:expr, $($message:tt)+) => {
        $class().map_or_else(|raised| raised, |class| class.raise_message(format_args!($($message)+)))
    };
}
