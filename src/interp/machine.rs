//! The interpreter's registers, and the primitives that handlers are written with.
//!
//! A machine runs only verified code, and a handler only for its own instruction. That is why these primitives need
//! no checks: each operand index is in range, the stack holds what the instruction pops and has room for what it
//! pushes, and a slot is null or tagged only where the handler expects it.
//!
//! A handler leaves its operands on the stack until it can no longer fail, so that unwinding releases them.

use std::cell::Cell;
use std::ptr::NonNull;

use rvm_bytecode::CodeUnit;

use super::cache::{COUNTER, Place};
use super::frame::Frame;
use super::slot::Slot;
use crate::object::release::destroy;
use crate::prelude::*;

/// Why the next instruction is not simply the following one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    /// The handler has set `ip`, and perhaps the frame.
    Moved,
    /// `EXTENDED_ARG`: the argument goes on in the following instruction.
    Extended,
    /// The handler does not apply and has changed nothing. The generic one must run.
    Miss,
    Raised,
    /// Raised again, so the traceback has this frame already.
    Reraised,
    /// The root frame has returned or yielded what is on top of its stack.
    Left,
}

impl From<Raised> for Exit {
    #[inline(always)]
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

pub(super) type Step = Result<(), Exit>;

/// The guard of a specialized instruction.
#[inline(always)]
pub(super) fn guard(holds: bool) -> Step {
    if holds { Ok(()) } else { Err(miss()) }
}

#[inline(always)]
pub(super) fn miss() -> Exit {
    std::hint::cold_path();
    Exit::Miss
}

impl Object {
    /// The object as exactly a `T`, or a miss. By way of an `Option` it would be tested for null too.
    #[inline(always)]
    pub(super) fn guarded<T: Class>(&self) -> Result<&T, Exit> {
        guard(self.is_exact::<T>())?;
        // SAFETY: the class was just checked.
        Ok(unsafe { self.cast() })
    }
}

/// The loop's copy must stay in registers, so nothing that may be left out of line, such as a closure, borrows it.
///
/// The references that its methods give last for `'a` only as far as the compiler knows: each is good while its slot,
/// or the frame, is.
#[derive(Clone, Copy)]
pub(super) struct Machine<'a> {
    /// The instruction under way.
    pub ip: *mut CodeUnit,
    /// One past the top of the stack.
    pub top: *mut Slot,
    pub frame: &'a Frame,
    pub arg: usize,
}

impl<'a> Machine<'a> {
    /// # Safety
    /// The frame is at the head of the chain, its `top` is true, and `ip` is an instruction that may run next in it.
    #[inline(always)]
    pub unsafe fn new(frame: &'a Frame, ip: *mut CodeUnit) -> Self {
        Self { ip, top: frame.top.get(), frame, arg: 0 }
    }

    /// Runs work that is too long to inline, on a copy so that the registers never have their address taken.
    #[inline(always)]
    pub fn out_of_line<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let mut copy = *self;
        let result = work(&mut copy);
        *self = copy;
        result
    }

    /// Runs a handler that is common enough for the loop, and too long to be inlined there.
    #[inline(always)]
    pub fn apart(&mut self, handler: impl FnOnce(&mut Self) -> Step) -> Step {
        #[inline(never)]
        fn run<'a>(machine: &mut Machine<'a>, handler: impl FnOnce(&mut Machine<'a>) -> Step) -> Step {
            handler(machine)
        }
        self.save();
        self.out_of_line(|machine| run(machine, handler))
    }

    /// The code unit that is `distance` after the instruction.
    #[inline(always)]
    pub fn unit(&self, distance: usize) -> CodeUnit {
        // SAFETY: handlers look no further than the next instruction, and code does not end without an exit.
        unsafe { self.ip.add(distance).read() }
    }

    /// Reads the instruction at `ip`, and gives its opcode.
    #[inline(always)]
    pub fn fetch(&mut self) -> u8 {
        // SAFETY: `ip` is at an instruction. Two loads of a byte are quicker than taking a word apart.
        unsafe {
            self.arg = (&raw const (*self.ip).arg).read().into();
            (&raw const (*self.ip).opcode).read()
        }
    }

    /// Goes on from an `EXTENDED_ARG`.
    #[inline(always)]
    pub fn fetch_extended(&mut self) -> u8 {
        let high = self.arg << 8;
        self.advance(1);
        let opcode = self.fetch();
        self.arg = (self.arg | high) as u32 as usize;
        opcode
    }

    #[inline(always)]
    pub fn advance(&mut self, units: usize) {
        self.ip = self.ip.wrapping_add(units);
    }

    /// Records where the frame is. It must come before anything that can run Python code.
    #[inline(always)]
    pub fn save(&self) {
        self.frame.ip.set(self.ip);
    }

    #[inline(always)]
    pub fn cached<T: Copy>(&self, place: Place<T>) -> T {
        // SAFETY: the instruction has that place in its cache, and specializing it filled the place.
        unsafe { self.ip.add(place.0).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn cache<T: Copy>(&self, place: Place<T>, value: T) {
        // SAFETY: the instruction has that place in its cache.
        unsafe { self.ip.add(place.0).cast::<T>().write_unaligned(value) }
    }

    /// Counts a slow execution of an adaptive instruction. It is a miss when an attempt to specialize is due.
    #[inline(always)]
    pub fn tick(&self) -> Step {
        self.cached(COUNTER).tick().map(|counter| self.cache(COUNTER, counter)).ok_or_else(miss)
    }

    /// The stack entry that is `depth` below the top one.
    #[inline(always)]
    pub fn entry(&self, depth: usize) -> &'a Cell<Slot> {
        // SAFETY: the stack is that deep.
        unsafe { &*self.top.sub(depth + 1).cast() }
    }

    #[inline(always)]
    pub fn slot(&self, depth: usize) -> Slot {
        self.entry(depth).get()
    }

    /// The object in an entry that is neither null nor tagged.
    #[inline(always)]
    pub fn peek(&self, depth: usize) -> &'a Object {
        self.object(self.slot(depth))
    }

    #[inline(always)]
    pub fn object(&self, slot: Slot) -> &'a Object {
        // SAFETY: handlers pass live slots that hold objects.
        unsafe { slot.object() }
    }

    /// The object in an entry that may be null.
    #[inline(always)]
    pub fn peek_optional(&self, depth: usize) -> Option<&'a Object> {
        (!self.slot(depth).is_null()).then(|| self.peek(depth))
    }

    /// The object in an entry that may be tagged.
    #[inline(always)]
    pub fn peek_boxed(&self, depth: usize) -> PyResult<&'a Object> {
        if self.slot(depth).is_tagged() {
            self.entry(depth).set(self.frame.box_operand(self.ip, depth, self.slot(depth))?);
        }
        Ok(self.peek(depth))
    }

    /// An entry that may be tagged, if it is exactly a `T`.
    #[inline(always)]
    pub fn peek_exact<T: Class>(&self, depth: usize) -> Option<&'a T> {
        if self.slot(depth).is_tagged() { None } else { self.peek(depth).exact() }
    }

    /// The same as a guard.
    #[inline(always)]
    pub fn peek_guarded<T: Class>(&self, depth: usize) -> Result<&'a T, Exit> {
        guard(!self.slot(depth).is_tagged())?;
        self.peek(depth).guarded()
    }

    /// An entry's value, if it is an exact float, tagged or not.
    #[inline(always)]
    pub fn peek_float(&self, depth: usize) -> Option<f64> {
        if self.slot(depth).is_tagged() {
            self.slot(depth).real()
        } else {
            Some(self.peek(depth).exact::<Float>()?.value())
        }
    }

    /// An entry's value, if it is an exact int that is not large, tagged or not.
    #[inline(always)]
    pub fn peek_int(&self, depth: usize) -> Option<i64> {
        if let Some(value) = self.slot(depth).integer() {
            Some(value)
        } else {
            self.peek_exact::<Int>(depth)?.compact()
        }
    }

    /// An operand whose type the verifier cannot know.
    #[inline(always)]
    pub fn operand<T: Class>(&self, depth: usize) -> PyResult<&'a T> {
        #[cold]
        fn complain(expected: &Type, found: &Object) -> Raised {
            raise!(SystemError, "bad bytecode: the operand must be {}, not {}", expected.name(), found.type_name())
        }
        let (object, machine) = (self.peek(depth), *self);
        object.downcast().ok_or_else(move || (machine.save(), complain(T::type_object(), object)).1)
    }

    #[inline(always)]
    pub fn push_slot(&mut self, slot: Slot) {
        // SAFETY: the stack has room.
        unsafe {
            self.top.write(slot);
            self.top = self.top.add(1);
        }
    }

    #[inline(always)]
    pub fn push<T: Layout>(&mut self, object: Owned<T>) {
        self.push_slot(Slot::owned(object));
    }

    #[inline(always)]
    pub fn pop_slot(&mut self) -> Slot {
        let slot = self.slot(0);
        self.forget(1);
        slot
    }

    /// Pops an entry that is neither null nor tagged.
    #[inline(always)]
    pub fn pop(&mut self) -> Owned {
        // SAFETY: the slot is live, and has just left the stack.
        unsafe { self.pop_slot().into_owned() }
    }

    /// Pops entries whose references have been moved elsewhere.
    #[inline(always)]
    pub fn forget(&mut self, count: usize) {
        self.top = self.top.wrapping_sub(count);
    }

    /// Releases a slot that has left the stack or a variable.
    #[inline(always)]
    pub fn release(&self, slot: Slot) {
        // SAFETY: the slot is live and counted, and the object is destroyed only after its last reference.
        unsafe {
            if slot.is_counted() && slot.object().decrement() {
                std::hint::cold_path();
                self.save();
                destroy(NonNull::from(slot.object()));
            }
        }
    }

    /// Pops and releases entries.
    #[inline(always)]
    pub fn discard(&mut self, count: usize) {
        for _ in 0..count {
            let slot = self.pop_slot();
            self.release(slot);
        }
    }

    /// Pops the top entries, for [`Self::release_all`]. As long as nothing is stored, what is known of them stays known.
    #[inline(always)]
    pub fn pop_all<const N: usize>(&mut self) -> [Slot; N] {
        let mut slots = [Slot::NULL; N];
        for slot in &mut slots {
            *slot = self.pop_slot();
        }
        slots
    }

    #[inline(always)]
    pub fn release_all<const N: usize>(&self, slots: [Slot; N]) {
        for slot in slots {
            self.release(slot);
        }
    }

    /// Replaces the top entries with an object that one of them holds.
    #[inline(always)]
    pub fn produce_part<const N: usize>(&mut self, part: &Object) -> Step {
        let operands = self.pop_all::<N>();
        self.push(part.retain());
        self.release_all(operands);
        Ok(())
    }

    /// Replaces the top entries with a result.
    #[inline(always)]
    pub fn produce_slot(&mut self, operands: usize, result: Slot) -> Step {
        self.discard(operands);
        self.push_slot(result);
        Ok(())
    }

    #[inline(always)]
    pub fn produce<T: Layout>(&mut self, operands: usize, result: Owned<T>) -> Step {
        self.produce_slot(operands, Slot::owned(result))
    }

    /// Replaces the top entries with the result of work that may run Python code.
    #[inline(always)]
    pub fn compute<T: IntoPy>(&mut self, operands: usize, work: impl FnOnce(Self) -> PyResult<T>) -> Step {
        self.save();
        let result = work(*self)?.into_py()?;
        self.produce(operands, result)
    }

    /// Pops the top entries after work on them that may run Python code.
    #[inline(always)]
    pub fn consume(&mut self, operands: usize, work: impl FnOnce(Self) -> PyResult<()>) -> Step {
        self.save();
        work(*self)?;
        self.discard(operands);
        Ok(())
    }

    #[inline(always)]
    pub fn variable(&self, index: usize) -> &'a Cell<Slot> {
        // SAFETY: the frame has that variable.
        unsafe { &*self.frame.variables_start().add(index).cast() }
    }

    #[inline(always)]
    pub fn name(&self, index: usize) -> &'a Str {
        // SAFETY: the code has that name.
        unsafe { self.frame.code().names().get_unchecked(index) }
    }

    #[inline(always)]
    pub fn constant(&self, index: usize) -> &'a Object {
        // SAFETY: the code has that constant.
        unsafe { self.frame.code().constants.as_slice().get_unchecked(index) }
    }
}
