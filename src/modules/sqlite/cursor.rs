//! `Cursor`: runs statements, and hands out their rows.

use std::cell::Cell;

use super::connection::Connection;
use super::error::Kind;
use super::library::{Access, Running};
use super::row::Row;
use super::statement::{self, Statement};
use super::values::Value;
use crate::modules::arguments::non_negative;
use crate::object::Mismatch;
use crate::prelude::*;
use crate::types::ByteArray;

/// A number of rows.
#[derive(Clone, Copy)]
struct Count(u32);

impl FromPy<'_> for Count {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let count = non_negative(object)?.to_isize_clamped()?;
        Ok(Self(count.try_into().map_err(|_| raise!(OverflowError, "Python int too large for C uint32_t"))?))
    }
}

#[layout]
pub struct Cursor {
    base: Object,
    connection: Field<Connection>,
    /// It is there while a row is waiting.
    statement: Field<Statement>,
    pub description: Field<Tuple>,
    converters: Field<Tuple>,
    pub row_factory: Field,
    row_count: Cell<i64>,
    last_row: Cell<Option<i64>>,
    batch_size: Cell<u32>,
    is_closed: Cell<bool>,
    is_busy: Cell<bool>,
    #[weaklist]
    weak_references: WeakList,
}

/// The value of a column as the connection's `text_factory` wants it.
fn read_column(running: Running<'_>, index: usize, text_factory: &Object) -> PyResult<Owned> {
    match running.column(index, false)? {
        value @ Value::Text(text) if text_factory.is(Str::type_object()) => {
            value.into_py().catch(exc::UnicodeDecodeError)?.ok_or_else(|| {
                let name = running.column_name(index).unwrap_or_default().to_string_lossy();
                let text = String::from_utf8_lossy(&text[..text.len().min(160)]);
                Kind::Operational.raise(&format!("Could not decode to UTF-8 column '{name}' with text '{text}'"))
            })
        }
        Value::Text(text) if text_factory.is(ByteArray::type_object()) => ByteArray::new(text).into_py(),
        Value::Text(text) => text_factory.call(&[&*text.into_py()?]),
        value => value.into_py(),
    }
}

impl Cursor {
    fn check_idle(&self) -> PyResult<()> {
        if self.is_busy.get() { Err(Kind::Programming.raise("Recursive use of cursors not allowed.")) } else { Ok(()) }
    }

    fn own_connection(&self) -> PyResult<Owned<Connection>> {
        self.connection.get().ok_or_else(|| Kind::Programming.raise("Base Cursor.__init__ not called."))
    }

    /// Does some work, during which callbacks and other threads cannot use the cursor.
    fn occupied<R>(&self, work: impl FnOnce(&Connection) -> PyResult<R>) -> PyResult<R> {
        let connection = self.own_connection()?;
        if self.is_closed.get() {
            return Err(Kind::Programming.raise("Cannot operate on a closed cursor."));
        }
        self.check_idle()?;
        connection.database()?;
        self.is_busy.set(true);
        let result = work(&connection);
        self.is_busy.set(false);
        result
    }

    /// Gives up the rows that are left.
    fn release(&self, connection: &Connection) -> PyResult<()> {
        let Some(statement) = self.statement.take().filter(|it| it.database.is_open()) else { return Ok(()) };
        statement.database.access(|access| {
            // Ending a statement may end a transaction. One that is dropped is ended when the library has returned.
            if access.database().callbacks.is_sealed() {
                return Ok(());
            }
            statement.prepared.iter().try_for_each(|prepared| prepared.with(access).reset())?;
            connection.cache.check_in(&statement)
        })
    }

    /// Steps, and tells whether there is a row.
    fn advance(&self, access: &Access<'_>, statement: &Statement, running: Running<'_>) -> PyResult<bool> {
        let has_row = running.step()?;
        if !has_row && statement.changes_rows {
            self.row_count.update(|count| count + access.changes());
        }
        Ok(has_row)
    }

    /// Runs the statement as far as its first row, and tells whether it has one.
    fn start(
        &self,
        connection: &Connection,
        access: &Access<'_>,
        statement: &Statement,
        values: &Object,
    ) -> PyResult<bool> {
        let Some(running) = statement.prepared.as_ref().map(|prepared| prepared.with(access)) else { return Ok(false) };
        statement::bind(running, values)?;
        let (has_row, detection) = (self.advance(access, statement, running)?, connection.detection.get());
        self.description.set(statement.describe(running, detection)?);
        self.converters
            .set((has_row && detection != 0).then(|| statement::converters(running, detection)).transpose()?);
        Ok(has_row)
    }

    /// What `execute` and `executemany` do before they bind.
    fn load(
        &self,
        connection: &Connection,
        access: &Access<'_>,
        sql: &Str,
        is_repeated: bool,
    ) -> PyResult<Owned<Statement>> {
        self.description.set(None);
        self.release(connection)?;
        let statement = connection.cache.check_out(access, sql)?;
        if is_repeated && statement.prepared.as_ref().is_none_or(|prepared| prepared.with(access).is_readonly()) {
            return Err(Kind::Programming.raise("executemany() can only execute DML statements."));
        }
        self.row_count.set(if statement.changes_rows { 0 } else { -1 });
        if statement.changes_rows {
            connection.begin_implicitly(access)?;
        }
        Ok(statement)
    }

    fn run(&self, work: impl FnOnce(&Connection) -> PyResult<()>) -> PyResult<&Self> {
        self.occupied(|connection| work(connection).inspect_err(|_| self.row_count.set(-1))).map(|()| self)
    }

    fn read_row(&self, connection: &Connection, running: Running<'_>) -> PyResult<Owned<Tuple>> {
        let (converters, text_factory) = (self.converters.get(), connection.text_factory.get_or_none());
        let converters = converters.as_deref().map_or(&[][..], Tuple::as_slice);
        Tuple::try_collect((0..running.column_count()).map(|index| {
            match converters.get(index).and_then(|converter| converter.unless_none()) {
                None => read_column(running, index, &text_factory),
                Some(converter) => match running.column(index, true)? {
                    Value::Blob(bytes @ [_, ..]) => converter.call(&[&*bytes.into_py()?]),
                    _ => ().into_py(),
                },
            }
        }))
    }

    /// The next row as a tuple. The statement is kept a step ahead, so that it ends with its last row.
    fn next_values(&self, connection: &Connection) -> PyResult<Option<Owned<Tuple>>> {
        let Some(statement) = self.statement.get() else { return Ok(None) };
        let Some(prepared) = &statement.prepared else { return Ok(None) };
        statement.database.access(|access| {
            access.database().callbacks.check_unsealed()?;
            let running = prepared.with(access);
            let row = self.read_row(connection, running)?;
            self.statement.set(None);
            match self.advance(access, &statement, running).inspect_err(|_| self.row_count.set(-1))? {
                true => self.statement.set(statement.clone()),
                false => connection.cache.check_in(&statement)?,
            }
            Ok(Some(row))
        })
    }

    fn fetch(&self, most: usize) -> PyResult<HeapVec<Owned>> {
        self.occupied(|_| Ok(()))?;
        let mut rows = HeapVec::new();
        while rows.len() < most
            && let Some(row) = self.fetchone()?
        {
            rows.push(row)?;
            poll()?;
        }
        Ok(rows)
    }
}

/// Runs statements on a connection, and iterates over the rows that they give.
#[class(
    name = "sqlite3.Cursor",
    flags(BASE_TYPE),
    fields = fields!(Cursor: c"connection" readonly connection, c"description" readonly description)
)]
impl Cursor {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let (connection, statement, description, converters, row_factory) = Default::default();
        let (last_row, is_closed, is_busy, weak_references) = Default::default();
        let (base, row_count, batch_size) = (Object::blank(), Cell::new(-1), Cell::new(1));
        Self {
            base,
            connection,
            statement,
            description,
            converters,
            row_factory,
            row_count,
            last_row,
            batch_size,
            is_closed,
            is_busy,
            weak_references,
        }
        .allocate_as(class)
    }

    pub fn on(connection: &Connection) -> PyResult<Owned<Self>> {
        Self::new(Self::type_object(), Args::default()).inspect(|cursor| cursor.connection.set(connection.retain()))
    }

    #[slot]
    fn init(&self, connection: &Connection) -> PyResult<()> {
        self.check_idle()?;
        connection.check_thread()?;
        self.connection.set(connection.retain());
        self.statement.set(None);
        self.description.set(None);
        self.row_factory.set(None);
        self.row_count.set(-1);
        self.last_row.set(None);
        self.batch_size.set(1);
        Ok(())
    }

    /// Runs one statement, with values for its parameters in a sequence or a dict.
    #[method]
    pub fn execute(&self, sql: &Str, parameters: Option<&Object>) -> PyResult<&Self> {
        self.run(|connection| {
            connection.access(|access| {
                let statement = self.load(connection, access, sql, false)?;
                match self.start(connection, access, &statement, parameters.unwrap_or(Tuple::empty()))? {
                    true => self.statement.set(statement),
                    false => connection.cache.check_in(&statement)?,
                }
                self.last_row.set(Some(access.last_row()));
                Ok(())
            })
        })
    }

    /// Runs one statement that changes the database, once for each set of values.
    #[method]
    pub fn executemany(&self, sql: &Str, seq_of_parameters: &Object) -> PyResult<&Self> {
        self.run(|connection| {
            let sets = seq_of_parameters.iterate()?;
            let statement = connection.access(|access| self.load(connection, access, sql, true))?;
            // The iterator runs without access, since it may be waiting for a thread that shares the connection.
            for values in sets {
                let values = values?;
                statement.database.access(|access| {
                    let mut has_row = self.start(connection, access, &statement, &values)?;
                    while let (true, Some(prepared)) = (has_row, &statement.prepared) {
                        has_row = self.advance(access, &statement, prepared.with(access))?;
                    }
                    Ok(())
                })?;
                poll()?;
            }
            connection.database()?;
            connection.cache.check_in(&statement)
        })
    }

    /// Runs any number of statements. Under legacy transaction control, it commits first.
    #[method]
    pub fn executescript(&self, sql_script: &std::ffi::CStr) -> PyResult<&Self> {
        let connection = self.occupied(|connection| Ok(connection.retain()))?;
        connection.access(|access| {
            statement::check_length(access, sql_script.count_bytes())?;
            connection.commit_implicitly(access)?;
            access.run(sql_script).map(|()| self)
        })
    }

    #[slot(iter)]
    fn itself(&self) -> &Self {
        self
    }

    /// The next row, or None if there is none.
    #[method]
    #[slot(next)]
    fn fetchone(&self) -> PyResult<Option<Owned>> {
        let Some(values) = self.occupied(|connection| self.next_values(connection))? else { return Ok(None) };
        Ok(Some(match self.row_factory.get().filter(|factory| !factory.is_none()) {
            None => values.into_object(),
            Some(factory) if factory.is(Row::type_object()) => {
                Row::new(Row::type_object(), self, &values)?.into_object()
            }
            Some(factory) => factory.call(&[self, &values])?,
        }))
    }

    /// A list of the next rows: at most `size`, or else `arraysize`.
    #[method]
    fn fetchmany(&self, #[named] size: Option<Count>) -> PyResult<HeapVec<Owned>> {
        self.fetch(size.map_or(self.batch_size.get(), |size| size.0) as usize)
    }

    /// A list of all the rows that are left.
    #[method]
    fn fetchall(&self) -> PyResult<HeapVec<Owned>> {
        self.fetch(usize::MAX)
    }

    /// Gives up the rows that are left, and refuses any further use.
    #[method]
    fn close(&self) -> PyResult<()> {
        self.check_idle()?;
        let connection = self.own_connection()?;
        connection.database()?;
        self.is_closed.set(true);
        self.release(&connection)
    }

    /// Does nothing. PEP 249 asks for it.
    #[method]
    fn setinputsizes(&self, _sizes: &Object) {}

    /// Does nothing. PEP 249 asks for it.
    #[method]
    fn setoutputsize(&self, _size: &Object, #[default(None)] _column: Option<&Object>) {}

    /// How many rows the last statement has changed, or -1 if it is not one that does.
    #[getter]
    fn rowcount(&self) -> i64 {
        self.row_count.get()
    }

    /// The number of the row that had last been inserted when `execute` returned.
    #[getter]
    fn lastrowid(&self) -> Option<i64> {
        self.last_row.get()
    }

    /// How many rows `fetchmany` gives unless it is told.
    #[getter]
    fn arraysize(&self) -> u32 {
        self.batch_size.get()
    }

    #[setter]
    fn set_arraysize(&self, value: &Object) -> PyResult<()> {
        value.extract().map(|Count(size)| self.batch_size.set(size))
    }

    /// What makes a row of the cursor and a tuple, or None for the tuple itself.
    #[getter(name = "row_factory")]
    fn current_row_factory(&self) -> Owned {
        self.row_factory.get_or_none()
    }

    #[setter]
    fn set_row_factory(&self, value: Option<&Object>) -> PyResult<()> {
        super::assigned("row_factory", value).map(|factory| self.row_factory.set(factory.retain()))
    }
}
