//! Why a module is not found, when a file of its name is there but was built for another Python.

use super::extensions::diagnosis::tag_fault;
use super::{importing, sys_attribute};
use crate::prelude::*;

/// What to add to the message that says a module is missing. Mostly that is nothing.
pub fn explanation(name: &str) -> PyResult<String> {
    Ok(find(name).catch(exc::Exception)?.flatten().map(|cause| format!(": {cause}")).unwrap_or_default())
}

/// Tells of a file that would be the missing module `name`, had it been built for this Python. It looks only at the
/// listings that the search has left in the finders.
fn find(name: &str) -> PyResult<Option<String>> {
    let (package, short) = name.rsplit_once('.').map_or((None, name), |(package, short)| (Some(package), short));
    let folders = match package {
        Some(package) => importing::loaded(&*Str::new(package)?).map_or(Ok(None), |it| it.find_attr(name!("__path__"))),
        None => sys_attribute(name!("path")),
    }?;
    let (Some(folders), Some(finders)) = (folders, sys_attribute(name!("path_importer_cache"))?) else {
        return Ok(None);
    };
    let start = format!("{short}.");
    for folder in folders.iterate()? {
        let mut folder = folder?;
        if folder.exact::<Str>().is_some_and(Str::is_empty) {
            let current = std::env::current_dir().unwrap_or_default();
            folder = crate::types::codecs::fs_decode_os(current)?.into_object();
        }
        let Some(finder) = finders.find_item(&folder)? else { continue };
        let Some(files) = finder.find_attr(name!("_path_cache"))? else { continue };
        for file in files.iterate()? {
            let file = file?;
            let file = file.exact::<Str>().and_then(Str::as_ascii).filter(|file| file.starts_with(&start));
            if let Some((file, fault)) = file.and_then(|file| Some((file, tag_fault(file)?))) {
                return Ok(Some(format!("{}{}{file} is there, but {fault}", folder.str()?, std::path::MAIN_SEPARATOR)));
            }
        }
    }
    Ok(None)
}
