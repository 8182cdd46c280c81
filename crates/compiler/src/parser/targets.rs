//! Targets of assignment and deletion. They are parsed as expressions, then checked and given their context.

use super::{Failure, Parsed, Parser};
use crate::ast::{CompareOperator, Constant, Expr, ExprContext, ExprKind};
use crate::tokenizer::Kind;

/// What a target is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Assignment,
    Deletion,
    Loop,
    Comprehension,
}

impl Parser<'_> {
    /// A name, attribute, subscript or bracketed list of targets, perhaps starred.
    pub(super) fn star_target(&mut self) -> Parsed<Expr> {
        let mut target = if self.peek() == Kind::Star { self.starred(Self::primary)? } else { self.primary()? };
        self.require(invalid_part(&target, Use::Assignment).is_none())?;
        set_context(&mut target, ExprContext::Store);
        Ok(target)
    }

    /// The target of a `for`, and the `in` after it.
    pub(super) fn loop_target(&mut self, purpose: Use) -> Parsed<Expr> {
        let target = self.attempt(|parser| {
            let target = parser.tuple_of(Self::star_target)?;
            parser.expect(Kind::In).map(|_| target)
        })?;
        if let Some(mut target) = target {
            set_context(&mut target, ExprContext::Store);
            return Ok(target);
        }
        self.require(self.diagnosing)?;
        if purpose == Use::Comprehension
            && self
                .lookahead(|parser| parser.tuple_of(Self::bitwise_or).map(|_| parser.peek()))?
                .is_some_and(|next| next != Kind::In)
        {
            return Err(self.fail_at_furthest("'in' expected after for-loop variables"));
        }
        let written = self.star_expressions()?;
        Err(self.reject_target(&written, Use::Loop))
    }

    /// Fails with an error about the first part of `target` that cannot be one, if there is such a part.
    pub(super) fn reject_target(&mut self, target: &Expr, purpose: Use) -> Failure {
        let Some(part) = invalid_part(target, purpose) else { return Failure::Mismatch };
        let verb = if purpose == Use::Deletion { "delete" } else { "assign to" };
        self.fail(format!("cannot {verb} {}", describe(part)), part.span)
    }
}

pub(super) fn is_single_target(target: &Expr) -> bool {
    matches!(target.kind, ExprKind::Name { .. } | ExprKind::Attribute { .. } | ExprKind::Subscript { .. })
}

/// Recursion here and in `set_context` follows brackets, whose depth the tokenizer limits.
pub(super) fn invalid_part(target: &Expr, purpose: Use) -> Option<&Expr> {
    match &target.kind {
        ExprKind::List { elts, .. } | ExprKind::Tuple { elts, .. } => {
            elts.iter().find_map(|element| invalid_part(element, purpose))
        }
        ExprKind::Starred { value, .. } if purpose != Use::Deletion => invalid_part(value, purpose),
        // Read as an expression, the head of a loop is a comparison.
        ExprKind::Compare { left, ops, .. } if purpose == Use::Loop => {
            invalid_part(left, purpose).filter(|_| ops[0] == CompareOperator::In)
        }
        _ => Some(target).filter(|target| !is_single_target(target)),
    }
}

pub(super) fn set_context(target: &mut Expr, context: ExprContext) {
    match &mut target.kind {
        ExprKind::List { elts, ctx } | ExprKind::Tuple { elts, ctx } => {
            *ctx = context;
            elts.iter_mut().for_each(|element| set_context(element, context));
        }
        ExprKind::Starred { value, ctx } => {
            *ctx = context;
            set_context(value, context);
        }
        ExprKind::Name { ctx, .. } | ExprKind::Attribute { ctx, .. } | ExprKind::Subscript { ctx, .. } => {
            *ctx = context
        }
        _ => {}
    }
}

/// What error messages call an expression.
pub(super) fn describe(expr: &Expr) -> &'static str {
    match &expr.kind {
        ExprKind::Attribute { .. } => "attribute",
        ExprKind::Subscript { .. } => "subscript",
        ExprKind::Starred { .. } => "starred",
        ExprKind::Name { .. } => "name",
        ExprKind::List { .. } => "list",
        ExprKind::Tuple { .. } => "tuple",
        ExprKind::Lambda { .. } => "lambda",
        ExprKind::Call { .. } => "function call",
        ExprKind::BoolOp { .. } | ExprKind::BinOp { .. } | ExprKind::UnaryOp { .. } | ExprKind::Slice { .. } => {
            "expression"
        }
        ExprKind::GeneratorExp { .. } => "generator expression",
        ExprKind::Yield { .. } | ExprKind::YieldFrom { .. } => "yield expression",
        ExprKind::Await { .. } => "await expression",
        ExprKind::ListComp { .. } => "list comprehension",
        ExprKind::SetComp { .. } => "set comprehension",
        ExprKind::DictComp { .. } => "dict comprehension",
        ExprKind::Dict { .. } => "dict literal",
        ExprKind::Set { .. } => "set display",
        ExprKind::JoinedStr { .. } | ExprKind::FormattedValue { .. } => "f-string expression",
        ExprKind::TemplateStr { .. } | ExprKind::Interpolation { .. } => "t-string expression",
        ExprKind::Constant { value: Constant::None, .. } => "None",
        ExprKind::Constant { value: Constant::Bool(true), .. } => "True",
        ExprKind::Constant { value: Constant::Bool(false), .. } => "False",
        ExprKind::Constant { value: Constant::Ellipsis, .. } => "ellipsis",
        ExprKind::Constant { .. } => "literal",
        ExprKind::Compare { .. } => "comparison",
        ExprKind::IfExp { .. } => "conditional expression",
        ExprKind::NamedExpr { .. } => "named expression",
    }
}
