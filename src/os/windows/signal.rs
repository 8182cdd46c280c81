//! The C runtime's few signals. Ctrl-C arrives on a new thread, and interrupts no call but a read from the console.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

pub use libc::{SIGABRT, SIGFPE, SIGILL, SIGINT, SIGSEGV};
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;

use super::call::check;
pub use super::portable::signal::*;
use super::{Errno, Result, c};

/// One more than the highest signal number.
pub const COUNT: i32 = c::NSIG;

/// The signals that a failed write raises.
pub const OF_FAILED_WRITES: &[i32] = &[];

/// The signals of a crash, each with its cause.
pub const FATAL: [(i32, &str); 4] = [
    (SIGILL, "Illegal instruction"),
    (SIGFPE, "Floating-point exception"),
    (SIGABRT, "Aborted"),
    (SIGSEGV, "Segmentation fault"),
];

const OTHERS: [(i32, &str); 3] = [(SIGINT, "Interrupt"), (c::SIGTERM, "Terminated"), (c::SIGBREAK, "Break")];

/// The [`Handler`] of each signal that goes to [`relay`].
static HANDLERS: [AtomicUsize; COUNT as usize] = [const { AtomicUsize::new(0) }; _];

pub fn describe(signal: i32) -> Option<Vec<u8>> {
    FATAL.iter().chain(&OTHERS).find(|known| known.0 == signal).map(|known| known.1.into())
}

pub fn exists(signal: i32) -> bool {
    FATAL.iter().chain(&OTHERS).any(|known| known.0 == signal)
}

pub fn raise(signal: i32) -> Result<()> {
    // SAFETY: takes only a number.
    if exists(signal) { check(unsafe { c::raise(signal) }).map(drop) } else { Err(Errno::INVALID) }
}

/// The C runtime forgets a handler each time that it calls it.
extern "C" fn relay(signal: i32) {
    _ = exchange(signal, relay as Handler as usize);
    // SAFETY: a handler is stored before the signal is sent here, and is only ever replaced by another.
    unsafe { std::mem::transmute::<usize, Handler>(HANDLERS[signal as usize].load(SeqCst))(signal) }
}

fn exchange(signal: i32, disposition: usize) -> Result<usize> {
    // SAFETY: the disposition is special, is `relay`, or came from the C runtime.
    let old = exists(signal).then(|| unsafe { c::signal(signal, disposition) });
    old.filter(|&old| old != usize::MAX).ok_or(Errno::INVALID)
}

/// A disposition as it was before a change.
#[derive(Clone, Copy)]
pub struct SavedAction {
    disposition: usize,
    handler: usize,
}

impl SavedAction {
    pub fn restore(&self, signal: i32) -> Result<()> {
        if self.handler != 0 {
            HANDLERS[signal as usize].store(self.handler, SeqCst);
        }
        exchange(signal, self.disposition).map(drop)
    }
}

/// The signal's disposition, or nothing if it has a handler. Only a change tells what it was.
pub fn action(signal: i32) -> Result<Option<Action>> {
    let disposition = exchange(signal, c::SIG_IGN)?;
    exchange(signal, disposition)?;
    Ok(match disposition {
        c::SIG_DFL => Some(Action::Default),
        c::SIG_IGN => Some(Action::Ignore),
        _ => None,
    })
}

pub fn set_action(signal: i32, action: Action) -> Result<SavedAction> {
    let slot = HANDLERS.get(signal as usize).ok_or(Errno::INVALID)?;
    let handler = slot.load(SeqCst);
    let new = match action {
        Action::Default => c::SIG_DFL,
        Action::Ignore => c::SIG_IGN,
        Action::Handle(new) | Action::Observe(new) => {
            slot.store(new as usize, SeqCst);
            relay as Handler as usize
        }
    };
    exchange(signal, new).map(|disposition| SavedAction { disposition, handler })
}

/// Handlers run on the thread's own stack, so there is none to provide.
pub fn provide_handler_stack() -> Result<()> {
    Ok(())
}

/// No signal is sent to a thread that did not raise it, so there are none to block.
pub fn block_all() {}

/// A broken pipe is only ever an error here.
pub fn without_write_signals<T>(write: impl FnOnce() -> T) -> T {
    write()
}

/// The status by which a shell can tell that Ctrl-C ended the process.
pub fn die_of_interrupt() -> i32 {
    STATUS_CONTROL_C_EXIT
}
