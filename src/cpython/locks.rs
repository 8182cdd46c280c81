//! The locks of `pythread.h`, `lock.h` and `critical_section.h`. None of these needs an instance.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::prelude::*;
use super::reporting::fatal;
use crate::object::{ThreadState, allow_threads};
use crate::os::locked;

/// `PyThread_type_lock`, which any thread may release.
#[derive(Default)]
struct Lock {
    state: Mutex<LockState>,
    released: Condvar,
}

#[derive(Default)]
struct LockState {
    is_held: bool,
    waiters: usize,
}

#[export]
fn PyThread_allocate_lock() -> *mut Lock {
    Box::into_raw(Box::default())
}

#[export]
unsafe fn PyThread_free_lock(lock: *mut Lock) {
    // SAFETY: the pointer is null or from `PyThread_allocate_lock`.
    drop((!lock.is_null()).then(|| unsafe { Box::from_raw(lock) }));
}

/// A signal does not end the wait.
#[export]
unsafe fn PyThread_acquire_lock_timed(lock: *mut Lock, microseconds: i64, _is_interruptible: bool) -> bool {
    // SAFETY: the pointer is from `PyThread_allocate_lock`.
    let lock = unsafe { &*lock };
    let mut state = locked(&lock.state);
    if state.is_held && microseconds != 0 {
        let patience = u64::try_from(microseconds).map_or(Duration::MAX, Duration::from_micros);
        state.waiters += 1;
        let waited = lock.released.wait_timeout_while(state, patience, |state| state.is_held);
        state = waited.unwrap_or_else(PoisonError::into_inner).0;
        state.waiters -= 1;
    }
    !std::mem::replace(&mut state.is_held, true)
}

#[export]
unsafe fn PyThread_acquire_lock(lock: *mut Lock, waits: bool) -> bool {
    // SAFETY: as the caller promises.
    unsafe { PyThread_acquire_lock_timed(lock, -i64::from(waits), false) }
}

#[export]
unsafe fn PyThread_release_lock(lock: *mut Lock) {
    // SAFETY: the pointer is from `PyThread_allocate_lock`.
    let lock = unsafe { &*lock };
    let mut state = locked(&lock.state);
    state.is_held = false;
    if state.waiters > 0 {
        lock.released.notify_one();
    }
}

/// The bits of a `PyMutex`. The header's inline functions take and release one that has no waiter.
const HELD: u8 = 1;
const AWAITED: u8 = 2;

/// All mutexes share one place to wait, since a byte has no room for a queue.
static WAITING_ROOM: (Mutex<()>, Condvar) = (Mutex::new(()), Condvar::new());

/// Sleeps, without the instance's lock, until a byte that is held is let go.
fn wait_for(bits: &AtomicU8) {
    let wait = || {
        let mark = |old| (old & HELD != 0).then_some(old | AWAITED);
        let is_held = |_: &mut ()| bits.fetch_update(Relaxed, Relaxed, mark).is_ok();
        drop(WAITING_ROOM.1.wait_while(locked(&WAITING_ROOM.0), is_held));
    };
    if ThreadState::current().is_some() { allow_threads(wait) } else { wait() }
}

/// Stores a value that is not held, and gives the old one.
fn let_go(bits: &AtomicU8, new: u8) -> u8 {
    let old = bits.swap(new, Release);
    if old & AWAITED != 0 {
        let _room = locked(&WAITING_ROOM.0);
        WAITING_ROOM.1.notify_all();
    }
    old
}

impl super::convert::FromC for &AtomicU8 {
    type Raw = *const AtomicU8;

    unsafe fn from_c(raw: Self::Raw) -> PyResult<Self> {
        // SAFETY: as the caller promises.
        Ok(unsafe { raw.as_ref() }.unwrap_or_else(|| fatal("the mutex is NULL")))
    }
}

#[export]
fn PyMutex_Lock(bits: &AtomicU8) {
    while bits.fetch_or(HELD, Acquire) & HELD != 0 {
        wait_for(bits);
    }
}

#[export]
fn PyMutex_Unlock(bits: &AtomicU8) {
    if let_go(bits, 0) & HELD == 0 {
        fatal("unlocking mutex that is not locked");
    }
}

#[export]
fn PyMutex_IsLocked(bits: &AtomicU8) -> bool {
    bits.load(Relaxed) & HELD != 0
}

/// Calls a function unless a call with this flag has succeeded.
#[export]
unsafe fn _PyOnceFlag_CallOnceSlow(
    bits: &AtomicU8,
    function: Callback<unsafe extern "C" fn(*mut c_void) -> i32>,
    data: *mut c_void,
) -> Option<i32> {
    const DONE: u8 = 4;
    let function = function.0?;
    loop {
        match bits.compare_exchange(0, HELD, Acquire, Acquire) {
            Ok(_) => break,
            Err(DONE) => return Some(0),
            Err(_) => wait_for(bits),
        }
    }
    // SAFETY: the caller wants the function called with that argument.
    let status = unsafe { function(data) };
    let_go(bits, if status == 0 { DONE } else { 0 });
    Some(status)
}

/// The instance's lock makes every section critical already.
macro_rules! critical_sections {
    ($($function:ident)*) => {$(
        #[export]
        fn $function() {}
    )*};
}

critical_sections! {
    PyCriticalSection_Begin PyCriticalSection_BeginMutex PyCriticalSection_End
    PyCriticalSection2_Begin PyCriticalSection2_BeginMutex PyCriticalSection2_End
}
