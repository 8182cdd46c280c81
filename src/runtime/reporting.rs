//! Telling the user of exceptions that nothing caught.

use std::fmt;

use super::{audit, import_from, rendering, streams, sys_attribute};
use crate::interp::{Traceback, current_frame};
use crate::prelude::*;

struct_sequence! {
    /// What `sys.unraisablehook` is given.
    UnraisableHookArgs "UnraisableHookArgs" [exc_type exc_value exc_traceback err_msg object] []
}

/// Catches an exception that has nowhere to go, and hands it to `sys.unraisablehook`.
#[cold]
pub fn report_unraisable(raised: Raised, message: fmt::Arguments<'_>, object: Option<&Object>) {
    let exception = raised.take();
    // A stop unwinds through finalizers too, and is reported once, to the host.
    if super::stops::is_stopping() {
        return;
    }
    if let Some(frame) = current_frame().filter(|_| exception.traceback.get_or_none().is_none()) {
        Traceback::prepend(&exception, frame).unwrap_or_else(Raised::clear);
    }
    let message = Some(message.to_string()).filter(|message| !message.is_empty());
    let describe = |exception: &BaseException, message: Option<&str>, object: Option<&Object>| {
        UnraisableHookArgs::new(values![exception.class(), exception, exception.traceback.get(), message, object])
    };
    let report = || {
        let arguments = describe(&exception, message.as_deref(), object)?;
        let Some(hook) = sys_attribute(name!("unraisablehook"))?.filter(|hook| !hook.is_none()) else {
            return write_unraisable(&arguments);
        };
        let (raised, message, object) =
            match audit("sys.unraisablehook", || (&hook, &arguments)).map(|()| hook.call(&[&arguments])) {
                Ok(Ok(_)) => return Ok(()),
                Ok(Err(raised)) => (raised, "Exception ignored in sys.unraisablehook", Some(&*hook)),
                Err(raised) => (raised, "Exception ignored in audit hook", None),
            };
        write_unraisable(&*describe(&raised.take(), Some(message), object)?)
    };
    report().unwrap_or_else(Raised::clear);
}

/// The `repr` of an object, for a report that has to be made even if that fails.
fn shown(object: &Object) -> String {
    object.repr().map_err(Raised::clear).map_or_else(|()| "<object repr() failed>".into(), |text| text.to_string())
}

/// Reports the exception of a callback that no code is waiting for.
pub fn report_failed_callback(raised: Raised, kind: &str, callback: &Object) {
    report_about(raised, &format!("Exception ignored while calling {kind} callback"), callback);
}

/// Reports an exception that has nowhere to go, with a message that ends in the `repr` of an object.
pub fn report_about(raised: Raised, message: &str, object: &Object) {
    let exception = raised.take();
    let object = shown(object);
    report_unraisable(exception.restore(), format_args!("{message} {object}"), None);
}

/// What `sys.unraisablehook` does until it is replaced.
pub fn write_unraisable(arguments: &Object) -> PyResult<()> {
    let fields =
        arguments.downcast::<Tuple>().filter(|it| it.has_type(UnraisableHookArgs::type_object())).map(Tuple::as_slice);
    let Some(&[class, value, traceback, message, object]) = fields else {
        return Err(raise!(TypeError, "sys.unraisablehook argument type must be UnraisableHookArgs"));
    };
    let Some(stream) = streams::find(name!("stderr"))? else { return Ok(()) };
    let mut text = match (message.unless_none().map(Object::str).transpose()?, object.unless_none().map(shown)) {
        (Some(message), Some(object)) => format!("{message}: {object}\n"),
        (Some(message), None) => format!("{message}:\n"),
        (None, Some(object)) => format!("Exception ignored in: {object}\n"),
        (None, None) => String::new(),
    };
    text += &traceback.downcast().map(rendering::traceback).unwrap_or_default();
    if !class.is_none() {
        let message = value.unless_none().map(|value| format!(": {}", rendering::message_of(value)));
        text += &format!("{}{}\n", rendering::class_name(class), message.unwrap_or_default());
    }
    streams::write(&stream, &text)?;
    stream.call_method(name!("flush"), &[]).map(drop)
}

/// What `sys.excepthook` does until it is replaced.
pub fn display_exception(value: &Object) {
    let print = || import_from("traceback", name!("_print_exception_bltin"))?.call(&[value]).map(drop);
    let Some(exception) = value.downcast::<BaseException>() else {
        let kind = value.type_name();
        return streams::write_error(&format!(
            "TypeError: print_exception(): Exception expected for value, {kind} found\n"
        ));
    };
    match sys_attribute(name!("stderr")) {
        Ok(Some(stream)) if stream.is_none() => {}
        Ok(Some(_)) if print().map_err(Raised::clear).is_ok() => {}
        _ => {
            Raised.clear();
            streams::write_error(&rendering::render(exception));
        }
    }
    streams::flush_quietly(name!("stderr"));
}

/// The status that a `SystemExit` asks for, and the message that it has instead of one.
pub fn exit_request(exception: &BaseException) -> (i32, Option<Owned>) {
    let code = exception.get_attr(name!("code")).map_err(Raised::clear).unwrap_or_else(|()| exception.to_object());
    match code.downcast::<Int>() {
        Some(number) => (number.to_i64().map_or(-1, |number| number as i32), None),
        None if code.is_none() => (0, None),
        None => (1, Some(code)),
    }
}

/// Hands an exception that has ended a program to `sys.excepthook`. The error is a `SystemExit` from the hook.
pub fn report_uncaught(exception: &BaseException, remember: bool) -> Result<(), Owned<BaseException>> {
    let (class, traceback) = (exception.class().to_object(), exception.traceback.get_or_none());
    let arguments = [&*class, exception, &traceback];
    let report = || {
        if remember {
            let (sys, names) = (super::startup::sys()?, ["last_type", "last_value", "last_traceback", "last_exc"]);
            names
                .into_iter()
                .zip(arguments.into_iter().chain([exception.as_object()]))
                .try_for_each(|(name, it)| sys.set_str(name, it))?;
        }
        let hook = sys_attribute(name!("excepthook"))?;
        audit("sys.excepthook", || (hook.as_ref(), arguments[0], exception, &traceback))?;
        hook.map(|hook| hook.call(&arguments)).transpose()
    };
    match report().map_err(Raised::take) {
        Ok(Some(_)) => return Ok(()),
        Ok(None) => streams::write_error("sys.excepthook is missing\n"),
        Err(failure) if failure.has_type(exc::SystemExit) => return Err(failure),
        Err(failure) => {
            streams::write_error("Error in sys.excepthook:\n");
            display_exception(&failure);
            streams::write_error("\nOriginal exception was:\n");
        }
    }
    display_exception(exception);
    Ok(())
}
