//! Signals: dispositions, masks, timers and waits.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

pub use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGINT, SIGPIPE, SIGSEGV, SIGXFSZ};

use super::Result;
use super::call::{check, check_status, copy_text, filled, or_null, system_calls};
use super::clock::SECOND;
use super::portable::shared::turn;
pub use super::portable::signal::*;

/// One more than the highest signal number.
pub const COUNT: i32 = 65;

/// The signals that a failed write raises.
pub const OF_FAILED_WRITES: &[i32] = &[SIGPIPE, SIGXFSZ];

/// The signals of a crash, each with its cause.
pub const FATAL: [(i32, &str); 5] = [
    (SIGBUS, "Bus error"),
    (SIGILL, "Illegal instruction"),
    (SIGFPE, "Floating-point exception"),
    (SIGABRT, "Aborted"),
    (SIGSEGV, "Segmentation fault"),
];

system_calls! {
    fn alarm(seconds: u32) -> u32;
    fn raise(signal: i32) -> Result<()>;
    fn pause() -> Result<()>;
}

pub fn exists(signal: i32) -> bool {
    (1..COUNT).contains(&signal)
}

/// The lowest and highest real-time signal.
pub fn real_time_range() -> [i32; 2] {
    [libc::SIGRTMIN(), libc::SIGRTMAX()]
}

/// A disposition as it was before a change.
#[derive(Clone, Copy)]
pub struct SavedAction(libc::sigaction);

impl SavedAction {
    fn of(signal: i32) -> Result<SavedAction> {
        // SAFETY: `sigaction` is plain data.
        unsafe { filled(|old| libc::sigaction(signal, null(), old)) }.map(SavedAction)
    }

    pub fn restore(&self, signal: i32) -> Result<()> {
        // SAFETY: the action came from the system, or names a `Handler`.
        check(unsafe { libc::sigaction(signal, &self.0, null_mut()) }).map(drop)
    }
}

/// The signal's disposition, or nothing if it has a handler.
pub fn action(signal: i32) -> Result<Option<Action>> {
    Ok(match SavedAction::of(signal)?.0.sa_sigaction {
        libc::SIG_DFL => Some(Action::Default),
        libc::SIG_IGN => Some(Action::Ignore),
        _ => None,
    })
}

/// A signal's handler as an address. It is replaced if there is a new one.
///
/// # Safety
/// A new one is `SIG_DFL`, `SIG_IGN` or the address of a [`Handler`].
pub unsafe fn exchange_handler(signal: i32, new: Option<usize>) -> Result<usize> {
    let old = SavedAction::of(signal)?.0;
    let action = |sa_sigaction| libc::sigaction {
        sa_sigaction,
        sa_mask: SignalSet::empty().0,
        sa_flags: libc::SA_ONSTACK,
        ..old
    };
    new.map_or(Ok(()), |new| SavedAction(action(new)).restore(signal)).map(|()| old.sa_sigaction)
}

pub fn set_action(signal: i32, action: Action) -> Result<SavedAction> {
    let old = SavedAction::of(signal)?;
    let (sa_sigaction, flags) = match action {
        Action::Default => (libc::SIG_DFL, 0),
        Action::Ignore => (libc::SIG_IGN, 0),
        Action::Handle(handler) => (handler as usize, 0),
        Action::Observe(handler) => (handler as usize, libc::SA_RESTART | libc::SA_NODEFER),
    };
    let new =
        libc::sigaction { sa_sigaction, sa_mask: SignalSet::empty().0, sa_flags: flags | libc::SA_ONSTACK, ..old.0 };
    SavedAction(new).restore(signal).map(|()| old)
}

pub fn set_interrupting(signal: i32, interrupting: bool) -> Result<()> {
    let mut action = SavedAction::of(signal)?;
    action.0.sa_flags = action.0.sa_flags & !libc::SA_RESTART | if interrupting { 0 } else { libc::SA_RESTART };
    action.restore(signal)
}

/// A thread's stack for handlers, which ends with the thread.
struct HandlerStack(Box<[MaybeUninit<u8>]>);

fn handler_stack() -> Result<libc::stack_t> {
    // SAFETY: `stack_t` is plain data.
    unsafe { filled(|old| libc::sigaltstack(null(), old)) }
}

impl Drop for HandlerStack {
    fn drop(&mut self) {
        if handler_stack().is_ok_and(|stack| stack.ss_sp == self.0.as_mut_ptr().cast()) {
            let none = libc::stack_t { ss_sp: null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
            // SAFETY: reads one `stack_t`.
            unsafe { libc::sigaltstack(&none, null_mut()) };
        }
    }
}

/// Gives this thread a stack for handlers, unless it has one, so that they can run when its own has overflowed.
pub fn provide_handler_stack() -> Result<()> {
    const SIZE: usize = 64 << 10;
    thread_local!(static OWN: Cell<Option<HandlerStack>> = const { Cell::new(None) });
    if handler_stack()?.ss_flags & libc::SS_DISABLE != 0 {
        let mut own = HandlerStack(Box::new_uninit_slice(SIZE));
        let stack = libc::stack_t { ss_sp: own.0.as_mut_ptr().cast(), ss_flags: 0, ss_size: SIZE };
        // SAFETY: the stack is withdrawn before it is freed.
        check(unsafe { libc::sigaltstack(&stack, null_mut()) })?;
        // A thread that is already ending does without.
        _ = OWN.try_with(|slot| slot.set(Some(own)));
    }
    Ok(())
}

pub fn describe(signal: i32) -> Option<Vec<u8>> {
    let _turn = turn();
    // SAFETY: the result is null or a C string that lasts until this thread's next call.
    unsafe { copy_text(libc::strsignal(signal)) }.filter(|text| !text.starts_with(b"Unknown signal"))
}

/// Sends a signal to a thread, which must be running.
pub fn send_to_thread(thread: u64, signal: i32) -> Result<()> {
    // SAFETY: `signal.pthread_kill` leaves the thread's existence to the script.
    check_status(unsafe { libc::pthread_kill(thread, signal) })
}

/// Sends a signal to the process that a descriptor refers to.
pub fn send_by_descriptor(fd: i32, signal: i32, flags: i32) -> Result<()> {
    // SAFETY: takes numbers, and no description of the signal.
    check(unsafe { libc::syscall(libc::SYS_pidfd_send_signal, fd, signal, null::<libc::siginfo_t>(), flags) }).map(drop)
}

#[derive(Clone, Copy)]
pub struct SignalSet(pub(super) libc::sigset_t);

impl SignalSet {
    pub fn empty() -> SignalSet {
        // SAFETY: the set is an array of bits.
        SignalSet(unsafe { std::mem::zeroed() })
    }

    pub fn full() -> SignalSet {
        let mut set = SignalSet::empty();
        // SAFETY: writes one set.
        unsafe { libc::sigfillset(&mut set.0) };
        set
    }

    pub fn pending() -> Result<SignalSet> {
        // SAFETY: the set is plain data.
        unsafe { filled(|set| libc::sigpending(set)) }.map(SignalSet)
    }

    /// Ignores the numbers that the C library keeps to itself.
    pub fn add(&mut self, signal: i32) {
        // SAFETY: the number is checked by the call.
        unsafe { libc::sigaddset(&mut self.0, signal) };
    }

    fn contains(&self, signal: i32) -> bool {
        // SAFETY: reads one set.
        unsafe { libc::sigismember(&self.0, signal) == 1 }
    }

    pub fn members(self) -> impl Iterator<Item = i32> {
        (1..COUNT).filter(move |&signal| self.contains(signal))
    }

    /// Takes one of these signals. It fails with `EAGAIN` if the nanoseconds run out.
    pub fn wait(&self, timeout: Option<i64>) -> Result<SignalInfo> {
        let timeout = timeout.map(super::clock::timespec);
        // SAFETY: `siginfo_t` is plain data, and the timeout is null or a local.
        unsafe { filled(|info| libc::sigtimedwait(&self.0, info, or_null(&timeout))) }.map(SignalInfo::from)
    }
}

/// Changes this thread's mask, and gives the old one.
pub fn change_mask(how: i32, set: &SignalSet) -> Result<SignalSet> {
    let mut old = SignalSet::empty();
    // SAFETY: reads one set and writes another.
    check_status(unsafe { libc::pthread_sigmask(how, &set.0, &mut old.0) }).map(|()| old)
}

/// Adds to this thread's mask, and gives the old one.
pub fn block(set: &SignalSet) -> Result<SignalSet> {
    change_mask(libc::SIG_BLOCK, set)
}

/// Leaves all signals to other threads.
pub fn block_all() {
    _ = block(&SignalSet::full());
}

/// Runs `work` with more signals blocked in this thread, and tells it which were blocked already.
pub(super) fn while_blocked<T>(set: &SignalSet, work: impl FnOnce(&SignalSet) -> T) -> T {
    const INFALLIBLE: &str = "only an unknown kind of change is refused";
    let mask = block(set).expect(INFALLIBLE);
    let result = work(&mask);
    change_mask(libc::SIG_SETMASK, &mask).expect(INFALLIBLE);
    result
}

/// Runs a write so that a broken pipe, or a file that is past `RLIMIT_FSIZE`, is only an error. Otherwise the signal
/// that comes with it would end the process.
pub fn without_write_signals<T>(write: impl FnOnce() -> T) -> T {
    let all_but = |mask: &SignalSet| {
        let mut set = SignalSet::empty();
        OF_FAILED_WRITES.iter().filter(|&&signal| !mask.contains(signal)).for_each(|&signal| set.add(signal));
        set
    };
    while_blocked(&all_but(&SignalSet::empty()), |mask| {
        let result = write();
        // A write that is cut short may raise a signal too, so look whether or not it failed.
        _ = all_but(mask).wait(Some(0));
        result
    })
}

pub struct SignalInfo {
    pub signal: i32,
    pub code: i32,
    pub errno: i32,
    pub process: i32,
    pub user: u32,
    pub status: i32,
    pub band: i64,
}

impl From<libc::siginfo_t> for SignalInfo {
    fn from(info: libc::siginfo_t) -> SignalInfo {
        // SAFETY: every member of the union is made of numbers. The band shares its place with the address.
        let (process, user, status, band) = unsafe { (info.si_pid(), info.si_uid(), info.si_status(), info.si_addr()) };
        let band = band.addr() as i64;
        SignalInfo { signal: info.si_signo, code: info.si_code, errno: info.si_errno, process, user, status, band }
    }
}

/// Gives an interval timer's delay and interval in nanoseconds, and replaces them if there are new ones.
pub fn exchange_timer(which: i32, new: Option<[i64; 2]>) -> Result<[i64; 2]> {
    let timeval = |nanoseconds: i64| {
        let rounded = super::clock::timespec(nanoseconds.saturating_add(999));
        libc::timeval { tv_sec: rounded.tv_sec, tv_usec: rounded.tv_nsec / 1000 }
    };
    let new = new.map(|[delay, interval]| libc::itimerval { it_value: timeval(delay), it_interval: timeval(interval) });
    // SAFETY: `itimerval` is plain data.
    let old: libc::itimerval = unsafe {
        filled(|old| match &new {
            Some(new) => libc::syscall(libc::SYS_setitimer, which, std::ptr::from_ref(new), old) as i32,
            None => libc::syscall(libc::SYS_getitimer, which, old) as i32,
        })
    }?;
    Ok([old.it_value, old.it_interval]
        .map(|time| time.tv_sec.saturating_mul(SECOND).saturating_add(time.tv_usec * 1000)))
}

/// Ends the process as Ctrl-C would have, so that a shell can tell. If that fails, gives the status that stands for it.
pub fn die_of_interrupt() -> i32 {
    if set_action(SIGINT, Action::Default).is_ok() {
        // SAFETY: sending a signal touches no memory.
        unsafe { libc::kill(libc::getpid(), SIGINT) };
    }
    128 + SIGINT
}
