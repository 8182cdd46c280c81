//! SQLite behind a safe interface.
//!
//! A connection is used by one thread at a time, through an [`Access`]. It is only closed, and what it has made is only
//! freed, when there is no access. So callbacks and other threads can close anything at any time.

mod blob;
mod callbacks;
mod copying;
mod current;
mod database;
mod statement;
mod system;

use std::ffi::CStr;

use libsqlite3_sys as sys;

pub use self::blob::OpenBlob;
pub use self::callbacks::{Invocation, Role};
pub use self::database::{Access, Database};
pub use self::statement::{Prepared, Running};
use super::values::Value;
use crate::modules::foreign::lent::bytes_at;
use crate::object::no_memory;
use crate::prelude::*;

const UTF8: u8 = sys::SQLITE_UTF8 as u8;

/// # Safety
/// `value` is live and unchanged for `'a`.
unsafe fn read_value<'a>(value: *mut sys::sqlite3_value, as_bytes: bool) -> PyResult<Value<'a>> {
    // SAFETY: the length is asked for after the conversion that may change it.
    unsafe {
        let length = || sys::sqlite3_value_bytes(value) as usize;
        match sys::sqlite3_value_type(value) {
            sys::SQLITE_NULL => Ok(Value::Null),
            sys::SQLITE_INTEGER if !as_bytes => Ok(Value::Integer(sys::sqlite3_value_int64(value))),
            sys::SQLITE_FLOAT if !as_bytes => Ok(Value::Real(sys::sqlite3_value_double(value))),
            // A conversion that runs out of memory gives null, and may then give a length of zero as well.
            sys::SQLITE_TEXT if !as_bytes => match sys::sqlite3_value_text(value) {
                start if start.is_null() => Err(no_memory()),
                start => Ok(Value::Text(bytes_at(start, length()))),
            },
            kind => match (sys::sqlite3_value_blob(value), length()) {
                (_, 0) if matches!(kind, sys::SQLITE_TEXT | sys::SQLITE_BLOB) => Ok(Value::Blob(&[])),
                (start, _) if start.is_null() => Err(no_memory()),
                (start, length) => Ok(Value::Blob(bytes_at(start, length))),
            },
        }
    }
}

pub fn version() -> &'static str {
    // SAFETY: the version is a constant C string.
    unsafe { CStr::from_ptr(sys::sqlite3_libversion()) }.to_str().unwrap_or_default()
}

pub fn is_complete(statement: &CStr) -> bool {
    // SAFETY: the text is a C string.
    unsafe { sys::sqlite3_complete(statement.as_ptr()) != 0 }
}
