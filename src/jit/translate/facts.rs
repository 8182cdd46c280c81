//! What is known at one point about values and memory, so that no guard, load or conversion is repeated.

use super::*;

/// The oldest facts are forgotten beyond this many.
const MOST_FACTS: usize = 100;

/// What may change a fact.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Nothing,
    /// Only loud code, which may change all that follow too.
    Anything,
    /// A store to the attribute at that offset of any object.
    Attribute(i32),
    /// The length of any list, and where its items are.
    ListShape,
    ListItem,
    Cell,
    Closure,
    Global,
    Iterator,
    /// A store to the slot at that index. No fact depends on it.
    Slot(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fact {
    Result(Operation),
    /// A test that is not negated. It gives 1 or 0.
    Outcome(Test),
    /// The int or the float that an object or a slot's word is exactly.
    Number(Value),
    /// The object's class, at the version that it had during the translation.
    Class(Value),
    /// The position that an index names in a sequence of a length, which it is within.
    Position(Value, Value),
    /// A generator that has only just been made.
    Unstarted(Value),
}

#[derive(Clone, Default)]
pub(super) struct Facts {
    known: Vec<(Fact, Value, Place)>,
    /// What has been changed since the last landing.
    changed: Vec<Place>,
    /// How many reference counts have been changed since then, on the longest path.
    pub recounts: usize,
}

impl Facts {
    pub fn get(&self, fact: Fact) -> Option<Value> {
        self.known.iter().rev().find(|it| it.0 == fact).map(|it| it.1)
    }

    pub fn add(&mut self, fact: Fact, value: Value, place: Place) {
        if self.known.len() == MOST_FACTS {
            self.known.remove(0);
        }
        self.known.push((fact, value, place));
    }

    pub fn outcome(&self, test: Test) -> Option<bool> {
        let known = || self.get(Fact::Outcome(Test { is_negated: false, ..test }));
        test.constant().or_else(|| known().map(|outcome| (outcome == Value::Word(1)) != test.is_negated))
    }

    pub fn assume(&mut self, test: Test) {
        let outcome = Value::Word(i64::from(!test.is_negated));
        self.add(Fact::Outcome(Test { is_negated: false, ..test }), outcome, Place::Nothing);
    }

    pub fn change(&mut self, place: Place) {
        self.known.retain(|it| it.2 == Place::Nothing || it.2 != place && place != Place::Anything);
        if !self.has_changed(place) {
            self.changed.push(place);
        }
    }

    pub fn has_changed(&self, place: Place) -> bool {
        self.changed.contains(&place)
    }

    /// Whether all that has been changed here had been there too.
    pub fn has_changed_no_more_than(&self, other: &Self) -> bool {
        self.changed.iter().all(|&place| other.has_changed(place))
    }

    /// Keeps what would still hold if all the changes were made again.
    pub fn keep_invariants(&mut self) {
        self.known.retain(|it| !self.changed.contains(&it.2));
    }

    /// Keeps what holds on another path too.
    pub fn meet(&mut self, other: &Self) {
        self.known.retain(|fact| other.known.contains(fact));
        self.recounts = self.recounts.max(other.recounts);
        other.changed.iter().for_each(|&place| self.changed.extend((!self.changed.contains(&place)).then_some(place)));
    }
}

impl Translator<'_> {
    fn shared(&mut self, operation: Operation, place: Place) -> Value {
        operation.fold().or_else(|| self.facts.get(Fact::Result(operation))).unwrap_or_else(|| {
            let value = self.form.compute(operation);
            self.facts.add(Fact::Result(operation), value, place);
            value
        })
    }

    /// An operation whose result a guard or a load may be about, and so should be recognized when it comes again.
    pub(super) fn binary(&mut self, operator: rvm_codegen::Binary, left: Value, right: impl Into<Value>) -> Value {
        self.shared(Operation::Binary(operator, left, right.into()), Place::Nothing)
    }

    /// A test as 1 or 0.
    pub(super) fn flag(&mut self, test: Test) -> Value {
        self.shared(Operation::Select(test, Value::Word(1), Value::Word(0)), Place::Nothing)
    }

    pub(super) fn load_as(&mut self, width: Width, base: Value, offset: i32, place: Place) -> Value {
        self.shared(Operation::Load(width, base, offset), place)
    }

    pub(super) fn load(&mut self, base: Value, offset: i32, place: Place) -> Value {
        self.load_as(Width::Word, base, offset, place)
    }

    pub(super) fn store(&mut self, base: Value, offset: i32, value: Value, place: Place) {
        self.form.store(Width::Word, base, offset, value);
        self.facts.change(place);
        self.note_load(base, offset, value, place);
    }

    /// Says what loading a word would give.
    pub(super) fn note_load(&mut self, base: Value, offset: i32, value: Value, place: Place) {
        self.facts.add(Fact::Result(Operation::Load(Width::Word, base, offset)), value, place);
    }
}
