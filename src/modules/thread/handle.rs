//! The life of a thread, from its start to being joined.

use std::cell::Cell;

use super::{Thread, Threads, address_of};
use crate::modules::arguments::Duration;
use crate::object::state;
use crate::os::{self, clock::Deadline};
use crate::prelude::*;
use crate::runtime::reporting::report_about;
use crate::runtime::threads::{self, Waiters};
use crate::runtime::{fork, is_finalizing};

const DEFAULT_STACK_SIZE: usize = 16 << 20;
/// Added to what a script asks for, since the stack check keeps a margin free.
const STACK_RESERVE: usize = 512 << 10;

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    New,
    /// In this generation of the process.
    Running(usize),
    Done,
}

#[layout]
pub struct ThreadHandle {
    base: Object,
    ident: Cell<u64>,
    stage: Cell<Stage>,
    /// The address of the thread's state, by which it is known after a fork.
    runner: Cell<usize>,
    joiners: Waiters,
    #[untraced]
    system_thread: Cell<Option<SystemThread>>,
}

/// A thread of the system, which must not be joined or detached in a process that was forked after it began.
struct SystemThread(Option<std::thread::JoinHandle<()>>, usize);

impl SystemThread {
    fn join(mut self) {
        if let Some(thread) = self.0.take_if(|_| self.1 == fork::generation()) {
            crate::object::allow_threads(|| _ = thread.join());
        }
    }
}

impl Drop for SystemThread {
    fn drop(&mut self) {
        std::mem::forget(self.0.take_if(|_| self.1 != fork::generation()));
    }
}

fn count_running(change: isize) {
    state::<Threads>().running.set((fork::generation(), Thread::_count().saturating_add_signed(change)));
}

impl ThreadHandle {
    pub(super) fn of_running(ident: u64) -> PyResult<Owned<Self>> {
        let handle = Self::new(Self::type_object())?;
        handle.ident.set(ident);
        handle.stage.set(Stage::Running(fork::generation()));
        handle.runner.set(if ident == Thread::get_ident() { address_of(thread()) } else { 0 });
        Ok(handle)
    }

    /// Starts the thread, and gives its identifier.
    pub(super) fn start(&self, function: &Object, args: &Tuple, kwargs: Option<&Dict>, daemon: bool) -> PyResult<u64> {
        if is_finalizing() {
            return Err(raise!(PythonFinalizationError, "can't create new thread at interpreter shutdown"));
        }
        if self.stage.get() != Stage::New {
            return Err(raise!(RuntimeError, "thread already started"));
        }
        let threads = state::<Threads>();
        if !daemon {
            threads.awaited.borrow_mut().push(self.retain())?;
        }
        let (function, args, kwargs) = (function.retain(), args.retain(), kwargs.map(Dict::retain));
        let (starting, ending) = (self.retain(), self.retain());
        let body = move || {
            starting.runner.set(address_of(thread()));
            count_running(1);
            if let Err(raised) = function.call_unpacked(&args, kwargs.as_deref()).catch(exc::SystemExit) {
                report_about(raised, "Exception ignored in thread started by", &function);
            }
        };
        let finish = move || {
            count_running(-1);
            ending.finish();
        };
        let stack_size = match state::<threads::StackSize>().get() {
            0 => DEFAULT_STACK_SIZE,
            size => size.saturating_add(STACK_RESERVE),
        };
        let system_thread = threads::spawn(stack_size, body, finish).inspect_err(|_| self.finish())?;
        self.ident.set(os::thread::id_of(&system_thread));
        self.stage.set(Stage::Running(fork::generation()));
        self.system_thread.set(Some(SystemThread(Some(system_thread), fork::generation())));
        Ok(self.ident.get())
    }

    fn finish(&self) {
        self.stage.set(Stage::Done);
        self.joiners.wake_all();
        let threads = state::<Threads>();
        let index = threads.awaited.borrow().iter().position(|handle| handle.is(self));
        index.map(|index| threads.awaited.borrow_mut().remove(index));
    }

    fn check_started(&self) -> PyResult<()> {
        if self.stage.get() == Stage::New { Err(raise!(RuntimeError, "thread not started")) } else { Ok(()) }
    }
}

/// A thread that can be waited for.
#[class(name = "_thread._ThreadHandle")]
impl ThreadHandle {
    #[slot]
    pub(super) fn new(class: &Type) -> PyResult<Owned<Self>> {
        let (ident, stage, runner, joiners, system_thread) = Default::default();
        Self { base: Object::blank(), ident, stage, runner, joiners, system_thread }.allocate_as(class)
    }

    #[slot]
    fn repr(&self) -> String {
        format!("<{} object: ident={}>", self.type_name(), self.ident())
    }

    /// The thread's identifier, or 0 before it starts.
    #[getter]
    pub(super) fn ident(&self) -> u64 {
        self.ident.get()
    }

    /// Whether the thread has ended, or was left behind by a fork.
    #[method]
    pub(super) fn is_done(&self) -> bool {
        match self.stage.get() {
            Stage::Running(generation) if generation != fork::generation() => {
                self.runner.get() != address_of(threads::main_thread())
            }
            stage => stage == Stage::Done,
        }
    }

    /// Waits for the thread to end, for at most that many seconds.
    #[method]
    pub(super) fn join(&self, #[default(None)] timeout: Option<Duration>) -> PyResult<()> {
        self.check_started()?;
        if !self.is_done() {
            if self.ident() == Thread::get_ident() {
                return Err(raise!(RuntimeError, "Cannot join current thread"));
            }
            if is_finalizing() {
                return Err(raise!(PythonFinalizationError, "cannot join thread at interpreter shutdown"));
            }
        }
        let deadline = Deadline::after(timeout.map(|timeout| timeout.0).filter(|&timeout| timeout >= 0));
        if self.joiners.wait(deadline, || self.is_done())?
            && let Some(thread) = self.system_thread.take()
        {
            thread.join();
        }
        Ok(())
    }

    /// Marks the thread as ended, whether or not it has.
    #[method]
    fn _set_done(&self) -> PyResult<()> {
        self.check_started()?;
        self.system_thread.take();
        self.finish();
        Ok(())
    }
}
