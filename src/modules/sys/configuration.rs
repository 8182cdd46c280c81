//! The attributes of `sys` that come from the instance's settings.

use std::path::Path;

use crate::prelude::*;
use crate::runtime::settings;
use crate::types::codecs::fs_decode_os;
use crate::types::{int, str::hash};

struct_sequence! {
    /// The switches that the instance started with.
    Flags "sys.flags" [
        debug inspect interactive optimize dont_write_bytecode no_user_site no_site ignore_environment verbose
        bytes_warning quiet hash_randomization isolated dev_mode utf8_mode warn_default_encoding safe_path
        int_max_str_digits
    ] [gil thread_inherit_context context_aware_warnings] flags(DISALLOW_INSTANTIATION)
}

pub(super) fn flags() -> PyResult<Owned> {
    let (flags, number) = (&settings().flags, u8::from);
    Flags::new(values![
        flags.debug,
        flags.inspect,
        flags.interactive,
        flags.optimize,
        number(flags.dont_write_bytecode),
        number(flags.no_user_site),
        number(!flags.site),
        number(!flags.use_environment),
        flags.verbose,
        flags.bytes_warning,
        flags.quiet,
        number(hash::is_randomized()),
        number(flags.isolated),
        flags.dev_mode,
        number(flags.utf8_mode),
        number(flags.warn_default_encoding),
        flags.safe_path,
        int::digit_limit(),
        1,
        number(flags.thread_inherit_context),
        number(flags.context_aware_warnings)
    ])
}

pub(super) fn add(module: &Module) -> PyResult<()> {
    let settings = settings();
    module.add("flags", flags())?;
    module.add(
        "argv",
        if settings.argv.is_empty() {
            List::collect([""])
        } else {
            List::collect(settings.argv.iter().map(fs_decode_os))
        },
    )?;
    module.add("orig_argv", List::collect(settings.original_argv.iter().map(fs_decode_os)))?;
    module.add("warnoptions", List::collect(settings.warning_options.iter().map(fs_decode_os)))?;
    let x_options = Dict::new()?;
    settings.x_options.iter().try_for_each(|option| crate::runtime::startup::add_x_option(&x_options, option))?;
    module.add("_xoptions", x_options)?;
    module.add("dont_write_bytecode", settings.flags.dont_write_bytecode)?;
    module.add("pycache_prefix", settings.pycache_prefix.as_ref().map(fs_decode_os))?;

    let library = settings.library.as_deref().unwrap_or(Path::new(rvm_stdlib::ROOT));
    let base = library.ancestors().nth(crate::os::facts::LIBRARY_DEPTH).unwrap_or(library);
    let (prefix, executable) =
        (settings.prefix.as_deref().unwrap_or(base), settings.executable.as_deref().unwrap_or(Path::new("")));
    let places = [
        ("_stdlib_dir", library),
        ("base_prefix", base),
        ("base_exec_prefix", base),
        ("prefix", prefix),
        ("exec_prefix", prefix),
    ];
    let original = settings.base_executable.as_deref().unwrap_or(executable);
    for (name, place) in places.into_iter().chain([("executable", executable), ("_base_executable", original)]) {
        module.add(name, fs_decode_os(place))?;
    }
    module.add("_home", settings.home.as_ref().map(fs_decode_os))?;
    // rvm's own Python modules are embedded, whichever library is in use.
    let libraries = settings.library.as_deref().into_iter().chain([Path::new(rvm_stdlib::ROOT)]);
    module.add("path", List::collect(settings.path.iter().map(AsRef::as_ref).chain(libraries).map(fs_decode_os)))?;
    module.add("path_importer_cache", Dict::new())?;
    ["meta_path", "path_hooks"].into_iter().try_for_each(|name| module.add(name, List::new()))
}
