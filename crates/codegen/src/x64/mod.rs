//! From the intermediate form to x86-64: the order of the blocks, calls, exits and the native frame.
//!
//! ```text
//! shadow words | scratch words | slots | preserved registers | return address
//! ^ the stack pointer
//! ```

mod assembler;
mod convention;
mod operations;

pub(crate) use assembler::Assembler;
use assembler::{Condition, Label, Opcode, Operand};
pub(crate) use convention::{CONVENTION, Register};
use convention::{R11, RAX, RSP, xmm};
use operations::{ADD, SUBTRACT};

use crate::MachineCode;
use crate::allocator::{Allocator, Location, Moves, Source};
use crate::ir::{Block, Ending, Function, Instruction, Kind, Value};
use crate::liveness::Lives;

/// A frame of more words than this could step over the page that guards the end of the stack.
const LARGEST_FRAME: usize = 460;

struct Writer<'a> {
    function: &'a Function,
    places: Allocator<'a>,
    /// The values that the instruction under way is the last to need.
    dying: Vec<u32>,
    /// Conditional jumps that have something to copy on their way.
    detours: Vec<(Label, Moves, Block)>,
    /// Where each exit goes on, with its number in `RAX`.
    exit_tail: Label,
    exit_places: Vec<u16>,
}

fn label_of(block: Block) -> Label {
    Label(block.0)
}

pub fn compile(mut function: Function) -> Result<MachineCode, String> {
    let blocks = function.prune();
    let function = &function;
    let mut out = Assembler::new(function.blocks.len() as u32, 8 * words_below_slots(function) as i32);
    let (exit_tail, exit_places) = (out.new_label(), vec![0; function.saved.len()]);
    let places = Allocator::new(function, Lives::of(function, &blocks), out);
    let mut writer = Writer { function, places, dying: Vec::new(), detours: Vec::new(), exit_tail, exit_places };
    writer.places.receive_parameters();
    let mut later = Vec::new();
    for block in blocks {
        match !function[block].is_cold && writer.places.is_reached(block) {
            true => writer.block(block),
            false => later.push(block),
        }
    }
    later.into_iter().for_each(|block| writer.block(block));
    writer.finish()
}

fn words_below_slots(function: &Function) -> usize {
    CONVENTION.shadow_words + function.scratch_words
}

impl Writer<'_> {
    fn out(&mut self) -> &mut Assembler {
        &mut self.places.out
    }

    fn block(&mut self, block: Block) {
        let (body, mut deaths) = (&self.function[block], Vec::new());
        self.places.lives.trace(self.function, block, |index, value| deaths.push((index, value)));
        self.places.enter(block);
        self.out().place(label_of(block));
        let mut index = 0;
        while let [instruction, rest @ ..] = &body.instructions[index..] {
            let dies_next = |value| deaths.iter().rev().take_while(|it| it.0 <= index + 1).any(|it| it.1 == value);
            let fused = rest.first().and_then(|next| self.fuse(instruction, next, dies_next));
            index += 1 + usize::from(fused.is_some());
            self.dying.extend(std::iter::from_fn(|| deaths.pop_if(|it| it.0 < index)).map(|(_, value)| value));
            self.places.next_instruction();
            match fused {
                Some(fused) => self.test_memory(fused),
                None => self.instruction(instruction),
            }
            self.retire();
        }
        match body.ending() {
            Ending::Jump(target, arguments) => {
                let moves = self.places.moves_to(*target, arguments);
                self.out().shuffle(moves);
                self.out().jump(None, label_of(*target));
            }
            Ending::Return(value) => {
                let source = self.places.source(*value);
                self.out().copy(RAX, source);
                self.out().epilogue();
            }
            Ending::Exit(number) => self.exit(*number),
        }
    }

    fn retire(&mut self) {
        self.dying.drain(..).for_each(|value| self.places.retire(value));
    }

    fn instruction(&mut self, instruction: &Instruction) {
        match *instruction {
            Instruction::Compute(result, operation) => self.compute(result, operation),
            Instruction::Checked(result, operator, [left, right], overflow) => {
                self.arithmetic(result, operator, [left, right], true);
                self.leave_if(Condition::OVERFLOW, overflow);
            }
            Instruction::Store(width, base, offset, value) => self.store(width, base, offset, value),
            Instruction::Adjust(width, base, offset, change) => self.adjust(width, base, offset, change),
            Instruction::Count(counter, if_zero) => self.count(counter, if_zero),
            Instruction::Call(result, ref operands) => self.call(result, operands[0], &operands[1..]),
            Instruction::Leave(test, block) => {
                let condition = self.test(test);
                self.leave_if(condition, block);
            }
        }
    }

    fn leave_if(&mut self, condition: Condition, block: Block) {
        let moves = self.places.moves_to(block, &[]);
        let label = if moves.is_empty() { label_of(block) } else { self.out().new_label() };
        self.out().jump(Some(condition), label);
        self.detours.extend((!moves.is_empty()).then_some((label, moves, block)));
    }

    fn call(&mut self, result: Option<Value>, callee: Value, arguments: &[Value]) {
        let mut moves = Moves::new();
        for (position, &argument) in arguments.iter().enumerate() {
            let kind = self.function.kind(argument);
            let is_counted = |it: &&Value| CONVENTION.is_positional || self.function.kind(**it) == kind;
            let number = arguments[..position].iter().filter(is_counted).count();
            let register = if kind == Kind::Real { xmm(number as u8) } else { CONVENTION.words[number] };
            moves.push((register.into(), self.places.source(argument)));
        }
        let mut target = self.places.source(callee);
        if callee.number().is_some() {
            moves.push((R11.into(), std::mem::replace(&mut target, R11.into())));
        }
        self.places.prepare_call(|value| self.dying.contains(&value));
        self.out().shuffle(moves);
        self.call_at(target);
        let result = result.filter(|&result| !self.is_dying(result));
        self.retire();
        if let Some(result) = result {
            let register = self.places.define(result);
            self.out().copy(register, if register.kind() == Kind::Real { xmm(0) } else { RAX });
        }
    }

    fn call_at(&mut self, target: Source) {
        let operand = self.out().operand(target);
        self.out().encode(Opcode::half(0xFF), 2, operand);
    }

    fn is_dying(&self, value: Value) -> bool {
        value.number().is_some_and(|value| self.dying.contains(&value))
    }

    fn exit(&mut self, number: u32) {
        let start = self.function.exit_starts[number as usize] as usize;
        for (position, &value) in (start..).zip(self.function.exit_values(number)) {
            let word = match self.places.source(value) {
                Source::At(Location::Register(register)) => register.index(),
                Source::At(Location::Slot(slot)) => {
                    Register::COUNT + words_below_slots(self.function) + usize::from(slot)
                }
                Source::Constant(_) => unreachable!("an exit saves only computed values"),
            };
            self.exit_places[position] = word as u16;
        }
        let tail = self.exit_tail;
        self.out().copy(RAX, Source::Constant(number.into()));
        self.out().jump(None, tail);
    }

    /// Saves the registers right below the frame, so that they and the slots are one array, and calls the handler.
    fn write_exit_tail(&mut self) {
        let (tail, shadow) = (self.exit_tail, 8 * CONVENTION.shadow_words as i32);
        let size = shadow + 8 * Register::COUNT as i32;
        self.out().place(tail);
        self.out().with_immediate(Opcode::word, SUBTRACT, RSP, size);
        for register in [Kind::Word, Kind::Real].into_iter().flat_map(|kind| CONVENTION.allocatable(kind)) {
            if self.places.has_used(register) {
                self.out().store(Operand::Memory(RSP, shadow + 8 * register.index() as i32), register.into(), R11);
            }
        }
        let [handler, context] = self.function.exit_handler.map(Source::Constant);
        self.out().copy(CONVENTION.words[0], context);
        self.out().copy(CONVENTION.words[1], RAX);
        self.out().encode(operations::ADDRESS, CONVENTION.words[2].number(), Operand::Memory(RSP, shadow));
        self.call_at(handler);
        self.out().with_immediate(Opcode::word, ADD, RSP, size);
        self.out().epilogue();
    }

    fn finish(mut self) -> Result<MachineCode, String> {
        for (label, moves, block) in std::mem::take(&mut self.detours) {
            self.out().place(label);
            self.out().shuffle(moves);
            self.out().jump(None, label_of(block));
        }
        self.write_exit_tail();
        let saved: Vec<_> = CONVENTION.preserved.iter().filter(|&&register| self.places.has_used(register)).collect();
        let words = words_below_slots(self.function) + self.places.slot_count();
        if words > LARGEST_FRAME {
            return Err("it needs too much of the native stack".to_owned());
        }
        // With the return address, the words come to an even number.
        let size = 8 * (words + (words + saved.len() + 1) % 2) as i32;
        let (mut prologue, mut epilogue) = (Assembler::default(), Assembler::default());
        saved.iter().for_each(|&&register| prologue.short_form(Opcode::half(0x50), register));
        prologue.with_immediate(Opcode::word, SUBTRACT, RSP, size);
        epilogue.with_immediate(Opcode::word, ADD, RSP, size);
        saved.iter().rev().for_each(|&&register| epilogue.short_form(Opcode::half(0x58), register));
        epilogue.put(&[0xC3]);
        Ok(MachineCode { bytes: self.places.out.finish(prologue, epilogue), exit_places: self.exit_places })
    }
}
