//! What an instance is told before it starts. The defaults suit a host: they read nothing and touch nothing.

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use crate::object::state;

/// The switches that `sys.flags` shows.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub debug: u8,
    pub inspect: u8,
    pub interactive: u8,
    pub optimize: u8,
    pub dont_write_bytecode: bool,
    pub no_user_site: bool,
    /// Whether `site` is imported at start-up.
    pub site: bool,
    /// Whether `PYTHON*` variables count.
    pub use_environment: bool,
    pub verbose: u8,
    pub bytes_warning: u8,
    pub quiet: u8,
    pub isolated: bool,
    pub dev_mode: bool,
    pub utf8_mode: bool,
    pub warn_default_encoding: bool,
    pub safe_path: bool,
    pub int_max_str_digits: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub flags: Flags,
    pub argv: Vec<OsString>,
    pub original_argv: Vec<OsString>,
    pub executable: Option<PathBuf>,
    /// The root of a virtual environment.
    pub prefix: Option<PathBuf>,
    /// What `sys.path` has before the standard library.
    pub path: Vec<PathBuf>,
    /// A folder to take the standard library from, rather than the embedded one.
    pub library: Option<PathBuf>,
    pub pycache_prefix: Option<PathBuf>,
    /// `default`, `always` or `never`: when hash-based `.pyc` files are checked.
    pub check_hash_based_pycs: Option<String>,
    pub warning_options: Vec<OsString>,
    /// The `-X` options, each as `name` or `name=value`.
    pub x_options: Vec<OsString>,
    pub unbuffered: bool,
    pub stream_encoding: Option<String>,
    pub stream_errors: Option<String>,
    /// There is no host, so the instance may install signal handlers.
    pub owns_process: bool,
}

/// The current instance's settings.
pub fn settings() -> Rc<Settings> {
    state()
}
