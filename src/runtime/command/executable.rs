//! Where the executable is, and the virtual environment that it may be in.

use std::env;
use std::path::{Path, PathBuf};

use crate::runtime::Settings;

/// Reads the `pyvenv.cfg` that is beside the executable or one folder up, if there is one.
pub fn enter_virtual_environment(settings: &mut Settings) -> Option<()> {
    let executable = settings.executable.as_deref()?;
    let read = |folder: &Path| Some((folder.to_owned(), std::fs::read(folder.join("pyvenv.cfg")).ok()?));
    let (prefix, configuration) = executable.ancestors().skip(1).take(2).find_map(read)?;
    let entry = |key: &str| {
        let values = configuration.split(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(key.as_bytes()));
        let mut values = values.filter_map(|rest| rest.trim_ascii_start().strip_prefix(b"="));
        values.next().map(|value| crate::os::path::from_bytes(value.trim_ascii()))
    };
    (settings.prefix, settings.home) = (Some(prefix), entry("home"));
    settings.base_executable =
        if executable.is_symlink() { crate::os::path::resolve(executable).ok() } else { entry("executable") };
    Some(())
}

/// Where the shell found the command. Links are not followed, since one may be a virtual environment's.
pub(super) fn locate(name: &Path) -> Option<PathBuf> {
    if cfg!(windows) {
        // The name may lack its extension, and the search has rules of its own.
        return env::current_exe().ok();
    }
    if name.components().nth(1).is_some() {
        return Some(name.to_owned());
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}
