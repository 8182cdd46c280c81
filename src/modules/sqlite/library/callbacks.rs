//! The functions that SQLite calls back, which convert their arguments for `hooks` and `functions`, and installing them.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{ptr, slice};

use libsqlite3_sys as sys;

use super::current::{current, inside, user};
use super::database::Access;
use super::{UTF8, read_value};
use crate::modules::foreign::Alarm;
use crate::modules::foreign::lent::{bytes_at, text_at};
use crate::modules::sqlite::error::Kind;
use crate::modules::sqlite::functions::{self, Event};
use crate::modules::sqlite::values::Value;
use crate::prelude::*;

extern "C" fn on_progress(_: *mut c_void) -> c_int {
    let Some((database, thread)) = current().zip(user()) else { return 0 };
    let callbacks = &database.callbacks;
    let is_over = Alarm::of(thread).is_ringing() && inside(|_| callbacks.poll()) != Some(true)
        || callbacks.is_progress_due() && inside(|_| callbacks.report_progress()) != Some(true);
    is_over.into()
}

unsafe extern "C" fn on_authorize(
    _: *mut c_void,
    action: c_int,
    first: *const c_char,
    second: *const c_char,
    database: *const c_char,
    trigger: *const c_char,
) -> c_int {
    // SAFETY: each is null or a C string.
    let texts = [first, second, database, trigger].map(|text| unsafe { text_at(text) });
    inside(|database| database.callbacks.authorize(action, texts)).flatten().unwrap_or(sys::SQLITE_DENY)
}

unsafe extern "C" fn on_trace(_: c_uint, _: *mut c_void, statement: *mut c_void, sql: *mut c_void) -> c_int {
    // SAFETY: the event is the start of a statement, with its text. The expanded text is ours to free.
    unsafe {
        let expanded = sys::sqlite3_expanded_sql(statement.cast());
        inside(|database| database.callbacks.trace(text_at(sql.cast()).unwrap_or_default(), text_at(expanded)));
        sys::sqlite3_free(expanded.cast());
    }
    0
}

extern "C" fn unregister(index: *mut c_void) {
    inside(|database| database.callbacks.unregister(index.addr()));
}

unsafe extern "C" fn collate(
    index: *mut c_void,
    m: c_int,
    first: *const c_void,
    n: c_int,
    second: *const c_void,
) -> c_int {
    // SAFETY: the library lends that many bytes of each.
    let (first, second) = unsafe { (bytes_at(first, m as usize), bytes_at(second, n as usize)) };
    inside(|database| database.callbacks.collate(index.addr(), first, second)).unwrap_or(0)
}

type Context = *mut sys::sqlite3_context;
type Values = *mut *mut sys::sqlite3_value;

/// A call of a function or an aggregate from SQL.
pub struct Invocation<'a> {
    context: Context,
    arguments: &'a [*mut sys::sqlite3_value],
}

impl Invocation<'_> {
    pub fn arguments(&self) -> impl Iterator<Item = PyResult<Value<'_>>> {
        // SAFETY: the values are live during the call.
        self.arguments.iter().map(|&value| unsafe { read_value(value, false) })
    }

    pub fn answer(&self, value: Value<'_>) {
        let (context, copy) = (self.context, sys::SQLITE_TRANSIENT());
        // SAFETY: the context is live, and the lengths are the slices', which are copied.
        unsafe {
            match value {
                Value::Null => sys::sqlite3_result_null(context),
                Value::Integer(number) => sys::sqlite3_result_int64(context, number),
                Value::Real(number) => sys::sqlite3_result_double(context, number),
                Value::Text(it) => sys::sqlite3_result_text64(context, it.as_ptr().cast(), it.len() as u64, copy, UTF8),
                Value::Blob(it) => sys::sqlite3_result_blob64(context, it.as_ptr().cast(), it.len() as u64, copy),
            }
        }
    }

    /// Makes the statement fail for the exception that is set: with this message, unless SQLite has an error like it.
    pub fn fail(&self, message: &str) {
        // SAFETY: the context is live, and the length is the message's, which is copied.
        unsafe {
            match self.context {
                context if Raised.is(exc::MemoryError) => sys::sqlite3_result_error_nomem(context),
                context if Raised.is(exc::OverflowError) => sys::sqlite3_result_error_toobig(context),
                context => sys::sqlite3_result_error(context, message.as_ptr().cast(), message.len() as c_int),
            }
        }
    }

    /// Where an aggregate's instance for this group is kept, unless memory has run out.
    pub fn place(&self) -> Option<&Field> {
        // SAFETY: the room starts as zeroes, which is an empty field, and stays until the group has been finalized.
        unsafe { sys::sqlite3_aggregate_context(self.context, size_of::<Field>() as c_int).cast::<Field>().as_ref() }
    }
}

/// # Safety
/// The library is calling back with this context and these values.
unsafe fn serve(event: Event, context: Context, count: c_int, values: Values) {
    // SAFETY: as the caller promises.
    let (index, arguments) = unsafe {
        (sys::sqlite3_user_data(context), if count > 0 { slice::from_raw_parts(values, count as usize) } else { &[] })
    };
    let invocation = Invocation { context, arguments };
    inside(|database| functions::serve(event, &database.callbacks.find(index.addr()), &invocation));
}

/// The function that the library calls for an event, which comes with a row's values or without any.
macro_rules! entry {
    ($event:ident with values) => {{
        unsafe extern "C" fn enter(context: Context, count: c_int, values: Values) {
            // SAFETY: the library is calling back.
            unsafe { serve(Event::$event, context, count, values) }
        }
        Some(enter as _)
    }};
    ($event:ident) => {{
        unsafe extern "C" fn enter(context: Context) {
            // SAFETY: the library is calling back.
            unsafe { serve(Event::$event, context, 0, ptr::null_mut()) }
        }
        Some(enter as _)
    }};
}

#[derive(Clone, Copy)]
pub enum Role {
    Function { is_deterministic: bool },
    Aggregate,
    Window,
}

impl Access<'_> {
    /// Has the progress handler called after about this many instructions, or never if that is not positive.
    pub fn watch_progress(&self, instructions: c_int) {
        let stride = self.0.callbacks.schedule_progress(instructions);
        // SAFETY: the connection is open.
        unsafe { sys::sqlite3_progress_handler(self.raw(), stride, Some(on_progress), ptr::null_mut()) }
    }

    pub fn set_authorizer(&self, authorizer: Option<&Object>) -> PyResult<()> {
        // SAFETY: the connection is open.
        let status = unsafe {
            sys::sqlite3_set_authorizer(self.raw(), authorizer.and(Some(on_authorize as _)), ptr::null_mut())
        };
        self.0.callbacks.authorizer.set(authorizer.map(Object::retain));
        self.check(status)
    }

    pub fn set_tracer(&self, tracer: Option<&Object>) -> PyResult<()> {
        // SAFETY: the connection is open.
        let status = unsafe {
            sys::sqlite3_trace_v2(self.raw(), sys::SQLITE_TRACE_STMT, tracer.and(Some(on_trace as _)), ptr::null_mut())
        };
        self.0.callbacks.tracer.set(tracer.map(Object::retain));
        self.check(status)
    }

    /// Defines a function of SQL, or without a callable removes it.
    pub fn define(&self, name: &CStr, arity: c_int, role: Role, callable: Option<&Object>) -> PyResult<()> {
        self.0.callbacks.check_unsealed()?;
        let most = self.limit(sys::SQLITE_LIMIT_FUNCTION_ARG, -1);
        if !(-1..=most).contains(&arity) {
            let parameter = match role {
                Role::Function { .. } => "narg",
                Role::Aggregate => "n_arg",
                Role::Window => "num_params",
            };
            return Err(Kind::Programming.raise(&format!("'{parameter}' must be between -1 and {most}, not {arity}")));
        }
        let index = self.register(callable)?;
        let (raw, name, data, end) =
            (self.raw(), name.as_ptr(), index.unwrap_or_default(), index.and(Some(unregister as _)));
        let (mut flags, mut call, mut step, mut finalize, mut value, mut inverse) =
            (sys::SQLITE_UTF8, None, None, None, None, None);
        match index.and(Some(role)) {
            None => {}
            Some(Role::Function { is_deterministic }) => {
                flags |= if is_deterministic { sys::SQLITE_DETERMINISTIC } else { 0 };
                call = entry!(Call with values);
            }
            Some(Role::Aggregate | Role::Window) => (step, finalize) = (entry!(Step with values), entry!(Finalize)),
        }
        if let (Some(_), Role::Window) = (index, role) {
            (value, inverse) = (entry!(Value), entry!(Inverse with values));
        }
        // SAFETY: the connection is open, and the name is a C string. The library unregisters even on failure.
        self.check(unsafe {
            match call {
                Some(_) => sys::sqlite3_create_function_v2(raw, name, arity, flags, data, call, None, None, end),
                // Without the last two it is a plain aggregate, and without any it is removed.
                None => sys::sqlite3_create_window_function(
                    raw, name, arity, flags, data, step, finalize, value, inverse, end,
                ),
            }
        })
    }

    /// What the library is to pass back in order to name a callable.
    fn register(&self, callable: Option<&Object>) -> PyResult<Option<*mut c_void>> {
        callable.map(|callable| self.0.callbacks.register(callable).map(ptr::without_provenance_mut)).transpose()
    }

    /// Defines a collation, or without a callable removes it.
    pub fn define_collation(&self, name: &CStr, callable: Option<&Object>) -> PyResult<()> {
        self.0.callbacks.check_unsealed()?;
        let index = self.register(callable)?;
        let (argument, compare, end) =
            (index.unwrap_or_default(), index.and(Some(collate as _)), index.and(Some(unregister as _)));
        self.0.callbacks.has_collations.set(true);
        // SAFETY: the connection is open. On failure the library leaves the callable to us.
        unsafe {
            let status =
                sys::sqlite3_create_collation_v2(self.raw(), name.as_ptr(), sys::SQLITE_UTF8, argument, compare, end);
            self.check(status).inspect_err(|_| index.into_iter().for_each(|index| unregister(index)))
        }
    }

    /// The threads that the library can sort on could not call a script's collation.
    pub(super) fn keep_collations_on_this_thread(&self) {
        if self.0.callbacks.has_collations.get() {
            self.limit(sys::SQLITE_LIMIT_WORKER_THREADS, 0);
        }
    }
}
