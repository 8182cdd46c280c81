//! Checks that a tree which a program built keeps the promises that the parser's trees keep.

use crate::ast::{
    Alias, Arguments, Comprehension, Constant, ExceptHandler, Expr, ExprContext, ExprKind, Mod, Name, Operator,
    Pattern, PatternKind, Span, Stmt, StmtKind, TypeParam, UnaryOperator, Visitor, Walk,
};
use crate::{Error, Host, OtherKind, Result};

/// The tree is mutable only because traversal is.
pub fn validate(tree: &mut Mod, host: &dyn Host) -> Result<()> {
    tree.walk(&mut Validator { host, star_allowed: false })
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(Error::other(OtherKind::ValueError, format!($($message)*)));
        }
    };
}

fn check_span(span: Span) -> Result<()> {
    let Span { line, column, end_line, end_column } = span;
    ensure!(line <= end_line, "AST node line range ({line}, {end_line}) is not valid");
    ensure!(
        (line >= 0 || line == end_line) && (column >= 0 || column == end_column),
        "AST node column range ({column}, {end_column}) for line range ({line}, {end_line}) is not valid"
    );
    ensure!(line < end_line || column <= end_column, "line {line}, column {column}-{end_column} is not a valid range");
    Ok(())
}

fn check_name(name: &str) -> Result<()> {
    ensure!(!matches!(name, "None" | "True" | "False"), "identifier field can't represent '{name}' constant");
    Ok(())
}

fn check_capture(name: &Option<Name>) -> Result<()> {
    ensure!(name.as_deref() != Some("_"), "can't capture name '_' in patterns");
    name.as_deref().map_or(Ok(()), check_name)
}

fn check_filled<T>(items: &[T], field: &str, owner: &str) -> Result<()> {
    ensure!(!items.is_empty(), "empty {field} on {owner}");
    Ok(())
}

fn check_parameters(all: &Arguments) -> Result<()> {
    all.posonlyargs.iter().chain(&all.args).chain(&all.kwonlyargs).try_for_each(|arg| check_span(arg.span))?;
    ensure!(
        all.defaults.len() <= all.posonlyargs.len() + all.args.len(),
        "more positional defaults than args on arguments"
    );
    ensure!(
        all.kw_defaults.len() == all.kwonlyargs.len(),
        "length of kwonlyargs is not the same as kw_defaults on arguments"
    );
    Ok(())
}

fn check_imported(names: &[Alias], owner: &str) -> Result<()> {
    check_filled(names, "names", owner)?;
    names.iter().try_for_each(|alias| check_name(alias.asname.as_ref().unwrap_or(&alias.name)))
}

fn check_try(owner: &str, body: &[Stmt], handlers: &[ExceptHandler], orelse: &[Stmt], last: &[Stmt]) -> Result<()> {
    check_filled(body, "body", owner)?;
    ensure!(!handlers.is_empty() || !last.is_empty(), "{owner} has neither except handlers nor finalbody");
    ensure!(!handlers.is_empty() || orelse.is_empty(), "{owner} has orelse but no except handlers");
    handlers.iter().try_for_each(|handler| {
        check_span(handler.span)?;
        check_capture(&handler.name)?;
        check_filled(&handler.body, "body", "ExceptHandler")
    })
}

/// Whether `expr` is a number of the kinds asked for, perhaps after one minus sign.
fn is_number(expr: &Expr, signed: bool, real: bool, imaginary: bool) -> bool {
    match &expr.kind {
        ExprKind::Constant { value: Constant::Int(_) | Constant::Float(_), .. } => real,
        ExprKind::Constant { value: Constant::Complex { .. }, .. } => imaginary,
        ExprKind::UnaryOp { op: UnaryOperator::USub, operand } => signed && is_number(operand, false, real, imaginary),
        _ => false,
    }
}

fn check_matched_value(value: &Expr) -> Result<()> {
    let is_allowed = match &value.kind {
        ExprKind::Constant { value: Constant::Str(_) | Constant::Bytes(_), .. } => true,
        ExprKind::Constant { .. } => {
            ensure!(is_number(value, false, true, true), "unexpected constant inside of a literal pattern");
            true
        }
        ExprKind::Attribute { .. } | ExprKind::JoinedStr { .. } | ExprKind::TemplateStr { .. } => true,
        ExprKind::BinOp { left, op: Operator::Add | Operator::Sub, right } => {
            is_number(left, true, true, false) && is_number(right, false, false, true)
        }
        _ => is_number(value, true, true, true),
    };
    ensure!(is_allowed, "patterns may only match literals and attribute lookups");
    Ok(())
}

fn is_singleton(value: &Constant) -> bool {
    matches!(value, Constant::None | Constant::Bool(_))
}

struct Validator<'a> {
    host: &'a dyn Host,
    /// Whether the next pattern is an item of a sequence.
    star_allowed: bool,
}

impl Validator<'_> {
    /// A fault in an annotation is reported before one in the numbers of defaults.
    fn parameters(&mut self, all: &mut Arguments) -> Result<()> {
        check_parameters(all).map_err(|fault| all.walk(self).err().unwrap_or(fault))
    }

    fn in_context(&mut self, expr: &mut Expr, wanted: ExprContext) -> Result<()> {
        self.host.check_stack()?;
        check_span(expr.span)?;
        match &expr.kind {
            ExprKind::Name { ctx, .. }
            | ExprKind::Attribute { ctx, .. }
            | ExprKind::Subscript { ctx, .. }
            | ExprKind::Starred { ctx, .. }
            | ExprKind::List { ctx, .. }
            | ExprKind::Tuple { ctx, .. } => {
                ensure!(*ctx == wanted, "expression must have {wanted:?} context but has {ctx:?} instead");
            }
            _ => ensure!(wanted == ExprContext::Load, "expression which can't be assigned to in {wanted:?} context"),
        }
        match &mut expr.kind {
            ExprKind::Starred { value, .. } => return self.in_context(value, wanted),
            ExprKind::List { elts, .. } | ExprKind::Tuple { elts, .. } => return self.all_in_context(elts, wanted),
            ExprKind::ListComp { elt, generators }
            | ExprKind::SetComp { elt, generators }
            | ExprKind::GeneratorExp { elt, generators } => {
                return self.clauses(generators).and_then(|()| elt.walk(self));
            }
            ExprKind::DictComp { key, value, generators } => {
                self.clauses(generators)?;
                return key.walk(self).and_then(|()| value.walk(self));
            }
            ExprKind::NamedExpr { target, value } => {
                require_name(target, "NamedExpr target must be a Name")?;
                // CPython takes any context here, and for the wrong ones makes code that spoils its stack.
                return value.walk(self).and_then(|()| self.store(target));
            }
            ExprKind::Name { id, .. } => check_name(id)?,
            ExprKind::BoolOp { values, .. } => ensure!(values.len() >= 2, "BoolOp with less than 2 values"),
            ExprKind::Lambda { args, .. } => self.parameters(args)?,
            ExprKind::Dict { keys, values } => {
                ensure!(keys.len() == values.len(), "Dict doesn't have the same number of keys as values");
            }
            ExprKind::Compare { ops, comparators, .. } => {
                ensure!(!comparators.is_empty(), "Compare with no comparators");
                ensure!(ops.len() == comparators.len(), "Compare has a different number of comparators and operands");
            }
            _ => {}
        }
        expr.kind.walk(self)
    }

    fn all_in_context(&mut self, exprs: &mut [Expr], wanted: ExprContext) -> Result<()> {
        exprs.iter_mut().try_for_each(|expr| self.in_context(expr, wanted))
    }

    fn store(&mut self, target: &mut Expr) -> Result<()> {
        self.in_context(target, ExprContext::Store)
    }

    fn clauses(&mut self, clauses: &mut [Comprehension]) -> Result<()> {
        ensure!(!clauses.is_empty(), "comprehension with no generators");
        clauses.iter_mut().try_for_each(|clause| {
            self.store(&mut clause.target)?;
            clause.iter.walk(self)?;
            clause.ifs.walk(self)
        })
    }
}

fn require_name(target: &Expr, complaint: &str) -> Result<()> {
    if matches!(target.kind, ExprKind::Name { .. }) {
        Ok(())
    } else {
        Err(Error::other(OtherKind::TypeError, complaint))
    }
}

impl Visitor for Validator<'_> {
    fn expr(&mut self, expr: &mut Expr) -> Result<()> {
        self.in_context(expr, ExprContext::Load)
    }

    fn stmt(&mut self, stmt: &mut Stmt) -> Result<()> {
        self.host.check_stack()?;
        check_span(stmt.span)?;
        let is_async = matches!(
            stmt.kind,
            StmtKind::AsyncFunctionDef { .. } | StmtKind::AsyncFor { .. } | StmtKind::AsyncWith { .. }
        );
        let owner = |name: &str| format!("{}{name}", if is_async { "Async" } else { "" });
        match &mut stmt.kind {
            StmtKind::Delete { targets } => {
                check_filled(targets, "targets", "Delete")?;
                return self.all_in_context(targets, ExprContext::Del);
            }
            StmtKind::Assign { targets, value, .. } => {
                check_filled(targets, "targets", "Assign")?;
                self.all_in_context(targets, ExprContext::Store)?;
                return value.walk(self);
            }
            StmtKind::AugAssign { target, value, .. } => return self.store(target).and_then(|()| value.walk(self)),
            StmtKind::AnnAssign { target, annotation, value, simple } => {
                if *simple != 0 {
                    require_name(target, "AnnAssign with simple non-Name target")?;
                }
                self.store(target)?;
                return value.walk(self).and_then(|()| annotation.walk(self));
            }
            StmtKind::TypeAlias { name, type_params, value } => {
                require_name(name, "TypeAlias with non-Name name")?;
                self.store(name)?;
                return type_params.walk(self).and_then(|()| value.walk(self));
            }
            StmtKind::For { target, iter, body, orelse, .. }
            | StmtKind::AsyncFor { target, iter, body, orelse, .. } => {
                self.store(target)?;
                iter.walk(self)?;
                check_filled(body, "body", &owner("For"))?;
                return body.walk(self).and_then(|()| orelse.walk(self));
            }
            StmtKind::With { items, body, .. } | StmtKind::AsyncWith { items, body, .. } => {
                check_filled(items, "items", &owner("With"))?;
                for item in items {
                    item.context_expr.walk(self)?;
                    item.optional_vars.iter_mut().try_for_each(|target| self.store(target))?;
                }
                check_filled(body, "body", &owner("With"))?;
                return body.walk(self);
            }
            StmtKind::FunctionDef { name, args, body, .. } | StmtKind::AsyncFunctionDef { name, args, body, .. } => {
                check_name(name)?;
                check_filled(body, "body", &owner("FunctionDef"))?;
                self.parameters(args)?;
            }
            StmtKind::ClassDef { name, body, .. } => {
                check_name(name).and_then(|()| check_filled(body, "body", "ClassDef"))?
            }
            StmtKind::While { body, .. } => check_filled(body, "body", "While")?,
            StmtKind::If { body, .. } => check_filled(body, "body", "If")?,
            StmtKind::Match { cases, .. } => {
                check_filled(cases, "cases", "Match")?;
                cases.iter().try_for_each(|case| check_filled(&case.body, "body", "match_case"))?;
            }
            StmtKind::Raise { exc, cause } => {
                ensure!(exc.is_some() || cause.is_none(), "Raise with cause but no exception")
            }
            StmtKind::Try { body, handlers, orelse, finalbody } => check_try("Try", body, handlers, orelse, finalbody)?,
            StmtKind::TryStar { body, handlers, orelse, finalbody } => {
                check_try("TryStar", body, handlers, orelse, finalbody)?;
            }
            StmtKind::Import { names } => check_imported(names, "Import")?,
            StmtKind::ImportFrom { names, level, .. } => {
                ensure!(level.unwrap_or(0) >= 0, "Negative ImportFrom level");
                check_imported(names, "ImportFrom")?;
            }
            StmtKind::Global { names } => check_filled(names, "names", "Global")?,
            StmtKind::Nonlocal { names } => check_filled(names, "names", "Nonlocal")?,
            _ => {}
        }
        stmt.kind.walk(self)
    }

    fn pattern(&mut self, pattern: &mut Pattern) -> Result<()> {
        self.host.check_stack()?;
        check_span(pattern.span)?;
        let star_allowed = std::mem::take(&mut self.star_allowed);
        match &mut pattern.kind {
            PatternKind::MatchValue { value } => return value.walk(self).and_then(|()| check_matched_value(value)),
            PatternKind::MatchSingleton { value } => {
                ensure!(is_singleton(value), "MatchSingleton can only contain None, True and False");
            }
            PatternKind::MatchSequence { patterns } => {
                return patterns.iter_mut().try_for_each(|item| {
                    self.star_allowed = true;
                    item.walk(self)
                });
            }
            PatternKind::MatchMapping { keys, patterns, rest } => {
                ensure!(keys.len() == patterns.len(), "MatchMapping doesn't have the same number of keys as patterns");
                check_capture(rest)?;
                let is_plain =
                    |key: &&Expr| !matches!(&key.kind, ExprKind::Constant { value, .. } if is_singleton(value));
                keys.iter().filter(is_plain).try_for_each(check_matched_value)?;
            }
            PatternKind::MatchClass { cls, kwd_attrs, kwd_patterns, .. } => {
                ensure!(
                    kwd_attrs.len() == kwd_patterns.len(),
                    "MatchClass doesn't have the same number of keyword attributes as patterns"
                );
                let mut root = &**cls;
                while let ExprKind::Attribute { value, .. } = &root.kind {
                    root = value;
                }
                ensure!(
                    matches!(root.kind, ExprKind::Name { .. }),
                    "MatchClass cls field can only contain Name or Attribute nodes."
                );
                kwd_attrs.iter().try_for_each(|name| check_name(name))?;
            }
            PatternKind::MatchStar { name } => {
                ensure!(star_allowed, "can't use MatchStar here");
                check_capture(name)?;
            }
            PatternKind::MatchAs { pattern, name } => {
                check_capture(name)?;
                ensure!(
                    pattern.is_none() || name.is_some(),
                    "MatchAs must specify a target name if a pattern is given"
                );
            }
            PatternKind::MatchOr { patterns } => ensure!(patterns.len() >= 2, "MatchOr requires at least 2 patterns"),
        }
        pattern.kind.walk(self)
    }

    fn type_param(&mut self, parameter: &mut TypeParam) -> Result<()> {
        check_span(parameter.span)?;
        check_name(parameter.name())?;
        parameter.kind.walk(self)
    }
}
