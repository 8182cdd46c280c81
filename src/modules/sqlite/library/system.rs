//! What SQLite gets from rvm instead of from the system: memory that is counted, and a sleep that can be woken.

use std::ffi::{CStr, c_int, c_void};
use std::ptr;
use std::sync::Once;
use std::time::Duration;

use libsqlite3_sys as sys;

use super::current::{current, inside, user};
use crate::modules::foreign::meter;

extern "C" fn allocate(size: c_int) -> *mut c_void {
    // Some of the library's recursions have no limit, but they allocate as they go and unwind when that fails.
    if let Some(database) = current().filter(|_| user().is_some_and(|thread| !thread.has_stack_room())) {
        database.callbacks.lacks_stack.set(true);
        return ptr::null_mut();
    }
    // SAFETY: the meter is the current connection's.
    unsafe { meter::allocate(current().map_or(ptr::null_mut(), |database| database.meter.opaque()), size as usize) }
}

unsafe extern "C" fn free(block: *mut c_void) {
    // SAFETY: the library only frees what it has allocated.
    unsafe { meter::free(ptr::null_mut(), block) }
}

unsafe extern "C" fn block_size(block: *mut c_void) -> c_int {
    // SAFETY: the library only asks about what it has allocated.
    unsafe { meter::size(block) as c_int }
}

unsafe extern "C" fn reallocate(block: *mut c_void, size: c_int) -> *mut c_void {
    // SAFETY: the block is live, and both have room for what is copied.
    unsafe {
        let moved = allocate(size);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, block_size(block).min(size) as usize);
            free(block);
        }
        moved
    }
}

/// After an interruption it returns at once, so that the library soon runs out of patience with a lock.
extern "C" fn sleep(_: *mut sys::sqlite3_vfs, microseconds: c_int) -> c_int {
    match current() {
        Some(_) => _ = inside(|database| database.callbacks.sleep(i64::from(microseconds) * 1000)),
        None => std::thread::sleep(Duration::from_micros(microseconds as u64)),
    }
    microseconds
}

/// Prepares the library, once in the process, and gives the name of the file system whose waits can be woken.
pub fn set_up() -> &'static CStr {
    const NAME: &CStr = c"rvm";
    static ONCE: Once = Once::new();
    extern "C" fn round_up(size: c_int) -> c_int {
        (size + 7) & !7
    }
    extern "C" fn start(_: *mut c_void) -> c_int {
        sys::SQLITE_OK
    }
    // SAFETY: the library copies the methods, and refuses them if it is in use already. The file system is never freed.
    ONCE.call_once(|| unsafe {
        let methods = sys::sqlite3_mem_methods {
            xMalloc: Some(allocate),
            xFree: Some(free),
            xRealloc: Some(reallocate),
            xSize: Some(block_size),
            xRoundup: Some(round_up),
            xInit: Some(start),
            xShutdown: None,
            pAppData: ptr::null_mut(),
        };
        sys::sqlite3_config(sys::SQLITE_CONFIG_MALLOC, &raw const methods);
        if let Some(&own) = sys::sqlite3_vfs_find(ptr::null()).as_ref() {
            let waking = sys::sqlite3_vfs { zName: NAME.as_ptr(), xSleep: Some(sleep), ..own };
            sys::sqlite3_vfs_register(Box::into_raw(Box::new(waking)), 0);
        }
    });
    NAME
}
