//! How a callback gets back into the instance: through the connection that this thread is accessing.

use std::cell::Cell;
use std::ptr;

use super::database::Database;
use crate::object::ThreadState;
use crate::object::boundary::contain;

thread_local! {
    static CURRENT: Cell<*const Database> = const { Cell::new(ptr::null()) };
}

pub fn with_current<R>(database: &Database, work: impl FnOnce() -> R) -> R {
    struct Restore(*const Database);

    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0);
        }
    }

    let _outer = Restore(CURRENT.replace(database));
    work()
}

/// Without the instance's lock, only the fields that belong to the thread with access may be used.
pub fn current() -> Option<&'static Database> {
    // SAFETY: the connection is borrowed for as long as it is current, which outlasts any callback.
    unsafe { CURRENT.get().as_ref() }
}

/// The state of this thread, if it is accessing a connection. Without the instance's lock, only its stack and its poll
/// word may be looked at.
pub fn user() -> Option<&'static ThreadState> {
    // SAFETY: whoever makes a connection current has first stored this thread's state in it.
    current().map(|database| unsafe { &*database.user.get() })
}

/// Runs the body of a callback in the instance. It gives nothing after a panic, or on a thread of the library's own.
pub fn inside<R>(work: impl FnOnce(&Database) -> R) -> Option<R> {
    let (database, user) = (current()?, user()?);
    // SAFETY: the state is this thread's, which has either left it for a call of the library or still has it entered.
    unsafe {
        let has_left = !ThreadState::current().is_some_and(|state| ptr::eq(state, user));
        if has_left {
            user.enter();
        }
        // A statement may be ended while an exception is on its way out.
        let earlier = user.exception.take();
        let result = contain(|| Some(work(database)));
        user.exception.set(earlier);
        if has_left {
            user.leave();
        }
        result
    }
}
