//! One long call of a library on a thread of its own, so that a stop need not wait for it.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SendError};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::object::allow_threads;
use crate::os::thread::spawn_helper;
use crate::prelude::*;
use crate::runtime::fork;

const BETWEEN_POLLS: Duration = Duration::from_millis(2);

/// A value that another thread is working on. It always comes back to be dropped: dropping the errand waits for it.
pub struct Errand<T> {
    runner: Option<(JoinHandle<()>, Receiver<T>)>,
    generation: usize,
}

impl<T: Send + 'static> Errand<T> {
    /// Gives the value back untouched if the system has no thread to spare.
    pub fn start(value: T, work: fn(&mut T)) -> Result<Self, T> {
        let ((hand_over, handed), (hand_back, outcome)) = (mpsc::channel(), mpsc::channel());
        let run = move || {
            if let Ok(mut value) = handed.recv() {
                work(&mut value);
                _ = hand_back.send(value);
            }
        };
        let Ok(thread) = spawn_helper("rvm-errand", run) else { return Err(value) };
        hand_over.send(value).map_err(|SendError(value)| value)?;
        Ok(Self { runner: Some((thread, outcome)), generation: fork::generation() })
    }

    /// If a signal handler or a stop raises, the work goes on and can be waited for again.
    pub fn wait(&mut self) -> PyResult<T> {
        while let Some((_, outcome)) = self.runner.as_mut().filter(|_| self.generation == fork::generation()) {
            match allow_threads(move || Receiver::recv_timeout(outcome, BETWEEN_POLLS)) {
                Ok(value) => return Ok(value),
                Err(RecvTimeoutError::Timeout) => poll()?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Err(raise!(RuntimeError, "the thread that was working on this object is gone"))
    }
}

impl<T> Drop for Errand<T> {
    fn drop(&mut self) {
        match self.runner.take() {
            Some((thread, _outcome)) if self.generation == fork::generation() => _ = thread.join(),
            left_behind_by_fork => std::mem::forget(left_behind_by_fork),
        }
    }
}
