//! Copying a database: to and from bytes, and into another.

use std::ffi::{CStr, c_int};
use std::slice;

use libsqlite3_sys as sys;

use super::database::Access;
use crate::prelude::*;

impl Access<'_> {
    pub fn serialize(&self, name: &CStr) -> PyResult<Option<Owned<Bytes>>> {
        let (database, mut size) = (self.raw(), 0);
        // SAFETY: the copy has that size, and is ours to free.
        unsafe {
            let copy = self.alone(|| sys::sqlite3_serialize(database, name.as_ptr(), &mut size, 0))?;
            let bytes = (!copy.is_null()).then(|| Bytes::new(slice::from_raw_parts(copy, size as usize)));
            sys::sqlite3_free(copy.cast());
            bytes.transpose()
        }
    }

    pub fn deserialize(&self, name: &CStr, data: &[u8]) -> PyResult<()> {
        /// How far past the end the library may read if the database is damaged.
        const OVERRUN: usize = 20;
        let (database, size) = (self.raw(), data.len() as i64);
        // A statement that calls back may be about to use the database without having begun to.
        let is_in_use = self.0.lock.depth.get() > 1 || self.0.callbacks.backups.get() > 0;
        // SAFETY: the connection is open, and the name is a C string.
        if is_in_use || unsafe { sys::sqlite3_txn_state(database, name.as_ptr()) } > 0 {
            return Err(self.failure(sys::SQLITE_BUSY));
        }
        let flags = sys::SQLITE_DESERIALIZE_FREEONCLOSE | sys::SQLITE_DESERIALIZE_RESIZEABLE;
        // SAFETY: the copy has room for the data, and the library takes it over whatever the outcome.
        self.check(self.alone(|| unsafe {
            let copy = sys::sqlite3_malloc64((data.len() + OVERRUN) as u64).cast::<u8>();
            if copy.is_null() {
                return sys::SQLITE_NOMEM;
            }
            copy.copy_from_nonoverlapping(data.as_ptr(), data.len());
            copy.add(data.len()).write_bytes(0, OVERRUN);
            sys::sqlite3_deserialize(database, name.as_ptr(), copy, size, size, flags)
        })?)
    }

    /// Copies a database into `target`'s main one. After each step of some pages, `report` is given the status, how
    /// many pages are left, and how many there are.
    pub fn back_up(
        &self,
        name: &CStr,
        target: &Self,
        pages: c_int,
        mut report: impl FnMut(c_int, c_int, c_int) -> PyResult<()>,
    ) -> PyResult<()> {
        const PAGES_BETWEEN_POLLS: c_int = 4096;
        let (from, to) = (self.raw(), target.raw());
        [self, target].iter().try_for_each(|it| it.0.callbacks.check_unsealed())?;
        // SAFETY: both connections are open, and the names are C strings.
        let backup = self.outside(|| unsafe { sys::sqlite3_backup_init(to, c"main".as_ptr(), from, name.as_ptr()) });
        if backup.is_null() {
            // SAFETY: the target is open.
            return Err(target.failure(unsafe { sys::sqlite3_extended_errcode(to) }));
        }
        let copy = || loop {
            let (mut status, mut left) = (sys::SQLITE_OK, if pages > 0 { pages } else { c_int::MAX });
            while status == sys::SQLITE_OK && left > 0 {
                poll()?;
                // SAFETY: the backup is live until it is finished below.
                status = self.alone(|| unsafe { sys::sqlite3_backup_step(backup, left.min(PAGES_BETWEEN_POLLS)) })?;
                left -= PAGES_BETWEEN_POLLS;
            }
            // SAFETY: the backup is live until it is finished below.
            let (left, all) = unsafe { (sys::sqlite3_backup_remaining(backup), sys::sqlite3_backup_pagecount(backup)) };
            report(status, left, all)?;
            if !matches!(status & 0xFF, sys::SQLITE_OK | sys::SQLITE_BUSY | sys::SQLITE_LOCKED) {
                return Ok(());
            }
        };
        [self, target].iter().for_each(|it| it.0.callbacks.backups.update(|count| count + 1));
        let outcome: PyResult<()> = target.0.callbacks.sealed(copy);
        [self, target].iter().for_each(|it| it.0.callbacks.backups.update(|count| count - 1));
        // SAFETY: the backup is live, and is not used again.
        let status = self.outside(|| unsafe { sys::sqlite3_backup_finish(backup) });
        outcome.and_then(|()| target.check(status))
    }
}
