//! The views that a code object gives of its lines, positions and branches.

use std::cell::Cell;

use rvm_bytecode::line_table::{self, Cursor, Entry, Position};
use rvm_bytecode::{CodeUnit, Instruction, Opcode};

use super::Code;
use crate::prelude::*;
use crate::runtime::warnings::warn;

/// Python counts offsets in bytes.
const UNIT: usize = size_of::<CodeUnit>();

fn known(number: i32) -> Option<i32> {
    (number != -1).then_some(number)
}

#[layout]
pub struct LineIterator {
    base: Object,
    #[untraced]
    table: Owned<Bytes>,
    cursor: Cell<Cursor>,
}

#[class(name = "line_iterator", flags(DISALLOW_INSTANTIATION))]
impl LineIterator {
    /// The next entry, if it is as wanted.
    fn next_if(&self, is_wanted: impl FnOnce(&Entry) -> bool) -> Option<Entry> {
        let mut cursor = self.cursor.get();
        cursor.next_entry(self.table.as_slice()).filter(is_wanted).inspect(|_| self.cursor.set(cursor))
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let Some(first) = self.next_if(|_| true) else { return Ok(None) };
        let line = first.position.line;
        let last = std::iter::from_fn(|| self.next_if(|entry| entry.position.line == line)).last().unwrap_or(first);
        (first.start as usize * UNIT, last.end as usize * UNIT, known(line)).into_py().map(Some)
    }
}

#[layout]
pub struct PositionIterator {
    base: Object,
    #[untraced]
    table: Owned<Bytes>,
    /// At the entry that covers `offset`.
    cursor: Cell<Cursor>,
    offset: Cell<u32>,
}

#[class(name = "positions_iterator", flags(DISALLOW_INSTANTIATION))]
impl PositionIterator {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let mut cursor = self.cursor.get();
        let Some(entry) = cursor.next_entry(self.table.as_slice()) else { return Ok(None) };
        self.offset.set(self.offset.get() + 1);
        if self.offset.get() == entry.end {
            self.cursor.set(cursor);
        }
        let Position { line, end_line, column, end_column } = entry.position;
        (known(line), known(end_line), known(column), known(end_column)).into_py().map(Some)
    }
}

/// Where a branch is, and the two places where control goes on.
fn branch(instruction: Instruction) -> Option<[usize; 3]> {
    let (offset, end, target) = (instruction.offset, instruction.end(), instruction.target()?);
    // Each way leads past the instructions that only tidy up: NOT_TAKEN, END_FOR and POP_ITER, or those around a SEND.
    match instruction.opcode {
        Opcode::ForIter => Some([offset, end, target + 2]),
        Opcode::EndAsyncFor => Some([target, target + 2, end]),
        opcode => opcode.is_conditional_jump().then_some([offset, end + 1, target]),
    }
}

/// Adds a step to a table in the format of `co_lnotab`, where each number takes one byte.
fn push_step(table: &mut HeapVec<u8>, mut bytes: usize, mut lines: i64) -> PyResult<()> {
    loop {
        let byte_step = bytes.min(255);
        let line_step = if bytes > 255 { 0 } else { lines.clamp(-128, 127) };
        table.extend_from_slice(&[byte_step as u8, line_step as u8])?;
        (bytes, lines) = (bytes - byte_step, lines - line_step);
        if (bytes, lines) == (0, 0) {
            return Ok(());
        }
    }
}

#[methods(LOCATIONS)]
impl Code {
    /// Iterates over (start offset, end offset, line) for each run of instructions from one line.
    #[method]
    fn co_lines(&self) -> PyResult<Owned<LineIterator>> {
        let (table, cursor) = (self.line_table.clone(), Cell::new(Cursor::new(self.first_line)));
        LineIterator { base: Object::blank(), table, cursor }.allocate()
    }

    /// Iterates over (line, end line, column, end column) for each code unit.
    #[method]
    fn co_positions(&self) -> PyResult<Owned<PositionIterator>> {
        let (table, cursor) = (self.line_table.clone(), Cell::new(Cursor::new(self.first_line)));
        PositionIterator { base: Object::blank(), table, cursor, offset: Cell::new(0) }.allocate()
    }

    /// Iterates over (offset, offset if not taken, offset if taken) for each branch.
    #[method]
    fn co_branches(&self) -> PyResult<Owned> {
        let branches = rvm_bytecode::instructions(self.units()).filter_map(branch);
        Tuple::try_collect(branches.map(|[from, left, right]| (from * UNIT, left * UNIT, right * UNIT)))?.get_iter()
    }

    #[getter]
    fn co_lnotab(&self) -> PyResult<HeapVec<u8>> {
        warn(exc::DeprecationWarning, "co_lnotab is deprecated, use co_lines instead.", 1)?;
        let (mut table, mut offset, mut line) = (HeapVec::new(), 0, self.first_line);
        for Entry { start, position, .. } in line_table::entries(self.line_table.as_slice(), self.first_line) {
            if position.line != -1 && position.line != line {
                poll()?;
                push_step(&mut table, (start - offset) as usize * UNIT, i64::from(position.line) - i64::from(line))?;
                (offset, line) = (start, position.line);
            }
        }
        Ok(table)
    }
}
