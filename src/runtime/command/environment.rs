//! The settings that come from environment variables, `-X` options and the locale.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::executable::{enter_virtual_environment, locate};
use crate::os;
use crate::runtime::{Flags, JitMode, Settings};

/// Completes the settings of a command line. `adopts_locale` says whether the process's locale may be set. An
/// executable that is given may be only a name.
pub fn read_environment(settings: &mut Settings, adopts_locale: bool) -> Result<(), String> {
    let given = Given { heeds_variables: settings.flags.use_environment, x_options: settings.x_options.clone() };
    given.read_flags(&mut settings.flags)?;
    given.read_tools(settings)?;
    given.read_encodings(settings, &os::locale::character_type(adopts_locale))?;
    if !settings.flags.random_hashes {
        given.read_hash_seed()?;
    }
    given.read_warning_options(settings);
    given.read_paths(settings);
    Ok(())
}

/// What the user has given beside the one-letter options.
struct Given {
    heeds_variables: bool,
    x_options: Vec<OsString>,
}

fn system_text(bytes: &[u8]) -> OsString {
    os::path::from_bytes(bytes).into()
}

fn lossy(text: OsString) -> String {
    text.to_string_lossy().into_owned()
}

fn absolute(path: PathBuf) -> PathBuf {
    std::path::absolute(Path::new(".").join(&path)).unwrap_or(path)
}

impl Given {
    /// An empty variable is as good as none.
    fn variable(&self, name: &str) -> Option<OsString> {
        env::var_os(name).filter(|value| self.heeds_variables && !value.is_empty())
    }

    /// The value of the first `-X` option of that name, which is empty if it has no `=`.
    fn x_option(&self, name: &str) -> Option<OsString> {
        let value = |option: &OsStr| match option.as_encoded_bytes().strip_prefix(name.as_bytes())? {
            [] => Some(OsString::new()),
            rest => rest.strip_prefix(b"=").map(system_text),
        };
        self.x_options.iter().find_map(|option| value(option))
    }

    /// An `-X` option, or else the variable that stands for it.
    fn option(&self, name: &str, variable: &str) -> Option<String> {
        self.x_option(name).or_else(|| self.variable(variable)).map(lossy)
    }

    /// An option that has to be 0 or 1.
    fn switch(&self, name: &str, variable: &str) -> Result<bool, String> {
        match self.option(name, variable).as_deref() {
            None | Some("0") => Ok(false),
            Some("1") => Ok(true),
            Some(_) => Err(format!("-X {name}=n or {variable}=n: n is missing or invalid")),
        }
    }

    /// A variable that counts how often a letter would be repeated. Anything but a count is 1.
    fn level(&self, variable: &str) -> u8 {
        let Some(value) = self.variable(variable).map(lossy) else { return 0 };
        value.parse::<u32>().map_or(1, |count| count.try_into().unwrap_or(u8::MAX))
    }

    fn read_flags(&self, flags: &mut Flags) -> Result<(), String> {
        flags.debug = flags.debug.max(self.level("PYTHONDEBUG").min(1));
        flags.verbose = flags.verbose.max(self.level("PYTHONVERBOSE"));
        flags.optimize = flags.optimize.max(self.level("PYTHONOPTIMIZE"));
        flags.inspect = flags.inspect.max(self.level("PYTHONINSPECT"));
        flags.dont_write_bytecode |= self.level("PYTHONDONTWRITEBYTECODE") > 0;
        flags.no_user_site |= self.level("PYTHONNOUSERSITE") > 0;
        flags.safe_path |= self.variable("PYTHONSAFEPATH").is_some();
        flags.dev_mode |= self.option("dev", "PYTHONDEVMODE").is_some();
        flags.warn_default_encoding = self.option("warn_default_encoding", "PYTHONWARNDEFAULTENCODING").is_some();
        flags.no_debug_ranges = self.option("no_debug_ranges", "PYTHONNODEBUGRANGES").is_some();
        if let Some(limit) = self.option("int_max_str_digits", "PYTHONINTMAXSTRDIGITS") {
            let limit = limit.parse::<i32>().ok().filter(|&limit| limit == 0 || limit >= 640);
            let limit = limit.ok_or("int_max_str_digits: invalid limit; must be >= 640 or 0 for unlimited.")?;
            flags.int_max_str_digits = Some(limit as usize);
        }
        flags.thread_inherit_context = self.switch("thread_inherit_context", "PYTHON_THREAD_INHERIT_CONTEXT")?;
        flags.context_aware_warnings = self.switch("context_aware_warnings", "PYTHON_CONTEXT_AWARE_WARNINGS")?;
        let import_time = self.option("importtime", "PYTHONPROFILEIMPORTTIME");
        flags.import_time = match import_time.map_or(0, |level| level.parse::<i64>().unwrap_or(1)) {
            level @ 0..=2 => level as u8,
            _ => return Err("-X importtime: values other than 1 and 2 are reserved for future use.".into()),
        };
        if self.option("gil", "PYTHON_GIL").is_some_and(|value| value != "1") {
            return Err("config_read_gil: Disabling the GIL is not supported by this build".into());
        }
        Ok(())
    }

    /// The options of `faulthandler`, `tracemalloc`, the JIT and `os.cpu_count`.
    fn read_tools(&self, settings: &mut Settings) -> Result<(), String> {
        settings.fault_handler = settings.flags.dev_mode || self.option("faulthandler", "PYTHONFAULTHANDLER").is_some();
        if let Some(frames) = self.option("tracemalloc", "PYTHONTRACEMALLOC") {
            let frames = if frames.is_empty() { Ok(1) } else { frames.parse() };
            settings.traced_frames = frames.map_err(|_| "-X tracemalloc=NFRAME: invalid number of frames")?;
        }
        settings.jit = match self.option("jit", "RVM_JIT").as_deref() {
            None | Some("" | "1") => JitMode::On,
            Some("0") => JitMode::Off,
            Some("stress") => JitMode::Stress,
            Some(_) => return Err("-X jit=MODE or RVM_JIT=MODE: the mode must be 0, 1 or stress".into()),
        };
        settings.jit_log = match self.option("jit_log", "RVM_JIT_LOG").as_deref() {
            None | Some("0") => 0,
            Some("" | "1") => 1,
            Some("2") => 2,
            Some(_) => return Err("-X jit_log=n or RVM_JIT_LOG=n: n must be 0, 1 or 2".into()),
        };
        if let Some(count) = self.option("cpu_count", "PYTHON_CPU_COUNT").filter(|count| count != "default") {
            let count = count.parse().ok().filter(|&count| count > 0);
            settings.cpu_count = Some(count.ok_or("-X cpu_count=n option: n is missing or an invalid number")?);
        }
        Ok(())
    }

    /// UTF-8 mode, and how the standard streams are opened. `locale` is that of the category `LC_CTYPE`.
    fn read_encodings(&self, settings: &mut Settings, locale: &str) -> Result<(), String> {
        settings.flags.utf8_mode = match self.option("utf8", "PYTHONUTF8").as_deref() {
            None => os::locale::is_unset(locale),
            Some("" | "1") => true,
            Some("0") => false,
            Some(_) => return Err("invalid value of -X utf8 or PYTHONUTF8".into()),
        };
        let stream = self.variable("PYTHONIOENCODING").map(lossy).unwrap_or_default();
        let (encoding, errors) = stream.split_once(':').unwrap_or((&stream, ""));
        let unless_empty = |part: &str| (!part.is_empty()).then(|| part.to_owned());
        let is_plain = locale == "POSIX" || locale.split('.').next() == Some("C");
        let is_lenient = encoding.is_empty() && (settings.flags.utf8_mode || is_plain || cfg!(windows));
        settings.stream_encoding = unless_empty(encoding);
        settings.stream_errors = unless_empty(errors).or_else(|| is_lenient.then(|| "surrogateescape".into()));
        settings.unbuffered |= self.level("PYTHONUNBUFFERED") > 0;
        Ok(())
    }

    /// The seed belongs to the process, and so is no setting.
    fn read_hash_seed(&self) -> Result<(), String> {
        const COMPLAINT: &str = "PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]";
        if let Some(seed) = self.variable("PYTHONHASHSEED").map(lossy).filter(|seed| seed != "random") {
            crate::types::str::hash::seed_hashes(seed.parse().map_err(|_| COMPLAINT)?);
        }
        Ok(())
    }

    /// A later filter overrules an earlier one. The order is `-X dev`, the variable, `-W` and `-b`.
    fn read_warning_options(&self, settings: &mut Settings) {
        let listed = self.variable("PYTHONWARNINGS").unwrap_or_default();
        let listed = listed.as_encoded_bytes().split(|&byte| byte == b',').filter(|filter| !filter.is_empty());
        let earlier = settings.flags.dev_mode.then(|| "default".into()).into_iter().chain(listed.map(system_text));
        settings.warning_options.splice(0..0, earlier);
        match settings.flags.bytes_warning {
            0 => {}
            1 => settings.warning_options.push("default::BytesWarning".into()),
            _ => settings.warning_options.push("error::BytesWarning".into()),
        }
    }

    fn read_paths(&self, settings: &mut Settings) {
        settings.path = self.variable("PYTHONPATH").iter().flat_map(env::split_paths).map(absolute).collect();
        settings.library = self.variable("RVM_LIBRARY").map(PathBuf::from).map(absolute);
        let prefix = self.x_option("pycache_prefix").or_else(|| self.variable("PYTHONPYCACHEPREFIX"));
        settings.pycache_prefix = prefix.filter(|prefix| !prefix.is_empty()).map(PathBuf::from);
        let name = settings.executable.take().or_else(|| settings.original_argv.first().map(PathBuf::from));
        settings.executable = name.and_then(|name| locate(&name)).map(absolute).or_else(|| env::current_exe().ok());
        enter_virtual_environment(settings);
    }
}
