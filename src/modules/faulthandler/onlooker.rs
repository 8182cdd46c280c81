//! Looking at an instance's threads from a signal handler or a watchdog, neither of which can count on its lock.
//!
//! A thread that is looked at may then be running. For a process that has crashed or hangs, that is worth the risk.

use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc;
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use crate::interp::Frame;
use crate::object::{Instance, ThreadState, instance};
use crate::prelude::*;
use crate::runtime::threads::main_thread;

/// A thread that keeps the lock for this long after being asked for it is in native code, where its frames stand still.
const PATIENCE: Duration = Duration::from_secs(1);

/// The main thread of the instance that has the signal handlers, by which a handler finds that instance.
static OWNER: AtomicPtr<ThreadState> = AtomicPtr::new(ptr::null_mut());

/// Makes this instance the owner of the handlers, unless there is one. It must [`withdraw`] before it is freed.
pub fn claim() -> bool {
    OWNER.compare_exchange(ptr::null_mut(), ptr::from_ref(main_thread()).cast_mut(), SeqCst, SeqCst).is_ok()
}

pub fn withdraw() {
    OWNER.store(ptr::null_mut(), SeqCst);
}

/// The owner's main thread.
pub fn owner() -> Option<&'static ThreadState> {
    // SAFETY: an instance withdraws its main thread before that is freed.
    unsafe { OWNER.load(SeqCst).as_ref() }
}

/// The states in an instance's list of threads, which is locked.
pub fn states(threads: &[NonNull<ThreadState>]) -> impl DoubleEndedIterator<Item = &ThreadState> {
    // SAFETY: a state is in the list only while it lives.
    threads.iter().map(|thread| unsafe { thread.as_ref() })
}

/// The innermost frame of a thread that is the caller, or is thought to be at rest.
pub fn top_frame(thread: &ThreadState) -> Option<&Frame> {
    // SAFETY: the frames of a thread stay in place while it does not run.
    unsafe { thread.frame.get().as_ref() }
}

/// The name of a frame's file, without touching its count.
pub fn file_name(frame: &Frame) -> &Str {
    // SAFETY: no Python code runs during a dump, so nothing replaces the name.
    unsafe { frame.code().filename.peek() }
}

struct Foreign<T>(T);

// SAFETY: it carries an instance, which outlives its watchdog, or a new thread state. Of either, the receiver uses
// only what any thread may.
unsafe impl<T> Send for Foreign<T> {}

/// An instance, for its watchdog's thread.
pub struct Watched(Foreign<&'static Instance>);

impl Watched {
    pub fn current() -> Self {
        Self(Foreign(instance()))
    }

    /// Runs `look` while a helper holds the instance's lock, or without that if the lock does not come in time.
    pub fn at_rest(&self, look: impl FnOnce(&Instance, *const ThreadState)) -> Option<JoinHandle<()>> {
        let instance = self.0.0;
        let (helper, (has_lock, lock_taken), (is_over, over)) =
            (Foreign(ThreadState::new(instance)), mpsc::channel(), mpsc::channel::<()>());
        let address = &raw const *helper.0;
        let hold = move || {
            let Foreign(helper) = { helper };
            // SAFETY: the state is new, and this thread touches no object.
            unsafe {
                helper.enter();
                _ = has_lock.send(()).map(|()| over.recv());
                helper.leave();
            }
        };
        let thread = Builder::new().spawn(hold).inspect(|_| _ = lock_taken.recv_timeout(PATIENCE));
        look(instance, address);
        drop(is_over);
        thread.ok()
    }
}
