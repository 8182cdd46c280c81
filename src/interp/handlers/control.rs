//! Jumps and polls.

use rvm_bytecode::op;

use crate::interp::machine::{Exit, Machine, Step, guard};
use crate::interp::slot::Slot;
use crate::interp::table::{quick, size_of_instruction};
use crate::object::Pending;
use crate::prelude::*;

impl Machine<'_> {
    #[inline(always)]
    pub fn jump_forward(&mut self) -> Step {
        self.advance(self.arg);
        Ok(())
    }

    #[inline(always)]
    pub fn jump_backward_no_interrupt(&mut self) -> Step {
        self.ip = self.ip.wrapping_sub(self.arg);
        Ok(())
    }

    /// The compiler makes no endless loop of these alone, but bytecode from elsewhere can.
    #[inline(always)]
    pub fn jump_backward_unless_stopped(&mut self) -> Step {
        guard(thread().pending() & Pending::STOP == 0)?;
        self.jump_backward_no_interrupt()
    }

    /// Whatever is pending is dealt with out of line, after the miss.
    #[inline(always)]
    pub fn resume(&mut self) -> Step {
        guard(thread().pending() == 0)?;
        if self.is_hot() { self.out_of_line(Self::enter_compiled) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn jump_backward(&mut self) -> Step {
        guard(thread().pending() & !Pending::TRACE == 0)?;
        self.jump_backward_no_interrupt()?;
        if self.is_hot() && thread().pending() == 0 {
            self.advance(size_of_instruction(op::JUMP_BACKWARD));
            self.out_of_line(Self::enter_compiled)?;
            return Err(Exit::Moved);
        }
        Ok(())
    }

    /// `value --`, jumping if `value is object` is as `wanted`.
    pub fn pop_jump(&mut self, object: &Object, wanted: bool) -> Step {
        let distance = if self.slot(0).is(object) == wanted { self.arg } else { 0 };
        self.discard(1);
        self.advance(distance);
        Ok(())
    }

    /// The same, with the `NOT_TAKEN` after it.
    #[inline(always)]
    pub fn branch(&mut self, object: &Object, wanted: bool) -> Step {
        let is_taken = self.slot(0).is(object) == wanted;
        self.discard(1);
        self.take_branch(is_taken, self.arg)
    }

    #[inline(always)]
    fn take_branch(&mut self, is_taken: bool, distance: usize) -> Step {
        self.advance(size_of_instruction(op::POP_JUMP_IF_TRUE));
        if is_taken {
            // A conditional move here would make the next dispatch wait for the condition.
            // SAFETY: it is only a comment.
            unsafe { std::arch::asm!("/* taken */", options(nomem, nostack, preserves_flags)) };
            self.advance(distance);
        } else {
            self.advance(size_of_instruction(op::NOT_TAKEN));
        }
        Err(Exit::Moved)
    }

    /// Replaces the operands of a test with its outcome, or if a branch comes next, takes that at once.
    #[inline(always)]
    pub(super) fn conclude(&mut self, test: u8, operands: usize, outcome: bool) -> Step {
        const _: () = assert!(quick::BRANCH_IF_TRUE == quick::BRANCH_IF_FALSE + 1);
        self.discard(operands);
        let next = self.unit(size_of_instruction(test));
        match next.opcode.wrapping_sub(quick::BRANCH_IF_FALSE) {
            wanted @ (0 | 1) => {
                self.advance(size_of_instruction(test));
                self.take_branch(u8::from(outcome) == wanted, next.arg.into())
            }
            _ => self.produce_slot(0, Slot::borrowed(Bool::of(outcome))),
        }
    }
}
