//! Connections: opening, taking turns, settings and closing.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int};
use std::ptr::{self, NonNull};

use libsqlite3_sys as sys;
use rustc_hash::FxHashSet;

use super::current::with_current;
use super::system;
use crate::modules::foreign::Meter;
use crate::modules::foreign::lent::text_at;
use crate::modules::sqlite::constants::SWITCHES;
use crate::modules::sqlite::error::{self, Kind};
use crate::modules::sqlite::hooks::Callbacks;
use crate::object::{ThreadState, allow_threads};
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::threads::RecursiveLock;

unsafe extern "C" {
    fn sqlite3_close_v2(database: *mut sys::sqlite3) -> c_int;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Resource {
    Statement(NonNull<sys::sqlite3_stmt>),
    Blob(NonNull<sys::sqlite3_blob>),
}

/// One of the library's connections. A `Connection` that is initialized again gets another.
#[layout]
pub struct Database {
    base: Object,
    raw: Cell<*mut sys::sqlite3>,
    is_open: Cell<bool>,
    pub(super) lock: RecursiveLock,
    #[untraced]
    pub(super) resources: RefCell<FxHashSet<Resource>>,
    /// Those resources that nothing uses any more.
    #[untraced]
    abandoned: RefCell<Vec<Resource>>,
    pub(super) meter: Meter,
    /// The thread that has access.
    pub(super) user: Cell<*const ThreadState>,
    pub callbacks: Callbacks,
}

/// The proof that this thread may use a connection, which stays open for as long.
pub struct Access<'a>(pub(super) &'a Database);

#[class(name = "sqlite3.Database", flags(DISALLOW_INSTANTIATION))]
impl Database {
    pub fn open(name: &CStr, is_uri: bool, patience: i32) -> PyResult<Owned<Self>> {
        let file_system = system::set_up();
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

    fn is_idle(&self) -> bool {
        !self.lock.is_locked()
    }

    pub fn access<R>(&self, work: impl FnOnce(&Access<'_>) -> PyResult<R>) -> PyResult<R> {
        self.lock.acquire(Deadline::NEVER)?;
        self.user.set(thread());
        self.callbacks.lacks_stack.set(false);
        self.meter.settle();
        let result = with_current(self, || {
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

    pub(super) fn abandon(&self, resource: Resource) {
        if self.is_open() {
            self.abandoned.borrow_mut().push(resource);
            self.tidy_if_idle();
        }
    }

    fn tidy_if_idle(&self) {
        if self.is_idle() && self.lock.acquire(Deadline::NEVER).is_ok() {
            self.user.set(thread());
            with_current(self, || Access(self).tidy());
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
    pub fn database(&self) -> &Database {
        self.0
    }

    pub(super) fn raw(&self) -> *mut sys::sqlite3 {
        self.0.raw.get()
    }

    /// Makes a call that may be long, while other threads run. Its callbacks take the instance's lock back.
    pub(super) fn outside<R>(&self, call: impl FnOnce() -> R) -> R {
        struct Carried<T>(T);
        // SAFETY: the closure stays on this thread, and those of this module only call the library.
        unsafe impl<T> Send for Carried<T> {}

        let call = Carried(call);
        allow_threads(|| Carried({ call }.0())).0
    }

    /// [`Self::outside`] for a call that runs statements of its own, and counts on their being the only ones.
    pub(super) fn alone<R>(&self, call: impl FnOnce() -> R) -> PyResult<R> {
        self.0.callbacks.check_unsealed().map(|()| self.0.callbacks.sealed(|| self.outside(call)))
    }

    /// [`Self::outside`] for a call that compiles or runs a statement. The library never looks at the stack, so on a
    /// small one its limits on nesting are lowered for the while.
    pub(super) fn within_stack(&self, call: impl FnOnce() -> c_int) -> PyResult<c_int> {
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
        const FRAME_GROWTH: usize = if cfg!(barely_optimized) { 3 } else { 1 };
        match thread().stack_room() / FRAME_GROWTH {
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
    pub(super) fn failure(&self, status: c_int) -> Raised {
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

    pub(super) fn check(&self, status: c_int) -> PyResult<()> {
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
        if !SWITCHES.iter().any(|it| it.1 == switch) {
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
        self.0.callbacks.check_unsealed()?;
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
}
