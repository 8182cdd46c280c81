//! Calls, and the shortcuts for methods, `super()`, `all`, `any` and `tuple`.

use foldhash::HashSet;
use rvm_bytecode::{CommonConstant, Constant, Intrinsic1, Opcode::*};

use super::displays::starred;
use super::expressions::attribute_span;
use super::{Generator, MAX_STACK_USE, count};
use crate::ast::{Expr, ExprKind, Keyword, Name, Span};
use crate::flow::{Label, NOWHERE};
use crate::scopes::{CLASS, ScopeId, ScopeKind, Storage, usage};
use crate::{Error, Result};

fn unpacks(arguments: &[Expr], keywords: &[Keyword]) -> bool {
    arguments.iter().any(|argument| starred(argument).is_some()) || keywords.iter().any(|keyword| keyword.arg.is_none())
}

pub fn check_keywords(keywords: &[Keyword]) -> Result<()> {
    let mut seen = HashSet::default();
    for Keyword { arg, span, .. } in keywords {
        if let Some(name) = arg.as_ref().filter(|&name| !seen.insert(name)) {
            return Err(Error::syntax(format!("keyword argument repeated: {name}"), *span));
        }
    }
    Ok(())
}

impl<'a> Generator<'a> {
    pub(super) fn call(
        &mut self,
        span: Span,
        callee: &'a Expr,
        arguments: &'a [Expr],
        keywords: &'a [Keyword],
    ) -> Result<()> {
        check_keywords(keywords)?;
        if let ExprKind::Attribute { value: owner, attr, .. } = &callee.kind
            && !self.is_imported(owner)
            && arguments.len() + keywords.len() + usize::from(!keywords.is_empty()) < MAX_STACK_USE
            && !unpacks(arguments, keywords)
        {
            self.load_attribute(callee.span, owner, attr, true)?;
            self.expressions(arguments)?;
            let [name_span, span] = [callee.span, span].map(|span| attribute_span(span, callee.span, attr));
            return self.plain_call(span, name_span, arguments.len(), keywords);
        }
        let end = self.label();
        self.lint_callee(callee)?;
        self.expression(callee)?;
        if let (ExprKind::Name { id, .. }, [argument], []) = (&callee.kind, arguments, keywords) {
            self.inline_consumer(callee.span, id, argument, end)?;
        }
        self.op(callee.span, PushNull);
        self.call_with(span, 0, arguments, None, keywords)?;
        self.place(end);
        Ok(())
    }

    /// What an import binds is probably a module, whose functions are no methods.
    fn is_imported(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Name { id, .. } if self.scopes[ScopeId::MODULE].symbol(id).is(usage::IMPORTED))
    }

    /// Calls with `pushed` values from the stack, then `arguments`, the variable `last`, and `keywords`.
    pub(super) fn call_with(
        &mut self,
        span: Span,
        pushed: usize,
        arguments: &'a [Expr],
        last: Option<&Name>,
        keywords: &'a [Keyword],
    ) -> Result<()> {
        if arguments.len() + keywords.len() * 2 <= MAX_STACK_USE && !unpacks(arguments, keywords) {
            self.expressions(arguments)?;
            last.iter().for_each(|name| self.load(span, name));
            return self.plain_call(span, span, pushed + arguments.len() + usize::from(last.is_some()), keywords);
        }
        match arguments {
            [Expr { kind: ExprKind::Starred { value, .. }, .. }] if pushed == 0 => self.expression(value)?,
            _ => self.display(span, BuildTuple, pushed, arguments, last)?,
        }
        match keywords.first() {
            None => self.op(span, PushNull),
            Some(Keyword { arg: None, .. }) => self.emit(span, BuildMap, 0),
            Some(_) => {}
        }
        for (index, stretch) in keywords.chunk_by(|left, right| left.arg.is_some() && right.arg.is_some()).enumerate() {
            match stretch {
                [Keyword { arg: None, value, .. }] => self.expression(value)?,
                _ => self.pairs(span, NOWHERE, &Vec::from_iter(stretch), |this, Keyword { arg, value, .. }| {
                    arg.iter().for_each(|name| this.string(span, name));
                    this.expression(value)
                })?,
            }
            if index > 0 || stretch[0].arg.is_none() {
                self.emit(span, DictMerge, 1);
            }
        }
        self.op(span, CallFunctionEx);
        Ok(())
    }

    fn plain_call(&mut self, span: Span, names_span: Span, positional: usize, keywords: &'a [Keyword]) -> Result<()> {
        if keywords.is_empty() {
            self.emit(span, Call, count(positional));
            return Ok(());
        }
        keywords.iter().try_for_each(|keyword| self.expression(&keyword.value))?;
        self.strings(names_span, keywords.iter().flat_map(|keyword| &keyword.arg));
        self.emit(span, CallKw, count(positional + keywords.len()));
        Ok(())
    }

    pub(super) fn load_attribute(&mut self, span: Span, owner: &'a Expr, name: &Name, as_method: bool) -> Result<()> {
        let name_span = attribute_span(span, span, name);
        let Some((callee, arguments)) = self.builtin_super(owner).filter(|_| &**name != CLASS) else {
            self.expression(owner)?;
            let index = self.name_index(name);
            self.emit(name_span, LoadAttr, index << 1 | u32::from(as_method));
            return Ok(());
        };
        self.expression(callee)?;
        self.expressions(arguments)?;
        if arguments.is_empty() {
            self.load(owner.span, &CLASS.into());
            self.load(owner.span, &self.unit.tables.locals.0[0].clone());
        }
        let index = self.name_index(name);
        self.emit(span, LoadSuperAttr, index << 2 | count(arguments.len()) | u32::from(as_method));
        self.op(name_span, Nop);
        Ok(())
    }

    /// The name and arguments of `super()` or `super(a, b)`, if nothing in the file gives `super` another meaning.
    fn builtin_super(&self, expr: &'a Expr) -> Option<(&'a Expr, &'a [Expr])> {
        let ExprKind::Call { func, args, keywords } = &expr.kind else { return None };
        let is_builtin = matches!(&func.kind, ExprKind::Name { id, .. } if &**id == "super")
            && self.scope().symbol("super").storage == Storage::Global
            && self.scopes[ScopeId::MODULE].symbol("super").storage == Storage::Unknown;
        let fits = || match args.len() {
            0 => self.unit.tables.argument_count > 0 && self.shared_storage(CLASS) == Storage::Free,
            length => length == 2 && !unpacks(args, &[]),
        };
        (is_builtin && keywords.is_empty() && fits()).then_some((func, args))
    }

    /// Runs `all`, `any` or `tuple` over a generator expression as a loop, if the callee turns out to be the builtin.
    fn inline_consumer(&mut self, span: Span, name: &str, argument: &'a Expr, end: Label) -> Result<()> {
        let (builtin, goes_on_if) = match name {
            "all" => (CommonConstant::All, Some(true)),
            "any" => (CommonConstant::Any, Some(false)),
            "tuple" => (CommonConstant::Tuple, None),
            _ => return Ok(()),
        };
        if !matches!(argument.kind, ExprKind::GeneratorExp { .. })
            || self.scopes[self.scopes.opened_by(argument, ScopeKind::Function)].is_coroutine
        {
            return Ok(());
        }
        let [exhausted, other] = self.labels();
        self.emit_all(span, [(Copy, 1), (LoadCommonConstant, builtin as u32), (IsOp, 0)]);
        self.emit_all(span, [(PopJumpIfFalse, other.0), (PopTop, 0)]);
        if goes_on_if.is_none() {
            self.emit(span, BuildList, 0);
        }
        self.muted += 1;
        self.expression(argument)?;
        self.muted -= 1;
        let start = self.here();
        self.jump(span, ForIter, exhausted);
        match goes_on_if {
            None => self.emit_all(span, [(ListAppend, 2), (Jump, start.0)]),
            Some(truth) => {
                self.emit_all(span, [(ToBool, 0), (if truth { PopJumpIfTrue } else { PopJumpIfFalse }, start.0)])
            }
        }
        self.op(NOWHERE, PopIter);
        goes_on_if.iter().for_each(|truth| self.constant(span, Constant::Bool(!truth)));
        self.jump(span, Jump, end);
        self.place(exhausted);
        self.emit_all(NOWHERE, [(EndFor, 0), (PopIter, 0)]);
        match goes_on_if {
            None => self.emit(span, CallIntrinsic1, Intrinsic1::ListToTuple as u32),
            Some(truth) => self.constant(span, Constant::Bool(truth)),
        }
        self.jump(span, Jump, end);
        self.place(other);
        Ok(())
    }
}
