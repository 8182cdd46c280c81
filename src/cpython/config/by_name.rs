//! `PyInitConfig`: an opaque configuration whose options are set by name.

use std::ffi::{CString, OsString};
use std::ptr::{self, NonNull};

use super::options::Place;
use super::wide::{WideList, WideString};
use super::{Config, Options, PreConfig, read_arguments, system_text};
use crate::cpython::convert::terminated_copy;
use crate::cpython::import::PyImport_AppendInittab;
use crate::cpython::lifecycle;
use crate::cpython::prelude::*;
use crate::os;
use crate::runtime::extensions::InitFunction;

pub struct InitConfig {
    options: Options,
    modules: Vec<(CString, InitFunction)>,
    error: Option<CString>,
    exit_code: Option<i32>,
}

impl InitConfig {
    /// Runs `work` on an option, and keeps its complaint as the error.
    fn with_option(&mut self, name: Option<&CStr>, work: impl FnOnce(Place<'_>) -> Result<(), &str>) -> Option<()> {
        let place = name.and_then(|name| self.options.place(name.to_str().ok()?));
        let outcome = place.map_or(Err("unknown config option name"), work);
        outcome.map_err(|complaint| self.error = CString::new(complaint).ok()).ok()
    }
}

const NOT_NUMBER: &str = "config option type is not int";
const NOT_TEXT: &str = "config option type is not string";
const NOT_LIST: &str = "config option type is not string list";

/// A copy for the caller to `free`.
fn c_copy(text: OsString) -> Option<NonNull<u8>> {
    terminated_copy(|size| os::memory::allocate(size, false), text.into_encoded_bytes().into_iter())
}

#[export]
fn PyInitConfig_Create() -> *mut InitConfig {
    let options = Options { config: Config::isolated(), early: PreConfig::isolated() };
    Box::into_raw(Box::new(InitConfig { options, modules: Vec::new(), error: None, exit_code: None }))
}

#[export]
unsafe fn PyInitConfig_Free(config: *mut InitConfig) {
    if !config.is_null() {
        // SAFETY: it is from `PyInitConfig_Create`.
        drop(unsafe { Box::from_raw(config) });
    }
}

#[export]
unsafe fn PyInitConfig_GetError(config: &mut InitConfig, out: *mut *const c_char) -> bool {
    // SAFETY: `out` is writable.
    unsafe { store(out, config.error.as_deref().map_or(ptr::null(), CStr::as_ptr)) };
    config.error.is_some()
}

#[export]
unsafe fn PyInitConfig_GetExitCode(config: &mut InitConfig, out: *mut i32) -> bool {
    // SAFETY: `out` is writable.
    config.exit_code.inspect(|&code| unsafe { store(out, code) }).is_some()
}

#[export]
fn PyInitConfig_HasOption(config: &mut InitConfig, name: Option<&CStr>) -> bool {
    name.and_then(|name| config.options.place(name.to_str().ok()?)).is_some()
}

#[export]
unsafe fn PyInitConfig_GetInt(config: &mut InitConfig, name: Option<&CStr>, out: *mut i64) -> Option<()> {
    config.with_option(name, |place| {
        let value = match place {
            Place::Switch(number) | Place::Number(number) => i64::from(*number),
            Place::Seed(seed) => i64::try_from(*seed).map_err(|_| "config option value doesn't fit into int64_t")?,
            _ => return Err(NOT_NUMBER),
        };
        // SAFETY: `out` is writable.
        unsafe { store(out, value) };
        Ok(())
    })
}

#[export]
fn PyInitConfig_SetInt(config: &mut InitConfig, name: Option<&CStr>, value: i64) -> Option<()> {
    config.with_option(name, |place| {
        const OUT_OF_RANGE: &str = "config option value doesn't fit into its type";
        match place {
            Place::Switch(number) | Place::Number(number) => *number = value.try_into().map_err(|_| OUT_OF_RANGE)?,
            Place::Seed(seed) => *seed = value.try_into().map_err(|_| OUT_OF_RANGE)?,
            _ => return Err(NOT_NUMBER),
        }
        Ok(())
    })?;
    config.options.config.use_hash_seed |= i32::from(name == Some(c"hash_seed"));
    Some(())
}

#[export]
unsafe fn PyInitConfig_GetStr(
    config: &mut InitConfig,
    name: Option<&CStr>,
    out: *mut Option<NonNull<u8>>,
) -> Option<()> {
    config.with_option(name, |place| {
        let Place::Text(text) = place else { return Err(NOT_TEXT) };
        // SAFETY: `out` is writable.
        unsafe { store(out, text.get().and_then(c_copy)) };
        Ok(())
    })
}

#[export]
fn PyInitConfig_SetStr(config: &mut InitConfig, name: Option<&CStr>, value: Option<&CStr>) -> Option<()> {
    config.with_option(name, |place| {
        let Place::Text(text) = place else { return Err(NOT_TEXT) };
        *text = WideString::new(value.map(system_text));
        Ok(())
    })
}

#[export]
unsafe fn PyInitConfig_GetStrList(
    config: &mut InitConfig,
    name: Option<&CStr>,
    count: *mut isize,
    out: *mut NonNull<Option<NonNull<u8>>>,
) -> Option<()> {
    config.with_option(name, |place| {
        let Place::List(list) = place else { return Err(NOT_LIST) };
        let copies = terminated_copy(|size| os::memory::allocate(size, false), list.get().into_iter().map(c_copy));
        // SAFETY: both are writable.
        unsafe {
            store(out, copies.ok_or("memory allocation failed")?);
            store(count, list.len() as isize);
        }
        Ok(())
    })
}

#[export]
unsafe fn PyInitConfig_FreeStrList(count: usize, texts: *mut *mut u8) {
    // SAFETY: the list is from `PyInitConfig_GetStrList`.
    unsafe {
        (0..count).for_each(|index| os::memory::free(*texts.add(index)));
        os::memory::free(texts.cast());
    }
}

#[export]
unsafe fn PyInitConfig_SetStrList(
    config: &mut InitConfig,
    name: Option<&CStr>,
    count: isize,
    texts: *const *const c_char,
) -> Option<()> {
    config.with_option(name, |place| {
        let Place::List(list) = place else { return Err(NOT_LIST) };
        // SAFETY: there are that many strings.
        *list = WideList::new(unsafe { read_arguments(texts, count) });
        Ok(())
    })?;
    config.options.config.module_search_paths_set |= i32::from(name == Some(c"module_search_paths"));
    Some(())
}

#[export]
fn PyInitConfig_AddModule(config: &mut InitConfig, name: Option<&CStr>, init: Callback<InitFunction>) -> Option<()> {
    config.modules.push((name?.to_owned(), init.0?));
    Some(())
}

#[export]
fn Py_InitializeFromInitConfig(config: &mut InitConfig) -> Option<()> {
    config.modules.drain(..).try_for_each(|(name, init)| PyImport_AppendInittab(Some(&name), Callback(Some(init))))?;
    let Err(status) = lifecycle::initialize(config.options.clone()) else { return Some(()) };
    config.exit_code = status.exit_code();
    let exit = || CString::new(format!("exit code {}", status.exit_code()?)).ok();
    config.error = status.message().map(CStr::to_owned).or_else(exit);
    None
}
