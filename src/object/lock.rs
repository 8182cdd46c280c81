//! The instance's lock. A thread that has waited for a switch interval asks the holder to hand over at its next poll.

use std::ptr;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Instance, Pending, ThreadState, thread};

/// Releasing has no fence, and so can miss a thread that has only just begun to wait. That one looks again this soon.
const LONGEST_NAP: Duration = Duration::from_millis(5);

pub struct InstanceLock {
    /// The address of the holder's thread state, or zero.
    holder: AtomicUsize,
    /// The only thread that may still have the lock, or zero. The holder writes it.
    reserved: AtomicUsize,
    /// It changes only while `turns` is locked.
    waiting: AtomicUsize,
    /// How often the lock has been taken after a wait, by which a thread tells that others have had a turn.
    turns: Mutex<u64>,
    released: Condvar,
    taken: Condvar,
    pub switch_interval_microseconds: AtomicU64,
}

impl Default for InstanceLock {
    fn default() -> Self {
        let (holder, reserved, waiting, turns, released, taken) = Default::default();
        Self { holder, reserved, waiting, turns, released, taken, switch_interval_microseconds: AtomicU64::new(5000) }
    }
}

impl InstanceLock {
    fn turns(&self) -> MutexGuard<'_, u64> {
        self.turns.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    fn try_take(&self, thread: &ThreadState) -> bool {
        self.holder.compare_exchange(0, ptr::from_ref(thread).addr(), Ordering::Acquire, Ordering::Relaxed).is_ok()
    }

    #[inline(always)]
    pub(super) fn acquire(&self, thread: &ThreadState) {
        if !self.try_take(thread) {
            self.wait_for_turn(None, thread);
        } else if self.reserved.load(Ordering::Relaxed) != 0 {
            self.respect_reservation(thread);
        }
    }

    #[cold]
    fn wait_for_turn(&self, turns: Option<MutexGuard<'_, u64>>, thread: &ThreadState) {
        let mut turns = turns.unwrap_or_else(|| self.turns());
        let (mut seen, mut since) = (*turns, Instant::now());
        self.waiting.fetch_add(1, Ordering::SeqCst);
        while !self.try_take(thread) {
            let interval = Duration::from_micros(self.switch_interval_microseconds.load(Ordering::Relaxed).max(1));
            if *turns != seen {
                (seen, since) = (*turns, Instant::now());
            } else if since.elapsed() >= interval {
                self.ask_holder(thread.instance());
            }
            (turns, _) =
                self.released.wait_timeout(turns, interval.min(LONGEST_NAP)).unwrap_or_else(PoisonError::into_inner);
        }
        self.waiting.fetch_sub(1, Ordering::Relaxed);
        *turns += 1;
        self.taken.notify_all();
        drop(turns);
        self.respect_reservation(thread);
    }

    fn ask_holder(&self, instance: &Instance) {
        let holder = self.holder.load(Ordering::Relaxed);
        // Waiting for the list could deadlock with `fork`, which locks both. The next nap is soon over.
        if let Some(threads) = instance.try_threads() {
            // SAFETY: a state stays alive while the list is locked.
            threads
                .iter()
                .find(|it| it.addr().get() == holder)
                .inspect(|it| unsafe { it.as_ref() }.request(Pending::HAND_OVER));
        }
    }

    /// Gives up the lock for ever, if it is reserved for another thread.
    #[cold]
    fn respect_reservation(&self, thread: &ThreadState) {
        if ![0, ptr::from_ref(thread).addr()].contains(&self.reserved.load(Ordering::Relaxed)) {
            self.release();
            loop {
                std::thread::park();
            }
        }
    }

    /// From now on, any other thread that asks for the lock waits for ever: what it was using is being torn down.
    pub fn reserve_for(&self, thread: &ThreadState) {
        self.reserved.store(ptr::from_ref(thread).addr(), Ordering::Relaxed);
    }

    /// Lets threads have the lock again. Those that asked for it in the meantime still wait for ever.
    pub fn end_reservation(&self) {
        self.reserved.store(0, Ordering::Relaxed);
    }

    #[inline(always)]
    pub(super) fn release(&self) {
        match self.waiting.load(Ordering::Relaxed) {
            0 => self.holder.store(0, Ordering::Release),
            _ => drop(self.release_to_waiter()),
        }
    }

    #[cold]
    fn release_to_waiter(&self) -> MutexGuard<'_, u64> {
        let turns = self.turns();
        self.holder.store(0, Ordering::Release);
        self.released.notify_one();
        turns
    }

    /// Lets a waiting thread have the lock, and takes it back afterwards.
    pub fn hand_over(&self, thread: &ThreadState) {
        if self.waiting.load(Ordering::Relaxed) > 0 {
            let turns = self.release_to_waiter();
            let seen = *turns;
            let turns = self.taken.wait_while(turns, |turns| *turns == seen).unwrap_or_else(PoisonError::into_inner);
            self.wait_for_turn(Some(turns), thread);
        }
    }

    /// Runs `fork` with the lock's own state at rest. In the child, where `is_child` says so, no thread is waiting.
    pub fn across_fork<R>(&self, fork: impl FnOnce() -> R, is_child: impl FnOnce(&R) -> bool) -> R {
        let _at_rest = self.turns();
        let result = fork();
        if is_child(&result) {
            self.waiting.store(0, Ordering::Relaxed);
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
