//! What an instance is told before it starts. The defaults suit a host: they read nothing and touch nothing.

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use crate::object::state;

/// The switches, most of which `sys.flags` shows.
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
    pub thread_inherit_context: bool,
    pub context_aware_warnings: bool,
    /// 1 to report the time of each import, and 2 to report those of loaded modules too.
    pub import_time: u8,
    /// Whether code objects do without columns.
    pub no_debug_ranges: bool,
    /// Whether `-R` has overruled `PYTHONHASHSEED`.
    pub random_hashes: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub flags: Flags,
    pub argv: Vec<OsString>,
    pub original_argv: Vec<OsString>,
    pub executable: Option<PathBuf>,
    /// The root of a virtual environment.
    pub prefix: Option<PathBuf>,
    /// The folder of the executable that the virtual environment was made with.
    pub home: Option<PathBuf>,
    /// That executable.
    pub base_executable: Option<PathBuf>,
    /// What `os.cpu_count` gives instead of the truth.
    pub cpu_count: Option<i32>,
    pub fault_handler: bool,
    /// How many frames `tracemalloc` keeps from the start, or 0 to leave it off.
    pub traced_frames: u16,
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
    pub jit: JitMode,
    /// 1 to be told what the JIT compiles and why that is left, and 2 to see its intermediate form too.
    pub jit_log: u8,
    /// Whether the host has asked for the signal handlers that the command has.
    pub handles_signals: bool,
    pub stream_encoding: Option<String>,
    pub stream_errors: Option<String>,
    /// There is no host, so the instance may install signal handlers.
    pub owns_process: bool,
    /// Whether [`super::restriction`] is in force.
    pub restricted: bool,
}

/// The current instance's settings.
pub fn settings() -> Rc<Settings> {
    state()
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum JitMode {
    Off,
    #[default]
    On,
    /// For tests: code is compiled as soon as it has run a few times, and is made to leave often.
    Stress,
}
