//! `sysmodule.h`.

use std::ffi::OsString;

use super::config::legacy::PRESET;
use super::config::wide;
use super::errors::without_raising;
use super::prelude::*;
use crate::object::ThreadState;
use crate::object::keeping_exception;
use crate::os::locked;
use crate::runtime::{self, startup, streams, sys_attribute};
use crate::types::codecs::fs_decode_os;

#[export]
fn PySys_GetObject(name: &CStr) -> Option<Borrowed> {
    let find = || sys_attribute(&*super::abstract_object::text_key(Some(name))?);
    without_raising("PySys_GetObject", find)?.map(|value| Borrowed::of(&value))
}

#[export]
fn PySys_SetObject(name: &str, value: Option<&Object>) -> PyResult<()> {
    // What start-up has yet to set would replace this.
    startup::complete()?;
    let (sys, name) = (startup::sys()?, Str::interned(name)?);
    value.map_or_else(|| sys.remove(&name).map(drop), |value| sys.set(&name, value))
}

/// An attribute of `sys`, which is made anew unless it is a `T`.
fn attribute_or_new<T: Class>(name: &Str, new: fn() -> PyResult<Owned<T>>) -> PyResult<Owned<T>> {
    if let Some(Ok(found)) = sys_attribute(name)?.map(Owned::downcast_into) {
        return Ok(found);
    }
    let made = new()?;
    startup::sys()?.set(name, made.as_object()).map(|()| made)
}

#[export]
fn PySys_GetXOptions() -> PyResult<Borrowed> {
    attribute_or_new(name!("_xoptions"), Dict::new).map(|options| Borrowed::of(&options))
}

#[export]
unsafe fn PySys_AddXOption(option: *const u32) {
    // SAFETY: the text is null or ends with a NUL.
    let Some(option) = (unsafe { wide::read(option) }) else { return };
    if ThreadState::current().is_none() {
        return locked(&PRESET).xoptions.insert(usize::MAX, option);
    }
    without_raising("PySys_AddXOption", || {
        startup::add_x_option(&*attribute_or_new(name!("_xoptions"), Dict::new)?, &option)
    });
}

#[export]
fn PySys_AddWarnOptionUnicode(option: &Object) {
    without_raising("PySys_AddWarnOption", || attribute_or_new(name!("warnoptions"), List::new)?.push(option.retain()));
}

#[export]
unsafe fn PySys_AddWarnOption(option: *const u32) {
    // SAFETY: the text is null or ends with a NUL.
    let Some(option) = (unsafe { wide::read(option) }) else { return };
    match ThreadState::current() {
        Some(_) => fs_decode_os(option).map_or_else(Raised::clear, |option| PySys_AddWarnOptionUnicode(&option)),
        None => locked(&PRESET).warnoptions.insert(usize::MAX, option),
    }
}

fn warning_options() -> Option<Owned<List>> {
    without_raising("PySys_HasWarnOptions", || sys_attribute(name!("warnoptions")))??.downcast_into().ok()
}

#[export]
fn PySys_HasWarnOptions() -> bool {
    warning_options().is_some_and(|options| !options.is_empty())
}

#[export]
fn PySys_ResetWarnOptions() {
    match ThreadState::current() {
        Some(_) => drop(warning_options().map(|options| options.replace_all(HeapVec::new()))),
        None => locked(&PRESET).warnoptions = wide::WideList::default(),
    }
}

#[export]
unsafe fn PySys_SetPath(folders: *const u32) {
    // SAFETY: the text is null or ends with a NUL.
    let folders = unsafe { wide::read(folders) }.unwrap_or_default();
    let path = std::env::split_paths(&folders).map(fs_decode_os);
    // The embedded library is in no folder that the host could have named.
    let path = path.chain([Str::new(rvm_stdlib::ROOT)]);
    without_raising("PySys_SetPath", || startup::sys()?.set_str("path", List::collect(path)));
}

#[export]
unsafe fn PySys_SetArgvEx(count: i32, arguments: *const *const u32, updates_path: bool) {
    // SAFETY: there are that many strings.
    let arguments = unsafe { wide::read_all(arguments, count as isize) };
    let arguments = if arguments.is_empty() { vec![OsString::new()] } else { arguments };
    let script = std::fs::canonicalize(&arguments[0]).unwrap_or_default();
    without_raising("PySys_SetArgvEx", || {
        startup::sys()?.set_str("argv", List::collect(arguments.into_iter().map(fs_decode_os)))?;
        let folder = fs_decode_os(script.parent().unwrap_or(&script))?;
        if updates_path { runtime::program::insert_in_path(&folder) } else { Ok(()) }
    });
}

#[export]
unsafe fn PySys_SetArgv(count: i32, arguments: *const *const u32) {
    // SAFETY: as the caller promises.
    unsafe { PySys_SetArgvEx(count, arguments, !runtime::settings().flags.isolated) }
}

/// Writes to a stream of `sys`, or straight to its descriptor if that fails. A raised exception stays as it is.
fn write(stream: &Str, fd: i32, text: impl FnOnce() -> PyResult<Owned<Str>>) {
    keeping_exception(|| text().map_or_else(Raised::clear, |text| streams::write_to(stream, fd, &text.to_string())));
}

/// # Safety
/// The arguments are as the format says.
unsafe fn printed(format: &CStr, rest: Variadic) -> PyResult<Owned<Str>> {
    const LONGEST: usize = 1000;
    let mut buffer = [0; LONGEST + 1];
    // SAFETY: the size is the buffer's.
    let length = unsafe { rest.print(buffer.as_mut_ptr().cast(), buffer.len(), format.as_ptr()) }.max(0) as usize;
    let ending = if length > LONGEST { "... truncated" } else { "" };
    Str::format(format_args!("{}{ending}", String::from_utf8_lossy(&buffer[..length.min(LONGEST)])))
}

macro_rules! writers {
    ($($function:ident $stream:literal $fd:literal $format:path,)*) => {$(
        #[export]
        unsafe fn $function(format: &CStr, rest: Variadic) -> i32 {
            // SAFETY: the arguments are as the format says.
            write(name!($stream), $fd, || unsafe { $format(format, rest) });
            0
        }
    )*};
}

writers! {
    PySys_WriteStdout "stdout" 1 printed,
    PySys_WriteStderr "stderr" 2 printed,
    PySys_FormatStdout "stdout" 1 super::format::PyUnicode_FromFormat,
    PySys_FormatStderr "stderr" 2 super::format::PyUnicode_FromFormat,
}
