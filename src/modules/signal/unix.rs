//! Masks, timers and waits.

use super::Signal;
use crate::modules::arguments::{Duration, raise_numbered, seconds};
use crate::object::{Mismatch, Pending, allow_threads};
use crate::os::Errno;
use crate::os::clock::Deadline;
use crate::os::signal::{self, SignalInfo, SignalSet};
use crate::prelude::*;
use crate::runtime::{audit, blocking, signals};
use crate::types::Set;

struct_sequence! {
    /// Where a signal came from.
    Siginfo "signal.struct_siginfo" [si_signo si_code si_errno si_pid si_uid si_status si_band] []
}

exception_class!(fn timer_error = "signal" "ItimerError" (OSError) "An interval timer was refused.");

fn exchange_timer(which: i32, new: Option<[i64; 2]>) -> PyResult<(f64, f64)> {
    match signal::exchange_timer(which, new) {
        Ok(old) => Ok(old.map(seconds).into()),
        Err(error) => Err(raise_numbered(timer_error(), error.0, &error.describe())),
    }
}

impl IntoPy for SignalSet {
    fn into_py(self) -> PyResult<Owned> {
        let set = Set::new()?;
        self.members().try_for_each(|number| set.add(&*number.into_py()?).map(drop))?;
        set.into_py()
    }
}

impl IntoPy for SignalInfo {
    fn into_py(self) -> PyResult<Owned> {
        let first = [self.signal, self.code, self.errno, self.process].map(i64::from);
        Siginfo::new(first.into_iter().chain([self.user.into(), self.status.into(), self.band]).map(IntoPy::into_py))
    }
}

fn take_signal(signals: &SignalSet, deadline: Deadline) -> PyResult<Option<SignalInfo>> {
    blocking::wait_in_glances(deadline, |until| match signals.wait(until.remaining()) {
        Err(Errno::AGAIN) => Ok(None),
        outcome => outcome.map(Some),
    })
}

/// An iterable of signal numbers.
impl FromPy<'_> for SignalSet {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let (mut set, highest) = (Self::empty(), signal::COUNT as isize - 1);
        for item in object.iterate()? {
            match item?.to_isize_clamped()? {
                number if (1..=highest).contains(&number) => set.add(number as i32),
                number => return Err(raise!(ValueError, "signal number {number} out of range [1; {highest}]").into()),
            }
        }
        Ok(set)
    }
}

pub(super) fn exec(module: &Module) -> PyResult<()> {
    let [lowest, highest] = signal::real_time_range();
    module.add("SIGRTMIN", lowest)?;
    module.add("SIGRTMAX", highest)?;
    module.add("ItimerError", timer_error())?;
    module.add_class::<Siginfo>()
}

#[methods(FUNCTIONS)]
impl Signal {
    /// The set of all signals.
    #[function]
    fn valid_signals() -> SignalSet {
        SignalSet::full()
    }

    /// Sends a signal to a running thread.
    #[function]
    fn pthread_kill(thread_id: &Int, signalnum: i32) -> PyResult<()> {
        audit("signal.pthread_kill", || (thread_id, signalnum))?;
        signal::send_to_thread(thread_id.extract()?, signalnum)?;
        poll()
    }

    /// Sends a signal to the process that a descriptor from `os.pidfd_open` refers to.
    #[function]
    fn pidfd_send_signal(
        pidfd: i32,
        signalnum: i32,
        #[default(None)] siginfo: Option<&Object>,
        #[default(0)] flags: i32,
    ) -> PyResult<()> {
        if siginfo.is_some() {
            return Err(raise!(TypeError, "siginfo must be None"));
        }
        signal::send_by_descriptor(pidfd, signalnum, flags)?;
        poll()
    }

    /// Sets whether a signal interrupts system calls.
    #[function]
    fn siginterrupt(signalnum: i32, flag: i32) -> PyResult<()> {
        signals::check_number(signalnum)?;
        Ok(signal::set_interrupting(signalnum, flag != 0)?)
    }

    /// Has SIGALRM sent in that many seconds, and returns what was left of the previous alarm.
    #[function]
    fn alarm(seconds: i32) -> u32 {
        signal::alarm(seconds as u32)
    }

    /// Sets an interval timer, and returns its previous delay and interval.
    #[function]
    fn setitimer(which: i32, seconds: Duration, #[default(Duration(0))] interval: Duration) -> PyResult<(f64, f64)> {
        exchange_timer(which, Some([seconds.0, interval.0]))
    }

    /// An interval timer's delay and interval.
    #[function]
    fn getitimer(which: i32) -> PyResult<(f64, f64)> {
        exchange_timer(which, None)
    }

    /// Waits for a signal to be handled.
    #[function]
    fn pause() -> PyResult<()> {
        if blocking::has_host() {
            // A stop sends no signal.
            while thread().pending() & (Pending::STOP | Pending::SIGNAL) == 0 {
                blocking::park(Deadline::NEVER);
            }
        } else {
            _ = allow_threads(signal::pause);
        }
        poll()
    }

    /// Changes which signals this thread blocks, and returns those that it blocked before.
    #[function]
    fn pthread_sigmask(how: i32, mask: SignalSet) -> PyResult<SignalSet> {
        let old = signal::change_mask(how, &mask)?;
        poll().map(|()| old)
    }

    /// The signals that have arrived and are blocked.
    #[function]
    fn sigpending() -> PyResult<SignalSet> {
        Ok(SignalSet::pending()?)
    }

    /// Waits for one of the signals, and returns its number.
    #[function]
    fn sigwait(sigset: SignalSet) -> PyResult<i32> {
        Ok(Self::sigwaitinfo(sigset)?.signal)
    }

    /// Waits for one of the signals, and returns where it came from.
    #[function]
    fn sigwaitinfo(sigset: SignalSet) -> PyResult<SignalInfo> {
        loop {
            if let Some(info) = take_signal(&sigset, Deadline::NEVER)? {
                return Ok(info);
            }
        }
    }

    /// Like `sigwaitinfo`, but returns None after that many seconds.
    #[function]
    fn sigtimedwait(sigset: SignalSet, timeout: Duration) -> PyResult<Option<SignalInfo>> {
        if timeout.0 < 0 {
            return Err(raise!(ValueError, "timeout must be non-negative"));
        }
        take_signal(&sigset, Deadline::after(Some(timeout.0)))
    }
}
