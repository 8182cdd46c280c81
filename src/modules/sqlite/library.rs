//! SQLite's connections, statements, blobs and backups.
//!
//! A connection is used by one thread at a time, through an [`Access`]. It is only closed, and what it has made is only
//! freed, when there is no access. So callbacks and other threads can close anything at any time.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{self, NonNull};
use std::slice;

use libsqlite3_sys as sys;
use rustc_hash::FxHashSet;

use super::error::{self, Kind};
use super::hooks;
use super::values::Value;
use crate::modules::foreign::Meter;
use crate::object::{ThreadState, allow_threads, no_memory};
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::threads::RecursiveLock;

unsafe extern "C" {
    fn sqlite3_close_v2(database: *mut sys::sqlite3) -> c_int;
}

/// # Safety
/// `text` is null, or a C string that lives for `'a`.
pub unsafe fn text_at<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// # Safety
/// `start` is null, or that many bytes are there for `'a`.
pub unsafe fn bytes_at<'a>(start: *const c_void, length: c_int) -> &'a [u8] {
    // SAFETY: as the caller promises.
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start.cast(), length as usize) } }
}

/// # Safety
/// `value` is live and unchanged for `'a`.
pub unsafe fn read_value<'a>(value: *mut sys::sqlite3_value, as_bytes: bool) -> PyResult<Value<'a>> {
    // SAFETY: the length is asked for after the conversion that may change it.
    unsafe {
        let bytes = |start: *const c_void| match sys::sqlite3_value_bytes(value) {
            1.. if start.is_null() => Err(no_memory()),
            length => Ok(bytes_at(start, length)),
        };
        Ok(match sys::sqlite3_value_type(value) {
            sys::SQLITE_NULL => Value::Null,
            sys::SQLITE_INTEGER if !as_bytes => Value::Integer(sys::sqlite3_value_int64(value)),
            sys::SQLITE_FLOAT if !as_bytes => Value::Real(sys::sqlite3_value_double(value)),
            sys::SQLITE_TEXT if !as_bytes => Value::Text(bytes(sys::sqlite3_value_text(value).cast())?),
            _ => Value::Blob(bytes(sys::sqlite3_value_blob(value))?),
        })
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Statement(NonNull<sys::sqlite3_stmt>),
    Blob(NonNull<sys::sqlite3_blob>),
}

/// One of the library's connections. A `Connection` that is initialized again gets another.
#[layout]
pub struct Database {
    base: Object,
    raw: Cell<*mut sys::sqlite3>,
    is_open: Cell<bool>,
    lock: RecursiveLock,
    #[untraced]
    resources: RefCell<FxHashSet<Resource>>,
    /// Those resources that nothing uses any more.
    #[untraced]
    abandoned: RefCell<Vec<Resource>>,
    pub meter: Meter,
    /// The thread that has access.
    pub user: Cell<*const ThreadState>,
    pub callbacks: hooks::Callbacks,
}

/// The proof that this thread may use a connection, which stays open for as long.
pub struct Access<'a>(pub &'a Database);

#[class(name = "sqlite3.Database", flags(DISALLOW_INSTANTIATION))]
impl Database {
    pub fn open(name: &CStr, is_uri: bool, patience: i32) -> PyResult<Owned<Self>> {
        let file_system = hooks::set_up();
        let (resources, abandoned, lock, callbacks) = Default::default();
        let (raw, user, is_open, meter) =
            (Cell::new(ptr::null_mut()), Cell::new(ptr::null()), true.into(), Meter::new());
        let database = Self { base: Object::blank(), raw, is_open, lock, resources, abandoned, meter, user, callbacks }
            .allocate()?;
        // The library is built to take any name that starts so for a URI.
        let prefix = if !is_uri && name.to_bytes().starts_with(b"file:") { &b"./"[..] } else { b"" };
        let name = [prefix, name.to_bytes_with_nul()].concat();
        let flags = sys::SQLITE_OPEN_READWRITE | sys::SQLITE_OPEN_CREATE | sys::SQLITE_OPEN_EXRESCODE;
        database.access(|access| {
            let out = database.raw.as_ptr();
            access.check(
                // SAFETY: the names are C strings. A connection is given even on failure, and is closed like any other.
                access.outside(|| unsafe {
                    sys::sqlite3_open_v2(name.as_ptr().cast(), out, flags, file_system.as_ptr())
                }),
            )?;
            // SAFETY: the connection is open.
            unsafe { sys::sqlite3_busy_timeout(access.raw(), patience) };
            access.watch_progress(0);
            // It is also built to enforce foreign keys from the start, which no other Python does.
            access.configure(sys::SQLITE_DBCONFIG_ENABLE_FKEY, Some(false)).map(drop)
        })?;
        Ok(database)
    }

    pub fn is_open(&self) -> bool {
        self.is_open.get()
    }

    pub fn is_idle(&self) -> bool {
        !self.lock.is_locked()
    }

    pub fn access<R>(&self, work: impl FnOnce(&Access<'_>) -> PyResult<R>) -> PyResult<R> {
        self.lock.acquire(Deadline::NEVER)?;
        self.user.set(thread());
        self.callbacks.lacks_stack.set(false);
        self.meter.settle();
        let result = hooks::with_current(self, || {
            let result = if self.is_open() { work(&Access(self)) } else { Err(error::closed()) };
            if self.lock.depth.get() == 1 {
                Access(self).tidy();
            }
            result
        });
        self.meter.settle();
        self.lock.release();
        // A call may have got by without the wait or the work that was cut short.
        self.callbacks.interruption.take().map_or(result, |exception| Err(exception.restore()))
    }

    /// Closes it now, or as soon as it is not in use.
    pub fn close(&self) {
        self.is_open.set(false);
        self.tidy_if_idle();
    }

    /// Makes the statements that are running fail. It needs no access, so that another thread can do it.
    pub fn interrupt(&self) {
        if self.is_open() {
            // SAFETY: closing starts under the instance's lock, which is held here.
            unsafe { sys::sqlite3_interrupt(self.raw.get()) }
        }
    }

    fn abandon(&self, resource: Resource) {
        if self.is_open() {
            self.abandoned.borrow_mut().push(resource);
            self.tidy_if_idle();
        }
    }

    fn tidy_if_idle(&self) {
        if self.is_idle() && self.lock.acquire(Deadline::NEVER).is_ok() {
            self.user.set(thread());
            hooks::with_current(self, || Access(self).tidy());
            self.meter.settle();
            self.lock.release();
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close();
    }
}

impl Access<'_> {
    pub fn raw(&self) -> *mut sys::sqlite3 {
        self.0.raw.get()
    }

    /// Makes a call that may be long, while other threads run. Its callbacks take the instance's lock back.
    fn outside<R>(&self, call: impl FnOnce() -> R) -> R {
        struct Carried<T>(T);
        // SAFETY: the closure stays on this thread, and those of this file only call the library.
        unsafe impl<T> Send for Carried<T> {}

        let call = Carried(call);
        allow_threads(|| Carried({ call }.0())).0
    }

    /// [`Self::outside`] for a call that runs statements of its own, and counts on their being the only ones.
    fn alone<R>(&self, call: impl FnOnce() -> R) -> PyResult<R> {
        self.0.callbacks.check_unsealed().map(|()| self.0.callbacks.sealed(|| self.outside(call)))
    }

    /// [`Self::outside`] for a call that compiles or runs a statement. The library never looks at the stack, so on a
    /// small one its limits on nesting are lowered for the while.
    fn within_stack(&self, call: impl FnOnce() -> c_int) -> PyResult<c_int> {
        /// Each limit, with the bytes of stack that one unit of it may need.
        const NESTING: [(c_int, usize); 4] = [
            (sys::SQLITE_LIMIT_EXPR_DEPTH, 1024),
            (sys::SQLITE_LIMIT_COMPOUND_SELECT, 1024),
            (sys::SQLITE_LIMIT_TRIGGER_DEPTH, 1024),
            (sys::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 96),
        ];
        /// For the nesting of JSON, whose limit cannot be lowered.
        const LEAST_ROOM: usize = 128 << 10;
        const AMPLE_ROOM: usize = 5 << 20;
        self.0.callbacks.check_unsealed()?;
        // An unoptimized build has larger frames.
        match thread().stack_room() >> u8::from(cfg!(debug_assertions)) {
            AMPLE_ROOM.. => Ok(self.outside(call)),
            ..LEAST_ROOM => Err(thread().stack_overflow(" in SQLite")),
            room => {
                let lower = |(category, cost): (c_int, usize)| {
                    self.limit(category, self.limit(category, -1).min((room / cost) as c_int))
                };
                let (own, status) = (NESTING.map(lower), self.outside(call));
                NESTING.into_iter().zip(own).for_each(|((category, _), limit)| _ = self.limit(category, limit));
                Ok(status)
            }
        }
    }

    /// Frees what has been abandoned, and everything if the connection has been closed.
    fn tidy(&self) {
        let database = self.0;
        let next = || match database.is_open() {
            true => database.abandoned.borrow_mut().pop(),
            false => database.resources.borrow().iter().next().copied(),
        };
        while let Some(resource) = next() {
            database.resources.borrow_mut().remove(&resource);
            // SAFETY: the resource is live, and its owner has gone or can get no access again.
            self.outside(|| unsafe {
                match resource {
                    Resource::Statement(raw) => sys::sqlite3_finalize(raw.as_ptr()),
                    Resource::Blob(raw) => sys::sqlite3_blob_close(raw.as_ptr()),
                }
            });
        }
        if !database.is_open() {
            let raw = database.raw.replace(ptr::null_mut());
            // SAFETY: it is null or open, and is not used again.
            self.outside(|| unsafe { sqlite3_close_v2(raw) });
        }
    }

    /// Raises the error of the call that has just given this status.
    pub fn failure(&self, status: c_int) -> Raised {
        if let Some(exception) = self.0.callbacks.interruption.take() {
            return exception.restore();
        }
        if self.0.callbacks.lacks_stack.take() {
            return thread().stack_overflow(" in SQLite");
        }
        // SAFETY: the message is copied at once. Some calls fail without recording it in the connection.
        let (code, message) = unsafe {
            match sys::sqlite3_extended_errcode(self.raw()) {
                code if code & 0xFF == status & 0xFF => (code, text_at(sys::sqlite3_errmsg(self.raw()))),
                _ => (status, text_at(sys::sqlite3_errstr(status))),
            }
        };
        error::of_library(code, &String::from(message.unwrap_or_default().to_string_lossy()))
    }

    pub fn check(&self, status: c_int) -> PyResult<()> {
        if status == sys::SQLITE_OK { Ok(()) } else { Err(self.failure(status)) }
    }

    pub fn is_in_transaction(&self) -> bool {
        // SAFETY: the connection is open.
        unsafe { sys::sqlite3_get_autocommit(self.raw()) == 0 }
    }

    pub fn changes(&self) -> i64 {
        // SAFETY: the connection is open.
        unsafe { sys::sqlite3_changes64(self.raw()) }
    }

    pub fn total_changes(&self) -> i64 {
        // SAFETY: the connection is open.
        unsafe { sys::sqlite3_total_changes64(self.raw()) }
    }

    pub fn last_row(&self) -> i64 {
        // SAFETY: the connection is open.
        unsafe { sys::sqlite3_last_insert_rowid(self.raw()) }
    }

    /// Gives a limit, or a negative number if there is no such category, and then sets it unless `new` is negative.
    pub fn limit(&self, category: c_int, new: c_int) -> c_int {
        // SAFETY: the connection is open.
        unsafe { sys::sqlite3_limit(self.raw(), category, new) }
    }

    /// Sets a switch if a value is given, and tells how it stands.
    pub fn configure(&self, switch: c_int, value: Option<bool>) -> PyResult<bool> {
        if !super::constants::SWITCHES.iter().any(|it| it.1 == switch) {
            return Err(raise!(ValueError, "unknown config 'op': {switch}"));
        }
        let mut now: c_int = 0;
        // SAFETY: each of those switches takes a number and a place for one.
        self.check(unsafe { sys::sqlite3_db_config(self.raw(), switch, value.map_or(-1, c_int::from), &raw mut now) })?;
        Ok(now != 0)
    }

    pub fn allow_extensions(&self, is_allowed: bool) -> PyResult<()> {
        // SAFETY: the connection is open.
        self.check(unsafe { sys::sqlite3_enable_load_extension(self.raw(), is_allowed.into()) })
    }

    pub fn load_extension(&self, file: &CStr, entry: Option<&CStr>) -> PyResult<()> {
        let (mut message, entry) = (ptr::null_mut(), entry.map_or(ptr::null(), CStr::as_ptr));
        // SAFETY: the names are C strings, and the message is ours to free.
        unsafe {
            if sys::sqlite3_load_extension(self.raw(), file.as_ptr(), entry, &mut message) == sys::SQLITE_OK {
                return Ok(());
            }
            let raised = Kind::Operational.raise(&text_at(message).unwrap_or_default().to_string_lossy());
            sys::sqlite3_free(message.cast());
            Err(raised)
        }
    }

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
            let copy = sys::sqlite3_malloc64(size.max(1) as u64).cast::<u8>();
            if copy.is_null() {
                return sys::SQLITE_NOMEM;
            }
            copy.copy_from_nonoverlapping(data.as_ptr(), data.len());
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
        // SAFETY: both connections stay open until the backup has been finished below.
        unsafe {
            let backup = self.outside(|| sys::sqlite3_backup_init(to, c"main".as_ptr(), from, name.as_ptr()));
            if backup.is_null() {
                return Err(target.failure(sys::sqlite3_extended_errcode(to)));
            }
            let step = || loop {
                let (mut status, mut left) = (sys::SQLITE_OK, if pages > 0 { pages } else { c_int::MAX });
                while status == sys::SQLITE_OK && left > 0 {
                    poll()?;
                    status = self.outside(|| sys::sqlite3_backup_step(backup, left.min(PAGES_BETWEEN_POLLS)));
                    left -= PAGES_BETWEEN_POLLS;
                }
                report(status, sys::sqlite3_backup_remaining(backup), sys::sqlite3_backup_pagecount(backup))?;
                if !matches!(status & 0xFF, sys::SQLITE_OK | sys::SQLITE_BUSY | sys::SQLITE_LOCKED) {
                    return Ok(());
                }
            };
            [self, target].iter().for_each(|it| it.0.callbacks.backups.update(|count| count + 1));
            let outcome: PyResult<()> = target.0.callbacks.sealed(step);
            [self, target].iter().for_each(|it| it.0.callbacks.backups.update(|count| count - 1));
            let status = self.outside(|| sys::sqlite3_backup_finish(backup));
            outcome.and_then(|()| target.check(status))
        }
    }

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
                Value::Text(it) => {
                    sys::sqlite3_bind_text64(raw, at, it.as_ptr().cast(), it.len() as u64, copy, hooks::UTF8)
                }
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
        self.reset();
        outcome
    }

    /// Runs it to its end.
    pub fn finish(self) -> PyResult<()> {
        while self.step()? {}
        Ok(())
    }

    pub fn reset(self) {
        let raw = self.1;
        // SAFETY: the statement is live. Ending one that is under way may commit.
        unsafe {
            if sys::sqlite3_stmt_busy(raw) == 0 {
                sys::sqlite3_reset(raw)
            } else {
                self.0.outside(|| sys::sqlite3_reset(raw))
            }
        };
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
            it.check(it.outside(|| unsafe { sys::sqlite3_blob_read(raw, start, length, offset as c_int) }))
        })
    }

    pub fn write(&self, offset: usize, data: &[u8]) -> PyResult<()> {
        let (raw, start, length) = (self.raw.as_ptr(), data.as_ptr().cast(), data.len() as c_int);
        self.database.access(|it| {
            // SAFETY: the length is at most the slice's, and the library checks the range.
            it.check(it.outside(|| unsafe { sys::sqlite3_blob_write(raw, start, length, offset as c_int) }))
        })
    }
}

impl Drop for OpenBlob {
    fn drop(&mut self) {
        self.database.abandon(Resource::Blob(self.raw));
    }
}
