//! What processes share by name: semaphores and memory.

use std::ffi::CStr;
use std::ptr::NonNull;

use super::call::{check, filled, system_calls};
use super::clock::Deadline;
use super::{Errno, Result};

/// The highest value that a semaphore can have.
pub const MOST: i32 = i32::MAX;

system_calls! {
    fn sem_unlink(name: &CStr) -> Result<()>;
    fn shm_open(name: &CStr, flags: i32, mode: u32) -> Result<i32>;
    fn shm_unlink(name: &CStr) -> Result<()>;
}

unsafe extern "C" {
    fn sem_clockwait(semaphore: *mut libc::sem_t, clock: i32, deadline: *const libc::timespec) -> i32;
}

pub struct Semaphore(NonNull<libc::sem_t>);

// SAFETY: a semaphore is made to be used by many threads at once.
unsafe impl Sync for Semaphore {}

impl Semaphore {
    /// Makes a semaphore with a name that no other has.
    pub fn create(name: &CStr, value: u32) -> Result<Semaphore> {
        Self::open_with(name, libc::O_CREAT | libc::O_EXCL, value)
    }

    pub fn open(name: &CStr) -> Result<Semaphore> {
        Self::open_with(name, 0, 0)
    }

    fn open_with(name: &CStr, flags: i32, value: u32) -> Result<Semaphore> {
        // SAFETY: takes a C string and numbers. Failure is a null pointer.
        NonNull::new(unsafe { libc::sem_open(name.as_ptr(), flags, 0o600, value) }).map(Self).ok_or_else(Errno::last)
    }

    pub fn address(&self) -> usize {
        self.0.addr().get()
    }

    /// Takes one from the value, and tells whether there was one in time.
    pub fn wait(&self, deadline: Deadline) -> Result<bool> {
        // SAFETY: the semaphore is open, and the deadline is a local.
        let status = unsafe {
            match deadline {
                Deadline::NEVER => libc::sem_wait(self.0.as_ptr()),
                Deadline::PAST => libc::sem_trywait(self.0.as_ptr()),
                _ => sem_clockwait(self.0.as_ptr(), libc::CLOCK_MONOTONIC, &super::clock::timespec(deadline.0)),
            }
        };
        match check(status) {
            Err(Errno::AGAIN | Errno(libc::ETIMEDOUT)) => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    pub fn post(&self) -> Result<()> {
        // SAFETY: the semaphore is open.
        check(unsafe { libc::sem_post(self.0.as_ptr()) }).map(drop)
    }

    pub fn value(&self) -> Result<i32> {
        // SAFETY: the semaphore is open, and the call writes one number.
        unsafe { filled(|value| libc::sem_getvalue(self.0.as_ptr(), value)) }
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: the semaphore is open, and is not used again.
        unsafe { libc::sem_close(self.0.as_ptr()) };
    }
}
