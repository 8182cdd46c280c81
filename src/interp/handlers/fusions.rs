//! Instructions that go straight on to the one after them, if that has a form that it usually has. A test that can be
//! predicted costs less than a dispatch.

use crate::interp::handlers::Form;
use crate::interp::machine::{Exit, Machine, Step};
use crate::interp::table::{quick, size_of_instruction};
use rvm_bytecode::op;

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
