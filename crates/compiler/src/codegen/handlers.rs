//! `try`, `with`, and the handlers that suspension needs.
//!
//! `SETUP_*` and `POP_BLOCK` only mark what a handler covers. They end up in the exception table, not in the code.

use rvm_bytecode::{Intrinsic1, Intrinsic2, Opcode::*, ResumePoint, SpecialMethod};

use super::Generator;
use super::nesting::Nesting;
use crate::ast::{ExceptHandler, Span, Stmt, WithItem};
use crate::flow::{Instruction, Label, NOWHERE};
use crate::{Error, Result};

/// The argument of `GET_AWAITABLE`, which only shows in its error message.
#[derive(Clone, Copy)]
pub enum Awaited {
    Expression,
    Enter,
    Exit,
}

impl<'a> Generator<'a> {
    /// Starts a handler: makes the exception the current one, until `cleanup` or the code undoes that.
    fn begin_handler(&mut self, span: Span, handler: Label, cleanup: Label) {
        self.place(handler);
        self.jump(span, SetupCleanup, cleanup);
        self.op(span, PushExcInfo);
    }

    /// Where an exception within a handler goes, to restore the one from before.
    fn place_cleanup(&mut self, cleanup: Label) {
        self.place(cleanup);
        self.emit_all(NOWHERE, [(Copy, 3), (PopExcept, 0), (Reraise, 1)]);
    }

    pub(super) fn try_finally(
        &mut self,
        span: Span,
        block: &'a [Stmt],
        guarded: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if block.is_empty() {
            return guarded(self);
        }
        let [handler, cleanup, end] = self.labels();
        self.jump(span, SetupFinally, handler);
        self.nested(span, Nesting::Guarded(block), guarded)?;
        self.op(NOWHERE, PopBlock);
        self.statements(block)?;
        self.jump(NOWHERE, JumpNoInterrupt, end);

        self.begin_handler(NOWHERE, handler, cleanup);
        self.muted += 1;
        self.nested(NOWHERE, Nesting::Finally, |this| this.statements(block))?;
        self.muted -= 1;
        self.emit(NOWHERE, Reraise, 0);
        self.place_cleanup(cleanup);
        self.place(end);
        Ok(())
    }

    fn try_body(&mut self, span: Span, body: &'a [Stmt], handler: Label) -> Result<()> {
        self.jump(span, SetupFinally, handler);
        self.nested(span, Nesting::Try, |this| this.statements(body))?;
        self.op(NOWHERE, PopBlock);
        Ok(())
    }

    pub(super) fn try_except(
        &mut self,
        span: Span,
        body: &'a [Stmt],
        clauses: &'a [ExceptHandler],
        orelse: &'a [Stmt],
    ) -> Result<()> {
        if clauses.is_empty() {
            return self.statements(body);
        }
        let [handler, cleanup, end] = self.labels();
        self.try_body(span, body, handler)?;
        self.statements(orelse)?;
        self.jump(NOWHERE, JumpNoInterrupt, end);

        self.begin_handler(NOWHERE, handler, cleanup);
        self.nested(span, Nesting::Plain, |this| {
            for (index, clause) in clauses.iter().enumerate() {
                if clause.r#type.is_none() && index + 1 < clauses.len() {
                    return Err(Error::syntax("default 'except:' must be last", clause.span));
                }
                this.except_clause(clause, end)?;
            }
            Ok(())
        })?;
        self.emit(NOWHERE, Reraise, 0);
        self.place_cleanup(cleanup);
        self.place(end);
        Ok(())
    }

    fn except_clause(
        &mut self,
        ExceptHandler { r#type, name, body, span }: &'a ExceptHandler,
        end: Label,
    ) -> Result<()> {
        let (span, [failed, next]) = (*span, self.labels());
        if let Some(class) = r#type {
            self.expression(class)?;
            self.op(span, CheckExcMatch);
            self.jump(span, PopJumpIfFalse, next);
        }
        if let Some(name) = name {
            self.store(span, name);
            self.jump(span, SetupCleanup, failed);
        } else {
            self.op(span, PopTop);
        }
        self.nested(span, Nesting::Handler(name.as_ref()), |this| this.statements(body))?;
        name.iter().for_each(|_| self.op(NOWHERE, PopBlock));
        self.emit_all(NOWHERE, [(PopBlock, 0), (PopExcept, 0)]);
        name.iter().for_each(|name| self.clear(NOWHERE, name));
        self.jump(NOWHERE, JumpNoInterrupt, end);
        if let Some(name) = name {
            self.place(failed);
            self.clear(NOWHERE, name);
            self.emit(NOWHERE, Reraise, 1);
        }
        self.place(next);
        Ok(())
    }

    /// While the clauses run, the stack holds the original group, a list of what is to be raised, and what is unhandled.
    pub(super) fn try_except_star(
        &mut self,
        span: Span,
        body: &'a [Stmt],
        clauses: &'a [ExceptHandler],
        orelse: &'a [Stmt],
    ) -> Result<()> {
        let Some(first) = clauses.first() else { return self.statements(body) };
        let [handler, gathered, reraise, cleanup, succeeded, end] = self.labels();
        self.try_body(span, body, handler)?;
        self.jump(NOWHERE, JumpNoInterrupt, succeeded);

        self.begin_handler(NOWHERE, handler, cleanup);
        self.emit_all(first.span, [(BuildList, 0), (Copy, 2)]);
        self.nested(span, Nesting::GroupHandlers, |this| {
            clauses.iter().try_for_each(|clause| this.group_clause(clause))
        })?;
        self.emit(NOWHERE, ListAppend, 1);
        self.jump(NOWHERE, JumpNoInterrupt, gathered);

        self.place(gathered);
        self.emit_all(NOWHERE, [(CallIntrinsic2, Intrinsic2::PrepareReraiseStar as u32), (Copy, 1)]);
        self.jump(NOWHERE, PopJumpIfNotNone, reraise);
        self.emit_all(NOWHERE, [(PopTop, 0), (PopBlock, 0), (PopExcept, 0)]);
        self.jump(NOWHERE, JumpNoInterrupt, end);
        self.place(reraise);
        self.emit_all(NOWHERE, [(PopBlock, 0), (Swap, 2), (PopExcept, 0), (Reraise, 0)]);
        self.place_cleanup(cleanup);

        self.place(succeeded);
        self.statements(orelse)?;
        self.place(end);
        Ok(())
    }

    fn group_clause(&mut self, ExceptHandler { r#type, name, body, span }: &'a ExceptHandler) -> Result<()> {
        let (span, [failed, handled, unmatched, next]) = (*span, self.labels());
        let Some(class) = r#type else { return Err(Error::syntax("expected one or more exception types", span)) };
        self.expression(class)?;
        self.emit_all(span, [(CheckEgMatch, 0), (Copy, 1)]);
        self.jump(span, PopJumpIfNone, unmatched);
        match name {
            Some(name) => self.store(span, name),
            None => self.op(span, PopTop),
        }
        self.jump(span, SetupCleanup, failed);
        self.nested(span, Nesting::Handler(name.as_ref()), |this| this.statements(body))?;
        self.op(NOWHERE, PopBlock);
        name.iter().for_each(|name| self.clear(NOWHERE, name));
        self.jump(NOWHERE, JumpNoInterrupt, handled);

        self.place(failed);
        name.iter().for_each(|name| self.clear(NOWHERE, name));
        self.emit_all(NOWHERE, [(ListAppend, 3), (PopTop, 0)]);
        self.jump(NOWHERE, JumpNoInterrupt, next);
        self.place(handled);
        self.op(NOWHERE, Nop);
        self.jump(NOWHERE, JumpNoInterrupt, next);
        self.place(unmatched);
        self.op(span, PopTop);
        self.place(next);
        Ok(())
    }

    /// While the body runs, the stack holds `__exit__` and its receiver.
    pub(super) fn with(&mut self, items: &'a [WithItem], body: &'a [Stmt], is_async: bool) -> Result<()> {
        let [WithItem { context_expr, optional_vars }, rest @ ..] = items else { return self.statements(body) };
        let (span, [handler, cleanup, suppressed, handled, end]) = (context_expr.span, self.labels());
        let (enter, exit) = match is_async {
            true => (SpecialMethod::AsyncEnter, SpecialMethod::AsyncExit),
            false => (SpecialMethod::Enter, SpecialMethod::Exit),
        };
        self.expression(context_expr)?;
        self.emit_all(span, [(Copy, 1), (LoadSpecial, exit as u32), (Swap, 2), (Swap, 3)]);
        self.emit_all(span, [(LoadSpecial, enter as u32), (Call, 0)]);
        if is_async {
            self.await_top(span, Awaited::Enter);
        }
        self.jump(span, SetupWith, handler);
        self.nested(span, Nesting::With { is_async, span }, |this| {
            match optional_vars {
                Some(target) => this.expression(target)?,
                None => this.op(span, PopTop),
            }
            this.with(rest, body, is_async)
        })?;
        self.op(if is_async { span } else { NOWHERE }, PopBlock);
        self.exit_normally(span, is_async);
        self.jump(span, Jump, end);

        self.begin_handler(span, handler, cleanup);
        self.op(span, WithExceptStart);
        if is_async {
            self.await_top(span, Awaited::Exit);
        }
        self.op(NOWHERE, ToBool);
        self.jump(NOWHERE, PopJumpIfTrue, suppressed);
        self.emit(NOWHERE, Reraise, 2);
        self.place(suppressed);
        self.emit_all(NOWHERE, [(PopTop, 0), (PopBlock, 0), (PopExcept, 0), (PopTop, 0), (PopTop, 0), (PopTop, 0)]);
        self.jump(NOWHERE, JumpNoInterrupt, handled);
        self.place_cleanup(cleanup);
        self.place(handled);
        self.place(end);
        Ok(())
    }

    pub(super) fn exit_normally(&mut self, span: Span, is_async: bool) {
        (0..3).for_each(|_| self.none(span));
        self.emit(span, Call, 3);
        if is_async {
            self.await_top(span, Awaited::Exit);
        }
        self.op(span, PopTop);
    }

    pub(super) fn await_top(&mut self, span: Span, what: Awaited) {
        self.emit(span, GetAwaitable, what as u32);
        self.delegate(span, ResumePoint::AfterAwait);
    }

    /// Awaits the next item of an asynchronous iterator. Returns the label that `END_ASYNC_FOR` refers to.
    pub(super) fn await_next(&mut self, span: Span, exhausted: Label) -> Label {
        self.jump(span, SetupFinally, exhausted);
        self.op(span, GetAnext);
        let send = self.delegate(span, ResumePoint::AfterAwait);
        self.op(span, PopBlock);
        send
    }

    /// Runs the iterator on top of the stack to its end, and leaves its result. Returns the start of the loop.
    pub(super) fn delegate(&mut self, span: Span, resume: ResumePoint) -> Label {
        self.none(span);
        let (send, [thrown, end]) = (self.here(), self.labels());
        self.jump(span, Send, end);
        self.jump(span, SetupFinally, thrown);
        self.emit(span, YieldValue, 1);
        self.op(NOWHERE, PopBlock);
        self.emit(span, Resume, resume as u32);
        self.jump(span, JumpNoInterrupt, send);
        self.place(thrown);
        self.op(span, CleanupThrow);
        self.place(end);
        self.op(span, EndSend);
        send
    }

    pub(super) fn yield_top(&mut self, span: Span) {
        if self.scope().is_generator && self.scope().is_coroutine {
            self.emit(span, CallIntrinsic1, Intrinsic1::AsyncGenWrap as u32);
        }
        self.emit_all(span, [(YieldValue, 0), (Resume, ResumePoint::AfterYield as u32)]);
    }

    /// Ends a generator, and covers all of it with the handler that turns `StopIteration` into `RuntimeError`.
    pub(super) fn finish_generator(&mut self) {
        let handler = self.label();
        self.prepend(0, vec![Instruction::new(SetupCleanup, handler.0, NOWHERE)]);
        self.return_at_end(true);
        self.place(handler);
        self.emit_all(NOWHERE, [(CallIntrinsic1, Intrinsic1::StopIterationError as u32), (Reraise, 1)]);
    }
}
