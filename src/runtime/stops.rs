//! Stopping a host's call, at its time limit or on request.
//!
//! Whoever stops a call writes the cause in the thread's [`Stop`], and then sets its poll word. The next poll raises
//! [`Stopped`]. Polls after that pass for a short grace, in which `finally` blocks can release what they hold, and then
//! every poll raises until the call ends. A thread that a script started counts as one call from start to end.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64};

use super::timekeeper;
#[cfg(feature = "fault-injection")]
use crate::heap::faults::{self, Point};
use crate::interp::Traceback;
use crate::object::{Definition, Instance, Pending, StaticType, ThreadState, flags};
use crate::os::clock::{self, SECOND};
use crate::prelude::*;

pub const MILLISECOND: i64 = SECOND / 1000;
/// An unoptimized build takes that much longer over the same cleaning up.
const SLOWNESS: i64 = if cfg!(debug_assertions) { 10 } else { 1 };
/// How long a thread may go on after its stop has been raised.
const GRACE: i64 = 3 * MILLISECOND * SLOWNESS;
/// How much longer, in all, it may stay in code that [`is_tidying`].
const PATIENCE: i64 = 2 * MILLISECOND * SLOWNESS;
/// The most that the time between two polls counts for. The system may have been running something else.
const LONGEST_STEP: i64 = MILLISECOND * SLOWNESS;
/// As many frames as a report shows.
const FRAMES_REPORTED: usize = 1000;

/// The exception of a stop. The standard library takes care to let a `KeyboardInterrupt` through, and so this is one.
#[allow(non_upper_case_globals)]
pub static Stopped: &StaticType = {
    static DEFINITION: Definition = Definition {
        doc: c"The host has stopped the script.",
        base: exc::KeyboardInterrupt,
        flags: flags::EXCEPTION_SUBCLASS,
        ..Definition::of::<BaseException>(c"rvm.Stopped")
    };
    static TYPE: StaticType = StaticType::new(&DEFINITION);
    &TYPE
};

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Interrupt = -1,
    Time = -2,
    /// The time limit cannot be kept, so the call does not get to run.
    NoTimekeeper = -3,
    End = -4,
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Interrupt => "the host interrupted the call",
            Self::Time => "the call reached its time limit",
            Self::NoTimekeeper => "the thread that keeps the time limit could not be started",
            Self::End => "the instance is being freed",
        })
    }
}

const IDLE: i64 = 0;
const UNTIMED: i64 = i64::MAX;

/// A thread's part in stops.
#[derive(Default)]
pub struct Stop {
    /// [`IDLE`], or the deadline of the call under way, or the [`Cause`] for which it is to stop.
    call: AtomicI64,
    is_of_script: AtomicBool,
    /// Why the stop was raised, once it has been.
    raised: Cell<Option<Cause>>,
    /// What the host is told: an exception that no script sees, with the whole stack of that moment.
    pub report: Field<BaseException>,
    grace_used: Cell<i64>,
    patience_used: Cell<i64>,
    last_poll: Cell<i64>,
}

impl Stop {
    #[inline(always)]
    pub fn is_in_call(&self) -> bool {
        self.call.load(Relaxed) != IDLE
    }

    /// Why the thread is unwinding, if a stop has been raised in this call.
    #[inline(always)]
    pub fn raised(&self) -> Option<Cause> {
        self.raised.get()
    }

    /// Whether every poll raises by now.
    pub fn is_spent(&self) -> bool {
        self.grace_used.get() >= GRACE
    }

    /// Lets rvm's own last steps run, whatever the script has made of its grace.
    pub fn renew_grace(&self) {
        self.grace_used.set(0);
    }

    pub fn is_of_script(&self) -> bool {
        self.is_of_script.load(Relaxed)
    }

    /// Marks a thread that a script is starting.
    pub(super) fn begin_script_thread(&self) {
        self.is_of_script.store(true, SeqCst);
        self.call.store(UNTIMED, SeqCst);
    }

    /// Whether the call has been told to stop, whether or not it has noticed.
    pub fn is_under_way(&self) -> bool {
        self.raised().is_some() || self.requested().is_some()
    }

    pub(super) fn requested(&self) -> Option<Cause> {
        let call = self.call.load(SeqCst);
        [Cause::Interrupt, Cause::Time, Cause::NoTimekeeper, Cause::End].into_iter().find(|&it| it as i64 == call)
    }

    /// Counts the time since the last poll against an allowance, and tells whether any of that is left.
    fn spend(&self, used: &Cell<i64>, allowance: i64) -> bool {
        let now = clock::monotonic();
        let step = Some(self.last_poll.replace(now)).filter(|&last| last != 0).map_or(0, |last| now - last);
        used.update(|used| used + step.min(LONGEST_STEP));
        used.get() < allowance
    }
}

/// Begins a host's call on a state that is in none. The lock need not be held yet: waiting for it counts as well.
#[inline(always)]
pub fn begin_call(thread: &ThreadState) {
    #[cfg(feature = "fault-injection")]
    watch_polls(thread);
    match thread.instance().timing.limit() {
        0 => thread.stop.call.store(UNTIMED, Relaxed),
        limit => begin_timed_call(thread, limit),
    }
}

#[cfg(feature = "fault-injection")]
fn watch_polls(thread: &ThreadState) {
    if faults::is_due(Point::BeforePoll) {
        thread.request(Pending::STOP);
    }
}

#[inline(never)]
fn begin_timed_call(thread: &ThreadState, limit: i64) {
    thread.stop.call.store(clock::monotonic().saturating_add(limit), SeqCst);
    keep_time(thread);
}

/// Sees to it that the deadline of the thread's call is watched.
pub(super) fn keep_time(thread: &ThreadState) {
    if timekeeper::notice_call(thread.instance()).is_err() {
        request(thread, Cause::NoTimekeeper, |_| true);
    }
}

/// Does what an earlier call has left to do, and moves the deadline of this one by the time that it takes.
#[cold]
pub fn off_the_clock(work: &dyn Fn()) {
    let Some(thread) = ThreadState::current() else { return work() };
    let (call, start) = (&thread.stop.call, clock::monotonic());
    let lifted = call.fetch_update(SeqCst, SeqCst, |call| (call > IDLE && call != UNTIMED).then_some(UNTIMED));
    work();
    let later = lifted.map(|deadline| deadline.saturating_add(clock::monotonic() - start));
    if later.and_then(|deadline| call.compare_exchange(UNTIMED, deadline, SeqCst, SeqCst)).is_ok() {
        keep_time(thread);
    }
}

/// Ends the call, with the lock held. A poll word that is left set is put right by the next poll.
#[inline(always)]
pub fn end_call(thread: &ThreadState) {
    #[cold]
    fn forget(stop: &Stop) {
        stop.report.set(None);
        stop.raised.set(None);
        [&stop.grace_used, &stop.patience_used, &stop.last_poll].into_iter().for_each(|it| it.set(0));
    }
    if thread.stop.last_poll.get() != 0 {
        forget(&thread.stop);
    }
    thread.stop.call.store(IDLE, Relaxed);
}

/// Ends a call that has panicked, so that the thread can still unlock and free the instance.
pub fn abandon_call(thread: &ThreadState) {
    thread.stop.call.store(IDLE, Relaxed);
}

/// Stops the thread's call, if it is in one whose deadline is chosen. Tells whether it did.
fn request(thread: &ThreadState, cause: Cause, choose: impl Fn(i64) -> bool) -> bool {
    let replace = |call| (call > IDLE && choose(call)).then_some(cause as i64);
    thread.stop.call.fetch_update(SeqCst, SeqCst, replace).map(|_| thread.request(Pending::STOP)).is_ok()
}

/// Stops every call under way, and the threads that scripts have started. Any thread may do this.
pub fn interrupt(instance: &Instance) {
    instance.for_each_thread(|thread| _ = request(thread, Cause::Interrupt, |_| true));
}

pub(super) fn stop_script_threads(instance: &Instance, cause: Cause) {
    instance.for_each_thread(|thread| _ = request(thread, cause, |_| thread.stop.is_of_script()));
}

/// Stops the calls that are overdue, and with them the scripts' threads. Gives the next deadline of any other.
pub(super) fn stop_overdue(instance: &Instance, now: i64) -> Option<i64> {
    let (mut has_stopped, mut next) = (false, UNTIMED);
    instance.for_each_thread(|thread| {
        has_stopped |= request(thread, Cause::Time, |deadline| deadline <= now);
        next = next.min(Some(thread.stop.call.load(SeqCst)).filter(|&call| call > IDLE).unwrap_or(UNTIMED));
    });
    if has_stopped {
        stop_script_threads(instance, Cause::Time);
    }
    (next != UNTIMED).then_some(next)
}

/// Whether the thread is unwinding from a stop or a panic, which is reported once, to the host.
pub fn is_stopping() -> bool {
    let thread = thread();
    thread.stop.raised().is_some() || thread.instance().panic_message().is_some()
}

/// Passes on a failure that has left a container half built. If that is a stop, the container goes with the host's
/// report, as the variables of the frames do, since freeing it could take long.
#[cold]
pub fn leave_unfinished(raised: Raised, container: impl IntoPy) -> Raised {
    let Some(report) = thread().stop.report.get() else { return raised };
    let exception = raised.take();
    let keep =
        || report.set_attr(name!("_unfinished"), &*(report.find_attr(name!("_unfinished"))?, container).into_py()?);
    keep().unwrap_or_else(Raised::clear);
    exception.restore()
}

/// Fails if the thread has been told to stop, with no grace: for what would start more work than it can undo.
pub fn refuse() -> PyResult<()> {
    let thread = thread();
    thread.stop.requested().map_or(Ok(()), |cause| Err(raise(thread, cause)))
}

/// The work of a poll that finds [`Pending::STOP`].
#[cold]
pub fn check(thread: &ThreadState) -> PyResult<()> {
    let stop = &thread.stop;
    // The bit may be left from an earlier call. It is cleared first, so that a new request cannot be lost.
    thread.acknowledge(Pending::STOP);
    if thread.instance().panic_message().is_some() {
        return Err(thread.raise_poisoned());
    }
    #[cfg(feature = "fault-injection")]
    if !(stop.is_in_call() && faults::is_due(Point::Poll) && request(thread, Cause::Interrupt, |_| true)) {
        watch_polls(thread);
    }
    let Some(cause) = stop.requested() else {
        thread.heap().return_set_aside();
        return Ok(());
    };
    // This is also a wake, so no wait that follows a poll can last.
    thread.request(Pending::STOP);
    // Built-in types are made once for all instances, and that must not fail.
    let may_go_on = thread.is_building_shared()
        || stop.raised().is_some() && !stop.is_spent() && stop.spend(&stop.grace_used, GRACE)
        || is_tidying(thread) && stop.spend(&stop.patience_used, PATIENCE);
    if may_go_on { Ok(()) } else { Err(raise(thread, cause)) }
}

/// Whether an exception here would be likely to leave a lock held: in the import system, or on leaving a `with` block.
fn is_tidying(thread: &ThreadState) -> bool {
    const CALLS_DEEP: usize = 4;
    let Some(frame) = thread.innermost_frame() else { return false };
    let importlib = thread.instance().importlib.get();
    importlib.as_deref().and_then(Object::downcast::<Module>).is_some_and(|module| module.dict.holds(frame.globals()))
        || frame.chain().take(CALLS_DEEP).any(|frame| *frame.code().name == *"__exit__")
}

fn raise(thread: &ThreadState, cause: Cause) -> Raised {
    let stop = &thread.stop;
    let raise = || Stopped.raise_message(format_args!("{cause}"));
    // Making the exception may poll.
    let call = stop.call.swap(IDLE, SeqCst);
    let raised = thread.heap().with_reserve(|| {
        thread.with_stack_reserve(|| {
            if stop.raised.replace(Some(cause)).is_none() {
                let report = raise().take();
                report.context.set(None);
                let frames = thread.innermost_frame().into_iter().flat_map(|frame| frame.chain());
                let traced = frames.take(FRAMES_REPORTED).try_for_each(|frame| Traceback::prepend(&report, frame));
                traced.unwrap_or_else(Raised::clear);
                stop.report.set(report);
                stop.last_poll.set(clock::monotonic());
            }
            raise()
        })
    });
    stop.call.store(call, SeqCst);
    thread.request(Pending::STOP);
    raised
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interp::tests::with_script;

    fn stopped<R>(work: impl FnOnce() -> R) -> R {
        begin_call(thread());
        interrupt(thread().instance());
        let result = work();
        end_call(thread());
        result
    }

    #[track_caller]
    fn assert_notices<T>(work: impl FnOnce() -> PyResult<T>) {
        let exception = stopped(|| work().map(drop).map_err(Raised::take)).expect_err("it has finished");
        assert!(exception.is_instance(Stopped).unwrap());
    }

    #[test]
    fn huge_blocks_are_left_for_the_next_call_or_allocation() {
        with_script("def nothing(): pass", |script| {
            let (heap, nothing) = (thread().heap(), script.eval("nothing"));
            let huge = || HeapVec::<u8>::with_capacity(3 << 20).unwrap();
            let (blocks, used) = ([huge(), huge()], heap.used());
            stopped(|| {
                drop(blocks);
                assert_eq!((heap.set_aside_count(), heap.used() <= used - (6 << 20)), (2, true));
                drop(huge());
            });
            assert_eq!(heap.set_aside_count(), 1);
            nothing.call(&[]).unwrap();
            assert_eq!(heap.set_aside_count(), 0);
        });
    }

    #[test]
    fn work_off_the_clock_moves_the_deadline_and_can_be_interrupted() {
        with_script("", |_| {
            let stop = &thread().stop;
            begin_timed_call(thread(), 3600 * SECOND);
            let deadline = stop.call.load(SeqCst);
            off_the_clock(&|| {
                assert_eq!(stop_overdue(thread().instance(), deadline), None);
                std::thread::sleep(std::time::Duration::from_millis(2));
            });
            assert!((deadline + MILLISECOND..UNTIMED).contains(&stop.call.load(SeqCst)));
            off_the_clock(&|| interrupt(thread().instance()));
            assert!(stop.requested() == Some(Cause::Interrupt));
            end_call(thread());
        });
    }

    const TABLES: &str = "
import sys
keys = [n * sys.hash_info.modulus for n in range(1, 500)]
a_dict, a_set = dict.fromkeys(keys), set(keys)
def state(): return list(a_dict), list(a_set), [(it in a_dict, it in a_set, sys.getrefcount(it)) for it in keys]
before = state()
before = state()
";

    #[test]
    fn a_table_that_is_stopped_while_it_grows_stays_as_it_was() {
        with_script(TABLES, |script| {
            let (dict, set) = (script.eval("a_dict"), script.eval("a_set"));
            // The first is stopped among the colliding keys, and the second while it clears the new slots.
            for count in [1000, 100_000] {
                let others = script.eval(&format!("set(range(-{count}, 0))"));
                assert_notices(|| dict.extract::<&Dict>()?.reserve(count));
                assert_notices(|| set.call_method(name!("update"), &[&others]));
                script.eval("assert state() == before");
            }
        });
    }

    #[test]
    fn a_pass_that_was_stopped_is_finished_by_a_later_call() {
        with_script("", |_| {
            let was_stopped = Cell::new(false);
            let pass = || {
                interrupt(thread().instance());
                Pace::in_pieces(100_000, |_| Ok(()))
            };
            let attempt = || Pace::stoppable_once(was_stopped.get(), || was_stopped.set(true), pass);
            begin_call(thread());
            attempt().map_err(Raised::clear).expect_err("the first is stopped");
            end_call(thread());
            assert_notices(attempt);
            begin_call(thread());
            attempt().unwrap();
            end_call(thread());
        });
    }

    #[test]
    fn items_that_are_stopped_while_they_are_reordered_stay_as_they_were() {
        with_script("", |_| {
            let mut items = HeapVec::from_fn(50_000, Box::new).unwrap();
            assert_notices(|| Pace::reorder(&mut items, |index| 49_999 - index));
            assert!(items.iter().map(|it| **it).eq(0..50_000));
            Pace::reorder(&mut items, |index| 49_999 - index).unwrap();
            assert!(items.iter().map(|it| **it).eq((0..50_000).rev()));
        });
    }

    #[test]
    fn building_a_long_string_is_stopped() {
        with_script("", |script| {
            for source in ["'a' * 50_000", "'€' * 50_000"] {
                let (text, mut builder) = (script.eval(source).extract::<&Str>().unwrap().retain(), StrBuilder::new());
                assert_notices(|| builder.push_str(&text));
                assert!(builder.is_empty());
                builder.push_str(&text).unwrap();
                assert_notices(|| builder.finish());
            }
        });
    }
}
