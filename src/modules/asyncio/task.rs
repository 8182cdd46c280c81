//! `Task`: a future whose outcome is that of a coroutine.

use std::cell::Cell;

use super::future::Future;
use super::{Common, running};
use crate::interp::generator::Coroutine;
use crate::object::state;
use crate::prelude::*;
use crate::runtime::import_from;
use crate::types::context::Context;

#[layout]
pub struct Task {
    base: Future,
    pub(super) coroutine: Field,
    pub(super) context: Field,
    /// The future that the coroutine is waiting for.
    pub(super) awaited: Field,
    /// Missing while the task is only known by its number.
    name: Field,
    number: Cell<Option<u64>>,
    /// How many requests to cancel have not been taken back.
    cancel_requests: Cell<usize>,
    /// Whether the next step throws `CancelledError` into the coroutine.
    pub(super) must_cancel: Cell<bool>,
    warns_if_abandoned: Cell<bool>,
}

fn is_coroutine(object: &Object) -> PyResult<bool> {
    let ask = || import_from("asyncio.coroutines", name!("iscoroutine"))?.call(&[object])?.is_true();
    Ok(object.is_exact::<Coroutine>() || ask()?)
}

/// Runs a coroutine in a loop, and has its outcome.
#[class(name = "_asyncio.Task", base = Future, flags(BASE_TYPE))]
impl Task {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let (coroutine, context, awaited, name, number, cancel_requests, must_cancel, warns_if_abandoned) =
            Default::default();
        let base = Future::blank();
        Self { base, coroutine, context, awaited, name, number, cancel_requests, must_cancel, warns_if_abandoned }
            .allocate_as(class)
    }

    #[slot]
    fn init(
        &self,
        #[named] coro: &Object,
        #[keyword]
        #[default(None)]
        #[name("loop")]
        event_loop: Option<&Object>,
        #[default(None)] name: Option<&Object>,
        #[default(None)] context: Option<&Object>,
        #[default(false)] eager_start: bool,
    ) -> PyResult<()> {
        self.base.init(event_loop)?;
        let is_coroutine = is_coroutine(coro)?;
        self.warns_if_abandoned.set(is_coroutine);
        if !is_coroutine {
            return Err(raise!(TypeError, "a coroutine was expected, got {}", coro.repr()?));
        }
        self.context.set(context.map_or_else(|| Context::current()?.copy().into_py(), IntoPy::into_py)?);
        self.coroutine.set(coro.retain());
        self.awaited.set(None);
        self.must_cancel.set(false);
        self.cancel_requests.set(0);
        self.name.set(name.map(Object::str).transpose()?.map(Owned::into_object));
        if name.is_none() {
            let numbered = &state::<Common>().numbered;
            numbered.update(|count| count + 1);
            self.number.set(Some(numbered.get()));
        }
        if eager_start && self.get_loop()?.call_method(name!("is_running"), &[])?.is_true()? {
            return running::register(self).and_then(|()| self.start_eagerly());
        }
        self.step_soon(None).and_then(|()| running::register(self))
    }

    #[slot]
    fn finalize(&self) {
        if !self.done() && self.warns_if_abandoned.get() {
            self.complain(format_args!("Task was destroyed but it is pending!"), &[("task", self)]);
        }
        self.base.finalize();
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned> {
        self.get_loop()?;
        import_from("asyncio.base_tasks", name!("_task_repr"))?.call(&[self])
    }

    /// Has CancelledError thrown into the coroutine, which may still refuse to end. Returns whether it was pending.
    #[method]
    fn cancel(
        &self,
        #[named]
        #[default(None)]
        msg: Option<&Object>,
    ) -> PyResult<bool> {
        self.is_unreported.set(false);
        if self.done() {
            return Ok(false);
        }
        self.cancel_requests.update(|count| count + 1);
        // If the awaited future gives in, the task is woken by that.
        if !self.cancel_awaited(msg.unwrap_or(none()))? {
            self.must_cancel.set(true);
            self.cancel_message.set(msg.map(Object::retain));
        }
        Ok(true)
    }

    /// How many requests to cancel the task have not been taken back.
    #[method]
    fn cancelling(&self) -> usize {
        self.cancel_requests.get()
    }

    /// Takes back one request to cancel the task, and returns how many are left.
    #[method]
    fn uncancel(&self) -> usize {
        if self.cancel_requests.get() == 1 {
            self.must_cancel.set(false);
        }
        self.cancel_requests.update(|count| count.saturating_sub(1));
        self.cancelling()
    }

    /// Refused: only the coroutine decides the outcome.
    #[method(name = "set_result")]
    fn refuse_result(&self, _result: &Object) -> PyResult<()> {
        Err(raise!(RuntimeError, "Task does not support set_result operation"))
    }

    /// Refused: only the coroutine decides the outcome.
    #[method(name = "set_exception")]
    fn refuse_exception(&self, _exception: &Object) -> PyResult<()> {
        Err(raise!(RuntimeError, "Task does not support set_exception operation"))
    }

    /// The coroutine, or None if it ended as the task was started eagerly.
    #[method]
    #[getter(name = "_coro")]
    fn get_coro(&self) -> Option<Owned> {
        self.coroutine.get()
    }

    /// The context that the coroutine runs in.
    #[method]
    fn get_context(&self) -> Option<Owned> {
        self.context.get()
    }

    /// The task's name.
    #[method]
    fn get_name(&self) -> PyResult<Option<Owned>> {
        match self.number.get() {
            Some(number) => self.name.get_or_try_init(|| format!("Task-{number}").into_py()).map(Some),
            None => Ok(self.name.get()),
        }
    }

    /// Renames the task.
    #[method]
    fn set_name(&self, value: &Object) -> PyResult<()> {
        value.str().map(|name| self.name.set(name.into_object()))
    }

    /// The frame where the coroutine is suspended, or those of the exception that ended it, oldest first.
    #[method]
    fn get_stack(
        &self,
        #[keyword]
        #[default(none())]
        limit: &Object,
    ) -> PyResult<Owned> {
        import_from("asyncio.base_tasks", name!("_task_get_stack"))?.call(&[self, limit])
    }

    /// Writes what `get_stack` returns as a traceback.
    #[method]
    fn print_stack(
        &self,
        #[keyword]
        #[default(none())]
        limit: &Object,
        #[default(none())] file: &Object,
    ) -> PyResult<Owned> {
        import_from("asyncio.base_tasks", name!("_task_print_stack"))?.call(&[self, limit, file])
    }

    #[getter]
    fn _fut_waiter(&self) -> Option<Owned> {
        self.awaited.get()
    }

    #[getter]
    fn _must_cancel(&self) -> bool {
        self.must_cancel.get()
    }

    #[getter]
    fn _log_destroy_pending(&self) -> bool {
        self.warns_if_abandoned.get()
    }

    #[setter]
    fn set__log_destroy_pending(&self, flag: &Object) -> PyResult<()> {
        flag.is_true().map(|flag| self.warns_if_abandoned.set(flag))
    }
}
