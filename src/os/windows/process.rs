//! This process, and starting and ending others.

use std::ffi::{CStr, CString};
use std::os::windows::io::AsRawHandle;
use std::ptr::{null, null_mut};

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, GenerateConsoleCtrlEvent};
use windows_sys::Win32::System::Environment::NeedCurrentDirectoryForExePathW;
use windows_sys::Win32::System::Threading::*;

use super::call::{succeeded, written};
use super::handle::Handle;
use super::text::terminated;
use super::{Errno, Result, c};

pub fn getpid() -> i32 {
    std::process::id().cast_signed()
}

pub fn parent_id() -> Result<usize> {
    let mut facts = PROCESS_BASIC_INFORMATION::default();
    let (process, size) = (Handle::of_process().raw(), size_of_val(&facts) as u32);
    // SAFETY: the record is that of its class, and the size is the record's.
    match unsafe {
        NtQueryInformationProcess(process, ProcessBasicInformation, (&raw mut facts).cast(), size, null_mut())
    } {
        0 => Ok(facts.InheritedFromUniqueProcessId),
        _ => Err(Errno::NO_PROCESS),
    }
}

/// Ends the process with no cleaning up.
pub fn exit(status: i32) -> ! {
    // SAFETY: takes only a number.
    unsafe { c::_exit(status) }
}

/// Whether a search for this program starts in the current directory.
pub fn searches_current_directory(program: &CStr) -> bool {
    // SAFETY: the name ends in NUL.
    unsafe { NeedCurrentDirectoryForExePathW(terminated(program).as_ptr()) != 0 }
}

/// Sends Ctrl-C or Ctrl-Break to a group. Any other signal ends the process, and is its status.
pub fn kill(id: u32, signal: u32) -> Result<()> {
    // SAFETY: both calls take only numbers, and the handle is new.
    unsafe {
        if let CTRL_C_EVENT | CTRL_BREAK_EVENT = signal {
            return succeeded(GenerateConsoleCtrlEvent(signal, id));
        }
        terminate(Handle::of(Handle::own(OpenProcess(PROCESS_TERMINATE, 0, id))?.as_raw_handle()), signal)
    }
}

pub fn terminate(process: Handle, status: u32) -> Result<()> {
    // SAFETY: takes only numbers.
    succeeded(unsafe { TerminateProcess(process.raw(), status) })
}

/// `STILL_ACTIVE` until the process has ended.
pub fn exit_status(process: Handle) -> Result<u32> {
    // SAFETY: the call writes one number.
    unsafe { written(|status| GetExitCodeProcess(process.raw(), status)) }
}

/// A program to start. What is missing is as in this process.
#[derive(Default)]
pub struct Launch {
    pub program: Option<CString>,
    pub command_line: Option<CString>,
    pub directory: Option<CString>,
    /// Each like `NAME=value`, in the order of their names.
    pub environment: Option<Vec<CString>>,
    pub inherits_handles: bool,
    /// If there are any, the only handles that are inherited.
    pub inherited: Vec<Handle>,
    pub creation_flags: u32,
    pub startup_flags: u32,
    pub show_window: u16,
    pub streams: [Handle; 3],
}

/// The list of attributes that limits what a child inherits. It points to the handles.
struct Inheritance {
    list: Vec<usize>,
}

impl Inheritance {
    /// # Safety
    /// The handles outlive the result.
    unsafe fn of(handles: &[Handle]) -> Result<Self> {
        let (attribute, mut size) = (PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize, 0);
        // SAFETY: the first call only measures, and the second is given that much room. A `Handle` is a `HANDLE`.
        unsafe {
            InitializeProcThreadAttributeList(null_mut(), 1, 0, &mut size);
            let mut list = vec![0usize; size.div_ceil(size_of::<usize>())];
            succeeded(InitializeProcThreadAttributeList(list.as_mut_ptr().cast(), 1, 0, &mut size))?;
            let (mut this, start, size) = (Self { list }, handles.as_ptr().cast(), size_of_val(handles));
            succeeded(UpdateProcThreadAttribute(this.raw(), 0, attribute, start, size, null_mut(), null()))
                .map(|()| this)
        }
    }

    fn raw(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        self.list.as_mut_ptr().cast()
    }
}

impl Drop for Inheritance {
    fn drop(&mut self) {
        // SAFETY: the list was initialized, and is not used again.
        unsafe { DeleteProcThreadAttributeList(self.raw()) }
    }
}

impl Launch {
    /// The user's shell, about to run a command.
    pub fn of_shell(command: &CStr) -> Result<Launch> {
        let shell = std::env::var_os("COMSPEC").ok_or(Errno::NOT_FOUND)?.into_encoded_bytes();
        let line = CString::new([b"\"", &shell[..], b"\" /c ", command.to_bytes()].concat()).ok();
        Ok(Launch {
            program: CString::new(shell).ok(),
            command_line: line,
            inherits_handles: true,
            ..Launch::default()
        })
    }

    /// Gives the handles of the process and of its thread, and their ids.
    pub fn start(&self) -> Result<([Handle; 2], [u32; 2])> {
        let mut texts = [&self.program, &self.command_line, &self.directory].map(|it| it.as_deref().map(terminated));
        let [program, line, directory] = texts.each_mut().map(|it| it.as_mut().map_or(null_mut(), Vec::as_mut_ptr));
        let block = |entries: &Vec<CString>| entries.iter().flat_map(|it| terminated(it)).chain([0, 0]).collect();
        let block: Option<Vec<u16>> = self.environment.as_ref().map(block);
        let environment = block.as_ref().map_or(null(), |block| block.as_ptr().cast());
        // SAFETY: the handles are borrowed until the end.
        let inheritance = (!self.inherited.is_empty()).then(|| unsafe { Inheritance::of(&self.inherited) });
        let mut inheritance = inheritance.transpose()?;
        let startup = STARTUPINFOEXW {
            StartupInfo: STARTUPINFOW {
                cb: size_of::<STARTUPINFOEXW>() as u32,
                dwFlags: self.startup_flags,
                wShowWindow: self.show_window,
                hStdInput: self.streams[0].raw(),
                hStdOutput: self.streams[1].raw(),
                hStdError: self.streams[2].raw(),
                ..Default::default()
            },
            lpAttributeList: inheritance.as_mut().map_or(null_mut(), Inheritance::raw),
        };
        let flags = self.creation_flags | EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT;
        let (inherits, startup) = (self.inherits_handles.into(), (&raw const startup).cast());
        // SAFETY: each string is null or ends in NUL, the command line may be written, and the result is plain data.
        let child = unsafe {
            written(|child| {
                CreateProcessW(program, line, null(), null(), inherits, flags, environment, directory, startup, child)
            })
        }?;
        Ok(([child.hProcess, child.hThread].map(Handle::of), [child.dwProcessId, child.dwThreadId]))
    }
}
