//! `pythread.h`: the system's threads and their local storage.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::prelude::*;
use crate::object::{ThreadState, state};
use crate::os::thread::{self as system, Key};
use crate::runtime::required_sys_attribute;
use crate::runtime::threads::StackSize;

#[unsafe(no_mangle)]
static PY_TIMEOUT_MAX: i64 = i64::MAX / 1000;

/// Threads need no setting up.
#[export]
fn PyThread_init_thread() {}

#[export]
unsafe fn PyThread_start_new_thread(
    body: Callback<unsafe extern "C" fn(*mut c_void)>,
    data: *mut c_void,
) -> Option<u64> {
    // SAFETY: the caller wants the function called with that argument.
    unsafe { system::start_detached(body.0?, data, PyThread_get_stacksize()) }.ok()
}

/// It jumps, since the system unwinds the thread's stack, and must find no frame of Rust's there.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn PyThread_exit_thread() {
    std::arch::naked_asm!("xor edi, edi", "jmp {}@PLT", sym system::pthread_exit)
}

#[export]
fn PyThread_get_thread_ident() -> u64 {
    system::pthread_self()
}

#[export]
fn PyThread_get_thread_native_id() -> i64 {
    system::native_id()
}

#[export]
fn PyThread_get_stacksize() -> usize {
    ThreadState::current().map_or(0, |_| state::<StackSize>().get())
}

#[export]
fn PyThread_set_stacksize(size: usize) -> Option<()> {
    state::<StackSize>().replace(size).map(drop)
}

#[export]
fn PyThread_GetInfo() -> PyResult<Owned> {
    required_sys_attribute(name!("thread_info"))
}

/// `Py_tss_t`.
#[repr(C)]
#[derive(Default)]
struct Storage {
    is_created: AtomicU32,
    key: AtomicU32,
}

impl Storage {
    fn key(&self) -> Option<Key> {
        (self.is_created.load(Acquire) != 0).then(|| Key(self.key.load(Relaxed)))
    }
}

impl super::convert::FromC for &Storage {
    type Raw = *const Storage;

    unsafe fn from_c(raw: Self::Raw) -> PyResult<Self> {
        // SAFETY: as the caller promises.
        unsafe { raw.as_ref() }.ok_or(Raised)
    }
}

#[export]
fn PyThread_tss_alloc() -> *mut Storage {
    Box::into_raw(Box::default())
}

#[export]
unsafe fn PyThread_tss_free(storage: *mut Storage) {
    if !storage.is_null() {
        // SAFETY: it is from `PyThread_tss_alloc`.
        PyThread_tss_delete(&*unsafe { Box::from_raw(storage) });
    }
}

#[export]
fn PyThread_tss_is_created(storage: &Storage) -> bool {
    storage.key().is_some()
}

#[export]
fn PyThread_tss_create(storage: &Storage) -> Option<()> {
    if storage.key().is_none() {
        storage.key.store(Key::create().ok()?.0, Relaxed);
        storage.is_created.store(1, Release);
    }
    Some(())
}

#[export]
fn PyThread_tss_delete(storage: &Storage) {
    storage.key().into_iter().for_each(Key::delete);
    storage.is_created.store(0, Release);
}

#[export]
fn PyThread_tss_set(storage: &Storage, value: *mut c_void) -> Option<()> {
    storage.key()?.set(value).ok()
}

#[export]
fn PyThread_tss_get(storage: &Storage) -> Option<*mut c_void> {
    storage.key().map(Key::get)
}

#[export]
fn PyThread_create_key() -> Option<u32> {
    Key::create().ok().map(|key| key.0)
}

#[export]
fn PyThread_delete_key(key: u32) {
    Key(key).delete();
}

#[export]
fn PyThread_set_key_value(key: u32, value: *mut c_void) -> Option<()> {
    Key(key).set(value).ok()
}

#[export]
fn PyThread_get_key_value(key: u32) -> *mut c_void {
    Key(key).get()
}

#[export]
fn PyThread_delete_key_value(key: u32) {
    PyThread_set_key_value(key, std::ptr::null_mut());
}

/// The system's keys survive a fork.
#[export]
fn PyThread_ReInitTLS() {}
