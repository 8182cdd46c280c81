//! The part of `pyerrors.h` that makes exception classes, and reads and changes their instances.

use rvm_compiler::PlainHost;

use super::prelude::*;
use crate::object::keeping_exception;
use crate::runtime::source_lines;
use crate::types::codecs;
use crate::types::exception::{self, UnicodeError};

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
fn PyExceptionClass_Name(class: &Type) -> *const c_char {
    class.raw_name.get()
}

#[export]
fn PyException_GetArgs(exception: &BaseException) -> Owned<Tuple> {
    exception.arguments()
}

#[export]
fn PyException_SetArgs(exception: &BaseException, arguments: &Tuple) {
    exception.args.set(arguments.retain());
}

#[export]
fn PyException_GetTraceback(exception: &BaseException) -> Option<Owned> {
    exception.traceback.get().filter(|traceback| !traceback.is_none())
}

#[export]
fn PyException_SetTraceback(exception: &BaseException, traceback: Option<&Object>) -> PyResult<()> {
    exception.set___traceback__(traceback)
}

#[export]
fn PyException_GetContext(exception: &BaseException) -> Option<Owned> {
    exception.context.get()
}

#[export]
fn PyException_SetContext(exception: &BaseException, context: Option<Owned>) {
    exception.context.set(context);
}

#[export]
fn PyException_GetCause(exception: &BaseException) -> Option<Owned> {
    exception.cause.get()
}

#[export]
fn PyException_SetCause(exception: &BaseException, cause: Option<Owned>) {
    exception.suppress_context.set(true);
    exception.cause.set(cause);
}

#[export]
fn PyUnstable_Exc_PrepReraiseStar(original: Option<&Object>, outcomes: Option<&Object>) -> PyResult<Owned> {
    let original = original.and_then(Object::downcast::<BaseException>);
    let original = original.ok_or_else(|| raise!(TypeError, "orig must be an exception instance"))?;
    let outcomes = outcomes.and_then(Object::downcast::<List>);
    let outcomes = outcomes.ok_or_else(|| raise!(TypeError, "excs must be a list of exception instances"))?;
    if let Some(index) = outcomes.iter().position(|it| !it.is_none() && !it.is_a::<BaseException>()) {
        return Err(raise!(TypeError, "item {index} of excs is not an exception"));
    }
    PyException_GetTraceback(original).ok_or_else(|| raise!(ValueError, "orig must be a raised exception"))?;
    exception::prepare_reraise_star(original, outcomes)
}

#[export]
fn PyErr_ProgramTextObject(file: Option<&Object>, line: i32) -> Option<Owned<Str>> {
    let text = source_lines::in_file(file?.downcast()?, line, &PlainHost::default())?;
    Str::new(&text).map_err(Raised::clear).ok()
}

#[export]
fn PyErr_ProgramText(file: Option<&CStr>, line: i32) -> Option<Owned<Str>> {
    PyErr_ProgramTextObject(decode_path(file).as_deref(), line)
}

/// A file's name, unless it cannot be had. A raised exception stays as it is.
fn decode_path(file: Option<&CStr>) -> Option<Owned> {
    keeping_exception(|| codecs::fs_decode(file?.to_bytes()).into_py().ok())
}

/// Gives the raised exception, of whatever class, a `SyntaxError`'s attributes. A negative number is unknown.
#[export]
fn PyErr_RangedSyntaxLocationObject(file: Option<&Object>, line: i32, column: i32, end_line: i32, end_column: i32) {
    let Some(exception) = thread().exception.take() else { return };
    let set = |name: &Str, value: PyResult<Owned>| {
        value.and_then(|value| exception.set_attr(name, &value)).unwrap_or_else(Raised::clear);
    };
    let known = |number: i32| (number >= 0).then_some(number).into_py();
    set(name!("lineno"), line.into_py());
    set(name!("offset"), known(column));
    set(name!("end_lineno"), known(end_line));
    set(name!("end_offset"), known(end_column));
    file.inspect(|file| set(name!("filename"), file.into_py()));
    PyErr_ProgramTextObject(file, line).inspect(|text| set(name!("text"), text.into_py()));
    let lacks = |name| exception.has_attr(name).map_err(Raised::clear) == Ok(false);
    if lacks(name!("msg")) {
        set(name!("msg"), exception.str().into_py());
    }
    if lacks(name!("print_file_and_line")) {
        set(name!("print_file_and_line"), ().into_py());
    }
    let _: Raised = exception.restore();
}

#[export]
fn PyErr_SyntaxLocationObject(file: Option<&Object>, line: i32, column: i32) {
    PyErr_RangedSyntaxLocationObject(file, line, column, line, -1);
}

#[export]
fn PyErr_SyntaxLocationEx(file: Option<&CStr>, line: i32, column: i32) {
    PyErr_SyntaxLocationObject(decode_path(file).as_deref(), line, column);
}

#[export]
fn PyErr_SyntaxLocation(file: Option<&CStr>, line: i32) {
    PyErr_SyntaxLocationEx(file, line, -1);
}

#[export]
unsafe fn PyUnicodeDecodeError_Create(
    encoding: &str,
    input: *const u8,
    length: isize,
    start: isize,
    end: isize,
    reason: &str,
) -> PyResult<Owned> {
    // SAFETY: the input is that long.
    let arguments = (encoding, Bytes::new(unsafe { items(input, length) }?), start, end, reason).into_py()?;
    exc::UnicodeDecodeError.call_unpacked(arguments.extract()?, None)
}

fn unicode_error<'a>(exception: &'a Object, class: &str) -> PyResult<&'a UnicodeError> {
    let refuse = || raise!(TypeError, "expecting a {class} object, got {}", exception.type_name());
    UnicodeError::of(exception).ok_or_else(refuse)
}

/// One of the attributes that should be a string or bytes, though scripts can put anything there.
fn attribute<T: Class>(field: &Field, name: &str) -> PyResult<Owned<T>> {
    let value = field.get().ok_or_else(|| raise!(TypeError, "UnicodeError '{name}' attribute is not set"))?;
    let kind = if T::type_object().is(Str::type_object()) { "string" } else { "bytes" };
    value.downcast_into().map_err(|_| raise!(TypeError, "UnicodeError '{name}' attribute must be a {kind}"))
}

macro_rules! unicode_errors {
    ($(
        $class:literal of $input:ty: $($get_encoding:ident)?,
        $get_object:ident $get_start:ident $set_start:ident $get_end:ident $set_end:ident
        $get_reason:ident $set_reason:ident;
    )*) => {$(
        $(unicode_errors!(@get $get_encoding $class encoding Str);)?
        unicode_errors!(@get $get_object $class object $input);
        unicode_errors!(@get $get_reason $class reason Str);
        unicode_errors!(@position $get_start $set_start $class start $input);
        unicode_errors!(@position $get_end $set_end $class end $input);

        #[export]
        fn $set_reason(exception: &Object, reason: &str) -> PyResult<()> {
            unicode_error(exception, $class)?.reason.set(reason.into_py()?);
            Ok(())
        }
    )*};
    (@get $get:ident $class:literal $field:ident $kind:ty) => {
        #[export]
        fn $get(exception: &Object) -> PyResult<Owned<$kind>> {
            attribute(&unicode_error(exception, $class)?.$field, stringify!($field))
        }
    };
    (@position $get:ident $set:ident $class:literal $field:ident $input:ty) => {
        #[export]
        unsafe fn $get(exception: &Object, out: *mut usize) -> PyResult<()> {
            let error = unicode_error(exception, $class)?;
            let length = attribute::<$input>(&error.object, "object")?.len();
            // SAFETY: `out` is writable.
            unsafe { store(out, UnicodeError::clip(error.start.get(), error.end.get(), length).$field) };
            Ok(())
        }

        #[export]
        fn $set(exception: &Object, position: isize) -> PyResult<()> {
            unicode_error(exception, $class).map(|error| error.$field.set(position))
        }
    };
}

unicode_errors! {
    "UnicodeDecodeError" of Bytes: PyUnicodeDecodeError_GetEncoding, PyUnicodeDecodeError_GetObject
        PyUnicodeDecodeError_GetStart PyUnicodeDecodeError_SetStart
        PyUnicodeDecodeError_GetEnd PyUnicodeDecodeError_SetEnd
        PyUnicodeDecodeError_GetReason PyUnicodeDecodeError_SetReason;
    "UnicodeEncodeError" of Str: PyUnicodeEncodeError_GetEncoding, PyUnicodeEncodeError_GetObject
        PyUnicodeEncodeError_GetStart PyUnicodeEncodeError_SetStart
        PyUnicodeEncodeError_GetEnd PyUnicodeEncodeError_SetEnd
        PyUnicodeEncodeError_GetReason PyUnicodeEncodeError_SetReason;
    "UnicodeTranslateError" of Str: , PyUnicodeTranslateError_GetObject
        PyUnicodeTranslateError_GetStart PyUnicodeTranslateError_SetStart
        PyUnicodeTranslateError_GetEnd PyUnicodeTranslateError_SetEnd
        PyUnicodeTranslateError_GetReason PyUnicodeTranslateError_SetReason;
}
