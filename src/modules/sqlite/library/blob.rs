//! Values that are read and written in place.

use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::ptr::{self, NonNull};

use libsqlite3_sys as sys;

use super::database::{Access, Database, Resource};
use crate::prelude::*;

impl Access<'_> {
    pub fn open_blob(&self, [name, table, column]: [&CStr; 3], row: i64, is_writable: bool) -> PyResult<OpenBlob> {
        let (database, mut raw) = (self.raw(), ptr::null_mut());
        // SAFETY: the names are C strings.
        let status = self.alone(|| unsafe {
            let [name, table, column] = [name, table, column].map(CStr::as_ptr);
            sys::sqlite3_blob_open(database, name, table, column, row, is_writable.into(), &mut raw)
        })?;
        let raw = NonNull::new(raw).ok_or_else(|| self.failure(status))?;
        self.0.resources.borrow_mut().insert(Resource::Blob(raw));
        Ok(OpenBlob {
            database: self.0.retain(),
            raw,
            // SAFETY: the blob is open.
            length: unsafe { sys::sqlite3_blob_bytes(raw.as_ptr()) } as usize,
            has_written: false.into(),
        })
    }
}

#[derive(Traverse)]
pub struct OpenBlob {
    database: Owned<Database>,
    #[untraced]
    raw: NonNull<sys::sqlite3_blob>,
    pub length: usize,
    /// Whether the last write succeeded. After one that failed, closing would only repeat its error.
    has_written: Cell<bool>,
}

impl OpenBlob {
    pub fn read(&self, offset: usize, room: &mut [u8]) -> PyResult<()> {
        let (raw, start, length) = (self.raw.as_ptr(), room.as_mut_ptr().cast(), room.len() as c_int);
        self.database.access(|it| {
            // SAFETY: the length is at most the slice's, and the library checks the range.
            it.check(it.alone(|| unsafe { sys::sqlite3_blob_read(raw, start, length, offset as c_int) })?)
        })
    }

    pub fn write(&self, offset: usize, data: &[u8]) -> PyResult<()> {
        let (raw, start, length) = (self.raw.as_ptr(), data.as_ptr().cast(), data.len() as c_int);
        self.database.access(|it| {
            // SAFETY: the length is at most the slice's, and the library checks the range.
            let status = it.alone(|| unsafe { sys::sqlite3_blob_write(raw, start, length, offset as c_int) })?;
            self.has_written.set(status == sys::SQLITE_OK);
            it.check(status)
        })
    }

    /// Outside a transaction this commits what has been written, and unlike dropping tells if that fails.
    pub fn close(self) -> PyResult<()> {
        if !self.has_written.get() || !self.database.is_open() {
            return Ok(());
        }
        self.database.clone().access(|it| {
            // In a callback it is only dropped, and so closed when the library has returned.
            if it.0.lock.depth.get() > 1 {
                return Ok(());
            }
            let raw = self.raw;
            it.0.resources.borrow_mut().remove(&Resource::Blob(raw));
            // SAFETY: the blob is not used again, and only the reference to the connection is dropped.
            it.check(unsafe {
                drop(ptr::read(&std::mem::ManuallyDrop::new(self).database));
                it.outside(|| sys::sqlite3_blob_close(raw.as_ptr()))
            })
        })
    }
}

impl Drop for OpenBlob {
    fn drop(&mut self) {
        self.database.abandon(Resource::Blob(self.raw));
    }
}
