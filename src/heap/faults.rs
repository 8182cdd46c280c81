//! The feature `fault-injection`: a test decides which allocation fails, and at which poll a stop comes.

use std::sync::OnceLock;

use crate::object::ThreadState;

#[derive(Clone, Copy)]
#[repr(C)]
pub enum Point {
    /// Each block is charged by itself, since the feature takes them all from `malloc`.
    Charge,
    /// One that may pass the limit, as for an exception.
    ReserveCharge,
    /// Not a fault: the hook is asked whether it wants to hear of the next poll. While it does, no compiled code runs.
    BeforePoll,
    Poll,
}

/// It is called with the instance's lock held, and tells whether to have the fault here.
type Hook = extern "C" fn(Point) -> bool;

static HOOK: OnceLock<Hook> = OnceLock::new();

/// Only the first call has any effect.
#[unsafe(no_mangle)]
extern "C" fn rvm_inject_faults(hook: Hook) {
    HOOK.get_or_init(|| hook);
}

/// Built-in types are made once for all instances, under no limit.
pub fn is_due(point: Point) -> bool {
    !ThreadState::current().is_some_and(ThreadState::is_building_shared) && HOOK.get().is_some_and(|hook| hook(point))
}
