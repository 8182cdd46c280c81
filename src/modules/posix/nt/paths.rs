//! What `ntpath`, `shutil` and the import system ask about names.

use super::Posix;
use crate::modules::arguments::{Decoded, Path, SystemText, path_object};
use crate::os::path::{self, AT_FDCWD, Target};
use crate::prelude::*;
use crate::runtime::audit;
use crate::types::codecs;

fn translate(path: &Object, function: &str, ask: fn(&std::ffi::CStr) -> crate::os::Result<Vec<u8>>) -> PyResult<Owned> {
    let path = Path::new(path, function, "path")?;
    path.similar(&path.call(ask)?)
}

#[methods(FUNCTIONS)]
impl Posix {
    /// A path's drive and root together, and the rest.
    #[function]
    fn _path_splitroot(#[named] path: &Object) -> PyResult<Owned> {
        let path = path_object(path, "_path_splitroot", "path")?;
        let path =
            path.downcast::<Str>().map_or_else(|| path.extract::<&Bytes>().map(Bytes::retain), codecs::fs_encode)?;
        let (anchor, rest) = path.as_slice().split_at(path::anchor_length(path.as_slice()));
        (Decoded(anchor), Decoded(rest)).into_py()
    }

    /// The absolute path, by its spelling alone.
    #[function]
    fn _getfullpathname(path: &Object) -> PyResult<Owned> {
        // No file is looked at, so a restricted instance may ask about any name.
        let object = path_object(path, "_getfullpathname", "path")?;
        let path = Path { name: object.extract::<SystemText>()?.0, object, fd: None };
        path.similar(&path::full_name(&path.name).map_err(|error| path.error(error))?)
    }

    /// The absolute path of a file that exists, without links.
    #[function]
    fn _getfinalpathname(path: &Object) -> PyResult<Owned> {
        translate(path, "_getfinalpathname", path::final_name)
    }

    /// The last name of a path, as its directory spells it.
    #[function]
    fn _findfirstfile(path: &Object) -> PyResult<Owned> {
        translate(path, "_findfirstfile", path::listed_name)
    }

    /// Where the volume that holds a file is mounted.
    #[function]
    fn _getvolumepathname(#[named] path: &Object) -> PyResult<Owned> {
        translate(path, "_getvolumepathname", path::mount_point)
    }

    /// The total and the free bytes of the disk that holds a file.
    #[function]
    fn _getdiskusage(#[named] path: &Object) -> PyResult<(u64, u64)> {
        Path::new(path, "_getdiskusage", "path")?.call(path::disk_space)
    }

    /// The root of each drive.
    #[function]
    fn listdrives() -> PyResult<Owned<List>> {
        audit("os.listdrives", || ())?;
        List::collect(path::drives()?.map(|letter| format!("{letter}:\\")))
    }

    /// Changes the permissions of a file, or of a link itself.
    #[function]
    fn lchmod(#[named] path: &Object, mode: i32) -> PyResult<()> {
        let path = Path::new(path, "lchmod", "path")?;
        audit("os.chmod", || (&path.object, mode, -1))?;
        path.call(|path| Target::Named { directory: AT_FDCWD, path, follow_links: false }.set_mode(mode as u32))
    }
}
