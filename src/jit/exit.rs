//! Leaving compiled code: making the frames what a [`State`] says, and learning from why it happened.

use std::cell::Cell;
use std::ptr;

use rvm_codegen::Value;

use super::compiled::Compiled;
use super::helpers::set_new_field;
use super::jit;
use super::profile::{Lesson, observe_at};
use super::state::{Activation, Content, Hold, Identity, State, Virtual};
use crate::interp::Frame;
use crate::interp::internals::{Slot, is_adaptive};
use crate::interp::tier::Departure;
use crate::object::{boundary, generic_alloc, no_memory, quiet};
use crate::prelude::*;

/// How often an exit is taken with nothing new to see before its instruction is no longer speculated on.
const FAILURES_TOLERATED: u8 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Cause {
    /// A guard has failed, or the instruction had hardly run when it was compiled.
    Guard,
    /// The end of an object has been held back.
    Finalizer,
    Raised,
    /// It is the interpreter's turn, and another version would be no different.
    Planned,
}

pub(super) struct Exit {
    cause: Cause,
    frames: Box<[Activation]>,
    slot_count: usize,
    /// The slots whose memory is out of date, by their indices. None is a [`Content::Truth`].
    unstored: Box<[(usize, Content)]>,
    virtuals: Box<[Virtual]>,
    dying: Box<[Content]>,
    /// What compiled code passes, in this order, and whether each is a float.
    pub values: Box<[(Value, bool)]>,
    failures: Cell<u8>,
}

impl Exit {
    pub fn new(mut state: State, cause: Cause, is_real: impl Fn(Value) -> bool) -> Self {
        let unstored = state.slots.iter().enumerate().filter(|(_, entry)| !entry.is_stored);
        let unstored: Box<[_]> = unstored.map(|(index, entry)| (index, entry.content)).collect();
        let slot_count = std::mem::take(&mut state.slots).len();
        let mut values = Vec::new();
        for value in unstored.iter().map(|it| it.1).chain(state.holders().map(|it| *it)).flat_map(Content::values) {
            if matches!(value, Value::Computed(_)) && !values.contains(&(value, is_real(value))) {
                values.push((value, is_real(value)));
            }
        }
        let (frames, virtuals, dying) = (state.frames.into(), state.virtuals.into(), state.dying.into());
        Self { cause, frames, slot_count, unstored, virtuals, dying, values: values.into(), failures: Cell::new(0) }
    }

    pub fn memory_size(&self) -> usize {
        let parts = [size_of_val(&*self.frames), size_of_val(&*self.unstored), size_of_val(&*self.values)];
        size_of::<Self>() + parts.iter().sum::<usize>()
    }

    fn learn(&self, compiled: &Compiled, frame: &Frame, site: &Activation) {
        let (profile, opcode) = (jit().profile(frame.code()), site.instruction().opcode);
        let (line, cause) = (frame.code().position_at(site.offset).line, self.cause);
        if cause == Cause::Finalizer {
            profile.learn(Lesson::Finalizes, site.offset);
        } else if !(is_adaptive(opcode.byte()) && observe_at(frame, site.offset)) {
            self.failures.update(|failures| failures.saturating_add(1));
            if self.failures.get() == FAILURES_TOLERATED {
                profile.learn(Lesson::Unstable, site.offset);
            }
        }
        if let Some(code) = compiled.code().filter(|_| self.failures.get() <= 1) {
            let (name, opcode) = (&frame.code().name, opcode.name());
            jit().log(1, code, format_args!("is left at {opcode} in {name}, line {line}: {cause:?}"));
        }
        compiled.count_exit();
    }
}

struct Rebuilding<'a> {
    exit: &'a Exit,
    passed: *const u64,
    made: Vec<(Identity, Owned)>,
    has_failed: bool,
}

impl Rebuilding<'_> {
    /// The bits of a value, and whether they are a float's.
    fn bits(&self, value: Value) -> (u64, bool) {
        match value {
            Value::Word(word) => (word as u64, false),
            Value::Real(bits) => (bits, true),
            Value::Computed(_) => {
                let position = self.exit.values.iter().position(|it| it.0 == value).expect("each value is passed");
                // SAFETY: compiled code has written that many words.
                (unsafe { self.passed.add(position).read() }, self.exit.values[position].1)
            }
        }
    }

    /// With no memory left even in the reserve, the slot gets `None` and the frame a `MemoryError`.
    fn or_none(&mut self, result: PyResult<Slot>) -> Slot {
        result.unwrap_or_else(|_| (self.has_failed = true, Slot::borrowed(none())).1)
    }

    /// A slot that takes over whatever reference compiled code had.
    fn slot(&mut self, content: Content) -> Slot {
        // SAFETY: the state says what each value is, and nothing has been released since it was true.
        unsafe {
            let word = |value| Slot::from_bits(self.bits(value).0 as usize);
            match content {
                Content::Word { word: Some(value), .. } | Content::Object(_, Hold::AsWord(Some(value))) => word(value),
                Content::Object(value, Hold::Owned) => word(value),
                Content::Object(value, Hold::Lent | Hold::Constant) => Slot::owned(word(value).object().retain()),
                Content::Object(value, _) => word(value).borrow(),
                Content::Number(identity, _) | Content::Virtual(identity) => {
                    let known = self.made.iter().find(|it| it.0 == identity).map(|it| Ok(it.1.clone()));
                    let made = known
                        .unwrap_or_else(|| self.make(content).inspect(|it| self.made.push((identity, it.clone()))));
                    self.or_none(made.map(Slot::owned))
                }
                _ => Slot::NULL,
            }
        }
    }

    fn make(&mut self, content: Content) -> PyResult<Owned> {
        if let Content::Number(_, value) = content {
            let (bits, is_real) = self.bits(value);
            return if is_real { f64::from_bits(bits).into_py() } else { (bits as i64).into_py() };
        }
        let exit = self.exit;
        let plan = exit.virtuals.iter().find(|it| Some(it.identity) == content.identity()).expect("it has a plan");
        // SAFETY: the fields are objects, the class is alive, and the offsets are those of its instances.
        unsafe {
            let fields: Vec<_> = plan.fields.iter().map(|&(_, content)| self.slot(content).into_owned()).collect();
            if plan.class.as_ref().is(Tuple::type_object()) {
                return Tuple::collect(fields).into_py();
            }
            let instance = generic_alloc(plan.class.as_ref(), 0)?;
            plan.fields.iter().zip(fields).for_each(|(&(offset, _), value)| set_new_field(&instance, offset, value));
            Ok(instance)
        }
    }

    /// Writes the slots and the frames' headers, and gives the innermost frame and what is to be released.
    unsafe fn frames<'a>(&mut self, root: &'a Frame, spare: *mut u8) -> (&'a Frame, Vec<Slot>) {
        let (exit, thread) = (self.exit, thread());
        let address = |frame: &Activation| match frame.base {
            0 => ptr::from_ref(root).cast_mut().cast(),
            _ => spare.wrapping_offset(frame.place as isize),
        };
        let owner = |index| exit.frames.iter().rfind(|frame| frame.base <= index).expect("the root starts at zero");
        // SAFETY: each frame's memory is its own, and is large enough.
        let place = |index| unsafe {
            &*address(owner(index)).offset(owner(index).offset_of(index) as isize).cast::<Cell<Slot>>()
        };
        exit.unstored.iter().for_each(|&(index, content)| place(index).set(self.slot(content)));
        let dying = exit.dying.iter().map(|&content| self.slot(content)).collect();
        for &(index, content) in &exit.unstored {
            if let Content::Alias(lender) = content {
                place(lender).set(self.or_none(place(lender).get().boxed()));
                place(index).set(place(lender).get().borrow());
            }
        }
        self.made.clear();
        let mut innermost = root;
        let ends = exit.frames[1..].iter().map(|frame| frame.base).chain([exit.slot_count]);
        for (activation, end) in exit.frames.iter().zip(ends) {
            (activation.stack_start()..end)
                .for_each(|index| place(index).set(self.or_none(place(index).get().boxed())));
            let code = activation.code();
            // SAFETY: the frames are pushed in order, into the slack where their slots already are.
            unsafe {
                if !activation.is_pushed {
                    let variables = code.variable_count as usize;
                    let frame = Frame::new_on_datastack(thread, place(activation.base).get(), code, variables).as_ref();
                    debug_assert!(ptr::addr_eq(frame, address(activation)));
                    frame.link.set(activation.link);
                    frame.return_distance.set(activation.return_distance);
                    frame.join_chain(thread);
                }
                innermost = &*address(activation).cast::<Frame>();
                innermost.ip.set(code.executable.start().add(activation.offset));
                innermost.top.set(innermost.variables_start().add(end - activation.base - 1));
            }
        }
        (innermost, dying)
    }
}

/// # Safety
/// Compiled code calls this with the number of one of its exits, the values of that, its root frame, and the end that
/// the data stack had when it was entered.
pub(super) unsafe extern "C" fn take_exit(
    compiled: &Compiled,
    number: usize,
    passed: *const u64,
    root: &Frame,
    spare: *mut u8,
) {
    let thread = thread();
    thread.departure.set(Departure::Raised);
    boundary::contain(|| {
        let exit = &compiled.exits.get().expect("the exits come before the code")[number];
        let site = exit.frames.last().expect("there is a root");
        let mut rebuilding = Rebuilding { exit, passed, made: Vec::new(), has_failed: false };
        // SAFETY: as the caller promises.
        let (frame, dying) = thread.heap().with_reserve(|| unsafe { rebuilding.frames(root, spare) });
        // The interpreter would have failed to make these, and a loop must not go on to fill the reserve with them.
        if !exit.virtuals.is_empty() && exit.cause != Cause::Raised && thread.heap().is_past_limit() {
            let _: Raised = no_memory();
            rebuilding.has_failed = true;
        }
        if matches!(exit.cause, Cause::Guard | Cause::Finalizer) {
            exit.learn(compiled, frame, site);
        }
        quiet::release_held_back(thread);
        // SAFETY: each has left its place.
        dying.into_iter().for_each(|slot| unsafe { slot.release() });
        let has_raised = exit.cause == Cause::Raised || rebuilding.has_failed;
        if !has_raised {
            frame.ip.set(frame.code().executable.start().wrapping_add(site.resume));
        }
        // Finalizers may have run compiled code of their own.
        thread.departure.set(if has_raised { Departure::Raised } else { Departure::Exited });
    });
}

/// The interpreter has asked to enter where there is no entry.
pub(super) extern "C" fn note_missing_entry(compiled: &Compiled, offset: usize) {
    boundary::contain(|| {
        compiled.code().inspect(|code| jit().profile(code).learn(Lesson::Entry, offset));
        compiled.count_exit();
    });
}
