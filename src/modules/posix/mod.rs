//! `posix`: the system calls behind `os`. This file has the environment and facts about the machine.

mod accounts;
mod descriptors;
mod directories;
mod files;
mod paths;
mod processes;
mod programs;
mod scheduling;
mod status;
mod terminals;

use super::arguments::{Decoded, Descriptor, Path, SystemText, add_constants, fspath};
use crate::os::constants::Constants;
use crate::os::constants::posix::{CONFSTR, PATHCONF, POSIX, SYSCONF};
use crate::os::path::Target;
use crate::os::{Errno, system};
use crate::prelude::*;
use crate::runtime::{audit, blocking};

struct_sequence! {
    /// The names of the system and the machine.
    UnameResult "posix.uname_result" [sysname nodename release version machine] []
}

/// What `os` builds its `supports_` sets from.
const ABILITIES: &str = "EVENTFD TIMERFD_CREATE FACCESSAT FCHDIR FCHMOD FCHMODAT FCHOWN FCHOWNAT FEXECVE FDOPENDIR \
    FPATHCONF FSTATAT FSTATVFS FTRUNCATE FUTIMENS FUTIMES FUTIMESAT LINKAT LCHOWN LSTAT LUTIMES MEMFD_CREATE MKDIRAT \
    MKFIFOAT MKNODAT OPENAT READLINKAT RENAMEAT SYMLINKAT UNLINKAT UTIMENSAT PTSNAME_R";

pub struct Posix;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, POSIX)?;
    for (name, constants) in [("pathconf_names", PATHCONF), ("confstr_names", CONFSTR), ("sysconf_names", SYSCONF)] {
        let names = Dict::with_capacity(constants.len())?;
        constants.iter().try_for_each(|&(name, value)| names.set_str(name, value))?;
        module.add(name, names)?;
    }
    module.add("environ", Posix::_create_environ())?;
    module.add("error", exc::OSError)?;
    module.add("_have_functions", List::collect(ABILITIES.split(' ').map(|name| format!("HAVE_{name}"))))?;
    module.add_class::<UnameResult>()?;
    module.add_class::<directories::DirEntry>()?;
    module.add_class::<processes::TimesResult>()?;
    module.add_class::<processes::WaitidResult>()?;
    module.add_class::<scheduling::SchedParam>()?;
    module.add_class::<status::StatResult>()?;
    module.add_class::<status::StatvfsResult>()?;
    module.add_class::<terminals::TerminalSize>()
}

fn configuration_name(name: &Object, known: Constants) -> PyResult<i32> {
    match name.downcast::<Str>() {
        Some(name) => known
            .iter()
            .find(|known| *name == *known.0)
            .map(|known| known.1 as i32)
            .ok_or_else(|| raise!(ValueError, "unrecognized configuration name")),
        None if name.has_index() => name.extract(),
        None => Err(raise!(TypeError, "configuration names must be strings or integers")),
    }
}

fn count(size: isize) -> PyResult<usize> {
    Ok(usize::try_from(size).map_err(|_| Errno::INVALID)?)
}

/// The operating system's services. Programs use them through `os`.
#[module(name = "posix", exec = exec, include(
    accounts::FUNCTIONS, descriptors::FUNCTIONS, directories::FUNCTIONS, files::FUNCTIONS, paths::FUNCTIONS,
    processes::FUNCTIONS, programs::FUNCTIONS, scheduling::FUNCTIONS, status::FUNCTIONS, terminals::FUNCTIONS
))]
impl Posix {
    /// The `str` or `bytes` that a path-like object stands for.
    #[function]
    fn fspath(#[named] path: &Object) -> PyResult<Owned> {
        fspath(path)
    }

    /// The process's environment, as a new dict of bytes.
    #[function]
    fn _create_environ() -> PyResult<Owned<Dict>> {
        let environ = Dict::new()?;
        for entry in system::environment() {
            if let Some(equals) = memchr::memchr(b'=', &entry) {
                environ.set_default(&*Bytes::new(&entry[..equals])?, &*Bytes::new(&entry[equals + 1..])?)?;
            }
        }
        Ok(environ)
    }

    /// Sets an environment variable.
    #[function]
    fn putenv(name: SystemText, value: SystemText) -> PyResult<()> {
        if name.0.as_bytes().contains(&b'=') {
            return Err(raise!(ValueError, "illegal environment variable name"));
        }
        audit("os.putenv", || (name.0.as_bytes(), value.0.as_bytes()))?;
        Ok(system::setenv(&name.0, &value.0, 1)?)
    }

    /// Removes an environment variable.
    #[function]
    fn unsetenv(name: SystemText) -> PyResult<()> {
        audit("os.unsetenv", || (name.0.as_bytes(),))?;
        Ok(system::unsetenv(&name.0)?)
    }

    /// False: extensions cannot hook into the wait for console input.
    #[function]
    fn _is_inputhook_installed() -> bool {
        false
    }

    /// The description of an error number.
    #[function]
    fn strerror(code: i32) -> Decoded<Vec<u8>> {
        Decoded(Errno(code).describe())
    }

    /// The names of the system and the machine.
    #[function]
    fn uname() -> PyResult<Owned> {
        UnameResult::new(system::names()?.map(|name| Decoded(name).into_py()))
    }

    /// How many logical processors the machine has, or None if that is unknown.
    #[function]
    fn cpu_count() -> Option<i64> {
        crate::runtime::settings().cpu_count.map(i64::from).or_else(system::processor_count)
    }

    /// How many processes were runnable on average over the last 1, 5 and 15 minutes.
    #[function]
    fn getloadavg() -> PyResult<(f64, f64, f64)> {
        system::load_averages().map(Into::into).ok_or_else(|| raise!(OSError, "Load averages are unobtainable"))
    }

    /// A number from the system's configuration.
    #[function]
    fn sysconf(name: &Object) -> PyResult<i64> {
        Ok(system::configuration(configuration_name(name, SYSCONF)?)?)
    }

    /// A string from the system's configuration, or None if it has no value.
    #[function]
    fn confstr(name: &Object) -> PyResult<Option<Decoded<Vec<u8>>>> {
        Ok(system::configuration_text(configuration_name(name, CONFSTR)?)?.map(Decoded))
    }

    /// A limit that applies to a file, or -1 if there is none.
    #[function]
    fn pathconf(#[named] path: &Object, name: &Object) -> PyResult<i64> {
        let (path, name) = (Path::or_descriptor(path, "pathconf")?, configuration_name(name, PATHCONF)?);
        let outcome = files::target(&path, None, true).configuration(name);
        outcome.map_err(|error| if error == Errno::INVALID { error.into() } else { path.error(error) })
    }

    /// A limit that applies to an open file, or -1 if there is none.
    #[function]
    fn fpathconf(fd: Descriptor, name: &Object) -> PyResult<i64> {
        Ok(Target::Open(fd.0).configuration(configuration_name(name, PATHCONF)?)?)
    }

    /// That many unpredictable bytes, fit for cryptography.
    #[function]
    fn urandom(size: isize) -> PyResult<Owned<Bytes>> {
        let size = usize::try_from(size).map_err(|_| raise!(ValueError, "negative argument not allowed"))?;
        Bytes::build_up_to(size, |buffer| {
            let mut filled = 0;
            while filled < size {
                poll()?;
                filled += blocking::call(|| system::random(&mut buffer[filled..size.min(filled + (1 << 20))], 0))?;
            }
            Ok(size)
        })
    }

    /// At most that many unpredictable bytes.
    #[function]
    fn getrandom(#[named] size: isize, #[default(0)] flags: u32) -> PyResult<Owned<Bytes>> {
        Bytes::build_up_to(count(size)?, |buffer| blocking::call(|| system::random(buffer, flags)))
    }
}
