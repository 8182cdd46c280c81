//! Why an extension cannot be loaded, in words that its user can act on.

use crate::os::library::{self, Library};
use crate::prelude::*;
use crate::runtime::{PYTHON_VERSION, importing, sys_attribute};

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
pub(super) fn tag_fault(file: &str) -> Option<String> {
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

/// Tells of a file that would be the missing module `name`, had it been built for this Python. It looks only at the
/// listings that the search has left in the finders.
pub fn near_miss(name: &str) -> PyResult<Option<String>> {
    let (package, short) = name.rsplit_once('.').map_or((None, name), |(package, short)| (Some(package), short));
    let folders = match package {
        Some(package) => importing::loaded(&*Str::new(package)?).map_or(Ok(None), |it| it.find_attr(name!("__path__"))),
        None => sys_attribute(name!("path")),
    }?;
    let (Some(folders), Some(finders)) = (folders, sys_attribute(name!("path_importer_cache"))?) else {
        return Ok(None);
    };
    let start = format!("{short}.cpython-");
    for folder in folders.iterate()? {
        let mut folder = folder?;
        if folder.exact::<Str>().is_some_and(Str::is_empty) {
            let current = std::env::current_dir().unwrap_or_default();
            folder = crate::types::codecs::fs_decode(current.as_os_str().as_encoded_bytes())?.into_object();
        }
        let Some(finder) = finders.find_item(&folder)? else { continue };
        let Some(files) = finder.find_attr(name!("_path_cache"))? else { continue };
        for file in files.iterate()? {
            let file = file?;
            let file = file.exact::<Str>().and_then(Str::as_ascii).filter(|file| file.starts_with(&start));
            if let Some((file, fault)) = file.and_then(|file| Some((file, tag_fault(file)?))) {
                return Ok(Some(format!("{}/{file} is there, but {fault}", folder.str()?)));
            }
        }
    }
    Ok(None)
}

/// Adds the [`near_miss`] of a module, if it has one, to the message of the `ImportError` that says it is missing.
pub fn explain_absence(error: &BaseException, name: &str) {
    let explain = || {
        let Some(cause) = near_miss(name)? else { return Ok(()) };
        let message = Str::format(format_args!("{}: {cause}", error.get_attr(name!("msg"))?.str()?))?;
        error.set_attr(name!("msg"), &message)?;
        error.set_attr(name!("args"), &*Tuple::new(&[&message])?)
    };
    explain().unwrap_or_else(Raised::clear);
}

struct Search;

#[derive(Default)]
struct Original(Field);

#[module(name = "_frozen_importlib")]
impl Search {
    /// Finds and loads a module whose lock is held. If there is none, it tells of a file that is for another Python.
    #[function]
    fn _find_and_load_unlocked(name: &Object, import_: &Object) -> PyResult<Owned> {
        crate::object::state::<Original>().0.get_or_none().call(&[name, import_]).map_err(|raised| {
            let error = raised.take();
            let is_missing = error.class().is(exc::ModuleNotFoundError)
                && error.get_attr(name!("name")).map_err(Raised::clear).is_ok_and(|missing| missing.is(name));
            if let Some(name) = name.exact::<Str>().and_then(Str::as_ascii).filter(|_| is_missing) {
                explain_absence(&error, name);
            }
            error.restore()
        })
    }
}

/// Puts [`explain_absence`] at the one place where importlib gives up, which `import` and `import_module` share.
pub fn watch_searches(importlib: &Object) -> PyResult<()> {
    let name = name!("_find_and_load_unlocked");
    crate::object::state::<Original>().0.set(importlib.get_attr(name)?);
    importlib.set_attr(name, &*Module::of_native(&Search::DEFINITION)?.get_attr(name)?)
}
