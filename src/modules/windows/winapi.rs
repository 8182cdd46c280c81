//! `_winapi`: the part of Win32 that `subprocess`, `ntpath`, `shutil` and `venv` use.

use std::ffi::CString;

use super::Text;
use crate::modules::arguments::{Decoded, add_constants, each, gather_texts};
use crate::os::clock::{Deadline, SECOND};
use crate::os::constants::various::WINAPI;
use crate::os::handle::{FOREVER, Handle, TIMED_OUT};
use crate::os::process::{self, Launch};
use crate::os::{locale, path, system};
use crate::prelude::*;
use crate::runtime::{audit, blocking};
use crate::types::codecs;

/// A number that Win32 takes as a `DWORD`, in which -1 is the highest.
fn word(number: i64) -> u32 {
    number as u32
}

/// The entries of a child's environment. Names differ only if they do so in upper case, and the last of each counts.
fn environment_entries(variables: &Object) -> PyResult<Vec<CString>> {
    let by_name = Dict::new()?;
    for item in variables.call_method(name!("items"), &[])?.iterate()? {
        let item = item?;
        let (name, value) = (item.item_at(0)?, item.item_at(1)?);
        let (Some(name), Some(value)) = (name.downcast::<Str>(), value.downcast::<Str>()) else {
            return Err(raise!(TypeError, "environment can only contain strings"));
        };
        if name.is_empty() || name.chars().skip(1).any(|code| code == '='.into()) {
            return Err(raise!(ValueError, "illegal environment variable name"));
        }
        let entry = name!("=").call_method(name!("join"), &[&*(name, value).into_py()?])?;
        // Unlike `str.upper`, the system keeps `ß` apart from `SS`.
        let upper = locale::map(c"", locale::LCMAP_UPPERCASE, codecs::fs_encode(name)?.as_slice())?;
        by_name.set(&*Decoded(upper).into_py()?, &entry)?;
    }
    let names = List::collect(by_name.entries().map(|(name, _)| name))?;
    names.call_method(name!("sort"), &[])?;
    gather_texts(names.iterate()?.map(|name| Ok(by_name.get_item(&*name?)?.extract::<Text>()?.0)))
}

/// A field of a `subprocess.STARTUPINFO`, where None stands for zero.
fn startup_field<T: Default + for<'a> FromPy<'a>>(startup: &Object, name: &Str) -> PyResult<T> {
    startup.get_attr(name)?.unless_none().map_or_else(|| Ok(T::default()), Object::extract)
}

fn inherited_handles(startup: &Object) -> PyResult<Vec<Handle>> {
    let attributes = startup.find_attr(name!("lpAttributeList"))?.filter(|it| !it.is_none());
    let handles = attributes.map(|it| it.find_item(name!("handle_list"))).transpose()?.flatten();
    handles.filter(|it| !it.is_none()).map_or(Ok(Vec::new()), |handles| Ok(each::<Handle>(&handles)?.to_vec()))
}

pub struct WinApi;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, WINAPI)?;
    module.add("INVALID_HANDLE_VALUE", usize::MAX)?;
    module.add("LOCALE_NAME_INVARIANT", "")
}

/// Calls of Win32, for the standard library.
#[module(name = "_winapi", exec = exec)]
impl WinApi {
    /// Closes a handle.
    #[function]
    fn CloseHandle(handle: Handle) -> PyResult<()> {
        blocking::call(|| handle.close())
    }

    /// A new pipe's handles for reading and for writing.
    #[function]
    fn CreatePipe(_pipe_attrs: &Object, size: i64) -> PyResult<(Handle, Handle)> {
        Ok(Handle::pipe(word(size))?.into())
    }

    /// Starts a program, and returns the handles of its process and its thread, and their ids.
    #[function]
    #[expect(clippy::too_many_arguments)]
    fn CreateProcess(
        application_name: &Object,
        command_line: &Object,
        _proc_attrs: &Object,
        _thread_attrs: &Object,
        inherit_handles: i32,
        creation_flags: i64,
        env_mapping: &Object,
        current_directory: &Object,
        startup_info: &Object,
    ) -> PyResult<(Handle, Handle, u32, u32)> {
        audit("_winapi.CreateProcess", || (application_name, command_line, current_directory))?;
        let text = |text: &Object| text.unless_none().map(|text| text.extract().map(|Text(text)| text)).transpose();
        let stream = |name| startup_field(startup_info, name);
        let launch = Launch {
            program: text(application_name)?,
            command_line: text(command_line)?,
            directory: text(current_directory)?,
            environment: env_mapping.unless_none().map(environment_entries).transpose()?,
            inherits_handles: inherit_handles != 0,
            inherited: inherited_handles(startup_info)?,
            creation_flags: word(creation_flags),
            startup_flags: startup_field(startup_info, name!("dwFlags"))?,
            show_window: startup_field(startup_info, name!("wShowWindow"))?,
            streams: [stream(name!("hStdInput"))?, stream(name!("hStdOutput"))?, stream(name!("hStdError"))?],
        };
        let ([process, thread], [process_id, thread_id]) = blocking::call(|| launch.start())?;
        Ok((process, thread, process_id, thread_id))
    }

    /// Copies a handle of one process into another, or into the same.
    #[function]
    fn DuplicateHandle(
        source_process_handle: Handle,
        source_handle: Handle,
        target_process_handle: Handle,
        desired_access: i64,
        inherit_handle: i32,
        #[default(0)] options: i64,
    ) -> PyResult<Handle> {
        let processes = [source_process_handle, target_process_handle];
        Ok(source_handle.duplicate(processes, word(desired_access), inherit_handle != 0, word(options))?)
    }

    /// The handle that stands for this process.
    #[function]
    fn GetCurrentProcess() -> Handle {
        Handle::of_process()
    }

    /// A process's exit status, or STILL_ACTIVE.
    #[function]
    fn GetExitCodeProcess(process: Handle) -> PyResult<u32> {
        Ok(process::exit_status(process)?)
    }

    /// One of the FILE_TYPE_ numbers.
    #[function]
    fn GetFileType(#[named] handle: Handle) -> PyResult<u32> {
        blocking::call(|| handle.file_type())
    }

    /// A path with no name in its short form.
    #[function]
    fn GetLongPathName(#[named] path: Text) -> PyResult<Decoded<Vec<u8>>> {
        blocking::call(|| path::long_name(&path.0)).map(Decoded)
    }

    /// The handle of a standard stream, or None if the process lacks it.
    #[function]
    fn GetStdHandle(std_handle: i64) -> PyResult<Option<Handle>> {
        Ok(Handle::standard(word(std_handle))?)
    }

    /// Text in another case or form, as the LCMAP_ flags say.
    #[function]
    fn LCMapStringEx(#[named] locale: Text, flags: i64, src: &Str) -> PyResult<Decoded<Vec<u8>>> {
        Ok(Decoded(locale::map(&locale.0, word(flags), codecs::fs_encode(src)?.as_slice())?))
    }

    /// Whether a search for this program starts in the current directory.
    #[function]
    fn NeedCurrentDirectoryForExePath(exe_name: Text) -> bool {
        process::searches_current_directory(&exe_name.0)
    }

    /// Ends a process with that exit status.
    #[function]
    fn TerminateProcess(handle: Handle, exit_code: i64) -> PyResult<()> {
        audit("_winapi.TerminateProcess", || (handle, exit_code))?;
        Ok(process::terminate(handle, word(exit_code))?)
    }

    /// Waits for an object, and returns one of the WAIT_ numbers.
    #[function]
    fn WaitForSingleObject(handle: Handle, milliseconds: i64) -> PyResult<u32> {
        let delay = Some(word(milliseconds)).filter(|&it| it != FOREVER).map(|it| i64::from(it) * (SECOND / 1000));
        Ok(blocking::wait_for(handle, Deadline::after(delay))?.unwrap_or(TIMED_OUT))
    }

    /// This machine's name.
    #[function]
    fn _host_name() -> PyResult<Decoded<Vec<u8>>> {
        audit("socket.gethostname", || ())?;
        Ok(Decoded(system::host_name()?))
    }
}
