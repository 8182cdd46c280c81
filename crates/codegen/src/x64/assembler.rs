//! Encoding instructions, and laying them out with the shortest jumps that reach.

use super::convention::{R11, RAX, RSP, Register};
use crate::allocator::{Location, Moves, Source};
use crate::ir::Kind;

/// The operand that may be in memory.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Memory(Register, i32),
    /// A base, and an index of words.
    Indexed(Register, Register),
    /// A word that lies after the code. No immediate may follow it.
    Pooled(i64),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

/// A prefix or zero, the REX prefix that is needed whatever the operands are or zero, and the code.
#[derive(Clone, Copy)]
pub struct Opcode(u8, u8, u16);

const REX: u8 = 0x40;

impl Opcode {
    pub const fn byte(code: u16) -> Self {
        Self(0, REX, code)
    }

    pub const fn half(code: u16) -> Self {
        Self(0, 0, code)
    }

    pub const fn word(code: u16) -> Self {
        Self(0, REX | 8, code)
    }

    pub const fn double(code: u16) -> Self {
        Self(0xF2, 0, code)
    }
}

pub const LOAD: Opcode = Opcode::word(0x8B);
pub const STORE: Opcode = Opcode::word(0x89);
pub const LOAD_REAL: Opcode = Opcode::double(0x0F10);
pub const STORE_REAL: Opcode = Opcode::double(0x0F11);
pub const COMPARE_REAL: Opcode = Opcode(0x66, 0, 0x0F2E);
pub const INTEGER_TO_REAL: Opcode = Opcode(0xF2, REX | 8, 0x0F2A);
pub const REAL_TO_INTEGER: Opcode = Opcode(0xF2, REX | 8, 0x0F2C);
const BITS_TO_REAL: Opcode = Opcode(0x66, REX | 8, 0x0F6E);
const REAL_TO_BITS: Opcode = Opcode(0x66, REX | 8, 0x0F7E);

/// What the flags may say. Flipping the lowest bit gives the opposite.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const ABOVE: Self = Self(7);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);
}

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub u32);

/// What can be written only once everything else has been.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Item {
    Label(Label),
    Jump(Option<Condition>, Label),
    /// The distance to a word of the pool.
    Pooled(u32),
    Epilogue,
}

#[derive(Default)]
pub(crate) struct Assembler {
    bytes: Vec<u8>,
    /// Each with the number of bytes that come before it.
    items: Vec<(u32, Item)>,
    pool: Vec<i64>,
    label_count: u32,
    /// Where the first slot is, from the stack pointer.
    slots_offset: i32,
}

impl Assembler {
    /// The labels below `label_count` exist already.
    pub fn new(label_count: u32, slots_offset: i32) -> Self {
        Self { label_count, slots_offset, ..Self::default() }
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// `field` is the number of the other register, or else more of the opcode.
    pub fn encode(&mut self, Opcode(prefix, rex, code): Opcode, field: u8, operand: impl Into<Operand>) {
        let operand = operand.into();
        let (base, index) = match operand {
            Operand::Register(base) | Operand::Memory(base, _) => (base.number(), 0),
            Operand::Indexed(base, index) => (base.number(), index.number()),
            Operand::Pooled(_) => (0, 0),
        };
        let rex = rex | field >> 3 << 2 | index >> 3 << 1 | base >> 3;
        let leading = [prefix, if rex == 0 { 0 } else { rex | REX }, (code >> 8) as u8];
        self.bytes.extend(leading.into_iter().filter(|&byte| byte != 0).chain([code as u8]));
        let (field, base) = ((field & 7) << 3, base & 7);
        let (scale, offset) = match operand {
            Operand::Register(_) => return self.put(&[0xC0 | field | base]),
            Operand::Pooled(word) => {
                let position = self.pool.iter().position(|&it| it == word).unwrap_or(self.pool.len());
                self.pool.extend((position == self.pool.len()).then_some(word));
                self.put(&[field | 5]);
                return self.add(Item::Pooled(position as u32));
            }
            // The number of the stack pointer announces an index, and as an index it means none.
            Operand::Memory(_, offset) => ((base == 4).then_some(0x24), offset),
            Operand::Indexed(..) => (Some(0xC0 | (index & 7) << 3 | base), 0),
        };
        let (mode, length) = match i8::try_from(offset) {
            Ok(0) if base != 5 => (0, 0),
            Ok(_) => (0x40, 1),
            Err(_) => (0x80, 4),
        };
        self.bytes.push(mode | field | scale.map_or(base, |_| 4));
        self.bytes.extend(scale);
        self.put(&offset.to_le_bytes()[..length]);
    }

    /// One of the eight operations of `add`'s group, with an immediate. `size` makes the opcode.
    pub fn with_immediate(&mut self, size: fn(u16) -> Opcode, field: u8, operand: impl Into<Operand>, immediate: i32) {
        let is_short = i8::try_from(immediate).is_ok();
        self.encode(size(if is_short { 0x83 } else { 0x81 }), field, operand);
        self.put(&immediate.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    /// An instruction that has its register in the opcode's low bits.
    pub fn short_form(&mut self, Opcode(_, rex, code): Opcode, register: Register) {
        let rex = rex | register.number() >> 3;
        self.bytes.extend((rex != 0).then_some(rex | REX));
        self.bytes.push(code as u8 | register.number() & 7);
    }

    pub fn operand(&self, source: Source) -> Operand {
        match source {
            Source::At(Location::Register(register)) => register.into(),
            Source::At(Location::Slot(slot)) => Operand::Memory(RSP, self.slots_offset + 8 * i32::from(slot)),
            Source::Constant(word) => Operand::Pooled(word),
        }
    }

    /// Copies 64 bits, and leaves the flags as they are. Between two places in memory, they go through `R11`.
    pub fn copy(&mut self, to: impl Into<Location>, from: impl Into<Source>) {
        let (to, from) = (to.into(), from.into());
        let Location::Register(register) = to else { return self.store(self.operand(Source::At(to)), from, R11) };
        match (register.kind(), from) {
            _ if from == Source::At(to) => {}
            (Kind::Word, Source::Constant(word)) => self.load_constant(register, word),
            (kind, Source::At(Location::Register(other))) => match (kind, other.kind()) {
                (Kind::Word, Kind::Word) => self.encode(LOAD, register.number(), other),
                (Kind::Word, Kind::Real) => self.encode(REAL_TO_BITS, other.number(), register),
                (Kind::Real, Kind::Word) => self.encode(BITS_TO_REAL, register.number(), other),
                (Kind::Real, Kind::Real) => self.encode(Opcode::half(0x0F28), register.number(), other),
            },
            (Kind::Word, _) => self.encode(LOAD, register.number(), self.operand(from)),
            (Kind::Real, _) => self.encode(LOAD_REAL, register.number(), self.operand(from)),
        }
    }

    fn load_constant(&mut self, register: Register, word: i64) {
        if let Ok(unsigned) = u32::try_from(word) {
            self.short_form(Opcode::half(0xB8), register);
            self.put(&unsigned.to_le_bytes());
        } else {
            self.short_form(Opcode::word(0xB8), register);
            self.put(&word.to_le_bytes());
        }
    }

    /// Stores 64 bits, through `scratch` if need be.
    pub fn store(&mut self, to: Operand, from: Source, scratch: Register) {
        match from {
            Source::At(Location::Register(register)) => {
                self.encode(if register.kind() == Kind::Real { STORE_REAL } else { STORE }, register.number(), to);
            }
            Source::Constant(word) if let Ok(immediate) = i32::try_from(word) => {
                self.encode(Opcode::word(0xC7), 0, to);
                self.put(&immediate.to_le_bytes());
            }
            _ => {
                self.copy(scratch, from);
                self.encode(STORE, scratch.number(), to);
            }
        }
    }

    /// Makes copies as if all at once. A cycle is broken through `RAX`.
    pub fn shuffle(&mut self, mut moves: Moves) {
        moves.retain(|&(to, from)| from != Source::At(to));
        while let Some(&(first, _)) = moves.first() {
            match moves.iter().position(|&(to, _)| moves.iter().all(|&(_, from)| from != Source::At(to))) {
                Some(position) => {
                    let (to, from) = moves.swap_remove(position);
                    self.copy(to, from);
                }
                None => {
                    self.copy(RAX, Source::At(first));
                    moves.iter_mut().filter(|it| it.1 == Source::At(first)).for_each(|it| it.1 = RAX.into());
                }
            }
        }
    }

    fn add(&mut self, item: Item) {
        self.items.push((self.bytes.len() as u32, item));
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    pub fn jump(&mut self, condition: Option<Condition>, label: Label) {
        self.add(Item::Jump(condition, label));
    }

    pub fn epilogue(&mut self) {
        self.add(Item::Epilogue);
    }

    /// Puts a label here. A jump to it from just before is left out, and one over another jump is turned round.
    pub fn place(&mut self, label: Label) {
        let here = self.bytes.len() as u32;
        match self.items[..] {
            [.., last] if last == (here, Item::Jump(None, label)) => _ = self.items.pop(),
            [.., (at, Item::Jump(Some(condition), over)), (_, Item::Jump(None, away))]
                if at == here && over == label =>
            {
                self.items.truncate(self.items.len() - 2);
                self.jump(Some(!condition), away);
            }
            _ => {}
        }
        self.add(Item::Label(label));
    }

    /// Has a jump to a jump go straight on.
    fn thread_jumps(&mut self) {
        let mut destinations: Vec<_> = (0..self.label_count).map(Label).collect();
        for pair in self.items.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            if let (Item::Label(label), Item::Jump(None, destination)) = (pair[0].1, pair[1].1) {
                destinations[label.0 as usize] = destination;
            }
        }
        for (_, item) in &mut self.items {
            if let Item::Jump(_, label) = item {
                *label = destinations[label.0 as usize];
            }
        }
    }

    /// Where each item ends and where each label is, if the items have these sizes.
    fn measure(&self, start: usize, sizes: &[u8]) -> (Vec<i32>, Vec<i32>) {
        let (mut labels, mut added) = (vec![0; self.label_count as usize], start as i32);
        let end_of = |(&(at, item), &size): (&(u32, Item), &u8)| {
            added += i32::from(size);
            if let Item::Label(label) = item {
                labels[label.0 as usize] = at as i32 + added;
            }
            at as i32 + added
        };
        (self.items.iter().zip(sizes).map(end_of).collect(), labels)
    }

    /// The whole code. `prologue` and `epilogue` have nothing but bytes.
    pub fn finish(mut self, prologue: Self, epilogue: Self) -> Vec<u8> {
        const SHORT_JUMP: u8 = 2;
        self.thread_jumps();
        let longest = |&(_, item): &(u32, Item)| match item {
            Item::Label(_) => 0,
            Item::Jump(condition, _) => 5 + u8::from(condition.is_some()),
            Item::Pooled(_) => 4,
            Item::Epilogue => epilogue.bytes.len() as u8,
        };
        let (mut sizes, mut code): (Vec<_>, _) = (self.items.iter().map(longest).collect(), prologue.bytes);
        // Shortening one jump makes no other longer.
        let (ends, labels) = self.measure(code.len(), &sizes);
        for ((size, end), (_, item)) in sizes.iter_mut().zip(ends).zip(&self.items) {
            if matches!(item, Item::Jump(_, label) if i8::try_from(labels[label.0 as usize] - end).is_ok()) {
                *size = SHORT_JUMP;
            }
        }
        let (ends, labels) = self.measure(code.len(), &sizes);
        let added: usize = sizes.iter().map(|&size| usize::from(size)).sum();
        let (pool, mut copied) = ((code.len() + self.bytes.len() + added).next_multiple_of(8), 0);
        code.reserve_exact(pool + 8 * self.pool.len());
        for ((&(at, item), size), end) in self.items.iter().zip(sizes).zip(ends) {
            code.extend_from_slice(&self.bytes[std::mem::replace(&mut copied, at as usize)..at as usize]);
            match item {
                Item::Label(_) => {}
                Item::Epilogue => code.extend_from_slice(&epilogue.bytes),
                Item::Pooled(position) => code.extend((pool as i32 + 8 * position as i32 - end).to_le_bytes()),
                Item::Jump(condition, label) => {
                    let distance = labels[label.0 as usize] - end;
                    match (condition, size) {
                        (_, SHORT_JUMP) => code.extend([condition.map_or(0xEB, |it| 0x70 | it.0), distance as u8]),
                        (Some(it), _) => code.extend([0x0F, 0x80 | it.0].into_iter().chain(distance.to_le_bytes())),
                        (None, _) => code.extend([0xE9].into_iter().chain(distance.to_le_bytes())),
                    }
                }
            }
        }
        code.extend_from_slice(&self.bytes[copied..]);
        code.resize(pool, 0xCC);
        code.extend(self.pool.iter().flat_map(|word| word.to_le_bytes()));
        code
    }
}
