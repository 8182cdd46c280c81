//! Opening an extension's file, and seeing to it that the extension will bind to rvm.

use std::ffi::{CString, c_void};
use std::ptr::NonNull;

use super::diagnosis::{FREE_THREADED, tag_fault};
use super::{InitFunction, Loader, cannot_load, create_with, refuse, short_name};
use crate::object::state;
use crate::os::library::{self, Library};
use crate::prelude::*;
use crate::runtime::{audit, restriction};
use crate::types::codecs;

/// Why the host's own calls to the C API would go wrong, if they would.
pub fn host_fault() -> Option<String> {
    let is_ours = |name: &String| name.trim_start_matches('_').starts_with("Py") && other_python().is_none();
    let symbol = library::copied_symbols().into_iter().find(is_ours)?;
    Some(format!("the host was compiled without -fPIC, and so has a private copy of {symbol}: rebuild it with -fPIC"))
}

/// An address in rvm's own file, which no host can have a copy of.
fn own_address() -> usize {
    FREE_THREADED.as_ptr().addr()
}

/// The file of the Python that the process's global scope has before rvm, if it has one.
fn other_python() -> Option<Vec<u8>> {
    let file = library::file_of(Library::global().symbol(c"Py_GetCopyright")?.addr().get());
    file.filter(|file| Some(file) != library::file_of(own_address()).as_ref())
}

/// Why an extension would not bind to rvm, if it would not.
fn linking_fault() -> Option<String> {
    if super::has_libraries() {
        return None;
    }
    if let Some(file) = other_python() {
        return Some(format!("it would bind to another Python in this process, in {}", String::from_utf8_lossy(&file)));
    }
    library::make_global(own_address());
    match Library::global().symbol(c"PyLong_Type") {
        Some(_) => host_fault(),
        None => Some("the host does not export the Python C API: link it with -rdynamic, or use librvm.so".into()),
    }
}

/// What the loader's complaint of a missing symbol tells of the extension's build.
fn symbol_fault(complaint: &str) -> Option<&'static str> {
    match complaint.rsplit_once("undefined symbol: ")?.1 {
        "_Py_MergeZeroLocalRefcount" | "_Py_DecRefShared" | "PyUnstable_Module_SetGIL" => Some(FREE_THREADED),
        _ => None,
    }
}

fn c_text(bytes: Vec<u8>) -> PyResult<CString> {
    CString::new(bytes).map_err(|_| raise!(ValueError, "embedded null character"))
}

fn open(name: &Str, path: &Str) -> PyResult<Library> {
    let file = codecs::fs_encode(path)?;
    // A bare file name would be searched for among the system's libraries.
    let folder: &[u8] = if file.as_slice().contains(&b'/') { b"" } else { b"./" };
    let file = c_text([folder, file.as_slice()].concat())?;
    if let Some(reason) = tag_fault(&file.to_string_lossy()).or_else(linking_fault) {
        return Err(cannot_load(name, Some(path), &reason));
    }
    if library::is_truncated(&file) {
        return Err(cannot_load(name, Some(path), &format!("the file {path} is damaged: it has been cut short")));
    }
    // SAFETY: the script has asked for this library, and so trusts it.
    unsafe { Library::open(&file, state::<Loader>().flags.get()) }.or_else(|complaint| {
        let complaint = codecs::fs_decode(&complaint)?;
        Err(match symbol_fault(&complaint.to_string()) {
            Some(reason) => cannot_load(name, Some(path), &format!("{reason} ({complaint})")),
            None => refuse(&complaint, name, Some(path)),
        })
    })
}

/// Loads the library that a spec names, and has it create its module.
pub fn create(spec: &Object) -> PyResult<Owned> {
    let (name, path) = (spec.get_attr(name!("name"))?, spec.get_attr(name!("origin"))?);
    let (name, path) = (name.extract::<&Str>()?, path.extract::<&Str>()?);
    name.to_c_str()?;
    restriction::forbid_import(name)?;
    audit("import", || (name, path, (), (), ()))?;
    let library = open(name, path)?;
    let short = short_name(name.to_str()?);
    let symbol = match short.is_ascii() {
        true => format!("PyInit_{short}"),
        false => {
            let encoded = codecs::encode(&*Str::new(short)?, "punycode", "strict")?;
            format!("PyInitU_{}", String::from_utf8_lossy(encoded.as_slice()))
        }
    };
    let Some(init) = library.symbol(&c_text(symbol.replace('-', "_").into_bytes())?) else {
        let message = Str::format(format_args!("dynamic module does not define module export function ({symbol})"))?;
        return Err(refuse(&message, name, Some(path)));
    };
    // SAFETY: a symbol of that name is such a function.
    create_with(unsafe { std::mem::transmute::<NonNull<c_void>, InitFunction>(init) }, spec, name, Some(path))
}
