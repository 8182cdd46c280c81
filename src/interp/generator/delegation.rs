//! Resuming a chain of `yield from` or `await`. The generators on the way count as running, and are in the chain of
//! frames, but none of their code runs until the one below has something other than a value to yield.

use std::ptr;

use rvm_bytecode::op;

use super::{Resumable, Resumption, State};
use crate::interp::frame::Frame;
use crate::interp::monitoring;
use crate::interp::run::{run_root, unwind_root};
use crate::interp::slot::Slot;
use crate::interp::table::size_of_instruction;
use crate::object::{Sent, ThreadState};
use crate::prelude::*;

/// The compiler puts the `YIELD_VALUE` of a delegation right after its `SEND`.
pub(in crate::interp) const SEND_SIZE: usize = size_of_instruction(op::SEND);

impl Resumable {
    /// The frame and the delegate, if sending the value would do nothing but send it on.
    #[inline(always)]
    fn passes_on(&self, thread: &ThreadState, value: &Object) -> Option<(&Frame, &Self)> {
        let is_plain = self.state.get() == State::Delegating && self.code.is_trusted;
        let frame = self.frame().filter(|_| is_plain && thread.recursion_remaining.get() > 1)?;
        // SAFETY: a frame of the compiler's that is delegating has an object on top, and keeps it while it runs.
        let delegate = Self::delegate(unsafe { frame.top.get().sub(1).read().object() })?;
        delegate.can_resume(value).then_some((frame, delegate))
    }

    #[inline(never)]
    pub(super) fn send_through(&self, value: &Object) -> PyResult<Sent> {
        let (thread, mut current, is_watched) = (thread(), self, monitoring::is_on());
        while let Some((frame, delegate)) = current.passes_on(thread, value).filter(|_| !is_watched) {
            current.mark_running(thread);
            frame.ip.set(frame.ip.get().wrapping_sub(SEND_SIZE));
            frame.join_chain(thread);
            current = delegate;
        }
        let mut outcome = current.run(Resumption::Send(value));
        while !ptr::eq(current, self) {
            // SAFETY: the head of the chain is the last frame that the loop above put there, and is a generator's.
            let frame = unsafe { &*thread.frame.get() };
            // SAFETY: likewise.
            current = unsafe { Self::of_frame(frame) };
            frame.leave_chain(thread);
            if matches!(outcome, Ok(Sent::Yielded(_))) && !monitoring::is_on() {
                frame.ip.set(frame.ip.get().wrapping_add(SEND_SIZE));
                frame.previous.set(ptr::null());
                current.suspend(thread, true);
            } else {
                outcome = current.go_on_with(frame, outcome);
            }
        }
        outcome
    }

    /// Runs a frame that is at its `SEND`, as if that had just had this outcome.
    #[inline(never)]
    fn go_on_with(&self, frame: &Frame, outcome: PyResult<Sent>) -> PyResult<Sent> {
        let (thread, jump) = (thread(), usize::from(self.code.units()[frame.offset()].arg));
        // SAFETY: the frame is out of the chain, and its stack has room for what `SEND` pushes.
        let result = unsafe {
            let run = |value, distance| {
                frame.top.replace(frame.top.get().add(1)).write(Slot::owned(value));
                run_root(thread, frame, Some(frame.ip.get().add(distance)))
            };
            match outcome {
                Ok(Sent::Yielded(value)) => run(value, SEND_SIZE),
                Ok(Sent::Returned(value)) => run(value, SEND_SIZE + jump),
                Err(_) => unwind_root(thread, frame),
            }
        };
        self.conclude(thread, frame, result)
    }
}
