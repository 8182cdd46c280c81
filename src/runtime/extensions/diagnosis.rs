//! Why an extension cannot be loaded, in words that its user can act on.

use crate::runtime::PYTHON_VERSION;

pub(super) const FREE_THREADED: &str = "it was built for free-threaded Python, and rvm needs the ordinary build";
pub(super) const NOT_ON_WINDOWS: &str = "rvm cannot load extension modules on Windows yet";

/// What is wrong with a file whose name has the tag of another Python.
pub fn tag_fault(file: &str) -> Option<String> {
    if cfg!(windows) {
        return file.ends_with(".pyd").then(|| NOT_ON_WINDOWS.into());
    }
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
