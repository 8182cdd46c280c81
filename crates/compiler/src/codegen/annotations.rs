//! Annotations, which are compiled into `__annotate__` functions that run on demand.

use rvm_bytecode::{Code, CommonConstant, Comparison, Constant, FunctionAttribute, Opcode::*};

use super::definitions::Attributes;
use super::unit::UnitKind;
use super::{Generator, count};
use crate::ast::{Arguments, Expr, ExprKind, Name, Span, Stmt};
use crate::scopes::{CONDITIONAL_ANNOTATIONS, ScopeId, ScopeKind, Storage};
use crate::{Result, unparse};

/// `annotationlib.Format.VALUE_WITH_FAKE_GLOBALS`, the last format that compiled code provides.
const LAST_FORMAT: u8 = 2;

/// The annotation of a variable in a module or class.
pub struct Deferred<'a> {
    span: Span,
    name: &'a Name,
    annotation: &'a Expr,
    /// What the statement adds to `__conditional_annotations__`, if it might not run.
    condition: Option<u32>,
}

impl<'a> Generator<'a> {
    /// The code of a function that takes a format, and returns what `value` computes.
    pub(super) fn evaluator(
        &mut self,
        span: Span,
        scope: ScopeId,
        name: Name,
        value: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Code> {
        self.enter(UnitKind::Types, scope, name, span.line);
        (self.unit.tables.argument_count, self.unit.tables.positional_only_count) = (1, 1);
        let supported = self.label();
        self.emit(span, LoadFast, 0);
        self.constant(span, Constant::int(LAST_FORMAT));
        self.emit(span, CompareOp, Comparison::Greater.encode());
        self.jump(span, PopJumpIfFalse, supported);
        self.emit_all(span, [(LoadCommonConstant, CommonConstant::NotImplementedError as u32), (RaiseVarargs, 1)]);
        self.place(supported);
        value(self)?;
        self.op(span, ReturnValue);
        self.leave()
    }

    fn annotate_function(
        &mut self,
        span: Span,
        scope: ScopeId,
        value: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut code = self.evaluator(span, scope, "__annotate__".into(), value)?;
        // Until now, the parameter had a name that no annotation could mention.
        code.local_names[0] = "format".into();
        self.make_function(span, code, Attributes::new());
        Ok(())
    }

    /// Computes a type, which may be an unpacked `*Ts`.
    pub(super) fn type_expression(&mut self, span: Span, expr: &'a Expr) -> Result<()> {
        let ExprKind::Starred { value, .. } = &expr.kind else { return self.expression(expr) };
        self.expression(value)?;
        self.emit(span, UnpackSequence, 1);
        Ok(())
    }

    fn annotation_text(&mut self, annotation: &Expr) -> Result<()> {
        self.constant(annotation.span, Constant::Str(unparse(annotation, self.host)?.0.into()));
        Ok(())
    }

    pub(super) fn function_annotations(
        &mut self,
        stmt: &Stmt,
        arguments: &'a Arguments,
        returns: Option<&'a Expr>,
    ) -> Result<Option<FunctionAttribute>> {
        let Arguments { posonlyargs, args, vararg, kwonlyargs, kwarg, .. } = arguments;
        let parameters = args.iter().chain(posonlyargs).chain(vararg).chain(kwonlyargs).chain(kwarg);
        let annotated: Vec<(Name, &Expr)> = parameters
            .filter_map(|parameter| Some((parameter.arg.clone(), parameter.annotation.as_deref()?)))
            .chain(returns.map(|annotation| ("return".into(), annotation)))
            .collect();
        if annotated.is_empty() {
            return Ok(None);
        }
        let span = stmt.span;
        self.annotate_function(span, self.scopes.opened_by(stmt, ScopeKind::Annotation), |this| {
            for (name, annotation) in &annotated {
                this.string(span, &this.mangled(name));
                match this.future.annotations() {
                    true => this.annotation_text(annotation)?,
                    false => this.type_expression(span, annotation)?,
                }
            }
            this.emit(span, BuildMap, count(annotated.len()));
            Ok(())
        })?;
        Ok(Some(FunctionAttribute::Annotate))
    }

    pub(super) fn annotated_assignment(
        &mut self,
        span: Span,
        target: &'a Expr,
        annotation: &'a Expr,
        value: Option<&'a Expr>,
        is_simple: bool,
    ) -> Result<()> {
        if let Some(value) = value {
            self.expression(value)?;
            self.expression(target)?;
        }
        match &target.kind {
            ExprKind::Name { id, .. } if is_simple && !self.scope().kind.is_optimized() => {
                self.note_annotation(span, id, annotation)
            }
            ExprKind::Attribute { value: owner, .. } if value.is_none() => self.evaluate_and_discard(owner),
            ExprKind::Subscript { value: owner, slice, .. } if value.is_none() => {
                self.evaluate_and_discard(owner)?;
                self.evaluate_index(slice)
            }
            ExprKind::Name { .. } | ExprKind::Attribute { .. } | ExprKind::Subscript { .. } => Ok(()),
            _ => Err(super::statements::invalid_target(target, "annotated")),
        }
    }

    fn evaluate_and_discard(&mut self, expr: &'a Expr) -> Result<()> {
        self.expression(expr)?;
        self.op(expr.span, PopTop);
        Ok(())
    }

    fn evaluate_index(&mut self, index: &'a Expr) -> Result<()> {
        self.host.check_stack()?;
        match &index.kind {
            ExprKind::Slice { lower, upper, step } => {
                [lower, upper, step].into_iter().flatten().try_for_each(|part| self.evaluate_and_discard(part))
            }
            ExprKind::Tuple { elts, .. } => elts.iter().try_for_each(|part| self.evaluate_index(part)),
            _ => self.evaluate_and_discard(index),
        }
    }

    fn note_annotation(&mut self, span: Span, name: &'a Name, annotation: &'a Expr) -> Result<()> {
        if self.future.annotations() {
            self.annotation_text(annotation)?;
            self.named(span, LoadName, &"__annotations__".into());
            self.string(span, &self.mangled(name));
            self.op(span, StoreSubscr);
            return Ok(());
        }
        let in_module = self.unit.kind == UnitKind::Module;
        let condition = (in_module || self.unit.conditions > 0).then_some(self.unit.conditional_annotations);
        self.unit.deferred.push(Deferred { span, name, annotation, condition });
        let Some(condition) = condition else { return Ok(()) };
        self.unit.conditional_annotations += 1;
        if in_module {
            self.named(span, LoadName, &CONDITIONAL_ANNOTATIONS.into());
        } else {
            let index = self.cell_index(&CONDITIONAL_ANNOTATIONS.into(), Storage::Cell);
            self.emit(span, LoadDeref, index);
        }
        self.constant(span, Constant::int(condition));
        self.emit_all(span, [(SetAdd, 1), (PopTop, 0)]);
        Ok(())
    }

    /// Defines the `__annotate__` of a module or class, once its body has been seen.
    pub(super) fn deferred_annotations(&mut self, span: Span) -> Result<()> {
        let deferred = std::mem::take(&mut self.unit.deferred);
        let Some(scope) = self.scope().annotations.filter(|_| !deferred.is_empty()) else { return Ok(()) };
        let in_module = self.unit.kind == UnitKind::Module;
        let start = self.unit.instructions.len();
        self.annotate_function(span, scope, |this| {
            this.emit(span, BuildMap, 0);
            deferred.iter().try_for_each(|entry| this.annotation_entry(span, entry, in_module))
        })?;
        self.store(span, &if in_module { "__annotate__" } else { "__annotate_func__" }.into());
        if in_module {
            // A module can be asked for its annotations before it has run to its end.
            let definition = self.unit.instructions.split_off(start);
            self.prepend(1, definition);
        }
        Ok(())
    }

    fn annotation_entry(&mut self, body_span: Span, entry: &Deferred<'a>, in_module: bool) -> Result<()> {
        let (span, skipped) = (entry.span, self.label());
        if let Some(condition) = entry.condition {
            self.constant(span, Constant::int(condition));
            let set = CONDITIONAL_ANNOTATIONS.into();
            let load = match in_module {
                true => (LoadGlobal, self.name_index(&set) << 1),
                false => (LoadDeref, self.cell_index(&set, Storage::Free)),
            };
            self.emit_all(span, [load, (ContainsOp, 0)]);
            self.jump(span, PopJumpIfFalse, skipped);
        }
        self.expression(entry.annotation)?;
        self.emit(span, Copy, 2);
        self.string(span, &self.mangled(entry.name));
        self.op(body_span, StoreSubscr);
        self.place(skipped);
        Ok(())
    }
}
