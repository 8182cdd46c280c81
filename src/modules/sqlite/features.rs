//! The methods of a connection that go beyond PEP 249: callbacks, limits, copies of the database and extensions.

use std::ffi::CStr;

use super::blob::Blob;
use super::connection::Connection;
use super::error::Kind;
use super::library::{Access, Role};
use crate::object::{Buffer, Signature};
use crate::os::clock::{Deadline, SECOND};
use crate::prelude::*;
use crate::runtime::{audit, blocking, import_from, warn};

/// For a method that binds its own arguments, in order to see how they were passed.
pub const fn signature(
    name: &'static str,
    parameters: &'static [&'static str],
    positional: usize,
    required: u32,
) -> Signature {
    let (owner, required) = ("sqlite3.Connection", (1 << required) - 1);
    Signature { owner, name, parameters, positional_only: 0, positional, required, variadic: false }
}

/// Binds the arguments of a method whose first `doomed` parameters are to become positional-only.
fn bind<'a, const N: usize>(signature: &Signature, doomed: usize, args: Args<'a>) -> PyResult<[&'a Object; N]> {
    let values = signature.bind::<N>(args)?;
    if args.positional().len() < doomed {
        let (s, names) = match signature.parameters[..doomed] {
            [first, second, third] => ("s", format!("'{first}', '{second}' and '{third}'")),
            _ => ("", format!("'{}'", signature.parameters[0])),
        };
        let message = format!(
            "Passing keyword argument{s} {names} to _sqlite3.Connection.{}() is deprecated. Parameter{s} {names} will \
             become positional-only in Python 3.15.",
            signature.name
        );
        warn(exc::DeprecationWarning, &message, 1)?;
    }
    Ok(values.map(|value| value.unwrap_or(none())))
}

#[methods(METHODS)]
impl Connection {
    /// create_function($self, /, name, narg, func, *, deterministic=False)
    /// --
    ///
    /// Makes a callable a function of SQL, with `narg` arguments or any number if that is -1.
    #[method]
    fn create_function(&self, args: Args<'_>) -> PyResult<()> {
        const SIGNATURE: Signature = signature("create_function", &["name", "narg", "func", "deterministic"], 3, 3);
        let [name, arity, function, is_deterministic] = bind(&SIGNATURE, 3, args)?;
        let (name, arity) = (SIGNATURE.convert(0, name)?, arity.extract()?);
        let role = Role::Function { is_deterministic: is_deterministic.is_true()? };
        self.access(|access| access.define(name, arity, role, function.unless_none()))
    }

    /// create_aggregate($self, /, name, n_arg, aggregate_class)
    /// --
    ///
    /// Makes a class with the methods `step` and `finalize` an aggregate function of SQL.
    #[method]
    fn create_aggregate(&self, args: Args<'_>) -> PyResult<()> {
        const SIGNATURE: Signature = signature("create_aggregate", &["name", "n_arg", "aggregate_class"], 3, 3);
        let [name, arity, class] = bind(&SIGNATURE, 3, args)?;
        let (name, arity) = (SIGNATURE.convert(0, name)?, arity.extract()?);
        self.access(|access| access.define(name, arity, Role::Aggregate, class.unless_none()))
    }

    /// Makes a class with the methods `step`, `inverse`, `value` and `finalize` a window function. None removes it.
    #[method]
    fn create_window_function(&self, name: &CStr, num_params: i32, aggregate_class: &Object) -> PyResult<()> {
        self.access(|access| access.define(name, num_params, Role::Window, aggregate_class.unless_none()))
    }

    /// Makes a function that orders two strings, by the sign of its result, a collation. None removes it.
    #[method]
    fn create_collation(&self, name: &CStr, callback: &Object) -> PyResult<()> {
        self.access(|access| match callback.unless_none() {
            Some(callback) if !callback.is_callable() => Err(raise!(TypeError, "parameter must be callable")),
            callback => access.define_collation(name, callback),
        })
    }

    /// set_authorizer($self, /, authorizer_callback)
    /// --
    ///
    /// Sets the function that is asked about each thing that a statement is going to do, or None.
    #[method]
    fn set_authorizer(&self, args: Args<'_>) -> PyResult<()> {
        let [authorizer] = bind(&signature("set_authorizer", &["authorizer_callback"], 1, 1), 1, args)?;
        self.access(|access| access.set_authorizer(authorizer.unless_none()))
    }

    /// set_progress_handler($self, /, progress_handler, n)
    /// --
    ///
    /// Sets the function that is called every `n` instructions, and whose true result ends the statement, or None.
    #[method]
    fn set_progress_handler(&self, args: Args<'_>) -> PyResult<()> {
        let [handler, period] = bind(&signature("set_progress_handler", &["progress_handler", "n"], 2, 2), 1, args)?;
        let (handler, period) = (handler.unless_none(), period.extract()?);
        self.access(|access| {
            access.watch_progress(if handler.is_some() { period } else { 0 });
            access.database().callbacks.progress_handler.set(handler.map(Object::retain));
            Ok(())
        })
    }

    /// set_trace_callback($self, /, trace_callback)
    /// --
    ///
    /// Sets the function that is given the text of each statement as it starts, or None.
    #[method]
    fn set_trace_callback(&self, args: Args<'_>) -> PyResult<()> {
        let [tracer] = bind(&signature("set_trace_callback", &["trace_callback"], 1, 1), 1, args)?;
        self.access(|access| access.set_tracer(tracer.unless_none()))
    }

    /// Sets one of the `SQLITE_LIMIT_*` limits, unless `limit` is negative, and returns what it was.
    #[method]
    fn setlimit(&self, category: i32, limit: i32) -> PyResult<i32> {
        match self.access(|access| Ok(access.limit(category, limit)))? {
            ..0 => Err(Kind::Programming.raise("'category' is out of bounds")),
            old => Ok(old),
        }
    }

    /// One of the `SQLITE_LIMIT_*` limits.
    #[method]
    fn getlimit(&self, category: i32) -> PyResult<i32> {
        self.setlimit(category, -1)
    }

    /// Turns one of the `SQLITE_DBCONFIG_*` options on or off.
    #[method]
    fn setconfig(&self, op: i32, #[default(true)] enable: bool) -> PyResult<()> {
        let now = self.access(|access| access.configure(op, Some(enable)))?;
        if now == enable { Ok(()) } else { Err(Kind::Operational.raise("Unable to set config")) }
    }

    /// Whether one of the `SQLITE_DBCONFIG_*` options is on.
    #[method]
    fn getconfig(&self, op: i32) -> PyResult<bool> {
        self.access(|access| access.configure(op, None))
    }

    /// Opens the value in a column of a row, to read and write it in place.
    #[method]
    fn blobopen(
        &self,
        table: &CStr,
        column: &CStr,
        rowid: i64,
        #[keyword]
        #[default(false)]
        readonly: bool,
        name: Option<&CStr>,
    ) -> PyResult<Owned<Blob>> {
        Blob::new(
            self,
            self.access(|access| access.open_blob([name.unwrap_or(c"main"), table, column], rowid, !readonly))?,
        )
    }

    /// Copies a database to another connection, `pages` at a time or all at once. `progress` is given the status and
    /// the numbers of pages that are left and in all. While either is locked, it sleeps between attempts.
    #[method]
    fn backup(
        &self,
        #[named] target: &Connection,
        #[keyword]
        #[default(-1)]
        pages: i32,
        #[default(None)] progress: Option<&Object>,
        name: Option<&CStr>,
        #[default(0.25)] sleep: f64,
    ) -> PyResult<()> {
        let (from, to) = (self.database()?, target.opened()?);
        if self.is(target) {
            return Err(raise!(ValueError, "target cannot be the same connection instance"));
        }
        if progress.is_some_and(|progress| !progress.is_callable()) {
            return Err(raise!(TypeError, "progress argument must be a callable"));
        }
        let report = |status: i32, left: i32, total: i32| {
            if let Some(progress) = progress {
                progress.call(Tuple::try_collect([status & 0xFF, left, total])?.as_slice())?;
            }
            let is_locked = matches!(status & 0xFF, libsqlite3_sys::SQLITE_BUSY | libsqlite3_sys::SQLITE_LOCKED);
            if is_locked {
                blocking::sleep(Deadline::after(Some((sleep.max(0.0) * SECOND as f64) as i64)))
            } else {
                Ok(())
            }
        };
        let copy = |from: &Access<'_>, to: &Access<'_>| from.back_up(name.unwrap_or(c"main"), to, pages, report);
        // Two threads that copy in opposite directions take their turns in the same order.
        match from.id() < to.id() {
            true => from.access(|from| to.access(|to| copy(from, to))),
            false => to.access(|to| from.access(|from| copy(from, to))),
        }
    }

    /// The bytes that a database would have as a file.
    #[method]
    fn serialize(&self, #[keyword] name: Option<&CStr>) -> PyResult<Owned<Bytes>> {
        let name = name.unwrap_or(c"main");
        let bytes = self.access(|access| access.serialize(name))?;
        bytes.ok_or_else(|| Kind::Operational.raise(&format!("unable to serialize '{}'", name.to_string_lossy())))
    }

    /// Replaces a database with one in memory that has these bytes.
    #[method]
    fn deserialize(&self, data: Buffer, #[keyword] name: Option<&CStr>) -> PyResult<()> {
        self.access(|access| access.deserialize(name.unwrap_or(c"main"), &data))
    }

    /// An iterator over the statements that would make the database again, or those objects that match a LIKE pattern.
    #[method]
    fn iterdump(
        &self,
        #[keyword]
        #[default(None)]
        filter: Option<&Object>,
    ) -> PyResult<Owned> {
        self.opened()?;
        let (values, names) = ([self, filter.unwrap_or(none())], Tuple::new(&[name!("filter")])?);
        import_from("sqlite3.dump", name!("_iterdump"))?.call_with(Args::with_names(&values, Some(&names)))
    }

    /// Allows or forbids the loading of SQLite's extensions.
    #[method]
    fn enable_load_extension(&self, enable: bool) -> PyResult<()> {
        audit("sqlite3.enable_load_extension", || (self, enable))?;
        self.access(|access| access.allow_extensions(enable))
    }

    /// Loads one of SQLite's extensions from a shared library.
    #[method]
    fn load_extension(
        &self,
        name: &CStr,
        #[keyword]
        #[default(None)]
        entrypoint: Option<&CStr>,
    ) -> PyResult<()> {
        audit("sqlite3.load_extension", || (self, name.to_string_lossy().into_owned()))?;
        self.access(|access| access.load_extension(name, entrypoint))
    }
}

macro_rules! errors {
    ($($name:ident $kind:ident),*) => {
        #[methods(ERRORS)]
        impl Connection {$(
            /// The module's exception of the same name.
            #[getter]
            fn $name(&self) -> PyResult<Owned<Type>> {
                Kind::$kind.class()
            }
        )*}
    };
}

errors! {
    Warning Warning, Error Error, InterfaceError Interface, DatabaseError Database, DataError Data,
    OperationalError Operational, IntegrityError Integrity, InternalError Internal, ProgrammingError Programming,
    NotSupportedError NotSupported
}
