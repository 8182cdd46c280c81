//! Running coroutines from the host's own loop. A host's function returns a future, a script awaits it, and the step
//! that ran the script gives the future back. Once the host has resolved it, the next step goes on from there.

use std::cell::Cell;
use std::ffi::c_void;

use super::arguments::{Outcome, give, misuse};
use super::data::{Data, Use};
use super::vm::{answer, call, produce};
use super::*;
use crate::interp::generator::{Coroutine, Generator};
use crate::object::Sent;
use crate::prelude::*;
use crate::types::exception::{raise_stop_iteration, take_return_value};

/// It is its own iterator, which yields itself for as long as it has no outcome.
#[layout]
pub(super) struct Future {
    base: Object,
    outcome: Field,
    has_failed: Cell<bool>,
    #[untraced]
    data: Data,
}

/// A result that the program that embeds Python will provide.
#[class(name = "host_future", flags(DISALLOW_INSTANTIATION))]
impl Future {
    #[slot]
    fn awaiter(&self) -> PyResult<Owned<Self>> {
        Ok(self.retain())
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        self.resume(none()).map(Some)
    }

    /// Resumes the wait. The value is ignored.
    #[method(name = "send")]
    fn resume(&self, _value: &Object) -> PyResult<Owned> {
        match self.outcome.get() {
            None => Ok(self.to_object()),
            Some(exception) if self.has_failed.get() => Err(exception.extract::<&BaseException>()?.raise()),
            Some(value) => Err(raise_stop_iteration(&value)),
        }
    }

    /// Whether the host has provided the result.
    #[method]
    fn done(&self) -> bool {
        self.outcome.is_set()
    }
}

impl Future {
    fn settle(&self, outcome: Owned, has_failed: bool) -> Outcome<()> {
        if self.done() {
            return Err(misuse(format_args!("the future has been resolved or rejected already")));
        }
        self.has_failed.set(has_failed);
        self.outcome.set(outcome);
        Ok(())
    }
}

/// # Safety
/// The pointers are as the header says for `rvm_coroutine_step`.
unsafe fn advance(
    vm: *mut rvm_vm,
    coroutine: *const rvm_value,
    out: *mut rvm_value,
    finished: *mut i32,
    resume: impl FnOnce(&rvm_vm, &Object) -> Outcome<Sent>,
) -> rvm_status {
    let mut has_returned = false;
    // SAFETY: as the caller promises.
    unsafe {
        let status = produce(vm, out, |vm| {
            let coroutine = vm.object(coroutine, "the coroutine")?;
            if !coroutine.is_exact::<Coroutine>() && !coroutine.is_exact::<Generator>() {
                return Err(
                    raise!(TypeError, "expected a coroutine or a generator, not {}", coroutine.type_name()).into()
                );
            }
            let sent = resume(vm, &coroutine)?;
            has_returned = matches!(sent, Sent::Returned(_));
            let (Sent::Returned(value) | Sent::Yielded(value)) = sent;
            Ok(value)
        });
        give(finished, (has_returned && status == RVM_OK).into());
        status
    }
}

/// Runs a coroutine, or a generator, until it waits or ends. If it waits, `*finished` is 0 and the result is what it
/// waits on: a future of the host's, or whatever else was yielded. If it returns, `*finished` is 1 and the result is
/// its value. If it raises, so does this, and it is over. Each step has its own time limit, and any thread may take the
/// next.
///
/// `sent` becomes the value of the `yield`; with NULL, that is `None`. Futures ignore it, and stepping before one has
/// been resolved just gives it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_coroutine_step(
    vm: *mut rvm_vm,
    coroutine: *const rvm_value,
    sent: *const rvm_value,
    out: *mut rvm_value,
    finished: *mut i32,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        advance(vm, coroutine, out, finished, |vm, coroutine| {
            let sent = if sent.is_null() { none().retain() } else { vm.object(sent, "the value to send")? };
            Ok(coroutine.send(&sent)?)
        })
    }
}

/// The same, but raises an exception object or class where the coroutine waits: the way to cancel it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_coroutine_throw(
    vm: *mut rvm_vm,
    coroutine: *const rvm_value,
    exception: *const rvm_value,
    out: *mut rvm_value,
    finished: *mut i32,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        advance(vm, coroutine, out, finished, |vm, coroutine| {
            let exception = vm.object(exception, "the exception")?.to_exception("exceptions")?;
            let yielded = coroutine.call_method(name!("throw"), &[&exception]).map(Sent::Yielded);
            Ok(yielded.or_else(|raised| take_return_value(raised).map(Sent::Returned))?)
        })
    }
}

/// Makes something for scripts to await, under `rvm_coroutine_step` rather than `asyncio`. Any number of coroutines
/// may. `data` is the host's note of what is awaited, and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_future_new(
    vm: *mut rvm_vm,
    data: *mut c_void,
    free_data: rvm_destructor,
    out: *mut rvm_value,
) -> rvm_status {
    let data = Data::new(data, free_data);
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            let data = data.register(vm, Use::Callback);
            Ok(Future { base: Object::blank(), outcome: Field::empty(), has_failed: false.into(), data }
                .allocate()
                .into_py()?)
        })
    }
}

/// Gives the data that a future was made with. Any other value raises `TypeError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_future_data(
    vm: *mut rvm_vm,
    future: *const rvm_value,
    out: *mut *mut c_void,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        answer(vm, out, |vm| {
            let future = vm.typed::<Future>(future, "the future")?;
            future.data.vm().ok_or_else(|| raise!(ReferenceError, "the future's data has been freed"))?;
            Ok(future.data.pointer())
        })
    }
}

/// Gives a future the value of its `await`. It resumes no coroutine: the host's next step does. A future that has been
/// resolved or rejected already is `RVM_MISUSE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_future_resolve(
    vm: *mut rvm_vm,
    future: *const rvm_value,
    value: *const rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { call(vm, |vm| vm.typed::<Future>(future, "the future")?.settle(vm.object(value, "the value")?, false)) }
}

/// The same, but has the `await` raise an exception object or class. `StopIteration` cannot be that: `TypeError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_future_reject(
    vm: *mut rvm_vm,
    future: *const rvm_value,
    exception: *const rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let future = vm.typed::<Future>(future, "the future")?;
            let exception = vm.object(exception, "the exception")?.to_exception("exceptions")?;
            if exception.has_type(exc::StopIteration) {
                return Err(raise!(TypeError, "StopIteration cannot be raised into a future").into());
            }
            future.settle(exception.into_object(), true)
        })
    }
}
