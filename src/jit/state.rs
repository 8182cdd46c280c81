//! The frames as the translator sees them at one point: what each slot holds, and whether its memory says so too.
//!
//! A state always describes frames that the interpreter could go on with, so any can be made into an [`super::exit`].

use std::ptr::NonNull;

use rvm_bytecode::Instruction;
use rvm_codegen::{Test, Value};

use super::layout::{FRAME_FUNCTION, FRAME_VARIABLES, WORD};
use crate::interp::internals::Link;
use crate::prelude::*;
use crate::types::Code;

/// Who keeps an object alive.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Hold {
    Owned,
    /// Something that outlasts the slot.
    Borrowed,
    /// Whatever it was found in. It must be counted before anything is released, and often is done with by then.
    Lent,
    /// Something that only loud code can change, such as a class or a module. It must be counted before that.
    Constant,
    /// The slot's word tells. That is only in memory if it is `None`.
    AsWord(Option<Value>),
}

/// Tells apart the objects that have not been made.
pub(super) type Identity = u32;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Content {
    Null,
    /// Any slot, null included. The word is only in memory if it is `None`.
    Word {
        word: Option<Value>,
        may_be_tag: bool,
    },
    Object(Value, Hold),
    /// Borrowed from the slot at that index, which may have yet to make its object.
    Alias(usize),
    /// An int or a float that has not been made.
    Number(Identity, Value),
    /// A tuple or an instance that has not been made.
    Virtual(Identity),
    /// A bool.
    Truth(Test),
}

impl Content {
    pub const UNKNOWN: Self = Self::Word { word: None, may_be_tag: true };

    pub fn identity(self) -> Option<Identity> {
        if let Self::Number(identity, _) | Self::Virtual(identity) = self { Some(identity) } else { None }
    }

    /// An object that something else keeps for as long as no Python code runs.
    pub fn constant(object: &Object) -> Self {
        Self::Object(Value::address(object), if object.is_immortal() { Hold::Borrowed } else { Hold::Constant })
    }

    /// Whether letting go of it may take any work.
    pub fn needs_release(self) -> bool {
        matches!(self, Self::Word { .. } | Self::Object(_, Hold::Owned | Hold::AsWord(_)) | Self::Virtual(_))
    }

    pub fn values(self) -> impl Iterator<Item = Value> {
        let values = match self {
            Self::Word { word, .. } => [word, None],
            Self::Object(object, Hold::AsWord(word)) => [Some(word.unwrap_or(object)), None],
            Self::Object(value, _) | Self::Number(_, value) => [Some(value), None],
            Self::Truth(test) => [Some(test.left), Some(test.right)],
            Self::Null | Self::Alias(_) | Self::Virtual(_) => [None, None],
        };
        values.into_iter().flatten()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Entry {
    pub content: Content,
    pub is_stored: bool,
}

/// An object that has not been made, because nothing has needed its address yet.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Virtual {
    pub identity: Identity,
    /// `tuple`, or a class whose instances die quietly. It cannot be freed before Python code runs.
    pub class: NonNull<Type>,
    /// Each with its offset in the object, in the order in which they were set. None is an alias or a word.
    pub fields: Vec<(i32, Content)>,
}

/// The root frame, or one of a function that has been inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Activation {
    /// It cannot be freed while the frame is in use: see [`crate::object::held_back`].
    pub code: NonNull<Code>,
    /// The index of the slot for the function. The variables follow, and then the stack.
    pub base: usize,
    /// For an inlined frame, how far past the root's end of the data stack it lies.
    pub place: i32,
    /// The offset of the instruction under way.
    pub offset: usize,
    /// Where the interpreter would go on. It differs while that instruction's operands are being released.
    pub resume: usize,
    pub link: Link,
    pub return_distance: u32,
    /// Whether the frame's header has been written, and is in the chain.
    pub is_pushed: bool,
}

impl Activation {
    pub fn new(code: &Code, base: usize, place: i32, link: Link, return_distance: u32) -> Self {
        Self { code: code.into(), base, place, offset: 0, resume: 0, link, return_distance, is_pushed: base == 0 }
    }

    pub fn code<'a>(&self) -> &'a Code {
        // SAFETY: the translator holds the code, and a frame in use does.
        unsafe { self.code.as_ref() }
    }

    pub fn instruction(&self) -> Instruction {
        let code = self.code();
        code.repaired(Instruction::with_opcode_at(code.units(), self.offset).expect("an instruction is under way"))
    }

    pub fn variable(&self, index: usize) -> usize {
        self.base + 1 + index
    }

    /// The index of the deepest stack entry.
    pub fn stack_start(&self) -> usize {
        self.variable(self.code().variable_count as usize)
    }

    /// Where in the frame the slot of an index is.
    pub fn offset_of(&self, index: usize) -> i32 {
        if index == self.base { FRAME_FUNCTION } else { FRAME_VARIABLES + WORD * (index - self.base - 1) as i32 }
    }

    /// The place of a frame that this one calls.
    pub fn next_place(&self) -> i32 {
        if self.base == 0 { 0 } else { self.place + self.code().executable.frame_size() as i32 }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct State {
    /// The root first.
    pub frames: Vec<Activation>,
    pub slots: Vec<Entry>,
    pub virtuals: Vec<Virtual>,
    /// What has left its slot and has yet to be released, in order.
    pub dying: Vec<Content>,
}

impl State {
    pub fn frame(&self) -> &Activation {
        self.frames.last().expect("there is a root")
    }

    pub fn frame_mut(&mut self) -> &mut Activation {
        self.frames.last_mut().expect("there is a root")
    }

    /// The number of the frame that has a slot.
    pub fn frame_of(&self, index: usize) -> usize {
        self.frames.iter().rposition(|frame| frame.base <= index).expect("the root starts at zero")
    }

    pub fn is_variable(&self, index: usize) -> bool {
        let frame = &self.frames[self.frame_of(index)];
        (frame.variable(0)..frame.stack_start()).contains(&index)
    }

    /// Everything that can hold an object that has not been made.
    pub fn holders(&mut self) -> impl Iterator<Item = &mut Content> {
        let fields = self.virtuals.iter_mut().flat_map(|it| &mut it.fields).map(|(_, content)| content);
        self.slots.iter_mut().map(|entry| &mut entry.content).chain(fields).chain(&mut self.dying)
    }

    pub fn holder_count(&mut self, identity: Identity) -> usize {
        self.holders().filter(|content| content.identity() == Some(identity)).count()
    }

    /// Whether a slot has a number that nothing else holds, so that no object need stand for it.
    pub fn has_sole_number(&mut self, index: usize) -> bool {
        let Content::Number(identity, _) = self.slots[index].content else { return false };
        self.holder_count(identity) == 1
    }

    pub fn find_virtual(&mut self, identity: Identity) -> &mut Virtual {
        self.virtuals.iter_mut().find(|it| it.identity == identity).expect("a virtual object lasts while it is held")
    }

    pub fn remove_virtual(&mut self, identity: Identity) -> Virtual {
        let position = self.virtuals.iter().position(|it| it.identity == identity);
        self.virtuals.remove(position.expect("a virtual object lasts while it is held"))
    }
}
