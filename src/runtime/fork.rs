//! Forking a process that has an instance in it, so that the child can go on running Python.

use std::any::Any;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{MutexGuard, Once};

use super::reporting::report_about;
use super::{blocking, import, pending_calls, signals, stops, timekeeper, warn};
use crate::jit::background;
use crate::object::{instance, state};
use crate::os::clock::Deadline;
use crate::os::wake::GLANCE;
use crate::os::{self, Errno, process};
use crate::prelude::*;

static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// How many forks lie between the first process and this one. What belongs to another thread of an earlier generation
/// is abandoned.
pub fn generation() -> usize {
    GENERATION.load(Ordering::Relaxed)
}

/// The locks that all instances share. A child must not inherit one from a thread that it does not have.
struct Rest {
    schedule: MutexGuard<'static, timekeeper::Schedule>,
    jobs: background::Guard,
    _others: Box<dyn Any>,
}

thread_local! {
    /// Set while this thread forks. It has no destructor, so that a host can fork from its own.
    static REST: Cell<Option<ManuallyDrop<Rest>>> = const { Cell::new(None) };
}

extern "C" fn come_to_rest() {
    let take_locks = || {
        let (compiling, jobs) = (background::at_rest(), background::queue());
        let (schedule, stacks, types) =
            (timekeeper::schedule(), crate::os::stack::declared(), crate::object::process());
        let others =
            (compiling, stacks, types, crate::heap::arena::supply(), pending_calls::at_rest(), process::at_rest());
        ManuallyDrop::new(Rest { schedule, jobs, _others: Box::new(others) })
    };
    REST.set(Some(REST.take().unwrap_or_else(take_locks)));
}

extern "C" fn go_on_in_parent() {
    drop(REST.take().map(ManuallyDrop::into_inner));
}

extern "C" fn go_on_in_child() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
    if let Some(mut rest) = REST.take().map(ManuallyDrop::into_inner) {
        rest.schedule.forget_thread();
        rest.jobs.forget_thread();
    }
}

/// Sees to it that the child of any fork can make instances and keep time limits, whoever forks.
pub(super) fn watch_for_forks() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| process::at_fork(come_to_rest, go_on_in_parent, go_on_in_child).expect("a few bytes are left"));
}

/// What `os.register_at_fork` has been given.
#[derive(Default)]
pub struct ForkHooks {
    pub before: Field<List>,
    pub in_parent: Field<List>,
    pub in_child: Field<List>,
}

fn run_hooks(hooks: &Field<List>, backwards: bool) -> PyResult<()> {
    let mut hooks = hooks.get().map_or(Ok(HeapVec::new()), |hooks| hooks.snapshot())?;
    if backwards {
        hooks.reverse();
    }
    for hook in hooks {
        if let Err(raised) = hook.call(&[]) {
            report_about(raised, "Exception ignored in atfork callback", &hook);
        }
    }
    Ok(())
}

/// What comes before a fork.
pub fn prepare() -> PyResult<()> {
    run_hooks(&state::<ForkHooks>().before, true)?;
    import("_imp")?.call_method(name!("acquire_lock"), &[]).map(drop)
}

/// What comes after one, in either process.
pub fn resume(is_child: bool) -> PyResult<()> {
    if is_child {
        abandon_other_threads();
        stops::keep_time(thread());
    }
    let (hooks, imports) = (state::<ForkHooks>(), import("_imp")?);
    // C code may have forked without preparing.
    imports.call_method(name!("release_lock"), &[]).catch(exc::RuntimeError)?;
    run_hooks(if is_child { &hooks.in_child } else { &hooks.in_parent }, false)
}

/// Gives the child's id, or 0 in the child.
pub fn fork() -> PyResult<i32> {
    prepare()?;
    let outcome = instance().lock.across_fork(
        || {
            // The timekeeper takes its schedule before an instance's threads, so this has to as well.
            come_to_rest();
            let _threads = instance().threads();
            process::fork()
        },
        |outcome| *outcome == Ok(0),
    );
    resume(outcome == Ok(0))?;
    Ok(outcome?)
}

fn abandon_other_threads() {
    let all = std::mem::replace(&mut *instance().threads(), vec![thread().into()]);
    signals::adopt_after_fork();
    for other in all.into_iter().filter(|other| !ptr::eq(other.as_ptr(), thread())) {
        // SAFETY: the state's thread does not exist here, so nothing will free it.
        unsafe { other.as_ref() }.dict.set(None);
    }
}

/// Makes a call that the system refuses to a process with several threads, as it does a change of user namespace. The
/// script cannot know of the compiler's thread, so that is waited for.
pub fn without_helpers(call: impl Fn() -> os::Result<()> + Sync) -> PyResult<()> {
    match blocking::attempt(&call)? {
        Err(Errno::INVALID) if !blocking::has_host() => loop {
            let is_last = !background::queue().has_thread();
            // The system counts a thread for a moment after it has been joined.
            blocking::sleep(Deadline::after(Some(GLANCE)))?;
            if is_last {
                return blocking::call(&call);
            }
        },
        outcome => Ok(outcome?),
    }
}

/// Tells the parent, if it has other threads, that `function` may have left their locks held in the child.
pub fn warn_if_threaded(function: &str) {
    let mut jobs = background::queue();
    let helpers = usize::from(jobs.has_thread()) + usize::from(timekeeper::schedule().has_thread());
    let count = crate::os::thread::count();
    drop(jobs);
    if count.map_or_else(|| instance().threads().len(), |count| count - helpers) > 1 {
        let id = process::getpid();
        let message = format!(
            "This process (pid={id}) is multi-threaded, use of {function}() may lead to deadlocks in the child."
        );
        warn(exc::DeprecationWarning, &message, 1).unwrap_or_else(Raised::clear);
    }
}
