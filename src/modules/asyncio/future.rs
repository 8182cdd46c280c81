//! `Future`: an outcome that is yet to come, and the callbacks that wait for it.

use std::cell::{Cell, RefCell};

use super::task::Task;
use super::waiting::{Awaiter, Waiters};
use super::{Asyncio, call_in_context, cancelled_error, invalid_state};
use crate::prelude::*;
use crate::runtime::{import_from, is_finalizing, report_unraisable};
use crate::types::class::instance::DICT_PROPERTY;
use crate::types::context::Context;
use crate::types::generic_alias::SUBSCRIPTABLE;

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Pending,
    Cancelled,
    Finished,
}

#[derive(Traverse)]
struct Callback {
    function: Field,
    context: Field,
}

impl Callback {
    fn parts(&self) -> (Owned, Owned) {
        (self.function.get_or_none(), self.context.get_or_none())
    }
}

#[layout]
pub struct Future {
    base: Object,
    /// Missing until `__init__` has run.
    pub(super) event_loop: Field,
    callbacks: RefCell<HeapVec<Callback>>,
    result: Field,
    exception: Field<BaseException>,
    /// The exception's traceback as it came, since each raising adds to it.
    traceback: Field,
    pub(super) cancel_message: Field,
    /// The `CancelledError` that ended a task, until it is first asked for.
    pub(super) cancellation: Field<BaseException>,
    /// Where the future was made, if its loop is being debugged.
    source_traceback: Field,
    pub(super) waiters: Waiters,
    /// Frameworks keep attributes of their own on tasks.
    #[dict]
    dict: Field<Dict>,
    #[weaklist]
    weaklist: WeakList,
    stage: Cell<Stage>,
    /// Set by `await` as it yields the future, which tells that from a bare `yield`.
    pub(super) is_blocking: Cell<bool>,
    /// Whether there is an exception that nothing has asked for.
    pub(super) is_unreported: Cell<bool>,
}

fn as_exception(exception: &Object) -> PyResult<Owned<BaseException>> {
    let exception = match exception.downcast::<Type>().filter(|class| class.is_exception_class()) {
        Some(class) => class.new_exception(&[])?,
        None => {
            exception.downcast::<BaseException>().ok_or_else(|| raise!(TypeError, "invalid exception object"))?.retain()
        }
    };
    if !exception.has_type(exc::StopIteration) {
        return Ok(exception);
    }
    let raised =
        raise!(RuntimeError, "StopIteration interacts badly with generators and cannot be raised into a Future");
    Ok(raised.caused_by(exception).take())
}

impl Future {
    pub(super) fn blank() -> Self {
        Self {
            base: Object::blank(),
            event_loop: Field::empty(),
            callbacks: RefCell::default(),
            result: Field::empty(),
            exception: Field::empty(),
            traceback: Field::empty(),
            cancel_message: Field::empty(),
            cancellation: Field::empty(),
            source_traceback: Field::empty(),
            waiters: Waiters::default(),
            dict: Field::empty(),
            weaklist: WeakList::empty(),
            stage: Cell::default(),
            is_blocking: Cell::new(false),
            is_unreported: Cell::new(false),
        }
    }

    /// The object as one of the two types themselves, whose methods cannot have been overridden.
    #[inline]
    pub(super) fn exactly(object: &Object) -> Option<&Future> {
        object.exact::<Self>().or_else(|| object.exact::<Task>().map(|task| &**task))
    }

    fn check_pending(&self) -> PyResult<()> {
        self.get_loop()?;
        if self.done() { Err(invalid_state(format_args!("invalid state"))) } else { Ok(()) }
    }

    fn settle(&self, stage: Stage) -> PyResult<()> {
        self.stage.set(stage);
        self.callbacks.take().iter().map(Callback::parts).try_for_each(|(function, context)| {
            call_in_context(&*self.get_loop()?, name!("call_soon"), &[&function, self, &context])
        })
    }

    /// The exception, if any, of a future that has finished. `wanted` is for the error if it is still pending.
    fn retrieve(&self, wanted: &str) -> PyResult<Option<Owned<BaseException>>> {
        match self.stage.get() {
            _ if !self.event_loop.is_set() => Err(invalid_state(format_args!("Future object is not initialized."))),
            Stage::Pending => Err(invalid_state(format_args!("{wanted} is not set."))),
            Stage::Cancelled => Err(self._make_cancelled_error()?.raise()),
            Stage::Finished => {
                self.is_unreported.set(false);
                Ok(self.exception.get())
            }
        }
    }

    /// Tells the loop's exception handler of a future that is about to go.
    pub(super) fn complain(&self, message: std::fmt::Arguments<'_>, details: &[(&str, &Object)]) {
        let call = || {
            let context = Dict::new()?;
            context.set_str("message", Str::format(message))?;
            details.iter().try_for_each(|&(name, value)| context.set_str(name, value))?;
            self.source_traceback.get().map_or(Ok(()), |stack| context.set_str("source_traceback", stack))?;
            // A loop that has no handler, being half torn down, cannot be told.
            let handler = self.event_loop.get_or_none().find_attr(name!("call_exception_handler"))?;
            handler.map(|handler| handler.call(&[&context])).transpose()
        };
        if let Err(raised) = call() {
            report_unraisable(raised, format_args!("Exception ignored while calling asyncio exception handler"), None);
        }
    }
}

/// An outcome that is yet to come. Nothing waits for it by blocking, and callbacks are run by the loop.
#[class(name = "_asyncio.Future", flags(BASE_TYPE), include(SUBSCRIPTABLE, DICT_PROPERTY, INTERNALS))]
impl Future {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::blank().allocate_as(class)
    }

    #[slot]
    pub(super) fn init(
        &self,
        #[keyword]
        #[default(None)]
        #[name("loop")]
        event_loop: Option<&Object>,
    ) -> PyResult<()> {
        if self.event_loop.is_set() {
            // Releasing a callback can run code that adds another, so they leave their cell first.
            let (attributes, _callbacks) = (self.dict.take(), self.callbacks.take());
            self.break_cycles();
            self.dict.set(attributes);
            self.stage.take();
            self.is_blocking.set(false);
            self.is_unreported.set(false);
        }
        let event_loop = event_loop.map_or_else(Asyncio::get_event_loop, |given| Ok(given.retain()))?;
        self.event_loop.set(event_loop.clone());
        if event_loop.call_method(name!("get_debug"), &[])?.is_true()? && !is_finalizing() {
            self.source_traceback.set(import_from("traceback", name!("extract_stack"))?.call(&[])?);
        }
        Ok(())
    }

    #[slot]
    pub(super) fn finalize(&self) {
        if self.is_unreported.take() {
            let details = [("exception", &*self.exception.get_or_none()), ("future", self.as_object())];
            self.complain(format_args!("{} exception was never retrieved", self.class().short_name()), &details);
        }
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned> {
        self.get_loop()?;
        import_from("asyncio.base_futures", name!("_future_repr"))?.call(&[self])
    }

    #[slot(awaiter)]
    #[slot(iter)]
    fn wait(&self) -> PyResult<Owned<Awaiter>> {
        self.get_loop().and_then(|_| Awaiter::of(self))
    }

    /// The loop that the future belongs to.
    #[method]
    #[inline]
    pub(super) fn get_loop(&self) -> PyResult<Owned> {
        self.event_loop.get().ok_or_else(|| raise!(RuntimeError, "Future object is not initialized."))
    }

    /// Whether the future has a result or an exception, or was cancelled.
    #[method]
    #[inline]
    pub(super) fn done(&self) -> bool {
        self.stage.get() != Stage::Pending
    }

    /// Whether the future was cancelled.
    #[method]
    fn cancelled(&self) -> bool {
        self.stage.get() == Stage::Cancelled
    }

    /// Returns the result, or raises the exception, CancelledError, or InvalidStateError if the future is not done.
    #[method]
    pub(super) fn result(&self) -> PyResult<Owned> {
        let Some(exception) = self.retrieve("Result")? else { return Ok(self.result.get_or_none()) };
        exception.traceback.set(self.traceback.get());
        Err(exception.raise())
    }

    /// Returns the exception or None. Raises CancelledError, or InvalidStateError if the future is not done.
    #[method]
    fn exception(&self) -> PyResult<Option<Owned<BaseException>>> {
        self.retrieve("Exception")
    }

    /// Gives a pending future its result, and schedules the callbacks.
    #[method]
    pub(super) fn set_result(&self, result: &Object) -> PyResult<()> {
        self.check_pending()?;
        self.result.set(result.retain());
        self.settle(Stage::Finished)
    }

    /// Gives a pending future an exception, and schedules the callbacks.
    #[method]
    pub(super) fn set_exception(&self, exception: &Object) -> PyResult<()> {
        self.check_pending()?;
        let exception = as_exception(exception)?;
        self.check_pending()?;
        self.traceback.set(exception.traceback.get());
        self.exception.set(exception);
        self.settle(Stage::Finished)?;
        self.is_unreported.set(true);
        Ok(())
    }

    /// Cancels the future and schedules the callbacks, and returns whether it was still pending.
    #[method]
    pub(super) fn cancel(
        &self,
        #[named]
        #[default(None)]
        msg: Option<&Object>,
    ) -> PyResult<bool> {
        self.get_loop()?;
        self.is_unreported.set(false);
        if self.done() {
            return Ok(false);
        }
        self.cancel_message.set(msg.map(Object::retain));
        self.settle(Stage::Cancelled).map(|()| true)
    }

    /// Has a function called with the future once that is done, in `context` or in a copy of the current one.
    #[method]
    pub(super) fn add_done_callback(
        &self,
        #[name("fn")] function: &Object,
        #[keyword] context: Option<&Object>,
    ) -> PyResult<()> {
        let event_loop = self.event_loop.get().ok_or_else(|| raise!(RuntimeError, "uninitialized Future object"))?;
        let context = match context.and_then(Object::unless_none) {
            Some(context) => context.retain(),
            None => Context::current()?.copy()?.into_object(),
        };
        if self.done() {
            return call_in_context(&event_loop, name!("call_soon"), &[function, self, &context]);
        }
        // Nothing may be released while the list is borrowed, so there is room before there is a callback.
        self.callbacks.borrow_mut().reserve(1)?;
        self.callbacks
            .borrow_mut()
            .push(Callback { function: Field::new(function.retain()), context: Field::new(context) })
    }

    /// Takes back every callback that equals a function, and returns how many there were.
    #[method]
    fn remove_done_callback(&self, #[name("fn")] function: &Object) -> PyResult<usize> {
        self.get_loop()?;
        // Comparing can change the callbacks, so they are looked up afresh each time.
        let function_at = |index: usize| self.callbacks.borrow().get(index).map(|it| it.function.get_or_none());
        let (mut index, mut count) = (0, 0);
        while let Some(candidate) = function_at(index) {
            poll()?;
            if candidate.equals(function)? && function_at(index).is_some_and(|still| still.is(&candidate)) {
                let _removed = self.callbacks.borrow_mut().remove(index);
                count += 1;
            } else {
                index += 1;
            }
        }
        Ok(count)
    }
}

/// What the Python half of `asyncio` reads and sets.
#[methods(INTERNALS)]
impl Future {
    /// The exception that says that the future was cancelled.
    #[method]
    pub(super) fn _make_cancelled_error(&self) -> PyResult<Owned<BaseException>> {
        let message = self.cancel_message.get_or_none();
        self.cancellation.take().map_or_else(|| cancelled_error()?.new_exception(message.unless_none().as_slice()), Ok)
    }

    #[getter]
    fn _state(&self) -> PyResult<&'static Str> {
        self.get_loop().map(|_| match self.stage.get() {
            Stage::Pending => name!("PENDING"),
            Stage::Cancelled => name!("CANCELLED"),
            Stage::Finished => name!("FINISHED"),
        })
    }

    #[getter]
    fn _loop(&self) -> Option<Owned> {
        self.event_loop.get()
    }

    #[getter]
    fn _callbacks(&self) -> PyResult<Option<Owned<List>>> {
        self.get_loop()?;
        let mut callbacks = HeapVec::with_capacity(self.callbacks.borrow().len())?;
        callbacks.extend(self.callbacks.borrow().iter().map(Callback::parts))?;
        (!callbacks.is_empty()).then(|| List::collect(callbacks)).transpose()
    }

    #[getter]
    fn _result(&self) -> PyResult<Option<Owned>> {
        self.get_loop().map(|_| self.result.get())
    }

    #[getter]
    fn _exception(&self) -> PyResult<Option<Owned<BaseException>>> {
        self.get_loop().map(|_| self.exception.get())
    }

    #[getter]
    fn _source_traceback(&self) -> Option<Owned> {
        self.source_traceback.get()
    }

    #[getter]
    fn _asyncio_awaited_by(&self) -> PyResult<Owned> {
        self.waiters.all().into_py()
    }

    #[getter]
    fn _cancel_message(&self) -> Option<Owned> {
        self.cancel_message.get()
    }

    #[setter]
    fn set__cancel_message(&self, message: &Object) {
        self.cancel_message.set(message.retain());
    }

    #[getter]
    fn _asyncio_future_blocking(&self) -> bool {
        self.is_blocking.get()
    }

    #[setter]
    fn set__asyncio_future_blocking(&self, flag: &Object) -> PyResult<()> {
        self.get_loop().and_then(|_| flag.is_true()).map(|flag| self.is_blocking.set(flag))
    }

    #[getter]
    fn _log_traceback(&self) -> PyResult<bool> {
        self.get_loop().map(|_| self.is_unreported.get())
    }

    #[setter]
    fn set__log_traceback(&self, flag: &Object) -> PyResult<()> {
        if flag.is_true()? {
            return Err(raise!(ValueError, "_log_traceback can only be set to False"));
        }
        self.is_unreported.set(false);
        Ok(())
    }
}
