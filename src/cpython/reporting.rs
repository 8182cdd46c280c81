//! Telling the user of an error that nothing will catch: printed, unraisable or fatal.

use std::io::Write;

use super::convert::Zero;
use super::format::PyUnicode_FromFormat;
use super::lifecycle;
use super::prelude::*;
use crate::interp::Traceback;
use crate::object::ThreadState;
use crate::object::keeping_exception;
use crate::runtime::{extensions, program, rendering, report_unraisable, reporting, settings, streams, visiting};

/// A `SystemExit` ends the process, unless that belongs to a host of `rvm.h`.
#[export]
fn PyErr_PrintEx(remember: bool) {
    let Some(exception) = thread().exception.take() else { return };
    let exits = lifecycle::may_exit() && settings().flags.inspect == 0;
    let outcome = match exits && exception.has_type(exc::SystemExit) {
        true => Err(exception),
        false => reporting::report_uncaught(&exception, remember),
    };
    match outcome {
        Ok(()) => {}
        Err(exit) if exits => lifecycle::Py_Exit(program::exit_status(&exit)),
        Err(exit) => reporting::display_exception(&exit),
    }
}

#[export]
pub(super) fn PyErr_Print() {
    PyErr_PrintEx(true);
}

#[export]
fn PyErr_DisplayException(exception: &Object) {
    reporting::display_exception(exception);
}

#[export]
fn PyErr_Display(_class: Option<&Object>, value: &Object, traceback: Option<&Object>) {
    let bare = value.downcast::<BaseException>().filter(|it| it.traceback.get_or_none().is_none());
    if let Some((exception, traceback)) = bare.zip(traceback.filter(|it| it.is_a::<Traceback>())) {
        exception.traceback.set(traceback.retain());
    }
    reporting::display_exception(value);
}

#[export]
fn PyTraceBack_Print(traceback: &Traceback, file: &Object) -> PyResult<()> {
    streams::write(file, &rendering::traceback(traceback))
}

#[export]
fn PyErr_WriteUnraisable(object: Option<&Object>) {
    if thread().exception.is_set() {
        report_unraisable(Raised, format_args!(""), object);
    }
}

#[export]
unsafe fn PyErr_FormatUnraisable(format: Option<&CStr>, rest: Variadic) -> Zero {
    let Some(exception) = thread().exception.take() else { return Zero };
    // SAFETY: the arguments are as the format says.
    let message = format.and_then(|format| unsafe { PyUnicode_FromFormat(format, rest) }.map_err(Raised::clear).ok());
    report_unraisable(exception.restore(), format_args!("{}", message.as_deref().unwrap_or(Str::empty())), None);
    Zero
}

/// Ends the process, for C code that cannot go on, or that breaks a rule in a call which can return no error. It needs
/// no instance.
#[cold]
pub(super) fn fatal(message: &str) -> ! {
    crate::modules::faulthandler::die(message)
}

#[export]
fn Py_FatalError(message: Option<&CStr>) {
    _Py_FatalErrorFunc(None, message);
}

#[export]
fn _Py_FatalErrorFunc(function: Option<&CStr>, message: Option<&CStr>) {
    let message = message.unwrap_or(c"<message not set>").to_string_lossy();
    let place = function.map(|function| format!("{}: ", function.to_string_lossy())).unwrap_or_default();
    fatal(&format!("{place}{message}"))
}

/// For a debugger's prompt, so the thread need not hold the lock.
#[export]
unsafe fn _PyObject_Dump(object: *const Object) {
    let mut description = format!("<object at {object:p}>\n");
    let mut describe = || {
        // SAFETY: it is null or an object.
        let Some(object) = (unsafe { object.as_ref() }) else { return };
        let shown = keeping_exception(|| object.repr().map(|it| it.to_string()).unwrap_or_default());
        let (count, class) = (object.reference_count(), object.class());
        description = format!(
            "object address  : {object:p}\nobject refcount : {count}\nobject type     : {class:p}\n\
             object type name: {}\nobject repr     : {shown}\n",
            class.name()
        );
    };
    match (ThreadState::current(), extensions::owner()) {
        (Some(_), _) => describe(),
        (None, Some(owner)) => visiting::visit(owner, describe),
        (None, None) => {}
    }
    _ = std::io::stderr().write_all(description.as_bytes());
}

#[export]
unsafe fn _PyObject_AssertFailed(
    object: *const Object,
    claim: Option<&CStr>,
    message: Option<&CStr>,
    file: Option<&CStr>,
    line: i32,
    function: Option<&CStr>,
) {
    let [claim, message, file, function] =
        [claim, message, file, function].map(|text| text.unwrap_or_default().to_string_lossy());
    _ = writeln!(std::io::stderr(), "{file}:{line}: {function}: Assertion \"{claim}\" failed: {message}");
    // SAFETY: it is null or an object.
    unsafe { _PyObject_Dump(object) };
    fatal("_PyObject_AssertFailed")
}

/// It is there for a debugger to stop in.
#[export]
fn _Py_BreakPoint() {}
