//! Values that are read and written in place.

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
        })
    }
}

#[derive(Traverse)]
pub struct OpenBlob {
    database: Owned<Database>,
    #[untraced]
    raw: NonNull<sys::sqlite3_blob>,
    pub length: usize,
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
            it.check(it.alone(|| unsafe { sys::sqlite3_blob_write(raw, start, length, offset as c_int) })?)
        })
    }
}

impl Drop for OpenBlob {
    fn drop(&mut self) {
        self.database.abandon(Resource::Blob(self.raw));
    }
}
