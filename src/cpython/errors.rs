//! The part of `pyerrors.h` that raises and catches.

use super::convert::{FromC, Zero};
use super::format::PyUnicode_FromFormat;
use super::prelude::*;
use crate::interp::{FrameObject, Traceback};
use crate::object::keeping_exception;
use crate::object::key_error;
use crate::os::Errno;
use crate::runtime::report_unraisable;
use crate::types::{codecs, exception};

/// Runs the body of a function that can report no error, and that leaves a raised exception as it is.
#[inline]
pub(super) fn without_raising<T>(function: &str, body: impl FnOnce() -> PyResult<T>) -> Option<T> {
    keeping_exception(|| body().map_err(|raised| report_ignored(raised, function)).ok())
}

#[cold]
fn report_ignored(raised: Raised, function: &str) {
    let better = match function {
        "PyDict_GetItem" => "PyDict_GetItemRef() or PyDict_GetItemWithError()",
        "PyDict_GetItemString" => "PyDict_GetItemRefString()",
        "PyMapping_HasKey" => "PyMapping_HasKeyWithError(), PyMapping_GetOptionalItem() or PyObject_GetItem()",
        "PyMapping_HasKeyString" => {
            "PyMapping_HasKeyStringWithError(), PyMapping_GetOptionalItemString() or PyMapping_GetItemString()"
        }
        "PyObject_HasAttr" => "PyObject_HasAttrWithError(), PyObject_GetOptionalAttr() or PyObject_GetAttr()",
        "PyObject_HasAttrString" => {
            "PyObject_HasAttrStringWithError(), PyObject_GetOptionalAttrString() or PyObject_GetAttrString()"
        }
        _ => return report_unraisable(raised, format_args!("Exception ignored in {function}()"), None),
    };
    report_unraisable(raised, format_args!("Exception ignored in {function}(); consider using {better}"), None);
}

fn exception_class(class: &Object) -> PyResult<&Type> {
    match class.downcast::<Type>().filter(|class| class.is_exception_class()) {
        Some(class) => Ok(class),
        None => {
            Err(raise!(SystemError, "_PyErr_SetObject: exception {} is not a BaseException subclass", class.repr()?))
        }
    }
}

/// The exception that a class and a value stand for. It takes the place of any that is raised.
fn instantiate(class: &Object, value: Option<&Object>) -> PyResult<Owned<BaseException>> {
    // The arguments may be borrowed from it.
    let _earlier = thread().exception.take();
    let class = exception_class(class)?;
    if let Some(exception) = value.and_then(Object::downcast::<BaseException>)
        && Object::is_subclass(exception.class(), class)?
    {
        return Ok(exception.retain());
    }
    class.exception_for(value).map_err(|raised| {
        let failure = raised.take();
        let shown = value.map_or_else(|| Str::new("<NULL>"), Object::repr).map_err(Raised::clear);
        let shown = shown.as_deref().unwrap_or(name!("<unknown>"));
        failure.restore().with_note(format_args!("Normalization failed: type={} args={shown}", class.name()))
    })
}

#[export]
fn PyErr_SetObject(class: &Object, value: Option<&Object>) {
    _ = instantiate(class, value).map(|exception| exception.raise());
}

#[export]
fn PyErr_SetNone(class: &Object) {
    PyErr_SetObject(class, None);
}

#[export]
fn PyErr_SetString(class: &Object, message: &str) {
    _ = Str::new(message).map(|message| PyErr_SetObject(class, Some(&message)));
}

#[export]
fn _PyErr_SetKeyError(key: &Object) {
    let _: Raised = key_error(key);
}

#[export]
unsafe fn PyErr_Format(class: &Object, format: &CStr, rest: Variadic) -> Zero {
    let _earlier = thread().exception.take();
    // SAFETY: the arguments are as the format says.
    _ = unsafe { PyUnicode_FromFormat(format, rest) }.map(|message| PyErr_SetObject(class, Some(&message)));
    Zero
}

#[export]
unsafe fn PyErr_FormatV(class: &Object, format: &CStr, list: VaList) -> Zero {
    // SAFETY: the arguments are as the format says.
    unsafe { PyErr_Format(class, format, list.arguments()) }
}

#[export]
unsafe fn _PyErr_FormatFromCause(class: &Object, format: &CStr, rest: Variadic) -> Zero {
    let cause = thread().exception.take();
    // SAFETY: the arguments are as the format says.
    unsafe { PyErr_Format(class, format, rest) };
    _ = cause.map(|cause| Raised.caused_by(cause));
    Zero
}

#[export]
fn PyErr_NoMemory() -> Zero {
    let _: Raised = crate::object::no_memory();
    Zero
}

#[export]
fn PyErr_BadArgument() -> bool {
    let _: Raised = bad_argument();
    false
}

#[export]
fn PyErr_BadInternalCall() {
    let _: Raised = raise!(SystemError, "bad argument to internal function");
}

#[export]
fn _PyErr_BadInternalCall(file: &CStr, line: i32) {
    let _: Raised = raise!(SystemError, "{}:{line}: bad argument to internal function", file.to_string_lossy());
}

fn raise_errno(class: &Object, number: Errno, files: &[&Object]) -> Zero {
    let raise = || {
        Raised.clear();
        if number == Errno::INTERRUPTED {
            poll()?;
        }
        PyResult::Ok(exception::os_error_as(exception_class(class)?, number.0, files))
    };
    _ = raise();
    Zero
}

#[export]
fn PyErr_SetFromErrno(class: &Object) -> Zero {
    raise_errno(class, Errno::last(), &[])
}

#[export]
fn PyErr_SetFromErrnoWithFilename(class: &Object, file: Option<&CStr>) -> PyResult<Zero> {
    let number = Errno::last();
    let file = file.map(|file| codecs::fs_decode(file.to_bytes()).into_py()).transpose()?;
    Ok(raise_errno(class, number, file.as_deref().as_slice()))
}

#[export]
fn PyErr_SetFromErrnoWithFilenameObject(class: &Object, file: Option<&Object>) -> Zero {
    raise_errno(class, Errno::last(), file.as_slice())
}

#[export]
fn PyErr_SetFromErrnoWithFilenameObjects(class: &Object, first: Option<&Object>, second: Option<&Object>) -> Zero {
    match first.zip(second) {
        Some((first, second)) => raise_errno(class, Errno::last(), &[first, second]),
        None => PyErr_SetFromErrnoWithFilenameObject(class, first),
    }
}

#[export]
fn PyErr_SetImportError(message: Option<&Object>, name: Option<&Object>, path: Option<&Object>) -> PyResult<Zero> {
    PyErr_SetImportErrorSubclass(exc::ImportError, message, name, path)
}

#[export]
fn PyErr_SetImportErrorSubclass(
    class: &Object,
    message: Option<&Object>,
    name: Option<&Object>,
    path: Option<&Object>,
) -> PyResult<Zero> {
    let _earlier = thread().exception.take();
    let class = class.downcast::<Type>().filter(|class| class.is_subtype(exc::ImportError));
    let class = class.ok_or_else(|| raise!(TypeError, "expected a subclass of ImportError"))?;
    let message = message.ok_or_else(|| raise!(TypeError, "expected a message argument"))?;
    Err(exception::import_error(class, message, name, path)?.raise())
}

#[export]
fn PyErr_Occurred() -> Option<Borrowed> {
    // SAFETY: only the class is read.
    unsafe { thread().exception.peek() }.map(|exception| Borrowed::of(exception.class()))
}

#[export]
fn PyErr_Clear() {
    Raised.clear();
}

#[export]
fn PyErr_GivenExceptionMatches(given: Option<&Object>, pattern: Option<&Object>) -> bool {
    let (Some(given), Some(pattern)) = (given, pattern) else { return false };
    if let Some(patterns) = pattern.downcast::<Tuple>() {
        // This function cannot fail, so tuples that are nested too deep for the stack match nothing.
        let has_room = keeping_exception(|| crate::object::check_stack("").is_ok());
        return has_room && patterns.iter().any(|pattern| PyErr_GivenExceptionMatches(Some(given), Some(pattern)));
    }
    let given = if given.is_a::<BaseException>() { given.class() } else { given };
    match (given.downcast::<Type>(), pattern.downcast::<Type>()) {
        (Some(given), Some(pattern)) if pattern.is_exception_class() => given.is_subtype(pattern),
        _ => given.is(pattern),
    }
}

#[export]
fn PyErr_ExceptionMatches(pattern: Option<&Object>) -> bool {
    thread().exception.get().is_some_and(|exception| PyErr_GivenExceptionMatches(Some(&exception), pattern))
}

#[export]
fn PyErr_GetRaisedException() -> Option<Owned<BaseException>> {
    thread().exception.take()
}

#[export]
fn PyErr_SetRaisedException(exception: Option<Owned>) {
    Raised.clear();
    _ = exception
        .map(|exception| exception.downcast_into().map_or_else(|_| bad_call(), |it| BaseException::restore(&it)));
}

/// Raises an exception again; or, if another has been raised meanwhile, makes it that one's context.
#[export]
fn _PyErr_ChainExceptions1(earlier: Option<Owned>) {
    let Some(earlier) = earlier else { return };
    match thread().exception.get() {
        Some(later) => later.context.set(earlier),
        None => PyErr_SetRaisedException(Some(earlier)),
    }
}

/// Writes an exception in the old form: its class, itself and its traceback.
///
/// # Safety
/// Each of `out` is null or writable.
unsafe fn take_apart(exception: Option<&BaseException>, out: [*mut Option<Owned>; 3], absent: Option<&Object>) {
    let absent = || absent.map(Object::retain);
    let traceback = exception.and_then(|it| it.traceback.get()).filter(|it| !it.is_none());
    // SAFETY: all three are writable.
    unsafe {
        store(out[0], exception.map(|it| it.class().to_object()).or_else(absent));
        store(out[1], exception.map(|it| it.to_object()));
        store(out[2], traceback.or_else(absent));
    }
}

#[export]
unsafe fn PyErr_Fetch(class: *mut Option<Owned>, value: *mut Option<Owned>, traceback: *mut Option<Owned>) {
    // SAFETY: all three are writable.
    unsafe { take_apart(thread().exception.take().as_deref(), [class, value, traceback], None) }
}

#[export]
fn PyErr_Restore(class: Option<Owned>, value: Option<Owned>, traceback: Option<Owned>) {
    let Some(class) = class else { return Raised.clear() };
    _ = instantiate(&class, value.as_deref()).map(|exception| match traceback.filter(|it| !it.is_none()) {
        Some(other) if !other.is_exact::<Traceback>() => raise!(TypeError, "traceback must be a Traceback or None"),
        traceback => {
            exception.traceback.set(traceback);
            exception.restore()
        }
    });
}

#[export]
unsafe fn PyErr_NormalizeException(class: *mut *mut Object, value: *mut *mut Object, _traceback: *mut *mut Object) {
    // SAFETY: each points to a reference, or to NULL, that the caller owns.
    unsafe {
        if !(*class).as_ref().and_then(Object::downcast).is_some_and(Type::is_exception_class) {
            return;
        }
        let (Ok(Some(given)), Ok(argument)) = (Option::<Owned>::from_c(*class), Option::<Owned>::from_c(*value)) else {
            return;
        };
        let exception = keeping_exception(|| instantiate(&given, argument.as_deref()).unwrap_or_else(Raised::take));
        store(class.cast(), exception.class().to_object());
        store(value.cast(), exception);
    }
}

#[export]
fn PyErr_GetHandledException() -> Option<Owned<BaseException>> {
    thread().handled_exception()
}

#[export]
fn PyErr_SetHandledException(exception: Option<&Object>) {
    thread().handled_top().value.set(exception.and_then(Object::unless_none).map(Object::retain));
}

#[export]
unsafe fn PyErr_GetExcInfo(class: *mut Option<Owned>, value: *mut Option<Owned>, traceback: *mut Option<Owned>) {
    // SAFETY: all three are writable.
    unsafe { take_apart(thread().handled_exception().as_deref(), [class, value, traceback], Some(none())) }
}

#[export]
fn PyErr_SetExcInfo(_class: Option<Owned>, value: Option<Owned>, _traceback: Option<Owned>) {
    PyErr_SetHandledException(value.as_deref());
}

#[export]
fn PyTraceBack_Here(frame: &FrameObject) -> PyResult<()> {
    let exception = Raised.take();
    match Traceback::prepend_object(&exception, frame, frame.f_lasti() as i32, frame.line().unwrap_or(-1)) {
        Ok(()) => _ = exception.restore(),
        Err(raised) => return Err(raised.during(exception)),
    }
    Ok(())
}
