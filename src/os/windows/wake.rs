//! Waits that another thread can end early.

use std::os::windows::io::AsRawHandle;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread::{Scope, ScopedJoinHandle};

use windows_sys::Win32::System::IO::CancelSynchronousIo;
use windows_sys::Win32::System::Threading::{OpenThread, THREAD_TERMINATE, WaitOnAddress, WakeByAddressSingle};

use super::clock::Deadline;
use super::handle::Handle;
use super::portable::thread::helper;
pub use super::portable::wake::*;
use super::{Result, thread};

/// One thread waits on this, and any may wake it. A wake that comes first ends the next wait.
#[derive(Default)]
pub struct Waker {
    is_woken: AtomicBool,
}

impl Waker {
    pub fn wake(&self) {
        self.is_woken.store(true, Release);
        // SAFETY: the address is only a key.
        unsafe { WakeByAddressSingle(self.is_woken.as_ptr().cast()) };
    }

    /// Returns at the deadline or on a wake, and perhaps sooner.
    pub fn sleep(&self, deadline: Deadline) {
        // SAFETY: the call compares two bytes of ours.
        unsafe { WaitOnAddress(self.is_woken.as_ptr().cast(), [false].as_ptr().cast(), 1, deadline.milliseconds()) };
        self.is_woken.swap(false, Acquire);
    }
}

/// How an [`Errand`] is getting on.
#[derive(Default)]
pub struct Progress {
    thread: AtomicU32,
    is_done: AtomicBool,
}

/// A read or a write on a thread of its own. Windows cannot wait for a pipe to be ready, but it can cancel the call.
pub struct Errand<'scope, T> {
    runner: ScopedJoinHandle<'scope, Result<T>>,
    progress: &'scope Progress,
}

impl<'scope, T: Send + 'scope> Errand<'scope, T> {
    /// The waker is woken when the call has returned.
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        progress: &'scope Progress,
        waker: &'scope Waker,
        call: impl FnOnce() -> Result<T> + Send + 'scope,
    ) -> Result<Self> {
        let runner = helper("rvm-errand").spawn_scoped(scope, move || {
            progress.thread.store(thread::pthread_self() as u32, Release);
            let outcome = call();
            progress.is_done.store(true, Release);
            waker.wake();
            outcome
        })?;
        Ok(Self { runner, progress })
    }

    pub fn is_done(&self) -> bool {
        self.progress.is_done.load(Acquire)
    }

    /// Cancels the call unless it has returned, and gives what came of it.
    pub fn finish(self) -> Result<T> {
        // A call that has not yet reached the system cannot be cancelled.
        while !self.is_done() {
            // SAFETY: the number is zero, or that of the runner, which is not reused until that has been joined.
            unsafe {
                let runner = Handle::own(OpenThread(THREAD_TERMINATE, 0, self.progress.thread.load(Acquire)));
                _ = runner.map(|runner| CancelSynchronousIo(runner.as_raw_handle()));
            }
            std::thread::yield_now();
        }
        self.runner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
