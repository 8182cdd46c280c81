//! The constructs that a statement is inside, and leaving them with `break`, `continue` and `return`.

use rvm_bytecode::Opcode::*;

use super::Generator;
use crate::ast::{Expr, ExprKind, Name, Span, Stmt};
use crate::flow::{Label, NOWHERE};
use crate::{Error, Result};

const MAX_NESTING: usize = 21;

#[derive(Clone, Copy)]
pub enum Nesting<'a> {
    Loop {
        start: Label,
        end: Label,
        has_iterator: bool,
    },
    /// The body of a `try` that has `except` clauses.
    Try,
    /// What this `finally` block guards.
    Guarded(&'a [Stmt]),
    /// A `finally` block that runs for an exception.
    Finally,
    /// The body of an `except` clause, and the name that it binds.
    Handler(Option<&'a Name>),
    /// The clauses of an `except*`, which cannot be left.
    GroupHandlers,
    With {
        is_async: bool,
        span: Span,
    },
    /// A `finally` block that runs above a value being returned.
    Returning,
    /// Needs no cleaning up, but counts towards the limit.
    Plain,
}

impl<'a> Generator<'a> {
    pub(super) fn nested(
        &mut self,
        span: Span,
        nesting: Nesting<'a>,
        generate: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.unit.nesting.len() >= MAX_NESTING {
            return Err(Error::syntax("too many statically nested blocks", span));
        }
        self.unit.nesting.push(nesting);
        generate(self)?;
        self.unit.nesting.pop();
        Ok(())
    }

    pub(super) fn return_statement(&mut self, mut span: Span, value: Option<&'a Expr>) -> Result<()> {
        let scope = self.scope();
        if !scope.kind.is_optimized() {
            return Err(Error::syntax("'return' outside function", span));
        }
        if value.is_some() && scope.is_coroutine && scope.is_generator {
            return Err(Error::syntax("'return' with value in async generator", span));
        }
        // A constant is loaded after the cleaning up, so that it is not in the way.
        let computed = value.filter(|value| !matches!(value.kind, ExprKind::Constant { .. }));
        computed.map(|value| self.expression(value)).transpose()?;
        let statement = span;
        if let (Some(constant), None) = (value, computed) {
            span = constant.span;
            self.op(span, Nop);
        }
        if value.is_none_or(|value| value.span.line != statement.line) {
            span = statement;
            self.op(span, Nop);
        }
        self.unwind_to(0, &mut span, computed.is_some())?;
        match value.map(|value| &value.kind) {
            None => self.none(span),
            Some(ExprKind::Constant { value, .. }) => self.constant(span, crate::constants::from_tree(value)),
            Some(_) => {}
        }
        self.op(span, ReturnValue);
        Ok(())
    }

    pub(super) fn leave_loop_body(&mut self, origin: Span, is_break: bool) -> Result<()> {
        let mut span = origin;
        self.op(span, Nop);
        let innermost = self.unit.nesting.iter().rposition(|nesting| matches!(nesting, Nesting::Loop { .. }));
        self.unwind_to(innermost.map_or(0, |index| index + 1), &mut span, false)?;
        let Some(nesting @ Nesting::Loop { start, end, .. }) = innermost.map(|index| self.unit.nesting[index]) else {
            let message = if is_break { "'break' outside loop" } else { "'continue' not properly in loop" };
            return Err(Error::syntax(message, origin));
        };
        if is_break {
            self.unwind(nesting, &mut span, false)?;
        }
        self.jump(span, Jump, if is_break { end } else { start });
        Ok(())
    }

    /// Cleans up after all but the outermost `depth` constructs.
    fn unwind_to(&mut self, depth: usize, span: &mut Span, keeps_top: bool) -> Result<()> {
        let original = self.unit.nesting.clone();
        for &nesting in original[depth..].iter().rev() {
            // A `finally` block that is compiled on the way is outside what it guards.
            self.unit.nesting.pop();
            self.unwind(nesting, span, keeps_top)?;
        }
        self.unit.nesting = original;
        Ok(())
    }

    /// `span` is where the jump seems to be, which is lost once other lines have run. With `keeps_top`, a value on top of
    /// the stack stays there.
    fn unwind(&mut self, nesting: Nesting<'a>, span: &mut Span, keeps_top: bool) -> Result<()> {
        let at = *span;
        let reach_under = |this: &mut Self| {
            if keeps_top {
                this.emit(at, Swap, 2);
            }
        };
        match nesting {
            Nesting::Plain | Nesting::Loop { has_iterator: false, .. } => {}
            Nesting::GroupHandlers => {
                return Err(Error::syntax("'break', 'continue' and 'return' cannot appear in an except* block", at));
            }
            Nesting::Loop { .. } | Nesting::Returning => {
                reach_under(self);
                self.op(at, PopTop);
            }
            Nesting::Try => self.op(at, PopBlock),
            Nesting::Guarded(block) => {
                self.op(at, PopBlock);
                if keeps_top {
                    self.nested(at, Nesting::Returning, |this| this.statements(block))?;
                } else {
                    self.statements(block)?;
                }
                *span = NOWHERE;
            }
            Nesting::Finally => {
                reach_under(self);
                self.op(at, PopTop);
                reach_under(self);
                self.emit_all(at, [(PopBlock, 0), (PopExcept, 0)]);
            }
            Nesting::Handler(name) => {
                if name.is_some() {
                    self.op(at, PopBlock);
                }
                reach_under(self);
                self.emit_all(at, [(PopBlock, 0), (PopExcept, 0)]);
                if let Some(name) = name {
                    self.clear(at, name);
                }
            }
            Nesting::With { is_async, span: manager } => {
                self.op(manager, PopBlock);
                if keeps_top {
                    self.emit_all(manager, [(Swap, 3), (Swap, 2)]);
                }
                self.exit_normally(manager, is_async);
                *span = NOWHERE;
            }
        }
        Ok(())
    }
}
