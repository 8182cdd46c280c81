//! What the system knows about a file, and about a file system.

use super::Posix;
use super::files::Device;
use crate::modules::arguments::{Account, Path};
use crate::modules::posix::files::call_on;
use crate::modules::posix::status::{OWN_MEMBERS, times};
use crate::os::path::{FileSystemStatus, Status, Target};
use crate::prelude::*;
use crate::runtime::blocking;

struct_sequence! {
    /// Facts about a file. As a tuple it has the times in whole seconds.
    StatResult "os.stat_result" [st_mode st_ino st_dev st_nlink st_uid st_gid st_size _ _ _]
    [st_atime st_mtime st_ctime st_atime_ns st_mtime_ns st_ctime_ns st_blksize st_blocks st_rdev] include(OWN_MEMBERS)
}

struct_sequence! {
    /// Facts about a file system.
    StatvfsResult "os.statvfs_result"
    [f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax] [f_fsid]
}

pub fn stat_result(status: Status) -> PyResult<Owned> {
    let Status { st_mode, st_ino, st_dev, st_nlink, st_uid, st_gid, st_size, st_blksize, st_blocks, st_rdev, .. } =
        status;
    let identity = [st_mode.into_py(), st_ino.into_py(), Device(st_dev).into_py(), st_nlink.into_py()];
    let values = (identity.into_iter())
        .chain([Account::<true>(st_uid).into_py(), Account::<false>(st_gid).into_py(), st_size.into_py()])
        .chain(times(&status))
        .chain([st_blksize.into_py(), st_blocks.into_py(), Device(st_rdev).into_py()]);
    StatResult::new(values)
}

fn statvfs_result(status: FileSystemStatus) -> PyResult<Owned> {
    let FileSystemStatus { f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_favail, .. } = status;
    let sizes = [f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_favail];
    StatvfsResult::new(sizes.into_iter().chain([status.f_flag, status.f_namemax, status.f_fsid]).map(IntoPy::into_py))
}

#[methods(FUNCTIONS)]
impl Posix {
    /// Facts about the file system that a file is on.
    #[function]
    fn statvfs(#[named] path: &Object) -> PyResult<Owned> {
        statvfs_result(call_on(("statvfs", &Path::or_descriptor(path, "statvfs")?), None, true, |it| {
            it.file_system_status()
        })?)
    }

    /// Facts about the file system that an open file is on.
    #[function]
    fn fstatvfs(fd: i32) -> PyResult<Owned> {
        statvfs_result(blocking::call(|| Target::Open(fd).file_system_status())?)
    }
}
