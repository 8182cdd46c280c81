//! `PyStatus`: the outcome of a call that has no instance to raise in.

use std::ffi::CString;
use std::ptr;

use crate::cpython::convert::{FromC, IntoC};
use crate::cpython::prelude::*;
use crate::object::boundary::Failure;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Status {
    kind: i32,
    function: *const c_char,
    message: *const c_char,
    exit_code: i32,
}

pin_layout!(Status: 32, message @ 16, exit_code @ 24);

impl Status {
    pub const OK: Self = Self { kind: 0, function: ptr::null(), message: ptr::null(), exit_code: 0 };

    const fn constant(message: *const c_char) -> Self {
        Self { kind: 1, message, ..Self::OK }
    }

    /// Nothing frees a status, so the message stays for as long as the process.
    pub fn error(message: &str) -> Self {
        Self::constant(CString::new(message.trim_end()).unwrap_or_default().into_raw())
    }

    pub fn exit(exit_code: i32) -> Self {
        Self { kind: 2, exit_code, ..Self::OK }
    }

    pub fn exit_code(self) -> Option<i32> {
        (self.kind == 2).then_some(self.exit_code)
    }

    pub fn message(self) -> Option<&'static CStr> {
        // SAFETY: a status holds a constant.
        (self.kind == 1 && !self.message.is_null()).then(|| unsafe { CStr::from_ptr(self.message) })
    }

    /// Ends the process as the status asks.
    pub fn end_process(self) -> ! {
        if self.exit_code().is_none() {
            let message = self.message().unwrap_or(c"Py_ExitStatusException() must not be called on success");
            eprintln!("Fatal Python error: {}", message.to_string_lossy());
        }
        std::process::exit(self.exit_code().unwrap_or(1))
    }
}

impl Failure for Status {
    const FAILED: Self = Self::constant(c"bad argument, or an internal error in rvm".as_ptr());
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

#[export]
fn PyStatus_Error(message: *const c_char) -> Status {
    Status::constant(message)
}

#[export]
fn PyStatus_NoMemory() -> Status {
    Status::constant(c"memory allocation failed".as_ptr())
}

#[export]
fn PyStatus_Exit(exit_code: i32) -> Status {
    Status::exit(exit_code)
}

#[export]
fn PyStatus_IsError(status: Status) -> bool {
    status.kind == 1
}

#[export]
fn PyStatus_IsExit(status: Status) -> bool {
    status.exit_code().is_some()
}

#[export]
fn PyStatus_Exception(status: Status) -> bool {
    status.kind != 0
}

#[export]
fn Py_ExitStatusException(status: Status) {
    status.end_process()
}
