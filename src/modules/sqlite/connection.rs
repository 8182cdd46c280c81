//! `Connection`: opening and closing a database, and its transactions.

use std::cell::Cell;
use std::ffi::CStr;

use super::cursor::Cursor;
use super::error::{self, Kind};
use super::library::{Access, Database};
use super::statement::{Cache, Statement};
use super::{assigned, features};
use crate::modules::arguments::SystemText;
use crate::object::{Mismatch, Signature};
use crate::prelude::*;
use crate::runtime::{audit, warn_unclosed};

pub const LEGACY_TRANSACTION_CONTROL: i64 = -1;

/// The name of a level, and the statement that opens a transaction at it.
type Level = &'static (&'static str, &'static CStr);

static LEVELS: [(&str, &CStr); 4] = [
    ("", c"BEGIN "),
    ("DEFERRED", c"BEGIN DEFERRED"),
    ("IMMEDIATE", c"BEGIN IMMEDIATE"),
    ("EXCLUSIVE", c"BEGIN EXCLUSIVE"),
];

fn isolation_level(name: &Object) -> PyResult<Option<Level>> {
    let Some(name) = name.unless_none() else { return Ok(None) };
    let name = name.downcast::<Str>().ok_or_else(|| raise!(TypeError, "isolation_level must be str or None"))?;
    let name = name.to_c_str()?.to_bytes();
    let level = LEVELS.iter().find(|level| level.0.as_bytes().eq_ignore_ascii_case(name));
    let unknown = || raise!(ValueError, "isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'");
    level.map(Some).ok_or_else(unknown)
}

/// Who opens and ends transactions.
#[derive(Clone, Copy, PartialEq, Default)]
enum Control {
    /// One is opened before a statement that changes rows, unless there is no isolation level.
    #[default]
    Legacy,
    /// Only the script's own SQL does.
    Autocommit,
    /// One is always open.
    Manual,
}

impl FromPy<'_> for Control {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        match object.downcast::<Int>().and_then(Int::to_i64) {
            Some(1) if object.is_a::<Bool>() => Ok(Self::Autocommit),
            Some(0) if object.is_a::<Bool>() => Ok(Self::Manual),
            Some(LEGACY_TRANSACTION_CONTROL) => Ok(Self::Legacy),
            _ => {
                Err(raise!(ValueError, "autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL").into())
            }
        }
    }
}

#[layout]
pub struct Connection {
    base: Object,
    database: Field<Database>,
    pub cache: Cache,
    control: Cell<Control>,
    level: Cell<Option<Level>>,
    /// The `PARSE_*` flags.
    pub detection: Cell<i32>,
    /// The only thread that may use it, if it is confined to one.
    home: Cell<Option<u64>>,
    row_factory: Field,
    pub text_factory: Field,
}

impl Connection {
    pub fn check_thread(&self) -> PyResult<()> {
        match (self.home.get(), thread().ident.get()) {
            (Some(home), here) if home != here => Err(Kind::Programming.raise(&format!(
                "SQLite objects created in a thread can only be used in that same thread. The object was created in \
                 thread id {home} and this is thread id {here}."
            ))),
            _ => Ok(()),
        }
    }

    fn initialized(&self) -> PyResult<Owned<Database>> {
        self.database.get().ok_or_else(|| Kind::Programming.raise("Base Connection.__init__ not called."))
    }

    pub fn opened(&self) -> PyResult<Owned<Database>> {
        Some(self.initialized()?).filter(|database| database.is_open()).ok_or_else(error::closed)
    }

    /// The database, if it is open and this thread may use it.
    pub fn database(&self) -> PyResult<Owned<Database>> {
        self.check_thread().and_then(|()| self.opened())
    }

    pub fn access<R>(&self, work: impl FnOnce(&Access<'_>) -> PyResult<R>) -> PyResult<R> {
        self.database()?.access(work)
    }

    pub fn begin_implicitly(&self, access: &Access<'_>) -> PyResult<()> {
        match (self.control.get(), self.level.get()) {
            (Control::Legacy, Some(level)) if !access.is_in_transaction() => access.run(level.1),
            _ => Ok(()),
        }
    }

    pub fn commit_implicitly(&self, access: &Access<'_>) -> PyResult<()> {
        if self.control.get() == Control::Legacy && access.is_in_transaction() { access.run(c"COMMIT") } else { Ok(()) }
    }

    fn end_transaction(&self, statement: &CStr) -> PyResult<()> {
        self.access(|access| match self.control.get() {
            Control::Legacy if access.is_in_transaction() => access.run(statement),
            Control::Manual => access.run(statement).and_then(|()| access.run(c"BEGIN")),
            _ => Ok(()),
        })
    }

    fn shut(&self, database: &Database) -> PyResult<()> {
        let roll_back = |access: &Access<'_>| if access.is_in_transaction() { access.run(c"ROLLBACK") } else { Ok(()) };
        let outcome = if self.control.get() == Control::Manual && database.is_open() {
            database.access(roll_back)
        } else {
            Ok(())
        };
        database.close();
        self.cache.reset(0);
        outcome
    }
}

/// A connection to a database. Its parameters are those of `connect`.
#[class(name = "sqlite3.Connection", flags(BASE_TYPE), include(features::METHODS, features::ERRORS))]
impl Connection {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let (database, cache, control, level, detection, home, row_factory, text_factory) = Default::default();
        Self { base: Object::blank(), database, cache, control, level, detection, home, row_factory, text_factory }
            .allocate_as(class)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        const SIGNATURE: Signature = features::signature("", &super::PARAMETERS, 8, 1);
        let [name, timeout, detection, level, is_confined, _, cached, is_uri, control] = SIGNATURE.bind(args)?;
        super::warn_of_positions("_sqlite3.Connection", args)?;
        let name = name.unwrap_or(none());
        let timeout = timeout.map_or(Ok(5.0), Object::to_f64)?;
        let detection = detection.map_or(Ok(0), Object::extract)?;
        let level = level.map_or(Ok(Some(&LEVELS[0])), isolation_level)?;
        let is_confined = is_confined.map_or(Ok(true), Object::is_true)?;
        let cached = cached.map_or(Ok(128), Object::extract::<i32>)?;
        let is_uri = is_uri.map_or(Ok(false), Object::is_true)?;
        let control = control.map_or(Ok(Control::Legacy), Object::extract)?;
        audit("sqlite3.connect", || (name,))?;
        let SystemText(name) = name.extract()?;
        self.cache.reset(cached.max(0) as usize);
        self.database.set(None);
        self.database.set(Database::open(&name, is_uri, (timeout * 1000.0) as i32)?);
        self.control.set(control);
        self.level.set(level);
        self.detection.set(detection);
        self.home.set(is_confined.then(|| thread().ident.get()));
        self.row_factory.set(None);
        self.text_factory.set(Str::type_object().to_object());
        audit("sqlite3.connect/handle", || (self,))?;
        if control == Control::Manual { self.access(|access| access.run(c"BEGIN")) } else { Ok(()) }
    }

    #[slot]
    fn finalize(&self) {
        if let Some(database) = self.database.get().filter(|database| database.is_open()) {
            warn_unclosed("database in", self);
            self.shut(&database).unwrap_or_else(Raised::clear);
        }
    }

    #[slot(call)]
    fn compile(&self, args: Args<'_>) -> PyResult<Owned<Statement>> {
        self.access(|access| match *args.reject_keywords("sqlite3.Connection")? {
            [sql] => Statement::compile(access, sql.extract()?),
            ref others => Err(raise!(TypeError, "function takes exactly 1 argument ({} given)", others.len())),
        })
    }

    /// How `inspect` finds what a connection is called with.
    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(sql, /)"
    }

    /// Closes the database. A transaction that is open is rolled back.
    #[method]
    fn close(&self) -> PyResult<()> {
        self.check_thread()?;
        self.shut(&*self.initialized()?)
    }

    /// Makes the changes of the current transaction last.
    #[method]
    fn commit(&self) -> PyResult<()> {
        self.end_transaction(c"COMMIT")
    }

    /// Undoes the changes of the current transaction.
    #[method]
    fn rollback(&self) -> PyResult<()> {
        self.end_transaction(c"ROLLBACK")
    }

    #[method]
    fn __enter__(&self) -> PyResult<&Self> {
        self.opened().map(|_| self)
    }

    /// Commits, or rolls back if the block or the commit has failed.
    #[method]
    fn __exit__(&self, r#type: &Object, value: &Object, traceback: &Object) -> PyResult<bool> {
        if ![r#type, value, traceback].into_iter().all(Object::is_none) {
            return self.rollback().map(|()| false);
        }
        self.commit().map(|()| false).map_err(|raised| {
            let failure = raised.take();
            self.rollback().map_or_else(|raised| raised.during(failure.clone()), |()| failure.restore())
        })
    }

    /// A new cursor, or what `factory` makes of the connection.
    #[method]
    fn cursor(&self, #[named] factory: Option<&Object>) -> PyResult<Owned<Cursor>> {
        self.database()?;
        let refuse = |other: Owned| raise!(TypeError, "factory must return a cursor, not {}", other.type_name());
        let cursor =
            factory.map_or_else(|| Cursor::on(self), |it| it.call(&[self])?.downcast_into().map_err(refuse))?;
        if let Some(factory) = self.row_factory.get().filter(|factory| !factory.is_none()) {
            cursor.row_factory.set(factory);
        }
        Ok(cursor)
    }

    /// Runs one statement on a new cursor, and returns that.
    #[method]
    fn execute(&self, sql: &Str, parameters: Option<&Object>) -> PyResult<Owned> {
        self.cursor(None)?.execute(sql, parameters).into_py()
    }

    /// Runs one statement for each set of values on a new cursor, and returns that.
    #[method]
    fn executemany(&self, sql: &Str, parameters: &Object) -> PyResult<Owned> {
        self.cursor(None)?.executemany(sql, parameters).into_py()
    }

    /// Runs any number of statements on a new cursor, and returns that.
    #[method]
    fn executescript(&self, sql_script: &CStr) -> PyResult<Owned> {
        self.cursor(None)?.executescript(sql_script).into_py()
    }

    /// Makes the statements that are running fail. Any thread may call it.
    #[method]
    fn interrupt(&self) -> PyResult<()> {
        self.opened().map(|database| database.interrupt())
    }

    /// Whether a transaction is open.
    #[getter]
    fn in_transaction(&self) -> PyResult<bool> {
        self.opened()?.access(|access| Ok(access.is_in_transaction()))
    }

    /// How many rows have been changed since the database was opened.
    #[getter]
    fn total_changes(&self) -> PyResult<i64> {
        self.opened()?.access(|access| Ok(access.total_changes()))
    }

    /// Under legacy transaction control, the kind of transaction that is opened before a change, or None for none.
    #[getter(name = "isolation_level")]
    fn level_name(&self) -> PyResult<Option<&'static str>> {
        self.opened().map(|_| self.level.get().map(|level| level.0))
    }

    #[setter]
    fn set_isolation_level(&self, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(|| raise!(AttributeError, "cannot delete attribute"))?;
        self.level.set(isolation_level(value)?);
        if value.is_none() { self.commit() } else { Ok(()) }
    }

    /// False to keep a transaction open always, True to open none, or LEGACY_TRANSACTION_CONTROL.
    #[getter]
    fn autocommit(&self) -> PyResult<Owned> {
        match self.database().map(|_| self.control.get())? {
            Control::Legacy => LEGACY_TRANSACTION_CONTROL.into_py(),
            control => (control == Control::Autocommit).into_py(),
        }
    }

    #[setter]
    fn set_autocommit(&self, value: Option<&Object>) -> PyResult<()> {
        self.control.set(assigned("autocommit", value)?.extract()?);
        self.access(|access| match (self.control.get(), access.is_in_transaction()) {
            (Control::Autocommit, true) => access.run(c"COMMIT"),
            (Control::Manual, false) => access.run(c"BEGIN"),
            _ => Ok(()),
        })
    }

    /// What new cursors get as their `row_factory`.
    #[getter(name = "row_factory")]
    fn current_row_factory(&self) -> Owned {
        self.row_factory.get_or_none()
    }

    #[setter]
    fn set_row_factory(&self, value: Option<&Object>) -> PyResult<()> {
        assigned("row_factory", value).map(|factory| self.row_factory.set(factory.retain()))
    }

    /// What makes an object of the bytes of a text.
    #[getter(name = "text_factory")]
    fn current_text_factory(&self) -> Owned {
        self.text_factory.get_or_none()
    }

    #[setter]
    fn set_text_factory(&self, value: Option<&Object>) -> PyResult<()> {
        assigned("text_factory", value).map(|factory| self.text_factory.set(factory.retain()))
    }
}
