//! Code generation: walks the tree and lists each scope's instructions, with labels for addresses and no thought for
//! speed. Constants and names are numbered in the order in which they are first emitted, so that order is part of the
//! output.

mod annotations;
mod calls;
mod comprehensions;
mod definitions;
mod displays;
mod expressions;
mod handlers;
mod lints;
mod nesting;
mod patterns;
mod statements;
mod unit;
mod variables;

use std::rc::Rc;

use rvm_bytecode::{Code, Constant, Opcode, Opcode::*};

pub use expressions::binary_operator;
pub use unit::Tables;
use unit::{Unit, UnitKind};

use crate::ast::{Mod, Name, Span, Stmt};
use crate::docstring::{dedent, docstring};
use crate::flow::{Instruction, Label, NOWHERE};
use crate::future::Future;
use crate::scopes::{CONDITIONAL_ANNOTATIONS, Scope, ScopeId, Scopes};
use crate::{Host, Result};

/// Displays and calls that would put more values than this on the stack are built piece by piece.
pub const MAX_STACK_USE: usize = 30;

pub fn generate(tree: &Mod, scopes: &mut Scopes, future: Future, optimize: u8, host: &dyn Host) -> Result<Code> {
    let unit = Unit::new(UnitKind::Module, ScopeId::MODULE, scopes, "<module>".into(), 1);
    let is_interactive = matches!(tree, Mod::Interactive { .. });
    let mut generator =
        Generator { host, scopes, future, optimize, is_interactive, unit, outer: Vec::new(), muted: 0, unreserved: 0 };
    generator.emit(Span { line: 0, ..line_start(1) }, Resume, 0);
    match tree {
        Mod::Module { body, .. } | Mod::Interactive { body } => generator.module(body)?,
        Mod::Expression { body } => generator.expression(body)?,
        Mod::FunctionType { .. } => unreachable!("it has no scopes"),
    }
    generator.return_at_end(!matches!(tree, Mod::Expression { .. }));
    generator.unit.tables.flags |= generator.flags();
    generator.unit.assemble(host)
}

struct Generator<'a> {
    host: &'a dyn Host,
    scopes: &'a mut Scopes,
    future: Future,
    optimize: u8,
    is_interactive: bool,
    /// The code being generated.
    unit: Unit<'a>,
    /// Those around it, the module first.
    outer: Vec<Unit<'a>>,
    /// Above zero while statements are compiled for the second time, and have had their warnings.
    muted: u32,
    /// How many instructions have been emitted since the host was last asked for memory.
    unreserved: usize,
}

fn line_start(line: i32) -> Span {
    Span { line, end_line: line, column: 0, end_column: 0 }
}

fn count(length: usize) -> u32 {
    length as u32
}

impl<'a> Generator<'a> {
    fn scope(&self) -> &Scope {
        &self.scopes[self.unit.scope]
    }

    fn emit(&mut self, span: Span, opcode: Opcode, arg: u32) {
        self.unit.instructions.push(Instruction::new(opcode, arg, span));
        self.unreserved += 1;
    }

    /// Comes before each statement and expression.
    fn descend(&mut self) -> Result<()> {
        self.reserve_emitted()?;
        self.host.check_stack()
    }

    /// Asks the host for the memory of recent instructions. Their number can be far more than the source shows:
    /// exponential in nested `finally` blocks, and cubic in the captures of alternative patterns.
    #[inline]
    fn reserve_emitted(&mut self) -> Result<()> {
        /// With its copy in a block of the graph, and its share of that block.
        const BYTES_PER_INSTRUCTION: usize = 3 * size_of::<Instruction>();
        if self.unreserved >= 256 {
            self.host.reserve(std::mem::take(&mut self.unreserved) * BYTES_PER_INSTRUCTION)?;
        }
        Ok(())
    }

    /// Emits an instruction that takes no argument.
    fn op(&mut self, span: Span, opcode: Opcode) {
        self.emit(span, opcode, 0);
    }

    fn emit_all<const N: usize>(&mut self, span: Span, instructions: [(Opcode, u32); N]) {
        instructions.into_iter().for_each(|(opcode, arg)| self.emit(span, opcode, arg));
    }

    fn jump(&mut self, span: Span, opcode: Opcode, target: Label) {
        self.emit(span, opcode, target.0);
    }

    /// Puts instructions before all but the first `skipped`.
    fn prepend(&mut self, skipped: usize, instructions: Vec<Instruction>) {
        self.unit.label_offsets.iter_mut().for_each(|offset| *offset += instructions.len());
        self.unit.instructions.splice(skipped..skipped, instructions);
    }

    fn label(&mut self) -> Label {
        self.unit.label_offsets.push(0);
        Label(count(self.unit.label_offsets.len() - 1))
    }

    fn labels<const N: usize>(&mut self) -> [Label; N] {
        std::array::from_fn(|_| self.label())
    }

    /// Makes a label stand for the next instruction.
    fn place(&mut self, label: Label) {
        self.unit.label_offsets[label.0 as usize] = self.unit.instructions.len();
    }

    fn here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    fn constant(&mut self, span: Span, value: Constant) {
        let index = self.unit.tables.constants.add(value);
        self.emit(span, LoadConst, index);
    }

    fn none(&mut self, span: Span) {
        self.constant(span, Constant::None);
    }

    fn string(&mut self, span: Span, text: &str) {
        self.constant(span, Constant::str(text));
    }

    fn strings<'n>(&mut self, span: Span, names: impl IntoIterator<Item = &'n Name>) {
        self.constant(span, Constant::tuple(names.into_iter().map(|name| Constant::str(name))));
    }

    fn mangled(&self, name: &Name) -> Name {
        self.scope().privacy.apply(name)
    }

    /// The number of a name, once it is mangled.
    fn name_index(&mut self, name: &Name) -> u32 {
        let name = self.mangled(name);
        self.unit.tables.names.add(&name)
    }

    /// Emits an instruction whose argument is just a name.
    fn named(&mut self, span: Span, opcode: Opcode, name: &Name) {
        let index = self.name_index(name);
        self.emit(span, opcode, index);
    }

    /// Starts the code of a scope inside the current one.
    fn enter(&mut self, kind: UnitKind, scope: ScopeId, name: Name, line: i32) {
        let unit = Unit::new(kind, scope, self.scopes, name, line);
        self.outer.push(std::mem::replace(&mut self.unit, unit));
        self.unit.tables.qualified_name = self.qualified_name();
        self.emit(line_start(line), Resume, 0);
    }

    /// Finishes the current code, which must not run off its end, and goes back to the scope around it.
    fn leave(&mut self) -> Result<Code> {
        self.unit.tables.flags |= self.flags();
        std::mem::replace(&mut self.unit, self.outer.pop().expect("a scope was entered")).assemble(self.host)
    }

    /// Returns `None`, or else what is on the stack.
    fn return_at_end(&mut self, none: bool) {
        if none {
            self.none(NOWHERE);
        }
        self.op(NOWHERE, ReturnValue);
    }

    fn warn(&self, message: &str, span: Span) -> Result<()> {
        if self.muted > 0 { Ok(()) } else { self.host.warn_at(message, span) }
    }

    fn module(&mut self, body: &'a [Stmt]) -> Result<()> {
        let span = body.first().map_or(line_start(1), |first| first.span);
        if self.scope().provides(CONDITIONAL_ANNOTATIONS) {
            self.emit(span, BuildSet, 0);
            self.named(span, StoreName, &CONDITIONAL_ANNOTATIONS.into());
        }
        self.namespace_body(span, body)
    }

    /// The statements of a module or class, with its docstring and annotations.
    fn namespace_body(&mut self, span: Span, mut body: &'a [Stmt]) -> Result<()> {
        if self.future.annotations() && self.scope().annotations.is_some() {
            self.op(span, SetupAnnotations);
        }
        if let Some((text, span)) = docstring(body).filter(|_| !self.at_prompt()) {
            self.constant(span, Constant::Str(Rc::from(dedent(text.as_bytes()))));
            self.store(NOWHERE, &"__doc__".into());
            body = &body[1..];
        }
        self.statements(body)?;
        self.deferred_annotations(span)
    }

    /// Whether the values of expression statements are shown.
    fn at_prompt(&self) -> bool {
        self.is_interactive && self.outer.is_empty()
    }
}
