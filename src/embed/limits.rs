//! The limits of an instance.

use super::arguments::{Outcome, misuse};
use super::vm::{answer, call};
use super::*;
use crate::interp::Traceback;
use crate::object::instance;
use crate::prelude::*;
use crate::runtime::stops::{self, Cause};
use crate::runtime::{threads, timekeeper};

/// The most bytes that the instance may have in use, as `rvm_memory_used` counts them. Past it, scripts get an ordinary
/// `MemoryError`.
pub const RVM_LIMIT_MEMORY_BYTES: u32 = 1;
/// The longest that each later call may take, `rvm_free` included, by the wall clock. Waiting for the lock counts. A
/// callback's calls to the same instance are part of the call that led to it; another instance has its own limit. At
/// the limit the call is stopped, as by `rvm_remote_interrupt`, and so are the threads that scripts have started. While
/// any instance has this limit, the process has one more thread.
pub const RVM_LIMIT_CALL_MILLISECONDS: u32 = 2;
/// The most Python frames that a thread may have. It becomes `sys.getrecursionlimit()`, which scripts can then lower but
/// not raise. Past it, they get an ordinary `RecursionError`.
pub const RVM_LIMIT_RECURSION_DEPTH: u32 = 3;

/// Sets one of the `RVM_LIMIT_*` limits, or lifts it with 0. A call that ends because of one returns `RVM_LIMIT`, and the
/// instance goes on working. Limits do not bind the host's callbacks, native extensions or ctypes, and rvm is not a
/// security boundary: see docs/limits.md.
///
/// The `type_name` of `rvm_error_info` tells which it was: "rvm.Stopped", "MemoryError" or "RecursionError". While the
/// limit is set, the last two count even if the script has raised them itself.
///
/// Any thread may call this, and so may a callback. An unknown limit is `RVM_MISUSE`. If the thread for a time limit
/// cannot be started, the status is `RVM_EXCEPTION` and there is no such limit.
///
/// Like any fallible call, this runs the finalizers of the thread's last error. If they reach the old time limit, the
/// status is `RVM_LIMIT`, and the new limit is set all the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_set_limit(vm: *mut rvm_vm, limit: u32, value: u64) -> rvm_status {
    let value = Some(value).filter(|&value| value > 0);
    let body = |_: &rvm_vm| {
        match limit {
            RVM_LIMIT_MEMORY_BYTES => {
                instance().heap().set_limit(value.and_then(|bytes| bytes.try_into().ok()).unwrap_or(usize::MAX));
            }
            RVM_LIMIT_CALL_MILLISECONDS => limit_time(value)?,
            RVM_LIMIT_RECURSION_DEPTH => threads::cap_recursion(value.map(|it| it.try_into().unwrap_or(i32::MAX))),
            _ => return Err(misuse(format_args!("there is no limit number {limit}"))),
        }
        Ok(())
    };
    // SAFETY: the pointer is null or a live instance.
    unsafe { call(vm, body) }
}

fn limit_time(milliseconds: Option<u64>) -> PyResult<()> {
    let Some(milliseconds) = milliseconds else {
        timekeeper::lift_limit(instance());
        return Ok(());
    };
    let limit = i64::try_from(milliseconds).unwrap_or(i64::MAX).saturating_mul(stops::MILLISECOND);
    timekeeper::set_limit(instance(), limit).map_err(|error| raise!(RuntimeError, "{}: {error}", Cause::NoTimekeeper))
}

/// The bytes that count towards `RVM_LIMIT_MEMORY_BYTES` now, whether or not that is set: the instance's objects, garbage
/// that has yet to be collected included, and what libraries hold for its scripts. Any thread may call this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_memory_used(vm: *mut rvm_vm, out: *mut u64) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |_| Ok(instance().heap().used() as u64)) }
}

/// For a callback that works for long, since nothing can stop it from outside: `RVM_OK` to go on, or else the status to
/// return, which is `RVM_INTERRUPTED` or `RVM_LIMIT` if the call has been stopped. It also runs any signal handlers that
/// are due, and gives their exception. Outside a callback there is no call to stop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_poll(vm: *mut rvm_vm) -> rvm_status {
    // SAFETY: the pointer is null or a live instance.
    unsafe { call(vm, |_| Ok(poll()?)) }
}

/// What an outermost call comes to once a stop has been raised in it, whatever the script made of that.
#[cold]
pub(super) fn stopped() -> Outcome<()> {
    Err(thread().stop.report.get().map_or(Raised, |report| report.restore()).into())
}

/// The status of a call that has ended in this exception, if a stop or a limit is the reason.
pub(super) fn status_of(exception: &BaseException) -> Option<rvm_status> {
    match thread().stop.raised() {
        Some(cause) if exception.has_type(stops::Stopped) => {
            Some(if matches!(cause, Cause::Interrupt | Cause::End) { RVM_INTERRUPTED } else { RVM_LIMIT })
        }
        _ if is_for_memory(exception) => Some(RVM_LIMIT),
        _ if exception.has_type(exc::RecursionError) && threads::recursion_cap().is_some() => Some(RVM_LIMIT),
        _ => None,
    }
}

fn is_for_memory(exception: &BaseException) -> bool {
    exception.has_type(exc::MemoryError) && instance().heap().has_limit()
}

/// Frees the variables that a call had when it met the memory limit. Its error may stay for as long as its thread is
/// idle, and would keep the instance full for the others.
pub(super) fn make_room_after(exception: &BaseException) {
    /// Handlers that fail in turn make a short chain, but a script can make one that never ends.
    const MOST_CONTEXTS: usize = 100;
    if !is_for_memory(exception) {
        return;
    }
    let earlier = |later: &Owned<BaseException>| later.context.get()?.downcast_into().ok();
    for exception in std::iter::successors(Some(exception.retain()), earlier).take(MOST_CONTEXTS) {
        let first = Traceback::of(&exception);
        first.iter().flat_map(|first| first.chain()).for_each(|entry| entry.frame.forget_variables());
    }
}
