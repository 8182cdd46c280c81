//! `PyConfig_Get` and `PyConfig_Set`: the options of the instance that is running.

use std::cell::OnceCell;

use super::options::Place;
use super::wide::WideString;
use super::{Config, Options, legacy};
use crate::cpython::prelude::*;
use crate::object::{set_state, state};
use crate::runtime::{Settings, audit, required_sys_attribute, settings, startup};
use crate::types::{FrozenSet, codecs, int};

/// What the host started the instance with, if that was through this API.
#[derive(Default)]
struct Given(OnceCell<Options>);

pub fn activate(options: Options) {
    set_state(Given(options.into()));
    legacy::publish_flags(&current().config);
}

fn current() -> Options {
    let (settings, given) = (settings(), state::<Given>());
    let by_default = || if settings.owns_process { Config::python() } else { Config::isolated() }.with_preconfig();
    let mut options = given.0.get_or_init(by_default).clone();
    options.config.adopt(&settings);
    options.config.int_max_str_digits = int::digit_limit() as i32;
    options.early.utf8_mode = settings.flags.utf8_mode.into();
    let name = options.config.program_name.get().or_else(|| settings.original_argv.first().cloned());
    options.config.program_name = WideString::new(name.or_else(|| Some("rvm".into())));
    options
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    TextOrNone,
    List,
    Dict,
}

/// The attribute of `sys` that holds an option, and what it may be.
fn attribute_of(option: &str) -> Option<(&str, Kind)> {
    Some(match option {
        "argv" | "orig_argv" | "warnoptions" => (option, Kind::List),
        "module_search_paths" => ("path", Kind::List),
        "base_exec_prefix" | "base_prefix" | "exec_prefix" | "executable" | "prefix" | "pycache_prefix" => {
            (option, Kind::TextOrNone)
        }
        "base_executable" => ("_base_executable", Kind::TextOrNone),
        "stdlib_dir" => ("_stdlib_dir", Kind::TextOrNone),
        "platlibdir" => (option, Kind::Text),
        "xoptions" => ("_xoptions", Kind::Dict),
        _ => return None,
    })
}

fn unknown(name: &str) -> Raised {
    raise!(ValueError, "unknown config option name: {name}")
}

#[export]
pub(super) fn PyConfig_Get(name: &str) -> PyResult<Owned> {
    if let Some((attribute, _)) = attribute_of(name) {
        return required_sys_attribute(&*Str::interned(attribute)?);
    }
    if name == "write_bytecode" {
        return (!required_sys_attribute(name!("dont_write_bytecode"))?.is_true()?).into_py();
    }
    match current().place(name).ok_or_else(|| unknown(name))? {
        Place::Switch(switch) => (*switch > 0).into_py(),
        Place::Number(number) => (*number).into_py(),
        Place::Seed(seed) => (*seed).into_py(),
        Place::Text(text) => text.get().map(codecs::fs_decode_os).into_py(),
        Place::List(list) => List::collect(list.get().into_iter().map(codecs::fs_decode_os)).into_py(),
    }
}

#[export]
unsafe fn PyConfig_GetInt(name: &str, out: *mut i32) -> PyResult<()> {
    // SAFETY: `out` is writable.
    PyConfig_Get(name)?.extract().map(|value| unsafe { store(out, value) })
}

#[export]
fn PyConfig_Names() -> PyResult<Owned> {
    let names = List::collect(current().places().map(|(name, _)| name))?;
    FrozenSet::of_items(&names).into_py()
}

fn check_kind(kind: Kind, value: &Object) -> PyResult<()> {
    let is_entry = |(key, value): (Owned, Owned)| key.is_a::<Str>() && (value.is_a::<Str>() || value.is_a::<Bool>());
    let (fits, expected) = match kind {
        Kind::Text => (value.is_a::<Str>(), "str"),
        Kind::TextOrNone => (value.is_a::<Str>() || value.is_none(), "str or None"),
        Kind::List => (value.downcast::<List>().is_some_and(|it| it.iter().all(|it| it.is_a::<Str>())), "list[str]"),
        Kind::Dict => (value.downcast::<Dict>().is_some_and(|it| it.entries().all(is_entry)), "dict[str, str | bool]"),
    };
    if fits { Ok(()) } else { Err(raise!(TypeError, "expected {expected}, got {}", value.type_name())) }
}

fn change(settings: &mut Settings, name: &str, value: &Object) -> PyResult<()> {
    let number = || {
        check_int(value)?;
        u32::try_from(value.extract::<i32>()?).map_err(|_| raise!(ValueError, "value must be >= 0"))
    };
    let (level, switch) = (|| number().map(|it| it.min(255) as u8), || number().map(|it| it != 0));
    let flags = &mut settings.flags;
    match name {
        "bytes_warning" => flags.bytes_warning = level()?,
        "optimization_level" => flags.optimize = level()?,
        "verbose" => flags.verbose = level()?,
        "inspect" => flags.inspect = switch()?.into(),
        "interactive" => flags.interactive = switch()?.into(),
        "parser_debug" => flags.debug = switch()?.into(),
        "quiet" => flags.quiet = switch()?.into(),
        "use_environment" => flags.use_environment = switch()?,
        "write_bytecode" => {
            flags.dont_write_bytecode = !switch()?;
            startup::sys()?.set_str("dont_write_bytecode", flags.dont_write_bytecode)?;
        }
        "cpu_count" => {
            settings.cpu_count =
                check_int(value).and_then(|()| value.extract()).map(|it| Some(it).filter(|&it| it > 0))?
        }
        "int_max_str_digits" => {
            check_int(value)?;
            required_sys_attribute(name!("set_int_max_str_digits"))?.call(&[value])?;
        }
        _ if current().place(name).is_none() => return Err(unknown(name)),
        _ => return Err(raise!(ValueError, "cannot set read-only option {name}")),
    }
    Ok(())
}

fn check_int(value: &Object) -> PyResult<()> {
    if value.is_a::<Int>() { Ok(()) } else { Err(raise!(TypeError, "expected int or bool, got {}", value.type_name())) }
}

#[export]
fn PyConfig_Set(name: &str, value: &Object) -> PyResult<()> {
    audit("cpython.PyConfig_Set", || (name, value))?;
    if let Some((attribute, kind)) = attribute_of(name).filter(|_| name != "orig_argv") {
        return check_kind(kind, value).and_then(|()| startup::sys()?.set_str(attribute, value));
    }
    let mut changed = Settings::clone(&settings());
    change(&mut changed, name, value)?;
    set_state(changed);
    legacy::publish_flags(&current().config);
    startup::renew_sys(["flags"])
}
