//! The object model: the header, references, type objects and their slots, the protocols over them, and errors.
//!
//! A `&T` is a borrowed reference and an [`Owned<T>`] a counted one. Objects change only through cells, and no
//! borrow of a cell's contents may live across anything that can run Python, which includes dropping an `Owned`.

mod allocation;
mod args;
pub mod attribute;
pub mod boundary;
mod buffer;
mod call;
mod compare;
mod container;
mod convert;
mod definition;
mod error;
mod field;
mod header;
mod instance;
mod iterate;
mod lock;
mod lookup;
pub mod number;
mod pace;
mod parameters;
pub mod quiet;
mod reference;
pub mod release;
pub mod shape;
mod signature;
pub mod slots;
mod static_type;
mod tables;
mod text;
mod thread_state;
mod traverse;
mod type_object;
pub mod watchers;
pub mod words;

pub use allocation::*;
pub use args::*;
pub use buffer::*;
pub use compare::*;
pub use container::*;
pub use convert::*;
pub use definition::*;
pub use error::*;
pub use field::*;
pub use header::*;
pub use instance::*;
pub use iterate::*;
pub use lock::*;
pub use pace::Pace;
pub use parameters::*;
pub use reference::*;
pub use rvm_macros::Traverse;
pub use signature::*;
pub use static_type::*;
pub use tables::*;
pub use text::*;
pub use thread_state::*;
pub use traverse::*;
pub use type_object::*;
