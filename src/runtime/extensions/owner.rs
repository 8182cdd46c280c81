//! The extension instance: the one that C code means when it names none. It is never freed, only parked.

use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::object::{Instance, instance};
use crate::os::{library, locked};

static OWNER: AtomicPtr<Instance> = AtomicPtr::new(ptr::null_mut());
static STAGE: Mutex<Stage> = Mutex::new(Stage::Running);
/// The files of the extensions that have been loaded.
static LIBRARIES: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// Where the extension instance is in its life.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Running,
    /// Its host has freed it, and its modules are still there.
    Parked,
    /// Its modules are gone or going, and no other thread gets its lock.
    TornDown,
}

pub fn owner() -> Option<&'static Instance> {
    // SAFETY: the instance that is stored here is never freed.
    unsafe { OWNER.load(Ordering::Acquire).as_ref() }
}

#[inline]
pub fn is_owner(instance: &Instance) -> bool {
    ptr::eq(OWNER.load(Ordering::Acquire), instance)
}

/// Makes the current instance the extension instance unless there is one, and tells whether it is that now.
pub fn claim() -> bool {
    let current = ptr::from_ref(instance()).cast_mut();
    _ = OWNER.compare_exchange(ptr::null_mut(), current, Ordering::AcqRel, Ordering::Acquire);
    is_owner(instance())
}

pub fn stage() -> Stage {
    *locked(&STAGE)
}

/// Records the current instance's stage, if it is the extension instance.
pub fn reach(stage: Stage) {
    if is_owner(instance()) {
        *locked(&STAGE) = stage;
    }
}

pub(super) fn note_library(address: usize) {
    let mut libraries = locked(&LIBRARIES);
    let new = library::file_of(address).filter(|file| !libraries.contains(file));
    libraries.extend(new);
}

pub fn has_libraries() -> bool {
    !locked(&LIBRARIES).is_empty()
}

/// Whether the code at an address belongs to an extension's file, and not to the host.
pub fn is_in_library(address: usize) -> bool {
    library::file_of(address).is_some_and(|file| locked(&LIBRARIES).contains(&file))
}
