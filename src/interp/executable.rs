//! The private copy of a code object's instructions, which the interpreter rewrites as it runs.
//!
//! Instructions and their caches are read and written only under the instance's lock, and no Python code runs between
//! filling a cache and storing the opcode that reads it. That is all the ordering there is.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::c_void;
use std::ptr::{self, NonNull};

use rvm_bytecode::{CodeUnit, Instruction, Opcode, code_flag, line_table, op, verify};

use super::cache::SiteRecord;
use super::frame::Frame;
use super::function::Settings;
use super::monitoring::Marks;
use super::quicken::quicken;
use super::slot::Slot;
use super::tier::{Entry, decline};
use crate::heap;
use crate::prelude::*;
use crate::types::Code;

/// What few code objects need.
#[derive(Default)]
struct Extras {
    /// The line of each code unit, once the code has been traced.
    lines: OnceCell<HeapVec<i32>>,
    /// How deep the stack is before each instruction, once an extension has asked about an operand.
    depths: OnceCell<HeapVec<Option<u32>>>,
    marks: OnceCell<Box<Marks>>,
    records: RefCell<HeapVec<NonNull<SiteRecord>>>,
    /// The source, if it is in no file.
    source: Field<Bytes>,
    /// By the index that each tool was given.
    attachments: RefCell<HeapVec<Option<Attachment>>>,
}

pub type Release = unsafe extern "C" fn(*mut c_void);

/// A pointer that a tool written in C keeps with a code object.
pub struct Attachment(*mut c_void, Option<Release>);

impl Attachment {
    /// # Safety
    /// `release` may be called with `data`, once.
    pub unsafe fn new(data: *mut c_void, release: Option<Release>) -> Self {
        Self(data, release)
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        if let Some(release) = self.1.filter(|_| !self.0.is_null()) {
            // SAFETY: as was promised when it was made.
            unsafe { release(self.0) }
        }
    }
}

pub struct Executable {
    /// Null until the code first runs.
    start: Cell<*mut CodeUnit>,
    /// In bytes.
    frame_size: Cell<u32>,
    /// One more than the number of parameters, if positional arguments fill them all and the code has been prepared.
    exact_arguments: Cell<u32>,
    extras: OnceCell<Box<Extras>>,
    stays_generic: Cell<bool>,
    always_binds: Cell<bool>,
    /// Whether the JIT keeps anything about the code, and so must be told of its end.
    pub(crate) has_profile: Cell<bool>,
    /// How many more calls and turns of loops come before the JIT looks at the code. It stays zero while it is compiled.
    pub(crate) coldness: Cell<u32>,
    pub(crate) entry: Cell<Entry>,
    is_compiled: Cell<bool>,
    /// For the functions that are made of the code.
    pub(super) settings: Cell<Option<Settings>>,
}

impl Default for Executable {
    fn default() -> Self {
        let (start, frame_size, exact_arguments, extras) = Default::default();
        let (stays_generic, always_binds, has_profile, coldness, is_compiled, settings) = Default::default();
        let entry = Cell::new(decline as Entry);
        Self {
            start,
            frame_size,
            exact_arguments,
            extras,
            stays_generic,
            always_binds,
            has_profile,
            coldness,
            entry,
            is_compiled,
            settings,
        }
    }
}

impl Executable {
    #[inline(always)]
    pub(crate) fn is_compiled(&self) -> bool {
        self.is_compiled.get()
    }

    /// Has the code run through that entry, or with none, in the interpreter.
    pub(crate) fn set_entry(&self, entry: Option<Entry>) {
        self.entry.set(entry.unwrap_or(decline));
        self.is_compiled.set(entry.is_some());
    }

    /// Whether a frame can be pushed for the code without asking its function.
    pub(crate) fn is_plainly_callable(&self) -> bool {
        !self.start().is_null() && !self.always_binds.get()
    }

    #[inline(always)]
    pub(crate) fn start(&self) -> *mut CodeUnit {
        self.start.get()
    }

    #[inline(always)]
    pub(crate) fn frame_size(&self) -> usize {
        self.frame_size.get() as usize
    }

    /// Whether a call with this many positional arguments needs nothing but copying them.
    #[inline(always)]
    pub(super) fn takes_exactly(&self, count: usize) -> bool {
        self.exact_arguments.get() as usize == count + 1
    }

    /// From now on no call takes the short way, on which nothing asks whether the function has been redirected.
    pub(super) fn always_bind(&self) {
        crate::jit::discard_callers(self);
        self.always_binds.set(true);
        self.exact_arguments.set(0);
    }

    /// From now on, no more of the code's instructions specialize.
    pub fn turn_specialization_off(&self) {
        self.stays_generic.set(true);
    }

    pub(crate) fn may_specialize(&self) -> bool {
        !self.stays_generic.get()
    }

    pub fn attached(&self, index: usize) -> Option<*mut c_void> {
        self.extras.get()?.attachments.borrow().get(index)?.as_ref().map(|attachment| attachment.0)
    }

    pub fn attach(&self, index: usize, attachment: Attachment) -> PyResult<()> {
        let mut attachments = self.extras.get_or_init(Box::default).attachments.borrow_mut();
        (attachments.len()..=index).try_for_each(|_| attachments.push(None))?;
        let _replaced = attachments[index].replace(attachment);
        drop(attachments);
        Ok(())
    }

    pub fn source(&self) -> Option<Owned<Bytes>> {
        self.extras.get()?.source.get()
    }

    pub fn set_source(&self, source: &Bytes) {
        self.extras.get_or_init(Box::default).source.set(source.retain());
    }

    pub(super) fn marks(&self) -> Option<&Marks> {
        self.extras.get()?.marks.get().map(|marks| &**marks)
    }

    pub(super) fn marks_or_default(&self) -> &Marks {
        self.extras.get_or_init(Box::default).marks.get_or_init(Box::default)
    }

    /// An empty record, which lives as long as the code.
    pub(super) fn new_record(&self) -> PyResult<&SiteRecord> {
        let mut records = self.extras.get_or_init(Box::default).records.borrow_mut();
        records.reserve(1)?;
        let record = heap::allocate_zeroed(size_of::<SiteRecord>())?.cast();
        // SAFETY: zeroes are an empty record, and it is freed only with `self`.
        records.push(record).map(|()| unsafe { record.as_ref() })
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        if self.has_profile.get() {
            crate::jit::forget_code(self);
        }
        let records = self.extras.take().map(|extras| extras.records.take()).unwrap_or_default();
        let blocks = records.into_iter().map(NonNull::cast).chain(NonNull::new(self.start.get().cast()));
        // SAFETY: these blocks are the executable's own.
        blocks.for_each(|block| unsafe { heap::free(block) });
    }
}

impl Code {
    /// Verifies the code and makes its private copy, unless that has been done.
    #[inline(always)]
    pub fn prepare(&self) -> PyResult<()> {
        if self.executable.start().is_null() { self.make_executable() } else { Ok(()) }
    }

    #[inline(never)]
    fn make_executable(&self) -> PyResult<()> {
        let mut units = HeapVec::from_slice(self.units())?;
        let stack_size = if self.is_trusted { self.stack_size } else { self.verify(&mut units)? };
        let slots = u64::from(self.variable_count) + u64::from(stack_size);
        let size = u32::try_from(size_of::<Frame>() as u64 + slots * size_of::<Slot>() as u64);
        let size = size.map_err(|_| raise!(OverflowError, "code: the frame is too large"))?;
        quicken(&mut units, self.exception_table.as_slice())?;
        let executable = &self.executable;
        if !self.is_trusted && !self.has_empty_caches() {
            executable.turn_specialization_off();
        }
        executable.frame_size.set(size);
        executable.coldness.set(crate::jit::first_coldness(self));
        executable.start.set(std::mem::ManuallyDrop::new(units).raw());
        let is_plain = !self.has(code_flag::VARARGS | code_flag::VARKEYWORDS) && self.keyword_only_count == 0;
        if is_plain && self.has(code_flag::OPTIMIZED) && !executable.always_binds.get() {
            executable.exact_arguments.set(self.argument_count + 1);
        }
        Ok(())
    }

    /// Only then can the instructions be read backwards. Code that was made by hand may have anything there.
    fn has_empty_caches(&self) -> bool {
        let caches =
            rvm_bytecode::instructions(self.units()).filter_map(|it| self.units().get(it.offset + 1..it.end()));
        caches.flatten().all(|unit| unit.opcode == op::CACHE)
    }

    /// Checks and repairs a copy of the instructions, and gives the stack size that they need.
    fn verify(&self, units: &mut [CodeUnit]) -> PyResult<u32> {
        let variadic = (self.flags.get() & (code_flag::VARARGS | code_flag::VARKEYWORDS)).count_ones();
        let context = verify::Context {
            constant_count: self.constants.len(),
            name_count: self.names().len(),
            parameter_count: (self.argument_count + self.keyword_only_count + variadic) as usize,
            local_kinds: self.variable_kinds.as_slice(),
            exception_table: self.exception_table.as_slice(),
        };
        verify::verify(units, &context).map_err(|fault| raise!(SystemError, "bad bytecode in {}: {fault}", self.name))
    }

    /// The unit of the private copy at an offset, as it is now.
    #[inline]
    pub fn running_unit(&self, offset: usize) -> Option<CodeUnit> {
        let is_there = offset < self.units().len() && !self.executable.start().is_null();
        // SAFETY: the copy has as many units as the code.
        is_there.then(|| unsafe { ptr::read(self.executable.start().add(offset)) })
    }

    /// If a call does nothing but make a generator, the offset at which it does, and how many cells it copies first.
    #[inline(always)]
    pub(super) fn generator_prologue(&self) -> Option<(usize, usize)> {
        let first = self.running_unit(0)?;
        let (offset, free) = if first.opcode == op::COPY_FREE_VARS { (1, first.arg.into()) } else { (0, 0) };
        (self.running_unit(offset)?.opcode == op::RETURN_GENERATOR).then_some((offset, free))
    }

    /// An instruction of `co_code` as it is to run. The verifier repairs loads only in the private copy.
    pub(crate) fn repaired(&self, instruction: Instruction) -> Instruction {
        let opcode = match self.running_unit(instruction.offset).map(|unit| super::table::base_of(unit.opcode)) {
            Some(op::LOAD_FAST) => Opcode::LoadFast,
            Some(op::LOAD_FAST_CHECK) => Opcode::LoadFastCheck,
            Some(op::LOAD_FAST_LOAD_FAST) => Opcode::LoadFastLoadFast,
            _ => instruction.opcode,
        };
        Instruction { opcode, ..instruction }
    }

    /// Whether any instruction has no handler for now, as one that a tool has marked.
    pub(crate) fn has_marks(&self) -> bool {
        let is_marked =
            |it: rvm_bytecode::Instruction| self.running_unit(it.offset).is_none_or(|it| it.opcode == op::CACHE);
        (!self.is_trusted || self.executable.marks().is_some())
            && rvm_bytecode::instructions(self.units()).any(is_marked)
    }

    /// How many entries the stack has before the instruction at each offset, if that can be reached.
    pub(crate) fn depths(&self) -> PyResult<&[Option<u32>]> {
        let cache = &self.executable.extras.get_or_init(Box::default).depths;
        if let Some(depths) = cache.get() {
            return Ok(depths);
        }
        let stacks = super::stacks::stacks(self)?;
        let depths = HeapVec::collect(stacks.iter().map(|stack| stack.as_ref().map(|stack| stack.len() as u32)))?;
        Ok(cache.get_or_init(|| depths))
    }

    /// The line of each code unit, or -1 where it has none.
    pub(super) fn lines(&self) -> PyResult<&[i32]> {
        let cache = &self.executable.extras.get_or_init(Box::default).lines;
        if let Some(lines) = cache.get() {
            return Ok(lines);
        }
        let mut lines = HeapVec::filled(self.units().len(), -1)?;
        for entry in line_table::entries(self.line_table.as_slice(), self.first_line) {
            lines
                .iter_mut()
                .take(entry.end as usize)
                .skip(entry.start as usize)
                .for_each(|it| *it = entry.position.line);
        }
        Ok(cache.get_or_init(|| lines))
    }
}
