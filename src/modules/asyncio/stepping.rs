//! Running a task's coroutine from one `await` to the next.

use super::future::Future;
use super::running::Running;
use super::task::Task;
use super::{Asyncio, call_in_context, cancelled_error, invalid_state, loop_of};
use crate::interp::generator::Generator;
use crate::object::{Members, Sent, check_stack};
use crate::prelude::*;
use crate::types::NativeFunction;
use crate::types::context::Context;
use crate::types::exception::take_return_value;

// The two callbacks are bound to a task like methods, but are not attributes of its class.

#[methods(STEP)]
impl Task {
    /// Runs the coroutine to its next `await`, first raising an exception in it if one is given.
    #[method]
    fn task_step(&self, exception: Option<&BaseException>) -> PyResult<()> {
        if self.done() {
            let exception = exception.map_or(none().as_object(), |exception| exception).repr()?;
            return Err(invalid_state(format_args!("__step(): already done: {} {exception}", self.repr()?)));
        }
        let running = Running::of(&*self.get_loop()?)?;
        running.enter(self)?;
        let outcome = self.advance(exception).map_err(Raised::take);
        running.leave(self)?;
        outcome.map_err(|exception| exception.restore())
    }
}

#[methods(WAKE_UP)]
impl Task {
    /// Goes on, now that the awaited future is done.
    #[method]
    fn task_wakeup(&self, future: &Object) -> PyResult<()> {
        Asyncio::future_discard_from_awaited_by(future, self)?;
        let result = Future::exactly(future).map_or_else(|| future.call_method(name!("result"), &[]), Future::result);
        self.task_step(result.map_err(Raised::take).err().as_deref())
    }
}

impl Task {
    fn callback(&self, only_member: &'static Members) -> PyResult<Owned<NativeFunction>> {
        NativeFunction::of_only_method(only_member, self)
    }

    pub(super) fn step_soon(&self, exception: Option<&BaseException>) -> PyResult<()> {
        let (event_loop, step, context) = (self.get_loop()?, self.callback(&STEP)?, self.context.get_or_none());
        match exception {
            Some(exception) => call_in_context(&event_loop, name!("call_soon"), &[&step, exception, &context]),
            None => call_in_context(&event_loop, name!("call_soon"), &[&step, &context]),
        }
    }

    /// Takes the first step at once, in place of whatever task is running.
    pub(super) fn start_eagerly(&self) -> PyResult<()> {
        let (running, context) = (Running::of(&*self.get_loop()?)?, self.context.get_or_none());
        let context =
            context.exact::<Context>().ok_or_else(|| raise!(TypeError, "an instance of Context was expected"))?;
        context.enter()?;
        let interrupted = running.task.replace(self.to_object());
        let outcome = self.advance(None);
        running.task.set(interrupted);
        if self.done() {
            self.coroutine.set(None);
        }
        context.exit().and(outcome)
    }

    /// Asks the awaited future, if there is one, to cancel, and tells whether it did.
    pub(super) fn cancel_awaited(&self, message: &Object) -> PyResult<bool> {
        // Tasks can await one another in a chain of any length.
        check_stack(" while cancelling a task")?;
        self.awaited.get().map_or(Ok(false), |awaited| awaited.call_method(name!("cancel"), &[message])?.is_true())
    }

    fn advance(&self, exception: Option<&BaseException>) -> PyResult<()> {
        let mut exception = exception.map(BaseException::retain);
        if self.must_cancel.take() {
            let class = cancelled_error()?;
            exception =
                Some(exception.filter(|it| it.has_type(&class)).map_or_else(|| self._make_cancelled_error(), Ok)?);
        }
        self.awaited.set(None);
        let coroutine = self.coroutine.get().ok_or_else(|| raise!(RuntimeError, "uninitialized Task object"))?;
        let outcome = match exception {
            None => coroutine.send(none()),
            Some(exception) => match coroutine.call_method(name!("throw"), &[&exception]) {
                Ok(yielded) => Ok(Sent::Yielded(yielded)),
                Err(raised) => take_return_value(raised).map(Sent::Returned),
            },
        };
        match outcome {
            Ok(Sent::Yielded(yielded)) => self.suspend(&yielded),
            // The coroutine asked for its own cancellation, and ended before that could be thrown in.
            Ok(Sent::Returned(_)) if self.must_cancel.take() => {
                Future::cancel(self, self.cancel_message.get().as_deref()).map(drop)
            }
            Ok(Sent::Returned(result)) => self.set_result(&result),
            Err(raised) => self.fail(raised.take()),
        }
    }

    fn fail(&self, exception: Owned<BaseException>) -> PyResult<()> {
        if exception.has_type(&*cancelled_error()?) {
            self.cancellation.set(exception);
            return Future::cancel(self, None).map(drop);
        }
        self.set_exception(&exception)?;
        let ends_loop = exception.has_type(exc::KeyboardInterrupt) || exception.has_type(exc::SystemExit);
        if ends_loop { Err(exception.restore()) } else { Ok(()) }
    }

    /// Arranges for the next step, after the coroutine has yielded something.
    fn suspend(&self, yielded: &Object) -> PyResult<()> {
        if yielded.is_none() {
            return self.step_soon(None);
        }
        let is_blocking = match Future::exactly(yielded) {
            Some(future) => Some(future.is_blocking.get()),
            None => {
                let flag = yielded.find_attr(name!("_asyncio_future_blocking"))?.filter(|flag| !flag.is_none());
                flag.map(|flag| flag.is_true()).transpose()?
            }
        };
        let (task, shown) = (|| self.repr(), || yielded.repr());
        let complaint = match is_blocking {
            Some(_) if !self.event_loop.holds(&*loop_of(yielded)?) => {
                raise!(RuntimeError, "Task {} got Future {} attached to a different loop", task()?, shown()?)
            }
            Some(true) if yielded.is(self) => raise!(RuntimeError, "Task cannot await on itself: {}", task()?),
            Some(true) => return self.wait_for(yielded),
            Some(false) => {
                raise!(RuntimeError, "yield was used instead of yield from in task {} with {}", task()?, shown()?)
            }
            None if yielded.is_a::<Generator>() => {
                let mistake = "yield was used instead of yield from for generator";
                raise!(RuntimeError, "{mistake} in task {} with {}", task()?, shown()?)
            }
            None => raise!(RuntimeError, "Task got bad yield: {}", shown()?),
        };
        self.step_soon(Some(&complaint.take()))
    }

    fn wait_for(&self, future: &Object) -> PyResult<()> {
        Asyncio::future_add_to_awaited_by(future, self)?;
        let (wake_up, context) = (self.callback(&WAKE_UP)?, self.context.get_or_none());
        if let Some(future) = Future::exactly(future) {
            future.is_blocking.set(false);
            future.add_done_callback(&wake_up, Some(&context))?;
        } else {
            future.set_attr(name!("_asyncio_future_blocking"), Bool::of(false))?;
            call_in_context(future, name!("add_done_callback"), &[&wake_up, &context])?;
        }
        self.awaited.set(future.retain());
        if self.must_cancel.get() && self.cancel_awaited(&self.cancel_message.get_or_none())? {
            self.must_cancel.set(false);
        }
        Ok(())
    }
}
