//! Instructions that go straight on to the one after them, if that has a form that it usually has. A test that can be
//! predicted costs less than a dispatch.

use std::ptr::NonNull;

use rvm_bytecode::op;

use crate::interp::frame::{Frame, Link};
use crate::interp::handlers::Form;
use crate::interp::machine::{Exit, Machine, Step};
use crate::interp::table::{quick, size_of_instruction};
use crate::prelude::*;

impl Machine<'_> {
    /// Finishes the instruction at `ip`, which is of this base and has just run, or else passes its exit on.
    #[inline(always)]
    fn finish(&mut self, base: u8, step: Step) -> Step {
        step?;
        self.advance(size_of_instruction(base));
        Err(Exit::Moved)
    }

    /// A variable whose attribute is read next.
    #[inline(always)]
    pub fn borrow_for_load(&mut self) -> Step {
        self.load_fast_borrow(Form::Boxed)?;
        self.advance(size_of_instruction(op::LOAD_FAST_BORROW));
        let step = match self.fetch() {
            quick::LOAD_ATTR_INLINE => self.load_attr_inline(),
            quick::LOAD_METHOD => self.load_method(true),
            _ => return Err(Exit::Moved),
        };
        self.finish(op::LOAD_ATTR, step)
    }

    /// A function that is called.
    #[inline(always)]
    pub(super) fn enter_and_resume(&mut self, callee: NonNull<Frame>, distance: usize) -> Step {
        let moved = self.enter(callee, Link::Call, distance);
        if self.fetch() != op::RESUME {
            return moved;
        }
        // Anything more than counting is left to a turn of its own.
        if thread().pending() == 0 && !self.is_hot() {
            self.advance(size_of_instruction(op::RESUME));
        }
        moved
    }

    /// The end of a `for` loop's body.
    #[inline(always)]
    pub fn jump_to_for_iter(&mut self) -> Step {
        self.jump_backward()?;
        self.advance(size_of_instruction(op::JUMP_BACKWARD));
        let step = match self.fetch() {
            quick::FOR_ITER_RANGE => self.for_iter_range(),
            quick::FOR_ITER_LIST => self.for_iter_list(),
            _ => return Err(Exit::Moved),
        };
        self.finish(op::FOR_ITER, step)
    }
}
