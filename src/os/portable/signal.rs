//! What a signal can be made to do.

use crate::os::Errno;

/// It must do only what is safe in a signal handler, and leave `errno` alone: see [`keeping_errno`].
pub type Handler = extern "C" fn(i32);

#[derive(Clone, Copy)]
pub enum Action {
    Default,
    Ignore,
    /// The handler interrupts system calls.
    Handle(Handler),
    /// System calls restart, and the signal stays unblocked so that the handler can pass it on.
    Observe(Handler),
}

pub fn keeping_errno(work: impl FnOnce()) {
    let errno = Errno::last();
    work();
    errno.store();
}
