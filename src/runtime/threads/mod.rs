//! Threads within an instance: starting them, ending them and bounding their recursion.

mod locks;

use std::cell::Cell;
use std::ptr;
use std::thread::JoinHandle;

pub use locks::{Lock, RecursiveLock, Waiters};

use super::{blocking, stops};
use crate::object::{ThreadState, boundary, instance};
use crate::os::clock::Deadline;
use crate::prelude::*;

/// The thread that the instance began in, or that forked this process.
pub fn main_thread() -> &'static ThreadState {
    // SAFETY: the first state lasts as long as the instance, and the list is not empty while a thread runs.
    unsafe { instance().threads()[0].as_ref() }
}

pub fn is_main_thread() -> bool {
    ptr::eq(thread(), main_thread())
}

/// Whether no other thread is in the instance. One that has ended is given the moment that it needs to get out.
pub fn is_alone() -> bool {
    loop {
        let mut is_leaving = false;
        instance().for_each_thread(|thread| is_leaving |= thread.has_ended.get());
        if !is_leaving {
            return instance().threads().len() == 1;
        }
        std::thread::yield_now();
    }
}

/// The highest recursion limit that the host allows, if it has said.
pub fn recursion_cap() -> Option<i32> {
    instance().recursion_cap.get()
}

/// Sets the recursion limit for the host, or puts it back to the usual one.
pub fn cap_recursion(cap: Option<i32>) {
    if instance().recursion_cap.replace(cap).or(cap).is_some() {
        set_recursion_limit(cap.unwrap_or(crate::object::Instance::RECURSION_LIMIT));
    }
}

/// Sets the most Python frames that each thread may have.
pub fn set_recursion_limit(limit: i32) {
    let limit = limit.min(recursion_cap().unwrap_or(limit));
    if limit < instance().recursion_limit.swap(limit, std::sync::atomic::Ordering::Relaxed) {
        // Compiled code checks only on entry that there is depth for all that it has inlined.
        crate::jit::discard_all("the recursion limit has fallen");
    }
    instance().for_each_thread(|thread| {
        thread.recursion_remaining.update(|remaining| limit - (thread.recursion_limit.get() - remaining));
        thread.recursion_limit.set(limit);
    });
}

/// The size of stack that has been asked for new threads, or 0.
#[derive(Default)]
pub struct StackSize(Cell<usize>);

impl StackSize {
    pub fn get(&self) -> usize {
        self.0.get()
    }

    /// Gives the old size, unless the new one is too small.
    pub fn replace(&self, size: usize) -> Option<usize> {
        (!(1..0x8000).contains(&size)).then(|| self.0.replace(size))
    }
}

/// Runs `body` in a new thread of this instance, and `finish` once that thread's own data is gone.
pub fn spawn(
    stack_size: usize,
    body: impl FnOnce() + 'static,
    finish: impl FnOnce() + 'static,
) -> PyResult<JoinHandle<()>> {
    struct UnderLock<T>(T);

    // SAFETY: the contents are used and dropped only by the holder of the instance's lock.
    unsafe impl<T> Send for UnderLock<T> {}

    /// What a thread is taken to cost: its state, and the part of its stack that most threads touch.
    const FOOTPRINT: usize = 64 << 10;

    let footprint = crate::heap::Charge::new(FOOTPRINT)?;
    let state = ThreadState::new(instance());
    state.stop.begin_script_thread();
    // A stop that has missed the new thread has not missed this one.
    stops::refuse()?;
    let parcel = UnderLock((state, body, finish, footprint));
    let started = std::thread::Builder::new().stack_size(stack_size).spawn(move || {
        let UnderLock((state, body, finish, footprint)) = { parcel };
        // SAFETY: the state is new, and is left by this thread after everything that it holds is released.
        unsafe {
            state.enter();
            state.ident.set(crate::os::thread::pthread_self());
            boundary::contain(body);
            let was_watched = state.trace_function.is_set() || state.profile_function.is_set();
            boundary::contain(|| state.clear());
            if was_watched {
                boundary::contain(crate::interp::monitoring::hooks::update).unwrap_or_else(Raised::clear);
            }
            boundary::contain(finish);
            boundary::contain(|| stops::end_call(&state));
            drop(footprint);
            state.has_ended.set(true);
            state.leave();
        }
    });
    started.map_err(|_| raise!(RuntimeError, "can't start new thread"))
}

/// Stops the threads that scripts have started, and waits for them. It gives up on any that foreign code is holding.
pub(super) fn end_script_threads() {
    const PATIENCE: i64 = crate::os::clock::SECOND;
    let (mut running, mut deadline) = (usize::MAX, Deadline::NEVER);
    while !deadline.has_passed() {
        stops::stop_script_threads(instance(), stops::Cause::End);
        let mut count = 0;
        instance().for_each_thread(|it| count += usize::from(it.stop.is_of_script() && !it.has_ended.get()));
        if count <= usize::from(thread().stop.is_of_script()) {
            return;
        }
        if count < running {
            (running, deadline) = (count, Deadline::after(Some(PATIENCE)));
        }
        blocking::park(Deadline::after(Some(stops::MILLISECOND / 4)));
    }
}
