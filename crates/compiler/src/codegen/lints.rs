//! Warnings about expressions that are sure to fail, or that cannot mean what they seem to.

use super::Generator;
use crate::Result;
use crate::ast::{CompareOperator, Constant, Expr, ExprKind, Span};

const MISSED_COMMA: &str = "perhaps you missed a comma?";

/// The type of an expression's value, where its form tells.
fn evident_type(expr: &Expr) -> Option<&'static str> {
    Some(match &expr.kind {
        ExprKind::Tuple { .. } => "tuple",
        ExprKind::List { .. } | ExprKind::ListComp { .. } => "list",
        ExprKind::Dict { .. } | ExprKind::DictComp { .. } => "dict",
        ExprKind::Set { .. } | ExprKind::SetComp { .. } => "set",
        ExprKind::GeneratorExp { .. } => "generator",
        ExprKind::Lambda { .. } => "function",
        ExprKind::JoinedStr { .. } | ExprKind::FormattedValue { .. } => "str",
        ExprKind::TemplateStr { .. } | ExprKind::Interpolation { .. } => "string.templatelib.Template",
        ExprKind::Constant { value, .. } => match value {
            Constant::None => "NoneType",
            Constant::Ellipsis => "ellipsis",
            Constant::Bool(_) => "bool",
            Constant::Int(_) => "int",
            Constant::Float(_) => "float",
            Constant::Complex { .. } => "complex",
            Constant::Str(_) => "str",
            Constant::Bytes(_) => "bytes",
            Constant::Tuple(_) => "tuple",
            Constant::FrozenSet(_) => "frozenset",
        },
        _ => return None,
    })
}

/// The type of a literal whose identity is an accident.
fn literal_type(expr: &Expr) -> Option<&'static str> {
    match &expr.kind {
        ExprKind::Constant { value: Constant::None | Constant::Ellipsis | Constant::Bool(_), .. } => None,
        ExprKind::Constant { .. } | ExprKind::Tuple { .. } => evident_type(expr),
        _ => None,
    }
}

impl Generator<'_> {
    pub(super) fn lint_callee(&self, callee: &Expr) -> Result<()> {
        match evident_type(callee) {
            None | Some("function") => Ok(()),
            Some(class) => self.warn(&format!("'{class}' object is not callable; {MISSED_COMMA}"), callee.span),
        }
    }

    pub(super) fn lint_subscript(&self, owner: &Expr, index: &Expr) -> Result<()> {
        let complaint = match evident_type(owner) {
            None | Some("dict") => return Ok(()),
            Some(class @ ("str" | "bytes" | "tuple" | "list")) => match evident_type(index) {
                None | Some("int" | "bool") => return Ok(()),
                Some(other) => format!("{class} indices must be integers or slices, not {other}"),
            },
            Some(class) => format!("'{class}' object is not subscriptable"),
        };
        self.warn(&format!("{complaint}; {MISSED_COMMA}"), owner.span)
    }

    pub(super) fn lint_comparison(
        &self,
        span: Span,
        first: &Expr,
        operators: &[CompareOperator],
        operands: &[Expr],
    ) -> Result<()> {
        let lefts = std::iter::once(first).chain(operands);
        let complaint = operators.iter().zip(lefts.zip(operands)).find_map(|(operator, (left, right))| {
            let (written, meant) = match operator {
                CompareOperator::Is => ("is", "=="),
                CompareOperator::IsNot => ("is not", "!="),
                _ => return None,
            };
            let class = literal_type(left).or(literal_type(right))?;
            Some(format!("\"{written}\" with '{class}' literal. Did you mean \"{meant}\"?"))
        });
        complaint.map_or(Ok(()), |complaint| self.warn(&complaint, span))
    }
}
