//! What `nt` has and `posix` lacks, or has otherwise. This file has the environment and processes.

mod paths;

use super::Posix;
use super::status::{OWN_MEMBERS, times};
use crate::modules::arguments::{Decoded, add_constants, seconds};
use crate::modules::windows::Text;
use crate::os::clock::{self, Deadline};
use crate::os::constants::various::NT;
use crate::os::handle::Handle;
use crate::os::path::Status;
use crate::os::process::{self, Launch};
use crate::os::terminal::Console;
use crate::os::{system, text};
use crate::prelude::*;
use crate::runtime::{audit, blocking, restriction};

struct_sequence! {
    /// Facts about a file. As a tuple it has the times in whole seconds.
    StatResult "os.stat_result" [st_mode st_ino st_dev st_nlink st_uid st_gid st_size _ _ _]
    [
        st_atime st_mtime st_ctime st_atime_ns st_mtime_ns st_ctime_ns st_birthtime st_birthtime_ns st_file_attributes
        st_reparse_tag
    ] include(OWN_MEMBERS)
}

struct_sequence! {
    /// The seconds that this process has spent computing. Windows tells nothing of the last three.
    TimesResult "nt.times_result" [user system children_user children_system elapsed] []
}

pub(super) fn stat_result(status: Status) -> PyResult<Owned> {
    let Status { st_mode, st_ino, st_dev, st_nlink, st_size, st_file_attributes, st_reparse_tag, .. } = status;
    let creation = times(&status).skip(5).step_by(3);
    let values =
        values![st_mode, st_ino.cast_signed(), st_dev, st_nlink, 0, 0, st_size].into_iter().chain(times(&status));
    StatResult::new(values.chain(creation).chain(values![st_file_attributes, st_reparse_tag]))
}

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, NT)?;
    module.add("_have_functions", List::collect(["HAVE_FCHMOD", "HAVE_FTRUNCATE", "MS_WINDOWS"]))?;
    module.add_class::<TimesResult>()?;
    super::add_shared(module)
}

/// The first character of a name may be `=`, as in those that hold each drive's current directory.
fn check_variable(Text(name): &Text, value: &[u8]) -> PyResult<()> {
    const LONGEST: usize = 32_767;
    if name.to_bytes().get(1..).is_none_or(|rest| rest.contains(&b'=')) {
        return Err(raise!(ValueError, "illegal environment variable name"));
    }
    if text::wide(name.to_bytes()).len() + 1 + text::wide(value).len() > LONGEST {
        return Err(raise!(ValueError, "the environment variable is longer than {LONGEST} characters"));
    }
    Ok(())
}

/// The operating system's services. Programs use them through `os`.
#[module(name = "nt", exec = exec, include(
    super::FUNCTIONS, super::descriptors::FUNCTIONS, super::directories::FUNCTIONS, super::files::FUNCTIONS,
    paths::FUNCTIONS
))]
impl Posix {
    /// The process's environment, as a new dict.
    #[function]
    pub(super) fn _create_environ() -> PyResult<Owned<Dict>> {
        let environ = Dict::new()?;
        for (name, value) in system::environment().filter(|_| !restriction::is_on()) {
            environ.set_default(&*Decoded(name).into_py()?, &*Decoded(value).into_py()?)?;
        }
        Ok(environ)
    }

    /// Sets an environment variable.
    #[function]
    fn putenv(name: Text, value: Text) -> PyResult<()> {
        audit("os.putenv", || (&name, &value))?;
        check_variable(&name, value.0.to_bytes())?;
        Ok(system::set_variable(&name.0, &value.0)?)
    }

    /// Removes an environment variable.
    #[function]
    fn unsetenv(name: Text) -> PyResult<()> {
        audit("os.unsetenv", || (&name,))?;
        check_variable(&name, b"")?;
        Ok(system::set_variable(&name.0, c"")?)
    }

    /// The name of the user.
    #[function]
    fn getlogin() -> PyResult<Decoded<Vec<u8>>> {
        blocking::call(system::user_name).map(Decoded)
    }

    /// The id of the process that started this one, which may have ended.
    #[function]
    fn getppid() -> PyResult<usize> {
        Ok(process::parent_id()?)
    }

    /// The seconds that this process has spent computing.
    #[function]
    fn times() -> PyResult<Owned> {
        let [user, system] = clock::processor_times(false)?.map(seconds);
        TimesResult::new(values![user, system, 0.0, 0.0, 0.0])
    }

    /// Sends CTRL_C_EVENT or CTRL_BREAK_EVENT to a group. Any other signal ends the process, and is its status.
    #[function]
    fn kill(pid: i32, signal: i32) -> PyResult<()> {
        audit("os.kill", || (pid, signal))?;
        process::kill(pid.cast_unsigned(), signal.cast_unsigned())?;
        poll()
    }

    /// Runs a command in a shell, and returns its exit status.
    #[function]
    fn system(#[named] command: Text) -> PyResult<i32> {
        audit("os.system", || (&command,))?;
        let (handles @ [shell, _], _) = blocking::call(|| Launch::of_shell(&command.0)?.start())?;
        let status = blocking::wait_for(shell, Deadline::NEVER).and_then(|_| Ok(process::exit_status(shell)?));
        handles.into_iter().try_for_each(Handle::close)?;
        status.map(u32::cast_signed)
    }

    /// Whether child programs inherit a handle.
    #[function]
    fn get_handle_inheritable(handle: Handle) -> PyResult<bool> {
        Ok(handle.is_inheritable()?)
    }

    /// Sets whether child programs inherit a handle.
    #[function]
    fn set_handle_inheritable(handle: Handle, inheritable: bool) -> PyResult<()> {
        Ok(handle.set_inheritable(inheritable)?)
    }

    /// Whether the standard error is a console that acts on escape sequences.
    #[function]
    fn _supports_virtual_terminal() -> bool {
        Console::of(2).is_some_and(|console| console.understands_escapes())
    }
}
