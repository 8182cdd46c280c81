//! What a thread does when a poll finds something pending.

use super::signals;
use crate::heap::collector;
use crate::object::{Pending, ThreadState};
use crate::prelude::*;

/// Does what the poll word asks, as far as `bits` allow.
#[cold]
pub fn attend(thread: &ThreadState, bits: usize) -> PyResult<()> {
    if thread.acknowledge(bits & Pending::COLLECT) {
        collector::collect_if_due();
    }
    if thread.acknowledge(bits & Pending::HAND_OVER) {
        thread.instance().lock.hand_over(thread);
    }
    if thread.pending() & bits & Pending::STOP != 0 {
        super::stops::check(thread)?;
    }
    if thread.acknowledge(bits & Pending::SIGNAL) {
        signals::run_handlers()?;
        super::pending_calls::run()?;
        if let Some(exception) = thread.sent_exception.take() {
            return Err(exception.extract::<&Type>()?.exception_for(None)?.raise());
        }
    }
    Ok(())
}
