//! The thread that dumps the stacks after a time.
//!
//! It is no thread of the instance, since the hang that it is to report may be one that keeps the instance's lock.

use std::cell::RefCell;
use std::fmt::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use super::dump::Output;
use super::onlooker::Watched;
use crate::object::{allow_threads, state};
use crate::os::signal;
use crate::prelude::*;
use crate::runtime::fork;

pub struct Orders {
    pub output: Output,
    pub timeout: Duration,
    pub repeats: bool,
    pub exits: bool,
}

struct Watchdog {
    /// Dropping it calls the thread off.
    leash: mpsc::Sender<()>,
    /// It gives the helpers that may still be waiting for the instance's lock.
    thread: JoinHandle<Vec<JoinHandle<()>>>,
    generation: usize,
    /// Keeps the descriptor open.
    _file: Owned,
}

#[derive(Default)]
struct Current(RefCell<Option<Watchdog>>);

impl Current {
    fn cancel(&self) {
        match self.0.take() {
            Some(Watchdog { leash, thread, generation, .. }) if generation == fork::generation() => {
                drop(leash);
                // Once the instance is being torn down, a helper waits for ever.
                let awaits_helpers = !crate::runtime::is_finalizing();
                allow_threads(|| {
                    let helpers = thread.join().unwrap_or_default();
                    helpers.into_iter().filter(|_| awaits_helpers).for_each(|helper| _ = helper.join());
                });
            }
            // The thread was left behind by a fork.
            Some(Watchdog { leash, thread, .. }) => std::mem::forget((leash, thread)),
            None => {}
        }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        self.cancel();
    }
}

fn heading(timeout: Duration) -> String {
    let (seconds, microseconds) = (timeout.as_secs(), timeout.subsec_micros());
    let fraction = if microseconds == 0 { String::new() } else { format!(".{microseconds:06}") };
    format!("Timeout ({}:{:02}:{:02}{fraction})!\n", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

pub fn start(mut orders: Orders, file: Owned) -> PyResult<()> {
    cancel();
    let ((leash, called_off), watched) = (mpsc::channel(), Watched::current());
    let watch = move || {
        signal::block_all();
        let mut helpers = Vec::<JoinHandle<()>>::new();
        while called_off.recv_timeout(orders.timeout) == Err(RecvTimeoutError::Timeout) {
            helpers.extract_if(.., |helper| helper.is_finished()).for_each(|helper| _ = helper.join());
            let helper = watched.at_rest(|instance, helper| {
                _ = orders.output.write_str(&heading(orders.timeout));
                _ = orders.output.all_stacks(&instance.threads(), |thread| !std::ptr::eq(thread, helper), None);
                if orders.exits {
                    crate::os::process::exit(1);
                }
            });
            helpers.extend(helper);
            if !orders.repeats {
                break;
            }
        }
        helpers
    };
    let thread = Builder::new().spawn(watch).map_err(|_| raise!(RuntimeError, "unable to start watchdog thread"))?;
    state::<Current>().0.replace(Some(Watchdog { leash, thread, generation: fork::generation(), _file: file }));
    Ok(())
}

pub fn cancel() {
    state::<Current>().cancel();
}
