//! The instance's lock. A thread that has waited for a switch interval asks the holder to hand over at its next poll.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Pending, ThreadState, thread};

#[derive(Default)]
struct State {
    /// The address of the holder's thread state, or zero.
    holder: usize,
    waiting: usize,
    /// How often the lock has been taken, by which a thread tells that others have had a turn.
    turns: u64,
    /// The only thread that may still have the lock, or zero.
    reserved: usize,
}

pub struct InstanceLock {
    state: Mutex<State>,
    released: Condvar,
    taken: Condvar,
    pub switch_interval_microseconds: AtomicU64,
}

impl Default for InstanceLock {
    fn default() -> Self {
        let (released, taken) = (Condvar::new(), Condvar::new());
        Self { state: Mutex::default(), released, taken, switch_interval_microseconds: AtomicU64::new(5000) }
    }
}

impl InstanceLock {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn acquire(&self, thread: &ThreadState) {
        self.wait_for_turn(self.state(), thread);
    }

    fn wait_for_turn(&self, mut state: MutexGuard<'_, State>, thread: &ThreadState) {
        let had_to_wait = state.holder != 0;
        state.waiting += 1;
        while state.holder != 0 {
            let interval = Duration::from_micros(self.switch_interval_microseconds.load(Ordering::Relaxed).max(1));
            let (turns, outcome);
            turns = state.turns;
            (state, outcome) = self.released.wait_timeout(state, interval).unwrap_or_else(PoisonError::into_inner);
            if outcome.timed_out() && state.holder != 0 && state.turns == turns {
                // SAFETY: the holder's state lives until it releases the lock, which needs the mutex that we hold.
                unsafe { &*ptr::with_exposed_provenance::<ThreadState>(state.holder) }.request(Pending::HAND_OVER);
            }
        }
        state.waiting -= 1;
        if state.reserved != 0 && state.reserved != ptr::from_ref(thread).addr() {
            state.turns += 1;
            self.taken.notify_all();
            self.released.notify_one();
            drop(state);
            loop {
                std::thread::park();
            }
        }
        state.holder = ptr::from_ref(thread).expose_provenance();
        state.turns += 1;
        if had_to_wait {
            self.taken.notify_all();
        }
    }

    /// From now on, any other thread that asks for the lock waits for ever: what it was using is being torn down.
    pub fn reserve_for(&self, thread: &ThreadState) {
        self.state().reserved = ptr::from_ref(thread).addr();
    }

    /// Lets threads have the lock again. Those that asked for it in the meantime still wait for ever.
    pub fn end_reservation(&self) {
        self.state().reserved = 0;
    }

    pub(super) fn release(&self) {
        let mut state = self.state();
        state.holder = 0;
        if state.waiting > 0 {
            self.released.notify_one();
        }
    }

    /// Lets a waiting thread have the lock, and takes it back afterwards.
    pub fn hand_over(&self, thread: &ThreadState) {
        let mut state = self.state();
        if state.waiting > 0 {
            let turns = state.turns;
            state.holder = 0;
            self.released.notify_one();
            state = self.taken.wait_while(state, |state| state.turns == turns).unwrap_or_else(PoisonError::into_inner);
            self.wait_for_turn(state, thread);
        }
    }

    /// Runs `fork` with the lock's own state at rest. In the child, where `is_child` says so, no thread is waiting.
    pub fn across_fork<R>(&self, fork: impl FnOnce() -> R, is_child: impl FnOnce(&R) -> bool) -> R {
        let mut state = self.state();
        let result = fork();
        if is_child(&result) {
            state.waiting = 0;
        }
        result
    }
}

/// Runs blocking work while other threads use the instance. Being `Send`, the closure can hold no object.
pub fn allow_threads<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    struct Return(&'static ThreadState);

    impl Drop for Return {
        fn drop(&mut self) {
            // SAFETY: this thread left the state when the guard was made.
            unsafe { self.0.enter() }
        }
    }

    let guard = Return(thread());
    // SAFETY: the state is current, and `work` has no access to objects.
    unsafe { guard.0.leave() };
    work()
}
