//! Threads within an instance: starting them, and the locks that they wait on.
//!
//! The locks are plain cells, since only the holder of the instance's lock touches them.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::thread::JoinHandle;

use super::{blocking, fork, stops};
use crate::object::{ThreadState, boundary, instance};
use crate::os::clock::Deadline;
use crate::os::wake::Waker;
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

/// The threads that wait for something, longest first.
#[derive(Default, Traverse)]
pub struct Waiters(#[untraced] RefCell<HeapVec<Waiter>>);

struct Waiter {
    waker: &'static Waker,
    /// A thread that began to wait before a fork does not exist in the child.
    generation: usize,
}

impl Waiters {
    /// Waits until `is_over` says so, and tells whether that was in time.
    pub fn wait(&self, deadline: Deadline, mut is_over: impl FnMut() -> bool) -> PyResult<bool> {
        let waker = &thread().waker;
        loop {
            // Handlers run before `is_over` takes anything, so that their exception comes from this call and not from
            // the caller's cleaning up. They may also end the wait, or wait themselves and so use up a wake.
            poll().inspect_err(|_| self.wake_one())?;
            if is_over() {
                return Ok(true);
            }
            if deadline.has_passed() {
                return Ok(false);
            }
            self.0.borrow_mut().push(Waiter { waker, generation: fork::generation() })?;
            blocking::park(deadline);
            let mut waiters = self.0.borrow_mut();
            if let Some(index) = waiters.iter().position(|waiter| ptr::eq(waiter.waker, waker)) {
                waiters.remove(index);
            }
        }
    }

    #[inline]
    pub fn wake_one(&self) {
        let mut waiters = self.0.borrow_mut();
        while !waiters.is_empty() {
            let waiter = waiters.remove(0);
            if waiter.generation == fork::generation() {
                return waiter.waker.wake();
            }
        }
    }

    pub fn wake_all(&self) {
        while !self.0.borrow().is_empty() {
            self.wake_one();
        }
    }
}

/// A lock that any thread may release.
#[derive(Default, Traverse)]
pub struct Lock {
    is_locked: Cell<bool>,
    waiters: Waiters,
}

impl Lock {
    pub fn is_locked(&self) -> bool {
        self.is_locked.get()
    }

    #[inline]
    pub fn try_acquire(&self) -> bool {
        !self.is_locked.replace(true)
    }

    /// Tells whether the lock was taken in time.
    #[inline]
    pub fn acquire(&self, deadline: Deadline) -> PyResult<bool> {
        if self.try_acquire() { Ok(true) } else { self.waiters.wait(deadline, || self.try_acquire()) }
    }

    #[inline]
    pub fn release(&self) {
        self.is_locked.set(false);
        self.waiters.wake_one();
    }
}

/// A lock that its owner may take again.
#[derive(Default, Traverse)]
pub struct RecursiveLock {
    lock: Lock,
    pub owner: Cell<u64>,
    pub depth: Cell<usize>,
}

impl RecursiveLock {
    pub fn is_locked(&self) -> bool {
        self.lock.is_locked()
    }

    #[inline]
    pub fn is_owned(&self) -> bool {
        self.is_locked() && self.owner.get() == thread().ident.get()
    }

    /// Tells whether the lock was taken in time.
    #[inline]
    pub fn acquire(&self, deadline: Deadline) -> PyResult<bool> {
        if !self.is_owned() {
            if !self.lock.acquire(deadline)? {
                return Ok(false);
            }
            self.owner.set(thread().ident.get());
        }
        self.depth.update(|depth| depth + 1);
        Ok(true)
    }

    /// Undoes one acquisition, and tells whether this thread had made one.
    #[inline]
    pub fn release(&self) -> bool {
        let is_owned = self.is_owned();
        match self.depth.get() {
            _ if !is_owned => {}
            0 | 1 => self.reset(),
            depth => self.depth.set(depth - 1),
        }
        is_owned
    }

    /// Frees the lock, whoever holds it.
    #[inline]
    pub fn reset(&self) {
        self.owner.set(0);
        self.depth.set(0);
        self.lock.release();
    }
}
