//! `fileobject.h` and `osmodule.h`, with the functions that open and close a `FILE`.

use super::convert::FromC;
use super::object::{PRINT_RAW, PyObject_Repr, PyObject_Str};
use super::prelude::*;
use crate::modules::arguments::{Descriptor, SystemText, fspath};
use crate::modules::io::{self, CODE_OPENER, Io, Options};
use crate::object::ThreadState;
use crate::os;
use crate::os::stdio::File;
use crate::runtime::streams::{self, Printer};
use crate::runtime::{audit, blocking};
use crate::types::exception::os_error;

#[unsafe(export_name = "Py_FileSystemDefaultEncoding")]
static mut FILE_SYSTEM_ENCODING: *const c_char = c"utf-8".as_ptr();
#[unsafe(export_name = "Py_FileSystemDefaultEncodeErrors")]
static mut FILE_SYSTEM_ERRORS: *const c_char = c"surrogateescape".as_ptr();
#[unsafe(export_name = "Py_HasFileSystemDefaultEncoding")]
static mut HAS_FILE_SYSTEM_ENCODING: i32 = 1;
#[unsafe(export_name = "Py_UTF8Mode")]
static mut UTF8_MODE: i32 = 0;

impl FromC for File {
    type Raw = *mut c_void;

    unsafe fn from_c(stream: *mut c_void) -> PyResult<Self> {
        // SAFETY: as the caller promises.
        unsafe { Self::from_raw(stream) }.ok_or_else(bad_call)
    }
}

#[export]
#[expect(clippy::too_many_arguments, reason = "CPython fixes the signature")]
fn PyFile_FromFd(
    fd: i32,
    _name: *const c_char,
    mode: &str,
    buffering: i32,
    encoding: Option<&str>,
    errors: Option<&str>,
    newline: Option<&str>,
    closefd: bool,
) -> PyResult<Owned> {
    let text = |text: Option<&str>| text.map(Str::new).transpose();
    let (encoding, errors, newline) = (text(encoding)?, text(errors)?, text(newline)?);
    let (encoding, errors, newline) = (encoding.as_deref(), errors.as_deref(), newline.as_deref());
    io::open(&*fd.into_py()?, mode, &Options { buffering, encoding, errors, newline, closefd, opener: None })
}

#[export]
fn PyFile_GetLine(file: &Object, most: i32) -> PyResult<Owned> {
    match most {
        ..0 => streams::read_entry(file),
        0 => streams::read_line(file, &[]),
        1.. => streams::read_line(file, &[&*most.into_py()?]),
    }
}

#[export]
fn PyFile_WriteObject(object: Option<&Object>, file: Option<&Object>, flags: i32) -> PyResult<()> {
    let write = file.ok_or_else(|| raise!(TypeError, "writeobject with NULL file"))?.get_attr(name!("write"))?;
    let text = if flags & PRINT_RAW != 0 { PyObject_Str(object) } else { PyObject_Repr(object) }?;
    write.call(&[&text]).map(drop)
}

#[export]
fn PyFile_WriteString(text: &str, file: &Object) -> PyResult<()> {
    // Callers write several pieces and look for an error only at the end.
    if thread().exception.is_set() { Err(Raised) } else { streams::write(file, text) }
}

#[export]
fn PyObject_AsFileDescriptor(object: &Object) -> PyResult<i32> {
    object.extract().map(|Descriptor(fd)| fd)
}

#[export]
fn _Py_IsValidFD(fd: i32) -> bool {
    os::descriptor::is_inheritable(fd).is_ok()
}

#[export]
fn PyFile_NewStdPrinter(fd: i32) -> PyResult<Owned<Printer>> {
    Printer::new(fd)
}

#[export]
fn PyFile_OpenCodeObject(path: &Object) -> PyResult<Owned> {
    Io::open_code(path.downcast().ok_or_else(|| raise!(TypeError, "'path' must be 'str', not '{}'", path.type_name()))?)
}

#[export]
fn PyFile_OpenCode(path: &str) -> PyResult<Owned> {
    Io::open_code(&*Str::new(path)?)
}

/// It can be called before there is an instance, and then fails without an exception.
#[export]
unsafe fn PyFile_SetOpenCodeHook(hook: *const c_void, data: usize) -> PyResult<()> {
    // SAFETY: the hook is null, or has this signature.
    let hook: Option<unsafe extern "C" fn(&Str, usize) -> Option<Owned>> = unsafe { std::mem::transmute(hook) };
    let is_running = ThreadState::current().is_some();
    if is_running {
        audit("setopencodehook", || ())?;
    }
    // SAFETY: the hook is given a path and its own data.
    match hook.map(|hook| CODE_OPENER.set(Box::new(move |path| unsafe { hook(path, data) }.ok_or(Raised)))) {
        Some(Ok(())) => Ok(()),
        _ if is_running => Err(raise!(SystemError, "failed to change existing open_code hook")),
        _ => Err(Raised),
    }
}

#[export]
fn PyOS_FSPath(path: &Object) -> PyResult<Owned> {
    fspath(path)
}

#[export]
fn Py_fopen(path: &Object, mode: &CStr) -> PyResult<*mut c_void> {
    audit("open", || (path, mode.to_string_lossy().into_owned(), 0))?;
    let SystemText(name) = path.extract()?;
    let opened = blocking::attempt(|| {
        let file = File::open(&name, mode)?;
        // SAFETY: nothing else has the stream yet.
        os::descriptor::set_inheritable(file.descriptor(), false).inspect_err(|_| _ = unsafe { file.close() })?;
        Ok(file)
    });
    opened?.map(File::as_raw).map_err(|error| os_error(error.0, &[path]))
}

#[export]
unsafe fn Py_fclose(file: File) -> Option<()> {
    // SAFETY: the caller is through with it.
    unsafe { file.close() }.ok()
}

#[export]
unsafe fn Py_UniversalNewlineFgets(out: *mut u8, room: i32, file: File, _object: *const c_void) -> Option<*mut u8> {
    let (most, mut length) = (usize::try_from(room).ok()?.checked_sub(1)?, 0);
    while length < most
        && let Some(mut byte) = file.next_byte()
    {
        if byte == b'\r' {
            file.next_byte().into_iter().filter(|&next| next != b'\n').for_each(|next| file.put_back(next));
            byte = b'\n';
        }
        // SAFETY: it lies within the room.
        unsafe { out.add(length).write(byte) };
        length += 1;
        if byte == b'\n' {
            break;
        }
    }
    // SAFETY: room for the NUL was kept.
    unsafe { out.add(length).write(0) };
    (length > 0).then_some(out)
}
