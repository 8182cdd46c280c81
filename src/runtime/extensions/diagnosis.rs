//! Why an extension cannot be loaded, in words that its user can act on.

use crate::os::library::{self, Library};
use crate::runtime::PYTHON_VERSION;

pub(super) const FREE_THREADED: &str = "it was built for free-threaded Python, and rvm needs the ordinary build";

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
pub(super) fn linking_fault() -> Option<String> {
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

/// What is wrong with a file whose name has the tag of another Python.
pub fn tag_fault(file: &str) -> Option<String> {
    let [major, minor, _] = PYTHON_VERSION;
    let tag = file.rsplit('/').next()?.strip_suffix(".so")?.rsplit_once('.')?.1;
    let (build, platform) = tag.strip_prefix("cpython-")?.split_once('-')?;
    let version = build.trim_end_matches(char::is_alphabetic);
    match version.split_at_checked(1)? {
        (first, rest) if version != format!("{major}{minor}") => {
            Some(format!("it was built for Python {first}.{rest}, and rvm is Python {major}.{minor}"))
        }
        _ if build.contains('t') => Some(FREE_THREADED.into()),
        _ if platform != "x86_64-linux-gnu" => Some(format!("it was built for {platform}")),
        _ => None,
    }
}

/// What the loader's complaint of a missing symbol tells of the extension's build.
pub(super) fn symbol_fault(complaint: &str) -> Option<&'static str> {
    match complaint.rsplit_once("undefined symbol: ")?.1 {
        "_Py_MergeZeroLocalRefcount" | "_Py_DecRefShared" | "PyUnstable_Module_SetGIL" => Some(FREE_THREADED),
        _ => None,
    }
}
