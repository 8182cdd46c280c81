//! Where each value is, decided as the instructions are written.
//!
//! A value gets a register when it is made or needed, and goes to a slot of the native frame when another wants that.
//! A block starts with its values where the first jump to it has them, and each later jump moves them there. Cold blocks
//! are written last, so they do all the moving, and a call in one costs the other blocks nothing.

use crate::ir::{Block, Function, Kind, Value};
use crate::liveness::Lives;
use crate::x64::{Assembler, CONVENTION, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Location {
    Register(Register),
    Slot(u16),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    At(Location),
    Constant(i64),
}

impl From<Register> for Location {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Register> for Source {
    fn from(register: Register) -> Self {
        Self::At(register.into())
    }
}

/// Copies that are all to be made at once.
pub(crate) type Moves = Vec<(Location, Source)>;

/// A live value is in either, or in both.
#[derive(Clone, Copy, Default)]
struct Home {
    register: Option<Register>,
    slot: Option<u16>,
}

impl Home {
    fn locations(self) -> impl Iterator<Item = Location> {
        self.register.map(Location::Register).into_iter().chain(self.slot.map(Location::Slot))
    }
}

pub(crate) struct Allocator<'a> {
    pub out: Assembler,
    function: &'a Function,
    pub lives: Lives,
    /// By value.
    homes: Vec<Home>,
    /// By register: its value, and when that was last wanted.
    holders: [Option<(u32, u32)>; Register::COUNT],
    /// By slot. There are as many as have ever been needed.
    is_taken: Vec<bool>,
    /// By block, for each value that it starts with.
    starts: Vec<Option<Box<[Home]>>>,
    /// The number of the instruction under way. What it wants stays in its register.
    now: u32,
    is_cold: bool,
    /// A bit for each register that has ever had a value.
    used: u32,
}

impl<'a> Allocator<'a> {
    pub fn new(function: &'a Function, lives: Lives, out: Assembler) -> Self {
        let (homes, starts) = (vec![Home::default(); function.kinds.len()], vec![None; function.blocks.len()]);
        let (holders, is_taken) = ([None; Register::COUNT], Vec::new());
        Self { out, function, lives, homes, holders, is_taken, starts, now: 0, is_cold: false, used: 0 }
    }

    pub fn slot_count(&self) -> usize {
        self.is_taken.len()
    }

    pub fn has_used(&self, register: Register) -> bool {
        self.used >> register.index() & 1 == 1
    }

    pub fn is_reached(&self, block: Block) -> bool {
        self.starts[block.0 as usize].is_some()
    }

    /// Moves the function's parameters to where its first block will have them.
    pub fn receive_parameters(&mut self) {
        let parameters = &self.function[Block::FIRST].parameters;
        let mut moves = Moves::new();
        for (position, &parameter) in parameters.iter().enumerate() {
            let (value, arrival) = (parameter.number().expect("it is computed"), CONVENTION.words[position]);
            let kept = self.vacant(Kind::Word, true).filter(|_| self.lives.crosses_call[value as usize]);
            let register = kept.filter(|it| it.is_preserved()).unwrap_or(arrival);
            self.bind(value, register);
            moves.push((register.into(), arrival.into()));
        }
        self.out.shuffle(moves);
        self.moves_to(Block::FIRST, parameters);
    }

    /// Starts a block that has been reached.
    pub fn enter(&mut self, block: Block) {
        self.holders = [None; Register::COUNT];
        self.is_taken.fill(false);
        self.is_cold = self.function[block].is_cold;
        let start = self.starts[block.0 as usize].as_deref().expect("a jump to it has been written");
        for (&value, &home) in self.lives.at_start(block).iter().zip(start) {
            self.homes[value as usize] = home;
            home.register.inspect(|register| self.holders[register.index()] = Some((value, 0)));
            home.slot.inspect(|&slot| self.is_taken[usize::from(slot)] = true);
        }
    }

    pub fn next_instruction(&mut self) {
        self.now += 1;
    }

    /// The value is not needed any more.
    pub fn retire(&mut self, value: u32) {
        let home = std::mem::take(&mut self.homes[value as usize]);
        home.register.inspect(|register| self.holders[register.index()] = None);
        home.slot.inspect(|&slot| self.is_taken[usize::from(slot)] = false);
    }

    /// Where a value is. If that is a register, it stays there for this instruction.
    pub fn source(&mut self, value: Value) -> Source {
        if let Some(number) = value.number() {
            self.homes[number as usize].register.inspect(|&register| self.bind(number, register));
        }
        self.whereabouts(value)
    }

    fn whereabouts(&self, value: Value) -> Source {
        match value {
            Value::Word(word) => Source::Constant(word),
            Value::Real(bits) => Source::Constant(bits as i64),
            Value::Computed(it) => Source::At(self.homes[it as usize].locations().next().expect("the value is live")),
        }
    }

    /// A register that has the value. For a constant it is `scratch`.
    pub fn in_register(&mut self, value: Value, scratch: Register) -> Register {
        let source = self.source(value);
        let register = match (source, value.number()) {
            (Source::At(Location::Register(register)), _) => return register,
            (_, Some(_)) => self.define(value),
            (_, None) => scratch,
        };
        self.out.copy(register, source);
        register
    }

    /// Gives a value a register, which is for the caller to fill.
    pub fn define(&mut self, value: Value) -> Register {
        let (number, kind) = (value.number().expect("it is computed"), self.function.kind(value));
        let register = self.vacant(kind, self.lives.crosses_call[number as usize]).unwrap_or_else(|| {
            let last_wanted = |register: &Register| self.holders[register.index()].map(|(_, time)| time);
            let stalest = CONVENTION.allocatable(kind).min_by_key(last_wanted).expect("there are registers");
            self.vacate(stalest);
            stalest
        });
        self.bind(number, register);
        register
    }

    /// The same, with the register of an operand that this instruction is the last to need, if that suits the value.
    pub fn define_over(&mut self, value: Value, dying: Option<u32>) -> Register {
        let (number, kind) = (value.number().expect("it is computed"), self.function.kind(value));
        let wants_preserved =
            self.lives.crosses_call[number as usize] && self.vacant(kind, true).is_some_and(Register::is_preserved);
        let suits = |register: &mut Register| register.kind() == kind && (register.is_preserved() || !wants_preserved);
        match dying.and_then(|dying| self.homes[dying as usize].register.take_if(suits)) {
            Some(register) => {
                self.bind(number, register);
                register
            }
            None => self.define(value),
        }
    }

    fn bind(&mut self, value: u32, register: Register) {
        self.homes[value as usize].register = Some(register);
        self.holders[register.index()] = Some((value, self.now));
        self.used |= 1 << register.index();
    }

    /// A register without a value. One that calls preserve must be saved on entry, which a cold block is not worth.
    fn vacant(&self, kind: Kind, prefers_preserved: bool) -> Option<Register> {
        let is_usable = |it: &Register| {
            self.holders[it.index()].is_none() && (!self.is_cold || !it.is_preserved() || self.has_used(*it))
        };
        CONVENTION.allocatable(kind).filter(is_usable).min_by_key(|it| it.is_preserved() != prefers_preserved)
    }

    fn take_slot(&mut self, is_wanted: impl Fn(u16, bool) -> bool) -> u16 {
        let count = self.is_taken.len() as u16;
        let slot = (0..count).find(|&slot| is_wanted(slot, self.is_taken[usize::from(slot)])).unwrap_or(count);
        self.is_taken.resize(self.is_taken.len().max(usize::from(slot) + 1), false);
        slot
    }

    /// Moves a register's value, if it has one, to a slot.
    pub fn vacate(&mut self, register: Register) {
        let Some((value, _)) = self.holders[register.index()].take() else { return };
        self.homes[value as usize].register = None;
        if self.homes[value as usize].slot.is_none() {
            let slot = self.take_slot(|_, is_taken| !is_taken);
            self.is_taken[usize::from(slot)] = true;
            self.homes[value as usize].slot = Some(slot);
            self.out.copy(Location::Slot(slot), register);
        }
    }

    /// Moves all but the dying out of the registers that a call changes. Each value is still where it was, too.
    pub fn prepare_call(&mut self, is_dying: impl Fn(u32) -> bool) {
        for register in [Kind::Word, Kind::Real].into_iter().flat_map(|kind| CONVENTION.allocatable(kind)) {
            let Some((value, _)) = self.holders[register.index()].filter(|it| !is_dying(it.0)) else { continue };
            if register.is_preserved() {
                continue;
            }
            match self.vacant(register.kind(), true).filter(|refuge| refuge.is_preserved() && !self.is_cold) {
                Some(refuge) => {
                    self.out.copy(refuge, register);
                    self.holders[register.index()] = None;
                    self.bind(value, refuge);
                }
                None => self.vacate(register),
            }
        }
    }

    /// What a jump must copy. It changes nothing for the instructions that follow.
    pub fn moves_to(&mut self, target: Block, arguments: &[Value]) -> Moves {
        if !self.is_reached(target) {
            self.starts[target.0 as usize] = Some(self.choose_start(target, arguments));
        }
        let start = self.starts[target.0 as usize].as_deref().expect("it was just chosen");
        let mut moves = Moves::new();
        for (&value, home) in self.lives.at_start(target).iter().zip(start) {
            let given = self.function.passed(target, arguments, value);
            let present = given.number().map_or(Home::default(), |number| self.homes[number as usize]);
            let missing = home.locations().filter(|&wanted| present.locations().all(|it| it != wanted));
            moves.extend(missing.map(|wanted| (wanted, self.whereabouts(given))));
        }
        moves
    }

    /// The values stay where they are, and each parameter gets the register of its argument or else any free place.
    fn choose_start(&mut self, target: Block, arguments: &[Value]) -> Box<[Home]> {
        let (function, values) = (self.function, self.lives.at_start(target).to_vec());
        let is_parameter = |value| function[target].parameters.contains(&Value::Computed(value));
        let home_of = |&value: &u32| if is_parameter(value) { Home::default() } else { self.homes[value as usize] };
        let mut start: Box<[Home]> = values.iter().map(home_of).collect();
        for (position, &value) in values.iter().enumerate().filter(|(_, value)| is_parameter(**value)) {
            let argument = function.passed(target, arguments, value).number();
            let mut candidates = argument
                .and_then(|argument| self.homes[argument as usize].register)
                .into_iter()
                .chain(CONVENTION.allocatable(function.kind(Value::Computed(value))));
            let register = candidates.find(|&it| start.iter().all(|home| home.register != Some(it)));
            let is_free = |slot, _| start.iter().all(|home| home.slot != Some(slot));
            start[position] = Home { register, slot: register.is_none().then(|| self.take_slot(is_free)) };
            self.used |= register.map_or(0, |register| 1 << register.index());
        }
        start
    }
}
