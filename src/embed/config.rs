//! What a host can say before an instance starts.

use std::ffi::c_char;
use std::ptr;

use super::arguments::{Outcome, give, misuse, not_null, text, word};
use super::services::Callbacks;
use super::vm::call_without_instance;
use super::*;
use crate::os;
use crate::runtime::{Flags, JitMode, Settings};

/// Options for `rvm_new`. One configuration can start any number of instances, on any threads; but while one thread
/// changes or frees it, no other may use it.
#[derive(Clone)]
pub struct rvm_config {
    pub(super) settings: Settings,
    pub(super) loads_extensions: bool,
    pub(super) callbacks: Callbacks,
}

impl Default for rvm_config {
    /// Text is UTF-8, since most hosts never set a locale and rvm must not set one for them.
    fn default() -> Self {
        let flags = Flags { utf8_mode: true, ..Flags::default() };
        let settings = Settings { flags, ..Settings::default() };
        Self { settings, loads_extensions: false, callbacks: Callbacks::default() }
    }
}

impl rvm_config {
    fn set(&mut self, key: &str, value: &[u8]) -> Outcome<()> {
        let (settings, path) = (&mut self.settings, os::path::from_bytes(value));
        let level = |highest: u8| match value {
            [digit @ b'0'..=b'9'] if digit - b'0' <= highest => Ok(digit - b'0'),
            _ => Err(misuse(format_args!("the option '{key}' takes a number from 0 to {highest}"))),
        };
        let conflict = || misuse(format_args!("the options 'restricted' and 'extensions' exclude each other"));
        match key {
            // Python would take it for the working folder, which a restricted script could then read.
            "path" if value.is_empty() => return Err(misuse(format_args!("the option 'path' is empty"))),
            "path" => settings.path.push(path),
            "argv" => settings.argv.push(path.into()),
            "stdlib" if !path.is_dir() => return Err(misuse(format_args!("{} is not a folder", path.display()))),
            "stdlib" => settings.library = Some(path),
            "executable" => settings.executable = Some(path),
            "site" => settings.flags.site = level(1)? == 1,
            "warnings" => settings.warning_options.push(path.into()),
            "jit" if value == b"stress" => settings.jit = JitMode::Stress,
            "jit" => settings.jit = if level(1)? == 0 { JitMode::Off } else { JitMode::On },
            "signals" => settings.handles_signals = level(1)? == 1,
            "optimize" => settings.flags.optimize = level(2)?,
            "write_bytecode" => settings.flags.dont_write_bytecode = level(1)? == 0,
            "extensions" if settings.restricted && level(1)? == 1 => return Err(conflict()),
            "extensions" => self.loads_extensions = level(1)? == 1,
            "restricted" if self.loads_extensions && level(1)? == 1 => return Err(conflict()),
            "restricted" => settings.restricted = level(1)? == 1,
            _ => return Err(misuse(format_args!("there is no option '{key}'"))),
        }
        Ok(())
    }
}

/// Makes a configuration with every option at its default, which the host owns until `rvm_config_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_config_new(out: *mut *mut rvm_config) -> rvm_status {
    call_without_instance(|| {
        not_null(out, "out")?;
        // SAFETY: the pointer is as the header says.
        unsafe { give(out, Box::into_raw(Box::default())) };
        Ok(())
    })
}

/// Sets an option, copying the value. An unknown key or a value that does not suit it is `RVM_MISUSE`, and
/// `rvm_error_text(NULL)` says why.
///
///   "path"            Adds a folder to `sys.path`, before the standard library.
///   "argv"            Adds an item to `sys.argv`.
///   "stdlib"          A folder to take the standard library from, before the embedded one.
///   "executable"      `sys.executable`.
///   "site"            "1" to import `site` before the first other module. That adds site-packages to `sys.path`: those
///                     of the virtual environment, if "executable" is in one.
///   "warnings"        Adds a filter, as `python -W` takes it.
///   "jit"             "0" to keep to the interpreter, and never make machine code. "stress" is for tests, and what it
///                     does may change: see docs/jit.md.
///   "signals"         "1" to have Ctrl-C raise `KeyboardInterrupt` on the thread that calls `rvm_new`, and to ignore
///                     `SIGPIPE`, until `rvm_free`. One instance at a time can have the process's signals.
///   "optimize"        "0", "1" or "2", as `python -O` counts.
///   "write_bytecode"  "1" or "0": whether imports write `.pyc` files.
///   "restricted"      "1" to keep scripts from files, sockets, processes, signals, the environment, ctypes and
///                     extensions. They can still read what is under "path" and "stdlib". See docs/limits.md.
///   "extensions"      "1" for the one instance that can load any extension. If an earlier one was that and has been
///                     freed, it is revived with its modules. If it has not been freed, `rvm_new` is `RVM_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_config_set(
    config: *mut rvm_config,
    key: *const c_char,
    value: *const c_char,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    call_without_instance(|| unsafe {
        not_null(config, "the configuration")?;
        Ok((*config).set(word(key, "the key")?, text(value, RVM_NUL_TERMINATED, "the value")?)?)
    })
}

/// Frees a configuration, or does nothing with NULL. Instances that it started are not affected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_config_free(config: *mut rvm_config) {
    // SAFETY: the pointer is null or from `rvm_config_new`.
    drop(ptr::NonNull::new(config).map(|config| unsafe { Box::from_raw(config.as_ptr()) }));
}
