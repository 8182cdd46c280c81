//! Taking turns with what the C library keeps for the whole process: the locale, the time zone and the environment.

use std::sync::{Mutex, MutexGuard};

/// The library's answers last only until the next change. It also has locks of its own, which the child of a fork would
/// inherit from a thread that it does not have: any translated message takes the locale's. So `fork` takes a turn too.
pub fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    crate::os::locked(&TURN)
}
