//! Leaving compiled code: making the frames what a [`State`] says, and learning from why it happened.

use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::rc::Rc;

use rvm_codegen::{Function, Kind, Value};
use smallvec::SmallVec;

use super::compiled::Compiled;
use super::helpers::set_new_field;
use super::jit;
use super::profile::{Lesson, observe_at};
use super::state::{Activation, Content, Hold, Identity, State, Virtual};
use crate::interp::Frame;
use crate::interp::internals::{Slot, is_adaptive};
use crate::interp::tier::Departure;
use crate::object::{boundary, generic_alloc, held_back, no_memory};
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

/// What a slot or a field is to get.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Null,
    /// The bits are the slot's.
    Word,
    /// An object that is yet to be counted.
    Lent,
    Borrowed,
    /// The bits are the index of the slot to borrow from.
    Alias,
    Int,
    Float,
    Virtual,
}

/// A [`Content`] in few bytes, since there are many exits.
#[derive(Clone, Copy)]
struct Saved {
    /// With `is_passed`, the position among the values of all the exits.
    bits: u64,
    identity: Identity,
    /// Of the slot.
    index: u16,
    form: Form,
    is_passed: bool,
}

struct Plan {
    identity: Identity,
    class: NonNull<Type>,
    fields: Box<[(i32, Saved)]>,
}

pub(super) struct Exit {
    cause: Cause,
    failures: Cell<u8>,
    is_logged: Cell<bool>,
    /// How many kinds of operand the instruction had had when it was translated.
    pub sight_count: u8,
    slot_count: u16,
    /// Of the innermost frame, which in `frames` has neither. So neighbouring exits can share those.
    offset: u32,
    resume: u32,
    /// Where the root's address is among the values of all the exits. The base of `spare` follows it.
    first_value: u32,
    frames: Rc<[Activation]>,
    /// The slots whose memory is out of date, and then what is to be released.
    contents: Box<[Saved]>,
    plans: Box<[Plan]>,
}

/// The index of what is in no slot.
const DYING: u16 = u16::MAX;

impl Exit {
    /// Ends the current block. `bases` are the root frame and the base for the others. No content is a truth.
    pub fn emit(form: &mut Function, state: &State, cause: Cause, bases: [Value; 2], previous: Option<&Self>) -> Self {
        let (first_value, mut values) = (form.saved_count(), bases.to_vec());
        let mut save = |index: u16, content: Content| {
            let (value, identity) = (content.values().next(), content.identity().unwrap_or_default());
            let (bits, is_passed) = match (content, value) {
                (Content::Alias(lender), _) => (lender as u64, false),
                (_, None) => (0, false),
                (_, Some(Value::Word(word))) => (word as u64, false),
                (_, Some(Value::Real(bits))) => (bits, false),
                (_, Some(value)) => {
                    let position = values.iter().position(|&it| it == value).unwrap_or(values.len());
                    values.extend((position == values.len()).then_some(value));
                    ((first_value + position) as u64, true)
                }
            };
            let form = match content {
                Content::Word { word: Some(_), .. } | Content::Object(_, Hold::Owned | Hold::AsWord(Some(_))) => {
                    Form::Word
                }
                Content::Object(_, Hold::Lent | Hold::Constant) => Form::Lent,
                Content::Object(..) => Form::Borrowed,
                Content::Alias(_) => Form::Alias,
                Content::Number(_, raw) if form.kind(raw) == Kind::Real => Form::Float,
                Content::Number(..) => Form::Int,
                Content::Virtual(_) => Form::Virtual,
                Content::Null | Content::Word { .. } | Content::Truth(_) => Form::Null,
            };
            Saved { bits, identity, index, form, is_passed }
        };
        let unstored = (0..).zip(&state.slots).filter(|(_, entry)| !entry.is_stored).map(|it| (it.0, it.1.content));
        let contents = unstored.chain(state.dying.iter().map(|&it| (DYING, it))).map(|it| save(it.0, it.1)).collect();
        let plan = |it: &Virtual| {
            let fields = it.fields.iter().map(|&(offset, content)| (offset, save(DYING, content))).collect();
            Plan { identity: it.identity, class: it.class, fields }
        };
        let plans = state.virtuals.iter().map(plan).collect();
        form.exit(&values);
        let (site, outer) = state.frames.split_last().expect("there is a root");
        let frames = || outer.iter().copied().chain([Activation { offset: 0, resume: 0, ..*site }]);
        let shared = previous.map(|it| &it.frames).filter(|it| it.iter().copied().eq(frames())).cloned();
        Self {
            cause,
            failures: Cell::new(0),
            is_logged: Cell::new(false),
            sight_count: 0,
            slot_count: state.slots.len() as u16,
            offset: site.offset as u32,
            resume: site.resume as u32,
            first_value: first_value as u32,
            frames: shared.unwrap_or_else(|| frames().collect()),
            contents,
            plans,
        }
    }

    pub fn memory_size(&self) -> usize {
        let frames = size_of_val(&*self.frames) / Rc::strong_count(&self.frames);
        size_of::<Self>() + frames + size_of_val(&*self.contents) + size_of_val(&*self.plans)
    }

    fn site(&self) -> Activation {
        let innermost = self.frames.last().expect("there is a root");
        Activation { offset: self.offset as usize, resume: self.resume as usize, ..*innermost }
    }

    fn learn(&self, compiled: &Compiled, frame: &Frame, site: &Activation) {
        let (profile, opcode) = (jit().profile(frame.code()), site.instruction().opcode);
        // SAFETY: the exit has rebuilt the frame, and a failed guard comes before its instruction's effects.
        let is_nothing_new = || unsafe { observe_at(frame, site.offset) } <= self.sight_count.into();
        if self.cause == Cause::Finalizer {
            profile.learn(Lesson::Finalizes, site.offset);
        } else if !is_adaptive(opcode.byte()) || is_nothing_new() {
            self.failures.update(|failures| failures.saturating_add(1));
            if self.failures.get() == FAILURES_TOLERATED {
                profile.learn(Lesson::Unstable, site.offset);
            }
        }
        compiled.count_exit();
    }

    #[cold]
    fn log(&self, compiled: &Compiled, frame: &Frame) {
        let site = self.site();
        let reason = match self.cause {
            Cause::Guard if self.sight_count == 0 && is_adaptive(site.instruction().opcode.byte()) => {
                "it had not run yet"
            }
            Cause::Guard => "an operand is not as expected",
            Cause::Finalizer => "a finalizer is due",
            Cause::Raised => "an exception",
            Cause::Planned => "the interpreter's turn",
        };
        let (opcode, line) = (site.instruction().opcode.name(), frame.code().position_at(site.offset).line);
        if let Some(code) = compiled.code() {
            jit().log(1, code, format_args!("is left at {opcode} in {}, line {line}: {reason}", frame.code().name));
        }
    }
}

struct Rebuilding<'a> {
    exit: &'a Exit,
    places: &'a [u16],
    saved: *const u64,
    made: SmallVec<[(Identity, Owned); 4]>,
    has_failed: bool,
}

impl Rebuilding<'_> {
    fn passed(&self, position: usize) -> u64 {
        // SAFETY: the back end has said which of the saved words has the value.
        unsafe { self.saved.add(self.places[position].into()).read() }
    }

    /// With no memory left even in the reserve, the slot gets `None` and the frame a `MemoryError`.
    fn or_none(&mut self, result: PyResult<Slot>) -> Slot {
        self.has_failed |= result.is_err();
        result.unwrap_or(Slot::borrowed(none()))
    }

    /// A slot that takes over whatever reference compiled code had.
    #[inline]
    fn slot(&mut self, saved: Saved) -> Slot {
        let bits = if saved.is_passed { self.passed(saved.bits as usize) } else { saved.bits };
        // SAFETY: the state said what each value is, and nothing has been released since it was true.
        unsafe {
            let word = Slot::from_bits(bits as usize);
            match saved.form {
                Form::Null | Form::Alias => Slot::NULL,
                Form::Word => word,
                Form::Lent => Slot::owned(word.object().retain()),
                Form::Borrowed => word.borrow(),
                Form::Int | Form::Float | Form::Virtual => {
                    let known = self.made.iter().find(|it| it.0 == saved.identity).map(|it| Ok(it.1.clone()));
                    let made = known.unwrap_or_else(|| {
                        self.make(saved, bits).inspect(|object| self.made.push((saved.identity, object.clone())))
                    });
                    self.or_none(made.map(Slot::owned))
                }
            }
        }
    }

    #[inline(never)]
    fn make(&mut self, saved: Saved, bits: u64) -> PyResult<Owned> {
        let plan = match saved.form {
            Form::Int => return (bits as i64).into_py(),
            Form::Float => return f64::from_bits(bits).into_py(),
            _ => self.exit.plans.iter().find(|it| it.identity == saved.identity).expect("it has a plan"),
        };
        // SAFETY: the fields are objects, the class is alive, and the offsets are those of its instances.
        unsafe {
            let fields: Vec<_> = plan.fields.iter().map(|&(_, saved)| self.slot(saved).into_owned()).collect();
            if plan.class.as_ref().is(Tuple::type_object()) {
                return Tuple::collect(fields).into_py();
            }
            let instance = generic_alloc(plan.class.as_ref(), 0)?;
            plan.fields.iter().zip(fields).for_each(|(&(offset, _), value)| set_new_field(&instance, offset, value));
            Ok(instance)
        }
    }

    /// Writes the slots and the frames' headers, and gives the innermost frame and what is to be released.
    unsafe fn frames<'a>(&mut self) -> (&'a Frame, SmallVec<[Slot; 4]>) {
        let (exit, thread) = (self.exit, thread());
        let [root, base] = [0, 1].map(|it| self.passed(exit.first_value as usize + it) as usize);
        // Only a generator's frame is not on the data stack.
        let spare = if base == root { root + exit.frames[0].code().executable.frame_size() } else { base };
        let address = |frame: &Activation| -> *mut u8 {
            ptr::with_exposed_provenance_mut(if frame.base == 0 { root } else { spare + frame.place as usize })
        };
        let owner = |index| exit.frames.iter().rfind(|frame| frame.base <= index).expect("the root starts at zero");
        // SAFETY: each frame's memory is its own, and is large enough.
        let place_in = |frame, index| unsafe {
            &*address(frame).offset(Activation::offset_of(frame, index) as isize).cast::<Cell<Slot>>()
        };
        let place = |index| place_in(owner(index), index);
        let mut dying = SmallVec::new();
        for &saved in &exit.contents {
            match (saved.index, self.slot(saved)) {
                (DYING, slot) => dying.extend(slot.is_counted().then_some(slot)),
                (index, slot) => place(index.into()).set(slot),
            }
        }
        for saved in exit.contents.iter().filter(|saved| saved.form == Form::Alias) {
            let lender = place(saved.bits as usize);
            lender.set(self.or_none(lender.get().boxed()));
            place(saved.index.into()).set(lender.get().borrow());
        }
        self.made.clear();
        let mut innermost = ptr::null::<Frame>();
        let ends = exit.frames[1..].iter().map(|frame| frame.base).chain([exit.slot_count.into()]);
        for (activation, end) in exit.frames.iter().zip(ends) {
            for entry in (activation.stack_start()..end).map(|index| place_in(activation, index)) {
                entry.set(self.or_none(entry.get().boxed()));
            }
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
                innermost = address(activation).cast();
                (*innermost).ip.set(code.executable.start().add(activation.offset));
                (*innermost).top.set((*innermost).variables_start().add(end - activation.base - 1));
            }
        }
        // SAFETY: there is a root.
        let innermost = unsafe { &*innermost };
        innermost.ip.set(innermost.ip.get().wrapping_add(exit.offset as usize));
        (innermost, dying)
    }
}

/// # Safety
/// Compiled code calls this with the number of one of its exits, and the words that it has saved there.
pub(super) unsafe extern "C" fn take_exit(compiled: &Compiled, number: usize, saved: *const u64) -> Slot {
    let thread = thread();
    thread.departure.set(Departure::Raised);
    boundary::contain(|| {
        let body = compiled.body.borrow();
        let (exit, places) = (&body.exits[number], &*body.places);
        let mut rebuilding = Rebuilding { exit, places, saved, made: SmallVec::new(), has_failed: false };
        // SAFETY: as the caller promises.
        let (frame, dying) = thread.heap().with_reserve(|| unsafe { rebuilding.frames() });
        // The interpreter would have failed to make these, and a loop must not go on to fill the reserve with them.
        if !exit.plans.is_empty() && exit.cause != Cause::Raised && thread.heap().is_past_limit() {
            let _: Raised = no_memory();
            rebuilding.has_failed = true;
        }
        if !exit.is_logged.replace(true) && jit().logs(1) {
            exit.log(compiled, frame);
        }
        if matches!(exit.cause, Cause::Guard | Cause::Finalizer) {
            exit.learn(compiled, frame, &exit.site());
        }
        held_back::release_held_back(thread);
        // SAFETY: each has left its place.
        dying.into_iter().for_each(|slot| unsafe { slot.release() });
        let has_raised = exit.cause == Cause::Raised || rebuilding.has_failed;
        if !has_raised {
            frame.ip.set(frame.code().executable.start().wrapping_add(exit.resume as usize));
        }
        // Finalizers may have run compiled code of their own.
        thread.departure.set(if has_raised { Departure::Raised } else { Departure::Exited });
    });
    compiled.occupants.as_ref().inspect(|count| count.update(|count| count - 1));
    Slot::NULL
}

/// The interpreter has asked to enter where there is no entry.
pub(super) extern "C" fn note_missing_entry(compiled: &Compiled, offset: usize) {
    boundary::contain(|| {
        compiled.code().inspect(|code| jit().profile(code).learn(Lesson::Entry, offset));
        compiled.count_exit();
    });
}
