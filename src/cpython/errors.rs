//! `pyerrors.h`, `warnings.h` and `traceback.h`.

use super::convert::{FromC, Zero};
use super::prelude::*;
use crate::interp::Traceback;
use crate::runtime::{self, rendering, report_unraisable, reporting, streams};

/// Runs the body of a function that can report no error, and that leaves a raised exception as it is.
pub(super) fn without_raising<T>(function: &str, body: impl FnOnce() -> PyResult<T>) -> Option<T> {
    let earlier = thread().exception.take();
    let report = |raised| report_unraisable(raised, format_args!("Exception ignored in {function}()"), None);
    let value = body().map_err(report).ok();
    thread().exception.set(earlier);
    value
}

fn instantiate(class: &Object, value: Option<&Object>) -> PyResult<Owned<BaseException>> {
    Raised.clear();
    match class.downcast::<Type>().filter(|class| class.is_exception_class()) {
        Some(class) => class.exception_for(value),
        None => {
            Err(raise!(SystemError, "_PyErr_SetObject: exception {} is not a BaseException subclass", class.repr()?))
        }
    }
}

#[export]
fn PyErr_SetObject(class: &Object, value: Option<&Object>) {
    _ = instantiate(class, value).map(|exception| exception.raise());
}

#[export]
fn PyErr_SetString(class: &Object, message: &str) {
    _ = Str::new(message).map(|message| PyErr_SetObject(class, Some(&message)));
}

#[export]
unsafe fn PyErr_Format(class: &Object, format: &CStr, rest: Variadic) -> Zero {
    Raised.clear();
    // SAFETY: the arguments are as the format says.
    _ = unsafe { super::format::PyUnicode_FromFormat(format, rest) }
        .map(|message| PyErr_SetObject(class, Some(&message)));
    Zero
}

#[export]
fn PyErr_NoMemory() -> Zero {
    let _: Raised = crate::object::no_memory();
    Zero
}

#[export]
fn PyErr_Occurred() -> Option<Borrowed> {
    thread().exception.get().map(|exception| Borrowed::of(exception.class()))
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
        let pending = thread().exception.take();
        let has_room = crate::object::check_stack("").is_ok();
        thread().exception.set(pending);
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
unsafe fn PyErr_Fetch(class: *mut Option<Owned>, value: *mut Option<Owned>, traceback: *mut Option<Owned>) {
    let exception = thread().exception.take();
    // SAFETY: all three are writable.
    unsafe {
        store(class, exception.as_ref().map(|it| it.class().to_object()));
        store(traceback, exception.as_ref().and_then(|it| it.traceback.get()).filter(|it| !it.is_none()));
        store(value, exception.map(Owned::into_object));
    }
}

#[export]
fn PyErr_Restore(class: Option<Owned>, value: Option<Owned>, traceback: Option<Owned>) {
    let Some(class) = class else { return Raised.clear() };
    _ = instantiate(&class, value.as_deref()).and_then(|exception| {
        exception.set___traceback__(Some(traceback.as_deref().unwrap_or(none()))).map(|()| exception.restore())
    });
}

#[export]
unsafe fn PyErr_NormalizeException(class: *mut *mut Object, value: *mut *mut Object, _traceback: *mut *mut Object) {
    // SAFETY: each points to a reference, or to NULL, that the caller owns.
    unsafe {
        if (*class).is_null() {
            return;
        }
        let (Ok(Some(given)), Ok(argument)) = (Option::<Owned>::from_c(*class), Option::<Owned>::from_c(*value)) else {
            return;
        };
        let exception = instantiate(&given, argument.as_deref()).unwrap_or_else(Raised::take);
        store(class.cast(), exception.class().to_object());
        store(value.cast(), exception);
    }
}

#[export]
fn PyErr_NewException(name: &str, bases: Option<&Object>, namespace: Option<&Dict>) -> PyResult<Owned> {
    PyErr_NewExceptionWithDoc(name, None, bases, namespace)
}

#[export]
fn PyErr_NewExceptionWithDoc(
    name: &str,
    doc: Option<&str>,
    bases: Option<&Object>,
    namespace: Option<&Dict>,
) -> PyResult<Owned> {
    let parts = name.rsplit_once('.');
    let (module, name) = parts.ok_or_else(|| raise!(SystemError, "PyErr_NewException: name must be module.class"))?;
    let namespace = namespace.map_or_else(Dict::new, |given| Ok(given.retain()))?;
    doc.map_or(Ok(()), |doc| namespace.set_str("__doc__", doc))?;
    namespace.set_default(name!("__module__"), &*Str::new(module)?)?;
    let bases = bases.unwrap_or(exc::Exception);
    let bases = bases.downcast::<Tuple>().map_or_else(|| Tuple::new(&[bases]), |bases| Ok(bases.retain()))?;
    Type::type_object().as_object().call(&[&*Str::new(name)?, &bases, &namespace])
}

#[export]
fn PyErr_WriteUnraisable(object: Option<&Object>) {
    report_unraisable(Raised, format_args!(""), object);
}

#[export]
fn PyErr_PrintEx(remember: bool) {
    // The process is the host's, so a `SystemExit` is shown like any other exception.
    let Some(exception) = thread().exception.take() else { return };
    reporting::report_uncaught(&exception, remember).unwrap_or_else(|exit| reporting::display_exception(&exit));
}

#[export]
fn PyErr_WarnEx(category: Option<&Type>, message: &str, level: isize) -> PyResult<()> {
    runtime::warn(category.unwrap_or(exc::RuntimeWarning), message, level.max(0) as usize)
}

#[export]
fn PyTraceBack_Print(traceback: &Traceback, file: &Object) -> PyResult<()> {
    streams::write(file, &rendering::traceback(traceback))
}
