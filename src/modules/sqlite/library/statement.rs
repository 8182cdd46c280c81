//! Compiling statements, and running them.

use std::ffi::{CStr, c_int};
use std::ptr::{self, NonNull};

use libsqlite3_sys as sys;

use super::database::{Access, Database, Resource};
use super::{UTF8, read_value};
use crate::modules::foreign::lent::text_at;
use crate::modules::sqlite::values::Value;
use crate::prelude::*;

impl Access<'_> {
    /// Compiles the first statement of some text, unless there is none, and leaves the rest.
    pub fn prepare(&self, sql: &mut &CStr) -> PyResult<Option<Prepared>> {
        let (database, start, mut raw, mut rest) = (self.raw(), sql.as_ptr(), ptr::null_mut(), sql.as_ptr());
        // SAFETY: the text is a C string.
        let compile = || unsafe { sys::sqlite3_prepare_v2(database, start, -1, &mut raw, &mut rest) };
        self.check(self.within_stack(compile)?)?;
        *sql = &sql[rest.addr() - start.addr()..];
        Ok(NonNull::new(raw).map(|raw| {
            self.0.resources.borrow_mut().insert(Resource::Statement(raw));
            Prepared { database: self.0.retain(), raw }
        }))
    }

    /// Runs each statement of some text to its end.
    pub fn run(&self, mut sql: &CStr) -> PyResult<()> {
        while !sql.is_empty() {
            // A script of short statements never reaches the library's own hook.
            poll()?;
            if let Some(statement) = self.prepare(&mut sql)? {
                let outcome = statement.with(self).finish();
                statement.free(self);
                outcome?;
            }
        }
        Ok(())
    }
}

/// A compiled statement.
#[derive(Traverse)]
pub struct Prepared {
    database: Owned<Database>,
    #[untraced]
    raw: NonNull<sys::sqlite3_stmt>,
}

impl Prepared {
    pub fn with<'a>(&'a self, access: &'a Access<'a>) -> Running<'a> {
        assert!(ptr::eq(access.0, &*self.database));
        Running(access, self.raw.as_ptr())
    }

    /// Frees it now, where dropping it would wait for the end of the access.
    fn free(self, access: &Access<'_>) {
        let raw = self.with(access).1;
        access.0.resources.borrow_mut().remove(&Resource::Statement(self.raw));
        // SAFETY: the statement is not used again, and only the reference to the connection is dropped.
        unsafe {
            sys::sqlite3_finalize(raw);
            drop(ptr::read(&std::mem::ManuallyDrop::new(self).database));
        }
    }
}

impl Drop for Prepared {
    fn drop(&mut self) {
        self.database.abandon(Resource::Statement(self.raw));
    }
}

/// A statement during an access. Only one cursor at a time has a statement, so what it lends stays until the next step.
#[derive(Clone, Copy)]
pub struct Running<'a>(&'a Access<'a>, *mut sys::sqlite3_stmt);

macro_rules! getters {
    ($(fn $name:ident($($index:ident)?) -> $result:ty = $function:ident, $convert:expr;)*) => {$(
        pub fn $name(self $(, $index: usize)?) -> $result {
            // SAFETY: the statement is live, and the library checks any index.
            unsafe { $convert(sys::$function(self.1 $(, $index as c_int)?)) }
        }
    )*};
}

impl<'a> Running<'a> {
    getters! {
        fn is_readonly() -> bool = sqlite3_stmt_readonly, |it| it != 0;
        fn parameter_count() -> usize = sqlite3_bind_parameter_count, |it| it as usize;
        fn parameter_name(number) -> Option<&'a CStr> = sqlite3_bind_parameter_name, text_at;
        fn column_count() -> usize = sqlite3_column_count, |it| it as usize;
        fn column_name(index) -> Option<&'a CStr> = sqlite3_column_name, text_at;
        fn declared_type(index) -> Option<&'a CStr> = sqlite3_column_decltype, text_at;
    }

    /// How often it has been compiled again, which may change its columns.
    pub fn generation(self) -> c_int {
        // SAFETY: the statement is live.
        unsafe { sys::sqlite3_stmt_status(self.1, sys::SQLITE_STMTSTATUS_REPREPARE, 0) }
    }

    pub fn column(self, index: usize, as_bytes: bool) -> PyResult<Value<'a>> {
        // SAFETY: the library checks the index, and nothing else uses the connection.
        unsafe { read_value(sys::sqlite3_column_value(self.1, index as c_int), as_bytes) }
    }

    /// Parameters are numbered from 1.
    pub fn bind(self, number: usize, value: Value<'_>) -> PyResult<()> {
        let (raw, at, copy) = (self.1, number as c_int, sys::SQLITE_TRANSIENT());
        // SAFETY: the lengths are the slices', which are copied.
        self.0.check(unsafe {
            match value {
                Value::Null => sys::sqlite3_bind_null(raw, at),
                Value::Integer(number) => sys::sqlite3_bind_int64(raw, at, number),
                Value::Real(number) => sys::sqlite3_bind_double(raw, at, number),
                Value::Text(it) => sys::sqlite3_bind_text64(raw, at, it.as_ptr().cast(), it.len() as u64, copy, UTF8),
                Value::Blob(it) => sys::sqlite3_bind_blob64(raw, at, it.as_ptr().cast(), it.len() as u64, copy),
            }
        })
    }

    /// Tells whether there is another row. If not, or on failure, the statement is ready to run again.
    pub fn step(self) -> PyResult<bool> {
        let Self(access, raw) = self;
        access.keep_collations_on_this_thread();
        // SAFETY: the statement is live.
        let outcome = match access.within_stack(|| unsafe { sys::sqlite3_step(raw) })? {
            sys::SQLITE_ROW => return Ok(true),
            sys::SQLITE_DONE => Ok(false),
            status => Err(access.failure(status)),
        };
        self.rewind();
        outcome
    }

    /// Runs it to its end.
    pub fn finish(self) -> PyResult<()> {
        while self.step()? {}
        Ok(())
    }

    /// Gives up the rows that are left. If the statement writes, that may commit, which may fail.
    pub fn reset(self) -> PyResult<()> {
        self.0.check(self.rewind())
    }

    fn rewind(self) -> c_int {
        let raw = self.1;
        // SAFETY: the statement is live.
        unsafe {
            if sys::sqlite3_stmt_busy(raw) == 0 {
                sys::sqlite3_reset(raw)
            } else {
                self.0.outside(|| sys::sqlite3_reset(raw))
            }
        }
    }
}
