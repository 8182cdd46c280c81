//! The functions that SQLite calls back: for memory, to sleep, to poll, and to run what scripts have registered.
//!
//! Each finds its connection as the one that this thread is accessing, and takes the instance's lock back if it must.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::Once;
use std::time::Duration;
use std::{ptr, slice};

use libsqlite3_sys as sys;

use super::error::{self, Kind};
use super::library::{Access, Database, bytes_at, read_value, text_at};
use super::values::Value;
use crate::modules::foreign::meter;
use crate::object::boundary::contain;
use crate::object::{Pending, ThreadState, borrow_all};
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::blocking;
use crate::types::codecs;

pub const UTF8: u8 = sys::SQLITE_UTF8 as u8;
/// Few, since one instruction can work on a value of any size.
const INSTRUCTIONS_BETWEEN_POLLS: c_int = 20;

#[derive(Default, Traverse)]
pub struct Callbacks {
    /// Functions, aggregates and collations. The library knows each by its index.
    registered: RefCell<HeapVec<Field>>,
    has_collations: Cell<bool>,
    pub authorizer: Field,
    pub tracer: Field,
    pub progress_handler: Field,
    /// After how many calls of the hook the handler is due, and how many of those are still to come.
    progress_period: Cell<c_int>,
    progress_countdown: Cell<c_int>,
    /// How many backups are under way.
    pub backups: Cell<usize>,
    /// Whether the library is in a state that it forbids callbacks to disturb.
    is_sealed: Cell<bool>,
    /// What a signal handler or a stop has raised during the current call.
    pub interruption: Field<BaseException>,
    /// Whether memory has been refused to end a recursion.
    pub lacks_stack: Cell<bool>,
}

thread_local! {
    static CURRENT: Cell<*const Database> = const { Cell::new(ptr::null()) };
}

pub fn with_current<R>(database: &Database, work: impl FnOnce() -> R) -> R {
    struct Restore(*const Database);

    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0);
        }
    }

    let _outer = Restore(CURRENT.replace(database));
    work()
}

/// Without the instance's lock, only the fields that belong to the thread with access may be used.
fn current() -> Option<&'static Database> {
    // SAFETY: the connection is borrowed for as long as it is current, which outlasts any callback.
    unsafe { CURRENT.get().as_ref() }
}

/// Runs the body of a callback in the instance. It gives nothing after a panic, or on a thread of the library's own.
fn inside<R>(work: impl FnOnce(&Database) -> R) -> Option<R> {
    let database = current()?;
    // SAFETY: the state is this thread's, which has either left it for a call of the library or still has it entered.
    unsafe {
        let user = &*database.user.get();
        let has_left = !ThreadState::current().is_some_and(|state| ptr::eq(state, user));
        if has_left {
            user.enter();
        }
        // A statement may be ended while an exception is on its way out.
        let earlier = user.exception.take();
        let result = contain(|| Some(work(database)));
        user.exception.set(earlier);
        if has_left {
            user.leave();
        }
        result
    }
}

/// The same for the authorizer and the progress handler, which are called while a statement is half compiled.
fn inside_sealed<R>(work: impl FnOnce(&Database) -> R) -> Option<R> {
    inside(|database| database.callbacks.sealed(|| work(database)))
}

/// Does something that may raise because of a signal or a stop, unless one has. Tells whether the call may go on.
fn unless_interrupted(work: impl FnOnce() -> PyResult<()>) -> bool {
    let go_on = inside(|database| {
        let interruption = &database.callbacks.interruption;
        !interruption.is_set() && work().map_err(|raised| interruption.set(raised.take())).is_ok()
    });
    go_on.unwrap_or(false)
}

unsafe extern "C" fn allocate(size: c_int) -> *mut c_void {
    // Some of the library's recursions have no limit, but they allocate as they go and unwind when that fails.
    // SAFETY: the state is this thread's.
    if let Some(database) = current().filter(|it| !unsafe { &*it.user.get() }.has_stack_room()) {
        database.callbacks.lacks_stack.set(true);
        return ptr::null_mut();
    }
    // SAFETY: the meter is the current connection's.
    unsafe { meter::allocate(current().map_or(ptr::null_mut(), |database| database.meter.opaque()), size as usize) }
}

unsafe extern "C" fn free(block: *mut c_void) {
    // SAFETY: the library only frees what it has allocated.
    unsafe { meter::free(ptr::null_mut(), block) }
}

unsafe extern "C" fn block_size(block: *mut c_void) -> c_int {
    // SAFETY: the library only asks about what it has allocated.
    unsafe { meter::size(block) as c_int }
}

unsafe extern "C" fn reallocate(block: *mut c_void, size: c_int) -> *mut c_void {
    // SAFETY: the block is live, and both have room for what is copied.
    unsafe {
        let moved = allocate(size);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, block_size(block).min(size) as usize);
            free(block);
        }
        moved
    }
}

/// After an interruption it returns at once, so that the library soon runs out of patience with a lock.
unsafe extern "C" fn sleep(_: *mut sys::sqlite3_vfs, microseconds: c_int) -> c_int {
    match current() {
        Some(_) => _ = unless_interrupted(|| blocking::sleep(Deadline::after(Some(i64::from(microseconds) * 1000)))),
        None => std::thread::sleep(Duration::from_micros(microseconds as u64)),
    }
    microseconds
}

/// Prepares the library, once in the process, and gives the name of the file system whose waits can be woken.
pub fn set_up() -> &'static CStr {
    const NAME: &CStr = c"rvm";
    static ONCE: Once = Once::new();
    extern "C" fn round_up(size: c_int) -> c_int {
        (size + 7) & !7
    }
    extern "C" fn start(_: *mut c_void) -> c_int {
        sys::SQLITE_OK
    }
    // SAFETY: the library copies the methods, and refuses them if it is in use already. The file system is never freed.
    ONCE.call_once(|| unsafe {
        let methods = sys::sqlite3_mem_methods {
            xMalloc: Some(allocate),
            xFree: Some(free),
            xRealloc: Some(reallocate),
            xSize: Some(block_size),
            xRoundup: Some(round_up),
            xInit: Some(start),
            xShutdown: None,
            pAppData: ptr::null_mut(),
        };
        sys::sqlite3_config(sys::SQLITE_CONFIG_MALLOC, &raw const methods);
        if let Some(&own) = sys::sqlite3_vfs_find(ptr::null()).as_ref() {
            let waking = sys::sqlite3_vfs { zName: NAME.as_ptr(), xSleep: Some(sleep), ..own };
            sys::sqlite3_vfs_register(Box::into_raw(Box::new(waking)), 0);
        }
    });
    NAME
}

unsafe extern "C" fn on_progress(_: *mut c_void) -> c_int {
    let Some(database) = current() else { return 0 };
    let callbacks = &database.callbacks;
    // SAFETY: the state is this thread's, and its poll word is atomic.
    let is_wanted = unsafe { &*database.user.get() }.pending() & (Pending::STOP | Pending::SIGNAL) != 0;
    if is_wanted && !unless_interrupted(poll) {
        return 1;
    }
    match callbacks.progress_countdown.get() {
        0 => return 0,
        1 => callbacks.progress_countdown.set(callbacks.progress_period.get()),
        left => {
            callbacks.progress_countdown.set(left - 1);
            return 0;
        }
    }
    let is_over = inside_sealed(|_| {
        let Some(handler) = callbacks.progress_handler.get() else { return false };
        handler.call(&[]).and_then(|it| it.is_true()).map_err(|raised| error::report(raised, &handler)).unwrap_or(true)
    });
    is_over.unwrap_or(true).into()
}

fn decode(text: &[u8]) -> PyResult<Owned> {
    codecs::decode(text, "utf-8", "strict").into_py()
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
    let verdict = inside_sealed(|database| {
        let Some(authorizer) = database.callbacks.authorizer.get() else { return Some(sys::SQLITE_OK) };
        let ask = || -> PyResult<Option<c_int>> {
            let texts = texts.into_iter().map(|text| text.map(|text| decode(text.to_bytes())).into_py());
            let arguments = HeapVec::try_collect([action.into_py()].into_iter().chain(texts))?;
            authorizer.call(borrow_all(&arguments))?.downcast::<Int>().map(|verdict| verdict.extract()).transpose()
        };
        ask().map_err(|raised| error::report(raised, &authorizer)).ok()?
    });
    verdict.flatten().unwrap_or(sys::SQLITE_DENY)
}

unsafe extern "C" fn on_trace(_: c_uint, _: *mut c_void, statement: *mut c_void, sql: *mut c_void) -> c_int {
    // SAFETY: the event is the start of a statement, with its text. The expanded text is ours to free.
    unsafe {
        let expanded = sys::sqlite3_expanded_sql(statement.cast());
        let text = text_at(expanded).or(text_at(sql.cast())).unwrap_or_default();
        inside(|database| {
            let Some(tracer) = database.callbacks.tracer.get() else { return };
            if expanded.is_null() {
                error::report(Kind::Data.raise("Expanded SQL string exceeds the maximum string length"), &tracer);
            }
            if let Err(raised) = decode(text.to_bytes()).and_then(|text| tracer.call(&[&text])) {
                error::report(raised, &tracer);
            }
        });
        sys::sqlite3_free(expanded.cast());
    }
    0
}

impl Callbacks {
    /// Does work during which no callback may run statements on the connection, or change what they depend on.
    pub fn sealed<R>(&self, work: impl FnOnce() -> R) -> R {
        let before = self.is_sealed.replace(true);
        let result = work();
        self.is_sealed.set(before);
        result
    }

    pub fn check_unsealed(&self) -> PyResult<()> {
        match self.is_sealed.get() {
            true => Err(Kind::Programming.raise("SQLite does not allow this callback to use the connection.")),
            false => Ok(()),
        }
    }

    fn register(&self, callable: &Object) -> PyResult<*mut c_void> {
        let mut registered = self.registered.borrow_mut();
        let index = registered.iter().position(|slot| !slot.is_set()).unwrap_or(registered.len());
        if index == registered.len() {
            registered.push(Field::empty())?;
        }
        registered[index].set(callable.retain());
        Ok(ptr::without_provenance_mut(index))
    }

    fn find(&self, index: *mut c_void) -> Owned {
        self.registered.borrow()[index.addr()].get_or_none()
    }
}

unsafe extern "C" fn unregister(index: *mut c_void) {
    inside(|database| {
        let callable = database.callbacks.registered.borrow()[index.addr()].take();
        drop(callable);
    });
}

unsafe extern "C" fn collate(
    index: *mut c_void,
    m: c_int,
    first: *const c_void,
    n: c_int,
    second: *const c_void,
) -> c_int {
    // SAFETY: the library lends that many bytes of each.
    let (first, second) = unsafe { (bytes_at(first, m), bytes_at(second, n)) };
    let order = inside(|database| {
        let collation = database.callbacks.find(index);
        let compare = || collation.call(&[&*decode(first)?, &*decode(second)?])?.to_isize_clamped();
        compare().map_err(|raised| error::report(raised, &collation)).unwrap_or(0)
    });
    order.unwrap_or(0).signum() as c_int
}

type Context = *mut sys::sqlite3_context;
type Values = *mut *mut sys::sqlite3_value;

/// A call of a function or an aggregate from SQL.
struct Call<'a> {
    context: Context,
    arguments: &'a [*mut sys::sqlite3_value],
    callable: Owned,
}

impl Call<'_> {
    /// Runs `work`, whose error is the message for the statement.
    ///
    /// # Safety
    /// The library is calling back with this context and these values.
    unsafe fn serve(
        context: Context,
        count: c_int,
        values: Values,
        work: impl FnOnce(&Call<'_>) -> Result<(), String>,
    ) {
        // SAFETY: as the caller promises.
        inside(|database| unsafe {
            let arguments = if count > 0 { slice::from_raw_parts(values, count as usize) } else { &[] };
            let call = Call { context, arguments, callable: database.callbacks.find(sys::sqlite3_user_data(context)) };
            match work(&call) {
                Ok(()) => return,
                Err(_) if Raised.is(exc::MemoryError) => sys::sqlite3_result_error_nomem(context),
                Err(_) if Raised.is(exc::OverflowError) => sys::sqlite3_result_error_toobig(context),
                Err(message) => sys::sqlite3_result_error(context, message.as_ptr().cast(), message.len() as c_int),
            }
            error::report(Raised, &call.callable);
        });
    }

    fn pass_to(&self, function: &Object) -> PyResult<Owned> {
        // SAFETY: the values are live during the call.
        let arguments = self.arguments.iter().map(|&value| unsafe { read_value(value, false) }.into_py());
        function.call(borrow_all(&HeapVec::try_collect(arguments)?))
    }

    fn answer(&self, result: &Object) -> PyResult<()> {
        let (context, copy) = (self.context, sys::SQLITE_TRANSIENT());
        // SAFETY: the context is live, and the lengths are the slices', which are copied.
        let given = Value::of(result, |value| unsafe {
            match value {
                Value::Null => sys::sqlite3_result_null(context),
                Value::Integer(number) => sys::sqlite3_result_int64(context, number),
                Value::Real(number) => sys::sqlite3_result_double(context, number),
                Value::Text(it) => sys::sqlite3_result_text64(context, it.as_ptr().cast(), it.len() as u64, copy, UTF8),
                Value::Blob(it) => sys::sqlite3_result_blob64(context, it.as_ptr().cast(), it.len() as u64, copy),
            }
        })?;
        let complaint = "User-defined functions cannot return";
        given.ok_or_else(|| Kind::Programming.raise(&format!("{complaint} '{}' values to SQLite", result.type_name())))
    }

    /// Where the instance for this group is kept, unless memory has run out.
    fn place(&self) -> Option<&Field> {
        // SAFETY: the room starts as zeroes, which is an empty field, and stays until `finalize` has emptied it.
        unsafe { sys::sqlite3_aggregate_context(self.context, size_of::<Field>() as c_int).cast::<Field>().as_ref() }
    }

    /// Calls a method of the aggregate, which is made if this is the group's first row.
    fn forward(&self, name: &Str, gives_result: bool) -> Result<(), String> {
        let blame = |name: &Str, fault: &str| format!("user-defined aggregate's '{name}' method {fault}");
        let instance = self.place().ok_or_else(crate::object::no_memory);
        let instance = instance.and_then(|place| place.get_or_try_init(|| self.callable.call(&[])));
        let instance = instance.map_err(|_| blame(name!("__init__"), "raised error"))?;
        let method = instance.get_attr(name).map_err(|_| blame(name, "not defined"))?;
        let result = self.pass_to(&method).map_err(|_| blame(name, "raised error"))?;
        if gives_result { self.answer(&result).map_err(|_| blame(name, "raised error")) } else { Ok(()) }
    }
}

unsafe extern "C" fn call_function(context: Context, count: c_int, values: Values) {
    let work = |call: &Call<'_>| {
        let outcome = call.pass_to(&call.callable).and_then(|result| call.answer(&result));
        outcome.map_err(|_| "user-defined function raised exception".to_owned())
    };
    // SAFETY: the library is calling back.
    unsafe { Call::serve(context, count, values, work) }
}

unsafe extern "C" fn step(context: Context, count: c_int, values: Values) {
    // SAFETY: the library is calling back.
    unsafe { Call::serve(context, count, values, |call| call.forward(name!("step"), false)) }
}

unsafe extern "C" fn inverse(context: Context, count: c_int, values: Values) {
    // SAFETY: the library is calling back.
    unsafe { Call::serve(context, count, values, |call| call.forward(name!("inverse"), false)) }
}

unsafe extern "C" fn value(context: Context) {
    // SAFETY: the library is calling back.
    unsafe { Call::serve(context, 0, ptr::null_mut(), |call| call.forward(name!("value"), true)) }
}

unsafe extern "C" fn finalize(context: Context) {
    let work = |call: &Call<'_>| {
        // A group without rows has no instance, and gives NULL.
        let Some(place) = call.place().filter(|place| place.is_set()) else { return Ok(()) };
        let outcome = call.forward(name!("finalize"), true);
        place.set(None);
        outcome
    };
    // SAFETY: the library is calling back.
    unsafe { Call::serve(context, 0, ptr::null_mut(), work) }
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
        let callbacks = &self.0.callbacks;
        let period = (instructions.max(0) as u32).div_ceil(INSTRUCTIONS_BETWEEN_POLLS as u32) as c_int;
        callbacks.progress_period.set(period);
        callbacks.progress_countdown.set(period);
        let stride = if period == 0 { INSTRUCTIONS_BETWEEN_POLLS } else { instructions / period };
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
        let index = callable.map(|callable| self.0.callbacks.register(callable)).transpose()?;
        let (raw, name, flags, end) = (self.raw(), name.as_ptr(), sys::SQLITE_UTF8, Some(unregister as _));
        // SAFETY: the connection is open. The library unregisters the callable even on failure.
        self.check(unsafe {
            match (role, index) {
                (_, None) => {
                    sys::sqlite3_create_function_v2(raw, name, arity, flags, ptr::null_mut(), None, None, None, None)
                }
                (Role::Function { is_deterministic }, Some(index)) => {
                    let flags = if is_deterministic { flags | sys::SQLITE_DETERMINISTIC } else { flags };
                    sys::sqlite3_create_function_v2(
                        raw,
                        name,
                        arity,
                        flags,
                        index,
                        Some(call_function),
                        None,
                        None,
                        end,
                    )
                }
                (Role::Aggregate, Some(index)) => sys::sqlite3_create_function_v2(
                    raw,
                    name,
                    arity,
                    flags,
                    index,
                    None,
                    Some(step),
                    Some(finalize),
                    end,
                ),
                (Role::Window, Some(index)) => {
                    let (step, finalize, value, inverse) =
                        (Some(step as _), Some(finalize as _), Some(value as _), Some(inverse as _));
                    sys::sqlite3_create_window_function(
                        raw, name, arity, flags, index, step, finalize, value, inverse, end,
                    )
                }
            }
        })
    }

    /// Defines a collation, or without a callable removes it.
    pub fn define_collation(&self, name: &CStr, callable: Option<&Object>) -> PyResult<()> {
        self.0.callbacks.check_unsealed()?;
        let index = callable.map(|callable| self.0.callbacks.register(callable)).transpose()?;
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
    pub fn keep_collations_on_this_thread(&self) {
        if self.0.callbacks.has_collations.get() {
            self.limit(sys::SQLITE_LIMIT_WORKER_THREADS, 0);
        }
    }
}
