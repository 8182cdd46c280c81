//! An instance from its creation to its end.

use std::cell::OnceCell;
use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

use super::extensions;
use super::{Settings, parking, shutdown, signals, startup, stops, timekeeper};
use crate::object::{Instance, ThreadState, boundary, set_state};
use crate::os::{self, locked};

/// An instance, with the state of its main thread.
pub struct Runtime {
    main: ManuallyDrop<Box<ThreadState>>,
    instance: ManuallyDrop<Box<Instance>>,
    ending: OnceCell<shutdown::Outcome>,
}

// SAFETY: its parts are used only under the instance's lock, and by whoever owns the runtime.
unsafe impl Send for Runtime {}

/// The extension instance, while no host has it.
static PARKED: Mutex<Option<Runtime>> = Mutex::new(None);

/// Why a host cannot have the extension instance.
pub enum Refusal {
    InUse,
    /// It could not start, and this is the text of what went wrong.
    Failed(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::InUse => "another instance is the one that loads extensions, and a process has only one",
            Self::Failed(text) => text,
        })
    }
}

impl Runtime {
    /// Starts the extension instance, or revives it if it is parked.
    pub fn for_extensions(settings: Settings) -> Result<Self, Refusal> {
        let parked = locked(&PARKED).take();
        let Some(runtime) = parked else {
            let runtime = Self::new(settings).map_err(Refusal::Failed)?;
            // SAFETY: nothing else knows of the instance yet.
            return if unsafe { runtime.enter(extensions::claim) } { Ok(runtime) } else { Err(Refusal::InUse) };
        };
        if let Some(fault) = runtime.instance.panic_message().map(str::to_owned) {
            return Err(Refusal::Failed(fault));
        }
        let revive = || boundary::contain(|| parking::revive(settings));
        // SAFETY: no host has the instance, and so no thread its main state.
        let revived = unsafe { runtime.enter(|| revive().map_err(|raised| super::rendering::render(&raised.take()))) };
        revived.map(|()| runtime).map_err(Refusal::Failed)
    }

    /// Finishes the current instance from inside, for a process that is about to end. Tells whether the standard
    /// streams could be flushed.
    pub fn finish_before_exit() -> bool {
        super::is_finalizing() || shutdown::run(&|| ()).flushed
    }

    /// Starts an instance that has `builtins` and `__main__`. The error is the text of what went wrong.
    pub fn new(settings: Settings) -> Result<Self, String> {
        #[cfg(unix)]
        super::fork::watch_for_forks();
        let instance = Instance::new();
        let main = ManuallyDrop::new(ThreadState::new(&instance));
        let runtime = Self { main, instance: ManuallyDrop::new(instance), ending: OnceCell::new() };
        // SAFETY: nothing else knows of the instance yet.
        let started = unsafe {
            runtime.enter(|| {
                set_state(settings);
                boundary::contain(startup::begin).map_err(|raised| super::rendering::render(&raised.take()))
            })
        };
        started.map(|()| runtime)
    }

    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    pub fn main_thread(&self) -> &ThreadState {
        &self.main
    }

    /// Runs `work` as the instance's main thread.
    ///
    /// # Safety
    /// No thread is using the main state, and this one does not hold the instance's lock.
    pub unsafe fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        // SAFETY: as the caller promises.
        unsafe { self.main.enter() };
        self.main.ident.set(os::thread::pthread_self());
        let result = work();
        // SAFETY: the state was entered above.
        unsafe { self.main.leave() };
        result
    }

    /// Finishes the instance as Python does at exit, unless that has been done, and tells whether the standard streams
    /// could be flushed. `after_modules` runs inside, once the modules are torn down.
    ///
    /// # Safety
    /// As for [`Self::enter`]. Afterwards the runtime can run no Python code.
    pub unsafe fn finish(&self, after_modules: &dyn Fn()) -> bool {
        let run = || {
            let outcome = shutdown::run(after_modules);
            boundary::contain(|| stops::end_call(&self.main));
            timekeeper::lift_limit(&self.instance);
            outcome
        };
        let ending = self.ending.get_or_init(|| {
            stops::begin_call(&self.main);
            // SAFETY: as the caller promises.
            unsafe { self.enter(run) }
        });
        ending.flushed
    }

    /// Finishes the instance and frees it.
    pub fn close(self) -> bool {
        // SAFETY: this is the last use of the runtime.
        unsafe { self.finish(&|| ()) }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        // SAFETY: a runtime that is being dropped has no other user.
        unsafe { self.finish(&|| ()) };
        signals::forget_thread(&self.main);
        if extensions::is_owner(&self.instance) {
            // No thread may take the state for its own while another host could revive it.
            self.main.entered_by.set(0);
            // SAFETY: neither is used through `self` again.
            let (main, instance) = unsafe { (std::ptr::read(&self.main), std::ptr::read(&self.instance)) };
            *locked(&PARKED) = Some(Self { main, instance, ending: OnceCell::new() });
        } else if self.ending.get().is_some_and(|ending| ending.may_free) {
            // Otherwise daemon threads still point into the instance, which then stays for as long as the process.
            // SAFETY: nothing refers to either any more, and the state goes first since it names the instance.
            unsafe {
                ManuallyDrop::drop(&mut self.main);
                ManuallyDrop::drop(&mut self.instance);
            }
        }
    }
}
