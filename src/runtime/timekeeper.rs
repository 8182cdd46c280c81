//! The one thread that watches the deadlines of all instances. It runs only while some instance has a time limit.
//!
//! Calls do not tell it when they begin. It looks at an instance at least once in each span of that instance's limit,
//! and a call that begins after one look cannot be due before the next. An instance in which it has found no call for
//! a while is left alone, until its next call says so.

use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use super::stops;
use crate::object::Instance;
use crate::os::{self, clock, locked};

/// How long an instance is looked at in vain.
const VIGIL: i64 = clock::SECOND;
const NEVER: i64 = i64::MAX;

/// An instance's time limit.
#[derive(Default)]
pub struct Timing {
    /// In nanoseconds, or zero.
    limit: AtomicI64,
    is_watched: AtomicBool,
}

impl Timing {
    #[inline(always)]
    pub fn limit(&self) -> i64 {
        self.limit.load(Relaxed)
    }
}

struct Entry {
    instance: &'static Instance,
    next_look: i64,
    last_busy: i64,
}

// SAFETY: the timekeeper uses only those parts of an instance that any thread may.
unsafe impl Send for Entry {}

pub(super) struct Schedule {
    entries: Vec<Entry>,
    /// A thread ends when it finds that it is not this one.
    keeper: Option<JoinHandle<()>>,
}

static SCHEDULE: Mutex<Schedule> = Mutex::new(Schedule { entries: Vec::new(), keeper: None });
static CHANGED: Condvar = Condvar::new();

/// While this is held, the timekeeper is at rest.
pub(super) fn schedule() -> MutexGuard<'static, Schedule> {
    locked(&SCHEDULE)
}

impl Schedule {
    pub(super) fn has_thread(&self) -> bool {
        self.keeper.is_some()
    }

    /// In the child of a fork, which has no such thread. The next call starts one.
    pub(super) fn forget_thread(&mut self) {
        std::mem::forget(self.keeper.take());
        // Looking at an instance takes its list of threads, which one that the child lacks may have been holding.
        for entry in &mut self.entries {
            entry.instance.timing.is_watched.store(false, SeqCst);
            entry.next_look = NEVER;
        }
    }

    fn watch(&mut self, instance: &Instance) -> io::Result<()> {
        let Some(entry) = self.entries.iter_mut().find(|entry| entry.instance.id == instance.id) else { return Ok(()) };
        if self.keeper.is_none() {
            self.keeper = Some(os::thread::spawn_helper("rvm-timekeeper", keep)?);
        }
        (entry.next_look, entry.last_busy) = (0, clock::monotonic());
        instance.timing.is_watched.store(true, SeqCst);
        CHANGED.notify_all();
        Ok(())
    }
}

impl Entry {
    fn look(&mut self, now: i64) {
        let timing = &self.instance.timing;
        // A call sets its deadline and then reads this flag, so either it finds the flag down or it is found here.
        if now - self.last_busy > VIGIL {
            timing.is_watched.store(false, SeqCst);
        }
        let deadline = stops::stop_overdue(self.instance, now);
        if deadline.is_some() {
            self.last_busy = now;
            timing.is_watched.store(true, SeqCst);
        }
        self.next_look = match timing.is_watched.load(SeqCst) {
            true => now.saturating_add(timing.limit()).min(deadline.unwrap_or(NEVER)),
            false => NEVER,
        };
    }
}

fn keep() {
    let (mut schedule, own) = (schedule(), std::thread::current().id());
    while schedule.keeper.as_ref().is_some_and(|keeper| keeper.thread().id() == own) {
        let now = clock::monotonic();
        schedule.entries.iter_mut().filter(|entry| entry.next_look <= now).for_each(|entry| entry.look(now));
        let next = schedule.entries.iter().map(|entry| entry.next_look).min().unwrap_or(NEVER);
        let rest = Duration::from_nanos((next - clock::monotonic()).max(0).unsigned_abs());
        schedule = CHANGED.wait_timeout(schedule, rest).unwrap_or_else(PoisonError::into_inner).0;
    }
}

/// Sets the limit for calls to come, in nanoseconds. It must be lifted before the instance is freed.
pub fn set_limit(instance: &'static Instance, limit: i64) -> io::Result<()> {
    let mut schedule = schedule();
    if instance.timing.limit.swap(limit, SeqCst) == 0 {
        schedule.entries.push(Entry { instance, next_look: NEVER, last_busy: 0 });
    }
    let outcome = schedule.watch(instance);
    drop(schedule);
    outcome.inspect_err(|_| lift_limit(instance))
}

pub fn lift_limit(instance: &Instance) {
    if instance.timing.limit() == 0 {
        return;
    }
    let mut schedule = schedule();
    instance.timing.limit.store(0, SeqCst);
    schedule.entries.retain(|entry| entry.instance.id != instance.id);
    let is_last = schedule.entries.is_empty();
    let keeper = schedule.keeper.take_if(|_| is_last);
    drop(schedule);
    if let Some(keeper) = keeper {
        CHANGED.notify_all();
        _ = keeper.join();
    }
}

/// Follows the setting of a call's deadline.
#[inline]
pub(super) fn notice_call(instance: &Instance) -> io::Result<()> {
    if instance.timing.is_watched.load(SeqCst) { Ok(()) } else { schedule().watch(instance) }
}
