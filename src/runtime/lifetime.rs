//! An instance from its creation to its end.

use std::cell::OnceCell;
use std::mem::ManuallyDrop;

use super::{Settings, shutdown, signals, startup};
use crate::object::{Instance, ThreadState, boundary, set_state};
use crate::os;

/// An instance, with the state of its main thread.
pub struct Runtime {
    main: ManuallyDrop<Box<ThreadState>>,
    instance: ManuallyDrop<Box<Instance>>,
    ending: OnceCell<shutdown::Outcome>,
}

impl Runtime {
    /// Starts an instance that has `builtins` and `__main__`. The error is the text of what went wrong.
    pub fn new(settings: Settings) -> Result<Self, String> {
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
    /// As for [`Self::enter`]. Afterwards the runtime can only be dropped.
    pub unsafe fn finish(&self, after_modules: &dyn Fn()) -> bool {
        // SAFETY: as the caller promises.
        self.ending.get_or_init(|| unsafe { self.enter(|| shutdown::run(after_modules)) }).flushed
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
        // Daemon threads and extensions still point into the instance, which then stays for as long as the process.
        if self.ending.get().is_some_and(|ending| ending.may_free) {
            // SAFETY: nothing refers to either any more, and the state goes first since it names the instance.
            unsafe {
                ManuallyDrop::drop(&mut self.main);
                ManuallyDrop::drop(&mut self.instance);
            }
        }
    }
}
