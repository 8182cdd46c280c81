//! Entering and leaving the loop, and what it does out of line: misses, polls and unwinding.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use rvm_bytecode::{CodeUnit, exception_table, op};

use super::bind::{arguments_of, can_push_exactly, push_call};
use super::frame::{Frame, Link, Owner};
use super::generator::Resumable;
use super::machine::{Exit, Machine};
use super::monitoring::{self, Event};
use super::slot::Slot;
use super::table::{base_of, is_adaptive, size_of_instruction};
use super::{Function, Traceback};
use crate::object::{Pending, ThreadState, Unboxed, boundary, check_stack};
use crate::prelude::*;

/// Calls a Python function from native code. `locals` is the namespace of a module or class body.
#[inline]
pub fn evaluate(function: &Function, args: Args<'_>, locals: Option<&Object>) -> PyResult<Owned> {
    evaluate_after(function, None, args, locals)
}

/// The same with an argument in front of the others.
pub fn evaluate_method(function: &Function, first: &Object, args: Args<'_>) -> PyResult<Owned> {
    evaluate_after(function, Some(first), args, None)
}

#[inline(always)]
fn evaluate_after(
    function: &Function,
    first: Option<&Object>,
    args: Args<'_>,
    locals: Option<&Object>,
) -> PyResult<Owned> {
    let thread = thread();
    thread.check_stack("")?;
    // SAFETY: the slot is a function, and the frame is popped before this returns.
    unsafe {
        let frame = push_call(thread, Slot::owned(function.retain()), arguments_of(first, args))?.as_ref();
        if let Some(locals) = locals {
            frame.locals.set(locals.retain());
        }
        run_and_pop(thread, frame)?.into_object()
    }
}

/// # Safety
/// The frame has just been pushed, and is not used again.
#[inline(always)]
pub(super) unsafe fn run_and_pop(thread: &ThreadState, frame: &Frame) -> PyResult<Slot> {
    // SAFETY: as the caller promises.
    unsafe {
        let result = run_root(thread, frame, Some(frame.ip.get()));
        frame.pop_from_datastack(thread);
        result
    }
}

/// Calls a Python function with positional arguments that need not be objects. It does nothing if they need binding, or
/// if one cannot be had. `number` gives those that are numbers and `argument` any, and neither may run Python code.
#[inline(always)]
pub fn evaluate_unboxed<T>(
    function: Owned<Function>,
    values: &[T],
    number: impl Fn(&T) -> Option<Unboxed>,
    argument: impl Fn(&T) -> Option<Unboxed>,
) -> Option<PyResult<Unboxed>> {
    let thread = thread();
    // SAFETY: as in `evaluate`. The frame has a variable for each argument, and variables may be tagged.
    unsafe {
        let code = &*std::ptr::from_ref(function.code.peek());
        if !can_push_exactly(thread, code, values.len()) {
            return None;
        }
        let frame = Frame::new_on_datastack(thread, Slot::owned(function), code, values.len()).as_ref();
        // This loop calls nothing, and so keeps to registers.
        let tags = values.iter().map_while(|value| match number(value)? {
            Unboxed::Integer(int) => Slot::tagged(int),
            Unboxed::Real(real) => Slot::tagged_real(real),
            Unboxed::Object(_) => None,
        });
        let mut filled = 0;
        for tag in tags {
            frame.variables_start().add(filled).write(tag);
            filled += 1;
        }
        if filled < values.len() {
            fill_or_pop(frame, filled, values, argument)?;
        }
        Some(match run_and_pop(thread, frame) {
            Ok(slot) => Ok(slot.into_unboxed()),
            Err(raised) => Err(raised),
        })
    }
}

/// Writes the parameters of a new frame from `start` on.
///
/// # Safety
/// The frame is the last on the data stack, and has a parameter for each value. Those before `start` are written.
#[inline(never)]
unsafe fn fill_or_pop<T>(
    frame: &Frame,
    start: usize,
    values: &[T],
    argument: impl Fn(&T) -> Option<Unboxed>,
) -> Option<()> {
    for (index, value) in values.iter().enumerate().skip(start) {
        // SAFETY: as the caller promises. A `top` that is lowered ends the variables that have been written.
        unsafe {
            let variable = frame.variables_start().add(index);
            let Some(slot) = argument(value).and_then(|it| Slot::of_unboxed(it).map_err(Raised::clear).ok()) else {
                frame.top.set(variable);
                frame.pop_from_datastack(thread());
                return None;
            };
            variable.write(slot);
        }
    }
    Some(())
}

/// Runs a frame from `ip`, or with none throws the raised exception into it. Afterwards it is out of the chain, its
/// `top` is true, and it is still the caller's.
///
/// # Safety
/// The frame is not running, its `top` is true, and `ip` is an instruction that may run next in it.
#[inline(always)]
pub(super) unsafe fn run_root(thread: &ThreadState, frame: &Frame, ip: Option<*mut CodeUnit>) -> PyResult<Slot> {
    frame.link.set(Link::Root);
    frame.join_chain(thread);
    // SAFETY: as the caller promises. A throw runs no instruction before it has found a handler.
    unsafe {
        match ip {
            Some(ip) => run_joined(thread, frame, ip),
            None => interpret(thread, frame, Machine::new(frame, frame.ip.get()), |it| it.out_of_line(Machine::throw)),
        }
    }
}

/// The same for a frame whose instruction has raised.
///
/// # Safety
/// As for [`run_root`].
pub(super) unsafe fn unwind_root(thread: &ThreadState, frame: &Frame) -> PyResult<Slot> {
    frame.link.set(Link::Root);
    frame.join_chain(thread);
    // SAFETY: as the caller promises. No instruction runs before a handler has been found.
    let machine = unsafe { Machine::new(frame, frame.ip.get()) };
    interpret(thread, frame, machine, |it| it.out_of_line(|it| it.recover(Exit::Raised)))
}

/// [`run_root`] for a frame that has joined the chain.
///
/// # Safety
/// As for [`run_root`].
#[inline(always)]
pub(super) unsafe fn run_joined(thread: &ThreadState, frame: &Frame, ip: *mut CodeUnit) -> PyResult<Slot> {
    // SAFETY: as the caller promises.
    unsafe {
        match frame.code().executable.is_compiled() {
            true => super::tier::run_compiled(thread, frame, ip),
            false => interpret(thread, frame, Machine::new(frame, ip), |_| Ok(false)),
        }
    }
}

/// Runs the loop until `root` has its result, unless `begin` says that it has already. The result depends on no lender.
#[inline(always)]
pub(super) fn interpret<'a>(
    thread: &ThreadState,
    root: &Frame,
    mut machine: Machine<'a>,
    begin: impl FnOnce(&mut Machine<'a>) -> PyResult<bool>,
) -> PyResult<Slot> {
    let run = || if begin(&mut machine)? { Ok(machine.leave_root()) } else { machine.run() };
    let result = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| Err(abandon(root, payload)));
    root.leave_chain(thread);
    result
}

/// After a panic, ends the frames that the loop had entered. Their stacks are in an unknown state, and leak.
#[cold]
fn abandon(root: &Frame, payload: Box<dyn std::any::Any + Send>) -> Raised {
    boundary::poison(payload);
    while let Some(frame) = super::current_frame().filter(|frame| !std::ptr::eq(*frame, root)) {
        frame.top.set(frame.stack_start());
        // SAFETY: the frame is at the head of the chain, and is not the root.
        unsafe { end_frame(frame) };
    }
    root.top.set(root.stack_start());
    Raised
}

/// The poll for a handler that lies backwards, since bytecode from elsewhere can make an endless loop of those.
fn is_out_of_grace() -> bool {
    let thread = thread();
    thread.pending() & Pending::STOP != 0 && crate::runtime::stops::check(thread).is_err() && thread.stop.is_spent()
}

/// Takes a frame that the loop entered out of the chain, and releases it.
///
/// # Safety
/// The frame is at the head of the chain and is not a root, its `top` is true, and it is not used again.
#[inline(always)]
pub(super) unsafe fn end_frame(frame: &Frame) {
    let thread = thread();
    frame.leave_chain(thread);
    // SAFETY: as the caller promises; the owner says where the frame lives.
    unsafe {
        match frame.owner.get() {
            Owner::Thread => frame.pop_from_datastack(thread),
            _ => Resumable::of_frame(frame).finish_running(thread),
        }
    }
}

impl Machine<'_> {
    /// The root frame's result.
    #[inline(always)]
    pub(super) fn leave_root(&mut self) -> Slot {
        // SAFETY: the slot is live, and has just left the stack.
        let result = unsafe { self.pop_slot().make_independent() };
        self.frame.top.set(self.top);
        result
    }

    #[inline(never)]
    fn throw(&mut self) -> PyResult<bool> {
        check_stack("")?;
        if monitoring::is_on() && monitoring::monitors().refresh(self.frame.code()).is_ok() {
            monitoring::report_raised(Event::Throw, self.frame, self.frame.offset());
        }
        self.recover(Exit::Raised)
    }

    /// Deals with an exit from the loop. True means that the root frame has its result,
    /// false that the loop can go on, and an error that one has left the root frame.
    #[inline(never)]
    pub(super) fn recover(&mut self, exit: Exit) -> PyResult<bool> {
        if exit == Exit::Miss && self.resume_unmarked() { Ok(false) } else { self.recover_in_general(exit) }
    }

    #[inline(never)]
    fn recover_in_general(&mut self, mut exit: Exit) -> PyResult<bool> {
        loop {
            let step = match exit {
                Exit::Left => return Ok(true),
                Exit::Raised | Exit::Reraised => {
                    self.unwind(exit == Exit::Raised)?;
                    if self.is_hot() && thread().pending() == 0 { self.enter_compiled() } else { Ok(()) }
                }
                Exit::Moved => Ok(()),
                Exit::Miss if self.is_watched() => self.watched_step(),
                Exit::Miss | Exit::Extended => self.adapt_and_step(base_of(self.unit(0).opcode)),
            };
            exit = match step {
                Ok(()) => return Ok(false),
                Err(exit) => exit,
            };
        }
    }

    #[inline(always)]
    pub(super) fn adapt_and_step(&mut self, base: u8) -> Result<(), Exit> {
        if is_adaptive(base) && self.tick().is_err() {
            self.specialize(base);
        }
        self.poll_and_step(base)
    }

    /// Runs one instruction generically. Those that poll leave it to this when something is pending.
    #[inline(always)]
    pub(super) fn poll_and_step(&mut self, base: u8) -> Result<(), Exit> {
        match base {
            op::RESUME | op::JUMP_BACKWARD => {
                self.save();
                // Resuming a delegation is not interrupted, so that the exception reaches the innermost generator.
                if (base == op::JUMP_BACKWARD || self.arg & 2 == 0) && thread().pending() & !Pending::TRACE != 0 {
                    crate::runtime::attend(thread(), !Pending::TRACE)?;
                }
                self.ip = if base == op::RESUME {
                    self.ip.wrapping_add(1)
                } else {
                    self.ip.wrapping_add(2).wrapping_sub(self.arg)
                };
                Ok(())
            }
            op::JUMP_BACKWARD_NO_INTERRUPT => {
                self.save();
                crate::runtime::attend(thread(), Pending::STOP)?;
                self.ip = self.ip.wrapping_add(1).wrapping_sub(self.arg);
                Ok(())
            }
            _ => self.step(base),
        }
    }

    /// Goes to the handler of the raised exception, ending the frames that have none. `is_new` is false if the
    /// traceback has the current frame already.
    fn unwind(&mut self, mut is_new: bool) -> PyResult<()> {
        loop {
            let frame = self.frame;
            if is_new {
                self.save();
                Traceback::add(frame);
            }
            let (code, offset) = (frame.code(), frame.offset_of(self.ip));
            let report = |event, offset| monitoring::is_on().then(|| monitoring::report_raised(event, frame, offset));
            report(if is_new { Event::Raise } else { Event::Reraise }, offset);
            let key = exception_table::key_of(code.units()[offset].opcode, offset);
            let handler = exception_table::find_handler(code.exception_table.as_slice(), key);
            let handler = handler.filter(|handler| handler.target as usize > offset || !is_out_of_grace());
            handler.inspect(|handler| _ = report(Event::Handled, handler.target as usize));
            let floor = frame.stack_start().wrapping_add(handler.map_or(0, |it| it.depth as usize));
            let exception = Raised.take();
            while self.top > floor {
                // SAFETY: the slot has just left the stack. The frame's `ip` must stay as it is.
                unsafe { self.pop_slot().release() };
            }
            if let Some(handler) = handler {
                self.enter_handler(handler, exception);
                return Ok(());
            }
            frame.top.set(self.top);
            let raised = exception.restore();
            report(Event::Unwind, offset);
            if frame.link.get() == Link::Root {
                return Err(raised);
            }
            // SAFETY: the frame is at the head of the chain, and its caller is waiting at its own `ip`.
            unsafe {
                let caller = &*frame.previous.get();
                let exception = raised.take();
                end_frame(frame);
                let _: Raised = exception.restore();
                *self = Machine::new(caller, caller.ip.get());
            }
            is_new = true;
        }
    }

    fn enter_handler(&mut self, handler: exception_table::Entry, exception: Owned<BaseException>) {
        if handler.push_offset {
            self.push_slot(Slot::tagged(self.frame.offset() as i64).unwrap_or(Slot::NULL));
        }
        // A handler expects objects. Only hand-made bytecode can leave any other tag here than that offset.
        let depth = handler.depth as usize + usize::from(handler.push_offset);
        for entry in (0..depth).map(|depth| self.entry(depth)) {
            entry.set(entry.get().boxed().unwrap_or_else(|raised| (raised.clear(), Slot::borrowed(none())).1));
        }
        self.push(exception);
        self.ip = self.frame.code().executable.start().wrapping_add(handler.target as usize);
    }

    /// Goes on in a frame that was just pushed. `distance` is the size of the instruction that calls it.
    #[inline(always)]
    pub(super) fn enter(&mut self, callee: NonNull<Frame>, link: Link, distance: usize) -> Result<(), Exit> {
        self.save();
        self.frame.top.set(self.top);
        // SAFETY: the frame is whole, and ready to run from its `ip`.
        unsafe {
            let callee = callee.as_ref();
            callee.link.set(link);
            callee.return_distance.set(distance as u32);
            callee.join_chain(thread());
            *self = Machine::new(callee, callee.ip.get());
        }
        // Anything more than counting is left to a turn of its own.
        if self.unit(0).opcode == op::RESUME && thread().pending() == 0 && !self.is_hot() {
            self.advance(size_of_instruction(op::RESUME));
        }
        Err(Exit::Moved)
    }
}
