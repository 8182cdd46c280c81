//! Going from the interpreter into compiled code, and taking over where that stops.
//!
//! Compiled code works on the same frames. It either returns the function's result, with the frame out of the chain
//! and its variables released, or returns null with every frame as the interpreter would have it and a [`Departure`].

use std::ptr;

use rvm_bytecode::{CodeUnit, op};

use super::bind::too_deep;
use super::frame::{Frame, Owner};
use super::generator::Resumable;
use super::machine::{Exit, Machine, Step};
use super::run::interpret;
use super::slot::Slot;
use crate::object::ThreadState;
use crate::prelude::*;

/// Runs the innermost frame from the instruction at an offset.
pub(crate) type Entry = unsafe extern "C" fn(&ThreadState, &Frame, usize) -> Slot;

/// Why compiled code has given no result.
///
/// # Safety
/// Compiled code has just left the frame, and has written it and its callees back whole.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Departure {
    /// It has done nothing.
    Declined,
    /// The innermost frame, which may be a new one, is to go on at its `ip`.
    Exited,
    /// The same, and that is the frame that was entered, at a return or a yield.
    Finishing,
    Raised,
    Reraised,
}

/// The entry of code that is not compiled.
pub(crate) extern "C" fn decline(thread: &ThreadState, _: &Frame, _: usize) -> Slot {
    thread.departure.set(Departure::Declined);
    Slot::NULL
}

impl Machine<'_> {
    /// Counts a call or a turn of a loop, and tells whether the code is compiled, or is due to be looked at.
    #[inline(always)]
    pub(super) fn is_hot(&self) -> bool {
        let cold = &self.frame.code().executable.coldness;
        cold.get().checked_sub(1).map(|less| cold.set(less)).is_none()
    }

    /// Goes on in compiled code, if there is any for `ip`. On `Ok` nothing has happened.
    #[inline(never)]
    pub(super) fn enter_compiled(&mut self) -> Step {
        let (thread, frame, executable) = (thread(), self.frame, &self.frame.code().executable);
        self.save();
        frame.top.set(self.top);
        if !executable.is_compiled() {
            crate::jit::warm(frame);
        }
        // SAFETY: the entry is that of the innermost frame's code, and the frame's `top` is true.
        let result = unsafe { executable.entry.get()(thread, frame, frame.offset()) };
        if result.is_null() {
            return if thread.departure.get() == Departure::Declined { Ok(()) } else { Err(self.take_over()) };
        }
        frame.join_chain(thread);
        self.top = frame.variables_start();
        self.push_slot(result);
        self.return_value()
    }

    /// Moves to where compiled code has stopped.
    pub(super) fn take_over(&mut self) -> Exit {
        // SAFETY: compiled code leaves a chain of whole frames.
        *self = unsafe {
            let frame = &*thread().frame.get();
            Machine::new(frame, frame.ip.get())
        };
        match thread().departure.get() {
            Departure::Raised => Exit::Raised,
            Departure::Reraised => Exit::Reraised,
            _ => Exit::Moved,
        }
    }
}

/// [`super::run::run_root`] for a frame that is in the chain already, and whose code is compiled.
///
/// # Safety
/// As for that.
#[inline(always)]
pub(super) unsafe fn run_compiled(thread: &ThreadState, frame: &Frame, ip: *mut CodeUnit) -> PyResult<Slot> {
    frame.ip.set(ip);
    // SAFETY: as the caller promises.
    unsafe {
        let result = frame.code().executable.entry.get()(thread, frame, frame.offset_of(ip));
        if result.is_null() {
            let is_finishing = thread.departure.get() == Departure::Finishing;
            return if is_finishing { Ok(finish(thread, frame)) } else { carry_on(thread, frame) };
        }
        frame.top.set(frame.variables_start());
        Ok(result)
    }
}

/// Runs the rest of a root frame after compiled code has given no result.
#[inline(never)]
unsafe fn carry_on(thread: &ThreadState, frame: &Frame) -> PyResult<Slot> {
    // SAFETY: the frames are whole.
    unsafe {
        let mut machine = Machine::new(frame, frame.ip.get());
        if thread.departure.get() != Departure::Finishing {
            let exit = machine.take_over();
            return interpret(thread, frame, machine, move |machine| match exit {
                Exit::Moved => Ok(false),
                exit => machine.out_of_line(|machine| machine.recover(exit)),
            });
        }
        Ok(finish(thread, frame))
    }
}

/// Does the return or the yield that a root frame is at.
///
/// # Safety
/// As for [`carry_on`], with the value on top of the frame's stack.
#[inline(always)]
unsafe fn finish(thread: &ThreadState, frame: &Frame) -> Slot {
    // SAFETY: the frame is whole, and has the value on its stack.
    unsafe {
        let mut machine = Machine::new(frame, frame.ip.get());
        if let CodeUnit { opcode: op::YIELD_VALUE, arg } = machine.unit(0) {
            debug_assert!(frame.owner.get() == Owner::Generator);
            Resumable::of_frame(frame).suspend(thread, arg != 0);
        }
        frame.leave_chain(thread);
        machine.leave_root()
    }
}

/// Finishes a call from compiled code whose callee has given no result, and releases the frame. The caller's own
/// references to the function and the code stay. It is null for an exception.
///
/// # Safety
/// The frame is a root, and the last on the data stack. If it has not started, it may lie past the stack's limit.
pub(crate) unsafe fn finish_call(mut frame: &Frame) -> Slot {
    let (thread, place) = (thread(), ptr::from_ref(frame).cast_mut());
    // SAFETY: as the caller promises. Nothing refers to a frame that has not started, so it can move.
    unsafe {
        std::mem::forget((frame.code().retain(), frame.counts_function().then(|| frame.function().retain())));
        let mut ready = Ok(());
        if thread.departure.get() == Departure::Declined {
            let size = frame.code().executable.frame_size();
            ready = if thread.recursion_remaining.get() < 0 { Err(too_deep()) } else { Ok(()) };
            thread.data_stack.pop(place.cast());
            ready = ready.and_then(|()| thread.data_stack.reserve(size));
            let moved = thread.data_stack.push(size).cast::<Frame>();
            if moved != place {
                moved.cast::<u8>().copy_from_nonoverlapping(place.cast(), size);
                frame = &*moved;
                frame.top.set(frame.stack_start());
                thread.frame.set(frame);
            }
        }
        let result = ready.inspect_err(|_| frame.leave_chain(thread)).and_then(|()| carry_on(thread, frame));
        frame.pop_from_datastack(thread);
        result.unwrap_or(Slot::NULL)
    }
}
