//! What the JIT knows of a code object: the operands that its sites have had, and what earlier versions taught.
//!
//! A site is looked at whenever the interpreter tries to specialize it, and whenever compiled code leaves from it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ptr;
use std::rc::Rc;

use arrayvec::ArrayVec;
use rvm_bytecode::{BinaryOperator, Instruction, Opcode};

use super::assumptions::Dependents;
use super::compiled::Compiled;
use super::{Jit, jit};
use crate::interp::internals::Slot;
use crate::interp::{Executable, Frame, Function, Method};
use crate::object::flags;
use crate::prelude::*;
use crate::runtime::JitMode;
use crate::types::Code;
use crate::types::iterator::Enumerate;

/// A site that has had more kinds of operand than this is not worth speculating on.
pub(super) const MOST_SIGHTS: usize = 6;

/// One kind of operand that a site has had. A pointer may outlive its object, so ask the [`Jit`] for that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Sight {
    /// Nothing that compiled code has a use for.
    Other,
    /// Ints that are not large, or floats: whether the left is a float, and whether the right is.
    Numbers(bool, bool),
    Strings,
    Instance(*const Type),
    /// An instance that has a dict.
    WithDict(*const Type),
    /// An instance, and an int that is not large for its subscript.
    Indexed(*const Type),
    /// `enumerate` over an iterator of that class.
    Enumerated(*const Type),
    /// An instance of the first class, for which `super` looks after the second.
    Inherits(*const Type, *const Type),
    /// The class itself.
    Class(*const Type),
    /// A callable of that class, which takes numbers as they are.
    Unboxed(*const Type),
    /// A function, and whether it came with a first argument.
    Function(*const Executable, bool),
    /// A function that is bound to an object.
    Method(*const Executable),
}

/// What running compiled code has shown about an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lesson {
    /// Its guards keep failing.
    Unstable,
    /// It releases objects whose end runs Python code.
    Finalizes,
    /// The interpreter would like to enter there.
    Entry,
}

pub(super) struct Profile {
    /// Null once the code has been freed.
    code: Cell<*const Code>,
    /// The address of the globals that the code was first seen with.
    pub globals: Cell<*const Dict>,
    /// In order. All code that has run twice has some, and a tree would take twice the memory.
    sights: RefCell<Vec<(u32, Sight)>>,
    lessons: RefCell<BTreeSet<(Lesson, u32)>>,
    /// The newest is last. Native frames may be in any of them.
    pub versions: RefCell<Vec<Rc<Compiled>>>,
    /// What has been compiled from the code, alone or inlined.
    pub translations: Dependents,
    /// Whether there has ever been such a thing.
    was_translated: Cell<bool>,
    /// What has been compiled with a call to one of its functions.
    pub callers: Dependents,
}

impl Jit {
    pub(super) fn known_profile(&self, executable: *const Executable) -> Option<Rc<Profile>> {
        self.profiles.borrow().get(&executable).cloned()
    }

    pub(super) fn profile(&self, code: &Code) -> Rc<Profile> {
        code.executable.has_profile.set(true);
        let new = || {
            let (globals, sights, lessons, versions, translations, was_translated, callers) = Default::default();
            Rc::new(Profile {
                code: Cell::new(code),
                globals,
                sights,
                lessons,
                versions,
                translations,
                was_translated,
                callers,
            })
        };
        self.profiles.borrow_mut().entry(&code.executable).or_insert_with(new).clone()
    }

    /// The class that a sight names, if it is alive.
    pub(super) fn class(&self, class: *const Type) -> Option<Owned<Type>> {
        // SAFETY: a class leaves the set before it is freed.
        let class = self.classes.borrow().contains(&class).then(|| unsafe { &*class })?;
        (class.reference_count() != 0).then(|| class.retain())
    }

    fn note_class(&self, class: &Type) -> *const Type {
        self.classes.borrow_mut().insert(class);
        class
    }

    fn note_function(&self, function: &Object) -> Option<*const Executable> {
        let code = function.exact::<Function>()?.code.get();
        self.profile(&code);
        Some(&code.executable)
    }
}

impl Profile {
    /// The code, unless it is dying.
    pub fn code(&self) -> Option<Owned<Code>> {
        // SAFETY: the pointer is cleared before the code is freed.
        unsafe { self.code.get().as_ref() }.filter(|code| code.reference_count() != 0).map(Code::retain)
    }

    pub fn note_translation(&self, compiled: &Rc<Compiled>) {
        self.translations.add(compiled);
        self.was_translated.set(true);
    }

    pub fn sights(&self, offset: usize) -> ArrayVec<Sight, { MOST_SIGHTS + 1 }> {
        let (sights, offset) = (self.sights.borrow(), offset as u32);
        let rest = &sights[sights.partition_point(|it| it.0 < offset)..];
        rest.iter().take_while(|it| it.0 == offset).map(|&(_, sight)| sight).collect()
    }

    /// Tells whether it is new.
    fn add_sight(&self, offset: usize, sight: Sight) -> bool {
        let (mut sights, entry) = (self.sights.borrow_mut(), (offset as u32, sight));
        sights.binary_search(&entry).map_err(|position| sights.insert(position, entry)).is_err()
    }

    pub fn learn(&self, lesson: Lesson, offset: usize) {
        self.lessons.borrow_mut().insert((lesson, offset as u32));
    }

    pub fn has_learned(&self, lesson: Lesson, offset: usize) -> bool {
        self.lessons.borrow().contains(&(lesson, offset as u32))
    }

    pub fn entries(&self) -> Vec<usize> {
        self.lessons.borrow().range((Lesson::Entry, 0)..).map(|&(_, offset)| offset as usize).collect()
    }
}

/// The entries of a frame's stack.
struct Operands<'a>(&'a Frame);

impl Operands<'_> {
    fn slot(&self, depth: usize) -> Slot {
        // SAFETY: the frame's `top` is true, and the instruction has that operand.
        unsafe { self.0.top.get().sub(depth + 1).read() }
    }

    fn object(&self, depth: usize) -> Option<&Object> {
        // SAFETY: the slot is live, and was just seen to hold an object.
        Some(self.slot(depth)).filter(|slot| !slot.is_null() && !slot.is_tagged()).map(|slot| unsafe { slot.object() })
    }

    /// Whether a number is a float.
    fn number(&self, depth: usize) -> Option<bool> {
        match self.object(depth) {
            Some(object) if object.is_exact::<Float>() => Some(true),
            Some(object) => object.exact::<Int>()?.to_i64().map(|_| false),
            None => self.slot(depth).is_tagged().then(|| self.slot(depth).real().is_some()),
        }
    }

    fn instance(&self, depth: usize) -> Option<Sight> {
        Some(Sight::Instance(jit().note_class(self.object(depth)?.class())))
    }

    fn pair(&self) -> Option<Sight> {
        let is_string = |depth| self.object(depth).is_some_and(Object::is_exact::<Str>);
        let numbers = self.number(1).zip(self.number(0)).map(|(left, right)| Sight::Numbers(left, right));
        numbers.or_else(|| (is_string(0) && is_string(1)).then_some(Sight::Strings)).or_else(|| self.instance(1))
    }

    fn subscripted(&self) -> Option<Sight> {
        let class = jit().note_class(self.object(1)?.class());
        Some(if self.number(0) == Some(false) { Sight::Indexed(class) } else { Sight::Instance(class) })
    }

    fn owner(&self) -> Option<Sight> {
        let owner = self.object(0)?;
        Some(match owner.downcast::<Type>() {
            Some(class) => Sight::Class(jit().note_class(class)),
            None if owner.dict_field().is_some_and(Field::is_set) => Sight::WithDict(jit().note_class(owner.class())),
            None => self.instance(0)?,
        })
    }

    /// For a native callable, it is the arguments that count.
    fn call(&self, count: usize) -> Option<Sight> {
        let callable = self.object(count + 1)?;
        match (callable.exact::<Method>(), callable.exact::<Type>()) {
            (Some(method), _) => jit().note_function(&method.function).map(Sight::Method),
            (_, Some(class)) if !class.has(flags::SHARED) => Some(Sight::Class(jit().note_class(class))),
            _ if callable.is_exact::<Function>() => {
                jit().note_function(callable).map(|code| Sight::Function(code, !self.slot(count).is_null()))
            }
            _ if callable.class().direct_slots().is_some_and(|it| it.call.get().is_some()) => {
                Some(Sight::Unboxed(jit().note_class(callable.class())))
            }
            _ if count == 1 => self.number(0).map(|it| Sight::Numbers(it, it)).or_else(|| self.instance(0)),
            _ => (count == 2).then(|| Some(Sight::Numbers(self.number(1)?, self.number(0)?)))?,
        }
    }

    fn sight(&self, instruction: Instruction) -> Option<Sight> {
        match instruction.opcode {
            Opcode::BinaryOp if instruction.arg == BinaryOperator::Subscript as u32 => self.subscripted(),
            Opcode::BinaryOp | Opcode::CompareOp => self.pair(),
            Opcode::StoreSubscr => self.subscripted(),
            Opcode::LoadAttr | Opcode::StoreAttr => self.owner(),
            Opcode::Call => self.call(instruction.arg as usize),
            Opcode::CallKw => self.call(instruction.arg as usize + 1),
            Opcode::LoadSuperAttr => {
                let after = jit().note_class(self.object(1)?.downcast::<Type>()?);
                Some(Sight::Inherits(jit().note_class(self.object(0)?.class()), after))
            }
            Opcode::ForIter => match self.object(0)?.exact::<Enumerate>() {
                Some(pairs) => Some(Sight::Enumerated(jit().note_class(pairs.source.class()))),
                None => self.instance(0),
            },
            _ => None,
        }
    }
}

/// Notes the operands of the instruction that a frame is about to run.
///
/// # Safety
/// The frame's `top` is true.
pub unsafe fn observe(frame: &Frame) {
    if jit().mode() != JitMode::Off {
        // SAFETY: as the caller promises.
        unsafe { observe_at(frame, frame.offset()) };
    }
}

/// Tells how many kinds the site has had now.
///
/// # Safety
/// The frame's `top` is true, and the instruction at the offset is about to run.
pub(super) unsafe fn observe_at(frame: &Frame, offset: usize) -> usize {
    let Some(instruction) = Instruction::with_opcode_at(frame.code().units(), offset) else { return 0 };
    let (sight, profile) = (Operands(frame).sight(instruction).unwrap_or(Sight::Other), jit().profile(frame.code()));
    profile.globals.update(|globals| if globals.is_null() { frame.globals() } else { globals });
    let count = profile.sights(offset).len();
    count + usize::from(count <= MOST_SIGHTS && profile.add_sight(offset, sight))
}

/// Whether a frame of the code may be running compiled, and so may not have its operands in memory.
pub fn may_be_running(code: &Code) -> bool {
    jit().known_profile(&code.executable).is_some_and(|profile| profile.was_translated.get())
}

pub fn forget_code(executable: &Executable) {
    let profile = jit().profiles.borrow_mut().remove(&ptr::from_ref(executable));
    if let Some(profile) = profile {
        profile.code.set(ptr::null());
        profile.versions.take().iter().for_each(|version| version.orphan());
        [&profile.translations, &profile.callers].iter().for_each(|it| it.discard("code that it calls has been freed"));
    }
}

pub fn forget_class(class: &Type) {
    jit().classes.borrow_mut().remove(&ptr::from_ref(class));
}
