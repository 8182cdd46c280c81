//! The instructions that the matcher runs, and what can be worked out about them before any text is seen.

use super::class::{Bits, Class, Rules};
use crate::heap::HeapVec;
use crate::object::PyResult;
use crate::types::str::Unit;

/// The upper bound of a repeat that has none.
pub const UNBOUNDED: u32 = u32::MAX;

/// A test of one character.
#[derive(Clone, Copy)]
pub enum Item {
    Is(u32),
    IsNot(u32),
    Any,
    /// An index into [`Program::classes`].
    In(u32),
}

/// A test of a position.
#[derive(Clone, Copy)]
pub enum Anchor {
    TextStart,
    LineStart,
    TextEnd,
    LineEnd,
    /// The end, or just before a newline that is the last character.
    LastLineEnd,
    Boundary(Rules),
    NoBoundary(Rules),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Appetite {
    Greedy,
    Lazy,
    Possessive,
}

/// Targets are indexes into [`Program::steps`]. A `register` is the first of a pair that the construct owns.
#[derive(Clone, Copy)]
pub enum Step {
    Accept,
    Fail,
    Literal(u32),
    One(Item),
    Run {
        item: Item,
        min: u32,
        max: u32,
        appetite: Appetite,
    },
    At(Anchor),
    /// Notes the position as the start (even) or end (odd) of a group.
    Mark(u32),
    Jump(u32),
    /// Goes to `first`, and to `second` if that fails.
    Fork {
        first: u32,
        second: u32,
    },
    /// Starts a loop: it has made no pass, and none that could have been left out.
    EnterLoop {
        register: u32,
    },
    /// Decides between another pass and `exit`. An `OptionalPass` and the body follow.
    Loop {
        register: u32,
        min: u32,
        max: u32,
        lazy: bool,
        exit: u32,
    },
    OptionalPass {
        register: u32,
    },
    /// Notes the position and the number of open choices.
    Remember {
        register: u32,
    },
    /// Drops the choices made since `Remember`, and perhaps returns to its position.
    Commit {
        register: u32,
        rewind: bool,
    },
    Retreat(u32),
    /// Matches the text of a group again. `mark` is the one at its start.
    Again {
        mark: u32,
        ignore_case: Option<Rules>,
    },
    IfGroup {
        mark: u32,
        otherwise: u32,
    },
}

/// What may come next if a step is to lead to a match. It errs only by allowing too much.
#[derive(Clone, Copy, Default)]
pub struct Guard {
    narrow: Bits,
    wide: bool,
    end: bool,
}

impl Guard {
    const OPEN: Self = Self { narrow: Bits::ALL, wide: true, end: true };

    fn union(self, other: Self) -> Self {
        Self { narrow: self.narrow.union(other.narrow), wide: self.wide || other.wide, end: self.end || other.end }
    }

    #[inline(always)]
    pub fn allows_unit<U: Unit>(&self, unit: U) -> bool {
        u8::try_from(unit.code()).map_or(self.wide, |byte| self.narrow.contains(byte))
    }

    #[inline(always)]
    pub fn allows<U: Unit>(&self, text: &[U], at: usize) -> bool {
        text.get(at).map_or(self.end, |&unit| self.allows_unit(unit))
    }
}

/// A pattern, ready to run.
pub struct Program {
    pub steps: HeapVec<Step>,
    /// One for each step.
    pub guards: HeapVec<Guard>,
    pub classes: HeapVec<Class>,
    pub groups: usize,
    /// Two marks for each group, the last group closed, then the pairs of the loops and assertions.
    pub registers: usize,
    pub min_length: usize,
    /// The characters that every match starts with, as far as they fit in bytes.
    pub prefix: HeapVec<u8>,
    /// Whether a match can only start at the start of the text.
    pub anchored: bool,
    /// An unbounded run that opens the pattern. If no match starts where it starts, none starts inside it.
    pub opening_run: Option<Item>,
}

impl Program {
    pub fn new(groups: usize) -> Self {
        Self {
            steps: HeapVec::new(),
            guards: HeapVec::new(),
            classes: HeapVec::new(),
            groups,
            registers: 2 * groups + 1,
            min_length: 0,
            prefix: HeapVec::new(),
            anchored: false,
            opening_run: None,
        }
    }

    /// Fills in the guards and the shortcuts for searching, once the steps are complete.
    pub fn analyze(&mut self) -> PyResult<()> {
        self.guards.resize(self.steps.len(), Guard::OPEN)?;
        // The second round carries what the first learned about the heads of loops to their ends.
        for _ in 0..2 {
            for index in (0..self.steps.len()).rev() {
                self.guards[index] = self.guard(index);
            }
        }
        for index in 0..self.steps.len() {
            // If what follows cannot start with one of a run's characters, only the whole run can lead to a match.
            if let Step::Run { item, min, max, .. } = self.steps[index] {
                let (inside, after) = (self.item_guard(item), self.guards[index + 1]);
                if !(inside.narrow.meets(after.narrow) || inside.wide && after.wide) {
                    self.steps[index] = Step::Run { item, min, max, appetite: Appetite::Possessive };
                }
            }
        }
        let opening = self.steps.iter().filter(|step| !matches!(step, Step::Mark(_)));
        for step in opening.clone() {
            let &Step::Literal(code @ ..0x100) = step else { break };
            self.prefix.push(code as u8)?;
        }
        let reads_groups = self.steps.iter().any(|step| matches!(step, Step::Again { .. }));
        match opening.copied().next() {
            Some(Step::At(Anchor::TextStart)) => self.anchored = true,
            Some(Step::Run { item, max: UNBOUNDED, .. }) if !reads_groups => self.opening_run = Some(item),
            _ => {}
        }
        Ok(())
    }

    fn guard(&self, index: usize) -> Guard {
        let of = |target: u32| self.guards[target as usize];
        let next = || self.guards[index + 1];
        match self.steps[index] {
            Step::Fail => Guard::default(),
            Step::Literal(code) => self.item_guard(Item::Is(code)),
            Step::Run { item, min: 0, .. } => self.item_guard(item).union(next()),
            Step::One(item) | Step::Run { item, .. } => self.item_guard(item),
            Step::At(Anchor::TextEnd | Anchor::LineEnd | Anchor::LastLineEnd) => {
                Guard { narrow: Bits::of(0x0A), wide: false, end: true }
            }
            Step::At(_) | Step::Mark(_) | Step::EnterLoop { .. } | Step::OptionalPass { .. } => next(),
            Step::Remember { .. } => next(),
            Step::Jump(target) => of(target),
            Step::Fork { first, second } => of(first).union(of(second)),
            Step::Loop { exit: other, .. } | Step::IfGroup { otherwise: other, .. } => next().union(of(other)),
            // Reaching a commit has an effect even if what follows it fails.
            Step::Commit { .. } => Guard::OPEN,
            Step::Accept | Step::Retreat(_) | Step::Again { .. } => Guard::OPEN,
        }
    }

    fn item_guard(&self, item: Item) -> Guard {
        let (narrow, wide) = match item {
            Item::Is(code) => (Bits::of(code), code > 0xFF),
            Item::IsNot(code) => (Bits::of(code).complement(), true),
            Item::Any => (Bits::ALL, true),
            Item::In(class) => (self.classes[class as usize].bits, self.classes[class as usize].may_be_wide()),
        };
        Guard { narrow, wide, end: false }
    }
}
