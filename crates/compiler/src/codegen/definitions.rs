//! Functions, lambdas, classes, type aliases and type parameters.

use std::rc::Rc;

use rvm_bytecode::{Code, Constant, FunctionAttribute, Intrinsic1, Intrinsic2, Opcode::*, code_flag, local_kind};

use super::nesting::Nesting;
use super::unit::UnitKind;
use super::{Generator, count, line_start};
use crate::ast::{Arguments, Expr, ExprKind, Name, Span, Stmt, StmtKind, TypeParam, TypeParamKind};
use crate::docstring::{dedent, docstring};
use crate::flow::NOWHERE;
use crate::scopes::{CLASS, CLASS_DICT, CONDITIONAL_ANNOTATIONS, ScopeId, ScopeKind, Storage};
use crate::{Error, Result};

/// What is on the stack for a function that is about to be made, from the bottom up.
pub type Attributes = Vec<FunctionAttribute>;

fn first_line(stmt: &Stmt, decorators: &[Expr]) -> i32 {
    decorators.first().map_or(stmt.span.line, |decorator| decorator.span.line)
}

impl<'a> Generator<'a> {
    pub(super) fn make_function(&mut self, span: Span, code: Code, mut attributes: Attributes) {
        let free = code.local_kinds.iter().rev().take_while(|&kind| kind & local_kind::FREE != 0).count();
        if free > 0 {
            code.local_names[code.local_names.len() - free..].iter().for_each(|name| self.load_closure(span, name));
            self.emit(span, BuildTuple, count(free));
            attributes.push(FunctionAttribute::Closure);
        }
        self.constant(span, Constant::Code(Rc::new(code)));
        self.op(span, MakeFunction);
        attributes.into_iter().rev().for_each(|attribute| self.emit(span, SetFunctionAttribute, attribute as u32));
    }

    fn defaults(&mut self, span: Span, arguments: &'a Arguments) -> Result<Attributes> {
        let mut attributes = Attributes::new();
        if !arguments.defaults.is_empty() {
            self.expressions(&arguments.defaults)?;
            self.emit(span, BuildTuple, count(arguments.defaults.len()));
            attributes.push(FunctionAttribute::Defaults);
        }
        for (parameter, default) in arguments.kwonlyargs.iter().zip(&arguments.kw_defaults) {
            if let Some(default) = default {
                self.string(span, &self.mangled(&parameter.arg));
                self.expression(default)?;
            }
        }
        if let keywords @ 1.. = arguments.kw_defaults.iter().flatten().count() {
            self.emit(span, BuildMap, count(keywords));
            attributes.push(FunctionAttribute::KeywordDefaults);
        }
        Ok(attributes)
    }

    fn set_signature(&mut self, arguments: &Arguments) {
        let tables = &mut self.unit.tables;
        tables.positional_only_count = count(arguments.posonlyargs.len());
        tables.argument_count = tables.positional_only_count + count(arguments.args.len());
        tables.keyword_only_count = count(arguments.kwonlyargs.len());
        tables.flags |= arguments.vararg.as_ref().map_or(0, |_| code_flag::VARARGS);
        tables.flags |= arguments.kwarg.as_ref().map_or(0, |_| code_flag::VARKEYWORDS);
    }

    fn decorate_and_store(&mut self, span: Span, decorators: &[Expr], name: &Name) {
        decorators.iter().rev().for_each(|decorator| self.emit(decorator.span, Call, 0));
        self.store(span, name);
    }

    pub(super) fn function(&mut self, stmt: &'a Stmt) -> Result<()> {
        let (StmtKind::FunctionDef { name, args, body, decorator_list, returns, type_params, .. }
        | StmtKind::AsyncFunctionDef { name, args, body, decorator_list, returns, type_params, .. }) = &stmt.kind
        else {
            unreachable!("the caller has matched a function")
        };
        let (span, line) = (stmt.span, first_line(stmt, decorator_list));
        self.expressions(decorator_list)?;
        let mut attributes = self.defaults(span, args)?;
        // The defaults are computed outside the scope of the type parameters, and passed into it.
        let passed = count(attributes.len());
        if !type_params.is_empty() {
            if passed == 2 {
                self.emit(span, Swap, 2);
            }
            self.enter_generic(stmt, name, line);
            self.unit.tables.argument_count = passed;
            self.type_parameters(type_params)?;
            (0..passed).for_each(|index| self.emit(span, LoadFast, index));
        }
        attributes.extend(self.function_annotations(stmt, args, returns.as_deref())?);

        self.enter(UnitKind::Function, self.scopes.opened_by(stmt, ScopeKind::Function), name.clone(), line);
        self.set_signature(args);
        self.function_body(body)?;
        let code = self.leave()?;
        self.make_function(span, code, attributes);

        if !type_params.is_empty() {
            self.emit_all(span, [(Swap, 2), (CallIntrinsic2, Intrinsic2::SetFunctionTypeParams as u32)]);
            self.leave_generic(span, passed)?;
        }
        self.decorate_and_store(span, decorator_list, name);
        Ok(())
    }

    fn function_body(&mut self, mut body: &'a [Stmt]) -> Result<()> {
        if let Some((text, _)) = docstring(body) {
            self.unit.tables.constants.add(Constant::Str(dedent(text.as_bytes()).into()));
            self.unit.tables.flags |= code_flag::HAS_DOCSTRING;
            body = &body[1..];
        }
        if self.scope().is_generator || self.scope().is_coroutine {
            self.nested(NOWHERE, Nesting::Plain, |this| this.statements(body))?;
            self.finish_generator();
        } else {
            self.statements(body)?;
            self.return_at_end(true);
        }
        Ok(())
    }

    pub(super) fn lambda(&mut self, expr: &Expr, arguments: &'a Arguments, body: &'a Expr) -> Result<()> {
        let attributes = self.defaults(expr.span, arguments)?;
        self.enter(
            UnitKind::Lambda,
            self.scopes.opened_by(expr, ScopeKind::Function),
            "<lambda>".into(),
            expr.span.line,
        );
        self.set_signature(arguments);
        self.expression(body)?;
        if !self.scope().is_generator {
            self.op(body.span, ReturnValue);
        }
        self.return_at_end(!self.scope().is_generator);
        let code = self.leave()?;
        self.make_function(expr.span, code, attributes);
        Ok(())
    }

    pub(super) fn class(&mut self, stmt: &'a Stmt) -> Result<()> {
        let StmtKind::ClassDef { name, bases, keywords, body, decorator_list, type_params } = &stmt.kind else {
            unreachable!("the caller has matched a class")
        };
        let (span, line) = (stmt.span, first_line(stmt, decorator_list));
        let is_generic = !type_params.is_empty();
        super::calls::check_keywords(keywords)?;
        self.expressions(decorator_list)?;
        if is_generic {
            self.enter_generic(stmt, name, line);
            self.type_parameters(type_params)?;
            self.store(span, &".type_params".into());
        }
        self.enter(UnitKind::Class, self.scopes.opened_by(stmt, ScopeKind::Class), name.clone(), line);
        self.class_body(line, body, is_generic)?;
        let code = self.leave()?;
        self.emit_all(span, [(LoadBuildClass, 0), (PushNull, 0)]);
        self.make_function(span, code, Attributes::new());
        self.string(span, name);
        if is_generic {
            let base = ".generic_base".into();
            self.load(span, &".type_params".into());
            self.emit(span, CallIntrinsic1, Intrinsic1::SubscriptGeneric as u32);
            self.store(span, &base);
            self.call_with(span, 2, bases, Some(&base), keywords)?;
            self.leave_generic(span, 0)?;
        } else {
            self.call_with(span, 2, bases, None, keywords)?;
        }
        self.decorate_and_store(span, decorator_list, name);
        Ok(())
    }

    fn class_body(&mut self, line: i32, body: &'a [Stmt], is_generic: bool) -> Result<()> {
        let span = line_start(line);
        self.load(span, &"__name__".into());
        self.store(span, &"__module__".into());
        self.string(span, &self.unit.tables.qualified_name.clone());
        self.store(span, &"__qualname__".into());
        self.constant(span, Constant::int(line));
        self.store(span, &"__firstlineno__".into());
        if is_generic {
            self.load(span, &".type_params".into());
            self.store(span, &"__type_params__".into());
        }
        for (cell, opcode) in [(CLASS_DICT, LoadLocals), (CONDITIONAL_ANNOTATIONS, BuildSet)] {
            if self.scope().provides(cell) {
                let index = self.cell_index(&cell.into(), Storage::Cell);
                self.emit_all(span, [(opcode, 0), (StoreDeref, index)]);
            }
        }
        self.namespace_body(span, body)?;

        let mut attributes = std::mem::take(&mut self.unit.static_attributes);
        attributes.sort_unstable();
        attributes.dedup();
        self.strings(NOWHERE, &attributes);
        self.store(NOWHERE, &"__static_attributes__".into());
        if self.scope().provides(CLASS_DICT) {
            self.load_closure(NOWHERE, &CLASS_DICT.into());
            self.store(NOWHERE, &"__classdictcell__".into());
        }
        if self.scope().provides(CLASS) {
            self.load_closure(NOWHERE, &CLASS.into());
            self.emit(NOWHERE, Copy, 1);
            self.store(NOWHERE, &"__classcell__".into());
        }
        self.return_at_end(!self.scope().provides(CLASS));
        Ok(())
    }

    pub(super) fn type_alias(
        &mut self,
        stmt: &Stmt,
        target: &Expr,
        parameters: &'a [TypeParam],
        value: &'a Expr,
    ) -> Result<()> {
        let ExprKind::Name { id: name, .. } = &target.kind else { unreachable!("the tree is valid") };
        let span = stmt.span;
        if parameters.is_empty() {
            self.string(span, name);
            self.none(span);
        } else {
            self.enter_generic(stmt, name, span.line);
            self.string(span, name);
            self.type_parameters(parameters)?;
        }
        self.lazy_value(span, self.scopes.opened_by(stmt, ScopeKind::TypeAlias), name, |this| this.expression(value))?;
        self.emit_all(span, [(BuildTuple, 3), (CallIntrinsic1, Intrinsic1::TypeAlias as u32)]);
        if !parameters.is_empty() {
            self.leave_generic(span, 0)?;
        }
        self.store(span, name);
        Ok(())
    }

    fn enter_generic(&mut self, stmt: &Stmt, name: &Name, line: i32) {
        let scope = self.scopes.opened_by(stmt, ScopeKind::TypeParameters);
        self.enter(UnitKind::Types, scope, format!("<generic parameters of {name}>").into(), line);
    }

    /// Returns the definition from the scope of its type parameters, and calls that with the `passed` values on the stack.
    fn leave_generic(&mut self, span: Span, passed: u32) -> Result<()> {
        self.return_at_end(false);
        let code = self.leave()?;
        self.make_function(span, code, Attributes::new());
        match passed {
            0 => self.emit_all(span, [(PushNull, 0), (Call, 0)]),
            _ => self.emit_all(span, [(Swap, passed + 1), (Call, passed - 1)]),
        }
        Ok(())
    }

    /// Binds the parameters, and leaves a tuple of them.
    fn type_parameters(&mut self, parameters: &'a [TypeParam]) -> Result<()> {
        let mut needs_default = false;
        for parameter in parameters {
            let (span, name) = (parameter.span, parameter.name());
            self.string(span, name);
            let (create, default) = match &parameter.kind {
                TypeParamKind::TypeVar { bound: Some(bound), default_value, .. } => {
                    self.type_variable_part(name, bound, false)?;
                    let intrinsic = match bound.kind {
                        ExprKind::Tuple { .. } => Intrinsic2::TypeVarWithConstraints,
                        _ => Intrinsic2::TypeVarWithBound,
                    };
                    ((CallIntrinsic2, intrinsic as u32), default_value)
                }
                TypeParamKind::TypeVar { default_value, .. } => {
                    ((CallIntrinsic1, Intrinsic1::TypeVar as u32), default_value)
                }
                TypeParamKind::ParamSpec { default_value, .. } => {
                    ((CallIntrinsic1, Intrinsic1::ParamSpec as u32), default_value)
                }
                TypeParamKind::TypeVarTuple { default_value, .. } => {
                    ((CallIntrinsic1, Intrinsic1::TypeVarTuple as u32), default_value)
                }
            };
            self.emit_all(span, [create]);
            if let Some(default) = default {
                needs_default = true;
                self.type_variable_part(name, default, matches!(parameter.kind, TypeParamKind::TypeVarTuple { .. }))?;
                self.emit(span, CallIntrinsic2, Intrinsic2::SetTypeParamDefault as u32);
            } else if needs_default {
                let message = format!("non-default type parameter '{name}' follows default type parameter");
                return Err(Error::syntax(message, span));
            }
            self.emit(span, Copy, 1);
            self.store(span, name);
        }
        self.emit(parameters[0].span, BuildTuple, count(parameters.len()));
        Ok(())
    }

    fn type_variable_part(&mut self, name: &Name, value: &'a Expr, may_be_starred: bool) -> Result<()> {
        let scope = self.scopes.opened_by(value, ScopeKind::TypeVariable);
        self.lazy_value(value.span, scope, name, |this| match may_be_starred {
            true => this.type_expression(value.span, value),
            false => this.expression(value),
        })
    }

    /// Makes a function that computes a value on demand, by default in the format `VALUE`.
    fn lazy_value(
        &mut self,
        span: Span,
        scope: ScopeId,
        name: &Name,
        value: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.constant(span, Constant::tuple([Constant::int(1)]));
        let code = self.evaluator(span, scope, name.clone(), value)?;
        self.make_function(span, code, vec![FunctionAttribute::Defaults]);
        Ok(())
    }
}
