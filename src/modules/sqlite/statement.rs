//! A compiled statement with what Python needs to know of it, and the cache that a connection keeps them in.

use std::cell::Cell;
use std::ffi::CStr;

use super::error::Kind;
use super::library::{Access, Database, Prepared, Running};
use super::values::{self, PrepareProtocol, Value};
use super::{PARSE_COLNAMES, PARSE_DECLTYPES, State};
use crate::object::{no_memory, state};
use crate::prelude::*;

/// Passes over white space and comments.
fn skip_blanks(mut sql: &[u8]) -> &[u8] {
    let after = |text: &'_ [u8], end: &[u8]| memchr::memmem::find(text, end).map_or(text.len(), |at| at + end.len());
    loop {
        sql = match sql.trim_ascii_start() {
            [b'-', b'-', comment @ ..] => &comment[after(comment, b"\n")..],
            [b'/', b'*', comment @ ..] => &comment[after(comment, b"*/")..],
            rest => return rest,
        };
    }
}

pub fn check_length(access: &Access<'_>, length: usize) -> PyResult<()> {
    match length > access.limit(libsqlite3_sys::SQLITE_LIMIT_SQL_LENGTH, -1) as usize {
        true => Err(Kind::Data.raise("query string is too large")),
        false => Ok(()),
    }
}

#[layout]
pub struct Statement {
    base: Object,
    pub database: Owned<Database>,
    sql: Owned<Str>,
    /// There is none for text that is blank.
    pub prepared: Option<Prepared>,
    /// Whether it changes rows, and so opens a transaction and counts them.
    pub changes_rows: bool,
    /// It is kept for as long as the statement stays of the same generation.
    description: Field<Tuple>,
    generation: Cell<i32>,
}

/// A compiled statement.
#[class(name = "sqlite3.Statement", flags(DISALLOW_INSTANTIATION))]
impl Statement {
    pub fn compile(access: &Access<'_>, sql: &Str) -> PyResult<Owned<Self>> {
        let text = sql.to_str()?;
        check_length(access, text.len())?;
        if text.contains('\0') {
            return Err(Kind::Programming.raise("the query contains a null character"));
        }
        let mut rest = sql.to_c_str()?;
        let prepared = access.prepare(&mut rest)?;
        if !skip_blanks(rest.to_bytes()).is_empty() {
            return Err(Kind::Programming.raise("You can only execute one statement at a time."));
        }
        let start = skip_blanks(text.as_bytes());
        let begins_with =
            |verb: &&str| start.get(..verb.len()).is_some_and(|it| it.eq_ignore_ascii_case(verb.as_bytes()));
        Self {
            base: Object::blank(),
            database: access.database().retain(),
            sql: sql.to_exact()?,
            prepared,
            changes_rows: ["insert", "update", "delete", "replace"].iter().any(begins_with),
            description: Field::empty(),
            generation: 0.into(),
        }
        .allocate()
    }

    /// A tuple for each column, of its name and six times `None`. Nothing if there are no columns.
    pub fn describe(&self, running: Running<'_>, detection: i32) -> PyResult<Option<Owned<Tuple>>> {
        if self.generation.replace(running.generation()) != running.generation() {
            self.description.set(None);
        }
        let describe = |index| {
            let mut name = running.column_name(index).ok_or_else(no_memory)?.to_bytes();
            if let Some(bracket) = memchr::memchr(b'[', name).filter(|_| detection & PARSE_COLNAMES != 0) {
                name = name[..bracket].strip_suffix(b" ").unwrap_or(&name[..bracket]);
            }
            (Value::Text(name), (), (), (), (), (), ()).into_py()
        };
        let count = running.column_count();
        (count > 0)
            .then(|| self.description.get_or_try_init(|| Tuple::try_collect((0..count).map(describe))))
            .transpose()
    }
}

/// The converter of each column, or `None`.
pub fn converters(running: Running<'_>, detection: i32) -> PyResult<Owned<Tuple>> {
    let by_name = |name: &CStr| {
        let name = name.to_bytes();
        let start = memchr::memchr(b'[', name)?;
        let inside = &name[..start + memchr::memchr(b']', &name[start..])?];
        inside.rsplit(|&byte| byte == b'[').next().map(values::find_converter)
    };
    let by_type = |name: &CStr| name.to_bytes().split(|byte| b" (".contains(byte)).next().map(values::find_converter);
    Tuple::try_collect((0..running.column_count()).map(|index| {
        let name = running.column_name(index).filter(|_| detection & PARSE_COLNAMES != 0);
        match name.and_then(by_name).transpose()?.flatten() {
            None if detection & PARSE_DECLTYPES != 0 => {
                Ok(running.declared_type(index).and_then(by_type).transpose()?.flatten())
            }
            found => PyResult::Ok(found),
        }
    }))
}

/// Gives the parameters their values, from a sequence or by name from a dict.
pub fn bind(running: Running<'_>, values: &Object) -> PyResult<()> {
    let count = running.parameter_count();
    let adapts_all = count > 0 && state::<State>().adapts_plain_types.get();
    let complain = |message: String| Kind::Programming.raise(&message);
    let bind_one = |number: usize, mut value: Owned| {
        if adapts_all || !values::is_plain(value.class()) {
            value = values::adapt(&value, PrepareProtocol::type_object())?.unwrap_or(value);
        }
        Value::of(&value, |value| running.bind(number, value))?.ok_or_else(|| {
            complain(format!("Error binding parameter {number}: type '{}' is not supported", value.type_name()))
        })?
    };
    if values.is_a::<Dict>() {
        return (1..=count).try_for_each(|number| {
            let nameless = || {
                complain(format!("Binding {number} has no name, but you supplied a dictionary (which has only names)."))
            };
            let name = Value::Text(&running.parameter_name(number).ok_or_else(nameless)?.to_bytes()[1..]).into_py()?;
            match values.find_item(&name)? {
                Some(value) => bind_one(number, value),
                None => Err(complain(format!("You did not supply a value for binding parameter :{}.", name.str()?))),
            }
        });
    }
    if !values.is_sequence() {
        return Err(Kind::Programming.raise("parameters are of unsupported type"));
    }
    let given = values.length()?;
    if given != count {
        return Err(complain(format!(
            "Incorrect number of bindings supplied. The current statement uses {count}, and there are {given} supplied."
        )));
    }
    (1..=count).try_for_each(|number| match running.parameter_name(number).map(CStr::to_string_lossy) {
        Some(name) if !name.starts_with('?') => Err(complain(format!(
            "Binding {number} ('{name}') is a named parameter, but you supplied a sequence which requires nameless \
             (qmark) placeholders."
        ))),
        _ => bind_one(number, values.item_at(number as isize - 1)?),
    })
}

/// The statements that no cursor is using, by their text, the one that was used longest ago first.
#[derive(Default, Traverse)]
pub struct Cache {
    statements: Field<Dict>,
    capacity: Cell<usize>,
}

impl Cache {
    /// Forgets all statements.
    pub fn reset(&self, capacity: usize) {
        self.capacity.set(capacity);
        self.statements.set(None);
    }

    pub fn check_out(&self, access: &Access<'_>, sql: &Str) -> PyResult<Owned<Statement>> {
        let cached = self.statements.get().filter(|_| sql.is_exact::<Str>()).map(|it| it.remove(sql)).transpose()?;
        let cached = cached.flatten().and_then(|it| it.downcast_into::<Statement>().ok());
        cached.filter(|it| it.database.is(access.database())).map_or_else(|| Statement::compile(access, sql), Ok)
    }

    /// Takes back a statement that is ready to run again.
    pub fn check_in(&self, statement: &Statement) -> PyResult<()> {
        let statements = self.statements.get_or_try_init(Dict::new)?;
        statements.set(&statement.sql, statement)?;
        if let Some(oldest) = statements.first_position().filter(|_| statements.len() > self.capacity.get()) {
            statements.remove_at(oldest);
        }
        Ok(())
    }
}
