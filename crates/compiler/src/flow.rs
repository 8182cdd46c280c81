//! The flow graph, and the passes that turn generated instructions into those that are assembled.
//!
//! The passes and their order are observable: each decides which `NOP`s, positions and constants the next one sees.

mod borrows;
mod folding;
mod frame;
mod handlers;
mod jumps;
mod lines;
mod locals;
mod peephole;
mod swaps;

use rvm_bytecode::{Opcode, Opcode::*, Operand};

use crate::ast::Span;
use crate::codegen::Tables;
use crate::discard::discard_items;
use crate::{Host, Result};

/// The position of an instruction that belongs to no line. Most get that of the one before.
pub const NOWHERE: Span = Span { line: -1, column: -1, end_line: -1, end_column: -1 };
/// The position of an instruction that is to share that of the next one.
pub const AS_NEXT: Span = Span { line: -2, column: -2, end_line: -2, end_column: -2 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub u32);

/// An index into the blocks of a [`Graph`].
pub type BlockId = usize;
const ENTRY: BlockId = 0;

#[derive(Clone, Copy)]
pub struct Instruction {
    pub opcode: Opcode,
    /// For an instruction with a target, this is a [`Label`] at first, and a [`BlockId`] in a graph.
    pub arg: u32,
    pub span: Span,
    /// Where its exceptions go.
    pub handler: Option<BlockId>,
}

impl Instruction {
    pub fn new(opcode: Opcode, arg: u32, span: Span) -> Self {
        Self { opcode, arg, span, handler: None }
    }

    fn set(&mut self, opcode: Opcode, arg: u32) {
        (self.opcode, self.arg) = (opcode, arg);
    }

    /// Leaves only its position.
    fn erase(&mut self) {
        self.set(Nop, 0);
    }

    fn is_setup(&self) -> bool {
        self.opcode.operand() == Operand::Handler
    }

    pub fn jump_target(&self) -> Option<BlockId> {
        self.opcode.is_jump().then_some(self.arg as BlockId)
    }

    /// Where it jumps, or the handler that it sets up.
    fn target(&self) -> Option<BlockId> {
        (self.opcode.is_jump() || self.is_setup()).then_some(self.arg as BlockId)
    }

    pub fn ends_block(&self) -> bool {
        self.opcode.is_jump() || self.opcode.is_exit()
    }
}

#[derive(Default)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    /// The stack depth on entry, once that is known.
    pub depth: Option<u32>,
    /// A handler that gets the offset of the instruction that raised.
    pub wants_offset: bool,
    /// The block that is laid out after it.
    next: Option<BlockId>,
    /// As last counted. Passes don't keep it up to date.
    predecessors: u32,
    is_labelled: bool,
    is_handler: bool,
    /// The handlers of the instructions that have been at each index past the end, the nearest last. CPython's
    /// `NOT_TAKEN` keeps the handler that it finds in its place, and that shows in the exception table.
    vacated: Vec<Option<BlockId>>,
}

impl Block {
    fn falls_through(&self) -> bool {
        self.instructions.last().is_none_or(|last| last.opcode.falls_through())
    }

    /// Notes that the block has grown.
    fn reoccupy(&mut self, count: usize) {
        self.vacated.truncate(self.vacated.len().saturating_sub(count));
    }

    fn exits(&self) -> bool {
        self.instructions.last().is_some_and(|last| last.opcode.is_exit())
    }

    fn has_no_line(&self) -> bool {
        self.instructions.iter().all(|instruction| instruction.span.line < 0)
    }

    /// The block that it runs into.
    fn successor(&self) -> Option<BlockId> {
        self.next.filter(|_| self.falls_through())
    }

    fn jump_target(&self) -> Option<BlockId> {
        self.instructions.last()?.jump_target()
    }
}

/// One function can be a whole large file, so the passes poll the host as they go from block to block.
pub struct Graph<'a> {
    pub blocks: Vec<Block>,
    pub host: &'a dyn Host,
}

impl Drop for Graph<'_> {
    fn drop(&mut self) {
        discard_items(std::mem::take(&mut self.blocks), self.host);
    }
}

impl<'a> Graph<'a> {
    /// `label_offsets` has the index of the instruction for which each label stands.
    pub fn new(instructions: Vec<Instruction>, label_offsets: &[usize], host: &'a dyn Host) -> Result<Self> {
        let mut is_target = vec![false; instructions.len()];
        instructions.iter().filter_map(Instruction::target).for_each(|label| is_target[label_offsets[label]] = true);
        let mut graph = Self { blocks: Vec::new(), host };
        let mut block_at = Vec::with_capacity(instructions.len());
        let mut rest = &instructions[..];
        while !rest.is_empty() {
            host.poll()?;
            let (start, id) = (block_at.len(), graph.blocks.len());
            let length =
                (1..rest.len()).find(|&at| rest[at - 1].ends_block() || is_target[start + at]).unwrap_or(rest.len());
            let instructions = rest.split_off(..length).expect("the length is in range").to_vec();
            block_at.resize(start + length, id as u32);
            let next = (!rest.is_empty()).then_some(id + 1);
            graph.blocks.push(Block { instructions, next, is_labelled: is_target[start], ..Block::default() });
        }
        graph.each_instruction(|instruction| {
            if let Some(label) = instruction.target() {
                instruction.arg = block_at[label_offsets[label]];
            }
        })?;
        Ok(graph)
    }

    pub fn optimize(&mut self, tables: &mut Tables) -> Result<()> {
        self.assign_handlers()?;
        self.inline_short_exits()?;
        self.remove_unreachable()?;
        self.resolve_lines()?;
        self.each_block(|block| folding::test_constants(&mut block.instructions, &mut tables.constants))?;
        for id in self.order() {
            self.host.poll()?;
            self.peephole(id, &mut tables.constants)?;
            swaps::simplify(&mut self.blocks[id].instructions);
        }
        self.remove_nops_and_unused_values()?;
        self.remove_unreachable()?;
        self.remove_nops_and_jumps()?;
        self.check_unbound_locals(tables.parameter_count, tables.locals.0.len())?;
        self.pair_up_locals()?;
        self.move_cold_blocks_to_end()?;
        self.resolve_lines()
    }

    /// Replaces the pseudo-instructions, but for plain jumps. Returns the stack size.
    pub fn lower(&mut self, tables: &Tables) -> Result<u32> {
        self.lower_short_circuits()?;
        let stack_size = self.measure_stack()?;
        self.set_up_frame(tables)?;
        self.each_instruction(|instruction| match instruction.opcode {
            LoadClosure => instruction.opcode = LoadFast,
            StoreFastMaybeNull => instruction.opcode = StoreFast,
            _ if instruction.is_setup() => instruction.erase(),
            _ => {}
        })?;
        self.remove_nops_and_jumps()?;
        self.make_branches_forward()?;
        self.borrow_locals()?;
        Ok(stack_size)
    }

    /// The blocks as they are laid out.
    pub fn order(&self) -> Vec<BlockId> {
        let mut order = Vec::with_capacity(self.blocks.len());
        order.extend(self.onwards(Some(ENTRY)));
        order
    }

    fn onwards(&self, from: Option<BlockId>) -> impl Iterator<Item = BlockId> {
        std::iter::successors(from, |&id| self.blocks[id].next)
    }

    fn first_nonempty(&self, from: Option<BlockId>) -> Option<BlockId> {
        self.onwards(from).find(|&id| !self.blocks[id].instructions.is_empty())
    }

    fn each_block(&mut self, mut visit: impl FnMut(&mut Block)) -> Result<()> {
        self.blocks.iter_mut().try_for_each(|block| self.host.poll().map(|()| visit(block)))
    }

    pub fn each_instruction(&mut self, mut visit: impl FnMut(&mut Instruction)) -> Result<()> {
        self.each_block(|block| block.instructions.iter_mut().for_each(&mut visit))
    }

    /// Applies `change` to each of the blocks, and returns whether it changed any.
    fn rewrite(&mut self, ids: &[BlockId], change: fn(&mut Self, BlockId) -> bool) -> Result<bool> {
        ids.iter().try_fold(false, |has_changed, &id| self.host.poll().map(|()| change(self, id) | has_changed))
    }

    /// Makes a block that has one way in.
    fn insert_after(&mut self, previous: BlockId, instructions: Vec<Instruction>) -> BlockId {
        let id = self.blocks.len();
        let next = self.blocks[previous].next.replace(id);
        self.blocks.push(Block { instructions, next, predecessors: 1, ..Block::default() });
        id
    }

    /// Visits each block that `roots` lead to once. `visit` names the blocks that come after one.
    fn explore(
        &mut self,
        roots: impl IntoIterator<Item = BlockId>,
        mut visit: impl FnMut(&mut Self, BlockId, &mut Vec<BlockId>),
    ) -> Result<Vec<bool>> {
        let (mut seen, mut pending) = (vec![false; self.blocks.len()], Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut seen[id], true) {
                self.host.poll()?;
                visit(self, id, &mut pending);
            }
        }
        Ok(seen)
    }
}
