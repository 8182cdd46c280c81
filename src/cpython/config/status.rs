//! `PyStatus`: the outcome of a call that has no instance to raise in.

use std::ffi::CString;
use std::ptr;

use crate::cpython::convert::{FromC, IntoC};
use crate::cpython::prelude::*;
use crate::object::boundary::Failure;
use crate::runtime::program::fail_to_start;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Status {
    kind: i32,
    function: *const c_char,
    message: *const c_char,
    exit_code: i32,
}

pin_layout!(Status: 32, message @ 16, exit_code @ 24);

/// The kinds of status.
const SUCCESS: i32 = 0;
const ERROR: i32 = 1;
const EXIT: i32 = 2;

impl Status {
    pub const OK: Self = Self { kind: SUCCESS, function: ptr::null(), message: ptr::null(), exit_code: 0 };

    const fn constant(message: &'static CStr) -> Self {
        Self { kind: ERROR, message: message.as_ptr(), ..Self::OK }
    }

    /// Nothing frees a status, so the message stays for as long as the process.
    pub fn error(message: &str) -> Self {
        Self::constant(Box::leak(CString::new(message.trim_end()).unwrap_or_default().into_boxed_c_str()))
    }

    pub fn exit(exit_code: i32) -> Self {
        Self { kind: EXIT, exit_code, ..Self::OK }
    }

    pub fn exit_code(self) -> Option<i32> {
        (self.kind == EXIT).then_some(self.exit_code)
    }

    pub fn message(self) -> Option<&'static CStr> {
        // SAFETY: the message of an error is null or a C string that is never freed.
        (self.kind == ERROR && !self.message.is_null()).then(|| unsafe { CStr::from_ptr(self.message) })
    }

    /// Ends the process as the status asks.
    pub fn end_process(self) -> ! {
        let message = self.message().unwrap_or(c"Py_ExitStatusException() must not be called on success");
        std::process::exit(self.exit_code().unwrap_or_else(|| fail_to_start(&message.to_string_lossy())))
    }
}

impl Failure for Status {
    const FAILED: Self = Self::constant(c"bad argument, or an internal error in rvm");
}

impl FromC for Status {
    type Raw = Self;

    unsafe fn from_c(status: Self) -> PyResult<Self> {
        Ok(status)
    }
}

impl IntoC for Status {
    type Raw = Self;

    fn into_c(self) -> Self {
        self
    }
}

impl IntoC for Result<(), Status> {
    type Raw = Status;

    fn into_c(self) -> Status {
        self.err().unwrap_or(Status::OK)
    }
}

#[export]
fn PyStatus_Ok() -> Status {
    Status::OK
}

/// The message is not copied, and has to be a constant.
#[export]
unsafe fn PyStatus_Error(message: *const c_char) -> Status {
    Status { kind: ERROR, message, ..Status::OK }
}

#[export]
fn PyStatus_NoMemory() -> Status {
    Status::constant(c"memory allocation failed")
}

#[export]
fn PyStatus_Exit(exit_code: i32) -> Status {
    Status::exit(exit_code)
}

#[export]
fn PyStatus_IsError(status: Status) -> bool {
    status.kind == ERROR
}

#[export]
fn PyStatus_IsExit(status: Status) -> bool {
    status.exit_code().is_some()
}

#[export]
fn PyStatus_Exception(status: Status) -> bool {
    status.kind != SUCCESS
}

#[export]
fn Py_ExitStatusException(status: Status) {
    status.end_process()
}
