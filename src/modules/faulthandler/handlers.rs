//! The signal handlers that dump a stack. Dispositions belong to the process, so one instance at a time has them.

use std::cell::RefCell;
use std::fmt::{self, Write};
use std::sync::Mutex;

use super::dump::{Caller, Output};
use super::onlooker;
use crate::heap::collector;
use crate::object::{ThreadState, state};
use crate::os::signal::{self, Action, COUNT, FATAL, SavedAction};
use crate::os::thread::pthread_self;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Report {
    pub output: Output,
    pub all_threads: bool,
    pub native_stack: bool,
    /// Whether the signal then gets the treatment that it had before.
    pub passes_on: bool,
}

/// By signal. A handler only tries the lock, so it never waits.
static REPORTS: [Mutex<Option<(Report, SavedAction)>>; COUNT as usize] = [const { Mutex::new(None) }; _];

/// The signals that this instance handles, each with the file that must stay open for it.
#[derive(Default)]
struct Installed(RefCell<Vec<(i32, Owned)>>);

impl Drop for Installed {
    fn drop(&mut self) {
        while let Some(number) = self.0.get_mut().last().map(|(number, _)| *number) {
            self.remove(number);
        }
    }
}

impl Installed {
    fn remove(&self, number: i32) -> bool {
        let Some(index) = self.0.borrow().iter().position(|entry| entry.0 == number) else { return false };
        let _file = self.0.borrow_mut().swap_remove(index);
        if let Ok(Some((_, previous))) = REPORTS[number as usize].lock().map(|mut report| report.take()) {
            _ = previous.restore(number);
        }
        if self.0.borrow().is_empty() {
            onlooker::withdraw();
        }
        true
    }
}

impl Report {
    fn stacks(&mut self, is_fatal: bool) -> fmt::Result {
        let running = ThreadState::current();
        let Some(any) = running.or(onlooker::owner()) else { return Ok(()) };
        let Some(threads) = any.instance().try_threads() else { return Ok(()) };
        let own = running.or_else(|| onlooker::states(&threads).find(|thread| thread.ident.get() == pthread_self()));
        if !self.all_threads {
            return own.map_or(Ok(()), |own| self.output.own_stack(own));
        }
        // Finding the collector is not safe enough for a process that is to go on.
        let is_collecting = is_fatal && running.is_some() && collector::current().is_running();
        self.output.all_stacks(&threads, |_| true, own.map(|thread| Caller { thread, is_collecting }))
    }

    fn crash(&mut self, cause: &str) -> fmt::Result {
        write!(self.output, "Fatal Python error: {cause}\n\n")?;
        self.stacks(true)?;
        if self.native_stack {
            self.output.write_char('\n')?;
            self.output.native_stack()?;
        }
        ThreadState::current().map_or(Ok(()), |_| self.output.extension_modules())
    }
}

/// Says why the process cannot go on, and where its threads were, and aborts.
pub fn die(cause: &str) -> ! {
    let mut report = Report { output: Output(2), all_threads: true, native_stack: false, passes_on: false };
    _ = report.crash(cause);
    remove(signal::SIGABRT);
    std::process::abort()
}

extern "C" fn dump(number: i32) {
    signal::keeping_errno(|| {
        let Ok(Some((mut report, previous))) = REPORTS[number as usize].try_lock().map(|report| *report) else {
            return;
        };
        let fatal = FATAL.iter().find(|fatal| fatal.0 == number);
        if report.passes_on {
            _ = previous.restore(number);
        }
        _ = match fatal {
            Some((_, cause)) => report.crash(cause),
            None => report.stacks(false),
        };
        if report.passes_on {
            _ = signal::raise(number);
            _ = signal::set_action(number, Action::Observe(dump));
        }
    });
}

pub fn install(number: i32, report: Report, file: &Object) -> PyResult<()> {
    let installed = state::<Installed>();
    installed.remove(number);
    if !onlooker::claim() && installed.0.borrow().is_empty() {
        return Err(raise!(RuntimeError, "faulthandler is in use by another instance in this process"));
    }
    installed.0.borrow_mut().push((number, file.retain()));
    let previous = signal::provide_handler_stack().and_then(|()| signal::set_action(number, Action::Observe(dump)));
    let previous = previous.inspect_err(|_| _ = installed.remove(number))?;
    _ = REPORTS[number as usize].lock().map(|mut slot| *slot = Some((report, previous)));
    Ok(())
}

/// Tells whether there was a handler.
pub fn remove(number: i32) -> bool {
    state::<Installed>().remove(number)
}

pub fn is_installed(number: i32) -> bool {
    state::<Installed>().0.borrow().iter().any(|entry| entry.0 == number)
}
