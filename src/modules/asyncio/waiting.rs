//! Waiting for a future: the iterator behind `await`, and the record of who waits.

use super::future::Future;
use crate::interp::generator::{exception_to_throw, throw_arguments};
use crate::object::Sent;
use crate::prelude::*;
use crate::types::exception::raise_stop_iteration;
use crate::types::{FrozenSet, Set};

/// The futures that wait for one. There is seldom more than one, and that needs no set.
#[derive(Default, Traverse)]
pub struct Waiters {
    one: Field,
    others: Field<Set>,
}

impl Waiters {
    pub fn add(&self, waiter: &Object) -> PyResult<()> {
        if self.one.is_set() {
            return self.others.get_or_try_init(Set::new)?.add(waiter).map(drop);
        }
        self.one.set(waiter.retain());
        Ok(())
    }

    pub fn discard(&self, waiter: &Object) -> PyResult<()> {
        if self.one.holds(waiter) {
            self.one.set(None);
        }
        self.others.get().map_or(Ok(()), |others| others.discard(waiter).map(drop))
    }

    pub fn all(&self) -> PyResult<Option<Owned<FrozenSet>>> {
        let (one, others) = (self.one.get(), self.others.get());
        if one.is_none() && others.is_none() {
            return Ok(None);
        }
        FrozenSet::of_items(&*List::collect(one.into_iter().chain(others.iter().flat_map(|it| it.iter())))?).map(Some)
    }
}

#[layout]
pub struct Awaiter {
    base: Object,
    future: Field<Future>,
}

/// Yields a future to the task once, and then returns its result.
#[class(name = "_asyncio.FutureIter", flags(DISALLOW_INSTANTIATION))]
impl Awaiter {
    pub fn of(future: &Future) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), future: Field::new(future.retain()) }.allocate()
    }

    #[slot(send)]
    fn resume(&self, _value: &Object) -> PyResult<Sent> {
        match self.future.get() {
            None => ().into_py().map(Sent::Returned),
            Some(future) if future.done() => future.result().map(Sent::Returned),
            Some(future) if future.is_blocking.replace(true) => {
                Err(raise!(RuntimeError, "await wasn't used with future"))
            }
            Some(future) => Ok(Sent::Yielded(future.into_object())),
        }
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        self.send(none()).map(Some)
    }

    /// Yields the future if it is pending, and otherwise stops with its result. The value is ignored.
    #[method]
    fn send(&self, value: &Object) -> PyResult<Owned> {
        match self.resume(value)? {
            Sent::Yielded(future) => Ok(future),
            Sent::Returned(result) => Err(raise_stop_iteration(&result)),
        }
    }

    /// Stops waiting, and raises an exception.
    #[method]
    fn throw(&self, #[rest] arguments: &[&Object]) -> PyResult<()> {
        let exception = exception_to_throw(throw_arguments("throw", arguments)?)?;
        self.close();
        Err(exception.restore())
    }

    /// Stops waiting.
    #[method]
    fn close(&self) {
        self.future.set(None);
    }
}
