//! The interpreter: frames, functions, generators, and the loop that runs and specializes their code.

mod alone;
mod bind;
mod boxing;
mod cache;
mod cell;
mod data_stack;
mod dispatch;
#[cfg(feature = "jit")]
mod dynamic_call;
mod executable;
mod frame;
mod frame_locals;
mod frame_object;
mod function;
pub mod generator;
mod handlers;
mod jump;
mod machine;
mod method;
pub mod monitoring;
mod operands;
mod quicken;
mod run;
mod slot;
mod specialize;
mod stacks;
mod table;
#[cfg(test)]
pub mod tests;
pub(crate) mod tier;
mod traceback;

pub use cell::CellObject;
pub use data_stack::DataStack;
pub use executable::{Attachment, Executable, Release};
pub use frame::{Frame, current_frame, super_arguments};
pub use frame_locals::FrameLocalsProxy;
pub use frame_object::FrameObject;
pub use function::Function;
pub use method::Method;
pub use run::{evaluate, evaluate_method, evaluate_unboxed};
pub use slot::Operand;
pub use traceback::Traceback;

/// What the JIT shares with the interpreter.
#[cfg(feature = "jit")]
pub(crate) mod internals {
    pub(crate) use super::data_stack::SLACK;
    pub(crate) use super::dispatch::ALONE;
    pub(crate) use super::dynamic_call::{MOST_ARGUMENTS, call_slots};
    pub(crate) use super::frame::Link;
    pub(crate) use super::handlers::{is_caught, list_of_slots, next_awaitable, operate, take_plain_slice};
    pub(crate) use super::slot::{INTEGER, KIND, KIND_BITS, REAL, REAL_BIAS, REAL_ROTATION, Slot, TAGGED, UNCOUNTED};
    pub(crate) use super::specialize::{Location, inherits_getattribute, locate_in, operator_method, special_function};
    pub(crate) use super::table::is_adaptive;
}
