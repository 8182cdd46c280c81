//! The assembler: lays a flow graph out as code units, and writes the tables that go with them.

use rvm_bytecode::line_table::{self, Position};
use rvm_bytecode::{Code, CodeUnit, Constant, Opcode::*, Operand, code_flag, exception_table, local_kind, op, verify};

use crate::ast::{Name, Span};
use crate::codegen::Tables;
use crate::flow::{AS_NEXT, Graph, Instruction, NOWHERE};
use crate::{Host, Result};

/// How far `END_SEND` is behind its `SEND`. `END_ASYNC_FOR` is generated with the one as its target, and names the other.
const SEND_TO_END: usize = 5;
/// After this many rounds of sizing jumps, all start again from the smallest size, from which they can only grow.
const PATIENCE: u32 = 100;

pub fn assemble(
    instructions: Vec<Instruction>,
    label_offsets: &[usize],
    mut tables: Tables,
    host: &dyn Host,
) -> Result<Code> {
    host.reserve(size_of::<Code>() + tables.qualified_name.len())?;
    let mut graph = Graph::new(instructions, label_offsets, host)?;
    graph.optimize(&mut tables)?;
    let constants = used_constants(&mut graph, std::mem::take(&mut tables.constants).into_vec())?;
    let stack_size = graph.lower(&tables)?;
    let layout = Layout::of(&graph)?;
    let (local_names, local_kinds) = variables(&tables).unzip();
    let code = Code {
        units: layout.units()?,
        line_table: layout.line_table(tables.first_line)?,
        exception_table: layout.exception_table(&graph)?,
        name: tables.name,
        qualified_name: tables.qualified_name,
        flags: tables.flags,
        argument_count: tables.argument_count,
        positional_only_count: tables.positional_only_count,
        keyword_only_count: tables.keyword_only_count,
        stack_size,
        first_line: tables.first_line,
        constants,
        names: tables.names.0.into_iter().collect(),
        local_names,
        local_kinds,
    };
    debug_assert_eq!(flaw_in(&code), None, "in {}", code.qualified_name);
    Ok(code)
}

/// What the verifier has against the compiler's own output, which runs without it.
fn flaw_in(code: &Code) -> Option<verify::Fault> {
    let context = verify::Context {
        constant_count: code.constants.len(),
        name_count: code.names.len(),
        parameter_count: code
            .local_kinds
            .iter()
            .filter(|&kind| kind & (local_kind::POSITIONAL | local_kind::KEYWORD) != 0)
            .count(),
        local_kinds: &code.local_kinds,
        exception_table: &code.exception_table,
    };
    match verify::verify(&mut code.units.clone(), &context) {
        Ok(needed) => (needed > code.stack_size).then_some(verify::Fault(verify::Flaw::StackMismatch, 0)),
        Err(fault) => Some(fault).filter(|fault| fault.0 != verify::Flaw::TooComplex),
    }
}

/// Renumbers the constants that are still loaded. The first stays in any case, since it may be the docstring.
fn used_constants(graph: &mut Graph<'_>, constants: Vec<Constant>) -> Result<Vec<Constant>> {
    let mut numbers = vec![None; constants.len()];
    graph.each_instruction(|instruction| {
        if instruction.opcode == LoadConst {
            numbers[instruction.arg as usize] = Some(0);
        }
    })?;
    let mut used = Vec::new();
    for (constant, number) in constants.into_iter().zip(&mut numbers) {
        if number.is_some() || used.is_empty() {
            *number = Some(used.len() as u32);
            used.push(constant);
        }
    }
    graph.each_instruction(|instruction| {
        if instruction.opcode == LoadConst {
            instruction.arg = numbers[instruction.arg as usize].expect("it is used");
        }
    })?;
    Ok(used)
}

/// The name and kind of each slot of the frame.
fn variables(tables: &Tables) -> impl Iterator<Item = (Name, u8)> {
    use local_kind::{CELL, FREE, HIDDEN, KEYWORD, LOCAL, POSITIONAL, VARIADIC};
    let parameters = [
        (tables.positional_only_count, POSITIONAL),
        (tables.argument_count - tables.positional_only_count, POSITIONAL | KEYWORD),
        (tables.keyword_only_count, KEYWORD),
        (u32::from(tables.flags & code_flag::VARARGS != 0), VARIADIC | POSITIONAL),
        (u32::from(tables.flags & code_flag::VARKEYWORDS != 0), VARIADIC | KEYWORD),
    ];
    let roles = parameters.into_iter().flat_map(|(count, role)| std::iter::repeat_n(role, count as usize));
    let locals = tables.locals.0.iter().zip(roles.chain(std::iter::repeat(0))).map(|(name, role)| {
        let hidden = if tables.hidden.contains_key(name) { HIDDEN } else { 0 };
        (name, LOCAL | role | hidden | if tables.cells.0.contains(name) { CELL } else { 0 })
    });
    let cells = tables.cells.0.difference(&tables.locals.0).map(|name| (name, CELL));
    locals.chain(cells).chain(tables.free.0.iter().map(|name| (name, FREE))).map(|(name, kind)| (name.clone(), kind))
}

fn prefixes(arg: u32) -> usize {
    (arg | 1).ilog2() as usize / 8
}

fn size(instruction: &Instruction) -> usize {
    prefixes(instruction.arg) + 1 + instruction.opcode.cache_size()
}

/// The instructions in their final order and form.
struct Layout<'a> {
    host: &'a dyn Host,
    instructions: Vec<Instruction>,
    /// Where each instruction starts, and lastly where the code ends.
    offsets: Vec<usize>,
    /// The index of each block's first instruction.
    starts: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn of(graph: &Graph<'a>) -> Result<Self> {
        let instructions = Vec::with_capacity(graph.blocks.iter().map(|block| block.instructions.len()).sum());
        let (host, starts) = (graph.host, vec![0; graph.blocks.len()]);
        let mut layout = Self { host, instructions, offsets: Vec::new(), starts };
        for id in graph.order() {
            host.poll()?;
            layout.starts[id] = layout.instructions.len();
            layout.instructions.extend(&graph.blocks[id].instructions);
        }
        let mut following = NOWHERE;
        for instruction in layout.instructions.iter_mut().rev() {
            if instruction.span == AS_NEXT {
                instruction.span = if instruction.ends_block() { NOWHERE } else { following };
            }
            following = instruction.span;
        }
        layout.resolve_jumps()?;
        Ok(layout)
    }

    fn resolve_jumps(&mut self) -> Result<()> {
        let mut jumps = Vec::new();
        for (index, instruction) in self.instructions.iter_mut().enumerate() {
            let Some(target) = instruction.jump_target().map(|block| self.starts[block]) else { continue };
            self.host.poll()?;
            instruction.opcode = match instruction.opcode {
                Jump | JumpNoInterrupt if target > index => JumpForward,
                Jump => JumpBackward,
                JumpNoInterrupt => JumpBackwardNoInterrupt,
                other => other,
            };
            // CPython's first guess at the size, which decides where both 255 and 256 would be right.
            instruction.arg = target as u32;
            jumps.push((index, target));
        }
        // A jump that grows a prefix moves the targets of others.
        let (mut is_settled, mut rounds) = (false, 0);
        while !std::mem::replace(&mut is_settled, true) {
            self.host.poll()?;
            rounds += 1;
            if rounds == PATIENCE {
                jumps.iter().for_each(|&(index, _)| self.instructions[index].arg = 0);
            }
            self.offsets.clear();
            self.offsets.push(0);
            self.offsets.extend(self.instructions.iter().scan(0, |end, instruction| {
                *end += size(instruction);
                Some(*end)
            }));
            for &(index, target) in &jumps {
                let (jump, from, to) = (&mut self.instructions[index], self.offsets[index + 1], self.offsets[target]);
                let distance = match jump.opcode.operand() {
                    Operand::Forward => to - from,
                    _ if jump.opcode == EndAsyncFor => from - to - SEND_TO_END,
                    _ => from - to,
                } as u32;
                is_settled &= prefixes(distance) == prefixes(jump.arg);
                jump.arg = distance;
            }
        }
        Ok(())
    }

    fn units(&self) -> Result<Vec<CodeUnit>> {
        self.host.poll()?;
        let mut units = Vec::with_capacity(self.offsets[self.instructions.len()]);
        for &Instruction { opcode, arg, .. } in &self.instructions {
            units.extend(
                (1..=prefixes(arg)).rev().map(|byte| CodeUnit::new(op::EXTENDED_ARG, (arg >> (8 * byte)) as u8)),
            );
            units.push(CodeUnit::new(opcode.byte(), arg as u8));
            units.resize(units.len() + opcode.cache_size(), CodeUnit::CACHE);
        }
        Ok(units)
    }

    fn line_table(&self, first_line: i32) -> Result<Vec<u8>> {
        let mut writer = line_table::Writer::new(first_line);
        for run in self.instructions.chunk_by(|left, right| left.span == right.span) {
            self.host.poll()?;
            let Span { line, column, end_line, end_column } = run[0].span;
            writer.push(Position { line, end_line, column, end_column }, run.iter().map(size).sum());
        }
        Ok(writer.finish())
    }

    fn exception_table(&self, graph: &Graph<'_>) -> Result<Vec<u8>> {
        let (mut table, mut end) = (Vec::new(), 0);
        let target =
            |instruction: &Instruction| instruction.handler.map(|block| self.offsets[self.starts[block]] as u32);
        for run in self.instructions.chunk_by(|left, right| target(left) == target(right)) {
            self.host.poll()?;
            let start = end;
            end += run.iter().map(size).sum::<usize>() as u32;
            if let (Some(handler), Some(target)) = (run[0].handler.map(|block| &graph.blocks[block]), target(&run[0])) {
                let push_offset = handler.wants_offset;
                let depth = handler.depth.expect("what sets it up is reachable") - 1 - u32::from(push_offset);
                exception_table::write_entry(
                    &mut table,
                    exception_table::Entry { start, end, target, depth, push_offset },
                );
            }
        }
        Ok(table)
    }
}
