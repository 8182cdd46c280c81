//! What each instruction does, by topic. A handler's comment shows the top of the stack before and after it.
//!
//! A specialized handler checks all its guards before it changes anything, so that a miss can fall back on the
//! generic one.

mod arithmetic;
mod attributes;
mod building;
mod calls;
mod control;
mod exceptions;
mod fusions;
mod intrinsics;
mod iteration;
mod names;
mod patterns;
mod subscripts;
mod suspension;
mod variables;

pub(super) use arithmetic::special_names;
pub(super) use fusions::fuse;
pub(super) use variables::Form;
#[cfg(feature = "jit")]
pub(crate) use {
    arithmetic::operate, building::list_of_slots, exceptions::is_caught, subscripts::take_plain_slice,
    suspension::next_awaitable,
};
