//! What `posix` has and `nt` lacks. This file has the environment and facts about the machine.

mod accounts;
mod descriptors;
mod files;
mod paths;
mod processes;
mod programs;
mod scheduling;
mod status;
mod terminals;

pub(super) use status::{StatResult, stat_result};

use super::files::target;
use super::{Posix, count};
use crate::modules::arguments::{Decoded, Descriptor, Path, SystemText, add_constants};
use crate::os::constants::Constants;
use crate::os::constants::posix::{CONFSTR, PATHCONF, POSIX, SYSCONF};
use crate::os::environment;
use crate::os::path::Target;
use crate::os::{Errno, system};
use crate::prelude::*;
use crate::runtime::{audit, blocking, restriction};

struct_sequence! {
    /// The names of the system and the machine.
    UnameResult "posix.uname_result" [sysname nodename release version machine] []
}

/// What `os` builds its `supports_` sets from.
const ABILITIES: &str = "EVENTFD TIMERFD_CREATE FACCESSAT FCHDIR FCHMOD FCHMODAT FCHOWN FCHOWNAT FEXECVE FDOPENDIR \
    FPATHCONF FSTATAT FSTATVFS FTRUNCATE FUTIMENS FUTIMES FUTIMESAT LINKAT LCHOWN LSTAT LUTIMES MEMFD_CREATE MKDIRAT \
    MKFIFOAT MKNODAT OPENAT READLINKAT RENAMEAT SYMLINKAT UNLINKAT UTIMENSAT PTSNAME_R";

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, POSIX)?;
    for (name, constants) in [("pathconf_names", PATHCONF), ("confstr_names", CONFSTR), ("sysconf_names", SYSCONF)] {
        let names = Dict::with_capacity(constants.len())?;
        constants.iter().try_for_each(|&(name, value)| names.set_str(name, value))?;
        module.add(name, names)?;
    }
    module.add("_have_functions", List::collect(ABILITIES.split(' ').map(|name| format!("HAVE_{name}"))))?;
    module.add_class::<UnameResult>()?;
    module.add_class::<processes::TimesResult>()?;
    module.add_class::<processes::WaitidResult>()?;
    module.add_class::<scheduling::SchedParam>()?;
    module.add_class::<status::StatvfsResult>()?;
    super::add_shared(module)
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

/// The operating system's services. Programs use them through `os`.
#[module(name = "posix", exec = exec, include(
    super::FUNCTIONS, super::descriptors::FUNCTIONS, super::directories::FUNCTIONS, super::files::FUNCTIONS,
    accounts::FUNCTIONS, descriptors::FUNCTIONS, files::FUNCTIONS, paths::FUNCTIONS, processes::FUNCTIONS,
    programs::FUNCTIONS, scheduling::FUNCTIONS, status::FUNCTIONS, terminals::FUNCTIONS
))]
impl Posix {
    /// The process's environment, as a new dict of bytes. A restricted instance finds it empty.
    #[function]
    pub(super) fn _create_environ() -> PyResult<Owned<Dict>> {
        let environ = Dict::new()?;
        for entry in environment::entries().into_iter().filter(|_| !restriction::is_on()) {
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
        Ok(environment::set(&name.0, &value.0)?)
    }

    /// Removes an environment variable.
    #[function]
    fn unsetenv(name: SystemText) -> PyResult<()> {
        audit("os.unsetenv", || (name.0.as_bytes(),))?;
        Ok(environment::remove(&name.0)?)
    }

    /// The names of the system and the machine.
    #[function]
    fn uname() -> PyResult<Owned> {
        UnameResult::new(system::names()?.map(|name| Decoded(name).into_py()))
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
        let outcome = target(&path, None, true).configuration(name);
        outcome.map_err(|error| if error == Errno::INVALID { error.into() } else { path.error(error) })
    }

    /// A limit that applies to an open file, or -1 if there is none.
    #[function]
    fn fpathconf(fd: Descriptor, name: &Object) -> PyResult<i64> {
        Ok(Target::Open(fd.0).configuration(configuration_name(name, PATHCONF)?)?)
    }

    /// At most that many unpredictable bytes.
    #[function]
    fn getrandom(#[named] size: isize, #[default(0)] flags: u32) -> PyResult<Owned<Bytes>> {
        Bytes::build_up_to(count(size)?, |buffer| blocking::call(|| system::random(buffer, flags)))
    }
}
