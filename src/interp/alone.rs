//! Running one instruction for compiled code, which so needs no meaning of its own for any.

use std::ptr;

use rvm_bytecode::{CodeUnit, op};

use super::frame::{Frame, Link, Owner};
use super::generator::Resumable;
use super::machine::{Exit, Machine, Step};
use super::run::run_joined;
use super::slot::Slot;
use super::table::{base_of, size_of_instruction};
use super::tier::Departure;
use crate::object::boundary::contain;
use crate::prelude::*;

/// Takes the frame, the instruction, the top of the stack and the argument. It runs any call to its end, leaves the
/// frame's `top` true, and gives the next instruction, or null and a [`Departure`].
pub(crate) type Alone = unsafe extern "C" fn(&Frame, *mut CodeUnit, *mut Slot, usize) -> *mut CodeUnit;

#[inline(always)]
pub(super) fn run_alone(
    mut machine: Machine<'_>,
    base: u8,
    handler: impl FnOnce(&mut Machine<'_>) -> Step,
) -> *mut CodeUnit {
    let frame = machine.frame;
    machine.save();
    let next = contain(|| match handler(&mut machine) {
        Ok(()) => (frame.top.set(machine.top), Some(machine.ip.wrapping_add(size_of_instruction(base)))).1,
        Err(Exit::Moved) if ptr::eq(machine.frame, frame) => (frame.top.set(machine.top), Some(machine.ip)).1,
        Err(exit) => Some(complete(machine, frame, exit)),
    });
    next.unwrap_or_else(|| after_panic(frame))
}

/// The stack is in an unknown state, and leaks.
#[cold]
fn after_panic(frame: &Frame) -> *mut CodeUnit {
    thread().frame.set(frame);
    frame.top.set(frame.stack_start());
    thread().departure.set(Departure::Raised);
    ptr::null_mut()
}

#[inline(never)]
fn complete<'a>(mut machine: Machine<'a>, frame: &'a Frame, exit: Exit) -> *mut CodeUnit {
    let mut step = match exit {
        Exit::Miss => machine.adapt_and_step(base_of(machine.unit(0).opcode)),
        Exit::Moved => Ok(()),
        exit => Err(exit),
    };
    if !ptr::eq(machine.frame, frame) {
        step = machine.run_callee(frame);
    }
    frame.top.set(machine.top);
    let Err(exit) = step else { return machine.ip };
    thread().departure.set(if exit == Exit::Reraised { Departure::Reraised } else { Departure::Raised });
    ptr::null_mut()
}

impl<'a> Machine<'a> {
    /// Runs the frame that a handler has just entered until it returns or yields, and goes on in its caller.
    #[inline(always)]
    fn run_callee(&mut self, caller: &'a Frame) -> Step {
        let (thread, callee) = (thread(), self.frame);
        let (link, mut distance) = (callee.link.replace(Link::Root), callee.return_distance.get() as usize);
        // SAFETY: the callee is at the head of the chain and ready to run, and the caller waits at its own `ip`.
        let result = unsafe {
            let result = run_joined(thread, callee, self.ip);
            match (callee.owner.get() == Owner::Generator).then(|| Resumable::of_frame(callee)) {
                None => callee.pop_from_datastack(thread),
                Some(generator) if generator.is_running() => generator.finish_running(thread),
                Some(_) => {
                    callee.previous.set(ptr::null());
                    distance = size_of_instruction(op::SEND);
                }
            }
            *self = Machine::new(caller, caller.ip.get());
            result
        };
        self.receive(link, result?.boxed()?)?;
        self.advance(distance);
        Ok(())
    }
}
