//! The instructions for each operation, test and store.

use super::Writer;
use super::assembler::*;
use super::convention::{CONVENTION, R11, RAX, RCX, RDX, REAL_SCRATCH, RSP, Register};
use crate::allocator::{Location, Source};
use crate::ir::{Binary, Block, Instruction, Kind, Operation, Relation, Test, Unary, Value, Width};

const CQO: u16 = 0x99;
const UNARY_GROUP: u16 = 0xF7;
// The members of that group, and of the group of shifts.
const TEST: u8 = 0;
const IDIV: u8 = 7;
const ROL: u8 = 0;
const SHL: u8 = 4;
const SAR: u8 = 7;

// The members of `add`'s group.
pub const ADD: u8 = 0;
const OR: u8 = 1;
const AND: u8 = 4;
pub const SUBTRACT: u8 = 5;
const XOR: u8 = 6;
const COMPARE: u8 = 7;

pub const ADDRESS: Opcode = Opcode::word(0x8D);
const AND_REAL: Opcode = Opcode::half(0x0F54);
const XOR_REAL: Opcode = Opcode::half(0x0F57);

/// The form of a member of the group that has a register first.
const fn from_operand(member: u8) -> Opcode {
    Opcode::word(member as u16 * 8 + 3)
}

fn immediate(value: Value) -> Option<i32> {
    value.constant()?.try_into().ok()
}

/// A load that nothing but one test needs, which then takes it straight from memory.
pub struct MemoryTest {
    width: Width,
    address: (Value, i32),
    test: Test,
    block: Block,
}

/// What the flags say when the test of two words holds.
fn condition_of(test: Test) -> Condition {
    let condition = match test.relation {
        Relation::Less => Condition::LESS,
        Relation::Below => Condition::BELOW,
        _ => Condition::EQUAL,
    };
    if test.is_negated { !condition } else { condition }
}

impl Writer<'_> {
    /// An operand as an instruction can have it second.
    fn operand(&mut self, value: Value) -> Operand {
        let source = self.places.source(value);
        self.out().operand(source)
    }

    fn address(&mut self, base: Value, offset: i32) -> Operand {
        Operand::Memory(self.places.in_register(base, R11), offset)
    }

    /// A register for a result that is written after `operand` has been read.
    fn result_after(&mut self, result: Value, operand: Value) -> Register {
        self.places.define_over(result, operand.number().filter(|_| self.is_dying(operand)))
    }

    /// A register for a result, with a copy of `operand` in it.
    fn result_from(&mut self, result: Value, operand: Value) -> Register {
        let (source, register) = (self.places.source(operand), self.result_after(result, operand));
        self.out().copy(register, source);
        register
    }

    pub(super) fn compute(&mut self, result: Value, operation: Operation) {
        match operation {
            Operation::Unary(operator, operand) => self.unary(result, operator, operand),
            Operation::Binary(operator, left, right) => self.binary(result, operator, left, right),
            Operation::Select(test, first, second) => {
                let (condition, first) = (self.test(test), self.operand(first));
                let (second, register) = (self.places.source(second), self.places.define(result));
                self.out().copy(register, second);
                self.out().encode(Opcode::word(0x0F40 | u16::from(condition.0)), register.number(), first);
            }
            Operation::Load(width, base, offset) => {
                let opcode = match width {
                    Width::U8 => Opcode::half(0x0FB6),
                    Width::U32 => Opcode::half(0x8B),
                    Width::I32 => Opcode::word(0x63),
                    Width::Word => LOAD,
                    Width::Real => LOAD_REAL,
                };
                let (address, register) = (self.address(base, offset), self.result_after(result, base));
                self.out().encode(opcode, register.number(), address);
            }
            Operation::Scratch => {
                let (register, offset) = (self.places.define(result), 8 * CONVENTION.shadow_words as i32);
                self.out().encode(ADDRESS, register.number(), Operand::Memory(RSP, offset));
            }
        }
    }

    fn unary(&mut self, result: Value, operator: Unary, operand: Value) {
        if let Unary::ToReal | Unary::Truncate = operator {
            let (operand, register) = (self.operand(operand), self.places.define(result));
            if operator == Unary::ToReal {
                // Otherwise the conversion would wait for whatever the register had.
                self.out().encode(XOR_REAL, register.number(), register);
            }
            let opcode = if operator == Unary::ToReal { INTEGER_TO_REAL } else { REAL_TO_INTEGER };
            return self.out().encode(opcode, register.number(), operand);
        }
        let register = self.result_from(result, operand);
        let (opcode, mask) = match operator {
            Unary::NegateReal => (XOR_REAL, i64::MIN),
            Unary::AbsoluteReal => (AND_REAL, i64::MAX),
            Unary::SquareRoot => return self.out().encode(Opcode::double(0x0F51), register.number(), register),
            _ => return,
        };
        self.out().copy(REAL_SCRATCH, Source::Constant(mask));
        self.out().encode(opcode, register.number(), REAL_SCRATCH);
    }

    fn binary(&mut self, result: Value, operator: Binary, left: Value, right: Value) {
        match operator {
            Binary::Add if let Some(offset) = immediate(right) => {
                let (address, register) = (self.address(left, offset), self.result_after(result, left));
                self.out().encode(ADDRESS, register.number(), address);
            }
            Binary::Index => {
                self.places.source(right);
                let address = Operand::Indexed(self.places.in_register(left, R11), self.places.in_register(right, RAX));
                let register = self.result_after(result, if self.is_dying(left) { left } else { right });
                self.out().encode(ADDRESS, register.number(), address);
            }
            Binary::ShiftLeft => self.shift(result, SHL, left, right),
            Binary::ShiftRight => self.shift(result, SAR, left, right),
            Binary::RotateLeft => self.shift(result, ROL, left, right),
            Binary::Divide => {
                self.places.vacate(RDX);
                let (dividend, divisor) = (self.places.source(left), self.operand(right));
                self.out().copy(RAX, dividend);
                self.out().short_form(Opcode::word(CQO), RAX);
                self.out().encode(Opcode::word(UNARY_GROUP), IDIV, divisor);
                self.take_from_scratch(result);
            }
            _ => self.arithmetic(result, operator, [left, right], false),
        }
    }

    fn take_from_scratch(&mut self, result: Value) {
        self.retire();
        let register = self.places.define(result);
        self.out().copy(register, RAX);
    }

    fn shift(&mut self, result: Value, member: u8, operand: Value, count: Value) {
        if let Some(count) = count.constant() {
            let register = self.result_from(result, operand);
            self.out().encode(Opcode::word(0xC1), member, register);
            return self.out().put(&[count as u8]);
        }
        self.places.vacate(RCX);
        let [operand, count] = [operand, count].map(|value| self.places.source(value));
        self.out().copy(RAX, operand);
        self.out().copy(RCX, count);
        self.out().encode(Opcode::word(0xD3), member, RAX);
        self.take_from_scratch(result);
    }

    /// An operation that changes its first operand. It sets the flags.
    pub(super) fn arithmetic(&mut self, result: Value, operator: Binary, operands: [Value; 2], keeps_operands: bool) {
        let [mut left, mut right] = operands;
        // Doubles stay in order, since that decides which of two NaNs comes out.
        let commutes = operator != Binary::Subtract && self.function.kind(left) == Kind::Word;
        if commutes && (left.number().is_none() || self.is_dying(right) && !self.is_dying(left)) {
            std::mem::swap(&mut left, &mut right);
        }
        let (second, first) = (self.operand(right), self.places.source(left));
        let register = if keeps_operands { self.places.define(result) } else { self.result_after(result, left) };
        self.out().copy(register, first);
        let member = match operator {
            Binary::Add => Ok(ADD),
            Binary::Subtract => Ok(SUBTRACT),
            Binary::And => Ok(AND),
            Binary::Or => Ok(OR),
            Binary::Xor => Ok(XOR),
            Binary::Multiply => Err(Opcode::word(0x0FAF)),
            Binary::AddReal => Err(Opcode::double(0x0F58)),
            Binary::MultiplyReal => Err(Opcode::double(0x0F59)),
            Binary::SubtractReal => Err(Opcode::double(0x0F5C)),
            Binary::DivideReal => Err(Opcode::double(0x0F5E)),
            _ => unreachable!("the others have instructions of their own"),
        };
        match (member, immediate(right)) {
            (Ok(member), Some(immediate)) => self.out().with_immediate(Opcode::word, member, register, immediate),
            (Ok(member), None) => self.out().encode(from_operand(member), register.number(), second),
            (Err(opcode), _) => self.out().encode(opcode, register.number(), second),
        }
    }

    /// Sets the flags, and gives what they say if the test holds.
    pub(super) fn test(&mut self, test: Test) -> Condition {
        let Test { relation, left, right, is_negated } = test;
        let condition = match relation {
            Relation::EqualReal => {
                let (second, first) = (self.operand(right), self.places.in_register(left, REAL_SCRATCH));
                self.out().encode(COMPARE_REAL, first.number(), second);
                // A NaN sets the flag for equality too, so that is read only without the one for parity.
                let decided = self.out().new_label();
                self.out().jump(Some(!Condition::PARITY), decided);
                self.out().encode(Opcode::word(0x85), RSP.number(), RSP);
                self.out().place(decided);
                Condition::EQUAL
            }
            // With the operands turned round, a NaN fails both.
            Relation::LessReal | Relation::AtMostReal => {
                let (second, first) = (self.operand(left), self.places.in_register(right, REAL_SCRATCH));
                self.out().encode(COMPARE_REAL, first.number(), second);
                if relation == Relation::LessReal { Condition::ABOVE } else { !Condition::BELOW }
            }
            Relation::Less if left.number().is_none() && right.number().is_some() => {
                let first = self.operand(right);
                self.test_words(first, Width::Word, relation, left);
                Condition::GREATER
            }
            _ => {
                self.places.source(right);
                let first = if left.number().is_some() {
                    self.operand(left)
                } else {
                    self.places.in_register(left, R11).into()
                };
                self.test_words(first, Width::Word, relation, right);
                return condition_of(test);
            }
        };
        if is_negated { !condition } else { condition }
    }

    /// Only a whole word can be tested against anything but an immediate.
    fn test_words(&mut self, first: Operand, width: Width, relation: Relation, second: Value) {
        let size = if width == Width::Word { Opcode::word } else { Opcode::half };
        match (relation, immediate(second), first) {
            (Relation::Disjoint, Some(bits @ 0..0x100), _) => {
                self.out().encode(Opcode::byte(0xF6), 0, first);
                self.out().put(&[bits as u8]);
            }
            (Relation::Disjoint, Some(bits), _) => {
                self.out().encode(size(UNARY_GROUP), TEST, first);
                self.out().put(&bits.to_le_bytes());
            }
            (_, Some(0), Operand::Register(register)) => self.out().encode(size(0x85), register.number(), register),
            (_, Some(immediate), _) => self.out().with_immediate(size, COMPARE, first, immediate),
            (_, None, _) => {
                let (register, code) =
                    (self.places.in_register(second, RAX), if relation == Relation::Disjoint { 0x85 } else { 0x39 });
                self.out().encode(size(code), register.number(), first);
            }
        }
    }

    /// The two instructions as one, if they can be. `dies` tells whether nothing after them needs a value.
    pub(super) fn fuse(
        &self,
        first: &Instruction,
        next: &Instruction,
        dies: impl Fn(u32) -> bool,
    ) -> Option<MemoryTest> {
        let (&Instruction::Compute(loaded, Operation::Load(width, base, offset)), &Instruction::Leave(test, block)) =
            (first, next)
        else {
            return None;
        };
        let fits = match width {
            Width::Word => true,
            Width::I32 => immediate(test.right).is_some(),
            Width::U32 => test.relation != Relation::Less && immediate(test.right).is_some_and(|it| it >= 0),
            Width::U8 | Width::Real => false,
        };
        let is_only_use = |value| dies(value) && !self.places.lives.at_start(block).contains(&value);
        (fits && test.left == loaded && test.right != loaded && is_only_use(loaded.number()?)).then_some(MemoryTest {
            width,
            address: (base, offset),
            test,
            block,
        })
    }

    pub(super) fn test_memory(&mut self, MemoryTest { width, address: (base, offset), test, block }: MemoryTest) {
        self.places.source(test.right);
        let address = self.address(base, offset);
        self.test_words(address, width, test.relation, test.right);
        self.leave_if(condition_of(test), block);
    }

    pub(super) fn store(&mut self, width: Width, base: Value, offset: i32, value: Value) {
        self.places.source(value);
        let (address, source) = (self.address(base, offset), self.places.source(value));
        let (size, code, length): (fn(u16) -> Opcode, _, _) = match width {
            Width::Word | Width::Real => return self.out().store(address, source, RAX),
            Width::U8 => (Opcode::byte, 0, 1),
            Width::U32 | Width::I32 => (Opcode::half, 1, 4),
        };
        match source {
            Source::Constant(word) => {
                self.out().encode(size(0xC6 + code), 0, address);
                self.out().put(&word.to_le_bytes()[..length]);
            }
            Source::At(Location::Register(register)) => {
                self.out().encode(size(0x88 + code), register.number(), address)
            }
            Source::At(_) => {
                self.out().copy(RAX, source);
                self.out().encode(size(0x88 + code), RAX.number(), address);
            }
        }
    }

    pub(super) fn adjust(&mut self, width: Width, base: Value, offset: i32, change: i32) {
        let address = self.address(base, offset);
        self.out().with_immediate(if width == Width::Word { Opcode::word } else { Opcode::half }, ADD, address, change);
    }

    pub(super) fn count(&mut self, counter: Value, if_zero: Option<Block>) {
        let (address, done) = (self.address(counter, 0), self.out().new_label());
        self.out().encode(Opcode::half(0x8B), RAX.number(), address);
        self.out().encode(Opcode::half(0x85), RAX.number(), RAX);
        self.out().jump(Some(Condition::LESS), done);
        self.out().encode(Opcode::half(0xFF), u8::from(if_zero.is_some()), RAX);
        self.out().encode(Opcode::half(0x89), RAX.number(), address);
        if_zero.into_iter().for_each(|block| self.leave_if(Condition::EQUAL, block));
        self.out().place(done);
    }
}
