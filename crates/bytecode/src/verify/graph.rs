//! The form of the code: whole instructions, and jumps and handlers that lead to the start of one.

use super::{Fault, Flaw};
use crate::exception_table::{self, Entry};
use crate::{CodeUnit, Instruction, Opcode::*, instructions, op};

pub struct Graph {
    instructions: Vec<Instruction>,
    /// The index of each block's first instruction, and lastly the number of instructions.
    blocks: Vec<usize>,
    handlers: Vec<Entry>,
}

/// Where an instruction can send control. `END_ASYNC_FOR` only refers to its target.
fn jumps(instruction: &Instruction) -> bool {
    instruction.opcode.is_jump() && instruction.opcode != EndAsyncFor
}

fn decode(units: &[CodeUnit]) -> Result<Vec<Instruction>, Fault> {
    let decoded: Vec<_> = instructions(units).collect();
    let end = decoded.last().map_or(0, Instruction::end);
    match units.iter().enumerate().skip(end).find(|(_, unit)| unit.opcode != op::EXTENDED_ARG) {
        Some((offset, unit)) => Err(Fault(Flaw::UnknownOpcode(unit.opcode), offset)),
        None if end != units.len() || end == 0 => Err(Fault(Flaw::Truncated, units.len())),
        None => Ok(decoded),
    }
}

/// The entries, if they are ordered and spelt so that a search by bisection finds the same ones.
fn read_handlers(table: &[u8]) -> Option<Vec<Entry>> {
    let entries: Vec<_> = exception_table::entries(table).collect::<Result<_, _>>().ok()?;
    let mut respelt = Vec::with_capacity(table.len());
    entries.iter().for_each(|&entry| exception_table::write_entry(&mut respelt, entry));
    (respelt == table && entries.is_sorted_by(|first, second| first.end <= second.start)).then_some(entries)
}

impl Graph {
    pub fn new(units: &[CodeUnit], exception_table: &[u8]) -> Result<Self, Fault> {
        let instructions = decode(units)?;
        let handlers = read_handlers(exception_table).ok_or(Fault(Flaw::BadExceptionTable, 0))?;
        let index_at = |offset: usize| instructions.binary_search_by_key(&offset, |it| it.start).ok();
        let mut blocks = vec![0, instructions.len()];
        for (index, instruction) in instructions.iter().enumerate() {
            if jumps(instruction) {
                // The end of a loop is skipped without being read.
                let suits = |&target: &usize| instruction.opcode != ForIter || units[target].opcode == op::END_FOR;
                let target = instruction.target().filter(|&target| target < units.len()).filter(suits);
                blocks.push(target.and_then(index_at).ok_or(Fault(Flaw::BadTarget, instruction.offset))?);
            }
            if instruction.opcode.is_jump() || instruction.opcode.is_exit() {
                blocks.push(index + 1);
            }
        }
        for entry in &handlers {
            let is_boundary = |offset: u32| offset as usize == units.len() || index_at(offset as usize).is_some();
            let target = index_at(entry.target as usize).filter(|_| is_boundary(entry.start) && is_boundary(entry.end));
            blocks.push(target.ok_or(Fault(Flaw::BadExceptionTable, entry.start as usize))?);
        }
        blocks.sort_unstable();
        blocks.dedup();
        Ok(Self { instructions, blocks, handlers })
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len() - 1
    }

    pub fn block(&self, block: usize) -> &[Instruction] {
        &self.instructions[self.blocks[block]..self.blocks[block + 1]]
    }

    pub fn start_of(&self, block: usize) -> usize {
        self.block(block)[0].start
    }

    /// The block that starts at the target of a jump or a handler.
    pub fn block_at(&self, offset: usize) -> usize {
        self.blocks[..self.block_count()].partition_point(|&first| self.instructions[first].start < offset)
    }

    pub fn handler_of(&self, instruction: Instruction) -> Option<Entry> {
        let offset = exception_table::key_of(instruction.opcode.byte(), instruction.offset);
        let entry = self.handlers.get(self.handlers.partition_point(|entry| entry.end <= offset))?;
        (entry.start <= offset).then_some(*entry)
    }

    pub fn successors(&self, block: usize) -> Result<[Option<usize>; 2], Fault> {
        let last = self.instructions[self.blocks[block + 1] - 1];
        let next = last.opcode.falls_through().then_some(block + 1);
        if next == Some(self.block_count()) {
            return Err(Fault(Flaw::Truncated, last.end()));
        }
        Ok([next, last.target().filter(|_| jumps(&last)).map(|target| self.block_at(target))])
    }

    /// Peels off the blocks that no edge leads to. Any that remain are in or behind a cycle.
    pub fn reject_cycles(&self, mut edges: Vec<(usize, usize)>) -> Result<(), Fault> {
        edges.sort_unstable();
        let mut ways_in = vec![0usize; self.block_count()];
        edges.iter().for_each(|&(_, to)| ways_in[to] += 1);
        let mut peeled: Vec<_> = (0..ways_in.len()).filter(|&block| ways_in[block] == 0).collect();
        while let Some(block) = peeled.pop() {
            for &(_, to) in
                edges[edges.partition_point(|edge| edge.0 < block)..].iter().take_while(|edge| edge.0 == block)
            {
                ways_in[to] -= 1;
                peeled.extend((ways_in[to] == 0).then_some(to));
            }
        }
        let stuck = ways_in.iter().position(|&count| count > 0);
        stuck.map_or(Ok(()), |block| Err(Fault(Flaw::Uninterruptible, self.start_of(block))))
    }
}
