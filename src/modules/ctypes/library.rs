//! Shared libraries, by their handles.

use std::ffi::CStr;

use super::Ctypes;
use super::memory::Address;
use crate::modules::arguments::{Decoded, SystemText};
use crate::object::allow_threads;
use crate::os::library::{self, Library};
use crate::prelude::*;
use crate::runtime::audit;

fn complain(class: &Type, message: &[u8]) -> Raised {
    Decoded(message).into_py().map_or_else(|raised| raised, |message| class.raise(&[&message]))
}

fn open_library(handle: Address) -> Library {
    // SAFETY: on the script's word.
    unsafe { Library::from_handle(handle.as_ptr()) }
}

/// The handle of a `CDLL`.
pub fn handle_of(dll: &Object) -> PyResult<Address> {
    match dll.get_attr(name!("_handle"))? {
        handle if handle.is_a::<Int>() => handle.extract(),
        _ => Err(raise!(TypeError, "the _handle attribute of the DLL object must be an integer")),
    }
}

/// The address of an export. `error` is raised if there is none, and `kind` says what was looked for.
pub fn symbol(handle: Address, name: &CStr, error: &Type, kind: &str) -> PyResult<Address> {
    library::take_error();
    match open_library(handle).symbol(name).ok_or_else(library::take_error) {
        Ok(found) => Ok(Address::of(found.as_ptr())),
        Err(Some(message)) => Err(complain(error, &message)),
        Err(None) => Err(error.raise_message(format_args!("{kind} '{}' not found", name.to_string_lossy()))),
    }
}

#[methods(LIBRARIES)]
impl Ctypes {
    /// Loads a shared library, and returns its handle. The name None stands for the program itself.
    #[function]
    fn dlopen(name: &Object, #[default(library::LOCAL)] flag: i32) -> PyResult<Address> {
        let path = name.unless_none().map(Object::extract::<SystemText>).transpose()?;
        audit("ctypes.dlopen", || (name,))?;
        let (path, flags) = (path.as_ref().map_or(c"", |path| &path.0), flag | library::DEFAULT_FLAGS);
        // SAFETY: on the script's word.
        let opened =
            allow_threads(|| unsafe { Library::open(path, flags) }.map(|library| Address::of(library.handle())));
        opened.map_err(|message| complain(exc::OSError, &message))
    }

    /// Gives up a handle, which may unload its library.
    #[function]
    fn dlclose(handle: Address) -> PyResult<()> {
        // SAFETY: on the script's word.
        unsafe { open_library(handle).close() }.map_err(|message| complain(exc::OSError, &message))
    }

    /// The address of something that a library exports.
    #[function]
    fn dlsym(handle: Address, name: &CStr) -> PyResult<Address> {
        audit("ctypes.dlsym/handle", || (handle, Decoded(name.to_bytes())))?;
        symbol(handle, name, exc::OSError, "symbol")
    }

    /// The paths of the loaded libraries. The first stands for the program, and is empty.
    #[function]
    fn dllist() -> PyResult<Owned<List>> {
        List::collect(library::loaded().into_iter().map(Decoded))
    }
}
