//! Expressions, as values, as targets and as conditions.

use rvm_bytecode::{BinaryOperator, Comparison, Constant, Conversion, Intrinsic1, Opcode, Opcode::*, ResumePoint};

use super::handlers::Awaited;
use super::unit::UnitKind;
use super::{Generator, MAX_STACK_USE, count};
use crate::ast::{BoolOperator, CompareOperator, Expr, ExprContext, ExprKind, Name, Operator, Span, UnaryOperator};
use crate::constants::from_tree;
use crate::flow::{Label, NOWHERE};
use crate::scopes::ComprehensionKind;
use crate::{Error, OtherKind, Result};

pub const SUBSCRIPT: (Opcode, u32) = (BinaryOp, BinaryOperator::Subscript as u32);

pub fn binary_operator(operator: Operator) -> BinaryOperator {
    match operator {
        Operator::Add => BinaryOperator::Add,
        Operator::Sub => BinaryOperator::Subtract,
        Operator::Mult => BinaryOperator::Multiply,
        Operator::MatMult => BinaryOperator::MatrixMultiply,
        Operator::Div => BinaryOperator::TrueDivide,
        Operator::Mod => BinaryOperator::Remainder,
        Operator::Pow => BinaryOperator::Power,
        Operator::LShift => BinaryOperator::Lshift,
        Operator::RShift => BinaryOperator::Rshift,
        Operator::BitOr => BinaryOperator::Or,
        Operator::BitXor => BinaryOperator::Xor,
        Operator::BitAnd => BinaryOperator::And,
        Operator::FloorDiv => BinaryOperator::FloorDivide,
    }
}

pub fn comparison(operator: CompareOperator) -> (Opcode, u32) {
    let rich = |comparison: Comparison| (CompareOp, comparison.encode());
    match operator {
        CompareOperator::Eq => rich(Comparison::Equal),
        CompareOperator::NotEq => rich(Comparison::NotEqual),
        CompareOperator::Lt => rich(Comparison::Less),
        CompareOperator::LtE => rich(Comparison::LessEqual),
        CompareOperator::Gt => rich(Comparison::Greater),
        CompareOperator::GtE => rich(Comparison::GreaterEqual),
        CompareOperator::Is => (IsOp, 0),
        CompareOperator::IsNot => (IsOp, 1),
        CompareOperator::In => (ContainsOp, 0),
        CompareOperator::NotIn => (ContainsOp, 1),
    }
}

/// Makes `span` start at an attribute's name if that is on a later line, so that a chain of methods is traced by line.
pub fn attribute_span(mut span: Span, attribute: Span, name: &str) -> Span {
    if span.line != attribute.end_line {
        span.line = attribute.end_line;
        span.column = attribute.end_column.saturating_sub(name.chars().count() as i32);
        if span.column < 0 {
            (span.column, span.end_column) = (-1, -1);
        }
        span.end_line = span.end_line.max(span.line);
        if span.line == span.end_line {
            span.end_column = span.end_column.max(span.column);
        }
    }
    span
}

fn constant_slice(expr: &Expr) -> Option<Constant> {
    let ExprKind::Slice { lower, upper, step } = &expr.kind else { return None };
    let value = |part: &Option<Box<Expr>>| match part.as_ref().map(|part| &part.kind) {
        None => Some(Constant::None),
        Some(ExprKind::Constant { value, .. }) => Some(from_tree(value)),
        Some(_) => None,
    };
    Some(Constant::Slice([value(lower)?, value(upper)?, value(step)?].into()))
}

/// Whether `BINARY_SLICE` and `STORE_SLICE` can save building the slice.
pub fn is_two_part_slice(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Slice { step: None, .. }) && constant_slice(expr).is_none()
}

fn conversion(character: i32) -> Result<Option<Conversion>> {
    match u8::try_from(character) {
        Err(_) if character == -1 => Ok(None),
        Ok(b's') => Ok(Some(Conversion::Str)),
        Ok(b'r') => Ok(Some(Conversion::Repr)),
        Ok(b'a') => Ok(Some(Conversion::Ascii)),
        _ => Err(Error::other(OtherKind::SystemError, format!("Unrecognized conversion character {character}"))),
    }
}

impl<'a> Generator<'a> {
    pub(super) fn expressions(&mut self, exprs: &'a [Expr]) -> Result<()> {
        exprs.iter().try_for_each(|expr| self.expression(expr))
    }

    pub(super) fn expression(&mut self, expr: &'a Expr) -> Result<()> {
        self.descend()?;
        let span = expr.span;
        match &expr.kind {
            ExprKind::Name { id, ctx } => self.variable(span, id, *ctx),
            ExprKind::Constant { value, .. } => self.constant(span, from_tree(value)),
            ExprKind::Attribute { value, attr, ctx } => self.attribute(span, value, attr, *ctx)?,
            ExprKind::Subscript { value, slice, ctx } => self.subscript(span, value, slice, *ctx)?,
            ExprKind::Slice { step, .. } => self.slice(expr, step.as_deref())?,
            ExprKind::Call { func, args, keywords } => self.call(span, func, args, keywords)?,
            ExprKind::NamedExpr { target, value } => {
                self.expression(value)?;
                self.emit(span, Copy, 1);
                self.expression(target)?;
            }
            ExprKind::BoolOp { op, values } => self.short_circuit(span, *op, values)?,
            ExprKind::BinOp { left, op, right } => {
                self.expression(left)?;
                self.expression(right)?;
                self.emit(span, BinaryOp, binary_operator(*op) as u32);
            }
            ExprKind::UnaryOp { op, operand } => {
                self.expression(operand)?;
                match op {
                    UnaryOperator::Invert => self.op(span, UnaryInvert),
                    UnaryOperator::Not => self.emit_all(span, [(ToBool, 0), (UnaryNot, 0)]),
                    UnaryOperator::UAdd => self.emit(span, CallIntrinsic1, Intrinsic1::UnaryPositive as u32),
                    UnaryOperator::USub => self.op(span, UnaryNegative),
                }
            }
            ExprKind::Compare { left, ops, comparators } => self.compare(span, left, ops, comparators)?,
            ExprKind::IfExp { test, body, orelse } => self.choose(test, body, orelse, Self::expression)?,
            ExprKind::Lambda { args, body } => self.lambda(expr, args, body)?,
            ExprKind::Dict { keys, values } => self.dict(span, keys, values)?,
            ExprKind::Set { elts } => self.display(span, BuildSet, 0, elts, None)?,
            ExprKind::List { elts, ctx: ExprContext::Load } => self.display(span, BuildList, 0, elts, None)?,
            ExprKind::Tuple { elts, ctx: ExprContext::Load } => self.display(span, BuildTuple, 0, elts, None)?,
            ExprKind::List { elts, ctx } | ExprKind::Tuple { elts, ctx } => match ctx {
                ExprContext::Store => self.unpack_into(span, elts)?,
                _ => self.expressions(elts)?,
            },
            ExprKind::Starred { ctx: ExprContext::Store, .. } => {
                return Err(Error::syntax("starred assignment target must be in a list or tuple", span));
            }
            ExprKind::Starred { .. } => return Err(Error::syntax("can't use starred expression here", span)),
            ExprKind::ListComp { elt, generators } => {
                self.comprehension(expr, ComprehensionKind::List, generators, elt, None)?;
            }
            ExprKind::SetComp { elt, generators } => {
                self.comprehension(expr, ComprehensionKind::Set, generators, elt, None)?;
            }
            ExprKind::DictComp { key, value, generators } => {
                self.comprehension(expr, ComprehensionKind::Dict, generators, key, Some(value))?;
            }
            ExprKind::GeneratorExp { elt, generators } => {
                self.comprehension(expr, ComprehensionKind::Generator, generators, elt, None)?;
            }
            ExprKind::Await { value } => {
                self.expression(value)?;
                self.await_top(span, Awaited::Expression);
            }
            ExprKind::Yield { value } => self.yield_expression(span, value.as_deref())?,
            ExprKind::YieldFrom { value } => self.yield_from(span, value)?,
            ExprKind::JoinedStr { values } => self.joined_string(span, values)?,
            ExprKind::TemplateStr { values } => self.template(span, values)?,
            ExprKind::FormattedValue { value, conversion: character, format_spec } => {
                self.expression(value)?;
                if let Some(conversion) = conversion(*character)? {
                    self.emit(span, ConvertValue, conversion as u32);
                }
                format_spec.iter().try_for_each(|spec| self.expression(spec))?;
                self.op(span, if format_spec.is_some() { FormatWithSpec } else { FormatSimple });
            }
            ExprKind::Interpolation { value, str, conversion: character, format_spec } => {
                self.expression(value)?;
                self.constant(span, from_tree(str));
                format_spec.iter().try_for_each(|spec| self.expression(spec))?;
                let conversion = conversion(*character)?.map_or(0, |conversion| conversion as u32);
                self.emit(span, BuildInterpolation, conversion << 2 | 2 | u32::from(format_spec.is_some()));
            }
        }
        Ok(())
    }

    fn value_or_none(&mut self, span: Span, value: Option<&'a Expr>) -> Result<()> {
        match value {
            Some(value) => self.expression(value)?,
            None => self.none(span),
        }
        Ok(())
    }

    fn attribute(&mut self, span: Span, owner: &'a Expr, name: &Name, context: ExprContext) -> Result<()> {
        if context == ExprContext::Load {
            return self.load_attribute(span, owner, name, false);
        }
        if context == ExprContext::Store
            && matches!(&owner.kind, ExprKind::Name { id, .. } if &**id == "self")
            && let Some(class) = self.outer.iter_mut().rfind(|unit| unit.kind == UnitKind::Class)
        {
            class.static_attributes.push(name.clone());
        }
        self.expression(owner)?;
        let opcode = if context == ExprContext::Store { StoreAttr } else { DeleteAttr };
        self.named(attribute_span(span, span, name), opcode, name);
        Ok(())
    }

    fn subscript(&mut self, span: Span, owner: &'a Expr, index: &'a Expr, context: ExprContext) -> Result<()> {
        if context == ExprContext::Load {
            self.lint_subscript(owner, index)?;
        }
        self.expression(owner)?;
        if context != ExprContext::Del && is_two_part_slice(index) {
            self.slice_bounds(index)?;
            self.op(span, if context == ExprContext::Load { BinarySlice } else { StoreSlice });
        } else {
            self.expression(index)?;
            self.emit_all(span, [[SUBSCRIPT, (StoreSubscr, 0), (DeleteSubscr, 0)][context as usize]]);
        }
        Ok(())
    }

    fn slice(&mut self, slice: &'a Expr, step: Option<&'a Expr>) -> Result<()> {
        if let Some(constant) = constant_slice(slice) {
            self.constant(slice.span, constant);
            return Ok(());
        }
        self.slice_bounds(slice)?;
        step.map(|step| self.expression(step)).transpose()?;
        self.emit(slice.span, BuildSlice, 2 + u32::from(step.is_some()));
        Ok(())
    }

    pub(super) fn slice_bounds(&mut self, slice: &'a Expr) -> Result<()> {
        let ExprKind::Slice { lower, upper, .. } = &slice.kind else { unreachable!("the caller has matched a slice") };
        self.value_or_none(slice.span, lower.as_deref())?;
        self.value_or_none(slice.span, upper.as_deref())
    }

    fn short_circuit(&mut self, span: Span, operator: BoolOperator, values: &'a [Expr]) -> Result<()> {
        let end = self.label();
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.jump(span, if operator == BoolOperator::And { JumpIfFalse } else { JumpIfTrue }, end);
                self.op(span, PopTop);
            }
            self.expression(value)?;
        }
        self.place(end);
        Ok(())
    }

    /// Does `action` with one of the two arms of a conditional expression.
    fn choose(
        &mut self,
        test: &'a Expr,
        body: &'a Expr,
        orelse: &'a Expr,
        action: impl Fn(&mut Self, &'a Expr) -> Result<()>,
    ) -> Result<()> {
        let [otherwise, end] = self.labels();
        self.branch(test, false, otherwise)?;
        action(self, body)?;
        self.jump(NOWHERE, JumpNoInterrupt, end);
        self.place(otherwise);
        action(self, orelse)?;
        self.place(end);
        Ok(())
    }

    /// Leaves the result of the last comparison of a chain. `link` follows each of the others, whose result is then
    /// above its right operand.
    fn comparison_chain(
        &mut self,
        span: Span,
        (left, operators, operands): (&'a Expr, &[CompareOperator], &'a [Expr]),
        link: impl Fn(&mut Self),
    ) -> Result<()> {
        self.lint_comparison(span, left, operators, operands)?;
        self.expression(left)?;
        for (index, (&operator, operand)) in operators.iter().zip(operands).enumerate() {
            self.expression(operand)?;
            if index + 1 < operators.len() {
                self.emit_all(span, [(Swap, 2), (Copy, 2), comparison(operator)]);
                link(self);
            } else {
                self.emit_all(span, [comparison(operator)]);
            }
        }
        Ok(())
    }

    fn compare(
        &mut self,
        span: Span,
        left: &'a Expr,
        operators: &[CompareOperator],
        operands: &'a [Expr],
    ) -> Result<()> {
        let [failed, end] = self.labels();
        self.comparison_chain(span, (left, operators, operands), |this| {
            this.emit_all(span, [(Copy, 1), (ToBool, 0), (PopJumpIfFalse, failed.0), (PopTop, 0)]);
        })?;
        if operators.len() > 1 {
            self.jump(NOWHERE, JumpNoInterrupt, end);
            self.place(failed);
            self.emit_all(span, [(Swap, 2), (PopTop, 0)]);
            self.place(end);
        }
        Ok(())
    }

    /// Jumps to `target` if the truth of `test` is `when`.
    pub(super) fn branch(&mut self, test: &'a Expr, when: bool, target: Label) -> Result<()> {
        self.host.check_stack()?;
        let span = test.span;
        let decide = [(ToBool, 0), (if when { PopJumpIfTrue } else { PopJumpIfFalse }, target.0)];
        match &test.kind {
            ExprKind::UnaryOp { op: UnaryOperator::Not, operand } => self.branch(operand, !when, target)?,
            ExprKind::BoolOp { op, values } => {
                let (decisive, end) = (*op == BoolOperator::Or, self.label());
                let (last, others) = values.split_last().expect("the tree is valid");
                for value in others {
                    self.branch(value, decisive, if decisive == when { target } else { end })?;
                }
                self.branch(last, when, target)?;
                self.place(end);
            }
            ExprKind::IfExp { test, body, orelse } => {
                self.choose(test, body, orelse, |this, arm| this.branch(arm, when, target))?;
            }
            ExprKind::Compare { left, ops, comparators } if ops.len() > 1 => {
                let [failed, end] = self.labels();
                self.comparison_chain(span, (left, ops, comparators), |this| {
                    this.emit_all(span, [(ToBool, 0), (PopJumpIfFalse, failed.0)]);
                })?;
                self.emit_all(span, decide);
                self.jump(NOWHERE, JumpNoInterrupt, end);
                self.place(failed);
                self.op(span, PopTop);
                if !when {
                    self.jump(NOWHERE, Jump, target);
                }
                self.place(end);
            }
            _ => {
                self.expression(test)?;
                self.emit_all(span, decide);
            }
        }
        Ok(())
    }

    fn yield_expression(&mut self, span: Span, value: Option<&'a Expr>) -> Result<()> {
        if !self.scope().kind.is_optimized() {
            return Err(Error::syntax("'yield' outside function", span));
        }
        self.value_or_none(span, value)?;
        self.yield_top(span);
        Ok(())
    }

    fn yield_from(&mut self, span: Span, iterable: &'a Expr) -> Result<()> {
        if !self.scope().kind.is_optimized() {
            return Err(Error::syntax("'yield from' outside function", span));
        }
        if self.scope().is_coroutine && self.unit.kind == UnitKind::Function {
            return Err(Error::syntax("'yield from' inside async function", span));
        }
        self.expression(iterable)?;
        self.op(span, GetYieldFromIter);
        self.delegate(span, ResumePoint::AfterYieldFrom);
        Ok(())
    }

    fn joined_string(&mut self, span: Span, parts: &'a [Expr]) -> Result<()> {
        match parts {
            [] => self.string(span, ""),
            [only] => self.expression(only)?,
            _ if parts.len() <= MAX_STACK_USE => {
                self.expressions(parts)?;
                self.emit(span, BuildString, count(parts.len()));
            }
            _ => {
                self.string(span, "");
                let join = self.name_index(&"join".into());
                self.emit(span, LoadAttr, join << 1 | 1);
                self.display(span, BuildList, 0, parts, None)?;
                self.emit(span, Call, 1);
            }
        }
        Ok(())
    }

    /// Every interpolation has a string on both sides, be it an empty one.
    fn template(&mut self, span: Span, parts: &'a [Expr]) -> Result<()> {
        let is_interpolation = |part: &Expr| matches!(part.kind, ExprKind::Interpolation { .. });
        let (mut strings, mut interpolations) = (0, 0);
        for stretch in parts.split(is_interpolation) {
            if stretch.is_empty() {
                self.string(span, "");
            }
            self.expressions(stretch)?;
            strings += stretch.len().max(1);
        }
        self.emit(span, BuildTuple, count(strings));
        for part in parts.iter().filter(|part| is_interpolation(part)) {
            self.expression(part)?;
            interpolations += 1;
        }
        self.emit_all(span, [(BuildTuple, interpolations), (BuildTemplate, 0)]);
        Ok(())
    }
}
