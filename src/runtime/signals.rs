//! Signals. The system's handler only takes note, and the main thread runs the script's handler at its next poll.
//!
//! Dispositions belong to the process, so the first instance to change one has them all until it ends. It then puts
//! back what it found.

use std::cell::RefCell;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU64, AtomicUsize};

use super::report_unraisable;
use super::threads::{is_main_thread, main_thread};
use crate::object::{Pending, ThreadState, state};
use crate::os::signal::{self, Action, COUNT, SIGINT, SavedAction};
use crate::os::{Errno, descriptor};
use crate::prelude::*;

/// The main thread of the instance that has the signals.
static RECIPIENT: AtomicPtr<ThreadState> = AtomicPtr::new(ptr::null_mut());
/// How many handlers may be using the recipient.
static DELIVERIES: AtomicUsize = AtomicUsize::new(0);
/// A bit for each signal that has arrived, counting from 1.
static ARRIVED: AtomicU64 = AtomicU64::new(0);
/// A bit for each signal that has a script's handler, in the same way.
static HANDLED: AtomicU64 = AtomicU64::new(0);
static WAKEUP_FD: AtomicI32 = AtomicI32::new(-1);
static WARN_WHEN_FULL: AtomicBool = AtomicBool::new(true);
static WAKEUP_ERROR: AtomicI32 = AtomicI32::new(0);

/// What `signal.SIG_DFL` and `signal.SIG_IGN` are.
pub const DEFAULT: i64 = 0;
pub const IGNORE: i64 = 1;

struct Handlers {
    /// Empty where the script has set none.
    scripts: [Field; COUNT as usize],
    found: RefCell<Vec<(i32, SavedAction)>>,
    /// Like [`ARRIVED`], for signals that a script has only simulated.
    simulated: std::cell::Cell<u64>,
    default_interrupt: Field,
}

impl Default for Handlers {
    fn default() -> Self {
        let scripts = std::array::from_fn(|_| Field::empty());
        Self { scripts, found: RefCell::default(), simulated: 0.into(), default_interrupt: Field::empty() }
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        self.found.take().into_iter().for_each(|(number, action)| _ = action.restore(number));
    }
}

/// A signal's place in [`ARRIVED`] and the like.
const fn bit(number: i32) -> u64 {
    1 << (number - 1)
}

fn write_wakeup(number: i32) {
    let fd = WAKEUP_FD.load(SeqCst);
    if fd >= 0
        && let Err(error) = descriptor::write(fd, &[number as u8])
        && (error != Errno::AGAIN || WARN_WHEN_FULL.load(SeqCst))
    {
        WAKEUP_ERROR.store(error.0, SeqCst);
    }
}

extern "C" fn take_note(number: i32) {
    signal::keeping_errno(|| {
        ARRIVED.fetch_or(bit(number), SeqCst);
        DELIVERIES.fetch_add(1, SeqCst);
        // SAFETY: `forget_thread` withdraws a state, and waits for deliveries to end, before it is freed.
        let recipient = unsafe { RECIPIENT.load(SeqCst).as_ref() };
        // Whoever the descriptor wakes must find the request, and so must the main thread find a failure to write.
        recipient.inspect(|recipient| recipient.request(Pending::SIGNAL));
        write_wakeup(number);
        recipient.filter(|_| WAKEUP_ERROR.load(SeqCst) != 0).inspect(|recipient| recipient.request(Pending::SIGNAL));
        DELIVERIES.fetch_sub(1, SeqCst);
    });
}

fn address(thread: &ThreadState) -> *mut ThreadState {
    ptr::from_ref(thread).cast_mut()
}

fn has_signals() -> bool {
    RECIPIENT.load(SeqCst) == address(main_thread())
}

fn claim(function: &str) -> PyResult<()> {
    let claim = || RECIPIENT.compare_exchange(ptr::null_mut(), address(thread()), SeqCst, SeqCst).is_ok();
    if is_main_thread() && (has_signals() || claim()) {
        return Ok(());
    }
    Err(raise!(ValueError, "{function} only works in main thread of the main interpreter"))
}

/// Sees to it that no signal is delivered to a state that is about to be freed.
pub fn forget_thread(thread: &ThreadState) {
    if RECIPIENT.load(SeqCst) == address(thread) {
        WAKEUP_FD.store(-1, SeqCst);
        ARRIVED.store(0, SeqCst);
        HANDLED.store(0, SeqCst);
        RECIPIENT.store(ptr::null_mut(), SeqCst);
        while DELIVERIES.load(SeqCst) != 0 {
            std::thread::yield_now();
        }
    }
}

/// Puts back the dispositions that the instance found, and lets another have the signals.
pub(super) fn restore_all() {
    let default_interrupt = Field::new(state::<Handlers>().default_interrupt.get());
    crate::object::set_state(Handlers::default());
    state::<Handlers>().default_interrupt.set(default_interrupt.take());
    forget_thread(main_thread());
}

/// Whether `SIGINT` has arrived for this thread to handle, which it then will not.
pub fn take_interrupt() -> bool {
    const BIT: u64 = bit(SIGINT);
    ThreadState::current().is_some_and(|thread| RECIPIENT.load(SeqCst) == address(thread))
        && ARRIVED.fetch_and(!BIT, SeqCst) & BIT != 0
}

/// In a forked child, the signals go to the one thread that is left, and those that the parent got don't.
pub(super) fn adopt_after_fork() {
    ARRIVED.store(0, SeqCst);
    DELIVERIES.store(0, SeqCst);
    _ = RECIPIENT.fetch_update(SeqCst, SeqCst, |old| (!old.is_null()).then(|| address(thread())));
}

struct Defaults;

#[module(name = "_signal")]
impl Defaults {
    /// Raises KeyboardInterrupt, which is what SIGINT does at first.
    #[function]
    fn default_int_handler(_signalnum: i32, _frame: &Object) -> PyResult<()> {
        Err(raise!(KeyboardInterrupt))
    }
}

/// `signal.default_int_handler`.
pub fn default_interrupt_handler() -> PyResult<Owned> {
    let make = || Module::of_native(&Defaults::DEFINITION)?.get_attr(name!("default_int_handler"));
    state::<Handlers>().default_interrupt.get_or_try_init(make)
}

/// Does as the `python` command does: Ctrl-C raises `KeyboardInterrupt`, and a write that fails is only an error.
pub fn install_defaults() -> PyResult<()> {
    claim("signal")?;
    for &number in signal::OF_FAILED_WRITES {
        set_handler(number, &*IGNORE.into_py()?)?;
    }
    if let Some(Action::Default) = signal::action(SIGINT)? {
        set_handler(SIGINT, &*default_interrupt_handler()?)?;
    }
    Ok(())
}

pub fn check_number(number: i32) -> PyResult<usize> {
    if (1..COUNT).contains(&number) {
        Ok(number as usize)
    } else {
        Err(raise!(ValueError, "signal number out of range"))
    }
}

/// A callable, [`DEFAULT`], [`IGNORE`], or `None` for a handler that is not Python's.
pub fn handler(number: i32) -> PyResult<Owned> {
    match (state::<Handlers>().scripts[check_number(number)?].get(), signal::action(number)) {
        (Some(handler), _) => Ok(handler),
        (_, Ok(Some(Action::Default))) => DEFAULT.into_py(),
        (_, Ok(Some(Action::Ignore))) => IGNORE.into_py(),
        _ => ().into_py(),
    }
}

/// Replaces a signal's handler, and gives the old one.
pub fn set_handler(number: i32, new: &Object) -> PyResult<Owned> {
    claim("signal")?;
    if cfg!(windows) && !signal::exists(number) {
        return Err(raise!(ValueError, "invalid signal value"));
    }
    let old = handler(number)?;
    let action = match new.exact::<Int>().and_then(Int::to_i64) {
        Some(DEFAULT) => Action::Default,
        Some(IGNORE) => Action::Ignore,
        _ if new.is_callable() => Action::Handle(take_note),
        _ => {
            return Err(raise!(
                TypeError,
                "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"
            ));
        }
    };
    poll()?;
    let (found, handlers) = (signal::set_action(number, action)?, state::<Handlers>());
    let others = HANDLED.load(SeqCst) & !bit(number);
    HANDLED.store(if new.is_callable() { others | bit(number) } else { others }, SeqCst);
    if handlers.scripts[number as usize].replace(new.retain()).is_none() {
        handlers.found.borrow_mut().push((number, found));
    }
    Ok(old)
}

/// Has each signal's number written to a descriptor, or to none for -1, and gives the previous one.
pub fn set_wakeup_fd(fd: i32, warn_when_full: bool) -> PyResult<i32> {
    claim("set_wakeup_fd")?;
    if fd != -1 && descriptor::is_blocking(fd)? {
        return Err(raise!(ValueError, "the fd {fd} must be in non-blocking mode"));
    }
    WARN_WHEN_FULL.store(warn_when_full, SeqCst);
    Ok(WAKEUP_FD.swap(fd, SeqCst))
}

/// Has the main thread act as if the signal had arrived, provided that a script handles it.
pub fn simulate(number: i32) -> PyResult<()> {
    if handler(number)?.is_callable() {
        state::<Handlers>().simulated.update(|bits| bits | bit(number));
        main_thread().request(Pending::SIGNAL);
        write_wakeup(number);
    }
    Ok(())
}

/// The same for the instance that has the signals, from any thread or signal handler. False if there is no such signal.
pub fn simulate_from_outside(number: i32) -> bool {
    let exists = (1..COUNT).contains(&number);
    if exists && HANDLED.load(SeqCst) & bit(number) != 0 {
        take_note(number);
    }
    exists
}

/// Runs the handlers of the signals that have arrived, if this is the thread for that.
pub fn run_handlers() -> PyResult<()> {
    if RECIPIENT.load(SeqCst) != address(thread()) {
        return Ok(());
    }
    if let error @ 1.. = WAKEUP_ERROR.swap(0, SeqCst) {
        let message = format_args!("Exception ignored while trying to write to the signal wakeup fd");
        report_unraisable(Errno(error).into(), message, None);
    }
    let handlers = state::<Handlers>();
    let mut arrived = ARRIVED.swap(0, SeqCst) | handlers.simulated.take();
    while arrived != 0 {
        let number = arrived.trailing_zeros() + 1;
        arrived &= arrived - 1;
        let Some(handler) = handlers.scripts[number as usize].get().filter(|handler| handler.is_callable()) else {
            let raised = raise!(OSError, "Signal {number} ignored due to race condition");
            report_unraisable(raised, format_args!("Exception ignored while calling signal handler"), None);
            continue;
        };
        let outcome = number.into_py().and_then(|number| handler.call(&[&number, &*current_frame()?]));
        if outcome.is_err() && arrived != 0 {
            ARRIVED.fetch_or(arrived, SeqCst);
            thread().request(Pending::SIGNAL);
        }
        outcome?;
    }
    Ok(())
}

fn current_frame() -> PyResult<Owned> {
    crate::interp::current_frame().map(|frame| frame.frame_object()).into_py()
}
