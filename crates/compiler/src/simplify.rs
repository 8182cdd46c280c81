//! The pass that rewrites a tree before its scopes are found, and warns of jumps out of `finally`.

mod percent_format;

use crate::ast::{
    Constant, Expr, ExprContext, ExprKind, Mod, Operator, Pattern, PatternKind, Span, Stmt, StmtKind, UnaryOperator,
    Visitor, Walk,
};
use crate::docstring::docstring;
use crate::future::Future;
use crate::{Host, Result};

/// What the tree is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Tree,
    OptimizedTree,
    Code,
}

pub fn simplify(tree: &mut Mod, goal: Goal, future: Future, optimize: u8, host: &dyn Host) -> Result<()> {
    let mut pass = Simplifier { goal, future, optimize, host, context: Context::Function };
    match tree {
        Mod::Module { body, .. } => pass.body(body),
        Mod::FunctionType { .. } => Ok(()),
        _ => tree.walk(&mut pass),
    }
}

/// The innermost construct that a jump could leave.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Function,
    Loop,
    Finally,
}

struct Simplifier<'a> {
    goal: Goal,
    future: Future,
    optimize: u8,
    host: &'a dyn Host,
    context: Context,
}

impl Simplifier<'_> {
    /// Visits statements that may start with a docstring.
    fn body(&mut self, body: &mut Vec<Stmt>) -> Result<()> {
        let mut documented = docstring(body).is_some();
        if documented && self.optimize >= 2 {
            documented = false;
            let span = body.remove(0).span;
            if body.is_empty() {
                let span = Span { end_line: span.line, end_column: span.column.saturating_add(4), ..span };
                body.push(Stmt { kind: StmtKind::Pass, span });
            }
        }
        body.walk(self)?;
        // A string that has only now come first must not pass for the docstring.
        if !documented
            && docstring(body).is_some()
            && let Stmt { kind: StmtKind::Expr { value }, span } = &mut body[0]
        {
            let string = Expr { kind: value.take_kind(), span: value.span };
            **value = Expr { kind: ExprKind::JoinedStr { values: vec![string] }, span: *span };
        }
        Ok(())
    }

    fn within(&mut self, context: Context, visit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = std::mem::replace(&mut self.context, context);
        visit(self)?;
        self.context = outer;
        Ok(())
    }

    fn check_jump(&self, keyword: &str, span: Span) -> Result<()> {
        if self.goal == Goal::Code && self.context == Context::Finally {
            self.host.warn_at(&format!("'{keyword}' in a 'finally' block"), span)?;
        }
        Ok(())
    }

    /// Turns `-1` and `1 + 2j` in a pattern into constants.
    fn fold_literal(&self, expr: &mut Expr) -> Result<()> {
        self.host.check_stack()?;
        let folded = match &mut expr.kind {
            ExprKind::UnaryOp { op: UnaryOperator::USub, operand } => {
                fold(&[operand], |values| crate::constants::unary(crate::constants::Unary::Negative, &values[0]))
            }
            ExprKind::BinOp { left, op: op @ (Operator::Add | Operator::Sub), right } => {
                self.fold_literal(left)?;
                let operator = crate::codegen::binary_operator(*op);
                fold(&[left, right], |values| crate::constants::binary(operator, &values[0], &values[1]))
            }
            _ => None,
        };
        if let Some(value) = folded {
            *expr = Expr::constant(value, expr.span);
        }
        Ok(())
    }
}

/// Applies an operation if its operands are numbers.
fn fold(
    operands: &[&Expr],
    operation: impl Fn(&[rvm_bytecode::Constant]) -> Option<rvm_bytecode::Constant>,
) -> Option<Constant> {
    let number = |operand: &&Expr| match &operand.kind {
        ExprKind::Constant {
            value: value @ (Constant::Int(_) | Constant::Float(_) | Constant::Complex { .. }),
            ..
        } => Some(crate::constants::from_tree(value)),
        _ => None,
    };
    match operation(&operands.iter().map(number).collect::<Option<Vec<_>>>()?)? {
        rvm_bytecode::Constant::Int(value) => Some(Constant::Int((*value).clone())),
        rvm_bytecode::Constant::Float(value) => Some(Constant::Float(value)),
        rvm_bytecode::Constant::Complex(real, imag) => Some(Constant::Complex { real, imag }),
        _ => None,
    }
}

impl Visitor for Simplifier<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) -> Result<()> {
        self.host.check_stack()?;
        match &mut stmt.kind {
            StmtKind::FunctionDef { args, body, decorator_list, returns, type_params, .. }
            | StmtKind::AsyncFunctionDef { args, body, decorator_list, returns, type_params, .. } => {
                if self.future.annotations() {
                    args.kw_defaults.walk(self)?;
                    args.defaults.walk(self)?;
                } else {
                    args.walk(self)?;
                    returns.walk(self)?;
                }
                self.within(Context::Function, |pass| pass.body(body))?;
                decorator_list.walk(self)?;
                type_params.walk(self)
            }
            StmtKind::ClassDef { bases, keywords, body, decorator_list, type_params, .. } => {
                bases.walk(self)?;
                keywords.walk(self)?;
                self.body(body)?;
                decorator_list.walk(self)?;
                type_params.walk(self)
            }
            StmtKind::AnnAssign { target, value, .. } if self.future.annotations() => {
                target.walk(self)?;
                value.walk(self)
            }
            StmtKind::For { target, iter, body, orelse, .. }
            | StmtKind::AsyncFor { target, iter, body, orelse, .. } => {
                target.walk(self)?;
                iter.walk(self)?;
                self.within(Context::Loop, |pass| body.walk(pass))?;
                orelse.walk(self)
            }
            StmtKind::While { test, body, orelse } => {
                test.walk(self)?;
                self.within(Context::Loop, |pass| body.walk(pass))?;
                orelse.walk(self)
            }
            StmtKind::Try { body, handlers, orelse, finalbody }
            | StmtKind::TryStar { body, handlers, orelse, finalbody } => {
                body.walk(self)?;
                handlers.walk(self)?;
                orelse.walk(self)?;
                self.within(Context::Finally, |pass| finalbody.walk(pass))
            }
            StmtKind::Return { value } => {
                self.check_jump("return", stmt.span)?;
                value.walk(self)
            }
            StmtKind::Break => self.check_jump("break", stmt.span),
            StmtKind::Continue => self.check_jump("continue", stmt.span),
            other => other.walk(self),
        }
    }

    fn expr(&mut self, expr: &mut Expr) -> Result<()> {
        if self.goal == Goal::Tree {
            return Ok(());
        }
        self.host.check_stack()?;
        expr.kind.walk(self)?;
        match &mut expr.kind {
            ExprKind::Name { id, ctx: ExprContext::Load } if &**id == "__debug__" => {
                *expr = Expr::constant(Constant::Bool(self.optimize == 0), expr.span);
            }
            ExprKind::BinOp { left, op: Operator::Mod, right } => {
                if let Some(values) = percent_format::to_joined_string(left, right) {
                    expr.kind = ExprKind::JoinedStr { values };
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn pattern(&mut self, pattern: &mut Pattern) -> Result<()> {
        if self.goal == Goal::Tree {
            return Ok(());
        }
        self.host.check_stack()?;
        match &mut pattern.kind {
            PatternKind::MatchValue { value } => self.fold_literal(value),
            PatternKind::MatchMapping { keys, patterns, .. } => {
                keys.iter_mut().try_for_each(|key| self.fold_literal(key))?;
                patterns.walk(self)
            }
            other => other.walk(self),
        }
    }
}
