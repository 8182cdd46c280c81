//! The one thread of the process that makes machine code. It touches no object, and lives only while it has work.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};
use std::thread::JoinHandle;

use rvm_codegen::{Function, MachineCode};

/// Where the machine code will be, or the reason why there is none. Dropping it withdraws the job.
pub(super) type Outcome = OnceLock<Result<MachineCode, String>>;

pub struct Queue {
    jobs: VecDeque<(Function, Weak<Outcome>)>,
    worker: Option<JoinHandle<()>>,
    is_working: bool,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { jobs: VecDeque::new(), worker: None, is_working: false });
static COMPILING: Mutex<()> = Mutex::new(());

pub type Guard = MutexGuard<'static, Queue>;

pub fn queue() -> Guard {
    crate::os::locked(&QUEUE)
}

/// Waits for the job under way, and keeps the next from starting. It is taken before [`queue`].
pub fn at_rest() -> MutexGuard<'static, ()> {
    crate::os::locked(&COMPILING)
}

impl Queue {
    /// Whether the thread exists, for as long as the queue stays locked.
    pub fn has_thread(&mut self) -> bool {
        if !self.is_working {
            self.worker.take().map(JoinHandle::join);
        }
        self.is_working
    }

    /// In the child of a fork, which has no such thread.
    pub fn forget_thread(&mut self) {
        std::mem::forget(self.worker.take());
        self.is_working = false;
    }

    /// Sees to it that the jobs get done. If no thread can be started, a later call tries again.
    pub(super) fn keep_going(&mut self) {
        if !self.jobs.is_empty() && !self.has_thread() {
            self.worker = crate::os::thread::spawn_helper("rvm-jit", work).ok();
            self.is_working = self.worker.is_some();
        }
    }
}

fn compile(function: Function) -> Result<MachineCode, String> {
    let outcome = catch_unwind(AssertUnwindSafe(|| rvm_codegen::compile(function)));
    outcome.unwrap_or_else(|_| Err("the back end failed".to_owned()))
}

pub(super) fn submit(function: Function) -> Arc<Outcome> {
    let (outcome, mut queue) = (Arc::default(), queue());
    queue.jobs.push_back((function, Arc::downgrade(&outcome)));
    queue.keep_going();
    outcome
}

fn work() {
    loop {
        let (_compiling, mut queue) = (at_rest(), queue());
        let Some((function, outcome)) = queue.jobs.pop_front() else { return queue.is_working = false };
        drop(queue);
        if let Some(outcome) = outcome.upgrade() {
            _ = outcome.set(compile(function));
        }
    }
}
