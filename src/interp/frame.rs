//! The state of one call. A frame lives on the data stack, in a generator, or after its call in a frame object.

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::{self, NonNull};
use std::slice;

use rvm_bytecode::{CodeUnit, local_kind};

use super::monitoring::Event;
use super::slot::{Slot, few};
use super::{CellObject, FrameObject, Function};
use crate::object::{ThreadState, Visitor};
use crate::prelude::*;
use crate::types::Code;

/// What becomes of a frame's result.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Link {
    /// It goes on the stack of the previous frame.
    Call,
    /// It goes to the native code that entered the loop.
    Root,
    /// It must be `None`: the previous frame has the new instance on its stack.
    Init,
    /// It is dropped.
    Discard,
    /// It replaces the two operands on the previous frame's stack, unless it is `NotImplemented`.
    Operator,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Owner {
    Thread,
    Generator,
    Object,
}

/// The variables follow, and then the stack.
#[repr(C)]
pub struct Frame {
    pub(crate) function: Cell<Slot>,
    /// Counted, since the function's `__code__` can change.
    pub(crate) code: NonNull<Code>,
    pub(crate) globals: NonNull<Dict>,
    /// Null unless the frame is running.
    pub(crate) previous: Cell<*const Frame>,
    /// The instruction under way. While the frame runs, it is written only before something that could look at it.
    pub(crate) ip: Cell<*mut CodeUnit>,
    /// The end of the stack. While the frame runs, the interpreter's own is the true one.
    pub(crate) top: Cell<*mut Slot>,
    /// The namespace of a module or class body.
    pub(crate) locals: Field,
    pub(crate) object: Field<FrameObject>,
    /// How far past its instruction the previous frame goes on when this one returns.
    pub(crate) return_distance: Cell<u32>,
    pub(crate) link: Cell<Link>,
    pub(crate) owner: Cell<Owner>,
    /// The frame's event that tools are being told of.
    pub(super) reporting: Cell<Option<Event>>,
}

// Compiled code writes these as one word: see `last_word`.
const _: () = assert!(matches!(
    [
        offset_of!(Frame, return_distance),
        offset_of!(Frame, link),
        offset_of!(Frame, owner),
        offset_of!(Frame, reporting)
    ],
    [64, 68, 69, 70]
));

/// The innermost Python frame of this thread. It lives until the native call that asked for it returns.
#[inline]
pub fn current_frame() -> Option<&'static Frame> {
    thread().innermost_frame()
}

impl Frame {
    /// Pushes a frame for `function`, which runs `code`. The first `filled` variables are left for the caller to write.
    ///
    /// # Safety
    /// The code is prepared, and the data stack has room for its frame. The slot is a function, and the frame takes it
    /// over. Frames are last in, first out: the caller passes this one to [`Self::pop_from_datastack`] once, on this
    /// thread, after every frame that was pushed later and before any that was pushed earlier.
    #[inline(always)]
    pub(crate) unsafe fn new_on_datastack(
        thread: &ThreadState,
        function: Slot,
        code: &Code,
        filled: usize,
    ) -> NonNull<Self> {
        // SAFETY: as the caller promises.
        unsafe { Self::write(thread.data_stack.push(code.executable.frame_size()).cast(), function, code, filled) }
    }

    /// The same in any place that has room for the frame.
    ///
    /// # Safety
    /// The code is prepared. The slot is a function, and the frame takes it over.
    #[inline(always)]
    pub(super) unsafe fn write(frame: *mut Self, function: Slot, code: &Code, filled: usize) -> NonNull<Self> {
        // SAFETY: as the caller promises.
        unsafe {
            let variables = frame.add(1).cast::<Slot>();
            frame.write(Self {
                function: Cell::new(function),
                code: code.retain().into_raw(),
                globals: NonNull::from(&*function.object().cast::<Function>().globals),
                previous: Cell::new(ptr::null()),
                ip: Cell::new(code.executable.start()),
                top: Cell::new(variables.add(code.variable_count as usize)),
                locals: Field::empty(),
                object: Field::empty(),
                return_distance: Cell::new(0),
                link: Cell::new(Link::Call),
                owner: Cell::new(Owner::Thread),
                reporting: Cell::new(None),
            });
            // In one store. Left to the compiler, stores overlap here, and the loads that soon follow have to wait.
            (&raw mut (*frame).return_distance).cast::<u64>().write(Self::last_word(Link::Call, 0));
            few(filled..code.variable_count as usize).for_each(|index| variables.add(index).write(Slot::NULL));
            NonNull::new_unchecked(frame)
        }
    }

    /// The word from `return_distance` on, for a new frame on the data stack.
    pub(crate) fn last_word(link: Link, return_distance: u32) -> u64 {
        // SAFETY: the option is one byte with no padding.
        let not_reporting = unsafe { std::mem::transmute::<Option<Event>, u8>(None) };
        u64::from(return_distance)
            | u64::from(u32::from_le_bytes([link as u8, Owner::Thread as u8, not_reporting, 0])) << 32
    }

    pub(super) fn counts_function(&self) -> bool {
        self.function.get().is_counted()
    }

    /// Releases all that the frame holds, and its memory.
    ///
    /// # Safety
    /// As [`Self::new_on_datastack`] says, and as for [`Self::release`].
    #[inline(always)]
    pub(crate) unsafe fn pop_from_datastack(&self, thread: &ThreadState) {
        // SAFETY: as the caller promises.
        unsafe {
            self.release();
            thread.data_stack.pop(ptr::from_ref(self).cast_mut().cast());
        }
    }

    /// Releases all that the frame holds, or hands it to the frame's object if that is still wanted.
    ///
    /// # Safety
    /// The frame is not in the chain, its `top` is true, and it is not used again.
    #[inline(always)]
    pub(crate) unsafe fn release(&self) {
        // SAFETY: as the caller promises.
        unsafe {
            if self.object.is_set() {
                std::hint::cold_path();
                FrameObject::outlive(self);
            }
            // From the last to the first, as finalizers can tell.
            let (start, mut slot) = (self.variables_start(), self.top.get());
            while slot > start {
                slot = slot.sub(1);
                slot.read().release();
            }
            if self.locals.is_set() {
                std::hint::cold_path();
                self.locals.set(None);
            }
            self.function.get().release();
            drop(Owned::from_raw(self.code));
        }
    }

    /// Moves the variables, and the frame's object, to a new frame at `place` with an empty stack.
    ///
    /// # Safety
    /// There is room at `place` for the frame with its variables, and for whatever stack it will use.
    #[inline(always)]
    pub(crate) unsafe fn move_to(&self, place: *mut Self, owner: Owner) -> &Self {
        // SAFETY: as the caller promises; each reference is either retained anew or taken out of this frame.
        unsafe {
            let variables = place.add(1).cast::<Slot>();
            place.write(Self {
                function: Cell::new(Slot::owned(self.function().retain())),
                code: self.code().retain().into_raw(),
                globals: self.globals,
                previous: Cell::new(ptr::null()),
                ip: self.ip.clone(),
                top: Cell::new(variables.add(self.variables().len())),
                locals: Field::new(self.locals.take()),
                object: Field::new(self.object.take()),
                return_distance: Cell::new(0),
                link: Cell::new(Link::Root),
                owner: Cell::new(owner),
                reporting: Cell::new(None),
            });
            for (index, variable) in few(self.variables().iter().enumerate()) {
                variables.add(index).write(variable.replace(Slot::NULL).make_independent());
            }
            &*place
        }
    }

    /// Puts the frame at the head of the thread's chain.
    #[inline(always)]
    pub(crate) fn join_chain(&self, thread: &ThreadState) {
        self.previous.set(thread.frame.replace(self));
        thread.recursion_remaining.set(thread.recursion_remaining.get() - 1);
    }

    /// Takes the frame off the head of the chain. It still knows its caller, for the sake of `f_back`.
    #[inline(always)]
    pub(crate) fn leave_chain(&self, thread: &ThreadState) {
        thread.frame.set(self.previous.get());
        thread.recursion_remaining.set(thread.recursion_remaining.get() + 1);
    }

    #[inline(always)]
    pub fn function(&self) -> &Function {
        // SAFETY: the frame keeps its function alive, or a caller does.
        unsafe { self.function.get().object().cast() }
    }

    #[inline(always)]
    pub fn code(&self) -> &Code {
        // SAFETY: the frame counts its code.
        unsafe { self.code.as_ref() }
    }

    #[inline(always)]
    pub fn globals(&self) -> &Dict {
        // SAFETY: the function keeps its globals for life.
        unsafe { self.globals.as_ref() }
    }

    #[inline(always)]
    pub fn builtins(&self) -> &Object {
        &self.function().builtins
    }

    /// The frame that called this one, while it runs.
    pub fn previous(&self) -> Option<&Self> {
        // SAFETY: a caller outlives its callee's time in the chain.
        unsafe { self.previous.get().as_ref() }
    }

    /// The opcode that the previous frame runs after this one has returned.
    ///
    /// # Safety
    /// The loop entered this frame from that one.
    #[inline(always)]
    pub(crate) unsafe fn caller_goes_on_with(&self) -> u8 {
        // SAFETY: as the caller promises.
        unsafe { (*(*self.previous.get()).ip.get().add(self.return_distance.get() as usize)).opcode }
    }

    /// This frame and its callers.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.previous())
    }

    /// The offset of the instruction under way, in code units.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset_of(self.ip.get())
    }

    #[inline]
    pub(crate) fn offset_of(&self, ip: *mut CodeUnit) -> usize {
        (ip.addr() - self.code().executable.start().addr()) / size_of::<CodeUnit>()
    }

    /// The line under way, or -1 if the instruction has none.
    pub fn line(&self) -> i32 {
        self.code().position_at(self.offset()).line
    }

    #[inline(always)]
    pub(crate) fn variables_start(&self) -> *mut Slot {
        ptr::with_exposed_provenance_mut(ptr::from_ref(self).expose_provenance() + size_of::<Self>())
    }

    #[inline(always)]
    pub(crate) fn variables(&self) -> &[Cell<Slot>] {
        // SAFETY: that many slots follow the frame.
        unsafe { slice::from_raw_parts(self.variables_start().cast(), self.code().variable_count as usize) }
    }

    #[inline(always)]
    pub(crate) fn stack_start(&self) -> *mut Slot {
        self.variables_start().wrapping_add(self.code().variable_count as usize)
    }

    /// What a variable's slot holds, which for a captured variable is its cell.
    pub fn variable(&self, index: usize) -> PyResult<Option<Owned>> {
        let Some(variable) = self.variables().get(index).filter(|it| !it.get().is_null()) else { return Ok(None) };
        variable.set(variable.get().boxed()?);
        // SAFETY: the slot is live, and was just seen to hold an object.
        Ok(Some(unsafe { variable.get().object() }.retain()))
    }

    /// Fills the last variables from the function's closure.
    #[inline]
    pub(super) fn copy_closure(&self, count: usize) -> PyResult<()> {
        #[cold]
        fn complain() -> Raised {
            raise!(SystemError, "bad bytecode: the closure does not match the free variables")
        }
        let (closure, variables) = (self.function().closure.get(), self.variables());
        let cells = closure.as_deref().map_or(&[][..], Tuple::items);
        let first = variables.len().checked_sub(count).filter(|_| cells.len() == count).ok_or_else(complain)?;
        for (variable, cell) in few(variables[first..].iter().zip(cells)) {
            // SAFETY: the slot was live, and has just left the variable.
            unsafe { variable.replace(Slot::owned(cell.clone())).release() };
        }
        Ok(())
    }

    /// The cell of a variable that is captured.
    pub(crate) fn cell(&self, index: usize) -> PyResult<Option<Owned<CellObject>>> {
        let kind = self.code().variable_kinds.as_slice().get(index);
        let is_captured = kind.is_some_and(|kind| kind & (local_kind::CELL | local_kind::FREE) != 0);
        Ok(self.variable(index)?.filter(|_| is_captured).and_then(|value| value.downcast_into().ok()))
    }

    /// A variable's value as Python code sees it.
    pub fn value(&self, index: usize) -> PyResult<Option<Owned>> {
        self.cell(index)?.map_or_else(|| self.variable(index), |cell| Ok(cell.value.get()))
    }

    /// The value of a variable, or of a name in the namespace of a module or class body.
    pub fn local(&self, name: &Str) -> PyResult<Option<Owned>> {
        let places = self.code().variable_names().iter().enumerate().filter(|(_, candidate)| ***candidate == *name);
        let value = places.map(|(index, _)| self.value(index)).find_map(Result::transpose);
        value.or_else(|| self.locals.get()?.find_item(name).transpose()).transpose()
    }

    /// Shows the collector the frame's references; those on the stack only if `top` is true.
    pub(crate) fn show_references(&self, visit: &mut Visitor, with_stack: bool) {
        let end = if with_stack { self.top.get() } else { self.stack_start() };
        // SAFETY: these slots are live.
        unsafe {
            let slots = slice::from_raw_parts(self.variables_start(), end.offset_from_unsigned(self.variables_start()));
            slots.iter().copied().chain([self.function.get()]).for_each(|slot| slot.traverse(visit));
        }
        self.locals.traverse(visit);
        self.object.traverse(visit);
    }

    /// Releases the stack from the top down.
    ///
    /// # Safety
    /// The frame's `top` is true.
    pub(crate) unsafe fn clear_stack(&self) {
        while self.top.get() > self.stack_start() {
            self.top.set(self.top.get().wrapping_sub(1));
            // SAFETY: the slot was live, and is now past the top.
            unsafe { self.top.get().read().release() };
        }
    }
}

/// The class and the instance that `super()` stands for in the running function.
pub fn super_arguments() -> PyResult<(Owned<Type>, Owned)> {
    let frame = current_frame().ok_or_else(|| raise!(RuntimeError, "super(): no current frame"))?;
    let code = frame.code();
    if code.argument_count == 0 {
        return Err(raise!(RuntimeError, "super(): no arguments"));
    }
    let instance = frame.value(0)?.ok_or_else(|| raise!(RuntimeError, "super(): arg[0] deleted"))?;
    let mut free = (code.variable_count - code.free_count) as usize..code.variable_count as usize;
    let index = free.find(|&index| *code.variable_names()[index] == *"__class__");
    let index = index.ok_or_else(|| raise!(RuntimeError, "super(): __class__ cell not found"))?;
    let cell = frame.cell(index)?.ok_or_else(|| raise!(RuntimeError, "super(): bad __class__ cell"))?;
    let class = cell.value.get().ok_or_else(|| raise!(RuntimeError, "super(): empty __class__ cell"))?.downcast_into();
    Ok((class.map_err(|it| raise!(RuntimeError, "super(): __class__ is not a type ({})", it.type_name()))?, instance))
}
