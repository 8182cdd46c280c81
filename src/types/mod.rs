//! The built-in types. Each `mod.rs` owns a layout and the unsafe code that goes with it.

pub mod ast;
pub mod bytes;
pub mod class;
pub mod code;
pub mod context;
pub mod dict;
pub mod exception;
pub mod float;
pub mod generic_alias;
pub mod int;
pub mod iterator;
pub mod list;
pub mod module;
pub mod native_function;
pub mod singletons;
pub mod slice;
pub mod str;
pub mod template;
pub mod tuple;
pub mod typing;
pub mod union;
pub mod weakref;

pub use bytes::Bytes;
pub use code::Code;
pub use dict::Dict;
pub use exception::{BaseException, exc};
pub use float::Float;
pub use int::{Bool, Int};
pub use list::List;
pub use module::Module;
pub use native_function::NativeFunction;
pub use singletons::{EllipsisType, NoneType, NotImplementedType, ellipsis, none, not_implemented};
pub use slice::Slice;
pub use str::{Str, StrBuilder};
pub use tuple::Tuple;
