//! The instance's lock in the host's hands, and the stacks that the host calls from.

use std::ffi::c_void;

use super::arguments::{Fault, Outcome, misuse};
use super::vm::{call, call_without_instance, outside_any_instance};
use super::*;
use crate::object::ThreadState;
use crate::os::stack;
use crate::prelude::*;

/// Takes the instance's lock and keeps it until `rvm_unlock`. The calls in between are cheaper, and no other thread gets
/// in between two of them. Other threads still have their turns while Python code runs, and while this thread calls
/// another instance. Each call has its own time limit.
///
/// It nests, and is allowed in a callback of the same instance, where it changes nothing. The thread that locks must
/// unlock, before it ends or calls `rvm_free`. Inside another instance or `rvm_without_lock` it is `RVM_MISUSE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_lock(vm: *mut rvm_vm) -> rvm_status {
    let is_outside = ThreadState::current().is_none();
    // SAFETY: the pointer is null or a live instance.
    let is_allowed =
        unsafe { vm.as_ref() }.is_some_and(|vm| if is_outside { !vm.is_entered() } else { vm.is_current() });
    let (mut state, was_in_call) = (None, ThreadState::current().is_some_and(|state| state.stop.is_in_call()));
    let count = |vm: &rvm_vm| {
        // Releasing the last error may have run into a stop, and then the call fails whatever happens here.
        if !was_in_call && thread().stop.raised().is_some() {
            return Ok(());
        }
        if !is_allowed {
            return Err(misuse(format_args!("the lock cannot be held inside another instance or rvm_without_lock")));
        }
        let holds = &vm.visitors.current().0.holds;
        holds.set(Holds { count: holds.get().count + 1, has_entered: holds.get().has_entered || is_outside });
        state = is_outside.then(thread);
        Ok(())
    };
    // SAFETY: as above. The state is this thread's, and the call has left it.
    unsafe {
        let status = call(vm, count);
        state.inspect(|state| state.enter());
        status
    }
}

/// Undoes this thread's last `rvm_lock`. It is `RVM_MISUSE` if there is none, or if a callback tries to give up the lock
/// that it was called under.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_unlock(vm: *mut rvm_vm) -> rvm_status {
    // SAFETY: the pointer is null or a live instance.
    let this = unsafe { vm.as_ref() }.filter(|vm| vm.is_current());
    let holds = this.map(|vm| &vm.visitors.current().0.holds).filter(|holds| holds.get().count > 0);
    // This is not made as a call, so that it also works after a panic.
    let complaint = match holds.map(|holds| (holds, holds.get())) {
        None => "this thread does not hold the lock",
        Some((_, Holds { count: 1, has_entered: true })) if thread().stop.is_in_call() => {
            "a callback cannot give up the lock that it was called under"
        }
        Some((holds, Holds { count: 1, has_entered: true })) => {
            holds.take();
            // SAFETY: `rvm_lock` entered the state, and no call is using it.
            unsafe { thread().leave() };
            return RVM_OK;
        }
        Some((holds, held)) => {
            holds.set(Holds { count: held.count - 1, ..held });
            return RVM_OK;
        }
    };
    // SAFETY: as above.
    unsafe { call(vm, |_| Err(misuse(format_args!("{complaint}")))) }
}

/// A thread's uses of `rvm_lock`.
#[derive(Clone, Copy, Default)]
pub(super) struct Holds {
    count: usize,
    /// Whether the first was made from outside the instance.
    has_entered: bool,
}

/// Work of the host's that may block. It must not throw or `longjmp`.
pub type rvm_work = Option<unsafe extern "C" fn(data: *mut c_void)>;

/// Calls `work(data)` on this thread with the instance's lock released, so that other threads can use the instance while
/// a callback blocks. The work may call rvm. Values stay valid, though other threads may change the objects.
///
/// Nothing interrupts the work. Afterwards the status is that of `rvm_poll`; with `RVM_MISUSE` the work has not run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_without_lock(vm: *mut rvm_vm, work: rvm_work, data: *mut c_void) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let work = work.ok_or_else(|| misuse(format_args!("the work is NULL")))?;
            outside_any_instance(|| work(data));
            vm.visitors.current().0.clear_error();
            Ok(poll()?)
        })
    }
}

/// Tells rvm of a stack that the host has made itself, for a fiber or a coroutine: its lowest address and its size.
/// Any thread may then call any instance from it, until `rvm_stack_forget`. A call from a stack that rvm does not know,
/// or with less than 64 KiB of room, is `RVM_MISUSE`. 256 KiB is enough for most scripts, and deep recursion is a
/// `RecursionError` on any stack.
///
/// A thread's calls to one instance must return in the reverse order of their beginning, so a fiber that is suspended
/// inside a callback must be resumed on the same thread, and only after later calls have returned. A stack that overlaps
/// a declared one is `RVM_MISUSE`, and `rvm_error_text(NULL)` says so.
#[unsafe(no_mangle)]
pub extern "C" fn rvm_stack_declare(lowest: *const c_void, size: usize) -> rvm_status {
    call_without_instance(|| {
        let end = lowest.addr().checked_add(size).filter(|_| !lowest.is_null() && size > 0);
        let end = end.ok_or_else(|| misuse(format_args!("no stack has {size} bytes from the address {lowest:p}")))?;
        match stack::declare(lowest.addr()..end) {
            true => Ok(()),
            false => Err(misuse(format_args!("the stack overlaps one that has been declared")).into()),
        }
    })
}

/// Undoes `rvm_stack_declare`, before the stack's memory is reused. An address that was not declared is `RVM_MISUSE`.
#[unsafe(no_mangle)]
pub extern "C" fn rvm_stack_forget(lowest: *const c_void) -> rvm_status {
    call_without_instance(|| match stack::forget(lowest.addr()) {
        true => Ok(()),
        false => Err(misuse(format_args!("no stack has been declared at {lowest:p}")).into()),
    })
}

/// Refuses a stack that is unknown or too small.
pub(super) fn check_host_stack() -> Outcome<()> {
    let Some(bounds) = stack::current() else {
        return Err(misuse(format_args!("this is not the thread's own stack: declare it with rvm_stack_declare")));
    };
    match (stack::pointer() - bounds.start, ThreadState::STACK_MARGIN) {
        (room, least) if room < least => Err(misuse(format_args!(
            "the stack is too small: it has {} KiB left, and a call needs more than {} KiB",
            room >> 10,
            least >> 10
        ))),
        _ => Ok(()),
    }
}

/// Why a call has no room on its stack. If a script's recursion has used it up, the host is not at fault.
#[cold]
pub(super) fn lack_of_stack(is_outermost: bool) -> Fault {
    let is_hosts_fault = is_outermost || !thread().is_on_known_stack();
    let complaint = check_host_stack().err().filter(|_| is_hosts_fault);
    complaint.unwrap_or_else(|| thread().stack_overflow("").into())
}
