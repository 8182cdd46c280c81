//! `generator` and `coroutine`.

use rvm_bytecode::code_flag;

use super::{COMMON, Resumable, Resumption, dealloc, throw_arguments};
use crate::interp::{Frame, FrameObject};
use crate::object::Sent;
use crate::prelude::*;
use crate::runtime::audit_read;
use crate::types::{Code, exception};

#[methods(DRIVING)]
impl Resumable {
    #[slot(send)]
    fn send_slot(&self, value: &Object) -> PyResult<Sent> {
        self.resume(Resumption::Send(value))
    }

    /// Resumes it with a value, and returns what it yields next.
    #[method(name = "send")]
    fn send_method(&self, value: &Object) -> PyResult<Owned> {
        self.yielded(self.resume(Resumption::Send(value)))
    }

    /// Raises an exception where it is suspended, and returns what it yields next.
    #[method(name = "throw")]
    fn throw_method(&self, #[rest] arguments: &[&Object]) -> PyResult<Owned> {
        self.yielded(self.throw(throw_arguments("throw", arguments)?, true))
    }

    /// Raises GeneratorExit where it is suspended.
    #[method(name = "close")]
    fn close_method(&self) -> PyResult<Owned> {
        self.close()
    }

    /// Returning `None` needs no exception.
    #[inline]
    fn next(&self) -> PyResult<Option<Owned>> {
        match self.send_value(none())? {
            Sent::Yielded(value) => Ok(Some(value)),
            Sent::Returned(value) if value.is_none() => Ok(None),
            Sent::Returned(value) => Err(exception::raise_stop_iteration(&value)),
        }
    }
}

#[layout]
pub struct Generator {
    resumable: Resumable,
}

/// The iterator that a function with `yield` returns.
#[class(
    name = "generator", export = "PyGen_Type", flags(DISALLOW_INSTANTIATION), dealloc = dealloc,
    include(COMMON, DRIVING), ends_quietly = true
)]
impl Generator {
    #[slot(next)]
    fn next_slot(&self) -> PyResult<Option<Owned>> {
        self.next()
    }

    #[getter]
    fn gi_running(&self) -> bool {
        self.is_running()
    }

    #[getter]
    fn gi_suspended(&self) -> bool {
        self.is_suspended()
    }

    #[getter]
    fn gi_frame(&self) -> PyResult<Option<Owned<FrameObject>>> {
        audit_read(self, "gi_frame").and_then(|()| self.frame_object())
    }

    #[getter]
    fn gi_code(&self) -> PyResult<&Code> {
        audit_read(self, "gi_code").map(|()| &*self.code)
    }

    #[getter]
    fn gi_yieldfrom(&self) -> Option<Owned> {
        self.delegated_to()
    }
}

#[layout]
pub struct Coroutine {
    resumable: Resumable,
}

/// What an `async def` function returns.
#[class(
    name = "coroutine", export = "PyCoro_Type", flags(DISALLOW_INSTANTIATION), dealloc = dealloc,
    include(COMMON, DRIVING), ends_quietly = true
)]
impl Coroutine {
    #[slot]
    fn awaiter(&self) -> PyResult<Owned<CoroutineWrapper>> {
        CoroutineWrapper { base: Object::blank(), coroutine: self.retain() }.allocate()
    }

    #[getter]
    fn cr_running(&self) -> bool {
        self.is_running()
    }

    #[getter]
    fn cr_suspended(&self) -> bool {
        self.is_suspended()
    }

    #[getter]
    fn cr_frame(&self) -> PyResult<Option<Owned<FrameObject>>> {
        audit_read(self, "cr_frame").and_then(|()| self.frame_object())
    }

    #[getter]
    fn cr_code(&self) -> PyResult<&Code> {
        audit_read(self, "cr_code").map(|()| &*self.code)
    }

    #[getter]
    fn cr_await(&self) -> Option<Owned> {
        self.delegated_to()
    }

    #[getter]
    fn cr_origin(&self) -> Owned {
        self.origin_or_finalizer.get_or_none()
    }
}

/// The callers of a new coroutine's frame, as deep as `sys.set_coroutine_origin_tracking_depth` asks.
pub(super) fn origin_of(frame: &Frame) -> PyResult<Option<Owned>> {
    let depth = thread().coroutine_origin_depth.get() as usize;
    let describe = |caller: &Frame| (caller.code().filename.get(), caller.line(), caller.code().name.clone());
    (depth > 0).then(|| Tuple::try_collect(frame.chain().skip(1).take(depth).map(describe)).into_py()).transpose()
}

#[layout]
pub struct CoroutineWrapper {
    base: Object,
    coroutine: Owned<Coroutine>,
}

/// A coroutine as an iterator.
#[class(name = "coroutine_wrapper", flags(DISALLOW_INSTANTIATION), ends_quietly = true)]
impl CoroutineWrapper {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        self.coroutine.send_method(none()).map(Some)
    }

    /// Resumes the coroutine with a value.
    #[method]
    fn send(&self, value: &Object) -> PyResult<Owned> {
        self.coroutine.send_method(value)
    }

    /// Raises an exception in the coroutine.
    #[method]
    fn throw(&self, #[rest] arguments: &[&Object]) -> PyResult<Owned> {
        self.coroutine.throw_method(arguments)
    }

    /// Raises GeneratorExit in the coroutine.
    #[method]
    fn close(&self) -> PyResult<Owned> {
        self.coroutine.close()
    }
}

fn is_coroutine(object: &Object) -> bool {
    object.is_exact::<Coroutine>()
        || object.exact::<Generator>().is_some_and(|it| it.code.has(code_flag::ITERABLE_COROUTINE))
}

/// What `await object` sends to: a coroutine itself, or the iterator that `__await__` returns.
#[inline]
pub fn awaitable_iterator(object: &Object) -> PyResult<Owned> {
    if is_coroutine(object) {
        return Ok(object.retain());
    }
    let missing = || raise!(TypeError, "'{}' object can't be awaited", object.type_name());
    match object.call_async_slot(|it| it.awaiter.get()).ok_or_else(missing)?? {
        result if is_coroutine(&result) => Err(raise!(TypeError, "__await__() returned a coroutine")),
        result if result.is_iterator() => Ok(result),
        result => Err(raise!(TypeError, "__await__() returned non-iterator of type '{}'", result.type_name())),
    }
}
