//! Simple statements, branches and loops.

use rvm_bytecode::{CommonConstant, Constant, Intrinsic1, Opcode::*};

use super::expressions::{attribute_span, binary_operator, is_two_part_slice};
use super::nesting::Nesting;
use super::{Generator, count};

use crate::ast::{self, Alias, Expr, ExprKind, Name, Operator, Span, Stmt, StmtKind};
use crate::flow::NOWHERE;
use crate::{Error, OtherKind, Result};

/// The error for a target that only a tree which a program built can have.
pub fn invalid_target(target: &Expr, assignment: &str) -> Error {
    // CPython's numbers for the only other kinds that can be stored to.
    let number = match target.kind {
        ExprKind::Starred { .. } => 25,
        ExprKind::List { .. } => 27,
        _ => 28,
    };
    Error::other(OtherKind::SystemError, format!("invalid node type ({number}) for {assignment} assignment"))
}

impl<'a> Generator<'a> {
    pub(super) fn statements(&mut self, body: &'a [Stmt]) -> Result<()> {
        body.iter().try_for_each(|stmt| self.statement(stmt))
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Result<()> {
        self.descend()?;
        self.host.poll()?;
        let span = stmt.span;
        match &stmt.kind {
            StmtKind::FunctionDef { .. } | StmtKind::AsyncFunctionDef { .. } => self.function(stmt)?,
            StmtKind::ClassDef { .. } => self.class(stmt)?,
            StmtKind::TypeAlias { name, type_params, value } => self.type_alias(stmt, name, type_params, value)?,
            StmtKind::Return { value } => self.return_statement(span, value.as_deref())?,
            StmtKind::Break => self.leave_loop_body(span, true)?,
            StmtKind::Continue => self.leave_loop_body(span, false)?,
            StmtKind::Delete { targets } => self.expressions(targets)?,
            StmtKind::Assign { targets, value, .. } => {
                self.expression(value)?;
                for (index, target) in targets.iter().enumerate() {
                    if index + 1 < targets.len() {
                        self.emit(span, Copy, 1);
                    }
                    self.expression(target)?;
                }
            }
            StmtKind::AugAssign { target, op, value } => self.augmented_assignment(span, target, *op, value)?,
            StmtKind::AnnAssign { target, annotation, value, simple } => {
                self.annotated_assignment(span, target, annotation, value.as_deref(), *simple != 0)?;
            }
            StmtKind::Raise { exc, cause } => {
                exc.iter().chain(cause).try_for_each(|operand| self.expression(operand))?;
                self.emit(span, RaiseVarargs, count(exc.iter().chain(cause).count()));
            }
            StmtKind::Assert { test, msg } => self.assertion(span, test, msg.as_deref())?,
            StmtKind::Import { names } => names.iter().for_each(|alias| self.import(span, alias)),
            StmtKind::ImportFrom { module, names, level } => self.import_from(span, module, names, level.unwrap_or(0)),
            StmtKind::Global { .. } | StmtKind::Nonlocal { .. } => {}
            StmtKind::Pass => self.op(span, Nop),
            StmtKind::Expr { value } if matches!(value.kind, ExprKind::Constant { .. }) && !self.at_prompt() => {
                self.op(span, Nop);
            }
            StmtKind::Expr { value } => {
                self.expression(value)?;
                if self.at_prompt() {
                    self.emit(span, CallIntrinsic1, Intrinsic1::Print as u32);
                }
                self.op(NOWHERE, PopTop);
            }
            compound => {
                self.unit.conditions += 1;
                self.compound_statement(span, compound)?;
                self.unit.conditions -= 1;
            }
        }
        Ok(())
    }

    fn compound_statement(&mut self, span: Span, kind: &'a StmtKind) -> Result<()> {
        match kind {
            StmtKind::If { test, body, orelse } => {
                let [otherwise, end] = self.labels();
                self.branch(test, false, otherwise)?;
                self.statements(body)?;
                if !orelse.is_empty() {
                    self.jump(NOWHERE, JumpNoInterrupt, end);
                }
                self.place(otherwise);
                self.statements(orelse)?;
                self.place(end);
                Ok(())
            }
            StmtKind::While { test, body, orelse } => {
                let (start, [exhausted, end]) = (self.here(), self.labels());
                self.nested(span, Nesting::Loop { start, end, has_iterator: false }, |this| {
                    this.branch(test, false, exhausted)?;
                    this.statements(body)
                })?;
                self.jump(NOWHERE, Jump, start);
                self.place(exhausted);
                self.statements(orelse)?;
                self.place(end);
                Ok(())
            }
            StmtKind::For { target, iter, body, orelse, .. } => self.for_loop(span, target, iter, body, orelse),
            StmtKind::AsyncFor { target, iter, body, orelse, .. } => self.async_loop(span, target, iter, body, orelse),
            StmtKind::With { items, body, .. } => self.with(items, body, false),
            StmtKind::AsyncWith { items, body, .. } => self.with(items, body, true),
            StmtKind::Match { subject, cases } => self.match_statement(subject, cases),
            StmtKind::Try { body, handlers, orelse, finalbody } => {
                self.try_finally(span, finalbody, |this| this.try_except(span, body, handlers, orelse))
            }
            StmtKind::TryStar { body, handlers, orelse, finalbody } => {
                self.try_finally(span, finalbody, |this| this.try_except_star(span, body, handlers, orelse))
            }
            _ => unreachable!("simple statements are dealt with"),
        }
    }

    fn for_loop(
        &mut self,
        span: Span,
        target: &'a Expr,
        iter: &'a Expr,
        body: &'a [Stmt],
        orelse: &'a [Stmt],
    ) -> Result<()> {
        let [start, exhausted, end] = self.labels();
        self.nested(span, Nesting::Loop { start, end, has_iterator: true }, |this| {
            this.expression(iter)?;
            this.op(iter.span, GetIter);
            this.place(start);
            this.jump(iter.span, ForIter, exhausted);
            this.op(target.span, Nop);
            this.expression(target)?;
            this.statements(body)
        })?;
        self.jump(NOWHERE, Jump, start);
        self.place(exhausted);
        self.emit_all(NOWHERE, [(EndFor, 0), (PopIter, 0)]);
        self.statements(orelse)?;
        self.place(end);
        Ok(())
    }

    fn async_loop(
        &mut self,
        span: Span,
        target: &'a Expr,
        iter: &'a Expr,
        body: &'a [Stmt],
        orelse: &'a [Stmt],
    ) -> Result<()> {
        self.expression(iter)?;
        self.op(iter.span, GetAiter);
        let (start, [exhausted, end]) = (self.here(), self.labels());
        let send = self.await_next(span, exhausted);
        self.op(span, NotTaken);
        self.nested(span, Nesting::Loop { start, end, has_iterator: true }, |this| {
            this.expression(target)?;
            this.statements(body)
        })?;
        self.jump(NOWHERE, Jump, start);
        self.place(exhausted);
        self.jump(iter.span, EndAsyncFor, send);
        self.statements(orelse)?;
        self.place(end);
        Ok(())
    }

    fn augmented_assignment(
        &mut self,
        span: Span,
        target: &'a Expr,
        operator: Operator,
        value: &'a Expr,
    ) -> Result<()> {
        let update = |this: &mut Self| {
            this.expression(value)?;
            this.emit(span, BinaryOp, binary_operator(operator).inplace() as u32);
            Ok::<(), Error>(())
        };
        let at = target.span;
        match &target.kind {
            ExprKind::Name { id, .. } => {
                self.load(at, id);
                update(self)?;
                self.store(at, id);
            }
            ExprKind::Attribute { value: owner, attr, .. } => {
                self.expression(owner)?;
                self.emit(at, Copy, 1);
                let (at, name) = (attribute_span(at, at, attr), self.name_index(attr));
                self.emit(at, LoadAttr, name << 1);
                update(self)?;
                self.emit_all(at, [(Swap, 2), (StoreAttr, name)]);
            }
            ExprKind::Subscript { value: owner, slice, .. } if is_two_part_slice(slice) => {
                self.expression(owner)?;
                self.slice_bounds(slice)?;
                self.emit_all(at, [(Copy, 3), (Copy, 3), (Copy, 3), (BinarySlice, 0)]);
                update(self)?;
                self.emit_all(at, [(Swap, 4), (Swap, 3), (Swap, 2), (StoreSlice, 0)]);
            }
            ExprKind::Subscript { value: owner, slice, .. } => {
                self.expression(owner)?;
                self.expression(slice)?;
                self.emit_all(at, [(Copy, 2), (Copy, 2), super::expressions::SUBSCRIPT]);
                update(self)?;
                self.emit_all(at, [(Swap, 3), (Swap, 2), (StoreSubscr, 0)]);
            }
            _ => return Err(invalid_target(target, "augmented")),
        }
        Ok(())
    }

    fn assertion(&mut self, span: Span, test: &'a Expr, message: Option<&'a Expr>) -> Result<()> {
        let is_tuple = match &test.kind {
            ExprKind::Tuple { elts, .. } => !elts.is_empty(),
            ExprKind::Constant { value: ast::Constant::Tuple(items), .. } => !items.is_empty(),
            _ => false,
        };
        if is_tuple {
            self.warn("assertion is always true, perhaps remove parentheses?", span)?;
        }
        if self.optimize > 0 {
            return Ok(());
        }
        let holds = self.label();
        self.branch(test, true, holds)?;
        self.emit(span, LoadCommonConstant, CommonConstant::AssertionError as u32);
        if let Some(message) = message {
            self.expression(message)?;
            self.emit(span, Call, 0);
        }
        self.emit(test.span, RaiseVarargs, 1);
        self.place(holds);
        Ok(())
    }

    fn import(&mut self, span: Span, Alias { name, asname, .. }: &Alias) {
        self.constant(span, Constant::int(0));
        self.none(span);
        self.named(span, ImportName, name);
        match (asname, name.split_once('.')) {
            (_, None) => self.store(span, asname.as_ref().unwrap_or(name)),
            (None, Some((package, _))) => self.store(span, &package.into()),
            (Some(asname), Some((_, path))) => {
                for (index, part) in path.split('.').enumerate() {
                    if index > 0 {
                        self.emit_all(span, [(Swap, 2), (PopTop, 0)]);
                    }
                    let part = self.unit.tables.names.add(&part.into());
                    self.emit(span, ImportFrom, part);
                }
                self.store(span, asname);
                self.op(span, PopTop);
            }
        }
    }

    fn import_from(&mut self, span: Span, module: &Option<Name>, names: &[Alias], level: i32) {
        self.constant(span, Constant::int(level));
        self.strings(span, names.iter().map(|alias| &alias.name));
        self.named(span, ImportName, &module.clone().unwrap_or_default());
        if names[0].name.starts_with('*') {
            self.emit(span, CallIntrinsic1, Intrinsic1::ImportStar as u32);
            return self.op(NOWHERE, PopTop);
        }
        for Alias { name, asname, .. } in names {
            self.named(span, ImportFrom, name);
            self.store(span, asname.as_ref().unwrap_or(name));
        }
        self.op(span, PopTop);
    }
}
