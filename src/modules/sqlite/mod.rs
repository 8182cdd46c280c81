//! `_sqlite3`: the database interface of PEP 249, over SQLite.

mod blob;
mod connection;
mod constants;
mod cursor;
mod error;
mod features;
mod functions;
mod hooks;
#[allow(unsafe_code)]
mod library;
mod row;
mod statement;
mod values;

use std::cell::Cell;
use std::ffi::CStr;

use self::connection::Connection;
use self::values::PrepareProtocol;
use crate::object::state;
use crate::prelude::*;
use crate::runtime::warn;

const PARSE_DECLTYPES: i32 = 1;
const PARSE_COLNAMES: i32 = 2;

/// Those of `connect` and of `Connection`.
const PARAMETERS: [&str; 9] = [
    "database",
    "timeout",
    "detect_types",
    "isolation_level",
    "check_same_thread",
    "factory",
    "cached_statements",
    "uri",
    "autocommit",
];

#[derive(Default)]
struct State {
    /// By the pair of a type and a protocol.
    adapters: Field<Dict>,
    /// By the name of a type, in upper case.
    converters: Field<Dict>,
    adapts_plain_types: Cell<bool>,
    shows_tracebacks: Cell<bool>,
}

impl State {
    fn adapters(&self) -> PyResult<Owned<Dict>> {
        self.adapters.get_or_try_init(Dict::new)
    }

    fn converters(&self) -> PyResult<Owned<Dict>> {
        self.converters.get_or_try_init(Dict::new)
    }
}

fn assigned<'a>(name: &str, value: Option<&'a Object>) -> PyResult<&'a Object> {
    value.ok_or_else(|| raise!(AttributeError, "cannot delete {name} attribute"))
}

fn warn_of_positions(function: &str, args: Args<'_>) -> PyResult<()> {
    if !(2..PARAMETERS.len()).contains(&args.positional().len()) {
        return Ok(());
    }
    let message = format!(
        "Passing more than 1 positional argument to {function}() is deprecated. Parameters '{}' and 'uri' will become \
         keyword-only parameters in Python 3.15.",
        PARAMETERS[1..7].join("', '")
    );
    warn(exc::DeprecationWarning, &message, 1)
}

fn exec(module: &Module) -> PyResult<()> {
    /// Threads may share the module, connections and cursors.
    const SERIALIZED: i32 = 3;
    module.add_class::<Connection>()?;
    module.add_class::<cursor::Cursor>()?;
    module.add_class::<row::Row>()?;
    module.add_class::<blob::Blob>()?;
    module.add_class::<PrepareProtocol>()?;
    error::add_classes(module)?;
    let own = [("PARSE_DECLTYPES", PARSE_DECLTYPES), ("PARSE_COLNAMES", PARSE_COLNAMES), ("threadsafety", SERIALIZED)];
    let all = [constants::STATUSES, constants::SWITCHES, constants::OTHERS, &own];
    all.into_iter().flatten().try_for_each(|&(name, value)| module.add(name, value))?;
    module.add("LEGACY_TRANSACTION_CONTROL", connection::LEGACY_TRANSACTION_CONTROL)?;
    module.add("sqlite_version", library::version())?;
    module.add("adapters", state::<State>().adapters())?;
    module.add("converters", state::<State>().converters())
}

pub struct Sqlite;

/// The native half of `sqlite3`.
#[module(name = "_sqlite3", exec = exec)]
impl Sqlite {
    /// connect($module, /, database, timeout=5.0, detect_types=0, isolation_level='', check_same_thread=True,
    ///         factory=Connection, cached_statements=128, uri=False, *, autocommit=LEGACY_TRANSACTION_CONTROL)
    /// --
    ///
    /// Opens the database in a file, or a new one in memory for ":memory:". `timeout` is how many seconds to wait for
    /// a lock, and `detect_types` says where to look for the names of converters.
    #[function]
    fn connect(args: Args<'_>) -> PyResult<Owned> {
        warn_of_positions("sqlite3.connect", args)?;
        let by_name = args.keywords().find(|(name, _)| **name == *"factory").map(|(_, factory)| factory);
        args.positional().get(5).copied().or(by_name).unwrap_or(Connection::type_object()).call_with(args)
    }

    /// Whether some text seems to end with a whole statement.
    #[function]
    fn complete_statement(#[named] statement: &CStr) -> bool {
        library::is_complete(statement)
    }

    /// Has the instances of a type, but not of its subclasses, turned into values that SQLite can store.
    #[function]
    fn register_adapter(r#type: &Object, adapter: &Object) -> PyResult<()> {
        let state = state::<State>();
        state.adapts_plain_types.update(|it| it || values::is_plain(r#type));
        state.adapters()?.set(&*(r#type, PrepareProtocol::type_object()).into_py()?, adapter)
    }

    /// Has the values of columns of a type, as bytes, turned into objects.
    #[function]
    fn register_converter(typename: &Str, converter: &Object) -> PyResult<()> {
        state::<State>().converters()?.set(&*values::converter_key(typename)?, converter)
    }

    /// What an object becomes for a protocol, or `alt` if nothing can adapt it.
    #[function]
    fn adapt(obj: &Object, proto: Option<&Object>, alt: Option<&Object>) -> PyResult<Owned> {
        values::adapt_or_fail(obj, proto.unwrap_or(PrepareProtocol::type_object()), alt)
    }

    /// Sets whether the exceptions of callbacks go to `sys.unraisablehook`, instead of being dropped.
    #[function]
    fn enable_callback_tracebacks(enable: bool) {
        state::<State>().shows_tracebacks.set(enable);
    }
}
