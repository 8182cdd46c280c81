//! Comprehensions, most of which run in the frame around them, and generator expressions.

use rvm_bytecode::Opcode::*;

use super::definitions::Attributes;
use super::displays::starred;
use super::handlers::Awaited;
use super::nesting::Nesting;
use super::unit::UnitKind;
use super::{Generator, count};
use crate::Result;
use crate::ast::{Comprehension, Expr, ExprKind, Name, Span};
use crate::flow::{Label, NOWHERE};
use crate::scopes::{ComprehensionKind, ScopeId, ScopeKind, Storage, Symbol, usage};

/// What the innermost loop does.
#[derive(Clone, Copy)]
struct Product<'a> {
    span: Span,
    kind: ComprehensionKind,
    element: &'a Expr,
    /// In a dict comprehension, where `element` is the key.
    value: Option<&'a Expr>,
}

/// What a comprehension changes about the scope that it is inlined into.
#[derive(Default)]
struct Shadowing {
    symbols: Vec<(Name, Symbol)>,
    hidden: Vec<Name>,
    /// The locals whose outer values wait on the stack.
    saved: Vec<u32>,
}

/// The `x` of `for y in [x]`, which is an assignment in disguise.
fn sole_item(clause: &Comprehension) -> Option<&Expr> {
    match &clause.iter.kind {
        ExprKind::List { elts, .. } | ExprKind::Tuple { elts, .. } if clause.is_async == 0 && elts.len() == 1 => {
            elts.first().filter(|item| starred(item).is_none())
        }
        _ => None,
    }
}

impl<'a> Generator<'a> {
    pub(super) fn comprehension(
        &mut self,
        expr: &Expr,
        kind: ComprehensionKind,
        clauses: &'a [Comprehension],
        element: &'a Expr,
        value: Option<&'a Expr>,
    ) -> Result<()> {
        let (span, scope) = (expr.span, self.scopes.opened_by(expr, ScopeKind::Function));
        let product = Product { span, kind, element, value };
        if self.scopes[scope].is_inlined {
            return self.inlined_comprehension(scope, clauses, product);
        }
        self.enter(UnitKind::Comprehension, scope, kind.code_name().into(), span.line);
        self.unit.tables.argument_count = 1;
        self.start_result(product);
        self.emit(span, LoadFast, 0);
        self.comprehension_loop(clauses, 1, product)?;
        match kind {
            ComprehensionKind::Generator => self.finish_generator(),
            _ => {
                self.op(span, ReturnValue);
                self.return_at_end(true);
            }
        }
        let code = self.leave()?;
        self.make_function(span, code, Attributes::new());
        self.iterator(&clauses[0])?;
        self.emit(span, Call, 0);
        if self.scopes[scope].is_coroutine && kind != ComprehensionKind::Generator {
            self.await_top(span, Awaited::Expression);
        }
        Ok(())
    }

    fn start_result(&mut self, Product { span, kind, .. }: Product) {
        match kind {
            ComprehensionKind::List => self.emit(span, BuildList, 0),
            ComprehensionKind::Set => self.emit(span, BuildSet, 0),
            ComprehensionKind::Dict => self.emit(span, BuildMap, 0),
            ComprehensionKind::Generator => {}
        }
    }

    fn iterator(&mut self, clause: &'a Comprehension) -> Result<()> {
        self.expression(&clause.iter)?;
        self.op(clause.iter.span, if clause.is_async == 0 { GetIter } else { GetAiter });
        Ok(())
    }

    /// Loops over the first clause's iterator, which is the last of `iterators` on the stack.
    fn comprehension_loop(&mut self, clauses: &'a [Comprehension], iterators: u32, product: Product<'a>) -> Result<()> {
        let (start, exhausted) = (self.here(), self.label());
        let round = |this: &mut Self| {
            let span = this.comprehension_round(clauses, iterators, product)?;
            this.jump(span, Jump, start);
            this.place(exhausted);
            Ok(())
        };
        if clauses[0].is_async == 0 {
            self.jump(clauses[0].iter.span, ForIter, exhausted);
            round(self)?;
            self.emit_all(NOWHERE, [(EndFor, 0), (PopIter, 0)]);
        } else {
            let send = self.await_next(product.span, exhausted);
            self.nested(product.span, Nesting::Plain, round)?;
            self.jump(product.span, EndAsyncFor, send);
        }
        Ok(())
    }

    /// Deals with the item on top of the stack. Returns the position for the jump back to the next one.
    fn comprehension_round(
        &mut self,
        clauses: &'a [Comprehension],
        iterators: u32,
        product: Product<'a>,
    ) -> Result<Span> {
        self.host.check_stack()?;
        let (rejected, rest) = (self.label(), &clauses[1..]);
        self.expression(&clauses[0].target)?;
        clauses[0].ifs.iter().try_for_each(|test| self.branch(test, false, rejected))?;
        let mut span = product.element.span;
        if let Some(item) = rest.first().and_then(sole_item) {
            self.expression(item)?;
            self.comprehension_round(rest, iterators, product)?;
        } else if let Some(next) = rest.first() {
            self.iterator(next)?;
            self.comprehension_loop(rest, iterators + 1, product)?;
        } else {
            self.expression(product.element)?;
            if let Some(value) = product.value {
                self.expression(value)?;
                span = span.to(value.span);
            }
            match product.kind {
                ComprehensionKind::List => self.emit(span, ListAppend, iterators + 1),
                ComprehensionKind::Set => self.emit(span, SetAdd, iterators + 1),
                ComprehensionKind::Dict => self.emit(span, MapAdd, iterators + 1),
                ComprehensionKind::Generator => {
                    self.yield_top(span);
                    self.op(span, PopTop);
                }
            }
        }
        self.place(rejected);
        Ok(span)
    }

    fn inlined_comprehension(
        &mut self,
        scope: ScopeId,
        clauses: &'a [Comprehension],
        product: Product<'a>,
    ) -> Result<()> {
        let (span, failed) = (product.span, self.label());
        self.iterator(&clauses[0])?;
        let Shadowing { symbols, hidden, saved } = self.shadow(span, scope);
        if !saved.is_empty() {
            self.emit_all(span, [(Swap, count(saved.len()) + 1), (SetupFinally, failed.0)]);
        }
        self.start_result(product);
        self.emit(span, Swap, 2);
        self.unit.inlined_comprehensions += 1;
        self.comprehension_loop(clauses, 1, product)?;
        self.unit.inlined_comprehensions -= 1;
        if !saved.is_empty() {
            self.restore_either_way(span, &saved, failed);
        }
        self.scopes[self.unit.scope].symbols.extend(symbols);
        self.unit.tables.hidden.extend(hidden.into_iter().map(|name| (name, false)));
        Ok(())
    }

    /// Gives names the meaning that they have in a comprehension, and pushes the values of those that it binds.
    fn shadow(&mut self, span: Span, comprehension: ScopeId) -> Shadowing {
        let mut shadowing = Shadowing::default();
        let in_class_body = self.scope().kind == ScopeKind::Class && self.unit.inlined_comprehensions == 0;
        for (name, inner) in self.scopes[comprehension].symbols.clone() {
            if inner.is(usage::PARAMETER) {
                continue;
            }
            let outer = self.scope().symbol(&name);
            let agrees = inner.storage == outer.storage
                || matches!((inner.storage, outer.storage), (Storage::Free, _) | (Storage::Cell, Storage::Free));
            if !agrees || in_class_body {
                self.scopes[self.unit.scope].symbols.insert(name.clone(), inner);
                shadowing.symbols.push((name.clone(), outer));
            }
            if !inner.is(usage::ASSIGNED) || inner.is(usage::NONLOCAL) {
                continue;
            }
            if !self.scope().kind.is_optimized() && self.unit.tables.hidden.insert(name.clone(), true) != Some(true) {
                shadowing.hidden.push(name.clone());
            }
            let index = self.unit.tables.locals.add(&name);
            self.emit(span, LoadFastAndClear, index);
            shadowing.saved.push(index);
            if inner.storage == Storage::Cell {
                let cell = self.cell_index(&name, self.scope().symbol(&name).storage);
                self.emit(span, MakeCell, cell);
            }
        }
        shadowing
    }

    /// Puts the saved values back from under the result, and from under the exception that arrives at `failed`.
    fn restore_either_way(&mut self, span: Span, saved: &[u32], failed: Label) {
        let restore = |this: &mut Self| {
            this.emit(span, Swap, count(saved.len()) + 1);
            saved.iter().rev().for_each(|&index| this.emit(span, StoreFastMaybeNull, index));
        };
        let end = self.label();
        self.emit_all(NOWHERE, [(PopBlock, 0), (JumpNoInterrupt, end.0)]);
        self.place(failed);
        self.emit_all(NOWHERE, [(Swap, 2), (PopTop, 0)]);
        restore(self);
        self.emit(NOWHERE, Reraise, 0);
        self.place(end);
        restore(self);
    }
}
