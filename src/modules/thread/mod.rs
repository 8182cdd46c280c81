//! `_thread`: what `threading` is built on.

mod handle;
mod local;
mod locks;
mod uncaught;

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::num::NonZero;

use handle::ThreadHandle;
use locks::{Lock, RLock};

use crate::object::{ThreadState, state};
use crate::os;
use crate::prelude::*;
use crate::runtime::{audit, signals, threads};
use crate::types::codecs;

#[derive(Default)]
struct Threads {
    /// The generation of the process, and how many of the threads that this module started are running in it.
    running: Cell<(usize, usize)>,
    /// The threads that the program waits for at its end.
    awaited: RefCell<HeapVec<Owned<ThreadHandle>>>,
}

/// Tells a thread from the others that are running. It stays the same across a fork.
fn address_of(thread: &ThreadState) -> usize {
    std::ptr::from_ref(thread).addr()
}

pub struct Thread;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Lock>()?;
    module.add_class::<RLock>()?;
    module.add_class::<ThreadHandle>()?;
    module.add_class::<local::Local>()?;
    module.add_class::<uncaught::ExceptHookArgs>()?;
    module.add("LockType", Lock::type_object())?;
    module.add("error", exc::RuntimeError)?;
    module.add("TIMEOUT_MAX", (i64::MAX / os::clock::SECOND) as f64)?;
    module.add("_NAME_MAXLEN", os::thread::LONGEST_NAME)
}

/// Threads and locks. Most programs use `threading` instead.
#[module(name = "_thread", exec = exec, include(uncaught::FUNCTIONS))]
impl Thread {
    /// Calls a function in a new thread, and returns that thread's identifier.
    #[function]
    #[function(name = "start_new")]
    fn start_new_thread(function: &Object, args: &Object, kwargs: Option<&Object>) -> PyResult<u64> {
        if !function.is_callable() {
            return Err(raise!(TypeError, "first arg must be callable"));
        }
        let args = args.downcast::<Tuple>().ok_or_else(|| raise!(TypeError, "2nd arg must be a tuple"))?;
        let not_a_dict = || raise!(TypeError, "optional 3rd arg must be a dictionary");
        let kwargs = kwargs.map(|kwargs| kwargs.downcast::<Dict>().ok_or_else(not_a_dict)).transpose()?;
        audit("_thread.start_new_thread", || (function, args, kwargs))?;
        ThreadHandle::new(ThreadHandle::type_object())?.start(function, args, kwargs, true)
    }

    /// Calls a function in a new thread, and returns a handle with which to wait for it.
    #[function]
    fn start_joinable_thread(
        #[named] function: &Object,
        #[default(None)] handle: Option<&Object>,
        #[default(true)] daemon: bool,
    ) -> PyResult<Owned<ThreadHandle>> {
        if !function.is_callable() {
            return Err(raise!(TypeError, "thread function must be callable"));
        }
        audit("_thread.start_joinable_thread", || (function, i32::from(daemon), handle))?;
        let handle = match handle.map(Object::downcast::<ThreadHandle>) {
            Some(handle) => handle.ok_or_else(|| raise!(TypeError, "'handle' must be a _ThreadHandle"))?.retain(),
            None => ThreadHandle::new(ThreadHandle::type_object())?,
        };
        handle.start(function, Tuple::empty(), None, daemon).map(|_| handle)
    }

    /// A handle for a thread that is running already.
    #[function]
    fn _make_thread_handle(ident: &Int) -> PyResult<Owned<ThreadHandle>> {
        ThreadHandle::of_running(ident.extract()?)
    }

    /// Waits for all other threads that are not daemons.
    #[function]
    fn _shutdown() {
        let threads = state::<Threads>();
        let is_other = |handle: &&Owned<ThreadHandle>| handle.ident() != Self::get_ident() && !handle.is_done();
        while let Some(handle) = { threads.awaited.borrow().iter().find(is_other).cloned() } {
            if let Err(raised) = handle.join(None) {
                let message = format_args!("Exception ignored while joining a thread in _thread._shutdown()");
                return crate::runtime::report_unraisable(raised, message, None);
            }
        }
    }

    /// A new lock that is not held.
    #[function]
    #[function(name = "allocate")]
    fn allocate_lock() -> PyResult<Owned<Lock>> {
        Lock::new(Lock::type_object())
    }

    /// Ends the calling thread by raising SystemExit.
    #[function]
    #[function(name = "exit_thread")]
    fn exit() -> PyResult<()> {
        Err(raise!(SystemExit))
    }

    /// Runs a signal's handler in the main thread, without sending the signal. The default is SIGINT.
    #[function]
    fn interrupt_main(#[default(os::signal::SIGINT)] signum: i32) -> PyResult<()> {
        signals::simulate(signum).and_then(|()| poll())
    }

    /// A number that no other running thread has.
    #[function]
    fn get_ident() -> u64 {
        thread().ident.get()
    }

    /// The kernel's number for the calling thread.
    #[function]
    fn get_native_id() -> i64 {
        os::thread::native_id()
    }

    /// The identifier of the main thread.
    #[function]
    fn _get_main_thread_ident() -> u64 {
        threads::main_thread().ident.get()
    }

    /// True: no instance is subordinate to another.
    #[function]
    #[function(name = "daemon_threads_allowed")]
    fn _is_main_interpreter() -> bool {
        true
    }

    /// How many of the threads that this module started are running.
    #[function]
    fn _count() -> usize {
        let (generation, count) = state::<Threads>().running.get();
        if generation == crate::runtime::fork::generation() { count } else { 0 }
    }

    /// Sets the stack size of threads to come, with 0 for the default, and returns the previous one.
    #[function]
    fn stack_size(#[default(0)] size: isize) -> PyResult<usize> {
        let size = usize::try_from(size).map_err(|_| raise!(ValueError, "size must be 0 or a positive value"))?;
        state::<threads::StackSize>().replace(size).ok_or_else(|| raise!(ValueError, "size not valid: {size} bytes"))
    }

    /// Gives the calling thread a name that the system's tools show, cut to the length that they allow.
    #[function]
    fn set_name(#[named] name: &Str) -> PyResult<()> {
        let encoded = codecs::encode(name, "utf-8", "replace")?;
        let kept = encoded.as_slice().iter().take(os::thread::LONGEST_NAME).map_while(|&byte| NonZero::new(byte));
        Ok(os::thread::set_name(&CString::from(kept.collect::<Vec<_>>()))?)
    }

    /// The name that the system has for the calling thread.
    #[function]
    fn _get_name() -> PyResult<Owned<Str>> {
        codecs::fs_decode(&os::thread::name_of(os::thread::pthread_self())?)
    }
}
