//! Ending a generator from outside: throwing into it, closing it, and what its finalizer does.

use rvm_bytecode::{ResumePoint, op};

use super::*;
use crate::interp::Traceback;
use crate::interp::monitoring::{self, Event};
use crate::object::check_stack;
use crate::runtime::{self, report_unraisable};

impl Resumable {
    /// Runs `work` on the delegate, with this generator counted as running.
    fn on_behalf<R>(&self, work: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
        check_stack("")?;
        let state = self.state.replace(State::Running);
        let result = work();
        self.state.set(state);
        result
    }

    fn close_delegate(&self, delegate: &Object) -> PyResult<()> {
        self.on_behalf(|| match Self::delegate(delegate) {
            Some(generator) => generator.close().map(drop),
            None => match delegate.find_attr(name!("close")) {
                Ok(close) => close.map_or(Ok(()), |close| close.call(&[]).map(drop)),
                Err(raised) => {
                    report_unraisable(
                        raised,
                        format_args!("Exception ignored while closing generator"),
                        Some(delegate),
                    );
                    Ok(())
                }
            },
        })
    }

    /// `throw`, with its one to three arguments. `closes` says whether a `GeneratorExit` closes the delegate.
    pub(super) fn throw(&self, arguments: &[&Object], closes: bool) -> PyResult<Sent> {
        if let Some((delegate, frame)) = self.delegated_to().zip(self.frame()) {
            let class = arguments[0].downcast::<Type>().unwrap_or(arguments[0].class());
            let outcome = if closes && class.is_subtype(exc::GeneratorExit) {
                self.close_delegate(&delegate).err().map(Err)
            } else {
                let forward = || match Self::delegate(&delegate) {
                    Some(generator) => Ok(Some(generator.yielded(generator.throw(arguments, closes)))),
                    None => Ok(delegate.find_attr(name!("throw"))?.map(|method| method.call(arguments))),
                };
                self.on_behalf(|| {
                    frame.join_chain(thread());
                    let outcome = forward();
                    frame.leave_chain(thread());
                    frame.previous.set(ptr::null());
                    outcome
                })?
            };
            if let Some(outcome) = outcome {
                return outcome.map(Sent::Yielded).or_else(|_| self.resume(Resumption::Throw));
            }
        }
        let _: Raised = exception_to_throw(arguments)?.restore();
        self.resume(Resumption::Throw)
    }

    /// Whether `GeneratorExit` would do nothing but end the frame.
    fn ends_without_running(&self) -> bool {
        let has_no_handler = self.frame().filter(|_| self.is_suspended()).is_some_and(|frame| {
            let next = self.code.units().get(frame.offset() + 1);
            next.is_some_and(|next| next.opcode == op::RESUME && u32::from(next.arg) & ResumePoint::OUTERMOST != 0)
        });
        has_no_handler && !monitoring::is_wanted(Event::Unwind)
            || matches!(self.state.get(), State::Created | State::Finished)
    }

    pub(super) fn closes_without_running(&self) -> bool {
        self.state.get() != State::Delegating && self.ends_without_running()
    }

    pub(super) fn close(&self) -> PyResult<Owned> {
        let delegate_closed = self.delegated_to().map_or(Ok(()), |delegate| self.close_delegate(&delegate));
        if delegate_closed.is_ok() {
            if self.ends_without_running() {
                self.finish_early();
                return ().into_py();
            }
            let _: Raised = raise!(GeneratorExit);
        }
        match self.resume(Resumption::Close).catch(exc::GeneratorExit)? {
            Some(Sent::Yielded(_)) => Err(raise!(RuntimeError, "{} ignored GeneratorExit", self.kind())),
            Some(Sent::Returned(value)) => Ok(value),
            None => ().into_py(),
        }
    }

    pub(in crate::interp) fn finalize(&self) {
        let hook =
            self.origin_or_finalizer.get().filter(|_| self.is_exact::<AsyncGenerator>() && !self.is_closed.get());
        let (doing, result) = match (self.state.get(), hook) {
            (State::Finished, _) => return,
            (_, Some(hook)) => ("finalizing generator", hook.call(&[self])),
            (State::Created, _) if self.is_exact::<Coroutine>() => ("finalizing coroutine", self.warn_unawaited()),
            _ => ("closing generator", self.close()),
        };
        result.map_or_else(|raised| self.report(raised, doing), drop);
    }

    fn report(&self, raised: Raised, doing: &str) {
        let error = raised.take();
        if let Ok(shown) = self.as_object().repr() {
            report_unraisable(error.restore(), format_args!("Exception ignored while {doing} {shown}"), None);
        }
    }

    /// The library's warning tells where the coroutine was made. It may be out of order, as it is during shutdown.
    fn warn_unawaited(&self) -> PyResult<Owned> {
        let library = match runtime::is_finalizing() {
            true => Ok(runtime::importing::loaded(name!("warnings"))),
            false => runtime::import("warnings").catch(exc::ImportError),
        }?;
        if let Some(warn) = library.map_or(Ok(None), |it| it.find_attr(name!("_warn_unawaited_coroutine")))? {
            match warn.call(&[self]) {
                Err(raised) if !raised.is(exc::RuntimeWarning) => self.report(raised, "finalizing coroutine"),
                warned => return warned,
            }
        }
        let message = format!("coroutine '{}' was never awaited", self.qualified_name.get());
        runtime::warn(exc::RuntimeWarning, &message, 1).into_py()
    }
}

/// The arguments of a `throw` method, after checking their number.
pub fn throw_arguments<'a>(method: &str, arguments: &'a [&'a Object]) -> PyResult<&'a [&'a Object]> {
    match arguments.len() {
        0 => return Err(raise!(TypeError, "{method} expected at least 1 argument, got 0")),
        1 => {}
        2 | 3 => {
            let message = format!(
                "the (type, exc, tb) signature of {method}() is deprecated, use the single-arg signature instead."
            );
            runtime::warn(exc::DeprecationWarning, &message, 1)?;
        }
        count => return Err(raise!(TypeError, "{method} expected at most 3 arguments, got {count}")),
    }
    Ok(arguments)
}

pub fn exception_to_throw(arguments: &[&Object]) -> PyResult<Owned<BaseException>> {
    let [first, value, traceback] = [0, 1, 2].map(|index| arguments.get(index).and_then(|it| it.unless_none()));
    if traceback.is_some_and(|it| !it.is_exact::<Traceback>()) {
        return Err(raise!(TypeError, "throw() third argument must be a traceback object"));
    }
    let first = first.unwrap_or(none());
    let exception =
        match (first.downcast::<Type>().filter(|it| it.is_exception_class()), first.downcast::<BaseException>()) {
            (Some(class), _) => class.exception_for(value).unwrap_or_else(Raised::take),
            (_, Some(_)) if value.is_some() => {
                return Err(raise!(TypeError, "instance exception may not have a separate value"));
            }
            (_, Some(exception)) => exception.retain(),
            _ => {
                let expected = "exceptions must be classes or instances deriving from BaseException";
                return Err(raise!(TypeError, "{expected}, not {}", first.type_name()));
            }
        };
    traceback.inspect(|traceback| exception.traceback.set(traceback.to_object()));
    Ok(exception)
}
