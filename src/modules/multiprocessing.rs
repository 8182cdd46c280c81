//! `_multiprocessing` and `_posixshmem`: the semaphores and the memory that processes share.

use std::cell::Cell;
use std::ffi::CStr;

use crate::os::clock::{Deadline, SECOND};
use crate::os::descriptor::O_CLOEXEC;
use crate::os::semaphore::{self, Semaphore};
use crate::prelude::*;
use crate::runtime::blocking;
use crate::types::exception::os_error;

const RECURSIVE_MUTEX: i32 = 0;
const SEMAPHORE: i32 = 1;

#[layout]
struct SemLock {
    base: Object,
    #[untraced]
    semaphore: Semaphore,
    kind: i32,
    most: i32,
    /// Missing once it has been unlinked.
    name: Option<Owned<Str>>,
    /// Acquisitions less releases, in this process.
    count: Cell<i64>,
    /// The thread that acquired it last.
    owner: Cell<u64>,
}

impl SemLock {
    fn around(class: &Type, semaphore: Semaphore, kind: i32, most: i32, name: Option<&Str>) -> PyResult<Owned<Self>> {
        let (name, count, owner) = (name.map(Str::retain), Cell::new(0), Cell::new(0));
        Self { base: Object::blank(), semaphore, kind, most, name, count, owner }.allocate_as(class)
    }

    fn acquire_by(&self, deadline: Deadline) -> PyResult<bool> {
        let semaphore = &self.semaphore;
        let wait = |until| semaphore.wait(until).map(|is_taken| is_taken.then_some(()));
        let is_taken = (self.kind == RECURSIVE_MUTEX && self._is_mine())
            || semaphore.wait(Deadline::PAST)?
            || (deadline != Deadline::PAST && blocking::wait_in_glances(deadline, wait)?.is_some());
        if is_taken {
            self.count.update(|count| count + 1);
            self.owner.set(thread().ident.get());
        }
        Ok(is_taken)
    }
}

/// A semaphore, or a recursive lock, that several processes can use.
#[class(
    name = "_multiprocessing.SemLock", flags(BASE_TYPE),
    setup = |class| class.dict.get_or_try_init(Dict::new)?.set_str("SEM_VALUE_MAX", semaphore::MOST)
)]
impl SemLock {
    #[slot]
    fn new(
        class: &Type,
        #[named] kind: i32,
        value: i32,
        maxvalue: i32,
        name: &Str,
        unlink: bool,
    ) -> PyResult<Owned<Self>> {
        if kind != RECURSIVE_MUTEX && kind != SEMAPHORE {
            return Err(raise!(ValueError, "unrecognized kind"));
        }
        let semaphore = Semaphore::create(name.to_c_str()?, value as u32)?;
        if unlink {
            semaphore::sem_unlink(name.to_c_str()?)?;
        }
        Self::around(class, semaphore, kind, maxvalue, Some(name).filter(|_| !unlink))
    }

    /// Opens the semaphore that another process has described.
    #[classmethod]
    fn _rebuild(class: &Type, _handle: usize, kind: i32, maxvalue: i32, name: &Object) -> PyResult<Owned<Self>> {
        let name =
            name.unless_none().ok_or_else(|| raise!(ValueError, "a semaphore without a name cannot be opened"))?;
        let name = name.extract::<&Str>()?;
        Self::around(class, Semaphore::open(name.to_c_str()?)?, kind, maxvalue, Some(name))
    }

    /// Takes the semaphore, waiting for it unless told not to, and returns whether it was taken.
    #[method]
    fn acquire(
        &self,
        #[named]
        #[default(true)]
        block: bool,
        #[default(None)] timeout: Option<f64>,
    ) -> PyResult<bool> {
        let nanoseconds = timeout.map(|seconds| (seconds * SECOND as f64).ceil() as i64);
        self.acquire_by(if block { Deadline::after(nanoseconds) } else { Deadline::PAST })
    }

    /// Undoes one acquisition.
    #[method]
    fn release(&self) -> PyResult<()> {
        if self.kind == RECURSIVE_MUTEX && !self._is_mine() {
            return Err(raise!(AssertionError, "attempt to release recursive lock not owned by thread"));
        }
        if self.kind != RECURSIVE_MUTEX && self.semaphore.value()? >= self.most {
            return Err(raise!(ValueError, "semaphore or lock released too many times"));
        }
        if self.kind != RECURSIVE_MUTEX || self.count.get() == 1 {
            self.semaphore.post()?;
        }
        self.count.update(|count| count - 1);
        Ok(())
    }

    /// Takes the semaphore.
    #[method]
    fn __enter__(&self) -> PyResult<bool> {
        self.acquire_by(Deadline::NEVER)
    }

    /// Undoes one acquisition.
    #[method]
    fn __exit__(&self, #[rest] _exception: &[&Object]) -> PyResult<()> {
        self.release()
    }

    /// How many acquisitions this process has not undone.
    #[method]
    fn _count(&self) -> i64 {
        self.count.get()
    }

    /// Whether this thread holds it.
    #[method]
    fn _is_mine(&self) -> bool {
        self.count.get() > 0 && self.owner.get() == thread().ident.get()
    }

    /// The semaphore's value.
    #[method]
    fn _get_value(&self) -> PyResult<i32> {
        Ok(self.semaphore.value()?.max(0))
    }

    /// Whether an acquisition would have to wait.
    #[method]
    fn _is_zero(&self) -> PyResult<bool> {
        Ok(self._get_value()? == 0)
    }

    /// Forgets, in a forked child, what the parent has acquired.
    #[method]
    fn _after_fork(&self) {
        self.count.set(0);
    }

    /// The semaphore's address.
    #[getter]
    fn handle(&self) -> usize {
        self.semaphore.address()
    }

    /// 0 for a recursive lock, and 1 for a semaphore.
    #[getter]
    fn kind(&self) -> i32 {
        self.kind
    }

    /// The value beyond which it cannot be released.
    #[getter]
    fn maxvalue(&self) -> i32 {
        self.most
    }

    /// The name by which other processes can open it, or None.
    #[getter]
    fn name(&self) -> Option<&Owned<Str>> {
        self.name.as_ref()
    }
}

pub struct Multiprocessing;

fn exec(module: &Module) -> PyResult<()> {
    let abilities = Dict::new()?;
    ["HAVE_SEM_OPEN", "HAVE_SEM_TIMEDWAIT"].into_iter().try_for_each(|name| abilities.set_str(name, 1))?;
    module.add("flags", abilities)?;
    module.add_class::<SemLock>()
}

/// The semaphores behind `multiprocessing`.
#[module(name = "_multiprocessing", exec = exec)]
impl Multiprocessing {
    /// Removes a semaphore's name. Those who have it open keep it.
    #[function]
    fn sem_unlink(name: &CStr) -> PyResult<()> {
        Ok(semaphore::sem_unlink(name)?)
    }
}

pub struct SharedMemory;

/// The segments behind `multiprocessing.shared_memory`.
#[module(name = "_posixshmem")]
impl SharedMemory {
    /// Opens or makes a segment, and returns its descriptor.
    #[function]
    fn shm_open(#[named] path: &Str, flags: i32, #[default(0o777)] mode: i32) -> PyResult<i32> {
        let name = path.to_c_str()?;
        let opened = blocking::attempt(|| semaphore::shm_open(name, flags | O_CLOEXEC, mode as u32))?;
        opened.map_err(|error| os_error(error.0, &[path]))
    }

    /// Removes a segment's name. Those who have it open or mapped keep it.
    #[function]
    fn shm_unlink(path: &Str) -> PyResult<()> {
        let name = path.to_c_str()?;
        blocking::attempt(|| semaphore::shm_unlink(name))?.map_err(|error| os_error(error.0, &[path]))
    }
}
