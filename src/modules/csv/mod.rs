//! `_csv`: reading and writing comma-separated values.

mod dialect;
mod reader;
mod writer;

use std::cell::Cell;

use self::dialect::{Dialect, Quoting};
use self::reader::Reader;
use self::writer::Writer;
use crate::object::state;
use crate::prelude::*;

exception_class!(fn error = "_csv" "Error" (Exception) "The text is not valid CSV, or a row cannot be written as such.");

struct Settings {
    dialects: Field<Dict>,
    field_limit: Cell<isize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { dialects: Field::empty(), field_limit: Cell::new(128 * 1024) }
    }
}

fn dialects() -> PyResult<Owned<Dict>> {
    state::<Settings>().dialects.get_or_try_init(Dict::new)
}

fn unknown_dialect() -> Raised {
    raise_own!(error, "unknown dialect")
}

/// The first argument of a function, and the dialect that the others describe.
fn with_dialect<'a>(function: &str, args: Args<'a>) -> PyResult<(&'a Object, Owned<Dialect>)> {
    match (args.positional().len(), args.split_first()) {
        (1 | 2, Some((first, rest))) => Ok((first, Dialect::described_by(rest)?)),
        (0, _) => Err(raise!(TypeError, "{function} expected at least 1 argument, got 0")),
        (count, _) => Err(raise!(TypeError, "{function} expected at most 2 arguments, got {count}")),
    }
}

pub struct Csv;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Dialect>()?;
    module.add("Reader", Reader::type_object())?;
    module.add("Writer", Writer::type_object())?;
    module.add("Error", error())?;
    module.add("_dialects", dialects())?;
    Quoting::ALL.iter().try_for_each(|&(name, quoting)| module.add(name, quoting as u8))
}

/// The native half of `csv`.
#[module(name = "_csv", exec = exec)]
impl Csv {
    /// Takes an iterable of lines, such as a file, and gives an iterator over its rows. A dialect may follow, and
    /// keywords that override its settings.
    #[function]
    fn reader(args: Args<'_>) -> PyResult<Owned<Reader>> {
        with_dialect("reader", args).and_then(|(lines, dialect)| Reader::over(lines, dialect))
    }

    /// Takes anything with a `write` method, and gives an object that writes rows to it. A dialect may follow, and
    /// keywords that override its settings.
    #[function]
    fn writer(args: Args<'_>) -> PyResult<Owned<Writer>> {
        with_dialect("writer", args).and_then(|(file, dialect)| Writer::onto(file, dialect))
    }

    /// Takes a name, and a dialect or keywords or both, and makes the name stand for that dialect.
    #[function]
    fn register_dialect(args: Args<'_>) -> PyResult<()> {
        if args.positional().first().is_some_and(|name| !name.is_a::<Str>()) {
            return Err(raise!(TypeError, "dialect name must be a string"));
        }
        with_dialect("register_dialect", args).and_then(|(name, dialect)| dialects()?.set(name, &dialect))
    }

    /// Forgets the dialect of that name.
    #[function]
    fn unregister_dialect(#[named] name: &Object) -> PyResult<()> {
        dialects()?.remove(name)?.map(drop).ok_or_else(unknown_dialect)
    }

    /// The dialect of that name.
    #[function]
    fn get_dialect(#[named] name: &Object) -> PyResult<Owned> {
        dialects()?.get(name)?.ok_or_else(unknown_dialect)
    }

    /// The names of all dialects.
    #[function]
    fn list_dialects() -> PyResult<Owned<List>> {
        dialects()?.mapping_keys()
    }

    /// How long a field may be for readers. An argument sets a new limit, and the old one is returned.
    #[function]
    fn field_size_limit(#[named] new_limit: Option<&Object>) -> PyResult<isize> {
        let settings = state::<Settings>();
        match new_limit {
            None => Ok(settings.field_limit.get()),
            Some(limit) if limit.is_exact::<Int>() => Ok(settings.field_limit.replace(limit.extract()?)),
            Some(_) => Err(raise!(TypeError, "limit must be an integer")),
        }
    }
}
