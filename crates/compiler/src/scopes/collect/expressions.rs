//! The names and scopes in expressions.

use super::{Collector, Place, check_assignable};
use crate::ast::{Comprehension, Expr, ExprContext, ExprKind, Name, Span, Walk};
use crate::scopes::{CLASS, ComprehensionKind, ScopeKind, address, usage};
use crate::{Error, Result};

impl Collector<'_> {
    pub(super) fn expression(&mut self, expr: &mut Expr) -> Result<()> {
        let (node, span) = (address(expr), expr.span);
        match &mut expr.kind {
            ExprKind::Name { id, ctx } => self.name(id, *ctx, span),
            ExprKind::Attribute { value, attr, ctx } => {
                check_target(attr, *ctx, span)?;
                value.walk(self)
            }
            ExprKind::Call { func, args, keywords } => {
                func.walk(self)?;
                args.walk(self)?;
                self.keywords(keywords)
            }
            ExprKind::NamedExpr { target, value } => {
                self.check_assignment_expression(target, span)?;
                value.walk(self)?;
                target.walk(self)
            }
            ExprKind::Lambda { args, body } => {
                args.defaults.walk(self)?;
                args.kw_defaults.walk(self)?;
                let scope = self.open(node, ScopeKind::Function, "lambda".into(), span.line);
                self.inside(scope, |this| {
                    this.parameters(args)?;
                    body.walk(this)
                })
            }
            ExprKind::ListComp { elt, generators } => {
                self.comprehension(ComprehensionKind::List, (node, span), generators, &mut [elt])
            }
            ExprKind::SetComp { elt, generators } => {
                self.comprehension(ComprehensionKind::Set, (node, span), generators, &mut [elt])
            }
            ExprKind::DictComp { key, value, generators } => {
                self.comprehension(ComprehensionKind::Dict, (node, span), generators, &mut [value, key])
            }
            ExprKind::GeneratorExp { elt, generators } => {
                self.comprehension(ComprehensionKind::Generator, (node, span), generators, &mut [elt])
            }
            kind @ (ExprKind::Yield { .. } | ExprKind::YieldFrom { .. }) => {
                self.refuse_among_types("yield expression", span)?;
                kind.walk(self)?;
                self.make_generator(span)
            }
            ExprKind::Await { value } => {
                self.check_await(span)?;
                value.walk(self)?;
                self.scope().is_coroutine = true;
                Ok(())
            }
            other => other.walk(self),
        }
    }

    fn name(&mut self, name: &Name, context: ExprContext, span: Span) -> Result<()> {
        if self.at.is_unevaluated {
            return Ok(());
        }
        check_target(name, context, span)?;
        if context != ExprContext::Load {
            return self.record(name, usage::ASSIGNED, span);
        }
        self.record(name, usage::READ, span)?;
        if &**name == "super" && self.scope().kind.is_optimized() {
            self.record(&CLASS.into(), usage::READ, span)?;
        }
        Ok(())
    }

    fn refuse_among_types(&mut self, what: &str, span: Span) -> Result<()> {
        let place = match self.scope().kind {
            ScopeKind::Annotation => "an annotation",
            ScopeKind::TypeVariable => self.at.role,
            ScopeKind::TypeAlias => "a type alias",
            ScopeKind::TypeParameters => "the definition of a generic",
            ScopeKind::Function | ScopeKind::Class | ScopeKind::Module => return Ok(()),
        };
        Err(Error::syntax(format!("{what} cannot be used within {place}"), span))
    }

    fn make_generator(&mut self, span: Span) -> Result<()> {
        self.scope().is_generator = true;
        let place = match self.scope().comprehension {
            None => return Ok(()),
            Some(ComprehensionKind::List) => "list comprehension",
            Some(ComprehensionKind::Set) => "set comprehension",
            Some(ComprehensionKind::Dict) => "dict comprehension",
            Some(ComprehensionKind::Generator) => "generator expression",
        };
        Err(Error::syntax(format!("'yield' inside {place}"), span))
    }

    fn can_suspend(&mut self) -> bool {
        self.may_await_here() || self.in_async_function() || self.scope().comprehension.is_some()
    }

    fn check_await(&mut self, span: Span) -> Result<()> {
        self.refuse_among_types("await expression", span)?;
        match (self.can_suspend(), self.scope().kind) {
            (true, _) => Ok(()),
            (false, ScopeKind::Function) => Err(Error::syntax("'await' outside async function", span)),
            (false, _) => Err(Error::syntax("'await' outside function", span)),
        }
    }

    /// Checks a `:=`. In a comprehension, it assigns to a variable of the nearest scope that is not one.
    fn check_assignment_expression(&mut self, target: &Expr, span: Span) -> Result<()> {
        self.refuse_among_types("named expression", span)?;
        let refuse = |reason: &str, span| Err(Error::syntax(format!("assignment expression {reason}"), span));
        if self.at.in_comprehension_iterable {
            return refuse("cannot be used in a comprehension iterable expression", span);
        }
        let (ExprKind::Name { id: name, .. }, Some(_)) = (&target.kind, self.scope().comprehension) else {
            return Ok(());
        };
        let span = target.span;
        for id in self.scopes.outwards(Some(self.at.scope)).collect::<Vec<_>>() {
            let used = self.usage_in(id, name);
            let place = match self.scopes[id].kind {
                _ if self.scopes[id].comprehension.is_some() => {
                    if used.is(usage::ITERATED) && used.is(usage::ASSIGNED) {
                        return refuse(&format!("cannot rebind comprehension iteration variable '{name}'"), span);
                    }
                    continue;
                }
                ScopeKind::Annotation => continue,
                ScopeKind::Module => return self.declare(name, usage::GLOBAL, span),
                ScopeKind::Function => {
                    self.declare(name, if used.is(usage::GLOBAL) { usage::GLOBAL } else { usage::NONLOCAL }, span)?;
                    let mangled = self.scope().privacy.apply(name);
                    self.scopes[id].symbols.entry(mangled).or_default().usage |= usage::ASSIGNED;
                    return Ok(());
                }
                ScopeKind::Class => "in a class body",
                ScopeKind::TypeParameters => "within the definition of a generic",
                ScopeKind::TypeAlias => "in a type alias",
                ScopeKind::TypeVariable => "in a TypeVar bound",
            };
            return refuse(&format!("within a comprehension cannot be used {place}"), span);
        }
        Ok(())
    }

    fn iterable(&mut self, clause: &mut Comprehension) -> Result<()> {
        self.at(Place { in_comprehension_iterable: true, ..self.at }, |this| clause.iter.walk(this))
    }

    fn comprehension(
        &mut self,
        kind: ComprehensionKind,
        (node, span): (usize, Span),
        clauses: &mut [Comprehension],
        results: &mut [&mut Expr],
    ) -> Result<()> {
        self.iterable(&mut clauses[0])?;
        let scope = self.open(node, ScopeKind::Function, kind.code_name().trim_matches(['<', '>']).into(), span.line);
        self.scopes[scope].comprehension = Some(kind);
        self.scopes[scope].is_generator = kind == ComprehensionKind::Generator;
        self.inside(scope, |this| {
            this.record(&".0".into(), usage::PARAMETER, span)?;
            for (index, clause) in clauses.iter_mut().enumerate() {
                this.scope().is_coroutine |= clause.is_async != 0;
                this.at(Place { in_comprehension_target: true, ..this.at }, |this| clause.target.walk(this))?;
                if index > 0 {
                    this.iterable(clause)?;
                }
                clause.ifs.walk(this)?;
            }
            results.iter_mut().try_for_each(|result| result.walk(this))
        })?;
        if self.scopes[scope].is_coroutine && kind != ComprehensionKind::Generator {
            if !self.can_suspend() {
                return Err(Error::syntax("asynchronous comprehension outside of an asynchronous function", span));
            }
            self.scope().is_coroutine = true;
        }
        Ok(())
    }
}

fn check_target(name: &str, context: ExprContext, span: Span) -> Result<()> {
    match context {
        ExprContext::Store => check_assignable(name, span),
        ExprContext::Del if name == "__debug__" => Err(Error::syntax("cannot delete __debug__", span)),
        _ => Ok(()),
    }
}
