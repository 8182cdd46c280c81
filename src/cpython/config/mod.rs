//! `initconfig.h` and `pydebug.h`: the ways in which a host that was written for CPython configures it.

mod by_name;
pub mod legacy;
mod options;
mod running;
mod status;
pub mod wide;

use std::ffi::OsString;
use std::sync::Mutex;

pub use options::{Config, Options, PreConfig};
pub use running::activate;
pub use status::Status;

use self::options::Place;
use self::wide::{WideList, WideString};
use super::convert::FromC;
use super::prelude::*;
use crate::object::rows;
use crate::os::{self, locked};

/// What `Py_PreInitialize` was given.
static EARLY: Mutex<Option<PreConfig>> = Mutex::new(None);

macro_rules! host_structs {
    ($($name:ty),*) => {$(
        impl FromC for &mut $name {
            type Raw = *mut $name;

            unsafe fn from_c(raw: Self::Raw) -> PyResult<Self> {
                // SAFETY: as the caller promises.
                unsafe { raw.as_mut() }.ok_or(Raised)
            }
        }
    )*};
}

host_structs!(Config, PreConfig, WideString, WideList, by_name::InitConfig);

impl Config {
    pub fn with_preconfig(&self) -> Options {
        Options { config: self.clone(), early: locked(&EARLY).clone().unwrap_or_else(|| self.implied_preconfig()) }
    }
}

pub fn forget_preconfig() {
    locked(&EARLY).take();
}

fn system_text(text: &CStr) -> OsString {
    os::path::from_bytes(text.to_bytes()).into()
}

/// # Safety
/// `items` is null or starts `count` C strings.
pub unsafe fn read_arguments(items: *const *const c_char, count: isize) -> Vec<OsString> {
    // SAFETY: as the caller promises.
    unsafe {
        let given = rows(items).take(count.max(0) as usize).filter(|text| !text.is_null());
        given.map(|&text| system_text(CStr::from_ptr(text))).collect()
    }
}

macro_rules! initializers {
    ($($function:ident $name:ident::$preset:ident,)*) => {$(
        #[export]
        unsafe fn $function(out: *mut $name) {
            // SAFETY: `out` is writable.
            unsafe { store(out, $name::$preset()) }
        }
    )*};
}

initializers! {
    PyPreConfig_InitPythonConfig PreConfig::python,
    PyPreConfig_InitIsolatedConfig PreConfig::isolated,
    PyConfig_InitPythonConfig Config::python,
    PyConfig_InitIsolatedConfig Config::isolated,
}

#[export]
fn Py_PreInitialize(early: &mut PreConfig) -> Status {
    locked(&EARLY).get_or_insert_with(|| early.clone());
    Status::OK
}

/// All that the arguments could say is read from those of the `PyConfig`.
#[export]
fn Py_PreInitializeFromArgs(early: &mut PreConfig) -> Status {
    Py_PreInitialize(early)
}

#[export]
fn Py_PreInitializeFromBytesArgs(early: &mut PreConfig) -> Status {
    Py_PreInitialize(early)
}

#[export]
fn PyConfig_Clear(config: &mut Config) {
    config.module_search_paths_set = 0;
    config.places().for_each(|(_, place)| match place {
        Place::Text(text) => *text = WideString::default(),
        Place::List(list) => *list = WideList::default(),
        _ => {}
    });
}

#[export]
fn PyConfig_Read(config: &mut Config) -> Result<(), Status> {
    let (settings, program) = config.resolve(&config.with_preconfig().early)?;
    config.adopt(&settings);
    config.adopt_program(&program);
    Ok(())
}

#[export]
unsafe fn PyConfig_SetString(_config: *mut Config, option: &mut WideString, text: *const u32) -> Status {
    // SAFETY: the text is null or ends with a NUL.
    *option = WideString::new(unsafe { wide::read(text) });
    Status::OK
}

#[export]
fn PyConfig_SetBytesString(_config: *mut Config, option: &mut WideString, text: Option<&CStr>) -> Status {
    *option = WideString::new(text.map(system_text));
    Status::OK
}

#[export]
unsafe fn PyConfig_SetWideStringList(
    _config: *mut Config,
    option: &mut WideList,
    count: isize,
    items: *const *const u32,
) -> Status {
    // SAFETY: there are that many strings.
    *option = WideList::new(unsafe { wide::read_all(items, count) });
    Status::OK
}

#[export]
unsafe fn PyConfig_SetArgv(config: &mut Config, count: isize, items: *const *const u32) -> Status {
    // SAFETY: there are that many strings.
    config.argv = WideList::new(unsafe { wide::read_all(items, count) });
    Status::OK
}

#[export]
unsafe fn PyConfig_SetBytesArgv(config: &mut Config, count: isize, items: *const *const c_char) -> Status {
    // SAFETY: there are that many strings.
    config.argv = WideList::new(unsafe { read_arguments(items, count) });
    Status::OK
}

#[export]
unsafe fn PyWideStringList_Insert(list: &mut WideList, index: isize, item: *const u32) -> Result<(), Status> {
    let index = usize::try_from(index).map_err(|_| Status::error("PyWideStringList_Insert index must be >= 0"))?;
    // SAFETY: the text is null or ends with a NUL.
    list.insert(index, unsafe { wide::read(item) }.ok_or_else(|| Status::error("the item is NULL"))?);
    Ok(())
}

#[export]
unsafe fn PyWideStringList_Append(list: &mut WideList, item: *const u32) -> Result<(), Status> {
    // SAFETY: as the caller promises.
    unsafe { PyWideStringList_Insert(list, isize::MAX, item) }
}
