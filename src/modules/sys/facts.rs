//! The attributes of `sys` that are the same in every instance.

use crate::os::facts::{LIBRARY_FOLDER, PLATFORM, THREADS};
use crate::prelude::*;
use crate::types::int::{DEFAULT_DIGIT_LIMIT, LEAST_DIGIT_LIMIT};
use crate::types::{FrozenSet, SimpleNamespace};

/// Standard modules that this build may not have. Tools that sort imports need the same names everywhere.
const ABSENT_MODULES: &str = "_bz2 _ctypes _curses _curses_panel _dbm _elementtree _gdbm _hashlib _interpchannels \
    _interpqueues _interpreters _lzma _overlapped _remote_debugging _scproxy _sqlite3 _ssl _tkinter _winapi _wmi _zstd \
    curses ensurepip idlelib msvcrt nt pyexpat readline tkinter turtle turtledemo winreg winsound _multiprocessing \
    _posixshmem _posixsubprocess fcntl grp mmap posix pwd resource syslog termios";
const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");

struct_sequence! {
    /// The version of Python.
    VersionInfo "sys.version_info" [major minor micro releaselevel serial] [] flags(DISALLOW_INSTANTIATION)
}

struct_sequence! {
    /// The range and precision of floats.
    FloatInfo "sys.float_info" [max max_exp max_10_exp min min_exp min_10_exp dig mant_dig epsilon radix rounds] []
}

struct_sequence! {
    /// How integers are stored and converted.
    IntInfo "sys.int_info" [bits_per_digit sizeof_digit default_max_str_digits str_digits_check_threshold] []
}

struct_sequence! {
    /// How numbers and strings are hashed.
    HashInfo "sys.hash_info" [width modulus inf nan imag algorithm hash_bits seed_bits cutoff] []
}

struct_sequence! {
    /// What threads are made of.
    ThreadInfo "sys.thread_info" [name lock version] []
}

pub fn float_info() -> PyResult<Owned> {
    FloatInfo::new(values![
        f64::MAX,
        f64::MAX_EXP,
        f64::MAX_10_EXP,
        f64::MIN_POSITIVE,
        f64::MIN_EXP,
        f64::MIN_10_EXP,
        f64::DIGITS,
        f64::MANTISSA_DIGITS,
        f64::EPSILON,
        f64::RADIX,
        1
    ])
}

pub fn int_info() -> PyResult<Owned> {
    IntInfo::new(values![30, size_of::<u32>(), DEFAULT_DIGIT_LIMIT, LEAST_DIGIT_LIMIT])
}

pub(super) fn add(module: &Module) -> PyResult<()> {
    let [major, minor, micro] = crate::runtime::PYTHON_VERSION;
    let version = VersionInfo::new(values![major, minor, micro, "final", 0])?;
    let hexversion = major << 24 | minor << 16 | micro << 8 | 0xf0;
    let implementation = Dict::new()?;
    implementation.set_str("name", "cpython")?;
    implementation.set_str("cache_tag", &*crate::runtime::CACHE_TAG.to_string_lossy())?;
    implementation.set_str("version", &version)?;
    implementation.set_str("hexversion", hexversion)?;
    implementation.set_str("supports_isolated_interpreters", false)?;
    implementation.set_str("_rvm_version", OWN_VERSION)?;
    module
        .add("implementation", SimpleNamespace::type_object().call_unpacked(Tuple::empty(), Some(&implementation)))?;
    module.add("version", crate::runtime::version_text())?;
    module.add("version_info", version)?;
    module.add("hexversion", hexversion)?;
    module.add("api_version", 1013)?;
    module.add("copyright", crate::runtime::COPYRIGHT)?;
    module.add("_git", ("CPython", "", ""))?;
    let texts = [
        ("platform", PLATFORM),
        ("byteorder", "little"),
        ("platlibdir", LIBRARY_FOLDER),
        ("float_repr_style", "short"),
    ];
    texts.into_iter().chain([("_framework", "")]).try_for_each(|(name, text)| module.add(name, text))?;
    module.add("maxsize", isize::MAX)?;
    module.add("maxunicode", u32::from(char::MAX))?;
    module.add("float_info", float_info())?;
    module.add("int_info", int_info())?;
    module.add(
        "hash_info",
        HashInfo::new(values![64, (1_u64 << 61) - 1, 314_159, 0, 1_000_003, "siphash13", 64, 128, 0]),
    )?;
    module.add("thread_info", ThreadInfo::new(values![THREADS.0, THREADS.1, ()]))?;
    let native: Vec<_> = crate::modules::REGISTRY.iter().map(|module| module.name).collect();
    let of_host = crate::runtime::extensions::BuiltIn::all().map(|entry| entry.name());
    let mut built_in: Vec<_> = native.iter().copied().chain(of_host).collect();
    built_in.sort_unstable();
    module.add("builtin_module_names", Tuple::try_collect(built_in))?;
    let is_standard = |name: &&str| !name.contains(['.', '-']) && !name.starts_with("_rvm") && !name.contains("hello");
    let embedded = rvm_stdlib::MODULES.iter().map(|module| module.name).chain(ABSENT_MODULES.split_whitespace());
    let frozen = crate::runtime::library::Frozen::OWN.iter().map(|frozen| frozen.name);
    let all = List::collect(native.into_iter().chain(embedded).chain(frozen).filter(is_standard))?;
    module.add("stdlib_module_names", Object::call(FrozenSet::type_object(), &[&all]))
}
