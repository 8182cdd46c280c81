//! Raising exceptions, and taking apart the calling thread's error. `rvm_error_text` has it all as one text.

use std::ffi::{CString, c_char};

use super::arguments::{Outcome, give, misuse, struct_size, text, word};
use super::frames::Place;
use super::visitor::{Error, c_text};
use super::vm::call;
use super::*;
use crate::interp::Traceback;
use crate::object::instance;
use crate::prelude::*;
use crate::runtime::{rendering, reporting};
use crate::types::codecs;

/// The parts of an error. Its text is never NULL, and lasts until the thread's next fallible call.
#[repr(C)]
pub struct rvm_error {
    pub struct_size: usize,
    /// The exception's class, as a traceback names it: "KeyError", "json.decoder.JSONDecodeError". It is empty if the
    /// failure was no exception, as with `RVM_MISUSE`.
    pub type_name: *const c_char,
    /// What a traceback has after the class, or else the whole of `rvm_error_text`.
    pub message: *const c_char,
    /// Where it happened: the place of a syntax error, or else that of the innermost frame. It may be empty.
    pub filename: *const c_char,
    /// From 1, or -1 if it is unknown.
    pub line: i32,
    /// The status that `python` would exit with: what `sys.exit` was given, 1 for any other failure, and 0 for none.
    pub exit_code: i32,
    /// How many frames the traceback has.
    pub frame_count: usize,
}

/// What `rvm_error` points into.
pub(super) struct Details {
    type_name: CString,
    message: CString,
    filename: CString,
    line: i32,
    exit_code: i32,
    /// The innermost comes first.
    frames: Vec<Place>,
}

impl Details {
    fn of(exception: &BaseException) -> Self {
        let first = Traceback::of(exception);
        let mut frames: Vec<_> = first.iter().flat_map(|first| first.chain()).map(|it| Place::of_entry(&it)).collect();
        frames.reverse();
        let innermost = || frames.first().map(|it| (it.code.filename.get().to_string(), it.position.line));
        let (filename, line) =
            rendering::syntax_error_origin(exception).or_else(innermost).unwrap_or((String::new(), -1));
        Self {
            type_name: c_text(&rendering::class_name(exception.class())),
            message: c_text(&rendering::message(exception)),
            filename: c_text(&filename),
            line,
            exit_code: if exception.has_type(exc::SystemExit) { reporting::exit_request(exception).0 } else { 1 },
            frames,
        }
    }
}

impl Error {
    fn details(&mut self) -> Option<&Details> {
        let exception = self.exception.as_deref()?;
        Some(self.details.get_or_insert_with(|| Box::new(Details::of(exception))))
    }
}

/// Runs the body of a call that looks at the error, and so replaces it only if it fails. It works at the memory limit.
///
/// # Safety
/// `vm` is null or a live instance.
unsafe fn consult(vm: *mut rvm_vm, body: impl FnOnce(&rvm_vm, &mut Error) -> Outcome<()>) -> rvm_status {
    // SAFETY: as the caller promises.
    let (this, report) = unsafe { (vm.as_ref(), |outcome: Outcome<()>| call(vm, |_| outcome)) };
    let Some(this) = this.filter(|vm| vm.runtime.instance().panic_message().is_none()) else { return report(Ok(())) };
    let status = this.enter(|visitor| {
        let mut error = visitor.error.take();
        let outcome = thread().heap().with_reserve(|| body(this, &mut error));
        drop(visitor.error.replace(error));
        if outcome.is_ok() { RVM_OK } else { report(outcome) }
    });
    status.unwrap_or(RVM_PANIC)
}

/// Makes the built-in exception of that name, such as "ValueError", the calling thread's error. A callback raises it by
/// returning the status that this returns, which is never `RVM_OK`. `message` is UTF-8, or NULL for none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_raise(vm: *mut rvm_vm, r#type: *const c_char, message: *const c_char) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |_| {
            // A script may have rebound the name, so `builtins` is asked only for aliases and `ExceptionGroup`.
            let name = Str::new(word(r#type, "the type")?)?;
            let own = exc::ALL.iter().find(|class| name.as_ascii().is_some_and(|name| class.is_named(name)));
            let alias = || instance().builtins.get()?.get_str(&name)?.downcast_into::<Type>().ok();
            let class = own.map(|class| Type::retain(class)).or_else(alias);
            let class = class.filter(|class| class.is_exception_class());
            let class = class.ok_or_else(|| misuse(format_args!("'{name}' is not a built-in exception")))?;
            if message.is_null() {
                return Err(class.raise(&[]).into());
            }
            let message = codecs::decode(text(message, RVM_NUL_TERMINATED, "the message")?, "utf-8", "replace")?;
            Err(class.raise(&[&message]).into())
        })
    }
}

/// The same for any exception object or class, as the `raise` statement takes them. This also puts back an exception
/// from `rvm_error_take`, with its traceback, for the functions that read the error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_raise_value(vm: *mut rvm_vm, exception: *const rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { call(vm, |vm| Err(vm.object(exception, "the exception")?.to_exception("exceptions")?.raise().into())) }
}

/// Gives the exception of the calling thread's error, and clears the error. If the failure was no exception, or there
/// was none, the result is `None`. It works at the memory limit.
///
/// An error keeps the variables of its frames alive. With `out` NULL they go now, and not in the thread's next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_error_take(vm: *mut rvm_vm, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        give(out, rvm_value::default());
        consult(vm, |vm, error| {
            if let Some(exception) = std::mem::take(error).exception.filter(|_| !out.is_null()) {
                give(out, vm.handles.export(&exception)?);
            }
            Ok(())
        })
    }
}

/// Describes the calling thread's error, and leaves it as it is. It works at the memory limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_error_info(vm: *mut rvm_vm, out: *mut rvm_error) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        consult(vm, |_, error| {
            let (empty, complaint) = (c"".as_ptr(), error.text.as_deref().map(|text| text.as_ptr()));
            let details = error.details();
            let described = rvm_error {
                struct_size: if out.is_null() { 0 } else { struct_size(out, "the error")? },
                type_name: details.map_or(empty, |it| it.type_name.as_ptr()),
                message: details.map(|it| it.message.as_ptr()).or(complaint).unwrap_or(empty),
                filename: details.map_or(empty, |it| it.filename.as_ptr()),
                line: details.map_or(-1, |it| it.line),
                exit_code: details.map_or(complaint.is_some().into(), |it| it.exit_code),
                frame_count: details.map_or(0, |it| it.frames.len()),
            };
            give(out, described);
            Ok(())
        })
    }
}

/// Describes a frame of the error's traceback, and leaves the error as it is. Depth 0 is where the exception was
/// raised; `frame_count` or more is `RVM_MISUSE`. The text lasts until the thread's next fallible call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_error_frame(vm: *mut rvm_vm, depth: usize, out: *mut rvm_frame) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        consult(vm, |_, error| {
            let frames = error.details().map_or(&[][..], |details| &details.frames);
            let missing =
                || misuse(format_args!("there is no frame at depth {depth}: the traceback has {}", frames.len()));
            frames.get(depth).ok_or_else(missing)?.give(out)
        })
    }
}
