//! The handle through which a thread reaches an instance that another may free at any moment.

use std::ptr;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use super::arguments::{give, misuse, not_null, required};
use super::vm::{call, call_without_instance};
use super::*;
use crate::os::{self, locked};
use crate::runtime::stops;

/// A handle to an instance that stays valid after `rvm_free`, and from then on says `RVM_CLOSED`. Any number of threads
/// may use one at once, but no signal handler. Its functions leave their errors with `rvm_error_text(NULL)`.
#[derive(Default)]
pub struct rvm_remote {
    link: Mutex<Link>,
    unpinned: Condvar,
}

#[derive(Default)]
struct Link {
    /// The instance's address, or zero once it is gone.
    vm: usize,
    /// Whether `rvm_free` has begun.
    is_closing: bool,
    /// The [`os::thread::serial`] of the thread of each pin.
    pins: Vec<u64>,
}

fn closed() -> (rvm_status, String) {
    (RVM_CLOSED, "the instance has been freed".to_owned())
}

impl rvm_remote {
    fn link(&self) -> MutexGuard<'_, Link> {
        locked(&self.link)
    }

    pub(super) fn is_pinned_by_caller(&self) -> bool {
        self.link().pins.contains(&os::thread::serial())
    }

    /// Refuses new pins, and waits for those that there are. Interrupts still get through.
    pub(super) fn begin_closing(&self) {
        let mut link = self.link();
        link.is_closing = true;
        drop(self.unpinned.wait_while(link, |link| !link.pins.is_empty()));
    }

    pub(super) fn close(&self) {
        self.link().vm = 0;
    }
}

/// Makes a remote handle, which the host owns until `rvm_remote_free`. `out` must not be NULL. This is a call to the
/// instance like any other, so make the handle before it is needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_remote_new(vm: *mut rvm_vm, out: *mut *mut rvm_remote) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        give(out, ptr::null_mut());
        call(vm, |this| {
            not_null(out, "out")?;
            this.remote.link().vm = vm.expose_provenance();
            give(out, Arc::into_raw(this.remote.clone()).cast_mut());
            Ok(())
        })
    }
}

/// Frees a remote handle, before or after its instance, or does nothing with NULL. No thread may still be using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_remote_free(remote: *mut rvm_remote) {
    if !remote.is_null() {
        // SAFETY: the pointer is from `rvm_remote_new`.
        drop(unsafe { Arc::from_raw(remote) });
    }
}

/// Stops every call to the instance that is under way, `rvm_free` included, and every thread that its scripts have
/// started. It waits neither for them nor for the instance's lock, and has no effect on calls that begin later.
///
/// A stopped script unwinds with the exception `rvm.Stopped`, and has a few milliseconds for its `finally` blocks.
/// Whatever it catches, its call returns `RVM_INTERRUPTED`, with a traceback of where it was; only a call that finishes
/// before it notices returns as usual. The instance goes on working. The status is `RVM_OK` or `RVM_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_remote_interrupt(remote: *mut rvm_remote) -> rvm_status {
    // SAFETY: the pointer is as the header says, and the instance cannot go while the link is locked.
    call_without_instance(|| unsafe {
        let link = required(remote, "the remote handle")?.link();
        let vm = ptr::with_exposed_provenance::<rvm_vm>(link.vm).as_ref().ok_or_else(closed)?;
        stops::interrupt(vm.runtime.instance());
        Ok(())
    })
}

/// Gives the instance, and keeps it alive until this thread calls `rvm_remote_unpin`: `rvm_free` waits for that. In
/// between, the thread may make any call but `rvm_free`. Pins nest, and do not hold the instance's lock.
///
/// Once `rvm_free` has begun the status is `RVM_CLOSED`, `*out` is NULL, and there is nothing to unpin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_remote_pin(remote: *mut rvm_remote, out: *mut *mut rvm_vm) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    call_without_instance(|| unsafe {
        give(out, ptr::null_mut());
        let mut link = required(remote, "the remote handle")?.link();
        if link.is_closing {
            return Err(closed());
        }
        link.pins.push(os::thread::serial());
        give(out, ptr::with_exposed_provenance_mut(link.vm));
        Ok(())
    })
}

/// Undoes one of this thread's pins, after which the instance and its values may be gone at any moment. Without a pin
/// the status is `RVM_MISUSE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_remote_unpin(remote: *mut rvm_remote) -> rvm_status {
    call_without_instance(|| {
        // SAFETY: the pointer is as the header says.
        let remote = unsafe { required(remote, "the remote handle") }?;
        let (mut link, caller) = (remote.link(), os::thread::serial());
        let index = link.pins.iter().position(|&pin| pin == caller);
        link.pins.swap_remove(index.ok_or_else(|| misuse(format_args!("this thread has not pinned the instance")))?);
        if link.is_closing {
            remote.unpinned.notify_all();
        }
        Ok(())
    })
}
