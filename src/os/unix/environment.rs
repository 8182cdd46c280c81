//! The process's environment, which instances share with the host and with C libraries that read it without a lock.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::Result;
use super::call::{check, copy_text, null_terminated, until_null};
use super::portable::shared::turn;
use crate::os::locked;

/// What has been lent to the C library. Another thread may be reading it at any time, so none of it is ever freed.
struct Lent {
    /// The last slot is always null.
    array: &'static [AtomicPtr<c_char>],
    entries: BTreeSet<&'static CStr>,
}

impl Lent {
    /// Adds a variable. Before version 2.41, glibc's `setenv` would do that with `realloc`, under the readers.
    fn append(&mut self, entry: CString) {
        let entry = self.entries.get(&*entry).copied().unwrap_or_else(|| Box::leak(entry.into_boxed_c_str()));
        self.entries.insert(entry);
        let all: Vec<_> = present().chain([entry.as_ptr().cast_mut(), null_mut()]).collect();
        if self.array.len() < all.len() {
            self.array = (0..2 * all.len()).map(|_| AtomicPtr::default()).collect::<Vec<_>>().leak();
        }
        self.array.iter().zip(all).rev().for_each(|(slot, entry)| slot.store(entry, Ordering::Release));
        // SAFETY: a program may point `environ` at an array of its own, and an `AtomicPtr` is laid out as a pointer.
        unsafe { AtomicPtr::from_ptr(&raw mut libc::environ) }
            .store(self.array.as_ptr().cast_mut().cast(), Ordering::Release);
    }
}

/// The array of the moment, for a process that has no other thread.
pub(super) fn array() -> *const *mut c_char {
    // SAFETY: only copies the pointer.
    unsafe { libc::environ }
}

fn present() -> impl Iterator<Item = *mut c_char> {
    // SAFETY: the environment is null, or an array that ends in null.
    unsafe { until_null(array()) }
}

/// What a new program is given: these entries or else the process's, and a null pointer.
pub(super) fn for_program(entries: Option<&[CString]>) -> Vec<*mut c_char> {
    let inherit = || {
        let _turn = turn();
        present().chain([null_mut()]).collect()
    };
    entries.map_or_else(inherit, null_terminated)
}

/// Each is like `NAME=value`.
pub fn entries() -> Vec<Vec<u8>> {
    let _turn = turn();
    // SAFETY: each entry is a C string.
    present().filter_map(|entry| unsafe { copy_text(entry) }).collect()
}

/// The C library's own copy of an environment variable's value, or null.
pub fn variable(name: &CStr) -> *const c_char {
    // SAFETY: takes a C string.
    unsafe { libc::getenv(name.as_ptr()) }
}

/// The name has no `=` in it.
pub fn set(name: &CStr, value: &CStr) -> Result<()> {
    static LENT: Mutex<Lent> = Mutex::new(Lent { array: &[], entries: BTreeSet::new() });
    let _turn = turn();
    if name.is_empty() || !variable(name).is_null() {
        // SAFETY: takes C strings. It refuses the one kind of name, and replaces the other's entry in place.
        return check(unsafe { libc::setenv(name.as_ptr(), value.as_ptr(), 1) }).map(drop);
    }
    let entry = CString::new([name.to_bytes(), b"=", value.to_bytes()].concat()).expect("the parts are C strings");
    locked(&LENT).append(entry);
    Ok(())
}

pub fn remove(name: &CStr) -> Result<()> {
    let _turn = turn();
    // SAFETY: takes a C string, and frees nothing.
    check(unsafe { libc::unsetenv(name.as_ptr()) }).map(drop)
}
