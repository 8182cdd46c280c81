//! From bytecode and its profile to the intermediate form, in one pass of abstract interpretation.
//!
//! Each instruction's translation keeps to one order: guards and whatever else can leave, while the [`State`] is still
//! that before the instruction; then its effects; then, in `go_to`, the release of its operands.
//!
//! Code is *quiet* if it runs no Python code and looks at no frame. Anything else is *loud*: the frames are written out
//! before it, and afterwards all that could have changed is forgotten.
//!
//! What is emitted runs unchecked, so this whole module is trusted as an `unsafe` block is. The references that it makes
//! with no bound on their lifetime are to objects that the translator holds, and none may leave the module.

/// The address of a function in `helpers`.
macro_rules! helper {
    ($name:ident) => {
        rvm_codegen::Value::address($crate::jit::helpers::$name as *const ())
    };
}

mod allocation;
mod attributes;
mod binding;
mod calls;
mod containers;
mod facts;
mod frames;
mod generators;
mod generic;
mod globals;
mod guards;
mod handling;
mod instructions;
mod intrinsics;
mod iteration;
mod loud;
mod merging;
mod native;
mod numbers;
mod objects;
mod operators;
mod references;
mod slices;
mod slots;
mod walk;

use std::collections::BTreeMap;
use std::rc::Rc;

use arrayvec::ArrayVec;
use rvm_bytecode::{Instruction, Opcode, instructions};
use rvm_codegen::Binary::*;
use rvm_codegen::Relation::*;
use rvm_codegen::{Block, Function as Form, Kind, Operation, Test, Unary, Value, Width};

use self::facts::{Fact, Facts, Place};
use self::walk::Walk;
use super::compiled::Compiled;
use super::exit::{Cause, Exit};
use super::layout::*;
use super::profile::{Lesson, MOST_SIGHTS, Profile, Sight};
use super::state::{Activation, Content, Entry, Hold, Identity, State, Virtual};
use super::{helpers, jit};
use crate::interp::Function;
use crate::interp::internals::{Link, TAGGED, UNCOUNTED};
use crate::interp::tier::Departure;
use crate::object::flags;
use crate::prelude::*;
use crate::runtime::JitMode;
use crate::types::Code;

/// In code units. Translating holds the lock, so the limits keep it to a few milliseconds.
pub(super) const LARGEST_CODE: usize = 12_000;
const MOST_SLOTS: usize = 250;
/// In instructions of the intermediate form.
const LARGEST_FORM: usize = 30_000;
/// In slots and fields of all the states that are visited, since an instruction need not add to the form.
const MOST_WORK: usize = 500_000;
/// Changes of reference counts on one path. Each is a branch, and a loop with more branches than the processor can
/// remember is several times slower than the interpreter.
const MOST_RECOUNTS: usize = 3000;
/// Each exit has a plan for every object that has not been made.
const MOST_VIRTUALS: usize = 16;

/// The word of an empty slot, and what compiled code returns when it has no result.
const NULL: i64 = UNCOUNTED as i64;

/// The path has left compiled code, or has been handed on to another instruction.
struct Ended;

/// `Ok` from an instruction's translation goes on to the next instruction.
type Flow<T = ()> = Result<T, Ended>;

/// A function that is being translated, as the root or inlined.
struct Scope {
    profile: Rc<Profile>,
    /// A function that has the code, and whose namespaces are expected. Without one, names are looked up loudly.
    sample: Option<Owned<Function>>,
    /// Whether the frame's function is sure to be that one.
    is_certain: bool,
    walk: Walk,
}

struct Translator<'a> {
    compiled: &'a Rc<Compiled>,
    form: Form,
    thread: Value,
    root: Value,
    /// The end of the data stack on entry, as a base and an offset. The frames of callees go there.
    spare: (Value, i32),
    state: State,
    facts: Facts,
    scopes: Vec<Scope>,
    /// Where the root's frame is all in memory and nothing is known of it: at entries and the heads of loops.
    landings: BTreeMap<usize, Option<Block>>,
    unwalked: Vec<usize>,
    exits: Vec<Exit>,
    /// The state of the newest exit, which the next guard may share.
    last_exit: Option<(State, Cause, Block)>,
    /// The block that all steps that do not go on end in.
    step_tail: Block,
    last_identity: Identity,
    /// The most frames that are inlined at once.
    deepest: usize,
    /// What counts towards [`MOST_WORK`].
    work: usize,
    most_recounts: usize,
    /// What the translation has looked at, and must not be freed under it.
    kept: Vec<Owned>,
}

pub(super) fn translate(
    function: &Function,
    code: &Code,
    compiled: &Rc<Compiled>,
) -> Result<(Form, Vec<Exit>), String> {
    if code.units().len() > LARGEST_CODE || code.executable.frame_size() > MOST_SLOTS * WORD as usize {
        return Err("it is too large".to_owned());
    }
    let depths = code.depths().map_err(|raised| (raised.clear(), "there is too little memory").1)?;
    let (handler, context) =
        (Value::address(super::exit::take_exit as *const ()), Value::address(Rc::as_ptr(compiled)));
    let (mut form, [thread, root, offset]) = Form::new(handler, context);
    let is_generator = instructions(code.units()).any(|it| it.opcode == Opcode::ReturnGenerator);
    let spare = match is_generator {
        true => (form.load(Width::Word, thread, THREAD_DATA_TOP), 0),
        false => (root, code.executable.frame_size() as i32),
    };
    let (step_tail, profile) = (form.add_block(true), jit().profile(code));
    profile.note_translation(compiled);
    let (state, facts, landings, unwalked, exits, last_exit, last_identity, deepest, work, kept) = Default::default();
    let scopes = vec![Scope { profile, sample: Some(function.retain()), is_certain: false, walk: Walk::default() }];
    let mut translator = Translator {
        compiled,
        form,
        thread,
        root,
        spare,
        state,
        facts,
        scopes,
        landings,
        unwalked,
        exits,
        last_exit,
        step_tail,
        last_identity,
        deepest,
        work,
        most_recounts: 0,
        kept,
    };
    translator.note_assigned_names(code, &function.globals);
    translator.walk_root(code, depths);
    if translator.is_overgrown() {
        return Err("its translation is too large".to_owned());
    }
    translator.emit_entry(offset);
    translator.emit_step_tail();
    Ok((translator.form, translator.exits))
}

impl Translator<'_> {
    /// Checks what all the code takes for granted, and goes to the landing that was asked for.
    fn emit_entry(&mut self, offset: Value) {
        self.form.switch_to(Block::FIRST);
        self.count_occupants(1);
        let (thread, form) = (self.thread, &mut self.form);
        let declined = form.add_block(true);
        let pending = form.load(Width::Word, thread, THREAD_PENDING);
        form.leave_if(!Equal.of(pending, 0), declined);
        let (stack, limit) = (form.scratch(1), form.load(Width::Word, thread, THREAD_STACK_LIMIT));
        form.leave_if(!Below.of(limit, stack), declined);
        let remaining = form.load(Width::I32, thread, THREAD_RECURSION);
        form.leave_if(Less.of(remaining, self.deepest as i64), declined);
        let (top, limit) = (
            form.binary(Add, self.spare.0, i64::from(self.spare.1)),
            form.load(Width::Word, thread, THREAD_DATA_LIMIT),
        );
        form.leave_if(!Below.of(top, limit), declined);
        if self.spare.0 != self.root {
            // All that a generator's function does is to make the generator.
            form.leave_if(Equal.of(offset, 0), declined);
        }
        for (&start, block) in &self.landings {
            block.inspect(|&block| form.leave_if(Equal.of(offset, start as i64), block));
        }
        form.call(
            Value::address(super::exit::note_missing_entry as *const ()),
            &[Value::address(Rc::as_ptr(self.compiled)), offset],
            None,
        );
        form.jump(declined, &[]);
        form.switch_to(declined);
        self.depart(Departure::Declined);
    }

    fn emit_step_tail(&mut self) {
        let form = &mut self.form;
        form.switch_to(self.step_tail);
        let next = form.parameter(self.step_tail, Kind::Word);
        form.call(helper!(leave_after_step), &[self.thread, next], None);
        self.return_natively(NULL.into());
    }

    fn count_occupants(&mut self, change: i32) {
        if let Some(count) = &self.compiled.occupants {
            self.form.adjust(Width::I32, Value::address(count.as_ptr()), 0, change);
        }
    }

    /// The only way out but an exit.
    fn return_natively(&mut self, result: Value) {
        self.count_occupants(-1);
        self.form.return_value(result);
    }

    /// Returns with no result. The frames are as the departure says.
    fn depart(&mut self, departure: Departure) {
        self.form.store(Width::U8, self.thread, THREAD_DEPARTURE, departure as i64);
        self.return_natively(NULL.into());
    }

    fn is_overgrown(&self) -> bool {
        self.form.size() > LARGEST_FORM || self.work > MOST_WORK || self.most_recounts > MOST_RECOUNTS
    }

    fn scope(&self) -> &Scope {
        self.scopes.last().expect("there is a root")
    }

    fn code<'a>(&self) -> &'a Code {
        self.state.frame().code()
    }

    /// The instruction after the one under way.
    fn next(&self) -> Option<Instruction> {
        Instruction::decode(self.code().units(), self.state.frame().instruction().end())
    }

    fn next_is(&self, opcode: Opcode) -> bool {
        self.next().is_some_and(|next| next.opcode == opcode)
    }

    fn has_learned(&self, lesson: Lesson) -> bool {
        self.scope().profile.has_learned(lesson, self.state.frame().offset)
    }

    /// The kinds of operand that the instruction has had, or none if there is no point in speculating on them.
    fn sights(&self) -> ArrayVec<Sight, { MOST_SIGHTS + 1 }> {
        Some(self.scope().profile.sights(self.state.frame().offset))
            .filter(|it| it.len() <= MOST_SIGHTS)
            .unwrap_or_default()
    }

    /// Lets a reference be used for the rest of the translation.
    fn keep<'a, T: Layout>(&mut self, object: Owned<T>) -> &'a T {
        let pointer = &raw const *object;
        self.kept.push(object.into_object());
        // SAFETY: the translator now holds the object, and nothing that borrows from it outlives the translator.
        unsafe { &*pointer }
    }

    fn seen_class<'a>(&mut self, class: *const Type) -> Option<&'a Type> {
        jit().class(class).map(|class| self.keep(class))
    }
}
