//! The locks that scripts use.

use crate::modules::arguments::Duration;
use crate::os::clock::{Deadline, SECOND};
use crate::prelude::*;
use crate::runtime::threads::{self, RecursiveLock};

#[inline]
fn deadline(blocking: bool, timeout: Option<Duration>) -> PyResult<Deadline> {
    match timeout.map(|timeout| timeout.0).filter(|&timeout| timeout != -SECOND) {
        None => Ok(if blocking { Deadline::NEVER } else { Deadline::PAST }),
        Some(_) if !blocking => Err(raise!(ValueError, "can't specify a timeout for a non-blocking call")),
        Some(..0) => Err(raise!(ValueError, "timeout value must be a non-negative number")),
        timeout => Ok(Deadline::after(timeout)),
    }
}

fn condition(is_locked: bool) -> &'static str {
    if is_locked { "locked" } else { "unlocked" }
}

#[layout]
pub struct Lock {
    base: Object,
    lock: threads::Lock,
    #[weaklist]
    weaklist: WeakList,
}

/// A lock that one thread at a time can hold, and any thread can release.
#[class(name = "_thread.lock")]
impl Lock {
    #[slot]
    pub(super) fn new(class: &Type) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), lock: threads::Lock::default(), weaklist: WeakList::empty() }.allocate_as(class)
    }

    #[slot]
    fn repr(&self) -> String {
        format!("<{} {} object at {self:p}>", condition(self.locked()), self.type_name())
    }

    /// Takes the lock, waiting for it unless told not to, and returns whether it was taken.
    #[method]
    #[method(name = "acquire_lock")]
    fn acquire(
        &self,
        #[named]
        #[default(true)]
        blocking: bool,
        timeout: Option<Duration>,
    ) -> PyResult<bool> {
        self.lock.acquire(deadline(blocking, timeout)?)
    }

    /// Takes the lock.
    #[method]
    fn __enter__(&self) -> PyResult<bool> {
        self.lock.acquire(Deadline::NEVER)
    }

    /// Frees the lock, which must be held.
    #[method]
    #[method(name = "release_lock")]
    fn release(&self) -> PyResult<()> {
        self.locked().then(|| self.lock.release()).ok_or_else(|| raise!(RuntimeError, "release unlocked lock"))
    }

    /// Frees the lock.
    #[method]
    fn __exit__(&self, #[rest] _exception: &[&Object]) -> PyResult<()> {
        self.release()
    }

    /// Whether any thread holds the lock.
    #[method]
    #[method(name = "locked_lock")]
    fn locked(&self) -> bool {
        self.lock.is_locked()
    }

    /// Frees the lock in a forked child, where its holder may not exist.
    #[method]
    fn _at_fork_reinit(&self) {
        self.lock.release();
    }
}

#[layout]
pub struct RLock {
    base: Object,
    lock: RecursiveLock,
    #[weaklist]
    weaklist: WeakList,
}

fn not_acquired() -> Raised {
    raise!(RuntimeError, "cannot release un-acquired lock")
}

/// A lock that its holder may take again, and then has to release as often.
#[class(name = "_thread.RLock", flags(BASE_TYPE))]
impl RLock {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), lock: RecursiveLock::default(), weaklist: WeakList::empty() }.allocate_as(class)
    }

    #[slot]
    fn repr(&self) -> String {
        let (owner, count) = (self.lock.owner.get(), self.lock.depth.get());
        format!("<{} {} object owner={owner} count={count} at {self:p}>", condition(self.locked()), self.type_name())
    }

    /// Takes the lock, waiting for it unless told not to, and returns whether it was taken.
    #[method]
    fn acquire(
        &self,
        #[named]
        #[default(true)]
        blocking: bool,
        timeout: Option<Duration>,
    ) -> PyResult<bool> {
        self.lock.acquire(deadline(blocking, timeout)?)
    }

    /// Takes the lock.
    #[method]
    fn __enter__(&self) -> PyResult<bool> {
        self.lock.acquire(Deadline::NEVER)
    }

    /// Undoes one of this thread's acquisitions.
    #[method]
    fn release(&self) -> PyResult<()> {
        if self.lock.release() { Ok(()) } else { Err(not_acquired()) }
    }

    /// Undoes one acquisition.
    #[method]
    fn __exit__(&self, #[rest] _exception: &[&Object]) -> PyResult<()> {
        self.release()
    }

    /// Whether any thread holds the lock.
    #[method]
    fn locked(&self) -> bool {
        self.lock.is_locked()
    }

    /// Whether this thread holds the lock.
    #[method]
    fn _is_owned(&self) -> bool {
        self.lock.is_owned()
    }

    /// How often this thread has taken the lock.
    #[method]
    fn _recursion_count(&self) -> usize {
        if self.lock.is_owned() { self.lock.depth.get() } else { 0 }
    }

    /// Frees the lock altogether, and returns what `_acquire_restore` needs.
    #[method]
    fn _release_save(&self) -> PyResult<(usize, u64)> {
        let saved = self.locked().then(|| (self.lock.depth.get(), self.lock.owner.get())).ok_or_else(not_acquired)?;
        self.lock.reset();
        Ok(saved)
    }

    /// Takes the lock as it was held before `_release_save`.
    #[method]
    fn _acquire_restore(&self, state: &Tuple) -> PyResult<()> {
        let [depth, owner] = state.as_slice() else { return Err(raise!(TypeError, "expected a count and an owner")) };
        let (depth, owner) = (depth.extract::<isize>()?.max(1) as usize, owner.extract()?);
        // The caller counts on holding the lock whatever happens, so a signal's exception has to wait.
        let mut interruption = None;
        while let Err(raised) = self.lock.acquire(Deadline::NEVER) {
            if crate::runtime::stops::is_stopping() || raised.is(exc::MemoryError) {
                return Err(raised);
            }
            interruption = Some(raised.take());
        }
        self.lock.depth.set(depth);
        self.lock.owner.set(owner);
        interruption.map_or(Ok(()), |exception| Err(exception.restore()))
    }

    /// Frees the lock in a forked child, where its holder may not exist.
    #[method]
    fn _at_fork_reinit(&self) {
        self.lock.reset();
    }
}
