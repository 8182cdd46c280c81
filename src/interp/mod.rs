//! The interpreter: frames, functions, generators, and the loop that runs and specializes their code.

mod bind;
mod cache;
mod cell;
mod data_stack;
mod dispatch;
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
mod table;
#[cfg(test)]
mod tests;
mod traceback;

pub use cell::CellObject;
pub use data_stack::DataStack;
pub use executable::{Attachment, Executable, Release};
pub use frame::{Frame, current_frame, super_arguments};
pub use frame_locals::FrameLocalsProxy;
pub use frame_object::FrameObject;
pub use function::Function;
pub use method::Method;
pub use run::{evaluate, evaluate_unboxed};
pub use traceback::Traceback;
