//! The settings that come from environment variables, `-X` options, the locale and the executable's place.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::runtime::{JitMode, Settings};

/// `adopts_locale` says whether the process's locale may be set. An executable that is given may be only a name.
pub fn apply(settings: &mut Settings, adopts_locale: bool) -> Result<(), String> {
    let (is_heeded, x_options) = (settings.flags.use_environment, settings.x_options.clone());
    let variable = |name: &str| env::var_os(name).filter(|value| is_heeded && !value.is_empty());
    let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
    let level = |name| text(name).map_or(0, |value| value.parse::<u8>().unwrap_or(1));
    let x_option = |name: &str| {
        let value = |option: &OsString| match option.to_str()?.split_once('=') {
            Some((key, value)) => (key == name).then(|| value.to_owned()),
            None => (option == name).then(String::new),
        };
        x_options.iter().rev().find_map(value)
    };

    let flags = &mut settings.flags;
    flags.debug = flags.debug.max(level("PYTHONDEBUG").min(1));
    flags.verbose = flags.verbose.max(level("PYTHONVERBOSE"));
    flags.optimize = flags.optimize.max(level("PYTHONOPTIMIZE"));
    flags.inspect = flags.inspect.max(level("PYTHONINSPECT"));
    flags.dont_write_bytecode |= level("PYTHONDONTWRITEBYTECODE") > 0;
    flags.no_user_site |= level("PYTHONNOUSERSITE") > 0;
    flags.safe_path |= variable("PYTHONSAFEPATH").is_some();
    flags.dev_mode |= x_option("dev").or_else(|| text("PYTHONDEVMODE")).is_some();
    flags.warn_default_encoding =
        x_option("warn_default_encoding").or_else(|| text("PYTHONWARNDEFAULTENCODING")).is_some();
    if let Some(limit) = x_option("int_max_str_digits").or_else(|| text("PYTHONINTMAXSTRDIGITS")) {
        let limit = limit.parse().ok().filter(|&limit| limit == 0 || limit >= 640);
        flags.int_max_str_digits =
            Some(limit.ok_or("int_max_str_digits: invalid limit; must be >= 640 or 0 for unlimited.")?);
    }
    let option = |name, variable| x_option(name).or_else(|| text(variable));
    let switch = |name, variable| match option(name, variable).as_deref() {
        None | Some("0") => Ok(false),
        Some("1") => Ok(true),
        Some(_) => Err(format!("-X {name}=n or {variable}=n: n is missing or invalid")),
    };
    flags.thread_inherit_context = switch("thread_inherit_context", "PYTHON_THREAD_INHERIT_CONTEXT")?;
    flags.context_aware_warnings = switch("context_aware_warnings", "PYTHON_CONTEXT_AWARE_WARNINGS")?;
    flags.no_debug_ranges = option("no_debug_ranges", "PYTHONNODEBUGRANGES").is_some();
    flags.import_time = match option("importtime", "PYTHONPROFILEIMPORTTIME").map(|level| level.parse().unwrap_or(1)) {
        None => 0,
        Some(level @ 0..=2i64) => level as u8,
        Some(_) => return Err("-X importtime: values other than 1 and 2 are reserved for future use.".into()),
    };
    if option("gil", "PYTHON_GIL").is_some_and(|value| value != "1") {
        return Err("config_read_gil: Disabling the GIL is not supported by this build".into());
    }
    settings.fault_handler = flags.dev_mode || option("faulthandler", "PYTHONFAULTHANDLER").is_some();
    if let Some(frames) = option("tracemalloc", "PYTHONTRACEMALLOC") {
        let frames = if frames.is_empty() { Ok(1) } else { frames.parse() };
        settings.traced_frames = frames.map_err(|_| "-X tracemalloc=NFRAME: invalid number of frames")?;
    }
    settings.jit = match option("jit", "RVM_JIT").as_deref() {
        None | Some("" | "1") => JitMode::On,
        Some("0") => JitMode::Off,
        Some("stress") => JitMode::Stress,
        Some(_) => return Err("-X jit=MODE or RVM_JIT=MODE: the mode must be 0, 1 or stress".into()),
    };
    settings.jit_log = match option("jit_log", "RVM_JIT_LOG").as_deref() {
        None | Some("0") => 0,
        Some("" | "1") => 1,
        Some("2") => 2,
        Some(_) => return Err("-X jit_log=n or RVM_JIT_LOG=n: n must be 0, 1 or 2".into()),
    };
    if let Some(count) = option("cpu_count", "PYTHON_CPU_COUNT").filter(|count| count != "default") {
        let count = count.parse().ok().filter(|&count| count > 0);
        settings.cpu_count = Some(count.ok_or("-X cpu_count=n option: n is missing or an invalid number")?);
    }
    let locale = crate::os::locale::character_type(adopts_locale);
    flags.utf8_mode = match x_option("utf8").or_else(|| text("PYTHONUTF8")).as_deref() {
        None => crate::os::locale::is_unset(&locale),
        Some("" | "1") => true,
        Some("0") => false,
        Some(_) => return Err("invalid value of -X utf8 or PYTHONUTF8".into()),
    };
    if let Some(seed) = text("PYTHONHASHSEED").filter(|seed| seed != "random" && !flags.random_hashes) {
        let seed =
            seed.parse().map_err(|_| "PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]")?;
        crate::types::str::hash::seed_hashes(seed);
    }

    let stream = text("PYTHONIOENCODING").unwrap_or_default();
    let (encoding, errors) = stream.split_once(':').unwrap_or((&stream, ""));
    let given = |part: &str| Some(part.to_owned()).filter(|part| !part.is_empty());
    let is_plain = locale == "POSIX" || locale.split('.').next() == Some("C");
    let is_lenient = encoding.is_empty() && (flags.utf8_mode || is_plain || cfg!(windows));
    settings.stream_encoding = given(encoding);
    settings.stream_errors = given(errors).or_else(|| is_lenient.then(|| "surrogateescape".into()));
    settings.unbuffered |= level("PYTHONUNBUFFERED") > 0;

    let filters = text("PYTHONWARNINGS").unwrap_or_default();
    let earlier = flags.dev_mode.then_some("default").into_iter().chain(filters.split(',').filter(|it| !it.is_empty()));
    settings.warning_options.splice(0..0, earlier.map(OsString::from));
    if flags.bytes_warning > 0 {
        settings
            .warning_options
            .push(if flags.bytes_warning > 1 { "error::BytesWarning" } else { "default::BytesWarning" }.into());
    }

    let absolute = |path: PathBuf| std::path::absolute(Path::new(".").join(&path)).unwrap_or(path);
    settings.path =
        variable("PYTHONPATH").map(|list| env::split_paths(&list).map(absolute).collect()).unwrap_or_default();
    settings.library = variable("RVM_LIBRARY").map(PathBuf::from).map(absolute);
    settings.pycache_prefix = x_option("pycache_prefix")
        .or_else(|| text("PYTHONPYCACHEPREFIX"))
        .filter(|it| !it.is_empty())
        .map(PathBuf::from);
    let name = settings.executable.take().or_else(|| settings.original_argv.first().map(PathBuf::from));
    settings.executable = name.and_then(|name| locate(&name)).map(absolute).or_else(|| env::current_exe().ok());
    enter_virtual_environment(settings);
    Ok(())
}

/// Reads the `pyvenv.cfg` that is beside the executable or one folder up, if there is one.
pub fn enter_virtual_environment(settings: &mut Settings) -> Option<()> {
    let executable = settings.executable.as_deref()?;
    let read = |folder: &Path| Some((folder.to_owned(), std::fs::read(folder.join("pyvenv.cfg")).ok()?));
    let (prefix, configuration) = executable.ancestors().skip(1).take(2).find_map(read)?;
    let entry = |key: &str| {
        let values = configuration.split(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(key.as_bytes()));
        let mut values = values.filter_map(|rest| rest.trim_ascii_start().strip_prefix(b"="));
        values.next().map(|value| crate::os::path::from_bytes(value.trim_ascii()))
    };
    (settings.prefix, settings.home) = (Some(prefix), entry("home"));
    settings.base_executable =
        if executable.is_symlink() { crate::os::path::resolve(executable).ok() } else { entry("executable") };
    Some(())
}

/// Where the shell found the command. Links are not followed, since one may be a virtual environment's.
fn locate(name: &Path) -> Option<PathBuf> {
    if cfg!(windows) {
        // The name may lack its extension, and the search has rules of its own.
        return env::current_exe().ok();
    }
    if name.components().nth(1).is_some() {
        return Some(name.to_owned());
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}
