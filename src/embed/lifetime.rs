//! Making and freeing an instance, and reading its errors.

use std::ffi::c_char;
use std::ptr;

use super::arguments::{Outcome, give, misuse, not_null};
use super::data::Use;
use super::visitor::Visitors;
use super::vm::{call, call_without_instance, loose_error_text, outside_any_instance};
use super::*;
use crate::heap::collector;
use crate::object::{boundary, instance};
use crate::runtime::{Refusal, Runtime};

/// Starts an instance. `config` may be NULL. If it fails, `*out` is NULL and `rvm_error_text(NULL)` says why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_new(config: *const rvm_config, out: *mut *mut rvm_vm) -> rvm_status {
    let start = || {
        not_null(out, "out")?;
        // SAFETY: the pointers are as the header says.
        let mut config = unsafe {
            give(out, ptr::null_mut());
            config.as_ref().cloned().unwrap_or_default()
        };
        super::threads::check_host_stack()?;
        if config.settings.flags.site {
            crate::runtime::command::enter_virtual_environment(&mut config.settings);
        }
        let runtime = match config.loads_extensions {
            true => Runtime::for_extensions(config.settings),
            false => Runtime::new(config.settings).map_err(Refusal::Failed),
        };
        let status_of = |refusal: &Refusal| if matches!(refusal, Refusal::InUse) { RVM_BUSY } else { RVM_EXCEPTION };
        let runtime = runtime.map_err(|refusal| (status_of(&refusal), refusal.to_string()))?;
        let (handles, data, classes, remote) = Default::default();
        let (visitors, callbacks) = (Visitors::new(), config.callbacks);
        let vm = Box::into_raw(Box::new(rvm_vm { runtime, visitors, remote, callbacks, handles, data, classes }));
        // SAFETY: as above; and the instance stays in its box until `rvm_free` has finished it.
        unsafe {
            let status = if (*vm).callbacks.is_empty() { RVM_OK } else { call(vm, |vm| Ok(vm.provide_services()?)) };
            if status != RVM_OK {
                let reason = std::ffi::CStr::from_ptr(rvm_error_text(vm)).to_string_lossy().into_owned();
                rvm_free(vm);
                return Err((status, reason));
            }
            give(out, vm);
        }
        Ok(())
    };
    outside_any_instance(|| call_without_instance(start))
}

/// Ends an instance as Python does at exit: it waits for threads, runs `atexit` functions and finalizers, and flushes
/// files. Then it releases the host's values, and calls each `free_data` that is still due.
///
/// Daemon threads are stopped. A time limit or an interrupt cuts the scripts' part short, and the status is still
/// `RVM_OK`. No other thread may be calling the instance, but under `rvm_remote_pin`, which this waits for. From one of
/// its own callbacks, or with its lock or a pin held, this is `RVM_MISUSE` and frees nothing; NULL is `RVM_OK`.
///
/// A stopped thread that is in a callback is waited for a second. After that it never returns to Python or from
/// `rvm_without_lock`, and must not call rvm. Its function's `free_data` does not run, which tells the host that the
/// data is still in use. In the instance that loads extensions, daemon threads go on running, and their callbacks are
/// waited for however long they take.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_free(vm: *mut rvm_vm) -> rvm_status {
    // SAFETY: the pointer is null or a live instance, and this call has the last use of it.
    unsafe {
        let Some(this) = vm.as_ref() else { return RVM_OK };
        if let Err(fault) = this.check_freeable() {
            return call(vm, |_| Err(fault));
        }
        outside_any_instance(|| {
            call_without_instance(|| {
                this.remote.begin_closing();
                let was_sound = this.runtime.instance().panic_message().is_none();
                this.runtime.finish(&|| this.release_what_host_holds());
                // Callbacks are left only if a panic has cut the first release short.
                let has_data = this.data.has(Use::Memory) || this.data.has(Use::Callback);
                if has_data || !this.callbacks.is_empty() {
                    this.runtime.enter(|| boundary::contain(|| this.release_what_finalizers_needed()));
                }
                let fault = this.runtime.instance().panic_message().filter(|_| was_sound).map(str::to_owned);
                this.remote.close();
                drop(Box::from_raw(vm));
                fault.map_or(Ok(()), |fault| Err((RVM_PANIC, fault)))
            })
        })
    }
}

impl rvm_vm {
    fn check_freeable(&self) -> Outcome<()> {
        if self.is_entered() {
            return Err(misuse(format_args!(
                "an instance cannot be freed from inside a call to it, or under rvm_lock"
            )));
        }
        if self.remote.is_pinned_by_caller() {
            return Err(misuse(format_args!("an instance cannot be freed by a thread that has pinned it")));
        }
        super::threads::check_host_stack()
    }

    /// Objects go first, so that their finalizers can still call the host.
    fn release_what_host_holds(&self) {
        let is_sound = || instance().panic_message().is_none();
        if is_sound() {
            // A callback uses its thread's visitor when it returns.
            if !self.data.has_callbacks_under_way() {
                self.visitors.retire_all();
            }
            self.handles.release_all();
            collector::collect_all();
        }
        self.data.revoke_all(Use::Callback);
        // The threads of a parked instance go on, and must not come back to a host that has gone.
        let may_come_back = || is_sound() && !instance().is_finalizing.get() && instance().threads().len() > 1;
        while self.data.has_callbacks_under_way() && may_come_back() {
            outside_any_instance(|| std::thread::sleep(std::time::Duration::from_millis(1)));
        }
        self.visitors.retire_all();
        self.handles.release_all();
    }

    /// The very last finalizers can still read the host's memory and print, and so lead the host to make more values.
    fn release_what_finalizers_needed(&self) {
        crate::runtime::host::withdraw();
        self.data.revoke_all(Use::Memory);
        self.release_what_host_holds();
    }
}

/// Why the calling thread's last fallible call to this instance failed, as UTF-8: for an exception, its traceback. It
/// is empty after a success, and lasts until the thread's next fallible call, of which it may be an argument.
/// `rvm_error_info` and `rvm_error_frame` count as such calls only if they fail. With NULL, it tells of a call that had
/// no instance, such as `rvm_new`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_error_text(vm: *mut rvm_vm) -> *const c_char {
    // SAFETY: the pointer is null or a live instance.
    let Some(vm) = (unsafe { vm.as_ref() }) else { return loose_error_text() };
    let text = vm.enter(|visitor| {
        if let Some(message) = instance().panic_message() {
            std::mem::forget(visitor.error.borrow_mut().exception.take());
            visitor.error.borrow_mut().text = Some(super::visitor::c_text(message));
        }
        visitor.error_text()
    });
    text.unwrap_or(c"rvm: internal error".as_ptr())
}

/// Collects garbage now, as `gc.collect()` does, running any finalizers and destructors that are due.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_collect(vm: *mut rvm_vm) -> rvm_status {
    let collect = |vm: &rvm_vm| {
        vm.visitors.retire_ended();
        collector::collect_all();
        Ok(())
    };
    // SAFETY: the pointer is null or a live instance.
    unsafe { call(vm, collect) }
}
