//! The exceptions of PEP 249, and which of them each of SQLite's errors is.

use libsqlite3_sys as sys;

use super::{State, constants};
use crate::object::{no_memory, state};
use crate::prelude::*;
use crate::runtime::reporting::report_failed_callback;
use crate::types::class::new_class;

#[derive(Clone, Copy)]
pub enum Kind {
    Warning,
    Error,
    Interface,
    Database,
    Data,
    Operational,
    Integrity,
    Internal,
    Programming,
    NotSupported,
}

/// In the order of the kinds: the name, the base unless that is `Exception`, and the docstring.
const CLASSES: [(&str, Option<Kind>, &str); 10] = [
    ("Warning", None, "Something deserves attention. The module itself never raises it."),
    ("Error", None, "The base of the module's errors."),
    ("InterfaceError", Some(Kind::Error), "SQLite has been misused."),
    ("DatabaseError", Some(Kind::Error), "Something is wrong with the database."),
    ("DataError", Some(Kind::Database), "A value is too large."),
    ("OperationalError", Some(Kind::Database), "The database cannot do what was asked."),
    ("IntegrityError", Some(Kind::Database), "A constraint would be broken."),
    ("InternalError", Some(Kind::Database), "SQLite has a fault."),
    ("ProgrammingError", Some(Kind::Database), "The module has been misused."),
    ("NotSupportedError", Some(Kind::Database), "SQLite lacks a feature."),
];

#[derive(Default)]
struct Classes([Field<Type>; CLASSES.len()]);

fn class_at(index: usize) -> PyResult<Owned<Type>> {
    let (name, base, doc) = CLASSES[index];
    state::<Classes>().0[index].get_or_try_init(|| {
        let base = base.map(Kind::class).transpose()?;
        new_class("sqlite3", name, &[base.as_deref().unwrap_or(exc::Exception)], doc)
    })
}

pub fn add_classes(module: &Module) -> PyResult<()> {
    CLASSES.iter().enumerate().try_for_each(|(index, (name, ..))| module.add(name, class_at(index)))
}

impl Kind {
    pub fn class(self) -> PyResult<Owned<Type>> {
        class_at(self as usize)
    }

    pub fn raise(self, message: &str) -> Raised {
        raise_own!(|| self.class(), "{message}")
    }
}

pub fn closed() -> Raised {
    Kind::Programming.raise("Cannot operate on a closed database.")
}

pub fn of_library(code: i32, message: &str) -> Raised {
    let kind = match code & 0xFF {
        sys::SQLITE_NOMEM => return no_memory(),
        sys::SQLITE_INTERNAL | sys::SQLITE_NOTFOUND => Kind::Internal,
        sys::SQLITE_TOOBIG => Kind::Data,
        sys::SQLITE_CONSTRAINT | sys::SQLITE_MISMATCH => Kind::Integrity,
        sys::SQLITE_MISUSE | sys::SQLITE_RANGE => Kind::Interface,
        sys::SQLITE_CORRUPT | sys::SQLITE_NOLFS.. => Kind::Database,
        _ => Kind::Operational,
    };
    let name = constants::STATUSES.iter().find(|it| it.1 == code).map_or("unknown", |it| it.0);
    // A stop that has made a callback fail comes first.
    let exception = poll().and_then(|()| {
        let exception = kind.class()?.new_exception(&[&*message.into_py()?])?;
        exception.set_attr(name!("sqlite_errorcode"), &*code.into_py()?)?;
        exception.set_attr(name!("sqlite_errorname"), &*name.into_py()?).map(|()| exception)
    });
    exception.map_or_else(|raised| raised, |exception| exception.raise())
}

/// Catches what a callback has raised, and shows it if scripts have asked for that.
pub fn report(raised: Raised, callback: &Object) {
    if state::<State>().shows_tracebacks.get() {
        report_failed_callback(raised, "sqlite3", callback)
    } else {
        raised.clear()
    }
}
