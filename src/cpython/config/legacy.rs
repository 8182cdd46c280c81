//! The global variables and functions that configured Python before there was `PyConfig`.

use std::ffi::OsString;
use std::ptr;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use super::wide::{self, WideList, WideString};
use super::{Config, running};
use crate::cpython::prelude::*;
use crate::object::ThreadState;
use crate::os::{self, locked};
use crate::runtime::settings;
use crate::types::codecs;

/// Each flag stands for an option, or with `!` for its opposite.
macro_rules! flags {
    ($($flag:ident = $option:ident $($not:literal)?,)*) => {
        $(
            #[unsafe(no_mangle)]
            static $flag: AtomicI32 = AtomicI32::new(0);
        )*

        fn read_flags(config: &mut Config) {
            $(config.$option = flags!(@value $flag.load(Relaxed) $(, $not)?);)*
        }

        pub(super) fn publish_flags(config: &Config) {
            $($flag.store(flags!(@value config.$option $(, $not)?), Relaxed);)*
            Py_HashRandomizationFlag.store(crate::types::str::hash::is_randomized().into(), Relaxed);
        }
    };
    (@value $value:expr) => { $value };
    (@value $value:expr, $not:literal) => { i32::from($value == 0) };
}

flags! {
    Py_BytesWarningFlag = bytes_warning,
    Py_DebugFlag = parser_debug,
    Py_DontWriteBytecodeFlag = write_bytecode '!',
    Py_FrozenFlag = pathconfig_warnings '!',
    Py_IgnoreEnvironmentFlag = use_environment '!',
    Py_InspectFlag = inspect,
    Py_InteractiveFlag = interactive,
    Py_IsolatedFlag = isolated,
    Py_NoSiteFlag = site_import '!',
    Py_NoUserSiteDirectory = user_site_directory '!',
    Py_OptimizeFlag = optimization_level,
    Py_QuietFlag = quiet,
    Py_UnbufferedStdioFlag = buffered_stdio '!',
    Py_VerboseFlag = verbose,
}

#[unsafe(no_mangle)]
static Py_HashRandomizationFlag: AtomicI32 = AtomicI32::new(0);

/// What the setters have been given for the next start.
pub static PRESET: LazyLock<Mutex<Config>> = LazyLock::new(|| Mutex::new(Config::python()));

impl Config {
    /// The configuration of `Py_Initialize`.
    pub fn from_globals() -> Self {
        let mut config = Self { parse_argv: 0, configure_c_stdio: 0, ..Self::python() };
        read_flags(&mut config);
        config
    }

    /// Adds what the setters have been given.
    pub fn add_preset(&mut self) {
        let mut preset = locked(&PRESET);
        self.program_name = WideString::new(self.program_name.get().or_else(|| preset.program_name.get()));
        self.home = WideString::new(self.home.get().or_else(|| preset.home.get()));
        if self.module_search_paths_set == 0 && !preset.module_search_paths.is_empty() {
            (self.module_search_paths_set, self.module_search_paths) = (1, preset.module_search_paths.clone());
        }
        self.warnoptions =
            WideList::new([self.warnoptions.get(), std::mem::take(&mut preset.warnoptions).get()].concat());
        self.xoptions = WideList::new([self.xoptions.get(), std::mem::take(&mut preset.xoptions).get()].concat());
    }
}

#[export]
unsafe fn Py_SetProgramName(name: *const u32) {
    // SAFETY: the text is null or ends with a NUL.
    locked(&PRESET).program_name = WideString::new(unsafe { wide::read(name) });
}

#[export]
unsafe fn Py_SetPythonHome(home: *const u32) {
    // SAFETY: the text is null or ends with a NUL.
    locked(&PRESET).home = WideString::new(unsafe { wide::read(home) });
}

#[export]
unsafe fn Py_SetPath(folders: *const u32) {
    // SAFETY: the text is null or ends with a NUL.
    let folders = unsafe { wide::read(folders) };
    locked(&PRESET).module_search_paths = WideList::new(folders.iter().flat_map(std::env::split_paths));
}

/// An option as text that is never freed, with a list's items between colons.
fn lasting_text(option: &str) -> Option<*const u32> {
    static GIVEN: Mutex<Vec<WideString>> = Mutex::new(Vec::new());
    ThreadState::current()?;
    let read = || {
        let value = running::PyConfig_Get(option)?;
        let text = if value.is_a::<List>() { name!(":").call_method(name!("join"), &[&value])? } else { value };
        text.downcast().map(codecs::fs_encode).transpose()
    };
    let text = OsString::from(os::path::from_bytes(read().map_err(Raised::clear).ok()??.as_slice()));
    let mut given = locked(&GIVEN);
    if !given.iter().any(|known| known.get().as_ref() == Some(&text)) {
        given.push(WideString::new(Some(&text)));
    }
    given.iter().find(|known| known.get().as_ref() == Some(&text)).map(WideString::as_ptr)
}

macro_rules! getters {
    ($($getter:ident $option:literal,)*) => {$(
        #[export]
        fn $getter() -> Option<*const u32> {
            lasting_text($option)
        }
    )*};
}

getters! {
    Py_GetExecPrefix "exec_prefix",
    Py_GetPath "module_search_paths",
    Py_GetPrefix "prefix",
    Py_GetProgramFullPath "executable",
    Py_GetProgramName "program_name",
    Py_GetPythonHome "home",
}

#[export]
unsafe fn Py_GetArgcArgv(count: *mut i32, arguments: *mut *const *const u32) {
    static GIVEN: Mutex<Option<WideList>> = Mutex::new(None);
    let mut given = locked(&GIVEN);
    if ThreadState::current().is_some() && given.as_ref().is_none_or(|known| known.get() != settings().original_argv) {
        *given = Some(WideList::new(&settings().original_argv));
    }
    // SAFETY: both are writable.
    unsafe {
        store(count, given.as_ref().map_or(0, |list| list.len() as i32));
        store(arguments, given.as_ref().map_or(ptr::null(), WideList::as_ptr));
    }
}

#[export]
fn Py_GETENV(name: Option<&CStr>) -> Option<*const c_char> {
    let is_heeded = ThreadState::current().map(|_| settings().flags.use_environment);
    is_heeded.unwrap_or(Py_IgnoreEnvironmentFlag.load(Relaxed) == 0).then_some(os::environment::variable(name?))
}
