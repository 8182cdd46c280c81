//! The `restricted` preset: what it leaves a script of the world outside its instance.
//!
//! Modules that deal with the system are listed here with the functions that they keep, so one that is added to them
//! later is refused until somebody has thought about it. Names of files pass through [`check_path`].

use std::ffi::CStr;
use std::fmt::Display;
use std::path::Component;

use super::settings;
use crate::object::NativeModule;
use crate::os::{self, Errno};
use crate::prelude::*;
use crate::types::exception::import_error;

/// The standard library does without these wherever it can.
const ABSENT: &str = "_ctypes _multiprocessing _overlapped _posixshmem _remote_debugging _sqlite3 _ssl _uuid \
                      faulthandler grp mmap pwd syslog";

/// Those that name a file are here because [`check_path`] guards them.
const KEPT_OF_OS: &str = "access listdir lstat readlink scandir stat getcwd getcwdb fspath strerror urandom getrandom \
                          getpid times cpu_count uname isatty device_encoding get_terminal_size register_at_fork \
                          sched_yield sched_getaffinity major minor makedev waitstatus_to_exitcode _create_environ \
                          _path_normpath _path_splitroot _path_splitroot_ex _getfullpathname \
                          _is_inputhook_installed _supports_virtual_terminal";

/// The modules that too much imports for them to be absent, and the functions that work in each.
const CURTAILED: &[(&str, &str)] = &[
    ("posix", KEPT_OF_OS),
    ("nt", KEPT_OF_OS),
    ("_locale", "setlocale localeconv getencoding _getdefaultlocale nl_langinfo strcoll strxfrm"),
    ("_posixsubprocess", ""),
    ("_signal", "getsignal strsignal valid_signals"),
    ("_socket", "htonl htons ntohl ntohs inet_aton inet_ntoa inet_ntop inet_pton getdefaulttimeout setdefaulttimeout"),
    ("_winapi", "LCMapStringEx"),
    ("fcntl", ""),
    (
        "gc",
        "collect disable enable isenabled freeze unfreeze get_count get_debug get_freeze_count get_stats \
         get_threshold set_threshold is_finalized is_tracked",
    ),
    ("msvcrt", ""),
    ("resource", "getpagesize"),
    ("select", ""),
    ("termios", ""),
    (
        "time",
        "time time_ns monotonic monotonic_ns perf_counter perf_counter_ns process_time process_time_ns thread_time \
         thread_time_ns clock_gettime clock_gettime_ns clock_getres get_clock_info sleep gmtime localtime mktime \
         asctime ctime strftime strptime tzset",
    ),
    ("winreg", ""),
];

fn is_among(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|it| it == name)
}

pub fn is_on() -> bool {
    settings().restricted
}

#[cold]
fn refusal(what: impl Display, file: Option<&Object>) -> Raised {
    let raise = || {
        let number = Errno::ACCESS.number().into_py()?;
        let message = Str::format(format_args!("{what} is not allowed in a restricted instance"))?;
        let arguments: Vec<&Object> = [&*number, &*message].into_iter().chain(file).collect();
        Ok(exc::PermissionError.raise(&arguments))
    };
    raise().unwrap_or_else(|raised| raised)
}

/// Raises `PermissionError` in a restricted instance.
pub fn forbid(what: &str) -> PyResult<()> {
    if is_on() { Err(refusal(what, None)) } else { Ok(()) }
}

/// Raises `ImportError` in a restricted instance.
pub fn forbid_import(name: &Str) -> PyResult<()> {
    if !is_on() {
        return Ok(());
    }
    let message = Str::format(format_args!("importing {name} is not allowed in a restricted instance"))?;
    Err(import_error(exc::ModuleNotFoundError, &message, Some(name), None)?.raise())
}

/// Whether scripts may read the file or folder: one that modules are imported from, or in a free instance any.
pub fn may_read(path: &std::path::Path) -> bool {
    let settings = settings();
    // Windows rewrites a name before it looks for it: `CON` in any folder is the console.
    #[cfg(windows)]
    let path = std::path::absolute(path).unwrap_or_default();
    let is_within = |folder: &std::path::Path| {
        path.strip_prefix(folder).is_ok_and(|rest| rest.components().all(|it| matches!(it, Component::Normal(_))))
    };
    // The import system makes relative folders absolute.
    let mut folders = settings.path.iter().chain(&settings.library);
    !settings.restricted
        || is_within(rvm_stdlib::ROOT.as_ref())
        || folders.any(|folder| is_within(folder) || std::path::absolute(folder).is_ok_and(|it| is_within(&it)))
}

/// Refuses a name that scripts may not read. `shown` is the object that it came from.
pub fn check_path(name: &CStr, shown: &Object) -> PyResult<()> {
    match !is_on() || may_read(&os::path::from_bytes(name.to_bytes())) {
        true => Ok(()),
        false => Err(refusal("using this file", Some(shown))),
    }
}

/// Refuses a native module that is absent from this instance.
pub fn check_module(name: &Str) -> PyResult<()> {
    if name.as_ascii().is_some_and(|name| is_among(ABSENT, name)) { forbid_import(name) } else { Ok(()) }
}

/// Replaces the functions of a new module that this instance may not call.
pub fn curtail(module: &Module, definition: &NativeModule) -> PyResult<()> {
    let Some((_, kept)) = CURTAILED.iter().find(|it| it.0 == definition.name).filter(|_| is_on()) else {
        return Ok(());
    };
    let functions = definition.members.iter().flat_map(|members| members.methods);
    functions.map(|it| it.name()).filter(|name| !is_among(kept, name)).try_for_each(|name| {
        let name_in_full = Str::format(format_args!("{}.{name}", definition.name))?;
        module.add(name, Forbidden { base: Object::blank(), name: name_in_full }.allocate())
    })
}

#[layout]
struct Forbidden {
    base: Object,
    name: Owned<Str>,
}

/// Stands in for a function that a restricted instance may not call.
#[class(name = "rvm.forbidden_function", flags(DISALLOW_INSTANTIATION))]
impl Forbidden {
    #[slot]
    fn call(&self, _args: Args<'_>) -> PyResult<Owned> {
        Err(refusal(format_args!("{}()", self.name), None))
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<forbidden function {}>", self.name))
    }
}
