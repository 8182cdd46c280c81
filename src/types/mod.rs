//! The built-in types. They are safe code, but for what a layout's owner marks with `#[expect(unsafe_code)]`.

#![deny(unsafe_code)]

pub mod ast;
pub mod bytearray;
pub mod bytes;
pub mod capsule;
pub mod class;
pub mod code;
pub mod codecs;
pub mod complex;
pub mod context;
pub mod descriptor;
pub mod dict;
pub mod exception;
pub mod float;
pub mod format;
pub mod generic_alias;
pub mod indexed;
pub mod int;
pub mod iterator;
pub mod list;
pub mod marshal;
pub mod memoryview;
pub mod module;
pub mod namespace;
pub mod native_function;
pub mod range;
pub mod scalar;
pub mod sequence;
pub mod set;
pub mod singletons;
pub mod slice;
pub mod str;
pub mod struct_sequence;
pub mod template;
pub mod text;
pub mod tuple;
pub mod typing;
pub mod union;
pub mod weakref;

pub use bytearray::ByteArray;
pub use bytes::Bytes;
pub use capsule::Capsule;
pub use class::Super;
pub use code::Code;
pub use complex::Complex;
pub use dict::{Dict, MappingProxy};
pub use exception::{BaseException, exc};
pub use float::Float;
pub use int::{Bool, Int};
pub use list::{List, ListIterator};
pub use memoryview::MemoryView;
pub use module::Module;
pub use namespace::SimpleNamespace;
pub use native_function::NativeFunction;
pub use range::{Range, RangeIterator};
pub use set::{FrozenSet, Set};
pub use singletons::{EllipsisType, NoneType, NotImplementedType, ellipsis, none, not_implemented};
pub use slice::Slice;
pub use str::{Str, StrBuilder};
pub use tuple::{Tuple, TupleIterator};

/// The types that C code can name. `#[class]` adds each one that has an `export`.
#[linkme::distributed_slice]
pub static EXPORTED_TYPES: [&crate::object::StaticType];

/// Readies them, since C code reads a type without the check that does so on first use.
pub fn prepare_exported_types() {
    for class in EXPORTED_TYPES.iter().chain(exc::ALL) {
        let _: &crate::object::Type = class;
    }
}
