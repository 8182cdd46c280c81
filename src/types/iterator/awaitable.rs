//! What `anext` gives when it has a default.

use crate::interp::generator::awaitable_iterator;
use crate::prelude::*;
use crate::types::exception::raise_stop_iteration;

#[layout]
struct NextOrDefault {
    base: Object,
    /// What `__anext__` gave.
    awaitable: Owned,
    /// What drives that, from the first step on.
    iterator: Field,
    default: Owned,
}

/// An awaitable whose result is that of another, or `default` if that one raises `StopAsyncIteration`.
pub fn with_default(awaitable: Owned, default: &Object) -> PyResult<Owned> {
    let (iterator, default) = (Field::empty(), default.retain());
    NextOrDefault { base: Object::blank(), awaitable, iterator, default }.allocate().into_py()
}

#[class(name = "anext_awaitable", flags(DISALLOW_INSTANTIATION))]
impl NextOrDefault {
    fn drive(&self, step: impl FnOnce(&Object) -> PyResult<Owned>) -> PyResult<Owned> {
        let iterator = self.iterator.get_or_try_init(|| match awaitable_iterator(&self.awaitable)? {
            iterator if iterator.is_iterator() => Ok(iterator),
            coroutine => coroutine.call_method(name!("__await__"), &[]),
        })?;
        step(&iterator).catch(exc::StopAsyncIteration)?.ok_or_else(|| raise_stop_iteration(&self.default))
    }

    #[slot]
    fn awaiter(&self) -> &Self {
        self
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        self.drive(Object::next_or_stop).map(Some)
    }

    /// Resumes the awaitable with a value.
    #[method(name = "send")]
    fn send_method(&self, arg: &Object) -> PyResult<Owned> {
        self.drive(|iterator| iterator.call_method(name!("send"), &[arg]))
    }

    /// Raises an exception where the awaitable is suspended.
    #[method]
    fn throw(&self, #[rest] args: &[&Object]) -> PyResult<Owned> {
        self.drive(|iterator| iterator.call_method(name!("throw"), args))
    }

    /// Has the awaitable finish.
    #[method]
    fn close(&self) -> PyResult<Owned> {
        self.drive(|iterator| iterator.call_method(name!("close"), &[]))
    }
}
